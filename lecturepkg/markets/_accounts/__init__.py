"""Wealth over a sequence of markets (the end of chapter 9, and chapter 13).

Start with ``rules``: Bayes' rule, the EM round, the tax and the regret, a line or two each.
``ledger`` applies them, in batch or to one event after another, and ``log_market`` is its compiled
loop for log players. ``events`` checks the beliefs as they are read. ``learn_wealth`` and
``run_market`` are the public functions.
"""
