"""Finding what only a page shows: ranked reasons with their ranges, and what would change the decision.

Nothing here depends on the speed of the machine. A search that could run long has a budget of work, and the only clock
is that of the user's own timeout.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from formalx.core.clock import Budget, Clock, Work
from formalx.domains.boxes import GAP
from formalx.errors import Inapplicable, Unsupported
from formalx.games.claims import Claim, Constraints
from formalx.games.masks import members
from formalx.games.models import Assertion
from formalx.queries import searches
from formalx.queries.contrasts import Contrast, Lead, contrast
from formalx.queries.precision import Precision, least_precision
from formalx.queries.rules import Rule, quick_rule, rule_of
from formalx.recourse.moves import Moves, NoRange, Problem
from formalx.recourse.ways import Way, Ways
from formalx.tasks.findings import Decision, Findings

if TYPE_CHECKING:
    from formalx.tasks.observations import Observations
    from formalx.verifier.report import Report

MOST_WAYS = 3

_CANDIDATES = 12
"""So many contrasts are found, and the smallest of them are shown."""

_FOR_WAYS = Budget(3_000, Work.NODES)


def _targets(claim: Claim) -> Sequence[int]:
    """The class that was asked about, or those that remain possible, or else the runners-up."""
    model, (kind, classes) = claim.model, claim.assertion
    if kind != "prediction" or classes[1:]:
        return classes[:MOST_WAYS] if kind in ("not", "prediction") else ()
    others = [y for y in range(len(model.classes)) if y not in classes]
    return sorted(others, key=lambda y: sum(model.dominates_at(claim.x, rival, y) for rival in others))[:MOST_WAYS]


def _problems(claim: Claim, moves: Moves) -> list[Problem]:
    """There are none for a model that has no ranges."""
    denials = [Claim(claim.model, claim.x, Assertion("not", (y,)), claim.constraints) for y in _targets(claim)]
    for denial in denials:
        denial.question = claim.question
    try:
        return [Problem(denial, moves) for denial in denials]
    except NoRange:
        if moves.up or moves.down:  # contrasts would not heed them
            raise
        return []


def _working(problem: Problem, way: Way, clock: Clock) -> tuple[Claim, Rule]:
    changed, given = problem.changed(way.point), problem.claim.constraints.given
    fixed = tuple(i for i, code in enumerate(way.point) if i not in changed and code != GAP)
    constraints = Constraints(fixed, {i: problem.box[i] for i in changed}, given)
    claim = Claim(problem.model, way.point, Assertion("prediction", (problem.wanted,)), constraints)
    return claim, rule_of(claim, claim.everyone, None, clock)


def _find_ways(decision: Decision, claim: Claim, moves: Moves, clock: Clock) -> None:
    lists = [*map(Ways, _problems(claim, moves))]
    for ways in lists:
        try:
            with clock.limited(_FOR_WAYS):
                ways.search(MOST_WAYS if len(lists) == 1 else 1, "auto", clock)
        except Unsupported:
            decision.is_cut = True
    decision.ways = lists


def _contrasts(found: Findings, claim: Claim, vetoes: int, clock: Clock) -> list[tuple[int, Contrast]]:
    """One more than are shown, if there are so many. Each veto is a contrast on its own."""
    if found.changes:
        return [*dict(zip(found.first, found.changes, strict=False)).items()][: MOST_WAYS + 1]
    masks = [1 << player for player in members(vetoes)]
    if len(masks) <= MOST_WAYS:
        masks += map(claim.mask, islice(searches.primes(claim.dual(), timeout=clock.remaining), _CANDIDATES))
    smallest = sorted({*masks}, key=lambda mask: (mask.bit_count(), members(mask)))[: MOST_WAYS + 1]
    return [(mask, contrast(claim, claim.names(mask), timeout=clock.remaining)) for mask in smallest]


def _reason(found: Findings, claim: Claim, clock: Clock) -> int:
    if found.first and not found.contrastive:
        return min(found.first, key=int.bit_count)
    if found.incumbent is not None and found.incumbent.best is not None and not found.contrastive:
        return found.incumbent.best
    return claim.mask(next(searches.primes(claim, timeout=clock.remaining)))


def find_decision(found: Findings, claim: Claim, table: Observations | None, clock: Clock) -> None:
    """It fills in `found.decision` step by step, so a timeout leaves what was found."""
    decision, request = found.decision, found.request
    reason = _reason(found, claim, clock)
    vetoes = claim.mask(searches.veto_players(claim, timeout=clock.remaining))
    decision.lead = Lead(reason, vetoes, None, False)
    decision.order = [*claim.names(vetoes), *claim.names(reason & ~vetoes)]
    if table is not None and reason:
        counter, decision.data_size = Precision(claim, table.rows.codes, clock), len(table)
        with suppress(Inapplicable):  # no row counts
            is_known = request.shorten and found.short is not None
            short = decision.short = (
                found.short if is_known else counter.shortened(reason, least_precision(request.precision))
            )
            assert short is not None
            decision.order = [*dict.fromkeys([*short.features, *decision.order])]
    if request.rule or (table is None and found.rule is not None):
        decision.rule = found.rule
    elif found.classifier and reason:
        if not found.rule_is_slow:
            decision.rule = quick_rule(claim, reason, None if table is None else table.rows.codes, clock)
        decision.rule_is_slow = decision.rule is None
    if decision.ways is None:
        _find_ways(decision, claim, Moves.of(None, request.up, request.down), clock)
    for ways in decision.ways or ():
        decision.working |= {way: _working(ways.problem, way, clock) for way in ways}
    if not decision.ways:
        changes = _contrasts(found, claim, vetoes, clock)
        decision.lead = Lead(reason, vetoes, changes[:MOST_WAYS], len(changes) > MOST_WAYS)


def check_decision(found: Findings, claim: Claim, table: Observations | None, report: Report, clock: Clock) -> None:
    """A rule or a precision that the answer itself holds has been checked with it."""
    from formalx.verifier.recourse import verify_ways
    from formalx.verifier.verification import Verification

    if (lead := (decision := found.decision).lead) is None:
        return
    checks = Verification(claim, clock, report=report)
    checks.lead(lead)
    if decision.rule is not None and decision.rule is not found.rule:
        checks.rule(decision.rule, lead.reason, None if table is None else table.cells)
    if decision.short is not None and decision.short is not found.short and table is not None:
        checks.short(decision.short, table.cells)
    for ways in (ways for ways in decision.ways or () if ways.verification is None):
        report.include(f"ways to {ways.wanted}", verify_ways(ways, clock))
    for granted, rule in decision.working.values():
        Verification(granted, clock, report=report).rule(rule, granted.everyone, None)
