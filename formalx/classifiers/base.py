"""What users ask of any classifier. A kind of classifier adds what `games/models.py` describes."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

import numpy as np

from formalx.classifiers.constraints import Known, as_question, read_constraints
from formalx.core.clock import Clock
from formalx.core.documents import Document, dumps
from formalx.core.files import FilePath, replacing
from formalx.core.lazy import imported
from formalx.core.names import braced, listed, require_keywords, several
from formalx.core.text import table_html
from formalx.domains.assumptions import extent_in_words
from formalx.domains.boxes import Point
from formalx.domains.rows import Rows
from formalx.domains.schema import Observation, Schema
from formalx.errors import ClaimError, InputError, Unsupported
from formalx.games.claims import UNCONSTRAINED, Claim
from formalx.games.models import Assertion, Model
from formalx.games.tabulated import AGAINST_BASELINE, Game

if TYPE_CHECKING:
    import networkx as nx

    from formalx.recourse.ways import Ways

_VERIFY_WAYS = "formalx.verifier.recourse:verify_ways"
"""The verifier reads classifiers, so it is named by its address, as engines are."""


class Classifier(Model):
    """What every classifier answers. Get one from `fit`, `load`, `from_sklearn`, `credal_model` or `classifier`.

    To add a kind of your own, see `docs/development.md`.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> isinstance(model, fx.Classifier), model.features, model.values("ears")
    (True, ('ears', 'tail', 'hair'), ('long', 'medium', 'short'))
    """

    _indent: ClassVar[int | None] = 1
    """Of the saved file."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    @cached_property
    def _document(self) -> Document | None:
        """A kind that has a format gives this."""
        return None

    def stored(self) -> Document | None:
        """The JSON document that `save` writes, if the model has a format. It is shared, so do not change it."""
        return self._document

    def origin(self) -> Document:
        """The model's SHA-256 and, if formalx fitted it, the settings and the data's SHA-256."""
        return super().origin()

    def values(self, feature: object) -> tuple[str, ...]:
        """The values of a feature."""
        return self.domains[self.schema.features.index(feature)].labels()

    def predict(self, x: Observation) -> frozenset[str]:
        """The classes that remain possible: those that no class strictly dominates."""
        return frozenset(self.classes[y] for y in self.predict_at(self.schema.point(x)))

    def dominates(self, x: Observation, name: object, rival: object) -> bool:
        """Whether one class dominates another at x."""
        return self.dominates_at(
            self.schema.point(x), self.schema.classes.index(name), self.schema.classes.index(rival)
        )

    def dominance(self, x: Observation) -> nx.DiGraph[str]:
        """The order among the classes at x, with an edge from each class to those that it strictly dominates."""
        import networkx as nx

        z = self.schema.point(x)
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(self.classes)
        graph.add_edges_from(
            (name, other)
            for y, name in enumerate(self.classes)
            for rival, other in enumerate(self.classes)
            if self.dominates_at(z, y, rival) and not self.dominates_at(z, rival, y)
        )
        return graph

    def _relation(self, z: Point, y: int, rival: int) -> str:
        one, other = self.classes[y], self.classes[rival]
        forwards, backwards = self.dominates_at(z, y, rival), self.dominates_at(z, rival, y)
        if forwards == backwards:
            return f"{one} and {other} {'tie, so each dominates the other' if forwards else 'are undecided'}"
        return f"{one} dominates {other}" if forwards else f"{other} dominates {one}"

    def _asked(self, x: Observation, z: Point, assertion: Assertion, known: Known) -> Claim:
        require_keywords(known, Known)
        kind, (y, *others) = assertion
        if kind == "not" and not self.is_true(assertion, z):
            raise ClaimError(f"the prediction already is exactly {braced([self.classes[y]])}")
        for rival in others if kind in ("dominates", "does not dominate", "undecided") else ():
            if not self.is_true(Assertion(kind, (y, rival)), z):
                raise ClaimError(
                    f'the claim "{Claim(self, z, assertion).claim}" is false here: {self._relation(z, y, rival)}, '
                    f"and the prediction is {braced(self.classes[k] for k in self.predict_at(z))}"
                )
        question = as_question(x, known)
        claim = Claim(self, z, assertion, read_constraints(self.schema, question, z) if known else UNCONSTRAINED)
        claim.question = question
        return claim

    def why(self, x: Observation, prefer: object = None, over: object = None, **known: Unpack[Known]) -> Claim:
        """The game won by the sets of features that force a claim about x.

        With no class, the claim is that the prediction is exactly what it is. Otherwise it is that `prefer`
        dominates `over`: one class, a list, or by default every other class. A false claim is a `ClaimError`.

        Features that are `fixed` never change, and are no players. `allowed` maps a feature to a list of the values
        that it may change to, or to (low, high), in place of its own range. `given` is a formula that
        every completion satisfies.
        """
        z = self.schema.point(x)
        if prefer is None:
            if over is not None:
                raise InputError("over needs the class that is preferred to it")
            return self._asked(x, z, Assertion("prediction", tuple(self.predict_at(z))), known)
        y = self.schema.classes.index(prefer)
        rivals = {*range(len(self.classes))} - {y} if over is None else {*map(self.schema.classes.index, several(over))}
        if over is not None and (not rivals or y in rivals):
            raise InputError(f"over must name one or more classes other than {self.classes[y]}")
        return self._asked(x, z, Assertion("dominates", (y, *sorted(rivals))), known)

    def why_not(self, x: Observation, wanted: object, over: object = None, **known: Unpack[Known]) -> Claim:
        """The game of the claim that the prediction is not this class alone. Its contrasts are what would reach it.

        With one class `over`, the claim is that `wanted` does not dominate that one. Its contrasts are the minimal
        changes after which it does.
        """
        y, rivals = self.schema.classes.index(wanted), () if over is None else several(over)
        classes = (y, *map(self.schema.classes.index, rivals))
        if over is not None and (len(classes) != 2 or y == classes[1]):
            raise InputError(f"in why_not, over must name just one class, other than {self.classes[y]}")
        assertion = Assertion("not" if over is None else "does not dominate", classes)
        return self._asked(x, self.schema.point(x), assertion, known)

    def why_undecided(self, x: Observation, one: object, other: object, **known: Unpack[Known]) -> Claim:
        """The game won by the sets of features that keep two classes from dominating each other."""
        first, second = self.schema.classes.index(one), self.schema.classes.index(other)
        if first == second:
            raise InputError(f"undecided takes two different classes, not {self.classes[first]} twice")
        return self._asked(x, self.schema.point(x), Assertion("undecided", (first, second)), known)

    def recourse(
        self,
        x: Observation,
        wanted: object,
        costs: Mapping[Any, object] | None = None,
        up: Iterable[object] = (),
        down: Iterable[object] = (),
        count: int = 1,
        *,
        engine: str = "auto",
        timeout: float | None = None,
        verify: bool = False,
        **known: Unpack[Known],
    ) -> Ways:
        """The cheapest changes to x after which the wanted class alone is predicted. It is empty if there are none.

        Each of up to `count` ways is the cheapest that does not change all the features of an earlier one. A number
        costs `costs[name]` for each unit that it moves, by default 1 over the width of its range. Any other feature
        costs that for a change, by default 1. Features in `up` may only rise, and those in `down` only fall. `fixed`,
        `allowed` and `given` are as in `why`. With `verify`, the report is in `.verification`.

        A `Timeout` has the `best` way found for the next place, and a `bound` on its cost. See `docs/decisions.md`.
        """
        from formalx.recourse.moves import Moves, Problem
        from formalx.recourse.ways import Ways

        clock = Clock(timeout)
        ways = Ways(Problem(self.why_not(x, wanted, **known), Moves.of(costs, up, down)))
        ways.search(count, engine, clock)
        if verify:
            ways.verification = report = imported(_VERIFY_WAYS)(ways, clock)
            if not report.ok:
                warnings.warn(f"these ways are not verified.\n{report}", RuntimeWarning, stacklevel=2)
        return ways

    def score_game(self, x: Observation, baseline: Any, of: object = None) -> Game:
        """For trees and additive models: the game in which S is worth a class's raw score, with x on S and the baseline
        elsewhere. With several rows as `baseline`, it is the mean over them.

        The score is a booster's or a linear model's margin, or a forest's probability, added up with no rounding. It is
        that `of` the second of two classes by default, and else of the predicted one. The game is kept as its terms,
        so it may have any number of features.
        """
        z, schema = self.schema.point(x), self.schema
        if isinstance(baseline, str | PathLike) or getattr(baseline, "ndim", 0) == 2:
            codes = Rows.read(schema, baseline).codes
        else:
            is_many = isinstance(baseline, list) and all(hasattr(row, "items") or np.ndim(row) for row in baseline)
            codes = np.array([*map(schema.point, baseline if is_many else [baseline])], dtype=np.int64).T
        if not codes.size:
            raise InputError("the baseline has no rows")
        y = schema.classes.index(of) if of is not None else 1 if len(self.classes) == 2 else self.predict_at(z)[0]
        return Game.from_worths(self.features, self.score_terms(z, codes, y), AGAINST_BASELINE)

    def at_caution(self, s: Fraction) -> tuple[Classifier, bool]:
        # The model as it would be fitted at another s, and whether s plays no part in it.
        raise Unsupported(f"this needs a model that formalx fitted, and this {self.title} has no counts")

    def contaminated(self, e: object) -> Classifier:
        """For a model of probabilities: each law p widened to [(1 - e) p, (1 - e) p + e]."""
        raise Unsupported(f"this {self.title} has no probabilities to contaminate")

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, with no loss. If that fails, an old file stays whole."""
        if self._document is None:
            raise Unsupported(f"this {self.title} cannot be saved")
        with replacing(path) as file:
            file.write(dumps(self._document, indent=self._indent) + "\n")

    def _repr_html_(self) -> str:
        caption = f"{self.title[0].upper()}{self.title[1:]}, with the classes {listed(self.classes)}"
        return table_html(
            caption, ["feature", "ranges over"], ((own.name, extent_in_words(own)) for own in self.domains)
        )

    def __repr__(self) -> str:
        return (
            f"<{self.title}; {len(self.classes)} classes: {listed(self.classes)}; "
            f"{len(self.features)} features: {listed(self.features)}>"
        )
