"""The `formalx/case` format: one game of a random campaign, saved so that it can be replayed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

from formalx.classifiers.base import Classifier
from formalx.classifiers.constraints import Known
from formalx.core.documents import Document, Format, field, name_list, shaped
from formalx.core.exact import shown
from formalx.core.labels import label
from formalx.core.lazy import imported
from formalx.domains.stored import double
from formalx.errors import InputError
from formalx.functions.function import BooleanFunction
from formalx.games.models import Model
from formalx.games.simple import SimpleGame
from formalx.models.catalogue import FORMATS


def format_named(name: object, others: Sequence[Format[Any]] = ()) -> Format[Any]:
    """That of a model, or one of some others."""
    known = {each.name: each for each in others}
    if not isinstance(name, str) or name not in FORMATS | known:
        raise InputError(f"unknown format {shown(name)}; known: {', '.join([*FORMATS, *known])}")
    return known.get(name) or imported(FORMATS[name])


def read_stored(part: object, what: str, usual: str) -> Model:
    """A model that stands inside another document, where its format and version may go unsaid."""
    document = shaped(part, dict, what)
    model: Model = format_named(document.get("format", usual)).read({"version": 1, **document})
    return model


def _ranges(case: Document, key: str) -> dict[str, Any]:
    return {name: (*own,) for name, own in shaped(case.get(key, {}), dict, f'"{key}"').items() if isinstance(own, list)}


def _narrowed(model: Classifier, x: Document, name: str, ends: tuple[Any, ...]) -> Any:
    """What is left of a number's own range between two ends."""
    side = model.schema.box(model.schema.point(x))[model.schema.features.index(name)]
    if side.span is None or len(ends) != 2:
        return ends
    low, high = (own if end is None else double(end, '"ranges"') for end, own in zip(ends, side.span, strict=True))
    return (*span,) if (span := side.between(low, high).span) else []


def _claim(case: Document) -> SimpleGame:
    model = read_stored(case["model"], '"model"', "formalx/ncc")
    if not isinstance(model, Classifier):
        raise InputError('"model" must be a classifier')
    x = shaped(field(case, "at"), dict, '"at"')
    allowed = shaped(case.get("allowed", {}), dict, '"allowed"') | _ranges(case, "reach")
    allowed |= {name: _narrowed(model, x, name, ends) for name, ends in _ranges(case, "ranges").items()}
    known: Known = {"fixed": case.get("fixed", ()), "allowed": allowed, "given": case.get("given")}
    if "why_not" in case:
        return model.why_not(x, case["why_not"], case.get("against"), **known)
    if "undecided" not in case:
        return model.why(x, case.get("prefer"), case.get("over"), **known)
    if len(pair := name_list(case["undecided"], '"undecided"')) != 2:
        raise InputError('"undecided" must name two classes')
    return model.why_undecided(x, pair[0], pair[1], **known)


def _connectivity(case: Document) -> BooleanFunction:
    import networkx as nx

    from formalx.models.boolean.network import connectivity_game

    graph: nx.MultiGraph[str] = (nx.MultiDiGraph if case.get("directed") else nx.MultiGraph)()
    graph.add_nodes_from("st")
    for name, ends in shaped(case["edges"], dict, '"edges"').items():
        if len(shaped(ends, list, f"the edge {name}")) != 2:
            raise InputError(f"the edge {name} must have two ends")
        graph.add_edge(label(ends[0]), label(ends[1]), name=name)
    return connectivity_game(graph, "s", "t")


def _function(case: Document) -> BooleanFunction:
    if "voting" in case:
        return cast(BooleanFunction, read_stored(case["voting"], '"voting"', "formalx/voting"))
    if "edges" in case:
        return _connectivity(case)
    from formalx.functions.formula import formula

    return formula(field(case, "formula"), name_list(field(case, "variables"), '"variables"'))


def read_case(case: Document) -> SimpleGame:
    if "model" in case:
        game = _claim(case)
    elif "at" in case:
        game = _function(case).why(shaped(case["at"], dict, '"at"'))
    elif (function := _function(case)).is_monotone():
        game = function.game()
    else:
        return function.literal_game()
    return game.dual() if case.get("dual") else game


FORMAT = Format(
    "formalx/case",
    (
        "model voting formula variables at prefer over undecided dual engines",
        "why_not fixed allowed ranges given edges directed",
        "reach against",
    ),
    read_case,
)
