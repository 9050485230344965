"""The files of XGBoost and LightGBM, which have no library to be compared with."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import xgboost
from lightgbm import LGBMClassifier

import formalx as fx
from tests.imported.models import fitted, lgbm, loans, xgb
from tests.support import INSTANCES

X, Y = loans(2, "")


def predicted(model, rows):
    return [int(min(row["prediction"])) for row in fx.predict_table(model, rows).rows]


def document_of(estimator, path):
    estimator.save_model(path)
    return json.loads(path.read_text())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def test_darts_weights_are_found_in_either_place(path, write):
    estimator = xgb(booster="dart", rate_drop=0.4, n_estimators=20).fit(X, Y)
    document = document_of(estimator, path)
    booster = document["learner"]["gradient_booster"]
    trees = booster.get("gbtree", booster)["model"]
    weights = trees.pop("weight_drop", booster.get("weight_drop"))
    before = {"name": "dart", "gbtree": {"name": "gbtree", "model": trees}, "weight_drop": weights}
    for layout in before, {"name": "gbtree", "model": trees | {"weight_drop": weights}}:
        document["learner"]["gradient_booster"] = layout
        assert predicted(fx.load(write("dart.json", document)), X) == [*estimator.predict(X)]


def test_a_booster_uses_every_tree_and_a_classifier_stops_at_its_best(path):
    estimator = xgb(n_estimators=60, max_depth=5, learning_rate=0.9, early_stopping_rounds=20)
    estimator.fit(X[:100], Y[:100], eval_set=[(X[100:], Y[100:])], verbose=False)
    every = (estimator.get_booster().predict(xgboost.DMatrix(X)) > 0.5) * 1
    assert [*every] != [*estimator.predict(X)]
    for saver, expected in (estimator.get_booster(), every), (estimator, estimator.predict(X)):
        saver.save_model(path)
        assert predicted(fx.load(path), X) == [*expected]


def test_a_forest_as_xgboost_1_saves_it(path, write):
    estimator = xgboost.XGBRFClassifier(n_estimators=20, missing=0, n_jobs=1).fit(X, Y)
    learner = (document := document_of(estimator, path))["learner"]
    learner["attributes"] = {"best_iteration": "0", "best_ntree_limit": "20", "scikit_learn": '{"missing": 0}'}
    model = learner["gradient_booster"]["model"]
    del model["gbtree_model_param"]["num_parallel_tree"], model["iteration_indptr"]
    assert predicted(fx.load(write("old.json", document)), X) == [*estimator.predict(X)]
    model["iteration_indptr"] = [*range(21)]  # as XGBoost 2 saves it again
    with pytest.raises(fx.InputError, match="1 or 20 trees"):
        fx.load(write("old.json", document))


@pytest.mark.parametrize("values", [[1, 2, 3], ["a", "b", "c"]])
def test_a_file_that_has_only_the_codes_of_categories_needs_data(values, path, write):
    x = pd.DataFrame({"deck": pd.Categorical(values * 20)})
    estimator = xgb(enable_categorical=True).fit(x, [0, 1, 0] * 20)
    document = document_of(estimator, path)
    document["learner"]["gradient_booster"]["model"].pop("cats", None)  # as before XGBoost 3.1
    with pytest.raises(fx.InputError, match=r"only the codes .* data="):
        fx.load(write("old.json", document))
    for model in fx.load(write("old.json", document), data=x), fx.from_sklearn(estimator, x):
        assert [min(model.predict({"deck": value})) for value in values] == [*"010"]


def test_categories_outside_ascii(path):
    x = pd.DataFrame({"town": pd.Categorical(["Gävle", "Lund", "Växjö"] * 20)})
    (estimator := xgb(enable_categorical=True).fit(x, [0, 1, 0] * 20)).save_model(path)
    whole = [*map(int, xgboost.__version__.split(".")[:2])] >= [3, 4]
    for model in fx.from_sklearn(estimator, x), fx.load(path, None if whole else x):
        assert predicted(model, x[:3]) == [0, 1, 0]
    if not whole:
        with pytest.raises(fx.InputError, match="data="):
            fx.load(path)


def test_a_code_that_lightgbm_does_not_list_is_in_the_domain(tmp_path):
    code = np.r_[np.arange(2000) % 3, np.arange(3, 40)]
    x = np.c_[code, np.random.default_rng(0).normal(size=len(code))]
    estimator = LGBMClassifier(n_estimators=30, min_child_samples=5, verbose=-1, n_jobs=1).fit(
        x, ((code < 3) & (x[:, 1] > 0)) * 1, categorical_feature=[0]
    )
    estimator.booster_.save_model(tmp_path / "model.txt")
    assert [*estimator.predict(np.array([[1, 1.0], [7, 1.0]]))] == [1, 0]
    for model in fx.from_sklearn(estimator), fx.from_sklearn(estimator, x), fx.load(tmp_path / "model.txt"):
        assert fx.smallest(model.why([1, 1.0])) == {"x0", "x1"}


@pytest.mark.parametrize("towns", [5, 9])
def test_lightgbms_categories_may_belong_to_another_column_than_the_declared_one(towns, tmp_path):
    random = np.random.default_rng(0)
    x = pd.DataFrame({"stars": pd.Categorical(random.integers(1, 6, 400), ordered=True)})
    x["town"] = random.integers(0, towns, 400)
    estimator = lgbm(n_estimators=20).fit(x, ((x["stars"] > 3) ^ (x["town"] == 2)) * 1, categorical_feature=["town"])
    estimator.booster_.save_model(tmp_path / "model.txt")
    for read, source in (fx.from_sklearn, estimator), (fx.load, tmp_path / "model.txt"):
        with pytest.raises(fx.InputError, match=r"which columns .* data="):
            read(source)
        assert predicted(read(source, x), x) == [*estimator.predict(x)]


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_lightgbms_categories_are_found_with_any_line_ending(ending, write):
    estimator, x = fitted("lightgbm categories", 4)
    text = estimator.booster_.model_to_string().replace("\n", ending)
    assert predicted(fx.load(write("model.txt", text)), x) == [*estimator.predict(x)]


def test_data_and_bounds_go_with_a_boosters_file_only(path):
    xgb().fit(X, Y).save_model(path)
    assert fx.load(path, bounds={"age": (18, 70)}).stored()["features"][0]["bounds"] == [18, 70]
    for name in "flu.json", "cooling.xml":
        with pytest.raises(fx.InputError, match="XGBoost or LightGBM only"):
            fx.load(INSTANCES / name, data=X)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"num_class": ?"3"', '"num_class": "2000000000"', "miscounts its classes"),
        ('"num_trees": ?"15"', '"num_trees": "14"', "miscounts its trees"),
        ('"num_feature": ?"3"', '"num_feature": "4"', "miscounts its features"),
        (r'"num_nodes": ?"\d+"', '"num_nodes": "1"', "miscounts the nodes"),
        (r'"split_indices": ?\[\d', '"split_indices": [3', "none of its 3 features"),
        (r'"split_type": ?\[0', '"split_type": [2', "split_type 2"),
        (r'"split_type": ?\[0', '"split_type": [1', "categories_nodes"),
        ('"tree_info"', '"tree_weights": [], "tree_info"', "tree_weights"),
        ('"left_children"', '"oblique": [], "left_children"', "oblique"),
        ('"attributes": ?{', '"attributes": {"best_iteration": "-2", ', "best_iteration"),
    ],
)
def test_a_file_of_xgboost_with_a_strange_key_or_count_is_refused(old, new, cause, path, write):
    fitted("xgboost", 3)[0].save_model(path)
    with pytest.raises(fx.InputError, match=cause):
        fx.load(write("edited.json", re.sub(old, new, path.read_text())))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Tree=0\n", "", "miscounts its trees"),
        ("Tree=4\n", "", "a key twice"),
        ("num_tree_per_iteration=3", "num_tree_per_iteration=2000000000", "miscounts its classes"),
        ("max_feature_idx=3", "max_feature_idx=2", "miscounts its features"),
        ("num_leaves=4", "num_leaves=5", "miscounts the leaves"),
        ("cat_threshold=", "cat_threshold=1 ", "miscounts the categories"),
        ("decision_type=", "decision_type=4", "decision_type 4"),
        ("end of parameters", "", "cut short"),
        ("version=v4", "version=v5", "up to v4"),
        ("label_index", "bias=1\nlabel_index", "bias"),
        ("shrinkage", "oblique=1\nshrinkage", "oblique"),
        ("num_class:3", "num_class:3 tempered:2", "tempered"),
    ],
)
def test_so_is_one_of_lightgbm(old, new, cause, write, cli):
    text = fitted("lightgbm categories", 3)[0].booster_.model_to_string()
    run = cli("predict", write("edited.txt", text.replace(old, new)), "--at", "age=1")
    assert (run.code, cause in run.err) == (2, True)
