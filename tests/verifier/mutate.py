"""Plant single faults in the source, one per process: `python -m tests.verifier.mutate [FAULTS] [PART ...]`.

Faults are drawn, from the lines that the questions reach, until so many have made an answer false. The definitions or
the library judge what was printed, and each false answer is asked for again with `verify=True`. It needs `fork`.
"""

import ast
import gc
import json
import os
import random
import resource
import signal
import sys
import warnings
from collections import Counter
from functools import cache, partial
from itertools import product
from pathlib import Path
from types import CodeType, FunctionType

import pandas as pd

import formalx as fx
from formalx.formats.case import read_stored
from formalx.functions.function import BooleanFunction
from formalx.games.gates import Gates
from tests import definitions
from tests.certificates.statements import Truth, credal_statement, function_statement, true_answer
from tests.verifier import estimators, printed

PACKAGE = Path(fx.__file__).parent
PARTS = {
    "compiling": {
        "games/circuit.py games/gates.py games/threshold.py games/factors.py functions/games.py": "auto sat",
        "models/credal/conditions.py classifiers/dominance.py models/credal/intervals.py": "auto sat",
        "models/credal/model.py models/boolean/voting.py": "auto sat",
    },
    "engines": {
        "engines/closed/*.py": "closed",
        "engines/branching/engine.py engines/branching/rows.py engines/branching/clauses.py": "branch",
        "engines/diagram/build.py engines/diagram/family.py engines/diagram/graph.py": "diagram",
        "engines/exhaustive.py": "exhaustive",
        "engines/base.py engines/encoded/e*.py solvers/program.py solvers/conditions.py": "sat",
        "oracles/adversary.py games/oracle.py solvers/backend.py solvers/sat.py": "sat",
        "solvers/cpsat.py": "milp",
    },
    "tables": {
        "models/credal/batch.py classifiers/rows.py classifiers/lattice.py domains/rows.py games/masks.py": "tables"
    },
    "importers": {
        "classifiers/tracing/*.py models/trees/s[cp]*.py models/trees/[xl]*[tm].py models/additive/scikit.py": "imports"
    },
    "trees": {"models/trees/[cm]*s.py models/trees/sums.py oracles/boxes/[ps]*.py classifiers/denial.py": "trees"},
    "additive": {"models/additive/[md]*.py models/additive/scores.py classifiers/imported.py": "additive"},
    "networks": {"models/networks/views.py models/networks/model.py oracles/factors/s*.py": "network"},
    "constraints": {
        "classifiers/constraints.py classifiers/narrowing.py games/claims.py domains/logic.py domains/cells.py": "any"
    },
    "rules": {"queries/rules.py queries/widening.py queries/contrasts.py domains/boxes.py": "any"},
    "results": {
        "tasks/search.py tasks/answer.py tasks/findings.py report/primes.py domains/assumptions.py": "any",
        "tasks/explanations.py tasks/observations.py tasks/by_row.py": "rows",
    },
}
"""Files, and what is asked when one of them has the fault: engines on small games, or one of the kinds in `jobs`."""

FLIPS = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq}
SECONDS, MOST_VERIFIED = 12, 6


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


def _codes(code):
    yield code
    for constant in code.co_consts:
        yield from _codes(constant) if isinstance(constant, CodeType) else ()


def plant(path, number):
    """Give each live function of a file the code that it has with the fault."""
    old, _, new = sites(tree := ast.parse(path.read_text()))[number]

    class Swap(ast.NodeTransformer):
        def visit(self, node):
            return ast.copy_location(new, old) if node is old else self.generic_visit(node)

    module = compile(ast.fix_missing_locations(Swap().visit(tree)), path, "exec")
    faulty = {(code.co_qualname, code.co_firstlineno): code for code in _codes(module)}
    for function in functions()[str(path)]:
        function.__code__ = faulty[function.__code__.co_qualname, function.__code__.co_firstlineno]


@cache
def functions():
    found = {}
    for function in gc.get_objects():
        if type(function) is FunctionType and "<" not in function.__code__.co_qualname:
            found.setdefault(function.__code__.co_filename, []).append(function)
    return found


def loaded(model):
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
        truth = Truth(statement := rng.choice([credal_statement, function_statement])(rng, 5))
        if (
            truth.possible
            and not statement["model"].keys() & {"care", "edges"}
            and (len(truth.primes) > 1 or rng.random() < 0.1)
        ):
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


