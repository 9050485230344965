import math
import random
from fractions import Fraction

import networkx as nx
import pytest

import formalx as fx
from tests import definitions
from tests.agreement import assert_agrees, assert_lists
from tests.support import CUT_SETS, INSTANCES, SHARED, sets

ENGINES = ["diagram", "sat", "milp", "exhaustive"]
PLAYERS = list("abcd")


@pytest.mark.parametrize("engine", [*ENGINES, "scip", "auto"])
def test_the_talks_example(engine):
    function = fx.formula("x1 & (x2 | x3)", ["x1", "x2", "x3", "x4"])
    assert_agrees(function, sets("x1 x2", "x1 x3"), engine)
    assert_agrees(function.dual(), sets("x1", "x2 x3"), engine)
    assert [*fx.sufficient_value(function, engine=engine).values()] == [0.5, 0.5, 0.5, 0]


def test_sufficiency_tells_and_from_or():
    both, either = fx.formula("a & b"), fx.formula("a | b")
    assert fx.shapley(both) == fx.shapley(either) == fx.sufficient_value(both) == {"a": 0.5, "b": 0.5}
    assert fx.sufficient_value(either) == {"a": 1, "b": 1}


@pytest.mark.parametrize("engine", ENGINES)
def test_all_monotone_functions_of_four_variables(engine):
    tables = definitions.monotone_tables(4)
    assert len(tables) == 168
    for table in tables:
        worth = definitions.table_worth(PLAYERS, table)
        function, expected = fx.boolean_function(PLAYERS, worth), definitions.primes(PLAYERS, worth)
        assert_agrees(function, expected, engine)
        assert set(fx.primes(function.dual(), engine=engine)) == definitions.blockers(PLAYERS, expected)
        for value, definition in ((fx.shapley, definitions.shapley), (fx.banzhaf, definitions.banzhaf)):
            assert value(function, engine=engine) == {p: definition(PLAYERS, worth, p) for p in PLAYERS}


@pytest.mark.parametrize("engine", [*ENGINES, "scip"])
def test_random_functions_that_are_not_monotone(engine):
    generator = random.Random(1)
    for _ in range(4 if engine == "scip" else 25):
        table = [1, 0] + [int(generator.random() < 0.6) for _ in range(14)]
        worth = definitions.table_worth(PLAYERS, table)
        function = fx.boolean_function(PLAYERS, worth)
        assert_lists(function, definitions.literal_primes(PLAYERS, worth), engine)
        x = {name: generator.random() < 0.5 for name in PLAYERS}

        def same(z, x=x, worth=worth):
            return worth([n for n in z if z[n]]) == worth([n for n in x if x[n]])

        expected = definitions.forcing_primes(dict.fromkeys(PLAYERS, (False, True)), x, same)
        assert_agrees(function.why(x), expected, engine)
        assert_lists(function.why(x).dual(), definitions.blockers(PLAYERS, expected), engine)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1", sets("")),
        ("false", set()),
        ("a | ~a", sets("")),
        ("a & ~a", set()),
        ("(a & b) | (a & ~b)", sets("a")),
        ("(a & b) | (~a & c)", sets("a b", "~a c", "b c")),
        ("~(~a & ~b)", sets("a", "b")),
        ("atleast(2, a, a, b)", sets("a")),
    ],
)
def test_constants_tautologies_and_consensus(text, expected, engine):
    assert_lists(fx.formula(text), expected, engine)


def test_a_game_that_nobody_wins():
    game = fx.weighted_game({"a": 1, "b": 1}, 3)
    assert (fx.count(game), fx.veto_players(game), fx.null_players(game)) == (0, set(), {"a", "b"})
    for value in (fx.shapley, fx.banzhaf, fx.proportional, fx.prime_shares, fx.sufficient_value):
        assert value(game) == {"a": 0, "b": 0}


@pytest.mark.parametrize("padding", [0, 30])
def test_monotonicity_is_decided(padding):
    rest = "".join(f" | p{i} & q" for i in range(padding))
    assert fx.veto_players(fx.formula(f"z & (a | ~a & b{rest})")) == {"z"}
    with pytest.raises(fx.InputError, match=r"true at \{(.*)\} and false at \{.*b.*\}"):
        fx.shapley(fx.formula(f"a & ~b{rest}"))


