import math
from fractions import Fraction

import pandas as pd
import pytest
from hypothesis import given, settings

import formalx as fx
from formalx.models.credal.model import read_model
from tests.definitions import Credal
from tests.strategies import observed_models
from tests.support import ANIMALS, X, model_of, wide_model

# The talk's table in percent, for dog, cat, horse and rabbit.
PRIOR = [(25, 26), (29, 31), (20, 22), (25, 26)]
TALK = {
    ("ears", "long"): [(33, 40), (2, 8), (10, 19), (58, 65)],
    ("ears", "medium"): [(30, 37), (55, 61), (66, 75), (26, 33)],
    ("ears", "short"): [(30, 37), (37, 43), (15, 23), (9, 16)],
    ("tail", "long"): [(54, 61), (31, 37), (66, 75), (2, 9)],
    ("tail", "medium"): [(23, 30), (61, 67), (23, 32), (30, 37)],
    ("tail", "short"): [(16, 23), (2, 8), (2, 10), (61, 69)],
    ("hair", "long"): [(40, 47), (46, 52), (23, 32), (2, 9)],
    ("hair", "medium"): [(26, 33), (17, 22), (10, 19), (19, 26)],
    ("hair", "short"): [(26, 33), (31, 37), (58, 66), (72, 79)],
}
CLASSES = ["dog", "cat", "horse", "rabbit"]


def percent(interval):
    return tuple(round(100 * bound) for bound in interval)


def test_the_animals_give_the_talks_forty_intervals(animals):
    assert [percent(animals.prior(y)) for y in CLASSES] == PRIOR
    assert {cell: [percent(animals.likelihood(*cell, y)) for y in CLASSES] for cell in TALK} == TALK


def test_the_worked_prediction(animals):
    assert animals.predict(X) == {"dog", "rabbit"}
    assert {y: [round(float(b), 4) for b in p] for y, p in animals.posterior(X).items()} == {
        "dog": [0.2962, 0.8797],
        "cat": [0.0017, 0.1221],
        "horse": [0.0036, 0.1682],
        "rabbit": [0.0966, 0.6582],
    }
    assert {("dog", "cat"), ("dog", "horse")} <= set(animals.dominance(X).edges)
    assert not animals.dominance(X).in_degree["rabbit"]


def test_the_printed_table_tightens():
    def cells(row):
        return {y: [low / 100, high / 100] for y, (low, high) in zip(CLASSES, row, strict=True)}

    features = {name: {v: cells(TALK[name, v]) for v in ("long", "medium", "short")} for name in X}
    model = model_of(cells(PRIOR), features)
    assert model.prior("horse") == (Fraction(20, 100), Fraction(21, 100))
    assert set(fx.primes(model.why(X, "dog", "horse"))) == {frozenset({"ears", "hair"}), frozenset({"ears", "tail"})}


@settings(max_examples=150)
@given(observed_models())
def test_predictions_and_posteriors_follow_the_definition(case):
    document, x = case
    model, truth = read_model(document), Credal(document)
    assert model.predict(x) == truth.predict(x)
    for y, interval in model.posterior(x).items():
        corners = list(truth.posteriors(x, y))
        assert interval == ((min(corners), max(corners)) if corners else None)


def test_a_missing_cell_is_left_out_of_its_features_counts():
    frame = pd.DataFrame({"f": ["u", "u", "v", None, "?", "v"], "one": "same", "y": list("aaaaab")})
    model = fx.fit(frame, "y", s=1, epsilon=0)
    assert model.likelihood("f", "u", "a") == (Fraction(2, 4), Fraction(3, 4))
    assert model.prior("a") == (Fraction(5, 7), Fraction(6, 7))
    assert model.likelihood("one", "same", "b") == (1, 1)
    assert model.why({"f": None, "one": "same"}).players == ("one",)


def test_no_counts_and_no_caution_give_the_uniform_law():
    model = fx.fit(pd.DataFrame({"f": ["u", "v", None], "y": list("aab")}), "y", s=0, epsilon=0)
    assert model.likelihood("f", "u", "b") == (Fraction(1, 2), Fraction(1, 2))


def test_python_values_mean_the_labels_of_a_file(write):
    frame = pd.DataFrame({"legs": [4.0, 2.0, math.nan], "wet": [True, False, True], "y": [1, 2, 1]})
    model = fx.fit(frame, "y")
    assert model == fx.fit(write("t.csv", "legs,wet,y\n4,true,1\n2,false,2\n,true,1\n"), "y")
    assert model.why({"LEGS": 4, "wet": True}).observation == {"legs": "4", "wet": "true"}


def test_thousands_of_features_do_not_underflow():
    model, x = wide_model(3000)
    assert model.predict(x) == {"a"}
    assert model.predict(dict.fromkeys(x, "off")) == {"b"}
    game = model.why(x, "a", "b")
    prime = fx.smallest(game)
    assert model.dominates({name: "on" if name in prime else "off" for name in x}, "a", "b")
    weakest = min(prime, key=fx.terms(game).G.get)
    assert not model.dominates({name: "on" if name in prime - {weakest} else "off" for name in x}, "a", "b")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([[0.6, 0.7], [0.5, 0.6]], r"P\(f \| a\).*lower bounds sum to 1.1"),
        ([[0.1, 0.2], [0.5, 0.6]], r"P\(f \| a\).*upper bounds sum to 0.8"),
        ([0.5, 0.47], "probabilities sum to 0.97"),
        ([[0.7, 0.6], 0.4], "lower bound above"),
        ([1.5, -0.5], "not between 0 and 1"),
    ],
)
def test_impossible_intervals_are_named(cells, message):
    with pytest.raises(fx.InputError, match=message):
        model_of({"a": 1}, {"f": {"u": {"a": cells[0]}, "v": {"a": cells[1]}}})


def test_a_rounded_precise_distribution_is_taken_as_written():
    assert model_of({"a": 0.33, "b": 0.33, "c": 0.33}, {}).prior("a") == (Fraction(33, 100),) * 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.predict({"eers": "long"}), "did you mean ears"),
        (lambda m: m.predict({"ears": "lung"}), "did you mean long"),
        (lambda m: m.why(X, "dgo", "cat"), "did you mean dog"),
        (lambda m: m.why(X, "dog", "dog"), "other than dog"),
        (lambda m: m.why_undecided(X, "dog", "dog"), "two different"),
        (lambda m: m.predict(["long"]), "must map features"),
        (lambda m: fx.smallest(m), "model.why"),
        (lambda m: fx.fit(ANIMALS, "animal", s=-1), "s must be"),
        (lambda m: fx.fit(ANIMALS, "animal", epsilon="nan"), "not a finite number"),
        (lambda m: fx.fit(ANIMALS, "anima"), "did you mean animal"),
    ],
)
def test_bad_arguments(animals, call, message):
    with pytest.raises(fx.InputError, match=message):
        call(animals)


def test_a_false_claim_says_what_holds(animals):
    with pytest.raises(fx.ClaimError, match=r"dog dominates horse, and the prediction is {dog, rabbit}"):
        animals.why(X, "horse", over="dog")
    with pytest.raises(fx.ClaimError, match="dog and rabbit are undecided"):
        animals.why(X, "dog")
    with pytest.raises(fx.ClaimError, match="dog dominates cat"):
        animals.why_undecided(X, "cat", "dog")
