"""Where the site's links lead: to anchors, to the bibliography and to downloads."""

import re
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlparse
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect

from scripts.chromium import ROOT, page_names
from scripts.links import fault_of, outside_links

pytestmark = pytest.mark.browser

ZIP = "ensembles-derived-notebooks.zip"


def test_every_internal_link_arrives(site, soups):
    ids = {
        path.as_uri(): set(re.findall(r' id="([^"]+)"', path.read_text(encoding="utf-8")))
        for path in site.rglob("*.html")
    }
    broken = []
    for name, soup in soups.items():
        for link in soup.select("a[href]"):
            target, anchor = urldefrag(urljoin((site / f"{name}.html").as_uri(), link["href"]))
            if target.startswith("file:"):
                exists = Path(url2pathname(urlparse(target).path)).exists()
                if not exists or (anchor and unquote(anchor) not in ids.get(target, ())):
                    broken.append((name, link["href"]))
    assert broken == []


def test_no_page_installs_the_package_from_an_index(soups):
    line = re.compile(r"pip install (-\S+ )*[\"']?lecturepkg(?![-\w])")
    assert [name for name, soup in soups.items() if line.search(soup.get_text())] == []


def test_each_citation_has_the_label_of_its_entry(soups):
    def words(tag):
        return " ".join(re.findall(r"\w+", tag.get_text()))

    entries = soups["book/reference/bibliography"].select("div.citation")
    labels = {entry["id"]: words(entry.select_one(".label")) for entry in entries}
    citations = [
        citation for soup in soups.values() for citation in soup.select(".bibtex-citation")
    ]
    assert len(citations) > 50
    for citation in citations:
        cited = [labels[urldefrag(link["href"]).fragment] for link in citation.select("a")]
        assert words(citation) == " ".join(cited)


def test_a_citation_lands_on_a_marked_entry(visit):
    page = visit("book/index")
    page.locator(".bibtex-citation", has_text="Zhu").get_by_role("link").click()
    entry = page.locator("div.citation:target")
    expect(entry.locator(".label")).to_have_text("[Zhu, 2015a]")
    expect(entry).to_be_in_viewport(ratio=0.99)
    colours = page.locator("div.citation").evaluate_all(
        "all => all.map(entry => getComputedStyle(entry).backgroundColor)"
    )
    assert colours.count(entry.evaluate("entry => getComputedStyle(entry).backgroundColor")) == 1


def test_each_chapter_offers_its_own_notebooks(soups):
    colab = "https://colab.research.google.com/github/owner/book/blob/published-notebooks"
    for name in page_names():
        links = [link["href"] for link in soups[name].select(".dropdown-download-buttons a")]
        notebook = f"{Path(name).name}.ipynb"
        own = [f"notebooks/{notebook}", f"notebooks/solutions/{notebook}"]
        expected = [*own, ZIP] if (ROOT / f"{name}.ipynb").exists() else [ZIP]
        assert [urljoin(name, link) for link in links] == expected
        buttons = [link["href"] for link in soups[name].select("a[href*='colab.']")]
        assert buttons == ([f"{colab}/{notebook}"] if len(expected) > 1 else [])


def test_the_weekly_check_finds_outside_links_and_knows_a_dead_one(site, server):
    assert sum("doi.org" in address for address in outside_links(site)) > 20
    assert fault_of(f"{server}/book/index.html") is None
    assert fault_of(f"{server}/book/gone.html").endswith("status 404")


@pytest.mark.parametrize("root", ["disk", "http"], indirect=True)
def test_downloads_are_saved_and_not_shown(visit, site):
    page = visit("book/11_your_own_model")

    def check(link, path, saved_as):
        with page.expect_download() as started:
            link.click()
        assert started.value.suggested_filename == saved_as
        assert started.value.path().read_bytes() == (site / path).read_bytes()

    for label, path, saved_as in [
        ("notebook", "notebooks/11_your_own_model.ipynb", "11_your_own_model.ipynb"),
        (
            "solutions",
            "notebooks/solutions/11_your_own_model.ipynb",
            "11_your_own_model_solutions.ipynb",
        ),
        ("zip", ZIP, ZIP),
    ]:
        page.get_by_role("button", name="Download").click()
        check(page.locator(f".btn-download-{label}"), path, saved_as)

    path = "notebooks/04_adaboost.ipynb"
    page.locator("article").evaluate(
        "(article, link) => article.insertAdjacentHTML('afterbegin', link)",
        f"<a href='../{path}'>A link in the text</a>",
    )
    check(page.get_by_text("A link in the text"), path, "04_adaboost.ipynb")
    assert page.context.pages == [page]
