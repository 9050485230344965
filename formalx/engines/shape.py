"""What the plan needs to know of a game: its form, and a few facts that tell which engine will be quick on it."""

from __future__ import annotations

from functools import cached_property
from itertools import accumulate

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.base import FEW, Query
from formalx.games.circuit import Circuit, Cube
from formalx.games.graphs import Links
from formalx.games.oracle import Cuts
from formalx.games.simple import SimpleGame

_FEW_SUMS, _QUICK_SUMS, _MANY_SUMS = 2_000, 100_000, 2**17


class Shape:
    """One query on one game. With `many` such games to come, the time to load an engine does not count."""

    def __init__(self, game: SimpleGame, query: Query, clock: Clock, many: bool) -> None:
        self.game, self.query, self._clock = game, query, clock
        self.form, self.width = game.form, len(game.players)
        self.worth_loading = many or self.width > FEW

    @cached_property
    def _circuit(self) -> Circuit:
        circuit = self.game.primal.description(Circuit, self._clock)
        assert circuit is not None
        return circuit

    @cached_property
    def _links(self) -> Links:
        links = self.game.primal.description(Links, self._clock)
        assert links is not None
        return links

    @property
    def weighted(self) -> bool:
        return self._circuit.weighted

    @property
    def unate(self) -> bool:
        cube = self.game.primal.description(Cube, self._clock)
        return cube is not None and cube.unate

    @property
    def rules(self) -> int:
        """The number of rules, if the function is an "and" of several. If not, 0."""
        if len(gates := self._circuit.gates) < 2 or not self._circuit.negation_free:
            return 0
        flat = all(x <= self._circuit.width for gate in gates[:-1] for x in gate.inputs)
        every = not gates[-1].threshold.reached([False, *[True] * (len(gates[-1].inputs) - 1)])
        return len(gates) - 1 if flat and every else 0

    @property
    def double_majority(self) -> bool:
        return self._circuit.double_majority is not None

    @cached_property
    def _weights(self) -> list[int]:
        """From the heaviest down, if the function is one weighted rule. If not, none."""
        gates = self._circuit.gates
        return sorted(map(int, gates[0].threshold.weights), reverse=True) if len(gates) == 1 else []

    @property
    def large_diagram(self) -> bool:
        """Whether it is one weighted rule, of whose diagram a bound on the nodes says that another engine is quicker.

        The closed form counts from a table of all sums if the weights are small, and then a diagram must be tiny to
        beat it. Otherwise it takes only so many players, past which a diagram is the one hope.
        """
        weights = self._weights
        spans = zip(accumulate(weights), [*accumulate(reversed(weights))][::-1], strict=True)
        nodes = sum(min(1 << min(k, len(weights) - k), *span) for k, span in enumerate(spans))
        if self.query in ("count", "power", "chance") and sum(weights) < limits.SMALL_WEIGHTS:
            return nodes > _FEW_SUMS
        return nodes > _QUICK_SUMS and len(weights) <= limits.STREAMED_PLAYERS

    @cached_property
    def countless_sums(self) -> bool:
        """Whether it is one weighted rule of so many players and distinct sums that few such diagrams are in reach."""
        weights, sums = self._weights, {0}
        if len(weights) <= limits.STREAMED_PLAYERS or sum(weights) < limits.SMALL_WEIGHTS:
            return False
        for weight in weights:
            sums |= {total + weight for total in sums}
            if len(sums) > _MANY_SUMS:
                return True
        return False

    @property
    def has_cuts(self) -> bool:
        return self.game.primal is not self.game and Cuts in self.game.primal.offers

    @property
    def searchable(self) -> bool:
        """Whether a search in the graph answers the query in polynomial time."""
        return self._links.searchable(self.query, self.game.primal is not self.game)

    @property
    def narrow_graph(self) -> bool:
        """Whether the graph's circuit, which every engine but `paths` must first build, is small."""
        return len(self._links.edges) <= limits.DIAGRAM_LEVELS and self._links.narrow
