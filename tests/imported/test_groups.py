"""Columns from `pandas.get_dummies` as one feature, and the commands' options for a booster's file."""

import json
from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn import naive_bayes
from sklearn import preprocessing as pre
from sklearn.pipeline import make_pipeline
from xgboost import XGBRegressor

import formalx as fx
from tests.imported.models import LOGISTIC, forest, lgbm, loans, xgb
from tests.imported.test_faithful import minimal
from tests.imported.test_thresholds import predicted, reloaded

RAW, Y = loans(2, "text")
RAW = RAW.drop(columns="net income").assign(age=RAW["age"] // 20, job=np.resize(["a", "b c", "d"], len(RAW)))

MODELS = {
    "forest": (lambda: forest(max_depth=5), {}),
    "xgboost": (xgb, {"drop_first": True}),
    "lightgbm": (lgbm, {"dtype": int}),
    "logistic": (lambda: make_pipeline(pre.StandardScaler(), LOGISTIC()), {"drop_first": True, "dtype": float}),
    "bernoulli": (naive_bayes.BernoulliNB, {}),
}


def groups_of(data):
    return {name: [column for column in data if column.startswith(f"{name}_")] for name in ("home", "job")}


@cache
def imported(name):
    make, options = MODELS[name]
    data = pd.get_dummies(RAW, **options)
    data = data[[*data.columns[2::2], "debts", *data.columns[3::2], "age"]]  # a group's columns need not be together
    estimator = make().fit(data, Y)
    return estimator, data, fx.from_sklearn(estimator, data, {"age": (0, 3), "debts": (0, 3)}, groups=groups_of(data))


@pytest.mark.parametrize("name", MODELS)
def test_a_group_is_one_player_that_takes_only_its_real_values(name, tmp_path):
    estimator, data, model = imported(name)
    model, options = reloaded(model, tmp_path), MODELS[name][1]
    assert sorted(model.features) == sorted(RAW)
    assert {*model.values("home")} == {*groups_of(data)["home"], *["(none)"] * ("drop_first" in options)}
    every = pd.DataFrame([*product(*(RAW[column].unique() for column in RAW))], columns=RAW.columns)
    coded = pd.get_dummies(every, **options)[data.columns]
    classes = estimator.predict(coded)
    assert predicted(model, coded).tolist() == predicted(model, coded.to_numpy(float)).tolist() == [*map(str, classes)]
    for row in range(0, len(every), 23):
        sets = (frozenset(some) for size in range(5) for some in combinations(RAW, size))
        forcing = {s for s in sets if len({*classes[(every[[*s]] == every.loc[row, [*s]]).all(axis=1)]}) == 1}
        for x in coded.iloc[row], coded.iloc[[row]], coded.iloc[row].tolist():
            assert {*fx.primes(model.why(x))} == minimal(forcing)
        assert fx.check(fx.certify(model.why(x))).ok
        assert repr(model.schema.values(model.schema.point(x))) == repr(
            {k: v if isinstance(v, bool) else int(v) for k, v in coded.iloc[[row]].to_dict("records")[0].items()}
        )


@pytest.mark.parametrize("name", ["forest", "logistic"])
def test_answers_about_groups_are_verified_and_can_be_given_back(name):
    _, data, model = imported(name)
    x = data.iloc[0]
    for result in (
        fx.explain(model.why(x, given="job != job_d"), rule=True, data=data, verify=True),
        fx.explain(model.why(x).dual(), verify=True),
        fx.explain_table(model, data[:5], verify=True),
    ):
        assert result.ok
        assert "second reading" not in repr(result)
    contrast = fx.contrast(model.why(x), model.features)
    assert model.predict(x.to_dict() | contrast.changes) == contrast.prediction


def test_impossible_rows_are_refused():
    estimator, data, model = imported("lightgbm")
    x, homes = data.iloc[0].to_dict(), groups_of(data)["home"]
    for changes, message in [
        (dict.fromkeys(homes, 1), "at most one column of home"),
        (dict.fromkeys(homes, 0), "0 in every column of home"),
        ({"home_own": np.nan}, "see home_own"),
        (dict.fromkeys(homes, 0) | {"home_own": 0.5}, "see home_own"),
    ]:
        with pytest.raises(fx.InputError, match=message):
            model.predict(x | changes)
        with pytest.raises(fx.InputError, match=f"row 2.*{message}|{message}.*row 2"):
            fx.predict_table(model, pd.DataFrame([x, x | changes]))
    with pytest.raises(fx.InputError, match="leaves out home_own"):
        model.predict(data.iloc[0].drop("home_own"))
    with pytest.raises(fx.InputError, match="no column for home_own"):
        fx.predict_table(model, data.drop(columns="home_own"))
    for given, groups, message in [
        (None, {"home": homes}, "needs data="),
        (data, homes, "must map"),
        (data, {"home": [*homes, "job_a"]}, "at most one column of home .* of data"),
        (data, {"home": homes, "house": homes[:1]}, "in two groups"),
        (data, {"age": homes}, "a name that no column has"),
        (data, {"home": []}, "needs some columns"),
        (data, {"home": ["home_tent"]}, "unknown column"),
    ]:
        with pytest.raises(fx.InputError, match=message):
            fx.from_sklearn(estimator, given, groups=groups)
    with pytest.raises(fx.InputError, match="takes no bounds"):
        fx.from_sklearn(estimator, data, {"home": (0, 1)}, groups={"home": homes})


@pytest.mark.parametrize("broken", [{"columns": ["age"]}, {"groups": {"age": "numbers"}}, {"groups": {"home": "text"}}])
def test_a_file_whose_groups_do_not_fit_is_refused(broken, write):
    with pytest.raises(fx.InputError, match=r"group|columns"):
        fx.load(write("model.json", json.dumps(imported("forest")[2].stored() | broken)))


def test_the_commands_take_a_threshold_groups_and_the_training_data(cli):
    estimator, data, _ = imported("xgboost")
    estimator.save_model("model.ubj")
    data.assign(label=Y).rename(columns={"age": "Age"}).to_csv("train.csv", index=False)
    groups = [word for name, own in groups_of(data).items() for word in ("--group", f"{name}={','.join(own)}")]
    options = ["--threshold", 0.3, "--trained-on", "train.csv", *groups]
    rows = json.loads(cli("predict", "model.ubj", "train.csv", *options, "--json").out)["rows"]
    assert [row["prediction"] == ["1"] for row in rows] == (estimator.predict_proba(data)[:, 1] >= 0.3).tolist()
    said = json.loads(cli("explain", "model.ubj", "--data", "train.csv", "--row", 2, *options, "--json").out)
    assert fx.load("model.ubj", data, threshold=0.3, groups=groups_of(data)).origin()["model_sha256"] in str(said)
    assert "'thresholds': [0.3]" in str(said)
    at = ",".join(f"{name}={value}" for name, value in data.iloc[0].items())
    run = cli("explain", "model.ubj", "--at", at, *options, "--verify")
    assert (run.code, "certified" in run.out) == (0, True)

    XGBRegressor(n_estimators=3, n_jobs=1).fit(data, Y).save_model("price.json")
    assert "[0.25, 0.5)" in cli("predict", "price.json", "train.csv", "--threshold", "0.25,0.5").out
    data.assign(debts=["many", *data["debts"][1:]]).to_csv("words.csv", index=False)
    for words, message in [
        (["price.json"], "give threshold= (--threshold)"),
        (["price.json", "--threshold", "300,000"], "--threshold takes numbers"),
        (["model.ubj", "--trained-on", "words.csv"], "takes numbers for debts, and the data has 'many'"),
        (["model.ubj", *groups], "needs data= (--trained-on)"),
        (["train.csv", "--target", "label", "--threshold", 0.3], "--threshold does not apply"),
    ]:
        run = cli("predict", words[0], "train.csv", *words[1:])
        assert (run.code, message in run.err) == (2, True)
