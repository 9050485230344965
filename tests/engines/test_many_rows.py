"""Whole tables in bulk, against the exact search on each row."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import formalx as fx
from formalx.classifiers import lattice, rows
from tests.benchmarks.sweep import fitted, table


def naive(x, y, **options):
    return fitted(x, y, **options), x.astype(object).mask(np.random.default_rng(0).random(x.shape) < 0.1)


KINDS = {
    "credal": (False, naive),
    "precise, with zeros": (False, lambda x, y: naive(x[:40], y[:40], s=0, epsilon=0)),
    "twins": (False, lambda x, y: naive(x.assign(f1=x.f0, f2=x.f0), y)),
    "linear, past its bounds": (True, lambda x, y: (fx.from_sklearn(LogisticRegression().fit(x, y), x[:30]), x)),
    "Gaussian": (True, lambda x, y: (fx.from_sklearn(GaussianNB().fit(x, y), x[:30]), x)),
}


@pytest.fixture(autouse=True)
def in_bulk(monkeypatch):
    monkeypatch.setattr(lattice, "_FEATURES", 0)
    monkeypatch.setattr(rows, "_MANY", 0)


def assert_explains(model, x):
    least, some = (fx.explain_rows(model, x, smallest=wanted)["explanation"] for wanted in (True, False))
    for (_, z), smallest, prime in zip(x.iterrows(), least, some, strict=True):
        game = model.why(z)
        for found in smallest, prime:
            assert game.wins(found) and not any(game.wins(found - {name}) for name in found)
        assert len(smallest) == len(fx.smallest(game, engine="sat"))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_rows_in_bulk_get_primes(kind, classes):
    numeric, make = KINDS[kind]
    model, x = make(*table(300, 7, classes, numeric))
    assert_explains(model, x[-40:])


@pytest.mark.parametrize("classes", [2, 3])
def test_ties_are_left_to_exact_arithmetic(classes):
    x, y = table(60, 5, classes, False)
    estimator = LogisticRegression().fit(x, y)
    estimator.coef_, estimator.intercept_ = np.sign(estimator.coef_) / 8, 0 * estimator.intercept_
    assert_explains(fx.from_sklearn(estimator, x), x)
