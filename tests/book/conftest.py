"""One build of the site for all the page tests. It uses stored outputs, unless SITE names one."""

import os
import subprocess
import sys

import pytest

from scripts.chromium import ROOT


@pytest.fixture(scope="session")
def site(browser, tmp_path_factory):
    if built := os.environ.get("SITE"):
        return ROOT / built
    folder = tmp_path_factory.mktemp("site")
    settings = (ROOT / "_config.yml").read_text(encoding="utf-8")
    config = folder / "_config.yml"
    config.write_text(settings.replace("execute_notebooks: cache", "execute_notebooks: 'off'"))
    build = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    options = ["--config", config, "--path-output", folder, "-Wnq"]
    published = os.environ | {"BOOK_URL": "https://owner.github.io/book/"}
    subprocess.run([*build, ROOT, *options], check=True, cwd=ROOT, env=published)
    return folder / "_build" / "html"
