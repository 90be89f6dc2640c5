"""Newton boosting of log loss beside the three histogram libraries, binning included."""

from collections.abc import Iterator
from typing import Any

from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from xgboost import XGBClassifier

from lecturepkg.boosting import GradientBoostingClassifier

from ._data import gaussians
from ._harness import OURS, THREADS, Contender, Race, race


def _models() -> dict[str, Any]:
    """255 bins, no penalty, and no limit on a leaf but 0.001 on its sum of second derivatives."""
    tree: dict[str, Any] = {"max_depth": 6, "learning_rate": 0.1}
    shared = {"n_estimators": 100, "n_jobs": THREADS, **tree}
    return {
        OURS: GradientBoostingClassifier(l2_regularization=0, **shared),
        "LightGBM": LGBMClassifier(num_leaves=64, min_child_samples=1, verbose=-1, **shared),
        "XGBoost": XGBClassifier(reg_lambda=0, min_child_weight=1e-3, max_bin=255, **shared),
        "scikit-learn": HistGradientBoostingClassifier(
            max_iter=100, max_leaf_nodes=None, min_samples_leaf=1, early_stopping=False, **tree
        ),
    }


def run() -> Iterator[Race]:
    (X, y), (X_test, y_test) = gaussians(100_000), gaussians(100_000, seed=1)
    contenders = [
        Contender(
            name,
            lambda model=model: model.fit(X, y),
            lambda model: log_loss(y_test, model.predict_proba(X_test)),
        )
        for name, model in _models().items()
    ]
    task = "Gradient boosting, 100 trees of depth 6, 100,000 × 30"
    result = race(task, contenders, quality_name="test log loss")
    peers = [name for name in result.seconds if name != OURS]
    result.at_least("speed over the fastest of the three", result.speedup(*peers), 1)
    gap = max(abs(result.quality[OURS] / result.quality[peer] - 1) for peer in peers)
    result.at_most("% from the furthest of their log losses", 100 * gap, 2)
    yield result
