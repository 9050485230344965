"""Writing proofs for `formalx.checker`, and checking lists that are too long for one.

Everything here starts from the stored model, through the checker's reading of it, and shares no code with the engines.
Floats only steer the searches: the checker's own exact tests decide every step that is written.

kernel        splits a region until each part is bounded, or finds a counterexample
clauses, gates, ensembles, networks, outscored, knowledge
              a strategy for each kind of bound, which tells the kernel where to split
logs, charges multipliers for `clauses`, and for `ensembles`
oracle        picks the strategy, and says whether a set of players wins
writing       the steps that show that sets are primes, and that a list is complete
cheapest      the steps that show that no prime is cheaper
diagrams      proofs by the checker's decision diagram
prover        the entry point, which chooses among those and writes the certificate
lists, ranges, repeats
              checks of lists that are too long for a certificate
"""

from formalx.verifier.proving.kernel import Refuted
from formalx.verifier.proving.oracle import Hint
from formalx.verifier.proving.prover import Prover, checker_for, first_line, last_line, prover_for, row_line

__all__ = ["Hint", "Prover", "Refuted", "checker_for", "first_line", "last_line", "prover_for", "row_line"]
