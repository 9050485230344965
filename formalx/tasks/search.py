"""Filling in the findings of a request: the search, the check of what it found, and what a page adds."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING

from formalx import engines
from formalx.classifiers.caution import Robustness
from formalx.core.clock import Budget, Clock, Work
from formalx.core.progress import Progress, silent
from formalx.core.text import scientific
from formalx.domains.boxes import Codes
from formalx.engines.base import Family, Query
from formalx.engines.closed.inequality import terms
from formalx.errors import DataWarning, InputError, Timeout, Unsupported
from formalx.games.factors import naive_factors
from formalx.games.masks import Block, pack, unpack
from formalx.games.simple import SimpleGame
from formalx.queries.contrasts import Contrast, contrast
from formalx.queries.counts import drawn
from formalx.queries.incumbent import salvaged, watched
from formalx.queries.precision import Precision, Short, least_precision
from formalx.queries.rules import quick_rule, rule_of
from formalx.queries.searches import no_prime
from formalx.report.primes import Primes, Wording
from formalx.report.writers import MOST_ROWS
from formalx.tasks.findings import Findings
from formalx.tasks.lead import check_decision, find_decision
from formalx.tasks.observations import Observations

if TYPE_CHECKING:
    from formalx.verifier.report import Report

_GRACE = 0.5
"""Seconds for the bounds, once a count has run out of time."""

_LONG = 500_000
"""Past so many primes times players, it is worth asking how long the list will be."""

_ROWS = 1 << 12
"""Primes written at a time, which bounds the text held in memory."""

_FOR_TOP_EVENT = Budget(2**22, Work.NODES)
"""What a page may spend on a probability that was not asked for."""


def describe(found: Findings) -> None:
    """Add the numbers behind a classifier's decision."""
    if (claim := found.classifier) is None:
        return
    found.posterior = dict(zip(claim.model.classes, claim.model.posterior_at(claim.x), strict=False))
    pair = (claim.assertion.kind, len(claim.assertion.classes)) == ("dominates", 2) or len(claim.model.classes) == 2
    factors = naive_factors(claim, Clock()) if pair and not claim.constraints.words else None
    found.terms = terms(claim) if factors and factors.only else None


def _top_probability(game: SimpleGame, clock: Clock) -> Fraction:
    return engines.start("diagram", game.primal, clock).chance(False)[0]


def _listed(found: Findings, primes: Family) -> Iterator[Block]:
    """A fault tree's smallest cut sets come first, and are counted by order if that takes no listing."""
    request, tree = found.request, found.game.primal.fault_tree
    if tree and type(primes).count is not Family.count:
        found.by_size = primes.count_by_size(request.max_size)
    if request.probability and not request.by_size:
        return primes.by_chance(request.max_size)
    blocks = primes.up_to(request.max_size, request.by_size or tree)
    return _warning_of_size(found, primes, blocks) if request.max_size is None else blocks


def _roughly(number: int) -> str:
    """It is rounded down."""
    return f"{number:,}" if number < 10**15 else f"10^{int((number.bit_length() - 1) * 0.301)}"


