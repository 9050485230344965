"""The inner loop of `stream`, in numba: it counts the choices of one row from each of four tables where a + b > c + d.

The sums a + b and c + d are far too many to store. So they are made for one slice of values at a time, and sorted and
merged there. Each table remembers how far it has come, so every sum is made once. A row of a table holds a sum, the
number of sets that it stands for, their size, and a key by which the counts are kept apart.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from formalx.core.clock import Clock
from formalx.core.native import inlined, run, unlocked
from formalx.errors import Unsupported
from formalx.games.forests import Ints

_SLICE = 1 << 17
_CLOSE = 1 << 21
"""Sets so near a tie that fractions must decide them."""
_TIED = "the exact count is out of reach: too many sets of features tie, or nearly"
_SHARED, _PARTS, _THREADS = 1 << 22, 48, 4
_DONE, _PAUSED, _CROWDED = range(3)


@inlined
def _made(one: Ints, other: Ints, starts: Ints, ends: Ints, stop: int, out: Ints) -> int:
    """Put in `out` each sum below `stop` from where `starts` has come to, with its two rows. -1 if they do not fit."""
    count = 0
    for i in range(len(one)):
        j, limit = starts[i], stop - one[i, 0]
        while j < len(other) and other[j, 0] < limit:
            if count == len(out):
                return -1
            out[count, 0], out[count, 1] = one[i, 0] + other[j, 0], i << 32 | j
            count, j = count + 1, j + 1
        ends[i] = j
    return count


@inlined
def _sort(made: Ints, count: int, low: int, span: int, tally: Ints, out: Ints) -> None:
    """By buckets, and then by insertion."""
    shift = 0
    while span >> shift > count:
        shift += 1
    for k in range((span >> shift) + 2):
        tally[k] = 0
    for k in range(count):
        tally[(made[k, 0] - low >> shift) + 1] += 1
    for k in range((span >> shift) + 1):
        tally[k + 1] += tally[k]
    for k in range(count):
        bucket = made[k, 0] - low >> shift
        out[tally[bucket], 0], out[tally[bucket], 1] = made[k, 0], made[k, 1]
        tally[bucket] += 1
    for k in range(1, count):
        value, rows, place = out[k, 0], out[k, 1], k
        while place and out[place - 1, 0] > value:
            out[place, 0], out[place, 1] = out[place - 1, 0], out[place - 1, 1]
            place -= 1
        out[place, 0], out[place, 1] = value, rows


@unlocked
def _meet(
    a: Ints,
    b: Ints,
    c: Ints,
    d: Ints,
    state: Ints,
    marks: Ints,
    work: Ints,
    tally: Ints,
    below: Ints,
    found: Ints,
    close: Ints,
) -> int:
    """For each sum of a and b, add the sums of c and d that are below it to `found`, by a's last column and by size.
    Those within the error bound go to `close`. `state` holds the slice's start and span, the error bound, how many are
    close, and where to stop."""
    error_bound, stop = state[2], state[4]
    for _ in range(8):
        low, span = state[0], min(state[1], stop - state[0])
        if low >= stop:
            return _DONE
        asked = _made(a, b, marks[0], marks[1], low + span, work[0])
        given = _made(c, d, marks[2], marks[3], low + span + error_bound, work[1])
        if min(asked, given) < 0:
            if span == 1:
                return _CROWDED
            state[1] = span // 2
            continue
        left, right, p = work[2], work[0], 0
        _sort(work[0], asked, low, span, tally, left)
        _sort(work[1], given, low, span + error_bound, tally, right)
        for k in range(asked + 1):
            value = left[k, 0] if k < asked else low + span
            while p < given and right[p, 0] < value:
                i, j = right[p, 1] >> 32, right[p, 1] & 0xFFFFFFFF
                below[c[i, 2] + d[j, 2]] += c[i, 1] * d[j, 1]
                p += 1
            if k == asked:
                break
            i, j = left[k, 1] >> 32, left[k, 1] & 0xFFFFFFFF
            ways, size, own = a[i, 1] * b[j, 1], a[i, 2] + b[j, 2], found[a[i, 3]]
            for s in range(len(below)):
                own[size + s] += ways * below[s]
            q = p
            while q < given and right[q, 0] < value + error_bound:
                if state[3] == len(close):
                    return _CROWDED
                close[state[3], 0], close[state[3], 1] = left[k, 1], right[q, 1]
                state[3], q = state[3] + 1, q + 1
        for q in range(p, given):  # these belong to the next slice
            marks[3, right[q, 1] >> 32] -= 1
        for i in range(marks.shape[1]):
            marks[0, i], marks[2, i] = marks[1, i], marks[3, i]
        state[0], most = low + span, max(asked, given)
        if 2 * most < work.shape[1] and span < 1 << 59:
            state[1] = span + (span if 4 * most < work.shape[1] else span // 4) + 1
    return _PAUSED


def _met(tables: Sequence[Ints], error_bound: int, start: int, stop: int, clock: Clock) -> tuple[Ints, Ints]:
    """What `_meet` finds for the sums of a and b in a range, and the four rows of each set that is close."""
    a, b, c, d = tables
    marks = np.zeros((4, max(len(a), len(c))), dtype=np.int64)
    marks[0, : len(a)] = np.searchsorted(b[:, 0], start - a[:, 0])
    marks[2, : len(c)] = passed = np.searchsorted(d[:, 0], start - c[:, 0])
    below = np.zeros(c[:, 2].max() + d[:, 2].max() + 1, dtype=np.int64)
    for size in range(d[:, 2].max() + 1):
        np.add.at(below, c[:, 2] + size, c[:, 1] * np.append(0, np.cumsum(d[:, 1] * (d[:, 2] == size)))[passed])
    room = max(_SLICE // 4, min(_SLICE, len(a) * len(b)), 8 * len(a), 8 * len(c))
    spread = int(np.ptp(a[:, 0]) + np.ptp(b[:, 0]))
    state = np.array([start, spread // max(1, len(a) * len(b) // room) + 1, error_bound, 0, stop])
    found = np.zeros((a[:, 3].max() + 1, sum(rows[:, 2].max() for rows in tables) + 1), dtype=np.int64)
    close = np.empty((_CLOSE, 2), dtype=np.int64)
    work = marks, np.empty((3, room, 2), dtype=np.int64), np.empty(room + 3, dtype=np.int64), below, found, close
    while status := run(_meet, clock, a, b, c, d, state, *work):
        clock.check()
        if status == _CROWDED:
            raise Unsupported(_TIED)
    return found, np.stack([close[: state[3]] >> 32, close[: state[3]] & 0xFFFFFFFF], axis=2).reshape(-1, 4)


def met(tables: Sequence[Ints], error_bound: int, clock: Clock) -> tuple[Ints, Ints]:
    """Ranges of sums do not depend on one another, so a long job is shared among threads."""
    (a, b, c, d), own = tables, Clock()
    start = int(c[0, 0] + d[0, 0]) - error_bound
    stop = max(start, int(a[-1, 0] + b[-1, 0]) + 1)
    if len(a) * len(b) < _SHARED:
        return _met(tables, error_bound, start, stop, clock)
    ends = [start + (stop - start) * k // _PARTS for k in range(_PARTS + 1)]

    def every_part() -> tuple[Ints, Ints]:
        with ThreadPoolExecutor(min(_THREADS, os.cpu_count() or 1)) as pool:
            found, near = zip(*pool.map(partial(_met, tables, error_bound, clock=own), ends, ends[1:]), strict=True)
        return np.sum(found, axis=0), np.concatenate(near)

    _met(tables, error_bound, start, start, clock)  # compiles
    found, near = clock.watch(every_part, own.expire)
    if len(near) > _CLOSE:
        raise Unsupported(_TIED)
    return found, near
