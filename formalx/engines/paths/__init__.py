"""The `paths` engine, for connectivity games. Their primes are simple paths, and their contrasts are minimal cuts.

So a smallest prime is a shortest path, and a smallest contrast is a minimum cut. Neither needs the game's circuit.

listing  all paths and all cuts, with polynomial delay
through  the shortest path through a given edge
engine   the queries
"""
