"""`load`: any file that holds a model, a function or a game."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Unpack

from formalx.classifiers.base import Classifier
from formalx.core import documents
from formalx.core.collector import uncollected
from formalx.core.exact import shown
from formalx.core.files import FilePath, as_path, blaming, decode, read_bytes
from formalx.core.lazy import imported
from formalx.core.names import require_keywords, several
from formalx.domains.library_input import Stated
from formalx.errors import InputError
from formalx.formats import case, game
from formalx.formats.dimacs import read_dimacs
from formalx.formats.foreign import names_one, naming_the_format
from formalx.formats.pla import read_pla
from formalx.formats.truth_table import read_truth_table
from formalx.formats.votes import BRACKETS, bracketed, read_votes
from formalx.functions.function import BooleanFunction
from formalx.games.simple import SimpleGame
from formalx.games.tabulated import Game
from formalx.models.catalogue import READERS, Loading
from formalx.models.credal.typed import credal_model, holds_intervals
from formalx.tables import reading as tables

Loaded = Classifier | BooleanFunction | Game | SimpleGame

_PICKLES = (".pkl", ".pickle", ".joblib", ".sav")
_OPEN_PSA = (".xml", ".opsa")
_TEXT_FORMATS = {".json": "json", ".cnf": "dimacs", ".dimacs": "dimacs", ".pla": "pla", ".bnet": "bnet"}
_MARKS = {"dimacs": r"p[ \t]+cnf\b", "pla": r"\.i[ \t]+[0-9]", "bnet": r"targets[ \t]*[,;\t][ \t]*f(actor|unction)s\b"}
_LOGIC = re.compile(r"[&|^!¬∧\u2228⊕⊻→⇒⟶⟹↔⇔⟷⟺≡]|[-=]>|(?i:\b(and|or|xor|not)\s+[\w(~])")


def expression(text: str) -> BooleanFunction | Game:
    """A vote in brackets, a polynomial if the text does arithmetic, and otherwise a Boolean formula."""
    if vote := BRACKETS.fullmatch(text):
        return bracketed(*vote.groups())
    bare = re.sub(r"""#[^\r\n]*|"[^"\r\n]*"|Symbol\('[^'\r\n]*'\)""", "", text)
    if re.search(r"[+*/]|-(?!>)", bare) and not _LOGIC.search(bare):
        from formalx.formats.polynomial import polynomial

        return polynomial(text)
    from formalx.functions.formula import formula

    return formula(text)


def names_a_model(path: str) -> bool:
    """Whether a file's name alone says that it is no table."""
    read_here = any(reader.recognises(path.lower(), b"") for reader in READERS)
    return read_here or path.lower().endswith((".json", *_OPEN_PSA)) or names_one(path)


def _document(text: str, target: object) -> Loaded:
    document = documents.parse(text)
    if target is not None and "target" in documents.shaped(document, dict, "the file"):
        document["target"] = target
    loaded: Loaded = case.format_named(documents.field(document, "format"), [game.FORMAT, case.FORMAT]).read(document)
    return loaded


def _files(path: FilePath | Iterable[FilePath]) -> list[FilePath]:
    paths: list[Any] = [*several(path)]
    if not paths:
        raise InputError(f"expected the path of a file, not {shown(path)}")
    others = [each for each in paths if as_path(each).suffix.lower() not in _OPEN_PSA]
    if others and len(paths) > 1:
        raise InputError(f"only an Open-PSA model can be in several files, and {others[0]} is not .xml or .opsa")
    return paths


def _text_format(suffix: str, text: str) -> str | None:
    """The extension decides. Under any other, the first lines may give the format away."""
    if suffix in _TEXT_FORMATS:
        return _TEXT_FORMATS[suffix]
    if text.lstrip().startswith("{"):
        return "json"
    return next((name for name, mark in _MARKS.items() if re.search(f"(?im)(?:^|\\r)[ \\t]*{mark}", text)), None)


def _read_text(suffix: str, text: str, top: str | None, target: object) -> Loaded:
    kind = _text_format(suffix, text)
    if kind == "pla":
        return read_pla(text, top)
    if kind == "bnet":
        from formalx.formats.bnet import read_bnet

        return read_bnet(text, top)
    if top is not None:
        raise InputError("--top applies only to a fault tree, a truth table, a PLA file or a Boolean network")
    if kind == "json":
        with uncollected():
            return _document(text, target)
    return read_dimacs(text) if kind == "dimacs" else expression(text)


