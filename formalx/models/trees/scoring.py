"""An ensemble's score as a game against a baseline, with one term for each leaf that some coalition reaches.

For one row of the baseline, a split matters only if the observation and that row leave it by different sides. The
observation's side then needs its feature in the coalition, and the other side needs it out.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from formalx.core import limits
from formalx.core.exact import integers
from formalx.core.native import allocating, inlined
from formalx.errors import Unsupported
from formalx.games.forests import Ints
from formalx.games.terms import Terms, digits_of
from formalx.models.trees.sums import TreeSums


@inlined
def _child(nodes: Ints, edges: Ints, node: int, cell: int) -> int:
    left = False
    for edge in range(nodes[node, 3], nodes[node, 4]):
        left ^= edges[edge] <= cell
    return int(nodes[node, 2 - left])


@allocating
def _walk(nodes: Ints, edges: Ints, roots: Ints, x: Ints, rows: Ints, leaves: Ints, literals: Ints) -> tuple[int, int]:
    """Write each term's leaf and length, and its literals, as far as there is room. Returns how many there are of each.

    `path` has the literals so far, and `others` the baseline's child for each, until that has been taken.
    """
    path, others, sides = np.zeros(len(x), np.int64), np.zeros(len(x), np.int64), np.zeros(len(x), np.int64)
    terms = written = 0
    for root in roots:
        for row in rows:
            node, depth = root, 0
            while True:
                while nodes[node, 0] >= 0:
                    feature = nodes[node, 0]
                    own, other = _child(nodes, edges, node, x[feature]), _child(nodes, edges, node, row[feature])
                    if own != other and not sides[feature]:
                        path[depth], others[depth], sides[feature], depth = feature, other, 1, depth + 1
                    node = other if sides[feature] < 0 else own
                if terms < len(leaves) and written + depth <= len(literals):
                    leaves[terms, 0], leaves[terms, 1] = node, depth
                    for place in range(depth):
                        literals[written + place] = path[place]
                terms, written = terms + 1, written + depth
                while depth and path[depth - 1] < 0:
                    sides[~path[depth - 1]], depth = 0, depth - 1
                if not depth:
                    break
                sides[path[depth - 1]], node = -1, others[depth - 1]
                path[depth - 1] = ~path[depth - 1]
    return terms, written


def _exact_leaves(sums: TreeSums, y: int, sign: int) -> tuple[Ints, Ints, int]:
    """What the leaves add to a class, once divided: the distinct numbers, the place of each node's among them with the
    base's last, and their denominator."""
    values, places = np.unique(np.append(sums.added_to(y), sums.scoring.base[y]), return_inverse=True)
    numbers, scale = integers([sign * Fraction(value) / Fraction(sums.scoring.divisor) for value in values.tolist()])
    return digits_of(numbers), places, scale


def score_terms(sums: TreeSums, x: Ints, rows: Ints, y: int, sign: int) -> Terms:
    """`x` and the `rows` of the baseline are cells."""
    trees, roots = sums.described, sums.roots_for(y)
    room = 10 * len(roots) * len(rows), 40 * len(roots) * len(rows)
    while True:
        leaves, literals = np.empty((room[0], 2), np.int64), np.empty(room[1], np.int64)
        count, length = needed = _walk(trees.nodes, trees.edges, roots, x, rows, leaves, literals)
        if length > limits.SCORE_LITERALS:
            raise Unsupported(f"this game's terms have more than {limits.SCORE_LITERALS:,} literals; use fewer rows")
        if count <= room[0] and length <= room[1]:
            break
        room = needed
    if (key := (score_terms, y, sign)) not in trees.compiled:
        trees.compiled[key] = _exact_leaves(sums, y, sign)
    (digits, places, scale), (reached, lengths) = trees.compiled[key], leaves[:count].T
    own = digits.take(np.append(places[reached], [places[-1]] * len(rows)), axis=0)  # the base counts once for each row
    return Terms(np.append(lengths, [0] * len(rows)), literals[:length], own, scale * len(rows))
