"""Which certificates a vote or a model may be given, and their values."""

import math
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from ..._base.messages import listed, warn
from ..._base.parameters import check_choice, check_flag, check_real
from ..._base.types import Labels, Vector
from ..._tables import as_targets, refuse_copied_rows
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

_NO_VOTE = "The model is not a vote"
_OVERRULED = "A wrapper overrules the vote"


def require_classifier(reading: Reading) -> np.ndarray:
    """Return the classes, or refuse a regressor."""
    if reading.classes is None:
        raise ValueError(
            "The model predicts a number, and a certificate is for the error rate of a "
            "classifier. prediction_intervals() takes a regressor."
        )
    return reading.classes


def certificate_of_model(
    reading: Reading,
    y: Labels,
    *,
    oob: bool,
    delta: float,
    weights: MemberWeights,
    fixed_weights: bool,
) -> Certificate:
    """:func:`certify`, of a model that is open."""
    oob = check_flag("oob", oob)
    delta = check_real("delta", delta, 0, 1, "()")
    require_classifier(reading)
    truth = reading.truth(y)
    if oob:
        return _out_of_bag(reading, truth, delta, weights)
    require_held_out(reading, truth)
    refuse_copied_rows(reading.X, truth, "Keep one of each.", by_counts_only=True)
    if weights is not None:
        poll = Poll.of_model(_require_vote(reading), reading.rows, truth, None)
        return certificate_of_poll(poll, weights, delta, fixed_weights=fixed_weights)

    predicted = reading.predicted_positions
    reader = reading.trees
    if not isinstance(reader, Members | AdaBoostReader):
        return _certificate_of_predictions(predicted, truth, delta, _NO_VOTE)
    poll = Poll.of_model(reader, reading.rows, truth, None)
    own = getattr(reader.model, "estimator_weights_", np.ones(poll.n_members))[: poll.n_members]
    w = _as_member_weights(own, poll.n_members)
    count = poll.count(w)
    if reading.wrapping.notes or not count.wins[np.arange(len(truth)), predicted].all():
        return _certificate_of_predictions(predicted, truth, delta, _OVERRULED)
    # The model breaks ties in its own way, and its own mistakes are the ones that count.
    count = replace(count, is_wrong=predicted != truth)
    return replace(
        _certificate_of_count(poll, count, w, delta, are_fixed=True), ties_are_wrong=False
    )


def _require_vote(reading: Reading) -> Members | AdaBoostReader:
    reader = reading.trees
    if reading.wrapping.notes or not isinstance(reader, Members | AdaBoostReader):
        raise ValueError(
            f"{_OVERRULED if reading.wrapping.notes else _NO_VOTE}, so it can be certified only on "
            "held-out rows, and without weights."
        )
    return reader


def _out_of_bag(
    reading: Reading, truth: np.ndarray, delta: float, weights: MemberWeights
) -> Certificate:
    require_bags(reading)
    reader = _require_vote(reading)
    wrapping = reading.wrapping
    PAIRED_MEMBERS.check(len(reader.members), "model")
    poll = Poll.of_model(reader, reading.rows, truth, independent_left_out_rows(reading, truth))
    # A search chose this model by these rows, so the limit must hold for all its candidates.
    result = certificate_of_poll(poll, weights, delta / wrapping.n_candidates, fixed_weights=False)
    notes = list(result.notes)
    if wrapping.n_candidates > 1:
        notes.append(f"delta is split among the search's {wrapping.n_candidates} candidates.")
    if wrapping.steps:
        notes.append("The pipeline's steps are taken as fixed, though they saw X.")
    return replace(result, delta=delta, notes=tuple(notes))


def certificate_of_poll(
    poll: Poll, weights: MemberWeights, delta: float, *, fixed_weights: bool
) -> Certificate:
    """``weights`` and ``fixed_weights`` are as the user gave them."""
    fixed_weights = check_flag("fixed_weights", fixed_weights)
    aim = None
    if isinstance(weights, str):
        aim = check_choice("weights", weights, ("first_order", "tandem"))
        if fixed_weights:
            raise ValueError(f"weights={aim!r} are chosen on these rows, so they are not fixed.")
    if poll.left_out is not None or aim == "tandem":
        PAIRED_MEMBERS.check(poll.n_members, "votes")
    w = _as_member_weights(None if aim else weights, poll.n_members)
    count = poll.count(w)
    if aim:
        is_tandem = aim == "tandem"
        n = int((count.overlaps if is_tandem else count.sizes).min())
        if n == 0:
            raise ValueError(f"The weights cannot be chosen. {_shortage_of_rows(count)}")
        w = least_bound_weights(count.tandem_risks if is_tandem else count.risks, n, delta)
        count = poll.count(w)
    return _certificate_of_count(poll, count, w, delta, are_fixed=weights is None or fixed_weights)


def _certificate_of_count(
    poll: Poll, count: Count, w: np.ndarray, delta: float, *, are_fixed: bool
) -> Certificate:
    """The Gibbs risk g and tandem risk t of :prf:ref:`thm-guarantees-markov`, and their limits."""
    oob = poll.left_out is not None
    n1 = int(count.sizes.min())
    n2 = int(count.overlaps.min())
    notes = []
    if shortage := _shortage_of_rows(count):
        warn(shortage)
        notes.append(shortage)
    g = float(w @ count.risks)
    t = float(w @ count.tandem_risks_with(w))
    KL = divergence_from_equal(w)
    error = float(count.is_wrong.mean())
    held_out = math.nan
    if oob:
        notes.append("There is no held_out, since no row is held out from the whole vote.")
        if KL > 0:
            # A row is left out of a third of the members, which may have little of the weight.
            error = math.nan
            notes.append("Out of bag, the error of a vote with unequal weights is not measured.")
    elif are_fixed:
        held_out = binomial_bound(int(count.is_wrong.sum()), len(count.is_wrong), delta)
    else:
        notes.append(
            "There is no held_out, since it needs weights that were not tuned on these rows. If "
            "they were chosen on other rows, pass them as an array, with fixed_weights=True."
        )
    if poll.soft:
        notes.append("The vote is soft: a member's loss is its probability of the wrong classes.")
    return Certificate(
        error=error,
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
        ties_are_wrong=False,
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
