"""What it costs to import a model, and to compare it with its library."""

import tempfile
from functools import partial
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import formalx as fx
from tests.benchmarks.timing import header, in_fresh_process, row, timed
from tests.benchmarks.trees import shown
from tests.support import SHARED

KINDS = {
    "logistic": partial(LogisticRegression, max_iter=1000),
    "XGBoost": partial(XGBClassifier, n_jobs=1),
    "LightGBM": partial(LGBMClassifier, n_jobs=1, verbose=-1),
    "forest": partial(RandomForestClassifier, random_state=0),
}


def tables():
    for name, path in ("credit-g", "uci/credit-g.csv"), ("Adult", "census/adult.csv"):
        frame = pd.read_csv(SHARED / path)
        yield name, frame.iloc[:, :-1], pd.factorize(frame.iloc[:, -1])[0]
    yield "digits", *load_digits(return_X_y=True, as_frame=True)


def pipeline(last):
    numbers = StandardScaler(), make_column_selector(dtype_include="number")
    return make_pipeline(make_column_transformer(numbers, remainder=OneHotEncoder(handle_unknown="ignore")), last)


def large():
    """The peak of an import includes the library's own model."""
    header("Forest", "Nodes", "The library's `predict` on 10,000 rows", "Import", "Peak", "Load and one prime", "Peak")
    for name, size, classes in ("100,000 rows", 100_000, 2), ("50 classes", 10_000, 50):
        x, y = make_classification(
            size, n_informative=12, n_classes=classes, n_clusters_per_class=1, flip_y=0.1, random_state=0
        )
        forest = KINDS["forest"]().fit(x := x.astype(np.float32), y)
        with tempfile.TemporaryDirectory() as folder:
            joblib.dump((forest, x), trained := f"{folder}/forest.joblib")
            fx.from_sklearn(forest, x).save(saved := f"{folder}/forest.json")
            imported = in_fresh_process(
                f"import joblib\nforest, x = joblib.load({trained!r})", "bool(fx.from_sklearn(forest, x))"
            )
            loaded = in_fresh_process("", f"len(next(fx.primes(fx.load({saved!r}).why({x[0].tolist()}))))")
        nodes, predict = sum(tree.tree_.node_count for tree in forest), timed(partial(forest.predict, x[:10_000]), 3)[0]
        costs = (cell for seconds, peak, _ in (imported, loaded) for cell in (shown(seconds), f"{peak:,} MB"))
        row(name, f"{nodes:,}", shown(predict), *costs)


def run():
    usual()
    print()
    large()


def usual():
    header("Model", "Import", "Of that, the check", "The check over `predict` on 10,000 rows")
    for name, x, y in tables():
        for kind, make in KINDS.items():
            estimator = pipeline(make()).fit(x, y)
            whole = timed(partial(fx.from_sklearn, estimator, x), 2)[0]
            with patch("formalx.formats.fidelity.check"):
                check = whole - timed(partial(fx.from_sklearn, estimator, x), 2)[0]
            predict = timed(partial(estimator.predict, x.iloc[np.arange(10_000) % len(x)]), 3)[0]
            row(f"{name} {kind}", shown(whole), shown(check), f"{check / predict:.0f}x")
