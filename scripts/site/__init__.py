"""A Sphinx extension: what the book's HTML needs beyond Jupyter Book and its theme.

The styles and scripts that go with it are in book/_static, and the templates in book/_templates.
"""

import gc

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from . import (
    api,
    citations,
    downloads,
    figures,
    folds,
    formulas,
    markup,
    search,
    source,
    source_index,
    theme,
    typography,
)


def setup(app: Sphinx) -> ExtensionMetadata:
    # Sphinx unpickles a whole chapter for each numbered reference to it. At its usual rate the
    # collector of cycles would take most of that time.
    gc.set_threshold(200_000)
    for part in (
        api,
        citations,
        downloads,
        figures,
        folds,
        formulas,
        markup,
        search,
        source,
        source_index,
        theme,
        typography,
    ):
        part.connect(app)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
