"""A fault in code that the engines share with the model's own test must not be reported as verified."""

import json

import pandas as pd
import pytest

import formalx as fx
from formalx.classifiers import lattice
from formalx.games.circuit import Builder
from formalx.games.threshold import Sum
from formalx.models.credal import batch
from formalx.models.credal.intervals import Factor
from formalx.oracles.cells import CellAdversary
from tests.support import ANIMALS, SHARED, TALK, X, data_row


def assert_caught(ask, plant):
    right = ask()
    plant()
    wrong = ask()
    assert (right.ok, wrong.rows != right.rows) == (True, True)
    assert (wrong.ok, wrong.disagreed) == (False, True)


@pytest.mark.shared
def test_an_adversary_that_gives_up(monkeypatch):
    path = SHARED / "uci" / "soybean.csv"
    model = fx.fit(path, "class", **TALK)
    assert_caught(
        lambda: fx.explain(model.why(data_row(path, 56)), verify=True, engine="milp"),
        lambda: monkeypatch.setattr(CellAdversary, "counterexample", lambda *_: None),
    )


@pytest.mark.parametrize("what", ["smallest", "all", "count"])
def test_a_quota_that_is_rounded_down(monkeypatch, what):
    def weighted(self, terms, need):
        inputs, weights = zip(*terms, strict=True)
        return self.gate(inputs, Sum(tuple(w // min(weights) for w in weights), need // min(weights)))

    assert_caught(
        lambda: fx.explain(fx.weighted_game(dict.fromkeys("abcde", 2), 7), what, verify=True),
        lambda: monkeypatch.setattr(Builder, "weighted", weighted),
    )


def test_bounds_that_are_scaled_wrongly(monkeypatch):
    real = Factor.of

    def precise(by_class):
        return (factor := real(by_class))._replace(upper=factor.lower)

    assert_caught(
        lambda: fx.explain(fx.fit(ANIMALS, "animal", **TALK).why(X, "dog", "cat"), "all", verify=True),
        lambda: monkeypatch.setattr(Factor, "of", precise),
    )


@pytest.mark.parametrize("fault", ["explanation", "prediction"])
def test_a_table_is_judged_as_it_is_printed(monkeypatch, fault):
    frame = pd.read_csv(ANIMALS)
    frame = frame[frame["animal"].isin(["cat", "horse"])]
    model, smallest, undominated = fx.fit(frame, "animal"), batch.smallest_of_two, batch.undominated

    whole = lattice.explained

    def plant():
        if fault == "explanation":
            monkeypatch.setattr(lattice, "explained", lambda *a: ((rows, block | 7) for rows, block in whole(*a)))
            monkeypatch.setattr(batch, "smallest_of_two", lambda *a: ((rows | 7, sure) for rows, sure in smallest(*a)))
        else:
            monkeypatch.setattr(batch, "undominated", lambda *a: (undominated(*a)[0] | True, []))

    assert_caught(lambda: fx.explain_table(model, frame, verify=True), plant)


def test_a_function_is_asked_again():
    model = fx.classifier(lambda rows: rows["a"] + rows["b"] > 2, {"a": [0, 1, 2], "b": [0, 1, 2]})
    assert fx.verify(model.why({"a": 2, "b": 2})).level == "cross-checked"
    model.answers[2] = model.answers[-1]
    assert fx.verify(model.why({"a": 2, "b": 2})).disagreements


def test_a_verdict_in_json_has_its_level(cli):
    verification = json.loads(cli("primes", "--formula", "a & (b | c)", "--verify", "--json").out)["verification"]
    assert (verification["ok"], verification["level"]) == (True, "certified")
