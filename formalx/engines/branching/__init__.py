"""The `branch` engine, for a claim that is several inequalities, such as a class against each of its rivals.

A smallest prime is then NP-hard, and is found by branch and bound. Floats prune a branch only when it fails by more
than their error bound, so no prime is lost. A set that they cannot decide is judged by the game itself, in exact
arithmetic.

rows      a claim as inequalities on floats, with a bound on their error
kernel    the depth-first search over the sets that are kept, for inequalities that must all hold
survival  whether a claim of longer clauses, such as a prediction of several classes, survives freeing some players
freeing   the depth-first search over the sets that can be freed, for such a claim
clauses   runs that search in slices, and has the game judge each close call
engine    the queries
many      one prime for each of many claims at once
"""
