"""Which certificates a vote or a model may be given, and their values."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from ..._base.messages import listed, warn
from ..._base.parameters import check_choice, check_flag, check_real
from ..._base.types import Labels, Vector, Weights
from ..._tables import as_targets, refuse_copied_rows
from .._readers.adaboost import AdaBoostReader
from .._readers.reading import Reading
from .._readers.voting import Members
from .._votes.out_of_bag import independent_left_out_rows, require_bags
from .._votes.poll import PAIRED_MEMBERS, Count, Poll
from .certificate import Certificate
from .held_rows import HeldRows, held_rows, refuse_weights_out_of_bag
from .vote_bounds import binomial_bound, c_bound, divergence_from_equal
from .vote_limits import METHODS, Method, VoteLimit

# The members' weights, the name of the limit that they are to minimise, or None for the model's.
MemberWeights: TypeAlias = Vector | Literal["first_order", "tandem"] | None

_NO_VOTE = "The model is not a vote"
_OVERRULED = "A wrapper overrules the vote"
_COUNTED = "The rows have counts"


@dataclass(frozen=True)
class Request:
    """The options of :func:`certify`, as the user gave them."""

    delta: float
    weights: MemberWeights
    fixed_weights: bool
    method: Method

    def __post_init__(self) -> None:
        check_real("delta", self.delta, 0, 1, "()")
        check_flag("fixed_weights", self.fixed_weights)
        check_choice("method", self.method, METHODS)


def require_classifier(reading: Reading) -> np.ndarray:
    """Return the classes, or refuse a regressor."""
    if reading.classes is None:
        raise ValueError(
            "The model predicts a number, and a certificate is for the error rate of a "
            "classifier. prediction_intervals() takes a regressor."
        )
    return reading.classes


def certificate_of_model(
    reading: Reading, y: Labels, request: Request, *, oob: bool, sample_weight: Weights = None
) -> Certificate:
    """:func:`certify`, of a model that is open."""
    oob = check_flag("oob", oob)
    require_classifier(reading)
    if oob:
        refuse_weights_out_of_bag(sample_weight)
        return _out_of_bag(reading, reading.truth(y), request)
    held = held_rows(reading, y, sample_weight)
    reading, truth, counts = held
    if counts.max() > 1:
        if request.weights is not None:
            raise ValueError("Rows with counts in sample_weight cannot be combined with weights.")
        return _certificate_of_predictions(held, request, _COUNTED)
    refuse_copied_rows(reading.X, truth, "Keep one of each.", by_counts_only=True)
    if request.weights is not None:
        poll = Poll.of_model(_require_vote(reading), reading.rows, truth, None)
        return certificate_of_poll(poll, request)

    predicted = reading.predicted_positions
    reader = reading.trees
    if not isinstance(reader, Members | AdaBoostReader):
        return _certificate_of_predictions(held, request, _NO_VOTE)
    poll = Poll.of_model(reader, reading.rows, truth, None)
    own = getattr(reader.model, "estimator_weights_", np.ones(poll.n_members))[: poll.n_members]
    w = _as_member_weights(own, poll.n_members)
    count = poll.count(w)
    if reading.wrapping.notes or not count.wins[np.arange(len(truth)), predicted].all():
        return _certificate_of_predictions(held, request, _OVERRULED)
    # The model breaks ties in its own way, and its own mistakes are the ones that count.
    count = replace(count, is_wrong=predicted != truth)
    return replace(_certificate_of_count(poll, count, w, request), ties_are_wrong=False)


def _require_vote(reading: Reading) -> Members | AdaBoostReader:
    reader = reading.trees
    if reading.wrapping.notes or not isinstance(reader, Members | AdaBoostReader):
        raise ValueError(
            f"{_OVERRULED if reading.wrapping.notes else _NO_VOTE}, so it can be certified only on "
            "held-out rows, and without weights."
        )
    return reader


def _out_of_bag(reading: Reading, truth: np.ndarray, request: Request) -> Certificate:
    require_bags(reading)
    reader = _require_vote(reading)
    wrapping = reading.wrapping
    PAIRED_MEMBERS.check(len(reader.members), "model")
    poll = Poll.of_model(reader, reading.rows, truth, independent_left_out_rows(reading, truth))
    # A search chose this model by these rows, so the limit must hold for all its candidates.
    shared = replace(request, delta=request.delta / wrapping.n_candidates, fixed_weights=False)
    result = certificate_of_poll(poll, shared)
    notes = list(result.notes)
    if wrapping.n_candidates > 1:
        notes.append(f"delta is split among the search's {wrapping.n_candidates} candidates.")
    if wrapping.steps:
        notes.append("The pipeline's steps are taken as fixed, though they saw X.")
    return replace(result, delta=float(request.delta), notes=tuple(notes))


def certificate_of_poll(poll: Poll, request: Request) -> Certificate:
    """The certificate of a vote with the weights that were asked for."""
    weights = request.weights
    aim = None
    if isinstance(weights, str):
        aim = check_choice("weights", weights, ("first_order", "tandem"))
        if request.fixed_weights:
            raise ValueError(f"weights={aim!r} are chosen on these rows, so they are not fixed.")
    if poll.left_out is not None or aim == "tandem":
        PAIRED_MEMBERS.check(poll.n_members, "votes")
    w = _as_member_weights(None if aim else weights, poll.n_members)
    count = poll.count(w)
    if aim:
        limit = VoteLimit(count, aim == "tandem", poll.soft, request.method, request.delta)
        if not limit.fewest_rows:
            raise ValueError(f"The weights cannot be chosen. {_shortage_of_rows(count)}")
        w = limit.least_weights()
        count = poll.count(w)
    return _certificate_of_count(poll, count, w, request)


def _certificate_of_count(poll: Poll, count: Count, w: np.ndarray, request: Request) -> Certificate:
    """The Gibbs risk g and tandem risk t of :prf:ref:`thm-guarantees-markov`, and their limits."""
    oob = poll.left_out is not None
    delta = float(request.delta)
    if request.method == "union":
        PAIRED_MEMBERS.check(poll.n_members, "method='union'")
    first_order = VoteLimit(count, False, poll.soft, request.method, delta)
    tandem = VoteLimit(count, True, poll.soft, request.method, delta)
    notes = []
    if shortage := _shortage_of_rows(count):
        warn(shortage)
        notes.append(shortage)
    g = first_order.risk(w)
    t = tandem.risk(w)
    KL = divergence_from_equal(w)
    error = float(count.is_wrong.mean())
    held_out = math.nan
    if oob:
        notes.append("There is no binomial limit, since no row is held out from the whole vote.")
        if KL > 0:
            # A row is left out of a third of the members, which may have little of the weight.
            error = math.nan
            notes.append("Out of bag, the error of a vote with unequal weights is not measured.")
    elif request.weights is None or request.fixed_weights:
        held_out = float(binomial_bound(count.is_wrong.sum(), len(count.is_wrong), delta))
    else:
        notes.append(
            "There is no binomial limit, since it needs weights that were not tuned on these rows. "
            "If they were chosen on other rows, pass them as an array, with fixed_weights=True."
        )
    if poll.soft:
        notes.append("The vote is soft: a member's loss is its probability of the wrong classes.")
    return Certificate(
        error=error,
        gibbs=g,
        tandem_risk=t,
        c_bound=c_bound(g, t) if tandem.fewest_rows else math.nan,
        held_out=held_out,
        first_order=first_order.at(w),
        tandem=tandem.at(w),
        weights=w,
        divergence=KL,
        baseline=_baseline(np.bincount(poll.truth)),
        delta=delta,
        n_rows=len(poll.truth),
        fewest_rows=first_order.fewest_rows,
        fewest_shared_rows=tandem.fewest_rows,
        oob=oob,
        notes=tuple(notes),
        method=request.method,
    )


def _certificate_of_predictions(held: HeldRows, request: Request, why: str) -> Certificate:
    n = int(held.counts.sum())
    mistakes = int(held.counts[held.reading.predicted_positions != held.truth].sum())
    delta = float(request.delta)
    return Certificate(
        error=mistakes / n,
        gibbs=math.nan,
        tandem_risk=math.nan,
        c_bound=math.nan,
        held_out=float(binomial_bound(mistakes, n, delta)),
        first_order=math.nan,
        tandem=math.nan,
        weights=np.empty(0),
        divergence=math.nan,
        baseline=_baseline(np.bincount(held.truth, held.counts)),
        delta=delta,
        n_rows=n,
        fewest_rows=n,
        fewest_shared_rows=n,
        notes=(f"{why}, so there is only the binomial limit.",),
        ties_are_wrong=False,
        method=request.method,
    )


def _baseline(class_sizes: np.ndarray) -> float:
    return float(1 - class_sizes.max() / class_sizes.sum())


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
