"""Which certificates a vote or a model may be given, and their values."""

import math
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from ..._base.messages import listed, warn
from ..._base.parameters import check_choice, check_flag, check_real
from ..._base.types import Labels, Vector
from ..._tables import as_targets, positions_of_labels
from .._readers.adaboost import AdaBoostReader
from .._readers.reading import Reading
from .._readers.voting import Members
from .._votes.out_of_bag import independent_left_out_rows, require_bags
from .._votes.poll import PAIRED_MEMBERS, Count, Poll
from .._votes.training_rows import require_held_out
from .certificate import Certificate
from .vote_bounds import (
    binomial_bound,
    c_bound,
    divergence_from_equal,
    first_order_bound,
    least_bound_weights,
    tandem_bound,
)

# The members' weights, the name of the limit that they are to minimise, or None for the model's.
MemberWeights: TypeAlias = Vector | Literal["first_order", "tandem"] | None

# Fewer distinct weights than this could lie on a line by chance.
_TELLING_WEIGHTS = 8


def require_classifier(reading: Reading) -> np.ndarray:
    """Return the classes, or refuse a regressor."""
    if reading.classes is None:
        raise ValueError(
            "The model predicts a number, and a certificate is for the error rate of a "
            "classifier. prediction_intervals() takes a regressor."
        )
    return reading.classes


def certificate_of_model(
    reading: Reading, y: Labels, *, oob: bool, delta: float, weights: MemberWeights
) -> Certificate:
    """:func:`certify`, of a model that is open."""
    oob = check_flag("oob", oob)
    delta = check_real("delta", delta, 0, 1, "()")
    classes = require_classifier(reading)
    truth = reading.truth(y)
    reader = reading.reader
    wrapping = reading.wrapping
    if oob:
        require_bags(reading)
    else:
        require_held_out(reading, truth)
    if wrapping.notes or not isinstance(reader, Members | AdaBoostReader):
        why = "A wrapper overrules the vote" if wrapping.notes else "The model is not a vote"
        if oob or weights is not None:
            raise ValueError(
                f"{why}, so it can be certified only on held-out rows, and without weights."
            )
        predicted = positions_of_labels(reading.prediction, classes, len(truth))
        return _certificate_of_predictions(predicted, truth, delta, why)

    if weights is None and isinstance(reader, AdaBoostReader):
        weights = reader.model.estimator_weights_[: len(reader.members)]
    if not oob:
        return certificate_of_poll(Poll.of_model(reader, reading.rows, truth, None), weights, delta)
    PAIRED_MEMBERS.check(len(reader.members), "model")
    poll = Poll.of_model(reader, reading.rows, truth, independent_left_out_rows(reading, truth))
    # A search chose this model by these rows, so the limit must hold for all its candidates.
    result = certificate_of_poll(poll, weights, delta / wrapping.n_candidates)
    notes = list(result.notes)
    if wrapping.n_candidates > 1:
        notes.append(f"delta is split among the search's {wrapping.n_candidates} candidates.")
    if wrapping.steps:
        notes.append("The pipeline's steps are taken as fixed, though they saw X.")
    return replace(result, delta=delta, notes=tuple(notes))


