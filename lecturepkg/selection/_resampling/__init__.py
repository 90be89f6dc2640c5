"""Selection ensembles that resample the rows (chapter 8).

``stability`` is stability selection. It reads its data with ``inputs``, ``targets`` and
``clusters``, and fits the lasso (``halves``) or a user's selector (``own_selector``) to each half.
``bounds`` has its bounds on false selections, one of which needs ``r_concave``.

``random_lasso`` is the random lasso, and ``bootstraps`` fits its members.
"""
