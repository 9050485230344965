"""The naive credal classifier: an interval for each class prior and each P(value | class); and its file."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.base import Classifier
from formalx.classifiers.dominance import CompiledDominance, clauses_of
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.documents import Document, Format, field, shaped, written
from formalx.core.files import FilePath
from formalx.core.names import Names, listed
from formalx.core.text import interval, table_html
from formalx.domains.boxes import GAP, Codes, Point
from formalx.domains.schema import Observation, Schema
from formalx.domains.stored import labelled_keys, labelled_schema, read_labelled
from formalx.errors import DataWarning, InputError
from formalx.games.masks import Block
from formalx.games.models import Assertion, Compiled
from formalx.games.scores import Aimer, ClauseLogs, Estimates, SummedMargins
from formalx.games.simple import Form
from formalx.models.credal import batch
from formalx.models.credal.conditions import Compiler
from formalx.models.credal.counts import Fit
from formalx.models.credal.intervals import Factor, Interval, contaminated, posteriors, tighten
from formalx.models.credal.tables import read_by_class, read_fit, read_interval, written_interval, written_tables


class CredalModel(Classifier):
    """A naive credal classifier. Get one from `fit`, `load`, `credal_model` or `from_sklearn`.

    Let L(y) be the product of y's lower prior and its lower bounds at an observation, and U(y) the same with upper
    bounds. Class y dominates z when L(y) >= U(z) (Zaffalon, "The naive credal classifier", 2002). Two models are
    equal when their classes, values, cut points and tightened bounds are, however they were made.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> model.prior("dog")
    Interval(lower=Fraction(101, 408), upper=Fraction(35, 136))
    """

    title = "naive credal classifier"

    def __init__(
        self,
        schema: Schema,
        prior: Sequence[Interval],
        tables: Sequence[Sequence[Sequence[Interval]]],
        fit: Fit | None = None,
    ) -> None:
        """`tables` has P(value | class) by feature, then by class, then by value."""
        super().__init__(schema)
        self._given_prior, self._given, self._fit = prior, tables, fit
        self._prior = Factor.of([[bounds] for bounds in tighten(prior, self.classes, "the prior")])
        self._factors = [
            Factor.of(
                [tighten(row, f.values.names, f"P({f.name} | {y})") for y, row in zip(self.classes, table, strict=True)]
            )
            for f, table in zip(schema.domains, tables, strict=True)
        ]

    def prior(self, name: object) -> Interval:
        """The tightened bounds on P(class)."""
        return self._prior.interval(self.schema.classes.index(name), 0)

    def likelihood(self, feature: object, value: object, name: object) -> Interval:
        """The tightened bounds on P(feature = value | class)."""
        place = self.schema.features.index(feature)
        return self._factors[place].interval(self.schema.classes.index(name), self.domains[place].values.index(value))

    def posterior(self, x: Observation) -> dict[str, Interval | None]:
        """The least and greatest P(class | x); None where x is impossible. Dominance does not compare these."""
        return dict(zip(self.classes, self.posterior_at(self.schema.point(x)), strict=True))

    def contaminated(self, e: object) -> CredalModel:
        """The model in which each tightened interval [l, u] has become [(1 - e) l, (1 - e) u + e]."""
        classes = range(len(self.classes))
        tables = [
            [contaminated((f.interval(y, value) for value in range(len(f.lower[y]))), e) for y in classes]
            for f in self._factors
        ]
        prior = contaminated(map(self.prior, self.classes), e)
        return CredalModel(self.schema, prior, tables)

    def at_caution(self, s: Fraction) -> tuple[Classifier, bool]:
        if self._fit is None:
            return super().at_caution(s)
        prior, tables = self._fit._replace(caution=self._fit.caution._replace(s=s)).tables()
        return CredalModel(self.schema, prior, tables), self._fit.caution.epsilon == 1

    def _lowest(self, z: Point, y: int) -> int:
        """The lower bound on P(z | y), on a scale that all classes share at z."""
        return math.prod([self._factors[i].lower[y][value] for i, value in enumerate(z) if value != GAP])

    def _highest(self, z: Point, y: int) -> int:
        return math.prod([self._factors[i].upper[y][value] for i, value in enumerate(z) if value != GAP])

    def dominates_at(self, z: Point, y: int, rival: int) -> bool:
        return self._prior.lower[y][0] * self._lowest(z, y) >= self._prior.upper[rival][0] * self._highest(z, rival)

    def predict_at(self, z: Point) -> list[int]:
        """If any class strictly dominates another, so does the one with the greatest bounds."""
        bounds = [
            (low * self._lowest(z, y), high * self._highest(z, y))
            for y, ((low,), (high,)) in enumerate(zip(self._prior.lower, self._prior.upper, strict=True))
        ]
        best_low, best_high = max(bounds)
        return [y for y, (low, high) in enumerate(bounds) if best_low < high or low >= best_high]

    def posterior_at(self, z: Point) -> list[Interval | None]:
        classes = range(len(self.classes))
        return posteriors(self._prior, [self._lowest(z, y) for y in classes], [self._highest(z, y) for y in classes])

    def compile(self, assertion: Assertion, x: Point) -> Compiled:
        return CompiledDominance(self, assertion, x, Form.NAIVE, partial(self._compiler.naive, x))

    @cached_property
    def _compiler(self) -> Compiler:
        return Compiler(self._prior, self._factors)

    def predict_rows(self, codes: Codes, clock: Clock) -> NDArray[np.bool_]:
        kept, unsure = batch.undominated(self._logs, codes, clock)
        kept[unsure] = super().predict_rows(codes[:, unsure], clock)
        return kept

    def estimates(self, codes: Codes, single: bool, aimer: Aimer) -> Estimates:
        """The log of each class's posterior, in a precise model. A library that finds a small probability as 1 less a
        large one loses digits, so the error grows with the inverse of each probability."""
        from scipy.special import logsumexp

        scores, error = np.zeros((len(self.classes), codes.shape[1])), np.zeros(codes.shape[1])
        with np.errstate(all="ignore"):
            for factor, own in zip([self._prior, *self._factors], [np.zeros_like(codes[0]), *codes], strict=True):
                chances = np.array([[*(n / factor.scale for n in row), 1.0] for row in factor.lower])  # GAP is last
                scores += np.log(chances)[:, own]
                error += (1 / np.where(chances > 0, chances, 1).min(axis=0))[own]
            return Estimates((scores - logsumexp(scores, axis=0)).T, 2.0**-30 + error * 2.0 ** (-20 if single else -45))

    def likeliest_rows(self, codes: Codes, kept: NDArray[np.bool_]) -> NDArray[np.intp]:
        guesses: NDArray[np.intp] = kept.argmax(axis=1)
        rows = np.flatnonzero(kept.sum(axis=1) > 1)
        guesses[rows], sure = batch.likeliest(self._prior, self._logs, codes[:, rows], kept[rows])
        guesses[rows[~sure]] = super().likeliest_rows(codes[:, rows[~sure]], kept[rows[~sure]])
        return guesses

    @cached_property
    def _logs(self) -> batch.ModelLogs:
        return batch.logs_of([self._prior, *self._factors])

    def explained_rows(
        self, codes: Codes, kept: NDArray[np.bool_], engine: str
    ) -> Iterator[tuple[NDArray[np.intp], Block]]:
        for y in (0, 1) if engine in ("auto", "closed") and len(self.classes) == 2 else ():
            places = np.flatnonzero(kept[:, y] & ~kept[:, 1 - y])
            if chunks := [*batch.smallest_of_two([self._prior, *self._factors], codes[:, places], y)]:
                block, sure = map(np.concatenate, zip(*chunks, strict=True))
                yield places[sure], block[sure]

    def summed_margins(self, codes: Codes, y: int) -> SummedMargins:
        return batch.leads(self._logs, codes, y)

    @cached_property
    def _bound_logs(self) -> batch.BoundLogs | None:
        """Where an upper bound is 0, two classes can tie at 0, and no sum of logs says so."""
        positive = all(all(map(all, factor.upper)) and factor.upper[0] for factor in [self._prior, *self._factors])
        return batch.BoundLogs(self._logs) if positive and self._factors and self.classes[1:] else None

    def clause_logs(self, classes: tuple[int, ...]) -> ClauseLogs | None:
        cells = (
            len(classes)
            * len(self.classes)
            * len(self.features)
            * max((len(d.values) for d in self.domains), default=0)
        )
        if not self._bound_logs or cells + len(self.features) ** 2 > limits.BRANCH_CELLS:
            return None
        return self._bound_logs.of([*clauses_of(Assertion("prediction", classes), len(self.classes))])

    def save(self, path: FilePath) -> None:
        read_model(self._document)  # a model that could not be loaded again must not replace one that can
        super().save(path)

    @cached_property
    def _document(self) -> Document:
        body = written_tables(self.schema, self._given_prior, self._given, written_interval) | labelled_keys(
            self.schema
        )
        if fit := self._fit:
            counts = written_tables(self.schema, fit.classes, fit.counts, written)
            body["fit"] = fit.caution.settings() | fit.source | {"counts": counts}
        return FORMAT.document(body)

    def _identity(self) -> object:
        return (
            self.classes,
            self._prior,
            [(c.name, c.values.names, c.bins, c.other) for c in self.domains],
            self._factors,
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CredalModel) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash((self.classes, self.features))

    def _repr_html_(self) -> str:
        def rows() -> Iterable[list[str]]:
            yield ["prior", "", *(interval(self.prior(y)) for y in self.classes)]
            for feature in self.features:
                for value in self.values(feature):
                    yield [feature, value, *(interval(self.likelihood(feature, value, y)) for y in self.classes)]

        return table_html("Naive credal classifier", ["feature", "value", *self.classes], rows())


def read_model(document: Document) -> CredalModel:
    cells, stored = (shaped(field(document, key), dict, f'"{key}"') for key in ("prior", "features"))
    features = read_labelled(document, {name: shaped(t, dict, f"the feature {name}") for name, t in stored.items()})
    classes, prior = Names(cells, "class"), [read_interval(cell, f"P({name})") for name, cell in cells.items()]
    tables = [
        read_by_class(t, f, classes, read_interval)
        for t, f in zip(document["features"].values(), features, strict=True)
    ]
    fit = None
    if "fit" in document:
        try:
            if (fit := read_fit(shaped(document["fit"], dict, '"fit"'), classes, features)).tables() != (prior, tables):
                raise InputError("the intervals are not those that its counts give")
        except InputError as error:
            fit, problem = None, f'the model answers from its intervals, and its "fit" is passed over: {error}'
            warnings.warn(problem, DataWarning, stacklevel=2)
    return CredalModel(labelled_schema(document, classes, features), prior, tables, fit)


def read_typed(document: Document) -> CredalModel:
    """The model, with a note if some bound that was typed is not the one that it uses."""
    if (model := read_model(document))._fit:
        return model

    def text(bounds: Interval) -> str:
        return f"[{float(bounds.lower):.15g}, {float(bounds.upper):.15g}]"

    pairs = [(f"P({y})", given, model.prior(y)) for y, given in zip(model.classes, model._given_prior, strict=True)]
    pairs += [
        (f"P({feature.name} = {feature.values[value]} | {model.classes[y]})", given, factor.interval(y, value))
        for feature, table, factor in zip(model.domains, model._given, model._factors, strict=True)
        for y, row in enumerate(table if len(feature.values) > 1 else ())
        for value, given in enumerate(row)
    ]
    if changed := [f"{what} from {text(given)} to {text(used)}" for what, given, used in pairs if given != used]:
        message = f"no distribution attains some of the bounds given, so they were tightened: {listed(changed, 3)}"
        warnings.warn(message, DataWarning, stacklevel=3)
    return model


FORMAT = Format("formalx/ncc", ("prior features cuts cutoffs missing ignored", "case other fit", "input"), read_typed)
