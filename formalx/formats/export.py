"""A game's SAT or MILP model as a file for other solvers: DIMACS, LP or MPS."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import islice

from formalx import engines
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.files import FilePath, as_path, replacing
from formalx.engines.encoded.recording import MOST_PRIMES, record_encoding
from formalx.engines.learning import OverAnyGame
from formalx.errors import InputError
from formalx.games.masks import Block, members
from formalx.games.simple import Form, SimpleGame
from formalx.queries.searches import AnyGame, simple_game
from formalx.solvers.backend import Backend
from formalx.solvers.program import Program
from formalx.solvers.sat import Sat

_NARROW, _SLOWLY = 24, 20
"""Past so many players, a game that only a solver can list is made exact only if it has at most so many primes."""

_COMMENTS = {".cnf": "c", ".dimacs": "c", ".lp": "\\", ".mps": "*"}
_EXACT = "exact: the player variables of the solutions are exactly the winning coalitions"
_RELAXED = "relaxed: every winning coalition is a solution, but a losing one may be too; check what you find"


class _Clauses(Sat):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []

    def clause(self, literals: Sequence[int]) -> None:
        self.lines.append(" ".join(map(str, [*literals, 0])) + "\n")


def _record_contrasts(game: SimpleGame, copy: Backend, clock: Clock, exactly: bool) -> tuple[list[int], bool]:
    """A game that has no compact encoding is one clause for each contrast. Listing every prime finds them all.

    If there are too many to list, it gets only some contrasts, which share no player.
    """
    program = Program(copy, clock)
    selectors = program.variables(len(game.players))
    if exactly:
        engine = OverAnyGame("sat", game, clock)
        contrasts = engine.learnt.contrasts if engine.primes.count() else [0]
    else:
        contrasts = [*game.disjoint_contrasts(clock)]
    for contrast in contrasts:
        program.clause([selectors[player] for player in members(contrast)])
    return selectors, exactly


def export(game: AnyGame, path: FilePath, *, timeout: float | None = None) -> dict[str, str]:
    """Write the model whose solutions are the winning coalitions. LP and MPS files minimise their size.

    Returns player -> variable. The file's opening comments hold that map too, and say whether it is exact.

    >>> fx.export(fx.formula("a & (b | c)"), "model.lp")
    {'a': 'x2', 'b': 'x3', 'c': 'x4'}
    """
    if (comment := _COMMENTS.get(suffix := as_path(path).suffix.lower())) is None:
        raise InputError(f"cannot export to {path}: use .cnf, .lp or .mps")
    clock = Clock(timeout)
    simple = simple_game(game, clock, literals=True)

    def few(most: int) -> bool:
        primes = engines.start("auto", simple, clock).primes
        most = (
            most if primes.engine.most_counted > limits.COUNTED_BY_SOLVER or len(simple.players) <= _NARROW else _SLOWLY
        )
        return next(islice(primes.masks(False), most, None), None) is None

    def contrasts() -> Iterator[Block]:
        return engines.start("auto", simple.dual(), clock).family("stream").blocks(False)

    def record(copy: Backend) -> tuple[list[int], bool]:
        if simple.form in (Form.TREES, Form.NETWORK, Form.NONE):
            return _record_contrasts(simple, copy, clock, few(MOST_PRIMES))
        return record_encoding(simple, copy, clock, few, contrasts)

    if comment == "c":
        cnf = _Clauses()
        selectors, exact = record(cnf)
        variables, body = [*map(str, selectors)], f"p cnf {cnf.top} {len(cnf.lines)}\n" + "".join(cnf.lines)
    else:
        from formalx.solvers.scip import Scip

        linear = Scip()
        selectors, exact = record(linear)
        linear.minimise([(selector, 1) for selector in selectors])
        variables = [f"x{selector}" for selector in selectors]
        solver = linear.solver
        body = solver.ExportModelAsLpFormat(False) if suffix == ".lp" else solver.ExportModelAsMpsFormat(False, False)
    mapping = dict(zip(simple.players, variables, strict=True))
    head = [
        _EXACT if exact else _RELAXED,
        *filter(None, [simple.caveat]),
        *(f"player {x} {json.dumps(name)}" for name, x in mapping.items()),
    ]
    with replacing(path) as file:
        file.write("".join(f"{comment} {line}\n" for line in head) + body)
    return mapping
