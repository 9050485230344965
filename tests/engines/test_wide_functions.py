"""Wide formulas and votes, where `auto` must leave the diagram, and the solvers shrink by a tally."""

from itertools import islice, product
from math import comb, prod
from random import Random

import pytest

import formalx as fx
from formalx import engines
from formalx.core.clock import Clock
from tests import definitions


def clauses_of(width, count, seed=1):
    random = Random(seed)
    return [frozenset(f"p{k}" for k in random.sample(range(width), 3)) for _ in range(count)]


def conjunction(clauses):
    return fx.formula(" & ".join(f"({' | '.join(sorted(clause))})" for clause in clauses))


@pytest.mark.parametrize("seed", range(25))
def test_the_solvers_roles_on_nested_gates_are_those_of_the_definition(seed):
    random, names = Random(seed), [*"abcdefg"]
    parts = [[random.sample(names, random.randint(1, 3)) for _ in range(random.randint(1, 3))] for _ in range(3)]
    text = " & ".join(f"({' | '.join(' & '.join(term) for term in part)})" for part in parts)
    game = fx.formula(text).game()
    primes = definitions.primes(game.players, lambda on: all(any({*t} <= {*on} for t in part) for part in parts))
    for asked, expected in (game, primes), (game.dual(), definitions.blockers(game.players, primes)):
        assert sorted(map(sorted, fx.primes(asked, engine="sat"))) == sorted(map(sorted, expected))
        for engine in "sat", "milp":
            assert fx.null_players(asked, engine=engine) == {*game.players}.difference(*expected)
            assert fx.veto_players(asked, engine=engine) == {*game.players}.intersection(*expected)


def test_the_cuts_of_many_sparse_clauses_are_the_clauses():
    clauses = clauses_of(200, 100)
    dual = conjunction(clauses).dual()
    (auto := engines.start("auto", dual, Clock())).one()
    assert auto.name == "sat"
    assert {*fx.primes(dual, timeout=120)} == {*clauses}


def test_a_player_that_only_absorbed_clauses_hold_is_null():
    clauses = clauses_of(300, 150)
    assert fx.null_players(conjunction([*clauses, clauses[0] | {"idle"}]), engine="sat") == {"idle"}


def test_branching_lists_two_weighted_rules_of_many_players():
    random = Random(0)
    weights = {f"p{k}": random.randint(1, 100) for k in range(200)}
    quota = sum(weights.values()) * 2 // 3
    game = fx.voting_game(weights, [([*weights.values()], quota), ([1] * 200, 100)]).game()

    def wins(names):
        return len(names) >= 100 and sum(map(weights.get, names)) >= quota

    (auto := engines.start("auto", game, Clock())).family("stream")
    assert auto.name == "branch"
    for prime in islice(fx.primes(game), 20):
        assert wins(prime) and not any(wins(prime - {name}) for name in prime)


def test_wide_weighted_rules_are_counted_up_to_a_size_without_listing():
    game = fx.voting_game(range(42), [([1, 2, 3] * 14, 43), ([1] * 42, 21)])
    shares = (k for k in product(range(15), repeat=3) if sum(k) == 21 and k[0] + 2 * k[1] + 3 * k[2] >= 43)
    assert fx.count(game, max_size=21, timeout=60) == sum(prod(comb(14, n) for n in k) for k in shares)


def test_a_vote_of_several_chambers_is_listed_by_size():
    game = fx.voting_game(range(48), [([(1 + i % 3) * (i // 6 == j) for i in range(48)], 7) for j in range(8)])
    assert len(next(fx.primes(game, "size", timeout=60))) == 8 * 3
    assert not [*fx.primes(game, max_size=23, timeout=60)]


def test_sparse_clauses_are_listed_by_size_where_the_bounds_of_branching_prune_nothing():
    game = conjunction(clauses := clauses_of(150, 120))
    first = next(fx.primes(game, "size", timeout=120))
    assert all(first & clause for clause in clauses) and len(first) == len(fx.smallest(game, engine="milp"))
