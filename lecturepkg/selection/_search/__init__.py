"""Searches among subsets of variables, and ensembles of them (chapter 7).

``criteria`` judges a subset by AIC, BIC or GCV, with the compiled loops of ``subset_kernels``.
``subsets`` has the exhaustive and the stepwise search. ``genetic`` and ``stochastic_stepwise`` are
the two ensembles.
"""
