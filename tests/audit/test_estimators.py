"""Audits of real estimators: their witnesses, their rows, their checks and their command."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import formalx as fx
from formalx.models.trees.model import Ensemble
from tests.imported.models import fitted, lgbm, library, loans, xgb
from tests.recourse.test_ways import GRANTED, LOANS


def tree(table=LOANS):
    """It grants an income over 50, or at most 18 months at an age over 30."""
    return fx.from_sklearn(DecisionTreeClassifier(random_state=0).fit(table, GRANTED), table)


def labels(estimator, data, witness):
    return library(estimator, data, [[*point.values()] for point in witness])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["xgboost categories", "searched", "mixed", "gaussian"])
def test_the_library_confirms_a_witness_and_its_rows(name, classes):
    estimator, data = fitted(name, classes)
    data = data.set_index(data.index + 100)
    found = fx.audit.independent(
        fx.from_sklearn(estimator, data), ["debts"], allowed={"debts": [0, 1, 2, 3]}, data=data, verify=True
    )
    predictions = np.array([estimator.predict(data.assign(debts=float(n))) for n in range(4)])
    assert found.rows == data.index[(predictions != predictions[0]).any(axis=0)].tolist()
    assert found.verification.ok and found.holds == (found.witness is None)
    assert found.holds or len({*labels(estimator, data, found.witness)}) == 2


@pytest.mark.parametrize(
    "estimator",
    [
        xgb(n_estimators=60, max_depth=5, monotone_constraints=(0, 1, 0)),
        lgbm(n_estimators=60, num_leaves=20, monotone_constraints=[0, 1, 0]),
        HistGradientBoostingClassifier(monotonic_cst=[0, 1, 0]),
        LogisticRegression(),
    ],
)
def test_a_monotone_model_is_proved_so(estimator):
    data, y = loans(2, "")
    model = fx.from_sklearn(estimator.fit(data, y), data)
    for wanted, decreasing in (1, False), (0, True):
        found = fx.audit.monotone(model, "net income", wanted, decreasing, verify=True)
        assert found.holds and found.verification.level == "cross-checked"
    one, other = witness = fx.audit.monotone(model, "net income", 0).witness
    assert one["net income"] < other["net income"] and labels(estimator, data, witness) == ["0", "1"]


@pytest.mark.parametrize("engine", ["auto", "exhaustive"])
@pytest.mark.parametrize("cut", [2.33, 2.53, 3.45, 3.84])
def test_a_witness_survives_a_column_of_float32(cut, engine):
    data = pd.DataFrame({"f": np.float32([cut - 0.02, cut - 0.01, cut + 0.01, cut + 0.02] * 20)})
    estimator = HistGradientBoostingClassifier().fit(data, [0, 0, 1, 1] * 20)
    found = fx.audit.monotone(fx.from_sklearn(estimator, data), "f", 0, engine=engine)
    assert labels(estimator, data, found.witness) == ["0", "1"]


def test_limits_can_make_a_statement_true():
    assert not fx.audit.independent(tree(), "age")
    assert fx.audit.independent(tree(), "age", allowed={"months": (19, None)})
    assert fx.audit.independent(tree(), "age", given="months < 20 -> income > 50", verify=True)


def test_two_versions():
    assert fx.audit.equivalent(tree(), tree(LOANS.iloc[:, ::-1]), verify=True).holds
    found = fx.audit.equivalent(tree(), tree(LOANS.replace({"income": {60: 64}})), data=LOANS.replace({60: 51}))
    assert found.witness[0]["income"] == 51 and found.rows == [12, 14, 15, 16, 17]
    with pytest.raises(fx.InputError, match="different features"):
        fx.audit.equivalent(tree(), tree(LOANS.rename(columns={"age": "years"})))


def test_categories_are_matched_as_their_libraries_know_them():
    def model(values, classes):
        data, steps = pd.DataFrame({"c": values}), (OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier())
        return fx.from_sklearn(make_pipeline(*steps).fit(data, classes), data)

    with pytest.raises(fx.InputError, match="domain is empty"):
        fx.audit.equivalent(model([1, 2], [0, 1]), model(["1", "2"], [0, 1]))
    for one, other in (["u", "?"], ["u", np.nan]), (["u", "v"], ["u", " v"]):
        assert "c is in {u}, as only" in repr(fx.audit.equivalent(model(one, [0, 1]), model(other, [0, 1])))


def test_a_boosters_file_is_compared_with_a_saved_model(cli, tmp_path):
    data, y = loans(2, "")
    (estimator := xgb().fit(data, y)).save_model(booster := tmp_path / "booster.json")
    fx.from_sklearn(estimator, data).save(saved := tmp_path / "saved.json")
    data.to_csv(table := tmp_path / "data.csv", index=False)
    for one, other, code in (booster, saved, 0), (saved, booster, 0), (saved, saved, 2):
        assert cli("audit", one, "--equivalent", other, "--trained-on", table).code == code


def test_what_cannot_be_asked(animals):
    with pytest.raises(fx.InputError, match="no order"):
        fx.audit.monotone(animals, "ears", "dog")
    with pytest.raises(fx.InputError, match="domain is empty"):
        fx.audit.independent(tree(), "age", given="age < 3 & age > 4", engine="exhaustive")
    with pytest.raises(fx.InputError, match="does no audits"):
        fx.audit.independent(tree(), "age", engine="closed")
    with pytest.raises(TypeError):
        fx.audit.independent(tree(), "age", fixed=["income"])
    with pytest.raises(fx.Timeout, match="nothing is claimed"):
        fx.audit.independent(tree(), "age", timeout=0)


def test_a_false_proof_is_not_verified(monkeypatch):
    monkeypatch.setattr(Ensemble, "is_steady", lambda *_: True)
    monkeypatch.setattr("formalx.audit.search._FIRST", 0)
    with pytest.warns(RuntimeWarning, match="gives a witness"):
        assert not fx.audit.independent(tree(), "age", verify=True).ok


def test_the_command(cli, tmp_path):
    tree().save(path := tmp_path / "model.json")
    LOANS.to_csv(data := tmp_path / "loans.csv", index=False)
    true = "--monotone", "income", "--decreasing", "months", "--to", "granted", "--equivalent", path
    assert cli("audit", path, *true, "--verify").code == 0
    run = cli("audit", path, *true, "--independent", "age", "--data", data, "--json")
    assert (run.code, [own["holds"] for own in run.json["audits"]]) == (1, [False, True, True, True])
    assert run.json["audits"][0]["rows"] == [1, 2, 7, 8]
    for name in "audit.html", "audit.csv":
        assert cli("audit", path, *true, "--independent", "age", "-o", tmp_path / name).code == 1
    page = (tmp_path / "audit.html").read_text()
    assert (page.count("It is proved that"), page.count("The audit fails")) == (3, 1)
    assert pd.read_csv(tmp_path / "audit.csv")["holds"].tolist() == [False, True, True, True]
    assert cli("audit", path, "--monotone", "income").code == 2


def test_a_page_states_its_assumptions_in_the_users_names(cli, tmp_path):
    path, names, page = (tmp_path / name for name in ("model.json", "names.json", "audit.html"))
    tree().save(path)
    names.write_text('{"income": "yearly earnings"}')
    cli("audit", path, "--independent", "age", "--allow", "income=20..70", "--names", names, "-o", page)
    assert "Assumed: yearly earnings is from 20 to 70; yearly earnings, months and age are" in page.read_text()
    assert "income" not in page.read_text()
