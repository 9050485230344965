import random
from fractions import Fraction

import numpy as np
import pytest

import formalx as fx
from tests import definitions
from tests.support import INSTANCES, X, sets

BASES = ["proportional", "shapley", "banzhaf"]
TALK = fx.load(INSTANCES / "talk-game.json")


def random_game(seed, monotone):
    generator = random.Random(seed)
    players = list("abcde")[: generator.randint(1, 5)]
    unit = generator.choice([1, Fraction(1, 7), 10**30])
    table = [generator.choice([0, 0, 0, 1, 2, 3] + [-2] * (not monotone)) * unit for _ in range(2 ** len(players))]
    if monotone:
        table[0] = 0
        table = [unit + max(table[t] for t in range(s + 1) if t & s == t) for s in range(len(table))]
    return players, table


def test_the_worked_example():
    sigma = fx.sufficient_value(TALK, "proportional")
    assert sigma == {"1": 3, "2": 2, "3": 2}
    assert [fx.optimal_coalitions(TALK, p, "proportional") for p in "123"] == [[{"1"}], [{"2", "3"}], [{"2", "3"}]]
    assert sigma.coalitions == {"1": {"1"}, "2": {"2", "3"}, "3": {"2", "3"}}


def test_the_talks_table_of_restricted_games():
    """The talk has 9/4 for player 1 in {1, 3}; our operator gives 3. The other eleven cells are the talk's."""
    table = {"123": [3, 2, 2], "12": [3, 1], "13": [3, 1], "23": [2, 2], "1": [3], "2": [1], "3": [1]}
    for names, expected in table.items():
        sigma = fx.sufficient_value(fx.restricted_game(TALK, list(names)), "proportional")
        assert [sigma[name] for name in names] == expected


@pytest.mark.parametrize("base", BASES)
def test_the_fast_computation_matches_the_naive_one(base):
    for seed in range(60):
        players, table = random_game(seed, monotone=base == "proportional" or seed % 2)
        game, worth, value = (
            fx.Game.from_table(players, table),
            definitions.table_worth(players, table),
            getattr(definitions, base),
        )
        floats = fx.Game.from_table(players, [float(x) for x in table])
        assert getattr(fx, base)(game) == {p: value(players, worth, p) for p in players}
        sigma, rough = fx.sufficient_value(game, base), fx.sufficient_value(floats, base)
        for player in players:
            best, optimal = definitions.sufficient(players, worth, player, value)
            assert (type(sigma[player]), sigma[player]) == (Fraction, best)
            assert rough[player] == pytest.approx(float(best), abs=1e-12 * max(map(abs, table)))
            assert (
                set(fx.optimal_coalitions(game, player, base))
                == set(fx.optimal_coalitions(floats, player, base))
                == optimal
            )
            assert sigma.coalitions[player] in optimal
            assert fx.find_optimal_coalition(game, player, base) in optimal


@pytest.mark.parametrize("base", BASES)
def test_the_lemma_on_optimal_coalitions(base):
    for seed in range(15):
        players, table = random_game(seed, monotone=True)
        game, player = fx.Game.from_table(players, table), players[0]
        sigma = fx.sufficient_value(game, base)[player]
        keeping = [
            t
            for t in definitions.powerset(players)
            if player in t and fx.sufficient_value(fx.restricted_game(game, t), base)[player] == sigma
        ]
        worth = definitions.table_worth(players, table)
        assert (
            definitions.minimal(keeping)
            == definitions.sufficient(players, worth, player, getattr(definitions, base))[1]
        )


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_sigma_over_proportional_division_is_sigma01(width):
    players = list("abcd")[:width]
    for table in definitions.monotone_tables(width):
        primes = definitions.primes(players, definitions.table_worth(players, table))
        sigma01 = {p: max((Fraction(1, len(s)) for s in primes if p in s), default=0) for p in players}
        game = fx.Game.from_table(players, table)
        assert fx.sufficient_value(game, "proportional") == fx.sufficient_value(game) == sigma01
        assert fx.optimal_coalitions(game, "a", "proportional") == fx.optimal_coalitions(game, "a")


def test_sigma_over_shapley_differs_from_sigma01():
    game = fx.formula("a & (b | c)")
    assert (fx.sufficient_value(game, "shapley")["a"], fx.sufficient_value(game)["a"]) == (
        Fraction(2, 3),
        Fraction(1, 2),
    )


def test_a_value_of_the_users_own():
    def equal_split(game):
        return dict.fromkeys(game.players, game.worth(game.players) / len(game.players))

    assert fx.sufficient_value(TALK, equal_split) == {"1": 3, "2": 2, "3": 2}
    assert set(fx.optimal_coalitions(TALK, "2", equal_split)) == sets("1 2", "2 3")
    assert fx.sufficient_value(TALK, lambda game: fx.banzhaf(game)) == fx.sufficient_value(TALK, fx.banzhaf)
    with pytest.raises(fx.InputError, match="every player"):
        fx.sufficient_value(TALK, lambda game: {})


@pytest.mark.parametrize("base", BASES)
def test_rounding_decides_no_tie(base):
    worths = {"a": 0.1, "b": 0.2, "c": 0.3, "d": 0.0}
    game = fx.Game(worths, lambda names: sum(worths[name] for name in sorted(names)))
    assert [fx.optimal_coalitions(game, name, base) for name in "abc"] == [[{"a"}], [{"b"}], [{"c"}]]
    assert fx.sufficient_value(game, base)["d"] == getattr(fx, base)(game)["d"] == 0
    exact = fx.polynomial("a + b + 1e-40*a*b")
    assert fx.optimal_coalitions(exact, "a", base) == [{"a", "b"}]


