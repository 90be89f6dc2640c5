"""Races as Markdown: all of them in a file of results, and a few on the performance page."""

import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import psutil

from ._harness import Race

PAGE = Path(__file__).parents[1] / "book" / "reference" / "performance.md"
RESULTS = Path(__file__).with_name("results.md")
HEADER = "| Task | Time | Quality or memory | Targets |\n|---|---|---|---|"

_MARK = "<!-- make bench writes what lies between these marks. -->"
_INTRODUCTION = """\
# Benchmark results

`make bench` writes this file. The [performance page](../book/reference/performance.md) has
the method.
"""
# The page shows the rows whose tasks begin with these patterns.
_HEADLINES = [
    "Gradient boosting, 100 trees of depth 6, (adult,|lecture|flights by)",
    "Gradient boosting, each library's defaults at depth 6, (adult \\||lecture|flights by)",
    "Random forest, 100 trees, (adult,|bikeshare|flights by)",
    "AdaBoost, 200 stumps, spam",
    "Shapley values .* XGBoost, depth 6, adult",
    "90% intervals",
    "Stability selection, 200 × 5,000, q",
    "A market of 20 log players",
    "Combining 20 forecasters",
    "Minimax regret",
]
_LIBRARIES = ["numpy", "numba", "scipy", "scikit-learn", "lightgbm", "shap", "mapie", "cvxpy"]


def _number(value: float, digits: int) -> str:
    return f"{value:,.0f}" if abs(value) >= 10**digits - 0.5 else f"{value:.{digits}g}"


def _duration(seconds: float) -> str:
    return f"{_number(seconds * 1000, 3)} ms" if seconds < 1 else f"{_number(seconds, 3)} s"


def row(race: Race) -> str:
    times = [f"{name}: {_duration(seconds)}" for name, seconds in race.seconds.items()]
    quality = [f"{name}: {_number(value, 4)}" for name, value in race.quality.items()]
    targets = [
        f"{target.what}: {_number(target.measured, 3)} ({target.wanted}, "
        f"{'met' if target.met else '**missed**'})"
        for target in race.targets
    ]
    cells = [[race.task], times, [f"*{race.quality_name}*", *quality] if quality else [], targets]
    return "| " + " | ".join("<br>".join(cell) for cell in cells) + " |"


def _hardware() -> str:
    import xgboost

    processor = platform.processor() or platform.machine()
    if (info := Path("/proc/cpuinfo")).exists() and (
        name := re.search(r"model name\s*: (.*)", info.read_text())
    ):
        processor = name[1]
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return (
        f"Measured by `make bench` on {psutil.cpu_count()} cores ({processor}) with "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB of memory: {platform.system()}, Python "
        f"{platform.python_version()}, {libraries}, xgboost {xgboost.__version__}."
    )


def record(benchmark: str, races: Sequence[Race]) -> None:
    """Replace this benchmark's section of the results, and renew the page from all of them."""
    old = RESULTS.read_text(encoding="utf-8") if RESULTS.exists() else ""
    sections = dict(re.findall(r"^## (\w+)\n\n(.*?)\n*(?=^## |\Z)", old, re.MULTILINE | re.DOTALL))
    sections[benchmark] = "\n".join([_hardware(), "", HEADER, *map(row, races)])
    body = "".join(f"\n## {name}\n\n{sections[name]}\n" for name in sorted(sections))
    RESULTS.write_text(_INTRODUCTION + body, encoding="utf-8")
    _write_page(body.splitlines())


def _write_page(lines: Sequence[str]) -> None:
    """The headline rows, without their targets."""
    rows = [line for task in _HEADLINES for line in lines if re.match(rf"\| {task}", line)]
    table = [line[: line.rindex("|", 0, -1) + 1] for line in [*HEADER.splitlines(), *rows]]
    machines = sorted({line for line in lines if line.startswith("Measured by")})
    text = PAGE.read_text(encoding="utf-8")
    before, _, after = text.split(_MARK)
    block = "\n".join([_MARK, "", *table, "", *machines, "", _MARK])
    PAGE.write_text(before + block + after, encoding="utf-8")
