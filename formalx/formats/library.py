"""Asking an estimator for its own scores and classes, so that its import can be compared with it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from joblib import parallel_config
from numpy.typing import NDArray

from formalx.classifiers.deciding import Decided, Outputs, thresholds_in
from formalx.classifiers.tracing.steps import kind_of
from formalx.errors import InputError


class Refused(Exception):
    """The library raised an error. The argument is its first line."""


@contextmanager
def _asking() -> Iterator[None]:
    """A forest's threads would add its trees in any order, and could then break a near tie either way."""
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), parallel_config("sequential"):
            yield
    except MemoryError:
        raise
    except Exception as error:  # each library has errors of its own
        raise Refused(next(iter(str(error).strip().splitlines()), type(error).__name__)[:300]) from None


def _response(estimator: Any, rows: Any) -> NDArray[Any]:
    """A regressor's prediction, or the probability of the second of two classes."""
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(rows))[:, 1]
    return np.ravel(getattr(estimator, "inplace_predict", estimator.predict)(rows))


class Library(NamedTuple):
    """The user's estimator, and the steps and the last estimator that it was found to consist of."""

    estimator: Any
    steps: Sequence[Any]
    last: Any
    last_scores: Callable[[Any, Any], Any]
    single: bool
    """Whether some part of it computes in float32, whatever it is given."""
    threshold: object
    decided: tuple[Outputs, Decided] | None
    """Where the classes are the bands of one score."""

    def _transformed(self, rows: Any) -> Any:
        for step in self.steps:
            rows = step.transform(rows)
        return rows

    def _raw(self, rows: Any) -> NDArray[np.float64]:
        scores = np.asarray(self.last_scores(self.last, rows), dtype=np.float64)
        return scores.reshape(len(scores), -1)

    def scores(self, rows: Any) -> NDArray[np.float64]:
        """By row, the scores of all the classes, or of the last alone."""
        with _asking():
            return self._raw(self._transformed(rows))

    def follows_link(self, rows: Any) -> bool:
        """Whether its probability or prediction is the function of its score that the import takes it for. This
        is a loose test, for a function that was mistaken for another. Its last digits are tested by the classes."""
        if self.decided is None or (link := (outputs := self.decided[0]).link) is None:
            return True
        with _asking():
            scores = self._raw(rows := self._transformed(rows))
            ours = link.both(scores @ np.array(outputs.weights)[-scores.shape[1] :])[:, 1]
            error = np.abs(ours - _response(self.last, rows))
            rounding = 1e-6 * np.abs(scores).sum(axis=1) * (scores.shape[1] > 1)
        return not (error > 1e-4 * (1 + np.abs(ours)) + rounding)[np.abs(scores).sum(axis=1) < 1e29].any()

    def labels(self, rows: Any) -> NDArray[Any]:
        with _asking():
            if self.decided and self.threshold is not None:
                response = _response(self.estimator, rows)
                bands = np.sum([response >= number for number in thresholds_in(self.threshold)], axis=0)
                return np.take(np.array(self.decided[1].classes, object), np.ravel(bands))
            labels = np.asarray(getattr(self.estimator, "inplace_predict", self.estimator.predict)(rows))
            if kind_of(self.last).endswith(".Booster"):  # it gives probabilities, or with multi:softmax the classes
                if labels.ndim > 1:
                    return np.asarray(labels.argmax(axis=1))
                return labels if self._raw(rows).shape[1] > 1 else (labels > 0.5).astype(int)
        if labels.ndim > 1:
            raise InputError(
                f"this {type(self.last).__name__} predicts several numbers for a row, and not one class; with two "
                "classes, train it with a binary objective"
            )
        return labels
