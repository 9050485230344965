"""The prover against the definitions: every true statement gets a certificate, and every false one is refuted."""

import json
import random
import re
from fractions import Fraction
from itertools import combinations

import pytest

from formalx import checker
from formalx.core.clock import Clock
from formalx.errors import Timeout, Unsupported
from formalx.games.masks import pack
from formalx.verifier.proving import Refuted, prover_for, repeats
from tests import definitions
from tests.certificates.statements import Truth, certify, random_statement, true_answer
from tests.support import document, ratio_document


def case(seed, most=5):
    rng = random.Random(seed)
    truth = Truth(statement := random_statement(rng, most))
    rng.shuffle(truth.players)
    return rng, statement, truth, prover_for(statement, truth.players, Clock())


def altered(rng, truth, primes):
    primes, stranger = [*primes], [name for name in truth.players if rng.random() < 0.4]
    others = [sorted(prime) for prime in truth.qualifying({})] or [stranger]
    primes.insert(rng.randint(0, len(primes)), rng.choice([stranger, rng.choice(others)]))
    for _ in range(min(len(primes), rng.randint(0, 2))):
        primes.pop(rng.randrange(len(primes)))
    return primes


@pytest.mark.parametrize("batch", range(4))
def test_true_answers_are_certified_and_false_ones_refuted(batch):
    refuted = 0
    for seed in range(100 * batch, 100 * batch + 100):
        rng, _, truth, prover = case(seed)
        for _ in range(3):
            answer = true_answer(rng, truth)
            certificate = json.loads(json.dumps(certify(prover, truth, answer)))
            assert truth.agrees(certificate) and checker.check(certificate).ok, seed
            answer["primes"] = altered(rng, truth, answer["primes"])
            if not answer["primes"] and answer.keys() & {"without", "containing"}:
                answer["complete"] = False
            if truth.agrees(answer):
                assert checker.check(certify(prover, truth, answer)).ok, seed
            else:
                refuted += 1
                with pytest.raises(Refuted, match=r"\{.*\}"):
                    certify(prover, truth, answer)
    assert refuted > 100


def test_wins_flaws_and_counterexamples_follow_the_definition():
    for seed in range(120):
        _, statement, truth, prover = case(seed, most=3)
        literals = len(truth.players) > len(truth.domains)
        for names in definitions.powerset(truth.players):
            mask = truth.mask(names)
            assert (prover.flaw(mask) is None) == (names in truth.primes), seed
            if "care" not in statement["model"] and not any(f"~{name}" in names for name in names):
                assert prover.wins(mask) == any(prime <= names for prime in truth.primes), seed
            point = prover.counterexample(mask)
            if not statement["claim"].get("contrastive"):
                assert (point is None) == prover.wins(mask)
            if point is not None:
                z = {name: {"true": True, "false": False}.get(value, value) for name, value in point.items()}
                assert not truth.holds(z) and not prover.holds(point) and not prover.holds(z)
                seen = {n.lstrip("~"): n[0] != "~" for n in names} if literals else statement.get("at", {})
                assert all(z[name.lstrip("~")] == seen.get(name.lstrip("~"), True) for name in names)


@pytest.mark.parametrize("held", [8, repeats.HELD_BYTES])
def test_whole_lists_pass_exactly_when_they_are_right(held, monkeypatch):
    monkeypatch.setattr(repeats, "HELD_BYTES", held)
    methods = set()
    for seed in range(250):
        rng, _, truth, prover = case(seed)
        right = [sorted(prime) for prime in truth.qualifying({})]
        for primes in right, altered(rng, truth, right):
            blocks = [pack([truth.mask(prime)], len(truth.players)) for prime in primes]
            try:
                method, count = prover.check_whole(blocks)
            except Unsupported:
                break
            except Refuted as error:
                assert not truth.agrees({"primes": primes, "complete": True}) and "{" in str(error), seed
            else:
                assert truth.agrees({"primes": primes, "complete": True}) and count == len(right), seed
                methods.add(method)
    assert methods == {"sum over ranges", "gates and diagram count", "diagram"}


