"""Summaries, the critical s, rules, pages and files for papers."""

import math

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import formalx as fx
from tests import definitions
from tests.support import INSTANCES

ANIMALS = INSTANCES / "animals.csv"
X = {"ears": "long", "tail": "short", "hair": "long"}
AT = "explain", ANIMALS, "--target", "animal", "--at", "ears=long,tail=short,hair=long"


def test_a_summary_follows_from_each_rows_primes(cli, tmp_path):
    model, table = fx.fit(ANIMALS, "animal"), pd.read_csv(ANIMALS).drop(columns="animal")
    truth, lists = definitions.Credal(model.stored()), {}
    for x in table.to_dict("records"):
        if len(kept := truth.predict(x)) == 1:
            primes = definitions.forcing_primes(truth.domains, x, lambda z, kept=kept: truth.predict(z) == kept)
            lists.setdefault(min(kept), []).append(primes)
    summary = fx.summarize(model, table)
    assert {*summary.index} == {(y, name) for y in lists for name in table}
    for (y, name), row in summary.iterrows():
        held = [[name in prime for prime in primes] for primes in lists[y]]
        assert [row.rows, row.necessary, row.relevant] == [len(held), *(np.mean([*map(f, held)]) for f in (all, any))]
    for y, own in lists.items():
        assert summary.loc[y].smallest.sum() == pytest.approx(np.mean([min(map(len, primes)) for primes in own]))
    run = cli("explain", ANIMALS, "--target", "animal", "--summary", "-o", tmp_path / "summary.html")
    assert ("commonest" in run.out, (tmp_path / "summary.html").read_text().count("<img")) == (True, 3)


@pytest.mark.parametrize("fitting", [{}, {"epsilon": "0.05"}, {"structure": "tan"}])
def test_the_critical_s_is_where_a_refit_loses_the_claim(fitting):
    s = fx.critical_s(fx.fit(ANIMALS, "animal", **fitting), X, "dog", "horse")
    for factor, holds in (1, True), (1 + 1e-6, False):
        stored = fx.fit(ANIMALS, "animal", s=s * factor, **fitting).stored()
        truth = (definitions.Network if "structure" in fitting else definitions.Credal)(stored)
        assert truth.dominates(X, "dog", "horse") is holds


def test_the_critical_s_at_its_edges(cli):
    assert fx.critical_s(fx.fit(ANIMALS, "animal", epsilon=1), X, "dog") == math.inf
    with pytest.raises(fx.ClaimError, match="even at s = 0"):
        fx.critical_s(fx.fit(ANIMALS, "animal"), X, "cat")
    with pytest.raises(fx.ClaimError, match="no one class"):
        fx.critical_s(fx.fit(ANIMALS, "animal", s=50), X)
    with pytest.raises(fx.Unsupported, match="formalx fitted"):
        fx.critical_s(fx.fit(ANIMALS, "animal").contaminated(0.1), X)
    found = cli(*AT, "--prefer", "dog", "--over", "horse", "--critical-s", "--json").json["critical_s"]
    assert found == fx.critical_s(fx.fit(ANIMALS, "animal"), X, "dog", "horse")


def test_a_rule_says_how_many_rows_it_covers(cli):
    found, table = cli(*AT, "--prefer", "dog", "--over", "horse", "--rule", "--json").json, pd.read_csv(ANIMALS)
    inside = np.all([table[name].isin(part["values"]) for name, part in found["rule"].items()], axis=0)
    assert (found["covers"], found["of"]) == (inside.sum(), 100)
    row = cli("explain", ANIMALS, "--target", "animal", "--rule", "--limit", 1, "--json").json["rows"][0]
    assert row["covers"] == cli("explain", ANIMALS, "--target", "animal", "--rule", "--row", 1, "--json").json["covers"]


def test_latex_escapes_names_and_says_what_was_cut(tmp_path):
    game = fx.weighted_game({"R&D_1": 1, "\\input{x}": 1, "[50%]": 1}, 1)
    fx.explain(game, "all", output=(path := tmp_path / "t.tex"))
    assert all(n in path.read_text() for n in (r"R\&D\_1", r"\textbackslash{}input\{x\}", r"{[}50\%{]}", r"\toprule"))
    fx.explain(game, "all", limit=1, output=path)
    assert "INCOMPLETE" in path.read_text().split(r"\bottomrule")[1]
    fx.attribute(game, ["shapley"], output=path)
    assert r"R\&D\_1 & 1/3 \\" in path.read_text()


@pytest.mark.parametrize(("kind", "mark"), [("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG")])
def test_each_plot_as_a_file(cli, tmp_path, kind, mark):
    path = tmp_path / f"plot.{kind}"
    assert cli(*AT, "--plot", "posterior", "-o", path).code == 0
    assert path.read_bytes().startswith(mark)
    run = cli(*AT, "--plot", "none", "-o", path)
    assert (run.code, "dominance" in run.err, path.read_bytes().startswith(mark)) == (2, True, True)


def test_a_letter_that_no_font_has_is_never_drawn_as_a_box(tmp_path):
    result = fx.attribute(fx.weighted_game({"\U000e0fff": 1, "b": 1}, 1), ["shapley"])
    with pytest.raises(fx.Unsupported, match="no installed font"):
        result.save(tmp_path / "plot.png")
    result.save(tmp_path / "page.html")
    assert "<img" not in (tmp_path / "page.html").read_text()


def test_experiments_plot_against_s(tmp_path):
    result = fx.experiment(ANIMALS, "animal", [1, 4], structure=["naive", "tan"], folds=2, check=0, folder=tmp_path)
    assert {"accuracy", "determinacy", "size"} <= {path.stem for path in tmp_path.glob("*.png")}
    result.save(tmp_path / "table.tex")
    assert (tmp_path / "table.tex").read_text().count(r"\toprule") == 3


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier(random_state=0), LogisticRegression()])
def test_a_column_of_booleans_has_two_values(estimator):
    data = pd.DataFrame({"smoker": [True, False] * 20, "kids": [0, 0, 3, 3] * 10})
    model = fx.from_sklearn(estimator.fit(data, data.smoker & (data.kids > 1)), data)
    game = model.why({"smoker": True, "kids": 3})
    assert fx.contrast(game, ["smoker"]).changes == {"smoker": "false"}
    assert [min(found) for found in fx.explain_rows(model, data).prediction] == [
        str(y).lower() for y in estimator.predict(data)
    ]
    with pytest.raises(fx.InputError, match="no column for kids"):
        fx.explain_rows(model, data.rename(columns={"kids": "children"}))
