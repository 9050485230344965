"""How the solvers take a tree ensemble: as an integer programme over its leaves."""

from formalx.engines.base import Variant
from formalx.games.forests import Forest

VARIANTS = [
    Variant(name, Forest, f"{__name__}.engine:{name.capitalize()}", name == "milp") for name in ("milp", "scip", "sat")
]
