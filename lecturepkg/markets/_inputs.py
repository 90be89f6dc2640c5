"""Checks of beliefs, prices and wealth. An error names the player and the market."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from .._base.messages import listed
from .._base.types import Table, Vector
from .._tables import as_matrix, as_pandas

# What messages call the players or the events: a table's labels, or else positions.
Names: TypeAlias = Sequence[Hashable] | pd.Index

# How far from 1 probabilities may add up. Many are the exponential of a difference of large
# log-likelihoods, and so keep only about half of their type's digits.
_SUM_TOLERANCE = 1e-5
_SUM_TOLERANCE_OF = {np.float32: 1e-3, np.float16: 1e-2}


def as_numbers(values: Table, name: str) -> np.ndarray:
    """An array of real numbers, of any shape. One that already is such is not copied."""
    values = as_pandas(values)
    if isinstance(values, pd.DataFrame):
        matrix = as_matrix(values, allow_nan=True, name=name)
        return matrix.astype(_precision(values.dtypes), copy=False)
    if sparse.issparse(values):
        return as_matrix(values, name=name)
    try:
        if isinstance(values, pd.Series):
            return values.to_numpy(dtype=_precision([values.dtype]), na_value=np.nan)
        if isinstance(values, np.ma.MaskedArray):
            return np.ma.filled(values.astype(_precision([values.dtype])), np.nan)
        array = np.asarray(values)
        array = array.astype(np.float64) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers; got dtype {array.dtype}.")
    return array


def _precision(dtypes: Iterable[np.dtype | pd.api.extensions.ExtensionDtype]) -> np.dtype:
    """The narrowest float that holds all these columns. It decides the tolerance of their sum."""
    sizes = (getattr(dtype, "itemsize", 8) if dtype.kind == "f" else 8 for dtype in dtypes)
    return np.dtype(f"f{max(sizes)}")


def sum_tolerance(beliefs: np.ndarray) -> float:
    """How far from 1 beliefs of this precision may add up."""
    return _SUM_TOLERANCE_OF.get(beliefs.dtype.type, _SUM_TOLERANCE)


def normalised(rows: np.ndarray) -> tuple[np.ndarray, tuple[int, ...], str]:
    """The rows scaled to sum to 1, and the index and fault of the first invalid one, if any."""
    tolerance = sum_tolerance(rows)
    rows = np.ascontiguousarray(rows, dtype=np.float64)
    with np.errstate(all="ignore"):
        totals = np.einsum("...k->...", rows)
        wrong = ~(np.abs(totals - 1) <= tolerance)
    if not wrong.any() and rows.min(initial=0) >= 0:
        return rows / totals[..., None], (), ""
    place = tuple(np.argwhere(wrong | (rows < 0).any(axis=-1))[0].tolist())
    if not np.isfinite(rows[place]).all():
        return rows, place, "contain NaN or infinity"
    if rows[place].min() < 0:
        return rows, place, f"contain the negative value {rows[place].min():g}"
    return rows, place, f"sum to {totals[place]:.6g}"


def as_distributions(values: Table, name: str) -> np.ndarray:
    """Probabilities along the last axis."""
    array = as_numbers(values, name)
    if array.ndim == 0:
        raise ValueError(f"{name} must hold one number for each outcome; got {values!r}.")
    rows, place, fault = normalised(array)
    if fault:
        where = f" in row {listed(place)}" if place else ""
        raise ValueError(f"{name}{where} {fault}. They must be non-negative and sum to 1.")
    return rows


def as_beliefs(beliefs: np.ndarray, players: Names, first: int | None) -> np.ndarray:
    """Check beliefs (M, B, K). ``first`` numbers the first market, or is None for a lone one."""
    rows, place, fault = normalised(beliefs)
    if fault:
        raise ValueError(
            f"The beliefs of player {listed([players[place[1]]])}{in_market(first, place[0])} "
            f"{fault}. They must be non-negative and sum to 1."
        )
    return rows


def in_market(first: int | None, offset: int) -> str:
    """Words that locate a fault, if there are several markets."""
    return "" if first is None else f" in market {first + offset}"


def as_wealth(wealth: Vector | None, floors: np.ndarray, players: Names) -> np.ndarray:
    """One finite wealth for each player, no less than 0 or the player's floor."""
    values = np.ones(len(players)) if wealth is None else as_numbers(wealth, "wealth")
    if values.shape != (len(players),):
        raise ValueError(
            f"wealth must hold one number for each of the {len(players)} players; "
            f"got shape {values.shape}."
        )
    values = values.astype(np.float64)
    least = np.maximum(floors, 0)
    valid = np.isfinite(values) & (values >= least)
    if not valid.all():
        b = int(valid.argmin())
        raise ValueError(
            f"The wealth of player {listed([players[b]])} is {values[b]:g}. It must be finite "
            f"and at least {least[b]:g}."
        )
    with np.errstate(over="ignore"):
        total = values.sum()
    if not 0 < total < np.inf:
        raise ValueError(f"wealth must have a positive, finite total; got {total:g}.")
    if not (values > floors).any():
        raise ValueError("No player has wealth above the utility's floor, so nobody can trade.")
    return values


def require_markets(beliefs: np.ndarray) -> None:
    """Require the shape of one market, or of a stack of them."""
    if beliefs.ndim not in (2, 3) or 0 in beliefs.shape[-2:]:
        raise ValueError(
            "beliefs must have shape (players, outcomes) or (markets, players, outcomes), with "
            f"at least one player and one outcome; got shape {beliefs.shape}."
        )


def in_order_of(players: Names, values: Vector | None, name: str) -> Vector | None:
    """If the players are a table's labels, a Series is matched to them by label, not position."""
    if not (isinstance(players, pd.Index) and isinstance(values, pd.Series)):
        return values
    if values.index.equals(players):
        return values
    if values.index.is_unique and set(values.index) == set(players):
        return values.loc[players]
    if isinstance(values.index, pd.RangeIndex):
        return values
    raise ValueError(
        f"{name} is labelled {listed(values.index)}, but the players are {listed(players)}. "
        "Use the same labels, or pass an array."
    )
