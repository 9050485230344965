from fractions import Fraction
from itertools import combinations, permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import formalx as fx
from formalx.models.credal.model import read_model
from tests.agreement import assert_agrees
from tests.definitions import Credal, blockers, forcing_primes
from tests.strategies import observed_models
from tests.support import SHARED, SOLVERS, TALK, X, data_row, model_of, sets


@pytest.mark.parametrize("engine", ["auto", "closed", *SOLVERS, "exhaustive"])
def test_dog_over_horse(animals, engine):
    game = animals.why(X, "dog", over="horse")
    assert_agrees(game, sets("ears hair", "ears tail"), engine)
    assert_agrees(game.dual(), sets("ears", "tail hair"), engine)
    assert_agrees(animals.why(X, "dog", over="cat"), sets("ears tail"), engine)


def test_the_worked_terms(animals):
    terms = fx.terms(animals.why(X, "dog", over="horse"))
    assert round(terms.C, 4) == -0.8973
    assert [round(gain, 4) for gain in terms.G.values()] == [0.6466, 0.3303, 0.5049]
    assert terms.worst == {"ears": "medium", "tail": "medium", "hair": "short"}


@pytest.mark.parametrize("engine", ["auto", *SOLVERS, "exhaustive"])
def test_the_worked_whole_decisions(animals, engine):
    assert_agrees(animals.why_undecided(X, "dog", "rabbit"), sets("ears tail hair"), engine)
    assert_agrees(animals.why_undecided(X, "cat", "horse"), sets("tail", "ears hair"), engine)
    assert_agrees(animals.why(X), sets("ears tail hair"), engine)


def true_claims(model, truth, x):
    """Each claim that holds at x: its game, its definition, and whether it is one inequality."""
    yield (
        model.why(x),
        lambda z: truth.predict(z) == truth.predict(x),
        len(truth.classes) == 2 and len(truth.predict(x)) == 1,
    )
    for y in truth.classes:
        beaten = [c for c in truth.classes if c != y and truth.dominates(x, y, c)]
        for over in {(*beaten[:1],), (*beaten,)} - {()}:
            yield (
                model.why(x, y, over),
                lambda z, y=y, over=over: all(truth.dominates(z, y, c) for c in over),
                len(over) == 1,
            )
    for a, b in combinations(truth.classes, 2):
        if not truth.dominates(x, a, b) and not truth.dominates(x, b, a):
            yield (
                model.why_undecided(x, a, b),
                lambda z, a=a, b=b: not (truth.dominates(z, a, b) or truth.dominates(z, b, a)),
                False,
            )


@pytest.mark.parametrize(
    ("engine", "examples"), [("closed", 300), ("sat", 100), ("milp", 50), ("scip", 15), ("exhaustive", 60)]
)
def test_every_claim_and_query_follows_the_definition(engine, examples):
    @settings(max_examples=examples)
    @given(observed_models())
    def check(case):
        document, x = case
        truth = Credal(document)
        for game, holds, single in true_claims(read_model(document), truth, x):
            if single or engine != "closed":
                expected = forcing_primes(truth.domains, x, holds)
                assert_agrees(game, expected, engine)
                assert_agrees(game.dual(), blockers(x, expected), engine)

    check()


@pytest.mark.parametrize("engine", ["closed", *SOLVERS, "exhaustive"])
def test_a_tie_is_strict_only_where_an_interval_has_width(engine):
    """At f = u all four bounds are equal, so both classes stay. At f = v, L(a) = U(b) too, but a's is wide."""
    third = Fraction(1, 4)
    table = {"u": {"a": third, "b": third}, "v": {"a": [third, 0.3], "b": third}, "w": {"a": [0.45, 0.5], "b": 0.5}}
    twin = {"u": table["u"], "v": {"a": [0.75, 0.75], "b": 0.75}}
    model = model_of({"a": 0.5, "b": 0.5}, {"f": table, "g": twin})
    assert model.predict({"f": "u"}) == {"a", "b"}
    assert model.predict({"f": "v"}) == {"a"}
    assert_agrees(model.why({"f": "v", "g": "u"}), sets("f"), engine)


