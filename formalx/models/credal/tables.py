"""Tables of intervals and of counts, as the files of credal models hold them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from formalx.core.documents import Document, field, shaped, written
from formalx.core.exact import rational, shown
from formalx.core.names import Names, listed
from formalx.domains.domain import Domain
from formalx.domains.schema import Schema
from formalx.errors import InputError
from formalx.models.credal.counts import Caution, Fit
from formalx.models.credal.intervals import Interval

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


def read_by_class(table: object, feature: Domain, classes: Names, read: Callable[[object, str], T]) -> list[list[T]]:
    """By class, then by value."""
    rows: list[list[T]] = [[] for _ in classes]
    for value, cells in zip(feature.values, _in_order(table, feature.values, feature.name), strict=True):
        for row, y, cell in zip(rows, classes, _in_order(cells, classes, f"{feature.name} = {value}"), strict=True):
            row.append(read(cell, f"P({feature.name} = {value} | {y})"))
    return rows


def read_fit(record: Document, classes: Names, features: Sequence[Domain]) -> Fit:
    counts, names = field(record, "counts", '"fit"'), Names((feature.name for feature in features), "feature")
    sizes = [rational(n, "a count") for n in _in_order(field(counts, "prior", '"counts"'), classes, '"counts"')]
    tables = zip(_in_order(field(counts, "features", '"counts"'), names, '"counts"'), features, strict=True)
    return Fit(
        Caution.of(field(record, "s", '"fit"'), record.get("epsilon"), record.get("smoothing")),
        {key: value for key, value in record.items() if key in ("target", "rows", "weights", "data_sha256")},
        sizes,
        [read_by_class(table, feature, classes, rational) for table, feature in tables],
    )


def written_interval(interval: Interval) -> object:
    return written(interval.lower) if interval.lower == interval.upper else [*map(written, interval)]


def written_tables(
    schema: Schema, prior: Sequence[T], tables: Sequence[Sequence[Sequence[T]]], write: Callable[[T], object]
) -> Document:
    def by_class(cells: Sequence[T]) -> Document:
        return dict(zip(schema.classes, map(write, cells), strict=True))

    features = {
        domain.name: dict(zip(domain.values, map(by_class, zip(*table, strict=True)), strict=True))
        for domain, table in zip(schema.domains, tables, strict=True)
    }
    return {"prior": by_class(prior), "features": features}
