"""For the few tests that depend on what another library learned in some release."""

from importlib.metadata import version

import pytest
from packaging.version import Version


def is_older(library, release):
    return Version(version(library)) < Version(release)


def needs(library, release, reason):
    return pytest.mark.skipif(is_older(library, release), reason=f"Before {release}, {reason}.")


needs_columns_of_any_table = needs(
    "scikit-learn", "1.7", "scikit-learn's ColumnTransformer fails on Arrow and Polars tables"
)
