"""One search on one game, and the check of what it showed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal, get_args

from formalx import engines
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.exact import shown
from formalx.core.labels import label
from formalx.core.names import several
from formalx.core.progress import Progress, silent
from formalx.core.text import plural
from formalx.engines.base import Family, Incumbent, Query
from formalx.errors import InputError, Timeout, Unsupported
from formalx.games.claims import claim_of
from formalx.games.masks import Block, Spool, pack, unpack
from formalx.games.simple import SimpleGame
from formalx.queries.contrasts import Contrast, contrast
from formalx.queries.counts import drawn
from formalx.queries.incumbent import salvaged, watched
from formalx.queries.rules import Rule, widen
from formalx.queries.searches import no_prime, objective_for, size_limit
from formalx.report.result import Record

if TYPE_CHECKING:
    from formalx.verifier.report import Report

What = Literal["smallest", "one", "all", "count", "sample"]

_GRACE = 0.5
"""Seconds for the bounds, once a count has run out of time."""

_ROWS = 1 << 12
"""Primes written at a time, which bounds the text held in memory."""


@dataclass(frozen=True)
class Request:
    """`formalx.explain` describes each field."""

    what: What
    by_size: bool
    limit: int | None
    costs: Mapping[Any, object] | None
    without: Iterable[object]
    containing: object
    engine: str
    verify: bool
    certify: bool
    max_size: int | None = None
    seed: int | None = None
    rule: bool = False
    probability: bool = False

    def __post_init__(self) -> None:
        if self.what not in get_args(What):
            raise InputError(f'what must be "smallest", "one", "all", "count" or "sample", not {shown(self.what)}')
        if self.what != "smallest" and self.narrowed:
            raise InputError("costs, without and containing find the best prime, so they go with no other request")
        if self.what not in ("all", "count") and (self.by_size or size_limit(self.max_size) is not None):
            raise InputError("by_size and max_size apply to a list or a count only")
        if self.what not in ("all", "sample") and self.limit is not None:
            raise InputError("a limit applies to a list only, not to one prime or a count")
        if (self.what == "sample" and self.limit is None) or (self.what != "sample" and self.seed is not None):
            raise InputError('what="sample" takes its size as limit, and nothing else takes a seed')
        if self.rule and not self.single:
            raise InputError("a rule is made from one explanation, and not from a list or a count")
        if self.limit is not None and not (isinstance(self.limit, int) and self.limit >= 0):
            raise InputError(f"limit must be a whole number, 0 or more, not {shown(self.limit)}")

    @property
    def single(self) -> bool:
        return self.what in ("smallest", "one")

    @property
    def narrowed(self) -> bool:
        return self.costs is not None or bool([*several(self.without)]) or self.containing is not None

    def settings(self) -> Document:
        given = vars(self) | {
            "costs": self.costs is not None and {label(name): str(cost) for name, cost in self.costs.items()},
            "without": sorted(map(label, several(self.without))),
            "containing": label(self.containing),
        }
        return {
            key: value for key, value in given.items() if value or (value == 0 and key in ("limit", "max_size", "seed"))
        }


class Search:
    def __init__(self, game: SimpleGame, request: Request, clock: Clock) -> None:
        self.game, self.request, self.clock = game, request, clock
        self.objective = objective_for(game, request.costs, request.without, request.containing)
        self.claim = claim_of(game)
        self.contrastive = self.claim is not None and self.claim is not game
        self.engine, self.found, self.cut = "none", 0, False
        self.count: int | None = None
        self.by_size: dict[int, int] | None = None
        self.bounds: tuple[int, int] | None = None
        """Where the exact count is out of reach."""
        self.incumbent: Incumbent | None = None
        """If the search for a smallest prime was cut short, how far it had come."""
        self.shown = Spool(len(game.players)) if request.verify or request.certify else None
        self.changes: list[Contrast] = []
        """Those that were shown, if they are to be checked."""
        self.top: Fraction | None = None
        self.size = "order" if game.primal.fault_tree else "size"
        if request.rule and self.claim is not game:
            raise InputError("a rule is made from an explanation of one observation, and not from a contrast")
        if request.probability and (self.claim or game.primal is not game):
            raise InputError("probabilities go with the cut sets of a fault tree, or the primes of a function")

    def top_probability(self, seconds: float | None) -> Fraction:
        from formalx.engines.diagram.engine import Diagram

        return Diagram("diagram", self.game.primal, Clock(seconds)).chance(False)[0]

    def _listed(self, primes: Family) -> Iterator[Block]:
        """A fault tree's smallest cut sets come first, and are counted by order if that takes no listing."""
        request, tree = self.request, self.game.primal.fault_tree
        if tree and type(primes).count is not Family.count:
            self.by_size = primes.count_by_size(request.max_size)
        if request.probability and not request.by_size:
            return primes.by_chance(request.max_size)
        return primes.up_to(request.max_size, request.by_size or tree)

    def _query(self) -> Query:
        """What is asked of the family of primes. Small ones can be listed even where all cannot be counted."""
        request = self.request
        if request.max_size is not None:
            return "list"
        ordered = request.by_size or request.probability or self.game.primal.fault_tree
        return "count" if request.what != "all" else "list" if ordered else "stream"

    def _answers(self) -> Iterator[Block]:
        request, engine, prime = self.request, None, None
        self.top = self.top_probability(self.clock.remaining) if request.probability else None
        try:
            engine = engines.start(request.engine, self.game, self.clock)
            if request.single:
                prime = watched(engine, self.objective) if request.what == "smallest" else engine.one()
            else:
                primes = engine.family(self._query())
        except (Timeout, KeyboardInterrupt):
            if request.what == "smallest":
                self.incumbent = salvaged(self.game, self.objective, engine, self.clock.seconds)
            raise
        finally:
            self.engine = engine.name if engine and engine.name != "auto" else self.engine
        if request.what == "count":
            self._count(primes)
        elif request.what == "sample":
            yield pack(drawn(primes, request.limit, request.seed or 0), engine.width)
        elif request.what == "all":
            yield from self._listed(primes)
        elif prime is not None:
            yield pack([prime], engine.width)
        elif self.objective.without or self.objective.containing is not None:
            raise no_prime(self.game, self.objective)

    def _count(self, primes: Family) -> None:
        request = self.request
        if request.by_size or request.max_size is not None:
            counts = primes.count_by_size(request.max_size)
            self.count, self.by_size = sum(counts.values()), counts if request.by_size else None
            return
        try:
            self.count = primes.count()
        except (Unsupported, Timeout) as error:
            self.bounds = primes.rough_bounds(Clock(_GRACE) if isinstance(error, Timeout) else self.clock)
            if isinstance(error, Timeout):
                raise

    def pieces(self) -> Iterator[tuple[Block, list[Contrast]]]:
        """The primes up to the limit, in pieces of bounded size, with the change behind each contrast."""
        game, limit = self.game, self.request.limit
        step = 16 if self.contrastive else max(1, min(_ROWS, (_ROWS << 6) // (1 + len(game.players))))
        for block in self._answers():
            allowed = block if limit is None else block[: limit - self.found]
            for start in range(0, len(allowed), step):
                piece = allowed[start : start + step]
                changed = map(game.names, unpack(piece)) if self.contrastive else ()
                changes = [contrast(game, features, timeout=self.clock.remaining) for features in changed]
                self.found += len(piece)
                if self.shown is not None:
                    self.shown.add(piece)
                    self.changes += changes
                yield piece, changes
            if len(allowed) < len(block):
                self.cut = True
                return

    def rule(self, prime: int) -> Rule | None:
        """The rule around a prime. One over numbers gets it unasked, if there is time left."""
        if self.request.rule:
            return widen(self.game, self.game.names(prime), timeout=self.clock.remaining)
        if self.claim is not self.game or not (
            self.claim and self.claim.shown_as_rule and self.request.single and prime
        ):
            return None
        try:
            return widen(self.game, self.game.names(prime), timeout=self.clock.remaining)
        except Timeout:
            return None

    def checked(self, prediction: list[str], progress: Progress = silent) -> Report:
        """Judge what was shown: a whole list or a count as such, and otherwise the primes given."""
        from formalx.verifier.verification import Verification

        request = self.request
        assert self.shown is not None
        check = Verification(self.game, self.clock, progress, request.engine, compare=request.verify)
        check.words(prediction, self.changes)
        if request.what == "sample":
            return check.some(dict.fromkeys(self.shown), None) if self.found else check.report
        if request.what == "count" and self.count is None:
            return check.report
        if request.max_size is not None and not self.cut:
            return check.up_to(
                request.max_size, self.shown if request.what == "all" else None, self.count, self.by_size
            )
        if request.single or self.cut:
            return check.some(self.shown, self.objective if request.what == "smallest" or not self.found else None)
        return check.whole(
            shown=self.shown if request.what == "all" else None, count=self.count, by=self.engine, sizes=self.by_size
        )

    @property
    def noun(self) -> str:
        if self.claim:
            return "contrast" if self.contrastive else "explanation"
        if self.game.conflicts:
            return "prime implicant"
        if self.game.primal.fault_tree:
            return f"minimal {'cut' if self.game.primal is self.game else 'path'} set"
        return f"minimal {'winning' if self.game.primal is self.game else 'blocking'} coalition"

    def ending(self) -> str:
        """How a search that was not cut short ended, in one sentence."""
        most, nouns = self.request.max_size, f"{self.noun}s"
        within = "" if most is None else f" of {self.size} {most} or less"
        if self.bounds:
            return f"The exact count is out of reach; {self.between()} ({self.engine} engine)."
        if self.request.what == "sample":
            return f"{plural(self.found, 'draw')} from all the {nouns}, independent and uniform ({self.engine} engine)."
        if not (total := self.found if self.count is None else self.count):
            return f"There is no {self.noun}{within or ': nothing can change the claim' * self.contrastive}."
        if self.request.what == "one":
            return f"No member can be left out, though another {self.noun} may be smaller ({self.engine} engine)."
        if self.request.what == "smallest":
            return f"None is {'cheaper' if self.objective.costs else 'smaller'} ({self.engine} engine)."
        whole = "; the list is complete" * (self.count is None)
        return f"{plural(total, self.noun)}{within}{whole} ({self.engine} engine)."

    def between(self) -> str:
        return "there are between {:,} and {:,} {}s".format(*self.bounds or (), self.noun)

    def counted(self) -> list[Record]:
        """A count, as rows."""
        if self.bounds:
            return [{"count": None, "low": self.bounds[0], "high": self.bounds[1]}]
        if self.by_size is not None:
            return [{"size": size, "count": count} for size, count in self.by_size.items()]
        return [{"count": self.count}]
