"""Seeds drawn before any work starts, so that results do not depend on the number of workers."""

from collections.abc import Iterator
from itertools import chain
from typing import TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from .._base.limits import MEMBERS
from .._base.types import Learner

Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None

_SEED_LIMIT = 2**31 - 1
_SEEDS_AT_ONCE = 65_536


def draw_seeds(random_state: Seed, count: int, name: str = "The ensemble") -> list[int]:
    """One seed per member. A longer list starts with the shorter one.

    ``name`` is the argument that the error names if there are too many members.
    """
    return _draw(_source(random_state), MEMBERS.check(count, name))


def stream_seeds(random_state: Seed, count: int) -> Iterator[int]:
    """The same seeds, drawn as they are needed, for a loop that may stop long before ``count``."""
    source = _source(random_state)
    first = _draw(source, min(count, _SEEDS_AT_ONCE))
    starts = range(_SEEDS_AT_ONCE, count, _SEEDS_AT_ONCE)
    later = (_draw(source, min(count - start, _SEEDS_AT_ONCE)) for start in starts)
    return chain(first, chain.from_iterable(later))


def _source(random_state: Seed) -> np.random.RandomState | np.random.Generator:
    if isinstance(random_state, np.random.Generator):
        return random_state
    try:
        return check_random_state(random_state)
    except ValueError as error:
        raise ValueError(
            "random_state must be None, an integer in 0..2**32 - 1 or a NumPy generator; "
            f"got {random_state!r}."
        ) from error


def _draw(source: np.random.RandomState | np.random.Generator, count: int) -> list[int]:
    if isinstance(source, np.random.Generator):
        return source.integers(_SEED_LIMIT, size=count).tolist()
    return source.randint(_SEED_LIMIT, size=count, dtype=np.int64).tolist()


def make_generator(random_state: Seed) -> np.random.Generator:
    """A generator of its own for one task."""
    return np.random.default_rng(draw_seeds(random_state, 1)[0])


def seeded_clone(estimator: Learner, seed: int) -> Learner:
    """An unfitted copy with every ``random_state`` in it, nested ones too, set from ``seed``."""
    member = clone(estimator)
    names = sorted(n for n in member.get_params() if n.rpartition("__")[2] == "random_state")
    return member.set_params(**{name: (seed + k) % _SEED_LIMIT for k, name in enumerate(names)})
