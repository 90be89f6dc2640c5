"""Several matplotlib figures folded into one small SVG, with a layer for each distinct artist."""

import hashlib
import html
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from .._base.display import printable

_COORDINATES = {"d", "x", "y", "width", "height", "transform"}
_DECIMAL = re.compile(r"-?\d+\.\d+")
_REFERENCE = re.compile(r"url\(#([^)]+)\)")
_FONTS = re.compile(r"'DejaVu Sans'[^;]*")
# Stands for the picture's own id prefix until all its content is known. XML cannot contain it.
_PREFIX = "\0"


class LayeredSvg:
    """Collects figures of one size."""

    def __init__(self) -> None:
        self._definitions: dict[str, str] = {}
        self._layers: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        self._view_box = ""
        self._n_states = 0

    def add(self, figure: Figure) -> None:
        """Add the figure as the next state."""
        root = _parse(figure)
        self._view_box = root.attrib["viewBox"]
        new_ids = self._take_definitions(root)
        for depth, artist in enumerate(_artists(root[0])):
            for element in artist.iter():
                element.attrib.pop("id", None)
                for name, value in element.items():
                    if name == "href" and value.startswith("#"):
                        element.set(name, f"#{new_ids[value[1:]]}")
                    else:
                        element.set(name, _REFERENCE.sub(lambda m: f"url(#{new_ids[m[1]]})", value))
            self._layers[depth, _text(artist)].append(self._n_states)
        self._n_states += 1

    def markup(self, shown: int, alt: str) -> str:
        """The SVG with one state visible. ``data-states`` lists the states of each other layer."""
        definitions = "".join(_named(text, name) for text, name in self._definitions.items())
        lines = [f"<defs>{definitions}</defs>"]
        for (_, layer), states in sorted(self._layers.items(), key=lambda item: item[0][0]):
            if len(states) < self._n_states:
                hidden = "" if shown in states else ' style="display:none"'
                layer = f'<g data-states="{" ".join(map(str, states))}"{hidden}>{layer}</g>'
            lines.append(layer)
        body = "\n".join(lines)
        prefix = "s" + hashlib.sha256(body.encode()).hexdigest()[:5]
        return (
            f'<svg viewBox="{self._view_box}" role="img" aria-label="{html.escape(alt)}" '
            'stroke-linejoin="round" style="width:100%;height:auto;background:white">'
            f"{body.replace(_PREFIX, prefix)}</svg>"
        )

    def _take_definitions(self, root: Element) -> dict[str, str]:
        """Move markers and clipping paths to the top: inside a hidden layer they do not work."""
        new_ids = {}
        for parent in list(root.iter()):
            for definitions in parent.findall("defs"):
                parent.remove(definitions)
                # The one definition without an id is a style sheet that would reach the whole page.
                for definition in definitions.findall("*[@id]"):
                    old_id = definition.attrib.pop("id")
                    fresh = f"{_PREFIX}{len(self._definitions)}"
                    new_ids[old_id] = self._definitions.setdefault(_text(definition), fresh)
        return new_ids


def _parse(figure: Figure) -> Element:
    buffer = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(buffer, format="svg")
    root = ElementTree.fromstring("\n".join(map(printable, buffer.getvalue().split("\n"))))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {
            name.rpartition("}")[2]: _shortened(name, value) for name, value in element.items()
        }
        element.tail = None
        if len(element):
            element.text = None
    for metadata in root.findall("metadata"):
        root.remove(metadata)
    return root


def _shortened(name: str, value: str) -> str:
    if name in _COORDINATES and "scale" not in value and "matrix" not in value:
        return " ".join(_DECIMAL.sub(lambda m: f"{round(float(m[0]), 1) + 0.0:g}", value).split())
    return _FONTS.sub("'DejaVu Sans', sans-serif", value) if name == "style" else value


def _artists(figure: Element) -> Iterator[Element]:
    for child in figure:
        if child.get("id", "").startswith("axes_"):
            yield from child
        else:
            yield child


def _text(element: Element) -> str:
    return ElementTree.tostring(element, encoding="unicode")


def _named(definition: str, name: str) -> str:
    return re.sub(r"^<\w+", lambda tag: f'{tag[0]} id="{name}"', definition)
