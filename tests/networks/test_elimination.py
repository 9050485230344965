"""Each way in which `elimination` finds a cheapest set, against the definition and the MILP."""

from random import Random

import pytest

import formalx as fx
from formalx.core import warming
from formalx.core.clock import Clock
from formalx.engines.base import Objective
from formalx.engines.elimination import cheapest, engine
from formalx.games.factors import Factors
from formalx.games.simple import Form
from formalx.models.networks.cases import random_model
from formalx.models.networks.model import read_model
from formalx.oracles.factors import least, search
from formalx.oracles.factors.idle import idle_players
from tests.agreement import assert_agrees, assert_lists, assert_smallest
from tests.benchmarks.sweep import fitted, table


def small_games(seeds):
    for seed in seeds:
        random = Random(seed)
        document, x = random_model(random, random.randint(3, 9))
        claim = read_model(document).why(x)
        for game in (claim, claim.dual()) if claim.form is Form.NETWORK else ():
            yield random, game, set(fx.primes(game, engine="exhaustive"))


@pytest.mark.parametrize("unpriced", [10**6, 0])
def test_fronts_give_a_cheapest_prime(monkeypatch, unpriced):
    monkeypatch.setattr(engine.Elimination, "few", 0)
    monkeypatch.setattr(cheapest.Cheapest, "unpriced", unpriced)
    for random, game, primes in small_games(range(100)):
        assert_smallest(game, primes, "elimination")
        for dearest in 3, 10**9:
            costs = {name: random.randint(1, dearest) for name in game.players}
            assert_smallest(game, primes, "elimination", costs, without=game.players[: random.randint(0, 2)])


@pytest.mark.parametrize("searches", [4, 500])
def test_fronts_start_a_list_by_size_and_find_a_required_player(monkeypatch, searches):
    monkeypatch.setattr(engine, "_BRANCHED", searches)
    monkeypatch.setattr(engine.Elimination, "narrow", 0)
    for _, game, primes in small_games(range(130, 160)):
        assert_agrees(game, primes, "elimination")


@pytest.mark.parametrize("boxes", [0, 300])
def test_a_naive_models_prediction_of_several_classes(monkeypatch, boxes):
    monkeypatch.setattr(search, "_BOXES", boxes)
    x, y = table(120, 6, 5, False)
    model = fitted(x, y, s=2)
    rows = [z for _, z in x[:30].iterrows() if 1 < len(model.predict(z)) < 5]
    assert len(rows) > 5
    for claim in [*map(model.why, rows[:8]), model.why_not(rows[0], 0)]:
        for game in claim, claim.dual():
            primes = set(fx.primes(game, engine="exhaustive"))
            assert_lists(game, primes, "elimination")
            assert set(fx.primes(game)) == primes


@pytest.mark.parametrize("budget", [0, 10**18])
def test_without_a_table_python_and_numba_list_the_same(monkeypatch, budget):
    monkeypatch.setattr(engine, "_TABLE", 0)
    monkeypatch.setattr(warming, "_BUDGET", budget)
    for loop in least._refresh, least._trace:
        monkeypatch.setattr(loop, "_compiled", None)
    for _, game, primes in small_games(range(100, 130)):
        assert_lists(game, primes, "elimination")


@pytest.mark.parametrize("classes", [2, 4])
def test_priced_fronts_agree_with_the_milp_on_a_wide_model(monkeypatch, classes):
    monkeypatch.setattr(cheapest.Cheapest, "unpriced", 0)
    x, y = table(1500, 26, classes, False)
    model, costs = fitted(x, y, structure="tan"), {name: 1 + k * 7 % 5 for k, name in enumerate(x)}
    for row in range(3):
        game = model.why(x.iloc[row])
        ours, theirs = (fx.smallest(game, costs, engine=name) for name in ("elimination", "milp"))
        assert game.wins(ours)
        assert sum(map(costs.get, ours)) == sum(map(costs.get, theirs))


def test_a_long_list_goes_on_from_the_table():
    x, y = table(2000, 20, 2, False)
    game = fitted(x, y, structure="tan").why(x.iloc[1])
    primes = list(fx.primes(game))
    assert len(primes) == len(set(primes)) == fx.count(game) > 200
    assert all(game.wins(prime) and not any(game.wins(prime - {name}) for name in prime) for prime in primes)


def test_dead_values_show_null_features_that_their_neighbours_hide():
    x, y = table(2000, 14, 2, False)
    model, idle, null = fitted(x, y, structure="tan"), 0, 0
    for game in map(model.why, (x.iloc[row] for row in range(12))):
        primes = set(fx.primes(game, engine="elimination"))
        found = {game.players[i] for i in idle_players(game.description(Factors, Clock()), Clock())}
        assert not any(found & prime for prime in primes)
        idle, null = idle + len(found), null + len({*game.players}.difference(*primes))
    assert idle > 0.7 * null > 0


def test_a_prime_that_is_found_by_its_players_context_is_a_smallest_that_holds_it(monkeypatch):
    """The wider games' primes come from the table of all coalitions, which shares nothing with that search."""
    monkeypatch.setattr(engine, "_FIRST_SWAPS", 0)
    x, y = table(400, 16, 2, False)
    model, costlier = fitted(x, y, structure="tan"), 0
    games = [model.why(x.iloc[row].drop(["f4"] * (row % 2))) for row in range(30)]
    cases = [(game, fx.primes(game)) for game in games if len(game.classes) == 1]
    for game, listed in cases + [(game, primes) for _, game, primes in small_games(range(160, 200))]:
        primes, working = [*map(game.mask, listed)], engine.Elimination("elimination", game, Clock())
        for player in range(working.width):
            sizes = [prime.bit_count() for prime in primes if prime >> player & 1]
            if found := working._near_cheapest(Objective(containing=player), player):
                assert found in primes and found >> player & 1 and found.bit_count() == min(sizes)
                costlier += min(sizes) > 1 + min(map(int.bit_count, primes))
    assert costlier  # no swaps in a cheapest winner give such a one
