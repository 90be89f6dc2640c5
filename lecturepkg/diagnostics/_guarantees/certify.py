"""Certificates for a fitted model, or for any table of votes."""

import numpy as np

from ..._base.types import Labels, Table, Weights
from ..._tables import as_pandas
from .._readers.reading import open_model
from .._readers.wrappers import FittedModel
from .._votes.poll import Poll
from .._votes.vote_table import encode_votes
from .certificate import Certificate
from .certifying import MemberWeights, Request, certificate_of_model, certificate_of_poll
from .vote_limits import Method


def certify(
    model: FittedModel,
    X: Table,
    y: Labels,
    *,
    oob: bool = False,
    delta: float = 0.05,
    weights: MemberWeights = None,
    fixed_weights: bool = False,
    method: Method = "tighter",
    sample_weight: Weights = None,
) -> Certificate:
    r"""Upper limits on a classifier's true error, each right with probability ``1 - delta``.

    On held-out rows there is the binomial limit ``held_out`` (:prf:ref:`thm-guarantees-binomial`),
    which is by far the tightest. A vote also gets ``first_order`` and ``tandem``, which need no
    spare rows and are loose:

    .. math:: \varepsilon \le 2 \sum_b w_b U_b, \qquad
        \varepsilon \le 4 \sum_b \sum_c w_b w_c U_{bc},

    where the :math:`U` are limits on the error of each member and each pair, which share ``delta``
    (:prf:ref:`thm-guarantees-union`). PAC-Bayes gives another limit of each kind
    (:prf:ref:`thm-guarantees-certificates`), and the smaller is reported. All assume that the rows
    are independent draws from the population of interest.

    What is certified is the model's ``predict``, unless you give other weights. If it averages
    probabilities, as a forest does by default, a member's loss on a row is the probability that
    it gives to the wrong classes.

    Parameters
    ----------
    model : fitted classifier
        Bagging, a forest or AdaBoost, this package's or scikit-learn's, also in a pipeline or a
        search. Any other classifier with ``predict`` gets ``held_out`` alone.
    X : table of shape (n, p)
        Rows that played no part in fitting, stopping or choosing the model; or with ``oob=True``
        the training rows, in their order.
    y : labels of shape (n,)
        Their true classes.
    oob : bool
        Judge each member, and each pair, by the rows that it left out. At most 5,000 members.
        A fitted search's candidates share ``delta``. What is learned from ``X`` without ``y``,
        such as a scaler's means or the cuts of our trees' bins, is taken as fixed.
    delta : float
        The chance that a certificate is wrong, between 0 and 1.
    weights : array of shape (B,), "first_order" or "tandem", optional
        The members' weights; by default the model's own. A name chooses those that minimise that
        certificate's PAC-Bayes limit, or with ``method="union"`` its union bound. ``"first_order"``
        tends to keep one or two members, and to ruin the vote.
    fixed_weights : bool
        State that an array of weights was chosen without these rows. Only then does it get
        ``held_out``, which is false for weights that were tuned on them.
    method : {"tighter", "union", "pac_bayes"}
        How ``first_order`` and ``tandem`` are found. ``"tighter"`` computes both limits at
        ``delta / 2``, and takes the smaller. One method alone gets all of ``delta``, but must be
        chosen before the results are seen.
    sample_weight : array of shape (n,), optional
        Whole numbers: how often each held-out row was observed. With counts above 1 there is only
        ``held_out``.

    Returns
    -------
    Certificate

    Raises
    ------
    ValueError
        If no guarantee follows from the rows, as from training rows without ``oob=True``.
        :doc:`/book/reference/models` lists the conditions, and which models can tell.

    Examples
    --------
    >>> from lecturepkg.bagging import RandomForestClassifier
    >>> from lecturepkg.datasets import load_breast_cancer
    >>> from lecturepkg.diagnostics import certify
    >>> X, y = load_breast_cancer()
    >>> forest = RandomForestClassifier(random_state=0).fit(X, y)
    >>> result = certify(forest, X, y, oob=True)
    >>> round(result.error, 2), round(result.first_order, 1)
    (0.03, 0.3)
    """
    request = Request(delta, weights, fixed_weights, method)
    reading = open_model(model, X)
    return certificate_of_model(reading, y, request, oob=oob, sample_weight=sample_weight)


def certify_from_votes(
    votes: Table,
    y: Labels,
    *,
    left_out: Table | None = None,
    delta: float = 0.05,
    weights: MemberWeights = None,
    fixed_weights: bool = False,
    method: Method = "tighter",
) -> Certificate:
    """The certificates of :func:`certify`, for members of any origin.

    Derived in :doc:`/book/12_guarantees`.

    Parameters
    ----------
    votes : labels of shape (B, n)
        ``votes[b][i]`` is the class that member ``b`` predicts for row ``i``. None may be missing.
    y : labels of shape (n,)
        The true classes.
    left_out : booleans of shape (B, n), optional
        True where member ``b`` was fitted without row ``i``. Its other votes are ignored. The
        samples must have been drawn without regard to the data. By default all rows are held out.
    delta : float
        The chance that a certificate is wrong, between 0 and 1.
    weights : array of shape (B,), "first_order" or "tandem", optional
        The members' weights; by default equal. A name chooses them as in :func:`certify`.
    fixed_weights : bool
        State that an array of weights was chosen without these rows, so that it gets ``held_out``.
    method : {"tighter", "union", "pac_bayes"}
        As in :func:`certify`.

    Returns
    -------
    Certificate

    Examples
    --------
    Each of three members is wrong on a different tenth of the rows, so the vote is never wrong.

    >>> import numpy as np
    >>> from lecturepkg.diagnostics import certify_from_votes
    >>> votes = [np.arange(10_000) % 10 != b for b in range(3)]
    >>> result = certify_from_votes(votes, np.full(10_000, True))
    >>> round(result.first_order, 3), round(result.tandem, 3), round(result.held_out, 4)
    (0.215, 0.146, 0.0003)
    """
    request = Request(delta, weights, fixed_weights, method)
    table, truth, n_classes = encode_votes(votes, y)
    marks = None if left_out is None else _as_left_out(left_out, table.shape)
    poll = Poll.of_table(table, truth, n_classes, marks)
    return certificate_of_poll(poll, request)


def _as_left_out(left_out: Table, shape: tuple[int, ...]) -> np.ndarray:
    marks = np.asarray(as_pandas(left_out))
    if marks.shape != shape:
        raise ValueError(f"left_out must have the shape of votes, {shape}; got {marks.shape}.")
    if marks.dtype != np.bool_:
        raise TypeError(
            f"left_out must hold True and False; got {marks.dtype}. "
            "From counts of how often each row was drawn, pass counts == 0."
        )
    if not marks.any():
        raise ValueError("left_out is False everywhere, so there are no out-of-bag votes.")
    return marks
