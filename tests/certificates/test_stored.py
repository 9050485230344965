"""Certificates that formalx 0.2.0 wrote, with the statements that its checker printed. They must always check."""

import json
import re

import pytest

from formalx import checker
from tests.certificates.attack import WORDS
from tests.support import ROOT

FOLDER = ROOT / "tests" / "formats" / "version-1" / "certificates"
STORED = [*map(json.loads, (FOLDER / "single.jsonl").read_text().splitlines())]


def test_the_sample_has_every_kind_of_model_and_of_step():
    certificates = [stored["certificate"] for stored in STORED]
    assert {each["model"]["format"] for each in certificates} == checker.MODELS.keys() - {"formalx/graph"}
    words = {step.split()[0] for each in certificates for step in each["proof"].get("steps", ["order"])}
    assert words == {*WORDS, "order"} - {"charged"}
    assert '"charged ' in (FOLDER.parent.parent / "version-2" / "certificates.jsonl").read_text()


@pytest.mark.parametrize("stored", STORED, ids=lambda stored: stored["certificate"]["model"]["format"])
def test_a_stored_certificate_proves_the_same_statement(stored):
    """It now also says what it assumes, and the value of each fixed feature."""
    verdict, at = checker.check(stored["certificate"]), stored["certificate"].get("at")

    def with_values(match):
        return f"with {' and '.join(f'{name} = {checker.shown(at[name])}' for name in match[1].split(', '))} fixed"

    expected = re.sub(r"with \{([^}]*)\} fixed", with_values, stored["statement"])
    assert (verdict.ok, re.sub(r" It is assumed that .*?\.(?= [A-Z]|$)", "", verdict.statement)) == (True, expected)


def test_a_stored_table_checks():
    verdict = checker.check(FOLDER / "table.jsonl")
    assert verdict.ok and verdict.statement.startswith("All 3 certificates hold.")


@pytest.mark.parametrize("stored", STORED, ids=lambda stored: stored["certificate"]["model"]["format"])
def test_no_part_of_a_proof_can_be_left_open(stored):
    certificate, proof = stored["certificate"], stored["certificate"]["proof"]
    for k in range(len(proof.get("steps", ()))):
        verdict = checker.check(certificate | {"proof": proof | {"steps": proof["steps"][:k]}})
        assert "lacks a step" in verdict.reason


@pytest.mark.parametrize("line", (ROOT / "tests/formats/version-2/certificates.jsonl").read_text().splitlines())
def test_a_certificate_of_version_2_proves_the_same_statement(line):
    stored = json.loads(line)
    assert checker.check(stored["certificate"])[:2] == (True, stored["statement"])
