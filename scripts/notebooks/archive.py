"""The package's wheel, and a zip with all that a reader needs: notebooks, wheel and directions."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from .assemble import START
from .published import INSTALL, WHEEL
from .source import ROOT

_README = f"""\
Ensembles, Derived: the chapters as notebooks

With Python 3.11 or newer, in this folder, and best in a new virtual environment:

    {INSTALL}
    jupyter lab {START}

LightGBM, which some chapters use, needs the OpenMP runtime: libgomp1 on Debian,
or "brew install libomp" on macOS.
"""


def write_archive(path: Path, notebooks: dict[str, str], wheel: Path) -> None:
    files = {"README.txt": _README, wheel.name: wheel.read_bytes(), **notebooks}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"{path.stem}/{name}", content)


def write_wheel(destination: Path) -> Path:
    # Built from a copy, because setuptools would also pack whatever an earlier build left behind.
    with tempfile.TemporaryDirectory() as folder:
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / "lecturepkg", Path(folder, "lecturepkg"), ignore=caches)
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, folder)
        pip = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-index"]
        subprocess.run([*pip, "--no-build-isolation", "."], cwd=folder, check=True)
        return Path(shutil.copy(Path(folder, WHEEL), destination))
