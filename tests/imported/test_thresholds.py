"""Thresholds, calibrators and regressors: the imported class is the one that the library's own numbers give."""

import json
import math
import warnings
from functools import cache
from itertools import combinations, permutations, product
from random import Random

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import calibration, ensemble, linear_model, naive_bayes, svm, tree
from sklearn import preprocessing as pre
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline

import formalx as fx
from formalx.core import doubles
from formalx.models.additive import cases as additive_cases
from formalx.models.trees import cases as tree_cases
from tests.imported.models import ADDITIVE, LOGISTIC, TREES, fitted, forest, lgbm, loans, probes, xgb
from tests.imported.test_faithful import minimal
from tests.support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:.*near tie", "ignore:X does not have valid feature names")

X, Y = loans(2, "")
PRICE = X["age"] / 10 + X["net income"].abs() + 3 / (1 + X["debts"])


def predicted(model, data):
    return np.array([row["prediction"][0] for row in fx.predict_table(model, data).rows])


def reloaded(model, folder):
    model.save(folder / "model.json")
    loaded = fx.load(folder / "model.json")
    assert loaded.stored() == model.stored()
    return loaded


WITH_PROBABILITIES = [
    *(name for name in TREES if not name.startswith(("xgboost ", "hist ", "imputed")) or name.endswith("dart")),
    *(name for name in ADDITIVE if name not in ("linear svc", "sgd", "ridge")),
]


@pytest.mark.parametrize("name", WITH_PROBABILITIES)
def test_the_second_class_is_predicted_from_the_threshold_up(name, tmp_path):
    estimator, data = fitted(name, 2)
    chances = estimator.predict_proba(data)[:, 1]
    met = float(np.sort(chances)[70])  # some row is exactly at this one, which only trees can replay
    for threshold in [met, math.nextafter(met, 1)] if name in TREES else [0.2]:
        model = reloaded(fx.from_sklearn(estimator, data, threshold=threshold), tmp_path)
        assert predicted(model, data).tolist() == np.where(chances >= threshold, "1", "0").tolist()
    x = pd.DataFrame(data, columns=model.features).iloc[[3]]
    score = model.score_at(model.schema.point(x))
    assert score == ("probability", pytest.approx(chances[3], abs=1e-5), (threshold,))
    assert fx.check(fx.certify(model.why(x))).ok


def test_a_threshold_follows_xgboosts_own_rounding_of_exp():
    margins = np.random.default_rng(0).uniform(1, 3, 20_000).astype(np.float32)
    rows = xgboost.DMatrix(np.zeros((len(margins), 1)), np.ones(len(margins)), base_margin=margins)
    theirs = xgboost.train({"objective": "count:poisson"}, rows, 0).predict(rows)
    odd = np.argsort(theirs == np.exp(margins.astype(float)).astype(np.float32), kind="stable")[:4]
    for margin, prediction in zip(margins[odd], theirs[odd], strict=True):
        model = fx.from_sklearn(regressor("xgboost poisson"), threshold=prediction)
        assert model.stored()["thresholds"] == [[margin]]


@pytest.mark.parametrize("name", ["forest", "xgboost", "logistic"])
def test_thresholds_that_every_point_passes_or_none(name):
    estimator, data = fitted(name, 2)
    always, never = (fx.from_sklearn(estimator, data, threshold=threshold) for threshold in (0, 1))
    assert {*predicted(always, data)} == {"1"}
    assert [*fx.primes(always.why(data.iloc[0]))] == [frozenset()]
    assert fx.check(fx.certify(always.why(data.iloc[0]))).ok
    assert ((predicted(never, data) == "1") == (estimator.predict_proba(data)[:, 1] >= 1)).all()


