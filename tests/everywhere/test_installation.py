"""Importing compiles nothing, and the package works where it cannot write."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]


def python(code, **options):
    command = [sys.executable, "-W", "error", "-c", code]
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def test_importing_compiles_nothing():
    code = """
import gc, importlib, pkgutil, numba, lecturepkg
for module in pkgutil.walk_packages(lecturepkg.__path__, "lecturepkg."):
    importlib.import_module(module.name)
kernels = [k for k in gc.get_objects() if type(k) is numba.core.registry.CPUDispatcher]
print(len(kernels), sum(len(k.signatures) for k in kernels))
"""
    kernels, compiled = map(int, python(code).split())
    assert kernels > 10 and compiled == 0


def test_nowhere_to_keep_compiled_code(tmp_path):
    package = tmp_path / "lecturepkg"
    shutil.copytree(ROOT / "lecturepkg", package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in place of each cache folder stops even the superuser from writing there.
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    blocked = str(package / "__pycache__")
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "LOCALAPPDATA"], blocked)
    code = """
import lecturepkg.boosting as b
print(b.AdaBoostClassifier().fit([[0], [1]], ["a", "b"]).predict([[1]])[0], b.__file__)
"""
    assert python(code, cwd=tmp_path, env=os.environ | homes).startswith(f"b {package}")
    assert not list(package.rglob("*.nbi"))


def required_by(extra):
    """What an extra installs, with the extras that it names."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for requirement in map(Requirement, project["optional-dependencies"][extra]):
        if requirement.name == "lecturepkg":
            yield from (each for inner in requirement.extras for each in required_by(inner))
        else:
            yield requirement


@pytest.mark.parametrize("extra", ["dask", "notebooks", "lab", "book"])
def test_no_extra_for_users_replaces_their_boosting_library(extra):
    for requirement in required_by(extra):
        assert not requirement.name.startswith("xgboost")
        assert requirement.name not in ("lightgbm", "catboost") or not requirement.specifier


def test_the_chapters_import_only_what_the_notebooks_extra_installs():
    for_developers = {each.name.removesuffix("-cpu") for each in required_by("test")}
    for_developers -= {each.name for each in required_by("notebooks")}
    # scikit-learn brings it.
    for_developers.remove("threadpoolctl")
    for chapter in (ROOT / "book").glob("*.ipynb"):
        imported = re.findall(r'^ *" *(?:from|import) (\w+)', chapter.read_text("utf-8"), re.M)
        assert "lecturepkg" in imported
        assert not for_developers.intersection(imported), chapter.name


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of what a build reads."""
    folder = tmp_path_factory.mktemp("source")
    shutil.copytree(ROOT / "lecturepkg", folder / "lecturepkg")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def install(requirement, target):
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--no-build-isolation", "--target", target, requirement], check=True)
    return target


@pytest.fixture(scope="module")
def installed(source, tmp_path_factory):
    """A wheel of the package, built and installed outside the checkout."""
    return install(source, tmp_path_factory.mktemp("installed"))


def test_a_git_url_installs_the_same_files_as_the_wheel(source, installed, tmp_path):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "--no-gpg-sign", "-qm", "All"]):
        subprocess.run([*git, *command], check=True)

    def files(folder):
        paths = (folder / "lecturepkg").rglob("*")
        shipped = (path for path in paths if path.is_file() and "__pycache__" not in path.parts)
        return {path.relative_to(folder): path.read_bytes() for path in shipped}

    assert files(install(f"git+{source.as_uri()}", tmp_path)) == files(installed) == files(ROOT)


def test_the_wheel_runs_the_readmes_example_and_ships_its_files(installed):
    (example,) = examples("README.md")
    (shown,) = re.findall(r"```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    more = "\nimport lecturepkg.plots as p; p.use_style(); print(p.__file__)"
    *printed, origin = python(example + more, cwd=installed).splitlines()
    assert origin.startswith(str(installed))
    assert [line.rstrip() for line in printed] == shown.splitlines()
    assert (installed / "lecturepkg" / "py.typed").exists()
    assert len(list(installed.glob("lecturepkg/datasets/data/*.csv.gz"))) == 10


@pytest.mark.parametrize(
    ("page", "expected"), [("models.md", "std_error"), ("parallel.md", "the same forest: True")]
)
def test_the_reference_pages_examples_run(page, expected, tmp_path):
    script = tmp_path / "example.py"
    script.write_text("\n".join(examples(f"book/reference/{page}")), encoding="utf-8")
    assert expected in subprocess.check_output([sys.executable, script], text=True)
