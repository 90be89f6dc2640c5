"""Machine learning markets: classifiers bet on the label, and the prices are the prediction."""

from ._accounts.run import MarketRun, run_market
from ._accounts.wealth import learn_wealth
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
