"""What a user asks of an imported model, and what is refused."""

import json
import math
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, svm
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import formalx as fx
from tests.agreement import assert_agrees
from tests.imported.models import fitted, lgbm, library, loans, probes, xgb
from tests.support import ROOT, sets


def imported(name, classes=2):
    estimator, data = fitted(name, classes)
    return estimator, data, fx.from_sklearn(estimator, data)


def line(weights, intercept, estimator=None):
    """A two-class linear model over a and b."""
    estimator = (estimator or LogisticRegression()).fit(pd.DataFrame({"a": [0, 1], "b": [1, 0]}), ["no", "yes"])
    estimator.coef_, estimator.intercept_ = np.array([weights], dtype=float), np.array([intercept], dtype=float)
    return estimator


@pytest.mark.parametrize("name", ["forest", "xgboost categories", "mixed", "gaussian"])
def test_every_engine_answers_every_query_alike(name):
    _, data, model = imported(name, 3)
    for game in (claim := model.why(data.iloc[5]), claim.dual()):
        expected = set(fx.primes(game, engine="exhaustive"))
        for engine in ("auto", "milp", "sat"):
            assert_agrees(game, expected, engine)
        assert fx.verify(game).level == "certified"


@pytest.mark.parametrize("name", ["forest", "lightgbm categories", "mixed", "gaussian", "union"])
def test_rules_and_contrasts_hold_for_the_library(name):
    estimator, data, model = imported(name, 3)
    values, random = [probes(model, data, place) for place in range(data.shape[1])], np.random.default_rng(0)
    for x in data.head(5).to_dict("records"):
        game, (label,) = model.why(x), model.predict(x)
        rule = fx.widen(game, fx.smallest(game))
        assert all(x[member] in rule[member] for member in rule)
        whole = fx.widen(game, model.features)
        inside = [[v for v in own if v in (rule if f in rule else whole)[f]] for f, own in zip(x, values, strict=True)]
        rows = [[own[random.integers(len(own))] for own in inside] for _ in range(200)]
        assert set(library(estimator, data, rows)) == {label}
        for features in fx.primes(game.dual()):
            change = fx.contrast(game, features)
            new = {f: np.nan if v == "?" else v if f == "home" else float(v) for f, v in change.changes.items()}
            assert {*library(estimator, data, [[*(x | new).values()]])} == change.prediction != {label}


def test_a_rule_ends_exactly_at_the_cut_and_prints_short():
    rows = pd.DataFrame({"radius": [14.9, 15.0]})
    estimator = DecisionTreeClassifier().fit(rows, ["benign", "malign"])
    rule = fx.widen(fx.from_sklearn(estimator).why({"radius": 3}), ["radius"])
    edge = pd.DataFrame({"radius": [high := rule["radius"].range.high, math.nextafter(high, 99)]})
    assert (str(rule), [*estimator.predict(edge)]) == ("radius <= 14.95", ["benign", "malign"])


def test_a_linear_rule_shares_its_slack():
    """The sum may fall by less than 4, of the 8 + 6 that the two have below them: 2/7 of each."""
    model = fx.from_sklearn(line([1, 1], -10), bounds={"a": (0, 9), "b": (0, 9)})
    rule = fx.widen(model.why({"a": 8, "b": 6}), ["a", "b"])
    assert (rule["a"].range, rule["b"].range) == (pytest.approx((40 / 7, 9), 1e-6), pytest.approx((30 / 7, 9), 1e-6))
    assert Fraction(rule["a"].range.low) + Fraction(rule["b"].range.low) - 10 == pytest.approx(0, abs=2e-15)
    assert str(rule) == "5.715 <= a <= 9 and 4.29 <= b <= 9"


def test_the_domain_is_the_bounds_or_the_data_and_widens_to_hold_x():
    estimator, x = line([1, 1], -10), {"a": 8, "b": 6}
    assert set(fx.primes(fx.from_sklearn(estimator, bounds={"a": (0, 9), "b": (3, 9)}).why(x))) == sets("a")
    model = fx.from_sklearn(estimator, pd.DataFrame({"a": [5, 9], "b": [0, 9]}))
    assert set(fx.primes(model.why(x))) == sets("b")
    assert set(fx.primes(model.why({"a": 2, "b": 8.5}))) == sets("b")
    assert set(fx.primes(model.why({"a": 2, "b": 7}))) == sets("a b")
    with pytest.raises(fx.InputError, match=r"a, b.*bounds"):
        fx.from_sklearn(estimator)


