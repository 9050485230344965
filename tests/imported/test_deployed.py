"""Recourse and audits on thresholds, bands, groups and curves, judged by the library on every point of a small grid."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn import preprocessing as pre
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline

import formalx as fx
from tests.imported.models import LOGISTIC, forest, lgbm, loans, xgb
from tests.imported.test_thresholds import boosted, calibrated

pytestmark = pytest.mark.filterwarnings("ignore:.*near tie")

RAW, SCORE = loans(12, "text")
RAW = RAW.assign(age=RAW["age"] // 8).drop(columns="net income")
POINTS = pd.DataFrame([*product(*(np.unique(RAW[name]) for name in RAW))], columns=RAW.columns)
DATA, GRID = (pd.get_dummies(table, drop_first=True, dtype=float) for table in (RAW, POINTS))
GROUPS = {"home": [*DATA.columns[2:]]}
COSTS = {"age": 0.3, "debts": 0.7, "home": 1.1}


def logarithms(last):
    return make_pipeline(pre.FunctionTransformer(np.log1p), last)


KINDS = {
    "booster at 0.3": (xgb, 2, 0.3),
    "fixed on the first": (lambda: FixedThresholdClassifier(forest(), threshold=0.6, pos_label=0), 2, None),
    "calibrated": (lambda: calibrated(lgbm(), "isotonic"), 2, None),
    "bands of trees": (lambda: boosted(learning_rate=0.7), 12, [3, 5, 8]),
    "bands of a line": (linear_model.Ridge, 12, [3, 5, 8]),
    "bands of logarithms": (lambda: logarithms(linear_model.Ridge()), 12, [4, 7]),
    "logarithms": (lambda: logarithms(LOGISTIC()), 3, None),
    "powers at 0.7": (lambda: make_pipeline(pre.PowerTransformer(), LOGISTIC()), 2, 0.7),
}


@cache
def imported(name):
    """The model, and the library's class at each point of the grid."""
    make, classes, threshold = KINDS[name]
    estimator = make().fit(DATA, SCORE * classes // 12)
    model = fx.from_sklearn(estimator, DATA, {"age": (2, 8), "debts": (0, 3)}, threshold=threshold, groups=GROUPS)
    if isinstance(threshold, float):
        return model, (estimator.predict_proba(GRID)[:, 1] >= threshold) * 1
    return model, np.digitize(estimator.predict(GRID), threshold) if threshold else estimator.predict(GRID)


@pytest.mark.parametrize("name", KINDS)
def test_recourse_is_the_cheapest_way_by_the_library(name):
    model, classes = imported(name)
    assert len({*classes}) == len(model.classes)
    for row in 0, 50, 109:
        x, moved = GRID.iloc[row], (POINTS[["age", "debts"]] - POINTS.loc[row, ["age", "debts"]]).abs()
        costs = (
            moved @ [COSTS["age"], COSTS["debts"]] + COSTS["home"] * (POINTS["home"] != POINTS["home"][row])
        ).to_numpy(float)
        for wanted in {*classes} - {classes[row]}:
            (way,) = ways = model.recourse(x, model.classes[wanted], COSTS, verify=True)
            (reached,) = np.flatnonzero((pd.Series(x.to_dict() | way.changes) == GRID).all(axis=1))
            assert (classes[reached], way.cost) == (wanted, pytest.approx(costs[classes == wanted].min()))
            assert ways.verification.ok


def classes_at(witness, classes):
    return [classes[np.flatnonzero((pd.Series(point) == GRID).all(axis=1))[0]] for point in witness]


@pytest.mark.parametrize("name", KINDS)
def test_audits_say_what_the_library_does_on_the_whole_grid(name):
    model, classes = imported(name)
    cube = classes.reshape(POINTS.nunique().tolist())
    for axis, feature in enumerate(POINTS):
        found = fx.audit.independent(model, [feature], timeout=20)
        assert found.holds == (cube.min(axis) == cube.max(axis)).all()
        assert found.holds or len({*classes_at(found.witness, classes)}) == 2
    for (axis, feature), y, falls in product(enumerate(["age", "debts"]), {*classes}, [False, True]):
        found = fx.audit.monotone(model, feature, model.classes[y], decreasing=falls, timeout=20)
        steps = np.diff((cube == y) * 1, axis=axis)
        assert found.holds == (steps != (1 if falls else -1)).all()
        assert found.holds or [k == y for k in classes_at(found.witness, classes)] == [True, False]


@pytest.mark.parametrize(
    ("one", "other"),
    [("booster at 0.3", "powers at 0.7"), ("calibrated", "fixed on the first"), ("bands of trees", "bands of a line")],
)
def test_two_deployed_models_differ_where_their_libraries_do(one, other):
    (model, classes), (rival, theirs) = imported(one), imported(other)
    found = fx.audit.equivalent(model, rival, timeout=20)
    assert classes_at(found.witness, classes) != classes_at(found.witness, theirs)
    assert fx.audit.equivalent(model, model, timeout=20).holds
