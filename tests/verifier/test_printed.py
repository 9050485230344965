"""All that an answer prints is true by the definitions, and is verified."""

import random

import pytest

from tests.verifier import printed


@pytest.mark.parametrize("kind", ["trees", "additive", "network", "ncc"])
def test_primes_changes_rules_and_assumptions(kind):
    for seed in range(25):
        statement, known = printed.question(rng := random.Random(seed), (kind,))
        rows = printed.rows_for(rng, statement)
        for contrastive in False, True:
            answer, said = printed.asked(statement, known, rows, contrastive, verify=True)
            assert printed.is_true(statement, known, rows, contrastive, said), (seed, answer)
            assert answer.verification.level == "certified", (seed, answer)
            assert not any("rule" in text or "reading" in text for text in answer.verification.unchecked), seed
