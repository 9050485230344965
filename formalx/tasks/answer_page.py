"""The page of an answer. It opens with the decision, one reason, what all reasons share, and what would change it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial

from formalx.classifiers.base import Classifier
from formalx.core.text import fixing, joined, scientific
from formalx.games.claims import Claim
from formalx.games.masks import members
from formalx.queries.contrasts import Contrast, Lead
from formalx.report import plots
from formalx.report.content import Figure, Section
from formalx.report.page import MOST_BARS
from formalx.report.primes import Wording
from formalx.report.writers import MOST_ROWS
from formalx.tasks.findings import Findings

_DRAWN_PRIMES = 50


def _decision(classes: Sequence[str]) -> str:
    return classes[0] if len(classes) == 1 else f"open between {joined(classes)}"


def title(answer: Findings) -> str:
    if (claim := answer.classifier) is None:
        return f"Why {answer.claim.claim}" if answer.claim else f"{answer.noun.capitalize()}s"
    first, *others = claim.classes
    alone = " alone" * (first in answer.prediction)
    return {
        "prediction": f"The decision is {_decision(answer.prediction)}",
        "not": f"The decision is {_decision(answer.prediction)}, and not {first}{alone}",
        "dominates": f"Why {first} is preferred to {joined(others) or 'every other class'}",
        "does not dominate": f"Why {first} is not preferred to {joined(others)}",
        "undecided": f"Why neither of {joined([first, *others])} is preferred to the other",
    }[claim.assertion.kind]


def _is(name: str, value: str) -> str:
    words = fixing(name, value).removeprefix(name)
    for sign, plain in (" = ", ""), (" <= ", "at most "), (" >= ", "at least "), (" < ", "under "), (" > ", "over "):
        if words.startswith(sign):
            return f"{name} is {plain}{words.removeprefix(sign)}"
    return "{} is from {} to under {}".format(name, *value[1:-1].split(", "))


def _change(change: Contrast) -> str:
    result = (
        "the value flips" if change.prediction is None else f"the decision is {_decision(sorted(change.prediction))}"
    )
    return f"If {joined([*map(_is, change.changes, change.changes.values())])}, then {result}."


def _values(claim: Claim, mask: int) -> str:
    seen = claim.observation
    return joined([_is(name, seen[name]) for name in claim.names(mask)])


def _lead(answer: Findings, claim: Claim, lead: Lead) -> Iterator[Section]:
    late = ["This was not found in the few seconds that a page allows for it."]
    notes, knowledge = [*answer.remarks(), *filter(None, [claim.caveat])], claim.constraints.words
    notes += [f"Assumed throughout: {knowledge}."] * bool(knowledge)
    notes += [f"The decision is {_decision(answer.prediction)}."] * (claim.assertion.kind not in ("prediction", "not"))
    within = Wording(claim).within.replace("above", "below")
    if lead.reason:
        reason = [
            f"It is enough that {_values(claim, lead.reason)}. With that, no other value can change this{within}."
        ]
    else:
        reason = late if lead.reason is None else [f"This holds whatever the values are{within}."]
    yield Section("One reason", [*reason, *notes])
    within = Wording(claim).within
    if lead.vetoes:
        shared = [f"Every reason includes that {_values(claim, lead.vetoes)}."]
    else:
        shared = [f"No one value is in every reason, so no change of one feature alters this{within}."]
    yield Section("What every reason shares", late if lead.vetoes is None else shared)
    ways = [_change(change) for _, change in lead.changes or ()] + ["There are other ways too."] * lead.more
    ways += [f"Each new value must also meet this: {knowledge}."] * bool(ways and knowledge)
    none = late if lead.changes is None else [f"No change of these features would{within}."]
    yield Section("What would change the outcome", ways or none)


def opening(answer: Findings) -> Iterator[Section]:
    """The sections that only a page has."""
    if answer.claim and answer.lead:
        yield from _lead(answer, answer.claim, answer.lead)
    if answer.top_event:
        yield Section("Top event", [answer.top_event])
    if answer.game.primal.fault_tree and answer.by_size and answer.request.what != "count":
        about = [f"Single points of failure: {answer.by_size.get(1, 0):,}."] * (answer.game.primal is answer.game)
        yield Section("By order", about, answer.size_rows())


def _list(answer: Findings, ending: Sequence[str], complete: bool) -> Section:
    primes, names = answer.first, Wording(answer.game).members
    words = [", ".join(names[i] for i in members(prime)) or "(nothing is needed)" for prime in primes]
    table = [[answer.size, answer.noun], *([str(p.bit_count()), text] for p, text in zip(primes, words, strict=True))]
    if answer.contrastive:
        changes = ["change", *(contrast.in_words() for contrast in answer.changes[:MOST_ROWS])]
        table = [[row[0], text] for row, text in zip(table, changes, strict=False)]
    if answer.request.probability:
        chances = ["probability", *(scientific(answer.game.joint_chance(prime)) for prime in primes)]
        table = [[*row, text] for row, text in zip(table, chances, strict=True)]
    drawn = [*map(answer.game.coalition, primes[:_DRAWN_PRIMES])]
    more = answer.found > len(drawn) or not complete
    figure = Figure(
        "primes",
        "Which features each set holds",
        partial(plots.draw_primes, players=answer.game.players, primes=drawn, more=more),
        len(frozenset().union(*drawn)) if len(drawn) > 1 else 0,
    )
    within = Wording(answer.game).within
    about = (
        f"With the values of one line, the claim holds whatever the other features are{within}. None can be left out."
    )
    notes = [about] * bool(primes and answer.claim and not answer.contrastive)
    return Section(
        "Count" if answer.request.what == "count" else answer.heading(),
        [*notes, *ending],
        table if primes else answer.size_rows() if answer.by_size else (),
        [figure],
    )


def _classifier(answer: Findings, claim: Claim) -> Iterator[Section]:
    model, x = claim.model, claim.at
    assert isinstance(model, Classifier)
    if terms := answer.terms:
        finite = all(map(math.isfinite, [terms.C, *terms.G.values()]))
        about = [
            f"With every feature at its worst value, the evidence is C = {terms.C:.4f}.",
            "Fixing a feature at its observed value adds its gain G. The claim is forced from 0 up.",
        ]
        climb = Figure("gains", "Gains climbing from C to 0", partial(plots.plot_gains, claim), len(terms.G) * finite)
        yield Section("How the evidence adds up", about, answer.terms_rows(), [climb], folded=True)
    else:
        yield Section("Observation", table=[["feature", "value"], *x.items()], folded=True)
    if answer.posterior:
        count = len(model.classes)
        about = ["A class stays possible unless another is at least as probable under every law that the model allows."]
        figures = [
            Figure("posterior", "Posterior interval of each class", partial(plots.plot_posterior, model, x), count),
            Figure(
                "dominance", "Which class dominates which", partial(plots.plot_dominance, model, x), count * (count > 2)
            ),
        ]
        yield Section("Posterior intervals", about, answer.posterior_rows(), figures, folded=True)


def sections(answer: Findings, ending: Sequence[str], complete: bool) -> Iterator[Section]:
    """`ending` is what is said below the list."""
    yield _list(answer, ending, complete)
    if answer.classifier and (graph := answer.classifier.model.graph(answer.classifier.x)):
        prime = answer.game.names(answer.first[0]) if answer.first else []
        draw = partial(plots.plot_network, answer.classifier, prime)
        drawn = Figure("network", "The network", draw, len(graph) + 2, wide=True)
        about = f"The variables that the claim rests on, with the first {answer.noun} marked."
        about = about if drawn.rows <= MOST_BARS else f"{len(graph)} variables are too many to draw."
        yield Section("The network", [about], figures=[drawn], folded=True)
    if answer.classifier:
        yield from _classifier(answer, answer.classifier)
    method = [f"The claim is that {answer.claim.claim}."] if answer.claim else []
    yield Section("Method", [*method, f"The answer is that of the {answer.engine} engine."], folded=True)
    if (report := answer.verification) is not None:
        yield Section(report.title, [*report.disagreements, *report.left_unchecked()])
        yield Section("Checks", table=[["check", "status", "detail"], *report.rows()], folded=True)
