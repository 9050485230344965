"""The decision-diagram engine, on oxidd: a BDD of the function, then a ZBDD of its primes."""
