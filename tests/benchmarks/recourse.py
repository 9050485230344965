"""The cheapest way for refused rows, against the MILP over the leaves. The library must accept every way."""

import statistics
from functools import partial

import formalx as fx
from tests.benchmarks.imports import KINDS, pipeline, tables
from tests.benchmarks.timing import header, row, timed
from tests.benchmarks.trees import shown

ROWS, BASELINE_ROWS, PATIENCE = 40, 5, 10
WANTED = {"credit-g": 0, "Adult": 1}
FIXED = {"credit-g": ["age", "personal_status", "foreign_worker"], "Adult": ["age", "sex", "race", "country"]}


def by_milp(search, cost):
    """Its seconds. One that is cut short counts as `PATIENCE`, so the ratio is then a lower bound."""
    try:
        seconds, ways = timed(partial(search, engine="milp", timeout=PATIENCE))
    except fx.Timeout:
        return PATIENCE
    assert abs(ways[0].cost - cost) < 0.003
    return seconds


def run():
    header("Model", "Median", "Worst", "Three ways, median", f"MILP on the first {BASELINE_ROWS}, median", "Ratio")
    for name, x, y in [*tables()][:2]:
        for kind, make in KINDS.items():
            estimator, wanted = pipeline(make()).fit(x, y), WANTED[name]
            model, refused = fx.from_sklearn(estimator, x), x[estimator.predict(x) != wanted]
            searches = [partial(model.recourse, refused.iloc[k], wanted, fixed=FIXED[name]) for k in range(ROWS)]
            searches[0]()
            seconds, found = zip(*map(timed, searches), strict=True)
            three, more = zip(*(timed(partial(search, count=3)) for search in searches), strict=True)
            for k, way in ((k, way) for k, ways in enumerate(more) for way in ways):
                assert estimator.predict(refused.iloc[[k]].assign(**way.changes)) == [wanted]
            milp = [by_milp(searches[k], found[k][0].cost) for k in range(BASELINE_ROWS)]
            ratio = statistics.median(map(float.__truediv__, map(float, milp), seconds))
            times = statistics.median(seconds), max(seconds), statistics.median(three), statistics.median(milp)
            row(f"{name} {kind}", *map(shown, times), f"{ratio:,.1f}x")
