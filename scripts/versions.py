"""Run the readers' notebooks and the unit tests on the newest releases, or on the oldest allowed.

The environment is new, and outside the checkout. It starts without the package, as Colab does, so
the first notebook has to install the wheel from a server on this machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import nbformat
from nbclient import NotebookClient

from .notebooks.archive import write_wheel
from .notebooks.assemble import START, notebooks
from .notebooks.source import ROOT

_RESOLUTIONS = {"newest": "highest", "oldest": "lowest-direct"}
_KERNEL = "other-versions"


def make_environment(folder: Path, python: str, resolution: str) -> Path:
    """Install the dependencies and a kernel, and return the interpreter."""
    uv = [sys.executable, "-m", "uv"]
    subprocess.run([*uv, "venv", "--seed", "--python", python, folder], check=True)
    interpreter = folder / "bin" / "python"
    # Without --no-config, uv would apply the constraints that keep the lock on one set of versions.
    install = [*uv, "pip", "install", "--no-config", "--only-binary", ":all:"]
    wanted = ["-r", ROOT / "pyproject.toml", "--extra", "test", "--resolution", resolution]
    # The oldest matplotlib calls pyparsing by names that pyparsing now deprecates.
    wanted.append("pyparsing>=3.1")
    subprocess.run([*install, "--python", interpreter, *wanted], check=True)
    kernel = ["ipykernel", "install", "--sys-prefix", "--name", _KERNEL]
    subprocess.run([interpreter, "-m", *kernel], check=True)
    return interpreter


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    """The address of a server for this folder."""
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def runs_quietly(name: str, text: str) -> bool:
    """Whether a notebook runs with no error and no warning. It prints any that it meets."""
    notebook = nbformat.reads(text, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(notebook, kernel_name=_KERNEL, timeout=900, allow_errors=True)
        client.execute(cwd=folder)
    faults = [
        "\n".join(output.traceback) if output.output_type == "error" else output.text
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if output.output_type == "error" or output.get("name") == "stderr"
    ]
    print(f"{name:34}{'FAILED' if faults else 'ran'}", *faults[:3], sep="\n", flush=True)
    return not faults


def notebooks_run(folder: Path, workers: int) -> bool:
    write_wheel(folder)
    with serving(folder) as address:
        made = notebooks(solutions=False, address=address)
        first, *others = (name for name in made if name != START)
        # It runs alone, so that only one pip is at work.
        passed = [runs_quietly(first, made[first])]
    with ProcessPoolExecutor(workers) as pool:
        passed += pool.map(runs_quietly, others, [made[name] for name in others])
    return all(passed)


def unit_tests_pass(interpreter: Path, workers: int) -> bool:
    # The tests of the book's build need its pinned toolchain.
    chosen = ["-m", "not browser", "--ignore", "tests/book"]
    parallel = ["-n", str(workers), "--dist", "loadgroup"]
    command = [interpreter, "-m", "pytest", "-q", "--tb=short", *chosen, *parallel]
    return subprocess.run(command, cwd=ROOT).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", choices=_RESOLUTIONS)
    parser.add_argument("python", help="a version such as 3.13, or the path of an interpreter")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        resolution = _RESOLUTIONS[options.releases]
        interpreter = make_environment(folder / "env", options.python, resolution)
        os.environ["JUPYTER_PATH"] = str(folder / "env" / "share" / "jupyter")
        # Another numba would overwrite the checkout's compiled code.
        os.environ["NUMBA_CACHE_DIR"] = str(folder / "compiled")
        os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # or each kernel prints a notice
        ran = notebooks_run(folder, options.workers)
        passed = unit_tests_pass(interpreter, options.workers)
    sys.exit(not (ran and passed))


if __name__ == "__main__":
    main()
