"""Random questions, asked as a user would, and whether all that an answer prints is true by the definitions."""

import json
import math
import re
from itertools import product

import pandas as pd

import formalx as fx
from formalx.formats.case import read_stored
from tests import definitions
from tests.certificates import imported, statements
from tests.certificates.statements import SIGNS, Truth, satisfied


def _formula(rng, features, depth=2):
    """As a certificate has it, and as a user types it. `features` maps a name to its categories, or to None."""
    if not depth or rng.random() < 0.35:
        if features[name := rng.choice([*features])] is None:
            sign, number = rng.choice([*SIGNS]), str(rng.randint(-8, 8) / 4)
            return [sign, name, number], f"{name} {sign} {number}"
        atom = ["in", name, [value := rng.choice(features[name])]]
        return (atom, f"{name} = {value}") if rng.random() < 0.5 else (["not", atom], f"{name} != {value}")
    (one, first), (other, second) = (_formula(rng, features, depth - 1) for _ in range(2))
    op, sign = rng.choice([("and", "&"), ("or", "|"), ("xor", "^"), ("or", "->")])
    return [op, ["not", one] if sign == "->" else one, other], f"({first}) {sign} ({second})"


def question(rng, kinds=("trees", "additive", "network", "ncc"), constrained=0.6):
    """A true statement, and the keywords that ask for its constraints."""
    while True:
        make = rng.choice([imported.statement] * 2 + [statements.network_statement, statements.credal_statement])
        model, at, claim = (statement := make(rng, 3)).values()
        claim.pop("contrastive", None)
        if not at or not model["format"].endswith(kinds):
            continue
        if "ties" in model:
            features = {feature["name"]: feature.get("values") for feature in model["features"]}
        else:
            domains = (definitions.Credal if "prior" in model else definitions.Network)(model).domains
            features = {name: domains[name] for name in at}
        known, parts = {}, []
        for name, own in claim.get("allowed", {}).items():
            known["allowed"] = {name: tuple(map(float, own["range"])) if "range" in own else own["values"]}
        if rng.random() < constrained:
            known["fixed"] = claim["fixed"] = [name for name in at if rng.random() < 0.2]
            if "ties" not in model and rng.random() < 0.5:
                name = rng.choice([*at])
                values = [value for value in features[name] if rng.random() < 0.6]
                known["allowed"], parts = {name: values}, [["in", name, [*values, at[name]]]]
            formula, text = _formula(rng, features)
            if rng.random() < 0.6 and satisfied(formula, at) and not (claim["kind"] == "not" and "terms" in model):
                known["given"], parts = text, [*parts, formula]
            claim["given"] = ["and", *parts]
        truth = Truth(statement)
        if truth.possible and (truth.primes != {frozenset()} or rng.random() < 0.05):
            return statement, known


def game_of(statement, known, model=None):
    claim, model = statement["claim"], model or read_stored(statement["model"], "the model", "")
    at = statement["at"]
    if claim["kind"] == "undecided":
        return model.why_undecided(at, *claim["classes"], **known)
    if claim["kind"] == "not":
        return model.why_not(at, claim["classes"][0], **known)
    return model.why(at, claim.get("winner"), claim.get("over"), **known)


def rows_for(rng, statement):
    """A table of points in and out of the domain."""
    domains = Truth(statement | {"claim": statement["claim"] | {"allowed": {}}}).domains
    rows = [{name: rng.choice([*domains[name], statement["at"][name]]) for name in statement["at"]} for _ in range(30)]
    return [statement["at"], *rows]


def _predicted(model, z):
    if "ties" in model:
        return [imported.winner(model, z)]
    return sorted((definitions.Credal if "prior" in model else definitions.Network)(model).predict(z))


def _number(text):
    try:
        return float(text)
    except ValueError:
        return text


