"""One weighted rule with counts of heads, against the definitions and, where it is wide, against the diagram."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations
from random import Random

import pytest

import formalx as fx
from formalx import engines
from formalx.core.clock import Clock
from formalx.engines.closed import sums
from formalx.queries.searches import simple_game
from tests import definitions


def random_vote(seed, width, heaviest):
    random, names = Random(seed), [f"p{k}" for k in range(width)]
    weights = [1, 2, *(random.randint(1, heaviest) for _ in names[2:])]
    rules = [(weights, random.randint(1, sum(weights))), *(([1] * width, random.randint(1, width)) for _ in "ab")]
    groups = [[[0, 1]], [[0], [1]], [[0, 1], [2]]][seed % 3]

    def wins(on):
        passed = [sum(own[names.index(name)] for name in on) >= quota for own, quota in rules]
        return any(all(passed[number] for number in group) for group in groups)

    return fx.voting_game(names, rules, groups), wins


@pytest.mark.parametrize("dual", [False, True])
@pytest.mark.parametrize("seed", range(45))
def test_every_count_follows_the_definition(seed, dual, monkeypatch):
    monkeypatch.setattr(sums, "_LIMB_BITS", 2)
    monkeypatch.setattr(sums, "_STEPS_BETWEEN_CARRIES", 3)
    vote, passes = random_vote(seed, 8, [3, 9, 40][seed // 3 % 3])
    names, game = vote.players, simple_game(vote, Clock())
    game, wins = (game.dual(), lambda on: not passes({*names} - {*on})) if dual else (game, passes)
    primes = {frozenset(prime) for prime in definitions.primes(names, wins)}
    engine = engines.start("closed", game, Clock(), engines.Settings(short_cuts=False))
    assert fx.count_by_size(game, engine="closed") == Counter(map(len, primes))
    assert engine.primes.occurrences() == (len(primes), [sum(name in prime for prime in primes) for name in names])
    assert engine.primes.occurrences_by_size() == [Counter(len(p) for p in primes if name in p) for name in names]
    assert (least := fx.smallest(game, engine="closed")) in primes and len(least) == min(map(len, primes))
    assert {*fx.veto_players(game, engine="closed")} == frozenset.intersection(*primes)
    for player, prime in engine.easy_primes().items():
        holding = [own for own in primes if names[player] in own]
        assert game.coalition(prime) in holding and prime.bit_count() == min(map(len, holding))
    draws = Counter(fx.sample(game, 200 * len(primes), seed, engine="closed"))
    assert {*draws} == primes and all(130 < times < 270 for times in draws.values())
    sets = [{*on} for size in range(9) for on in combinations(names, size)]
    swings = [[len(on) for on in sets if not wins(on) and wins(on | {name})] for name in names]
    assert engine.power("banzhaf") == [Fraction(len(own), 2**7) for own in swings]
    assert engine.power("shapley") == [sum(Fraction(1, 8 * math.comb(7, size)) for size in own) for own in swings]


@pytest.mark.parametrize("seed", range(3))
def test_counts_past_one_limb_are_those_of_the_diagram(seed):
    vote, wins = random_vote(seed, 66, 4)
    for query in fx.count_by_size, fx.deegan_packel, fx.prime_shares, fx.banzhaf:
        assert query(vote, engine="closed") == query(vote, engine="diagram")
    for prime in fx.sample(vote, 20, engine="closed"):
        assert wins(prime) and not any(wins(prime - {name}) for name in prime)
    game = simple_game(vote.with_probabilities(dict.fromkeys(vote.players, "2/7")), Clock())
    assert engines.start("closed", game, Clock()).chance(True) == engines.start("diagram", game, Clock()).chance(True)


def test_unequal_chances_and_lists_go_to_other_engines():
    names = [f"p{k}" for k in range(32)]
    vote = fx.voting_game(names, [([40] + [1] * 31, 41), ([1] * 32, 31)])
    chances = dict.fromkeys(names, "1/2") | {"p0": "1/3"}
    assert fx.probability(vote, chances) == Fraction(1, 3) * Fraction(32, 2**31)
    assert len([*fx.primes(vote)]) == fx.count(vote) == 31
    with pytest.raises(fx.Unsupported, match="does not list"):
        fx.primes(vote, engine="closed")


def test_a_vote_of_two_hundred_is_counted_without_a_diagram():
    names = [f"p{k}" for k in range(200)]
    vote = fx.voting_game(names, [([3] * 100 + [1] * 100, 220), ([1] * 200, 100)])
    ways = {(big, small): math.comb(100, big) * math.comb(100, small) for big in range(101) for small in range(101)}
    winning = {(big, small) for big, small in ways if 3 * big + small >= 220 and big + small >= 100}
    minimal = [(big, small) for big, small in winning if not {(big - 1, small), (big, small - 1)} & winning]
    assert fx.count(vote, timeout=60) == sum(map(ways.get, minimal))
    assert fx.probability(vote, dict.fromkeys(names, 0.5), timeout=60) == Fraction(sum(map(ways.get, winning)), 2**200)


@pytest.mark.parametrize("unit", [1, 10**9])
def test_a_verification_takes_the_counts_that_the_closed_form_gives(unit):
    rules = [([4 * unit + 1, 3 * unit, 2 * unit, unit, 1], 6 * unit), ([1] * 5, 3)]
    report = fx.verify(fx.voting_game([*"abcde"], rules))
    assert report.ok and "does not list" in report.engines["closed"].detail
