"""`why_not`, and what is fixed, allowed or given, against a search of every point."""

import copy
import operator
import random
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeRegressor

import formalx as fx
from formalx.games.claims import Claim
from tests import definitions
from tests.benchmarks.sweep import KINDS
from tests.benchmarks.sweep import table as sweep_table
from tests.support import INSTANCES

ANIMALS = INSTANCES / "animals.csv"
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
JOINS = {"|": operator.or_, "->": operator.le, "^": operator.xor, "&": operator.and_}


def formula(rng, x, values, signs):
    """Its text, and its meaning. The observation satisfies it."""
    atoms = [(name, rng.choice(signs), rng.choice(values[name])) for name in rng.choices([*x], k=2)]
    join = rng.choice([*JOINS])

    def true(z):
        return JOINS[join](*(bool(SIGNS[sign](z[name], value)) for name, sign, value in atoms))

    text = f" {join} ".join(f"{name} {sign} {value}" for name, sign, value in atoms)
    return (text, true) if true(x) else (f"~({text})", lambda z: not true(z))


def expected(x, fixed, points, fails):
    """`points` are all that are possible."""
    players = [name for name in x if name not in fixed]
    failing = {
        frozenset(name for name in players if z[name] == x[name])
        for z, wrong in zip(points, fails, strict=True)
        if wrong and all(z[name] == x[name] for name in fixed)
    }
    return players, definitions.primes(players, lambda s: not any(s <= agreeing for agreeing in failing))


def agree(game, players, primes, certified=True):
    assert (list(game.players), set(fx.primes(game))) == (players, primes)
    assert set(fx.primes(game.dual())) == definitions.blockers(players, primes)
    assert len(fx.smallest(game)) == min(map(len, primes))
    for asked in (game, game.dual()) if certified else ():
        assert fx.check(fx.certify(asked)).ok
        assert not list(fx.primes(asked)) or fx.check(fx.certify(asked, "smallest")).ok


@pytest.mark.parametrize("seed", range(24))
def test_credal_models_networks_and_functions(seed):
    rng, draws = random.Random(seed), np.random.default_rng(seed)
    y = draws.integers(0, 3, 150)
    cells = np.where(draws.random((150, 4)) < 0.5, y[:, None], draws.integers(0, 3, (150, 4)))
    cells[:, 1] = np.where(draws.random(150) < 0.8, cells[:, 0], cells[:, 1])
    table = pd.DataFrame(np.array(list("uvw"))[cells], columns=list("abcd")).assign(y=y)
    model = fx.fit(table, "y", structure="tan" if seed % 3 == 1 else "naive")
    predict = (definitions.Network if seed % 3 == 1 else definitions.Credal)(model.stored()).predict
    values = dict.fromkeys("abcd", ("u", "v", "w"))
    if seed % 3 == 2:
        model = fx.classifier(lambda rows: (rows == "u").sum(axis=1) % 3, values)
        predict = lambda z: {str([*z.values()].count("u") % 3)}  # noqa: E731
    x = {name: rng.choice(own) for name, own in values.items()}
    fixed, allowed = rng.sample([*x], seed % 2), {rng.choice([*x]): rng.sample("uvw", 1)}
    text, true = formula(rng, x, values, ["=", "!="]) if seed % 4 else (None, lambda z: True)
    points = [dict(zip(x, z, strict=True)) for z in product("uvw", repeat=4)]
    points = [z for z in points if true(z) and all(z[n] in (*own, x[n]) for n, own in allowed.items())]
    wanted = rng.choice([c for c in model.classes if predict(x) != {c}])
    known = {"fixed": fixed, "allowed": allowed, "given": text}
    agree(model.why(x, **known), *expected(x, fixed, points, [predict(z) != predict(x) for z in points]), seed % 3 < 2)
    game = model.why_not(x, wanted, **known)
    agree(game, *expected(x, fixed, points, [predict(z) == {wanted} for z in points]), seed % 3 < 2)
    assert fx.verify(game).ok
    for names in fx.primes(game.dual()):
        z = x | fx.contrast(game, names).changes
        assert (z in points, predict(z)) == (True, {wanted})


