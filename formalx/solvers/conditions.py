"""Conditions over probability tables, written as circuits for a solver."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from weakref import WeakKeyDictionary

from formalx.core.clock import Clock
from formalx.core.exact import log2_fixed
from formalx.domains.boxes import Point
from formalx.games.circuit import Builder
from formalx.games.factors import Condition, Ratio
from formalx.games.threshold import Product, product
from formalx.solvers.backend import Backend

Options = Sequence[tuple[int, Ratio]]
"""The ratios that one feature can take, each with a literal. Exactly one of the literals is true."""

_BATCH = 256
_PLAYED: WeakKeyDictionary[Condition, dict[type[Backend], Point]] = WeakKeyDictionary()


def condition_gate(builder: Builder, condition: Condition, features: Iterable[Options]) -> int:
    """The literal that is true where the condition holds. A ratio of 0 or infinity is logic, not a weight."""
    not_zero, infinite, floors = [], [], []
    weights: dict[int, Fraction] = {}
    for options in [*features, [(builder.true, condition.ratio(condition.prior))]]:
        finite = []
        for literal, ratio in options:
            if isinstance(ratio, float):
                infinite.append(literal)
            elif ratio:
                finite.append((literal, ratio))
            else:
                not_zero.append(-literal)
        if finite:  # weights must be positive, so they are measured from the least option
            floors.append(floor := min(ratio for _, ratio in finite))
            weights |= {literal: ratio / floor for literal, ratio in finite if ratio is not floor and ratio != floor}
    reached = builder.gate([*weights], Product((*weights.values(),), 1 / product(floors), condition.strict))
    if condition.strict:
        return builder.all([*not_zero, builder.any([*infinite, reached])])
    return builder.any([*infinite, builder.all([*not_zero, reached])])


def held_against(builder: Builder, condition: Condition, observed: Point, point: Point) -> int:
    """Where the condition holds if input i gives feature i its observed value, and else that of `point`."""
    features = (
        [(builder.true, ratios[seen])] if ratios[seen] == ratios[other] else [(i, ratios[seen]), (-i, ratios[other])]
        for i, (ratios, seen, other) in enumerate(zip(condition.ratios, observed, point, strict=True), 1)
    )
    return condition_gate(builder, condition, features)


def log_weights(ratios: Sequence[Ratio], bits: int) -> list[int]:
    """Positive integers of about `bits` bits that follow the logs of the ratios, to within one unit."""
    logs = [log2_fixed(*ratio.as_integer_ratio()) if 0 < ratio < math.inf else None for ratio in ratios]
    reach = max((abs(log) for log in logs if log is not None), default=0) + 1
    shift = max(1, reach.bit_length() - bits)
    return [
        1 + ((reach + (log if log is not None else reach if ratio else -reach)) >> shift)
        for log, ratio in zip(logs, ratios, strict=True)
    ]


def best_attacks(conditions: Sequence[Condition], backend: type[Backend], clock: Clock) -> list[Point]:
    """For each condition, the point at which the solver, playing the adversary, brings the product lowest.

    The solver picks one value per feature on rounded logs. Fractions decide among the values that rounding
    could have confused with its pick.
    """
    fresh = [condition for condition in conditions if backend not in _PLAYED.get(condition, {})]
    features = [ratios for condition in fresh for ratios in condition.ratios]
    picks: list[int] = []
    for start in range(0, len(features), _BATCH):
        batch = features[start : start + _BATCH]
        groups = [log_weights(ratios, 12) for ratios in batch]
        for ratios, weights, pick in zip(batch, groups, backend.lightest(groups, clock), strict=True):
            rivals = (value for value, weight in enumerate(weights) if weight <= weights[pick] + 1)
            picks.append(min(rivals, key=ratios.__getitem__))
    remaining = iter(picks)
    for condition in fresh:
        _PLAYED.setdefault(condition, {})[backend] = tuple(next(remaining) for _ in condition.tables)
    return [_PLAYED[condition][backend] for condition in conditions]
