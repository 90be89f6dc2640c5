"""A fitted model of any library, as trees or as votes.

Every diagnostic starts with ``reading.open_model``. It takes off the wrappers (``wrappers``), and
``choosing`` finds the reader of the model inside. There is one file for each library's models. A
built-in reader is an ``Additive``, whose score is a sum of trees (``nodes``), and a user's own
follows ``protocol``. ``lineage`` and ``feature_groups`` name a pipeline's features by its inputs.
"""
