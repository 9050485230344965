"""Mutate true certificates, and let the definitions judge each: `python -m tests.certificates.attack [TRIALS]`."""

import json
import random
import sys
from collections import Counter
from fractions import Fraction

from formalx import checker
from formalx.core.clock import Clock
from formalx.verifier.proving import prover_for
from tests import definitions
from tests.certificates import imported
from tests.certificates.statements import (
    Truth,
    certify,
    random_formula,
    random_statement,
    true_answer,
    variables_of,
    with_knowledge,
)

WORDS = ["branch", "listed", "loses", "spare", "cases", "bound", "fails", "split", "mix", "settled", "cut", "apart"]
WORDS += ["barred", "inside", "charged"]


def true_certificate(rng):
    statement = random_statement(rng)
    truth = Truth(statement := with_knowledge(rng, statement) if rng.random() < 0.4 else statement)
    return truth, certify(prover_for(statement, truth.players, Clock()), truth, true_answer(rng, truth))


def _probabilities(rng, model):
    """Widen or narrow an interval, or move some mass between two outcomes."""
    if model["format"] == "formalx/network":
        law = rng.choice(rng.choice([*model["variables"].values()])["table"])["p"]
        cells = [(law, k) for k in range(len(law))]
    else:
        feature, y = rng.choice([*model["features"].values()]), rng.choice([*model["prior"]])
        own = rng.random() < 0.7
        cells = [(row, y) for row in feature.values()] if own else [(model["prior"], c) for c in model["prior"]]
    step, sides = Fraction(rng.choice([-1, 1]), rng.choice([2, 4, 6, 12, 10**20])), rng.choice([[0], [1], [0, 1]])
    for (row, key), sign in zip(rng.sample(cells, min(2, len(cells))), (1, -1), strict=False):
        bounds = [*map(Fraction, row[key] if isinstance(row[key], list) else [row[key]] * 2)]
        row[key] = [str(min(1, max(0, b + sign * step * (side in sides)))) for side, b in enumerate(bounds)]


def _model(rng, certificate, players):
    model = certificate["model"]
    if "prior" in model or model["format"] == "formalx/network":
        _probabilities(rng, model)
    elif "ties" in model:
        imported.mutate(rng, model, certificate["claim"])
    elif "edges" in model:
        rng.choice([*model["edges"].values()])[rng.randrange(2)] = rng.choice("stuv")
        model["directed"] ^= rng.random() < 0.3
    elif "rules" in model:
        rule, change = rng.choice(model["rules"]), rng.choice([-1, 1]) * rng.choice([1, 1, 2, 10**20])
        if rng.random() < 0.5:
            rule["quota"] = str(Fraction(rule["quota"]) + change)
        else:
            rule["weights"][i] = max(0, rule["weights"][i := rng.randrange(len(rule["weights"]))] + change)
    else:
        gate, way = rng.choice(model["gates"]), rng.randrange(4)
        if way == 0 and gate["of"]:
            gate["of"][rng.randrange(len(gate["of"]))] = rng.choice([-1, 1]) * rng.randint(1, len(model["variables"]))
        elif way == 1:
            model[rng.choice(["output", "care"])] = rng.choice([-1, 1]) * rng.randint(1, abs(model["output"]))
        elif gate["op"] == "table":
            gate["outputs"] = "".join(rng.choice([bit, bit, "0", "1"]) for bit in gate["outputs"])
        elif gate["op"] == "atleast":
            gate["min"] += rng.choice([-1, 1])
        else:
            gate["op"] = rng.choice(["and", "or", "xor"])


def _credal(model):
    return (definitions.Credal if "prior" in model else definitions.Network)(model)


def _classes(model):
    return (
        _credal(model).classes if "prior" in model or model["format"] == "formalx/network" else model.get("classes", [])
    )


def _observation(rng, certificate, players):
    model, at = certificate["model"], certificate.get("at")
    if "prior" in model or model["format"] == "formalx/network":
        name, values = rng.choice([*_credal(model).domains.items()])
        at[name] = rng.choice(values)
        if rng.random() < 0.2:
            del at[name]
    elif "ties" in model:
        name = rng.choice([*at])
        at[name] = rng.choice(imported.domains(model, at)[name])
    elif at is None:
        certificate["at"] = {name: rng.random() < 0.8 for name in variables_of(model)}
    elif rng.random() < 0.2:
        del certificate["at"]
    else:
        at[rng.choice([*at])] ^= True


