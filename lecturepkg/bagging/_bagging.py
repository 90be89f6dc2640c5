"""Bagging of any scikit-learn estimator."""

from .._base.types import (
    CategoricalFeatures,
    ClassWeight,
    Learner,
)
from .._runtime.seeds import Seed
from ..trees import TreeClassifier, TreeRegressor
from ._base import BootstrapEnsemble
from ._combining import AveragingEnsemble, VotingEnsemble


class _Bagging(BootstrapEnsemble):
    def __init__(
        self,
        estimator: Learner | None = None,
        *,
        n_estimators: int = 100,
        categorical_features: CategoricalFeatures = "auto",
        max_samples: int | float | None = None,
        bootstrap: bool = True,
        oob_score: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.categorical_features = categorical_features
        self.max_samples = max_samples
        self.bootstrap = bootstrap
        self.oob_score = oob_score
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _learner_or(self, tree: type[TreeClassifier] | type[TreeRegressor]) -> Learner:
        """The estimator, or else a full-grown tree. Built-in trees get ``categorical_features``."""
        learner = tree() if self.estimator is None else self.estimator
        is_auto = isinstance(self.categorical_features, str) and self.categorical_features == "auto"
        if is_auto or type(learner) is not tree:
            return learner
        return tree(**learner.get_params() | {"categorical_features": self.categorical_features})


class BaggingClassifier(VotingEnsemble, _Bagging):
    r"""The mean probability :math:`\frac{1}{B} \sum_b p_b(k \mid x)` of bootstrapped classifiers.

    Member b is fitted to n rows drawn with replacement, and the class of greatest mean probability
    is predicted. Derived in :doc:`/book/02_bagging_and_forests`.

    Parameters
    ----------
    estimator : classifier, optional
        The learner, which is cloned for each member. ``None`` is a fully grown
        :class:`~lecturepkg.trees.TreeClassifier`. Those trees share one binning of the inputs,
        and take a row drawn k times as one row of weight k. Any other learner gets the repeated
        rows of ``X`` as you gave it, be it a table or a list of documents; a sample of one class
        gives a constant member. Where weights make a sample far longer than ``X``, a learner that
        takes ``sample_weight`` gets the repeats as weights.
    n_estimators : int
        The number of members, B.
    categorical_features : "auto", list or None
        For built-in trees: the columns of categories,
        as in :class:`~lecturepkg.trees.TreeClassifier`.
    max_samples : int or float, optional
        The size of each sample: a count, or a fraction of the rows. By default, all n.
    bootstrap : bool
        Draw with replacement. Without it and without ``max_samples``, every member sees all rows.
    voting : "soft" or "hard"
        Soft votes average the members' own probabilities. Hard votes count one for each member's
        class, as Breiman's do; the proportions rank the rows, but are not probabilities.
        Members that have no ``predict_proba`` always cast hard votes.
    class_weight : dict, "balanced" or None
        Multiplies each row's ``sample_weight`` by its class's weight. ``"balanced"`` makes the
        classes equally heavy, so that a bootstrap draws them equally often.
    oob_score : bool
        Predict each training row from the members whose samples left it out. Refused if rows
        are copies of each other, or if weights would put the heavy rows in nearly every sample.
    random_state : int, optional
        Seeds the samples and the members. A larger ensemble starts with the smaller one's members.
    n_jobs : int, optional
        Workers, through joblib: threads, unless ``joblib.parallel_config`` chooses another
        backend. The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    estimators_ : list of classifiers
        The members. Each predicts labels, not their positions.
    oob_decision_function_ : ndarray of shape (n, K)
        ``predict_proba`` of the members that left each row out; NaN for a row in every sample.
    oob_score_ : float
        The accuracy of those votes, on the rows that have any; NaN if none has.
    oob_coverage_ : float
        The fraction of the weight in rows that have any. Below 1, ``fit`` warns.
    oob_class_coverage_ : ndarray of shape (K,)
        The same within each class.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from lecturepkg.bagging import BaggingClassifier
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], ["low"] * 4 + ["high"] * 4
    >>> model = BaggingClassifier(KNeighborsClassifier(1), oob_score=True, random_state=0)
    >>> model.fit(X, y).oob_score_, model.predict([[9]]).tolist()
    (1.0, ['high'])
    """

    def __init__(
        self,
        estimator: Learner | None = None,
        *,
        n_estimators: int = 100,
        categorical_features: CategoricalFeatures = "auto",
        max_samples: int | float | None = None,
        bootstrap: bool = True,
        voting: str = "soft",
        class_weight: ClassWeight = None,
        oob_score: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            n_estimators=n_estimators,
            categorical_features=categorical_features,
            max_samples=max_samples,
            bootstrap=bootstrap,
            oob_score=oob_score,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.voting = voting
        self.class_weight = class_weight

    def _learner(self) -> Learner:
        return self._learner_or(TreeClassifier)


class BaggingRegressor(AveragingEnsemble, _Bagging):
    r"""The mean :math:`\frac{1}{B} \sum_b h_b(x)` of regressors fitted to bootstrap samples.

    The parameters are those of :class:`BaggingClassifier` without ``voting`` and ``class_weight``,
    and the default learner is a fully grown :class:`~lecturepkg.trees.TreeRegressor`. Derived in
    :doc:`/book/02_bagging_and_forests`.

    Attributes
    ----------
    estimators_ : list of regressors
        The members.
    oob_prediction_ : ndarray of shape (n,)
        Each row's mean prediction by the members that left it out; NaN if none did.
    oob_score_ : float
        :math:`R^2` on the rows that have such a prediction. NaN if fewer than two have.
    oob_coverage_ : float
        The fraction of the weight in rows that have one. Below 1, ``fit`` warns.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from lecturepkg.bagging import BaggingRegressor
    >>> X, y = [[x] for x in range(10)], [2 * x for x in range(10)]
    >>> model = BaggingRegressor(LinearRegression(), n_estimators=5, random_state=0).fit(X, y)
    >>> model.predict([[20]]).round(6)
    array([40.])
    """

    def _learner(self) -> Learner:
        return self._learner_or(TreeRegressor)
