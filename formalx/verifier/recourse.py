"""The check of recourse. The model confirms each way as it is printed, and another family finds none cheaper."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import partial

from formalx.core.clock import Clock
from formalx.core.text import fixing
from formalx.domains.cells import Numbers
from formalx.errors import Timeout, Unsupported
from formalx.recourse.engines import relaxation_for, second_opinions
from formalx.recourse.search import Search
from formalx.recourse.ways import Way, Ways
from formalx.verifier.comparison import STEP_SECONDS
from formalx.verifier.proving.kernel import Refuted
from formalx.verifier.reading import as_printed, find_name
from formalx.verifier.report import Outcome, Report
from formalx.verifier.verification import Verification
from formalx.verifier.words import Words

_TIE = 1e-6
"""Solvers weigh costs in floats, so a way counts as cheaper only if it is by this share."""


class _Moves:
    """A second reading of the costs, the directions and the ranges."""

    def __init__(self, words: Words, ways: Ways) -> None:
        self._words, moves, names = words, ways.problem.moves, [*words.domains]
        self._costs: Mapping[str | None, object] = {find_name(n, names): c for n, c in (moves.costs or {}).items()}
        self._up, self._down = ({find_name(name, names) for name in own} for own in (moves.up, moves.down))
        if None in {*self._costs, *self._up, *self._down}:
            raise Unsupported("the second reading does not know a feature's name")

    def _range(self, domain: Numbers) -> tuple[float, float]:
        """That of the default cost: the bounds, else the data's, else what is allowed."""
        side = self._words.sides[domain.name]
        numbers = [number for number in (*side.singles, *(side.span or ())) if isinstance(number, float)]
        data = domain.in_data or (min(numbers), max(numbers))
        low, high = (end if math.isfinite(end) else other for end, other in zip(domain.bounds, data, strict=True))
        return low, high

    def price(self, name: str) -> Fraction:
        if name in self._costs:
            return Fraction(str(self._costs[name]))
        if not isinstance(domain := self._words.domains[name], Numbers):
            return Fraction(1)
        low, high = (Fraction(repr(end)) for end in self._range(domain))
        return 1 / (high - low) if high > low else Fraction(1)

    def rounding(self, name: str) -> float:
        """What the rounding of one number may cost."""
        if not isinstance(domain := self._words.domains[name], Numbers) or domain.whole:
            return 0.0
        low, high = self._range(domain)
        span = self._words.sides[name].span or (0.0, 0.0)
        return float(self.price(name)) * (high - low if high > low else span[1] - span[0]) / 1000

    def cost(self, name: str, old: str, new: str) -> Fraction:
        """It is `Refuted` if the step is not allowed."""
        words, domain = self._words, self._words.domains[name]
        before, after = as_printed(domain, old), as_printed(domain, new)
        is_real = after is not None and before is not None and (domain.is_numeric or new in domain.values.names)
        if old != words.x.get(name) or before == after or not is_real or not words.sides[name].holds(after):
            raise Refuted(f"{name} cannot change from {old} to {new}")
        if name in self._up or name in self._down:
            places = {"false": 0, "true": 1} | {label: k for k, label in enumerate(domain.values) if domain.bins}
            one, other = (places[text.lower()] if text.lower() in places else float(text) for text in (old, new))
            if (name in self._up and other < one) or (name in self._down and other > one):
                raise Refuted(f"{name} may not move from {old} to {new}")
        return self.price(name) * (abs(Fraction(new) - Fraction(old)) if domain.is_numeric else 1)


def _confirm(ways: Ways, floors: list[float], words: Words) -> None:
    """Judge each way, and add to `floors` the cost below which it says that there is none."""
    moves, wanted, points = _Moves(words, ways), words.claim.classes[0], []
    if not words.source.holds(words.x):
        raise Refuted(f"the prediction already is {wanted}")
    for place, way in enumerate(ways):
        cost = float(sum(moves.cost(name, *step) for name, step in way.steps.items()))
        points.append(point := words.x | {name: new for name, (_, new) in way.steps.items()})
        if words.source.holds(point) or not words.predicts(point, [wanted]):
            raise Refuted(f"the model does not predict {wanted}, within what is given, with {way.in_words()}")
        if not math.isclose(cost, way.cost, rel_tol=1e-12):
            raise Refuted(f"the cost of {way.in_words()} is {cost!r}, and not {way.cost!r}")
        if any(earlier.steps.keys() <= way.steps.keys() for earlier in ways[:place]):
            raise Refuted(f"{way.in_words()} changes all the features of an earlier way")
        _compare_changes(words, way)
        floors.append((cost - sum(map(moves.rounding, way.steps))) * (1 - _TIE))
    words.library(points, [[wanted]] * len(points))
    words.report.confirmed += len(ways)
    confirmed = f"each way is allowed, gives {wanted}, and costs what is said" if ways else f"it is not {wanted} now"
    words.report.checks["model"] = Outcome("agreed", confirmed)


def _compare_changes(words: Words, way: Way) -> None:
    """The values that a program gets are those that are printed."""
    schema = words.claim.model.schema
    given = schema.texts(schema.point(schema.values(words.claim.x) | way.changes))
    for name, (_, new) in way.steps.items():
        if given[name] != new:
            raise Refuted(f"the changes have {fixing(name, given[name])}, where {new} is printed")


def _search_again(ways: Ways, floors: list[float], name: str, report: Report, clock: Clock) -> None:
    problem = ways.problem
    if (relaxation := relaxation_for(problem, name, clock)).family == ways.family:
        return
    search, changed = Search(relaxation), [[*map(problem.model.features.index, way.steps)] for way in ways]
    for place, floor in enumerate([*floors, *[math.inf] * ways.is_all]):
        if (point := search.cheaper_than(floor, changed[:place])) is not None:
            texts = problem.model.schema.texts(point)
            steps = ", ".join(fixing(n := problem.model.features[i], texts[n]) for i in problem.changed(point))
            report.engines[name] = Outcome("disagreed", f"found a way that costs {problem.cost(point):.6g}")
            report.disagreements.append(f"{name}: the way with {steps} is cheaper than way {place + 1}, or is missing")
            return
    report.engines[name] = Outcome("agreed", "found no way that is cheaper, or missing" if ways else "found no way")
    report.families.add(relaxation.family)


def verify_ways(ways: Ways, clock: Clock) -> Report:
    checks, floors = Verification(ways.problem.claim, clock), list[float]()
    report = checks.report
    checks.said("model", "the ways", partial(_confirm, ways, floors))
    report.engines[ways.engine] = Outcome("agreed", "found the answer")
    report.families.add(ways.family)
    for name in second_opinions(ways.problem) if len(floors) == len(ways) and not report.disagreements else ():
        try:
            _search_again(ways, floors, name, report, clock.within(STEP_SECONDS if clock.seconds is None else None))
        except Unsupported as error:
            report.engines[name] = Outcome("skipped", str(error))
        except Timeout:
            report.engines[name] = Outcome("out of time", "did not rule out a cheaper way")
            break
        if len(report.families) > 1 or report.disagreements:
            break
    if len(report.families) < 2 and not report.disagreements:
        report.leave("that no way is cheaper" if ways else "that there is no way")
    return report
