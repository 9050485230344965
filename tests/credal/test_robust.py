"""The critical s of explanations, and the changes that reverse a pair, against the definitions."""

from fractions import Fraction
from functools import cache

import pytest

import formalx as fx
from formalx.classifiers.caution import Bracket, Robustness
from formalx.core.clock import Clock
from formalx.verifier.campaign import trial
from tests import definitions
from tests.benchmarks.sweep import KINDS, fitted, table
from tests.support import ANIMALS, X

ROWS, LABELS = table(400, 5, 3, False)


@cache
def defined(s):
    return definitions.Credal(fitted(ROWS, LABELS, s=s).stored())


def primes_at(s, x, y, rivals):
    model = defined(Fraction(s))
    return definitions.forcing_primes(model.domains, x, lambda z: all(model.dominates(z, y, r) for r in rivals))


@pytest.mark.parametrize("engine", ["auto", "milp", "sat"])
def test_no_prime_outlasts_the_most_robust(engine):
    model = fitted(ROWS, LABELS)
    xs = [x for x in ROWS[:12].astype(str).to_dict("records") if len(model.predict(x)) == 1]
    for x in xs:
        (y,), (prime, s) = model.predict(x), fx.most_robust(model, x, engine=engine)
        rivals = {*model.classes} - {y}
        own, last, later = (primes_at(at, x, y, rivals) for at in (1, s, s * 1.000001))
        assert prime in own and prime in last and not {*own} & {*later}
        assert s == fx.critical_s(model, x, features=prime) <= fx.critical_s(model, x)


def test_a_tree_augmented_model_has_one_too():
    model = fitted(ROWS, LABELS, structure="tan")
    x = next(x for _, x in ROWS.iterrows() if len(model.predict(x)) == 1 and fx.count(model.why(x)) > 1)
    assert fx.most_robust(model, x)[1] == max(fx.critical_s(model, x, features=p) for p in fx.primes(model.why(x)))


def test_a_set_that_never_forces_the_claim_is_named(animals):
    with pytest.raises(fx.ClaimError, match=r"\{\} does not force dog to dominate \{horse\} even at s = 0"):
        fx.critical_s(animals, X, "dog", "horse", features=[])


def test_the_contrasts_of_why_not_over_reverse_the_pair(animals):
    model = definitions.Credal(animals.stored())
    primes = definitions.forcing_primes(model.domains, X, lambda z: not model.dominates(z, "horse", "dog"))
    game = animals.why_not(X, "horse", over="dog")
    assert {*fx.primes(game)} == {*primes} and fx.verify(game.dual()).level == "certified"
    for changed in definitions.blockers([*X], primes):
        assert model.dominates(X | fx.contrast(game, changed).changes, "horse", "dog")
    with pytest.raises(fx.ClaimError, match='"dog does not dominate horse" is false here'):
        animals.why_not(X, "dog", over="horse")


@pytest.mark.parametrize("kind", ["TAN", "linear, 5 classes", "boosting"])
def test_every_kind_of_model_takes_that_claim(kind):
    classes, numeric, make = KINDS[kind]
    x, y = table(300, 4, classes, numeric)
    model, rows = make(x, y), x[y == 0][:6]
    result = fx.explain_table(model, rows, why_not=1, over=0, contrastive=True, verify=True)
    assert result.ok and "1 does not dominate 0" in repr(result)


def test_a_campaign_finds_a_critical_s_that_is_too_low(monkeypatch):
    real = Robustness.of
    monkeypatch.setattr(Robustness, "of", lambda *given: Bracket(real(*given).low * 0.999, real(*given).high))
    monkeypatch.setattr("formalx.verifier.campaign.shrink", lambda case, fails: case)
    found = (trial(0, number, Clock(), "auto", ["pair"]).disagreements for number in range(1, 100))
    assert "the critical s of" in next(filter(None, found))[0]


def test_the_command(cli):
    at = "--at", "ears=long,tail=short,hair=long", "--target", "animal", "-s", 2, "--epsilon", 0.05
    run = cli("explain", ANIMALS, *at, "--prefer", "dog", "--over", "horse", "--most-robust", "--verify")
    assert run.code == 0 and "{ears = long, hair = long}" in run.out and "no other forces it longer" in run.out
    run = cli("explain", ANIMALS, *at, "--why-not", "horse", "--over", "dog", "--contrastive", "-o", "page.html")
    assert run.code == 0 and "horse does not dominate dog" in run.out
