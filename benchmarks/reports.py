"""How the time of a forest's report grows with the rows, of which the forest has seen as many."""

from collections.abc import Iterator
from functools import partial

from lecturepkg.bagging import RandomForestClassifier
from lecturepkg.reports import model_report

from ._data import gaussians
from ._harness import Contender, Race, race


def _report_on(n_rows: int) -> Contender:
    forest = RandomForestClassifier(n_estimators=20, random_state=0).fit(*gaussians(n_rows))
    return Contender(f"{n_rows:,} rows", partial(model_report, forest, *gaussians(n_rows, seed=1)))


def run() -> Iterator[Race]:
    usual, larger = _report_on(2500), _report_on(25_000)
    result = race("Growth of `model_report`, 20 full trees", [usual, larger], repeats=3)
    result.at_most("time for 10 × the rows", result.speedup(larger.name, ours=usual.name), 13)
    yield result
