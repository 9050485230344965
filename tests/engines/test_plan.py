"""The plan of `auto`, and the algorithms that the engines share."""

from itertools import combinations
from random import Random

import pytest
from sklearn.tree import DecisionTreeClassifier

import formalx as fx
from formalx import engines
from formalx.core.clock import Budget, Clock, Work
from formalx.engines import plan
from formalx.engines.algorithms import engine as over_an_oracle
from formalx.engines.base import Objective
from formalx.engines.catalogue import NAMES
from formalx.games.oracle import Dual, Oracle
from formalx.games.simple import Form
from formalx.queries.searches import simple_game
from tests import definitions, plan_table

PAIRS = " & ".join(f"(a{k} | b{k})" for k in range(12))


def test_the_docs_show_the_plan():
    assert plan_table.PAGE.read_text() == plan_table.page(), "run python -m tests.plan_table"
    assert all(form.value in plan_table.page() for form in Form)


@pytest.mark.parametrize("form", Form)
def test_every_query_ends_with_a_step_that_has_no_condition_and_no_last_budget(form):
    for query in ("smallest", "cheapest", "holding", "one", "stream", "list", "count", "veto", "nulls", "roles"):
        *_, last = steps = plan.steps(form, query)
        assert {step.engine for step in steps} <= {*NAMES}
        assert not last.when and (last.budget is None or last.in_turns)


def answered(monkeypatch, *steps):
    monkeypatch.setattr(plan, "steps", lambda form, query: steps)
    auto = engines.start("auto", simple_game(fx.formula(PAIRS), Clock()), Clock(60))
    return auto.smallest(Objective()).bit_count(), auto.name


def test_an_engine_gives_way_when_it_refuses_or_spends_its_budget(monkeypatch):
    brief, never = plan.Step("diagram", Budget(2, Work.NODES)), plan.Condition("never", lambda shape: False)
    steps = plan.Step("boxes"), brief, plan.Step("milp", when=[never]), plan.Step("sat")
    assert answered(monkeypatch, *steps) == (12, "sat")
    assert answered(monkeypatch, brief._replace(in_turns=True)) == (12, "diagram")
    with pytest.raises(fx.Unsupported, match="more than 2 nodes"):
        answered(monkeypatch, brief)


def test_the_engine_that_won_the_turns_goes_first_in_the_next_search(monkeypatch):
    brief = plan.Step("diagram", Budget(2, Work.NODES), in_turns=True)
    steps = [brief, plan.Step("sat", Budget(10**6, Work.PROPAGATIONS), in_turns=True)]
    monkeypatch.setattr(plan, "steps", lambda form, query: steps)
    auto = engines.start("auto", simple_game(fx.formula(PAIRS), Clock()), Clock(60))
    assert (auto.smallest(Objective()).bit_count(), auto.name) == (12, "sat")
    steps[0] = brief._replace(budget=Budget(10**6, Work.NODES))
    assert (auto.smallest(Objective(containing=3)).bit_count(), auto.name) == (12, "sat")


def test_turns_go_on_although_other_steps_follow(monkeypatch):
    brief = plan.Step("diagram", Budget(2, Work.NODES), in_turns=True)
    assert answered(monkeypatch, brief, plan.Step("sat")) == (12, "diagram")


def test_a_late_search_gives_its_best_prime_if_that_meets_the_bound(monkeypatch):
    def late(self, objective):
        raise fx.Timeout("out of time")

    monkeypatch.setattr("formalx.engines.auto.Auto.smallest", late)
    assert len(fx.smallest(fx.formula(PAIRS))) == 12  # its twelve contrasts share no player
    with pytest.raises(fx.Timeout) as stopped:
        fx.smallest(fx.formula("a & b | b & c | a & c"))
    assert (len(stopped.value.best), stopped.value.bound) == (2, 1)


class Family(Oracle):
    def __init__(self, width, winners):
        self.everyone, self.winners = 2**width - 1, winners

    def wins_mask(self, mask, clock):
        return any(mask & winner == winner for winner in self.winners)


@pytest.mark.parametrize("seed", range(20))
def test_deletion_gives_primes_and_contrasts_from_wins_alone(seed):
    random, players = Random(seed), range(6)
    winners = random.sample([*combinations(players, 2), *combinations(players, 3)], 4)
    oracle = Family(6, [sum(1 << k for k in winner) for winner in winners])
    primes = definitions.primes(players, lambda on: any({*winner} <= {*on} for winner in winners))
    for own, expected in (oracle, primes), (Dual(oracle), definitions.blockers(players, primes)):
        masks = {sum(1 << k for k in prime) for prime in expected}
        for mask in range(64):
            inside = {prime for prime in masks if prime & mask == prime}
            assert own.prime_inside(mask, Clock(), random.sample(players, 6)) in (inside or {None})


def any_of_three():
    rows = [[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)]
    return fx.from_sklearn(DecisionTreeClassifier().fit(rows, [a | b | c for a, b, c in rows])).why([1, 1, 1])


def test_a_fault_in_a_shared_algorithm_is_not_cross_checked(monkeypatch):
    monkeypatch.setattr(over_an_oracle, "marco", lambda *arguments: iter(()))
    game = any_of_three()
    assert len([*fx.primes(game, engine="milp")]) == len([*fx.primes(game, engine="boxes")]) == 1
    assert not fx.verify(game, engines=["boxes", "milp"]).ok
    assert fx.verify(game).disagreements


def test_auto_names_the_engine_whose_search_proved_the_minimum(monkeypatch):
    steps = {"holding": [plan.Step("boxes")], "cheapest": [plan.Step("exhaustive")]}
    monkeypatch.setattr(plan, "steps", lambda form, query: steps[query])
    monkeypatch.setattr(over_an_oracle.OracleEngine, "narrow", 0)
    assert repr(fx.explain(any_of_three(), containing="x0")).endswith("None is smaller (exhaustive engine).")


def test_a_relaxed_export_of_trees_still_has_contrasts(monkeypatch, tmp_path):
    monkeypatch.setattr("formalx.formats.export.MOST_PRIMES", 1)
    variables = fx.export(any_of_three(), tmp_path / "model.cnf")
    head, *lines = (tmp_path / "model.cnf").read_text().splitlines()
    assert "relaxed" in head and " ".join([*variables.values(), "0"]) in lines
