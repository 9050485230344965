"""A model at many rows at once, in fixed point. Exact arithmetic takes every row that the error bound leaves open."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.dominance import Dominance
from formalx.core.clock import Clock
from formalx.core.exact import LOG_BITS, log2_fixed
from formalx.domains.boxes import Codes
from formalx.games.masks import Block, block_of
from formalx.games.scores import ClauseLogs, SummedMargins
from formalx.models.credal.intervals import Factor

CHUNK = 4096
"""Rows per pass: few enough that the arrays of one pass stay in the processor's cache."""

_SHIFT = 12
"""Logs lose this many bits, which leaves room in 64 for their sums."""


def _log(top: int, bottom: int) -> int:
    """Wrong by less than two units."""
    return log2_fixed(top, bottom) >> _SHIFT


class ModelLogs(NamedTuple):
    """Whole numbers whose sums stay below 2**53, so that floats add them exactly. Zero is -inf."""

    tables: list[NDArray[np.float64]]
    """By factor, from the prior. By value, with a last one for a gap; then the classes' lower and upper bounds."""
    unit: float
    """What 1 stands for, as a logarithm to base 2."""

    def likelihoods(self, codes: Codes) -> NDArray[np.float64]:
        sums = np.zeros((codes.shape[1], self.tables[0].shape[1]))
        for table, values in zip(self.tables[1:], codes, strict=True):
            sums += table.take(values, axis=0)
        return sums


def logs_of(factors: Sequence[Factor]) -> ModelLogs:
    shift = (sum(max(map(max, factor.upper)).bit_length() for factor in factors) >> 20).bit_length()
    tables = [
        np.array(
            [[_log(n, 1) >> shift if n else -np.inf for n in [*row, 1]] for row in [*f.lower, *f.upper]], dtype=float
        ).T.copy()
        for f in factors
    ]
    return ModelLogs(tables, 2.0 ** (_SHIFT + shift - LOG_BITS))


def undominated(logs: ModelLogs, rows: Codes, clock: Clock) -> tuple[NDArray[np.bool_], list[int]]:
    """For each row and class, whether the class remains possible; and the rows too close to call."""
    classes, size, error = logs.tables[0].shape[1] // 2, rows.shape[1], 4 * len(logs.tables)
    kept = np.empty((size, classes), dtype=bool)
    unsure: list[int] = []
    for start in range(0, size, CHUNK):
        clock.check()
        sums = logs.likelihoods(rows[:, start : start + CHUNK])
        sums += logs.tables[0][0]
        best = sums[:, :classes].max(axis=1, keepdims=True)
        margin = sums[:, classes:] - np.maximum(best, 0)
        kept[start : start + CHUNK] = possible = margin >= -error
        # The class of greatest lower bound is always possible, so if it stands alone, nothing is in doubt.
        close = (possible & (margin <= error)).any(axis=1) & (possible.sum(axis=1) > 1)
        unsure += (start + np.flatnonzero(close | np.isinf(best[:, 0]))).tolist()
    return kept, unsure


