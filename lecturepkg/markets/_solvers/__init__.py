"""Numerical solvers for the markets of chapter 9 whose prices have no formula.

``general_newton`` solves any market, and is the one to read. The other two are fast paths that
step many markets at once, and hand it whatever they fail to clear. ``Market`` chooses:

==================================  =====================  =======================================
Players                             Solver                 Why
==================================  =====================  =======================================
all isoelastic, with eta >= 0.1     ``isoelastic_newton``  Demand is smooth: no step needs damping
some linear, none custom or with    ``interior_point``     A linear player's demand jumps, so the
0 < eta < 0.1; 16 markets or more                          stakes become unknowns beside the prices
any others                          ``general_newton``     Damped steps, a market at a time
==================================  =====================  =======================================

On thousands of markets of 5 to 10 players, each fast path is about 3 to 5 times as fast as the
general solver. ``benchmarks/markets.py`` times both against it.

``demand`` is one player's demand, for the general solver, and ``inverse_marginal`` tabulates a
custom utility for it. ``exponential`` merges all the exponential players into one.
"""
