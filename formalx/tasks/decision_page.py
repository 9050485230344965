"""The top of the page of one decision, for a reader with no training: the decision, the reasons, what would change it,
what was assumed, and whether all that was checked. Each is said once."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from formalx.core import doubles
from formalx.core.text import joined, plural
from formalx.domains.assumptions import Assumptions
from formalx.games.claims import Claim
from formalx.games.scores import Score
from formalx.queries.contrasts import Contrast, Lead
from formalx.queries.precision import Short
from formalx.recourse.moves import moves_in_words
from formalx.recourse.ways import Way, Ways
from formalx.report.content import Section
from formalx.tasks.findings import Findings
from formalx.tasks.vocabulary import Vocabulary
from formalx.verifier.report import Report

_LATE = "The time ran out before this was found."
_MOST_NAMED = 3
"""More ranges or whole numbers than this are not named one by one."""


def _apart(numbers: Sequence[float]) -> list[str]:
    """To three digits of the largest, or to as many more as keep different numbers different."""
    first = max(0, 2 - math.floor(math.log10(max(map(abs, numbers)) or 1)))
    rounded = ([round(number, places) for number in numbers] for places in range(first, first + 17))
    shown = next((own for own in rounded if len({*own}) == len({*numbers})), numbers)
    return [*map(doubles.text, shown)]


class DecisionPage:
    def __init__(self, found: Findings, claim: Claim) -> None:
        self._found, self._claim, self._decision = found, claim, found.decision
        self._words = found.vocabulary or Vocabulary(claim.model.schema)
        kind, first = claim.assertion.kind, self._words.decision(claim.classes[0])
        self._is_denial = kind == "not" and (len(claim.model.classes) > 2 or len(found.prediction) > 1)
        """Whether the claim says less than what the decision is. To deny one of two classes is to give the other."""
        self._outcome = "decision" if kind in ("prediction", "not") else "outcome"
        self._undo = f"make it {first}" if self._is_denial else f"change the {self._outcome}"
        self._same = f"not get {first} either" if self._is_denial else f"get the same {self._outcome}"

    def _classes(self, names: Sequence[str]) -> str:
        own = [*map(self._words.decision, names)]
        return own[0] if len(own) == 1 else f"open between {joined(own)}"

    def title(self) -> str:
        claim, prediction = self._claim, self._found.prediction
        first, *others = map(self._words.decision, claim.classes)
        denied = f", and not {first}{' alone' * (claim.classes[0] in prediction)}" * self._is_denial
        decision = f"The decision{' is' if prediction[1:] else ':'} {self._classes(prediction)}"
        return {
            "value": f"Why {claim.claim}",
            "prediction": decision,
            "not": decision + denied,
            "dominates": f"Why {first} is preferred to {joined(others) or 'every other class'}",
            "does not dominate": f"Why {first} is not preferred to {joined(others)}",
            "undecided": f"Why neither of {joined([first, *others])} is preferred to the other",
        }[claim.assertion.kind]

    def _score(self, score: Score) -> str:
        value, *limits = _apart([score.value, *score.thresholds])
        lowest, *higher = map(self._words.decision, self._claim.model.classes)
        what = f"probability of {higher[0]}" if score.name == "probability" else f"{score.name} for this case"
        if limits[1:]:
            return f"The model's {what} is {value}. The limits between its classes are {joined(limits)}."
        if value == limits[0]:
            return f"The model's {what} is {value}, which is its very threshold."
        if score.value < score.thresholds[0]:
            return f"The model's {what} is {value}. That is short of {limits[0]}, where {higher[0]} begins."
        return f"The model's {what} is {value}. That is past {limits[0]}, below which it would be {lowest}."

    def _standfirst(self) -> Section:
        claim, prediction, said = self._claim, self._found.prediction, []
        if self._outcome != "decision" and claim.assertion.kind != "value":
            said.append(f"The decision is {self._classes(prediction)}.")
        if prediction[1:]:
            said.append("The model cannot tell which of these is right, so it makes no single choice.")
        if (score := claim.model.score_at(claim.x)) is not None:
            said.append(self._score(score))
        return Section("", [*said, *filter(None, [claim.caveat])])

    def _reasons_table(self, names: Sequence[str]) -> list[list[str]]:
        claim, words, rule, rows = self._claim, self._words, self._decision.rule, []
        for name in names:
            value, i = words.value(name, claim.at[name]), claim.model.features.index(name)
            among = [] if i in claim.constraints.allowed else [*map(claim.model.domains[i].text, claim.box[i].codes)]
            held = "" if rule is None else words.range(rule[name], among)
            rows.append([words.feature(name), value, "this value" if held == value else held])
        is_wider = any(row[2] not in ("", "this value") for row in rows)
        return [row[: 2 + is_wider] for row in (["What", "In this case", "Holds for"], *rows)]

    def _share(self, short: Short) -> str:
        """The sentence on how much of the data the main reasons keep."""
        given = ["these values" if short.features[1:] else "this value"] * bool(short.features)
        given += ["the values that cannot change"] * bool(self._claim.constraints.fixed)
        cases, size = f"the {plural(short.counted, 'case')} in the data", self._decision.data_size
        cases += f" that meet the assumptions below (it has {size:,})" * (short.counted < size)
        return f"{f'Given {joined(given)}, ' * bool(given)}{short.percent} of {cases} would {self._same}."

    def _reasons(self) -> Iterator[Section]:
        order, short = self._decision.order, self._decision.short
        undo = self._undo + ", within what is assumed below" * bool(self._limits())
        sure = f"no other detail can {undo}."
        sure += ' That stays so for any values under "Holds for".' * (len(self._reasons_table(order)[0]) > 2)
        sure += " Other values may do as well, but this page does not list them." * self._decision.rule_is_slow
        main, rest = ([], order) if short is None else (short.features, order[len(short.features) :])
        if not order:
            fixed = f"With the values that cannot change, {sure}"
            yield Section("The reasons", [fixed if self._claim.constraints.fixed else f"No detail can {undo}."])
        elif short is None or not (main and rest):
            said = [self._share(short)] if short and rest else []
            said.append(f"With {'these' if order[1:] else 'this'}, {sure}")
            yield Section("The reasons", said, self._reasons_table(order))
        else:
            likely = self._share(short) + " The strongest is first." * bool(main[1:])
            yield Section("The main reasons" if main[1:] else "The main reason", [likely], self._reasons_table(main))
            yield Section("The other reasons", [f"With these as well, {sure}"], self._reasons_table(rest))

    def _way(self, place: int, ways: Ways, way: Way) -> Section:
        words, (_, rule) = self._words, self._decision.working.get(way, (None, None))
        rows = [["Change", "From", "To", "Works for"]]
        for name, (old, new) in way.steps.items():
            works, value = "" if rule is None else words.range(rule[name]), words.value(name, new)
            rows.append([words.feature(name), words.value(name, old), value, "this value" if works == value else works])
        is_wider = any(row[3] not in ("", "this value") for row in rows[1:])
        to = f": to {words.decision(ways.wanted)}" * (len(self._decision.ways or ()) > 1)
        return Section(f"Way {place}{to}", table=[row[: 3 + is_wider] for row in rows], minor=True)

    def _ways(self, lists: Sequence[Ways]) -> Iterator[Section]:
        found, wanted = [(ways, way) for ways in lists for way in ways], self._words.decision(lists[0].wanted)
        said = [f"Make all the changes of {'any one way' if found[1:] else 'this way'}, and nothing else."] * bool(
            found
        )
        if found and not lists[1:]:
            by = "by the costs that were set" if lists[0].problem.moves.costs else "in all"
            said[0] += f" {'Way 1' if found[1:] else 'It'} is the smallest change {by}."
        if any(len(self._way(0, *pair).table[0]) > 3 for pair in found):
            said.append('Any values under "Works for" do as well. One outside them may not, even if it goes further.')
        if barred := [self._words.decision(ways.wanted) for ways in lists if ways.is_all and not ways]:
            said.append(f"No change that is allowed leads to {joined(barred, 'or')}.")
        said += ["The search stopped at its limit, so there may be other ways."] * self._decision.is_cut
        yield Section(
            "What would change the decision" if lists[1:] else f"What would make it {wanted}", said or [_LATE]
        )
        yield from (self._way(place, ways, way) for place, (ways, way) in enumerate(found, 1))

    def _contrast(self, place: int, change: Contrast) -> Section:
        words, seen = self._words, self._claim.at
        rows = ([words.feature(n), words.value(n, seen[n]), words.value(n, new)] for n, new in change.changes.items())
        after = change.prediction and f": the decision is then {self._classes(sorted(change.prediction))}"
        return Section(f"Change {place}{after or ''}", table=[["Change", "From", "To"], *rows], minor=True)

    def _contrasts(self, lead: Lead) -> Iterator[Section]:
        said = f"Any one of these would {self._undo}." + " There are others too." * lead.more
        said = _LATE if lead.changes is None else said if lead.changes else "No change that is allowed would."
        yield Section(f"What would change the {self._outcome}", [said])
        yield from (self._contrast(place, change) for place, (_, change) in enumerate(lead.changes or (), 1))

    def _limits(self) -> list[str]:
        """What the user said of the domain, and what the model's own domain leaves out."""
        claim, words, asked = self._claim, self._words, self._claim.question
        features, fixed = claim.model.schema.features, claim.constraints.fixed
        held = [f"{words.feature(features[i])} ({words.value(features[i], claim.at[features[i]])})" for i in fixed]
        said = [f"{joined(held)} cannot change"] * bool(fixed)
        said += [words.allowed(features.spelling(name), own) for name, own in (asked.allowed.items() if asked else ())]
        said += [f"it always holds that {words.formula(asked.given)}"] if asked and asked.given is not None else []
        assumed = Assumptions.of(words.domains(), claim.box, fixed, claim.constraints.allowed)
        return [*said, *assumed.in_brief(_MOST_NAMED)]

    def _moves(self, ways: Ways) -> list[str]:
        problem, words = ways.problem, self._words
        up, down = ([words.feature(problem.domains[i].name) for i in sorted(own)] for own in (problem.up, problem.down))
        said = moves_in_words(up, down)
        if any(problem.domains[i].is_numeric for i in problem.movable):
            said.append("a number with no other limit stays within the range of the training data")
            said += ["moving a number across its whole range counts as much as any other change"] * (
                not problem.moves.costs
            )
        return said

    def _assumed(self) -> Iterator[Section]:
        limits, ways = self._limits(), self._decision.ways
        moves = self._moves(ways[0]) if ways else []
        said = [
            f"{opening}{'; '.join(own)}."
            for opening, own in (("Throughout: ", limits), ("For the ways: ", moves))
            if own
        ]
        if unknown := [self._words.feature(name) for name in self._found.unknown]:
            said.append(f"The model has never seen this case's {joined(unknown)}, and takes that as missing.")
        if said:
            yield Section("What was assumed", said)

    def sections(self) -> Iterator[Section]:
        lead, ways = self._decision.lead, self._decision.ways
        yield self._standfirst()
        yield from self._reasons() if lead else [Section("The reasons", [_LATE])]
        yield from self._ways(ways) if ways else self._contrasts(lead or Lead(0, 0, None, False))
        yield from self._assumed()
        yield verdict(self._found.verification)


def verdict(report: Report | None) -> Section:
    """Whether a page was checked, in plain words."""
    if report is None:
        said = "No second method has checked this page."
    elif report.disagreements:
        said = "No. A check disagrees, so do not rely on this page."
    elif not report.ok:
        said = "No. The checks could not confirm all of it."
    else:
        but = ", apart from what follows" * bool(report.unchecked)
        said = f"Yes{but}. A second method confirmed the decision, the reasons and the changes."
    details = [] if report is None else [*report.disagreements, *report.left_unchecked()]
    return Section("Is it verified?", [said, *details])
