"""What one would write without formalx: plain Python and numpy, in floats."""

import math
from itertools import accumulate

import numpy as np
from ortools.sat.python import cp_model


def depth_first(gains, need):
    """Every minimal set of gains that reaches the need, as a bit mask."""
    order = sorted(range(len(gains)), key=gains.__getitem__, reverse=True)
    sizes, bits = [gains[i] for i in order], [1 << i for i in order]
    rest = [*accumulate(reversed(sizes), initial=0.0)][::-1]
    stack = [(0, need, 0)]
    while stack:
        place, lacking, mask = stack.pop()
        while rest[place] >= lacking:
            if sizes[place] >= lacking:
                yield mask | bits[place]
            else:
                stack.append((place + 1, lacking - sizes[place], mask | bits[place]))
            place += 1


def solve_and_block(gains, need, most):
    """The first primes, each from a fresh CP-SAT solve for a smallest set that is not blocked yet."""
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    solver.parameters.num_workers = 1
    chosen = [model.new_bool_var("") for _ in gains]
    model.add(sum(round(gain * 2**18) * x for gain, x in zip(gains, chosen, strict=True)) >= round(need * 2**18))
    model.minimize(sum(chosen))
    for _ in range(most):
        assert solver.solve(model) == cp_model.OPTIMAL
        prime = [i for i, x in enumerate(chosen) if solver.value(x)]
        model.add_bool_or([~chosen[i] for i in prime])
        yield prime


def shapley(table):
    """The Shapley value of a table of worths, as weighted marginal contributions."""
    players = len(table).bit_length() - 1
    by_size = np.array([1 / (players * math.comb(players - 1, size)) for size in range(players)])
    weights = by_size[np.bitwise_count(np.arange(len(table) // 2))]
    halves = (table.reshape(-1, 2, 1 << player) for player in range(players))
    return [float(((half[:, 1] - half[:, 0]).ravel() * weights).sum()) for half in halves]
