"""All that was found for one request on one game. Text, JSON, the rows of a table and pages are made from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from formalx.core.names import braced
from formalx.core.text import fixing, interval, plural
from formalx.engines.base import Incumbent, Objective
from formalx.engines.closed.inequality import Terms
from formalx.errors import InputError
from formalx.games.claims import Claim, claim_of
from formalx.games.masks import Spool
from formalx.games.simple import SimpleGame
from formalx.queries.contrasts import Contrast, Lead
from formalx.queries.precision import Short
from formalx.queries.rules import Rule
from formalx.queries.searches import objective_for
from formalx.recourse.ways import Way, Ways
from formalx.report.content import Record
from formalx.tasks.request import Request
from formalx.tasks.vocabulary import Vocabulary

if TYPE_CHECKING:
    from formalx.verifier.printed import Checked
    from formalx.verifier.report import Report


@dataclass
class Decision:
    """What only a page shows. None stands for what the timeout left no time for."""

    lead: Lead | None = None
    order: list[str] = field(default_factory=list)
    """The members of the reason, those that do most first."""
    short: Short | None = None
    data_size: int = 0
    rule: Rule | None = None
    rule_is_slow: bool = False
    """Whether the reason was left without a rule, since finding one may be slow."""
    ways: list[Ways] | None = None
    """One list for each class that ways are sought to. There are none where contrasts are shown instead."""
    working: dict[Way, tuple[Claim, Rule]] = field(default_factory=dict)
    """For each way, the values that work as well, with the claim that they do."""
    is_cut: bool = False
    """Whether the search for ways used up its budget."""


@dataclass(repr=False, eq=False)
class Findings:
    game: SimpleGame
    request: Request
    objective: Objective = field(init=False)
    unknown: Mapping[str, str] = field(default_factory=dict)
    """Values that were left out of the observation, as the model never saw them."""

    # Of the claim at its observation.
    prediction: Sequence[str] = ()
    posterior: Mapping[str, Any] = field(default_factory=dict)
    terms: Terms | None = None
    """C, G and the worst values, for one pair or a two-class prediction."""
    critical: float | None = None
    holds_to: float | None = None
    """The critical s of the one explanation."""

    # Of the primes.
    engine: str = "none"
    found: int = 0
    cut: bool = False
    """Whether the list stopped at the limit."""
    first: list[int] = field(default_factory=list)
    """The first few."""
    shown: Spool | None = None
    """All of them, if they are to be checked."""
    changes: list[Contrast] = field(default_factory=list)
    """Those of the contrasts that are in `first`, or in `shown`."""
    rule: Rule | None = None
    rule_is_slow: bool = False
    """Whether a prime over numbers was left without a rule, since finding one may be slow."""
    short: Short | None = None
    count: int | None = None
    by_size: dict[int, int] | None = None
    bounds: tuple[int, int] | None = None
    """Where the exact count is out of reach."""
    incumbent: Incumbent | None = None
    """If the search for a smallest prime was cut short, how far it had come."""
    top: Fraction | None = None
    """The probability of a fault tree's top event."""

    # What only a page shows.
    decision: Decision = field(default_factory=Decision)
    vocabulary: Vocabulary | None = None
    top_event: str = ""

    verification: Report | None = None

    def __post_init__(self) -> None:
        game, request, claim = self.game, self.request, self.claim
        self.objective = objective_for(game, request.costs, request.without, request.containing)
        if request.rule and claim is not game:
            raise InputError("a rule is made from an explanation of one observation, and not from a contrast")
        if request.counts_rows and claim is not game:
            raise InputError("precision is that of an explanation of one observation, and not of a contrast")
        if request.probability and (claim or game.primal is not game):
            raise InputError("probabilities go with the cut sets of a fault tree, or the primes of a function")
        self.prediction = claim.prediction_at(claim.x) if claim else []
        self.shown = Spool(len(game.players)) if request.judged else None

    @property
    def claim(self) -> Claim | None:
        return claim_of(self.game)

    @property
    def classifier(self) -> Claim | None:
        """The claim, if it is about a classifier."""
        return self.claim if self.claim and self.claim.assertion.kind != "value" else None

    @property
    def contrastive(self) -> bool:
        return self.claim is not None and self.claim is not self.game

    @property
    def covers(self) -> tuple[int, int] | None:
        """How many rows meet the rule, and of how many."""
        return None if self.rule is None else self.rule.covers

    def checked(self) -> Checked:
        """What the print is compared with."""
        from formalx.verifier.printed import READ_BACK, Checked

        return Checked(
            self.game, self.prediction, self.first[:READ_BACK], self.changes[:READ_BACK], self.rule, self.count
        )

    @property
    def size(self) -> str:
        return "order" if self.game.primal.fault_tree else "size"

    @property
    def noun(self) -> str:
        if self.claim:
            return "contrast" if self.contrastive else "explanation"
        if self.game.conflicts:
            return "prime implicant"
        if self.game.primal.fault_tree:
            return f"minimal {'cut' if self.game.primal is self.game else 'path'} set"
        return f"minimal {'winning' if self.game.primal is self.game else 'blocking'} coalition"

    def outcome(self) -> str:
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

    def short_reason(self) -> list[str]:
        if (short := self.short) is None or self.claim is None:
            return []
        values = braced(fixing(name, self.claim.at[name]) for name in short.features)
        share = f"{short.kept:,} of the {short.counted:,} rows that count ({short.percent})"
        opening = "In short, with no guarantee" if self.request.shorten else "Precision, which is no guarantee"
        return [f"{opening}: {values}. Put into the data's rows, this keeps the claim in {share}."]

    def between(self) -> str:
        return "there are between {:,} and {:,} {}s".format(*self.bounds or (), self.noun)

    def counted(self) -> list[Record]:
        """A count, as rows."""
        if self.bounds:
            return [{"count": None, "low": self.bounds[0], "high": self.bounds[1]}]
        if self.by_size is not None:
            return [{"size": size, "count": count} for size, count in self.by_size.items()]
        return [{"count": self.count}]

    def heading(self) -> str:
        one = f"A {'cheapest' if self.objective.costs else 'smallest'} {self.noun}"
        one = f"One {self.noun}" if self.request.what == "one" else one
        what = one if self.request.single else f"{self.noun.capitalize()}s"
        role = "features whose change can break" if self.contrastive else "values that are enough to force"
        return f"{what} ({role} the claim)" if self.claim else what

    def posterior_rows(self) -> list[list[str]]:
        rows = [[name, interval(p), "possible" * (name in self.prediction)] for name, p in self.posterior.items()]
        return [["class", "posterior", ""], *rows]

    def terms_rows(self) -> list[list[str]]:
        assert self.terms is not None and self.claim is not None
        players = self.claim.observation.items()
        rows = [[name, seen, self.terms.worst[name], f"{self.terms.G[name]:.4f}"] for name, seen in players]
        return [["feature", "observed", "worst", "G"], *rows]

    def size_rows(self) -> list[list[str]]:
        return [
            [self.size, "count"],
            *([str(size), f"{n:,}"] for size, n in (self.by_size or {}).items()),
        ]

    def remarks(self) -> list[str]:
        """How the observation was read, and what the claim is silent on."""
        if (claim := self.classifier) is None:
            return []
        gaps, assumed = claim.model.left_out(claim.x), claim.assumptions()
        said = [f"Missing, and {how}: {', '.join(names)}." for how, names in gaps.items() if names]
        if unseen := ", ".join(map(fixing, self.unknown, self.unknown.values())):
            said.append(f"Never seen by the model, so taken as missing: {unseen}.")
        return said + ([f"Assumed: {'; '.join(assumed.clauses())}."] if assumed.clauses() else [])
