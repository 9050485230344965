"""A credal network: an acyclic graph, with a row of intervals for each variable and each setting of its parents."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.base import Classifier, Codes, Observation
from formalx.classifiers.claims import Assertion, ClassClaim, Coded
from formalx.classifiers.features import GAP, Feature
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.labels import Case
from formalx.core.text import fixing
from formalx.errors import InputError
from formalx.models.credal.intervals import Factor, Interval, contaminated, posteriors, tighten
from formalx.models.networks import batch
from formalx.models.networks.views import CLASS, IntervalTable, View


class Variable(NamedTuple):
    feature: Feature
    parents: Sequence[int]
    """Positions of features, and `CLASS` for the target."""
    rows: Sequence[Sequence[Interval]]
    """One for each setting of the parents, the last changing fastest."""


def law_name(name: str, parents: Sequence[Feature], values: Sequence[int]) -> str:
    given = ", ".join(fixing(parent.name, parent.values[k]) for parent, k in zip(parents, values, strict=True))
    return f"P({name} | {given})" if given else f"P({name})"


class Network(Classifier):
    """A Bayesian or credal network as a classifier. Get one from `load`, or from `fit` with `structure="tan"`.

    Let L(y) be the product of the lower bounds in the tables of the class and its children, and U(y) that of the
    upper bounds. Class y dominates z when L(y) >= U(z), however the missing features in those tables are filled
    (de Cooman and Zaffalon, 2004). A Bayesian network sums them out instead. See `docs/networks.md`.

    >>> model = fx.load("instances/flu.json")
    >>> model.parents("chills"), sorted(model.predict({"chills": "yes"}))
    (('flu', 'fever'), ['no', 'yes'])
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        missing: Iterable[object] = (),
        ignored: Iterable[object] = (),
        case: Case = None,
        fit: Document | None = None,
    ) -> None:
        """The last variable is the target."""
        super().__init__(
            variables[CLASS].feature.values, [v.feature for v in variables[:CLASS]], missing, ignored, case
        )
        self._variables, self._fit, self.target = variables, fit, variables[CLASS].feature.name
        self._sizes = [len(variable.feature.values) for variable in variables]
        try:
            graph = {v: variables[v].parents for v in [CLASS, *self._places]}
            self._downwards: list[int] = [*TopologicalSorter(graph).static_order()]
        except CycleError as error:
            raise InputError(
                f"the network has a cycle: {' -> '.join(variables[v].feature.name for v in error.args[1])}"
            ) from None
        self._tight = [*map(self._tightened, variables)]
        self._tables = [self._table(v) for v in [*self._places, CLASS]]
        self._precise = all(bounds.lower == bounds.upper for rows in self._tight for row in rows for bounds in row)
        self._title = "Bayesian network" if self._precise else "credal network"  # type: ignore[misc]
        self._views: dict[tuple[int, ...], View] = {}
        self._latest: tuple[Coded | None, Any] = None, None

    def _tightened(self, variable: Variable) -> list[list[Interval]]:
        parents, known = [self._variables[p].feature for p in variable.parents], dict[int, list[Interval]]()
        for row, setting in zip(variable.rows, product(*(range(len(p.values)) for p in parents)), strict=True):
            if id(row) not in known:
                known[id(row)] = tighten(
                    row, variable.feature.values.names, law_name(variable.feature.name, parents, setting)
                )
        return [known[id(row)] for row in variable.rows]

    def _table(self, v: int) -> IntervalTable:
        axes, factor = [*self._variables[v].parents, v], Factor.of(self._tight[v])
        lower, upper = (
            np.array(side, dtype=object).reshape([self._sizes[a] for a in axes]).transpose(np.argsort(axes))
            for side in factor[:2]
        )
        lead = () if CLASS in axes else (None,)
        return IntervalTable(v, tuple(sorted({*axes} - {CLASS})), lower[lead], upper[lead], factor.scale, CLASS in axes)

    @cached_property
    def _logs(self) -> list[NDArray[np.float64]]:
        return [*map(batch.logs_of, self._tables)]

    def parents(self, variable: object) -> tuple[str, ...]:
        """The parents of a feature, or of the target."""
        v = CLASS if variable == self.target else self._feature_names.index(variable)
        return tuple(self._variables[p].feature.name for p in self._variables[v].parents)

    def posterior(self, x: Observation) -> dict[str, Interval | None]:
        """The least and greatest P(class | x). None where x is impossible, or a credal network has open features."""
        return dict.fromkeys(self.classes) | dict(zip(self.classes, self._posterior(self._encode(x)), strict=False))

    def contaminated(self, e: object) -> Network:
        """The network in which each interval [l, u] has become [(1 - e) l, (1 - e) u + e]."""
        variables = [
            variable._replace(rows=[contaminated(row, e) for row in rows])
            for variable, rows in zip(self._variables, self._tight, strict=True)
        ]
        return Network(variables, self._gaps.labels, self._ignored, self._case)

    def _at_caution(self, s: Fraction) -> tuple[Classifier, bool]:
        from formalx.models.networks.stored import counted

        if self._fit is None:
            return super()._at_caution(s)
        tables = zip(self._variables, counted(self._fit, self._variables, s), strict=True)
        return Network([variable._replace(rows=rows) for variable, rows in tables]), self._fit.get("epsilon") == 1

    def _view(self, z: Coded) -> View:
        if (view := self._views.get(observed := (*z,))) is None:
            if len(self._views) > 256:
                self._views.clear()
            view = self._views[observed] = View(self, observed)
        return view

    def _relation(self, z: Coded) -> list[list[bool]]:
        """Whether each class dominates each."""
        if self._latest[0] != z:
            view, classes = self._view(z), range(len(self.classes))
            if view.open and not self._precise:
                codes = np.array([z.get(i, GAP) for i in self._places])[:, None]
                sure, doubted = batch.Batch(self, view.open).dominance(codes, Clock())
                found = [
                    [view.dominates(z, y, r) if doubted[0, y, r] else bool(sure[0, y, r]) for r in classes]
                    for y in classes
                ]
            else:
                lower, upper = view.bounds(z, view.tables)
                found = [[low >= high for high in upper] for low in lower]
            self._latest = {**z}, found
        relation: list[list[bool]] = self._latest[1]
        return relation

    def _dominates(self, z: Coded, y: int, rival: int) -> bool:
        return self._relation(z)[y][rival]

    def _predicted(self, z: Coded) -> list[int]:
        beats = self._relation(z)
        return [y for y, own in enumerate(beats) if not any(other[y] and not own[c] for c, other in enumerate(beats))]

    def _predicted_rows(self, codes: Codes, clock: Clock) -> NDArray[np.bool_]:
        kept, unsure = batch.undominated(self, codes, clock)
        kept[unsure] = super()._predicted_rows(codes[:, unsure], clock)
        return kept

    def _posterior(self, z: Coded) -> list[Interval | None]:
        view, own = self._view(z), self._tables[CLASS]
        if self._precise:
            joint = view.bounds(z, view.tables)[0]
            return [Interval(p := Fraction(n, sum(joint)), p) if any(joint) else None for n in joint]
        if view.open:
            return []
        lower, upper = view.bounds(z, [own])
        prior = Factor([[n] for n in lower], [[n] for n in upper], own.scale)
        return posteriors(prior, *view.bounds(z, [table for table in view.tables if table is not own]))

    def _leanings(self, z: Coded) -> Sequence[Any]:
        view = self._view(z)
        return super()._leanings(z) if self._precise or not view.open else view.bounds(z, view.tables)[0]

    def _claim(self, x: Coded, assertion: Assertion) -> ClassClaim:
        from formalx.models.networks.claims import NetworkClaim

        return NetworkClaim(self, x, assertion)

    def _stored(self) -> Document:
        from formalx.models.networks.stored import model_document

        return model_document(self)

    @cached_property
    def _identity(self) -> object:
        return [
            (v.feature.name, v.feature.values.names, v.feature.bins, [*v.parents]) for v in self._variables
        ], self._tight

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash((self.classes, self.features))
