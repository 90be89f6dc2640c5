"""How result objects, and users' names in any display, are shown."""

import html
import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from .messages import listed
from .storing import Storable

# Control characters, lone surrogates and the two that XML excludes.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_LONGEST_LABEL = 60
# A name longer than this is shortened without measuring it, since no display has room for it.
_LONGEST_MEASURED = 200
# CSS classes that turn MathJax off. Otherwise a notebook typesets text between two dollar signs.
_NOT_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


def printable(text: object) -> str:
    """Text on one line, without the characters that no font draws and no XML parser accepts."""
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", str(text))


def short_names(names: Iterable[object], fits: Callable[[str], bool]) -> list[str]:
    """The names as printable text, each cut in the middle until it fits, and still distinct."""
    whole = [printable(name) for name in names]
    short = {name: _shortened(name, fits) for name in whole}
    alike = defaultdict(list)
    for name, text in short.items():
        alike[text].append(name)
    for group in alike.values():
        if len(group) > 1:
            # They differ only in the part that was cut, so start a little before they do.
            agree = [len(set(letters)) == 1 for letters in zip(*group, strict=False)]
            start = max(0, [*agree, False].index(False) - 4)
            for name in group:
                short[name] = _shortened("…" + name[start:] if start else name, fits, tail=0)
    counts = Counter(short.values())
    for number, (name, text) in enumerate(short.items(), start=1):
        if counts[text] > 1:
            short[name] = f"{text} ({number})"
    return [short[name] for name in whole]


def quoted(names: Iterable[object], most: int = 5) -> str:
    """The first few names or values, for a sentence. Long text is cut in the middle."""

    def cut(name: object) -> object:
        is_text = isinstance(name, str)
        return _shortened(str(name), lambda text: len(text) <= _LONGEST_LABEL) if is_text else name

    return listed(map(cut, names), most)


def value_as_text(value: object) -> str:
    """One entry of a table as a person would write it."""
    if pd.api.types.is_scalar(value) and pd.isna([value])[0]:
        return "(missing)"
    if isinstance(value, float | np.floating):
        number = float(value)
        return f"{number:.0f}" if 1000 <= abs(number) < 1e12 else _short(number)
    return str(value).removesuffix(" 00:00:00")


def _shortened(name: str, fits: Callable[[str], bool], tail: float = 0.4) -> str:
    """As much of the name as fits. ``tail`` is the share of that which comes from its end."""
    if len(name) <= _LONGEST_MEASURED and fits(name):
        return name

    def keeping(count: int) -> str:
        last = int(tail * count)
        return f"{name[: count - last]}…{name[len(name) - last :]}"

    counts = range(min(len(name), _LONGEST_MEASURED))
    too_many = bisect_left(counts, True, key=lambda count: not fits(keeping(count)))
    return keeping(max(too_many - 1, 2))


class TableDisplay(Storable, ABC):
    """Shows a result as its ``summary()``. Declare it ``dataclass(frozen=True, repr=False)``."""

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """The result as one table."""

    def _remark(self) -> str:
        """A line to show under the table."""
        return ""

    def __repr__(self) -> str:
        table = self._shown().to_string(float_format=_short, max_rows=20, max_cols=20)
        return f"{type(self).__name__}\n{table}\n{printable(self._remark())}".rstrip()

    def _repr_html_(self) -> str:
        table = self._shown().to_html(
            float_format=_short, max_rows=20, max_cols=20, border=0, classes=_NOT_MATHEMATICS
        )
        remark = html.escape(printable(self._remark()))
        return f'{table}<p class="{_NOT_MATHEMATICS}">{remark}</p>' if remark else table

    def _shown(self) -> pd.DataFrame:
        table = self.summary()
        return table.set_axis(_labels(table.index)).set_axis(_labels(table.columns), axis=1)


def _labels(index: pd.Index) -> pd.Index:
    if isinstance(index, pd.MultiIndex):
        return index.set_levels([_labels(level).tolist() for level in index.levels])
    if index.dtype.kind != "O":
        return index
    return pd.Index(short_names(index, lambda text: len(text) <= _LONGEST_LABEL), name=index.name)


def _short(value: float) -> str:
    # Adding 0.0 turns -0.0 into 0.0.
    return f"{value + 0.0:.4g}"
