"""Searches for a counterexample to a claim. Models and engines both use them, and they know neither.

boxes      tree ensembles, by branch and bound over boxes
factors    networks, by variable elimination
adversary  circuits, by a solver; and what the encoding of a naive model needs
cells      naive models and networks, by a solver
leaves     tree ensembles, by a solver

The last two share no code with the first two, so that each can check the other.
"""
