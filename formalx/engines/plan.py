"""The plan of `auto`: for each form of game and each query, the engines that are tried, in order, and their budgets.

A step is passed over unless its conditions hold. An engine answers, or refuses the game, or runs out of its budget, and
then the next step is tried. Budgets count work and not time, so the same engine answers on every run and machine. The
table in `docs/engines.md` is made from this one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from formalx.core import limits
from formalx.core.clock import Budget, Work
from formalx.engines.base import FEW, Query
from formalx.engines.shape import Shape
from formalx.games.simple import Form


class Condition(NamedTuple):
    words: str
    holds: Callable[[Shape], bool]


class Step(NamedTuple):
    engine: str
    budget: Budget | None = None
    when: Sequence[Condition] = ()
    in_turns: bool = False
    """Steps that take turns are tried round after round, each time with twice their budgets, until one answers."""


def _wider(players: int) -> Condition:
    return Condition(f"there are over {players} players", lambda shape: shape.width > players)


_LOADING_PAYS = Condition("the job is large", lambda shape: shape.worth_loading)
_LISTABLE = Condition("there are at most 30 players", lambda shape: shape.width <= 30)
_WEIGHTED = Condition("its rules have weights", lambda shape: shape.weighted)
_UNATE = Condition("it is unate", lambda shape: shape.unate)
_ON_LITERALS = Condition("it is not monotone", lambda shape: bool(shape.game.conflicts))
_AT_A_POINT = Condition("it is a `why`", lambda shape: not shape.game.conflicts)
_SEARCHABLE = Condition("that takes polynomial time", lambda shape: shape.searchable)
_NARROW = Condition("its circuit is small", lambda shape: shape.narrow_graph)
_CUTS = Condition("it is the contrasts of an additive model's `why_not`", lambda shape: shape.has_cuts)
_CHAMBERS = Condition(
    "it is several weighted rules of over 40 players",
    lambda shape: shape.width > 40 and shape.rules > 0 and shape.weighted,
)
_DOUBLE_MAJORITY = Condition("it is a double majority", lambda shape: shape.double_majority)
_CLAUSES = Condition("it is 30 rules or more", lambda shape: shape.game.primal is shape.game and shape.rules >= 30)
_COUNTLESS = Condition("its sums are countless", lambda shape: shape.countless_sums)
_FEW_SUMS = Condition("its sums are few", lambda shape: not (shape.large_diagram or shape.countless_sums))
_MANY_SUMS = Condition("its sums are not few", lambda shape: not _FEW_SUMS.holds(shape))
_FEW_RULES = Condition(
    "it is neither 30 rules or more, nor several weighted rules of over 40 players",
    lambda shape: not (_CHAMBERS.holds(shape) or _CLAUSES.holds(shape)),
)

# A solver gives its first answers long before a huge diagram is built.
_TINY, _GLANCE, _QUICK = (Budget(2**power, Work.NODES) for power in (13, 17, 22))
_PATIENCE = Budget(10_000_000, Work.STEPS)
_NO_HITTING_SETS = Budget(0, Work.HITTING_SETS)

_CLOSED, _SAT, _DIAGRAM, _PATHS = Step("closed"), Step("sat"), Step("diagram"), Step("paths")

# The diagram of a double majority is up to as many times larger than that of its weighted rule as there are players.
_BY_HEADS = Step("closed", when=[_wider(30), _DOUBLE_MAJORITY])

# On sums, CP-SAT's linear relaxation pays for the half second that it takes to load.
_ON_SUMS = Step("milp", when=[_wider(FEW)]), _SAT
_IF_WEIGHTED = Step("milp", when=[_wider(FEW), _WEIGHTED])

# On a circuit, any of these can be far the quickest. SAT goes on where it stopped, and the others start afresh.
_TURNS = (
    Step("sat", Budget(2_000_000, Work.PROPAGATIONS), in_turns=True),
    Step("diagram", _GLANCE, in_turns=True),
    Step("milp", Budget(0.5, Work.DETERMINISTIC_TIME), in_turns=True),
)

_BRANCH, _BRANCH_A_WHILE = Step("branch", when=[_LOADING_PAYS]), Step("branch", _PATIENCE, [_LOADING_PAYS])
_ROLES_BY_LISTING = Step("branch", _PATIENCE, [_LOADING_PAYS, _LISTABLE])
_RULES = _BRANCH_A_WHILE, _IF_WEIGHTED, _SAT

PLAN: dict[Form, dict[str, Sequence[Step]]] = {
    Form.NAIVE: {
        "smallest": [_CLOSED, _BRANCH_A_WHILE, *_ON_SUMS],
        "cheapest holding": _ON_SUMS,
        "one stream list count": [_CLOSED, _BRANCH, Step("elimination"), *_ON_SUMS],
        "veto": [_CLOSED, _BRANCH, *_ON_SUMS],
        "nulls roles": [_ROLES_BY_LISTING, *_ON_SUMS],
        "power": [_CLOSED],
    },
    Form.ADDITIVE: {
        "smallest one stream list": [_CLOSED, *_RULES],
        "cheapest holding": [_IF_WEIGHTED, _SAT],
        "count veto": [_CLOSED, _BRANCH, _IF_WEIGHTED, _SAT],
        "nulls roles": [_ROLES_BY_LISTING, _IF_WEIGHTED, _SAT],
        "power": [_CLOSED],
    },
    Form.TREES: {"smallest cheapest holding one stream list count veto nulls roles": [Step("boxes"), _SAT]},
    Form.NETWORK: {
        "smallest": [
            Step("elimination", _NO_HITTING_SETS),
            Step("milp", when=[_wider(24)]),
            Step("elimination"),
            *_ON_SUMS,
        ],
        "cheapest holding": [Step("elimination", _NO_HITTING_SETS), _ON_SUMS[0], Step("elimination"), _SAT],
        "one stream list count veto nulls roles": [Step("elimination"), *_ON_SUMS],
    },
    Form.FUNCTION: {
        "smallest": [_CLOSED, _IF_WEIGHTED, *_TURNS],
        "cheapest holding": [_IF_WEIGHTED, *_TURNS],
        "one": [_CLOSED, Step("diagram", _TINY), *_RULES],
        # `branch` lists weighted rules at once in its own order, but may stall by size.
        "stream": [
            _CLOSED,
            Step("branch", _PATIENCE, [_CHAMBERS]),
            Step("diagram", Budget(2**18, Work.NODES), [_CLAUSES]),
            Step("branch", _PATIENCE, [_CLAUSES]),
            Step("diagram", _QUICK),
            *_RULES,
        ],
        "list": [_CLOSED, Step("diagram", _QUICK), *_RULES],
        "count": [
            _BY_HEADS,
            Step("diagram", when=[_FEW_SUMS]),
            Step("diagram", _GLANCE, [_COUNTLESS]),
            _CLOSED,
            _IF_WEIGHTED,
            _SAT,
        ],
        "veto": [_CLOSED, _IF_WEIGHTED, _SAT],
        "nulls roles": [
            Step("diagram", _QUICK, [_FEW_SUMS, _FEW_RULES]),
            Step("diagram", _GLANCE, [_CLAUSES]),
            Step("diagram", _GLANCE, [_COUNTLESS]),
            _IF_WEIGHTED,
            _SAT,
        ],
        "power": [_BY_HEADS, Step("diagram", when=[_FEW_SUMS]), Step("diagram", _GLANCE, [_COUNTLESS]), _CLOSED],
        "chance": [_BY_HEADS, Step("closed", when=[_MANY_SUMS]), _DIAGRAM],
    },
    Form.LITERALS: {
        "smallest cheapest holding": [*(step._replace(when=[_UNATE]) for step in _TURNS), _SAT],
        "one": [Step("diagram", _TINY), _SAT],
        "stream list nulls roles": [
            Step("diagram", Budget(2**20, Work.NODES), [_ON_LITERALS]),
            Step("diagram", _QUICK, [_AT_A_POINT]),
            _SAT,
        ],
        "count": [_DIAGRAM, _SAT],
        "veto": [_SAT],
        "power chance": [_DIAGRAM],
    },
    Form.GRAPH: {
        "smallest cheapest veto": [_PATHS],
        "holding": [Step("paths", when=[_SEARCHABLE]), *_TURNS],
        "one": [Step("diagram", _TINY, [_NARROW]), _PATHS],
        "stream list": [Step("diagram", _GLANCE, [_NARROW]), _PATHS],
        "count": [_DIAGRAM, _PATHS],
        "nulls": [Step("paths", when=[_SEARCHABLE]), Step("diagram", _QUICK), _SAT],
        "roles": [
            Step("diagram", _GLANCE, [_SEARCHABLE, _NARROW]),
            Step("paths", when=[_SEARCHABLE]),
            Step("diagram", _QUICK),
            _SAT,
        ],
        "power chance": [_DIAGRAM],
    },
    Form.NONE: {
        "smallest cheapest": [Step("milp", when=[_wider(FEW), _CUTS]), _SAT],
        "holding one stream list count veto nulls roles": [_SAT],
    },
}
"""By form, and then by the queries that share a row."""

MOST_COUNTED = {"branch": limits.COUNTED_BY_BRANCHING} | dict.fromkeys(
    ["boxes", "elimination", "paths", "milp", "sat"], limits.COUNTED_BY_SOLVER
)
"""How many primes these engines may list in order to count them."""

_ROWS = {
    (form, query): row for form, rows in PLAN.items() for queries, row in rows.items() for query in queries.split()
}


def steps(form: Form, query: Query) -> Sequence[Step]:
    return _ROWS.get((form, query), ())
