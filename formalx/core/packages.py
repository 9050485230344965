"""Models are found where they lie, so that a new one is a new package and nothing else."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, NamedTuple


class Reader(NamedTuple):
    """Another program's file of a model, as a package declares it in its `READERS`."""

    recognises: Callable[[str, bytes], bool]
    """Takes the file's name in lower case, and its bytes."""
    read: str
    """Where the function is, as "module:name". It takes the bytes, and the `Options`."""
    takes_data: bool = False
    """Whether it has a use for `data` and `bounds`."""


class Options(NamedTuple):
    """Those of `load`, for a `Reader`."""

    target: object
    encoding: str | None
    data: Any
    bounds: object


class Importer(NamedTuple):
    """Estimators that `from_sklearn` takes, as a package declares them in its `IMPORTERS`."""

    estimators: Sequence[str]
    """The names of their classes."""
    module: str
    """It has `read_estimator`, which takes the estimator, the steps before it, the `Inputs` and the `Matrix` that it
    reads, and may return None to leave them to an importer of a higher rank. It also has `library_scores`, which asks
    the estimator for the scores that the imported model must have at some rows."""
    rank: int = 1


class Cases(NamedTuple):
    """A kind of classifier in random campaigns, as a package declares it in its `CASES`."""

    format: str
    module: str
    """It has `random_model(random, width)`, which gives a stored model and an observation, and `smaller(model, x)`,
    which yields simpler pairs."""
    share: int
    """How often it is drawn, against the other kinds."""


def declared(parent: str, name: str) -> list[Any]:
    """The items of the list `name` in each package under `parent`."""
    packages = (found.name for found in iter_modules(import_module(parent).__path__) if found.ispkg)
    return [item for package in packages for item in getattr(import_module(f"{parent}.{package}"), name, ())]


def imported(address: str) -> Any:
    """What "module:name" points to. Packages declare by address, so that nothing is loaded before it is used."""
    module, _, name = address.partition(":")
    return getattr(import_module(module), name)
