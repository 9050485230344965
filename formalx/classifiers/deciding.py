"""From a threshold on a probability or a prediction, to the bands of the raw score that an import computes.

Each threshold is traced back to the score by bisection through the library's own arithmetic, as algebra would miss its
rounding. The finished score is compared with the result. To fold that into the base would change the rounding too.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.bands import Bands, Scale, Steps, followed
from formalx.classifiers.tracing.operations import Floats, last_below
from formalx.core import doubles, limits
from formalx.core.exact import shown
from formalx.core.names import several
from formalx.domains.bins import Bins
from formalx.errors import InputError

_FAR = 1e30
"""A decision that is the same at both ends of this range of scores is taken never to change."""


class Link(NamedTuple):
    """From a raw score to what the library gives: a regressor's prediction, or the second class's probability."""

    steps: Steps = ()
    dtype: type[np.floating[Any]] = np.float64
    own: Callable[[Floats], NDArray[Any]] | None = None
    """The library's own function, where the steps may round otherwise. It may give both classes' probabilities."""
    span: tuple[float, float] = (-_FAR, _FAR)
    """The scores that it takes."""

    def __call__(self, scores: Floats) -> NDArray[Any]:
        with np.errstate(all="ignore"):
            scores = np.clip(scores, *self.span)
            return self.own(scores) if self.own else followed(self.steps, scores.astype(self.dtype))

    def both(self, scores: Floats) -> NDArray[Any]:
        """By score, the probabilities of the two classes."""
        return found if (found := self(scores)).ndim == 2 else np.stack([1 - found, found], axis=1)


LOGISTIC, EXP = [["logistic"]], [["exp"]]


class Outputs(NamedTuple):
    """What a library makes of the scores that an importer has read."""

    classes: Sequence[object] | None
    """None for a regressor, whose score is read as that of the second of two classes."""
    link: Link | None = None
    """None for a classifier that gives no probability of its one score."""
    margin: float | None = 1.0
    """Its `decision_function` is this multiple of the score. None where two classes have no one score."""
    weights: tuple[int, int] = (0, 1)
    """That score is this mix of the two classes' scores."""


class Decision(NamedTuple):
    """How the user, or a wrapper round the estimator, turns its outputs into classes."""

    threshold: Any = None
    of_first: bool = False
    """Whether it is the first class that is predicted from the threshold up, on that class's own output."""
    on_margin: bool = False
    """Whether the calibrator, or else the threshold, reads `decision_function` in place of a probability."""
    calibrate: Callable[[Link], Link] | None = None
    classes: Sequence[object] | None = None
    """A calibrator's, as its estimator may have been fitted on their codes."""

    @property
    def is_own(self) -> bool:
        """Whether the estimator's own rule is left as it is."""
        return self.threshold is None and self.calibrate is None


class Decided(NamedTuple):
    classes: Sequence[object]
    bands: Bands
    weights: tuple[int, int]
    """The score of the bands is this mix of the two classes' scores."""


def thresholds_in(threshold: object) -> list[Any]:
    """As given, for numpy rounds a Python float to float32 before it compares it with such, and its own floats not."""
    given: list[Any] = [*several(threshold)] if getattr(threshold, "ndim", 1) else [np.asarray(threshold)[()]]
    if not given or any(
        isinstance(n, bool) or not (isinstance(n, numbers.Real) and abs(float(n)) < _FAR) for n in given
    ):
        raise InputError(
            f"threshold must be a finite number or, for a regressor, a list of them; not {shown(threshold)}"
        )
    if any(low >= high for low, high in pairwise(given)) or len(given) >= limits.BANDS:
        raise InputError(f"the thresholds must rise, and be fewer than {limits.BANDS}")
    return [number if isinstance(number, np.floating) else float(number) for number in given]


def _least(passes: Callable[[Floats], NDArray[np.bool_]], count: int) -> Floats:
    """For each of some tests, the least score that passes it. Where all or none do, that is the last double."""
    ends = passes(np.full(count, -_FAR)), ~passes(np.full(count, _FAR))
    least = last_below(lambda scores: passes(scores).astype(np.float64), np.zeros(count))
    return np.select(ends, [-doubles.LARGEST, doubles.LARGEST], [*map(doubles.after, least)])


def _of_regressor(link: Link, threshold: object) -> Decided:
    """Of two bands, the later is at least as near to the prediction from half way between them."""
    if threshold is None:
        raise InputError(
            "this model is a regressor, so give threshold= (--threshold): a number, or a rising list of them. The "
            "classes are then the bands of its prediction"
        )
    cuts = thresholds_in(threshold)
    marks = [(cuts[a] + cuts[b]) / 2 for b in range(len(cuts)) for a in range(b + 1)]
    least = _least(lambda scores: np.array([*map(np.greater_equal, link(scores), marks)]), len(marks))
    rows = [row.tolist() for row in np.split(least, np.arange(1, len(cuts)).cumsum())]
    labels = Bins.at(map(str, cuts), "the prediction").labels
    return Decided(labels, Bands(rows, Scale("prediction", [*map(float, cuts)], link.steps)), (0, 1))


def _response(outputs: Outputs, decision: Decision) -> Link:
    """What the threshold is compared with."""
    link = outputs.link
    if (factor := outputs.margin) is not None and decision.on_margin:
        link = Link([["times", factor]] * (factor != 1), own=lambda scores: np.outer(scores, [-factor, factor]))
    if link is None or factor is None:
        raise InputError(
            "a threshold needs a probability that follows from one score, and this model has none; train a booster "
            "with its binary, logistic objective, or put a linear model in a FixedThresholdClassifier"
        )
    return decision.calibrate(link) if decision.calibrate else link


def _of_classifier(classes: Sequence[object], outputs: Outputs, decision: Decision) -> Decided:
    if len(classes) != 2:
        raise InputError(
            f"a threshold or a calibrator is taken on two classes only, and this model has {len(classes)}; "
            "import the estimator alone, which predicts the class of greatest score"
        )
    link, is_margin = _response(outputs, decision), decision.on_margin and not decision.calibrate
    cut, *more = thresholds_in(0.5 if decision.threshold is None else decision.threshold)
    if more or not (is_margin or 0 <= cut <= 1):
        raise InputError(f"a classifier's threshold is one probability, from 0 to 1, not {shown(decision.threshold)}")

    def is_second(scores: Floats) -> NDArray[np.bool_]:
        first, second = link.both(scores).T
        passes: NDArray[np.bool_] = (
            second > first if decision.threshold is None else first < cut if decision.of_first else second >= cut
        )
        return passes

    low, high = link.both(np.array([-_FAR, _FAR]))[:, 1]
    sign = -1 if low > high else 1  # a calibrator may fall
    (least,) = _least(lambda scores: is_second(sign * scores), 1).tolist()
    name: Literal["score", "probability"] = "score" if is_margin else "probability"
    typed = round((not is_margin) - float(cut), 15) if decision.of_first else float(cut)
    scale = Scale(name, [typed], [*[["times", -1.0]] * (sign < 0), *link.steps])
    return Decided(classes, Bands([[least]], scale), (sign * outputs.weights[0], sign * outputs.weights[1]))


def decided(outputs: Outputs, decision: Decision) -> Decided | None:
    """None where the class is that of the greatest score, as the estimator itself has it."""
    if outputs.classes is None:
        return _of_regressor(outputs.link or Link(), decision.threshold)
    return None if decision.is_own else _of_classifier(decision.classes or outputs.classes, outputs, decision)
