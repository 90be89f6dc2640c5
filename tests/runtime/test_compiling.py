"""Cached machine code is reused until the source of any kernel changes."""

import ast
import importlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lecturepkg
from lecturepkg._runtime.compiling import kernel_sources

PACKAGE = Path(lecturepkg.__file__).parent
SOURCES = kernel_sources(PACKAGE)

CALLER = """
from ._runtime.compiling import compiled
from .callee import inner

@compiled
def outer():
    return inner()
"""
CALLEE = """
from ._runtime.compiling import subroutine

@subroutine
def inner():
    return {}
"""


def test_a_change_to_a_callee_alone_takes_effect(tmp_path):
    package = tmp_path / "lecturepkg"
    (package / "_runtime").mkdir(parents=True)
    (package / "__init__.py").touch()
    for name in ["compiling.py", "compilers.py"]:
        shutil.copy(PACKAGE / "_runtime" / name, package / "_runtime")
    (package / "caller.py").write_text(CALLER)

    def result_and_cache_hits(value):
        (package / "callee.py").write_text(CALLEE.format(value))
        code = "from lecturepkg.caller import outer; print(outer(), len(outer.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, text=True)

    assert result_and_cache_hits(1234).split()[0] == "1234"
    assert result_and_cache_hits(1234).split() == ["1234", "1"], "numba kept no machine code"
    stale = "numba no longer names cache files after __qualname__, on which `compiled` relies"
    assert result_and_cache_hits(5678).split()[0] == "5678", stale


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)


def defining_module(module, name):
    """Follows relative imports, through any package that only passes the name on."""
    for node in ast.parse(Path(module.__file__).read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom) and node.level:
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    relative = "." * node.level + (node.module or "")
                    source = importlib.import_module(relative, module.__package__)
                    return defining_module(source, alias.name)
    return module


@pytest.mark.parametrize("path", SOURCES, ids=module_name)
def test_kernels_use_nothing_that_the_cache_does_not_watch(path):
    module = importlib.import_module(module_name(path))
    used = {
        node.id
        for function in ast.parse(path.read_text(encoding="utf-8")).body
        for decorator in getattr(function, "decorator_list", [])
        if ast.unparse(decorator).startswith(("compiled", "subroutine", "inlined", "njit"))
        for statement in function.body
        for node in ast.walk(statement)
        if isinstance(node, ast.Name)
    }
    assert {Path(defining_module(module, name).__file__) for name in used} <= set(SOURCES)
