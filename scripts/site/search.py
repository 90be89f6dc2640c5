"""Writing the text that search.js searches: each section and API entry as one passage.

Sphinx's own index holds single words without counts. It can neither find a phrase nor tell the
chapter that treats a subject from one that mentions it, and from disk it shows no excerpts.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from docutils.utils.math import tex2unichar
from sphinx import addnodes
from sphinx.application import Sphinx

from .folds import Fold
from .numbers import number_of

_UNREAD = (nodes.raw, nodes.comment, nodes.image, addnodes.desc_signature)
_CODE = (nodes.literal_block, nodes.doctest_block)
_SYMBOLS = tex2unichar.mathalpha | tex2unichar.mathbin | tex2unichar.mathrel | tex2unichar.mathord


def _formula(tex: str) -> str:
    """A formula in plain characters, as one would type it in a message."""
    plain = re.sub(r"\\(begin|end)\{\w+\*?\}|\\(left|right|[bB]igg?[lr]?)\b|&", "", tex)
    plain = re.sub(r"\\(math[a-z]+|operatorname|text|boldsymbol|bar|hat|tilde)\b *", "", plain)
    plain = re.sub(r"\\([a-zA-Z]+)", lambda name: _SYMBOLS.get(name[1], name[0]), plain)
    # From the inside out, so that a fraction may hold other groups.
    changed = 1
    while changed:
        plain = re.sub(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", _fraction, plain)
        plain, changed = re.subn(r"(?<!frac)(?<![}\\])\{([^{}]*)\}", _grouped, plain)
    return " ".join(re.sub(r"\\(q?quad|[,;! \\])", " ", plain).replace("\\", "").split())


def _bracketed(text: str) -> str:
    return text if re.fullmatch(r"[\w.\\]+", text) else f"({text})"


def _grouped(group: re.Match[str]) -> str:
    return _bracketed(group[1])


def _fraction(fraction: re.Match[str]) -> str:
    return f"{_bracketed(fraction[1])}/{_bracketed(fraction[2])}"


def _is_passage(node: nodes.Node) -> bool:
    # The body of a theorem or an exercise is a section too, but has no title.
    if isinstance(node, nodes.section):
        return bool(node.children) and isinstance(node[0], nodes.title)
    # An entry of the API is a kind of admonition, so it is asked for first.
    if isinstance(node, addnodes.desc):
        return bool(node[0]["ids"])
    is_box = isinstance(node, Fold | nodes.Admonition)
    return is_box and bool({"exercise", "solution"} & set(node["classes"]))


def _prose(node: nodes.Node) -> str:
    """The words of a node, a paragraph to a line, without its code and the passages within it."""
    if isinstance(node, nodes.Text):
        return node.astext().replace("\n", " ")
    if isinstance(node, nodes.math):
        return _formula(node.astext())
    if isinstance(node, nodes.math_block):
        return _formula(node.astext()) + "\n"
    if isinstance(node, _UNREAD + _CODE) or _is_passage(node):
        return ""
    text = "".join(_prose(child) for child in node.children)
    return text if isinstance(node, nodes.Inline) else text + "\n"


def _code(node: nodes.Node) -> str:
    if isinstance(node, _CODE):
        return node.astext() + "\n"
    return "" if _is_passage(node) else "".join(_code(child) for child in node.children)


def _passages(app: Sphinx, doctree: nodes.document, page: str) -> Iterator[dict[str, str]]:
    for passage in doctree.findall(_is_passage):
        head, *body = passage.children
        if isinstance(passage, addnodes.desc):
            found = {"id": head["ids"][0], "heading": head["fullname"], "signature": head.astext()}
        elif isinstance(passage, Fold):
            found = {"id": passage["ids"][0], "heading": passage["title"]}
            body = passage.children
        else:
            heading = " ".join(_prose(head).split())
            if number := number_of(app, page, passage):
                heading = re.sub(r"^(Exercise)? *", f"Exercise {number} ", heading)
            found = {"id": passage["ids"][0], "heading": heading}
        prose = re.sub(r"\n\s*", "\n", "".join(map(_prose, body))).strip()
        yield found | {"prose": prose, "code": "".join(map(_code, body))}


def _store(app: Sphinx, page: str) -> Path:
    """Each page has a file, since a later build may write only some of the pages."""
    return Path(app.doctreedir) / f"{page}.passages.json"


def _collect(app: Sphinx, doctree: nodes.document, page: str) -> None:
    _store(app, page).write_text(json.dumps(list(_passages(app, doctree, page))), encoding="utf-8")


def _write(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    pages = []
    for page in sorted(app.env.found_docs):
        number = app.env.toc_secnumbers.get(page, {}).get("")
        title = app.env.titles[page].astext()
        pages.append(
            {
                "url": app.builder.get_target_uri(page),
                "title": f"{number[0]}. {title}" if number else title,
                "explains": bool(number) or page == app.config.root_doc,
                "passages": json.loads(_store(app, page).read_text(encoding="utf-8")),
            }
        )
    script = Path(app.outdir) / "_static" / "search-text.js"
    script.write_text(f"const BOOK_TEXT = {json.dumps(pages)};\n", encoding="utf-8")


def connect(app: Sphinx) -> None:
    app.connect("doctree-resolved", _collect, priority=900)
    app.connect("build-finished", _write)
