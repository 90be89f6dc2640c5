"""Combining a long stream of forecasts, beside the same rule as a loop in NumPy."""

from collections.abc import Iterator

import numpy as np

from lecturepkg.stacking import combine_forecasts

from ._harness import OURS, Contender, Race, race

LOOP = "a NumPy loop"


def _numpy_loop(forecasts: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    B = forecasts.shape[1]
    L, D = np.zeros(B), 1e-300
    predictions = np.empty(len(outcomes))
    for t, (f, y) in enumerate(zip(forecasts, outcomes, strict=True)):
        eta = np.log(B) / D
        w = np.exp(-eta * (L - L.min()))
        w /= w.sum()
        predictions[t] = w @ f
        losses = 2 * (predictions[t] - y) * f
        L += losses
        losses -= losses.min()
        D += w @ losses + np.log(w @ np.exp(-eta * losses)) / eta
    return predictions


def run() -> Iterator[Race]:
    rng = np.random.default_rng(0)
    y = rng.normal(size=1_000_000)
    forecasts = y[:, None] + rng.normal(size=(len(y), 20)) * np.linspace(0.5, 2, 20)

    def rmse(predictions: np.ndarray) -> float:
        return np.sqrt(np.mean((predictions - y) ** 2))

    contenders = [
        Contender(OURS, lambda: combine_forecasts(forecasts, y).predictions, rmse),
        Contender(LOOP, lambda: _numpy_loop(forecasts, y), rmse, slow=True),
    ]
    task = "Combining 20 forecasters over 1,000,000 simulated events, one thread"
    result = race(task, contenders, quality_name="RMSE", threads=1)
    result.at_least(f"speed over {LOOP}", result.speedup(LOOP), 30)
    yield result
