"""scikit-learn's linear models and naive Bayes, with the steps before them folded in exactly."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from fractions import Fraction
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from sklearn.base import is_regressor
from sklearn.svm import LinearSVC

from formalx.classifiers.deciding import EXP, LOGISTIC, Link, Outputs
from formalx.classifiers.imported import Ties
from formalx.classifiers.tracing.inputs import Inputs, Probe
from formalx.classifiers.tracing.operations import (
    Admit,
    Arithmetic,
    Encode,
    Flag,
    Floats,
    Knots,
    Power,
    Rank,
    Rising,
    Trace,
    floats,
)
from formalx.classifiers.tracing.steps import AFTER_THE_STEP, Matrix, flattened, kind_of, through
from formalx.errors import InputError
from formalx.models.additive.curves import Curve
from formalx.models.additive.model import Additive
from formalx.models.catalogue import LINEAR

_ZERO = Fraction(0)


class Line(NamedTuple):
    """A column within one cell: a constant, plus a multiple of the user's number or of a curve of it."""

    constant: Fraction = _ZERO
    slope: Fraction = _ZERO
    curve: Curve | None = None

    def scaled(self, shift: Fraction, factor: Fraction) -> Line:
        return Line(shift + factor * self.constant, factor * self.slope, self.curve)


class _Scores(NamedTuple):
    """A class's score is its `base`, plus `weights` times each column, or for a Gaussian its squared distances."""

    columns: Sequence[Trace]
    base: Floats
    weights: Floats
    """By class and column. For a Gaussian, the means."""
    variances: Floats | None = None


def _linear(estimator: Any, columns: Sequence[Trace]) -> _Scores:
    kind, count = kind_of(estimator), 2 if is_regressor(estimator) else len(estimator.classes_)
    if getattr(estimator, "kernel", "linear") != "linear":
        raise InputError(f"from_sklearn takes an {kind} with a linear kernel only, not {estimator.kernel!r}")
    if kind in ("SVC", "NuSVC") and count > 2:
        raise InputError(f"an {kind} votes over pairs of classes, so from_sklearn takes only two; LinearSVC takes more")
    weights = np.atleast_2d(estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_)
    targets = getattr(getattr(estimator, "_label_binarizer", None), "y_type_", "")
    if targets.startswith("multilabel") or (is_regressor(estimator) and len(weights) > 1):
        raise InputError(f"from_sklearn takes one target, and this {kind} has several")
    base, skipped = np.broadcast_to(estimator.intercept_, len(weights)), count - len(weights)
    return _Scores(columns, np.pad(base, (skipped, 0)), np.pad(weights, ((skipped, 0), (0, 0))))


def _categorical(bayes: Any, columns: Sequence[Trace]) -> _Scores:
    flags = []
    for column, logs in zip(columns, bayes.feature_log_prob_, strict=True):
        codes = range(logs.shape[1])
        flags += [*map(column.then(Encode(codes, codes, None)).then, map(Flag, codes))]
    return _Scores(flags, bayes.class_log_prior_, np.hstack(bayes.feature_log_prob_))


def _one_against_rest(estimator: Any, matrix: Matrix) -> _Scores:
    """Each class has a linear model, which may have steps of its own."""
    parts = []
    for *steps, last in map(flattened, estimator.estimators_):
        if kind_of(last) not in LINEAR or estimator.multilabel_:
            wrong = "several targets" if estimator.multilabel_ else f"a {type(last).__name__}"
            raise InputError(f"from_sklearn takes a OneVsRestClassifier of linear models only, and this has {wrong}")
        parts.append(_scores(last, reduce(lambda given, step: through(step, given), steps, matrix)))
    columns, skipped = [column for part in parts for column in part.columns], int(len(parts) == 1)
    base, weights = np.array([part.base[1] for part in parts]), block_diag(*(part.weights[1] for part in parts))
    return _Scores(columns, np.pad(base, (skipped, 0)), np.pad(weights, ((skipped, 0), (0, 0))))


def _outputs(estimator: Any) -> Outputs:
    if is_regressor(estimator):
        link = estimator._base_loss.link if hasattr(estimator, "_base_loss") else None
        return Outputs(None, Link(EXP, own=link.inverse) if type(link).__name__ == "LogLink" and link else Link())
    classes, link = [*estimator.classes_], Link(LOGISTIC)
    *_, estimator = flattened(getattr(estimator, "estimators_", [estimator])[0])
    if getattr(estimator, "loss", "") == "modified_huber":
        link = Link([["interpolate", [-1.0, 1.0], [0.0, 1.0]]])
    elif getattr(estimator, "multi_class", "") == "multinomial":
        link = Link([["times", 2.0], *LOGISTIC])
    has_link = hasattr(estimator, "predict_proba") and not hasattr(estimator, "kernel")  # libsvm's is iterated
    return Outputs(classes, link if has_link else None, weights=(-1, 1))


