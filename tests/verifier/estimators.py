"""Small fitted pipelines over a grid of whole numbers and categories, whose answers the library itself judges."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import formalx as fx
from tests import definitions

DOMAINS = {"a": range(6), "b": range(-2, 3), "c": ["u", "v", "w"]}
GRID = pd.DataFrame([*product(*DOMAINS.values())], columns=[*DOMAINS])
BOUNDS = {"a": (0, 5), "b": (-2, 2)}


class Refused(Exception):
    """The import was refused, as it differs from its library."""


def fitted():
    """Each is given only a third of the grid as its data."""
    random = np.random.default_rng(0)
    score = GRID["a"] - 1.3 * GRID["b"] + 2 * (GRID["c"] == "v") + random.normal(size=len(GRID))
    pairs = [
        (StandardScaler(), RandomForestClassifier(3, max_depth=3, random_state=0), 3),
        (MinMaxScaler(), GradientBoostingClassifier(n_estimators=4, max_depth=2, learning_rate=1), 2),
        (SimpleImputer(), XGBClassifier(n_estimators=4, max_depth=2, n_jobs=1), 3),
        ("passthrough", LGBMClassifier(n_estimators=4, learning_rate=1, min_child_samples=5, verbose=-1, n_jobs=1), 2),
        (StandardScaler(), LogisticRegression(), 3),
        (KBinsDiscretizer(3, strategy="uniform", encode="onehot-dense"), LogisticRegression(), 2),
        (MinMaxScaler(), GaussianNB(), 2),
    ]
    for numbers, last, classes in pairs:
        steps = make_column_transformer((OneHotEncoder(sparse_output=False), ["c"]), (numbers, ["a", "b"]))
        pipeline = make_pipeline(steps, last).fit(GRID, pd.qcut(score, classes, labels=False))
        labels = dict(zip(GRID.itertuples(index=False, name=None), map(str, pipeline.predict(GRID)), strict=True))
        yield pipeline, labels


def imported(pipeline):
    try:
        return fx.from_sklearn(pipeline, GRID.sample(30, random_state=0), BOUNDS)
    except fx.InputError as error:
        raise Refused from error


def _typed(values):
    return {name: text if name == "c" else float(text) for name, text in values.items()}


def _primes(labels, x, fixed):
    free = {name: value for name, value in x.items() if name not in fixed}
    return definitions.forcing_primes(DOMAINS, free, lambda z: labels[(*(x | z).values(),)] == labels[(*x.values(),)])


def contrasts(pipeline, labels, verify):
    """Whether the contrasts at some points are the library's, and whether any that are not were verified."""
    model, wrong = imported(pipeline), []
    for x in GRID.sample(5, random_state=1).to_dict("records"):
        answer = fx.explain(model.why(x).dual(), "all", verify=verify, progress=False)
        sets = {frozenset(row["explanation"]) for row in answer.rows}
        changed = [[labels.get((*(x | _typed(row["changes"])).values(),))] == row["prediction"] for row in answer.rows]
        true = sets == definitions.blockers([*x], _primes(labels, x, ())) and all(changed)
        wrong += [] if true and answer.prediction == [labels[(*x.values(),)]] else [answer.ok]
    return not wrong, any(wrong)


def rows(model, labels, asked, verify):
    """The same for the rows of a table."""
    table, wrong = GRID.sample(6, random_state=2), []
    result = fx.explain_table(model, table, **asked, verify=verify, progress=False)
    for row in (row for row in result.rows if "explanation" in row and row["explanation"] is not None):
        x = table.to_dict("records")[row["row"] - 1] if 0 < row["row"] <= len(table) else None
        primes = x and _primes(labels, x, asked.get("fixed", ()))
        true = x and frozenset(row["explanation"]) in primes and row["size"] == min(map(len, primes))
        true = true and _typed(row["values"]).items() <= x.items() and row["prediction"] == [labels[(*x.values(),)]]
        true = true and all(
            f"{name} = {x[name]} is fixed" in (row.get("assumes") or "") for name in asked.get("fixed", ())
        )
        wrong += [] if true else [row.get("verification") == "verified"]
    return not wrong, any(wrong)


def jobs(kind):
    if kind == "imports":
        return [partial(contrasts, *pair) for pair in fitted()]
    requests = [{}, {"fixed": ["b"]}, {"rule": True}]
    return [partial(rows, imported(pipeline), labels, asked) for pipeline, labels in fitted() for asked in requests]
