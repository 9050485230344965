"""Short reasons, the page of one decision, and what a notebook shows."""

import html
import json
import re
from fractions import Fraction
from itertools import combinations

import matplotlib.image
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

import formalx as fx
from formalx.core.clock import Budget, Work
from formalx.queries.precision import Precision
from formalx.recourse.ways import Ways
from tests.imported.models import fitted
from tests.recourse.test_ways import GRANTED, LOANS, X

NAMES = {"income": "Yearly <income>", "refused": "turned down"}


@pytest.fixture(scope="module")
def model():
    return fx.from_sklearn(DecisionTreeClassifier(random_state=0).fit(LOANS, GRANTED), LOANS)


@pytest.fixture
def top(tmp_path):
    """The lines of a page above its fold, with the cells of a row joined by bars."""

    def read(game=None, **asked):
        if game is not None:
            fx.explain(game, output=tmp_path / "page.html", **asked)
        text = (tmp_path / "page.html").read_text().split("<body>")[1].split("<details>")[0]
        text = re.sub("<[^>]*>", "", re.sub("</t[dh]><t[dh]>", " | ", re.sub("</(p|h.|tr)>", "\n", text)))
        return [html.unescape(line) for line in text.splitlines() if line.strip()]

    return read


@pytest.mark.parametrize("name", ["lightgbm", "logistic"])
def test_precision_and_shorten_follow_their_definitions(name):
    estimator, data = fitted(name, 2)
    x = data.dropna().iloc[0]
    game = fx.from_sklearn(estimator, data).why(x, allowed={"age": (20, 60)})

    def counted(features):
        points = data.assign(**x[[*features]])
        points = points[points["age"].between(20, 60) | (points["age"] == x["age"])]
        return Fraction(int((estimator.predict(points) == estimator.predict(x.to_frame().T)).sum()), len(points))

    for features in (own for size in range(3) for own in combinations(data.columns, size)):
        assert fx.precision(game, features, data) == counted(features)
    for least in Fraction(1, 2), Fraction(4, 5), Fraction(1):
        short = fx.shorten(game, prime := fx.smallest(game), data, least)
        assert short <= prime and counted(short) >= least > max((counted(short - {n}) for n in short), default=0)


def test_precision_needs_a_row_and_is_checked(model, monkeypatch):
    with pytest.raises(fx.InputError, match="no row"):
        fx.precision(model.why(X, allowed={"age": (70, 80)}), ["income"], LOANS)
    assert fx.precision(model.why(X, fixed=["age"]), ["age", "income"], LOANS) == Fraction(2, 3)
    assert fx.explain(model.why(X), shorten=True, precision=0.6, data=LOANS, verify=True).ok
    monkeypatch.setattr(Precision, "_kept", lambda _, points: points.shape[1])
    assert (
        fx.explain(model.why(X), shorten=True, data=LOANS, verify=True).verification.checks["precision"].status
        == "disagreed"
    )


def test_a_page_says_each_thing_once_in_the_users_words(model, top):
    lines = top(model.why(X, fixed=["age"]), data=LOANS, names=NAMES, precision=0.6, verify=True)
    assert lines[0] == "The decision: turned down" and lines[-1].startswith("Yes.")
    rows = [line for line in lines if " | " in line and not line.startswith(("What", "Change"))]
    assert sorted(rows[:2]) == ["Yearly <income> | 35 | at most 50", "months | 36 | at least 19"]
    assert rows[2:] == ["Yearly <income> | 35 | 51 | from 51 to 60", "months | 36 | 18 | from 12 to 18"]
    assert any("age (45) cannot change" in line for line in lines) and not re.search(
        "refused|sufficient", "".join(lines)
    )


def test_a_page_claims_no_more_than_was_asked(top):
    x, y = load_iris(return_X_y=True, as_frame=True)
    model = fx.from_sklearn(DecisionTreeClassifier(random_state=0).fit(x, y), x)
    text = " ".join(top(model.why_not(x.iloc[0], 2), data=x))
    assert "no other detail can make it 2" in text and "can change the decision" not in text
    assert "With the values that cannot change" in " ".join(top(model.why(x.iloc[60], fixed=x.columns[2:])))
    assert "The time ran out before this was found." in top(model.why(x.iloc[0]), timeout=0)
    with pytest.raises(fx.InputError, match="up and down"):
        fx.explain(model.why(x.iloc[60], 1, over=0), up=[x.columns[3]])


def test_a_late_smallest_prime_still_leaves_a_whole_page(model, top, monkeypatch):
    def late(engine, _):
        engine.clock.expire()
        engine.clock.check()

    monkeypatch.setattr("formalx.tasks.search.watched", late)
    lines = top(model.why(X), timeout=1000)
    assert "INCOMPLETE" in lines[1] and {"income | 35 | at most 50", "income | 35 | 51 | from 51 to 60"} <= {*lines}


def test_the_page_of_late_recourse_has_its_own_time(model, top, cli, monkeypatch):
    def late(ways, count, engine, clock):
        search(ways, count, engine, clock)
        clock.expire()

    search = Ways.search
    monkeypatch.setattr(Ways, "search", late)
    model.save("model.json")
    at = ",".join(f"{name}={value}" for name, value in X.items())
    assert cli("recourse", "model.json", "--at", at, "--to", "granted", "--timeout", 1000, "-o", "page.html").code == 0
    assert "income | 35 | at most 50" in top()


