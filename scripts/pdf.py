"""Print the built book as one PDF, with solutions unfolded and folded code left out.

Sphinx's single-page builder fails on the proof blocks, so the pages are joined in the browser.
"""

import argparse
import re
from io import BytesIO
from pathlib import Path
from typing import Any

from pypdf import PdfReader

from .chromium import NO_BROWSER, chromium, find_chromium, page_names, wait_for_formulas

NAME = "ensembles-derived.pdf"
# This page says that there is no PDF, until there is one to link to.
_OFFERED_ON = "book/teaching.html"
_PLACE = re.compile(r'<span id="pdf">.*?</span>', re.DOTALL)
_LINK = f'<span id="pdf"><a href="../{NAME}">The whole book as a PDF</a></span>'
# Any page that loads MathJax and the styles can hold the others.
_HOST = "book/04_adaboost"
_FOOTER = '<div style="font-size:9px;width:100%;text-align:center" class="pageNumber"></div>'
_PAPER: dict[str, Any] = {
    "format": "A4",
    "scale": 0.8,
    "margin": {"top": "18mm", "bottom": "20mm", "left": "16mm", "right": "16mm"},
    "print_background": True,
    "display_header_footer": True,
    "header_template": "<span></span>",
    "footer_template": _FOOTER,
}
_NUMBER_THE_CONTENTS = """pages => document.querySelectorAll(".printed-contents a")
    .forEach(entry => entry.dataset.page = pages[entry.hash.slice(1)])"""


def _pages_of_anchors(pdf: bytes) -> dict[str, int]:
    reader = PdfReader(BytesIO(pdf))
    return {
        name.lstrip("/"): reader.get_destination_page_number(place) + 1
        for name, place in reader.named_destinations.items()
    }


def _with_link(page: Path) -> str:
    return _PLACE.sub(_LINK, page.read_text(encoding="utf-8"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("html", type=Path, help="the folder of the built book")
    parser.add_argument("--pages", nargs="+", default=page_names(), help="such as book/index")
    arguments = parser.parse_args()
    if not find_chromium():
        print(f"The book has no PDF, and no link to one. {NO_BROWSER}")
        return

    site = arguments.html.resolve()
    here = Path(__file__).parent
    paths = [site / f"{name}.html" for name in arguments.pages]
    pages = [{"url": path.as_uri(), "html": _with_link(path)} for path in paths]
    with chromium() as browser:
        page = browser.new_page(color_scheme="light", viewport={"width": 860, "height": 1100})
        page.goto((site / f"{_HOST}.html").as_uri())
        wait_for_formulas(page)
        page.add_style_tag(path=here / "pdf.css")
        page.evaluate((here / "pdf.js").read_text(encoding="utf-8"), pages)
        # Only a first printing can tell on which page each chapter starts.
        page.evaluate(_NUMBER_THE_CONTENTS, _pages_of_anchors(page.pdf(**_PAPER)))
        page.pdf(path=site / NAME, outline=True, tagged=True, **_PAPER)
    (site / _OFFERED_ON).write_text(_with_link(site / _OFFERED_ON), encoding="utf-8")
    print(f"Wrote {arguments.html / NAME}")


if __name__ == "__main__":
    main()
