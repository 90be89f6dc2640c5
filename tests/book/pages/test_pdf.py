"""The whole book as one PDF."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from pypdf import PdfReader

from scripts.chromium import ROOT
from scripts.pdf import NAME

pytestmark = pytest.mark.browser

# make book prints them all, so a few are enough to test their joining.
CHAPTERS = ["book/01_majority_votes"]
PAGES = ["book/index", *CHAPTERS, "book/reference/bibliography"]


def test_the_book_prints_and_is_linked_only_where_there_is_a_browser(site, tmp_path):
    copy = shutil.copytree(site, tmp_path / "html", ignore=shutil.ignore_patterns("_modules"))
    pdf, teaching = copy / NAME, copy / "book" / "teaching.html"
    command = [sys.executable, "-m", "scripts.pdf", copy, "--pages", *PAGES]
    without = os.environ | {"PATH": "", "CHROMIUM": ""}
    assert "no PDF" in subprocess.check_output(command, cwd=ROOT, env=without, text=True)
    assert not pdf.exists() and NAME not in teaching.read_text(encoding="utf-8")

    subprocess.run(command, cwd=ROOT, check=True)
    assert f'href="../{NAME}"' in teaching.read_text(encoding="utf-8")
    assert b"file://" not in pdf.read_bytes()
    pages = PdfReader(pdf).pages
    assert len(pages) > 5 * len(CHAPTERS)
    (contents,) = (text for page in pages[:4] if "Contents" in (text := page.extract_text()))
    entries = re.findall(r"^(\d+\. .*?) *(\d+)$", contents, re.M)
    assert len(entries) == len(CHAPTERS)
    for title, number in entries:
        assert pages[int(number) - 1].extract_text().split()[:2] == title.split()[:2]
