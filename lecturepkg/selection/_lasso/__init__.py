"""Exact lasso paths, for the members of chapter 8's ensembles.

``path`` follows the piecewise linear path of squared loss, with the compiled steps of ``kernels``.
``curved_path`` follows the path of each loss in ``families``. Both see the data through a
``subsample``, which ``adjusted`` extends to unpenalised columns.
"""
