"""The `elimination` engine, for networks. Its oracle is in `formalx.oracles.factors`.

table     that search, for every coalition of few players at once
fronts    the Pareto fronts of cost against margin, step by step, in numba
cheapest  a cheapest set from those, with prices that keep them short
engine    the queries
"""
