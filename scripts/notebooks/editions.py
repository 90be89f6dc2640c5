"""The cells of a chapter's two editions: the reader's and the worked one. Text is still MyST."""

import copy
import textwrap

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from lecturepkg.exercises import AnswerKey

from .source import Chapter, Exercise, tagged


def edition(chapter: Chapter, *, worked: bool) -> list[NotebookNode]:
    cells = []
    for part in chapter.parts:
        if isinstance(part, Exercise):
            cells.append(_question(part))
            cells += solution(part) if worked else _room_to_answer(part)
        else:
            cells += _kept(part)
    return cells


def solution(exercise: Exercise) -> list[NotebookNode]:
    """The solution's cells, and then the checks that a reader's answer would meet."""
    cells = [kept for cell in exercise.solution for kept in _kept(cell)]
    if not cells or cells[0].cell_type != "markdown":
        cells.insert(0, new_markdown_cell())
    cells[0].source = f"**Solution**\n\n{cells[0].source}".strip()
    return cells + [_check(key) for key in exercise.keys]


def _kept(cell: NotebookNode) -> list[NotebookNode]:
    """Claims hold only for the book's settings, and a key would give the answer away."""
    if tagged(cell, "claim") or tagged(cell, "answer-key"):
        return []
    return [copy.deepcopy(cell)]


def _question(exercise: Exercise) -> NotebookNode:
    return new_markdown_cell("\n\n".join([exercise.question, *map(_folded, exercise.hints)]))


def _folded(hint: str) -> str:
    title = "<summary><b>Hint</b> (click to show)</summary>"
    return f"<details>\n{title}\n\n{hint.strip()}\n\n</details>"


def _room_to_answer(exercise: Exercise) -> list[NotebookNode]:
    if not exercise.keys:
        text = "*Your answer: double-click here to write it.*"
        return [new_markdown_cell(text, metadata={"tags": ["answer"]})]
    return [cell for key in exercise.keys for cell in (_blank(key), _check(key))]


def _blank(key: AnswerKey) -> NotebookNode:
    about = textwrap.fill(f"Your answer: {key.about}", 86)
    if key.parameters is None:
        blank = f"{key.name} = ..."
    else:
        blank = f"def {key.name}({', '.join(key.parameters)}):\n    return ..."
    return new_code_cell(f"{textwrap.indent(about, '# ')}\n{blank}", metadata={"tags": ["answer"]})


def _check(key: AnswerKey) -> NotebookNode:
    source = (
        f"# Run this cell to check {key.name}.\n"
        "from lecturepkg import exercises\n\n"
        f'exercises.check({key.name}, "{key.sealed()}")'
    )
    return new_code_cell(source, metadata={"tags": ["check"], "jupyter": {"source_hidden": True}})