def test_a_gaussian_is_worst_at_its_turning_point():
    rows = pd.DataFrame({"a": [-0.1, 0.1, -9, 9], "b": [0, 1, 0, 1]})
    game = fx.from_sklearn(GaussianNB().fit(rows, ["narrow", "narrow", "wide", "wide"]), rows).why({"a": 9, "b": 0})
    assert fx.smallest(game) == {"a"}


def test_ties_go_as_in_the_library():
    rows, labels = pd.DataFrame({"a": [0.0, 0, 1, 1]}), ["no", "yes"] * 2
    boosting = ensemble.GradientBoostingClassifier(n_estimators=2), ensemble.HistGradientBoostingClassifier(max_iter=2)
    found = [min(fx.from_sklearn(e.fit(rows, labels), rows).predict({"a": 0})) for e in boosting]
    assert found == [e.predict(rows)[0] for e in boosting] == ["yes", "no"]
    machine = svm.SVC(kernel="linear").fit(rows := pd.DataFrame({"a": [-1.0, 1]}), ["no", "yes"])
    assert {*machine.predict(rows * 0)} == fx.from_sklearn(machine, rows).predict({"a": 0}) == {"yes"}


@pytest.mark.parametrize("margin", [8.9e-8, 8.940696716308594e-8, 8.94069742685133e-8, 1.2e-7])
def test_xgboost_decides_from_float32_probabilities(margin, write):
    rows = np.array([[0.0], [1.0]] * 9)
    for classes, options in (2, {}), (3, {"base_score": 0.0}):
        estimator = xgb(n_estimators=1, **options).fit(rows, np.arange(18) % classes)
        saved = json.loads(estimator.get_booster().save_raw("json"))
        for k, tree in enumerate(saved["learner"]["gradient_booster"]["model"]["trees"]):
            tree["split_conditions"] = [margin if classes == 2 else margin * k / 6] * len(tree["split_conditions"])
        estimator.load_model(path := write("edited.json", saved))
        assert fx.load(path).predict([0.0]) == {str(estimator.predict(rows)[0])}
        assert fx.verify(fx.load(path).why([0.0])).level == "certified"


@pytest.mark.parametrize("objective", ["binary:logitraw", "binary:hinge", "multi:softmax"])
def test_xgboost_objectives_and_early_stopping(objective):
    x, y = loans(3 if "multi" in objective else 2, "")
    estimator = xgb(objective=objective, n_estimators=60, learning_rate=0.9, early_stopping_rounds=5)
    estimator.fit(x[:150], y[:150], eval_set=[(x[150:], y[150:])], verbose=False)
    assert estimator.best_iteration + 1 < estimator.get_booster().num_boosted_rounds()
    found = fx.explain_rows(fx.from_sklearn(estimator), x, smallest=False)["prediction"]
    assert [*map(min, found)] == [*map(str, estimator.predict(x))]


@pytest.mark.parametrize("name", ["xgboost", "xgboost categories", "lightgbm", "lightgbm categories"])
def test_a_boosters_own_file_on_the_command_line(name, cli):
    estimator, data = fitted(name, 3)
    if name == "xgboost categories" and xgboost.__version__ < "3.1":
        pytest.skip("this XGBoost does not store categories")
    file = "booster.json" if "xg" in name else "booster.txt"
    (estimator if "xg" in name else estimator.booster_).save_model(file)
    data.to_csv("rows.csv", index=False)
    rows = cli("predict", file, "rows.csv", "--json").json["rows"]
    assert [row["prediction"] for row in rows] == [[str(label)] for label in estimator.predict(data)]
    run = cli(
        "explain", file, "--data", "rows.csv", "--row", 3, "--verify", "--certificate", "why.json", "-o", "a.html"
    )
    assert (run.code, "As a rule" in run.out, "milp" in run.out, cli("check", "why.json").code) == (0, True, True, 0)
    run = cli("explain", file, "--data", "rows.csv", "--any", "--limit", 4, "--verify", "--json")
    assert [row["level"] for row in run.json["rows"]] == ["certified"] * 4
    assert cli("attribute", file, "--data", "rows.csv", "--row", 3).code == 0


def test_numbers_keep_every_digit_in_a_table():
    rows = pd.DataFrame({"a": np.array([4.7, 4.8], dtype=np.float32), "b": 0})
    estimator = line([1, 0], -4.6999999)
    found = fx.explain_rows(fx.from_sklearn(estimator, rows), rows)["prediction"]
    assert [*map(min, found)] == [*estimator.predict(rows)] == ["no", "yes"]


