"""The last step of a check: the text, the JSON and a table's records must say what was checked, and nothing else."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

from formalx.classifiers.tracing.operations import UNKNOWN
from formalx.core.documents import Document
from formalx.core.names import braced
from formalx.core.text import fixing, printable
from formalx.games.claims import Claim, claim_of
from formalx.games.simple import SimpleGame
from formalx.queries.contrasts import Contrast
from formalx.queries.rules import Rule
from formalx.verifier.reading import TableCells, as_printed, counted_as
from formalx.verifier.report import Report

READ_BACK = 64
"""Of a list, so many primes are read back. One writer writes them all."""


@dataclass(frozen=True)
class Checked:
    """What the other checks judged."""

    game: SimpleGame
    prediction: Sequence[str]
    primes: Sequence[int]
    changes: Sequence[Contrast]
    rule: Rule | None
    count: int | None


def _expected_fields(checked: Checked, claim: Claim | None) -> Document:
    """None stands for a key that must be absent."""
    rule, covers = checked.rule, checked.rule is not None and checked.rule.covers
    expected: Document = {
        "count": checked.count,
        "covers": covers[0] if covers else None,
        "of": covers[1] if covers else None,
    }
    expected["rule"] = (
        None
        if rule is None
        else {
            name: {
                "range": part.range and [end if math.isfinite(end) else None for end in part.range],
                "values": [*part.values],
            }
            | ({"whole": True} if part.whole else {})
            for name, part in rule.items()
        }
    )
    if claim is not None:
        expected |= {
            "prediction": [*checked.prediction],
            "observation": claim.at,
            "contrastive": claim is not checked.game,
        }
    if claim is not None and claim.assertion.kind != "value":
        assumed = claim.assumptions()
        ranges = {name: [end if math.isfinite(end) else None for end in ends] for name, ends in assumed.ranges.items()}
        expected |= {"missing": assumed.absent, "ranges": ranges or None, "whole": assumed.whole or None}
        expected["assumes"] = assumed.clauses() or None
    return expected


def _change_in_words(change: Contrast) -> str:
    values = ", ".join(fixing(name, value) for name, value in change.changes.items())
    result = "function flips" if change.prediction is None else f"prediction is {braced(sorted(change.prediction))}"
    return f"with {values}, the {result}"


def check_answer(
    report: Report, checked: Checked, text: str, lines: Sequence[str], records: Sequence[Document], fields: Document
) -> None:
    """`lines` and `records` are those of the primes, and `text` is what stands around them."""
    game, claim, rule = checked.game, claim_of(checked.game), checked.rule
    seen, wrong = claim.observation if claim else {}, []
    if not len(lines) == len(records) == len(checked.primes):
        wrong.append("the number of primes")
    for mask, line, record, change in zip(
        checked.primes, lines, records, [*checked.changes] or repeat(None), strict=False
    ):
        names = game.names(mask)
        said = braced(fixing(name, seen[name]) if claim else name for name in names)
        said += f": {_change_in_words(change)}" if change else ""
        changed = not change or (record.get("changes"), record.get("effect")) == (change.changes, change.effect)
        if (
            not line.startswith(f"  {printable(said)}")
            or record.get("explanation", record.get("prime")) != names
            or not changed
        ):
            wrong.append(game.braces(mask))
    wrong += [key for key, value in _expected_fields(checked, claim).items() if fields.get(key) != value]
    parts = [f"Prediction: {braced(checked.prediction)}", *claim.assumptions().clauses()] if claim else []
    parts += [claim.constraints.words] if claim else []
    parts += [] if rule is None else [rule.conditions]
    parts += ["{:,} of the {:,} rows".format(*rule.covers)] if rule is not None and rule.covers else []
    wrong += [part for part in parts if printable(part) not in text]
    if wrong:
        report.disagree("print", f"what is written is not what was checked: {wrong[0]}")


def check_row(report: Report, claim: Claim | None, row: int, cells: TableCells) -> None:
    """That a claim's observation is that of a row, counted from 0."""
    assert claim is not None
    at = claim.at
    for domain in claim.model.domains:
        cell, said = cells.cell(domain, row), as_printed(domain, at.get(domain.name))
        if counted_as(domain, cell) == said:
            continue
        if cell == UNKNOWN:
            report.leave(f"the reading of {domain.name} in the table")
        else:
            report.disagree("row", f"row {row + 1} has another value of {domain.name} than {at.get(domain.name, '?')}")


def check_claim(report: Report, checked: Checked, said: str, contrastive: bool) -> None:
    """What a table says that each row claims. Where it says nothing, that is the row's prediction."""
    claim = claim_of(checked.game)
    assert claim is not None
    kind, classes = claim.assertion
    if kind in ("prediction", "value"):
        true = said in ("", "the prediction is the one shown")
    else:
        every = kind == "dominates" and said.endswith("every other class") and len(classes) == len(claim.model.classes)
        named = classes[:1] if every else classes
        true = all(claim.model.classes[y] in said for y in named) and kind in said
    if not true or contrastive != (claim is not checked.game):
        report.disagree("row", "the table does not state the claim that was checked")


def check_records(
    report: Report, checked: Checked, records: Sequence[Document], assumed: Sequence[str], cells: TableCells
) -> None:
    """The records of one row of a table. `assumed` is what the table says of all its rows."""
    claim, rule = claim_of(checked.game), checked.rule
    assert claim is not None
    check_row(report, claim, records[0]["row"] - 1, cells)
    explained, seen = [record for record in records if "explanation" in record], claim.observation
    if len(explained) != len(checked.primes) and len(checked.primes) < READ_BACK:
        report.disagree("row", "the explanations shown are not those that were checked")
    for record, mask, change in zip(explained, checked.primes, [*checked.changes] or repeat(None), strict=False):
        values = {name: seen[name] for name in claim.names(mask)}
        changed = not change or (record.get("note") or "").startswith(_change_in_words(change))
        if record["explanation"] != values or record["size"] != len(values) or not changed:
            report.disagree("row", "the values shown are not those of the row's cells")
    if any(
        [*record["prediction"]] != [*checked.prediction] or record["row"] != records[0]["row"] for record in records
    ):
        report.disagree("row", f"the prediction of the row's cells is {braced(checked.prediction)}")
    needed, last = [claim.constraints.words, *claim.assumptions().clauses()], records[-1]
    if any(text not in assumed and text not in record.get("assumes", "") for text in needed for record in records):
        report.disagree("row", "the row does not say all that it assumes")
    ruled = (None, None) if rule is None or rule.covers is None else (rule.conditions, rule.covers[0])
    if (last.get("rule"), last.get("covers"), last.get("count")) != (*ruled, checked.count):
        report.disagree("row", "the rule or the count shown is not the one that was checked")
