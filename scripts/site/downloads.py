"""Offering the notebooks that scripts.notebooks writes: to download, and to open in Colab."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

from sphinx.application import Sphinx
from sphinx.util.logging import getLogger

from ..notebooks.published import ARCHIVE, book_address, colab_link

_LOG = getLogger(__name__)


def _fill_menu(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    offers = [(ARCHIVE, "All notebooks and the package", "file-zipper", "zip")]
    if context.get("page_source_suffix") == ".ipynb":
        notebook = f"{PurePosixPath(page).name}.ipynb"
        offers[:0] = [
            (f"notebooks/{notebook}", "Notebook", "file-code", "notebook"),
            (f"notebooks/solutions/{notebook}", "Notebook with solutions", "check", "solutions"),
        ]
    links = [
        {
            "type": "link",
            "url": context["pathto"](path, resource=True),
            "text": text,
            "icon": f"fas fa-{icon}",
            "label": f"download-{label}",
        }
        for path, text, icon, label in offers
    ]
    printing = {
        "type": "javascript",
        "javascript": "window.print()",
        "text": "Print this page",
        "icon": "fas fa-print",
    }
    for menu in context["header_buttons"]:
        if menu["label"] == "download-buttons":
            menu.update(buttons=[*links, printing], tooltip="Download")


def _add_colab_button(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    link = colab_link(book_address(), f"{PurePosixPath(page).name}.ipynb")
    if link and context.get("page_source_suffix") == ".ipynb":
        button = {"type": "link", "url": link, "icon": "fas fa-play", "label": "colab"}
        words = {"text": "Colab", "tooltip": "Run this chapter in Colab"}
        context["header_buttons"].insert(0, button | words)


def _explain_missing_buttons(app: Sphinx) -> None:
    address = book_address()
    if address and not colab_link(address, ""):
        _LOG.info(f"There will be no Colab buttons: {address} is not an address on GitHub Pages.")


def _wrap_notebooks(app: Sphinx, error: Exception | None) -> None:
    """A page that is opened from disk may read no file but a script. See downloads.js."""
    if error:
        return
    site = Path(app.outdir)
    for notebook in site.glob("notebooks/**/*.ipynb"):
        script = site / "_downloads" / f"{notebook.relative_to(site)}.js"
        script.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(notebook.read_text(encoding="utf-8"))
        script.write_text(f"document.currentScript.notebook = {text};\n", encoding="utf-8")


def connect(app: Sphinx) -> None:
    app.connect("builder-inited", _explain_missing_buttons)
    # These come late: after the theme has made its menu, and after the notebooks are written.
    app.connect("html-page-context", _fill_menu, priority=900)
    app.connect("html-page-context", _add_colab_button, priority=900)
    app.connect("build-finished", _wrap_notebooks, priority=900)
