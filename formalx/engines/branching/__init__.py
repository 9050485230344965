"""Branch and bound, for claims that are several inequalities: a class against several rivals.

rows    a claim as sums of floats, with a bound on their error
kernel  the depth-first search, in numba
engine  the queries
many    one prime for each of many claims at once
"""
