"""Plant single faults in the source, one per process: `python -m tests.verifier.mutate [FAULTS]`.

Faults are drawn until so many have changed an answer. The definitions judge what was printed, and each wrong answer
is asked for again with `verify=True`. It needs `fork`.
"""

import ast
import importlib
import json
import os
import random
import resource
import signal
import sys
import warnings
from collections import Counter
from importlib.machinery import SourceFileLoader
from itertools import product
from pathlib import Path

from tests import definitions
from tests.certificates.statements import Truth, credal_statement, random_statement, true_answer

PACKAGE = Path(__file__).resolve().parents[2] / "formalx"
PARTS = {
    "compiling": {
        "games/circuit.py games/gates.py games/threshold.py games/conditions.py functions/games.py": "auto sat",
        "models/credal/conditions.py models/credal/claims.py models/credal/intervals.py": "auto sat",
        "models/credal/model.py models/boolean/voting.py classifiers/claims.py": "auto sat",
    },
    "engines": {
        "engines/closed/*.py": "closed",
        "engines/branching/engine.py engines/branching/rows.py": "branch",
        "engines/diagram/build.py engines/diagram/family.py engines/diagram/graph.py": "diagram",
        "engines/exhaustive.py": "exhaustive",
        "engines/base.py engines/encoded/e*.py solvers/program.py solvers/conditions.py": "sat",
        "oracles/adversary.py games/oracle.py solvers/backend.py solvers/sat.py": "sat",
        "solvers/cpsat.py": "milp",
    },
    "tables": {
        "models/credal/batch.py classifiers/rows.py classifiers/lattice.py classifiers/coding.py games/masks.py": ""
    },
}
"""Files, and the engines that are asked when one of them has the fault."""

FLIPS = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq}
SECONDS, MOST_VERIFIED = 12, 12


def changes(node):
    """Each fault that this node can take: its kind, and the node in its place."""
    if isinstance(node, ast.Compare) and type(node.ops[0]) in FLIPS:
        yield (
            "flipped comparison",
            ast.Compare(node.left, [FLIPS[type(node.ops[0])](), *node.ops[1:]], node.comparators),
        )
    if isinstance(node, ast.Constant) and type(node.value) is int and node.value < 10:
        yield from (("off by one", ast.Constant(node.value + step)) for step in (1, -1))
    if isinstance(node, ast.BinOp):
        yield from (("dropped term", side) for side in (node.left, node.right))
    if isinstance(node, ast.BoolOp):
        yield from (("dropped term", value) for value in (node.values[0], node.values[-1]))
    if isinstance(node, ast.UnaryOp):
        yield "dropped term", node.operand


