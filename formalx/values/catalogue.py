"""The values by the names that the command line gives them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from formalx.core.names import Names
from formalx.queries.searches import prime_shares
from formalx.values.classical import BASES, banzhaf, deegan_packel, holler, proportional, shapley
from formalx.values.reliability import MEASURES, measure
from formalx.values.sufficient import sufficient_value

VALUES: dict[str, Callable[..., Mapping[str, Any]]] = {
    "sufficient": sufficient_value,
    **{f"sufficient-{base}": partial(sufficient_value, base=base) for base in BASES},
    "shapley": shapley,
    "banzhaf": banzhaf,
    "normalised-banzhaf": partial(banzhaf, normalised=True),
    "deegan-packel": deegan_packel,
    "holler": holler,
    "proportional": proportional,
    "share": prime_shares,
    **{name: partial(measure, name) for name in MEASURES},
}

_NAMES = Names(VALUES, "value")


def value_name(name: object) -> str:
    return _NAMES.spelling(name)
