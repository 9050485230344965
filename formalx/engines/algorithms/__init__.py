"""The algorithms that need nothing of a game but an oracle. Deletion, the simplest, is in `games/oracle.py`.

hitting_sets    a cheapest prime, by implicit hitting sets
hitting_kernel  the sets that meet every known contrast, in numba
hitting_boxes   that kernel joined to the box search, for the easy searches on trees
marco           all primes, by MARCO
engine          every query, from these
"""
