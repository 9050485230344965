"""Logarithms, powers and quantiles: where they cut a tree's columns, and what they are before a linear model."""

import json
import math
from fractions import Fraction
from random import Random

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, feature_selection, linear_model, naive_bayes
from sklearn import preprocessing as pre
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union

import formalx as fx
from formalx import checker
from formalx.models.additive import cases
from formalx.models.additive.curves import Curve
from tests.imported.models import LOGISTIC, forest, hist, loans, xgb
from tests.imported.test_thresholds import predicted

X, Y = loans(3, "")
X = X.abs() + 0.25


def function(name):
    return pre.FunctionTransformer(getattr(np, name))


def normal():
    return pre.QuantileTransformer(n_quantiles=200, output_distribution="normal")


@pytest.mark.parametrize("name", ["log", "log2", "log1p", "sqrt", "exp", "arcsinh", "tanh", "floor", "rint", "sign"])
def test_trees_after_each_function(name):
    pipeline = make_pipeline(function(name), hist()).fit(X, Y)
    rows = X * np.random.default_rng(0).uniform(0.5, 2, X.shape)
    assert predicted(fx.from_sklearn(pipeline), rows).tolist() == [*map(str, pipeline.predict(rows))]


def test_where_rounding_takes_a_step_back_and_forth_each_double_goes_as_in_the_library():
    x = np.random.default_rng(0).normal(size=(300, 1))
    pipeline = make_pipeline(normal(), ensemble.HistGradientBoostingRegressor(max_iter=1, max_depth=1)).fit(x, x[:, 0])
    near = (np.array([1.0]).view(np.int64) - np.arange(3000)).view(np.float64)[:, None] * -1.1
    after = pipeline[0].transform(near)[:, 0]
    pipeline[1]._predictors[0][0].nodes["num_threshold"][0] = after[np.flatnonzero(np.diff(after) < 0)[0] + 1]
    expected = pipeline.predict(near) >= (middle := float(x.mean()))
    assert np.count_nonzero(np.diff(expected)) > 1
    model = fx.from_sklearn(pipeline, threshold=middle)
    assert ((predicted(model, near) == model.classes[1]) == expected).all()


@pytest.mark.parametrize("last", [xgb, LOGISTIC])
def test_a_logarithm_limits_the_domain(last):
    model = fx.from_sklearn(make_pipeline(function("log1p"), last()).fit(X, Y), X)
    assert model.predict([30, -0.999, 1])
    with pytest.raises(fx.InputError, match="net income = -1 is too small"):
        model.predict([30, -1, 1])


@pytest.mark.parametrize(
    ("curve", "x", "value"),
    [
        ((1, 1, 0), 3.0, math.log(4)),
        ((1, 1, 0), 0.0, 0),
        ((0, 1, "1/2"), 9.0, 4),
        ((0, 1, "1/2"), 0.0, -2),
        ((1, -1, 2), -2.0, 4),
        ((0, 2, -1), 2.0, 0.75),
        ((0, 1, 3), 1e200, 1.7976931348623157e308),
    ],
)
def test_the_value_of_a_curve(curve, x, value):
    shift, slope, exponent = map(Fraction, curve)
    assert Curve(shift, slope, exponent).at(x) == checker.box_cox(shift + slope * Fraction(x), exponent) == value


@pytest.mark.parametrize("step", [lambda: function("log10"), lambda: pre.PowerTransformer("box-cox")])
def test_a_curve_before_a_linear_model_leaves_the_primes_as_they_are_after_it(step):
    pipeline = make_pipeline(step(), LOGISTIC())
    after = pd.DataFrame(pipeline.fit(X, Y)[:-1].transform(X), columns=X.columns)
    whole, last = fx.from_sklearn(pipeline, X), fx.from_sklearn(pipeline[-1], after)
    assert fx.explain_rows(whole, X)["size"].tolist() == fx.explain_rows(last, after)["size"].tolist()
    for row in range(5):
        x, z = X.iloc[row], after.iloc[row]
        for other in {"0", "1", "2"} - whole.predict(x):
            assert {*fx.primes(whole.why_not(x, other))} == {*fx.primes(last.why_not(z, other))}
            assert fx.check(fx.certify(whole.why_not(x, other))).ok
        assert fx.explain(whole.why(x), rule=True, verify=True).ok


