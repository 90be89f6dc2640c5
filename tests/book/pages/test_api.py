"""The API's entries: their methods, attributes, sources and examples."""

import ast
import codeop
import doctest
import inspect
import pkgutil
import re
import subprocess
import sys
from functools import cache
from html import unescape
from urllib.parse import urldefrag, urljoin

import pytest
from playwright.sync_api import expect

import lecturepkg
from scripts.chromium import page_names
from scripts.site.api import attributes
from tests.book.sample import sampled

pytestmark = pytest.mark.browser

PAGES = [name for name in page_names() if "/api/" in name]


def public_objects():
    for module in pkgutil.iter_modules(lecturepkg.__path__):
        if not module.name.startswith("_"):
            for name in pkgutil.resolve_name(f"lecturepkg.{module.name}").__all__:
                full_name = f"lecturepkg.{module.name}.{name}"
                if callable(found := pkgutil.resolve_name(full_name)):
                    yield f"book/reference/api/{module.name}", full_name, found


def field(entry, title):
    names = entry.find_next_sibling("dd").select(":scope > dl.field-list > dt")
    return [name.find_next_sibling("dd") for name in names if name.get_text() == f"{title}:"]


def test_every_class_lists_its_methods_and_attributes(soups):
    for page, name, found in public_objects():
        entry = soups[page].find(id=name)
        assert entry, name
        if not inspect.isclass(found):
            continue
        methods = {
            method
            for method, _ in inspect.getmembers(found, inspect.isroutine)
            if not re.search("^_|_request$|^get_metadata_routing$", method)
            and not hasattr(tuple, method)
            and not inspect.ismethoddescriptor(getattr(found, method))
        }
        links = {link["href"] for body in field(entry, "Methods") for link in body.select("a")}
        assert links == {f"#{name}.{method}" for method in methods}, name
        listed = " ".join(
            tag.get_text() for body in field(entry, "Attributes") for tag in body.select("strong")
        )
        assert set(attributes(found)) <= set(re.findall(r"\w+", listed)), name


def test_every_entry_links_to_its_definition(site, soups):
    @cache
    def html(path):
        return (site / path).read_text("utf-8")

    for page in PAGES:
        for entry in soups[page].select("dt.sig[id]"):
            if "method" in entry.parent["class"] and "from scikit-learn." in entry.parent.text:
                continue
            (link,) = entry.select("a:has(.viewcode-link)")
            path, anchor = urldefrag(urljoin(page, link["href"]))
            marked = html(path).partition(f'id="{anchor}">')[2]
            source = unescape(re.sub("<[^>]*>", "", marked[:5000]))
            # Plain data has no definition of its own, and leads to its class.
            name = entry["id"].split(".")[-2 if "attribute" in entry.parent["class"] else -1]
            assert re.match(rf"( *@.*\n)* *(def|class) {name}\b", source), entry["id"]


def check_it_can_be_pasted_at_a_prompt(example):
    """The plain prompt reads a line at a time, and only a blank one ends an indented block."""
    lines = []
    for line in example.splitlines():
        lines.append(line)
        if codeop.compile_command("\n".join(lines)):
            lines.clear()


@pytest.mark.parametrize("name", sampled(PAGES))
def test_a_copied_example_is_its_code_alone_and_needs_no_other(visit, name, tmp_path):
    """The doctests run the same code in an empty namespace, but a docstring at a time."""
    page = visit(name)
    examples = page.locator(".doctest").evaluate_all("""all => all.map(example => {
        let copied;
        const note = () => (copied = document.activeElement.value);
        document.addEventListener("copy", note, { once: true });
        example.querySelector("button.copybtn").click();
        return [example.querySelector("pre").textContent, copied];
    })""")
    assert examples
    for number, (shown, copied) in enumerate(examples):
        steps = doctest.DocTestParser().get_examples(shown)
        assert not any(step.exc_msg for step in steps), f"It stops when pasted:\n{shown}"
        code = "".join(step.source for step in steps)
        assert ast.dump(ast.parse(copied)) == ast.dump(ast.parse(code))
        check_it_can_be_pasted_at_a_prompt(copied)
        (tmp_path / f"example_{number}.py").write_text(copied, encoding="utf-8")
    undefined_names = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821"]
    subprocess.run([*undefined_names, "--no-cache", tmp_path], check=True)


def test_an_inherited_fit_shows_its_source_and_an_example_runs(visit):
    page = visit("book/reference/api/bagging")
    page.context.grant_permissions(["clipboard-read"])
    page.locator("button.copybtn").first.click()
    exec(page.evaluate("navigator.clipboard.readText()"), {})

    entry = page.locator("[id='lecturepkg.bagging.RandomForestClassifier.fit']")
    expect(entry).to_contain_text("sample_weight")
    entry.get_by_text("[source]").click()
    expect(page.locator(":target")).to_be_in_viewport()
    expect(page.locator(":target")).to_contain_text("def fit")
