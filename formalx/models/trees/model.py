"""A tree ensemble."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.bands import Bands
from formalx.classifiers.denial import Denial
from formalx.classifiers.imported import HEAD_KEYS, Imported, Ties, read_head
from formalx.core.clock import Clock
from formalx.core.collector import uncollected
from formalx.core.documents import Document, Format, parse
from formalx.core.files import decode
from formalx.domains.boxes import Box, Codes, Point
from formalx.domains.cells import cells_in
from formalx.domains.schema import Schema
from formalx.errors import InputError
from formalx.games.masks import Block
from formalx.games.models import Assertion, Compiled
from formalx.games.scores import Aimer, Estimates, Score
from formalx.games.terms import Terms
from formalx.models.catalogue import Loading
from formalx.models.trees.claims import CompiledForest
from formalx.models.trees.margins import Margins
from formalx.models.trees.stored import packing, read_trees, written
from formalx.models.trees.sums import Scoring, Splits, Tree, TreeSums

_CHUNK = 4096


class Ensemble(Imported):
    """With `bands`, the trees give one score. Each threshold is then put before it, as a score that has no trees, and
    is divided like it. So any two classes are told apart by two of the scores, as without bands."""

    def __init__(
        self, schema: Schema, ties: Ties, bands: Bands | None, trees: Sequence[Tree], splits: Splits, scoring: Scoring
    ) -> None:
        if bands:
            scoring = scoring._replace(base=[*chain(*bands.thresholds), *scoring.base])
            trees = [tree._replace(first=len(scoring.base) - 1) for tree in trees]
        self._stored_bands = bands
        divided = bands and bands._replace(thresholds=[[n / scoring.divisor for n in row] for row in bands.thresholds])
        super().__init__(schema, ties, divided)
        self._sums = TreeSums(cells_in(schema.domains), ties, trees, splits, scoring)
        self._margins = Margins(self._sums)
        self.title = "decision tree" if len(trees) == 1 else f"ensemble of {len(trees):,} trees"

    def scores_at(self, z: Point) -> list[float]:
        found: list[float] = self._sums.scores_in(np.array([self._sums.cells_at(z)], dtype=np.int64))[0].tolist()
        return found

    def score_at(self, z: Point) -> Score | None:
        if self.bands:
            return self.bands.in_users_terms(self.scores_at(z)[-1])
        first, second, *others = self.scores_at(z)
        if others:
            return None
        if not len(self._sums.roots_for(0)):  # a booster keeps its threshold as the score of the first class
            return Score("score", second, (first,))
        is_share = min(first, second) >= 0 and abs(first + second - 1) < 1e-9
        return Score("probability", second, (0.5,)) if is_share else Score("score", second - first, (0.0,))

    def _pick(self, scores: Sequence[float]) -> int:
        return self._sums.pick(scores)

    def estimates(self, codes: Codes, single: bool, aimer: Aimer) -> Estimates:
        """These are the library's very floats. The error leaves room for one that adds its trees in another order."""
        error = (
            self._sums.reach
            / self._sums.scoring.divisor
            * 2.0 ** (-40 if self._sums.scoring.precision == "double" else -22)
        )
        scores = self._sums.scores_in(self._sums.cells_of(codes), aimer.settled)[:, -1 if self.bands else 0 :]
        return Estimates(scores.astype(np.float64), np.full(codes.shape[1], error), replayed=True)

    def aimer(self, codes: Sequence[Codes]) -> Aimer:
        from formalx.models.trees.aiming import TreeAimer

        cells = [column.cells(own) for column, own in zip(self._sums.domains, codes, strict=True)]
        return TreeAimer(self._sums.described, cells)

    def predict_rows(self, codes: Codes, clock: Clock) -> NDArray[np.bool_]:
        kept = np.zeros((codes.shape[1], len(self.classes)), dtype=bool)
        for start in range(0, len(kept), _CHUNK):
            clock.check()
            scores = self._sums.scores_of(codes[:, start : start + _CHUNK])
            if self.bands:
                kept[
                    np.arange(start, start + len(scores)), np.searchsorted(self.bands.starts, scores[:, -1], "right")
                ] = True
                continue
            kept[start : start + _CHUNK] = near = scores.max(axis=1, keepdims=True) - scores < 1e-5
            for row in np.flatnonzero(near.sum(axis=1) > 1).tolist():
                kept[start + row] = np.arange(len(self.classes)) == self._pick(scores[row].tolist())
        return kept

    def compile(self, assertion: Assertion, x: Point) -> Compiled:
        if self.is_denial(assertion):
            return Denial(self, assertion, x)
        return CompiledForest(self, assertion, x, self._sums, self._margins)

    def is_steady(self, y: int | None, feature: int, steps: Sequence[tuple[int, int]], box: Box, clock: Clock) -> bool:
        """Under a softmax, rounding can part two tied classes as a third moves, so there no score may move."""
        from formalx.models.trees.steadiness import never_harms

        scoring, domains = self._sums.scoring, self._sums.domains
        signs = [0 if y is None or scoring.softmax else 1 if k == y else -1 for k in range(len(scoring.base))]
        if self.bands:
            signs[-1] = (y == len(self.classes) - 1) - (y == 0)
        cells = [(domains[feature].cell(old), domains[feature].cell(new)) for old, new in steps]
        masks = [domain.cells_of(side) for domain, side in zip(domains, box, strict=True)]
        return never_harms(self._sums, signs, feature, cells, masks, clock)

    def score_terms(self, x: Point, baseline: Codes, y: int) -> Terms:
        from formalx.models.trees.scoring import score_terms

        is_opposed = len(self.classes) == 2 and y == 0 and not len(self._sums.roots_for(0))
        y = len(self._sums.scoring.base) - 1 if self.bands else y + is_opposed
        return score_terms(self._sums, x, baseline, y, -1 if is_opposed else 1)

    def primes_at(self, xs: Sequence[Point], y: int, clock: Clock) -> Block:
        claim = CompiledForest(self, Assertion("prediction", (y,)), xs[0], self._sums, self._margins)
        search = claim.oracle(self.schema.everything, [*enumerate(xs[0])], clock)
        return search.primes_at(np.array([*map(self._sums.cells_at, xs)], dtype=np.int64), clock)

    @cached_property
    def _document(self) -> Document:
        if (bands := self._stored_bands) is None:
            return FORMAT.document(self._head() | written(self._sums, 0))
        return FORMAT.document(self._head() | bands.stored() | written(self._sums, sum(map(len, bands.thresholds))))


def read_model(document: Document) -> Ensemble:
    schema, ties, bands = read_head(document)
    return Ensemble(schema, ties, bands, *read_trees(document, schema, bands))


def read_file(content: bytes, options: Loading) -> Ensemble:
    """A file as `save` writes it. Each tree is put into arrays as soon as it is parsed, and its decimals are read as
    doubles at once. At anything unusual it is read again, as any other JSON is."""
    text = decode(content, options.encoding)
    with uncollected():
        with suppress(InputError, ValueError, RecursionError):
            return FORMAT.read(json.loads(text, parse_float=lru_cache(2**12)(float), object_pairs_hook=packing))
        return FORMAT.read(parse(text))


FORMAT = Format("formalx/trees", ("classes ties features base precision divisor softmax trees", *HEAD_KEYS), read_model)
