"""What is a category, what is missing, and how numbers are rounded all follow the library."""

import json
import math
import tracemalloc

import numpy as np
import pandas as pd
import polars
import pytest
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import formalx as fx
from tests.imported.models import fitted, hot, lgbm, xgb
from tests.support import ROOT

ODD = [None, "", " ", "?", " cook", "Cook", "1", "1.0", "NA", "(other)", "(none)"]


def jobs(values):
    return pd.DataFrame({"job": pd.Series(values, dtype=object)})


def predicted(model, rows):
    return [min(row["prediction"]) for row in fx.predict_table(model, rows).rows]


PIPELINES = {
    "tree": lambda: make_pipeline(SimpleImputer(strategy="most_frequent"), hot(), DecisionTreeClassifier()),
    "linear": lambda: make_pipeline(hot(), LogisticRegression(C=100)),
    "naive Bayes": lambda: make_pipeline(
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=4), CategoricalNB(min_categories=5)
    ),
}


@pytest.mark.parametrize(
    ("kind", "odd"), [(k, v) for k in PIPELINES for v in ODD if (k, v) != ("naive Bayes", "(other)")]
)
def test_a_category_is_what_the_library_was_trained_on(kind, odd, tmp_path):
    x = jobs(["cook", "cook", "cook", "clerk", "clerk", odd, "1.00"] * 5)
    pipeline = PIPELINES[kind]().fit(x, [0, 0, 0, 1, 1, 2, 3] * 5)
    asked = jobs(["cook", "clerk", odd, math.nan, *(value for value in ODD[1:9] if value != odd)])
    expected = [*map(str, pipeline.predict(asked))]
    fx.from_sklearn(pipeline, x).save(tmp_path / "model.json")
    for model in fx.from_sklearn(pipeline), fx.load(tmp_path / "model.json"):
        assert [min(model.predict({"job": value})) for value in asked["job"]] == predicted(model, asked) == expected
    rows = fx.explain_table(model, asked.head(5), verify=True, rule=True).rows
    assert {row["level"] for row in rows} == {"certified"}
    game = model.why({"job": odd})
    assert model.predict(game.observation) == {"2"}


def test_a_gap_that_an_answer_shows_is_still_a_gap_when_it_is_given_back():
    pipeline = make_pipeline(hot(), DecisionTreeClassifier()).fit(x := jobs(["cook", math.nan] * 5), [0, 1] * 5)
    pipeline.set_params(decisiontreeclassifier__random_state=0).fit(
        jobs(["cook", "clerk", math.nan] * 5), [0, 0, 1] * 5
    )
    model = fx.from_sklearn(pipeline, x)
    change = fx.contrast(model.why({"job": "cook"}), ["job"]).changes
    assert (change, model.predict(change), model.predict({"job": None})) == ({"job": "?"}, {"1"}, {"1"})
    assert model.predict({"job": "?"}) == {*map(str, pipeline.predict(jobs(["?"])))} == {"0"}


@pytest.mark.parametrize("booster", [lgbm, lambda: xgb(enable_categorical=True)])
def test_a_booster_tells_an_empty_category_from_a_gap(booster):
    x = pd.DataFrame({"job": pd.Categorical(["cook", "", math.nan] * 40)})
    model = fx.from_sklearn(booster().fit(x, [0, 1, 0] * 40), x)
    assert [min(model.predict({"job": value})) for value in x["job"][:3]] == predicted(model, x[:3]) == ["0", "1", "0"]


def test_naive_bayes_that_was_trained_on_gaps():
    x = jobs(["y", "n", "y", math.nan] * 5)
    pipeline = make_pipeline(OrdinalEncoder(encoded_missing_value=2), CategoricalNB()).fit(x, [0, 0, 0, 1] * 5)
    assert predicted(fx.from_sklearn(pipeline, x), x[:4]) == ["0", "0", "0", "1"]


def saved(values, labels):
    pipeline = make_pipeline(hot(), DecisionTreeClassifier(random_state=0)).fit(jobs(values * 3), labels * 3)
    fx.from_sklearn(pipeline).save("model.json")
    return fx.load("model.json")


def test_a_file_or_a_command_names_a_category_without_its_spaces(cli, write):
    model = saved([" Private", " State", " ?", math.nan], ["p", "s", "q", "m"])
    rows = write("rows.csv", "id,job\n1, Private\n2, ?\n3,\n4,State\n")
    assert predicted(model, rows) == ["p", "q", "m", "s"]
    run = cli("explain", "model.json", "--at", "job=Private", "--allow", "job=State", "--verify", "-o", "why.csv")
    assert (run.code, "{job = ' Private'}" in run.out) == (0, True)
    assert cli("verify", "model.json", "--at", "job=Private", "--claims", write("c.txt", "job = Private")).code == 0
    assert fx.contrast(model.why({"job": " Private"}, given="job = Private | job = State"), ["job"]).changes == {
        "job": " State"
    }