def test_twenty_players_stay_exact():
    names = [f"p{i}" for i in range(20)]
    game = fx.Game.from_table(names, np.bitwise_count(np.arange(2**20)).astype(np.int64) ** 2)
    assert set(fx.sufficient_value(game, "shapley").values()) == {20}


def test_the_zero_rule_jumps():
    near, zero = (fx.sufficient_value(fx.polynomial(f"{a}*a + 10*b*c"), "proportional") for a in (0.001, 0))
    assert (near, zero) == ({"a": Fraction("10.001"), "b": 5, "c": 5}, {"a": 0, "b": 5, "c": 5})


def test_proportional_division_refuses_a_breach_and_the_cover_mends_it():
    game = fx.polynomial("2*a + b - 3*a*b")
    with pytest.raises(fx.InputError, match=r"\{b\} is worth 1 and \{a, b\} is worth 0.*another base.*monotone cover"):
        fx.sufficient_value(game, "proportional")
    assert fx.proportional(game.monotone_cover()) == {"a": Fraction(4, 3), "b": Fraction(2, 3)}
    with pytest.raises(fx.InputError, match="needs a base"):
        fx.sufficient_value(game)


def test_wide_simple_games_need_no_table():
    game = fx.weighted_game({"big": 60} | {f"p{i}": 1 for i in range(80)}, 62)
    assert (
        set(fx.sufficient_value(game).values())
        == set(fx.sufficient_value(game, "proportional").values())
        == {Fraction(1, 3)}
    )
    assert len(fx.optimal_coalitions(game, "p0")) == 79


def test_values_of_a_claim(animals):
    assert fx.shapley(animals.why(X, "dog", "horse")) == {
        "ears": Fraction(2, 3),
        "tail": Fraction(1, 6),
        "hair": Fraction(1, 6),
    }


def failing(game, value):
    return {name for name, verdict in fx.check_axioms(game, value).items() if not verdict.holds}


def test_sigma01_is_sufficient_on_every_small_game():
    for table in definitions.monotone_tables(4)[:-1]:
        assert failing(fx.Game.from_table(["a", "b", "c", "d"], table), "sufficient") <= {"efficiency"}


@pytest.mark.parametrize("base", BASES)
def test_the_inherited_properties(base):
    allowed = {"efficiency", "super efficiency"} if base == "banzhaf" else {"efficiency"}
    for seed in range(40):
        failed = failing(fx.Game.from_table(*random_game(seed, monotone=True)), f"sufficient-{base}")
        assert {name for name in failed if not name.startswith("sufficiency")} <= allowed


def test_every_property_can_fail_with_a_counterexample():
    verdicts = fx.check_axioms(fx.formula("a | b"), "shapley")
    assert str(verdicts["sufficiency (ii)a"]) == "fails: a gets 1/2, but wins alone"
    assert str(verdicts["subset dominance"]) == "fails: a gets 1 in {a}, but 1/2 in {a, b}"
    assert failing(fx.formula("a | b"), "shapley") == {"sufficiency (ii)a", "essential singleton", "subset dominance"}

    def by_place(game):
        return {name: Fraction(place, 100) for place, name in enumerate(game.players)}

    assert failing(fx.formula("a & (b | c)", list("abcd")), by_place) == {
        "sufficiency (i)",
        "sufficiency (ii)b",
        "sufficiency (iii)",
        "null player",
        "efficiency",
        "super efficiency",
        "equal treatment",
    }


def test_a_wide_game_says_what_was_not_checked():
    verdicts = fx.check_axioms(fx.weighted_game({f"p{i}": 1 + i % 3 for i in range(40)}, 41), "sufficient")
    assert (verdicts["sufficiency (iii)"].holds, verdicts["equal treatment"].holds) == (True, None)


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize(("kind", "offset"), [(np.float32, 0), (np.float32, 50), (float, 1e8)])
def test_the_tolerance_follows_the_precision_of_the_worths(base, kind, offset):
    worths = {"a": kind(0.1), "b": kind(0.2), "c": kind(0.3)}
    game = fx.Game(worths, lambda names: sum((worths[name] for name in sorted(names)), kind(offset)))
    assert [fx.optimal_coalitions(game, name, base) for name in "abc"] == [[{"a"}], [{"b"}], [{"c"}]]
    assert [fx.find_optimal_coalition(game, name, base) for name in "abc"] == [{"a"}, {"b"}, {"c"}]
    assert failing(game, base) == set()


def test_a_large_constant_hides_no_breach():
    assert not fx.Game.from_table(["a", "b"], [1e8, 1e8 + 1, 1e8 + 0.05, 1e8 + 0.95]).is_monotone()


def test_extreme_floats_are_right_or_refused():
    assert fx.proportional(fx.Game.from_table(["a", "b"], [0, 1e-170, 1e-170, 2e-170])) == {"a": 1e-170, "b": 1e-170}
    for worths in ([0, 1.7e308], [0.5, 10**400]):
        with pytest.raises(fx.InputError, match="finite number below"):
            fx.Game.from_table(["a"], worths)
