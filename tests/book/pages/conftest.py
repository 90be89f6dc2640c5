"""Visiting the built site as a reader does: from disk, or from a web server."""

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from scripts.chromium import page_names, wait_for_formulas
from scripts.versions import serving

# Playwright's own limits, in milliseconds, are too short on a busy machine.
PATIENCE = 90_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def server(site):
    # The site stands in a subfolder, as it does on GitHub Pages.
    with serving(site.parent) as address:
        yield f"{address}/{site.name}"


@pytest.fixture
def root(request, site):
    """The site's address: on disk, unless a test is parametrized with "http"."""
    is_served = getattr(request, "param", "disk") == "http"
    return request.getfixturevalue("server") if is_served else site.as_uri()


@pytest.fixture
def visit(browser, root):
    """Opens a page, and afterwards fails on any error, warning or request for something outside."""
    context = browser.new_context(viewport={"width": 1280, "height": 900}, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE)
    faults = []

    def note_message(message):
        if message.type in ("error", "warning"):
            faults.append(f"{message.text} {message.location['url']}")

    def note_request(request):
        if not request.url.startswith((root, "data:", "blob:")):
            faults.append(request.url)

    context.on("console", note_message)
    context.on("request", note_request)
    context.on("weberror", lambda error: faults.append(str(error.error)))

    def open_page(name, query="", **media):
        page = context.new_page()
        page.emulate_media(**media)
        page.goto(f"{root}/{name}.html{query}")
        wait_for_formulas(page)
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def soups(site):
    """Each page's parsed HTML, for the checks that need no browser."""
    return {
        name: BeautifulSoup((site / f"{name}.html").read_bytes(), "html.parser")
        for name in page_names()
    }
