"""Execute the chapters side by side, and put their outputs where the book's build looks first."""

import argparse
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nbformat
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from nbclient import NotebookClient

from lecturepkg.datasets import load_vehicle, make_sparse_linear
from lecturepkg.selection import StabilitySelection
from lecturepkg.trees import TreeClassifier

from . import stacked

ROOT = Path(__file__).parents[1]


def execute(path: Path) -> tuple[nbformat.NotebookNode, float]:
    """The executed notebook, and the seconds that it took."""
    notebook, start = nbformat.read(path, as_version=4), time.perf_counter()
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    figures = {
        count: cell.metadata.mystnb.figure.name
        for count, cell in enumerate(code, start=1)
        if "mystnb" in cell.metadata
    }
    first = (
        f"__import__('runpy').run_path({stacked.__file__!r})['draw_each_figure_twice']({figures})"
    )
    arguments = [f"--IPKernelApp.exec_lines={first}"]
    client = NotebookClient(notebook, timeout=300, record_timing=False, extra_arguments=arguments)
    client.execute(cwd=path.parent)
    return notebook, time.perf_counter() - start


def compile_shared_code() -> None:
    """Several chapters need trees and lasso paths, and might each compile them at the same time."""
    X, y = load_vehicle()
    TreeClassifier().fit(X, y).predict(X)
    StabilitySelection(n_pairs=1, random_state=0).fit(*make_sparse_linear(random_state=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2, help="chapters to run at once")
    workers = parser.parse_args().workers
    chapters = sorted(ROOT.glob("book/*.ipynb"))
    cache = get_cache(ROOT / "_build" / ".jupyter_cache")
    # The cache knows a chapter by its cells, and would not notice a change in the package.
    cache.clear_cache()
    shutil.rmtree(stacked.FOLDER, ignore_errors=True)
    start = time.perf_counter()
    compile_shared_code()
    print(f"{'compiling':28}{time.perf_counter() - start:4.0f} s", flush=True)
    with ProcessPoolExecutor(workers) as pool:
        for path, (notebook, seconds) in zip(chapters, pool.map(execute, chapters), strict=True):
            bundle = CacheBundleIn(notebook, str(path), data={"execution_seconds": seconds})
            cache.cache_notebook_bundle(bundle)
            print(f"{path.stem:28}{seconds:4.0f} s", flush=True)


if __name__ == "__main__":
    main()
