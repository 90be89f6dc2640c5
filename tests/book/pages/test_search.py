"""The search puts first the page that treats a subject, and quotes it."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

FIRST = {
    "out-of-bag": "02_bagging",
    "Out of bag": "02_bagging",
    "oob": "02_bagging",
    "random forests": "02_bagging",
    "Condorcet": "01_majority",
    "Cantelli": "03_breimans",
    "what is AdaBoost?": "04_adaboost",
    "gradient boosting": "06_gradient",
    "genetic algorithm": "07_search",
    "stability selection": "08_resampling",
    "random lasso": "08_resampling",
    "equilibrium": "09_markets",
    "maximin": "10_magging",
    "install": "index.html#",
    "SHAP": "11_your_own",
    "Exercise 5.2": "05_feature_margins.html#ex",
    "maggi": "10_magging",
    "RandomForestClassifier": "api/bagging.html#lecturepkg.bagging.RandomForestClassifier",
    "get_support": "api/selection.html#",
    "member_predictions()": "api/bagging.html#",
    "estimators_samples_": "api/bagging.html#",
}


def search(page, query):
    box = page.locator(".bd-search-container input")
    box.fill(query)
    with page.expect_navigation():
        box.press("Enter")
    expect(page.get_by_role("status")).to_contain_text(f"“{query}”")
    return page.locator("#search-results > li")


def test_the_right_page_comes_first(visit):
    page = visit("search")
    best = """query => {
        const [{page, hits}] = rankPages(query);
        return `${page.url}#${hits[0].passage.id}`;
    }"""
    found = {query: page.evaluate(best, query) for query in FIRST}
    assert {query: link for query, link in found.items() if FIRST[query] not in link} == {}


def test_a_result_quotes_the_phrase_and_leads_to_it(visit):
    page = visit("search")
    for query in ("<img src=x> (zyzzyva", "?!"):
        expect(search(page, query)).to_have_count(0)
        expect(page.get_by_role("status")).to_contain_text("No page")

    best = search(page, "out-of-bag").first.locator("li").first
    assert best.locator("mark").first.inner_text().lower().replace(" ", "-") == "out-of-bag"
    assert len(best.locator(".excerpt").inner_text()) > 100
    heading = best.get_by_role("link").inner_text()
    best.get_by_role("link").click()
    expect(page.get_by_role("heading", name=heading)).to_be_in_viewport()


def test_a_hit_in_a_solution_opens_it_and_its_excerpt_keeps_the_formulas(visit):
    page = visit("search", "?q=the+stack+is+the+first+member")
    best = page.locator("#search-results li li").first
    expect(best.locator(".excerpt")).to_contain_text("t = 8/11")
    best.get_by_role("link", name="Solution to Exercise 13.1").click()
    expect(page.get_by_text("the stack is the first member")).to_be_in_viewport()


def test_no_page_loads_the_highlighter_that_paints_over_sliders(soups):
    scripts = {script["src"] for soup in soups.values() for script in soup.select("script[src]")}
    assert scripts and not [name for name in scripts if "sphinx_highlight" in name]
