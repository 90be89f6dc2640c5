"""One browser for all the tests that need one."""

import os

import pytest

from scripts.chromium import NO_BROWSER, chromium, find_chromium


@pytest.fixture(scope="session")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)(NO_BROWSER)
    with chromium() as opened:
        yield opened