def rivals(seed, width):
    """Four classes with narrow intervals, and the observation at which the prediction has two or three."""
    rng = random.Random(seed)
    while True:
        features = {}
        for i in range(width):
            on = {y: rng.randint(20, 75) for y in "abcd"} | {"d": rng.randint(15, 40)}
            features[f"f{i}"] = {
                "on": {y: [f"{n}/100", f"{n + 15}/100"] for y, n in on.items()},
                "off": {y: [f"{85 - n}/100", f"{100 - n}/100"] for y, n in on.items()},
            }
        model = document(dict.fromkeys("abc", "8/25") | {"d": "1/25"}, features)
        if len(classes := definitions.Credal(model).predict(at := dict.fromkeys(features, "on"))) in (2, 3):
            return {"model": model, "at": at, "claim": {"kind": "prediction", "classes": sorted(classes)}}


def test_predictions_of_several_classes_need_and_get_every_kind_of_step():
    rng, words = random.Random(0), set()
    for seed in range(30):
        statement = rivals(seed // 2, 6)
        statement["claim"]["contrastive"] = seed % 2 == 1
        truth = Truth(statement)
        prover = prover_for(statement, truth.players, Clock())
        for _ in range(5):
            certificate = certify(prover, truth, true_answer(rng, truth))
            assert checker.check(certificate).ok, seed
            words |= {step.split()[0] for step in certificate["proof"]["steps"]}
    assert words == {"branch", "listed", "loses", "spare", "cases", "bound", "fails", "split", "mix"}


def pair(gains, need):
    model = ratio_document(gains, need)
    claim = {"kind": "dominates", "winner": "a", "over": ["b"]}
    statement = {"model": model, "at": dict.fromkeys(model["features"], "on"), "claim": claim}
    return prover_for(statement, [*model["features"]], Clock())


def choices(width, size):
    return [sum(1 << i for i in chosen) for chosen in combinations(range(width), size)]


@pytest.mark.parametrize(("excess", "size"), [(0, 7), (Fraction(1, 10**40), 8)])
def test_symmetric_players_at_a_tie_and_very_near_one(excess, size, monkeypatch):
    monkeypatch.setattr(repeats, "HELD_BYTES", 4096)
    prover, primes = pair([3] * 14, 3**7 + excess), choices(14, size)
    assert prover.check_whole([pack(primes, 14)]) == ("sum over ranges", len(primes))
    assert checker.check(prover.certificate(primes, complete=True)).ok
    assert checker.check(prover.certificate(primes[:1], smallest=True, costs=[10**15 + i for i in range(14)])).ok
    for wrong, why in (primes[1:], "lacks the prime {f0, f1,"), (primes[1:] + primes[-1:], "twice"):
        with pytest.raises(Refuted, match=re.escape(why)):
            prover.check_whole([pack(wrong, 14)])
    with pytest.raises(Refuted, match="no prime"):
        prover.check_whole([pack(choices(14, 15 - size), 14)])


def test_lists_over_more_than_one_word():
    names, primes = [f"x{i}" for i in range(70)], choices(70, 2)
    model = {"format": "formalx/function", "version": 1, "variables": names, "output": 71}
    model["gates"] = [{"op": "atleast", "min": 2, "of": [*range(1, 71)]}]
    gates = prover_for({"model": model, "claim": {"kind": "value", "value": True}}, names, Clock())
    assert gates.count() == len(primes)
    for prover in gates, pair([2] * 70, 3):
        assert prover.check_whole([pack(primes, 70)])[1] == len(primes)
        with pytest.raises(Refuted, match=r"lacks the prime \{.68, .69\}"):
            prover.check_whole([pack(primes[:-1], 70)])


def test_a_false_claim_is_refuted():
    with pytest.raises(Refuted, match="false at the observation"):
        pair([2, 2], 5).certificate([], complete=True)


def test_a_hopeless_proof_is_given_up_and_a_deadline_is_heard(monkeypatch):
    names, clock = [f"x{i}" for i in range(40)], Clock()
    model = {"format": "formalx/voting", "version": 1, "players": names}
    model["rules"] = [
        {"weights": [2 * random.Random(i).randrange(10**9) for i in range(39)] + [1], "quota": 2 * 10**10}
    ]
    prover = prover_for({"model": model, "claim": {"kind": "value", "value": True}}, names, clock)
    monkeypatch.setattr(checker, "WORK", 10**6)
    with pytest.raises(Unsupported):
        prover.certificate([], smallest=True, containing=39)
    clock.expire()
    with pytest.raises(Timeout):
        prover.certificate([], smallest=True, containing=39)
