"""The reader's notebooks as files: what they hold, and when they may be replaced."""

import posixpath
import re
import subprocess
import sys
import zipfile

import nbformat
import pytest
from bs4 import BeautifulSoup

from lecturepkg import __version__
from scripts.edits import Trial, edited, run
from scripts.notebooks.assemble import START, notebooks
from scripts.notebooks.markdown import PlainMarkdown
from scripts.notebooks.numbering import targets
from scripts.notebooks.published import ARCHIVE, INSTALL, WHEEL, WORKED_ARCHIVE
from scripts.notebooks.source import ROOT, chapter_paths, read_chapter, tagged
from scripts.notebooks.working_copy import update
from tests.book.sample import sampled

CHAPTERS = [read_chapter(path) for path in chapter_paths()]
each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda chapter: chapter.name)


@pytest.fixture(scope="module")
def made():
    return {name: nbformat.reads(text, as_version=4) for name, text in notebooks().items()}


def text_of(notebook, kind):
    return "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == kind)


def test_they_are_valid_and_plain_and_their_links_arrive(made):
    labels = targets(CHAPTERS)
    for name, notebook in made.items():
        nbformat.validate(notebook)
        prose = text_of(notebook, "markdown")
        assert not re.findall(r":::|\{[\w:]+\}`|```\{|^[> ]*:\w+:", prose, re.M), name
        assert [label for label in labels if label in prose] == [], name
        for link in re.findall(r"\]\(([^)]*)\)", re.sub(r"\$\$.*?\$\$|\$.*?\$", "", prose)):
            arrives = posixpath.normpath(posixpath.join(posixpath.dirname(name), link)) in made
            assert arrives or link.startswith("https://"), (name, link)


@each_chapter
def test_the_readers_edition_asks_and_the_worked_one_answers(made, chapter):
    reader = made[chapter.path.name]
    worked = made[f"solutions/{chapter.path.name}"]
    assert "**Solution" not in text_of(reader, "markdown")
    for cell in (cell for exercise in chapter.exercises for cell in exercise.solution):
        if cell.cell_type == "code":
            shown = not tagged(cell, "claim") and not tagged(cell, "answer-key")
            assert cell.source not in text_of(reader, "code")
            assert (cell.source in text_of(worked, "code")) == shown

    keys = sum(len(exercise.keys) for exercise in chapter.exercises)
    proofs = sum(not exercise.keys for exercise in chapter.exercises)
    assert sum(tagged(cell, "answer") for cell in reader.cells) == keys + proofs
    for notebook in (reader, worked):
        assert sum(tagged(cell, "check") for cell in notebook.cells) == keys
    claims = {cell.source for cell in chapter.notebook.cells if tagged(cell, "claim")}
    assert not claims & {cell.source for cell in reader.cells}


def test_a_theorem_in_plain_markdown():
    markdown = PlainMarkdown(CHAPTERS[1], targets(CHAPTERS))
    source = (
        ":::{prf:theorem} Votes\n:label: thm-votes-condorcet\n"
        "If $a\n- b$, by {eq}`eq-votes-error`,\n\n"
        "$$\nx\n= 1\n$$ (eq-votes-rate)\n:::\n\n"
        "{cite:t}`breiman1984` {cite:p}`boyd2004,breiman1996`"
    )
    assert markdown.convert(source).splitlines() == [
        "> **Theorem 1.1 (Votes)**",
        ">",
        "> If $a - b$, by [(1.1)](01_majority_votes.ipynb),",
        ">",
        r"> $$x = 1 \tag{1.2}$$",
        "",
        "Breiman et al. (1984) (Boyd and Vandenberghe, 2004; Breiman, 1996a)",
    ]
    assert markdown.citations.references().count("\n- ") == 3
    for unknown in ("{term}`vote`", ":::{tab-set}\ntext\n:::"):
        with pytest.raises(ValueError, match="no plain form"):
            markdown.convert(unknown)


