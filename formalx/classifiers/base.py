"""The interface of a classifier. Contrasts, tables, reports and commands use this, and name no kind of model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.claims import Assertion, ClassClaim, Coded
from formalx.classifiers.comparing import Aimer, Estimates
from formalx.classifiers.features import GAP, Feature, Values
from formalx.classifiers.library_input import LibraryInput, as_pandas, is_sparse
from formalx.core.clock import Clock
from formalx.core.documents import Document, dumps, origin_of, origin_of_parts
from formalx.core.exact import shown
from formalx.core.files import FilePath, replacing
from formalx.core.labels import Case, Gaps, label
from formalx.core.names import Names, listed, require_keywords, several
from formalx.errors import InputError, Unsupported
from formalx.games.masks import Block

if TYPE_CHECKING:
    import networkx as nx

Observation = Mapping[Any, object]
"""Feature -> value, or a Series, or a DataFrame of one row. An imported model also takes the values in order."""

Codes = NDArray[np.signedinteger[Any]]
"""Many observations, by feature and then by row. A value that is left out is -1."""


class SummedMargins(NamedTuple):
    """A class's margin over each rival at many rows, in floats. It alone is predicted while all are positive."""

    gains: NDArray[np.float64]
    """By row, rival and feature: what the observed value adds to the worst."""
    start: NDArray[np.float64]
    """The margin with every feature at its worst."""
    error: NDArray[np.float64]
    """No sum of these, in any order, is further from the true margin."""


class Known(TypedDict, total=False):
    """What the user knows of the domain."""

    fixed: Iterable[object]
    allowed: Mapping[Any, Any] | None
    given: str | None


def observation(codes: Codes, row: int) -> dict[int, int]:
    return {feature: value for feature, value in enumerate(codes[:, row].tolist()) if value != GAP}


