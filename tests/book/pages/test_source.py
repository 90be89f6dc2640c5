"""The package's source on the site, and the links that lead to it from the theorems."""

import ast
import inspect
import pkgutil
import re
from functools import cache
from html import unescape
from urllib.parse import urldefrag, urljoin

import pytest
from bs4 import BeautifulSoup
from sphinx.application import Sphinx

from scripts.chromium import ROOT

pytestmark = pytest.mark.browser

INDEX = "book/reference/source"
RESULTS = "book/reference/results"


def test_the_index_leads_to_the_whole_text_of_every_module(site, soups):
    shown = []
    for entry in soups[INDEX].select("ul.source-index li"):
        page = urljoin(INDEX, entry.a["href"])
        file = ROOT / page.removeprefix("_modules/").replace(".html", ".py")
        text = file.read_text("utf-8")
        code = (site / page).read_text("utf-8").partition("<pre>")[2].partition("</pre>")[0]
        assert unescape(re.sub("<[^>]*>", "", code)) == text, file
        summary = ast.get_docstring(ast.parse(text)).splitlines()[0]
        assert re.findall(r"\w+", entry.text)[-1] in summary
        shown.append(file)
    assert sorted(shown) == sorted((ROOT / "lecturepkg").rglob("*.py"))


def test_each_theorem_and_its_row_lead_to_exactly_the_lines_of_its_function(site, soups):
    text = (ROOT / f"{RESULTS}.md").read_text("utf-8")
    written = re.findall(r"^\| \{prf:ref\}.*", text, re.MULTILINE)
    for line, row in zip(written, soups[RESULTS].select("article tbody tr"), strict=True):
        names = re.findall(r"\{source\}`([^`]+)`", line)
        assert names or "{py:obj}" not in line, f"It names no function that holds it: {line}"
        sources = [inspect.getsource(function(name)) for name in names]
        chapter, label = urldefrag(urljoin(RESULTS, row.a["href"]))
        chapter = chapter.removesuffix(".html")
        assert marked(site, RESULTS, row) == sources
        assert marked(site, chapter, soups[chapter].find(id=label)) == sources


@cache
def parsed(file):
    return BeautifulSoup(file.read_bytes(), "html.parser")


def marked(site, page, element):
    """The lines that each of an element's links to the source marks."""
    places = [urldefrag(urljoin(page, a["href"])) for a in element.select("a.source-link")]
    return [parsed(site / path).find(id=anchor).get_text() for path, anchor in places]


def function(name):
    found = pkgutil.resolve_name(name)
    return getattr(found, "fget", None) or getattr(found, "func", found)


@pytest.mark.parametrize(
    ("chapter", "label"),
    [
        ("02_bagging_and_forests", "thm-bag-gain"),
        ("09_markets", "thm-market-bayes"),
        ("11_your_own_model", "thm-own-error"),
    ],
)
def test_a_theorem_links_to_a_function_that_cites_it(site, soups, chapter, label):
    page = f"book/{chapter}"
    assert f":prf:ref:`{label}`" in marked(site, page, soups[page].find(id=label))[0]


def test_a_wrong_name_fails_the_build(tmp_path):
    (tmp_path / "conf.py").write_text("from scripts.site.formulas import connect as setup")
    names = ["lecturepkg.boosting._adaboost.coefficient", "lecturepkg.boosting._adaboost.gone"]
    (tmp_path / "index.rst").write_text(" ".join(f":source:`{name}`" for name in names))
    with (tmp_path / "warnings").open("w") as log:
        Sphinx(
            tmp_path, tmp_path, tmp_path / "html", tmp_path / "trees", "html", {}, None, log
        ).build()
    warnings = (tmp_path / "warnings").read_text()
    assert [name for name in names if name in warnings] == names[1:]