@pytest.mark.parametrize("seed", range(16))
def test_forests_against_their_own_predict(seed):
    """Thresholds are at halves and the formula's numbers at quarters, so eighths visit every case."""
    rng, draws = random.Random(seed), np.random.default_rng(seed)
    data = pd.DataFrame(draws.integers(0, 3, (60, 3)), columns=list("abc"))
    y = (data.sum(axis=1) + draws.integers(0, 2, 60)) // 2 % (2 + seed % 2)
    forest = RandomForestClassifier(5, max_depth=3, random_state=seed).fit(data, y)
    model, x = fx.from_sklearn(forest), {name: rng.randrange(17) / 8 for name in data}
    text, true = formula(rng, x, dict.fromkeys(x, np.arange(9) / 4), [*SIGNS])
    fixed, low = rng.sample([*x], seed % 3 == 0), rng.randrange(9) / 4
    points = [dict(zip(x, z, strict=True)) for z in product([k / 8 for k in range(-1, 18)], repeat=3)]
    points = [z for z in points if true(z) and (z["a"] >= low or z["a"] == x["a"])]
    labels, own = forest.predict(pd.DataFrame(points)), forest.predict(pd.DataFrame([x]))[0]
    wanted = rng.choice([c for c in forest.classes_ if c != own])
    known = {"fixed": fixed, "allowed": {"a": (low, None)}, "given": text}
    agree(model.why(x, **known), *expected(x, fixed, points, labels != own))
    agree(game := model.why_not(x, wanted, **known), *expected(x, fixed, points, labels == wanted))
    for names in fx.primes(game.dual()):
        z = x | {name: float(value) for name, value in fx.contrast(game, names).changes.items()}
        assert true(z)
        assert forest.predict(pd.DataFrame([z]))[0] == wanted


def linear(coefficients, intercepts):
    data = pd.DataFrame({"a": [0.0, 10, 5], "b": [0.0, 10, 5]})
    fitted = LogisticRegression().fit(data, [0, 1, 2 if len(intercepts) > 1 else 1])
    fitted.coef_, fitted.intercept_ = np.array(coefficients, dtype=float), np.array(intercepts, dtype=float)
    return fx.from_sklearn(fitted, data, whole=[])


def test_the_cheapest_change_has_the_nearest_values():
    model, x = linear([[1, 2]], [-9]), {"a": 1, "b": 1}
    game = model.why_not(x, 1)
    assert fx.contrast(game, fx.smallest(game.dual(), {"a": 5})).changes == {"b": "4.001"}
    game = model.why_not(x, 1, allowed={"b": (None, 3)}, given="a <= 6")
    assert list(fx.primes(game.dual())) == [{"a", "b"}]
    a, b = map(float, fx.contrast(game, ["a", "b"]).changes.values())
    assert (a <= 6, b <= 3, 9 < a + 2 * b < 9.02) == (True, True, True)
    assert fx.verify(game.dual()).level == "certified"


def test_a_class_that_wins_only_between_its_rivals():
    """Class 1 wins where 4 < a + b <= 5."""
    model, x = linear([[-1, -1], [0, 0], [1, 1]], [4, 0, -5]), {"a": 1, "b": 6}
    game = model.why_not(x, 1)
    assert (list(fx.primes(game.dual())), fx.contrast(game, ["b"]).changes) == ([{"b"}], {"b": "4"})
    shown = fx.explain(game.dual(), verify=True)
    assert (fx.verify(game).level, shown.verification.level) == ("certified", "certified")
    never = linear([[-1, -1], [0, 0], [1, 1]], [6, 0, -5]).why_not(x, 1)
    assert (list(fx.primes(never)), list(fx.primes(never.dual()))) == ([frozenset()], [])


@pytest.mark.parametrize("estimator", [LogisticRegression(max_iter=500), GaussianNB()])
def test_each_change_reaches_the_class_and_none_on_a_grid_is_missed(estimator):
    from sklearn.datasets import load_iris

    data, y = load_iris(return_X_y=True)
    model = fx.from_sklearn(estimator.fit(data, y), data)
    for row, wanted in (0, 1), (0, 2), (120, 1), (60, 0):
        x = dict(zip(model.features, data[row], strict=True))
        game = model.why_not(x, wanted)
        contrasts = list(fx.primes(game.dual()))
        for names in contrasts:
            assert estimator.predict([[*map(float, (x | fx.contrast(game, names).changes).values())]]) == [wanted]
        grid = np.array([*product(*([*np.linspace(c.min(), c.max(), 9), c[row]] for c in data.T))])
        for changed in {(*flags,) for flags in (grid != data[row])[estimator.predict(grid) == wanted]}:
            assert any(names <= {*np.array(model.features)[[*changed]]} for names in contrasts)