def test_the_engines_and_the_checker_agree_on_random_curves(write):
    random, count = Random(0), 0
    for _ in range(40):
        document, x = cases.random_model(random, random.randint(1, 3))
        curves = {}
        for feature, table in zip(document["features"], document["terms"], strict=True):
            if "cuts" in feature:
                table[:] = [[polynomial[:2] for polynomial in row] for row in table]
                drawn = ([101, random.choice([1, -1]), random.choice([0, "1/2", -1, 2])] for _ in table[1:])
                curves[feature["name"]], count = [*drawn, None], count + 1
        model = fx.load(write("model.json", json.dumps(document | {"version": 4, "curves": curves})))
        for game in (
            model.why(x),
            *(model.why_not(x, other) for other in sorted({*model.classes} - model.predict(x))[:1]),
        ):
            assert fx.verify(game).ok, (model.stored(), x, game.claim)
    assert count > 20


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([function("sin"), forest()], "FunctionTransformer of sin"),
        ([pre.FunctionTransformer(lambda x: x + 1), forest()], "FunctionTransformer of <lambda>"),
        ([function("tanh"), LOGISTIC()], "numpy's tanh before trees or bins"),
        ([normal(), LOGISTIC()], "normal law before trees or bins"),
        ([function("log1p"), function("sqrt"), LOGISTIC()], "after another power"),
        ([make_union(function("log"), pre.StandardScaler()), LOGISTIC()], "age beside a power"),
        ([function("log"), naive_bayes.GaussianNB()], "before a GaussianNB"),
        ([PCA(), LOGISTIC()], "PCA"),
    ],
)
def test_a_step_that_is_refused_has_a_way_on_that_works(steps, message):
    pipeline, data = make_pipeline(*steps).fit(X, Y), X
    with pytest.raises(fx.InputError, match=message) as refusal:
        fx.from_sklearn(pipeline, data)
    assert "from_sklearn(pipeline[-1], pipeline[:-1].transform(data))" in str(refusal.value)
    model = fx.from_sklearn(pipeline[-1], after := pipeline[:-1].transform(data))
    assert predicted(model, after).tolist() == [*map(str, pipeline.predict(data))]


@pytest.mark.parametrize("classes", [2, 3])
def test_one_against_rest_breaks_a_tie_as_its_library_does(classes):
    estimator = OneVsRestClassifier(linear_model.RidgeClassifier()).fit(X, Y % classes)
    for line in estimator.estimators_:
        line.coef_[:], line.intercept_[:] = 0, 0
    assert fx.from_sklearn(estimator).predict(X[:1]) == {str(estimator.predict(X[:1])[0])}


def test_the_ways_on_from_other_wrappers_work():
    chooser = feature_selection.RFE(LOGISTIC(max_iter=999), n_features_to_select=2).fit(X, Y)
    with pytest.raises(fx.InputError, match=r"make_pipeline\(model, model.estimator_\)"):
        fx.from_sklearn(chooser, X)
    model = fx.from_sklearn(make_pipeline(chooser, chooser.estimator_), X)
    assert predicted(model, X).tolist() == [*map(str, chooser.predict(X))]
    logs = TransformedTargetRegressor(linear_model.Ridge(), func=np.log1p, inverse_func=np.expm1).fit(X, Y)
    with pytest.raises(fx.InputError, match="import its regressor_"):
        fx.from_sklearn(logs, X, threshold=1)
    model = fx.from_sklearn(logs.regressor_, X, threshold=np.log1p(1))
    assert ((predicted(model, X) == model.classes[1]) == (logs.predict(X) >= 1)).all()