def test_a_cell_that_can_be_two_values_is_refused_with_the_way_to_say_which(cli, write):
    model = saved(["a", " a", "", None, math.nan], [*"12345"])
    for cell, cause in ("a", "may be ' a' or 'a'"), ("", "--missing ''"):
        with pytest.raises(fx.InputError, match=f"line 3: .*{cause}"):
            predicted(model, write("rows.csv", f"id,job\n1,(none)\n2,{cell}\n"))
    rows = write("rows.csv", "id,job\n1,'a'\n2,' a'\n3,''\n4,(none)\n5,\n6,?\n")
    run = cli("predict", "model.json", rows, "--quote", "double", "--missing", "", "--json")
    assert [min(row["prediction"]) for row in run.json["rows"]] == [*"123455"]


def test_integers_that_no_double_holds_are_different_categories():
    x = pd.DataFrame({"id": 10**17 + np.arange(40) % 4})
    model = fx.from_sklearn(make_pipeline(hot(), DecisionTreeClassifier()).fit(x, x["id"] % 2))
    assert predicted(model, x[:4]) == [min(model.predict(row)) for row in x[:4].to_dict("records")] == [*"0101"]


def test_an_observation_names_every_feature(cli):
    estimator, data = fitted("imputed", 2)
    bayes = CategoricalNB().fit(data[["age", "debts"]], data["age"] > 40)
    for model in fx.from_sklearn(estimator), fx.from_sklearn(bayes):
        with pytest.raises(fx.InputError, match="leaves out debts"):
            model.why(dict.fromkeys(model.features[:-1], 30))
        with pytest.raises(fx.InputError, match="no column for debts"):
            fx.explain_rows(model, data.drop(columns="debts"))
        model.save("model.json")
        at = ",".join(f"{name}=30" for name in model.features[:-1])
        assert [cli("predict", "model.json", "--at", at + more).code for more in ("", ",debts=?")] == [2, 0]


def test_the_forms_of_an_observation():
    estimator, data = fitted("mixed", 3)
    model, row = fx.from_sklearn(estimator, data), data.iloc[3]
    forms = [row, data[3:4], data[3:4].iloc[:, ::-1], row.to_dict(), [*row], row.to_numpy()]
    assert len({repr(model.why(x, fixed=["age"]).at) for x in forms}) == 1
    for x, cause in (data, "one row"), ([30, 1], "2 values"):
        with pytest.raises(fx.InputError, match=cause):
            model.predict(x)


def test_a_polars_frame_is_read_by_its_names():
    x = pd.DataFrame({"rate": [0.0, 1.0, 0.5], "age": [100.0, 0.0, 70.0]})
    estimator, turned = LogisticRegression().fit(x, [1, 0, 1]), polars.DataFrame({n: [*x[n]] for n in ("age", "rate")})
    model = fx.from_sklearn(estimator, turned)
    assert {f["name"]: f["bounds"] for f in model.stored()["features"]} == {"rate": [0, 1], "age": [0, 100]}
    assert predicted(model, turned) == [min(model.predict(turned[k])) for k in range(3)]
    assert predicted(model, turned) == [*map(str, estimator.predict(x))]


def counts(kind):
    random = np.random.default_rng(0)
    x = random.integers(0, 12, (300, 3))
    return x.astype(kind), (x.sum(axis=1) + random.normal(size=300) * 3 > 16) * 1


def test_float32_is_followed_where_the_data_shows_it_and_refused_where_it_does_not(tmp_path):
    x, y = counts(np.float32)
    pipeline = make_pipeline(StandardScaler(), xgb(n_estimators=20, max_depth=5)).fit(x, y)
    assert (pipeline.predict(x) != pipeline.predict(x.astype(float))).any()
    for data, taken, other in (x, x, x.astype(float)), (None, x.astype(float), x):
        fx.from_sklearn(pipeline, data).save(tmp_path / "model.json")
        model, expected = fx.load(tmp_path / "model.json"), [*map(str, pipeline.predict(taken))]
        assert predicted(model, taken) == [min(model.predict(row)) for row in taken.tolist()] == expected
        frame = pd.DataFrame(other, columns=model.features)
        for ask, given in (model.predict, other[0]), (model.why, frame.iloc[0]), (model.why, frame[:1]):
            with pytest.raises(fx.InputError, match=r"float32.*data="):
                ask(given)
        with pytest.raises(fx.InputError, match=r"float32.*data="):
            fx.explain_rows(model, frame)


def test_float32_is_taken_wherever_it_changes_nothing():
    x, y = counts(np.float32)
    for estimator in xgb(), make_pipeline(StandardScaler(), LogisticRegression()):
        model = fx.from_sklearn(estimator.fit(x, y), x.astype(float))
        assert predicted(model, x) == [*map(str, estimator.predict(x))]


