"""Small random statements, and whether a certificate's statement is true by the definitions alone."""

import operator
from fractions import Fraction
from itertools import product

import networkx as nx

from formalx.models.networks import cases as networks
from tests import definitions
from tests.certificates import imported


def _law(rng, size, grain, precise):
    """Coarse numbers, so that zeros and ties are common."""
    cuts = sorted(rng.randint(0, grain) for _ in range(size - 1))
    counts = [high - low for low, high in zip([0, *cuts], [*cuts, grain], strict=True)]
    slack = [(0, 0) if precise else (rng.choice([0, 0, 1]), rng.choice([0, 0, 1])) for _ in counts]
    return [
        [f"{max(0, n - down)}/{grain}", f"{min(grain, n + up)}/{grain}"] if down or up else f"{n}/{grain}"
        for n, (down, up) in zip(counts, slack, strict=True)
    ]


def credal_statement(rng, most=4):
    classes, grain, precise = "abcd"[: rng.randint(2, 4)], rng.choice([2, 4, 6, 12, 12, 40]), rng.random() < 0.25
    features = {}
    for name in (f"f{i}" for i in range(rng.randint(1, most))):
        values = "uvw"[: rng.choice([1, 2, 2, 2, 2, 3, 3])]
        laws = {y: _law(rng, len(values), grain, precise) for y in classes}
        table = {value: {y: laws[y][k] for y in classes} for k, value in enumerate(values)}
        features[name] = rng.choice([*features.values()]) if features and rng.random() < 0.15 else table
    prior = _law(rng, len(classes), 4 * grain, precise) if rng.random() < 0.7 else [f"1/{len(classes)}"] * len(classes)
    model = {"format": "formalx/ncc", "version": 1, "prior": dict(zip(classes, prior, strict=True))}
    model["features"] = features
    at = {name: rng.choice([*table]) for name, table in features.items() if rng.random() < 0.9}
    return _with_claim(rng, model, at, definitions.Credal(model))


def network_statement(rng, most=4):
    model, at = networks.random_model(rng, rng.randint(1, most))
    return _with_claim(rng, model, at, definitions.Network(model))


def _with_claim(rng, model, at, credal):
    classes = credal.classes
    one, other = rng.sample(classes, 2)
    beaten = [y for y in classes if y != one and credal.dominates(at, one, y)]
    claim = {"kind": "prediction", "classes": sorted(credal.predict(at))}
    if rng.random() < 0.55:
        if beaten:
            claim = {"kind": "dominates", "winner": one, "over": rng.sample(beaten, rng.randint(1, len(beaten)))}
        elif not credal.dominates(at, other, one):
            claim = {"kind": "undecided", "classes": [one, other]}
    return {"model": model, "at": at, "claim": claim | ({"contrastive": True} if rng.random() < 0.35 else {})}


def _voting(rng, names):
    rules = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        unit = rng.choice([1, 1, 10**20])
        weights = [rng.randint(0, 4) * unit + rng.randint(0, 1) for _ in names]
        quota = sum(w for w in weights if rng.random() < 0.55) + rng.randint(0, 1)
        rules.append({"weights": weights, "quota": rng.choice([quota, f"{2 * quota - 1}/2"])})
    model = {"format": "formalx/voting", "version": 1, "players": names, "rules": rules}
    if rng.random() < 0.4:
        model["any_of"] = [rng.sample(range(len(rules)), rng.randint(1, len(rules))) for _ in range(rng.randint(1, 2))]
    return model


def _gates(rng, names):
    gates, monotone = [], rng.random() < 0.5

    def literal():
        return rng.randint(1, len(names) + len(gates)) * (1 if monotone else rng.choice([1, 1, -1]))

    for _ in range(rng.randint(1, 5)):
        op = rng.choice(["and", "or", "atleast"] + ([] if monotone else ["xor", "table"]))
        gate = {"op": op, "of": [literal() for _ in range(rng.choice([0, 1, *[2, 3] * 6]))]}
        if op == "atleast":
            gate["min"] = rng.randint(0, 3)
        if op == "table":
            gate["outputs"] = "".join(rng.choice("01") for _ in range(2 ** len(gate["of"])))
        gates.append(gate)
    model = {"format": "formalx/function", "version": 1, "variables": names, "gates": gates}
    model["output"] = (len(names) + len(gates)) * (1 if monotone else rng.choice([1, -1]))
    return model | ({"care": literal()} if rng.random() < 0.15 else {})


def _graph(rng, names):
    edges = {name: rng.choices("stuv", k=2) for name in names}
    return {
        "format": "formalx/graph",
        "version": 1,
        "directed": rng.random() < 0.5,
        "source": "s",
        "target": "t",
        "edges": edges,
    }


