"""Counts by size, bounds, samples and power, against the definitions."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, islice
from random import Random

import numpy as np
import pandas as pd
import pytest
from pysat.formula import CNF
from pysat.solvers import Solver

import formalx as fx
from formalx.core import limits
from formalx.engines import plan
from formalx.engines.closed import counting, engine, meeting
from formalx.games.simple import Form
from formalx.models.credal.cases import random_model
from formalx.models.credal.model import read_model
from tests import definitions
from tests.support import SHARED, TALK, data_row, ratio_game, wide_model


@pytest.fixture
def streaming(monkeypatch):
    """Small games take the paths of large ones, in many slices."""
    monkeypatch.setattr(counting, "TABULATED", {False: 0, True: 0})
    monkeypatch.setattr(meeting, "_SLICE", 64)
    monkeypatch.setattr(meeting, "_SHARED", 16)
    monkeypatch.setattr(meeting, "_PARTS", 5)
    monkeypatch.setattr(engine.Closed, "tabulated", 0)
    monkeypatch.setattr(engine, "_SOON_LISTED", 0)


def inequality(seed):
    """A game with twins and exact ties, or a vote with long weights; and its test."""
    random = Random(seed)
    if seed % 3:
        gains = [
            Fraction(random.choice([3, 3, 4, 6, 9, random.randint(3, 99)]), 2) for _ in range(random.randint(2, 11))
        ]
        need = math.prod(random.sample(gains, random.randint(1, len(gains)))) * random.choice(
            [1, 1 - Fraction(1, 10**20)]
        )
        return ratio_game(gains, need), lambda s: math.prod(gains[int(name[1:])] for name in s) >= need
    weights = {f"f{k}": random.randint(1, 10 ** random.choice([9, 25])) for k in range(random.randint(2, 11))}
    quota = sum(random.sample([*weights.values()], random.randint(1, len(weights))))
    return fx.weighted_game(weights, quota).game(), lambda s: sum(weights[name] for name in s) >= quota


def small_vote(seed):
    random = Random(seed)
    weights = {f"f{k}": random.randint(0, random.choice([3, 40])) for k in range(random.randint(1, 10))}
    weights["f0"] += 1
    game = fx.weighted_game(weights, quota := random.randint(1, total := sum(weights.values()))).game()
    if seed % 2:
        game, quota = game.dual(), total - quota + 1
    return game, lambda s: sum(weights[name] for name in s) >= quota


@pytest.mark.parametrize("seed", range(45))
@pytest.mark.parametrize("make", [inequality, small_vote])
def test_the_stream_and_the_table_of_sums_count_and_measure_power(make, seed, streaming):
    game, wins = make(seed)
    subsets = definitions.powerset(game.players)
    winners = {*filter(wins, subsets)}
    primes = {s for s in winners if not any(s - {name} in winners for name in s)}
    assert fx.count_by_size(game, engine="closed") == Counter(map(len, primes))
    assert fx.count(game, engine="closed") == len(primes)
    assert fx.prime_shares(game, engine="closed") == {
        p: Fraction(sum(p in s for s in primes), len(primes)) for p in game.players
    }
    shares = {p: sum(Fraction(1, len(s) * len(primes)) for s in primes if p in s) for p in game.players}
    assert fx.deegan_packel(game, engine="closed") == shares
    swings = {p: [len(s) for s in subsets if s not in winners and s | {p} in winners] for p in game.players}
    n = len(game.players)
    assert fx.banzhaf(game, engine="closed") == {p: Fraction(len(own), 2 ** (n - 1)) for p, own in swings.items()}
    shapley = {p: sum(Fraction(1, n * math.comb(n - 1, k)) for k in own) for p, own in swings.items()}
    assert fx.shapley(game, engine="closed") == shapley


@pytest.mark.parametrize("seed", range(40))
def test_zeros_in_the_stream(seed, streaming):
    document, x = random_model(Random(seed), 6)
    model = read_model(document)
    for y, rival in combinations(model.classes[:3], 2):
        for game in (lambda g: (g, g.dual()))(model.why(x, y, rival)) if model.dominates(x, y, rival) else ():
            assert fx.shapley(game, engine="closed") == fx.shapley(game, engine="exhaustive")
            assert fx.count_by_size(game, engine="closed") == fx.count_by_size(game, engine="exhaustive")
            assert fx.prime_shares(game, engine="closed") == fx.prime_shares(game, engine="exhaustive")


@pytest.mark.parametrize("seed", range(12))
def test_bounds_hold_the_count(seed, monkeypatch):
    random = Random(seed)
    gains = [Fraction(random.randint(101, 900), 100) for _ in range(18)] + [Fraction(2)] * (seed % 4)
    game = ratio_game(gains, math.prod(random.sample(gains, random.randint(2, 16))))
    count = sum(map(len, fx.prime_blocks(game)))
    monkeypatch.setattr(engine.ClosedFamily, "count", lambda self: self.engine.refuse("does not count"))
    monkeypatch.setattr("formalx.engines.closed.rounding._CELLS", 2**12)
    low, high = fx.count_bounds(game)
    assert count / 2 <= low <= count <= high <= 2 * count


def test_bounds_where_no_count_can_be_had(cli):
    model, x = wide_model(70)
    low, high = fx.count_bounds(model.why(x))
    assert 10**18 < low < high < 1.01 * low
    model.save("wide.json")
    run = cli("explain", "wide.json", "--at", ",".join(f"{name}=on" for name in x), "--count", "--json")
    assert (run.code, run.json["count"], run.json["bounds"]) == (0, None, [low, high])
    assert fx.count_bounds(fx.formula("a | b & c"), timeout=0) == (0, 3)


@pytest.mark.parametrize("name", ["closed", "diagram", "branch", "sat"])
def test_samples_are_uniform_and_repeatable(name):
    weights = dict(zip("abcdefgh", [90, 70, 50, 41, 30, 22, 9, 3], strict=True))
    game = fx.weighted_game(weights, 160)
    primes = definitions.primes(weights, lambda s: sum(weights[p] for p in s) >= 160)
    drawn = Counter(found := fx.sample(game, 1000 * len(primes), engine=name))
    assert drawn.keys() == primes
    assert sum((n - 1000) ** 2 / 1000 for n in drawn.values()) < 2.5 * len(primes)
    assert fx.sample(game, len(found), engine=name) == found != fx.sample(game, len(found), 1, engine=name)


def test_samples_of_a_wide_game_are_primes_in_proportion():
    model, x = wide_model(30)
    game = model.why(x)
    drawn, sizes = fx.sample(game, 20_000), fx.count_by_size(game)
    assert all(game.wins(p) and not any(game.wins(p - {name}) for name in p) for p in drawn[:20])
    for size, n in Counter(map(len, drawn)).items():
        assert n / 20_000 == pytest.approx(sizes[size] / sum(sizes.values()), abs=0.015)
    with pytest.raises(fx.ClaimError):
        fx.sample(fx.formula("a & ~a"), 1)


def test_a_limit_on_size(cli):
    formula = ["primes", "--formula", "a | b & c | c & d & e | b & d & e"]
    run = cli(*formula, "--max-size", 2, "--certificate", "why.json", "--json")
    assert (run.json["primes"], run.json["complete"]) == ([["a"], ["b", "c"]], True)
    assert "no other prime implicant of size 2 or less" in cli("check", "why.json").out
    assert cli(*formula, "--count", "--by-size", "--verify", "--json").json["count_by_size"] == {"1": 1, "2": 1, "3": 2}
    assert cli(*formula, "--count", "--max-size", 0, "--verify", "--json").json["count"] == 0
    assert len(cli(*formula, "--sample", 7, "--seed", 3, "--verify", "--json").json["primes"]) == 7
    model, x = wide_model(300)
    assert fx.count(model.why(x).dual(), max_size=3) == 0


@pytest.mark.parametrize("seed", range(30))
def test_a_certificate_up_to_a_size_fails_once_a_prime_is_dropped(seed, tmp_path):
    document, x = random_model(Random(seed), 6)
    game = read_model(document).why(x)
    most = len(fx.smallest(game := game.dual() if seed % 2 and fx.smallest(game) else game)) + 1
    answer = fx.explain(game, "all", max_size=most, certificate=tmp_path / "why.json")
    certificate = answer.verification.certificate
    assert {*map(frozenset, certificate["primes"])} == {
        p for p in fx.primes(game, engine="exhaustive") if len(p) <= most
    }
    assert not fx.check(certificate | {"primes": certificate["primes"][1:]}).ok


def test_sigma01_of_a_wide_pair_is_that_of_the_solver():
    model, x = wide_model(22, seed=3)
    for game in (claim := model.why(x), claim.dual()):
        assert fx.sufficient_value(game) == fx.sufficient_value(game, engine="milp")


def test_any_engine_may_win_its_turn(monkeypatch):
    steps = plan.steps(Form.FUNCTION, "smallest")
    brief = [
        step._replace(budget=step.budget._replace(amount=10_000)) if step.engine == "sat" else step for step in steps
    ]
    monkeypatch.setattr(plan, "steps", lambda form, query: brief)
    pairs = fx.formula(" & ".join(f"(a{k} | b{k})" for k in range(60)))
    cover = fx.explain(pairs, timeout=60)
    assert (len(cover.rows[0]["prime"]), cover.engine) == (60, "diagram")
    monkeypatch.setattr(limits, "DIAGRAM_LEVELS", 0)
    cover = fx.explain(pairs, timeout=60)
    assert (len(cover.rows[0]["prime"]), cover.engine) == (60, "milp")


def test_a_wide_vote_of_small_weights_agrees_with_the_diagram():
    game = fx.weighted_game({f"p{k}": 1 + k * k % 11 for k in range(70)}, 150)
    for query in fx.count_by_size, fx.deegan_packel, fx.holler, fx.shapley, fx.banzhaf:
        assert query(game, engine="closed") == query(game, engine="diagram")


@pytest.mark.parametrize("seed", range(8))
def test_a_vote_with_long_weights_is_exported_exactly(seed, tmp_path):
    random = Random(seed)
    weights = {f"p{k}": random.randint(1, 3) * 10**30 + random.randint(0, 2**21) for k in range(7)}
    quota = sum(random.sample([*weights.values()], 4)) + seed % 2
    variables = fx.export(fx.weighted_game(weights, quota), tmp_path / "vote.cnf")
    with Solver(bootstrap_with=CNF(from_file=str(tmp_path / "vote.cnf"))) as solver:
        for chosen in definitions.powerset(weights):
            assumed = [int(x) if name in chosen else -int(x) for name, x in variables.items()]
            assert solver.solve(assumed) == (sum(weights[name] for name in chosen) >= quota)


@pytest.mark.parametrize("seed", range(6))
def test_the_estimators_one_label_has_the_greatest_lower_posterior(seed):
    random = np.random.default_rng(seed)
    x, y = pd.DataFrame(random.integers(0, 3, (150, 4))), random.integers(0, 3 + 4 * seed, 150)
    estimator = fx.NaiveCredalClassifier(s=[1, 5, 0.1][seed % 3]).fit(x, y)
    for row, label in zip(x.head(40).to_numpy(), estimator.predict(x), strict=False):
        z = {f"x{i}": v for i, v in enumerate(row)}
        lowers = {c: p.lower for c, p in estimator.model_.posterior(z).items()}
        assert str(label) == max(filter(estimator.model_.predict(z).__contains__, lowers), key=lowers.get)


@pytest.mark.shared
@pytest.mark.parametrize("name", ["car", "zoo", "soybean"])
def test_whole_tables_agree_with_the_solver(name):
    table = fx.read_table(SHARED / "uci" / f"{name}.csv")
    model, step = fx.fit(table, "class", **TALK), len(table) // 25
    rows = fx.explain_rows(model, table if name == "car" else table[::step]).loc[table.index[::step]]
    for x, prime in zip(table.drop(columns="class")[::step].to_dict("records"), rows["explanation"], strict=True):
        assert model.why(x).wins(prime) and len(prime) == len(fx.smallest(model.why(x), engine="milp"))


@pytest.mark.shared
def test_published_counts_and_several_rivals(tmp_path):
    folder = SHARED / "naive-bayes"
    assert fx.count(fx.load(folder / "promoters.json").why(data_row(folder / "promoters.csv"))) == 23_522_467_806
    game = fx.fit(path := SHARED / "uci" / "zoo.csv", "class", **TALK).why(data_row(path, 1))
    assert set(islice(fx.primes(game, engine="branch"), 10**5)) == set(fx.primes(game, engine="milp"))
    fx.export(fx.load(SHARED / "voting" / "eu28-lisbon-2019.json"), tmp_path / "eu.lp")
    assert (tmp_path / "eu.lp").read_text().startswith("\\ exact")


@pytest.mark.parametrize("tiny", [Fraction(1, 10**18), Fraction(1, 10**400)])
def test_a_gain_too_small_for_floats_still_counts(tiny):
    """With a alone the products miss a tie by a hair, which b makes up."""
    half = Fraction(1, 2)
    a = {"u": {"y": "3/4", "z": "1/4"}, "v": {"y": "1/4", "z": "3/4"}}
    b = {
        "u": {"y": half, "z": half},
        "v": {"y": Fraction(1, 4) - tiny, "z": "1/4"},
        "w": {"y": Fraction(1, 4) + tiny, "z": "1/4"},
    }
    game = fx.credal_model({"y": "1/4", "z": "3/4"}, {"a": a, "b": b}).why({"a": "u", "b": "u"}, "y")
    vote = fx.weighted_game({"a": 1, "b": tiny}, 1 + tiny)
    for asked in game, vote:
        assert list(fx.primes(asked, engine="branch")) == [fx.smallest(asked, engine="branch")] == [{"a", "b"}]


def test_a_wide_vote_of_large_weights_gets_close_bounds_and_a_quick_refusal():
    random = Random(0)
    weights = {f"p{k}": random.randrange(10**9) for k in range(100)}
    game = fx.weighted_game(weights, sum(weights.values()) // 2)
    low, high = fx.count_bounds(game)
    assert 2**80 < low < high < 1.01 * low
    with pytest.raises(fx.Unsupported, match="out of reach"):
        fx.count(game)
    assert fx.count(fx.weighted_game({f"p{k}": 2**k for k in range(90)}, 2**89 + 2**88)) == 1