class Judge:
    def __init__(self, statement, known):
        self.statement, self.known, self.truth = statement, known, Truth(statement)
        self.model, self.at, self.claim = statement.values()
        self.features = {feature["name"]: feature for feature in self.model["features"]} if "ties" in self.model else {}

    def inside(self, name, text):
        """Whether a value is in the domain."""
        if _number(text) == _number(self.at[name]):
            return True
        if name in self.claim.get("fixed", ()):
            return False
        if not self.features:
            return text in self.known.get("allowed", {}).get(name, self.truth.domains[name])
        feature, allowed = self.features[name], self.claim.get("allowed", {}).get(name)
        singles = (
            allowed["values"] if allowed else [*feature.get("values", ()), *["?"] * (feature["missing"] == "possible")]
        )
        if _number(text) in map(_number, singles) or "cuts" not in feature or text == "?":
            return _number(text) in map(_number, singles)
        low, high, whole = imported.span(self.model, feature, self.at[name], allowed)
        return low <= float(text) <= high and (not whole or float(text).is_integer())

    def assumes(self, fields):
        """Whether the JSON has every range, whole number and gap that the claim rests on."""
        ranges, whole = {}, []
        for name, feature in self.features.items():
            if "cuts" in feature and name not in self.claim.get("fixed", ()):
                low, high, is_whole = imported.span(
                    self.model, feature, self.at[name], self.claim.get("allowed", {}).get(name)
                )
                low, high = (math.ceil(low), math.floor(high)) if is_whole else (low, high)
                whole += [name] * (is_whole and low <= high)
                ends = [None if end in feature["accepts"] and low < high else end for end in (low, high)]
                ranges |= {name: ends} if low <= high and ends != [None, None] else {}
        absent = [name for name in self.truth.domains if name not in self.at and name != self.model.get("target")]
        return (fields.get("ranges", {}), fields.get("whole", []), sorted(fields["missing"])) == (
            ranges,
            whole,
            sorted(absent),
        )

    def change(self, members, row):
        z = self.at | row["changes"]
        changed = {name for name, text in row["changes"].items() if _number(text) != _number(self.at[name])}
        true = changed == {*members} == {*row["changes"]} and all(self.inside(name, z[name]) for name in z)
        return true and not self.truth.holds(z) and row["prediction"] == _predicted(self.model, z)

    def rule(self, members, rule, covers, rows):
        """Sound, widest, and with the right count of rows."""

        def meets(name, text):
            part, number = rule.get(name), _number(text)
            if part is None or number in map(_number, part["values"]):
                return True
            low, high = part["range"] or (1, 0)
            ranged = isinstance(number, float) and (low is None or low <= number) and (high is None or number <= high)
            return ranged and (number.is_integer() or not part.get("whole"))

        ends = {name: [end for end in part["range"] or () if end is not None] for name, part in rule.items()}
        truth = Truth(self.statement, ends)
        sides = {name: [text for text in truth.domains[name] if self.inside(name, text)] for name in self.at}
        failing = [z for own in product(*sides.values()) if not truth.holds(z := dict(zip(sides, own, strict=True)))]
        outside = [{name: z[name] for name in z if not meets(name, z[name])} for z in failing]
        if [*rule] != members or not all(outside) or not all(meets(name, self.at[name]) for name in rule):
            return False
        for name, part in rule.items():
            beside = [
                math.nextafter(end, way)
                for end, way in zip(part["range"] or (), (-math.inf, math.inf), strict=False)
                if end is not None
            ]
            beside += [way(end) for end in beside for way in (math.floor, math.ceil)] * bool(part.get("whole"))
            for text in (text for text in sides[name] if not meets(name, text)):
                if (isinstance(_number(text), str) or _number(text) in beside) and {name: text} not in outside:
                    return False
        given = self.claim.get("given", ["and"])
        met = [z for z in rows if satisfied(given, z) and all(self.inside(n, z[n]) and meets(n, z[n]) for n in z)]
        return covers == len(met)

    def primes(self, sets, contrastive, what):
        truth = Truth(self.statement | {"claim": self.claim | {"contrastive": True}}) if contrastive else self.truth
        return truth.agrees({"primes": sets, "complete": what == "all" or not sets, "smallest": what == "smallest"})


def asked(statement, known, rows, contrastive, verify):
    """The answer, and what it prints, as JSON."""
    game = game_of(statement, known)
    if contrastive:
        answer = fx.explain(game.dual(), "all", verify=verify, progress=False)
    else:
        answer = fx.explain(game, rule=True, data=pd.DataFrame(rows), verify=verify, progress=False)
    lines = [line for line in repr(answer).partition("\n\nVerification")[0].splitlines() if line.startswith("  {")]
    fields = {key: value for key, value in answer.fields().items() if key not in ("verification", "engine")}
    return answer, json.dumps([answer.rows, fields, lines])


def is_true(statement, known, rows, contrastive, printed):
    (found, fields, lines), judge = json.loads(printed), Judge(statement, known)
    sets = [row["explanation"] for row in found]
    in_text = [re.findall(r"(\w+) = ([^,}]+)", line.partition("}")[0]) for line in lines]
    true = [[(name, _number(value)) for name, value in own] for own in in_text] == [
        [(name, _number(judge.at[name])) for name in names] for names in sets
    ]
    true &= fields["prediction"] == _predicted(judge.model, judge.at) and judge.assumes(fields)
    true &= {name: _number(value) for name, value in fields["observation"].items()} == {
        name: _number(value) for name, value in judge.at.items()
    }
    if not true or not judge.primes(sets, contrastive, "all" if contrastive else "smallest"):
        return False
    if contrastive:
        return all(map(judge.change, sets, found))
    return judge.rule(sets[0], fields["rule"], fields["covers"], rows) and fields["of"] == len(rows)