def variables_of(model):
    return next([*model[key]] for key in ("variables", "players", "edges") if key in model)


def function_statement(rng, most=4):
    names = [f"x{i}" for i in range(rng.randint(1, most))]
    model = rng.choices([_voting, _gates, _graph], [4, 6, 2])[0](rng, names)
    statement = {"model": model, "claim": {"kind": "value", "value": True}}
    if rng.random() < 0.5:
        statement["at"] = at = {name: rng.random() < 0.6 for name in names}
        statement["claim"]["value"] = value_of(model, at)
    if rng.random() < 0.3:
        statement["claim"]["contrastive"] = True
    return statement


def random_statement(rng, most=4):
    return rng.choices([credal_statement, function_statement, imported.statement, network_statement], [3, 3, 3, 2])[0](
        rng, most
    )


def random_formula(rng, domains, depth=2):
    if not depth or rng.random() < 0.3:
        name = rng.choice([*domains])
        return ["in", name, [value for value in domains[name] if rng.random() < 0.6]]
    parts = [random_formula(rng, domains, depth - 1) for _ in range(rng.randint(1, 3))]
    return rng.choice([["and", *parts], ["or", *parts], ["xor", *parts], ["atleast", 2, *parts], ["not", parts[0]]])


SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def marks_in(formula, marks=None):
    """For each feature, the numbers that a formula compares it with, after any other `marks`."""
    marks = {name: [*numbers] for name, numbers in (marks or {}).items()}
    if formula[0] in SIGNS:
        marks.setdefault(formula[1], []).append(float(formula[2]))
    for part in formula[1:] if formula[0] in ("and", "or", "xor", "not", "atleast") else ():
        marks = marks_in(part, marks) if isinstance(part, list) else marks
    return marks


def satisfied(formula, z):
    op, *parts = formula
    if op == "in":
        return z[parts[0]] in parts[1]
    if op in SIGNS:
        return z[parts[0]] != "?" and SIGNS[op](float(z[parts[0]]), float(parts[1]))
    count = sum(satisfied(part, z) for part in parts[op == "atleast" :])
    return {"and": count == len(parts), "or": count > 0, "xor": count % 2 == 1, "not": not count}.get(op, count >= 2)


def with_knowledge(rng, statement):
    """For a credal model or a network: perhaps another class that is denied, and something fixed and given."""
    model, at, claim = statement["model"], statement.get("at"), statement["claim"]
    if not at or not ("prior" in model or model["format"] == "formalx/network"):
        return statement
    credal = (definitions.Credal if "prior" in model else definitions.Network)(model)
    if rng.random() < 0.5:
        wanted = rng.choice([y for y in credal.classes if credal.predict(at) != {y}])
        claim = {"kind": "not", "classes": [wanted], "contrastive": rng.random() < 0.5}
    given = random_formula(rng, {name: credal.domains[name] for name in at})
    known = {
        "fixed": [name for name in at if rng.random() < 0.2],
        "given": given if satisfied(given, at) else ["not", given],
    }
    return statement | {"claim": claim | (known if rng.random() < 0.8 else {})}


def value_of(model, point, key="output"):
    if "edges" in model:
        graph = (nx.DiGraph if model["directed"] else nx.Graph)(
            ends for name, ends in model["edges"].items() if point[name]
        )
        graph.add_nodes_from("st")
        return nx.has_path(graph, "s", "t")
    if model["format"] == "formalx/voting":
        passed = [
            sum(Fraction(w) for name, w in zip(model["players"], rule["weights"], strict=True) if point[name])
            >= Fraction(rule["quota"])
            for rule in model["rules"]
        ]
        return any(all(passed[k] for k in group) for group in model.get("any_of") or [range(len(passed))])
    nodes = [None, *(point[name] for name in model["variables"])]
    for gate in model["gates"]:
        bits = [nodes[abs(x)] == (x > 0) for x in gate["of"]]
        if gate["op"] == "table":
            nodes.append(gate["outputs"][sum(bit << k for k, bit in enumerate(bits))] == "1")
        else:
            values = {"and": all(bits), "or": any(bits), "xor": sum(bits) % 2 == 1}
            nodes.append(values.get(gate["op"], sum(bits) >= gate.get("min", 0)))
    return nodes[abs(model[key])] == (model[key] > 0)


