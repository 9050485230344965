"""Searches for a counterexample to a claim. Models and engines both use them, and they know neither.

boxes      tree ensembles, by branch and bound over boxes
factors    networks, by variable elimination
adversary  naive models and circuits, by a solver
cells      networks, by a solver
leaves     tree ensembles, by a solver

The last two share no code with the first two, so that each can check the other.
"""
