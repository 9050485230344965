"""Predictions of several classes, by the search over freed players, against the definition."""

from fractions import Fraction
from functools import cache
from itertools import islice
from random import Random

import pandas as pd
import pytest

import formalx as fx
from formalx.classifiers import lattice, rows
from formalx.engines.branching import clauses
from tests.definitions import Credal, forcing_primes
from tests.support import document


def random_model(seed):
    """Small denominators give many ties and zeros, and large ones give close completions."""
    random = Random(seed)
    classes, most = "abcde"[: random.randint(3, 5)], random.choice([2, 4, 30])
    least, spread = random.choice([0, 1, most]), Fraction(random.choice([0, 1, 1, 2]), 12)

    def law(names):
        counts = [random.randint(least, least + most) + (name == names[0]) for name in names]
        shares = (Fraction(count, sum(counts)) * (1 - spread) for count in counts)
        return {name: [str(share), str(share + spread)] for name, share in zip(names, shares, strict=True)}

    features = {}
    for number in range(5):
        laws = {y: law("uvw"[: 2 + number % 2]) for y in classes}
        features[f"f{number}"] = {value: {y: laws[y][value] for y in classes} for value in laws["a"]}
    stored = document(law(classes), features)
    xs = [{name: random.choice([*table]) for name, table in features.items()} for _ in range(4)]
    return fx.credal_model(stored["prior"], stored["features"]), Credal(stored), xs


def expected(definition, x, holds):
    predict = cache(lambda values: definition.predict(dict(zip(x, values, strict=True))))
    return {*forcing_primes(definition.domains, x, lambda z: holds(predict((*z.values(),))))}


def assert_branch_finds(game, primes):
    assert sorted(map(sorted, fx.primes(game, engine="branch"))) == sorted(map(sorted, primes))
    by_size, least = [*fx.primes(game, "size", engine="branch")], min(map(len, primes))
    assert {*by_size} == primes and [*map(len, by_size)] == sorted(map(len, primes))
    assert {*fx.primes(game, max_size=least, engine="branch")} == {p for p in primes if len(p) == least}
    assert fx.smallest(game, engine="branch") in by_size[: sum(len(p) == least for p in primes)]
    if allowed := {prime for prime in primes if "f1" not in prime}:
        found = fx.smallest(game, without=["f1"], engine="branch")
        assert found in allowed and len(found) == min(map(len, allowed))
    else:
        with pytest.raises(fx.ClaimError):
            fx.smallest(game, without=["f1"], engine="branch")


@pytest.mark.filterwarnings("ignore::formalx.DataWarning")
@pytest.mark.parametrize("seed", range(40))
def test_branch_finds_the_primes_of_the_definition(seed, monkeypatch):
    monkeypatch.setattr(clauses, "SLICE", 1 + 10**6 * (seed % 2))
    monkeypatch.setattr(lattice, "_FEATURES", 0)
    monkeypatch.setattr(rows, "_TASK", 1)
    model, definition, xs = random_model(seed)
    xs[0].pop("f3")
    least, some = (fx.explain_rows(model, pd.DataFrame(xs), smallest=s)["explanation"] for s in (True, False))
    for x, smallest, any_prime in zip(xs, least, some, strict=True):
        predicted = definition.predict(x)
        assert_branch_finds(model.why(x), primes := expected(definition, x, predicted.__eq__))
        assert {smallest, any_prime} <= primes and len(smallest) == min(map(len, primes))
        if predicted != {"a"}:
            assert_branch_finds(model.why_not(x, "a"), expected(definition, x, frozenset("a").__ne__))


def test_more_features_than_one_word_holds():
    random = Random(0)
    table = pd.DataFrame([[random.choice("uv") for _ in range(70)] for _ in range(900)]).add_prefix("f")
    model = fx.fit(table.assign(y=[random.choice("abcd") for _ in range(900)]), "y", s=2)
    games = (model.why(x) for _, x in table.iterrows() if 1 < len(model.predict(x)) < 4)
    game = next(game for game in games if 3 < len([*islice(fx.primes(game, engine="branch"), 100)]) < 100)
    assert {*fx.primes(game, engine="branch")} == {*fx.primes(game, engine="milp")}
    assert len(fx.smallest(game, engine="branch")) == len(fx.smallest(game, engine="milp"))
