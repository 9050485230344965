"""The `paths` engine, against the definition of a connectivity game."""

from fractions import Fraction
from itertools import islice
from random import Random

import networkx as nx
import pytest

import formalx as fx
from formalx.games.graphs import Links
from tests import definitions
from tests.agreement import assert_agrees, assert_lists, assert_smallest


@pytest.mark.parametrize("seed", range(60))
def test_paths_and_cuts_of_random_multigraphs(seed):
    random, directed = Random(seed), seed % 2
    edges = {f"e{k}": (random.randrange(5), random.randrange(5)) for k in range(random.randint(1, 9))}
    graph, target = nx.empty_graph(5, nx.MultiDiGraph if directed else nx.MultiGraph), 4 * (seed > 1)
    graph.add_edges_from((*ends, {"name": name}) for name, ends in edges.items())

    def connects(names):
        arcs, reached = [arc for n in names for arc in (edges[n], edges[n][::-1])[: 2 - directed]], {0}
        for _ in range(5):
            reached |= {head for tail, head in arcs if tail in reached}
        return target in reached

    game, paths = fx.connectivity_game(graph, 0, target), definitions.primes(edges, connects)
    (assert_lists if directed else assert_agrees)(game, paths, "paths")
    for asked, primes in (game, paths), (game.dual(), definitions.blockers(edges, paths)):
        assert_lists(asked, primes, "paths")
        assert fx.null_players(asked) == {*edges}.difference(*primes)
        costs = {name: random.randint(1, 4) * 10**20 + random.randint(0, 1) for name in edges}
        assert_smallest(asked, primes, "paths", costs, without=random.sample([*edges], seed % 3 % len(edges)))
        assert_smallest(asked, primes, "auto", costs, containing="e0")
        assert fx.veto_players(asked, engine="paths") == {e for e in edges if primes and all(e in p for p in primes)}
    assert fx.verify(game).engines["paths"].status == "agreed"


def test_a_large_grid():
    game = fx.connectivity_game(nx.grid_2d_graph(12, 12), (0, 0), (11, 11))
    assert (len(fx.smallest(game)), len(fx.smallest(game.dual())), fx.veto_players(game)) == (22, 2, set())
    assert len(fx.smallest(game, containing=game.players[100])) == 22
    assert (fx.null_players(game), {*fx.sufficient_value(game).values()}) == (set(), {Fraction(1, 22)})
    assert [len(cut) for cut in islice(fx.primes(game.dual(), "size"), 3)] == [2, 2, 3]


def test_searches_in_a_well_linked_graph_build_no_circuit(monkeypatch):
    monkeypatch.delattr(Links, "circuit")
    graph = nx.lollipop_graph(40, 3)
    game = fx.connectivity_game(graph, 0, 42)
    tail = {"39-40", "40-41", "41-42"}
    assert fx.smallest(game) == next(fx.primes(game)) == {"0-39", *tail}
    assert (fx.veto_players(game), fx.null_players(game)) == (tail, set())
    assert fx.smallest(game.dual()) < tail
    sigma = fx.sufficient_value(game)
    assert [1 / sigma[edge] for edge in ("0-39", "0-1", "1-2")] == [4, 5, 6]
    assert sigma.coalitions["0-1"] == {"0-1", "1-39", *tail}


def test_the_circuit_is_built_under_the_timeout():
    with pytest.raises(fx.Timeout):
        fx.count(fx.connectivity_game(nx.complete_graph(400), 0, 1), timeout=0.3)


@pytest.mark.parametrize("seed", range(30))
def test_paths_through_each_edge_are_the_cheapest_of_all_simple_paths(seed):
    random, graph = Random(seed), nx.gnm_random_graph(12, 19, seed)
    game = fx.connectivity_game(graph, 0, 1)
    paths = [{"{}-{}".format(*sorted(edge)) for edge in path} for path in nx.all_simple_edge_paths(graph, 0, 1)]
    costs, sigma = {edge: random.randint(1, 9) for edge in game.players}, fx.sufficient_value(game, engine="paths")
    for edge in game.players:
        holding = [path for path in paths if edge in path]
        assert_smallest(game, [*map(frozenset, paths)], "paths", costs, containing=edge)
        assert sigma[edge] == max((Fraction(1, len(path)) for path in holding), default=0)
        assert sigma.coalitions[edge] in (holding or [{edge}])
        assert not holding or len(sigma.coalitions[edge]) == 1 / sigma[edge]


@pytest.mark.parametrize("directed", [False, True])
def test_lists_and_sigma_of_larger_graphs_are_those_of_the_diagram(directed):
    for seed in range(6):
        game = fx.connectivity_game(nx.gnm_random_graph(9, 18 + 8 * directed, seed, directed), 0, 1)
        for asked in game, game.dual():
            assert_lists(asked, set(fx.primes(asked, engine="diagram")), "paths")
        assert directed or fx.sufficient_value(game, engine="paths") == fx.sufficient_value(game, engine="diagram")
