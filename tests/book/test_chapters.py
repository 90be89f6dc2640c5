"""What nbval cannot see in a stored chapter."""

import ast
import re

import pytest

from lecturepkg import plots
from scripts.edits import trials
from scripts.notebooks.editions import edition
from scripts.notebooks.source import ROOT, SEED_LINE, chapter_paths, read_chapter, tagged
from tests.book.names import Names


@pytest.fixture(params=chapter_paths(), ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture
def chapter(path):
    return read_chapter(path)


@pytest.fixture
def cells(chapter):
    return chapter.notebook.cells


@pytest.fixture
def code(cells):
    return [cell for cell in cells if cell.cell_type == "code"]


def test_it_is_in_the_table_of_contents(path):
    assert f"book/{path.stem}\n" in (ROOT / "_toc.yml").read_text(encoding="utf-8")


def test_every_cell_ran_once_and_in_order(code):
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))


def test_no_cell_escapes_nbval(code):
    for cell in code:
        assert not re.search(
            "nbval|raises-exception|skip-execution", f"{cell.metadata}{cell.source}", re.I
        )


def test_outputs_are_clean_and_whole(code):
    for output in (output for cell in code for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr"
        text = output.get("text") or output.get("data", {}).get("text/plain", "")
        assert not re.search(r"\s\.\.\.\s| at 0x", text), text


def test_every_figure_has_a_caption_and_alt_text(code):
    drawn = [c for c in code if any("image/png" in o.get("data", {}) for o in c.outputs)]
    assert drawn
    for cell in drawn:
        options = cell.metadata["mystnb"]
        assert options["image"]["alt"] and options["figure"]["caption"]
        # A second output would repeat the caption.
        assert sum("data" in output for output in cell.outputs) == 1, options["figure"]


def test_every_exercise_has_a_folded_solution(cells):
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    exercises = re.findall(r"\{exercise(?:-start)?\}.*\n:label: (\S+)", prose)
    solutions = re.findall(r"\{solution(?:-start)?\} (\S+)\n:class: dropdown", prose)
    assert len(exercises) >= 3 and exercises == solutions


def test_every_exercise_has_a_hint_or_a_key_that_its_solution_computes(chapter):
    for exercise in chapter.exercises:
        assert exercise.hints or exercise.keys, exercise.question
        shown = [c for c in exercise.solution if c.cell_type == "code" and not left_out(c)]
        bound = set().union(*(Names(cell.source).bound for cell in shown))
        assert {key.name for key in exercise.keys} <= bound, exercise.question
    assert any(exercise.keys for exercise in chapter.exercises)


def left_out(cell):
    return tagged(cell, "claim") or tagged(cell, "answer-key")


def test_claims_are_folded_and_keys_are_not_shown(code):
    assert any(tagged(cell, "claim") for cell in code)
    for cell in code:
        assert not tagged(cell, "claim") or (tagged(cell, "hide-cell") and not cell.outputs)
        assert ("answer_key(" in cell.source) == tagged(cell, "answer-key"), cell.source
        assert tagged(cell, "answer-key") == tagged(cell, "remove-cell"), cell.source


def test_every_identity_says_what_failed(code):
    silent = []
    for node in (
        n for cell in code if not left_out(cell) for n in ast.walk(ast.parse(cell.source))
    ):
        if isinstance(node, ast.Assert) and not node.msg:
            silent.append(ast.unparse(node))
        if isinstance(node, ast.Call) and "assert_" in ast.unparse(node.func):
            silent += [] if "err_msg=" in ast.unparse(node) else [ast.unparse(node)]
    assert silent == []


def test_one_seed_and_things_to_try_that_can_be_done(chapter, code):
    assert [len(SEED_LINE.findall(cell.source)) for cell in code] == [1] + [0] * (len(code) - 1)
    assert len(chapter.things_to_try) >= 3 and all(chapter.things_to_try)
    for trial in trials(chapter):
        ast.parse("\n".join(trial.code))


def test_a_name_that_crosses_cells_has_one_meaning(code):
    """Otherwise a cell that is run again would meet a later cell's value."""
    cells = [Names(cell.source) for cell in code if not left_out(cell)]
    crossing = set().union(*(cell.needed for cell in cells))
    # A function that another cell calls looks its globals up then, and not when it was defined.
    for cell in reversed(cells):
        crossing |= cell.reached_from(crossing)
    assigned = [name for cell in cells for name in cell.bound - cell.imported]
    imported = set().union(*(cell.imported for cell in cells))
    assert {name for name in crossing if assigned.count(name) + (name in imported) > 1} == set()


def test_nothing_needs_a_claim_or_a_solution(chapter):
    known = set()
    for cell in edition(chapter, worked=False):
        if cell.cell_type == "code" and not tagged(cell, "answer") and not tagged(cell, "check"):
            known |= Names(cell.source).bound
            assert Names(cell.source).needed - known == set(), cell.source
    for exercise in chapter.exercises:
        own = set(known)
        assert {key.name for key in exercise.keys} & known == set()
        for cell in exercise.solution:
            if cell.cell_type == "code" and not left_out(cell):
                own |= Names(cell.source).bound
                assert Names(cell.source).needed - own == set(), cell.source


def test_it_links_to_the_api(chapter):
    assert re.search(r"\{(func|class)\}`~?lecturepkg", chapter.prose)


def test_a_figure_to_explore_is_stored_with_its_present_script(code):
    for cell in code:
        if named := re.fullmatch(r'plots\.explore\("(\w+)"\)', cell.source):
            assert cell.outputs[0].data["text/html"] == plots.explore(named[1])._repr_html_()