def test_a_range_is_possible_if_any_number_in_it_is():
    table = pd.DataFrame({"age": [10, 25, 35, 50] * 20, "y": ["no", "no", "yes", "yes"] * 20})
    model, x = fx.fit(table, "y", bins={"age": [20, 30, 40]}), {"age": 22}

    def changes(**known):
        game = model.why_not(x, "yes", **known)
        return [fx.contrast(game, names).changes["age"] for names in fx.primes(game.dual())]

    assert changes() == changes(allowed={"age": (None, 30)}) == changes(given="age < 31") == ["[30, 40)"]
    assert changes(given="age < 30") == changes(given="age < 25 | age > 33 & age < 32") == []
    assert changes(allowed={"age": (45, None)}) == changes(allowed={"age": [41]}) == [">= 40"]
    assert changes(allowed={"age": (55, 60)}, given="age < 52") == []
    assert changes(allowed={"age": (55, 60)}, given="age < 56") == [">= 40"]
    with pytest.raises(fx.InputError, match="observation breaks"):
        model.why(x, given="age >= 25")


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"fixed": ["nose"]}, "unknown feature"),
        ({"allowed": {"ears": ["lnog"]}}, "lnog"),
        ({"given": "ears = short"}, "observation breaks"),
        ({"given": "hair = long"}, "missing from the observation"),
        ({"given": "ears < 3"}, "only = and !="),
        ({"given": "ears = long & tail"}, "no formula over atoms"),
    ],
)
def test_bad_knowledge_is_named(known, message):
    with pytest.raises(fx.InputError, match=message):
        fx.fit(ANIMALS, "animal").why({"ears": "long", "tail": "short"}, **known)


def test_the_class_that_is_predicted_cannot_be_asked_for():
    with pytest.raises(fx.ClaimError, match="already is"):
        linear([[1, 2]], [-9]).why_not({"a": 1, "b": 1}, 0)


def test_a_proof_does_not_outlive_what_it_assumes():
    model, x = linear([[1, 2]], [-9]), {"a": 1, "b": 1}
    certificate = dict(fx.certify(model.why(x, given="a <= 6 & b < 1.5")))
    assert (certificate["primes"], "a <= 6 and b < 1.5" in fx.check(certificate).statement) == ([[]], True)
    for change in ["<=", "b", "1.6"], [">", "b", "0"], ["or"], ["in", "b", ["1"]], ["atleast"], 3:
        forged = copy.deepcopy(certificate)
        forged["claim"]["given"][2] = change
        try:
            assert not fx.check(forged).ok
        except fx.InputError:
            continue


def test_on_the_command_line_and_over_a_table(cli):
    asked = "explain", ANIMALS, "--target", "animal", "--why-not", "cat", "--contrastive", "--fixed", "hair"
    rows = cli(*asked, "--given", "ears != short | tail = long", "--allow", "tail=long,short", "--verify", "--json")
    assert rows.code == 0
    notes = " ".join(row["note"] for row in rows.json["rows"])
    assert all(words in notes for words in ("the prediction is {cat}", "already is", "observation breaks"))
    assert ("hair =" not in notes, "tail = medium" not in notes) == (True, True)


def test_rules_widen_within_the_knowledge():
    game = linear([[1, 2]], [-9]).why({"a": 1, "b": 1}, allowed={"a": (None, 3)})
    rule = fx.widen(game, ["b"])
    assert (3 in rule["b"], 3.001 in rule["b"]) == (True, False)
    answer = fx.explain(game, rule=True, data=pd.DataFrame({"a": [1, 3, 9, 1], "b": [1, 2, 1, 9]}))
    assert (answer.covers, "provided that: a may change only to at most 3" in repr(answer.rule)) == ((2, 4), True)


