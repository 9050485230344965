"""Recourse: the cheapest changes to an observation after which a wanted class is predicted (Ustun, Spangher and Liu,
"Actionable recourse in linear classification", FAT* 2019).

moves      what each feature may change to, and at what price
search     branch and bound over boxes, for every kind of classifier
ways       the answer, with its numbers rounded for a reader

The search is given a *relaxation* of each box: a lower bound on the cost of its ways, and a point that may be one.
These are the engines of recourse, and `engines` picks among them:

contrasts      for a model of labels: a cheapest contrast, by any engine of primes
boxes, leaves  for an ensemble: the box search with a bound on cost, and the MILP over the leaves; they share `cells`
mixes, linear  for a sum over the features: an exact Lagrangian bound, and a MILP; they share `sums`
"""
