"""scikit-learn's linear models and naive Bayes, with the steps before them folded in exactly."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from fractions import Fraction
from functools import partial, reduce
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from sklearn.base import is_regressor
from sklearn.svm import LinearSVC

from formalx.classifiers.deciding import EXP, LOGISTIC, Link, Outputs
from formalx.classifiers.imported import Ties
from formalx.classifiers.tracing.inputs import Inputs, Probe
from formalx.classifiers.tracing.operations import Admit, Arithmetic, Encode, Flag, Floats, Rank, Rising, Trace, floats
from formalx.classifiers.tracing.steps import AFTER_THE_STEP, Matrix, flattened, kind_of, through
from formalx.errors import InputError
from formalx.models.additive.model import Additive
from formalx.models.catalogue import LINEAR

Line = tuple[Fraction, Fraction]
"""A column within one cell: a constant, plus a multiple of the user's number."""

_ZERO = Fraction(0)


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
    tied.estimators_ = [
        SimpleNamespace(decision_function=np.zeros_like, __sklearn_tags__=LinearSVC().__sklearn_tags__)
    ] * len(estimator.estimators_)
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
    return {cell: (Fraction(value), _ZERO) for cell, value in zip(cells.tolist(), values[cells].tolist(), strict=True)}


def _lines(trace: Trace, probe: Probe, numeric: bool) -> dict[int, Line]:
    """The column in each cell in which it is not 0."""
    step = trace.operation
    if trace.parent is None and numeric:
        return dict.fromkeys(range(len(probe.refused) - 1), (_ZERO, Fraction(1)))
    if trace.parent is None or step.constant:
        return _constants(floats(probe.at(trace)))
    lines = _lines(trace.parent, probe, numeric)
    if isinstance(step, Rising):
        if any(slope for _, slope in lines.values()):
            raise InputError(f"from_sklearn takes {step.name} before trees or bins only; {AFTER_THE_STEP}")
        return _constants(probe.at(trace))
    if isinstance(step, Arithmetic):
        shift, slope = _ZERO, Fraction(1)
        for function, constant in step.meaning or step.terms:
            by = Fraction(float(constant))
            shift, slope = function(shift, by), function(slope, by) if function in (np.multiply, np.divide) else slope
        before = ((cell, lines.get(cell, (_ZERO, _ZERO))) for cell in range(len(probe.refused)))
        return {cell: (shift + slope * a, slope * b) for cell, (a, b) in before}
    if isinstance(step, Admit) or not (replaced := step.replaces(probe.at(trace.parent))).any():
        return lines
    kept = {cell: line for cell, line in lines.items() if not replaced[cell]}
    return kept | _constants(np.where(replaced, floats(probe.at(trace)), 0))


def _add(polynomial: list[Fraction], line: Line, weight: float, variance: float | None) -> None:
    a, b = line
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
    for j in np.flatnonzero(varying).tolist():
        feature, table = features[source := columns[j].source], terms[source]
        lines, spreads = _lines(columns[j], probes[source], feature.is_numeric), [None] * len(base)
        if variances is not None:
            lines, spreads = dict.fromkeys(range(feature.size), (_ZERO, _ZERO)) | lines, variances[:, j].tolist()
        for cell, line in lines.items():
            if cell < feature.size - 1 or feature.missing != "refused":
                for polynomial, weight, variance in zip(table[cell], weights[:, j].tolist(), spreads, strict=True):
                    _add(polynomial, line, weight, variance)
    constants, outputs = [*map(Fraction, base.tolist())], _outputs(estimator)
    if decided := inputs.decide(outputs):
        mixed = partial(_mixed, decided.weights)
        constants, terms = (
            [mixed(constants)],
            [[[[*map(mixed, zip(*row, strict=True))]] for row in table] for table in terms],
        )
    for polynomial in (polynomial for table in terms for row in table for polynomial in row):
        while polynomial and not polynomial[-1]:
            polynomial.pop()
    if decided:
        return Additive(inputs.schema(decided.classes, features), "last", decided.bands, constants, terms)
    return Additive(inputs.schema(estimator.classes_, features), _ties(estimator), None, constants, terms)


def library_scores(estimator: Any, rows: Any) -> Any:
    """The library's own scores: one for each class, or of two classes only the second's."""
    if kind_of(estimator).endswith("NB"):
        return estimator.predict_joint_log_proba(rows)
    if is_regressor(estimator):
        return getattr(estimator, "_linear_predictor", estimator.predict)(rows)
    return estimator.decision_function(rows)
