"""The sizes past which input is refused. `docs/limits.md` explains each one."""

DIGITS = 1_000
"""Digits in one number, and the size of its exponent."""

FILE_BYTES = 2**30
"""Bytes in a table, unpacked if it is a workbook."""

MODEL_BYTES = 2**28
"""Bytes in any other file."""

FORMULA_CHARACTERS = 1_000_000
FORMULA_DEPTH = 1_000

VARIABLES = 1_000_000
"""Variables that a Boolean function may declare."""

INCLUDES = 10_000
INCLUDE_DEPTH = 50
REPEATED_BYTES = 2**22
"""Bytes that a fault tree may read again, by including a file more than once."""

PATH_CHARACTERS = 1_000
"""In the path of a fault tree's component."""

COMMON_CAUSES = 100_000

TABULATED_PLAYERS = 25
"""Players of a game that is stored as one worth per coalition."""

MODEL_POINTS = 2**27
"""Coalitions times baseline rows in `Game.from_model`."""

FUNCTION_POINTS = 2**22
"""Points in the domain of a `classifier` that is given by a function."""

EXPERIMENT_ROWS = 10_000_000
"""Rows that the weights of a table may stand for in an experiment."""

CERTIFIED_PRIMES = 200_000
"""Primes in one certificate. A longer list is checked in bulk."""

SUPPLIED_PLAYERS = 18
"""Players of a game on whose every subgame a user's own value is called."""

EXPANDED_TERMS = 10_000_000
"""Of a game whose terms have negated players, once those are multiplied out."""

SCORE_LITERALS = 30_000_000
"""In all the terms of an ensemble's `score_game`."""

TABULATED_TERMS = 12
"""A game of terms with up to so many players is tabulated for any query but its Shapley and Banzhaf values."""

POLYNOMIAL_TERMS = 1_000_000
"""Products of terms made while a polynomial is multiplied out."""

EXHAUSTIVE_POINTS = 2**20
"""Points that the exhaustive engine visits."""

DIAGRAM_LEVELS = 5_000
"""Levels of a decision diagram. The library recurses on levels, and overflows its stack far above this."""

DIAGRAM_NODES = 2**26

COUNTING_TABLE = 2**23
"""Partial sums in each of the two tables with which the closed form counts."""

SMALL_WEIGHTS = 2**22
"""The total weight of a vote that is counted from a table of all sums."""

SUMS_BITS = 2**33
"""Bits in the table that counts a vote of small weights: its quota times its players, and for counts by size times
its players again."""

COUNTED_BY_SOLVER = 100_000
"""Primes that `auto` lets a solver list in order to count them."""

SCORE_BITS = 2**33
"""Coefficients of an additive model, times the bits of their common denominator."""

BANDS = 50
"""Of a regressor's prediction. Each pair of them has a threshold."""

CHECKED_LEAVES, CHECKED_CUTS = 20_000, 20_000
"""Points at which an import is compared with its library: inside leaves, and beside cuts."""

CHECKED_ROWS = 20_000
"""Rows of data at which imported trees are compared with their library."""

CHECKED_CELLS = 2**26
"""Those points times the features. A wider model gets fewer."""

NETWORK_CELLS = 2**20
"""Cells in all the tables of a network, and in one table made while variables are eliminated."""

SUMMED_CELLS = 2**22
"""Cells in one exact table that summing out the open features of a Bayesian network makes."""

SOLVER_CELLS = 30_000
"""Cells of a network's tables that a solver takes."""

BIF_BYTES = 2**25
"""Bytes in a BIF file, unpacked."""

STREAMED_PLAYERS = 62
"""Players of one inequality whose sums are counted a slice at a time."""

BRANCH_CELLS = 2**25
"""Inequalities times the square of the players, in the branch and bound."""

COUNTED_BY_BRANCHING = 10**8
"""Primes that `auto` lets the branch and bound list in order to count them."""

SAMPLE = 10_000_000

GIVEN_CHARACTERS = 20_000
GIVEN_DEPTH = 50
GIVEN_WAYS = 256
"""Ways in which a given formula's numbers cut the ranges of a model."""

AUDIT_BOXES, AUDIT_POINTS = 200_000, 2**22
"""Boxes in the search of one audit, and cells in its enumeration."""

DENIAL_BOXES = 200_000
"""Boxes in one search for a point at which an imported model predicts a given class."""
