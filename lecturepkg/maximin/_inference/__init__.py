"""Inference for magging with linear members (chapter 10).

``evidence`` is the summary of each group that ``fit`` keeps. From it, ``heterogeneity`` tests
whether the groups' slopes differ, and ``intervals`` gives confidence intervals for the effect, from
the tests of optimal weights in ``conditions``.
"""
