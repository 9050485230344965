"""What a page opens with: the decision, one reason, what all reasons share, and what would change the outcome."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from formalx.classifiers.claims import ClassClaim
from formalx.core.text import fixing, joined
from formalx.errors import Timeout, Unsupported
from formalx.games.claims import Claim
from formalx.queries import searches
from formalx.queries.contrasts import Contrast, contrast
from formalx.report.result import Section

if TYPE_CHECKING:
    from formalx.tasks.answer import Answer

_SECONDS, _CHANGES = 3, 3


def decision(classes: Sequence[str]) -> str:
    return classes[0] if len(classes) == 1 else f"open between {joined(classes)}"


def title(answer: Answer, claim: Claim) -> str:
    if not isinstance(claim, ClassClaim):
        return f"Why {claim.claim}"
    first, *others = (claim.model.classes[y] for y in claim.assertion.classes)
    alone = " alone" * (first in answer.prediction)
    return {
        "prediction": f"The decision is {decision(answer.prediction)}",
        "not": f"The decision is {decision(answer.prediction)}, and not {first}{alone}",
        "dominates": f"Why {first} is preferred to {joined(others) or 'every other class'}",
        "undecided": f"Why neither of {joined([first, *others])} is preferred to the other",
    }[claim.assertion.kind]


def _is(name: str, value: str) -> str:
    words = fixing(name, value).removeprefix(name)
    for sign, plain in (" = ", ""), (" <= ", "at most "), (" >= ", "at least "), (" < ", "under "), (" > ", "over "):
        if words.startswith(sign):
            return f"{name} is {plain}{words.removeprefix(sign)}"
    return "{} is from {} to under {}".format(name, *value[1:-1].split(", "))


def _values(claim: Claim, names: frozenset[str]) -> str:
    return joined([_is(name, value) for name, value in claim.observation.items() if name in names])


def _in_time(find: Callable[[], list[str]]) -> list[str]:
    try:
        return find()
    except (Timeout, Unsupported):
        return ["This was not found in the few seconds that a page allows for it."]


def _change(change: Contrast) -> str:
    result = (
        "the value flips" if change.prediction is None else f"the decision is {decision(sorted(change.prediction))}"
    )
    return f"If {joined([*map(_is, change.changes, change.changes.values())])}, then {result}."


def lead(
    answer: Answer, claim: Claim, shown: Sequence[frozenset[str]], changes: Sequence[Contrast]
) -> Iterator[Section]:
    """`shown` are the answer's first primes. What the answer does not hold is searched for here."""

    def reason() -> list[str]:
        within = " within the ranges below" * (isinstance(claim, ClassClaim) and "ranges" in claim.details())
        found = [] if answer.search.contrastive else sorted(shown, key=len)
        if not (prime := next(iter(found or searches.primes(claim, timeout=_SECONDS)))):
            return [f"This holds whatever the values are{within}."]
        return [f"It is enough that {_values(claim, prime)}. With that, no other value{within} can change this."]

    def shared() -> list[str]:
        vetoes = searches.veto_players(claim, timeout=_SECONDS)
        if not vetoes:
            return ["No one value is in every reason, so no change of one feature alters this."]
        return [f"Every reason includes that {_values(claim, vetoes)}."]

    def changing() -> list[str]:
        sets = () if changes else islice(searches.primes(claim.dual(), "size", timeout=_SECONDS), _CHANGES + 1)
        found = changes[: _CHANGES + 1] or [contrast(claim, names, timeout=_SECONDS) for names in sets]
        more = ["There are other ways too."] * (len(found) > _CHANGES)
        more += [f"Each new value must also meet this: {claim.knowledge}."] * bool(found and claim.knowledge)
        return [*map(_change, found[:_CHANGES]), *more] or ["No change of these features would."]

    notes = [*answer.remarks(), *filter(None, [claim.caveat])]
    if isinstance(claim, ClassClaim):
        notes += [f"Assumed throughout: {claim.knowledge}."] * bool(claim.knowledge)
        notes += [f"The decision is {decision(answer.prediction)}."] * (
            claim.assertion.kind in ("dominates", "undecided")
        )
    yield Section("One reason", [*_in_time(reason), *notes])
    yield Section("What every reason shares", _in_time(shared))
    yield Section("What would change the outcome", _in_time(changing))
