"""No false statement passes: at random, by forged steps, and in the arithmetic that the steps rest on."""

import random
from fractions import Fraction
from itertools import permutations, product
from math import prod

import pytest

from formalx import checker
from formalx.verifier.proving import first_line
from tests import definitions
from tests.certificates.attack import attack
from tests.certificates.statements import Truth, credal_statement


def test_no_false_mutant_passes():
    tally, escaped = attack(600)
    assert not escaped and tally["false, refused"] > 200 and tally["true, passed"] > 100


def test_weights_decide_dominance_as_the_definition_does_with_zeros_and_ties():
    rng, meter = random.Random(0), checker.Meter()
    for _ in range(150):
        document = credal_statement(rng, most=3)["model"]
        model, credal = checker.read_model(document, meter), definitions.Credal(document)
        for point in product(*(range(len(values)) for values in credal.domains.values())):
            z = {name: values[v] for (name, values), v in zip(credal.domains.items(), point, strict=True)}
            for (y, one), (r, other) in permutations(enumerate(credal.classes[:3]), 2):
                weakly = credal.dominates(z, one, other)
                for strict, holds in enumerate([weakly, weakly and not credal.dominates(z, other, one)]):
                    for negated in False, True:
                        rank = checker.compare(model.dominance(tuple(z), y, r, strict, negated, meter).at(point))
                        assert rank and (rank > 0) == (holds != negated)


@pytest.mark.parametrize("size", [9, 2**400])
def test_the_knapsack_is_exact_on_short_numbers_and_never_low_on_long_ones(size):
    rng = random.Random(0)
    for _ in range(100):
        items = [(rng.randint(1, 4), (0, rng.randint(1, size), rng.randint(1, size), 0)) for _ in range(7)]
        budget = rng.randint(1, 16)
        fitting = (s for s in definitions.powerset(range(7)) if sum(items[i][0] for i in s) < budget)
        best = max(prod(Fraction(*items[i][1][1:3]) for i in s) for s in fitting)
        found = Fraction(*checker.knapsack(items, budget, checker.Meter())[1:3])
        assert best <= found <= best * (1 + Fraction(size > 9, 2**50))


@pytest.mark.parametrize("excess", [Fraction(-1, 2), Fraction(-1, 2**900), 0, Fraction(1, 2**900), 1])
def test_rounding_long_weights_never_decides_a_close_product(excess):
    rng = random.Random(0)
    for _ in range(20):
        ratios = [Fraction(rng.getrandbits(700), rng.getrandbits(700)) for _ in range(9)]
        factors, gains = ratios[:4], sorted(1 + ratio for ratio in ratios[4:])
        factors.append((1 + excess) / prod([*factors, *gains[-2:]]))
        factors, gains = ([(0, r.numerator, r.denominator, 0) for r in some] for some in (factors, gains))
        assert checker.at_most_one(factors, [(1, gain) for gain in gains], 3, checker.Meter()) == (excess <= 0)


def body(*rules, **more):
    rules = [{"weights": weights, "quota": quota} for weights, quota in rules]
    return {"format": "formalx/voting", "version": 1, "players": [*"abc"], "rules": rules} | more


# a, or b and c. With the value false at the all-false point, BOTH's primes are the same two.
EITHER = body(([2, 1, 1], 2), ([1, 1, 1], 1))
BOTH = body(([1, 0, 0], 1), ([0, 1, 1], 1))
FALSE = {"at": dict.fromkeys("abc", False), "claim": {"kind": "value", "value": False}}
CONTRASTS = {"claim": {"kind": "value", "value": True, "contrastive": True}}
GATES = {"format": "formalx/function", "version": 1, "variables": [*"abc"], "output": 1, "gates": []}
BC = {"primes": [["b", "c"]], "smallest": True}
A = {"primes": [["a"]]}


