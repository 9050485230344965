"""Pictures. Each function draws on the axes given, or on new ones, and returns them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, islice
from textwrap import fill
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from formalx.core.text import fixing
from formalx.engines.closed.inequality import terms
from formalx.errors import InputError
from formalx.games.claims import Claim
from formalx.queries import searches
from formalx.report.pictures import MOST_ROWS, lettered, literal

if TYPE_CHECKING:
    import pandas as pd

    from formalx.classifiers.base import Classifier
    from formalx.domains.schema import Observation

STRONG, FAINT = "#1f5fa8", "#b9c2cc"


def axes_for(ax: Axes | None) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label_rows(ax: Axes, names: Sequence[str]) -> None:
    """Rows past `MOST_ROWS` lie outside the picture, which then says so."""
    shown = names[:MOST_ROWS]
    ax.set_yticks(range(len(shown)), [*map(literal, shown)])
    ax.set_ylim(max(1, len(shown)) - (0.5 if names[MOST_ROWS:] else 0.4), -0.6)
    if names[MOST_ROWS:]:
        ax.set_ylabel(f"only the first {MOST_ROWS} of {len(names):,} rows")
    lettered(ax)


def plot_gains(game: Claim, ax: Axes | None = None) -> Axes:
    """The gains of one pair, largest first, climbing from C to the threshold. A smallest explanation is dark.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> x = {"ears": "long", "tail": "short", "hair": "long"}
    >>> fx.plot_gains(model.why(x, "dog", over="horse")).figure.savefig("plot.png")
    """
    numbers = terms(game)
    if not all(map(math.isfinite, [numbers.C, *numbers.G.values()])):
        raise InputError("a probability of zero makes C or a gain infinite, so the climb cannot be drawn")
    ax, needed = axes_for(ax), searches.smallest(game)
    order = sorted(numbers.G, key=lambda name: (name not in needed, -numbers.G[name]))
    gains, observed = [numbers.G[name] for name in order], game.observation
    starts = [*accumulate(gains, initial=numbers.C)][:-1]
    ax.barh(range(len(order)), gains, left=starts, color=[STRONG if name in needed else FAINT for name in order])
    ax.axvline(0, color="black", linewidth=1)
    ax.use_sticky_edges = False
    label_rows(ax, [fixing(name, observed[name]) for name in order])
    ax.set_xlabel(f"C = {numbers.C:.2f} plus the gains so far (log10); the claim is forced from 0")
    return ax


def plot_posterior(model: Classifier, x: Observation, ax: Axes | None = None) -> Axes:
    """Each class's posterior interval. The classes that remain possible are dark.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> x = {"ears": "long", "tail": "short", "hair": "long"}
    >>> fx.plot_posterior(model, x).figure.savefig("plot.png")
    """
    if not (posterior := model.posterior_at(model.schema.point(x))):
        raise InputError(f"this {model.title} has no posterior intervals")
    ax, kept = axes_for(ax), model.predict(x)
    rows = [*zip(model.classes, posterior, strict=True)]
    if rows[MOST_ROWS:]:  # the picture is to keep the likeliest
        rows.sort(key=lambda row: -max(row[1] or [0]))
    for row, (name, bounds) in enumerate(rows):
        if bounds is not None:
            colour = STRONG if name in kept else FAINT
            ax.plot(
                [*map(float, bounds)],
                [row, row],
                color=colour,
                linewidth=5,
                marker="|",
                markersize=12,
                solid_capstyle="butt",
            )
    label_rows(ax, [name for name, _ in rows])
    ax.set(xlim=(-0.02, 1.02), xlabel="posterior probability")
    return ax


def plot_dominance(model: Classifier, x: Observation, ax: Axes | None = None) -> Axes:
    """The order among the classes, one per row. Arrows lead from a class to those that it dominates.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> x = {"ears": "long", "tail": "short", "hair": "long"}
    >>> fx.plot_dominance(model, x).figure.savefig("plot.png")
    """
    ax, graph = axes_for(ax), nx.transitive_reduction(model.dominance(x))
    layers = [sorted(layer, key=model.classes.index) for layer in nx.topological_generations(graph)]
    depths = {name: depth for depth, layer in enumerate(layers) for name in layer}
    places = {name: (depth, row) for row, (name, depth) in enumerate(depths.items())}
    arrow = {"arrowstyle": "-|>", "color": "#7d8791", "shrinkA": 5, "shrinkB": 5, "linewidth": 0.8}
    for winner, loser in graph.edges:
        ax.annotate("", places[loser], places[winner], arrowprops=arrow, zorder=2)
    colours = [FAINT if depth else STRONG for depth in depths.values()]
    ax.scatter([*depths.values()], range(len(depths)), s=80, c=colours, zorder=3)
    label_rows(ax, [*depths])
    ax.set(xlim=(-0.3, len(layers) - 0.7), xticks=[], xlabel="arrows lead to dominated classes", axisbelow=True)
    ax.grid(axis="y", color="#e8ecf0")
    return ax


def plot_network(game: Claim, prime: Iterable[object] | None = None, ax: Axes | None = None) -> Axes:
    """The variables that a network's claim rests on, one per row, with a prime marked: by default a smallest.

    >>> fx.plot_network(fx.load("instances/flu.json").why({"fever": "yes", "chills": "yes"})).figure.savefig("plot.png")
    """
    if not isinstance(game, Claim) or (graph := game.model.graph(game.x)) is None:
        raise InputError("plot_network needs a claim about a network, as its why returns")
    marked, seen = game.coalition(game.mask(searches.smallest(game) if prime is None else prime)), game.at
    ax, (target,) = axes_for(ax), (name for name in graph if name not in game.model.features)
    if hub := graph.out_degree(target) == len(graph) - 1 > 8:
        graph.remove_edges_from([*graph.out_edges(target)])
    depths = {name: depth for depth, layer in enumerate(nx.topological_generations(graph)) for name in layer}
    order = (
        [*nx.dfs_postorder_nodes(graph.reverse())] if max(dict(graph.in_degree).values()) > 1 else [*_outline(graph)]
    )
    places = {name: (depths[name], row) for row, name in enumerate(order)}
    arrow = {"arrowstyle": "-|>", "color": "#7d8791", "shrinkA": 5, "shrinkB": 5, "linewidth": 0.8}
    for parent, child in graph.edges:
        ax.annotate("", places[child], places[parent], arrowprops=arrow | {"connectionstyle": "arc3,rad=0.1"}, zorder=2)
    roles = {
        "class": ([target], "#c77700", "s"),
        "marked set": ([name for name in order if name in marked], STRONG, "o"),
        "observed": ([name for name in order if name in seen and name not in marked], FAINT, "o"),
        "missing": ([name for name in order if name not in seen and name != target], "white", "o"),
    }
    for role, (names, colour, shape) in roles.items():
        if names:
            x, y = zip(*map(places.__getitem__, names), strict=True)
            ax.scatter(x, y, s=70, c=colour, marker=shape, edgecolors="#566170", label=role, zorder=3)
    label_rows(ax, [fixing(name, seen[name]) if name in seen else name for name in order])
    about = "arrows lead from parent to child" + "\nthe class is also a parent of every feature" * hub
    ax.set(xlim=(-0.4, max(depths.values()) + 0.4), xticks=[], xlabel=about, axisbelow=True)
    ax.grid(axis="y", color="#e8ecf0")
    ax.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 1), ncols=4, handletextpad=0, columnspacing=0.6)
    return ax


def _outline(forest: nx.DiGraph[str]) -> Iterable[str]:
    return (name for root in forest if not forest.in_degree(root) for name in nx.dfs_preorder_nodes(forest, root))


def draw_primes(ax: Axes, players: Sequence[str], primes: Sequence[Iterable[str]], more: bool) -> Axes:
    held = np.array([[name in prime for prime in primes] for name in players], dtype=float).reshape(
        len(players), len(primes)
    )
    rows = [row for row in np.argsort(-held.sum(axis=1), kind="stable").tolist() if held[row].any()]
    if rows:
        edges = np.arange(len(primes) + 1) + 0.5, np.arange(len(rows) + 1) - 0.5
        ax.pcolormesh(*edges, held[rows], cmap=ListedColormap(["#f1f3f6", STRONG]), vmin=0, vmax=1, edgecolor="white")
    label_rows(ax, [players[row] for row in rows])
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.set_xlabel(f"only the first {len(primes)} primes" if more else "one column per minimal set")
    return ax


def plot_primes(game: searches.AnyGame, ax: Axes | None = None, *, limit: int = 50) -> Axes:
    """Primes against features, smallest first. The axis says so if there are more than `limit`.

    >>> fx.plot_primes(fx.formula("a & (b | c)")).figure.savefig("plot.png")
    """
    if not isinstance(limit, int) or limit < 1:
        raise InputError("limit must be a whole number, 1 or more")
    found = list(islice(searches.primes(game, order="size"), limit + 1))
    players = dict.fromkeys([*game.players, *sorted(frozenset().union(*found))])
    ax = draw_primes(axes_for(ax), [*players], found[:limit], len(found) > limit)
    ax.set_title(fill(game.caveat, 70), fontsize="small")
    return ax


def plot_values(values: Mapping[str, Mapping[str, Any]], ax: Axes | None = None) -> Axes:
    """Several values side by side: value name -> player -> number.

    >>> fx.plot_values({"Shapley": fx.shapley(fx.formula("a | b"))}).figure.savefig("plot.png")
    """
    if not values or not all(isinstance(value, Mapping) for value in values.values()):
        raise InputError('plot_values takes value name -> values, as in {"Shapley": fx.shapley(game)}')
    if len({frozenset(value) for value in values.values()}) > 1:
        raise InputError("the values to plot must all have the same players")
    ax, players, height = axes_for(ax), [*next(iter(values.values()))], 0.8 / len(values)
    if players[MOST_ROWS:]:  # the picture is to keep the greatest
        players.sort(key=lambda player: -max(abs(value[player]) for value in values.values()))
    bars = [
        ax.barh(np.arange(len(players)) - 0.4 + (place + 0.5) * height, [float(value[p]) for p in players], height)
        for place, value in enumerate(values.values())
    ]
    ax.axvline(0, color="black", linewidth=1)
    label_rows(ax, players)
    ax.legend(bars, [*map(literal, values)], frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    lettered(ax)
    return ax


def plot_summary(summary: pd.DataFrame, share: str = "smallest", ax: Axes | None = None) -> Axes:
    """One column of `summarize` as a heat map of features against classes.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> fx.plot_summary(fx.summarize(model, "instances/animals.csv"), "necessary").figure.savefig("plot.png")
    """
    if share not in ("smallest", "necessary", "relevant") or not len(getattr(summary, "columns", ())) or summary.empty:
        raise InputError('plot_summary takes a summary with rows, and "smallest", "necessary" or "relevant"')
    order = summary.groupby("feature", sort=False)["smallest"].mean().sort_values(ascending=False, kind="stable").index
    ax, grid = axes_for(ax), summary[share].unstack("class").loc[order]
    mesh = ax.imshow(grid.to_numpy(), cmap="Blues", vmin=0, vmax=1, aspect="auto")
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right"} if sum(map(len, grid.columns)) > 24 else {}
    ax.set_xticks(range(grid.shape[1]), [*map(literal, grid.columns)], **slanted)
    ax.figure.colorbar(mesh, ax=ax, label=f"share of rows: {share}" + " (flips it alone)" * (share == "necessary"))
    label_rows(ax, [*grid.index])
    return ax
