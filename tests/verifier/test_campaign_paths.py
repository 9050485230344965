"""A campaign's cases are small, yet they must reach the methods that only large inputs take."""

from dataclasses import replace

import numpy as np
import pytest

from formalx.core.clock import Clock
from formalx.engines.algorithms.engine import OracleEngine
from formalx.engines.branching import many
from formalx.engines.closed import sums
from formalx.engines.elimination.cheapest import Cheapest
from formalx.engines.elimination.engine import Elimination
from formalx.engines.paths.engine import Paths
from formalx.verifier.campaign import trial
from formalx.verifier.cases import random_case


def one_more_loser(real, *arguments):
    total, each = real(*arguments)
    return total, [count + 1 for count in each]


def first_stays(real, *arguments):
    block, sure = real(*arguments)
    return block | np.uint64(1), sure


FAULTS = {
    "table of sums": (sums, "losers", one_more_loser, "voting"),
    "rows in bulk": (many, "smallest", first_stays, "model"),
    "rows of one prediction": (many, "at_rows", first_stays, "model"),
    "fronts": (Cheapest, "_best", lambda real, self, costs, masks, sums, most: None, "model"),
    "table of coalitions": (
        Elimination,
        "_from_table",
        lambda real, self, table, objective: real(self, table[1:], objective),
        "model",
    ),
    "swaps": (
        OracleEngine,
        "_near_cheapest",
        lambda real, self, objective, player: self.smallest(replace(objective, containing=None)),
        "model",
    ),
    "cuts": (
        Paths,
        "_cut",
        lambda real, self, objective: real(self, replace(objective, costs=None, without=0)),
        "edges",
    ),
}


@pytest.mark.parametrize("path", FAULTS)
def test_a_campaign_finds_a_fault_in(path, monkeypatch):
    owner, name, fault, key = FAULTS[path]
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: fault(real, *arguments))
    monkeypatch.setattr("formalx.verifier.campaign.shrink", lambda case, fails: case)
    numbers = (number for number in range(1, 1000) if key in random_case(0, number))
    found = next(filter(None, (trial(0, number, Clock(), "auto").disagreements for number in numbers)))
    assert "crashed" not in found[0]
