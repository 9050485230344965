import pytest

import formalx as fx
from formalx.verifier.proving import diagrams
from tests.support import AT, X

PAIR = [*AT, "--prefer", "dog", "--over", "horse"]


def test_each_kind_of_finding(animals):
    claims = [["ears", "hair"], ["ears", "tail", "hair"], ["tail", "hair"], ["hair", "ears"]]
    report = fx.check_claims(animals.why(X, "dog", "horse"), claims)
    assert [finding.status for finding in report.findings] == ["prime", "not minimal", "not an implicant", "repeated"]
    assert report.findings[1].removable in (["hair"], ["tail"])
    completion = report.findings[2].completion
    assert (completion["tail"], completion["hair"], animals.dominates(completion, "dog", "horse")) == (
        "short",
        "long",
        False,
    )
    assert (report.ok, report.complete, report.missing) == (False, False, ["ears", "tail"])


def test_literals_and_coalitions():
    report = fx.check_claims(fx.formula("a & b | ~a & c"), [["a", "b"], ["~a", "c"], ["a", "~a"], ["c"]])
    assert [finding.status for finding in report.findings] == ["prime", "prime", "contradictory", "not an implicant"]
    assert report.findings[3].completion == {"a": "true", "b": "false", "c": "true"}
    assert report.missing == ["b", "c"]
    assert fx.check_claims(fx.formula("a & (b | c)").dual(), [["a"], ["b", "c"]]).ok


def test_out_of_time_is_not_ok():
    report = fx.check_claims(fx.formula("a"), [["a"]], timeout=0)
    assert (report.ok, report.complete, report.unchecked) == (False, None, 1)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.json", [["ears", "hair"], ["ears", "tail"]]),
        ("c.json", {"explanations": [["ears", "hair"], ["ears", "tail"]]}),
        ("c.jsonl", '["ears", "hair"]\n\n["ears", "tail"]\n'),
        ("c.txt", "# theirs\r\n{ears = long, hair = long}\r\nEars, tail\r\n"),
        ("c.csv", "ears;hair;\n;;\nears;tail;\n"),
    ],
)
def test_claims_files(cli, write, name, content):
    run = cli("verify", *PAIR, "--claims", write(name, content), "--json")
    assert (run.code, run.json["ok"], run.json["checked"]) == (0, True, 2)


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.json"])
def test_our_own_output_is_a_claims_file(cli, name):
    for game in (PAIR, [*PAIR, "--contrastive"]):
        cli("explain", *game, "--all", "-o", name)
        assert cli("verify", *game, "--claims", name).code == 0
    cli("explain", *PAIR, "--all", "--limit", 1, "-o", name)
    run = cli("verify", *PAIR, "--claims", name)
    assert (run.code, "is missing" in run.out) == (1, True)


def test_a_claim_about_another_observation_is_refused(cli, write):
    run = cli("verify", *PAIR, "--claims", write("c.txt", "ears = short, hair = long"))
    assert (run.code, "the observation has long" in run.err) == (2, True)


@pytest.mark.parametrize(("formula", "name"), [('"-a" & b', "out.csv"), ("0 & a", "out.jsonl"), ("0 & a", "out.csv")])
def test_guarded_names_and_empty_lists_read_back(cli, formula, name):
    cli("primes", "--formula", formula, "-o", name)
    assert cli("verify", "--formula", formula, "--claims", name).code == 0


def test_a_non_implicant_is_refuted_without_a_diagram_of_the_function(tmp_path, monkeypatch):
    monkeypatch.delattr(diagrams, "build")
    (tmp_path / "f.pla").write_text(".i 3\n.o 1\n.ilb a b c\n11- 1\n-01 -\n.e\n")
    assert fx.check_claims(fx.load(tmp_path / "f.pla"), [["a"]]).findings[0].status == "not an implicant"
