"""Fits that either finish or leave the estimator as it was."""

import functools
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

E = TypeVar("E")
P = ParamSpec("P")


def all_or_nothing(fit: Callable[Concatenate[E, P], E]) -> Callable[Concatenate[E, P], E]:
    """Start ``fit`` without the last fit's attributes; restore them on an error or Ctrl-C."""

    @functools.wraps(fit)
    def guarded(self: E, /, *args: P.args, **kwargs: P.kwargs) -> E:
        before = dict(vars(self))
        try:
            for name in before:
                if name.endswith("_") and not name.startswith("_"):
                    delattr(self, name)
            return fit(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return guarded
