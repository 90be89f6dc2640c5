"""``make test`` checks a page of each kind, and ``make pages`` the others."""

import pytest

_SAMPLE = ("index", "03_breimans_theorem", "reference/models", "api/bagging", "_forest")


def sampled(names):
    return [
        pytest.param(name, marks=[] if name.endswith(_SAMPLE) else pytest.mark.other_pages)
        for name in names
    ]
