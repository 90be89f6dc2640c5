"""Random forests: bagged trees whose every node chooses among a few random inputs."""

from .._base.types import (
    CategoricalFeatures,
    ClassWeight,
    Learner,
)
from .._runtime.seeds import Seed
from ..trees import TreeClassifier, TreeRegressor
from ._combining import AveragingEnsemble, VotingEnsemble

_TREE_PARAMETERS = (
    "max_features",
    "max_depth",
    "max_leaf_nodes",
    "min_samples_leaf",
    "max_bins",
    "categorical_features",
)


class RandomForestClassifier(VotingEnsemble):
    r"""The mean probability :math:`\frac{1}{B} \sum_b p_b(k \mid x)` of randomised trees.

    Each tree grows on a bootstrap sample, and each of its nodes takes the best split among a few
    inputs drawn at random. The leaves' class proportions are averaged, as in scikit-learn; with
    ``voting="hard"`` each tree casts one vote, as in Breiman's definition. Categories, missing
    values and sparse matrices are accepted. Derived in
    :doc:`/book/02_bagging_and_forests` and :doc:`/book/03_breimans_theorem`.

    Parameters
    ----------
    n_estimators : int
        The number of trees, B.
    max_features : int, float, "sqrt", "log2" or None
        Inputs per split: a count, a fraction of p, a function of p, or all (which is bagging).
        If none of them can split a node, it draws more until one can.
    max_depth : int, optional
        The most splits between the root and a leaf.
    max_leaf_nodes : int, optional
        The most leaves. The leaf whose split gains most is split first.
    min_samples_leaf : int
        The fewest rows in a leaf. A row that a bootstrap draws twice counts once.
    max_bins : int or None
        Bins per input, shared by all trees. ``None`` tries every midpoint.
    categorical_features : "auto", list or None
        The columns of categories, as in :class:`~lecturepkg.trees.TreeClassifier`.
    max_samples : int or float, optional
        The size of each sample: a count, or a fraction of the rows. By default, all n.
    bootstrap : bool
        Draw with replacement. Without it and without ``max_samples``, every member sees all rows.
    voting : "soft" or "hard"
        Soft votes average the members' own probabilities. Hard votes count one for each member's
        class, as Breiman's do; the proportions rank the rows, but are not probabilities.
    class_weight : dict, "balanced" or None
        Multiplies each row's ``sample_weight`` by its class's weight. ``"balanced"`` makes the
        classes equally heavy, so that a bootstrap draws them equally often.
    oob_score : bool
        Predict each training row from the trees whose samples left it out. Refused if rows
        are copies of each other, or if weights would put the heavy rows in nearly every sample.
    random_state : int, optional
        Seeds the samples and the draws. A larger forest starts with the smaller one's trees.
    n_jobs : int, optional
        Workers, through joblib: threads, unless ``joblib.parallel_config`` chooses another
        backend. The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    estimators_ : list of TreeClassifier
        The trees. Each predicts labels, not their positions.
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
    >>> from lecturepkg.bagging import RandomForestClassifier
    >>> from lecturepkg.datasets import load_sonar
    >>> X, y = load_sonar()
    >>> forest = RandomForestClassifier(oob_score=True, random_state=0).fit(X, y)
    >>> round(forest.oob_score_, 1), forest.member_predictions(X).shape
    (0.8, (100, 208))
    """

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_features: int | float | str | None = "sqrt",
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int = 1,
        max_bins: int | None = 255,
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
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.max_samples = max_samples
        self.bootstrap = bootstrap
        self.voting = voting
        self.class_weight = class_weight
        self.oob_score = oob_score
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _learner(self) -> Learner:
        return TreeClassifier(**{name: getattr(self, name) for name in _TREE_PARAMETERS})


class RandomForestRegressor(AveragingEnsemble):
    r"""The mean :math:`\frac{1}{B} \sum_b h_b(x)` of randomised regression trees.

    The parameters are those of :class:`RandomForestClassifier` without ``voting`` and
    ``class_weight``, but by default a node draws a third of the inputs. Derived
    in :doc:`/book/02_bagging_and_forests`.

    Attributes
    ----------
    estimators_ : list of TreeRegressor
        The trees.
    oob_prediction_ : ndarray of shape (n,)
        Each row's mean prediction by the trees that left it out; NaN if none did.
    oob_score_ : float
        :math:`R^2` on the rows that have such a prediction. NaN if fewer than two have.
    oob_coverage_ : float
        The fraction of the weight in rows that have one. Below 1, ``fit`` warns.

    Examples
    --------
    >>> from lecturepkg.bagging import RandomForestRegressor
    >>> X, y = [[x] for x in range(100)], [x % 50 for x in range(100)]
    >>> RandomForestRegressor(random_state=0).fit(X, y).predict([[20.2], [70.2]]).round()
    array([20., 20.])
    """

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_features: int | float | str | None = 1 / 3,
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int = 1,
        max_bins: int | None = 255,
        categorical_features: CategoricalFeatures = "auto",
        max_samples: int | float | None = None,
        bootstrap: bool = True,
        oob_score: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.max_samples = max_samples
        self.bootstrap = bootstrap
        self.oob_score = oob_score
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _learner(self) -> Learner:
        return TreeRegressor(**{name: getattr(self, name) for name in _TREE_PARAMETERS})
