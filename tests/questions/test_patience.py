"""A table goes on past a row that runs out of time. The time runs out at a chosen row, and not by the clock."""

import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import formalx as fx
from formalx.engines.algorithms import hitting_kernel
from formalx.engines.algorithms.hitting_kernel import CompiledCandidates
from tests.imported.models import loans

X, Y = loans(2, "numbers")
ROWS = X[:6].set_index(pd.Index([*"uvwxyz"]))


@pytest.fixture(scope="module")
def model():
    return fx.from_sklearn(RandomForestClassifier(10, random_state=0).fit(X, Y), X)


@pytest.fixture
def second_search_is_late(monkeypatch):
    """It has found a first prime by then."""
    within, searches = CompiledCandidates.within, {}

    def late(self, limit, clock):
        if searches.setdefault(self, len(searches)) == 1:
            clock.expire()
        clock.check()
        return within(self, limit, clock)

    monkeypatch.setattr(hitting_kernel, "PLAIN_CONTRASTS", 0)
    monkeypatch.setattr(CompiledCandidates, "within", late)


def test_a_late_row_gets_the_best_prime_found(model, second_search_is_late):
    frame = fx.explain_rows(model, ROWS, patience=1000)
    assert frame["complete"].to_dict() == {name: name != "v" for name in ROWS.index}
    assert frame["explanation"]["v"] in {*fx.primes(model.why(ROWS.loc["v"]), engine="milp")}


@pytest.mark.parametrize("asked", [{}, {"fixed": ["debts"]}, {"contrastive": True}])
def test_a_table_says_that_a_row_was_late_and_is_not_verified(model, second_search_is_late, asked):
    table = fx.explain_table(model, ROWS, patience=1000, **asked, verify=True)
    frame = table.to_frame()
    assert [*frame.index] == [*ROWS.index] and (~frame["complete"]).sum() == 1 and frame["explanation"].notna().all()
    assert not table.complete and not table.ok and "patience ran out on 1 row" in repr(table)
    assert frame[~frame["complete"]][["level", "unchecked"]].to_numpy().tolist() == [
        ["certified", "that no better one exists"]
    ]


def test_a_timeout_keeps_the_finished_rows(model, second_search_is_late):
    with pytest.raises(fx.Timeout) as late:
        fx.explain_rows(model, ROWS, timeout=1000)
    assert [*late.value.best.index] == ["u"]


def test_a_row_with_no_time_at_all_has_no_explanation(model, cli, tmp_path):
    assert fx.explain_rows(model, ROWS, patience=0)[["explanation", "size"]].isna().all(axis=None)
    model.save(tmp_path / "model.json")
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    run = cli("explain", "model.json", "--data", "rows.csv", "--patience", 0, "--limit", 4, "--json")
    assert (run.code, [row["complete"] for row in run.json["rows"]]) == (3, [False] * 4)
    with pytest.raises(fx.InputError, match="patience must be"):
        fx.explain_rows(model, ROWS, patience=-1)


def test_threads_give_the_same_rows(model):
    assert fx.explain_rows(model, X[:40], n_jobs=2).equals(fx.explain_rows(model, X[:40]))


@pytest.mark.parametrize("patience", [None, 1000])
def test_threads_stop_once_the_call_has_ended(model, monkeypatch, patience):
    clocks = []

    def interrupted(self, limit, clock):
        clocks.append(clock)
        raise KeyboardInterrupt

    monkeypatch.setattr(hitting_kernel, "PLAIN_CONTRASTS", 0)
    monkeypatch.setattr(CompiledCandidates, "within", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fx.explain_rows(model, X[:40], n_jobs=2, patience=patience)
    with pytest.raises(fx.Timeout):
        clocks[0].check()


def test_a_list_for_each_row_repeats_its_label(model):
    frame = fx.explain_table(model, ROWS, "all").to_frame().dropna(subset="explanation")
    assert frame.index.value_counts().to_dict() == {n: fx.count(model.why(x)) for n, x in ROWS.iterrows()}
    assert [*fx.predict_table(model, ROWS.to_numpy()).to_frame().index] == [*range(6)]
