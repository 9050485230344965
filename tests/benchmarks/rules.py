"""How many rows of its training data a rule covers, with and without that data to lean to."""

import statistics
from functools import partial

import formalx as fx
from tests.benchmarks.imports import KINDS, pipeline, tables
from tests.benchmarks.timing import header, row, timed
from tests.benchmarks.trees import shown

ROWS = 50


def covered(rule, x):
    """Counted from the table's own cells."""
    for name, allowed in rule.items():
        x = x[x[name].isin([value for value in x[name].unique() if value in allowed])]
    return len(x)


def run():
    header("Model", "Rows covered without `data`: median, mean", "With `data`", "Time with `data`: median", "Worst")
    for name, x, y in [*tables()][:2]:
        for kind in ["logistic", "XGBoost", *["forest"] * (name == "Adult")]:
            model = fx.from_sklearn(pipeline(KINDS[kind]()).fit(x, y), x)
            blind, leaning, seconds = [], [], []
            for game in (model.why(x.iloc[k]) for k in range(ROWS)):
                prime = next(fx.primes(game))
                spent, rule = timed(partial(fx.widen, game, prime, data=x), 2)
                assert rule.covers[0] == covered(rule, x)
                blind.append(covered(fx.widen(game, prime), x))
                leaning.append(rule.covers[0])
                seconds.append(spent)
            counts = (f"{statistics.median(own):,g}, {statistics.mean(own):,.1f}" for own in (blind, leaning))
            row(f"{name} {kind}", *counts, shown(statistics.median(seconds)), shown(max(seconds)))
