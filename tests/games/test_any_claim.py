"""Claims that offer no description, and are explained from counterexamples alone."""

import random
from itertools import product

import numpy as np
import pytest

import formalx as fx
from formalx.core.clock import Clock
from formalx.engines.learning import OverAnyGame
from formalx.models.blackbox.model import CompiledTable
from tests import definitions
from tests.agreement import assert_agrees
from tests.support import sets


def random_function(seed):
    generator = random.Random(seed)
    domains = {f"f{i}": [*"pqr"][: generator.choice([1, 2, 2, 3])] for i in range(generator.randint(1, 5))}
    labels = {point: generator.choice("uuuuuvw") for point in product(*domains.values())}
    model = fx.classifier(lambda rows: [*map(labels.get, rows.itertuples(index=False))], domains)
    x = {name: generator.choice(values) for name, values in domains.items()}
    return model, domains, x, lambda z: labels[tuple(z.values())]


@pytest.mark.parametrize(("engine", "seeds"), [("auto", 25), ("sat", 25), ("milp", 8), ("exhaustive", 8)])
def test_any_function_gets_true_explanations_and_contrasts(engine, seeds):
    for model, domains, x, label in map(random_function, range(seeds)):
        expected = definitions.forcing_primes(domains, x, lambda z: label(z) == label(x))  # noqa: B023
        assert model.predict(x) == {label(x)}
        assert_agrees(model.why(x), expected, engine)
        assert_agrees(model.why(x).dual(), contrasts := definitions.blockers(x, expected), engine)
        for features in contrasts:
            change = fx.contrast(model.why(x), features)
            assert (change.changes.keys(), change.prediction) == (features, {label(x | change.changes)})
            assert change.prediction != {label(x)}


def test_listing_ends_with_every_contrast():
    model = fx.classifier(lambda r: r["a"] & r["b"] | r["c"] & r["d"], dict.fromkeys("abcd", (0, 1)))
    game = model.why(dict.fromkeys("abcd", 1))
    engine = OverAnyGame("sat", game, Clock())
    assert set(map(game.coalition, engine.primes.masks(False))) == sets("a b", "c d")
    assert set(map(game.coalition, engine.learnt.contrasts)) == sets("a c", "a d", "b c", "b d")


def test_a_baseline_is_not_every_completion(tmp_path):
    def predict(rows):
        return (rows["a"] + rows["b"] >= 2).astype(int)

    against = fx.Game.from_model(predict, {"a": 1, "b": 1}, {"a": 1, "b": 0})
    everywhere = fx.classifier(predict, {"a": [0, 1], "b": [0, 1]}).why({"a": 1, "b": 1})
    assert (set(fx.primes(against)), set(fx.primes(everywhere))) == (sets("b"), sets("a b"))
    shown = [against, against.dual(), fx.explain(against, "all"), fx.attribute(against), fx.verify(against)]
    assert all("only against the baseline" in repr(each) for each in shown)
    for suffix in "csv", "json", "jsonl", "html", "txt":
        fx.explain(against, "all", output=(path := tmp_path / f"out.{suffix}"))
        assert "only against the baseline" in path.read_text()


@pytest.mark.parametrize("engine", ["sat", "milp"])
def test_a_search_that_is_cut_short_has_a_best_and_a_bound(engine, monkeypatch):
    """Any 5 of the 10 features are a prime. The time runs out at one counterexample, and not by the clock."""
    model = fx.classifier(lambda rows: rows.sum(axis=1) >= 5, {f"f{i}": [0, 1] for i in range(10)})
    game, real, calls = model.why(dict.fromkeys(model.features, 1)), CompiledTable.counterexample, []

    def counterexample(self, box, clock):
        calls.append(box)
        if len(calls) % 150 == 0:
            raise fx.Timeout("out of time")
        return real(self, box, clock)

    monkeypatch.setattr(CompiledTable, "counterexample", counterexample)
    with pytest.raises(fx.Timeout) as late:
        fx.smallest(game, engine=engine)
    assert (len(late.value.best), 1 <= late.value.bound < 5) == (5, True)
    result = fx.explain(game, engine=engine)
    assert "of size 5, and none has a size below" in repr(result)
    assert (result.complete, len(result.fields()["best"]), result.rows) == (False, 5, [])


@pytest.mark.parametrize(
    ("predict", "domains", "message"),
    [
        (lambda rows: [1], {"a": [0, 1]}, "one label per row"),
        (lambda rows: [1, None], {"a": [0, 1]}, "no label at"),
        (len, {"a": "xy"}, "domain of a"),
        (len, dict.fromkeys(range(40), (0, 1)), "past the limit"),
    ],
)
def test_bad_functions(predict, domains, message):
    with pytest.raises(fx.InputError, match=message):
        fx.classifier(predict, domains)


def test_float32_worths_tie_within_two_last_places_only():
    """Near a million, a float32 has steps of 1/16."""

    def game(step):
        def predict(rows):
            return (1e6 + step * (rows["a"] + 3 * rows["b"])).to_numpy(np.float32)

        return fx.Game.from_model(predict, {"a": 1, "b": 1}, {"a": 0, "b": 0})

    assert fx.proportional(game(3 / 16)) == pytest.approx({"a": 3 / 16, "b": 9 / 16})
    assert not game(-3 / 16).subgame(["a"]).is_monotone()
    assert game(-2 / 16).subgame(["a"]).is_monotone()