@pytest.mark.parametrize("engine", [*SOLVERS, "exhaustive"])
def test_an_outsiders_dominator_may_change_with_the_completion(engine):
    wide = [0.05, 0.95]
    table = {"u": {"a": [0.8, 0.9], "b": [0.1, 0.9], "c": 0.5}, "v": {"a": [0.1, 0.9], "b": [0.8, 0.9], "c": 0.5}}
    table["v"]["a"], table["u"]["b"] = [0.1, 0.2], [0.1, 0.2]
    doubt = {"u": {"a": [0.1, 0.9], "b": [0.1, 0.9], "c": wide}, "v": {"a": [0.1, 0.9], "b": [0.1, 0.9], "c": wide}}
    model = model_of({"a": 0.485, "b": 0.485, "c": 0.03}, {"f": table, "g": doubt})
    for value, winner, other in (("u", "a", "b"), ("v", "b", "a")):
        assert model.dominates({"f": value, "g": "u"}, winner, "c")
        assert not model.dominates({"f": value, "g": "u"}, other, "c")
    assert_agrees(model.why({"f": "u", "g": "u"}), sets(""), engine)


@settings(max_examples=100)
@given(observed_models(3), st.data())
def test_a_contrast_breaks_the_claim_and_reverses_it_if_it_can(case, data):
    document, x = case
    model, truth = read_model(document), Credal(document)
    for game, holds, _ in true_claims(model, truth, x):
        for features in fx.primes(game.dual()):
            found = fx.contrast(game.dual(), features)
            assert set(found.changes) == features
            assert not holds(x | found.changes)
            assert found.prediction == truth.predict(x | found.changes)
    for y, rival in permutations(truth.classes, 2):
        for features in fx.primes(model.why(x, y, rival).dual()) if truth.dominates(x, y, rival) else ():
            points = [x | dict(zip(features, vs, strict=True)) for vs in product(*(truth.domains[f] for f in features))]
            can = any(truth.dominates(z, rival, y) and not truth.dominates(z, y, rival) for z in points)
            found = fx.contrast(model.why(x, y, rival), features)
            assert found.effect == ("reverses" if can else "weakens")
            assert truth.dominates(x | found.changes, rival, y) == can


def test_features_that_cannot_break_the_claim_are_no_contrast(animals):
    with pytest.raises(fx.ClaimError, match=r"no change of {tail}"):
        fx.contrast(animals.why(X, "dog", "horse"), ["tail"])


@pytest.mark.shared
def test_published_explanations():
    path = SHARED / "uci" / "mushroom.csv"
    model = fx.fit(path, "class", **TALK)
    game = model.why(data_row(path, 4000), "poisonous", "edible")
    assert (round(fx.terms(game).C, 4), len(fx.smallest(game)), fx.count(game)) == (-14.1423, 6, 15_615)
    game = model.why(data_row(path, 8124), "edible", "poisonous")
    assert (len(game.players), len(fx.smallest(game)), fx.count(game), fx.verify(game).ok) == (21, 8, 706, True)


def benchmark_game(name, *claim):
    folder = SHARED / "naive-bayes"
    return fx.load(folder / f"{name}.json").why(data_row(folder / f"{name}.csv"), *claim)


@pytest.mark.shared
def test_published_naive_bayes_counts():
    assert sorted({*map(len, found := list(fx.primes(benchmark_game("adult", "c1", "c0"))))}) == [5, 6, 7, 8, 9]
    assert len(found) == 138
    game = benchmark_game("backache", "c0", "c1")
    assert fx.count(game) == sum(map(len, fx.prime_blocks(game))) == 11_746_353
    assert len(fx.smallest(game)) == 15


@pytest.mark.shared
def test_the_roles_of_promoters_need_no_list():
    game = benchmark_game("promoters")
    sigma = fx.sufficient_value(game, timeout=120)
    assert {name for name, value in sigma.items() if not value} == {
        n for n, gain in fx.terms(game).G.items() if not gain
    }
    assert max(sigma.values()) == Fraction(1, len(fx.smallest(game, engine="closed")))
    for name, prime in sigma.coalitions.items():
        assert not sigma[name] or (game.wins(prime) and not any(game.wins(prime - {other}) for other in prime))


def test_costs_and_exclusions_may_name_a_missing_feature(animals):
    game = animals.why({"ears": "long", "hair": "long"}, "dog", "horse")
    assert fx.smallest(game, {"tail": 9}, without=["tail"]) == fx.smallest(game)
    with pytest.raises(fx.ClaimError, match="missing from the observation"):
        fx.smallest(game, containing="tail")
