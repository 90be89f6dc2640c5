"""What a notebook does to get the package, with and without the book's address."""

import subprocess
import venv
import zipfile

import nbformat
import pytest

from scripts.chromium import ROOT
from scripts.notebooks.assemble import START, notebooks
from scripts.notebooks.published import (
    BRANCH,
    INSTALL,
    WHEEL,
    book_address,
    colab_link,
    getting_the_package,
)
from scripts.versions import serving


@pytest.mark.parametrize(
    ("setting", "repository"),
    [
        ("https://a-teacher.github.io/course.2/", "a-teacher/course.2"),
        ("https://owner.github.io/", "owner/owner.github.io"),
        ("https://example.org/book", None),
        ("", None),
    ],
)
def test_a_button_needs_an_address_that_names_a_repository(setting, repository, monkeypatch):
    monkeypatch.setenv("BOOK_URL", setting)
    link = f"https://colab.research.google.com/github/{repository}/blob/{BRANCH}/a.ipynb"
    assert colab_link(book_address(), "a.ipynb") == (link if repository else None)
    assert f"git init -q -b {BRANCH}\n" in (ROOT / ".github/workflows/book.yml").read_text()


def test_a_setting_that_is_no_address_is_refused(monkeypatch):
    monkeypatch.setenv("BOOK_URL", "owner.github.io/book")
    with pytest.raises(ValueError, match="BOOK_URL should be an address"):
        book_address()


@pytest.mark.parametrize("address", ["", "https://example.org"])
def test_a_chapter_alone_says_where_the_package_is_before_it_imports_it(address):
    for name, text in notebooks(solutions=False, address=address).items():
        cells = "\n".join(cell.source for cell in nbformat.reads(text, as_version=4).cells)
        if name != START:
            opening = cells.partition("from lecturepkg")[0]
            assert (f'"{address}/{WHEEL}"' if address else INSTALL) in opening
            assert ('mapie="mapie"' in opening) == (bool(address) and "from mapie" in cells)


def write_wheel(path, requires=""):
    """An empty package with the name and version in ``path``."""
    name, version, *_ = path.name.split("-")
    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", "")
        folder = f"{name}-{version}.dist-info"
        wheel.writestr(f"{folder}/METADATA", about + (requires and f"Requires-Dist: {requires}\n"))
        wheel.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{folder}/RECORD", "")


def test_the_cell_installs_from_the_site_and_upgrades_nothing(tmp_path, monkeypatch):
    """``make newest`` does the same with the real wheel, which takes minutes."""
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    for version in "12":
        write_wheel(tmp_path / f"needed-{version}-py3-none-any.whl")
    venv.create(tmp_path / "env", with_pip=True)

    def python(*arguments):
        command = [tmp_path / "env" / "bin" / "python", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    python("-m", "pip", "install", "needed==1")
    report = "import lecturepkg, importlib.metadata as m; print(m.version('needed'))"
    with serving(tmp_path) as address:
        code = f"{getting_the_package([], address)[1].source}\n{report}"
        write_wheel(tmp_path / WHEEL, requires="needed>=2")
        refusal = python("-c", code).stderr
        assert "too old" in refusal and "needed>=2" in refusal
        write_wheel(tmp_path / WHEEL, requires="needed>=1")
        assert python("-c", code).stdout == "1\n"
    # The server is gone, so this passes only if the cell leaves an installed package alone.
    assert python("-c", code).stdout == "1\n"
