"""What a lecture takes from a chapter: its question, boxes, formulas, tables, figures and summary.

Proofs are left for the board. The text round a slide becomes the speaker's notes.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bs4 import Tag

_LIVE = ".lecturepkg-explorer, .lecturepkg-slider, [data-live]"
# A full stop that ends a sentence, and not an abbreviation such as "Fig." or "et al.".
_SENTENCE_END = re.compile(r"(?<!Fig\.)(?<! al\.)(?<=[.?])\s+(?=[A-Z])")


@dataclass(frozen=True)
class Slide:
    """All but ``kind`` and ``section`` are HTML. The ``steps`` appear one after another."""

    kind: str
    section: str
    title: str
    steps: list[str]
    notes: str = ""


def question_of(page: str, preface: Tag) -> str:
    """From the preface's map of the chapters."""
    return preface.select_one(f'td:has(a[href="{page}"]) + td').get_text()


def slides_of(article: Tag) -> list[Slide]:
    for link in article.select("a"):
        link.unwrap()
    chapter = article.section
    opening = []
    for block in _blocks(chapter)[1:]:
        opening.append(block)
        if "?" in block.get_text() or "cell" in block.find_next_sibling().get("class", []):
            break
    return [Slide("text", "", "The question", _steps(opening)), *_slides_in(chapter, "")]


def _slides_in(section: Tag, heading: str) -> Iterator[Slide]:
    for block in _blocks(section):
        classes = block.get("class", [])
        if block.name == "section":
            inner = block.find(["h2", "h3"]).decode_contents()
            is_under_a_star = "★" in heading and "★" not in inner
            yield from _slides_in(block, f"{inner} ★" if is_under_a_star else inner)
        elif heading == "Summary" and block.name == "ul":
            points = [item.decode_contents() for item in block.find_all("li", recursive=False)]
            yield Slide("summary", "", heading, points)
        elif "proof" in classes and block.select_one(".caption-number"):
            title, body = _blocks(block)
            kind = "example" if "example" in classes else "result"
            yield Slide(
                kind, heading, title.decode_contents(), _steps(_blocks(body)), _notes(block)
            )
        elif heading and "math" in classes and not _leads_to_another(block):
            yield Slide("text", "", heading, [_in_its_sentence(block)], _notes(block))
        elif heading != "Summary" and (table := block.select_one(":scope > table")):
            yield Slide("text", "", heading, [str(table)], _notes(block))
        elif figure := block.figure:
            title = figure.select_one(".caption-number").extract().get_text()
            yield Slide("figure", heading, title, [str(figure)], _notes(block))
        elif block.select_one(_LIVE):
            live = block.select_one(".text_html").decode_contents()
            yield Slide("live", heading, "Try it", [live], _notes(block))


def _blocks(parent: Tag) -> list[Tag]:
    return parent.find_all(True, recursive=False)


def _continues(block: Tag) -> bool:
    """Whether it is part of the sentence before it, as a formula or a list is."""
    return block.name != "p" or block.get_text()[:1].islower()


def _steps(blocks: list[Tag]) -> list[str]:
    steps: list[str] = []
    for block in blocks:
        if steps and _continues(block):
            steps[-1] += str(block)
        else:
            steps.append(str(block))
    return steps


def _leads_to_another(formula: Tag) -> bool:
    """If so, the later formula's slide shows both."""
    following = formula.find_next_siblings(limit=2)
    if len(following) < 2:
        return False
    words, second = following
    return words.name == "p" and _continues(words) and "math" in second.get("class", [])


def _in_its_sentence(formula: Tag) -> str:
    """A formula with the words that lead to it, and those that finish its sentence."""
    parts = [formula]
    while _continues(parts[0]) and (before := parts[0].find_previous_sibling()):
        if before.name != "p" and "math" not in before.get("class", []):
            break
        parts.insert(0, before)
    text = "".join(map(str, parts))
    after = formula.find_next_sibling()
    if after and after.name == "p" and _continues(after):
        text += f"<p>{_SENTENCE_END.split(after.decode_contents())[0]}</p>"
    return text


def _notes(block: Tag) -> str:
    """The paragraphs before and after it. A theorem's proof comes between, and is passed over."""
    paragraphs = (block.find_previous_sibling("p"), block.find_next_sibling("p"))
    return "".join(str(paragraph) for paragraph in paragraphs if paragraph)
