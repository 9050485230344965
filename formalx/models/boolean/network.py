"""The game of the edges that connect two nodes of a graph."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from formalx.core.exact import shown
from formalx.core.labels import label
from formalx.errors import InputError
from formalx.functions.function import BooleanFunction
from formalx.functions.games import Body
from formalx.games.graphs import Links

if TYPE_CHECKING:
    import networkx as nx


def connectivity_game(graph: nx.Graph[Any], source: Hashable, target: Hashable) -> BooleanFunction:
    """The game won by the sets of edges that lead from source to target.

    Its primes are the simple paths, and its dual's are the minimal cuts. An edge is called by its `name`
    attribute, or else "u-v" ("u->v" if directed), with "#key" added in a multigraph.

    >>> import networkx as nx
    >>> sorted(map(sorted, fx.primes(fx.connectivity_game(nx.cycle_graph(4), 0, 2))))
    [['0-1', '1-2'], ['0-3', '2-3']]
    """
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise InputError(f"expected a networkx graph, not {shown(graph)}")
    for node in (source, target):
        if node not in graph:
            raise InputError(f"the graph has no node {shown(node)}")
    edges = list(graph.edges(data=True, keys=True) if isinstance(graph, nx.MultiGraph) else graph.edges(data=True))
    names = []
    for tail, head, *key, data in edges:
        joining = ("->" if graph.is_directed() else "-").join([label(tail), label(head)])
        names.append(data.get("name", "#".join([joining, *map(label, key)])))
    place = {node: k for k, node in enumerate(graph)}
    pairs = [(place[tail], place[head]) for tail, head, *_ in edges]
    links = Links(pairs, graph.is_directed(), place[source], place[target])
    nodes = {node: label(node) for node in graph}
    nodes = nodes if len({*nodes.values()}) == len(nodes) else {node: str(k) for node, k in place.items()}
    written = {"format": "formalx/graph", "version": 1, "directed": graph.is_directed(), "source": nodes[source]}
    ends = {label(name): [nodes[tail], nodes[head]] for name, (tail, head, *_) in zip(names, edges, strict=True)}
    return BooleanFunction(names, Body(links, written | {"target": nodes[target], "edges": ends}), "connectivity game")
