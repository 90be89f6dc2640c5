"""The general solver: Newton's method on one market of any mix of players.

The unknowns are x = log p and the equations are gap_k = log(demand_k / supply_k) = 0, so an
outcome priced at 1e-300 clears as well as any other. Three devices make the method reliable.

* A step is damped until the linear model predicts what it does. Heavy damping is the auctioneer's
  rule of chapter 9, "raise the price of whatever is in excess demand", which crosses flat parts.
* A linear player is the limit of isoelastic ones. Boldness, 1 / eta, is capped, and the cap is
  raised in stages, each of which starts from an extrapolation of the last two.
* The log ratios log(f / p) are updated by each step and never recomputed. A near tie is then a
  small number with all its digits, which a boldness of 1e11 can multiply safely.

A market's ``state`` has a row of log ratios for each player, one for the exponential players
together, and last the log prices.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.compiling import compiled
from .demand import isoelastic_demand, tabulated_demand

_FIRST_CAP = 10.0
# Prices at this boldness are within about 1e-10 of a linear player's.
BOLDEST = 1e11
# The tolerance on the spread of the gaps.
_TOLERANCE = 1e-13
# If a step fails when the error is below this, the error is rounding and the search stops.
_NOISE = 1e-11
# The first stage has no earlier one to fall back on, so it may take longer.
_FIRST_STAGE_STEPS = 2000
_STAGE_STEPS = 60
_STAGES = 200
# A step is judged by two shares of the error before it: the part that the linear model did not
# predict (misfit), and the part that is left (shrinkage). Either can pass it.
_FAIR_MISFIT = 0.5
_FAIR_SHRINKAGE = 0.9
_GOOD_MISFIT = 0.25
_GOOD_SHRINKAGE = 0.5
# A good step multiplies the damping by at most the first, and a rejected one by the second.
_RELAX = 0.3
_TIGHTEN = 3.0
# A step that changes a ratio of prices by e to this power is not worth trying.
_LONGEST_STEP = 100.0


class Players(NamedTuple):
    """B players, and one more who stands for all the exponential ones. Money is scaled to 1."""

    wealth: np.ndarray  # (B,) above the utility's floor; 0 for those who take no part
    boldness: np.ndarray  # (B,) 1 / eta, for the players without rows in the table
    spans: np.ndarray  # (B, 2) a custom player's rows of the table; (0, 0) for the others
    table: np.ndarray  # (rows, 7) inverse marginal utilities, from inverse_marginal.tabulate
    risk_tolerance: float  # the sum of 1 / a over the exponential players


@compiled
def solve_markets(log_beliefs: np.ndarray, starts: np.ndarray, players: Players) -> tuple:
    """Prices (M, K) and final wealth (M, B + 1, K), from log beliefs (M, B + 1, K).

    Wealth is counted above the floor. Its last row is the exponential players' holdings.
    ``starts`` holds first guesses at the log prices, with -inf for outcomes whose price is 0.
    """
    n_markets, n_rows, n_outcomes = log_beliefs.shape
    prices = np.zeros((n_markets, n_outcomes))
    final_wealth = np.zeros(log_beliefs.shape)
    live = np.empty(n_outcomes, np.int64)
    for m in range(n_markets):
        size = 0
        for k in range(n_outcomes):
            if starts[m, k] > -np.inf:
                live[size] = k
                size += 1
            else:
                for b in range(n_rows - 1):
                    final_wealth[m, b, k] = players.wealth[b]
        state = np.empty((n_rows + 1, size))
        own = np.zeros((n_rows, size))
        for j in range(size):
            state[n_rows, j] = starts[m, live[j]]
            for b in range(n_rows):
                state[b, j] = log_beliefs[m, b, live[j]] - starts[m, live[j]]
        state = _raise_cap(_moved(state, np.zeros(size), players), players, own)
        for j in range(size):
            prices[m, live[j]] = np.exp(state[n_rows, j])
            for b in range(n_rows):
                final_wealth[m, b, live[j]] = own[b, j]
    return prices, final_wealth


@compiled
def _raise_cap(state: np.ndarray, players: Players, final_wealth: np.ndarray) -> np.ndarray:
    """Clear the market at ever higher caps on boldness, up to that of the boldest player."""
    size = state.shape[1]
    goal = _FIRST_CAP
    for b in range(len(players.wealth)):
        if players.wealth[b] > 0:
            goal = max(goal, players.boldness[b])
    cap = _FIRST_CAP
    factor = 3.0
    velocity = np.zeros(size)
    state, _ = _newton(state, np.zeros(size), players, cap, goal, final_wealth)
    for stage in range(_STAGES):
        if cap == goal:
            break
        # The last try is at the goal, so that a failure shows in the residual.
        higher = goal if stage == _STAGES - 1 else min(goal, cap * factor)
        # Once the ties are settled, log prices are linear in 1 / cap.
        interval = 1 / cap - 1 / higher
        travel = np.empty(size)
        for k in range(size):
            travel[k] = velocity[k] * interval
        guess = _moved(state, travel, players)
        guess, steps = _newton(guess, travel, players, higher, goal, final_wealth)
        if steps == _STAGE_STEPS and stage < _STAGES - 1:
            factor = max(np.sqrt(factor), 1.05)
            continue
        state = guess
        cap = higher
        for k in range(size):
            velocity[k] = travel[k] / interval
        if steps <= 5:
            factor = min(factor * factor, 100.0)
    return state


@compiled
def _newton(
    state: np.ndarray,
    travel: np.ndarray,
    players: Players,
    cap: float,
    goal: float,
    final_wealth: np.ndarray,
) -> tuple:
    """The cleared state and the steps tried. Fills ``final_wealth``, and adds to ``travel``."""
    most_steps = _FIRST_STAGE_STEPS if cap == _FIRST_CAP else _STAGE_STEPS
    # Gaps are relative to wealth plus risk tolerance, and the residual to wealth alone.
    tolerance = (
        _TOLERANCE * max(1 - players.risk_tolerance, 1e-4)
        if cap == goal
        else max(_TOLERANCE, 1e-3 / cap)
    )
    gap, jacobian = _linearise(state, players, cap, final_wealth)
    damping = 0.0
    surprise = np.empty(len(gap))
    for count in range(most_steps):
        # Every player balances the budget, so gaps that are all equal are all zero.
        error = _spread(gap)
        if error <= tolerance:
            return state, count
        step = _damped_step(jacobian, gap, state[-1], damping)
        length = _spread(step)
        if not length < _LONGEST_STEP + _spread(state[-1]):
            damping = max(4 * damping, error / _LONGEST_STEP)
            continue
        trial = _moved(state, step, players)
        new_gap, new_jacobian = _linearise(trial, players, cap, final_wealth)
        for k in range(len(gap)):
            surprise[k] = new_gap[k] - damping * step[k]
        misfit = _spread(surprise) / error
        shrinkage = _spread(new_gap) / error
        if misfit < _FAIR_MISFIT or shrinkage < _FAIR_SHRINKAGE:
            state = trial
            gap = new_gap
            jacobian = new_jacobian
            for k in range(len(gap)):
                travel[k] += step[k]
            if misfit < _GOOD_MISFIT or shrinkage < _GOOD_SHRINKAGE:
                damping *= min(_RELAX, shrinkage)
        elif error < _NOISE:
            _linearise(state, players, cap, final_wealth)
            return state, count
        else:
            damping = max(_TIGHTEN * damping, error / length)
    _linearise(state, players, cap, final_wealth)
    return state, most_steps


@compiled
def _moved(state: np.ndarray, step: np.ndarray, players: Players) -> np.ndarray:
    """The state after adding ``step`` to the log prices, which are then normalised."""
    new = np.empty(state.shape)
    size = len(step)
    for b in range(len(state)):
        sign = 1.0 if b == len(state) - 1 else -1.0
        top = -np.inf
        for k in range(size):
            new[b, k] = state[b, k] + sign * step[k]
            top = max(top, new[b, k])
        for k in range(size):
            new[b, k] -= top
    total = mean = 0.0
    for k in range(size):
        weight = np.exp(new[-1, k])
        total += weight
        mean += weight * new[-2, k]
    log_total = np.log(total)
    for k in range(size):
        new[-1, k] -= log_total
        # So centred, the exponential players' row is their holdings over their risk tolerance.
        new[-2, k] = new[-2, k] - mean / total if players.risk_tolerance > 0 else 0.0
    return new


@compiled
def _linearise(state: np.ndarray, players: Players, cap: float, final_wealth: np.ndarray) -> tuple:
    """The gaps and their derivatives in the log prices. Fills ``final_wealth``.

    A player's final wealth s_k depends on log(lambda p_k) alone, with derivative -slope_k, and
    the budget makes d log(lambda) / d x_l = -pull_l. So d s_k / d x_l = slope_k (pull_l - [k = l]).
    """
    size = state.shape[1]
    risk_tolerance = players.risk_tolerance
    work = np.zeros((6, size))
    jacobian = np.zeros((size, size))
    p = work[0]
    s = work[1]
    slope = work[2]
    pull = work[3]
    demand = work[4]
    gap = work[5]
    for k in range(size):
        p[k] = np.exp(state[-1, k])
    supply = 0.0
    for b in range(len(players.wealth)):
        wealth = players.wealth[b]
        boldness = min(players.boldness[b], cap)
        if wealth == 0:
            continue
        if players.spans[b, 1] == 0:
            isoelastic_demand(state[b], state[-1], p, wealth, boldness, s, slope, pull)
        else:
            table = players.table[players.spans[b, 0] : players.spans[b, 1]]
            tabulated_demand(state[b], p, wealth, table, s, slope, pull)
        supply += wealth
        for k in range(size):
            final_wealth[b, k] = s[k]
            demand[k] += s[k]
            jacobian[k, k] -= slope[k]
            for j in range(size):
                jacobian[k, j] += slope[k] * pull[j]
    for k in range(size):
        # Exponential players add to demand when they buy and to supply when they sell. Their
        # risk tolerance is added to both sides, which keeps the logarithm defined.
        trade = final_wealth[-1, k] = risk_tolerance * state[-2, k]
        wanted = demand[k] + max(trade, 0.0) + risk_tolerance + 1e-200
        offered = supply + max(-trade, 0.0) + risk_tolerance
        excess = (demand[k] - supply + trade) / offered
        gap[k] = np.log1p(excess) if excess > -0.5 else np.log(wanted / offered)
        scale = 1 / wanted
        share = risk_tolerance / (wanted if trade > 0 else offered)
        for j in range(size):
            jacobian[k, j] = jacobian[k, j] * scale + share * p[j] * (1 - state[-2, j])
        jacobian[k, k] -= share
    return gap, jacobian


@compiled
def _damped_step(
    jacobian: np.ndarray, gap: np.ndarray, log_p: np.ndarray, damping: float
) -> np.ndarray:
    """Solve (damping I - J + 1 p') step = gap. The last term fixes the scale of the prices.

    A determinant that is not positive means a step against the excess demand, and gives NaN.
    Elimination is written out because LAPACK's call costs more than these small systems do.
    """
    size = len(gap)
    system = np.empty((size, size + 1))
    step = np.empty(size)
    sign = 1.0
    for j in range(size):
        price = np.exp(log_p[j])
        for k in range(size):
            system[k, j] = price - jacobian[k, j]
        system[j, j] += damping
        system[j, size] = gap[j]
    for k in range(size):
        pivot = k
        for i in range(k + 1, size):
            if abs(system[i, k]) > abs(system[pivot, k]):
                pivot = i
        if pivot != k:
            sign = -sign
            for j in range(k, size + 1):
                system[k, j], system[pivot, j] = system[pivot, j], system[k, j]
        sign *= np.sign(system[k, k])
        for i in range(k + 1, size):
            multiple = system[i, k] / system[k, k]
            for j in range(k + 1, size + 1):
                system[i, j] -= multiple * system[k, j]
    for k in range(size - 1, -1, -1):
        rest = system[k, size]
        for j in range(k + 1, size):
            rest -= system[k, j] * step[j]
        step[k] = rest / system[k, k] if sign > 0 else np.nan
    return step


@compiled
def _spread(values: np.ndarray) -> float:
    """The largest value less the smallest; infinite if any is not finite."""
    low = np.inf
    high = -np.inf
    for value in values:
        if not np.isfinite(value):
            return np.inf
        low = min(low, value)
        high = max(high, value)
    return high - low
