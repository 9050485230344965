"""The `closed` engine, for a game that is one inequality: a set wins when the gains of its players reach a need.

A smallest prime then takes the largest gains until they are enough (Willot, Destercke and Belahcene, "Explaining robust
classification through prime implicants", SUM 2022). No set of that size gains more, so no smaller set wins. Listing
with polynomial delay follows Marques-Silva et al. (NeurIPS 2020).

inequality  a game as one inequality, with its zero probabilities set apart
knapsack    the finite gains, exactly and in fixed point
listing     all primes
counting    their number, by meeting in the middle; `stream` and `meeting` do that in less memory
sums        their number, where the gains are small whole numbers
heads       the same for a weighted rule that is joined with counts of heads
rounding    bounds and samples, where the primes are too many to count
power       Shapley and Banzhaf power and probabilities, from the same counts
engine      the queries
"""
