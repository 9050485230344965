"""The SAT and MILP solvers, behind one interface. They know clauses and sums, and nothing of games.

backend     what a solver must offer; `sat`, `cpsat` and `scip` each wrap one
program     exact constraints on a solver that only takes small integers
conditions  conditions over probability tables, as circuits
"""

from formalx.core.lazy import imported
from formalx.solvers.backend import Backend

_BACKENDS = {"sat": "sat:Sat", "milp": "cpsat:CpSat", "scip": "scip:Scip"}


def backend_named(name: str) -> type[Backend]:
    """The solver of an engine. It is loaded only now, as CP-SAT takes half a second to."""
    backend: type[Backend] = imported(f"{__name__}.{_BACKENDS[name]}")
    return backend
