"""The rows of a table as observations of a classifier or a Boolean function, and one claim about each."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from formalx.classifiers.base import Classifier, Known, observation
from formalx.classifiers.claims import ClassClaim
from formalx.classifiers.coding import Rows, cell_value, gaps_with, matching_columns
from formalx.classifiers.features import GAP, UNSEEN
from formalx.core.documents import Document
from formalx.core.exact import shown
from formalx.core.files import FilePath
from formalx.core.labels import Gaps, label
from formalx.core.names import listed, several
from formalx.core.table import Column, Table
from formalx.errors import DataWarning, InputError
from formalx.functions.function import BooleanFunction
from formalx.games.claims import Claim
from formalx.games.simple import SimpleGame

if TYPE_CHECKING:
    import pandas as pd

    from formalx.queries.rules import Rule

    Data = FilePath | pd.DataFrame | Table

Model = Classifier | BooleanFunction


class Question(NamedTuple):
    """Which claim is made: by default the prediction itself."""

    prefer: object = None
    over: object = None
    undecided: Sequence[object] | None = None
    contrastive: bool = False
    why_not: object = None
    fixed: Iterable[object] = ()
    allowed: Mapping[Any, Any] | None = None
    given: str | None = None

    def settings(self) -> Document:
        keys = ("prefer", "over", "undecided", "why_not", "fixed")
        names: Document = {key: [*map(label, several(own))] for key in keys if (own := getattr(self, key)) is not None}
        names["allowed"] = {label(name): repr(values) for name, values in (self.allowed or {}).items()}
        names |= {"contrastive": self.contrastive, "given": self.given}
        return {key: value for key, value in names.items() if value}

    def claim(self, model: Model, x: Mapping[Any, object]) -> Claim:
        if not isinstance(model, Classifier):
            if asked := self.settings().keys() - {"contrastive"}:
                raise InputError(f"{min(asked)} applies to a classifier only")
            return model.why(x)
        known: Known = {"fixed": self.fixed, "allowed": self.allowed, "given": self.given}
        if self.why_not is not None:
            if self[:3] != (None, None, None):
                raise InputError("why_not does not go with prefer, over or undecided")
            return model.why_not(x, self.why_not, **known)
        if self.undecided is None:
            return model.why(x, self.prefer, self.over, **known)
        if self[:2] != (None, None) or len(pair := [*several(self.undecided)]) != 2:
            raise InputError("undecided takes two classes, and does not go with prefer or over")
        return model.why_undecided(x, pair[0], pair[1], **known)

    def game(self, model: Model, x: Mapping[Any, object]) -> SimpleGame:
        claim = self.claim(model, x)
        return claim.dual() if self.contrastive else claim


def without_gaps(model: Classifier, x: Mapping[Any, object], missing: Iterable[object]) -> dict[Any, object]:
    """One observation, with NaN wherever it holds one of these further marks for a missing cell."""
    gaps, found = gaps_with(model, missing), {name: model._feature_names.find(name) for name in x}
    columns = {name: model._columns[i] for name, i in found.items() if i is not None}
    marked = (name for name in columns if (text := label(x[name])) and text in gaps.labels)
    return {**x, **dict.fromkeys([*marked, *(n for n, c in columns.items() if c.code(x[n], gaps) == GAP)], math.nan)}


def from_texts(model: Classifier, texts: Mapping[str, str], missing: Iterable[object]) -> dict[Any, object]:
    """One observation that was typed as text, which is read as the cells of a file are."""
    gaps, found = gaps_with(model, missing), {name: model._feature_names.find(name) for name in texts}
    read = {name: model._columns[i].from_text(label(texts[name]), gaps) for name, i in found.items() if i is not None}
    return without_gaps(model, {**texts, **read}, missing)


class Observations:
    def __init__(self, model: Model, table: Table, missing: Iterable[object] = ()) -> None:
        if not isinstance(model, Model):
            raise InputError(f"expected a classifier or a Boolean function, not {shown(model)}")
        self.model, self.table, self._missing = model, table, [*several(missing)]
        self.rows = Rows(np.zeros((0, table.size), dtype=np.int32), {})
        if isinstance(model, Classifier):
            self.rows = Rows.of(model, table, self._missing)
        elif absent := [name for name in model.players if table.names.find(name) is None]:
            raise InputError(f"{table.source} has no column for {listed(absent)}")

    def __len__(self) -> int:
        return self.table.size

    def origin(self) -> Document:
        return self.model.origin() | {"data_sha256": self.table.digest()}

    def unknown(self, row: int) -> dict[str, str]:
        return self.rows.unknown.get(row, {})

    @cached_property
    def _columns(self) -> list[int | None]:
        if not isinstance(self.model, Classifier):
            return [*map(self.table.names.find, self.model.players)]
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # said when the rows were coded
            return matching_columns(self.model, self.table)

    @cached_property
    def _gaps(self) -> Gaps:
        return gaps_with(self.model, self._missing) if isinstance(self.model, Classifier) else Gaps()

    def _value(self, feature: int, column: Column, code: int) -> object:
        """What a label of a feature's column stands for. NaN for a missing cell, or a value that counts as one."""
        if not isinstance(self.model, Classifier):
            return column.labels[code]
        own = self.model._columns[feature]
        value = cell_value(own, column, code, self._gaps)
        if (coded := own.code(value, self._gaps)) in (GAP, UNSEEN):
            return math.nan
        return own.text(coded) if self._gaps.hold(label(value), True) else value

    def at(self, row: int) -> dict[str, object]:
        """A row, read from its cells. The coded rows are not used, so that this can check what was made of them."""
        names = self.model.features if isinstance(self.model, Classifier) else self.model.players
        columns = {i: self.table.columns[place] for i, place in enumerate(self._columns) if place is not None}
        return {names[i]: self._value(i, column, column.codes[row]) for i, column in columns.items()}

    def meeting(self, rule: Rule, claim: object) -> int:
        """How many rows have a value that the rule allows, for each of its features, and meet what it assumes."""
        names = self.model.features if isinstance(self.model, Classifier) else self.model.players
        inside = np.ones(len(self), dtype=bool)
        for name, allowed in rule.items():
            if (place := self._columns[feature := names.index(name)]) is None:
                inside &= None in allowed
                continue
            column = self.table.columns[place]
            codes = np.unique(column.codes[inside]).tolist()
            inside &= np.isin(column.codes, [code for code in codes if self._value(feature, column, code) in allowed])
        if isinstance(claim, ClassClaim) and claim.knowledge:
            return sum(claim.admits(observation(self.rows.codes, row)) for row in np.flatnonzero(inside).tolist())
        return int(inside.sum())
