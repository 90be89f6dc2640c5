"""Real data sets and simulation designs. Each function returns a DataFrame and a Series.

``_shipped`` loads the ten tables in ``data/``, which most chapters use. ``_ten_gaussians``
simulates the boosting problem of chapter 4, and ``_selection_designs`` the regressions of chapters
7 and 8, whose true variables are known.
"""

from ._selection_designs import (
    make_decoy,
    make_noisy_diabetes,
    make_opposite_signs,
    make_sparse_linear,
    make_three_of_ten,
    true_coefficients,
)
from ._shipped import (
    load_adult,
    load_bikeshare,
    load_breast_cancer,
    load_glass,
    load_ionosphere,
    load_letter,
    load_parkinson,
    load_sonar,
    load_spam,
    load_vehicle,
)
from ._ten_gaussians import make_ten_gaussians

__all__ = [
    "load_adult",
    "load_bikeshare",
    "load_breast_cancer",
    "load_glass",
    "load_ionosphere",
    "load_letter",
    "load_parkinson",
    "load_sonar",
    "load_spam",
    "load_vehicle",
    "make_decoy",
    "make_noisy_diabetes",
    "make_opposite_signs",
    "make_sparse_linear",
    "make_ten_gaussians",
    "make_three_of_ten",
    "true_coefficients",
]
