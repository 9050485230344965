"""The `sat`, `milp` and `scip` engines on a game that can be written out for a solver.

They start from the probability tables or the circuit, and never from the closed form.

encoding   "this selection wins" and "this selection loses", for conditions, circuits and literals
nested     the same for a network: by the cells of its tables, or for a MILP as nested inequalities
patches    the same on a forest, as a packing problem
exchange   which players a cheapest coalition takes first
engine     the searches
recording  a copy of the model, for export
"""
