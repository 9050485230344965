"""Recourse against its definition, by trying every point of a grid, on random models that are rich in ties."""

import math
import os
import warnings
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from formalx.errors import Inapplicable
from formalx.formats.case import read_stored
from formalx.verifier.cases import _knowledge, random_case

CASES = int(os.environ.get("RECOURSE_CASES", "40"))
ENGINES = {
    "trees": ["boxes", "milp", "scip", "exhaustive"],
    "additive": ["branch", "milp"],
    "prediction": ["auto", "sat"],
    "network": ["auto"],
}


class Case:
    """A question, with the values and prices that the definition gives each feature."""

    def __init__(self, kind, number):
        self.random = random = Random(f"{kind} {number}")
        while len((case := random_case(random.getrandbits(30), 0, [kind]))["at"]) > 4:
            pass
        with warnings.catch_warnings(action="ignore"):
            self.model = read_stored(case["model"], "the model", case["model"]["format"])
        self.stored, self.x = case["model"], self.model.why(case["at"]).at
        self.wanted = random.choice([y for y in self.model.classes if {y} != self.model.predict(self.x)] or [None])
        names = [*self.x]
        self.asked = {"fixed": [name for name in names if random.random() < 0.1], "allowed": {}, "up": [], "down": []}
        self.asked["costs"] = {name: random.choice([1, 2, 0.25, 3]) for name in names}
        if random.random() < 0.3:
            self.asked["given"] = _knowledge(random, self.model, self.x).get("given")
        self.values, self.rounding = {}, {}
        for name in names:
            self.values[name] = [self.x[name], *self._new_values(name)]

    def _new_values(self, name):
        stored = next((own for own in self.stored.get("features", ()) if "cuts" in own and own["name"] == name), None)
        if stored is None:
            values = [value for value in self.model.values(name) if value not in ("?", "(other)")]
            return [] if self.x[name] == "?" or name in self.asked["fixed"] else values
        low, high = self.asked["allowed"][name] = tuple(sorted(self.random.sample([-3, -1, -0.5, 0, 1, 2, 4], 2)))
        if self.x[name] == "?" or name in self.asked["fixed"]:
            return []
        seen, way = float(self.x[name]), self.random.choice(["up", "down", "", "", ""])
        self.asked.get(way, []).append(name)
        marks = [*stored["cuts"], *(k / 4 for k in range(-12, 17) if str(k / 4) in (self.asked.get("given") or ""))]
        numbers = {low, high, *marks, *(math.nextafter(mark, end) for mark in marks for end in (-9, 9))}
        numbers |= {seen + step for step in (-0.3, -0.01, 0.01, 0.3)} | {(low + high) / 2}
        if name in self.stored.get("whole", ()):
            numbers = range(-3, 5)
        else:
            self.rounding[name] = self.asked["costs"][name] * (high - low) / 1000
        inside = (n for n in numbers if low <= n <= high and not (n < seen if way == "up" else way and n > seen))
        return [repr(float(n)).removesuffix(".0") for n in inside]

    def cost(self, point):
        numeric = {domain.name for domain in self.model.domains if domain.is_numeric}
        changed = (name for name in self.x if point[name] != self.x[name])
        sizes = {n: abs(Fraction(point[n]) - Fraction(self.x[n])) if n in numeric else 1 for n in changed}
        return float(sum(Fraction(self.asked["costs"][name]) * size for name, size in sizes.items()))

    def is_way(self, point):
        try:
            return self.model.why(point, given=self.asked.get("given")).classes == (self.wanted,)
        except Inapplicable:
            return False

    def ways(self):
        """The cost and the changed features of each way of the grid."""
        points = (dict(zip(self.x, own, strict=True)) for own in product(*map(dict.fromkeys, self.values.values())))
        return [(self.cost(z), {n for n in z if z[n] != self.x[n]}) for z in points if self.is_way(z)]


def judge(case, ways, others):
    for way in ways:
        point = case.x | {name: new for name, (_, new) in way.steps.items()}
        assert case.is_way(point) and case.is_way(case.x | way.changes)
        assert way.cost == pytest.approx(case.cost(point), rel=1e-12)
        least = min((cost for cost, _ in others), default=math.inf)
        assert way.cost <= least + 1e-9 + sum(case.rounding.get(name, 0) for name in way.steps)
        others = [(cost, changed) for cost, changed in others if not changed >= way.steps.keys()]
    assert len(ways) == 3 or not others


@pytest.mark.parametrize("number", range(CASES))
@pytest.mark.parametrize("kind", ENGINES)
def test_each_engine_finds_the_cheapest_ways(kind, number):
    case = Case(kind, number)
    if case.wanted is None:
        return pytest.skip("the model has one class")
    others = case.ways()
    for engine in ENGINES[kind]:
        ways = case.model.recourse(case.x, case.wanted, **case.asked, count=3, engine=engine, timeout=20, verify=True)
        judge(case, ways, others)
        assert ways.verification.level == "cross-checked", ways
