"""Recourse: the cheapest changes to an observation after which a wanted class is predicted (Ustun, Spangher and Liu,
"Actionable recourse in linear classification", FAT* 2019).

moves      what each feature may change to, and at what price
search     branch and bound over boxes, for every kind of classifier
ways       the answer: its numbers rounded for a reader, and the ranges in which they still work

The search is given a *relaxation* of each box: its cheapest point if the class had to pass only some of the model's
tests. These are the engines of recourse, and `engines` picks among them:

contrasts  for a model of labels, a cheapest contrast, by any engine of primes
trees      for an ensemble, the box search with a bound on cost, or the MILP over the leaves
linear     for a sum over the features, a MILP
mixes      for the same, a Lagrangian bound in exact arithmetic
"""
