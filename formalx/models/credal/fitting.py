"""Fitting a credal classifier on a table."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from formalx.classifiers.base import Classifier
from formalx.classifiers.columns import Binning, note
from formalx.classifiers.preparing import Columns, prepared
from formalx.core.exact import shown
from formalx.core.files import FilePath
from formalx.core.labels import Case
from formalx.core.lazy import imported
from formalx.core.names import listed, several
from formalx.core.table import Table
from formalx.errors import InputError
from formalx.models.catalogue import STRUCTURES
from formalx.models.credal.counts import Caution, Fit
from formalx.models.credal.model import CredalModel
from formalx.tables.reading import Reading, as_table

if TYPE_CHECKING:
    import pandas as pd


@overload
def fit(*arguments: Any, structure: Literal["naive"] = "naive", **options: Any) -> CredalModel: ...
@overload
def fit(*arguments: Any, structure: str, **options: Any) -> Classifier: ...
def fit(  # type: ignore[misc]
    data: FilePath | pd.DataFrame | Table,
    target: object,
    s: object = 1,
    epsilon: object = None,
    *,
    smoothing: object = None,
    weights: object = None,
    structure: str = "naive",
    drop: Iterable[object] = (),
    bins: Binning | None = None,
    missing: Iterable[object] = (),
    keep: Iterable[object] = (),
    case: Case = None,
    **reading: Unpack[Reading],
) -> Classifier:
    """Fit a credal classifier on a file or a DataFrame, by the imprecise Dirichlet model (Walley, 1996).

    With m = `smoothing`, a count n out of N, over k values, gives [n + m/k, n + m/k + s] / (N + m + s).

    Args:
        target: the column of classes.
        s: the caution, as a number of unseen rows. At 0 this is a smoothed naive Bayes.
        epsilon: in place of `smoothing`, the mixture of Willot, Destercke and Belahcene (SUM 2022):
            (1 - epsilon) * [n, n + s] / (N + s) + epsilon / k.
        smoothing: fictitious rows, spread evenly over the values; 1 unless `epsilon` is given.
        weights: a column of counts or weights. A row of weight w counts w times.
        structure: "naive", or "tan" for a `Network` in which each feature may depend on one other.
        drop: columns to leave out.
        bins: column -> a number of ranges, a list of cut points, or None to keep its values. Other numeric
            columns with more than ten distinct values get five ranges of about equal counts.
        missing: labels that mean a missing cell, beside the empty one and "?".
        keep: labels such as NA that look like a missing cell but are values.
        case: whether values that differ only in letter case are one ("fold") or several ("keep").
        reading: the keywords of `read_table`.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> [str(bound) for bound in model.likelihood("ears", "long", "dog")]
    ['28/81', '31/81']
    """
    caution, how = (
        Caution.of(s, epsilon, smoothing),
        Columns(drop, bins, [*several(missing)], case, keep, weights, structure),
    )
    return fit_table(as_table(data, **reading), target, caution, how)


def fit_table(table: Table, target: object, caution: Caution, how: Columns) -> Classifier:
    if how.structure not in ("naive", *STRUCTURES):
        raise InputError(f"structure must be naive or {' or '.join(STRUCTURES)}, not {shown(how.structure)}")
    sample = prepared(table, target, how)
    sizes, counts = sample.counts(sample.labels, len(sample.classes)), []
    if rare := [
        f"{y} ({float(n):g})" for y, n in zip(sample.classes, sizes, strict=True) if caution.s and n <= caution.s
    ]:
        note(f"a class with s rows or fewer is hardly ever dominated, so it stays in predictions: {listed(rare)}")
    weighed = {} if how.weights is None else {"weights": table.names.spelling(how.weights)}
    source = {"target": sample.target, "rows": len(sample.labels), **weighed, "data_sha256": table.digest()}
    if how.structure != "naive":
        model: Classifier = imported(STRUCTURES[how.structure])(sample, caution, source, how)
        return model
    for column in sample.cells:
        width = len(column.labels) + 1
        cells = sample.counts(sample.labels * width + column.codes, len(sizes) * width)
        counts.append([cells[start : start + width - 1] for start in range(0, len(cells), width)])
    record = Fit(caution, source, sizes, counts)
    prior, tables = record.tables()
    return CredalModel(sample.schema(how), prior, tables, record)
