import json
import re
from fractions import Fraction

import pytest
from ortools.math_opt.io.python import mps_converter
from ortools.math_opt.python import mathopt
from ortools.sat.python import cp_model
from pysat.formula import CNF
from pysat.solvers import Solver

import formalx as fx
from tests.definitions import powerset
from tests.support import X, ratio_game, sets

CASES = {
    "a pair": (lambda m: m.why(X, "dog", "horse"), sets("ears hair", "ears tail")),
    "a prediction": (lambda m: m.why(X), sets("ears tail hair")),
    "a near tie": (lambda m: ratio_game([3, 5, 7], 15 + Fraction(1, 10**15)), sets("f0 f2", "f1 f2")),
    "a dual": (lambda m: fx.formula('a & (b | "c d")').dual(), {frozenset("a"), frozenset({"b", "c d"})}),
}


def variables(path):
    return {
        json.loads(name): variable for variable, name in re.findall(r"^. player (\S+) (.*)$", path.read_text(), re.M)
    }


@pytest.mark.parametrize("case", CASES)
def test_the_dimacs_export_has_exactly_the_winning_coalitions(animals, case, tmp_path):
    make, primes = CASES[case]
    returned = fx.export(make(animals), path := tmp_path / "m.cnf")
    assert returned == variables(path)
    with Solver(name="minisat22", bootstrap_with=CNF(from_file=path).clauses) as solver:
        for names in powerset(returned):
            assumptions = [int(variable) * (1 if name in names else -1) for name, variable in returned.items()]
            assert solver.solve(assumptions) == any(prime <= names for prime in primes)


@pytest.mark.parametrize("case", CASES)
def test_the_mps_export_solves_to_a_smallest_prime(animals, case, tmp_path):
    make, primes = CASES[case]
    fx.export(make(animals), path := tmp_path / "m.mps")
    model = mathopt.Model.from_model_proto(mps_converter.mps_to_model_proto(path.read_text()))
    result = mathopt.solve(model, mathopt.SolverType.HIGHS)
    assert result.termination.reason == mathopt.TerminationReason.OPTIMAL
    chosen = {variable.name for variable, value in result.variable_values().items() if value > 0.5}
    found = frozenset(name for name, variable in variables(path).items() if variable in chosen)
    assert (found in primes, len(found)) == (True, min(map(len, primes)))


@pytest.mark.parametrize("case", CASES)
def test_the_lp_export_has_exactly_the_winning_coalitions(animals, case, tmp_path):
    make, primes = CASES[case]
    players = fx.export(make(animals), path := tmp_path / "m.lp")
    rows = re.findall(r"\w+:((?:\s+[+-]\d+ x\d+)+)\s+>= (-?\d+)", path.read_text())
    for names in powerset(players):
        model, made = cp_model.CpModel(), {}
        for name in dict.fromkeys(re.findall(r"x\d+", path.read_text())):
            made[name] = model.new_bool_var(name)
        for terms, bound in rows:
            model.add(
                sum(int(weight) * made[name] for weight, name in re.findall(r"(\S+) (x\d+)", terms)) >= int(bound)
            )
        for player, name in players.items():
            model.add(made[name] == int(player in names))
        solved = cp_model.CpSolver().solve(model) == cp_model.OPTIMAL
        assert solved == any(prime <= names for prime in primes)
