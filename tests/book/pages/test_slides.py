"""The decks of slides, opened from their zip with no network."""

import io
import zipfile

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from scripts.notebooks.numbering import targets
from scripts.notebooks.source import ROOT, chapter_paths, read_chapter
from scripts.slides import ARCHIVE
from tests.book.sample import sampled

pytestmark = pytest.mark.browser

FAULTS = """() => [...document.querySelectorAll("section:has(.body)")].flatMap(slide => {
    slide.style.display = "block";
    const title = slide.querySelector("h2").textContent;
    return [
        overflows(slide) && `${title} overflows`,
        slide.querySelector(".content").style.zoom < 0.75 && `${title} is too small to read`,
        slide.querySelector("[data-mjx-error], [fill=red]") && `${title} has a broken formula`,
    ].filter(Boolean);
})"""


@pytest.fixture(scope="module")
def root(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slides")
    zipfile.ZipFile(site / f"{ARCHIVE}.zip").extractall(folder)
    return (folder / "slides").as_uri()


@pytest.mark.parametrize("name", sampled(path.stem for path in chapter_paths()))
def test_a_deck_has_every_result_example_and_figure_and_all_of_it_fits(visit, name):
    page = visit(name)
    assert page.evaluate(FAULTS) == []
    titles = page.locator("h2").all_text_contents()
    assert titles[0] == "The question" and titles[-1] == "Summary"

    chapter = read_chapter(ROOT / "book" / f"{name}.ipynb")
    solutions = str([exercise.solution for exercise in chapter.exercises])
    wanted = {
        str(target)
        for label, target in targets([chapter]).items()
        if target.kind not in ("Equation", "Exercise") and f"'{label}'" not in solutions
    }
    assert wanted - {" ".join(title.split()[:2]) for title in titles} == set()


def test_a_figure_is_live_and_keeps_its_keys_and_the_deck_prints(visit):
    page = visit("10_magging")
    place = page.locator("h2").all_text_contents().index("Try it") + 1
    page.evaluate("place => Reveal.slide(place)", place)
    knob = page.get_by_role("slider", name="The effect in group 1")
    knob.press("ArrowRight")
    expect(knob).to_have_attribute("aria-valuetext", "1.05, 0.00")
    knob.drag_to(page.get_by_role("slider", name="The effect in group 2"))
    expect(knob).to_have_attribute("aria-valuetext", "0.00, 2.00")
    assert page.evaluate("Reveal.getIndices().h") == place

    count = page.evaluate("Reveal.getTotalSlides()")
    page = visit("10_magging", "?print-pdf")
    expect(page.locator(".pdf-page")).to_have_count(count)
    pages = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True))).pages
    assert len(pages) == count and "Summary" in pages[-1].extract_text()