def test_xgboost_follows_sparse_or_dense_input_and_refuses_the_other(tmp_path):
    dense, y = counts(float)
    estimator = xgb(n_estimators=20).fit(x := sparse.csr_matrix(dense), y)
    estimator.save_model(tmp_path / "model.json")
    assert (estimator.predict(x) != estimator.predict(dense)).any()
    for data, taken, other in (x, x, dense), (None, dense, x):
        for model in fx.from_sklearn(estimator, data), fx.load(tmp_path / "model.json", data):
            expected = [*map(str, estimator.predict(taken))]
            assert predicted(model, taken) == [min(model.predict(row)) for row in taken] == expected
            with pytest.raises(fx.InputError, match=r"sparse.*data="):
                model.predict(other[0])


def test_lightgbm_rounds_an_array_of_large_integers():
    x = 1_700_000_000 + np.random.default_rng(0).integers(0, 3000, (2000, 1))
    estimator = lgbm(num_leaves=31).fit(x, (x[:, 0] % 1000 > 500) * 1)
    model = fx.from_sklearn(estimator)
    assert predicted(model, x.astype(float)) == [*map(str, estimator.predict(x.astype(float)))]
    for call in lambda: model.predict(x[0]), lambda: fx.from_sklearn(estimator, x):
        with pytest.raises(fx.InputError, match=r"astype\(float\)"):
            call()


@pytest.mark.parametrize("estimator", [LogisticRegression(), BernoulliNB(), DecisionTreeClassifier(max_depth=4)])
def test_sparse_data_is_never_made_dense(estimator, monkeypatch):
    monkeypatch.setattr("formalx.formats.fidelity.CHUNK", 2**16)
    random, shape = np.random.default_rng(0), (200_000, 100)
    x = sparse.csr_matrix((np.ones(20_000), (random.integers(0, 200_000, 20_000), np.arange(20_000) % 100)), shape)
    estimator.fit(x, x[:, :50].sum(axis=1).A1 > 0)
    fx.from_sklearn(estimator, x[:9])  # so that loading modules is not counted
    tracemalloc.start()
    model, peak = fx.from_sklearn(estimator, x), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * math.prod(shape) / 5
    assert predicted(model, x[:300]) == [str(label).lower() for label in estimator.predict(x[:300])]


def test_the_range_of_a_sparse_column_holds_its_zeros():
    x = sparse.csr_matrix([[2.0, 1.0], [0.0, 3.0]])
    features = fx.from_sklearn(LogisticRegression().fit(x, [0, 1]), x).stored()["features"]
    assert [feature["bounds"] for feature in features] == [[0, 2], [1, 3]]


@pytest.mark.parametrize("name", ["version-2/trees", "version-2/additive", "version-3/ncc"])
def test_stored_models_keep_their_librarys_categories(name):
    path = ROOT / "tests" / "formats" / f"{name}.json"
    model = fx.load(path)
    assert model.stored() == json.loads(path.read_text())
    assert [min(model.predict({"job": job})) for job in (" cook", "", None, "cook")] == ["yes", "no", "yes", "no"]
    assert fx.verify(model.why({"job": ""})).level == "certified"


def test_a_model_of_version_1_still_reads_by_the_rule_for_labels():
    model = fx.load(ROOT / "tests" / "formats" / "version-1" / "trees.json")
    assert model.predict([40, " own "]) == model.predict([40, "own"]) == {"yes"}


@pytest.mark.parametrize("last", [DecisionTreeClassifier(), CategoricalNB()])
@pytest.mark.parametrize("values", [[1, 2, 3], [True, False, math.nan]])
def test_an_encoder_that_was_fitted_on_numbers_held_as_objects(last, values):
    x = np.array([["a", value] for value in values] * 5, dtype=object)
    pipeline = make_pipeline(OrdinalEncoder(encoded_missing_value=2 if values[1] is False else math.nan), last)
    assert predicted(fx.from_sklearn(pipeline.fit(x, [0, 1, 2] * 5)), x[:3]) == ["0", "1", "2"]


def test_lightgbm_on_a_boolean_categorical():
    x = pd.DataFrame({"on": pd.Categorical([True, False] * 50)})
    assert predicted(fx.from_sklearn(lgbm().fit(x, [1, 0] * 50), x), x[:2]) == ["1", "0"]


def reopened(estimator, data, tmp_path):
    fx.from_sklearn(estimator, data).save(tmp_path / "model.json")
    return fx.load(tmp_path / "model.json")