def one_answer(statement, known, rows, contrastive, true, verify):
    """`true` remembers what was printed with no fault, which the definitions need not judge again."""
    answer, said = printed.asked(statement, known, rows, contrastive, verify)
    if not (right := said in true or printed.is_true(statement, known, rows, contrastive, said)):
        return False, answer.ok
    true.add(said)
    return right, answer.ok


def answers(kinds, count):
    rng = random.Random(0)
    for _ in range(count):
        statement, known = printed.question(rng, kinds)
        rows = printed.rows_for(rng, statement)
        yield from (partial(one_answer, statement, known, rows, contrastive, set()) for contrastive in (False, True))


@cache
def jobs(asked):
    """Each takes `verify`, and says whether its answer is right, and whether it is reported as verified."""
    if asked == "tables":
        return [partial(one_table, *table) for table in tables(12)]
    if asked in ("imports", "rows"):
        return estimators.jobs(asked)
    if asked in ("trees", "additive", "network", "any"):
        return [*answers(("trees", "additive", "network", "ncc") if asked == "any" else (asked,), 40)]
    questions = product(games(70), ["smallest", "all", "count"], asked.split())
    return [partial(one_game, *case, what, engine) for case, what, engine in questions]


def work(some, report):
    """Writes w for each wrong answer, and then c if it was caught, or V if it was reported as verified."""
    left = MOST_VERIFIED
    for job in some:
        try:
            if left and not job(False)[0]:
                left -= 1
                report("w")
                right, verified = job(True)
                report("V" if verified and not right else "c")
        except estimators.Refused:
            return report("r")
        except Exception:  # a refusal or a crash is no answer
            continue


def trial(some, path, number):
    reader, writer = os.pipe()
    functions()
    if not (child := os.fork()):
        try:
            signal.alarm(SECONDS)
            resource.setrlimit(resource.RLIMIT_AS, (6 << 30,) * 2)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            plant(path, number)
            work(some, lambda letter: os.write(writer, letter.encode()))
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as letters:
        found = letters.read()
    os.waitpid(child, 0)
    return found


@cache
def reached(asked):
    """The lines that some jobs run. With no fault, every answer must be right and verified."""
    lines, home = set(), str(PACKAGE)

    def trace(frame, event, _):
        lines.add((frame.f_code.co_filename, frame.f_lineno))
        return trace if frame.f_code.co_filename.startswith(home) else None

    for job in jobs(asked):
        try:
            assert job(True)[0], f"an answer is wrong with no fault planted, on {asked}"
            sys.settrace(trace)
            job(False)
        except (fx.Unsupported, fx.ClaimError, fx.InputError):  # such as the dual of a function that is not monotone
            continue
        finally:
            sys.settrace(None)
    return lines


def faults(parts):
    """Each fault with its jobs, the parts taking turns."""
    by_part = []
    for part in parts:
        found = []
        for patterns, asked in PARTS[part].items():
            for path in (path for pattern in patterns.split() for path in sorted(PACKAGE.glob(pattern))):
                every = enumerate(sites(ast.parse(path.read_text())))
                found += [
                    (part, jobs(asked), path, k, site)
                    for k, site in every
                    if (str(path), site[0].lineno) in reached(asked)
                ]
        by_part.append(random.Random(0).sample(found, len(found)))
    return (found[turn] for turn in range(max(map(len, by_part))) for found in by_part if turn < len(found))


def main(wanted, parts):
    warnings.simplefilter("ignore")
    planted, changed, refused, wrong, escaped = Counter(), Counter(), 0, 0, []
    for part, some, path, number, (node, kind, new) in faults(parts):
        letters = trial(some, path, number)
        planted[part] += 1
        changed[part] += "w" in letters
        refused, wrong = refused + ("r" in letters), wrong + letters.count("w")
        if "V" in letters:
            escaped.append(
                f"{path.relative_to(PACKAGE)}:{node.lineno}: {kind}: {ast.unparse(node)} to {ast.unparse(new)}"
            )
        print(json.dumps([planted, changed, refused, escaped[-1:] * ("V" in letters)]), file=sys.stderr)
        if changed.total() >= wanted:
            break
    for part in parts:
        print(f"{part}: {planted[part]} faults planted, of which {changed[part]} gave a wrong answer")
    print(f"{refused} more had an import refused")
    print(f"{wrong:,} wrong answers; faults with one that was reported as verified: {len(escaped)}", *escaped, sep="\n")
    return bool(escaped) or changed.total() < wanted


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:] or [*PARTS]))