def test_a_naive_bayes_of_categories_takes_a_threshold():
    data = X[["debts"]].assign(old=X["age"] // 20).astype(int)
    bayes = naive_bayes.CategoricalNB().fit(data, Y)
    model = fx.from_sklearn(bayes, data, threshold=0.3)
    assert ((predicted(model, data) == "1") == (bayes.predict_proba(data)[:, 1] >= 0.3)).all()


def votes():
    return forest(n_estimators=10, max_depth=None, max_samples=12)


def calibrated(estimator, method="sigmoid"):
    return CalibratedClassifierCV(estimator, method=method, cv=2, ensemble=False)


def misled(estimator, method):
    """Its estimator has learnt the opposite of the classes."""
    return CalibratedClassifierCV(FrozenEstimator(estimator.fit(X, NAMES[1 - Y])), method=method)


NAMES = np.array(["no", "yes"])
WRAPPED = {
    "fixed": lambda: FixedThresholdClassifier(votes(), threshold=0.3),
    "fixed at a half": lambda: FixedThresholdClassifier(votes()),
    "fixed on the first": lambda: FixedThresholdClassifier(votes(), threshold=0.7, pos_label="no"),
    "fixed on a margin": lambda: FixedThresholdClassifier(svm.LinearSVC(), threshold=-0.4),
    "fixed on the first's margin": lambda: FixedThresholdClassifier(
        ensemble.AdaBoostClassifier(n_estimators=7), threshold=0.5, pos_label="no", response_method="decision_function"
    ),
    "fixed in a pipeline": lambda: make_pipeline(
        pre.StandardScaler(), FixedThresholdClassifier(make_pipeline(pre.MinMaxScaler(), LOGISTIC()), threshold=0.8)
    ),
    "fixed modified huber": lambda: FixedThresholdClassifier(
        make_pipeline(pre.StandardScaler(), linear_model.SGDClassifier("modified_huber", random_state=0)), threshold=0.9
    ),
    "fixed exponential": lambda: FixedThresholdClassifier(
        ensemble.GradientBoostingClassifier(loss="exponential", n_estimators=5, max_depth=2), threshold=0.4
    ),
    "tuned": lambda: TunedThresholdClassifierCV(lgbm(sigmoid=1.7), cv=2),
    "tuned on the first": lambda: TunedThresholdClassifierCV(
        forest(), scoring=make_scorer(f1_score, pos_label="no"), cv=2
    ),
    "sigmoid": lambda: calibrated(forest()),
    "sigmoid on a margin": lambda: calibrated(make_pipeline(pre.StandardScaler(), svm.LinearSVC())),
    "isotonic": lambda: calibrated(lgbm(), "isotonic"),
    "isotonic bayes": lambda: calibrated(naive_bayes.GaussianNB(), "isotonic"),
    "falling": lambda: misled(forest(), "sigmoid"),
    "falling line": lambda: misled(LOGISTIC(), "sigmoid"),
    "level": lambda: misled(LOGISTIC(), "isotonic"),
    "calibrated and fixed": lambda: FixedThresholdClassifier(calibrated(votes(), "isotonic"), threshold=0.2),
}
if hasattr(calibration, "_TemperatureScaling"):
    WRAPPED["temperature"] = lambda: calibrated(forest(), "temperature")
    WRAPPED["temperature on a margin"] = lambda: calibrated(LOGISTIC(), "temperature")


@pytest.mark.parametrize("name", WRAPPED)
def test_wrappers_decide_as_they_do_themselves(name, tmp_path):
    wrapper = WRAPPED[name]().fit(X, NAMES[Y])
    model = reloaded(fx.from_sklearn(wrapper, X), tmp_path)
    rows = X.apply(lambda cells: np.random.default_rng(len(cells.name)).choice(cells, 2000), result_type="expand")
    assert predicted(model, rows).tolist() == wrapper.predict(rows).tolist()
    score, answer = model.score_at(model.schema.point(X.iloc[0])), wrapper.predict(X[:1])[0]
    own = wrapper.decision_function(X[:1])[0] if score.name == "score" else wrapper.predict_proba(X[:1])[0, 1]
    assert score.value == pytest.approx(own, abs=1e-6)
    assert score.value == pytest.approx(*score.thresholds) or (score.value > score.thresholds[0]) == (answer == "yes")
    assert fx.check(fx.certify(model.why(X.iloc[0]))).ok


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_a_threshold_goes_on_a_calibrated_probability_and_overrides_a_wrapper(method):
    wrapper = FixedThresholdClassifier(calibrated(xgb(), method), threshold=0.9).fit(X, Y)
    chances = wrapper.predict_proba(X)[:, 1]
    model = fx.from_sklearn(wrapper, X, threshold=(met := np.sort(chances)[100]))
    assert ((predicted(model, X) == "1") == (chances >= met)).all()


def boosted(**options):
    return xgboost.XGBRegressor(n_estimators=4, max_depth=2, n_jobs=1, **options)


def light(**options):
    return lightgbm.LGBMRegressor(n_estimators=4, num_leaves=4, learning_rate=0.5, verbose=-1, n_jobs=1, **options)


def hist(**options):
    return ensemble.HistGradientBoostingRegressor(max_iter=4, max_depth=2, learning_rate=0.5, **options)


TREE_REGRESSORS = {
    "tree": lambda: tree.DecisionTreeRegressor(max_depth=4),
    "forest": lambda: ensemble.RandomForestRegressor(3, max_depth=3, random_state=0),
    "extra trees": lambda: ensemble.ExtraTreesRegressor(3, max_depth=3, random_state=0),
    "bagging": lambda: ensemble.BaggingRegressor(
        tree.ExtraTreeRegressor(max_depth=3), 3, max_features=2, random_state=0
    ),
    "gradient": lambda: ensemble.GradientBoostingRegressor(loss="huber", n_estimators=4, max_depth=2, learning_rate=1),
    "hist": hist,
    "hist poisson": lambda: hist(loss="poisson"),
    "xgboost": boosted,
    "xgboost tweedie": lambda: boosted(objective="reg:tweedie"),
    "xgboost poisson": lambda: boosted(objective="count:poisson"),
    "xgboost quantile": lambda: boosted(objective="reg:quantileerror", quantile_alpha=0.6),
    "lightgbm": light,
    "lightgbm gamma": lambda: light(objective="gamma"),
    "lightgbm forest": lambda: light(boosting_type="rf", subsample=0.6, subsample_freq=1),
}
LINEAR_REGRESSORS = {
    "least squares": linear_model.LinearRegression,
    "lasso": lambda: make_pipeline(pre.StandardScaler(), linear_model.Lasso(0.1)),
    "bayesian": linear_model.BayesianRidge,
    "poisson": lambda: make_pipeline(pre.MinMaxScaler(), linear_model.PoissonRegressor(alpha=0)),
    "svr": lambda: make_pipeline(pre.StandardScaler(), svm.SVR(kernel="linear")),
}


@cache
def regressor(name):
    return (TREE_REGRESSORS | LINEAR_REGRESSORS)[name]().fit(X, PRICE)


@pytest.mark.parametrize("name", [*TREE_REGRESSORS, *LINEAR_REGRESSORS])
def test_a_regressor_is_a_classifier_of_bands(name, tmp_path):
    estimator = regressor(name)
    numbers = estimator.predict(X).astype(float)
    distinct = np.unique(numbers)
    cuts = distinct[[len(distinct) // 5, len(distinct) // 3, -len(distinct) // 4]] + 1e-9 * (name in LINEAR_REGRESSORS)
    model = reloaded(fx.from_sklearn(estimator, X, threshold=cuts.tolist()), tmp_path)
    assert predicted(model, X).tolist() == [model.classes[k] for k in np.searchsorted(cuts, numbers, "right")]
    ends, values = [-math.inf, *cuts, math.inf], [probes(model, X, place) for place in range(3)]
    for x, number in zip(X[:3].to_numpy().tolist(), numbers, strict=False):
        assert model.score_at(model.schema.point(x)) == ("prediction", pytest.approx(number, rel=1e-5), (*cuts,))
        distance = [max(ends[k] - number, number - ends[k + 1]) for k in range(4)]
        for a, b in permutations(range(4), 2):
            if abs(distance[a] - distance[b]) > 1e-5:
                assert model.dominates(x, model.classes[a], model.classes[b]) == (distance[a] < distance[b])
        own = [[x[place], *values[place]] for place in range(3)]
        grid = estimator.predict(pd.DataFrame([*product(*own)], columns=X.columns)).astype(float)
        grid = np.searchsorted(cuts, grid, "right").reshape([*map(len, own)])
        claims = [(model.why(x), grid == grid.flat[0])]
        if name in TREE_REGRESSORS:  # a line can cross a band between the points of the grid
            claims += [(model.why_not(x, model.classes[k]), grid != k) for k in range(4) if k != grid.flat[0]]
        for game, holds in claims:
            sets = [some for size in range(4) for some in combinations(range(3), size)]
            forcing = (s for s in sets if holds[tuple(0 if i in s else slice(None) for i in range(3))].all())
            assert {*fx.primes(game)} == minimal({frozenset(X.columns[[*s]]) for s in forcing})
            assert fx.check(fx.certify(game)).ok


def test_bands_are_named_as_ranges_are_and_hold_their_lower_end():
    line = linear_model.LinearRegression().fit([[0], [1]], [0, 1])
    line.coef_[:], line.intercept_ = 5, 0
    model = fx.from_sklearn(line, bounds={"x0": (0, 9)}, threshold=[10, 20.5])
    assert model.classes == ("< 10", "[10, 20.5)", ">= 20.5")
    assert [min(model.predict([x])) for x in (doubles.before(2), 2, 5)] == [*model.classes]
    assert fx.contrast(model.why_not([0], "[10, 20.5)"), ["x0"]).changes == {"x0": "2"}
    assert fx.from_sklearn(line, bounds={"x0": (0, 9)}, threshold=300_000).classes == ("< 300000", ">= 300000")


@pytest.mark.parametrize("name", ["forest", "least squares"])
def test_the_score_of_a_regressor_is_its_prediction(name):
    model, numbers = fx.from_sklearn(regressor(name), X, threshold=[7, 9]), regressor(name).predict(X[:2])
    shares = fx.shapley(model.score_game(X.iloc[0], X.iloc[1]))
    assert float(sum(shares.values())) == pytest.approx(numbers[0] - numbers[1])


@pytest.mark.parametrize(
    ("make", "threshold", "message"),
    [
        (lambda: regressor("tree"), None, "is a regressor, so give threshold="),
        (lambda: regressor("tree"), [2, 1], "must rise"),
        (lambda: regressor("tree"), [], "finite number"),
        (lambda: regressor("tree"), "3", "finite number"),
        (lambda: regressor("tree"), math.nan, "finite number"),
        (lambda: regressor("tree"), range(50), "fewer than 50"),
        (lambda: fitted("logistic", 2)[0], 30, "one probability, from 0 to 1"),
        (lambda: fitted("logistic", 2)[0], [0.2, 0.4], "one probability"),
        (lambda: fitted("logistic", 3)[0], 0.3, "two classes only"),
        (lambda: fitted("ridge", 2)[0], 0.3, "FixedThresholdClassifier"),
        (lambda: xgb(objective="binary:hinge").fit(X, Y), 0.3, "needs a probability"),
        (lambda: lgbm(objective="multiclass", num_class=2).fit(X, Y), 0.3, "needs a probability"),
        (lambda: CalibratedClassifierCV(LOGISTIC(), cv=2).fit(X, Y), None, "ensemble=False"),
        (lambda: calibrated(forest()).fit(*loans(3, "")), None, "two classes only"),
        (lambda: calibrated(forest()), None, "not fitted"),
        (lambda: FixedThresholdClassifier(forest()), None, "not fitted"),
        (lambda: ensemble.AdaBoostRegressor(n_estimators=2).fit(X, PRICE), 7, "median"),
        (lambda: linear_model.Ridge().fit(X, np.c_[Y, PRICE]), 7, "one target"),
        (lambda: svm.SVR().fit(X, PRICE), 7, "linear kernel"),
        (lambda: light(reg_sqrt=True).fit(X, PRICE), 7, "reg_sqrt"),
    ],
)
def test_what_is_refused(make, threshold, message):
    with warnings.catch_warnings(action="ignore"):
        estimator = make()
    with pytest.raises(fx.InputError, match=message):
        fx.from_sklearn(estimator, X, threshold=threshold)


def test_a_probability_that_the_import_misreads_is_noticed():
    line = LOGISTIC().fit(X, Y)
    line.predict_proba = lambda rows: LOGISTIC.predict_proba(line, rows) ** 1.01
    with pytest.raises(fx.InputError, match="the import is refused"):
        fx.from_sklearn(line, X, threshold=0.3)


def banded(random, kind):
    """A random stored model, of which the first class's score is kept and cut into bands; and an observation."""
    document, x = kind.random_model(random, random.randint(1, 4))
    cuts = sorted(random.choices([-1, -0.25, 0, 0.25, 0.5, 1, 2], k=len(document["classes"]) - 1))
    rows = [[(low + high) / 2 for low in cuts[: b + 1]] for b, high in enumerate(cuts)]
    document |= {"version": 4, "ties": "last", "base": document["base"][:1], "thresholds": rows}
    document["scale"] = {"name": "score", "thresholds": cuts, "link": []}
    if "terms" in document:
        return document | {"terms": [[row[:1] for row in table] for table in document["terms"]]}, x
    trees = [[node if isinstance(node[-1], list) else node[:1] for node in own["nodes"]] for own in document["trees"]]
    return document | {"softmax": False, "trees": [{"class": 0, "nodes": nodes} for nodes in trees]}, x


@pytest.mark.parametrize("kind", [tree_cases, additive_cases])
def test_the_engines_and_the_checker_agree_on_random_bands(kind, tmp_path):
    random = Random(0)
    for _ in range(40):
        document, x = banded(random, kind)
        (tmp_path / "model.json").write_text(json.dumps(document))
        model = fx.load(tmp_path / "model.json")
        other, rival = random.sample(model.classes, 2)
        games = [model.why(x), model.why(x, *((other, rival) if model.dominates(x, other, rival) else (rival, other)))]
        for game in games + ([model.why_not(x, other)] if other not in model.predict(x) else []):
            assert fx.verify(game).ok, (document, x, game.claim)
            assert fx.check(fx.certify(game.dual())).ok


@pytest.mark.parametrize("name", ["forest", "least squares"])
def test_a_certificate_rests_on_the_thresholds(name, tmp_path):
    model = fx.from_sklearn(regressor(name), X, threshold=[7, 9])
    x = X.iloc[np.flatnonzero(predicted(model, X) == "[7, 9)")[0]]
    certificate, ((low,), (middle, high)) = fx.certify(model.why(x)), model.stored()["thresholds"]
    assert not fx.check(certificate | {"model": model.stored() | {"thresholds": [[high], [high, high]]}}).ok
    for broken in {"thresholds": [[high], [middle, low]]}, {"thresholds": [[low], [high]]}, {"ties": "first"}:
        with pytest.raises(fx.InputError, match="threshold"):
            fx.check(certificate | {"model": model.stored() | broken})
        (tmp_path / "model.json").write_text(json.dumps(model.stored() | broken))
        with pytest.raises(fx.InputError, match="threshold"):
            fx.load(tmp_path / "model.json")


def trained(library, objective, **options):
    y = PRICE if "regression" in objective or "squared" in objective else loans(options.get("num_class", 2), "")[1]
    if library is xgboost:
        return xgboost.train({"objective": objective, "max_depth": 2, "nthread": 1} | options, xgboost.DMatrix(X, y), 5)
    options |= {"objective": objective, "num_leaves": 4, "verbose": -1, "num_threads": 1}
    return lightgbm.train(options, lightgbm.Dataset(X, y), 5)


@pytest.mark.parametrize(
    ("library", "objective", "options", "threshold"),
    [
        (xgboost, "binary:logistic", {}, None),
        (xgboost, "reg:logistic", {}, None),
        (xgboost, "reg:logistic", {}, 0.3),
        (xgboost, "multi:softprob", {"num_class": 3}, None),
        (xgboost, "multi:softmax", {"num_class": 3}, None),
        (xgboost, "reg:squarederror", {}, 8),
        (lightgbm, "binary", {}, None),
        (lightgbm, "binary", {}, 0.45),
        (lightgbm, "multiclass", {"num_class": 3}, None),
        (lightgbm, "regression", {}, 9),
    ],
)
def test_a_booster_and_its_files(library, objective, options, threshold, tmp_path):
    booster = trained(library, objective, **options)
    own = booster.predict(xgboost.DMatrix(X) if library is xgboost else X)
    expected = own.argmax(axis=1) if own.ndim > 1 else own if options else own >= threshold if threshold else own > 0.5
    model = fx.from_sklearn(booster, X, threshold=threshold)
    assert predicted(model, X).tolist() == [model.classes[int(k)] for k in expected]
    assert len({*expected}) == len(model.classes)
    assert fx.explain(model.why(X.iloc[0]), verify=True).ok
    for name in ["model.ubj", "model.json"] if library is xgboost else ["model.txt"]:
        booster.save_model(tmp_path / name)
        loaded = fx.load(tmp_path / name, X, threshold=threshold).stored()
        assert loaded | {"input": None} == model.stored() | {"input": None}


def test_a_booster_stops_early_only_where_its_own_predict_does():
    noise, rows = np.random.default_rng(0).integers(0, 2, len(X)), xgboost.DMatrix(X, Y)
    stopping = {"evals": [(xgboost.DMatrix(X, noise), "noise")], "early_stopping_rounds": 4, "verbose_eval": False}
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1}, rows, 20, **stopping)
    assert booster.best_iteration + 1 < booster.num_boosted_rounds() == len(fx.from_sklearn(booster).stored()["trees"])


def test_a_regressors_file_says_that_a_logistic_prediction_is_no_class(tmp_path):
    boosted(objective="reg:logistic").fit(X, Y).save_model(tmp_path / "model.ubj")
    assert fx.load(tmp_path / "model.ubj", threshold=[0.25, 0.5]).classes == ("< 0.25", "[0.25, 0.5)", ">= 0.5")


def test_a_damaged_binary_file_is_refused(tmp_path):
    data = bytes(trained(xgboost, "binary:logistic").save_raw("ubj"))
    for damaged in [*(data[:size] for size in range(30, len(data), 397)), data + data, data.replace(b"[$d", b"[$Z")]:
        (tmp_path / "model.ubj").write_bytes(damaged)
        with pytest.raises(fx.InputError, match="XGBoost's model is damaged"):
            fx.load(tmp_path / "model.ubj")


def test_version_4_keeps_opening():
    paths = [ROOT / "tests" / "formats" / "version-4" / f"{name}.json" for name in ("trees", "additive")]
    trees, line = map(fx.load, paths)
    assert [trees.stored(), line.stored()] == [json.loads(path.read_text()) for path in paths]
    rows = [[False, 25, False], [False, 40, True], [True, 25, False], [True, 40, False]]
    assert [min(trees.predict(row)) for row in rows] == ["< 10", "[10, 20)", "[10, 20)", ">= 20"]
    assert [min(line.predict([math.expm1(3) + step])) for step in (-1e-9, 1e-9)] == ["no", "yes"]
    for text in (paths[0].parent / "certificates.jsonl").read_text().splitlines():
        stored = json.loads(text)
        assert fx.check(stored["certificate"])[:2] == (True, stored["statement"])
