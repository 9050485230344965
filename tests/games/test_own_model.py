"""A model and an engine that give no more than the tour in docs/development.md asks for."""

from functools import cached_property

import pytest

import formalx as fx
from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.domains.boxes import Ends
from formalx.domains.cells import Numbers
from formalx.domains.domain import Domain, Values
from formalx.domains.schema import Schema
from formalx.engines.learning import OverAnyGame
from tests.support import sets

X = {"age": 30, "job": "fixed", "home": "own"}


class Lender(fx.Classifier):
    """It says yes to an adult who has a fixed job or a home."""

    title = "lender"

    def __init__(self):
        age = Numbers("age", cuts=[17], accepts=Ends(0, 150), bounds=Ends(0, 120), whole=True, missing="refused")
        job, home = Domain("job", Values(["none", "fixed"], "job")), Domain("home", Values(["rent", "own"], "home"))
        super().__init__(Schema(["no", "yes"], [age, job, home]))

    def predict_at(self, z):
        return [int(doubles.from_bits(z[0]) > 17 and 1 in z[1:])]


class Saved(Lender):
    @cached_property
    def _document(self):
        return {"format": "formalx/lender", "version": 1}


@pytest.mark.parametrize("model", [Lender(), Saved()])
def test_a_model_over_numbers_is_explained_and_cross_checked(model):
    assert {*fx.primes(model.why(X))} == sets("age job", "age home")
    assert fx.explain(model.why(X), "all", verify=True).verification.level == "cross-checked"
    assert ("model_sha256" in model.origin()) == isinstance(model, Saved)


def test_a_number_that_may_not_be_missing_cannot_be_left_out():
    with pytest.raises(fx.InputError, match="age is missing"):
        Lender().why({"job": "fixed", "home": "own"})


def test_a_model_that_varies_within_a_cell_needs_its_own_search(monkeypatch):
    monkeypatch.setattr(Lender, "is_flat", lambda self, feature: False)
    with pytest.raises(fx.Unsupported, match="no search of its own"):
        fx.smallest(Lender().why(X))


def test_an_oracle_engine_refuses_a_game_of_literals():
    with pytest.raises(fx.Unsupported, match="monotone"):
        OverAnyGame("sat", fx.formula("a ^ b").literal_game(), Clock())
