"""The reader of scikit-learn's AdaBoost, whose weights are twice the book's alpha."""

from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.utils import check_array

from ..._base.types import Table
from .adaboost import AdaBoostReader
from .scales import LOG_ODDS, probabilities_on

SUPPORTED = "scikit-learn's AdaBoostClassifier"


class SklearnAdaBoostReader(AdaBoostReader):
    def scores(self, X: Table) -> np.ndarray:
        # Each member gives its class 1 and every other -1/(K - 1), and the weights sum to 1.
        decision = super().scores(X) * self.total_weight
        n_classes = len(self.classes)
        if n_classes == 2:
            return decision / 2
        return (decision * (n_classes - 1) + self.total_weight) / n_classes

    def member_input(self, b: int, X: Table) -> Table:
        # Its members were fitted to arrays.
        return check_array(X, dtype=None, accept_sparse=["csr", "csc"], ensure_all_finite=False)

    def votes(self, X: Table) -> Iterator[np.ndarray]:
        return super().votes(self.member_input(0, X))

    def probabilities(self, X: Table, output: np.ndarray) -> np.ndarray | None:
        # Its softmax of the decision function over K - 1, in which a constant cancels.
        K = len(self.classes)
        return probabilities_on(LOG_ODDS, output / self.total_weight * K / (K - 1) ** 2)


def read(model: object) -> SklearnAdaBoostReader | None:
    return SklearnAdaBoostReader(model) if isinstance(model, AdaBoostClassifier) else None