def _ties(estimator: Any) -> Ties:
    if kind_of(estimator) != "OneVsRestClassifier":
        return "last" if kind_of(estimator) in ("SVC", "NuSVC") else "first"
    tied = copy(estimator)  # its rule has changed between versions, so it is asked
    level = LinearSVC()
    level.decision_function = np.zeros_like
    tied.estimators_ = [level] * len(estimator.estimators_)
    return "last" if tied.estimators_[1:] and tied.predict(np.zeros(1))[0] == estimator.classes_[-1] else "first"


def _scores(estimator: Any, matrix: Matrix) -> _Scores:
    if kind_of(estimator) == "OneVsRestClassifier":
        return _one_against_rest(estimator, matrix)
    kind, columns = kind_of(estimator), [column.then(Admit(gaps=False)) for column in matrix.columns]
    if kind == "CategoricalNB":
        return _categorical(estimator, matrix.columns)
    if kind == "GaussianNB":
        base = np.log(estimator.class_prior_) - 0.5 * np.log(2.0 * np.pi * estimator.var_).sum(axis=1)
        return _Scores(columns, base, estimator.theta_, estimator.var_)
    if kind in ("MultinomialNB", "ComplementNB"):
        prior = estimator.class_log_prior_ if kind == "MultinomialNB" else np.zeros(len(estimator.classes_))
        return _Scores(columns, prior, estimator.feature_log_prob_)
    if kind == "BernoulliNB":
        absent = np.log(1 - np.exp(estimator.feature_log_prob_))
        if estimator.binarize is not None:
            columns = [column.then(Rank(np.array([float(estimator.binarize)]))) for column in columns]
        return _Scores(columns, estimator.class_log_prior_ + absent.sum(axis=1), estimator.feature_log_prob_ - absent)
    return _linear(estimator, columns)


def _constants(values: Floats) -> dict[int, Line]:
    cells = np.flatnonzero(np.isfinite(values) & (values != 0))
    return {cell: Line(Fraction(value)) for cell, value in zip(cells.tolist(), values[cells].tolist(), strict=True)}


def _risen(step: Rising, line: Line, given: float) -> Line | None:
    """A rising step of a column, in the cell in which that has this value. None where the step is constant."""
    if isinstance(step.meaning, Power) and not line.curve:
        exponent, shift, factor, offset = map(Fraction, step.meaning[:4])
        sign = 1
        if step.meaning.mirrored is not None and given < 0:
            sign, exponent = -1, Fraction(step.meaning.mirrored)
        curve = Curve(shift + sign * line.constant, sign * line.slope, exponent)
        return Line(offset, sign * factor, curve)
    if isinstance(step.meaning, Knots):
        xs, ys = step.meaning
        k = int(np.searchsorted(xs, given))
        if k == 0 or given >= xs[-1] or given == xs[k] == xs[k + 1]:
            return None
        slope = Fraction(float((ys[k] - ys[k - 1]) / (xs[k] - xs[k - 1])))
        return line.scaled(Fraction(ys[k - 1]) - slope * Fraction(xs[k - 1]), slope)
    what = f"{step.name} after another power or logarithm" if step.meaning else step.name
    raise InputError(f"from_sklearn takes {what} before trees or bins, and not before a linear model; {AFTER_THE_STEP}")


def _curves(name: str, size: int, lines: Sequence[Mapping[int, Line]], is_linear: bool) -> list[Curve | None]:
    """The one curve of each cell, given each column that is made from a feature."""
    found = [{own[cell].curve for own in lines if own.get(cell, Line()).slope} or {None} for cell in range(size)]
    if any(len(own) > 1 or (any(own) and not is_linear) for own in found):
        problem = (
            f"{name} beside a power or logarithm of it" if is_linear else "a power or logarithm before a GaussianNB"
        )
        raise InputError(f"from_sklearn cannot import {problem}; {AFTER_THE_STEP}")
    return [own.pop() for own in found]


