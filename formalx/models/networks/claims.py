"""A network's claim, described for the engines as conditions over its tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations, permutations
from typing import TYPE_CHECKING

from formalx.classifiers.claims import Assertion, ClassClaim, Coded
from formalx.classifiers.knowledge.logic import Box
from formalx.classifiers.knowledge.tables import factors_within
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.errors import Unsupported
from formalx.games.conditions import Point
from formalx.games.factors import Factors, Literal
from formalx.games.simple import Offers
from formalx.models.credal.claims import Comparison, CredalClaim, clauses_of
from formalx.models.credal.conditions import can_tie
from formalx.models.networks.model import Network
from formalx.models.networks.views import CLASS

if TYPE_CHECKING:
    import networkx as nx

    from formalx.oracles.factors.search import FactorSearch


class NetworkClaim(ClassClaim):
    model: Network

    def __init__(self, model: Network, x: Coded, assertion: Assertion) -> None:
        super().__init__(model, x, assertion)
        self.view = view = model._view(x)
        self.open = [model.features[v] for v in view.open]
        self._search: FactorSearch | None = None
        self._naive = view.naive and CredalClaim(model, x, assertion, view.naive)
        self.offers |= self._naive.offers if self._naive else {Factors: self._factors}

    def _with_ties(self) -> Iterator[list[Comparison]]:
        """With open features, two classes may tie at only some completions, so strict dominance is no single condition.

        The prediction stays if a member that dominates another ties with it, some member dominates each outsider,
        and no outsider dominates a member.
        """
        kept = self.assertion.classes
        if self.assertion.kind == "not":
            pairs = [(kept[0], rival) for rival in range(len(self.model.classes)) if rival != kept[0]]
            yield [terms for a, b in pairs for terms in ((a, b, False, True), (b, a, False, False))]
            return
        yield from ([(a, b, False, True), (b, a, False, False)] for a, b in permutations(kept, 2))
        for outsider in sorted({*range(len(self.model.classes))} - {*kept}):
            yield [(y, outsider, False, False) for y in kept]
            yield from ([(outsider, y, False, True)] for y in kept)

    def _factors(self, clock: Clock) -> Factors:
        view, count = self.view, len(self.model.classes)
        (scopes, flat), hidden = view.factors(clock), [] if self.model._precise else view.open
        terms, every, clauses = clauses_of(self.assertion, count), tuple(range(len(flat))), []
        if (
            hidden
            and self.assertion.kind in ("prediction", "not")
            and any(can_tie(flat, *p) for p in combinations(range(count), 2))
        ):
            terms = self._with_ties()
        for clause in terms:
            clock.check()
            clauses.append([Literal(view.compiler.get(every, *own), own[3]) for own in clause])
        return Factors(clauses, scopes, self.model._sizes[:-1], self.features, self.observed, hidden, view.compiled)

    def narrowed(self, boxes: Sequence[Box], kept: Sequence[int]) -> Offers:
        return (
            self._naive.narrowed(boxes, kept) if self._naive else {Factors: partial(self._factors_within, boxes, kept)}
        )

    def _factors_within(self, boxes: Sequence[Box], kept: Sequence[int], clock: Clock) -> Factors:
        values = [{i: side.codes for i, side in box.items()} for box in boxes]
        return factors_within(self._factors(clock), values, kept, clock)

    def counterexample_in(self, box: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        if self._naive:
            return self._naive.counterexample_in(box, clock)
        from formalx.oracles.factors.search import FactorSearch

        claim = self.description(Factors, clock)
        assert claim is not None
        try:
            self._search = self._search or FactorSearch(claim, clock)
        except Unsupported:  # too wide to eliminate
            from formalx.oracles.cells import counterexample_in
            from formalx.solvers.cpsat import CpSat

            return counterexample_in(claim, CpSat, box, clock)
        return self._search.counterexample_in(box, clock)

    def counterexample(self, mask: int, clock: Clock) -> Point | None:
        if self._naive:
            return self._naive.counterexample(mask, clock)
        sizes = self.model._sizes
        return self.counterexample_in(
            [(k,) if mask >> i & 1 else range(sizes[v]) for i, (v, k) in enumerate(self.x.items())], clock
        )

    def least_counterexample(self, mask: int, clock: Clock) -> Point | None:
        if (point := self.counterexample(mask, clock)) is None or self._search is None:
            return point
        return self.counterexample(self.everyone & ~(self._search.contrast_outside(mask, clock) or 0), clock)

    def _reversal(self, kept: int, clock: Clock) -> Point | None:
        return self._naive._reversal(kept, clock) if self._naive else self._reversing(kept, clock)

    def _reversing(self, kept: int, clock: Clock) -> Point | None:
        """It breaks the claim that the winner dominates, or else the rival does not."""
        from formalx.oracles.factors.search import FactorSearch

        claim, (winner, rival) = self.description(Factors, clock), self.assertion.classes
        assert claim is not None
        denial = self.view.compiler.get(tuple(range(len(claim.scopes))), rival, winner, False, True)
        with suppress(Unsupported):
            return FactorSearch(
                replace(claim, clauses=[[*claim.clauses[0], Literal(denial, True)]]), clock
            ).counterexample(kept, clock)
        return None

    def graph(self) -> nx.DiGraph[str]:
        import networkx as nx

        variables = self.model._variables
        names = {v: variables[v].feature.name for v in sorted({CLASS, *(v for t in self.view.tables for v in t.scope)})}
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(names.values())
        graph.add_edges_from((names[p], names[v]) for v in names for p in variables[v].parents if p in names)
        return graph

    def remarks(self) -> list[str]:
        left = [name for name in self.absent if name not in self.open]
        rule = "summed out" if self.model._precise else "open, so that a dominance must hold however they are filled"
        said = {"left out": left, rule: self.open}
        return [f"Missing, and {how}: {', '.join(names)}." for how, names in said.items() if names]

    def details(self) -> Document:
        return super().details() | {
            "open": self.open,
            "open_rule": "summed" if self.model._precise else "every filling",
        }