def certificate_of_poll(poll: Poll, weights: MemberWeights, delta: float) -> Certificate:
    """The Gibbs risk g and tandem risk t of :prf:ref:`thm-guarantees-markov`, and their limits."""
    is_tuned = isinstance(weights, str)
    oob = poll.left_out is not None
    if is_tuned:
        check_choice("weights", weights, ("first_order", "tandem"))
    if oob or (is_tuned and weights == "tandem"):
        PAIRED_MEMBERS.check(poll.n_members, "votes")
    w = _as_member_weights(None if is_tuned else weights, poll.n_members)
    count = poll.count(w)
    n1 = int(count.sizes.min())
    n2 = int(count.overlaps.min())
    notes = []
    if shortage := _shortage_of_rows(count):
        if is_tuned and (n1 == 0 or weights == "tandem"):
            raise ValueError(f"The weights cannot be chosen. {shortage}")
        warn(shortage)
        notes.append(shortage)
    if is_tuned:
        risks, n = (count.risks, n1) if weights == "first_order" else (count.tandem_risks, n2)
        w = least_bound_weights(risks, n, delta)
        count = poll.count(w)

    with_partner = count.tandem_risks_with(w)
    g = float(w @ count.risks)
    t = float(w @ with_partner)
    KL = divergence_from_equal(w)
    held_out = math.nan
    if oob:
        notes.append("There is no held_out, since no row is held out from the whole vote.")
        if KL > 0:
            notes.append("With unequal weights, error is a poor estimate out of bag.")
    elif is_tuned or _follow(w, count.risks) or _follow(w, with_partner):
        notes.append("There is no held_out, since the weights were tuned on these rows.")
    else:
        held_out = binomial_bound(int(count.is_wrong.sum()), len(count.is_wrong), delta)
    if poll.soft:
        notes.append("The vote is soft: a member's loss is its probability of the wrong classes.")
    return Certificate(
        error=float(count.is_wrong.mean()),
        gibbs=g,
        tandem_risk=t,
        c_bound=c_bound(g, t) if n2 else math.nan,
        held_out=held_out,
        first_order=first_order_bound(g, KL, n1, delta) if n1 else math.nan,
        tandem=tandem_bound(t, KL, n2, delta) if n2 else math.nan,
        weights=w,
        divergence=KL,
        baseline=_baseline(poll.truth),
        delta=delta,
        n_rows=len(poll.truth),
        fewest_rows=n1,
        fewest_shared_rows=n2,
        oob=oob,
        notes=tuple(notes),
    )


def _certificate_of_predictions(
    predicted: np.ndarray, truth: np.ndarray, delta: float, why: str
) -> Certificate:
    n = len(truth)
    mistakes = int(np.count_nonzero(predicted != truth))
    return Certificate(
        error=mistakes / n,
        gibbs=math.nan,
        tandem_risk=math.nan,
        c_bound=math.nan,
        held_out=binomial_bound(mistakes, n, delta),
        first_order=math.nan,
        tandem=math.nan,
        weights=np.empty(0),
        divergence=math.nan,
        baseline=_baseline(truth),
        delta=delta,
        n_rows=n,
        fewest_rows=n,
        fewest_shared_rows=n,
        notes=(f"{why}, so there is only held_out.",),
    )


def _baseline(truth: np.ndarray) -> float:
    return float(1 - np.bincount(truth).max() / len(truth))


def _as_member_weights(weights: MemberWeights, n_members: int) -> np.ndarray:
    if weights is None:
        return np.full(n_members, 1 / n_members)
    if (shape := np.asarray(weights).shape) != (n_members,):
        raise ValueError(
            f"weights must hold one number for each of the {n_members} members, or be "
            f"'first_order' or 'tandem'; got shape {shape}."
        )
    w = as_targets(weights, n_members, "weights")
    if w.min() < 0 or w.max() == 0:
        raise ValueError(f"weights must be at least 0, and not all 0; got {listed(np.sort(w))}.")
    w = w / w.max()
    return w / w.sum()


def _shortage_of_rows(count: Count) -> str:
    """Which member or pair has no row to be judged on, if any."""
    remedy = "Use smaller samples, more rows, or held-out rows."
    if (idle := np.flatnonzero(count.sizes == 0)).size:
        return f"Member {idle[0]} left no row out, so there is no certificate. {remedy}"
    if count.overlaps.min() == 0:
        b, c = np.argwhere(count.overlaps == 0)[0]
        return f"Members {b} and {c} left out no common row, so there is no tandem. {remedy}"
    return ""


def _follow(w: np.ndarray, risks: np.ndarray) -> bool:
    """Whether log w falls along a line in these very risks, as weights tuned on them do."""
    used = w > 1e-200
    if min(len(np.unique(w[used])), len(np.unique(risks[used]))) < _TELLING_WEIGHTS:
        return False
    return bool(np.corrcoef(np.log(w[used]), risks[used])[0, 1] < -1 + 1e-6)
