"""Publishing the source of every module, and linking each entry of the API to its definition.

Sphinx's viewcode leaves out private modules, and gives no link for an inherited method.
"""

import ast
import inspect
import pkgutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import ModuleType

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from sphinx.application import Sphinx
from sphinx.config import Config

ROOT = Path(__file__).parents[2]
INDEX = "book/reference/source"


def module_files() -> list[Path]:
    """Every module of the package, relative to the repository, a folder at a time."""
    files = (path.relative_to(ROOT) for path in (ROOT / "lecturepkg").rglob("*.py"))
    return sorted(files, key=lambda path: (path.parent.parts, path.stem != "__init__", path.name))


def page_of(file: Path) -> str:
    """The name of the page that shows a module."""
    return f"_modules/{file.with_suffix('').as_posix()}"


def anchor_of(folder: Path) -> str:
    """The id of a folder's section in the index."""
    return "-".join(part.strip("_") for part in folder.parts)


def link_to(app: Sphinx, page: str, name: str) -> str:
    """The address, from ``page``, of the definition of a function or class of the package."""
    found = pkgutil.resolve_name(name)
    if isinstance(found, property):
        found = found.fget
    elif isinstance(found, cached_property):
        found = found.func
    found = inspect.unwrap(found)
    module = found if isinstance(found, ModuleType) else inspect.getmodule(found)
    file = Path(inspect.getfile(module)).resolve().relative_to(ROOT.resolve())
    # A kernel's own name carries the key of its cache, but that of its code is as it was written.
    anchor = ""
    if found is not module:
        anchor = f"#{found.__qualname__ if inspect.isclass(found) else found.__code__.co_qualname}"
    return app.builder.get_relative_uri(page, page_of(file)) + anchor


def _link_of_entry(app: Sphinx, entry: dict[str, str]) -> str | None:
    name = f"{entry['module']}.{entry['fullname']}"
    owner, _, member = name.rpartition(".")
    found = getattr(pkgutil.resolve_name(owner), member, None)
    if getattr(found, "__module__", "").startswith("sklearn"):
        return None
    # Plain data has no definition of its own, and leads to the class or module that holds it.
    is_defined = callable(found) or isinstance(found, property | cached_property)
    return link_to(app, app.env.docname, name if is_defined else owner)


def _definitions(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, range]]:
    """The qualified name of each function, class and method, with its line numbers."""
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            first = min(part.lineno for part in [node, *node.decorator_list])
            yield prefix + node.name, range(first, node.end_lineno + 1)
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, f"{prefix}{node.name}.")


def _highlighted(text: str) -> str:
    """The code as HTML, with each definition in an element that a link can mark."""
    code = highlight(text, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    lines = code.splitlines(keepends=True)
    # Of a function's overloads, the dict keeps the last: the implementation.
    for name, numbers in reversed(dict(_definitions(ast.parse(text).body)).items()):
        lines[numbers[0] - 1] = f'<span class="definition" id="{name}">{lines[numbers[0] - 1]}'
        lines[numbers[-1] - 1] += "</span>"
    return f'<div class="highlight"><pre>{"".join(lines)}</pre></div>'


def _source_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, str], str]]:
    for file in module_files():
        page = page_of(file)
        index = f"{app.builder.get_relative_uri(page, INDEX)}#{anchor_of(file.parent)}"
        title = f'<a href="{index}">{file.parent.as_posix()}</a>/<wbr>{file.name}'
        code = _highlighted((ROOT / file).read_text(encoding="utf-8"))
        body = f'<section class="source-code"><h1>{title}</h1>{code}</section>'
        yield page, {"title": file.as_posix(), "body": body}, "page.html"


def connect(app: Sphinx) -> None:
    def configure(app: Sphinx, config: Config) -> None:
        config.linkcode_resolve = lambda domain, entry: _link_of_entry(app, entry)

    app.setup_extension("sphinx.ext.linkcode")
    app.connect("config-inited", configure)
    app.connect("html-collect-pages", _source_pages)
