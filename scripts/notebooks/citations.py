"""Citations as author and year, and the list of what one notebook cites."""

from pybtex.backends.markdown import Backend
from pybtex.database import Entry, parse_file
from pybtex.style.formatting.plain import Style

from .source import ROOT

_ENTRIES = parse_file(ROOT / "book" / "references.bib").entries
_STYLE = Style()


class Citations:
    """Remembers the keys that it is asked for."""

    def __init__(self) -> None:
        self._cited: set[str] = set()

    def cite(self, keys: str, *, in_brackets: bool) -> str:
        named = [key.strip() for key in keys.split(",")]
        self._cited.update(named)
        entries = [_ENTRIES[key] for key in named]
        if in_brackets:
            return "(" + "; ".join(f"{_authors(e)}, {e.fields['year']}" for e in entries) + ")"
        return ", ".join(f"{_authors(e)} ({e.fields['year']})" for e in entries)

    def references(self) -> str:
        formatted = _STYLE.format_entries(_ENTRIES[key] for key in self._cited)
        lines = [f"- {entry.text.render(Backend())}".replace("\n", " ") for entry in formatted]
        return "\n".join(["## References\n", *lines]) if lines else ""


def _authors(entry: Entry) -> str:
    names = [
        " ".join(str(part) for part in person.rich_prelast_names + person.rich_last_names)
        for person in entry.persons["author"]
    ]
    return " and ".join(names) if len(names) <= 2 else f"{names[0]} et al."