def test_fixed_may_be_columns_of_a_frame(animals):
    x = {"ears": "long", "tail": "short", "hair": "long"}
    assert animals.why(x, fixed=pd.DataFrame([x]).columns[:2]).players == ("hair",)


@pytest.mark.parametrize(
    ("kind", "engine"),
    [
        ("naive", "branch"),
        ("TAN", "elimination"),
        ("linear", "branch"),
        ("linear, 5 classes", "branch"),
        ("boosting", "boxes"),
    ],
)
def test_knowledge_keeps_a_wide_models_own_engine(kind, engine):
    classes, numeric, make = KINDS[kind]
    x, y = sweep_table(1000, 20 if kind == "boosting" else 60, classes, numeric)
    model, at = make(x, y), x.iloc[0]
    known = {"fixed": ["f1"], "allowed": {"f2": (at.f2 + 0.1, at.f2 + 0.5) if numeric else [1], "f5": [0, 1]}}
    if kind != "boosting":
        known["given"] = f"f3 > {at.f3 - 0.5} ^ f4 > {at.f4 + 0.3}" if numeric else f"f3 = {at.f3} ^ f4 != {at.f4}"
    game = model.why(at, **known)
    prime = fx.smallest(game, engine=engine)
    assert fx.check_claims(game, [prime]).findings[0].status == "prime"
    assert len(prime) == len(fx.smallest(game, engine="milp"))
    assert kind == "TAN" or fx.check(fx.certify(model.why(at, fixed=["f1"]), "smallest")).ok


@pytest.mark.parametrize(
    ("given", "true"),
    [
        ("a = u | b = u", lambda a, b, c: "u" in (a, b)),
        ("a = u ^ b = v", lambda a, b, c: (a == "u") != (b == "v")),
        ("a != u -> (b != v & c != v)", lambda a, b, c: a == "u" or "v" not in (b, c)),
    ],
)
def test_a_given_formula_where_both_products_can_be_zero(given, true):
    """Doubt is a strict inequality, which a zero on both sides breaks."""
    laws = {
        "u": {"p": ["1/2", 1], "q": ["1/4", "3/4"]},
        "v": {"p": [0, 0], "q": [0, "1/2"]},
        "w": {"p": [0, "1/2"], "q": [0, "1/4"]},
    }
    model, x = fx.credal_model({"p": "1/2", "q": "1/2"}, dict.fromkeys("abc", laws)), dict.fromkeys("abc", "u")
    predict = definitions.Credal(model.stored()).predict
    points = [dict(zip(x, z, strict=True)) for z in product("uvw", repeat=3) if true(*z)]
    agree(model.why(x, given=given), *expected(x, [], points, [predict(z) != predict(x) for z in points]))


def test_a_formula_of_many_boxes_is_searched_without_a_description(monkeypatch):
    model, x = fx.fit(ANIMALS, "animal"), {"ears": "long", "tail": "short", "hair": "long"}
    described = model.why(x, given="ears = long | tail = long")
    monkeypatch.setattr("formalx.domains.logic._SPLITS", 0)
    searched = model.why(x, given="ears = long | tail = long")
    assert (bool(described.offers), bool(searched.offers)) == (True, False)
    assert set(fx.primes(searched)) == set(fx.primes(described, engine="exhaustive"))


def test_a_rule_reaches_the_first_failing_cell_with_few_proofs(monkeypatch):
    """The class is 1 from 137 to 140, and above 170. Odd and even numbers differ, so each has its own cell."""
    x = pd.DataFrame({"a": np.arange(300)})
    y = x["a"].between(137, 140) | (x["a"] > 170)
    regressor = DecisionTreeRegressor().fit(x, y * 1000 + x["a"] % 2)
    game, proofs, search = fx.from_sklearn(regressor, x, threshold=500).why({"a": 5}), [], Claim.counterexample_in
    monkeypatch.setattr(Claim, "counterexample_in", lambda *given: search(*given) or proofs.append(given))
    rule = fx.widen(game, ["a"])
    assert (136 in rule["a"], 137 in rule["a"]) == (True, False)
    assert len(proofs) <= 4  # one for the prime, one for the lower end, and at most two for the upper
