"""Coalitions as bit masks: one Python int each, or rows of 64-bit words in bulk."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Block = NDArray[np.uint64]
"""Coalitions, one per row. Player j is bit j % 64 of word j // 64."""

T = TypeVar("T")


def members(mask: int) -> list[int]:
    """The positions of the set bits, rising."""
    if (width := mask.bit_length()) > 256:
        return list(np.flatnonzero(flags_of(pack([mask], width), width).view(bool)).tolist())
    return [position for position, bit in enumerate(bin(mask)[:1:-1]) if bit == "1"]


def mask_of(positions: Iterable[int]) -> int:
    """The mask with these bits set."""
    mask = 0
    for position in positions:
        mask |= 1 << position
    return mask


def mask_at(point: Iterable[int]) -> int:
    """The mask of the true variables of a point."""
    return mask_of(variable for variable, value in enumerate(point) if value)


def pack(masks: Sequence[int], width: int) -> Block:
    """Masks over `width` players as a block."""
    words = -(-width // 64)
    data = bytearray().join(mask.to_bytes(8 * words, "little") for mask in masks)
    return np.frombuffer(data, dtype="<u8").reshape(len(masks), words)


def unpack(block: Block) -> list[int]:
    """The rows of a block as masks."""
    if block.shape[1] == 1:
        return list(block[:, 0].tolist())
    return [int.from_bytes(row.tobytes(), "little") for row in block]


def distinct_rows(block: Block) -> tuple[Block, NDArray[np.intp]]:
    """The distinct rows of a block, and for each row its place among them."""
    words = block.shape[1]
    if words == 0:
        return block[:1], np.zeros(len(block), dtype=np.intp)
    keys = block[:, 0] if words == 1 else np.ascontiguousarray(block).view(f"V{8 * words}")[:, 0]
    distinct, inverse = np.unique(keys, return_inverse=True)
    return distinct.view(np.uint64).reshape(-1, words), inverse


def flags_of(block: Block, width: int) -> NDArray[np.uint8]:
    """By row and player: 1 where the set holds the player."""
    return np.unpackbits(block.view(np.uint8), axis=1, count=width, bitorder="little")


def block_of(flags: NDArray[np.bool_]) -> Block:
    packed = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), dtype=np.uint8)
    packed[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return packed.view(np.uint64)


def distinct_flags(flags: NDArray[np.bool_]) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """`distinct_rows` for rows of flags. They come padded with zeros."""
    distinct, inverse = distinct_rows(block_of(flags))
    return np.unpackbits(distinct.view(np.uint8), axis=1, bitorder="little"), inverse


class Spool:
    """Blocks kept in order, on disk once they are many."""

    def __init__(self, width: int, blocks: Iterable[Block] = ()) -> None:
        from tempfile import SpooledTemporaryFile

        self._file, self._words, self._size = SpooledTemporaryFile(1 << 24), -(-width // 64), 0  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for block in blocks:
            self.add(block)

    def __len__(self) -> int:
        return self._size

    def add(self, block: Block) -> None:
        self._file.write(block.tobytes())
        self._size += len(block)

    def blocks(self) -> Iterator[Block]:
        for start in range(0, self._size, 1 << 16):
            rows = min(1 << 16, self._size - start)
            self._file.seek(8 * self._words * start)
            yield np.frombuffer(self._file.read(8 * self._words * rows), dtype=np.uint64).reshape(rows, self._words)

    def __iter__(self) -> Iterator[int]:
        return (mask for block in self.blocks() for mask in unpack(block))

    def __reduce__(self) -> tuple[Any, ...]:
        """A file cannot be pickled, so the blocks are."""
        return Spool, (64 * self._words, [*self.blocks()])


class Pieces(Generic[T]):
    """Turns blocks into objects fast, by cutting each mask into pieces and caching what `build` makes of each.

    `build` takes the players that a piece spans, those of them that it holds, and whether the pieces before
    it hold none.
    """

    def __init__(self, width: int, build: Callable[[range, list[int], bool], T]) -> None:
        self._bits = 16 if width <= 64 else 8  # wide games have many caches, so each is kept small
        self._build = build
        self._spans = [range(start, min(start + self._bits, width)) for start in range(0, width, self._bits)]
        self._known = [np.zeros(2 << len(span), dtype=bool) for span in self._spans]
        self._made = [np.empty(2 << len(span), dtype=object) for span in self._spans]

    def __call__(self, block: Block) -> list[list[T]]:
        """For each piece, from the first players to the last, its object in every row."""
        cut: NDArray[Any] = np.ascontiguousarray(block).view(f"<u{self._bits // 8}")
        columns, first = [], np.ones(len(block), dtype=bool)
        for held, span, known, made in zip(cut.T, self._spans, self._known, self._made, strict=False):
            keys = held.astype(np.intp) << 1 | first
            for key in set(keys[~known[keys]].tolist()):
                made[key] = self._build(span, [span[bit] for bit in members(key >> 1)], bool(key & 1))
                known[key] = True
            columns.append(made.take(keys).tolist())
            first &= held == 0
        return columns
