"""A reader's notebook in a real JupyterLab, untrusted as it is after a download."""

import json
import os
import re
import secrets
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

from lecturepkg import plots
from lecturepkg.datasets import load_breast_cancer
from lecturepkg.reports import model_report
from lecturepkg.trees import TreeClassifier
from scripts.notebooks.assemble import START, notebooks
from scripts.notebooks.source import chapter_paths, read_chapter, tagged

pytestmark = pytest.mark.browser

CHAPTER = read_chapter(chapter_paths()[0])
PATIENCE = 120_000
TEXT = ".jp-MarkdownCell .jp-RenderedMarkdown"
RAW = r".{0,30}(?:\$|[A-Z]_|\^|\\[a-z]{3,}|:::|\{[a-z:]+\}|\*\*|<details|\.ipynb).{0,30}"
SETTINGS = {
    # Otherwise only the cells in view are drawn.
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
}


class Lab:
    def __init__(self, browser, home, server):
        self.browser, self.home, self.server = browser, home, server
        self.folder = home / "notebooks"

    def open(self, name):
        page = self.browser.new_page(viewport={"width": 1300, "height": 900})
        page.set_default_timeout(PATIENCE)
        workspace = f"lab/workspaces/{secrets.token_hex(4)}"
        page.goto(f"{self.server['url']}{workspace}/tree/{name}?token={self.server['token']}")
        return page

    def wait_for_text(self, page, names):
        cells = [cell for name in names for cell in nbformat.read(self.folder / name, 4).cells]
        count = sum(cell.cell_type == "markdown" for cell in cells)
        expect(page.locator(TEXT)).to_have_count(count, timeout=PATIENCE)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    for name, text in notebooks().items():
        write(home / "notebooks" / name, text)
    write(home / "settings" / "overrides.json", json.dumps(SETTINGS))
    folders = {f"JUPYTER_{n.upper()}_DIR": str(home / n) for n in ("config", "data", "runtime")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--port=0"]
    command += [f"--LabApp.app_settings_dir={home / 'settings'}", "--ip=127.0.0.1"]
    # The extension manager would ask an index for what can be installed.
    command += ["--LabApp.extension_manager=readonly", "--log-level=ERROR"]
    process = subprocess.Popen(command, cwd=home / "notebooks", env=os.environ | folders)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while not list(home.glob("runtime/jpserver-*-open.html")):
            assert process.poll() is None and time.monotonic() < deadline, "No server started."
            time.sleep(0.2)
        (details,) = home.glob("runtime/jpserver-*.json")
        yield Lab(browser, home, json.loads(details.read_text(encoding="utf-8")))
    finally:
        process.terminate()
        process.wait()


def raw_markup(page):
    prose = page.locator(TEXT).evaluate_all("""cells => cells.map(cell => {
        const copy = cell.cloneNode(true);
        copy.querySelectorAll('code, pre, mjx-container').forEach(e => e.remove());
        return copy.textContent;
    }).join(' ')""")
    return re.findall(RAW, prose) + page.locator("mjx-merror").all_text_contents()


def eventually_no_raw_markup(page):
    """Formulas are typeset a moment after their cell appears."""
    deadline = time.monotonic() + PATIENCE / 1000
    while raw_markup(page) and time.monotonic() < deadline:
        page.wait_for_timeout(500)
    assert raw_markup(page) == []


def test_the_start_page_leads_to_a_chapter_that_reads_properly(lab):
    page = lab.open(START)
    page.locator(f"{TEXT} a", has_text=CHAPTER.title).click()
    lab.wait_for_text(page, [START, CHAPTER.path.name])
    eventually_no_raw_markup(page)
    text = page.locator(".jp-Notebook:visible").text_content()
    for numbered in ("Theorem 1.1 (", "Fig. 1.1", "Exercise 1.1 (", "(Condorcet, 1785)"):
        assert numbered in text
    assert page.locator(f"{TEXT} a", has_text=re.compile(r"^\(\d+\)$")).count() == 0

    hint = page.locator(f"{TEXT} details").first
    expect(hint.locator("p").first).to_be_hidden()
    hint.locator("summary").click()
    expect(hint.locator("p").first).to_be_visible()

    poster = page.locator(".jp-OutputArea .jp-RenderedHTML img").first
    assert poster.evaluate("picture => picture.naturalWidth") > 300
    assert page.locator(".lecturepkg-slider").count() == 0

    page.close()


def test_answers_are_checked_and_a_slider_takes_the_arrow_keys(lab):
    notebook = nbformat.read(lab.folder / CHAPTER.path.name, as_version=4)
    # The chapter's long experiments are left out: nbval and make edits run those.
    slider = next(i for i, cell in enumerate(notebook.cells) if "plots.slider(" in cell.source)
    check = next(i for i, cell in enumerate(notebook.cells) if tagged(cell, "check"))
    cells = notebook.cells[: slider + 1] + notebook.cells[check - 1 : check + 1]
    notebook.cells = [cell for cell in cells if cell.cell_type == "code"]
    nbformat.write(notebook, lab.folder / "short.ipynb")

    page = lab.open("short.ipynb")
    answer, checker = page.locator(".jp-CodeCell").nth(-2), page.locator(".jp-CodeCell").last
    expect(page.locator(".jp-StatusBar-Widget")).to_contain_text("Idle", timeout=PATIENCE)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
    verdict = checker.locator(".jp-OutputArea-output")
    expect(verdict).to_contain_text("has no value", timeout=PATIENCE)

    exercise = next(exercise for exercise in CHAPTER.exercises if exercise.keys)
    key = exercise.keys[0]
    wrong = f"{key.name} = {'' if key.parameters is None else 'lambda *arguments: '}-5"
    solved = [c.source for c in exercise.solution if c.cell_type == "code" and not c.metadata]
    for code, says in [(wrong, "too small|should be an array"), ("\n".join(solved), "^Right")]:
        answer.locator(".cm-content").click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(code)
        page.keyboard.press("Shift+Enter")
        page.keyboard.press("Control+Enter")
        expect(verdict).to_contain_text(re.compile(says), timeout=PATIENCE)

    control = page.locator(".lecturepkg-slider input")
    control.click()
    seen = []
    for pressed in ("Home", "ArrowRight", "ArrowRight", "ArrowUp", "ArrowLeft"):
        page.keyboard.press(pressed)
        seen.append(int(control.input_value()))
    assert seen == [0, 1, 2, 3, 2]
    assert (
        page.locator(".lecturepkg-slider output").inner_text()
        == json.loads(control.get_attribute("data-labels"))[2]
    )
    page.close()


def test_a_figure_to_explore_is_still_until_its_cell_runs_and_then_takes_the_keys(lab):
    html = plots.explore("maximin_hull")._repr_html_()
    output = nbformat.v4.new_output("display_data", {"text/html": html})
    code = 'from lecturepkg import plots\nplots.explore("maximin_hull")'
    cells = [nbformat.v4.new_code_cell(code, outputs=[output]), nbformat.v4.new_code_cell("0")]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata=CHAPTER.notebook.metadata)
    nbformat.write(notebook, lab.folder / "figure.ipynb")

    page = lab.open("figure.ipynb")
    expect(page.locator(".jp-RenderedHTML img")).to_be_visible(timeout=PATIENCE)
    knob = page.get_by_role("slider", name="The effect in group 1")
    assert knob.count() == 0
    expect(page.locator(".jp-StatusBar-Widget")).to_contain_text("Idle", timeout=PATIENCE)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
    knob.click()
    for key in ("ArrowUp", "ArrowUp", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    expect(knob).to_have_attribute("aria-valuetext", "1.05, 0.05")
    knob.drag_to(page.get_by_role("slider", name="The effect in group 2"))
    expect(knob).to_have_attribute("aria-valuetext", "0.00, 2.00")
    page.close()


def test_a_report_keeps_its_figures_and_its_names(lab):
    X, y = load_breast_cancer()
    X = X.add_prefix("$x$ <b>")
    model = TreeClassifier(max_depth=2).fit(X[::2], y[::2])
    html = model_report(model, X[1::2], y[1::2])._repr_html_()
    output = nbformat.v4.new_output("display_data", {"text/html": html})
    cell = nbformat.v4.new_code_cell("report", outputs=[output])
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), lab.folder / "report.ipynb")

    page = lab.open("report.ipynb")
    shown = page.locator(".jp-OutputArea .jp-RenderedHTML")
    expect(shown).to_contain_text("$x$ <b>Cell.size", timeout=PATIENCE)
    expect(shown.locator("img")).to_have_count(html.count("<img"))
    page.wait_for_function(
        "[...document.querySelectorAll('.jp-RenderedHTML img')].every(i => i.naturalWidth > 0)"
    )
    assert shown.locator("mjx-container").count() == 0
    page.close()
