"""A credal network: an acyclic graph, with a row of intervals for each variable and each setting of its parents.

Its file has the format `formalx/network`, which `docs/networks.md` describes.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.base import Classifier
from formalx.classifiers.dominance import CompiledDominance
from formalx.core.clock import Clock
from formalx.core.documents import Document, Format
from formalx.domains.boxes import GAP, Codes, Point
from formalx.domains.schema import Observation, Schema
from formalx.domains.stored import labelled_keys
from formalx.games.models import Assertion, Compiled
from formalx.games.simple import Form
from formalx.models.credal.intervals import Factor, Interval, contaminated, posteriors
from formalx.models.credal.tables import written_interval
from formalx.models.networks import batch
from formalx.models.networks.stored import counted, read_network
from formalx.models.networks.views import CLASS, Net, Variable, View

if TYPE_CHECKING:
    import networkx as nx


class Network(Classifier):
    """A Bayesian or credal network as a classifier. Get one from `load`, or from `fit` with `structure="tan"`.

    Let L(y) be the product of the lower bounds in the tables of the class and its children, and U(y) that of the
    upper bounds. Class y dominates z when L(y) >= U(z), however the missing features in those tables are filled
    (de Cooman and Zaffalon, 2004). A Bayesian network sums them out instead. See `docs/networks.md`.

    >>> model = fx.load("instances/flu.json")
    >>> model.parents("chills"), sorted(model.predict({"chills": "yes"}))
    (('flu', 'fever'), ['no', 'yes'])
    """

    def __init__(self, schema: Schema, variables: Sequence[Variable], fit: Document | None = None) -> None:
        """The last variable is the target."""
        super().__init__(schema)
        self._net, self._variables, self._fit = Net(variables), variables, fit
        self.target, self.title = (
            variables[CLASS].feature.name,
            "Bayesian network" if self._net.precise else "credal network",
        )
        self._views: dict[tuple[int, ...], View] = {}
        self._latest: tuple[Point | None, Any] = None, None

    def parents(self, variable: object) -> tuple[str, ...]:
        """The parents of a feature, or of the target."""
        v = CLASS if variable == self.target else self.schema.features.index(variable)
        return tuple(self._variables[p].feature.name for p in self._variables[v].parents)

    def posterior(self, x: Observation) -> dict[str, Interval | None]:
        """The least and greatest P(class | x). None where x is impossible, or a credal network has open features."""
        return dict.fromkeys(self.classes) | dict(
            zip(self.classes, self.posterior_at(self.schema.point(x)), strict=False)
        )

    def contaminated(self, e: object) -> Network:
        """The network in which each interval [l, u] has become [(1 - e) l, (1 - e) u + e]."""
        variables = [
            variable._replace(rows=[contaminated(row, e) for row in rows])
            for variable, rows in zip(self._variables, self._net.tight, strict=True)
        ]
        return Network(self.schema, variables)

    def at_caution(self, s: Fraction) -> tuple[Classifier, bool]:
        if self._fit is None:
            return super().at_caution(s)
        tables = zip(self._variables, counted(self._fit, self._variables, s), strict=True)
        return Network(self.schema, [variable._replace(rows=rows) for variable, rows in tables]), self._fit.get(
            "epsilon"
        ) == 1

    def _view(self, z: Point) -> View:
        if (view := self._views.get(observed := tuple(i for i, code in enumerate(z) if code != GAP))) is None:
            if len(self._views) > 256:
                self._views.clear()
            view = self._views[observed] = View(self._net, observed)
        return view

    def _dominances(self, z: Point) -> list[list[bool]]:
        """Whether each class dominates each."""
        if self._latest[0] != z:
            view, classes = self._view(z), range(len(self.classes))
            if view.open and not self._net.precise:
                codes = np.array(z)[:, None]
                sure, doubted = batch.Batch(self._net, view.open).dominance(codes, Clock())
                found = [
                    [view.dominates(z, y, r) if doubted[0, y, r] else bool(sure[0, y, r]) for r in classes]
                    for y in classes
                ]
            else:
                lower, upper = view.bounds(z, view.tables)
                found = [[low >= high for high in upper] for low in lower]
            self._latest = z, found
        relation: list[list[bool]] = self._latest[1]
        return relation

    def dominates_at(self, z: Point, y: int, rival: int) -> bool:
        return self._dominances(z)[y][rival]

    def predict_at(self, z: Point) -> list[int]:
        beats = self._dominances(z)
        return [y for y, own in enumerate(beats) if not any(other[y] and not own[c] for c, other in enumerate(beats))]

    def predict_rows(self, codes: Codes, clock: Clock) -> NDArray[np.bool_]:
        kept, unsure = batch.undominated(self._net, codes, clock)
        kept[unsure] = super().predict_rows(codes[:, unsure], clock)
        return kept

    def posterior_at(self, z: Point) -> list[Interval | None]:
        view, own = self._view(z), self._net.tables[CLASS]
        if self._net.precise:
            joint = view.bounds(z, view.tables)[0]
            return [Interval(p := Fraction(n, sum(joint)), p) if any(joint) else None for n in joint]
        if view.open:
            return []
        lower, upper = view.bounds(z, [own])
        prior = Factor([[n] for n in lower], [[n] for n in upper], own.scale)
        return posteriors(prior, *view.bounds(z, [table for table in view.tables if table is not own]))

    def leanings_at(self, z: Point) -> Sequence[Any]:
        view = self._view(z)
        return super().leanings_at(z) if self._net.precise or not view.open else view.bounds(z, view.tables)[0]

    def compile(self, assertion: Assertion, x: Point) -> Compiled:
        if (view := self._view(x)).naive:
            return CompiledDominance(self, assertion, x, Form.NAIVE, partial(view.naive.naive, x))
        return CompiledDominance(
            self, assertion, x, Form.NETWORK, partial(view.claim, x), partial(view.clauses, assertion)
        )

    def left_out(self, x: Point) -> dict[str, list[str]]:
        hidden = [self.features[v] for v in self._view(x).open]
        rule = "summed out" if self._net.precise else "open, so that a dominance must hold however they are filled"
        return {"left out": [name for name in super().left_out(x)["left out"] if name not in hidden], rule: hidden}

    def details(self, x: Point) -> Document:
        rule = "summed" if self._net.precise else "every filling"
        return {"open": [self.features[v] for v in self._view(x).open], "open_rule": rule}

    def graph(self, x: Point) -> nx.DiGraph[str]:
        import networkx as nx

        variables, used = self._variables, {CLASS, *(v for table in self._view(x).tables for v in table.scope)}
        names = {v: variables[v].feature.name for v in sorted(used)}
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(names.values())
        graph.add_edges_from((names[p], names[v]) for v in names for p in variables[v].parents if p in names)
        return graph

    @cached_property
    def _document(self) -> Document:
        def stored(variable: Variable) -> Document:
            parents = [self._variables[p].feature for p in variable.parents]
            rows = zip(product(*(parent.values for parent in parents)), variable.rows, strict=True)
            table = [
                ({"given": [*given]} if given else {}) | {"p": [*map(written_interval, row)]} for given, row in rows
            ]
            named: dict[str, Any] = {"parents": [parent.name for parent in parents]} if parents else {}
            return {"values": [*variable.feature.values], **named, "table": table}

        variables = {v.feature.name: stored(v) for v in [self._variables[-1], *self._variables[:-1]]}
        optional = labelled_keys(self.schema) | ({"fit": self._fit} if self._fit else {})
        return FORMAT.document({"target": self.target, "variables": variables} | optional)

    @cached_property
    def _identity(self) -> object:
        return [
            (v.feature.name, v.feature.values.names, v.feature.bins, [*v.parents]) for v in self._variables
        ], self._net.tight

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash((self.classes, self.features))


def read_model(document: Document) -> Network:
    return Network(*read_network(document))


FORMAT = Format("formalx/network", ("target variables cuts cutoffs missing ignored case other fit",), read_model)
