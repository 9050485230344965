"""The `paths` engine, against the definition of a connectivity game."""

from random import Random

import networkx as nx
import pytest

import formalx as fx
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
        costs = {name: random.randint(1, 4) * 10**20 + random.randint(0, 1) for name in edges}
        assert_smallest(asked, primes, "paths", costs, without=random.sample([*edges], seed % 3 % len(edges)))
        assert_smallest(asked, primes, "auto", costs, containing="e0")
        assert fx.veto_players(asked, engine="paths") == {e for e in edges if primes and all(e in p for p in primes)}
    assert fx.verify(game).engines["paths"].status == "agreed"


def test_a_large_grid():
    game = fx.connectivity_game(nx.grid_2d_graph(12, 12), (0, 0), (11, 11))
    assert (len(fx.smallest(game)), len(fx.smallest(game.dual())), fx.veto_players(game)) == (22, 2, set())
    assert len(fx.smallest(game, containing=game.players[100])) == 22
    with pytest.raises(fx.Unsupported, match="does not list cuts"):
        fx.primes(game.dual(), engine="paths")


def test_the_verifier_says_that_cuts_are_not_listed():
    outcome = fx.verify(fx.connectivity_game(nx.cycle_graph(4), 0, 2).dual()).engines["paths"]
    assert (outcome.status, outcome.detail) == ("skipped", "smallest has 2; does not list cuts; use diagram or sat")