def test_gaps_and_new_categories_are_as_the_pipeline_takes_them():
    estimator, data, model = imported("mixed")
    for x in [30, None, 1, "tent"], [None, 2, 0, None]:
        assert {*library(estimator, data, [[np.nan if v is None else v for v in x]])} == model.predict(x)
        assert fx.verify(model.why(x)).level == "certified"
    for name, x, cause in [
        ("logistic", [30, None, 1], "net income is missing"),
        ("forest", [1e39, 2, 1], "too large"),
        ("forest", ["old", 2, 1], "takes a number"),
        ("xgboost categories", [30, 2, 1, "tent"], "unknown value of home"),
    ]:
        with pytest.raises(fx.InputError, match=cause):
            imported(name)[2].predict(x)


class Mine(LogisticRegression):
    pass


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (KNeighborsClassifier(), "KNeighborsClassifier"),
        (Mine(), "Mine"),
        (make_pipeline(PCA(), LogisticRegression()), "PCA"),
        (svm.SVC(), "rbf"),
        (svm.SVC(kernel="linear"), "only two"),
        (ensemble.GradientBoostingClassifier(n_estimators=1, init=GaussianNB()), "init"),
        (ensemble.AdaBoostClassifier(GaussianNB(), n_estimators=2), "GaussianNB"),
        (ensemble.RandomForestRegressor(2), "regressor, so give threshold="),
        (ensemble.BaggingClassifier(GaussianNB(), 2), "not over a GaussianNB"),
        (OneVsRestClassifier(GaussianNB()), "linear models only, and this has a GaussianNB"),
        (xgb(booster="gblinear", max_depth=None), "gblinear"),
        (lgbm(linear_tree=True), "linear leaves"),
        (lgbm(objective="multiclassova"), "multiclassova"),
    ],
)
def test_what_is_not_covered_is_refused_by_name(estimator, cause):
    x, y = loans(3, "")
    with pytest.raises(fx.InputError, match=cause):
        fx.from_sklearn(estimator.fit(x, y), x)


def test_an_import_that_differs_on_the_data_is_refused():
    x, y = loans(2, "")
    for estimator in DecisionTreeClassifier(), LogisticRegression(), CategoricalNB():
        estimator.fit(x.abs().round(), y).predict = lambda rows: np.ones(len(rows), dtype=int)
        with pytest.raises(fx.InputError, match="the library predicts"):
            fx.from_sklearn(estimator, x.abs().round())


def test_bad_files_name_their_cause(write):
    estimator, _ = fitted("xgboost", 2)
    text = fitted("lightgbm", 2)[0].booster_.model_to_string()
    for name, content, cause in [
        ("model.pkl", pickle.dumps(estimator), "never loads a pickle"),
        ("model.ubj", bytes(estimator.get_booster().save_raw("ubj"))[:-99], "cut short"),
        ("model.json", bytes(estimator.get_booster().save_raw("json"))[:-99], "damaged"),
        ("model.txt", text[:900], "cut short"),
        ("model.txt", text.replace("left_child=", "left_child=0 "), "differ in length"),
    ]:
        with pytest.raises(fx.InputError, match=cause):
            fx.load(write(name, content))


def test_a_search_that_is_cut_short_gives_the_best_and_the_bound(cli, monkeypatch):
    random = np.random.default_rng(0)
    x = random.normal(size=(600, 60))
    fx.from_sklearn(ensemble.RandomForestClassifier(30, max_depth=6, random_state=0).fit(x, x.sum(axis=1) > 0)).save(
        "forest.json"
    )
    game = fx.load("forest.json").why(x[0])
    fx.smallest(game.dual())  # so that the search is compiled
    with pytest.raises(fx.Timeout) as late:
        fx.smallest(game, timeout=1)
    assert game.wins(late.value.best) and 0 < late.value.bound < len(late.value.best)
    pd.DataFrame(x[:2], columns=game.players).to_csv("rows.csv", index=False)
    monkeypatch.setattr("formalx.core.progress._PAUSE", 0.01)
    run = cli("explain", "forest.json", "--data", "rows.csv", "--timeout", 2)
    assert (run.code, "the best set found is" in run.out, "s: the best" in run.err) == (3, True, True)
    assert run.err.count("--any gives") == 1
    run = cli("attribute", "forest.json", "--data", "rows.csv", "--row", 1, "--timeout", 1)
    assert (run.code, "s: the value sufficient" in run.err) == (3, True)


@pytest.mark.parametrize("name", ["trees", "additive"])
def test_version_1_keeps_opening(name):
    path = ROOT / "tests" / "formats" / "version-1" / f"{name}.json"
    model = fx.load(path)
    assert model.stored() == json.loads(path.read_text())
    assert [min(model.predict([age, home])) for age in (20, 40) for home in ("own", "rent")] == [
        "no",
        "no",
        "yes",
        "no",
    ]
