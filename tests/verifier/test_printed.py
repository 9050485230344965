"""All that an answer prints is true by the definitions, and is verified."""

import random

import networkx as nx
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import formalx as fx
from formalx.domains.boxes import Subset, with_side
from formalx.domains.schema import Schema
from formalx.games.claims import UNCONSTRAINED
from formalx.queries.contrasts import Lead
from formalx.queries.widening import Widening
from tests.support import X as ANIMAL
from tests.support import sets
from tests.verifier import printed


@pytest.mark.parametrize("kind", ["trees", "additive", "network", "ncc"])
def test_primes_changes_rules_and_assumptions(kind):
    for seed in range(25):
        statement, known = printed.question(rng := random.Random(seed), (kind,))
        rows = printed.rows_for(rng, statement)
        for contrastive in False, True:
            answer, said = printed.asked(statement, known, rows, contrastive, verify=True)
            assert printed.is_true(statement, known, rows, contrastive, said), (seed, answer)
            assert answer.verification.level == "certified", (seed, answer)
            assert not any("rule" in text or "reading" in text for text in answer.verification.unchecked), seed


LOANS = pd.DataFrame([(i, m) for i in (20, 40, 60, 80) for m in (12, 24, 36, 48)], columns=["income", "months"])
X = {"income": 35.0, "months": 36.0}


@pytest.fixture
def estimator():
    return LogisticRegression().fit(LOANS, LOANS.income - LOANS.months > 15)


def blamed(answer):
    return {name for name, outcome in answer.verification.checks.items() if outcome.status != "agreed"}


def test_the_library_is_asked_and_a_saved_model_says_that_it_was_not(estimator, tmp_path):
    model = fx.from_sklearn(estimator, LOANS)
    assert fx.explain(model.why(X), verify=True).verification.checks["library"].status == "agreed"
    model.save(tmp_path / "model.json")
    saved = fx.explain(fx.load(tmp_path / "model.json").why(X), verify=True)
    assert saved.ok and "Not checked: that the model was imported rightly" in repr(saved)
    model.library = lambda points: ["True"] * len(points)
    assert "the library predicts True" in repr(fx.explain(model.why(X), verify=True))


def test_a_misread_observation_is_not_verified(estimator, monkeypatch):
    model, point = fx.from_sklearn(estimator, LOANS), Schema.point
    monkeypatch.setattr(Schema, "point", lambda self, x: point(self, {**x, "months": 37}))
    assert "observation" in blamed(fx.explain(model.why(X), verify=True))


@pytest.mark.parametrize("known", [{"fixed": ["months"]}, {"allowed": {"income": (0, 9)}}, {"given": "income < 70"}])
def test_a_constraint_that_was_lost_is_not_verified(estimator, monkeypatch, known):
    monkeypatch.setattr("formalx.classifiers.base.read_constraints", lambda *_: UNCONSTRAINED)
    assert "constraints" in blamed(fx.explain(fx.from_sklearn(estimator, LOANS).why(X, **known), verify=True))


@pytest.mark.parametrize("step", [1, -1])
def test_a_rule_that_is_too_wide_or_too_narrow_is_not_verified(estimator, monkeypatch, step):
    finish = Widening.finish

    def moved(self, members):
        finish(self, members)
        self.box = with_side(self.box, 0, Subset.of_range(20, self.box[0].span.high + step, True))

    monkeypatch.setattr(Widening, "finish", moved)
    assert blamed(fx.explain(fx.from_sklearn(estimator, LOANS).why(X), rule=True, verify=True)) == {"rule"}


def test_a_pages_opening_is_checked(estimator, tmp_path, monkeypatch):
    game = fx.from_sklearn(estimator, LOANS).why(X)
    answer = fx.explain(game, verify=True, output=tmp_path / "page.html")
    assert answer.verification.checks["page"].status == "agreed"
    monkeypatch.setattr(Lead, "vetoes", 0)
    assert blamed(fx.explain(game, verify=True, output=tmp_path / "page.html")) == {"page"}


def test_a_report_marks_what_it_left_and_lists_no_engine_that_took_no_part(animals):
    text = repr(fx.explain(animals.why(ANIMAL, "dog", over="horse"), "all", verify=True))
    assert "Not checked: the posterior intervals; C and G." in text and "skipped" not in text


def test_a_connection_is_certified():
    graph = nx.Graph()
    graph.add_edges_from((*ends, {"name": ends}) for ends in ("sa", "at", "st"))
    certificate = fx.certify(fx.connectivity_game(graph, "s", "t"), "all")
    assert {*map(frozenset, certificate["primes"])} == sets("sa at", "st") and fx.check(certificate).ok
    certificate["model"]["edges"]["sa"] = ["s", "t"]
    assert not fx.check(certificate).ok


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("formalx.tasks.answer.Answer.shows", lambda *_: False),
        ("formalx.games.claims.Claim.prediction_at", lambda *_: []),
        ("formalx.domains.assumptions.Assumptions.clauses", lambda _: ["ears stays missing"]),
    ],
)
def test_a_lost_prime_an_empty_prediction_or_a_false_assumption_is_not_verified(animals, monkeypatch, name, fault):
    monkeypatch.setattr(name, fault)
    assert fx.explain(animals.why(ANIMAL, "dog", over="horse"), verify=True).verification.disagreements
