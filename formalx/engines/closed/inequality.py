"""A game as one inequality: the worst values, constant C and gains G, with zeros set apart."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

from formalx.core.clock import Clock
from formalx.domains.boxes import Point
from formalx.engines.closed.knapsack import Knapsack
from formalx.errors import InputError
from formalx.games.circuit import Circuit, Heads
from formalx.games.claims import Claim
from formalx.games.factors import Condition, Ratio, naive_factors
from formalx.games.masks import members
from formalx.games.simple import SimpleGame
from formalx.games.threshold import Sum

ALWAYS = Knapsack({}, Fraction(0), strict=False, ratios=False)
NEVER = ALWAYS.dual()


@dataclass(frozen=True)
class Inequality:
    """A knapsack, with the players whose gain is infinite.

    A player of `alone` does the knapsack's work by itself; the players of `forced` must all be there too.
    If `alone_suffices`, a player of `alone` wins even without them. A double majority has `heads` instead.
    """

    knapsack: Knapsack
    alone: int = 0
    forced: int = 0
    alone_suffices: bool = True
    heads: Heads | None = None

    def wins(self, mask: int) -> bool:
        if self.heads:
            size = sum(player in self.knapsack.gains for player in members(mask))
            if not self.heads.fewest <= size < self.heads.enough:
                return size >= self.heads.enough
        if self.alone_suffices and mask & self.alone:
            return True
        return not self.forced & ~mask and (bool(mask & self.alone) or self.knapsack.wins(members(mask)))

    def dual(self) -> Inequality:
        sizes = len(self.knapsack.order) + 1
        heads = self.heads and Heads(sizes - self.heads.enough, sizes - self.heads.fewest)
        return Inequality(self.knapsack.dual(), self.forced, self.alone, not self.alone_suffices, heads)

    def shortcuts(self) -> list[int]:
        """The primes that hold a player of `alone`."""
        base = 0 if self.alone_suffices else self.forced
        return [] if self.wins(base) else [base | 1 << player for player in members(self.alone)]


def _extremes(condition: Condition, observed: Point) -> list[tuple[Ratio, Ratio]]:
    """The worst and the observed ratio of each feature, and last of the prior, which nobody can change."""
    prior = condition.ratio(condition.prior)
    values = zip(condition.ratios, condition.worst, observed, strict=True)
    return [*((ratios[worst], ratios[seen]) for ratios, worst, seen in values), (prior, prior)]


def from_condition(condition: Condition, observed: Point) -> Inequality:
    """With a zero on both sides the products tie. So in a strict condition a zero ratio outweighs an
    infinite one, and in any other it is the reverse."""
    extremes = _extremes(condition, observed)
    certain = any(worst == math.inf for worst, _ in extremes)
    hopeless = any(seen == 0 for _, seen in extremes)
    if certain and not condition.strict:
        return Inequality(ALWAYS)
    if hopeless and condition.strict:
        return Inequality(NEVER)
    alone = forced = 0
    gains: dict[int, Fraction] = {}
    constants: list[Fraction] = []
    for player, (worst, seen) in enumerate(extremes):
        if worst == seen:
            constants += [worst] if 0 < worst < math.inf else []  # type: ignore[list-item]
        elif worst == 0 and seen == math.inf:
            if condition.strict:
                forced, certain = forced | 1 << player, True
            else:
                alone, hopeless = alone | 1 << player, True
        elif worst == 0:
            forced |= 1 << player
            constants.append(Fraction(seen))
        else:
            constants.append(Fraction(worst))
            if seen == math.inf:
                alone |= 1 << player
            else:
                gains[player] = Fraction(seen / worst)
    need = Fraction(math.prod(c.denominator for c in constants), math.prod(c.numerator for c in constants))
    knapsack = ALWAYS if certain else NEVER if hopeless else Knapsack(gains, need, condition.strict, ratios=True)
    return Inequality(knapsack, alone, forced, alone_suffices=not condition.strict)


def _from_circuit(circuit: Circuit) -> Inequality | None:
    if 0 < circuit.output <= circuit.width:
        return Inequality(ALWAYS, forced=1 << circuit.output - 1)
    if not (circuit.double_majority or (len(circuit.gates) == 1 and circuit.positive)):
        return None
    gate, heads = circuit.double_majority or (circuit.gates[0], None)
    threshold = gate.threshold if circuit.output > 0 else gate.threshold.negated()
    assert isinstance(threshold, Sum)
    gains = {abs(x) - 1: Fraction(weight) for x, weight in sorted(zip(gate.inputs, threshold.weights, strict=True))}
    return Inequality(Knapsack(gains, Fraction(threshold.need), strict=False, ratios=False), heads=heads)


def inequality_of(game: SimpleGame, clock: Clock) -> Inequality | None:
    """The game as one inequality, or None if it is not described as one."""
    primal, found = game.primal, None
    if circuit := primal.description(Circuit, clock):
        found = _from_circuit(circuit)
    elif conditions := naive_factors(game, clock):
        if conditions.only:
            found = from_condition(conditions.only, conditions.observed)
        elif not conditions.clauses:
            found = Inequality(ALWAYS)
    return found.dual() if found and primal is not game else found


@dataclass(frozen=True)
class Terms:
    """The numbers of one pair, as base-10 logarithms. They are for display and decide nothing."""

    C: float
    G: dict[str, float]
    worst: dict[str, str]


def _log10(ratio: Ratio) -> float:
    if ratio in (0, math.inf):
        return math.inf if ratio else -math.inf
    top, bottom = ratio.as_integer_ratio()
    return math.log10(top) - math.log10(bottom)


def terms(game: Claim) -> Terms:
    """The constant C, the gains G and the worst values of a claim about one pair of classes.

    Let r(v) = l(v | y) / u(v | z). A feature's worst value has the least r, and its gain is log10 of r at the
    observed value over r at the worst. C is log10 of L(y) / U(z) with every feature at its worst. A set is an
    implicant when C plus its gains is 0 or more (Willot, Destercke and Belahcene, SUM 2022).

    >>> model = fx.fit("instances/animals.csv", "animal", s=2, epsilon=0.05)
    >>> terms = fx.terms(model.why({"ears": "long", "tail": "short", "hair": "long"}, "dog", over="horse"))
    >>> round(terms.C, 4), round(terms.G["ears"], 4), terms.worst["ears"]
    (-0.8973, 0.6466, 'medium')
    """
    conditions = naive_factors(game, Clock()) if isinstance(game, Claim) else None
    if conditions is None or not (condition := conditions.only):
        raise InputError("C and G exist for one pair of classes only, as in model.why(x, a, over=b)")
    extremes = _extremes(condition, conditions.observed)
    logs = [_log10(worst) for worst, _ in extremes]
    tie_of_zeros = math.inf in logs and -math.inf in logs
    constant = (-math.inf if condition.strict else math.inf) if tie_of_zeros else math.fsum(logs)
    gains = [
        0.0 if worst == seen else math.inf if worst == 0 or seen == math.inf else _log10(seen / worst)
        for worst, seen in extremes[:-1]
    ]
    domains = (game.model.domains[feature] for feature in game.features)
    worst = {domain.name: domain.text(code) for domain, code in zip(domains, condition.worst, strict=True)}
    return Terms(constant, dict(zip(game.players, gains, strict=True)), worst)
