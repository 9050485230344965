"""Audits of Adult's models. The library must confirm every witness."""

from functools import partial

import pandas as pd

import formalx as fx
from tests.benchmarks.imports import KINDS, pipeline, tables
from tests.benchmarks.timing import header, row, timed
from tests.benchmarks.trees import shown


def run():
    _, x, y = [*tables()][1]
    header("Model", "`predict` on all rows", "Sex and race", "With `.rows`", "Hours", "Against half the data")
    for kind, make in KINDS.items():
        estimator, older = pipeline(make()).fit(x, y), pipeline(make()).fit(x[::2], y[::2])
        model, other = fx.from_sklearn(estimator, x), fx.from_sklearn(older, x)
        fx.audit.independent(model, ["age"])
        audits = [
            partial(fx.audit.independent, model, ["sex", "race"]),
            partial(fx.audit.independent, model, ["sex", "race"], data=x),
            partial(fx.audit.monotone, model, "hours", 1),
            partial(fx.audit.equivalent, model, other),
        ]
        seconds, found = zip(*map(timed, audits), strict=True)
        for witness in (pd.DataFrame(own.witness) for own in found if not own.holds):
            second = estimator if len(witness) == 2 else older
            assert estimator.predict(witness)[0] != second.predict(witness)[-1]
        cells = (shown(time) + " (proved)" * own.holds for time, own in zip(seconds, found, strict=True))
        row(kind, shown(timed(partial(estimator.predict, x), 3)[0]), *cells)
    print()
    header("Trained to rise with capital gains", "The proof", "With `verify`")
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
    signs = tuple(int(name == "capital_gain") for name in x)
    for kind, options in ("XGBoost", {"enable_categorical": True}), ("LightGBM", {}):
        model = fx.from_sklearn(KINDS[kind](monotone_constraints=signs, **options).fit(x, y), x)
        audit = partial(fx.audit.monotone, model, "capital_gain", 1)
        (plain, _), (checked, found) = timed(audit), timed(partial(audit, verify=True))
        assert found.holds and found.ok
        row(kind, shown(plain), shown(checked))
