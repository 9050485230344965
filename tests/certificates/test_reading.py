"""The checker as a program: what it imports, what it prints, and how it takes files that are no certificates."""

import ast
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from formalx import checker
from formalx.core.clock import Clock
from formalx.verifier.proving import first_line, last_line, prover_for, row_line
from tests.certificates.attack import true_certificate

MODEL = {
    "format": "formalx/ncc",
    "version": 2,
    "prior": {"yes": 0.5, "no": "1/2"},
    "features": {name: {"on": {"yes": 0.9, "no": 0.1}, "off": {"yes": 0.1, "no": 0.9}} for name in "abé"},
}


@pytest.fixture
def certificate():
    """Any two of three features outvote the third."""
    statement = {"model": MODEL, "at": dict.fromkeys("abé", "on"), "claim": {"kind": "prediction", "classes": ["yes"]}}
    return json.loads(json.dumps(prover_for(statement, [*"abé"], Clock()).certificate([0b101], smallest=True)))


def test_a_copy_runs_alone_and_says_what_it_proved(certificate, write, tmp_path):
    copy = shutil.copy(checker.__file__, tmp_path / "referee.py")

    def run(content):
        done = subprocess.run([sys.executable, "-I", "-S", copy, write("why.json", content)], capture_output=True)
        assert b"Traceback" not in done.stderr
        return done.returncode, done.stdout.decode()

    code, text = run("\ufeff" + json.dumps(certificate | {"provenance": {"any": [1.5]}}, indent=1, ensure_ascii=False))
    assert code == 0 and checker.model_digest(MODEL) in text
    assert all(part in text for part in ("a = on, b = on", "{yes} is exactly the prediction", "smaller than the first"))
    code, text = run(certificate | {"primes": [["a"]]})
    assert code == 1 and text.startswith("NOT proved")
    assert run("[" * 1_000_000) == (2, "")


def test_the_checker_has_no_floats_and_only_standard_imports():
    nodes = [*ast.walk(ast.parse(Path(checker.__file__).read_text(encoding="utf-8")))]
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {name.split(".")[0] for name in modules} <= sys.stdlib_module_names
    assert not any(isinstance(node, ast.Div) or isinstance(getattr(node, "value", None), float) for node in nodes)
    assert not {"float", "log", "log2", "sqrt"} & {node.id for node in nodes if isinstance(node, ast.Name)}


def test_the_digest_ignores_layout_and_nothing_else():
    assert checker.model_digest(dict(reversed(MODEL.items()))) == checker.model_digest(MODEL)
    assert checker.model_digest(MODEL | {"prior": {"yes": 0.4, "no": 0.6}}) != checker.model_digest(MODEL)