class Truth:
    """A statement's players and primes, and whether its claim holds at its observation."""

    def __init__(self, statement, marks=None):
        model, claim, at = statement["model"], statement["claim"], statement.get("at")
        if model["format"] in ("formalx/ncc", "formalx/network"):
            credal = (definitions.Credal if "prior" in model else definitions.Network)(model)
            self.domains, self.holds = credal.domains, lambda z: _credal_holds(credal, claim, z)
        elif model["format"] in imported.FORMATS:
            self.domains = imported.domains(
                model, at, claim.get("allowed"), marks_in(claim.get("given", ["and"]), marks)
            )
            self.holds = lambda z: imported.holds(model, claim, z)
        else:
            self.domains = dict.fromkeys(variables_of(model), (False, True))
            self.holds = lambda z: value_of(model, z) == claim["value"]
        self.possible = at is None or (self.holds(at) and satisfied(claim.get("given", ["and"]), at))
        if claim.keys() & {"fixed", "given"}:
            whole, fixed = self.holds, {name: at[name] for name in claim.get("fixed", ())}
            self.holds = lambda z: not satisfied(claim.get("given", ["and"]), z | fixed) or whole(z | fixed)
            at = {name: value for name, value in at.items() if name not in fixed}
        if at is None and not claim.get("contrastive"):
            self.players = [sign + name for name in self.domains for sign in ("", "~")]
            self.primes = definitions.literal_primes(
                self.domains, lambda s: self.holds({n: n in s for n in self.domains})
            )
            if "care" in model and model["format"] == "formalx/function":
                points = [dict(zip(self.domains, z, strict=True)) for z in product(*self.domains.values())]
                cared = [{n if z[n] else f"~{n}" for n in z} for z in points if value_of(model, z, "care")]
                self.primes = {prime for prime in self.primes if any(prime <= point for point in cared)}
        else:
            at = dict.fromkeys(self.domains, True) if at is None else at
            self.players, self.primes = [*at], definitions.forcing_primes(self.domains, at, self.holds)
            if claim.get("contrastive"):
                self.primes = definitions.blockers(self.players, self.primes)

    def mask(self, names):
        return sum(1 << self.players.index(name) for name in names)

    def qualifying(self, terms):
        """The primes that meet a certificate's terms, the cheapest first."""
        avoided, held = set(terms.get("without", ())), {terms["containing"]} if "containing" in terms else set()
        primes = (prime for prime in self.primes if held <= prime and not prime & avoided)
        return sorted(primes, key=lambda prime: (cost(prime, terms), sorted(prime)))

    def agrees(self, certificate):
        listed = [frozenset(prime) for prime in certificate["primes"]]
        if not self.possible or len(set(listed)) < len(listed) or not set(listed) <= self.primes:
            return False
        if certificate.get("complete") and set(listed) != self.primes:
            return False
        if not certificate.get("smallest"):
            return True
        best = self.qualifying(certificate)
        return listed[0] in best and cost(listed[0], certificate) == cost(best[0], certificate) if listed else not best


def _credal_holds(credal, claim, z):
    if claim["kind"] in ("prediction", "not"):
        return (credal.predict(z) == set(claim["classes"])) == (claim["kind"] == "prediction")
    if claim["kind"] == "dominates":
        return all(credal.dominates(z, claim["winner"], rival) for rival in claim["over"])
    one, other = claim["classes"]
    return not credal.dominates(z, one, other) and not credal.dominates(z, other, one)


def cost(prime, terms):
    return sum(Fraction(terms.get("costs", {}).get(name, 1)) for name in prime)


def true_answer(rng, truth):
    """The keys of a true certificate, other than its statement and proof."""
    answer, primes = {"complete": rng.random() < 0.35, "smallest": rng.random() < 0.6}, truth.qualifying({})
    if answer["smallest"] and truth.players:
        if rng.random() < 0.5:
            prices = rng.choice([[1, 2, 3], ["1/3", "1/2", 1], [10**15, 10**15 + 1, 2 * 10**15]])
            answer["costs"] = {name: rng.choice(prices) for name in truth.players}
        if rng.random() < 0.25:
            answer["without"] = [rng.choice(truth.players)]
        if rng.random() < 0.3:
            answer["containing"] = rng.choice(truth.players)
    first = truth.qualifying(answer)[:1]
    others = [prime for prime in primes if prime not in first and (answer["complete"] or rng.random() < 0.3)]
    if not first and primes:
        answer["complete"], others = False, []
    return answer | {"primes": [sorted(prime) for prime in first + others]}


def certify(prover, truth, answer):
    costs = answer.get("costs")
    return prover.certificate(
        [truth.mask(prime) for prime in answer["primes"]],
        complete=answer["complete"],
        smallest=answer["smallest"],
        costs=None if costs is None else [Fraction(costs.get(name, 1)) for name in truth.players],
        without=truth.mask(answer.get("without", ())),
        containing=truth.players.index(answer["containing"]) if "containing" in answer else None,
    )
