"""The SAT and MILP engines. They start from the probability tables or the circuit, never the closed form.

backend     what a solver must offer; `sat`, `cpsat` and `scip` each wrap one
program     exact constraints on a back end that only takes small integers
tables      conditions over probability tables, as circuits
adversary   finds a completion that breaks a claim
encoding    writes "this selection wins" and "this selection loses"
exchange    which players a cheapest coalition takes first
engine      the searches
recording   a copy of the model for export
"""
