"""The game of the edges that connect two nodes of a graph."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any

from formalx.core.exact import shown
from formalx.core.labels import label
from formalx.errors import InputError
from formalx.functions.function import BooleanFunction
from formalx.functions.games import Body
from formalx.games.circuit import Builder
from formalx.games.graphs import Links
from formalx.games.masks import members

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
    builder = Builder(len(edges))
    links: nx.DiGraph[Any] = nx.DiGraph()
    links.add_nodes_from(graph)

    def link(tail: Hashable, head: Hashable, gate: int) -> None:
        if tail != head and tail != target and head != source:
            others = [links[tail][head]["gate"]] if links.has_edge(tail, head) else []
            links.add_edge(tail, head, gate=builder.any([*others, gate]))

    names = []
    for edge, (tail, head, *key, data) in enumerate(edges, 1):
        ends = ("->" if graph.is_directed() else "-").join([label(tail), label(head)])
        names.append(data.get("name", "#".join([ends, *map(label, key)])))
        link(tail, head, edge)
        if not graph.is_directed():
            link(head, tail, edge)
    # Each inner node gives way to links that pass through it. The least linked goes first, to add few gates.
    inner = {node: place for place, node in enumerate(graph) if node not in (source, target)}

    def through(node: Hashable) -> tuple[int, int, Hashable]:
        return len(links.pred[node]) * len(links.succ[node]), inner[node], node

    waiting = sorted(map(through, inner))
    while waiting:
        if (node := (entry := heappop(waiting))[2]) not in inner or entry != through(node):
            continue
        near = {*links.pred[node], *links.succ[node]}
        for tail, into in links.pred[node].items():
            for head, out in links.succ[node].items():
                link(tail, head, builder.all([into["gate"], out["gate"]]))
        links.remove_node(node)
        del inner[node]
        for other in near & inner.keys():
            heappush(waiting, through(other))
    direct = links[source][target]["gate"] if links.has_edge(source, target) else builder.false
    circuit = builder.finish(builder.true if source == target else direct)
    plain = Links([edge[:2] for edge in edges], graph.is_directed(), source, target)
    body = Body(circuit, definition=partial(_connected, plain), links=plain)
    return BooleanFunction(names, body, "connectivity game")


def _connected(links: Links, mask: int) -> bool:
    import networkx as nx

    graph: nx.Graph[Any] = (nx.DiGraph if links.directed else nx.Graph)([links.edges[edge] for edge in members(mask)])
    graph.add_nodes_from([links.source, links.target])
    return nx.has_path(graph, links.source, links.target)
