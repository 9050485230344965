"""The keys of a model's file that hold its schema: for a model of labels, and for an imported one."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core.documents import Document, field, name_list, shaped
from formalx.core.exact import shown
from formalx.core.names import Names, listed
from formalx.domains.bins import Bins, Cutoff
from formalx.domains.boxes import GAP, Ends
from formalx.domains.cells import Categories, Cells, Numbers, cells_in
from formalx.domains.domain import NONE, Domain, Values
from formalx.domains.groups import Group
from formalx.domains.library_input import LibraryInput, StoredInput
from formalx.domains.schema import Schema
from formalx.errors import InputError


def read_labelled(document: Document, tables: Mapping[str, Iterable[object]]) -> list[Domain]:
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
            Domain(name, values, bins, other, none, other if other is not None and "input" in document else GAP)
        )
    return features


def labelled_schema(document: Document, classes: Iterable[object], domains: Sequence[Domain]) -> Schema:
    missing, ignored = (name_list(document.get(key, []), f'"{key}"') for key in ("missing", "ignored"))
    taken = StoredInput(document).kind(domain.name for domain in domains) if "input" in document else None
    return Schema(classes, domains, missing, ignored, document.get("case"), taken)


def labelled_keys(schema: Schema) -> Document:
    """The keys that say how a credal model or a network reads its observations."""
    columns = schema.domains
    optional = {
        "cuts": {f.name: [*map(str, f.bins.cuts)] for f in columns if f.bins and not isinstance(f.bins, Cutoff)},
        "cutoffs": {f.name: str(f.bins.cuts[0]) for f in columns if isinstance(f.bins, Cutoff)},
        "other": {f.name: f.values[f.other] for f in columns if f.other is not None},
        "missing": [*schema.gaps.labels],
        "ignored": [*schema.ignored],
        "case": schema.case,
    }
    imported = {} if schema.input is None else {"input": schema.input.stored(columns)}
    return {key: value for key, value in optional.items() if value} | imported


def double(value: object, what: str) -> float:
    """A finite number of a stored model."""
    if type(value) not in (float, Decimal, int) or not math.isfinite(number := float(Decimal(value))):  # type: ignore[arg-type]
        raise InputError(f"{what} must be a finite number, not {shown(value)}")
    return number


def many_doubles(values: Sequence[Any], what: str) -> NDArray[np.float64]:
    """`double` of each, in bulk."""
    if {*map(type, values)} <= {float, Decimal} and np.isfinite(found := np.fromiter(values, float, len(values))).all():
        return found
    return np.array([double(value, what) for value in values])


def choice(document: object, key: str, options: Sequence[object], what: str = "the file") -> Any:
    if (value := field(document, key, what)) not in options:
        raise InputError(f'"{key}" of {what} must be one of {", ".join(map(str, options))}, not {shown(value)}')
    return options[options.index(value)]


def _read_ends(document: Document, key: str, what: str) -> Ends:
    if len(ends := shaped(field(document, key, what), list, f'"{key}" of {what}')) != 2:
        raise InputError(f'"{key}" of {what} must be [low, high]')
    low, high = (None if end is None else double(end, f'"{key}" of {what}') for end in ends)
    return Ends(-math.inf if low is None else low, math.inf if high is None else high)


def _read_cells(document: object, taken: StoredInput, whole: Collection[str], in_data: Document) -> Cells:
    name = shaped(field(document, "name", "a feature"), str, "a feature's name")
    stored, what = shaped(document, dict, "a feature"), f"the feature {name}"
    missing = choice(stored, "missing", ("refused", "accepted", "possible"), what)
    if "values" in stored:
        unseen = choice(stored, "unseen", ("refused", "accepted", "whole"), what)
        values, none = taken.values(name, name_list(stored["values"], f"the values of {name}"), "keep")
        return Categories(name, values, none=none, unseen=unseen, missing=missing)
    cuts = many_doubles(shaped(field(stored, "cuts", what), list, f"the cuts of {name}"), f"a cut of {name}")
    if (cuts[:-1] >= cuts[1:]).any():
        raise InputError(f"the cuts of {name} must rise")
    accepts, bounds = (_read_ends(stored, key, what) for key in ("accepts", "bounds"))
    seen = _read_ends(in_data, name, '"data"') if name in in_data else None
    return Numbers(
        name, cuts=cuts.tolist(), accepts=accepts, bounds=bounds, missing=missing, whole=name in whole, in_data=seen
    )


def imported_schema(document: Document) -> Schema:
    classes, taken = name_list(field(document, "classes"), '"classes"'), StoredInput(document)
    whole, in_data = (
        {*name_list(document.get("whole", []), '"whole"')},
        shaped(document.get("data", {}), dict, '"data"'),
    )
    stored = shaped(field(document, "features"), list, '"features"')
    domains = [_read_cells(feature, taken, whole, in_data) for feature in stored]
    if others := {*whole, *in_data} - {domain.name for domain in domains if domain.is_numeric}:
        raise InputError(f'"whole" or "data" names {listed(sorted(map(str, others)))}, which is no numeric feature')
    kind = taken.kind(domain.name for domain in domains)
    if not document.keys() & {"groups", "columns"}:
        return Schema(classes, domains, case="keep", library=kind)
    return _grouped_schema(document, classes, domains, kind)


def _grouped_schema(
    document: Document, classes: Iterable[object], stored: Sequence[Cells], kind: LibraryInput
) -> Schema:
    domains, groups = {domain.name: domain for domain in stored}, shaped(field(document, "groups"), dict, '"groups"')
    expected = [name for name in domains if name not in groups]
    for name in groups:
        own = domains.get(name)
        if (
            not isinstance(own, Categories)
            or own.takes_gaps
            or own.unseen != "refused"
            or NONE in own.values.names[:-1]
        ):
            raise InputError(
                f"the group {name} must be a feature of categories that refuses all others, with {NONE} last"
            )
        domains[name] = group = Group.of(
            name, own.values.names, choice(groups, name, ("numbers", "Booleans"), '"groups"') == "Booleans"
        )
        expected += group.columns
    columns = name_list(field(document, "columns"), '"columns"')
    if sorted(map(str, columns)) != sorted(expected) or len(domains) < len(stored):
        raise InputError('"columns" must be the values of the groups, and the other features')
    return Schema(classes, [*domains.values()], case="keep", library=kind, columns=columns)


def imported_keys(schema: Schema) -> Document:
    """The keys for a schema of `Cells`. Empty ones are left out, so that the file has the lowest version that fits."""
    numbers = [domain for domain in schema.domains if isinstance(domain, Numbers)]
    optional = {
        "input": schema.input and schema.input.stored(schema.domains),
        "whole": [domain.name for domain in numbers if domain.whole],
        "data": {domain.name: [*domain.in_data] for domain in numbers if domain.in_data},
        "groups": {group.name: "Booleans" if group.boolean else "numbers" for group in schema.groups},
        "columns": schema.groups and [*schema.columns],
    }
    features = [domain.stored() for domain in cells_in(schema.domains)]
    return {"features": features} | {key: value for key, value in optional.items() if value}
