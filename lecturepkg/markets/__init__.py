"""Machine learning markets: classifiers bet on the label, and the prices are the prediction.

Chapter 9 is one market. ``_utilities`` says what each player buys, and ``_equilibrium`` finds the
prices at which the purchases cancel. ``_market`` takes them from ``_formulas`` (the mixture and
the product) or from one of the ``_solvers``.

Chapter 13 is a sequence of markets. ``_accounts`` pays the bets and moves the wealth, by Bayes'
rule for log players. ``_classifier`` wraps both parts as a scikit-learn estimator.
"""

from ._accounts.learn_wealth import learn_wealth
from ._accounts.run_market import MarketRun, run_market
from ._classifier import MarketClassifier
from ._equilibrium import Equilibrium, equilibrium
from ._formulas import mixture_prices, product_prices
from ._utilities import (
    CustomUtility,
    ExponentialUtility,
    IsoelasticUtility,
    LinearUtility,
    LogUtility,
    Utility,
)

__all__ = [
    "CustomUtility",
    "Equilibrium",
    "ExponentialUtility",
    "IsoelasticUtility",
    "LinearUtility",
    "LogUtility",
    "MarketClassifier",
    "MarketRun",
    "Utility",
    "equilibrium",
    "learn_wealth",
    "mixture_prices",
    "product_prices",
    "run_market",
]
