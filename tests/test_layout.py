"""Imports run downwards only and in no circle, and only the plots use matplotlib."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "lecturepkg"
# Floor 0 is whatever has a private name, module or package.
FLOORS = {
    **dict.fromkeys(["datasets", "trees"], 1),
    **dict.fromkeys(["bagging", "boosting", "markets", "maximin", "selection", "stacking"], 2),
    "diagnostics": 3,
    **dict.fromkeys(["exercises", "plots"], 4),
    "reports": 5,
}
PARTS = sorted({path.relative_to(SOURCE).parts[0] for path in SOURCE.rglob("*.py")})


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def floor(part):
    assert part.startswith("_") or part in FLOORS, f"Give the package {part} a floor."
    return FLOORS.get(part, 0)


def imports(source, package):
    """Each imported thing as the list of its dotted name's parts."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


def faults(source, package, part):
    own_floor = floor(part)
    for library, *path in imports(source, package):
        name = ".".join([library, *path])
        if library == "matplotlib" and part != "plots":
            yield f"{name} is for the plots alone"
        if library != "lecturepkg" or not path or path[0] == part:
            continue
        if floor(path[0]) >= max(own_floor, 1):
            yield f"{name} is not on a lower floor"
        if any(map(is_private, path[1:])):
            yield f"{name} is private to {path[0]}"


@pytest.mark.parametrize("entry", PARTS)
def test_imports_run_downwards_through_public_faces(entry):
    part = entry.removesuffix(".py")
    found = [
        f"{path.relative_to(SOURCE)}: {fault}"
        for path in sorted((SOURCE / entry).rglob("*.py")) or [SOURCE / entry]
        for fault in faults(
            path.read_text(encoding="utf-8"), ".".join(path.parent.relative_to(ROOT).parts), part
        )
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("from ..diagnostics import margins", "lower floor"),
        ("from .. import boosting", "lower floor"),
        ("from ..trees._tree import Tree", "private to trees"),
        ("from ..trees.engine import _binning", "private to trees"),
        ("import lecturepkg._tables._schema", "private to _tables"),
        ("import matplotlib.pyplot", "plots alone"),
    ],
)
def test_each_rule_can_be_broken(line, fault):
    (found,) = faults(line, "lecturepkg.bagging", "bagging")
    assert fault in found


def dotted(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def find_circle(sources):
    """A circle among the modules, or among the folders in one folder; or else None.

    ``sources`` maps each module's name to its text and its package.
    """
    modules = defaultdict(set)
    folders = defaultdict(set)
    packages = {package for _, package in sources.values()}
    for name, (source, package) in sources.items():
        for parts in imports(source, package):
            prefixes = (".".join(parts[:k]) for k in range(len(parts), 0, -1))
            if (imported := next((each for each in prefixes if each in sources), name)) == name:
                continue
            modules[name].add(imported)
            # The first level at which the two paths part.
            ours, theirs = name.split("."), imported.split(".")
            k = next((k for k, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), 0)
            pair = ".".join(ours[: k + 1]), ".".join(theirs[: k + 1])
            if k and packages.issuperset(pair):
                folders[pair[0]].add(pair[1])
    try:
        TopologicalSorter(modules).prepare()
        TopologicalSorter(folders).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_there_is_no_circle_of_imports():
    sources = {
        dotted(path): (path.read_text(encoding="utf-8"), dotted(path.with_name("__init__.py")))
        for path in SOURCE.rglob("*.py")
    }
    assert find_circle(sources) is None


@pytest.mark.parametrize(
    ("line", "circle"),
    [
        ("import numpy", set()),
        ("def later():\n    from ..a.one import name", {"p.a.one", "p.b.two"}),
        ("from ..a import other", {"p.a", "p.b"}),
    ],
)
def test_a_circle_of_modules_or_of_folders_is_found(line, circle):
    sources = {
        "p.a.one": ("from ..b.two import name", "p.a"),
        "p.a.other": ("", "p.a"),
        "p.b.two": (line, "p.b"),
    }
    assert set(find_circle(sources) or ()) == circle


def test_every_folder_says_what_it_holds_and_has_its_tests():
    for path in SOURCE.glob("*/**/__init__.py"):
        assert ast.get_docstring(ast.parse(path.read_text(encoding="utf-8"))), path
        mirror = [part.lstrip("_") for part in path.parent.relative_to(SOURCE).parts]
        assert any(ROOT.joinpath("tests", *mirror).glob("test_*.py")), path


def test_few_parameters_are_of_any_type():
    annotations = [
        ast.unparse(node.annotation)
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.arg) and node.annotation
    ]
    assert sum("Any" in annotation for annotation in annotations) < 0.08 * len(annotations)
