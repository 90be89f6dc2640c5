"""The numbers that each figure to explore should show in a given state, from the package."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from lecturepkg import boosting, diagnostics, markets, maximin


def vote_grid(state):
    votes = np.array(state["votes"])
    result = diagnostics.breiman_bound_from_votes(votes, [1] * 5)
    names = ["strength", "correlation", "error", "chebyshev", "jensen", "bound"]
    numbers = {name: getattr(result, name) for name in names}
    if not votes.std(axis=1).any():
        numbers["correlation"] = None
    return numbers | {f"margin {i}": margin for i, margin in enumerate(votes.mean(axis=0))}


class Scripted(ClassifierMixin, BaseEstimator):
    """A weak learner that makes the reader's stumps, one at each fit."""

    stumps = iter(())

    def fit(self, X, y, sample_weight):
        self.classes_, self.stump_ = np.unique(y), next(self.stumps)
        return self

    def predict(self, X):
        return np.where(X[:, 0] > self.stump_["cut"], 1, -1) * self.stump_["side"]


def weak_learner(state):
    X, y = np.arange(1.0, 11)[:, None], np.array([1, 1, -1, -1, -1, -1, -1, 1, 1, 1])

    def boosted(stumps):
        Scripted.stumps = iter(stumps)
        return boosting.AdaBoostClassifier(Scripted(), n_estimators=len(stumps)).fit(X, y)

    score = np.zeros(10)
    if state["kept"]:
        model = boosted(state["kept"])
        score = model.estimator_weights_ @ [h.predict(X) for h in model.estimators_]
    says = np.where(X[:, 0] > state["cut"], 1, -1) * state["side"]
    epsilon, alpha = np.average(says != y, weights=np.exp(-y * score)), None
    if epsilon < 0.5 - 1e-9:
        model = boosted([*state["kept"], state])
        epsilon, alpha = model.estimator_errors_[-1], model.estimator_weights_[-1]
        score = score + alpha * says
    return {
        "round": len(state["kept"]) + 1,
        "epsilon": epsilon,
        "alpha": alpha,
        "error": np.mean(y * score < 1e-9) if state["kept"] or alpha else None,
        "bound": np.exp(-y * score).mean(),
    }


def feature_margins(state):
    names = {"gamma": "weight", "conditional": "conditional", "contribution": "contribution"}
    stumps = [
        diagnostics.Stump(
            j, state[f"cut{t}"], -side * state[f"alpha{t}"], side * state[f"alpha{t}"]
        )
        for t, j, side in [(1, 0, 1), (2, 1, -1), (3, 0, 1), (4, 1, -1)]
    ]
    if not any(stump.right for stump in stumps):
        return dict.fromkeys(["margin", *(f"{n} {word}" for n in names for word in ("free", "hp"))])
    X = pd.DataFrame({"free": [state["free"]], "hp": [state["hp"]]})
    y = [1 if state["truth"] == "spam" else -1]
    parts = diagnostics.decompose_margins(diagnostics.StumpList(stumps), X, y)
    numbers = {"margin": np.ravel(parts.margin)[0]}
    for word in X:
        for name, field in names.items():
            numbers[f"{name} {word}"] = np.ravel(getattr(parts, field).get(word, 0.0))[0]
        if not numbers[f"gamma {word}"]:
            numbers[f"conditional {word}"] = None
    return numbers


UTILITIES = {
    "log": markets.LogUtility(),
    "isoelastic": markets.IsoelasticUtility(3),
    "exponential": markets.ExponentialUtility(),
}


def market_of(state):
    beliefs = np.array([[state[f"belief{i}"], 1 - state[f"belief{i}"]] for i in (1, 2)])
    wealth = np.array([state["wealth1"], state["wealth2"]], dtype=float)
    return beliefs, wealth, [UTILITIES[state[f"utility{i}"]] for i in (1, 2)]


def auctioneer(state):
    beliefs, wealth, utilities = market_of(state)
    prices = np.array([state["price"], 1 - state["price"]])
    demands = [
        utility.holdings(f, prices, W)[0]
        for f, W, utility in zip(beliefs, wealth, utilities, strict=True)
    ]
    return {
        "price": state["price"],
        "demand 1": demands[0],
        "demand 2": demands[1],
        "excess": sum(demands),
        "mixture": markets.mixture_prices(beliefs, wealth)[0],
        "product": markets.product_prices(beliefs)[0],
    }


def maximin_hull(state):
    betas = np.array([[state[f"x{b}"], state[f"y{b}"]] for b in (1, 2, 3)], dtype=float)
    effects = {"pooled": betas.mean(axis=0), "maximin": maximin.maximin_effect(betas).effect}
    numbers = {}
    for name, effect in effects.items():
        numbers[f"{name} x"], numbers[f"{name} y"] = effect
        for b, beta in enumerate(betas, start=1):
            numbers[f"{name} {b}"] = float(maximin.explained_variance(beta, effect))
    return numbers