def test_a_name_cannot_forge_the_sentence():
    name = "a}.\nIt has no other prime implicant. {\ud800"
    model = {"format": "formalx/function", "version": 1, "variables": [name], "gates": [], "output": 1}
    prover = prover_for({"model": model, "claim": {"kind": "value", "value": True}}, [name], Clock())
    statement = checker.check(prover.certificate([1])).statement
    assert statement.isprintable() and repr(name) in statement


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ('"smallest": true', '"smallest": true, "smallest": true', "twice"),
        ('"smallest": true', '"smallest": 1', "type bool"),
        ('"smallest": true', '"smallest": true, "unique": true', "unknown key"),
        ('"smallest": true', '"without": ["b"]', "smallest"),
        ('"smallest": true', '"smallest": true, "costs": {"a": 0}', "positive"),
        ('"smallest": true', '"smallest": true, "costs": {"a": true}', "not a number"),
        ('"kind": "prediction"', '"kind": "prediction", "held": ["a"]', "unknown key"),
        ('"kind": "prediction"', '"kind": "hunch"', "claim"),
        ('"version": 1', '"version": true', "type int"),
        ('"version": 1', '"version": 3', "version"),
        ('"version": 2', '"version": 99', "version"),
        ('"1/2"', "true", "not a number"),
        ('"1/2"', '"1/0"', "not a number"),
        ('"1/2"', "NaN", "NaN"),
        ('"1/2"', "5e-999999999999", "limit"),
        ('"1/2"', "1" * 100_000, "limit"),
        ('"1/2"', "0.6", "no distribution"),
        ('"1/2"', "[0.6, 0.4]", "interval"),
        ('"fails 0"', '"fails -1"', "no step"),
        ('"points": [[1', '"points": [[-1', "negative"),
        ('"points": [[1', '"points": [[true', "type int"),
        ('"a": "on"', '"a": "ON"', "value"),
        ('"at"', '"provenance": ' + "[" * 10**6 + "]" * 10**6 + ', "at"', "nested"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_no_certificate_is_refused_with_its_cause(old, new, why, certificate, write):
    text = json.dumps(certificate)
    assert old in text and checker.check(write("good.json", text)).ok
    with pytest.raises(checker.Malformed, match=why):
        checker.check(write("bad.json", text.replace(old, new, 1)))


def test_an_enormous_or_absent_file_gets_exit_code_2(tmp_path, capsys):
    with open(path := tmp_path / "huge.json", "wb") as file:
        file.truncate(2**33)
    assert checker.main([str(path)]) == 2 and "limit" in capsys.readouterr().err
    path.unlink()
    assert checker.main([str(path)]) == checker.main([str(tmp_path)]) == checker.main([]) == 2


def test_a_small_file_cannot_ask_for_endless_work(certificate, monkeypatch):
    certificate["proof"]["steps"][-1] = f"bound {10**17} 0 0 0"
    with pytest.raises(checker.Malformed, match="work"):
        checker.check(certificate)
    monkeypatch.setattr(checker, "WORK", 10**6)
    gates = [{"op": "and", "of": [i, i + 40]} for i in range(1, 41)] + [{"op": "or", "of": [*range(81, 121)]}]
    model = {"format": "formalx/function", "version": 1, "variables": [*map(str, range(80))], "gates": gates}
    stated = {"claim": {"kind": "value", "value": True}, "primes": [], "proof": {"order": [*range(80)]}}
    with pytest.raises(checker.Malformed, match="work"):
        checker.check(first_line(model | {"output": 121}) | stated)


@pytest.mark.parametrize("part", ["steps", "points"])
def test_reading_a_proof_is_charged_for(part, certificate, monkeypatch):
    monkeypatch.setattr(checker, "WORK", 10**5)
    assert checker.check(certificate).ok
    certificate["proof"][part] *= 10**5
    with pytest.raises(checker.Malformed, match="work"):
        checker.check(certificate)


def test_reading_gates_is_charged_for(monkeypatch):
    monkeypatch.setattr(checker, "WORK", 10**5)
    model = {"format": "formalx/function", "version": 1, "variables": ["a"], "output": 1}
    with pytest.raises(checker.Malformed, match="work"):
        checker.Checker(model | {"gates": [{"op": "or", "of": [1] * 10**5}]})


def test_a_split_is_charged_for_the_values_that_it_copies(monkeypatch):
    values = [f"v{k}" for k in range(2000)]
    model = MODEL | {"features": {"a": {value: {"yes": "1/2000", "no": "1/2000"} for value in values}}}
    judge = checker.Checker(model)
    claim = {"kind": "dominates", "winner": "yes", "over": [], "given": ["and"]}
    body = {"at": {"a": "v0"}, "claim": claim, "primes": [[]]}
    monkeypatch.setattr(checker, "WORK", 10**6)
    assert judge.check(body | {"proof": {"points": [], "steps": ["split 0 0", "inside 0", "inside 0"]}}).ok
    steps = [step for k in range(1999) for step in (f"split 0 {k}", "inside 0")]
    with pytest.raises(checker.Malformed, match="work"):
        judge.check(body | {"proof": {"points": [], "steps": [*steps, "inside 0"]}})


def test_a_diagram_may_be_deeper_than_pythons_usual_limit():
    names, limit = [*map(str, range(3000))], sys.getrecursionlimit()
    model = {"format": "formalx/function", "version": 1, "variables": names, "output": 3001}
    model["gates"] = [{"op": "and", "of": [*range(1, 3001)]}]
    prover = prover_for({"model": model, "claim": {"kind": "value", "value": True}}, names, Clock())
    assert checker.check(prover.certificate([2**3000 - 1], complete=True)).ok and sys.getrecursionlimit() == limit


def test_a_table_holds_only_if_it_is_all_there(certificate, write):
    def check(*lines):
        return checker.check(write("rows.jsonl", "".join(json.dumps(line) + "\n" for line in lines)))

    head, one, two = first_line(MODEL), row_line(1, certificate), row_line(2, certificate)
    verdict = check(head, one, two, last_line(2, True))
    assert verdict.ok and "All 2 " in verdict.statement and "the whole table" in verdict.statement
    assert "only part" in check(head, one, last_line(1, False)).statement
    assert checker.model_digest(MODEL) in verdict.statement
    verdict = check(head, one, two | {"primes": [["a"]]}, last_line(2, True))
    assert not verdict.ok and verdict.reason.startswith("row 2")
    for lines in [], [one], [one, last_line(2, True)], [one, one, last_line(2, True)], [last_line(0, True), one]:
        with pytest.raises(checker.Malformed):
            check(head, *lines)


ODD = [None, True, False, -1, 0, 1, 2, 10**30, 0.5, "", "x0", "1e9999", "split 0", [], [[]], [-1], {}, {"": {}}]


def fuzzed(rng, certificate):
    """The bytes of a certificate with one part replaced or removed, or with its text damaged."""
    text = json.dumps(certificate).encode()
    if rng.random() < 0.25:
        k = rng.randrange(len(text))
        return (
            text[:k] + rng.choice([b"", b"\n", b"\xff", b"-", b"[", b'"', b"e9"]) + text[k + rng.choice([0, 1, 999]) :]
        )
    slots, stack = [], [document := json.loads(text)]
    while stack:
        part = stack.pop()
        keys = [*part] if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else []
        slots += [(part, key) for key in keys]
        stack += [part[key] for key in keys]
    part, key = rng.choice(slots)
    part[key] = rng.choice(ODD)
    if rng.random() < 0.2:
        del part[key]
    return json.dumps(document).encode()


def test_damaged_files_never_crash_the_checker(write, seed=0, rounds=40):
    rng, codes = random.Random(seed), []
    for _ in range(rounds):
        _, certificate = true_certificate(rng)
        codes += [checker.main([str(write("damaged.json", fuzzed(rng, certificate)))]) for _ in range(15)]
    assert set(codes) == {0, 1, 2} and codes.count(2) > len(codes) / 2


def test_categories_that_look_like_a_comparison_are_still_categories():
    feature = {"name": "t", "values": ["<", "=", ">", "z"], "unseen": "refused", "missing": "refused"}
    model = {"format": "formalx/trees", "version": 1, "classes": ["y", "n"], "ties": "first", "base": [1, 0]}
    model |= {"features": [feature], "precision": "double", "softmax": False, "divisor": 1, "trees": []}
    claim = {"kind": "dominates", "winner": "y", "over": ["n"], "given": ["in", "t", ["<", "=", ">"]]}
    statement = {"model": model, "at": {"t": "="}, "claim": claim}
    assert checker.check(prover_for(statement, ["t"], Clock()).certificate([0], smallest=True)).ok
