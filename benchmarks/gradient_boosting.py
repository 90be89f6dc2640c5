"""Newton boosting of log loss beside the three histogram libraries, binning included."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from xgboost import XGBClassifier

from lecturepkg.boosting import GradientBoostingClassifier

from ._data import gaussians
from ._harness import OURS, THREADS, Contender, Race, race


def _models() -> dict[str, Any]:
    """The peers are given our defaults: the rate, the bins, the penalty and the size of a leaf."""
    tree: dict[str, Any] = {"max_depth": 6, "learning_rate": 0.1}
    shared = {"n_estimators": 100, "n_jobs": THREADS, **tree}
    return {
        OURS: GradientBoostingClassifier(**shared),
        "LightGBM": LGBMClassifier(
            num_leaves=64, min_child_samples=1, reg_lambda=1, verbose=-1, **shared
        ),
        "XGBoost": XGBClassifier(reg_lambda=1, min_child_weight=1e-3, max_bin=255, **shared),
        "scikit-learn": HistGradientBoostingClassifier(
            max_iter=100,
            max_leaf_nodes=None,
            min_samples_leaf=1,
            l2_regularization=1,
            early_stopping=False,
            **tree,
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
    result.at_least("speed over the fastest of the three", result.speedup(*peers), 1.25)
    least = min(result.quality[peer] for peer in peers)
    result.at_most("% above the least of their losses", 100 * (result.quality[OURS] / least - 1), 1)
    yield result
    yield _on_word_counts()


def _on_word_counts() -> Race:
    """Most of the 20,000 columns are empty or nearly so."""
    rng = np.random.default_rng(0)
    rows, words = np.repeat(np.arange(4000), 30), rng.zipf(1.2, 120_000) % 20_000
    X = sparse.csr_matrix((np.ones(len(rows)), (rows, words)), shape=(4000, 20_000))
    y = (X[:, 5:40].toarray().sum(axis=1) > 8).astype(int)
    models = {
        OURS: GradientBoostingClassifier(),
        "LightGBM": LGBMClassifier(max_depth=3, n_jobs=1, verbose=-1),
    }
    contenders = [
        Contender(
            name,
            lambda model=model: model.fit(X[:2000], y[:2000]),
            lambda model: log_loss(y[2000:], model.predict_proba(X[2000:])),
        )
        for name, model in models.items()
    ]
    task = "Gradient boosting, 100 trees of depth 3, sparse 2,000 × 20,000, one thread"
    result = race(task, contenders, quality_name="test log loss", threads=1)
    result.at_most("time over LightGBM's", 1 / result.speedup("LightGBM"), 5)
    return result
