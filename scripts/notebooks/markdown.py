"""MyST into the Markdown that JupyterLab, VS Code and GitHub all understand."""

import re
import textwrap
from functools import cache

from .citations import Citations
from .numbering import DISPLAY, Target, kind_of
from .source import DIRECTIVE, ROOT, Chapter, option, read_chapter

_ROLE = re.compile(r"\{(?P<role>[\w:]+)\}`(?:(?P<text>[^`<]+?)\s*<)?(?P<target>[^`<>]+)>?`")
_FORMULA = re.compile(rf"{DISPLAY.pattern}|\$[^$]+\$", re.DOTALL)
_BOXES = {"note", "warning", "tip", "exercise"}


class PlainMarkdown:
    """Converts the text of one chapter. Markup that it does not know is an error."""

    def __init__(self, chapter: Chapter, targets: dict[str, Target]) -> None:
        self._chapter = chapter
        self._targets = targets
        self.citations = Citations()

    def convert(self, text: str) -> str:
        text = _ROLE.sub(self._role, text)
        # A formula goes on one line: a quotation's ">" or a leading "-" inside it would break it.
        text = _FORMULA.sub(self._formula, text)
        return DIRECTIVE.sub(self._block, text)

    def caption(self, figure: dict[str, str]) -> str:
        return f"**{self._targets[figure['name']]}** {self.convert(figure['caption'])}"

    def _formula(self, formula: re.Match[str]) -> str:
        if formula["tex"] is None:
            return _one_line(formula[0])
        tag = rf" \tag{{{self._targets[formula['label']].number}}}" if formula["label"] else ""
        return f"$${_one_line(formula['tex'])}{tag}$$"

    def _block(self, block: re.Match[str]) -> str:
        body = DIRECTIVE.sub(self._block, block["body"]).strip()
        title = f" ({block['title']})" if block["title"] else ""
        if block["name"] == "prf:proof":
            # A list or a formula has to start a line.
            gap = "\n\n" if re.match(r"\d\. |- |\$\$", body) else " "
            return f"**Proof{title}.**{gap}{body}"
        if block["name"] == "admonition":
            heading = block["title"]
        elif block["name"] in _BOXES or block["name"].startswith("prf:"):
            label = option(block, "label")
            heading = f"{self._targets[label] if label else kind_of(block)}{title}"
        else:
            raise ValueError(f"{self._chapter.name}: {{{block['name']}}} has no plain form.")
        quoted = textwrap.indent(f"**{heading}**\n\n{body}", "> ", lambda line: True)
        return quoted.replace("> \n", ">\n")

    def _role(self, use: re.Match[str]) -> str:
        role = use["role"]
        target = use["target"]
        if role in ("cite:t", "cite:p"):
            return self.citations.cite(target, in_brackets=role == "cite:p")
        if role in ("func", "class", "meth", "attr", "mod"):
            name = target.rpartition(".")[2] if target.startswith("~") else target
            return f"`{use['text'] or name}`"
        if role == "doc":
            return _page(target, use["text"])
        if role == "ref" and target.startswith("app-") and use["text"]:
            return f"{use['text']} (in the book's appendix)"
        if role in ("eq", "numref", "prf:ref", "ref"):
            found = self._targets[target]
            text = use["text"] or str(found)
            elsewhere = found.chapter != self._chapter.name
            return f"[{text}]({found.chapter}.ipynb)" if elsewhere else text
        raise ValueError(f"{self._chapter.name}: {use[0]} has no plain form.")


@cache
def _page(name: str, text: str | None) -> str:
    """A link to another chapter. The reference pages are no notebooks, so they are only named."""
    (path,) = (ROOT / "book").glob(f"{name}.*")
    if path.suffix == ".ipynb":
        return f"[{text or read_chapter(path).title}]({path.name})"
    title = path.read_text(encoding="utf-8").splitlines()[0].removeprefix("# ")
    return f"*{text or title}* (in the book's reference)"


def _one_line(tex: str) -> str:
    return " ".join(tex.split())