def sites(tree):
    """The faults inside function bodies, in a fixed order."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    nodes = dict.fromkeys(node for function in functions for line in function.body for node in ast.walk(line))
    return [(node, *change) for node in nodes for change in changes(node)]


def plant(path, number):
    real = SourceFileLoader.get_code

    def get_code(loader, name):
        if loader.path != str(path):
            return real(loader, name)
        old, _, new = sites(tree := ast.parse(path.read_text()))[number]

        class Swap(ast.NodeTransformer):
            def visit(self, node):
                return new if node is old else self.generic_visit(node)

        return compile(ast.fix_missing_locations(Swap().visit(tree)), path, "exec")

    SourceFileLoader.get_code = get_code
    for name in [name for name in sys.modules if name.partition(".")[0] == "formalx"]:
        del sys.modules[name]  # or one that is loaded already would keep its true code


def loaded(model):
    from formalx.formats.case import read_stored
    from formalx.functions.function import BooleanFunction
    from formalx.games.gates import Gates

    if "gates" not in model:
        return read_stored(model, "the model", model["format"])
    gates = Gates(len(model["variables"]))
    gates.written = model["gates"]
    return BooleanFunction.from_gates(model["variables"], gates, model["output"], "function")


def game_of(statement):
    model, claim, at = loaded(statement["model"]), statement["claim"], statement.get("at")
    if claim["kind"] == "undecided":
        game = model.why_undecided(at, *claim["classes"])
    elif claim["kind"] == "dominates":
        game = model.why(at, claim["winner"], claim["over"])
    else:
        game = model if at is None else model.why(at)
    return game.dual() if claim.get("contrastive") else game


def one_game(statement, truth, terms, what, engine, verify):
    """Whether the answer is right, and whether it is reported as verified."""
    import formalx as fx

    terms = terms if what == "smallest" else {}
    result = fx.explain(game_of(statement), what, **terms, engine=engine, verify=verify, progress=False)
    if what == "count":
        return result.count == len(truth.primes), result.ok
    primes = [row.get("prime", row.get("explanation")) for row in result.rows]
    claim = statement["claim"]
    predicted = claim["kind"] != "prediction" or sorted(result.prediction) == claim["classes"]
    return predicted and truth.agrees(
        {"primes": primes, "complete": what == "all", "smallest": what != "all"} | terms
    ), result.ok


def one_table(model, rows, truths, verify):
    import pandas as pd

    import formalx as fx

    result = fx.explain_table(loaded(model), pd.DataFrame(rows), verify=verify, progress=False)
    wrong = [
        row
        for row, x, (prediction, truth) in zip(result.rows, rows, truths, strict=True)
        if sorted(row["prediction"]) != prediction
        or not row["values"].items() <= x.items()
        or not truth.agrees({"primes": [row["explanation"]], "smallest": True})
    ]
    return not wrong, any(row.get("verification") == "verified" for row in wrong)


def games(count):
    rng = random.Random(0)
    while count:
        truth = Truth(statement := random_statement(rng, 5))
        if truth.possible and "care" not in statement["model"] and (len(truth.primes) > 1 or rng.random() < 0.1):
            terms = {k: v for k, v in true_answer(rng, truth).items() if k in ("costs", "without", "containing")}
            count -= 1
            yield statement, truth, terms if "at" in statement else {}


def tables(count):
    rng = random.Random(0)
    while count:
        credal = definitions.Credal(model := credal_statement(rng, 4)["model"])
        positive = all(low for table in credal.tables.values() for low, _ in table.values())
        if len(credal.domains) > 2 and (count < 4 or (len(credal.classes) == 2 and positive)):
            points = [*product(*([*values, None] for values in credal.domains.values()))]
            rows = [dict(zip(credal.domains, point, strict=True)) for point in rng.sample(points, min(16, len(points)))]
            truths = []
            for x in ({name: value for name, value in row.items() if value} for row in rows):
                claim = {"kind": "prediction", "classes": sorted(credal.predict(x))}
                truths.append((claim["classes"], Truth({"model": model, "at": x, "claim": claim})))
            count -= 1
            yield model, rows, truths


def work(jobs, report):
    """Writes a letter for each wrong answer: c if it was caught, and V if it was reported as verified."""
    left = MOST_VERIFIED
    for job, *arguments in jobs:
        try:
            if left and not job(*arguments, False)[0]:
                left -= 1
                report("w")
                right, verified = job(*arguments, True)
                report("V" if verified and not right else "c")
        except Exception:  # a refusal or a crash is no answer
            continue


def trial(jobs, path=None, number=0):
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            signal.alarm(SECONDS if path else 0)
            resource.setrlimit(resource.RLIMIT_AS, (4 << 30,) * 2)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            warnings.simplefilter("ignore")
            if path:
                plant(path, number)
            work(jobs, lambda letter: os.write(writer, letter.encode()))
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as letters:
        found = letters.read()
    os.waitpid(child, 0)
    return found


def faults():
    """Each fault with its jobs, the parts taking turns."""
    some, whole, by_part = [*games(70)], [(one_table, *table) for table in tables(12)], []
    for part, groups in PARTS.items():
        found = []
        for patterns, engines in groups.items():
            asked = product(some, ["smallest", "all", "count"], engines.split())
            jobs = [(one_game, *case, what, engine) for case, what, engine in asked] or whole
            assert not trial(jobs), f"an answer is wrong with no fault planted, on {engines or 'a table'}"
            for path in (path for pattern in patterns.split() for path in sorted(PACKAGE.glob(pattern))):
                found += [(part, jobs, path, *site) for site in enumerate(sites(ast.parse(path.read_text())))]
        by_part.append(random.Random(0).sample(found, len(found)))
    return (found[turn] for turn in range(max(map(len, by_part))) for found in by_part if turn < len(found))


def main(wanted):
    for library in "pandas", "ortools.sat.python.cp_model", "pysat.solvers", "pysat.examples.rc2", "oxidd":
        importlib.import_module(library)  # once, and not in each child
    planted, changed, answers, escaped = Counter(), Counter(), 0, []
    for part, jobs, path, number, (node, kind, _) in faults():
        letters = trial(jobs, path, number)
        planted[part] += 1
        changed[part] += "w" in letters
        answers += letters.count("w")
        if "V" in letters:
            escaped.append(f"{path.relative_to(PACKAGE)}:{node.lineno}: {kind} in {ast.unparse(node)}")
        print(json.dumps([planted, changed, escaped[-1:]]), file=sys.stderr)
        if changed.total() >= wanted:
            break
    for part in PARTS:
        print(f"{part}: {planted[part]} faults planted, of which {changed[part]} gave a wrong answer")
    print(
        f"{answers:,} wrong answers; faults with one that was reported as verified: {len(escaped)}", *escaped, sep="\n"
    )
    return bool(escaped) or not all(changed[part] for part in PARTS)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200))
