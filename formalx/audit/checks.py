"""The second family of method. A witness is put, as it is printed, to the stored model and to the library. A proof is
made again: from the model's file, or by trying every cell of the domain."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, pairwise, product
from typing import Any

import numpy as np

from formalx.audit.search import witness
from formalx.audit.statements import Statement
from formalx.classifiers.base import Classifier
from formalx.core import doubles, limits
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.domains.boxes import Point
from formalx.errors import Timeout, Unsupported
from formalx.verifier.report import Outcome, Report
from formalx.verifier.words import Words


def by_enumeration(statement: Statement, clock: Clock) -> tuple[Point, Point] | None:
    """A witness, from the definition."""
    grid = [statement.values(i, side) or [] for i, side in enumerate(statement.box)]
    if not all(grid):
        raise Unsupported("the exhaustive engine cannot try every value of a number that adds to a score")
    if math.prod(map(len, grid)) > limits.AUDIT_POINTS:
        raise Unsupported(f"the exhaustive engine takes a domain of up to {limits.AUDIT_POINTS:,} cells")
    order = [*(i for i in range(len(grid)) if i not in statement.free), *statement.free]
    if statement.direction:
        grid[order[-1]].sort(key=statement.rank)
    size, points = math.prod(len(grid[i]) for i in statement.free), product(*map(grid.__getitem__, order))
    while some := [*islice(points, size * max(1, 2**14 // size))]:  # each group differs only in the free features
        codes = np.array(some, dtype=np.int64).T[np.argsort(order)]
        possible = statement.possible_rows(codes).reshape(-1, size)
        first, second = (
            own.predict_rows(codes, clock).reshape(len(possible), size, -1)
            for own in (statement.first, statement.counterpart)
        )
        is_start = (
            possible
            if statement.wanted is None
            else possible & first[:, :, statement.wanted] & (first.sum(axis=2) == 1)
        )
        start = is_start.argmax(axis=1)
        differs = (second != first[np.arange(len(start)), start][:, None]).any(axis=2) & possible
        for group, end in np.argwhere(differs & is_start.any(axis=1)[:, None] & (np.arange(size) >= start[:, None])):
            one, other = (tuple(codes[:, group * size + place].tolist()) for place in (start[group], end))
            return one, other
    return None


def _leaves(tree: Document, box: list[int]) -> Iterator[tuple[dict[int, int], dict[int, float]]]:
    """Each leaf that a box reaches: the cells that lead to it, as bit masks by feature, and what it adds."""
    stack: list[tuple[int, dict[int, int]]] = [(0, {})]
    while stack:
        place, path = stack.pop()
        if not isinstance((node := tree["nodes"][place])[-1], list):
            yield path, dict(enumerate(map(float, node), tree["class"]))
            continue
        feature, left, right, edges = node
        goes_left = sum((1 << stop) - (1 << start) for start, stop in zip(edges[::2], edges[1::2], strict=True))
        for child, cells in (left, goes_left), (right, ~goes_left):
            if own := path.get(feature, box[feature]) & cells:
                stack.append((child, path | {feature: own}))


def _signs(statement: Statement, stored: Document) -> list[int]:
    """For each stored score, the way in which it may move: 1, -1, or 0 for not at all."""
    wanted, last = statement.wanted, len(stored["classes"]) - 1
    if wanted is None or stored.get("softmax"):
        return [0] * len(stored["base"])
    return (
        [(wanted == last) - (wanted == 0)]
        if "thresholds" in stored
        else [1 if y == wanted else -1 for y in range(last + 1)]
    )


def _trees_agree(statement: Statement, stored: Document, clock: Clock) -> bool:
    """No two leaves of one tree that a witness could reach differ in the harmful way."""
    domains: Any = statement.model.domains
    box, signs, free = (
        [d.cells_of(side) for d, side in zip(domains, statement.box, strict=True)],
        _signs(statement, stored),
        statement.free,
    )
    if statement.direction and not domains[free[0]].is_numeric:
        return False
    for tree in stored["trees"]:
        for (one, before), (other, after) in product([*_leaves(tree, box)], repeat=2):
            if all(after[y] == before[y] or (after[y] - before[y]) * signs[y] > 0 for y in before):
                continue
            clock.check()
            low, high = (own.get(free[0], box[free[0]]) for own in (one, other)[:: statement.direction or 1])
            is_ahead = not statement.direction or (low & -low).bit_length() < high.bit_length()
            if is_ahead and all(one[i] & other[i] for i in one.keys() & other.keys() if i not in free):
                return False
    return True


def _terms_agree(statement: Statement, stored: Document) -> bool:
    """No margin moves in the harmful way: within a cell, by its slope at both ends, or from one cell to the next."""
    wanted, count = statement.wanted, len(stored["base"])
    mixes = [{y: 1, rival: -1} for y, rival in product(range(count), repeat=2) if wanted in (None, y)]
    sign = _signs(statement, stored)[0] if count == 1 else int(wanted is not None)
    for i, mix in product(statement.free, [{0: 1}] if count == 1 else [own for own in mixes if len(own) == 2]):
        domain: Any = statement.model.domains[i]
        if domain.name in stored.get("curves", ()):
            return False
        side, trace, slopes = statement.box[i], [], []
        for code in [
            *side.codes,
            *(doubles.bits(end) for _, part in (domain.pieces(side) if side.span else ()) for end in part.span),
        ]:
            row, x = stored["terms"][i][domain.cell(code)], Fraction(domain.number(code) or 0) * domain.is_numeric
            a, b, c = (sum(k * Fraction([*row[y], 0, 0, 0][power]) for y, k in mix.items()) for power in range(3))
            trace.append((statement.rank(code) if statement.direction else 0, a + b * x + c * x * x))
            slopes += [(b + 2 * c * x) * (statement.direction or 1)] * (code not in side.codes)
        moves = [*slopes, *(new - old for (_, old), (_, new) in pairwise(sorted(trace)))]
        if not all(move == 0 or move * sign > 0 for move in moves):
            return False
    return True


def _from_file(statement: Statement, clock: Clock) -> bool:
    stored, other = statement.model.stored(), statement.counterpart.model.stored()
    if stored is None or not statement.free:
        return stored is not None and stored == other
    if stored["format"] == "formalx/trees":
        return _trees_agree(statement, stored, clock)
    return stored["format"] == "formalx/additive" and _terms_agree(statement, stored)


def confirm(
    model: Classifier, point: Point, prediction: Sequence[str], report: Report, clock: Clock, stored: bool
) -> None:
    """Put a point, as it is printed, to the library, and with `stored` to the checker's reading of the model too."""
    texts, is_true = model.schema.texts(point), model.schema.point(model.schema.values(point)) == point
    if stored:
        is_true &= Words(model.why(texts), report, clock).predicts(texts, prediction)
    if not is_true:
        report.disagree("witness", "the model does not predict what is said at a point of the witness")
    if model.library is None:
        return
    if (answer := model.library([texts])[0]) is None:
        report.leave("the library's own class at a near tie, or at a point that it cannot be given")
    elif answer in prediction:
        report.checks.setdefault("library", Outcome("agreed", "it predicts what is said at each point of the witness"))
    else:
        report.disagree("library", f"it predicts {answer} at a point of the witness")


def check_proof(statement: Statement, engine: str, report: Report, clock: Clock) -> None:
    try:
        if _from_file(statement, clock):
            family, found = "stored model", None
        elif engine == "exhaustive":
            family, found = "box search", witness(statement, None, clock)
        else:
            family, found = "definition", by_enumeration(statement, clock)
    except (Timeout, Unsupported) as error:
        report.leave(f"the proof ({error})")
        return
    report.families.add(family)
    report.checks["model"] = Outcome("agreed", f"it was proved again, from the {family}")
    if found is not None:
        report.disagree("model", f"the {family} gives a witness")
