"""Recourse as users ask for it: on their own estimators, over a table, and as a command."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import formalx as fx
from formalx.recourse import ways as answers
from formalx.recourse.boxes import Boxes
from tests.imported.models import fitted, library

LOANS = pd.DataFrame(
    [(i, m, a) for i in (20, 40, 60) for m in (12, 24, 48) for a in (20, 40)], columns=["income", "months", "age"]
)
GRANTED = ((LOANS.income > 50) | (LOANS.months < 20) & (LOANS.age > 30)).map({True: "granted", False: "refused"})
X = {"income": 35, "months": 36, "age": 45}
AT = ("--at", "income=35,months=36,age=45", "--to", "granted")


@pytest.fixture(scope="module")
def tree():
    """It grants an income over 50, or at most 18 months at an age over 30."""
    return DecisionTreeClassifier(random_state=0).fit(LOANS, GRANTED)


@pytest.fixture
def model(tree):
    return fx.from_sklearn(tree, LOANS)


def changes(ways):
    return [way.changes for way in ways]


def test_ways_differ_and_cost_their_share_of_the_range(model):
    ways = model.recourse(X, "granted", count=3, verify=True)
    assert changes(ways) == [{"income": 51}, {"months": 18}] and type(ways[0].changes["income"]) is int
    assert [way.cost for way in ways] == [16 / 40, 18 / 36] and ways.verification.ok
    assert changes(pickle.loads(pickle.dumps(ways))) == changes(ways)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"costs": {"income": 1}}, [{"months": 18}]),
        ({"down": ["income"]}, [{"months": 18}]),
        ({"fixed": ["income"], "up": "months"}, []),
        ({"allowed": {"income": (55, 900)}, "fixed": ["months"]}, [{"income": 55}]),
        ({"given": "income > 40 -> age < 40", "fixed": ["months"]}, [{"income": 51, "age": 39}]),
    ],
)
def test_costs_and_limits(model, asked, expected):
    assert changes(model.recourse(X, "granted", **asked)) == expected


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"costs": {"age": 0}}, "must be positive"),
        ({"count": 0}, "count must be"),
        ({"up": ["height"]}, "unknown feature"),
        ({"engine": "closed"}, "finds no recourse"),
    ],
)
def test_bad_input(model, asked, message):
    with pytest.raises(fx.InputError, match=message):
        model.recourse(X, "granted", **asked)


def test_what_cannot_be_asked(tree, model):
    with pytest.raises(fx.ClaimError, match="already"):
        model.recourse(X, "refused")
    with pytest.raises(fx.InputError, match="how far"):
        fx.from_sklearn(tree).recourse(X, "granted")
    with pytest.raises(TypeError):
        model.recourse(X, "granted", rising=["age"])
    with pytest.raises(fx.Timeout) as late:
        model.recourse(X, "granted", timeout=0)
    assert late.value.bound <= 0.4


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "name", ["xgboost categories", "lightgbm", "searched", "mixed", "gaussian", "lda", "bernoulli"]
)
def test_the_library_accepts_each_way_and_gaps_stay(name, classes):
    estimator, data = fitted(name, classes)
    model, found = fx.from_sklearn(estimator, data), 0
    for _, row in data[estimator.predict(data) != 1].head(3).iterrows():
        for way in model.recourse(row.to_dict(), 1, count=2):
            assert library(estimator, data, [[*(row.to_dict() | way.changes).values()]]) == ["1"]
            assert not row[[*way.changes]].isna().any() and not any(map(pd.isna, way.changes.values()))
            found += 1
    assert found


def test_a_linear_model_moves_just_past_its_boundary():
    data = pd.DataFrame({"a": [0.5, 1.5, 2.5, 10.5], "b": [0.5, 3.5, 1.5, 2.5]})
    estimator = LogisticRegression().fit(data, [0, 0, 1, 1])
    (a, b), (constant,) = estimator.coef_[0], estimator.intercept_
    for engine in "milp", "branch":
        (way,) = fx.from_sklearn(estimator, data).recourse({"a": 0.5, "b": 1}, 1, engine=engine)
        assert 0 < way.changes["a"] + (constant + b) / a <= 10 / 1000 and len(repr(way.changes["a"])) <= 5


@pytest.mark.parametrize(
    "make", [HistGradientBoostingClassifier, lambda: make_pipeline(StandardScaler(), DecisionTreeClassifier())]
)
@pytest.mark.parametrize("cut", [2.33, 2.53, 3.45, 3.84])
def test_a_way_survives_a_column_of_float32(make, cut):
    data = pd.DataFrame({"a": [1] * 80, "f": np.float32([0, cut - 0.01, cut + 0.01, 5] * 20)})
    estimator = make().fit(data, [0, 0, 1, 1] * 20)
    new = fx.from_sklearn(estimator, data).recourse(data.iloc[[0]], 1)[0].changes["f"]
    assert estimator.predict(data.iloc[[0]].assign(f=np.float32(new))) == [1] and len(repr(new)) <= 6


def test_a_dearer_way_or_a_wrong_one_is_not_verified(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(answers, "_rounded", lambda problem, *_: problem.model.schema.point(X | {"income": 60}))
        with pytest.warns(RuntimeWarning, match="is cheaper"):
            model.recourse(X, "granted", verify=True)
        patch.setattr(answers, "_rounded", lambda problem, *_: problem.model.schema.point(X | {"income": 50}))
        with pytest.warns(RuntimeWarning, match="does not predict granted"):
            model.recourse(X, "granted", verify=True)
    monkeypatch.setattr(Boxes, "cheapest", lambda *_: None)
    with pytest.warns(RuntimeWarning, match="is missing"):
        assert model.recourse(X, "granted", verify=True) == []


def test_a_table(model):
    table = pd.DataFrame([X, X | {"income": 60}, X | {"age": 20}], index=list("abc"))
    frame = fx.explain_table(model, table, recourse="granted", fixed=["income", "age"], count=2, verify=True).to_frame()
    assert frame["changes"].to_dict() == {"a": {"months": 18}, "b": {}, "c": None}
    assert frame["cost"].tolist()[:2] == [0.5, 0] and math.isnan(frame["cost"]["c"])
    further = fx.explain_table(model, table, recourse="granted", count=2).to_frame()["further"]
    assert further["a"] == [{"changes": {"months": 18}, "cost": 0.5}]
    late = fx.explain_table(model, table, recourse="granted", patience=0).to_frame()
    assert late["complete"].tolist() == [False, True, False] and late["changes"]["a"] is not None
    with pytest.raises(fx.InputError, match="does not go with recourse"):
        fx.explain_table(model, table, recourse="granted", rule=True)


def test_the_command(model, cli, tmp_path):
    model.save(path := tmp_path / "model.json")
    found = cli("recourse", path, *AT, "--count", 2, "--verify", "--json").json
    assert [way["changes"] for way in found["ways"]] == [{"income": 51}, {"months": 18}] and found["verification"]["ok"]
    assert "months from 36 to 18" in cli("recourse", path, *AT, "--down", "income").out
    assert "There is no way" in cli("recourse", path, *AT, "--fixed", "income,months").out
    LOANS.to_csv(data := tmp_path / "loans.csv", index=False)
    assert cli("recourse", path, "--data", data, "--to", "granted", "-o", tmp_path / "ways.csv").code == 0
    assert (pd.read_csv(tmp_path / "ways.csv")["cost"] == 0).tolist() == (GRANTED == "granted").tolist()