def test_none_is_refused_in_a_table_where_the_library_does_not_take_it_for_missing(tmp_path):
    pipeline = PIPELINES["tree"]().fit(x := jobs([*"aaaaabbbccc"]), [1] * 5 + [0] * 6)
    assert pipeline.predict(jobs([None, math.nan])).tolist() == [0, 1]
    model = reopened(pipeline, x, tmp_path)
    null = polars.DataFrame({"job": ["a", None]})[1]
    for given in jobs([None]), jobs([None]).iloc[0], jobs([None]).to_numpy(), null:
        with pytest.raises(fx.InputError, match="give NaN"):
            model.predict(given)
    with pytest.raises(fx.InputError, match="give NaN"):
        fx.explain_table(model, jobs(["a", None]))
    assert model.predict({"job": None}) == model.predict(jobs([math.nan])) == {"1"}  # no library takes a mapping


def test_none_is_missing_where_the_library_takes_it_so():
    x = pd.DataFrame({"job": pd.Categorical(["cook", "clerk", None] * 40)})
    assert predicted(fx.from_sklearn(lgbm().fit(x, [0, 0, 1] * 40), x), jobs([None, "cook"])) == ["1", "0"]


@pytest.mark.parametrize(
    ("known", "other", "cause"),
    [
        ([1, 2, 3], ["1"], "holds text"),
        ([0.1, 0.2, 0.3], np.float32([0.1]), "float32"),
        (np.float32([0.1, 0.2, 0.3]), [0.1], "float32"),
    ],
)
def test_a_category_of_another_type_is_refused(known, other, cause, tmp_path):
    x, asked = pd.DataFrame({"code": np.tile(known, 5)}), pd.DataFrame({"code": other})
    pipeline = make_pipeline(hot(), DecisionTreeClassifier()).fit(x, [1, 0, 0] * 5)
    assert pipeline.predict(asked)[0] == 0
    model = reopened(pipeline, None, tmp_path)
    assert predicted(model, x[:3]) == ["1", "0", "0"]
    for ask in model.predict, lambda rows: predicted(model, rows):
        with pytest.raises(fx.InputError, match=cause):
            ask(asked)
    assert model.predict(fx.contrast(model.why(x.iloc[1]), ["code"]).changes) == {"1"}


def test_a_zero_that_a_sparse_matrix_stores_is_refused_for_xgboost():
    x = sparse.csr_matrix([[0.0], [1.0], [2.0]] * 30)
    model, row = fx.from_sklearn(estimator := xgb().fit(x, [1, 0, 0] * 30), x), x[1]
    row[0, 0] = 0
    assert (estimator.predict(row)[0], estimator.predict(x[0])[0]) == (0, 1)
    with pytest.raises(fx.InputError, match="eliminate_zeros"):
        model.predict(row)


def test_an_array_is_refused_where_the_library_would_take_it_for_codes(tmp_path):
    x = pd.DataFrame({"grade": pd.Categorical([10, 20, 30] * 50)})
    estimator = lgbm().fit(x, [1, 0, 0] * 50)
    assert estimator.booster_.predict(np.array([[0], [10]])).round().tolist() == [1, 0]
    model = reopened(estimator, x, tmp_path)
    assert model.predict([10]) == {"1"}
    with pytest.raises(fx.InputError, match=r"codes.*DataFrame"):
        predicted(model, np.array([[10]]))


def test_a_classifier_whose_predict_gives_no_class_is_refused():
    x, y = counts(float)
    with pytest.raises(fx.InputError, match="binary objective"):
        fx.from_sklearn(xgb(objective="multi:softprob", num_class=2).fit(x, y))


def test_an_answer_states_the_ranges_that_it_rests_on(tmp_path):
    x = pd.DataFrame({"income": [20.0, 40, 70, 90], "age": [30.0, 31, 30, 31]})
    estimator = LogisticRegression().fit(x, [0, 0, 1, 1])
    assert 0 in estimator.predict(pd.DataFrame({"income": [95, 95], "age": [-1e9, 1e9]}))
    game = fx.from_sklearn(estimator, x, whole=["age"]).why({"income": 95, "age": 30})
    (result := fx.explain(game)).save(tmp_path / "page.html")
    sentence = "Assumed: income is from 20 to 95; age is from 30 to 31; age is a whole number."
    page = (tmp_path / "page.html").read_text()
    assert sentence in repr(result) and sentence in page and "change the decision, within what is assumed below" in page
    assert (result.fields()["ranges"], result.fields()["whole"]) == ({"income": [20, 95], "age": [30, 31]}, ["age"])


def test_a_masked_cell_is_missing():
    """The tree gives class 1 to a gap alone."""
    table = np.array([[1.0], [2.0], [np.nan]] * 5)
    model = fx.from_sklearn(DecisionTreeClassifier().fit(table, np.isnan(table[:, 0]).astype(int)), table)
    data = np.ma.masked_array([[1.0], [2.0]], [[False], [True]])
    assert fx.widen(model.why([1.0]), ["x0"], data=data).covers == (1, 2)
