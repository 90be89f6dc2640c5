"""Leaving out the scripts that Jupyter Book puts on every page and this book does not use."""

from typing import Any

from sphinx.application import Sphinx

# Thebe runs cells on a remote server, and declares its constants twice, which is an error.
# Sphinx's highlighter serves its own search, and paints over the drawings of sliders.
# The folds are plain HTML, and need no toggle button.
_UNUSED = ("thebe", "sphinx_highlight", "toggle")


def _drop_unused_scripts(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any
) -> None:
    context["script_files"] = [
        script
        for script in context["script_files"]
        if not any(name in f"{script.filename} {script.attributes}".lower() for name in _UNUSED)
    ]


def connect(app: Sphinx) -> None:
    app.connect("html-page-context", _drop_unused_scripts, priority=900)
