import math
import random
import subprocess
import sys
from decimal import Decimal, localcontext
from fractions import Fraction

import pytest

import formalx as fx
from formalx.core.exact import LOG_BITS, log2_fixed
from formalx.engines import plan
from tests import definitions
from tests.agreement import assert_lists
from tests.support import ANIMALS, SOLVERS, X, ratio_game, wide_model


def test_the_closed_form_is_never_loaded_by_the_other_engines():
    script = f"""
import sys, formalx as fx
game = fx.fit({str(ANIMALS)!r}, "animal", s=2, epsilon=0.05).why({X}, "dog", "horse")
print([fx.count(game, engine=engine) for engine in ("sat", "milp", "scip", "exhaustive")])
print([name for name in sys.modules if "engines.closed." in name])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split("\n")[:2] == ["[2, 2, 2, 2]", "[]"]


@pytest.mark.parametrize("engine", SOLVERS)
def test_solvers_do_not_lean_on_the_games_own_test(animals, engine, monkeypatch):
    game = animals.why(X, "dog", "horse")
    monkeypatch.setattr(game, "counterexample", None)
    assert fx.count(game, engine=engine) == 2


def test_the_error_bound_of_fixed_point_logs():
    generator = random.Random(0)
    with localcontext(prec=60):
        for _ in range(2000):
            top, bottom = (generator.getrandbits(generator.choice([3, 60, 4000])) + 1 for _ in "tb")
            true = (Decimal(top).ln() - Decimal(bottom).ln()) / Decimal(2).ln() * 2**LOG_BITS
            assert abs(log2_fixed(top, bottom) - true) < Decimal("0.51")


@pytest.mark.parametrize("engine", [*SOLVERS, "closed", "diagram"])
@pytest.mark.parametrize("bits", [28, 33, 90])
def test_huge_weights_lose_no_prime(engine, bits):
    generator = random.Random(bits)
    for _ in range(2):
        weights = {f"p{i}": generator.getrandbits(bits) for i in range(9)}
        quota = sum(generator.sample([*weights.values()], 4)) + generator.choice([0, 1])
        expected = definitions.primes(weights, lambda s, w=weights, q=quota: sum(map(w.get, s)) >= q)
        assert_lists(fx.weighted_game(weights, quota), expected, engine)


@pytest.mark.parametrize("engine", SOLVERS)
def test_near_twins_below_a_tie_need_no_exponential_cuts(engine):
    gains = [3 + Fraction(k, 10**15) for k in range(24)]
    game = ratio_game(gains, math.prod(gains[12:]) * (1 + Fraction(1, 10**20)))
    assert len(fx.smallest(game, engine=engine, timeout=120)) == 13


@pytest.mark.parametrize("order", [None, "size"])
def test_gains_below_the_rounding_do_not_flood_the_enumeration(order):
    game = ratio_game([3, 5, 7] + [1 + Fraction(k, 10**15) for k in range(1, 31)], 15)
    assert sorted(map(sorted, fx.primes(game, order, engine="milp", timeout=120))) == [
        ["f0", "f1"],
        ["f0", "f2"],
        ["f1", "f2"],
    ]


@pytest.mark.parametrize("engine", ["sat", "milp"])
def test_the_same_call_gives_the_same_order(engine):
    first, second = (list(fx.primes(wide_model(9)[0].why(wide_model(9)[1]), engine=engine)) for _ in "12")
    assert first == second
    assert len(first) > 20


@pytest.mark.parametrize("engine", SOLVERS)
def test_a_smallest_explanation_among_hundreds_of_features(engine):
    model, x = wide_model(250)
    game = model.why(x, "a", "b")
    assert len(fx.smallest(game, engine=engine, timeout=120)) == len(fx.smallest(game, engine="closed"))


def test_auto_gives_up_a_long_count_that_a_named_solver_finishes(monkeypatch):
    monkeypatch.setitem(plan.MOST_COUNTED, "sat", 1)
    game = fx.classifier(lambda rows: rows["a"] | rows["b"], {"a": [0, 1], "b": [0, 1]}).why({"a": 1, "b": 1})
    for query in (fx.count, fx.prime_shares):
        with pytest.raises(fx.Unsupported, match="out of reach"):
            query(game)
    assert fx.count(game, engine="sat") == len(list(fx.primes(game))) == 2


def test_exhaustive_refuses_a_large_case():
    model, x = wide_model(40)
    with pytest.raises(fx.Unsupported, match="at most"):
        fx.smallest(model.why(x), engine="exhaustive")


def test_an_unknown_engine_and_a_bad_cost(animals):
    with pytest.raises(fx.InputError, match="did you mean milp"):
        fx.smallest(animals.why(X), engine="mlp")
    with pytest.raises(fx.InputError, match="must be positive"):
        fx.smallest(animals.why(X), {"ears": 0})
