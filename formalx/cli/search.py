"""The options of a search, as `explain` and `primes` take them."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

from formalx.classifiers.base import Classifier
from formalx.cli.options import Given, exit_code, is_page, outputs, pairs
from formalx.cli.sources import Source, names
from formalx.core.files import refuse_input
from formalx.core.names import Names
from formalx.core.progress import advise
from formalx.queries.searches import AnyGame, simple_game
from formalx.tasks.answer import explain

_OBJECTIVE_OPTIONS = ("cost", "without", "containing")
_WHAT = {"count": "count", "any": "one", "most_robust": "one", "sample": "sample"}
_PASSED = (
    "by_size",
    "limit",
    "max_size",
    "seed",
    "containing",
    "verify",
    "certificate",
    "rule",
    "shorten",
    "precision",
    "probability",
    "critical_s",
    "most_robust",
)


def keywords(search: Given, known: Iterable[str], listing: bool, out: Given) -> dict[str, Any]:
    """Those of `explain`. With `listing`, all primes are meant unless the options ask for less."""
    search.at_most_one("all", "smallest", "count", "any", "sample", "most_robust")
    if several := search.typed("all", "count", "by_size", "any", "most_robust", "sample", "max_size"):
        search.refuse(f"finds the best explanation, so it does not go with {several[0]}", *_OBJECTIVE_OPTIONS)
    if one := search.typed("smallest", "any", "most_robust", "sample", *_OBJECTIVE_OPTIONS):
        search.refuse(f"applies to a list only, so it does not go with {one[0]}", "by_size", "limit", "max_size")
    if "count" in search:
        search.refuse("applies to a list only, so it does not go with --count", "limit")
    if "sample" not in search:
        search.refuse("goes with --sample", "seed")
    many = not one and (listing or search.typed("all", "by_size", "limit", "max_size"))
    named = (what for option, what in _WHAT.items() if option in search)
    found = {key: search[key] for key in _PASSED if key in search} | (
        {"limit": search["sample"]} if "sample" in search else {}
    )
    roster, what = Names(known, "name"), next(named, "all" if many else "smallest")
    if what == "smallest" and not search.typed(*_OBJECTIVE_OPTIONS):
        advise("--any gives a minimal set at once, which need not be a smallest; --timeout stops with the best found.")
    return found | {
        "what": what,
        "costs": pairs(names(roster, search["cost"], "--cost"), "--cost") if "cost" in search else None,
        "without": names(roster, search.get("without", ()), "--without"),
        "output": outputs(out),
        "progress": None if "output" in out or not sys.stdout.isatty() else False,  # not among scrolling results
    }


def counts_rows(search: Given, out: Given) -> bool:
    """Whether a table is of use beside one observation."""
    return bool(search.keys() & {"rule", "shorten", "precision_of"}) or is_page(out)


def search_one(source: Source, game: AnyGame, search: Given, listing: bool, engine: str, out: Given) -> int:
    clock, unknown = source.clock, source.point[1] if source.where else {}
    simple = simple_game(game, clock, literals=True)
    how = keywords(search, [*simple.players, *simple.primal.absent], listing, out)
    how |= source.moves(search)
    if "precision_of" in search:
        how["precision_of"] = names(source.model.schema.features, search["precision_of"], "--precision-of")
    if counts_rows(search, out) and isinstance(source.loaded, Classifier) and source.has_table:
        how["data"] = source.table
    if "export" in search:
        from formalx.formats.export import export

        refuse_input(search["export"], [search.get("certificate")])
        export(simple, search["export"], timeout=clock.remaining)
    return exit_code(explain(simple, **how, engine=engine, timeout=clock.remaining, unknown=unknown), out)