def _claim(rng, certificate, players):
    claim, classes = certificate["claim"], _classes(certificate["model"])
    if "given" in claim and certificate["at"] and rng.random() < 0.6:
        other = random_formula(rng, {name: _credal(certificate["model"]).domains[name] for name in certificate["at"]})
        claim["given"] = rng.choice([other, ["or", claim["given"], other], ["and"]])
    elif rng.random() < 0.3:
        claim["contrastive"] = not claim.get("contrastive")
    elif not classes:
        claim["value"] ^= True
    else:
        one, *others = rng.sample(classes, rng.randint(2, len(classes)))
        certificate["claim"] = {"contrastive": claim.get("contrastive", False)} | rng.choice(
            [
                {"kind": "prediction", "classes": rng.choice([[one], others, [one, *others]])},
                {"kind": "dominates", "winner": claim.get("winner", one), "over": others},
                {"kind": "undecided", "classes": [one, others[0]]},
            ]
        )


def _primes(rng, certificate, players):
    primes, way = certificate["primes"], rng.randrange(5)
    if not primes or way == 0:
        primes.insert(rng.randint(0, len(primes)), [name for name in players if rng.random() < 0.4])
    elif way == 1:
        primes.pop(rng.randrange(len(primes)))
    elif way == 2:
        rng.shuffle(primes)
    elif players:
        k = rng.randrange(len(primes))
        primes[k] = sorted(set(primes[k]) ^ {rng.choice(players) for _ in range(way - 2)})


def _terms(rng, certificate, players):
    way = rng.choice(["complete", "smallest", "costs", "without", "containing"])
    if way == "complete" or not players:
        certificate["complete"] = True
        return
    certificate["smallest"], name = True, rng.choice(players)
    if way == "costs":
        certificate.setdefault("costs", {})[name] = rng.choice([1, 2, 5, "1/7", 10**15, 10**15 - 1])
    elif way != "smallest" and certificate.pop(way, None) is None:
        certificate[way] = [name] if way == "without" else name


def _proof(rng, certificate, players):
    proof, way = certificate["proof"], rng.randrange(7)
    if "order" in proof:
        rng.shuffle(proof["order"])
        if way < 2:
            certificate["proof"] = {"points": [[way] * len(proof["order"])], "steps": ["settled", "fails 0"]}
        return
    steps, points = proof["steps"], proof["points"]
    k, fresh = rng.randrange(len(steps) + 1), " ".join([rng.choice(WORDS), *rng.choices("00112", k=rng.randint(0, 4))])
    if way == 0 and points and points[0]:
        rng.choice(points)[rng.randrange(len(points[0]))] = rng.randrange(2)
    elif way == 1:
        del steps[k : k + rng.randint(1, 3)]
    elif way == 2:
        steps[k : k + rng.randint(0, 3)] = [fresh]
    elif way == 3:
        steps[k : k + 2] = steps[k : k + 2][::-1]
    elif way == 4 and "gates" in certificate["model"]:
        certificate["proof"] = {"order": [*range(len(certificate["model"]["variables"]))]}
    elif k < len(steps) and len(words := steps[k].split()) > 1:
        words[rng.randrange(1, len(words))] = str(rng.randrange(4))
        steps[k] = " ".join(words)


def mutant(rng, certificate, players):
    changed = json.loads(json.dumps(certificate))  # twin features share their tables until now
    for mutate in rng.choices(
        [_model, _observation, _claim, _primes, _terms, _proof], [4, 2, 2, 3, 3, 3], k=rng.choice([1, 1, 2, 3])
    ):
        mutate(rng, changed, players)
    return changed


def attack(trials, seed=0):
    """How many mutants were true or false, and passed or were refused; and the false ones that passed.

    A mutant that is no certificate at all is counted, but is no trial.
    """
    rng, tally, escaped = random.Random(seed), Counter(), []
    while left := trials - tally.total() + tally["malformed"]:
        truth, certificate = true_certificate(rng)
        certificate = json.loads(json.dumps(certificate))
        for _ in range(min(20, left)):
            while (changed := mutant(rng, certificate, truth.players)) == certificate:
                pass
            try:
                passed = checker.check(changed).ok
            except checker.Malformed:
                tally["malformed"] += 1
                continue
            same = all(changed.get(key) == certificate.get(key) for key in ("model", "at", "claim"))
            true = (truth if same else Truth(changed)).agrees(changed)
            tally[f"{'true' if true else 'false'}, {'passed' if passed else 'refused'}"] += 1
            escaped += [changed] if passed and not true else []
    return tally, escaped


if __name__ == "__main__":
    tally, escaped = attack(int(sys.argv[1]) if sys.argv[1:] else 100_000)
    for outcome in ("false, passed", "false, refused", "true, passed", "true, refused", "malformed"):
        print(f"{outcome}: {tally[outcome]:,}")
    sys.exit(json.dumps(escaped[0]) if escaped else 0)
