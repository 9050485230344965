"""OR-Tools' wrapper of SCIP and GLOP, which versions 9 and 10 keep in different places.

Its other two interfaces will not do: ModelBuilder cannot interrupt SCIP, and MathOpt prints errors when it is set to.
"""

try:
    from ortools.linear_solver import pywraplp
except ImportError:
    from ortools.linear_solver.python import pywraplp

__all__ = ["pywraplp"]
