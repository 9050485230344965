"""A claim as inequalities on floats. Each is a row, with one gain for each player, and two needs.

A set whose gains are below the low need surely fails the row, and one that reaches the high need surely meets it. Exact
arithmetic decides whatever lies between. A mix is a weighted sum of rows (a surrogate constraint). Every winner meets
it too, and it often prunes where no single row does.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, combinations, compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.games.circuit import Circuit
from formalx.games.factors import Condition, Factors
from formalx.games.scores import ClauseLogs
from formalx.games.threshold import Sum

Floats = NDArray[np.float64]

SLICE = 5_000_000
"""The steps of a search between two looks at the clock."""
CLOSE_CALL = 200_000
"""The steps that one counts for."""
TINY = 1e-200
"""A gain that may be positive is never 0, as the search leaves out the players that gain nothing."""

_SHARES = np.arange(1, 6)[:, None] / 6


class Rows(NamedTuple):
    """A set wins if each clause has a row that its gains meet. Below `low` they do not, and from `high` they do."""

    gains: Floats
    """By row and player. None is negative."""
    low: Floats
    high: Floats
    sizes: Sequence[int]
    """How many rows each clause has."""

    def joined(self, other: Rows) -> Rows:
        gains, low, high = map(np.concatenate, zip(self[:3], other[:3], strict=True))
        return Rows(gains, low, high, [*self.sizes, *other.sizes])

    def dual(self) -> Rows:
        """Of clauses of one row each: a set blocks if it takes too much from some row."""
        totals, margin = self.gains.sum(axis=1), (self.high - self.low) / 2
        return Rows(self.gains, totals - self.high - margin, totals - self.low + margin, [len(self.gains)])

    def passing(self, chosen: NDArray[np.bool_], needs: Floats) -> NDArray[np.bool_]:
        """For each clause, whether a row reaches its need."""
        return np.logical_or.reduceat(self.gains @ chosen >= needs, [*accumulate(self.sizes[:-1], initial=0)])


def _tightness(gains: Floats, low: Floats) -> Floats:
    """By claim and row: a weight that grows with the share of its gains that the row needs."""
    totals = np.maximum(gains.sum(axis=2), 1e-100)
    weights: Floats = np.clip(low / totals, 0, 2) ** 4 / totals
    return weights


def helpful(gains: Floats, low: Floats, clause_sizes: NDArray[np.int64] | int = 1) -> NDArray[np.int64]:
    """For each of many claims: its players, the most helpful first."""
    return np.argsort(-((_tightness(gains, low) / clause_sizes)[:, None] @ gains)[:, 0], kind="stable")


def mixes(gains: Floats, low: Floats, lone: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """For each of many claims: the gains and needs of mixes of its tightest `lone` rows, which every winner meets."""
    if lone.sum() < 2:
        return gains[:, :0], low[:, :0]
    totals = np.maximum(gains.sum(axis=2), 1e-100)
    tightest = np.argsort(np.where(lone, -low / totals, np.inf), kind="stable")[:, : min(3, lone.sum())]
    units = (tightest.T[:, :, None, None] == np.arange(len(lone))) / totals[:, None]
    pairs = (_SHARES * a + (1 - _SHARES) * b for a, b in combinations(units, 2))
    shares = np.concatenate([*pairs, (lone * _tightness(gains, low))[:, None]], axis=1)
    return shares @ gains, (shares @ (low - 1e-12 * (np.abs(low) + totals))[..., None])[..., 0]


class _Stack(NamedTuple):
    logs: Floats
    """By condition, feature and value."""
    least: Floats
    priors: Floats
    errors: Floats
    floors: Floats
    """Like `logs`: above 0 where a value may be better than the worst by too little for floats to show."""


@lru_cache(256)
def _stacked(conditions: tuple[Condition, ...]) -> _Stack:
    lengths = np.array([*map(len, conditions[0].tables)], dtype=np.intp)
    places = (lengths.cumsum() - lengths)[:, None] + np.minimum(np.arange(lengths.max(initial=1)), lengths[:, None] - 1)
    flat = np.array([condition.logs.values for condition in conditions])
    logs, errors = flat.take(places, axis=1), np.array([condition.logs.error for condition in conditions])
    near, floors = logs <= (logs.min(axis=2) + errors[:, None])[..., None], np.zeros_like(logs)
    near &= np.arange(logs.shape[2]) < lengths[:, None]
    for k, feature in np.argwhere(near.sum(axis=2) > 1).tolist():
        floors[k, feature] = TINY * (len({*compress(conditions[k].tables[feature], near[k, feature].tolist())}) > 1)
    return _Stack(logs, logs.min(axis=2), flat[:, -1].copy(), errors, floors)


def _stack_of(claim: Factors) -> _Stack:
    return _stacked(tuple(condition for clause in claim.clauses for condition in clause))


def of_conditions(claim: Factors) -> Rows:
    """Each condition at its own worst completion. For a longer clause, that is enough but not needed."""
    stack, seen = _stack_of(claim), np.s_[:, np.arange(len(claim.observed)), claim.observed]
    gains, need = np.maximum(stack.logs[seen] - stack.least, stack.floors[seen]), -stack.priors - stack.least.sum(1)
    return Rows(gains, need - 4 * stack.errors, need + 4 * stack.errors, [*map(len, claim.clauses)])


def logs_of(claim: Factors) -> ClauseLogs:
    (logs, least, priors, errors, _), starts = _stack_of(claim), np.cumsum([0, *map(len, claim.clauses)])
    return ClauseLogs(logs, least, priors, starts, np.array(claim.sizes), 4 * float(errors.max()))


def of_circuit(circuit: Circuit) -> Rows | None:
    """None unless it is an "and" of weighted rules."""
    literals, sums = [circuit.output], []
    if circuit.output > circuit.width and circuit.negation_free:
        inputs, top = circuit.gate(circuit.output)
        literals = (
            [*inputs]
            if isinstance(top, Sum) and sum(top.weights) - min(top.weights, default=1) < top.need
            else literals
        )
    for literal in literals:
        inputs, rule = circuit.gate(literal) if abs(literal) > circuit.width else ((literal,), Sum((1,), 1))
        if literal < 0 or not isinstance(rule, Sum) or not all(0 < x <= circuit.width for x in inputs):
            return None
        sums.append((inputs, rule))
    gains, needs = np.zeros((len(sums), circuit.width)), np.zeros(len(sums))
    for row, (inputs, rule) in enumerate(sums):
        total = sum(rule.weights) or 1
        gains[row, [x - 1 for x in inputs]], needs[row] = (
            [max(w / total, TINY * bool(w)) for w in rule.weights],
            (2 * rule.need - 1) / (2 * total),
        )
    error = 2.0**-48 * (circuit.width + 1)
    return Rows(gains, needs - error, needs + error, [1] * len(sums))
