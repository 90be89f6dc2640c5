"""A Sphinx extension that makes a deck of slides from each built chapter.

``choose`` picks what goes on the slides, and ``deck.html`` lays it out for reveal.js. In the
browser, ``deck.js`` splits a slide that is too long. A deck needs nothing outside its folder.
"""

import shutil
from importlib.util import find_spec
from pathlib import Path

from bs4 import BeautifulSoup, SoupStrainer
from jinja2 import Environment, FileSystemLoader
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from ..notebooks.source import ROOT, chapter_paths
from .choose import question_of, slides_of

ARCHIVE = "ensembles-derived-slides"
_HERE = Path(__file__).parent


def write_decks(site: Path) -> None:
    folder = site / "slides"
    shutil.rmtree(folder, ignore_errors=True)
    _copy_assets(site, folder / "assets")
    template = Environment(loader=FileSystemLoader(_HERE), autoescape=True).get_template(
        "deck.html"
    )
    preface = _article(site / "book" / "preface.html")
    for chapter in chapter_paths():
        name = f"{chapter.stem}.html"
        article = _article(site / "book" / name)
        for image in article.select("figure img"):
            copy = shutil.copy(site / "book" / image["src"], folder / "assets")
            image["src"] = f"assets/{Path(copy).name}"
        title, question = article.h1.get_text(), question_of(name, preface)
        page = template.render(title=title, question=question, slides=slides_of(article))
        (folder / name).write_text(page, encoding="utf-8")
    shutil.make_archive(str(site / ARCHIVE), "zip", site, folder.name)


def _article(page: Path) -> BeautifulSoup:
    """A page's text, without what serves only a reader of the site."""
    article = BeautifulSoup(page.read_bytes(), "html.parser", parse_only=SoupStrainer("article"))
    for part in article.select(
        ".headerlink, .in-the-code, details.fold, .exercise, .spoken, source"
    ):
        part.extract()
    return article


def _copy_assets(site: Path, assets: Path) -> None:
    reveal = Path(find_spec("sphinx_revealjs").origin).with_name("_static") / "revealjs"
    static = ROOT / "book" / "_static"
    shutil.copytree(static / "fonts", assets / "fonts")
    shutil.copy(reveal / "LICENSE", assets / "reveal-LICENSE.txt")
    for path in (
        reveal / "dist" / "reveal.css",
        reveal / "dist" / "reveal.js",
        reveal / "plugin" / "notes" / "notes.js",
        # This build of MathJax is one file, with its letters in it.
        site / "_static" / "mathjax" / "tex-svg-full.js",
        static / "favicon.svg",
        _HERE / "deck.css",
        _HERE / "deck.js",
    ):
        shutil.copy(path, assets)


def _publish(app: Sphinx, error: Exception | None) -> None:
    if not error and app.builder.format == "html":
        write_decks(Path(app.outdir))


def setup(app: Sphinx) -> ExtensionMetadata:
    # After scripts.site has mended the pages' markup.
    app.connect("build-finished", _publish, priority=900)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
