"""Faults are planted in the closed form and in the compiled claim, and the verifier must catch each."""

import dataclasses
import json
import math
from fractions import Fraction

import pytest

import formalx as fx
from formalx.core.clock import Clock
from formalx.engines.branching.engine import Branching
from formalx.engines.closed import inequality
from formalx.engines.closed.engine import Closed, ClosedFamily
from formalx.engines.closed.knapsack import Knapsack
from formalx.engines.diagram.family import DiagramFamily
from formalx.games.factors import Condition
from formalx.games.peaks import players_in
from formalx.models.credal import conditions
from formalx.verifier.cases import random_case
from formalx.verifier.duality import hitting_flaw
from tests.support import ANIMALS, TALK, X, ratio_game, wide_model


def dog_over_horse():
    return fx.fit(ANIMALS, "animal", **TALK).why(X, "dog", "horse")


def dog_over_cat():
    return fx.fit(ANIMALS, "animal", **TALK).why(X, "dog", "cat")


def tie():
    return ratio_game([3, 5, 7, 2], 15)


def wide_tie():
    """Too many completions for the exhaustive engine, so only the model's own word can catch a fault."""
    return ratio_game([3, 5, 7, 2] + [1] * 20, 15)


def wide_near_tie():
    return ratio_game([3, 5, 7, 2] + [1] * 20, 15 + Fraction(1, 10**15))


def strict_closed(patch):
    patch.setattr(
        Knapsack, "__init__", wrap(Knapsack.__init__, lambda real, s, g, n, strict, ratios: real(s, g, n, True, ratios))
    )


def float_logs(patch):
    patch.setattr(
        Knapsack,
        "wins",
        lambda self, players: sum(math.log10(self.gains.get(p, 1)) for p in players) >= math.log10(self.need),
    )


def wrong_worst(patch):
    def second(real, condition, observed):
        copy = dataclasses.replace(condition)
        vars(copy)["worst"] = [sorted(range(len(r)), key=r.__getitem__)[1] for r in condition.ratios]
        return real(copy, observed)

    patch.setattr(inequality, "from_condition", wrap(inequality.from_condition, second))


def swapped_in_closed(patch):
    def swapped(real, condition, observed):
        model = fx.fit(ANIMALS, "animal", **TALK)
        return real(swapped_bounds([model._prior, *model._factors], 0, 1), observed)

    patch.setattr(inequality, "from_condition", wrap(inequality.from_condition, swapped))


def off_by_one(patch):
    """The talk's listing steps its index before using it, and so skips the largest gain."""
    patch.setattr(
        Closed,
        "greedy",
        wrap(Closed.greedy, lambda real, self, without: real(self, without | 1 << self.knapsack.order[0])),
    )


def dropped(patch):
    patch.setattr(ClosedFamily, "masks", wrap(ClosedFamily.masks, lambda real, *a: iter(list(real(*a))[:-1])))


def repeated(patch):
    patch.setattr(ClosedFamily, "masks", wrap(ClosedFamily.masks, lambda real, *a: iter([*real(*a), next(real(*a))])))


def miscounted(patch):
    patch.setattr(ClosedFamily, "count", wrap(ClosedFamily.count, lambda real, self: real(self) + 1))


def swapped_bounds(factors, y, rival):
    (prior,), *tables = (tuple(zip(f.upper[y], f.lower[rival], strict=True)) for f in factors)
    return Condition(prior, tuple(tables), strict=False)


def swapped_in_compiler(patch):
    patch.setattr(conditions, "dominance", swapped_bounds)


def strict_compiler(patch):
    patch.setattr(
        conditions, "dominance", wrap(conditions.dominance, lambda real, *a: dataclasses.replace(real(*a), strict=True))
    )


def rounding_compiler(patch):
    def rounded(real, *arguments):
        condition = real(*arguments)
        return dataclasses.replace(
            condition, prior=Fraction(*condition.prior).limit_denominator(10**6).as_integer_ratio()
        )

    patch.setattr(conditions, "dominance", wrap(conditions.dominance, rounded))


def compiler_drops_a_value(patch):
    def harmless(real, *arguments):
        condition = real(*arguments)
        return dataclasses.replace(condition, tables=tuple((t[0], t[0], *t[2:]) for t in condition.tables))

    patch.setattr(conditions, "dominance", wrap(conditions.dominance, harmless))


def wrap(real, fake):
    return lambda *arguments, **named: fake(real, *arguments, **named)


@pytest.mark.parametrize(
    ("plant", "make"),
    [
        (strict_closed, tie),
        (float_logs, wide_near_tie),
        (wrong_worst, dog_over_horse),
        (swapped_in_closed, dog_over_cat),
        (off_by_one, tie),
        (dropped, tie),
        (repeated, tie),
        (miscounted, tie),
    ],
)
def test_a_fault_in_the_closed_form_is_blamed_on_it(plant, make, monkeypatch):
    assert fx.verify(make()).ok
    plant(monkeypatch)
    report = fx.verify(make())
    assert not report.ok
    assert [name for name, outcome in report.engines.items() if outcome.status == "disagreed"] == ["closed"]


@pytest.mark.parametrize("engines", [None, ["closed", "sat", "milp"]])
@pytest.mark.parametrize(
    ("plant", "make"),
    [
        (swapped_in_compiler, dog_over_cat),
        (strict_compiler, tie),
        (strict_compiler, wide_tie),
        (rounding_compiler, wide_near_tie),
        (compiler_drops_a_value, dog_over_horse),
        (compiler_drops_a_value, wide_tie),
    ],
)
def test_a_fault_that_all_compiled_engines_share_is_caught_by_the_model(plant, make, engines, monkeypatch):
    plant(monkeypatch)
    report = fx.verify(make(), engines=engines)
    assert not report.ok
    assert report.checks["model"].status == "disagreed"


