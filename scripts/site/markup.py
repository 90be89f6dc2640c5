"""Mending what a screen reader would stumble on, in markup that the theme, Sphinx or pandas wrote.

None of them has a setting for these, so the pages are changed after they are written.
"""

import re
from pathlib import Path

from sphinx.application import Sphinx

_MENDS = {
    # An empty corner of a table is no header.
    r"<th\b([^>]*)>(?:<p></p>)?</th>": r"<td\1></td>",
    # A header that is only a formula has no words to be announced by.
    r'(<th\b[^>]*><p>)(<span class="math)': r'\1<span class="spoken">Formula </span>\2',
    r'role="doc-biblioentry"': 'role="listitem"',
    r'(<div class="bd-sidebar-primary bd-sidebar[^"]*")>': (
        r'\1 role="complementary" aria-label="The book">'
    ),
    r'<summary>(<span class="toctree-toggle")': r'<summary aria-label="The pages of this part">\1',
    # The button's own text is its name.
    r'(search-button-field[^>]*) aria-label="Search"': r"\1",
}


def _mend(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    for path in Path(app.outdir).rglob("*.html"):
        page = path.read_text(encoding="utf-8")
        for fault, mend in _MENDS.items():
            page = re.sub(fault, mend, page)
        path.write_text(page, encoding="utf-8")


def connect(app: Sphinx) -> None:
    app.connect("build-finished", _mend)
