"""The files that the site publishes, and what follows from knowing its address."""

import os
import re
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

import lecturepkg

ARCHIVE = "ensembles-derived-notebooks.zip"
WORKED_ARCHIVE = "ensembles-derived-worked.zip"
WHEEL = f"lecturepkg-{lecturepkg.__version__}-py3-none-any.whl"
INSTALL = f'python -m pip install "./{WHEEL}[lab]"'
# Colab opens a notebook from a repository, and not from a site. The workflow fills this branch.
BRANCH = "published-notebooks"

# What some chapters import beyond the package's own dependencies.
_EXTRAS = ("lightgbm", "mapie", "sympy")
_GITHUB_PAGES = re.compile(r"https://(?P<host>(?P<owner>[\w-]+)\.github\.io)(/(?P<name>[\w.-]+))?")


def book_address() -> str:
    """The setting ``BOOK_URL``, without a final slash. It is empty if the address is not known."""
    address = os.environ.get("BOOK_URL", "").strip().rstrip("/")
    if address and not re.fullmatch(r"https?://[\w.:~%/-]+", address):
        raise ValueError(
            f"BOOK_URL should be an address such as https://owner.github.io/book, not {address!r}."
        )
    return address


def colab_link(address: str, notebook: str) -> str | None:
    """None unless the address is on GitHub Pages, since only that names a repository."""
    pages = _GITHUB_PAGES.fullmatch(address)
    if not pages:
        return None
    repository = f"{pages['owner']}/{pages['name'] or pages['host']}"
    return f"https://colab.research.google.com/github/{repository}/blob/{BRANCH}/{notebook}"


def getting_the_package(cells: list[NotebookNode], address: str) -> list[NotebookNode]:
    """What a notebook with these cells says and does before it first imports the package."""
    need = "*This notebook needs the book's package, `lecturepkg`, which is on no index.*"
    if not address:
        where = (
            f"*Its wheel is in the book's `{ARCHIVE}`. In the unpacked folder, run* `{INSTALL}`."
        )
        return [new_markdown_cell(f"{need} {where}")]

    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    sources = {"lecturepkg": f"{address}/{WHEEL}"}
    sources |= {name: name for name in _EXTRAS if re.search(rf"(from|import) {name}\b", code)}
    definition = Path(__file__).with_name("install.py").read_text(encoding="utf-8")
    arguments = "".join(f'    {name}="{source}",\n' for name, source in sources.items())
    folded = {"cellView": "form", "jupyter": {"source_hidden": True}}
    return [
        new_markdown_cell(f"{need} *If it is missing, the next cell installs the book's wheel.*"),
        new_code_cell(
            # Colab shows this title in place of the folded code.
            f"# @title Install what is missing\n{definition}\n\ninstall_if_missing(\n{arguments})",
            metadata=folded,
        ),
    ]