def likeliest(
    prior: Factor, logs: ModelLogs, codes: Codes, kept: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """For each row, the possible class of greatest lower posterior, and whether that is sure. See `posteriors`."""
    lower, upper = (np.array([n / prior.scale for (n,) in side]) for side in (prior.lower, prior.upper))
    free, count, error = max(0.0, 1 - lower.sum()), len(lower), 16 * len(logs.tables) * logs.unit
    guesses, sure = np.zeros(len(kept), dtype=np.intp), np.zeros(len(kept), dtype=bool)
    for rows in (slice(start, start + CHUNK // 4) for start in range(0, len(kept), CHUNK // 4)):
        sums = logs.likelihoods(codes[:, rows])
        with np.errstate(invalid="ignore", divide="ignore"):
            least, most = np.hsplit(np.exp2((sums - sums.max(axis=1, keepdims=True)) * logs.unit), 2)
            order = np.argsort(-most, axis=1)
            widths, ranked = (upper - lower)[order], np.take_along_axis(most, order, axis=1)
            starts = widths.cumsum(axis=1) - widths
            gathered = (widths * ranked).cumsum(axis=1) - widths * ranked
            wanted = free + np.where(starts < free, widths, 0)  # a class that is left out passes its share on
            apart = (count + 2.0) * np.arange(len(order))[:, None]
            last = (
                np.searchsorted((starts + apart).ravel(), (wanted + apart).ravel(), side="right").reshape(order.shape)
                - 1
            )
            spare = gathered.take(last) + np.minimum(wanted - starts.take(last), widths.take(last)) * ranked.take(last)
            total = (most @ lower)[:, None] + spare
            rivals = total - (lower[order] + wanted - free) * ranked
            own, error_bound = (
                np.take_along_axis(np.where(kept[rows], lower * least, -1), order, axis=1),
                error * total + 1e-9,
            )
            low, high = (
                own / (rivals + error_bound) * (1 - error),
                own / np.maximum(rivals - error_bound, 0) * (1 + error),
            )
            best = np.arange(len(order)), low.argmax(axis=1)
            guesses[rows], high[best] = order[best], -1
            sure[rows] = low[best] > high.max(axis=1)
    return guesses, sure


def smallest_of_two(factors: Sequence[Factor], codes: Codes, y: int) -> Iterator[tuple[Block, NDArray[np.bool_]]]:
    """The closed form on rows where class y strictly dominates the only other class, chunk by chunk.

    Gives each row's smallest explanation, and whether it is sure. A close call is not. A model with a zero
    bound gives nothing.
    """
    width = len(factors) - 1
    pairs = [list(zip(f.lower[y], f.upper[1 - y], strict=True)) for f in factors]
    if not width or not all(top and bottom for table in pairs for top, bottom in table):
        return
    (prior,), *ratios = ([Fraction(*pair) for pair in table] for table in pairs)
    worst = [min(table) for table in ratios]
    # Every gain is ranked once, exactly. Sorting a row's ranks then puts its largest gains first.
    ranked = sorted((-ratio / worst[i], i, v) for i, table in enumerate(ratios) for v, ratio in enumerate(table))
    ranks = [np.full(len(table) + 1, len(ranked), dtype=np.int32) for table in ratios]
    for rank, (_, feature, value) in enumerate(ranked):
        ranks[feature][value] = rank
    gains = np.array([*(max(0, _log(*(-gain).as_integer_ratio())) for gain, _, _ in ranked), 0])
    floors = np.array([_log(*ratio.as_integer_ratio()) for ratio in worst])
    error = 4 * (width + 1)
    for start in range(0, codes.shape[1], CHUNK):
        chunk = codes[:, start : start + CHUNK]
        need = -_log(*prior.as_integer_ratio()) - floors @ (chunk >= 0)
        own = np.stack([table.take(values) for table, values in zip(ranks, chunk, strict=True)], axis=1)
        ordered = np.sort(own, axis=1)
        lacking = need[:, None] - gains.take(ordered).cumsum(axis=1)
        size = (need > error) + (lacking[:, :-1] > error).sum(axis=1)
        last = np.arange(len(need)), size - 1
        sure = np.where(size > 0, lacking[last], need) < -error
        yield block_of(own <= np.where(size > 0, ordered[last], -1)[:, None]), sure


def leads(logs: ModelLogs, codes: Codes, y: int) -> SummedMargins:
    """A bound of zero makes some of them infinite, or NaN."""
    count = logs.tables[0].shape[1] // 2
    rivals = count + np.delete(np.arange(count), y)
    gains = np.empty((codes.shape[1], len(rivals), len(codes)))
    with np.errstate(invalid="ignore"):
        (prior, _), *ratios = (table[:, y, None] - table[:, rivals] for table in logs.tables)
        start = np.tile(prior, (len(gains), 1))
        for feature, (table, values) in enumerate(zip(ratios, codes, strict=True)):
            worst = np.where((values >= 0)[:, None], table[:-1].min(axis=0, initial=2.0**52), 0)
            gains[:, :, feature], start = table.take(values, axis=0) - worst, start + worst
    return SummedMargins(gains, start, np.full((len(gains), 1), 8.0 * len(logs.tables)))


class BoundLogs:
    """The logs of all the bounds in one array, from which the conditions of any prediction are read."""

    def __init__(self, logs: ModelLogs) -> None:
        """No upper bound may be 0. A lower bound of 0 gets a log so low that nothing makes up for it."""
        floor = 1 + 2 * sum(table.max() for table in logs.tables)
        tables = [np.maximum(table[:-1], -floor) for table in logs.tables]
        self._sizes, self._priors = np.array([*map(len, tables[1:])]), tables[0][0]
        padding = np.arange(self._sizes.max())
        self._values = np.stack([table.take(padding, axis=0, mode="clip").T for table in tables[1:]], axis=1)
        self._error = 8.0 * len(tables) + 2.0**-46 * len(tables) ** 2 * float(floor)

    def of(self, clauses: Sequence[Sequence[Dominance]]) -> ClauseLogs:
        """Beyond the error bound, dominance is strict, so whether it is asked to be makes no difference."""
        winners, rivals, _, denied = np.array([condition for clause in clauses for condition in clause]).T
        uppers = rivals + len(self._priors) // 2
        added, taken = np.where(denied, uppers, winners), np.where(denied, winners, uppers)
        values, starts = self._values[added] - self._values[taken], np.cumsum([0, *map(len, clauses)])
        priors = self._priors[added] - self._priors[taken]
        return ClauseLogs(values, values.min(axis=2), priors, starts, self._sizes, self._error)
