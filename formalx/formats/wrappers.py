"""scikit-learn's wrappers that change only how a score becomes a class: by a threshold, or by a calibrator."""

from __future__ import annotations

from copy import copy
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from formalx.classifiers.bands import Steps
from formalx.classifiers.deciding import LOGISTIC, Decision, Link
from formalx.classifiers.tracing.operations import Floats
from formalx.classifiers.tracing.steps import flattened, kind_of, require_fitted
from formalx.core.names import several
from formalx.errors import InputError

_THRESHOLDS = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")


class _Scored(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """It stands in for a calibrator's estimator, and takes raw scores in place of rows."""

    def __init__(self, classes: Any, link: Link, on_margin: bool) -> None:
        self.classes_, self._link = classes, link
        if on_margin:
            self.decision_function = self._second

    def predict_proba(self, scores: Floats) -> Any:
        return self._link.both(scores)

    def _second(self, scores: Floats) -> Any:
        return self._link.both(scores)[:, 1]

    _second.__name__ = "decision_function"  # scikit-learn reads the name


def _steps_of(calibrator: Any, on_margin: bool) -> Steps:
    if hasattr(calibrator, "X_thresholds_"):
        return [["interpolate", calibrator.X_thresholds_.tolist(), calibrator.y_thresholds_.tolist()]]
    if hasattr(calibrator, "beta_"):
        return [*[["logit"]] * (not on_margin), ["times", (1 + on_margin) * float(calibrator.beta_)], *LOGISTIC]
    return [["times", -float(calibrator.a_)], ["plus", -float(calibrator.b_)], *LOGISTIC]


def _calibrated(pair: Any, on_margin: bool, link: Link) -> Link:
    own = copy(pair)
    own.estimator = _Scored(pair.estimator.classes_, link, on_margin)
    return Link([*link.steps, *_steps_of(pair.calibrators[0], on_margin)], own=own.predict_proba, span=link.span)


def _own_threshold(wrapper: Any, inner: Any) -> Decision:
    methods = ["predict_proba", "decision_function"] if wrapper.response_method == "auto" else wrapper.response_method
    on_margin = next((name for name in several(methods) if hasattr(inner, str(name))), None) == "decision_function"
    if kind_of(wrapper) == "TunedThresholdClassifierCV":
        threshold, positive = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        threshold, positive = wrapper.threshold, wrapper.pos_label
    threshold = (0.0 if on_margin else 0.5) if isinstance(threshold, str) else threshold
    return Decision(threshold, positive is not None and bool(positive == np.ravel(inner.classes_)[0]), on_margin)


def unwrapped(estimator: Any, threshold: object) -> tuple[list[Any], Decision]:
    """The steps and the last estimator, and what decides the class. The outermost threshold is the one that counts."""
    parts, decision = [*flattened(estimator)] or [None], Decision(threshold)
    while (kind := kind_of(wrapper := parts[-1])) in (*_THRESHOLDS, "CalibratedClassifierCV"):
        if kind in _THRESHOLDS:
            inner = getattr(wrapper, "estimator_", wrapper.estimator)
            require_fitted(inner if kind == "FixedThresholdClassifier" else wrapper)
            decision = _own_threshold(wrapper, inner) if decision.is_own else decision
        else:
            require_fitted(wrapper)
            if len(wrapper.calibrated_classifiers_) > 1 or decision.calibrate:
                raise InputError(
                    "from_sklearn takes one calibrator, and this model has several; fit the CalibratedClassifierCV "
                    "with ensemble=False, or on a FrozenEstimator"
                )
            (pair,) = wrapper.calibrated_classifiers_
            on_margin = hasattr(inner := pair.estimator, "decision_function")
            decision = decision._replace(
                on_margin=on_margin, calibrate=partial(_calibrated, pair, on_margin), classes=[*wrapper.classes_]
            )
        parts[-1:] = flattened(inner)
    return parts, decision