class NoBooster(InputError):
    """Something that applies to a booster's own file was said of another."""


def _refuse_data(stated: Stated) -> None:
    if any(part is not None for part in stated):
        raise NoBooster(
            "data (--trained-on), bounds, whole, threshold and groups apply to a file of XGBoost or LightGBM only; "
            "a model that formalx saved has them from its import"
        )


def load(
    path: FilePath | Iterable[FilePath],
    data: Any = None,
    bounds: Mapping[Any, Any] | None = None,
    *,
    whole: Iterable[object] | None = None,
    threshold: float | Iterable[float] | None = None,
    groups: Mapping[Any, Iterable[object]] | None = None,
    top: str | None = None,
    target: object = None,
    quota: object = None,
    mission_time: object = None,
    **reading: Unpack[tables.Reading],
) -> Loaded:
    """Read a model, a Boolean function or a game from a file.

    | Extension | What it holds |
    |---|---|
    | `.json` | A classifier, a voting body, a game or a saved case |
    | `.bif`, `.bif.gz` | A Bayesian network, whose class `target` names |
    | Any | A model that XGBoost saved as JSON or UBJSON, or LightGBM as text |
    | `.xml`, `.opsa` | An Open-PSA fault tree. `path` may be a list of the files of one model |
    | `.csv`, `.xlsx` and other tables | A truth table, the intervals of a `credal_model`, or with `quota` a vote |
    | `.pla` | A Berkeley PLA cover |
    | `.bnet` | The update rules of a Boolean network |
    | `.cnf`, `.dimacs` | A DIMACS CNF formula |
    | Any other | A formula, a polynomial if it does arithmetic, or a vote such as `[51; 49, 49, 2]` |

    For XGBoost and LightGBM, `data`, `bounds`, `whole`, `threshold` and `groups` are those of `from_sklearn`,
    and `data` may also be a table's file.
    `top` picks a gate, an output or a target, where the file has several. `mission_time` is a fault tree's, in hours.
    `encoding` names the encoding of the text, and the other options are those of `read_table`.
    A file that is damaged or ambiguous raises `InputError`.
    `docs/files.md` and `docs/boolean-files.md` describe the formats.

    >>> fx.smallest(fx.load("instances/cooling.xml"))
    frozenset({'tank-leak'})
    >>> sorted(map(sorted, fx.primes(fx.load("instances/cooling.xml", top="main-stops"))))
    [['grid'], ['main-pump']]
    >>> fx.count(fx.load("instances/eec-1958.json"))
    4
    """
    require_keywords(reading, tables.Reading)
    data = tables.as_table(data, **reading) if isinstance(data, str | PathLike) else data
    paths, stated = _files(path), Stated(data, bounds, whole, threshold, groups)
    suffix = as_path(first := paths[0]).suffix.lower()
    if mission_time is not None and suffix not in _OPEN_PSA:
        raise InputError("--mission-time applies to a fault tree only")
    if quota is not None or suffix in (*_OPEN_PSA, *tables.SUFFIXES):
        _refuse_data(stated)
    if quota is not None:
        if top is not None or suffix in (*_OPEN_PSA, *_TEXT_FORMATS):
            raise InputError("--quota applies to a table of names and weights only")
        table = tables.as_table(first, **reading)
        with blaming(first):
            return read_votes(table, quota)
    if suffix in _OPEN_PSA:
        from formalx.formats.openpsa import read_fault_tree

        return read_fault_tree(paths, top, reading.get("encoding"), mission_time)
    if suffix in tables.SUFFIXES:
        table = tables.as_table(first, **reading)
        with blaming(first):
            return credal_model(table) if holds_intervals(table) and top is None else read_truth_table(table, top)
    with blaming(first):
        if suffix in _PICKLES:
            raise InputError("formalx never loads a pickle, which can run any code; use from_sklearn, and then save")
        content, encoding = read_bytes(first), reading.get("encoding")
        readers = (each for each in READERS if each.recognises(as_path(first).name.lower(), content))
        if (reader := next(readers, None)) is None or not reader.takes_data:
            _refuse_data(stated)
        if reader is not None and top is None:
            model: Classifier = imported(reader.read)(content, Loading(target, encoding, stated))
            return model
        with naming_the_format(first, content):
            return _read_text(suffix, decode(content, encoding), top, target)
