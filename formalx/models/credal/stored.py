"""The `formalx/ncc` format: a naive credal classifier."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from formalx.classifiers.base import Classifier
from formalx.classifiers.bins import Bins, Cutoff
from formalx.classifiers.features import GAP, Feature, Values
from formalx.classifiers.library_input import StoredInput
from formalx.core.documents import Document, Format, field, name_list, shaped, written
from formalx.core.exact import rational, shown
from formalx.core.names import Names, listed
from formalx.errors import DataWarning, InputError
from formalx.models.credal.counts import Caution, Fit
from formalx.models.credal.intervals import Interval
from formalx.models.credal.model import CredalModel

T = TypeVar("T")


def read_interval(value: object, what: str) -> Interval:
    if not isinstance(value, list | tuple):
        return Interval(precise := rational(value, what), precise)
    if len(value) != 2:
        raise InputError(f"{what} must be a number or [lower, upper], not {shown(value)}")
    return Interval(rational(value[0], what), rational(value[1], what))


def _in_order(cells: object, names: Names, what: str) -> list[Any]:
    """The entries of an object that has one for each name."""
    by_name = shaped(cells, dict, what)
    if tuple(by_name) == names.names:
        return [*by_name.values()]
    places = [names.index(key) for key in by_name]
    if sorted(places) != list(range(len(names))):
        wrong = [name for place, name in enumerate(names) if places.count(place) != 1]
        raise InputError(f"{what} needs exactly one probability for {listed(wrong)}")
    return [cell for _, cell in sorted(zip(places, by_name.values(), strict=True))]


def _table(table: object, feature: Feature, classes: Names, read: Callable[[object, str], T]) -> list[list[T]]:
    """By class, then by value."""
    rows: list[list[T]] = [[] for _ in classes]
    for value, cells in zip(feature.values, _in_order(table, feature.values, feature.name), strict=True):
        for row, y, cell in zip(rows, classes, _in_order(cells, classes, f"{feature.name} = {value}"), strict=True):
            row.append(read(cell, f"P({feature.name} = {value} | {y})"))
    return rows


def read_features(document: Document, tables: Mapping[str, Iterable[object]]) -> list[Feature]:
    """The features that have these values, with what the document's other keys say of them."""
    if (case := document.get("case")) not in (None, "fold", "keep"):
        raise InputError(f'"case" must be "fold" or "keep", not {shown(case)}')
    names = Names(tables, "feature")
    cuts, cutoffs, others = (
        {names.spelling(name): value for name, value in shaped(document.get(key, {}), dict, f'"{key}"').items()}
        for key in ("cuts", "cutoffs", "other")
    )
    features, taken = [], StoredInput(document)
    for name, table in zip(names, tables.values(), strict=True):
        values, none = taken.values(name, table, case)
        if not values:
            raise InputError(f"the feature {name} has no values")
        bins = (
            Cutoff.at([cutoffs[name]], name) if name in cutoffs else Bins.at(cuts[name], name) if name in cuts else None
        )
        if bins:
            if set(bins.labels) != set(values):
                raise InputError(f"with its cut points, the values of {name} must be {listed(bins.labels)}")
            values = Values(bins.labels, values.kind)
        other = values.index(others[name]) if name in others else None
        features.append(
            Feature(name, values, bins, other, none, other if other is not None and "input" in document else GAP)
        )
    return features


def _fit(record: Document, classes: Names, features: Sequence[Feature]) -> Fit:
    counts, names = field(record, "counts", '"fit"'), Names((feature.name for feature in features), "feature")
    sizes = [rational(n, "a count") for n in _in_order(field(counts, "prior", '"counts"'), classes, '"counts"')]
    tables = zip(_in_order(field(counts, "features", '"counts"'), names, '"counts"'), features, strict=True)
    return Fit(
        Caution.of(field(record, "s", '"fit"'), record.get("epsilon"), record.get("smoothing")),
        {key: value for key, value in record.items() if key in ("target", "rows", "weights", "data_sha256")},
        sizes,
        [_table(table, feature, classes, rational) for table, feature in tables],
    )