def test_a_float_weight_is_the_decimal_that_it_prints_as():
    assert set(fx.primes(fx.weighted_game({"a": 0.1, "b": 0.7, "c": 0.05}, 0.8))) == sets("a b")


def test_power_is_exact_past_68_players():
    game = fx.weighted_game({f"p{i}": 1 for i in range(101)}, 51)
    assert fx.count(game) == math.comb(101, 51)
    assert set(fx.shapley(game).values()) == {Fraction(1, 101)}
    assert set(fx.banzhaf(game).values()) == {Fraction(math.comb(100, 50), 2**100)}


def test_too_many_levels_are_refused_not_crashed_on():
    function = fx.formula(" & ".join(f"x{i}" for i in range(6000)))
    with pytest.raises(fx.Unsupported, match="at most 5,000"):
        fx.count(function, engine="diagram")
    assert len(fx.smallest(function)) == 6000


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph])
@pytest.mark.parametrize("seed", range(6))
def test_primes_of_a_network_are_its_paths_and_blockers_its_cuts(kind, seed):
    generator, graph = random.Random(seed), kind()
    graph.add_nodes_from(range(5))
    for edge in range(9):
        graph.add_edge(generator.randrange(5), generator.randrange(5), name=f"e{edge}")
    paths = {frozenset(graph.edges[e]["name"] for e in path) for path in nx.all_simple_edge_paths(graph, 0, 4)}
    game = fx.connectivity_game(graph, 0, 4)
    assert set(fx.primes(game)) == paths
    assert set(fx.primes(game.dual())) == definitions.blockers(game.players, paths)


def test_the_instances():
    eec, council = fx.load(INSTANCES / "eec-1958.json"), fx.load(INSTANCES / "un-security-council.json")
    assert (fx.count(eec), fx.null_players(eec)) == (4, {"Luxembourg"})
    assert (fx.shapley(eec)["Germany"], fx.banzhaf(eec)["Germany"]) == (Fraction(7, 30), Fraction(5, 16))
    assert (fx.count(council), len(fx.veto_players(council))) == (210, 5)
    assert fx.shapley(council)["China"] == Fraction(421, 2145)
    assert set(fx.sufficient_value(council).values()) == {Fraction(1, 9)}
    assert set(fx.primes(fx.load(INSTANCES / "talk.formula"))) == sets("x1 x2", "x1 x3")
    assert set(fx.primes(fx.load(INSTANCES / "cooling.xml"))) == sets(
        "tank-leak",
        "main-pump spare-pump",
        "grid spare-pump",
        "grid battery",
        "sensor-1 sensor-2",
        "sensor-1 sensor-3",
        "sensor-2 sensor-3",
    )


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "count", "top"),
    [
        ("eec-1958", 4, "7/30"),
        ("un-security-council", 210, "421/2145"),
        ("eu27-nice", 561_820, "636099199/7301221200"),
        ("us-electoral-college-2010", 50_956_741_348_166, "1263781128247751/11457997205775120"),
    ],
)
def test_published_voting_figures(name, count, top):
    game = fx.load(SHARED / "voting" / f"{name}.json")
    assert (fx.count(game), max(fx.shapley(game).values())) == (count, Fraction(top))


@pytest.mark.shared
def test_published_cut_set_counts():
    assert {name: fx.count(fx.load(SHARED / "aralia" / f"{name}.xml")) for name in CUT_SETS} == CUT_SETS
    assert fx.verify(fx.load(SHARED / "aralia" / "chinese.xml"), engines=["diagram", "sat"]).ok


def test_listing_does_not_wait_for_a_huge_diagram():
    """In the order a0 ... a39 b0 ... b39, the diagram of the pairs has 2**40 nodes."""
    firsts, pairs = " & ".join(f"a{i}" for i in range(40)), " | ".join(f"a{i} & b{i}" for i in range(40))
    assert len(list(fx.primes(fx.formula(f"{firsts} | {pairs}"), timeout=120))) == 41