def test_a_rule_that_was_not_asked_for_has_a_budget_of_work(model, top, monkeypatch):
    assert fx.explain(model.why(X)).rule is not None
    monkeypatch.setattr("formalx.queries.rules._UNASKED", Budget(1, Work.STEPS))
    answer = fx.explain(model.why(X))
    assert (answer.rule, answer.complete) == (None, True) and "No rule is given" in repr(answer)
    assert answer.fields()["rule_left_out"] is True
    for data in LOANS, None:
        lines = top(model.why(X), data=data)
        assert "income | 35" in lines and any("this page does not list them" in line for line in lines)
    assert "No rule" not in repr(asked := fx.explain(model.why(X), rule=True)) and asked.rule["income"].range.high == 50
    assert "income | 35 | at most 50" in top(model.why(X), rule=True)


def test_a_page_states_a_given_formula_in_the_users_names(top):
    table = pd.DataFrame({"inc": ["lo", "hi"] * 30, "pet": list("aab") * 20, "loan": ["refused", "granted"] * 30})
    model = fx.fit(table.assign(kids=[0, 1, 2] * 20), "loan")
    game = model.why({"inc": "lo", "pet": "a", "kids": 0}, given="inc=hi -> pet!='b' & kids<2")
    lines = top(game, names={"inc": "income", "hi": "high & safe", "kids=2": "two"})
    assert any("it always holds that income = “high & safe” -> pet != 'b' & kids < 2" in line for line in lines)


def test_a_model_with_no_ranges_gets_contrasts(top):
    lines = top(fx.from_sklearn(DecisionTreeClassifier(random_state=0).fit(LOANS, GRANTED)).why(X), verify=True)
    assert "Change 1: the decision is then granted" in lines and lines[-1].startswith("Yes.")


def test_a_fitted_models_ranges_are_in_words(top):
    table = pd.DataFrame({"income": [1, 9] * 30, "pet": list("aab") * 20, "loan": ["refused", "granted"] * 30})
    lines = top(fx.fit(table, "loan", bins={"income": [5]}).why({"income": 2, "pet": "a"}))
    assert {"income | under 5", "income | under 5 | at least 5"} <= {*lines}


def test_names_that_would_mislead_are_refused(model):
    with pytest.raises(fx.InputError, match="two classes"):
        fx.explain(model.why(X), names={"refused": "granted"})
    with pytest.warns(fx.DataWarning, match="incme"):
        fx.explain(model.why(X), names={"incme": "Income"})


def test_the_commands(model, cli, tmp_path, top):
    model.save(path := tmp_path / "model.json")
    LOANS.to_csv(data := tmp_path / "loans.csv", index=False)
    (names := tmp_path / "names.json").write_text(json.dumps(NAMES), encoding="utf-8-sig")
    asked = path, "--at", "income=35,months=36,age=45", "--data", data
    short = cli("explain", *asked, "--precision-of", "income", "--json").json["short"]
    assert (short["kept"], short["counted"]) == (15, 18)
    assert "In short, with no guarantee: {income = 35}" in cli("explain", *asked, "--shorten", "--precision", 0.8).out
    assert cli("explain", path, "--data", data, "--shorten", "--verify", "--limit", 2).code == 0
    for command in ["explain"], ["recourse", "--to", "granted", "--verify"]:
        assert cli(*command, *asked, "--down", "income", "--names", names, "-o", tmp_path / "page.html").code == 0
        assert "months | 36 | 18 | from 12 to 18" in top() and "Yearly <income> may only fall" in " ".join(top())


def test_a_notebook_shows_tables(model):
    game = model.why(X)
    shown = model, fx.explain(game, rule=True), fx.widen(game, fx.smallest(game)), model.recourse(X, "granted")
    for thing in *shown, fx.explain_table(model, LOANS), fx.explain_summary(model, LOANS), fx.attribute(game):
        assert "<table" in thing._repr_html_() and "income" in thing._repr_html_()
    assert "INCOMPLETE" in fx.explain_table(model, LOANS, rows=1)._repr_html_()
    assert "<b>" not in fx.explain(fx.weighted_game({"<b>": 1}, 1))._repr_html_()


def test_necessary_is_the_share_that_one_change_flips(model):
    refused, summary = LOANS[GRANTED == "refused"], fx.summarize(model, LOANS).loc["refused"]
    for name in LOANS:
        flips = [
            any(model.predict({**row, name: n}) != {"refused"} for n in range(70)) for _, row in refused.iterrows()
        ]
        assert summary["necessary"][name] == sum(flips) / len(flips)
    assert "necessary (flips it alone)" in repr(fx.explain_summary(model, LOANS))


def test_a_plot_of_many_rows_is_cut_and_says_so(tmp_path):
    game = fx.weighted_game({f"p{k}": 1 for k in range(300)}, 300)
    fx.attribute(game, ["shapley"], output=tmp_path / "values.png")
    assert matplotlib.image.imread(tmp_path / "values.png").shape[0] < 1800
    assert fx.plot_values({"Shapley": fx.shapley(game)}).get_ylabel() == "only the first 40 of 300 rows"