def read_model(document: Document) -> CredalModel:
    cells, stored = (shaped(field(document, key), dict, f'"{key}"') for key in ("prior", "features"))
    features = read_features(document, {name: shaped(t, dict, f"the feature {name}") for name, t in stored.items()})
    classes, prior = Names(cells, "class"), [read_interval(cell, f"P({name})") for name, cell in cells.items()]
    tables = [
        _table(t, f, classes, read_interval) for t, f in zip(document["features"].values(), features, strict=True)
    ]
    missing, ignored = (name_list(document.get(key, []), f'"{key}"') for key in ("missing", "ignored"))
    fit = None
    if "fit" in document:
        try:
            if (fit := _fit(shaped(document["fit"], dict, '"fit"'), classes, features)).tables() != (prior, tables):
                raise InputError("the intervals are not those that its counts give")
        except InputError as error:
            fit, problem = None, f'the model answers from its intervals, and its "fit" is passed over: {error}'
            warnings.warn(problem, DataWarning, stacklevel=2)
    model = CredalModel(classes, prior, features, tables, missing, ignored, document.get("case"), fit)
    model._input = StoredInput(document).kind(model.features) if "input" in document else None
    return model


def read_typed(document: Document) -> CredalModel:
    """The model, with a note if some bound that was typed is not the one that it uses."""
    if (model := read_model(document))._fit:
        return model

    def text(bounds: Interval) -> str:
        return f"[{float(bounds.lower):.15g}, {float(bounds.upper):.15g}]"

    pairs = [(f"P({y})", given, model.prior(y)) for y, given in zip(model.classes, model._given_prior, strict=True)]
    pairs += [
        (f"P({feature.name} = {feature.values[value]} | {model.classes[y]})", given, factor.interval(y, value))
        for feature, table, factor in zip(model._columns, model._given, model._factors, strict=True)
        for y, row in enumerate(table if len(feature.values) > 1 else ())
        for value, given in enumerate(row)
    ]
    if changed := [f"{what} from {text(given)} to {text(used)}" for what, given, used in pairs if given != used]:
        message = f"no distribution attains some of the bounds given, so they were tightened: {listed(changed, 3)}"
        warnings.warn(message, DataWarning, stacklevel=3)
    return model


def written_interval(interval: Interval) -> object:
    return written(interval.lower) if interval.lower == interval.upper else [*map(written, interval)]


def reading_keys(model: Classifier) -> Document:
    """The keys that say how a model reads its observations."""
    columns = model._columns
    optional = {
        "cuts": {f.name: [*map(str, f.bins.cuts)] for f in columns if f.bins and not isinstance(f.bins, Cutoff)},
        "cutoffs": {f.name: str(f.bins.cuts[0]) for f in columns if isinstance(f.bins, Cutoff)},
        "other": {f.name: f.values[f.other] for f in columns if f.other is not None},
        "missing": [*model._gaps.labels],
        "ignored": [*model._ignored],
        "case": model._case,
    }
    imported = {} if model._input is None else {"input": model._input.stored(columns)}
    return {key: value for key, value in optional.items() if value} | imported


def model_document(model: CredalModel) -> Document:
    def nested(prior: Sequence[T], tables: Sequence[Sequence[Sequence[T]]], write: Callable[[T], object]) -> Document:
        def by_class(cells: Sequence[T]) -> Document:
            return dict(zip(model.classes, map(write, cells), strict=True))

        features = {
            feature.name: dict(zip(feature.values, map(by_class, zip(*table, strict=True)), strict=True))
            for feature, table in zip(model._columns, tables, strict=True)
        }
        return {"prior": by_class(prior), "features": features}

    made = {}
    if fit := model._fit:
        made["fit"] = fit.caution.settings() | fit.source | {"counts": nested(fit.classes, fit.counts, written)}
    return FORMAT.document(nested(model._given_prior, model._given, written_interval) | reading_keys(model) | made)


FORMAT = Format("formalx/ncc", ("prior features cuts cutoffs missing ignored", "case other fit", "input"), read_typed)