def _lines(trace: Trace, probe: Probe, numeric: bool) -> dict[int, Line]:
    """The column in each cell in which it is not 0."""
    step = trace.operation
    if trace.parent is None and numeric:
        return dict.fromkeys(range(len(probe.refused) - 1), Line(slope=Fraction(1)))
    if trace.parent is None or step.constant:
        return _constants(floats(probe.at(trace)))
    lines = _lines(trace.parent, probe, numeric)
    if isinstance(step, Rising):
        given = floats(probe.at(trace.parent)).tolist()
        found = {cell: _risen(step, line, given[cell]) for cell, line in lines.items() if line.slope}
        return _constants(probe.at(trace)) | {cell: line for cell, line in found.items() if line}
    if isinstance(step, Arithmetic):
        shift, slope = _ZERO, Fraction(1)
        for function, constant in step.meaning or step.terms:
            by = Fraction(float(constant))
            shift, slope = function(shift, by), function(slope, by) if function in (np.multiply, np.divide) else slope
        return {cell: lines.get(cell, Line()).scaled(shift, slope) for cell in range(len(probe.refused))}
    if isinstance(step, Admit) or not (replaced := step.replaces(probe.at(trace.parent))).any():
        return lines
    kept = {cell: line for cell, line in lines.items() if not replaced[cell]}
    return kept | _constants(np.where(replaced, floats(probe.at(trace)), 0))


def _add(polynomial: list[Fraction], line: Line, weight: float, variance: float | None) -> None:
    a, b, _ = line
    if variance is None:
        parts = [a and a * Fraction(weight), b and b * Fraction(weight)] if weight else []
    else:
        a, half = a - Fraction(weight), -1 / (2 * Fraction(variance))
        parts = [half * a * a, half * 2 * a * b, half * b * b]
    for power, part in enumerate(parts):
        polynomial[power] += part


def _mixed(weights: Sequence[int], numbers: Sequence[Fraction]) -> Fraction:
    return weights[0] * numbers[0] + weights[1] * numbers[1]


def read_estimator(estimator: Any, steps: Sequence[Any], inputs: Inputs, matrix: Matrix) -> Additive:
    with np.errstate(all="ignore"):
        columns, base, weights, variances = _scores(estimator, matrix)
    if not (np.isfinite(base).all() and np.isfinite(weights).all()):
        raise InputError(f"some scores of this {kind_of(estimator)} are not finite, as with a probability of 0")
    varying = np.logical_or(weights.any(axis=0), variances is not None).tolist()
    curved = {column.source for column, varies in zip(columns, varying, strict=True) if varies and not column.stepped}
    features, probes = inputs.cut(dict.fromkeys(columns, np.zeros(0)), curved)
    terms = [[[[_ZERO] * 3 for _ in base] for _ in range(feature.size)] for feature in features]
    made: dict[int, list[dict[int, Line]]] = {source: [] for source in curved}
    for j in np.flatnonzero(varying).tolist():
        feature, table = features[source := columns[j].source], terms[source]
        lines, spreads = _lines(columns[j], probes[source], feature.is_numeric), [None] * len(base)
        if variances is not None:
            lines, spreads = dict.fromkeys(range(feature.size), Line()) | lines, variances[:, j].tolist()
        made.get(source, []).append(lines)
        for cell, line in lines.items():
            if cell < feature.size - 1 or feature.missing != "refused":
                for polynomial, weight, variance in zip(table[cell], weights[:, j].tolist(), spreads, strict=True):
                    _add(polynomial, line, weight, variance)
    bent = (i for i, own in sorted(made.items()) if any(line.curve for lines in own for line in lines.values()))
    curves = {i: _curves(features[i].name, features[i].size, made[i], variances is None) for i in bent}
    constants, outputs = [*map(Fraction, base.tolist())], _outputs(estimator)
    if decided := inputs.decide(outputs):
        mixed = partial(_mixed, decided.weights)
        constants = [mixed(constants)]
        terms = [[[[*map(mixed, zip(*row, strict=True))]] for row in table] for table in terms]
    for polynomial in (polynomial for table in terms for row in table for polynomial in row):
        while polynomial and not polynomial[-1]:
            polynomial.pop()
    if decided:
        return Additive(inputs.schema(decided.classes, features), "last", decided.bands, constants, terms, curves)
    return Additive(inputs.schema(estimator.classes_, features), _ties(estimator), None, constants, terms, curves)


def library_scores(estimator: Any, rows: Any) -> Any:
    """The library's own scores: one for each class, or of two classes only the second's."""
    if kind_of(estimator).endswith("NB"):
        return estimator.predict_joint_log_proba(rows)
    if is_regressor(estimator):
        return getattr(estimator, "_linear_predictor", estimator.predict)(rows)
    return estimator.decision_function(rows)
