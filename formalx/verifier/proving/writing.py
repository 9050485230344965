"""The steps that show that some sets are primes, and that a list has them all.

A set is a prime if it wins, and loses without any one member. The oracle gives the evidence for each of those.

A list is complete if its sets win, none holds another, and every winning set holds one of them. The last is shown by
branching on players. A branch is about the sets that hold `inside` and avoid `outside`, and keeps the listed primes
that avoid `outside`. It ends when one of those is within `inside`; or when none is left, and its largest set loses.
"""

from __future__ import annotations

import numpy as np

from formalx.checker import Document, Point, members, nested, primes_of
from formalx.games.masks import pack
from formalx.verifier.proving.kernel import Counterexample, Evidence, Refuted
from formalx.verifier.proving.oracle import Oracle


class Writer:
    """One proof, as it is written. A method raises `Refuted` if what it is asked to show is false."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle, self.game = oracle, oracle.game
        self.steps: list[str] = []
        self._points: dict[tuple[int, ...], int] = {}

    def proof(self) -> Document:
        return {"points": [[*point] for point in self._points], "steps": self.steps}

    def point(self, point: Point) -> int:
        """The number by which steps name a point."""
        return self._points.setdefault(tuple(point), len(self._points))

    def write(self, evidence: Evidence, *before: str) -> None:
        self.steps += before
        if isinstance(evidence, Counterexample):
            self.game.meter.spend(self.game.claim.cost + 50)
            self.steps.append(f"fails {self.point(evidence.point)}")
        else:
            self.steps += evidence

    def flaw(self, mask: int, minimal: bool = True) -> str | None:
        """Write that a set wins and, if `minimal`, that it needs each member. If that is false, give the reason."""
        game = self.game
        if mask & mask >> game.width:
            return f"{game.braced(mask)} is no prime: it holds a variable and its negation"
        wins, evidence = self.oracle.play(mask)
        if not wins:
            why = "no change to it breaks the claim"
            if isinstance(evidence, Counterexample):
                point = ", ".join(f"{name} = {value}" for name, value in self.oracle.named(mask, evidence).items())
                why = f"the claim fails at {point}"
            return f"{game.braced(mask)} is no prime: {why}"
        self.write(evidence)
        for i in members(mask) if minimal else ():
            wins, evidence = self.oracle.play(mask ^ 1 << i)
            if wins:
                return f"{game.braced(mask)} is no prime: it wins without {game.names[i]}"
            self.write(evidence)
        return None

    def primes(self, primes: list[int], minimal: bool = True) -> None:
        for prime in primes:
            if flaw := self.flaw(prime, minimal):
                raise Refuted(flaw)

    def complete(self, primes: list[int]) -> None:
        """Write that these sets are exactly the primes."""
        game = self.game
        if game.sole is None:
            self.primes(primes, minimal=False)
            if pair := nested(game, primes):
                inner, outer = (game.braced(primes[k]) for k in pair)
                raise Refuted(f"{outer} is no prime: {inner} wins too")
            self._no_other(primes)
            return
        unseen = set(primes)  # The checker lists the primes of one inequality itself, so no step is written.
        for prime in primes_of(game, game.sole):
            if prime not in unseen:
                raise Refuted(f"the list lacks the prime {game.braced(prime)}")
            unseen.remove(prime)
        if unseen:
            raise Refuted(self.flaw(min(unseen)))

    def _no_other(self, primes: list[int]) -> None:
        """Branch on the player that is most common in the primes that `inside` is nearest to holding."""
        game = self.game
        holds = np.unpackbits(pack(primes, game.width + 1).view(np.uint8), axis=1, count=game.width, bitorder="little")
        # `alive` numbers the primes that avoid `outside`, and `lacking` counts their members that are not `inside`.
        stack = [(0, 0, np.arange(len(primes)), holds.sum(axis=1, dtype=np.intp))]
        undecided = np.ones(game.width)
        while stack:
            inside, outside, alive, lacking = stack.pop()
            game.meter.spend(200 + len(alive) // 4)
            if not len(alive):
                wins, evidence = self.oracle.play(largest := game.everyone & ~outside)
                if wins:
                    raise Refuted(f"the list lacks the prime {game.braced(self.oracle.shrunk(largest))}")
                self.write(evidence, "loses")
            elif not (fewest := lacking.min()):
                self.steps.append(f"listed {alive[lacking.argmin()]}")
            else:
                near = np.flatnonzero(lacking <= fewest + 2)[:2000]
                undecided[:] = [not inside >> i & 1 for i in range(game.width)]
                i = int((4.0 ** (fewest - lacking[near]) @ holds[alive[near]] * undecided).argmax())
                self.steps.append(f"branch {i}")
                held = holds[alive, i]
                stack.append((inside, outside | 1 << i, alive[held == 0], lacking[held == 0]))
                stack.append((inside | 1 << i, outside, alive, lacking - held))