def _warning_of_size(found: Findings, primes: Family, blocks: Iterator[Block]) -> Iterator[Block]:
    """A list that is long enough to be worth a count says so, if it will run to gigabytes."""
    listed = 0
    for block in blocks:
        if listed < _LONG <= (listed := listed + len(block) * len(found.game.players)):
            count, sample = min(primes.at_least(Clock(_GRACE)), found.request.limit or math.inf), block[:100]
            if (size := int(count) * len(Primes(Wording(found.game), sample, []).text()) // len(sample)) >= 10**9:
                message = (
                    f"the list has at least {_roughly(int(count))} sets; if they are as long as these early ones, "
                    f"that is {_roughly(size // 10**9)} GB of text. A limit, a sample or a count gives less"
                )
                warnings.warn(message, DataWarning, stacklevel=2)
        yield block


def _query(found: Findings) -> Query:
    """What is asked of the family of primes. Small ones can be listed even where all cannot be counted."""
    request = found.request
    if request.max_size is not None:
        return "list"
    ordered = request.by_size or request.probability or found.game.primal.fault_tree
    return "count" if request.what != "all" else "list" if ordered else "stream"


def _answers(found: Findings, clock: Clock) -> Iterator[Block]:
    request, engine, prime = found.request, None, None
    found.top = _top_probability(found.game, clock) if request.probability else None
    try:
        engine = engines.start(request.engine, found.game, clock)
        if request.most_robust:
            prime, found.holds_to = Robustness(found.game, clock).most_robust(request.engine)
        elif request.single:
            prime = watched(engine, found.objective) if request.what == "smallest" else engine.one()
        else:
            primes = engine.family(_query(found))
    except (Timeout, KeyboardInterrupt):
        if request.what == "smallest":
            found.incumbent = salvaged(found.game, found.objective, engine, clock.seconds)
        raise
    finally:
        found.engine = engine.name if engine and engine.name != "auto" else found.engine
    if request.what == "count":
        _count(found, primes, clock)
    elif request.what == "sample":
        yield pack(drawn(primes, request.limit, request.seed or 0), engine.width)
    elif request.what == "all":
        yield from _listed(found, primes)
    elif prime is not None:
        yield pack([prime], engine.width)
    elif found.objective.without or found.objective.containing is not None:
        raise no_prime(found.game, found.objective)


def _count(found: Findings, primes: Family, clock: Clock) -> None:
    request = found.request
    if request.by_size or request.max_size is not None:
        counts = primes.count_by_size(request.max_size)
        found.count, found.by_size = sum(counts.values()), counts if request.by_size else None
        return
    try:
        found.count = primes.count()
    except (Unsupported, Timeout) as error:
        found.bounds = primes.rough_bounds(Clock(_GRACE) if isinstance(error, Timeout) else clock)
        if isinstance(error, Timeout):
            raise


def _add_rule(found: Findings, prime: int, rows: Codes | None, clock: Clock) -> None:
    """A prime over numbers gets a rule unasked, if that is quick and there is time left."""
    if (claim := found.claim) is None or claim is not found.game:
        return
    if found.request.rule:
        found.rule = rule_of(claim, prime, rows, clock)
    elif prime and any(domain.is_numeric for domain in claim.model.domains):
        with suppress(Timeout):
            found.rule = quick_rule(claim, prime, None, clock)
            found.rule_is_slow = found.rule is None


def _short(found: Findings, rows: Codes, clock: Clock) -> Short:
    assert found.claim is not None
    counter, request = Precision(found.claim, rows, clock), found.request
    if request.precision_of is not None:
        return counter.of(counter.players(request.precision_of))
    return counter.shortened(found.first[0], least_precision(request.precision))


def search(
    found: Findings, clock: Clock, rows: Codes | None = None, unasked: bool = True
) -> Iterator[tuple[Block, list[Contrast]]]:
    """The primes up to the limit, in pieces of bounded size, with the change behind each contrast.

    A rule is to cover many of the `rows`. Unless `unasked`, there is one only if the request says so.
    """
    game, limit = found.game, found.request.limit
    step = 16 if found.contrastive else max(1, min(_ROWS, (_ROWS << 6) // (1 + len(game.players))))
    for block in _answers(found, clock):
        allowed = block if limit is None else block[: limit - found.found]
        for start in range(0, len(allowed), step):
            piece = allowed[start : start + step]
            changed = map(game.names, unpack(piece)) if found.contrastive else ()
            changes = [contrast(game, features, timeout=clock.remaining) for features in changed]
            room = max(0, MOST_ROWS - found.found)
            found.first += unpack(piece[:room])
            found.changes += changes if found.shown is not None else changes[:room]
            found.found += len(piece)
            if found.shown is not None:
                found.shown.add(piece)
            yield piece, changes
        if len(allowed) < len(block):
            found.cut = True
            return
    if found.request.single and found.first and (unasked or found.request.rule):
        _add_rule(found, found.first[0], rows, clock)
    if found.request.counts_rows and rows is not None:
        found.short = _short(found, rows, clock)


def judge(found: Findings, clock: Clock, progress: Progress = silent, table: Observations | None = None) -> Report:
    """Judge what was found: a whole list or a count as such, and otherwise the primes given."""
    from formalx.verifier.verification import Verification

    request, shown = found.request, found.shown
    assert shown is not None
    checks = Verification(found.game, clock, progress, request.engine, compare=request.verify)
    checks.words(found.prediction, [*zip(shown if found.contrastive else (), found.changes, strict=True)])
    if request.what == "sample":
        if found.found:
            checks.some(dict.fromkeys(shown), None)
    elif request.what == "count" and found.count is None:
        pass  # only bounds were given, and they are not checked
    elif request.max_size is not None and not found.cut:
        checks.up_to(request.max_size, shown if request.what == "all" else None, found.count, found.by_size)
    elif request.single or found.cut:
        checks.some(shown, found.objective if request.what == "smallest" or not found.found else None)
    else:
        checks.all_primes(
            shown=shown if request.what == "all" else None, count=found.count, by=found.engine, sizes=found.by_size
        )
    if found.rule is not None:
        checks.rule(found.rule, found.first[0], None if table is None else table.cells)
    if found.short is not None and table is not None:
        checks.short(found.short, table.cells)
    numbers = {
        "the posterior intervals": found.posterior,
        "C and G": found.terms,
        "the critical s": found.critical is not None or found.holds_to is not None,
    }
    numbers |= {"the probabilities": request.probability, "that the draws are uniform": request.what == "sample"}
    checks.report.unchecked += [name for name, given in numbers.items() if given]
    found.verification = checks.report
    return checks.report


def add_for_page(found: Findings, table: Observations | None, timeout: float | None) -> None:
    """Find what only a page shows. If the answer was checked, so is this.

    It gets the timeout anew, so that a search that used it all still leaves a whole page.
    """
    clock = Clock(timeout)
    if found.game.primal.fault_tree:
        try:
            with clock.limited(_FOR_TOP_EVENT):
                top = _top_probability(found.game, clock) if found.top is None else found.top
            found.top_event = f"Its probability is {scientific(top)}, with the basic events independent."
        except (InputError, Timeout) as error:
            found.top_event = f"Its probability is not shown: {error}."
    if found.claim:
        try:
            find_decision(found, found.claim, table, clock)
        finally:
            if found.verification is not None:
                check_decision(found, found.claim, table, found.verification, clock)