@pytest.mark.parametrize(
    ("model", "stated", "steps", "why"),
    [
        (EITHER, BC, "fails 0, fails 0, bound 1 0 0 0", "does not rule out"),
        (EITHER, BC, "fails 0, fails 0, bound 0 0 0 0", "every multiplier"),
        (EITHER, BC, "fails 0, fails 0, bound", "every multiplier"),
        (EITHER, BC, "fails 0, fails 0, branch 1, loses, fails 0", "lacks a step"),
        (EITHER, BC, "fails 0, fails 0, spare", "spared"),
        (EITHER, BC, "fails 0, fails 0, listed 0", "not there"),
        (EITHER, BC, "fails 0, fails 0, loses, fails 0", "said to fail"),
        (EITHER, BC | {"complete": True, "primes": [["b", "c"], ["a"]]}, "", "cheaper"),
        (BOTH, FALSE | BC, "fails 1, fails 1, bound 1 0 1 1", "not assumed"),
        (BOTH, FALSE | BC, "fails 1, fails 1, cases 0 1, bound 1 0 1 1", "not assumed"),
        (BOTH, FALSE | {"primes": [["b"]]}, "mix 0 0, fails 1", "every multiplier"),
        (BOTH, FALSE | {"primes": [["b"]]}, "mix 1 1, fails 1", "do not show"),
        (BOTH, FALSE | {"primes": [["b"]]}, "split 0 0, mix 1 0, fails 1", "lacks a step"),
        (BOTH, FALSE | {"primes": [["b"]]}, "settled, fails 1", "lacks a step"),
        (BOTH, CONTRASTS | BC, "fails 0, loses, mix 1", "do not show"),
        (EITHER, A | {"complete": True}, "listed 0", "does not hold the prime"),
        (EITHER, A | {"complete": True}, "branch 0, listed 0, bound 1 0 0 0", "lacks a step"),
        (EITHER, A | {"complete": True}, "branch 0, listed 0, branch 0, listed 0", "already decided"),
        (EITHER, {"primes": [["a"], ["b", "c"], ["a", "b"]], "complete": True}, "", "holds another"),
        (EITHER, A | {"smallest": True, "without": ["a"]}, "fails 0", "terms"),
        (GATES, {"primes": [["b"]]}, "settled, fails 0", "not settled"),
        (GATES, {"primes": [["a", "~a"]]}, "settled, fails 0, fails 0", "negation"),
        (GATES | {"care": -1}, A, "settled, fails 0", "needs a diagram"),
        (GATES | {"output": -1}, {"primes": [], "complete": True}, "loses, fails 1", "needs a diagram"),
    ],
)
def test_a_forged_proof_is_refused_at_its_false_step(model, stated, steps, why):
    proof = {"points": [[0, 0, 0], [1, 1, 1]], "steps": steps.split(", ") if steps else []}
    certificate = first_line(model) | {"claim": {"kind": "value", "value": True}, "proof": proof} | stated
    assert not Truth(certificate).agrees(certificate)
    verdict = checker.check(certificate)
    assert not verdict.ok and why in verdict.reason


def by_age(given):
    """Its proof is sound only if the formula rules out every age above 30, where the model says yes."""
    age = {"name": "age", "cuts": [30], "accepts": [None, None], "bounds": [None, None], "missing": "accepted"}
    model = {"format": "formalx/trees", "version": 1, "classes": ["no", "yes"], "ties": "first", "base": [0, -0.5]}
    model |= {"features": [age], "precision": "double", "divisor": 1, "softmax": False}
    model |= {"trees": [{"class": 1, "nodes": [[0, 1, 2, [0, 1]], [0], [1]]}]}
    claim = {"kind": "prediction", "classes": ["no"], "given": ["or", ["<=", "age", "20"], given]}
    proof = {"points": [], "steps": ["split 0 0", "inside 0", "settled", "barred", "listed 0"]}
    return first_line(model) | {"at": {"age": "10"}, "claim": claim, "primes": [[]], "complete": True, "proof": proof}


@pytest.mark.parametrize("name", ["35", "3.5e1", "old", "10"])
def test_a_formula_cannot_name_a_value_that_the_proof_passes_over(name):
    with pytest.raises(checker.Malformed, match="not a category"):
        checker.check(by_age(["in", "age", [name]]))


def test_a_gap_that_is_outside_the_domain_is_not_said_to_be_covered():
    verdict = checker.check(by_age(["in", "age", ["?"]]))
    assert (verdict.ok, "wherever (age <= 20 or age in {})" in verdict.statement) == (True, True)
