"""The `formalx/additive` format. `docs/imported.md` describes it."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING, Any

from formalx.core.documents import Document, Format, field, shaped, written
from formalx.core.exact import rational
from formalx.errors import InputError

if TYPE_CHECKING:
    from formalx.models.additive.model import Additive


def _sized(value: object, size: int, what: str, each: str) -> list[Any]:
    if len(items := shaped(value, list, what)) != size:
        raise InputError(f"{what} must hold one item for each {each}: {size}, and not {len(items)}")
    return items


def _polynomial(value: object, what: str) -> list[Fraction]:
    if len(numbers := shaped(value, list, what)) > 3:
        raise InputError(f"{what} must have at most three coefficients")
    return [rational(number, what) for number in numbers]


def read_model(document: Document) -> Additive:
    from formalx.classifiers.imported import read_head
    from formalx.models.additive.model import Additive

    classes, columns, ties, kind = read_head(document)
    base = [rational(number, '"base"') for number in _sized(field(document, "base"), len(classes), '"base"', "class")]
    terms = []
    for column, table in zip(
        columns, _sized(field(document, "terms"), len(columns), '"terms"', "feature"), strict=True
    ):
        what = f"the terms of {column.name}"
        rows = (_sized(row, len(classes), what, "class") for row in _sized(table, column.size, what, "cell"))
        terms.append([[_polynomial(polynomial, what) for polynomial in row] for row in rows])
    model = Additive(classes, columns, ties, base, terms)
    model._input = kind
    return model


def model_document(model: Additive) -> Document:
    terms = [[[[*map(written, polynomial)] for polynomial in row] for row in table] for table in model._terms]
    return FORMAT.document(model._head() | {"base": [*map(written, model._base)], "terms": terms})


FORMAT = Format("formalx/additive", ("classes ties features base terms", "input"), read_model)
