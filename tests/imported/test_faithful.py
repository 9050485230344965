"""An imported model predicts what its library does, and its explanations hold for the library's own `predict`."""

from itertools import combinations, product
from random import Random

import numpy as np
import pandas as pd
import pytest

import formalx as fx
from tests.imported.models import ADDITIVE, TREES, fitted, library, probes


def predicted(model, data, rows):
    frame = pd.DataFrame(rows, columns=model.features).astype(
        dict(zip(model.features, pd.DataFrame(data).dtypes, strict=True))
    )
    return [row["prediction"][0] for row in fx.predict_table(model, frame).rows]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", [*TREES, *ADDITIVE])
def test_predictions_at_every_threshold(name, classes, tmp_path):
    estimator, data = fitted(name, classes)
    model, random = fx.from_sklearn(estimator, data), Random(0)
    values = [probes(model, data, place) for place in range(data.shape[1])]
    for own, column in zip(values, pd.DataFrame(data).T.to_numpy(), strict=True):  # these do not lean on the cuts
        own += random.choices(column.tolist(), k=20)
    rows = [[*map(random.choice, values)] for _ in range(3000)]
    expected = library(estimator, data, rows)
    assert predicted(model, data, rows) == expected
    model.save(tmp_path / "model.json")
    loaded = fx.load(tmp_path / "model.json")
    assert loaded.stored() == model.stored()
    assert [min(loaded.predict(dict(zip(model.features, row, strict=True)))) for row in rows[:99]] == expected[:99]


def minimal(sets):
    return {one for one in sets if not any(other < one for other in sets)}


@pytest.mark.parametrize("name", [*TREES, *ADDITIVE])
def test_primes_and_contrasts_by_the_library_over_every_cell(name):
    estimator, data = fitted(name, 2 + len(name) % 2)
    model, frame = fx.from_sklearn(estimator, data), pd.DataFrame(data)
    places = range(data.shape[1])
    values = [probes(model, data, place) for place in places]
    if name in ADDITIVE:  # a number ranges over those of the data, and a Gaussian can be worst in between
        for place in range(3):
            low, high = frame.iloc[:, place].min(), frame.iloc[:, place].max()
            bounded = None not in model.stored()["features"][place]["bounds"]
            values[place] = [v for v in values[place] if not (bounded and (v < low or v > high))]
            values[place] += np.linspace(low, high, 15, dtype=frame.dtypes.iloc[place]).tolist()
    for x in frame.head(4).to_numpy().tolist():
        own = [[x[place], *values[place]] for place in places]
        grid = np.array(library(estimator, data, [*product(*own)])).reshape([*map(len, own)])
        sets = [set(some) for size in range(len(x) + 1) for some in combinations(places, size)]
        forcing = [s for s in sets if np.all(grid[tuple(0 if i in s else slice(None) for i in places)] == grid.flat[0])]
        breaking = [{*places} - s for s in sets if s not in forcing]
        game = model.why(dict(zip(model.features, x, strict=True)))
        for asked, winners in ((game, forcing), (game.dual(), breaking)):
            expected = minimal({frozenset(model.features[i] for i in s) for s in winners})
            assert set(fx.primes(asked)) == expected
            assert fx.check(fx.certify(asked)).ok
            assert not expected or len(fx.certify(asked, "smallest")["primes"][0]) == min(map(len, expected))
