"""Checks every query of one engine against a known family of primes."""

from fractions import Fraction

import pytest

import formalx as fx


def assert_lists(game, expected, engine):
    found = list(fx.primes(game, engine=engine))
    assert (len(found), set(found)) == (len(expected), expected)
    ordered = list(fx.primes(game, order="size", engine=engine))
    assert set(ordered) == expected
    assert [*map(len, ordered)] == sorted(map(len, expected))
    assert fx.count(game, engine=engine) == len(expected)
    assert_smallest(game, expected, engine)


def assert_smallest(game, expected, engine, costs=None, **objective):
    def cost(prime):
        return sum((costs or {}).get(name, 1) for name in prime)

    allowed = [
        p for p in expected if p.isdisjoint(objective.get("without", ())) and objective.get("containing") in {None, *p}
    ]
    if not allowed:
        with pytest.raises(fx.ClaimError):
            fx.smallest(game, costs, engine=engine, **objective)
    else:
        found = fx.smallest(game, costs, engine=engine, **objective)
        assert found in allowed
        assert cost(found) == min(map(cost, allowed))


def assert_agrees(game, expected, engine):
    assert_lists(game, expected, engine)
    players = game.players
    holding = {name: [len(prime) for prime in expected if name in prime] for name in players}
    assert fx.veto_players(game, engine=engine) == {p for p in players if expected and len(holding[p]) == len(expected)}
    assert fx.prime_shares(game, engine=engine) == {p: Fraction(len(holding[p]), len(expected) or 1) for p in players}
    assert_smallest(game, expected, engine, without=players[:1])
    if engine != "closed" and players:
        assert fx.null_players(game, engine=engine) == {p for p in players if not holding[p]}
        sigma = {p: Fraction(1, min(holding[p])) if holding[p] else 0 for p in players}
        assert fx.sufficient_value(game, engine=engine) == sigma
        costs = {name: 1 + Fraction(place * 7 % 5, 10**14) for place, name in enumerate(players)}
        assert_smallest(game, expected, engine, costs)
        assert_smallest(game, expected, engine, {players[0]: 3}, containing=players[-1])
