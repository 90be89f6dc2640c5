"""Turning the ``loss`` argument, a name or an object, into a checked ``Loss``."""

from ._loss import Loss
from ._losses_for_classes import ClassificationLoss, ExponentialLoss, LogLoss
from ._losses_for_numbers import (
    AbsoluteLoss,
    HuberLoss,
    PoissonLoss,
    QuantileLoss,
    RegressionLoss,
    SquaredLoss,
)

_NAMED: dict[str, Loss] = {
    "squared_error": SquaredLoss(),
    "absolute_error": AbsoluteLoss(),
    "huber": HuberLoss(),
    "quantile": QuantileLoss(),
    "poisson": PoissonLoss(),
    "log_loss": LogLoss(),
    "exponential": ExponentialLoss(),
}


def choose_loss(loss: object, kind: type) -> Loss:
    """The loss of this name, or the object itself. A built-in one must be of the given kind."""
    names = [name for name, named in _NAMED.items() if isinstance(named, kind)]
    wanted = f"loss must be one of {', '.join(map(repr, names))}, or an instance of Loss"
    if not isinstance(loss, str | Loss):
        raise TypeError(f"{wanted}; got {loss!r}.")
    if isinstance(loss, str):
        if loss not in names:
            raise ValueError(f"{wanted}; got {loss!r}.")
        return _NAMED[loss]
    if isinstance(loss, RegressionLoss | ClassificationLoss) and not isinstance(loss, kind):
        task = "regression" if isinstance(loss, RegressionLoss) else "classification"
        raise ValueError(f"{wanted} that suits the task; got {loss!r}, which is for {task}.")
    return loss