def test_the_hitting_set_check_can_fail():
    game = fx.formula("a & b | c & d")
    primes, blockers = [0b0011, 0b1100], [0b0101, 0b0110, 0b1001, 0b1010]
    assert hitting_flaw(game, primes, blockers, Clock()) is None
    assert "holds no listed prime" in hitting_flaw(game, primes, blockers[1:], Clock())
    assert "not a minimal hitting set" in hitting_flaw(game, primes, [*blockers, 0b0111], Clock())


def test_what_was_not_checked_is_not_verified():
    model, x = wide_model(22)
    report = fx.verify(model.why(x), engines=["closed", "sat"], limit=150)
    assert (report.ok, report.level, report.disagreements) == (False, "sampled", [])
    assert "more than 150, so only the first 100" in report.engines["sat"].detail
    assert (fx.verify(tie(), timeout=0).ok, fx.verify(tie(), timeout=0).level) == (False, "none")


def test_families_are_counted_and_not_engines():
    assert fx.verify(tie(), engines=["sat", "milp", "scip"]).level == "sampled"
    assert fx.verify(tie(), engines=["closed", "scip"]).level == "cross-checked"
    assert fx.verify(tie(), engines=["closed", "exhaustive"]).level == "cross-checked"
    assert fx.verify(tie()).level == "certified"


def test_a_long_list_is_checked_whole(monkeypatch):
    model, x = wide_model(22)
    report = fx.verify(model.why(x), limit=150)
    assert (report.level, "sum over ranges" in report.checks["model"].detail) == ("cross-checked", True)
    monkeypatch.setattr(ClosedFamily, "blocks", wrap(ClosedFamily.blocks, lambda real, *a: (b[1:] for b in real(*a))))
    assert fx.verify(model.why(x), limit=150).disagreements


def test_a_named_exhaustive_engine_takes_part_past_its_usual_size(cli):
    formula = " | ".join(f"v{place}" for place in range(17))
    assert "exhaustive" not in cli("verify", "--formula", formula, "--json").json["engines"]
    engines = cli("verify", "--formula", formula, "--engine", "exhaustive", "--json").json["engines"]
    assert engines["exhaustive"]["status"] == "agreed"
    assert cli("verify", "--formula", f"{formula} | w | x | y | z", "--engine", "exhaustive").code == 2


def test_a_short_campaign():
    tally = fx.campaign(100, seed=7)
    assert (tally.ok, tally.checked, tally.disagreements) == (True, 100, [])


@pytest.mark.parametrize("fault", ["closed", "diagram"])
def test_a_campaign_shrinks_a_disagreement_and_saves_it(cli, tmp_path, fault):
    with pytest.MonkeyPatch.context() as patch:
        if fault == "closed":
            dropped(patch)
        else:
            patch.setattr(
                DiagramFamily,
                "masks",
                wrap(DiagramFamily.masks, lambda real, *a: (s for s in real(*a) if s.bit_count() != 2)),
            )
        run = cli("verify", "--random", 25, "--seed", 1)
        saved = sorted(tmp_path.glob("formalx-case-*.json"))
        assert (run.code, saved[0].name in run.out) == (1, True)
        assert all(cli("verify", path).code == 1 for path in saved)
    assert all(len(fx.load(path).players) <= 4 for path in saved)
    assert json.loads(saved[0].read_text())["format"] == "formalx/case"
    assert cli("verify", saved[0]).code == 0


def test_a_campaign_finds_a_wrong_value_of_a_polynomial(cli, tmp_path):
    assert "terms" in random_case(0, 22) and fx.campaign(20, kinds="polynomial").level == "cross-checked"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("formalx.games.peaks._forced", lambda weights: (players_in(weights), 0))
        assert cli("verify", "--random", 3, "--kind", "polynomial").code == 1
        path = min(tmp_path.glob("formalx-case-*.json"))
        assert cli("verify", path).code == 1
    assert len(fx.load(path).players) <= 3 and cli("verify", path).code == 0
    assert cli("verify", path, "--engine", "scip", "--json").json["engines"]["scip"]["status"] == "agreed"


def test_a_campaign_names_and_saves_the_cases_that_it_skipped(tmp_path, monkeypatch):
    outcomes = iter(["certified", "sampled", "certified"])

    def judged(case, clock, named):
        if (level := next(outcomes, None)) is None:
            clock.expire()
        return level or "none", []

    monkeypatch.setattr("formalx.verifier.campaign._verified", judged)
    tally = fx.campaign(6, folder=tmp_path)
    assert "case 2 was not checked in full" in repr(tally) and "from 4 on were not reached" in repr(tally)
    assert (tally.ok, tally.fields()["unfinished"]) == (False, [2])
    assert [json.loads(path.read_text()) for path in tmp_path.iterdir()] == [random_case(0, 2)]


def test_an_engine_that_will_not_list_is_not_said_to_be_out_of_time(monkeypatch):
    model = fx.fit(ANIMALS, "animal", **TALK)
    monkeypatch.setattr(Branching, "primes", property(lambda engine: engine.refuse("does not list")))
    outcome = fx.verify(model.why(X)).engines["branch"]
    assert (outcome.status, outcome.detail.startswith("smallest has"), "only the first" in outcome.detail) == (
        "skipped",
        True,
        False,
    )
