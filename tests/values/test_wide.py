"""Games that are kept as their terms, against the definitions."""

import math
from fractions import Fraction
from itertools import combinations, count
from random import Random

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

import formalx as fx
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.values import branching, wide
from tests import definitions
from tests.definitions import powerset

NAMES = [*"abcdef"]


def random_terms(seed, names=NAMES, drawn=14, degree=4):
    """Some have ties, and some differ only far past what a solver's integers hold."""
    random = Random(seed)
    unit = random.choice([1, 1, 10**30])
    sets = (frozenset(random.sample(names, random.randint(1, degree))) for _ in range(drawn))
    return {names: Fraction(random.randint(-3, 3) * unit + random.randint(-1, 1), 6) for names in sets}


def worth_of(terms):
    return lambda names: sum((m for own, m in terms.items() if own <= {*names}), Fraction(0))


@pytest.fixture(params=[0, 12], ids=["by terms", "by table"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(limits, "TABULATED_TERMS", request.param)


@pytest.mark.parametrize("base", ["shapley", "banzhaf"])
@pytest.mark.parametrize("engine", ["auto", "branch", "milp", "scip", "exhaustive"])
def test_sigma_is_that_of_the_definition(base, engine, monkeypatch):
    monkeypatch.setattr(limits, "TABULATED_TERMS", 0)
    value = getattr(definitions, base)
    for seed in range(8):
        game, worth = fx.Game.from_mobius(NAMES, terms := random_terms(seed)), worth_of(terms)
        sigma = fx.sufficient_value(game, base, engine=engine)
        for i in NAMES:
            inside = {names: value(sorted(names), worth, i) for names in powerset(NAMES) if i in names}
            best = [names for names in inside if inside[names] == max(inside.values())]
            assert (sigma[i], sigma.coalitions[i] in definitions.minimal(best)) == (inside[best[0]], True)
            assert getattr(fx, base)(game)[i] == value(NAMES, worth, i)


def test_a_two_additive_game_of_any_width_has_a_closed_form():
    names = [f"p{k}" for k in range(300)]
    game = fx.Game.from_mobius(names, terms := random_terms(0, names, 2000, 2))
    sigma = fx.sufficient_value(game, "shapley", engine="closed")
    for i in names[:20]:
        gains = {own: m for own, m in terms.items() if i in own and len(own) == 2 and m > 0}
        assert sigma[i] == terms.get(frozenset([i]), 0) + sum(gains.values()) / Fraction(2)
        assert sigma.coalitions[i] == fx.find_optimal_coalition(game, i, "shapley") == frozenset([i]).union(*gains)
    assert fx.verify(game).level == "cross-checked"
    with pytest.raises(fx.Unsupported, match="use milp"):
        fx.sufficient_value(fx.polynomial("3*a*b*c - a*b - a*c"), "shapley", engine="closed")


def test_mobius_and_interactions_are_those_of_the_definition(either_way):
    terms = {names: m for names, m in random_terms(1).items() if m}
    worth = worth_of(terms)
    for game in fx.Game.from_mobius(NAMES, terms), fx.Game(NAMES, worth):
        assert fx.mobius(game) == terms
        indices = fx.interactions(game, 3)
        for some in (frozenset(own) for size in (1, 2, 3) for own in combinations(NAMES, size)):
            rest = [name for name in NAMES if name not in some]
            expected = sum(
                (-1) ** len(some - part) * worth(part | others) / ((len(rest) + 1) * math.comb(len(rest), len(others)))
                for others in powerset(rest)
                for part in powerset(some)
            )
            assert indices.get(some, 0) == expected and 0 not in indices.values()


def test_a_choquet_game_is_the_integral_by_sorting(either_way):
    random, terms = Random(0), random_terms(2)
    x, baseline = ({name: Fraction(random.randint(-2, 4), 2) for name in NAMES} for _ in range(2))
    game, capacity = fx.choquet(fx.Game.from_mobius(NAMES, terms), x, baseline), worth_of(terms)

    def integral(names):
        z = baseline | {name: x[name] for name in names}
        order = sorted(NAMES, key=z.get)
        return sum(z[name] * (capacity(order[k:]) - capacity(order[k + 1 :])) for k, name in enumerate(order))

    everyone, some = frozenset(NAMES), ["b", "d", "e"]
    changed = game.dual(), fx.restricted_game(game, some), game.subgame(some)
    for names in powerset(NAMES):
        assert game.worth(names) == integral(names)
        assert changed[0].worth(names) == integral(everyone) - integral(everyone - names)
        assert changed[1].worth(names) == changed[2].worth(names & {*some}) == integral(names & {*some})
    assert fx.shapley(game) == {i: definitions.shapley(NAMES, integral, i) for i in NAMES}
    assert fx.banzhaf(game) == {i: definitions.banzhaf(NAMES, integral, i) for i in NAMES}
    assert fx.interactions(game) == fx.interactions(fx.Game(NAMES, integral))


SCORES = {
    "forest": (RandomForestClassifier(10, random_state=0), lambda e, x: e.predict_proba(x)),
    "XGBoost": (XGBClassifier(n_estimators=10), lambda e, x: e.predict(x, output_margin=True)),
    "LightGBM": (LGBMClassifier(n_estimators=10, verbose=-1), lambda e, x: e.predict(x, raw_score=True)),
    "linear": (LogisticRegression(), lambda e, x: e.decision_function(x)),
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", SCORES)
def test_a_score_game_has_the_librarys_own_scores(kind, classes):
    random, (estimator, score) = np.random.default_rng(0), SCORES[kind]
    x = pd.DataFrame(random.normal(size=(300, 6)).round(1), columns=NAMES)
    y = np.digitize(x.a * x.b + x.c, [0, 1][: classes - 1])
    x = x if kind == "linear" else x.mask(random.random(x.shape) < 0.05)
    model, baseline = fx.from_sklearn(estimator.fit(x, y), x), x[10:15]
    usual = 1 if classes == 2 else int(estimator.predict(x[:1])[0])
    for of, game in (usual, model.score_game(x.iloc[0], baseline)), (0, model.score_game(x.iloc[0], baseline, 0)):
        for names in powerset(NAMES):
            scores = score(estimator, baseline.assign(**{name: x[name][0] for name in names}))
            scores = np.stack([-scores, scores], axis=1) if scores.ndim == 1 else scores
            assert float(game.worth(names)) == pytest.approx(scores[:, of].mean(), abs=1e-5)
        assert fx.shapley(game) == {i: definitions.shapley(NAMES, game.worth, i) for i in NAMES}
    assert fx.mobius(model.score_game(x.iloc[0], x.iloc[1])) == fx.mobius(model.score_game(x.iloc[0], x[1:2]))


def test_a_long_baseline_gives_the_mean_of_its_rows_games():
    x = np.random.default_rng(1).normal(size=(140, 6))
    model = fx.from_sklearn(RandomForestClassifier(3, random_state=0).fit(x, x[:, 0] * x[:, 1] > x[:, 2]), x)
    whole, games = model.score_game(x[0], x), [model.score_game(x[0], row) for row in x]
    for names in powerset(model.features):
        assert whole.worth(names) == sum(game.worth(names) for game in games) / len(x)


def test_shapley_values_of_long_terms_stay_exact():
    game = fx.polynomial(" + ".join("*".join(["1e12", *(f"p{k}" for k in range(size))]) for size in range(1, 60)))
    assert fx.shapley(game)["p0"] == sum(Fraction(10**12, size) for size in range(1, 60))


def test_either_kind_of_game_is_saved_whole(tmp_path):
    termed = fx.choquet(fx.Game.from_mobius(NAMES, random_terms(3)), range(6), 2)
    for game in termed, fx.Game(NAMES, termed.worth), fx.Game.from_table(["a", "b"], [0, 0.1, 0.2, 0.3]):
        game.save(tmp_path / "game.json")
        again = fx.load(tmp_path / "game.json")
        assert (again.players, again.caveat) == (game.players, game.caveat)
        assert [repr(again.worth(s)) for s in powerset(game.players)] == [
            repr(game.worth(s)) for s in powerset(game.players)
        ]


def test_a_wide_capacity_says_whether_it_is_monotone():
    pairs = " + ".join(f"p{k} - p{k}*p{k + 1}/2" for k in range(40))
    assert fx.polynomial(f"{pairs} + p40/2").is_monotone() and not fx.polynomial(f"{pairs} + p40/3").is_monotone()


@pytest.mark.parametrize("bits", [59, 16])
@pytest.mark.parametrize("work", [40, 10**6])
def test_branch_and_bound_is_exact_however_coarse_its_rounding_and_its_bounds_hold(bits, work, monkeypatch):
    monkeypatch.setattr(branching, "_BITS", bits)
    monkeypatch.setattr(branching, "_SLICE", work)
    open_gaps = 0
    for seed in range(30):
        terms = random_terms(seed, range(9), Random(seed).choice([6, 40]), 5)
        weights = {sum(1 << i for i in own): int(6 * m) for own, m in terms.items() if m}
        sums = [sum(m for own, m in weights.items() if own & mask == own) for mask in range(1 << 9)]
        *steps, (best, most) = branching.Search(weights, Clock()).narrowing()
        assert best.value == most == max(sums) == sums[best.coalition]
        assert best.coalition.bit_count() == min(mask.bit_count() for mask, own in enumerate(sums) if own == most)
        assert all(sums[step.best.coalition] == step.best.value <= most <= step.most for step in steps)
        open_gaps += sum(step.best.value < step.most for step in steps)
    assert open_gaps > 30 or work > 40


def test_the_solver_takes_over_where_the_search_is_lost_or_a_term_is_too_long():
    """Along a ring whose neighbours cost one another more than each brings, the best is every other player."""
    ring = fx.polynomial(" + ".join(f"2*x*p{k} - 9*x*p{k}*p{(k + 1) % 120}" for k in range(120)))
    assert len(fx.find_optimal_coalition(ring, "x", "shapley", timeout=60)) == 61
    long = fx.polynomial(
        "*".join(["900", *(f"p{k}" for k in range(30))]) + "".join(f" - p0*p{k}" for k in range(1, 30))
    )
    assert fx.sufficient_value(long, "shapley")["p0"] == Fraction(900, 30) - Fraction(29, 2)
    with pytest.raises(fx.Unsupported, match="use milp"):
        fx.sufficient_value(long, "shapley", engine="branch")


@pytest.mark.parametrize("checks", [5, 30])
def test_out_of_time_each_value_lies_between_its_bounds(checks, monkeypatch):
    game = fx.Game.from_mobius(names := [f"p{k}" for k in range(14)], random_terms(4, names, 200))
    sigma, real, calls = fx.sufficient_value(game, "shapley", engine="exhaustive"), wide.Sigma._narrowing, count(1)

    def late(self, player):
        for bounds in real(self, player):
            if next(calls) % checks == 0:
                raise fx.Timeout("out of time")
            yield bounds

    monkeypatch.setattr(branching, "_SLICE", 20)
    monkeypatch.setattr(wide.Sigma, "_narrowing", late)
    with pytest.raises(fx.Timeout) as stopped:
        fx.sufficient_value(game, "shapley", engine="branch")
    low, high = stopped.value.best, stopped.value.bound
    assert all(low[i] <= sigma[i] <= high[i] for i in names) and low != high
    result = fx.attribute(game, "sufficient-shapley", engine="branch")
    assert not result.complete and result.values["sufficient-shapley, at most"] == high


def test_the_verifier_catches_a_closed_form_that_is_wrong(monkeypatch):
    game = fx.polynomial("a + 2*a*b - a*c + b*c*d")
    assert fx.attribute(game, ["shapley", "sufficient-banzhaf"], verify=True).ok
    monkeypatch.setattr("formalx.games.peaks._forced", lambda weights: (wide.players_in(weights), 0))
    assert "its sufficient-shapley of a is" in fx.verify(game).disagreements[0]


def test_the_command_takes_a_baseline_and_a_value_of_ones_own(cli, write):
    write("mine.py", "def alone(game):\n    return {name: game.worth([name]) for name in game.players}\n")
    given = "--at", "a=1,b=0.5", "--baseline", 0, "--interactions", 2, "--json"
    found = cli("attribute", "--formula", "0.3*a + 0.3*b + 0.4*a*b", "--value", "mine:alone,shapley", *given).json
    assert found["exact"] == {"alone": {"a": "3/10", "b": "3/20"}, "shapley": {"a": "2/5", "b": "1/4"}}
    assert found["interaction"][-1] == {"set": ["a", "b"], "value": 0.2, "exact": "1/5"}
    x = pd.DataFrame({"a": [0.0, 1, 2, 3], "b": [1.0, 0, 1, 0]})
    fx.from_sklearn(linear := LogisticRegression().fit(x, x.a > 1), x).save("model.json")
    x.to_csv("rows.csv", index=False)
    found = cli("attribute", "model.json", "--at", "a=3,b=0", "--baseline", "rows.csv", "--verify", "--json").json
    assert [*found["values"]["shapley"].values()] == pytest.approx(linear.coef_[0] * [1.5, -0.5])
    assert found["verification"]["ok"]


def test_a_value_of_ones_own_cannot_pass_for_another():
    def shapley(game):
        return dict.fromkeys(game.players, 1)

    assert fx.attribute(fx.formula("a | b"), {"mine": shapley}, axioms=True).values == {"mine": {"a": 1, "b": 1}}
    with pytest.raises(fx.InputError, match="the name shapley is taken"):
        fx.attribute(fx.formula("a | b"), [shapley])


def test_a_claims_shapley_values_are_said_not_to_be_shap_and_a_scores_are_not(tmp_path):
    x = pd.DataFrame({"a": [0.0, 1, 2, 3], "b": [1.0, 0, 1, 0]})
    model = fx.from_sklearn(LogisticRegression().fit(x, x.a > 1), x)
    claim, score = model.why(x.iloc[0]), model.score_game(x.iloc[0], x)
    for game, value, is_said in (claim, "shapley", True), (claim, "sufficient", False), (score, "shapley", False):
        result = fx.attribute(game, value, output=(paths := [tmp_path / f"v.{end}" for end in ("html", "json", "tex")]))
        assert {"not SHAP" in text for text in (repr(result), *(path.read_text() for path in paths))} == {is_said}
