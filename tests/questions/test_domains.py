"""What a feature ranges over, and that every answer says so. The models are small enough to work out by hand."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import formalx as fx
from formalx.formats.case import read_stored
from tests.support import ROOT, SHARED, sets

FORMATS = ROOT / "tests" / "formats"
LOANS = pd.DataFrame([(i, m) for i in (20, 40, 60, 80) for m in (12, 24, 36, 48)], columns=["income", "months"])
X = {"income": 35, "months": 36}


def additive(base, terms, bounds, whole=()):
    """`terms` has, for each feature, the polynomial of each class."""
    features = [
        {"name": n, "cuts": [], "accepts": [-1e300, 1e300], "bounds": bounds[n], "missing": "refused"} for n in terms
    ]
    document = {"format": "formalx/additive", "version": 3, "classes": ["no", "yes", "maybe"][: len(base)]}
    document |= {"ties": "first", "base": base, "features": features, "whole": [*whole]}
    return read_stored(document | {"terms": [[own, [[]] * len(base)] for own in terms.values()]}, "the model", "")


def lender(whole=(), most=80):
    """It says yes exactly if income - months > 15."""
    terms = {"income": [[], [0, 1]], "months": [[], [0, -1]]}
    return additive([0, -15], terms, {"income": [20, most], "months": [12, 48]}, whole)


def changes(game):
    answer = fx.explain(game.dual(), "all", verify=True)
    assert answer.verification.level == "certified"
    return sorted((row["changes"] for row in answer.rows), key=sorted)


@pytest.mark.parametrize(
    ("data", "whole", "expected"),
    [
        (LOANS, None, ["income", "months"]),
        (LOANS.astype(float), None, ["income", "months"]),
        (LOANS + [0.5, 0], None, ["months"]),  # noqa: RUF005
        (LOANS, [], None),
        (LOANS + 0.5, "income", ["income"]),
    ],
)
def test_whole_numbers_are_inferred_from_the_values(data, whole, expected):
    estimator = LogisticRegression().fit(data, data.income - data.months > 15)
    assert fx.from_sklearn(estimator, data, whole=whole).stored().get("whole") == expected


def test_whole_must_name_numeric_features():
    with pytest.raises(fx.InputError, match="salary"):
        fx.from_sklearn(LogisticRegression().fit(LOANS, LOANS.income > 50), LOANS, whole=["salary"])


def test_a_cell_without_a_whole_number_is_no_counterexample():
    """The tree says yes from 30.25 to 30.75, and past 40.5."""
    stored = json.loads((FORMATS / "version-3" / "trees.json").read_text())
    assert changes(read_stored(stored, "the model", "").why({"age": 20})) == [{"age": "41"}]
    (change,) = changes(read_stored(stored | {"whole": []}, "the model", "").why({"age": 20}))
    assert 30.25 < float(change["age"]) <= 30.75


@pytest.mark.parametrize("name", ["trees", "additive"])
def test_models_of_version_3_keep_opening_whole(name):
    model = fx.load(path := FORMATS / "version-3" / f"{name}.json")
    assert model.stored() == json.loads(path.read_text())
    assert changes(model.why({"age": 20})) == [{"age": "41"}]


def test_an_observed_fraction_stays_in_the_domain_but_no_other_does():
    model = fx.load(FORMATS / "version-3" / "trees.json")
    game = model.why({"age": 30.5}, allowed={"age": (30.1, 30.9)})
    assert (model.predict({"age": 30.5}), {*fx.primes(game)}) == ({"yes"}, sets(""))


@pytest.mark.parametrize("most", [80, 10**6, 10**15])
def test_a_range_of_whole_numbers_is_never_listed(most):
    assert changes(lender(["income", "months"], most).why(X)) == [{"income": "52"}, {"months": "19"}]


@pytest.mark.parametrize(
    ("allowed", "expected"),
    [
        ((0, 500), [{"income": "64"}]),
        ((100, 500), [{"income": "100"}]),
        ((0, None), []),
        ([10, 700], [{"income": "700"}]),
    ],
)
def test_allowed_replaces_a_range_and_an_open_end_is_the_models_own(allowed, expected):
    model = lender(["income", "months"], most=50)
    game = model.why_not({"income": 35, "months": 48}, "yes", fixed=["months"], allowed={"income": allowed})
    assert changes(game) == expected


@pytest.mark.parametrize(("key", "version", "primes"), [("ranges", 2, sets("")), ("reach", 3, sets("income"))])
def test_a_stored_case_of_version_2_still_only_narrows_a_range(write, key, version, primes):
    case = {"format": "formalx/case", "version": version, "model": lender(most=50).stored(), "fixed": ["months"]}
    assert {*fx.primes(fx.load(write("case.json", case | {"at": X, key: {"income": [0, 500]}})))} == primes


def test_every_form_of_an_answer_says_what_is_fixed_and_assumed(tmp_path):
    game = lender(["income"]).why(X, fixed=["months"])
    answer = fx.explain(game, rule=True)
    answer.save(tmp_path / "page.html")
    for text in repr(answer), (tmp_path / "page.html").read_text(), fx.check(fx.certify(game, "all")).statement:
        assert all(part in text for part in ("months = 36", "income is from 20 to 80", "income is a whole number"))
    assert (answer.fields()["ranges"], answer.fields()["whole"]) == ({"income": [20, 80]}, ["income"])


def test_a_row_says_so_where_it_assumes_more_than_its_table(tmp_path):
    rows = pd.DataFrame({"income": [35, 200], "months": [36, 36]})
    table = fx.explain_table(lender(), rows, verify=True, certificate=tmp_path / "rows.jsonl")
    assert table.ok and "income is from 20 to 80" in repr(table).splitlines()[0]
    assert [row.get("assumes") or None for row in table.rows] == [None, "income is from 20 to 200"]
    assert "does not check a model's fit" in fx.check(tmp_path / "rows.jsonl").statement


def test_a_table_of_certificates_names_a_row_that_states_nothing(tmp_path):
    fx.explain_table(lender(), LOANS[:3], certificate=(path := tmp_path / "rows.jsonl"))
    lines = [*map(json.loads, path.read_text().splitlines())]
    lines[2] |= {"primes": [], "smallest": False, "proof": {"steps": [], "points": []}}
    path.write_text("\n".join(map(json.dumps, lines)))
    assert "Row 2 states nothing" in fx.check(path).statement


@pytest.mark.shared
def test_a_gap_is_said_to_stay_a_gap():
    table = pd.read_csv(SHARED / "uci" / "vote.csv", dtype=str, keep_default_na=False)
    model = fx.fit(SHARED / "uci" / "vote.csv", target=table.columns[-1])
    x = table.iloc[0, :-1].to_dict()
    (gap,) = (name for name, value in x.items() if value in ("?", ""))
    for text in repr(fx.explain(model.why(x))), fx.check(fx.certify(model.why(x), "one")).statement:
        assert f"{gap} stays missing" in text.replace('"', "")


def test_a_new_number_is_short_and_just_past_the_boundary():
    income, months = changes(lender().why(X))
    assert 51 < float(income["income"]) <= 51.06 and len(income["income"]) <= 5
    assert 19.96 <= float(months["months"]) < 20 and len(months["months"]) <= 5


def test_a_real_value_is_preferred_to_a_gap():
    data = pd.DataFrame({"income": [10, 20, 30, 60, 70, np.nan, np.nan]})
    model = fx.from_sklearn(DecisionTreeClassifier().fit(data, [0, 0, 0, 1, 1, 1, 1]), data)
    assert model.predict({"income": np.nan}) == {"1"}
    assert changes(model.why({"income": 10})) == [{"income": "46"}]


def test_a_linear_rule_shares_its_slack():
    """At (35, 36) there are 16 to spare. Each member takes some, and together they take all."""
    rule = fx.widen(lender().why(X), ["income", "months"])
    taken = rule["income"].range.high - 35, 36 - rule["months"].range.low
    assert min(taken) > 4 and sum(taken) == pytest.approx(16)


def test_a_rule_leans_to_the_data_and_counts_no_row_outside_the_domain():
    inside, outside = [(50, 36), (49, 40), (48, 36)], [(10, 36), (40, 60), (40.5, 40)]
    data = pd.DataFrame(inside + outside, columns=[*X])
    assert fx.widen(lender(["income"]).why(X), [*X], data=data).covers == (3, 6)


@pytest.mark.parametrize(("whole", "reachable"), [([], True), (["x"], False)])
def test_a_class_that_wins_only_on_a_thin_interval(whole, reachable):
    """Yes beats no above 1/3, and maybe beats yes above 1/3 + 1e-9."""
    terms = {"x": [[], [0, 3], [0, 6]]}
    model = additive([0, -1, "-2000000003/1000000000"], terms, {"x": [-5, 5]}, whole)
    found = changes(model.why_not({"x": -1}, "yes"))
    assert [model.predict(change) for change in found] == [{"yes"}] * reachable


def test_a_boosters_file_takes_whole_and_bounds(cli, tmp_path):
    XGBClassifier(n_estimators=3, min_child_weight=0).fit(LOANS, LOANS.income > 50).save_model(tmp_path / "b.json")
    asked = "explain", "b.json", "--at", "income=35,months=36", "--json", "--verify"
    answer = cli(*asked, "--whole", "income", "--bounds", "income=0..55").json
    assert (answer["ranges"], answer["whole"], answer["explanations"]) == ({"income": [0, 55]}, ["income"], [[]])
    assert cli(*asked).json["explanations"] == [["income"]]


def test_an_open_range_that_starts_past_the_models_own_is_refused():
    """It would allow no number, and "nothing can change the claim" would be false of an income of 100."""
    with pytest.raises(fx.InputError, match="from 20 to 50, so it needs both of its ends"):
        lender(most=50).why(X, allowed={"income": (100, None)})


def test_a_fraction_of_a_whole_feature_is_named():
    game = fx.load(FORMATS / "version-3" / "trees.json").why({"age": 20.5})
    for text in repr(answer := fx.explain(game, verify=True)), fx.check(fx.certify(game, "all")).statement:
        assert answer.ok and "age is a whole number, apart from age = 20.5" in text


@pytest.mark.parametrize(
    ("asked", "claim"),
    [
        ({"why_not": "yes"}, "the prediction is not exactly {yes}"),
        ({"prefer": "no"}, "no dominates every other class"),
        ({"prefer": "no", "over": "yes"}, "no dominates yes"),
        ({"contrastive": True}, "the prediction is the one shown.\nEach explanation is a contrast"),
    ],
)
def test_a_table_says_what_it_claims(asked, claim):
    table = fx.explain_table(lender(), pd.DataFrame([X]), **asked, verify=True)
    assert table.ok and repr(table).startswith(f"Claim in each row: {claim}")


def test_frames_say_what_they_assume(animals):
    assert "widened" in fx.explain_rows(lender(), pd.DataFrame([X | {"income": 200}])).attrs["assumes"][-1]
    rows = pd.DataFrame([{"ears": "long", "tail": None, "hair": "long"}])
    for frame in fx.explain_rows(animals, rows), fx.summarize(animals, rows):
        assert frame.attrs["assumes"] == ["a missing feature stays missing"]
