"""Formal explanations: which features are enough to force a decision, with a proof.

Each public name is imported on first use, so that a command loads only the libraries that it needs. `__init__.pyi`
says where each one lives, both for this and for type checkers.
"""

import re
from importlib import import_module

__version__ = "0.3.0"

with open(f"{__path__[0]}/__init__.pyi", encoding="utf-8") as _stub:
    _HOMES = {name: module for module, name in re.findall(r"from (\S+) import (\w+)", _stub.read())}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'formalx' has no attribute {name!r}")
    is_package = _HOMES[name] == __name__
    globals()[name] = value = (
        import_module(f"{__name__}.{name}") if is_package else getattr(import_module(_HOMES[name]), name)
    )
    return value


def __dir__() -> list[str]:
    return __all__
