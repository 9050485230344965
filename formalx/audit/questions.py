"""The three audits, as users ask them."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np

from formalx.audit.checks import by_enumeration, check_proof, confirm
from formalx.audit.result import Audit, Finding
from formalx.audit.search import starts, tidied, witness
from formalx.audit.statements import Statement
from formalx.classifiers.base import Classifier
from formalx.core.clock import Clock
from formalx.core.names import require_keywords, several
from formalx.engines.catalogue import ENGINES
from formalx.errors import InputError, Timeout, Unsupported
from formalx.report.result import Outputs, run
from formalx.tasks.observations import Observations
from formalx.verifier.comparison import STEP_SECONDS
from formalx.verifier.report import Outcome

if TYPE_CHECKING:
    from formalx.tasks.observations import Data


class Options(TypedDict, total=False):
    allowed: Mapping[Any, Any] | None
    given: str | None
    data: Data | None
    engine: str
    timeout: float | None
    verify: bool


def independence(model: Classifier, features: Iterable[object], allowed: Any, given: str | None) -> Statement:
    statement = Statement(model, model, allowed, given)
    statement.free = sorted({*map(model.schema.features.index, several(features))})
    if not statement.free:
        raise InputError("name at least one feature that the prediction is to be independent of")
    return statement


def settle(finding: Finding, seen: Observations | None, engine: str, verify: bool, clock: Clock) -> None:
    """Fill in a finding. What is known stays in it if the time runs out."""
    statement, report, rows = finding.statement, finding.report, None
    if (engine := ENGINES.spelling(engine)) not in ("auto", "boxes", "exhaustive"):
        raise InputError(f"the {engine} engine does no audits; boxes and exhaustive do")
    if statement.any_point(statement.box, clock) is None:
        raise InputError("the domain is empty, as no point meets the formula that is given")
    if seen is not None:
        codes, finding.index = seen.rows.codes, range(len(seen)) if seen.index is None else [*seen.index]
        inside = np.flatnonzero(statement.possible_rows(codes))
        positions = inside[starts(statement, codes[:, inside].astype(np.int64), clock)]
        finding.positions, finding.covered = positions.tolist(), len(inside)
        rows = codes[:, positions[:1]].astype(np.int64)
    pair = by_enumeration(statement, clock) if engine == "exhaustive" else witness(statement, rows, clock)
    pair = pair and tidied(statement, pair, rows is not None and [pair[0]] == [*map(tuple, rows.T.tolist())])
    finding.pair, finding.holds, finding.is_judged = pair, pair is None, verify
    report.families.add("definition" if engine == "exhaustive" else "box search")
    step = Clock(STEP_SECONDS if pair or clock.remaining is None else clock.remaining)
    for version, point, said in zip(
        (statement.first, statement.counterpart), pair or (), finding.predictions(), strict=False
    ):
        confirm(version.model, version.own(point), said, report, step, verify)
    for model in {statement.model, statement.counterpart.model}:
        if model.library is None and model.schema.input is not None:
            report.leave("that the model was imported rightly, as its library is not at hand")
    if pair is not None and not statement.is_witness(*pair):
        report.disagree("witness", "its points do not refute the statement")
    if verify and pair is None:
        check_proof(statement, engine, report, step)
    elif verify:
        report.families.add("stored model")
        report.checks["model"] = Outcome("agreed", "it predicts what is said at each point of the witness")


def _audit(statement: Statement, options: Options) -> Audit:
    finding, clock, data = Finding(statement), Clock(options.get("timeout")), options.get("data")
    seen = None if data is None else Observations(statement.model, data)
    try:
        settle(finding, seen, options.get("engine", "auto"), options.get("verify", False), clock)
    except Timeout as late:
        raise Timeout(f"{late}, with no proof and no witness, so nothing is claimed") from None
    if finding.report.disagreements or (finding.is_judged and not finding.report.ok):
        warnings.warn(f"this audit is not verified.\n{finding.report}", RuntimeWarning, stacklevel=3)
    return run(result := Audit([finding]), result.batches(), None)


def _limits(options: Options) -> tuple[Any, str | None]:
    require_keywords(options, Options)
    return options.get("allowed"), options.get("given")


def independent(model: Classifier, features: Iterable[object], **options: Unpack[Options]) -> Audit:
    """Whether no two points that differ only in these features get different predictions. Two that do are a witness."""
    return _audit(independence(model, features, *_limits(options)), options)


def monotone(
    model: Classifier, feature: object, wanted: object, decreasing: bool = False, **options: Unpack[Options]
) -> Audit:
    """Whether raising this number alone, or lowering it if `decreasing`, never turns the wanted prediction into
    another. A witness is a point that has that prediction, and then the one that does not."""
    statement = Statement(model, model, *_limits(options))
    statement.rise(feature, wanted, decreasing)
    return _audit(statement, options)


def equivalent(model: Classifier, other: Classifier, **options: Unpack[Options]) -> Audit:
    """Whether two models give the same prediction at every point that is in both domains. A witness is one point."""
    return _audit(Statement(model, other, *_limits(options)), options)


def together(*audits: Audit, names: Mapping[Any, str] | None = None, output: Outputs = None) -> Audit:
    """Several audits of one model as one result, to save as one page. `names` are as in `explain`."""
    findings = [finding for audit in audits if isinstance(audit, Audit) for finding in audit.findings]
    if len({id(own.statement.model) for own in findings}) != 1 or not all(isinstance(own, Audit) for own in audits):
        raise InputError("together takes one or more audits, all of one model")
    return run(result := Audit(findings, names), result.batches(), output)


def settle_all(
    statements: list[Statement], seen: Observations | None, engine: str, verify: bool, clock: Clock
) -> list[Finding]:
    """Each gets an equal share of the time that is left. One that is not settled does not stop the others."""
    findings = [*map(Finding, statements)]
    for place, finding in enumerate(findings):
        share = clock.remaining and clock.remaining / (len(findings) - place)
        try:
            settle(finding, seen, engine, verify, clock.within(share))
        except Timeout:
            continue
        except Unsupported as error:
            if engine == "exhaustive":
                raise
            finding.unsettled = str(error)
    return findings
