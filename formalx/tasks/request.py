"""What is asked: of which claim, what, and how."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args

from formalx.classifiers.base import Classifier
from formalx.classifiers.constraints import Known
from formalx.core.clock import require_seconds
from formalx.core.documents import Document
from formalx.core.exact import shown
from formalx.core.files import FilePath
from formalx.core.labels import label
from formalx.core.names import several
from formalx.errors import InputError
from formalx.functions.function import BooleanFunction
from formalx.games.claims import Claim, in_words
from formalx.games.simple import SimpleGame
from formalx.queries.precision import least_precision
from formalx.queries.searches import size_limit

Explainable = Classifier | BooleanFunction
What = Literal["smallest", "one", "all", "count", "sample"]

_WITH_RECOURSE = {
    "recourse",
    "up",
    "down",
    "count",
    "fixed",
    "allowed",
    "given",
    "costs",
    "engine",
    "patience",
    "verify",
}


def _differs(value: object, default: object) -> bool:
    """Whether an argument was given. It may be a Series, which cannot be compared."""
    if default == ():
        return bool([*several(value)])
    return value is not None if default is None else value != default


@dataclass(frozen=True, kw_only=True)
class Request:
    """`formalx.explain` and `formalx.explain_table` describe each field."""

    # Which claim is made about a row. By default it is the prediction itself.
    prefer: object = None
    over: object = None
    undecided: Sequence[object] | None = None
    why_not: object = None
    fixed: Iterable[object] = ()
    allowed: Mapping[Any, Any] | None = None
    given: str | None = None
    contrastive: bool = False
    # What is to be found.
    what: What = "smallest"
    by_size: bool = False
    limit: int | None = None
    max_size: int | None = None
    seed: int | None = None
    costs: Mapping[Any, object] | None = None
    without: Iterable[object] = ()
    containing: object = None
    rule: bool = False
    shorten: bool = False
    precision: object = None
    precision_of: Iterable[object] | None = None
    probability: bool = False
    critical_s: bool = False
    most_robust: bool = False
    # In place of all that: the cheapest changes, by `costs`, after which this class is predicted.
    recourse: object = None
    up: Iterable[object] = ()
    down: Iterable[object] = ()
    count: int = 1

    # How it is to be found, and checked.
    engine: str = "auto"
    patience: float | None = None
    verify: bool = False
    certificate: FilePath | None = None

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Request:
        """From those of a task's arguments that are fields."""
        given: dict[str, Any] = {each.name: arguments[each.name] for each in fields(cls) if each.name in arguments}
        given |= {key: [*several(given[key])] for key in ("fixed", "without", "up", "down") if key in given}
        given |= {"precision_of": [*several(own)]} if (own := given.get("precision_of")) is not None else {}
        return cls(**given)

    def __post_init__(self) -> None:
        require_seconds(self.patience, "patience")
        asked = {each.name for each in fields(self) if _differs(getattr(self, each.name), each.default)}
        if stray := asked & {"count"} if self.recourse is None else asked - _WITH_RECOURSE:
            raise InputError(f"{min(stray)} {'goes only' if self.recourse is None else 'does not go'} with recourse")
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
        if self.most_robust and self.what != "one":
            raise InputError('most_robust picks one explanation, so it goes with what="one"')
        if self.counts_rows and (not self.single or (self.shorten and self.precision_of is not None)):
            raise InputError("shorten and precision_of each go with one explanation, and not with one another")
        least_precision(self.precision)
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

    @property
    def counts_rows(self) -> bool:
        """Whether a precision is asked for."""
        return self.shorten or self.precision_of is not None

    @property
    def judged(self) -> bool:
        return self.verify or self.certificate is not None

    def for_any_prime(self) -> Request:
        """What is still claimed of the best prime of a search that was cut short."""
        return replace(self, what="one", costs=None, without=(), containing=None, rule=False, shorten=False)

    def claim_settings(self) -> Document:
        keys = ("prefer", "over", "undecided", "why_not", "fixed", "recourse", "up", "down")
        names: Document = {key: [*map(label, several(own))] for key in keys if (own := getattr(self, key)) is not None}
        names["allowed"] = {label(name): repr(values) for name, values in (self.allowed or {}).items()}
        names |= {"contrastive": self.contrastive, "given": self.given}
        return {key: value for key, value in names.items() if value}

    def claim(self, model: Explainable, x: Mapping[Any, object]) -> Claim:
        if not isinstance(model, Classifier):
            if asked := self.claim_settings().keys() - {"contrastive"}:
                raise InputError(f"{min(asked)} applies to a classifier only")
            return model.why(x)
        known: Known = {"fixed": self.fixed, "allowed": self.allowed, "given": self.given}
        if self.why_not is not None:
            if (self.prefer, self.undecided) != (None, None):
                raise InputError("why_not does not go with prefer or undecided")
            return model.why_not(x, self.why_not, self.over, **known)
        if self.undecided is None:
            return model.why(x, self.prefer, self.over, **known)
        if (self.prefer, self.over) != (None, None) or len(pair := [*several(self.undecided)]) != 2:
            raise InputError("undecided takes two classes, and does not go with prefer or over")
        return model.why_undecided(x, pair[0], pair[1], **known)

    def claim_in_words(self, model: Explainable) -> str:
        """What is claimed of each row of a table. This is empty for the usual request, about the row's prediction."""
        rivals = [] if self.over is None else [*several(self.over)]
        asked = {"does not dominate" if rivals else "not": [self.why_not, *rivals]}
        asked |= {"undecided": [*several(self.undecided or ())], "dominates": [self.prefer, *rivals]}
        for kind, typed in asked.items():
            if typed and typed[0] is not None and isinstance(model, Classifier):
                return in_words(kind, [*map(model.schema.classes.spelling, typed)])
        return "the prediction is the one shown" if self.contrastive else ""

    def game(self, model: Explainable, x: Mapping[Any, object]) -> SimpleGame:
        claim = self.claim(model, x)
        return claim.dual() if self.contrastive else claim

    def settings(self) -> Document:
        """As a result cites them."""
        plain = "what by_size limit containing engine verify max_size seed rule probability critical_s most_robust"
        given = {key: getattr(self, key) for key in [*plain.split(), "patience"]} | {
            "costs": self.costs is not None and {label(name): str(cost) for name, cost in self.costs.items()},
            "without": sorted(map(label, several(self.without))),
            "containing": label(self.containing),
            "shorten": self.shorten and str(least_precision(self.precision)),
            "count": self.count > 1 and self.count,
            "certify": self.certificate is not None,
        }
        numbers = ("limit", "max_size", "seed", "patience")
        return self.claim_settings() | {key: own for key, own in given.items() if own or (own == 0 and key in numbers)}