@pytest.mark.browser
@pytest.mark.parametrize("name", sampled(chapter.name for chapter in CHAPTERS))
def test_numbers_are_those_of_the_page(site, name):
    page = BeautifulSoup((site / "book" / f"{name}.html").read_bytes(), "html.parser")
    own = {label: t for label, t in targets(CHAPTERS).items() if t.chapter == name}
    assert own
    for label, target in own.items():
        block = page.find(id=f"equation-{label}") or page.find(id=label)
        assert block.select_one(".eqno, .caption-number").text.strip("# \n") == str(target)


@pytest.mark.browser
def test_the_zips_hold_the_sites_notebooks_and_a_wheel_that_imports(site, tmp_path):
    for archive in (ARCHIVE, WORKED_ARCHIVE):
        zipfile.ZipFile(site / archive).extractall(tmp_path)
    folder, worked = sorted(tmp_path.iterdir())

    def files(root):
        return {path.relative_to(root): path.read_bytes() for path in root.rglob("*.ipynb")}

    assert files(worked) == files(site / "notebooks") and len(files(worked)) > 2 * len(CHAPTERS)
    assert len(files(folder)) == 1 + len(CHAPTERS)
    assert not any(re.search(rb"\*\*Solution|solutions/", text) for text in files(folder).values())
    assert (folder / WHEEL).read_bytes() == (site / WHEEL).read_bytes()
    assert INSTALL in (folder / "README.txt").read_text(encoding="utf-8")
    assert (folder / START).exists()
    code = f"import sys; sys.path[:0] = [{WHEEL!r}]; import lecturepkg.exercises as e; print(e)"
    assert WHEEL in subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)


def test_the_front_page_and_the_citation_give_this_version():
    assert f"version: {__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert INSTALL in (ROOT / "book" / "index.md").read_text(encoding="utf-8")


def test_nothing_sends_a_reader_to_an_index_for_the_package(made):
    pages = [ROOT / "README.md", *ROOT.glob("book/**/*.md"), *ROOT.glob("lecturepkg/**/*.py")]
    texts = [path.read_text(encoding="utf-8") for path in pages]
    texts += [cell.source for notebook in made.values() for cell in notebook.cells]
    assert [text for text in texts if re.search(r"pip install (-\S+ )*\W?lecturepkg", text)] == []


def test_a_working_copy_follows_the_book_and_keeps_a_readers_work(tmp_path):
    def contents():
        return {path.name: path.read_text() for path in tmp_path.glob("*.ipynb")}

    update(tmp_path, {"a.ipynb": "a1", "b.ipynb": "b1"})
    (tmp_path / "b.ipynb").write_text("mine")
    assert update(tmp_path, {"a.ipynb": "a1", "b.ipynb": "b1"}) == {}

    for _ in range(2):
        update(tmp_path, {"a.ipynb": "a2", "b.ipynb": "b2"})
        assert contents() == {"a.ipynb": "a2", "b.ipynb": "mine", "b_v2.ipynb": "b2"}

    (tmp_path / "b_v2.ipynb").write_text("mine too")
    (tmp_path / ".delivered").unlink()
    (tmp_path / "a.ipynb").unlink()
    update(tmp_path, {"a.ipynb": "a2", "b.ipynb": "b3"})
    kept = {"b.ipynb": "mine", "b_v2.ipynb": "mine too"}
    assert contents() == kept | {"a.ipynb": "a2", "b_v3.ipynb": "b3"}


def test_a_trial_reports_errors_and_wrong_solutions_but_not_blanks():
    key = "from lecturepkg.exercises import *\nkey = AnswerKey.of('n', 3, about='')"
    code = [key, "check(..., key)", "check(3, key)", "check(4, key)", "1 / 0"]
    (wrong, error), _ = run(Trial("", "", code))
    assert "n is too large" in wrong and "ZeroDivisionError" in error
    with pytest.raises(ValueError, match="occurs 3 times"):
        edited(code, [("check(", "")])
