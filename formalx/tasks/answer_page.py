"""The page of an answer. For a claim, `decision_page` gives its top."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial

from formalx.classifiers.base import Classifier
from formalx.core.text import scientific
from formalx.games.claims import Claim
from formalx.games.masks import members
from formalx.report import pictures, plots
from formalx.report.content import Figure, Section, checks
from formalx.report.primes import Wording
from formalx.report.writers import MOST_ROWS
from formalx.tasks.decision_page import DecisionPage
from formalx.tasks.findings import Findings

_DRAWN_PRIMES = 50


def _fault_tree(answer: Findings) -> Iterator[Section]:
    if answer.top_event:
        yield Section("Top event", [answer.top_event])
    if answer.game.primal.fault_tree and answer.by_size and answer.request.what != "count":
        about = [f"Single points of failure: {answer.by_size.get(1, 0):,}."] * (answer.game.primal is answer.game)
        yield Section("By order", about, answer.size_rows())


def _list(answer: Findings, ending: Sequence[str], complete: bool) -> Section:
    """`ending` is what is said below the list."""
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


def _for_experts(answer: Findings) -> Iterator[Section]:
    if answer.classifier and (graph := answer.classifier.model.graph(answer.classifier.x)):
        prime = answer.game.names(answer.first[0]) if answer.first else []
        draw = partial(plots.plot_network, answer.classifier, prime)
        drawn = Figure("network", "The network", draw, (len(graph) + 2) * (len(graph) <= pictures.MOST_ROWS), wide=True)
        about = f"The variables that the claim rests on, with the first {answer.noun} marked."
        about = about if drawn.rows else f"{len(graph)} variables are too many to draw."
        yield Section("The network", [about], figures=[drawn], folded=True)
    if answer.classifier:
        yield from _classifier(answer, answer.classifier)
    method = [f"The claim is that {answer.claim.claim}."] if answer.claim else []
    yield Section("Method", [*method, f"The answer is that of the {answer.engine} engine."], folded=True)
    yield from checks(answer.verification)


def parts(answer: Findings, ending: Sequence[str], complete: bool) -> list[Section]:
    """What was asked for, and no more."""
    report = answer.verification
    judged = [] if report is None else [Section(report.title, [*report.disagreements, *report.left_unchecked()])]
    return [_list(answer, ending, complete), *judged, *_for_experts(answer)]


def page(answer: Findings, ending: Sequence[str], complete: bool) -> tuple[str, list[Section]]:
    """The top of a decision's page says all that a list of one explanation would, so only the `ending` is kept."""
    if answer.claim is None:
        return f"{answer.noun.capitalize()}s", [*_fault_tree(answer), *parts(answer, ending, complete)]
    top, listed = DecisionPage(answer, answer.claim), _list(answer, ending, complete)
    if answer.request.single:
        table = listed.table if answer.contrastive and answer.decision.ways else ()
        listed = Section(listed.heading, ending, table, folded=True)
    remarks = [Section("Assumptions in full", answer.remarks(), folded=True)] * bool(answer.remarks())
    return top.title(), [*top.sections(), listed, *remarks, *_for_experts(answer)]