class Classifier(ABC):
    """What every classifier answers. Get one from `fit`, `load`, `from_sklearn`, `credal_model` or `classifier`.

    A new kind fills in `_predicted`, `_dominates` and `_claim`. The other hooks, whose names also start with an
    underscore, have defaults.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> isinstance(model, fx.Classifier), model.features, model.values("ears")
    (True, ('ears', 'tail', 'hair'), ('long', 'medium', 'short'))
    """

    _title: ClassVar[str]
    _code_type: ClassVar[type[np.signedinteger[Any]]] = np.int32
    _indent: ClassVar[int | None] = 1
    """Of the saved file."""
    _input: LibraryInput | None = None
    """For an imported model, the kind of input on which it follows its library."""

    def __init__(
        self,
        classes: Iterable[object],
        columns: Sequence[Feature],
        missing: Iterable[object] = (),
        ignored: Iterable[object] = (),
        case: Case = None,
    ) -> None:
        self._class_names = Values(classes, "class", case)
        self._feature_names = Names((feature.name for feature in columns), "feature")
        self._columns, self._case = columns, case
        self._gaps = Gaps(missing, case)
        self._ignored = Names(ignored, "column")
        """Columns that fitting left out. An observation may hold them."""
        self.classes, self.features = self._class_names.names, self._feature_names.names
        self._places = tuple(range(len(columns)))
        if not self.classes:
            raise InputError("a model needs at least one class")

    @abstractmethod
    def _predicted(self, z: Coded) -> list[int]:
        """The classes that remain possible, rising."""

    @abstractmethod
    def _dominates(self, z: Coded, y: int, rival: int) -> bool: ...

    @abstractmethod
    def _claim(self, x: Coded, assertion: Assertion) -> ClassClaim: ...

    def _predicted_rows(self, codes: Codes, clock: Clock) -> NDArray[np.bool_]:
        """For each row and class, whether the class remains possible."""
        kept = np.zeros((codes.shape[1], len(self.classes)), dtype=bool)
        for row in range(len(kept)):
            clock.check()
            kept[row, self._predicted(observation(codes, row))] = True
        return kept

    def _explained_rows(
        self, codes: Codes, kept: NDArray[np.bool_], engine: str
    ) -> Iterator[tuple[NDArray[np.intp], Block]]:
        """Rows that this engine settles in bulk, with a smallest explanation of each over all the features."""
        return iter(())

    def _summed_margins(self, codes: Codes, y: int) -> SummedMargins | None:
        """For a model whose margins are sums over the features."""
        return None

    def _posterior(self, z: Coded) -> Sequence[tuple[Fraction, Fraction] | None]:
        """The least and greatest probability of each class. Empty for a model that has none."""
        return ()

    def _leanings(self, z: Coded) -> Sequence[Any]:
        """Where one label is needed, it is the possible class that has the greatest of these."""
        return [bounds[0] if bounds else 0 for bounds in self._posterior(z)]

    def _likeliest_rows(self, codes: Codes, kept: NDArray[np.bool_]) -> NDArray[np.intp]:
        guesses: NDArray[np.intp] = kept.argmax(axis=1)
        for row in np.flatnonzero(kept.sum(axis=1) > 1).tolist():
            guesses[row] = max(
                np.flatnonzero(kept[row]).tolist(), key=self._leanings(observation(codes, row)).__getitem__
            )
        return guesses

    def _estimates(self, codes: Codes, single: bool) -> Estimates:
        """For a kind that can be imported. `single` says that the library may compute in float32."""
        raise NotImplementedError

    def _aimer(self, codes: Sequence[Codes]) -> Aimer:
        """For the check of an import. `codes` has each feature's trial values, in the order of its cells."""
        return Aimer()

    def _stored(self) -> Document | None:
        """The model as its file holds it, if it has a format."""
        return None

    def _require_kind(self, x: Any) -> None:
        """Refuse an observation or a table on which an imported model's library would compute in another way."""
        if self._input is not None:
            self._input.require(
                x,
                self._columns,
                map(self._feature_names.find, x.keys()) if hasattr(x, "items") and not is_sparse(x) else self._places,
            )

    def _named(self, x: Any) -> Observation:
        """An observation of any form, as feature -> value."""
        if getattr(x := as_pandas(x), "ndim", 1) == 2:
            if x.shape[0] != 1:
                raise InputError(f"an observation is one row, and this has {x.shape[0]:,}; for many, see explain_rows")
            if hasattr(x, "iloc"):
                return {name: cells.iloc[0] for name, cells in x.items()}
        if is_sparse(x) or isinstance(x, np.ndarray):
            x = [*np.ravel(x.toarray() if is_sparse(x) else x)]
        if self._input is not None and isinstance(x, list | tuple):
            if len(x) != len(self.features):
                raise InputError(
                    f"the observation has {len(x):,} values, and the model {len(self.features):,} features"
                )
            return dict(zip(self.features, x, strict=True))
        if not hasattr(x, "items"):
            raise InputError(f"an observation must map features to values, not {shown(x)}")
        named: Observation = x
        return named

    def _encode(self, x: Observation) -> dict[int, int]:
        """An observation by positions, in the model's order and without its missing features."""
        found: dict[int, int] = {}
        x = as_pandas(x)
        for name, value in self._named(x).items():
            if label(name) in self._ignored.names:
                continue
            if (place := self._feature_names.index(name)) in found:
                raise InputError(f"the feature {self.features[place]} is given twice")
            found[place] = self._columns[place].known(value, self._gaps)
        if self._input is not None and len(found) < len(self.features):
            absent = listed(name for place, name in enumerate(self.features) if place not in found)
            raise InputError(
                f"the observation leaves out {absent}, and an imported model needs every feature; if one is missing, "
                "give it as NaN, or on the command line as ?"
            )
        self._require_kind(x)
        return {place: value for place, value in sorted(found.items()) if value != GAP}

    @cached_property
    def _document(self) -> Document | None:
        return self._stored()

    def stored(self) -> Document | None:
        """The JSON document that `save` writes, if the model has a format. It is shared, so do not change it."""
        return self._document

    def origin(self) -> Document:
        """The model's SHA-256 and, if formalx fitted it, the settings and the data's SHA-256."""
        return origin_of(self._document) if self._document else origin_of_parts(repr(self))

    def values(self, feature: object) -> tuple[str, ...]:
        """The values of a feature."""
        return self._columns[self._feature_names.index(feature)].labels()

    def predict(self, x: Observation) -> frozenset[str]:
        """The classes that remain possible: those that no class strictly dominates."""
        return frozenset(self.classes[y] for y in self._predicted(self._encode(x)))

    def dominates(self, x: Observation, name: object, rival: object) -> bool:
        """Whether one class dominates another at x."""
        return self._dominates(self._encode(x), self._class_names.index(name), self._class_names.index(rival))

    def dominance(self, x: Observation) -> nx.DiGraph[str]:
        """The order among the classes at x, with an edge from each class to those that it strictly dominates."""
        import networkx as nx

        z = self._encode(x)
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(self.classes)
        graph.add_edges_from(
            (name, other)
            for y, name in enumerate(self.classes)
            for rival, other in enumerate(self.classes)
            if self._dominates(z, y, rival) and not self._dominates(z, rival, y)
        )
        return graph

    def _asked(self, x: Observation, z: Coded, assertion: Assertion, known: Known) -> ClassClaim:
        require_keywords(known, Known)
        (claim := self._claim(z, assertion)).require_true()
        fixed, allowed, given = [*several(known.get("fixed", ()))], known.get("allowed"), known.get("given")
        if assertion.kind != "not" and not fixed and not allowed and given is None:
            return claim
        from formalx.classifiers.knowledge.within import restricted

        return restricted(claim, self._named(x), fixed, allowed, given)

    def why(self, x: Observation, prefer: object = None, over: object = None, **known: Unpack[Known]) -> ClassClaim:
        """The game won by the sets of features that force a claim about x.

        With no class, the claim is that the prediction is exactly what it is. Otherwise it is that `prefer`
        dominates `over`: one class, a list, or by default every other class. A false claim is a `ClaimError`.

        Features that are `fixed` never change, and are no players. `allowed` maps a feature to a list of the values
        that it may change to, or to (low, high). `given` is a formula that every completion satisfies.
        """
        z = self._encode(x)
        if prefer is None:
            if over is not None:
                raise InputError("over needs the class that is preferred to it")
            return self._asked(x, z, Assertion("prediction", tuple(self._predicted(z))), known)
        y = self._class_names.index(prefer)
        rivals = {*range(len(self.classes))} - {y} if over is None else {*map(self._class_names.index, several(over))}
        if over is not None and (not rivals or y in rivals):
            raise InputError(f"over must name one or more classes other than {self.classes[y]}")
        return self._asked(x, z, Assertion("dominates", (y, *sorted(rivals))), known)

    def why_not(self, x: Observation, wanted: object, **known: Unpack[Known]) -> ClassClaim:
        """The game of the claim that the prediction is not this class alone. Its contrasts are what would reach it."""
        return self._asked(x, self._encode(x), Assertion("not", (self._class_names.index(wanted),)), known)

    def why_undecided(self, x: Observation, one: object, other: object, **known: Unpack[Known]) -> ClassClaim:
        """The game won by the sets of features that keep two classes from dominating each other."""
        first, second = self._class_names.index(one), self._class_names.index(other)
        if first == second:
            raise InputError(f"undecided takes two different classes, not {self.classes[first]} twice")
        return self._asked(x, self._encode(x), Assertion("undecided", (first, second)), known)

    def _at_caution(self, s: Fraction) -> tuple[Classifier, bool]:
        """The model as it would be fitted at another s, and whether s plays no part in it."""
        raise Unsupported(f"this needs a model that formalx fitted, and this {self._title} has no counts")

    def contaminated(self, e: object) -> Classifier:
        """For a model of probabilities: each law p widened to [(1 - e) p, (1 - e) p + e]."""
        raise Unsupported(f"this {self._title} has no probabilities to contaminate")

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, with no loss. If that fails, an old file stays whole."""
        if self._document is None:
            raise Unsupported(f"this {self._title} cannot be saved")
        with replacing(path) as file:
            file.write(dumps(self._document, indent=self._indent) + "\n")

    def __repr__(self) -> str:
        return (
            f"<{self._title}; {len(self.classes)} classes: {listed(self.classes)}; "
            f"{len(self.features)} features: {listed(self.features)}>"
        )
