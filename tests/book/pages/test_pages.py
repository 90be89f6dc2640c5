"""Each page, as a reader's browser shows it on a desktop, on paper and on a phone."""

import re
from io import BytesIO
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from scripts.chromium import ROOT, page_names
from tests.book.sample import sampled

pytestmark = pytest.mark.browser

PHONE = {"width": 375, "height": 700}
# A4, less the margins of a browser's print dialog.
PAPER = {"width": 716, "height": 1040}
CUT = Path(__file__).with_name("cut.js").read_text(encoding="utf-8")
LOW_CONTRAST = Path(__file__).with_name("low_contrast.js").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", sampled([*page_names(), "_modules/lecturepkg/bagging/_forest"]))
def test_a_page_works_on_a_desktop_on_paper_and_on_a_phone(visit, name):
    """Typesetting a page is the dear part, so one visit serves every check."""
    page = visit(name, color_scheme="dark")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    if (source := ROOT / f"{name}.ipynb").exists():
        check_the_keyboard_reaches_the_first_figure(page)
        check_figures_move(page, nbformat.read(source, as_version=4))
        check_folds_say_what_they_hold(page)
    if name.startswith("book/") and name not in ("book/index", "book/reference/source"):
        expect(page.locator(".bd-sidebar-primary a.current").last).to_be_in_viewport()
    page.evaluate("document.querySelectorAll('article details').forEach(e => e.open = true)")
    check_is_whole(page)
    assert page.evaluate(CUT) == []
    expect(page.locator(".more-left, .more-right, mjx-container[tabindex]")).to_have_count(0)
    check_lines_of_88_characters_fit(page)

    page.set_viewport_size(PAPER)
    page.emulate_media(media="print")
    assert page.evaluate(CUT) == []
    assert page.evaluate(LOW_CONTRAST) == []
    expect(page.locator("article")).to_have_css("color", "rgb(0, 0, 0)")
    controls = "article :is(.code > summary, button, input):visible"
    expect(page.locator(controls)).to_have_count(0)

    page.emulate_media(media="screen")
    page.set_viewport_size(PHONE)
    assert [box["what"] for box in page.evaluate(CUT) if not box["plainlyScrolls"]] == []
    page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
    assert " ± " not in "".join(page.locator("article td").all_text_contents())
    check_figures_enlarge(page)
    for link in page.locator(".in-the-code a").all()[:1]:
        link.click()
        expect(page.locator(".definition:target")).to_be_in_viewport()


def check_the_keyboard_reaches_the_first_figure(page):
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("article figure").first).to_be_focused()
    expect(page.locator("article figure").first).to_be_in_viewport()


def check_figures_move(page, notebook):
    live = page.locator(".lecturepkg-explorer").get_by_role("button", name="Reset")
    assert live.count() == sum("plots.explore(" in cell.source for cell in notebook.cells)
    sliders = page.locator(".lecturepkg-slider").all()
    assert len(sliders) == sum("plots.slider(" in cell.source for cell in notebook.cells)
    for slider in sliders:
        seen = []
        for key in ("Home", "End"):
            slider.locator("input").press(key)
            seen.append((slider.locator("output").inner_text(), slider.locator("svg").screenshot()))
        assert all(first != last for first, last in zip(*seen, strict=True))


def check_folds_say_what_they_hold(page):
    titles = page.locator("details.fold > summary").all_text_contents()
    solutions = [title for title in titles if title.startswith("Solution")]
    assert len(set(solutions)) == page.locator("div.exercise").count() >= 4
    named = r"(Solution to Exercise|Hint for Exercise|The code that draws Fig\.) \d+\.\d+"
    others = r"A check .*|Imports .*|The code (?!that draws).*"
    assert [title for title in titles if not re.fullmatch(f"{named}|{others}", title)] == []
    enlargers = page.get_by_role("button", name="Enlarge Fig.")
    assert enlargers.count() == page.locator("article figure:visible").count()


def check_is_whole(page):
    assert page.locator("article .math:not(:has(mjx-container))").all_text_contents() == []
    assert page.locator("mjx-merror, mjx-mtext[style*=red]").all_text_contents() == []
    prose = page.evaluate("""() => {
        const article = document.querySelector('article').cloneNode(true);
        article.querySelectorAll('pre, code, .math, script, style').forEach(e => e.remove());
        return article.textContent;
    }""")
    assert not re.findall(r".{0,30}(?:\$|\\[a-z]{3,}|:::|\{[a-z:]+\}`|:[a-z]+:`).{0,30}", prose)
    broken = "[...document.images].filter(i => !i.naturalWidth || !i.alt).map(i => i.src)"
    assert page.evaluate(broken) == []


def check_lines_of_88_characters_fit(page):
    """A longer line wraps, so the absence of overflow does not show this."""
    columns = page.locator(".cell_input pre").evaluate_all("""all => all.map(pre => {
        const style = getComputedStyle(pre);
        const ruler = new OffscreenCanvas(1, 1).getContext('2d');
        ruler.font = `${style.fontSize} ${style.fontFamily}`;
        return (pre.clientWidth - 2 * parseFloat(style.paddingLeft)) / ruler.measureText('0').width;
    })""")
    assert min(columns, default=88) >= 88


def check_figures_enlarge(page):
    pictures = page.locator("article img:visible, article .lecturepkg-slider > svg")
    expect(page.locator("button.enlarge")).to_have_count(pictures.count())
    for kind in ("img", "svg"):
        for picture in pictures.and_(page.locator(kind)).all()[:1]:
            picture.click()
            enlarged = page.locator(f"dialog[open] {kind}")
            assert enlarged.bounding_box()["width"] > 1.4 * picture.bounding_box()["width"]
            assert enlarged.bounding_box()["x"] >= 0
            expect(page.get_by_text("Drag to see the rest")).to_be_in_viewport()
            page.get_by_role("button", name="Close").click()
            expect(page.locator("dialog")).to_have_count(0)


def test_the_drawers_open_and_close_after_a_tap(visit):
    page = visit("book/reference/models")
    page.set_viewport_size(PHONE)
    for side, link in (("primary", "a.current"), ("secondary", "a.nav-link >> nth=-1")):
        drawer = page.locator(f".bd-sidebar-{side}")
        expect(drawer).not_to_be_in_viewport(ratio=0.1)
        page.locator(f"button.{side}-toggle:visible").click()
        expect(drawer).to_be_in_viewport(ratio=0.9)
        drawer.locator(link).click()
        expect(drawer).not_to_be_in_viewport(ratio=0.1)
    expect(page.locator(":target > h2")).to_be_in_viewport()


def test_a_printed_chapter_has_all_its_code_and_no_bars(visit):
    page = visit("book/03_breimans_theorem", color_scheme="dark")
    code = page.locator(".cell > .cell_input pre").all_text_contents()
    assert page.locator(".solution .cell > .cell_input").count() > 0
    sheets = PdfReader(BytesIO(page.pdf(format="A4"))).pages
    printed = re.sub(r"\s", "", "".join(sheet.extract_text() for sheet in sheets))
    lines = [re.sub(r"\s", "", line) for cell in code for line in cell.splitlines()]
    assert [line for line in lines if line not in printed] == []
    assert not re.findall("Thecodethat|Acheckofwhat|Enlarge|Reset", printed)
    assert printed.startswith("3.Breiman")
