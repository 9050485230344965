"""Reading the variables of a stored network."""

from __future__ import annotations

import json
import math
import warnings
from collections.abc import Sequence
from fractions import Fraction
from itertools import product

from formalx.core import limits
from formalx.core.documents import Document, field, name_list, shaped
from formalx.core.exact import rational, shown
from formalx.core.names import Names
from formalx.domains.domain import Domain
from formalx.domains.schema import Schema
from formalx.domains.stored import labelled_schema, read_labelled
from formalx.errors import DataWarning, InputError
from formalx.models.credal.counts import Caution
from formalx.models.credal.intervals import Interval
from formalx.models.credal.tables import read_interval
from formalx.models.networks.views import CLASS, Variable, law_name


def require_narrow(cells: int) -> None:
    if cells > limits.NETWORK_CELLS:
        raise InputError(f"the tables of this network have more than {limits.NETWORK_CELLS:,} cells")


def _rows(stored: object, own: Domain, given: Sequence[Domain]) -> list[list[Interval]]:
    """In the order of the parents' settings, with each row's values in the order of the feature's."""
    rows: dict[tuple[int, ...], list[Interval]] = {}
    written, what = name_list(field(stored, "values"), "values"), f"the table of {own.name}"
    order = [written.index(value) for value in own.values] if own.bins else range(len(written))
    for row in shaped(field(stored, "table", f"the variable {own.name}"), list, what):
        if len(setting := name_list(shaped(row, dict, f"a row of {what}").get("given", []), '"given"')) != len(given):
            raise InputError(
                f"a row of {what} must give one value for each of its {len(given)} parents, not {shown(setting)}"
            )
        law = law_name(own.name, given, key := tuple(p.values.index(v) for p, v in zip(given, setting, strict=True)))
        if key in rows:
            raise InputError(f"{law} is given twice")
        if len(cells := shaped(field(row, "p", law), list, law)) != len(order):
            raise InputError(f"{law} needs {len(order)} probabilities, and has {len(cells)}")
        rows[key] = [read_interval(cells[k], law) for k in order]
    settings = [range(len(parent.values)) for parent in given]
    if (absent := next((key for key in product(*settings) if key not in rows), None)) is not None:
        raise InputError(f"{what} has no row for {law_name(own.name, given, absent)}")
    return [rows[key] for key in product(*settings)]


def counted(record: Document, variables: Sequence[Variable], s: object = None) -> list[list[list[Interval]]]:
    """The intervals that a fitted network's counts give, at its own s or another."""
    caution = Caution.of(
        field(record, "s", '"fit"') if s is None else s, record.get("epsilon"), record.get("smoothing")
    )
    tables = (
        shaped(field(field(record, "counts", '"fit"'), v.feature.name, '"counts"'), list, "counts") for v in variables
    )
    return [
        [caution.intervals([rational(n, "a count") for n in shaped(row, list, "counts")] or [Fraction()]) for row in t]
        for t in tables
    ]


def read_network(document: Document) -> tuple[Schema, list[Variable], Document | None]:
    """The arguments of a `Network`."""
    stored = shaped(field(document, "variables"), dict, '"variables"')
    names, own = Names(stored, "variable"), [*stored.values()]
    target = names.index(field(document, "target"))
    values = {
        n: name_list(field(v, "values", f"the variable {n}"), f"the values of {n}")
        for n, v in zip(names, own, strict=True)
    }
    features = read_labelled(document, values)
    places = [-1 if k == target else k - (k > target) for k in range(len(names))]
    parents = [
        Names(name_list(v.get("parents", []), f"the parents of {n}"), f"parent of {n}")
        for n, v in zip(names, own, strict=True)
    ]
    for listed in parents:
        if strangers := [name for name in listed if names.find(name) is None]:
            raise InputError(f"{shown(strangers[0])} is a {listed.kind}, but is no variable")
    given = [[*map(names.index, listed)] for listed in parents]
    if twice := [name for name, ks in zip(names, given, strict=True) if len({*ks}) < len(ks)]:
        raise InputError(f"a parent of {twice[0]} is given twice")
    require_narrow(sum(math.prod(len(features[k].values) for k in [j, *ks]) for j, ks in enumerate(given)))
    variables = [
        Variable(
            features[j], [places[k] for k in given[j]], _rows(own[j], features[j], [features[k] for k in given[j]])
        )
        for j in sorted(range(len(names)), key=lambda j: j == target)
    ]
    if (record := document.get("fit")) is not None:
        try:
            if counted(shaped(record, dict, '"fit"'), variables) != [variable.rows for variable in variables]:
                raise InputError("the intervals are not those that its counts give")
        except InputError as error:
            record, problem = None, f'the model answers from its intervals, and its "fit" is passed over: {error}'
            warnings.warn(problem, DataWarning, stacklevel=2)
    schema = labelled_schema(document, variables[CLASS].feature.values, [v.feature for v in variables[:CLASS]])
    return schema, variables, record and json.loads(json.dumps(record, default=str))
