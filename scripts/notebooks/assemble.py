"""Whole notebooks: both editions of each chapter, and the page to start from."""

import copy
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

from .editions import edition
from .markdown import PlainMarkdown
from .numbering import Target, targets
from .published import ARCHIVE, INSTALL, getting_the_package
from .source import Chapter, chapter_paths, read_chapter

START = "00_start_here.ipynb"


def notebooks(*, solutions: bool = True, address: str = "") -> dict[str, str]:
    """The text of every notebook, by its path in the reader's folder.

    Given the address of the published book, each installs the package from there if it has to.
    """
    chapters = [read_chapter(path) for path in chapter_paths()]
    numbers = targets(chapters)
    made = {START: _serialised([_start_page(chapters, solutions)], chapters[0].notebook.metadata)}
    for chapter in chapters:
        for folder in ("", "solutions/") if solutions else ("",):
            cells = _plain(chapter, edition(chapter, worked=bool(folder)), numbers)
            first_code = next(k for k, cell in enumerate(cells) if cell.cell_type == "code")
            cells[first_code:first_code] = getting_the_package(cells, address)
            made[folder + chapter.path.name] = _serialised(cells, chapter.notebook.metadata)
    return made


def _start_page(chapters: list[Chapter], solutions: bool) -> NotebookNode:
    lines = []
    for chapter in chapters:
        name = chapter.path.name
        worked = f" ([worked](solutions/{name}))" if solutions else ""
        lines.append(f"- Chapter {chapter.number}: [{chapter.title}]({name}){worked}")
    template = Path(__file__).with_name("start.md").read_text(encoding="utf-8")
    text = template.format(chapters="\n".join(lines), archive=ARCHIVE, install=INSTALL, start=START)
    return new_markdown_cell(text.strip())


def _plain(
    chapter: Chapter, cells: list[NotebookNode], numbers: dict[str, Target]
) -> list[NotebookNode]:
    """The cells with no MyST in their text and none of the book's settings in their metadata."""
    markdown = PlainMarkdown(chapter, numbers)
    plain = []
    for cell in cells:
        plain.append(cell)
        if cell.cell_type == "markdown":
            cell.source = markdown.convert(cell.source)
        if picture := cell.metadata.pop("mystnb", None):
            plain.append(new_markdown_cell(markdown.caption(picture["figure"])))
            for output in cell.outputs:
                if "image/png" in output.get("data", {}):
                    output.metadata.setdefault("image/png", {})["alt"] = picture["image"]["alt"]
        if tags := [tag for tag in cell.metadata.pop("tags", []) if tag in ("answer", "check")]:
            cell.metadata["tags"] = tags
    plain[0].source = plain[0].source.replace("# ", f"# Chapter {chapter.number}. ", 1)
    if references := markdown.citations.references():
        plain.append(new_markdown_cell(references))
    return plain


def _serialised(cells: list[NotebookNode], metadata: NotebookNode) -> str:
    """The same text for the same chapter, so that a working copy can tell what has changed."""
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"
    run = [cell for cell in cells if cell.get("execution_count")]
    for count, cell in enumerate(run, start=1):
        for counted in (cell, *cell.outputs):
            if "execution_count" in counted:
                counted.execution_count = count
    return nbformat.writes(new_notebook(cells=cells, metadata=copy.deepcopy(metadata))) + "\n"
