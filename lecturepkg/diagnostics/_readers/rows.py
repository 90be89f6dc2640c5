"""Small conversions of a table, which several readers and results need."""

import pandas as pd
from scipy import sparse

from ..._base.types import Table


def dense(X: Table) -> Table:
    """A sparse matrix as an array. Any other table comes back as it is."""
    return X.toarray() if isinstance(X, sparse.sparray | sparse.spmatrix) else X


def index_of(X: Table) -> pd.Index | None:
    """The labels of a pandas table's rows, under which a result lists them."""
    return X.index if isinstance(X, pd.DataFrame | pd.Series) else None
