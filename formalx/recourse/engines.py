"""Which relaxation serves a model, under the name of an engine."""

from __future__ import annotations

from formalx.core.clock import Clock
from formalx.core.lazy import imported
from formalx.core.text import joined
from formalx.engines.catalogue import ENGINES, NAMES, method_for
from formalx.errors import Unsupported
from formalx.games.claims import Claim
from formalx.games.models import Assertion
from formalx.games.simple import Form
from formalx.recourse.contrasts import Contrasts, contrast_game
from formalx.recourse.moves import Problem
from formalx.recourse.search import Relaxation

_FOR_SUMS = {"milp": "linear:Linear", "scip": "linear:Linear", "branch": "mixes:Mixes"}
_FOR_TREES = {"boxes": "boxes:Boxes", "milp": "leaves:OverLeaves", "scip": "leaves:OverLeaves"}
_ORACLE_ONLY = {"exhaustive": "search:Relaxation"}


def _addresses(problem: Problem) -> dict[str, str]:
    """The engines of a model that has numbers or a library's categories. The first is the default."""
    model = problem.model
    plain = _ORACLE_ONLY if all(map(model.is_flat, problem.movable)) else {}
    if model.exact_sums is not None:
        return ({"branch": _FOR_SUMS["branch"]} if model.exact_sums.is_curved else {}) | _FOR_SUMS | plain
    rival = model.predict_at(problem.x)[0]
    is_ensemble = Claim(model, problem.x, Assertion("bars", (rival, problem.wanted))).form is Form.TREES
    return _FOR_TREES | plain if is_ensemble else _ORACLE_ONLY


def _has_labels(problem: Problem) -> bool:
    return not any(domain.has_cells for domain in problem.domains)


def relaxation_for(problem: Problem, engine: str, clock: Clock) -> Relaxation:
    name = ENGINES.spelling(engine)
    if _has_labels(problem):
        return Contrasts(problem, clock, name)
    addresses = _addresses(problem)
    if (name := next(iter(addresses)) if name == "auto" else name) not in addresses:
        raise Unsupported(
            f"the {name} engine finds no recourse for this {problem.model.title}; {joined([*addresses])} can"
        )
    relaxation: Relaxation = imported(f"{__package__}.{addresses[name]}")(problem, clock, name)
    return relaxation


def second_opinions(problem: Problem) -> list[str]:
    """The engines that may check an answer, the likeliest to finish first."""
    if not _has_labels(problem):
        return [name for name in _addresses(problem) if name != "scip"]
    game, _ = contrast_game(problem, problem.box)
    return sorted((name for name in NAMES if method_for(name, game).checks(game)), key="exhaustive".__eq__)
