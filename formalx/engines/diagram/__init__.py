"""The `diagram` engine, for Boolean functions and votes. It runs on oxidd.

The function becomes a binary decision diagram, or BDD (Bryant, 1986). From that, its primes become a zero-suppressed
diagram, or ZBDD (Minato, 1993), which has one path for each prime. So counts, cheapest primes and samples each take a
pass or two over the nodes, however many primes there are.

orders  the orders of the variables that are tried
build   the BDD of a circuit, and the ZBDD of its primes
room    how many nodes fit in memory
graph   a diagram as a plain list
family  the questions about the primes; `power` asks those about the function
engine  the queries
"""
