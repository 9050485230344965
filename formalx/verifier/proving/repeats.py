"""Finding a repeat among more sets than memory should hold.

The sets are dealt into 256 buckets by a hash, and written to a temporary file when there are many. Equal sets share a
bucket, so each bucket is searched alone. Sets are kept whole, and a repeat is reported only when two compare equal.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.errors import Unsupported
from formalx.games.masks import Block, unpack

HELD_BYTES = 2**24
"""Of sets in memory. More go to a temporary file."""

STORED_BYTES = 2**32
"""Of sets in all. With 256 buckets, one of them is then about as large as what is held."""


def _hashes(block: Block) -> NDArray[np.uint64]:
    hashes = np.zeros(len(block), dtype=np.uint64)
    for column in block.T:
        hashes ^= hashes >> np.uint64(29)
        hashes += column
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes


class Store(ExitStack):
    """The sets added so far. Leaving it as a context removes its file."""

    def __init__(self, words: int, clock: Clock) -> None:
        super().__init__()
        self._words, self._clock, self._file = words, clock, list[IO[bytes]]()
        self._held, self._held_bytes = [np.zeros((0, words), dtype=np.uint64)], 0
        self._runs: list[NDArray[np.intp]] = []
        """For each write to the file, the byte at which each bucket starts."""

    def add(self, block: Block) -> None:
        self._held.append(block.copy())
        self._held_bytes += block.nbytes
        if self._held_bytes >= HELD_BYTES:
            rows, starts = self._dealt()
            try:
                self._file = self._file or [self.enter_context(TemporaryFile())]  # noqa: SIM115
                if (written := self._file[0].tell()) > STORED_BYTES:
                    raise Unsupported("the list is too long to be checked for repeats")
                self._runs.append(written + starts * 8 * self._words)
                self._file[0].write(rows.data)
            except OSError as error:
                raise Unsupported(f"no temporary file can hold the list: {error}") from None
            self._held, self._held_bytes = self._held[:1], 0

    def _dealt(self) -> tuple[Block, NDArray[np.intp]]:
        rows = np.concatenate(self._held)
        buckets = (_hashes(rows) >> np.uint64(56)).astype(np.uint8)
        starts = np.concatenate([[0], np.bincount(buckets, minlength=256).cumsum()])
        return rows.take(np.argsort(buckets, kind="stable"), axis=0), starts

    def buckets(self) -> Iterator[Block]:
        held, starts = self._dealt()
        for k in range(256):
            self._clock.check()
            parts = [held[starts[k] : starts[k + 1]]]
            for run in self._runs:
                self._file[0].seek(run[k])
                parts.append(np.frombuffer(self._file[0].read(run[k + 1] - run[k]), np.uint64).reshape(-1, self._words))
            yield np.concatenate(parts)

    def repeat(self) -> int | None:
        for rows in self.buckets() if self._runs else [np.concatenate(self._held)]:
            hashes = _hashes(rows)
            rising = np.sort(hashes)
            for shared in np.unique(rising[1:][rising[1:] == rising[:-1]]):
                alike = sorted(unpack(rows[hashes == shared]))
                for one, other in pairwise(alike):
                    if one == other:
                        return one
        return None

    def absent_from(self, other: Store) -> int | None:
        """A set that is here and not there."""
        for here, there in zip(self.buckets(), other.buckets(), strict=True):
            if len(here) > len(there):
                return min(set(unpack(here)) - set(unpack(there)))
        return None
