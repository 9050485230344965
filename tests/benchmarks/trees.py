"""Explanations of tree ensembles, against deletion with CP-SAT, and against PyXAI where it is installed."""

import math
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from statistics import geometric_mean, median

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from ortools.sat.python import cp_model
from sklearn import datasets, ensemble
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

import formalx as fx
from tests.benchmarks.timing import header, in_turns, row, timed
from tests.support import SHARED


def data(name):
    if name == "credit-g":
        table = pd.read_csv(SHARED / "uci" / "credit-g.csv")
        x, y = table.drop(columns="class"), table["class"] == "good"
        x = x.apply(lambda column: column if column.dtype.kind in "if" else column.astype("category").cat.codes)
    elif name == "100 features":
        x, y = datasets.make_classification(2000, 100, n_informative=15, random_state=0)
    elif name == "40,000 rows":
        x, y = datasets.make_classification(40_000, 14, n_informative=8, weights=[0.76], flip_y=0.1, random_state=0)
        x = x.round(1)
    else:
        x, y = getattr(datasets, f"load_{name.replace('-', '_')}")(return_X_y=True)
    return train_test_split(np.asarray(x, dtype=np.float32), np.asarray(y, dtype=int), test_size=0.25, random_state=0)


MAKERS = {
    "XGB4": partial(XGBClassifier, n_estimators=50, max_depth=4),
    "RF6": partial(ensemble.RandomForestClassifier, max_depth=6, random_state=0),
    "XGBoost": XGBClassifier,
    "LightGBM": partial(LGBMClassifier, verbose=-1),
    "forest": partial(ensemble.RandomForestClassifier, random_state=0),
    "forest of 500": partial(ensemble.RandomForestClassifier, 500, random_state=0),
    "extra trees": partial(ensemble.ExtraTreesClassifier, random_state=0),
    "hist": partial(ensemble.HistGradientBoostingClassifier, random_state=0),
}


def trained(name, kind):
    train, test, labels, _ = data(name)
    estimator = MAKERS[kind]().fit(train, labels)
    return estimator, fx.from_sklearn(estimator, test), test


def deletion(stored, x, winner):
    """One prime of a model over numbers, by one call of CP-SAT for each feature, on a MILP over the leaves."""
    model, features = cp_model.CpModel(), stored["features"]
    below = [[model.new_bool_var("") for _ in feature["cuts"]] for feature in features]
    for flags in below:
        for one, following in pairwise(flags):
            model.add_implication(one, following)
    scores = [[round(base * 1e6)] for base in stored["base"]]
    for tree in stored["trees"]:
        under = {}
        for place, node in reversed([*enumerate(tree["nodes"])]):
            if isinstance(node[-1], list):
                test, under[place] = below[node[0]][node[3][1] - 1], under[node[1]] + under[node[2]]
                model.add(sum(under[node[1]]) <= test)
                model.add(sum(under[node[2]]) <= 1 - test)
            else:
                under[place] = [model.new_bool_var("")]
                for k, value in enumerate(node, tree["class"]):
                    scores[k].append(round(value * 1e6) * under[place][0])
        model.add_exactly_one(under[0])
    rivals = {k: model.new_bool_var("") for k in range(len(scores)) if k != winner}
    model.add_bool_or(rivals.values())
    for k, chosen in rivals.items():
        model.add(sum(scores[k]) >= sum(scores[winner]) + (k > winner)).only_enforce_if(chosen)
    prime, solver = {*range(len(x))}, cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.linearization_level = 1, 2
    for feature in range(len(x)):
        trial = model.clone()
        for i in prime - {feature}:
            trial.add_bool_and(f if x[i] <= cut else ~f for f, cut in zip(below[i], features[i]["cuts"], strict=True))
        if solver.solve(trial) == cp_model.INFEASIBLE:
            prime.remove(feature)
    return prime


def pyxai(estimator, rows):
    """For boosting it has no prime, only a sufficient set."""
    from pyxai import Explaining, Learning, Tools

    Tools.set_verbose(0)
    boosted = isinstance(estimator, XGBClassifier)
    _, model = Learning.ModelIO.import_models(estimator, instances_type="tabular")
    model.learner_information.feature_names = [*(f"x{i}" for i in range(rows.shape[1])), "class"]
    explainer = Explaining.initialize(model)

    def reason(x):
        explainer.set_instance(x)
        return explainer.tree_specific_reason() if boosted else explainer.sufficient_reason()

    return median(timed(partial(reason, x))[0] for x in rows)


def one(model, x):
    return next(fx.primes(model.why(x), timeout=20))


def smallest(model, x):
    return fx.smallest(model.why(x), timeout=5)


def times(query, model, rows, budget=math.inf):
    """The seconds for each row, until the budget is spent. One that runs out of time takes for ever."""
    found = []
    one(model, rows[-1])
    for x in rows:
        seconds = math.inf
        with suppress(fx.Timeout):
            seconds = timed(partial(query, model, x))[0]
        found.append(seconds)
        if (budget := budget - min(seconds, 5)) < 0:
            break
    return found


def shown(seconds):
    return "out of time" if seconds == math.inf else f"{1000 * seconds:.3g} ms" if seconds < 1 else f"{seconds:.1f} s"


def against_baselines():
    header("Model", "One prime: median", "Deletion with CP-SAT", "Ratio", "PyXAI")
    for name, kind, count in [("breast-cancer", "XGB4", 9), *((n, "RF6", 3) for n in ("breast-cancer", "credit-g"))]:
        estimator, model, rows = trained(name, kind)
        ours, theirs = median(times(one, model, rows[:50])), []
        for x in rows[:count]:
            seconds, prime = timed(partial(deletion, model.stored(), x.tolist(), int(estimator.predict([x])[0])))
            assert model.why(x).wins(f"x{i}" for i in prime)
            theirs.append(seconds)
        same = median(min(times(one, model, [x] * 3)) for x in rows[:count])
        peer = shown(pyxai(estimator, rows[:count])) if find_spec("pyxai") else "not installed"
        row(f"{name} {kind}", shown(ours), shown(median(theirs)), f"{median(theirs) / same:,.0f}x", peer)


def adult(kind):
    table = pd.read_csv(SHARED / "census" / "adult.csv")
    x, y = table.iloc[:, :-1], pd.factorize(table.iloc[:, -1])[0]
    steps = make_column_transformer(
        ("passthrough", make_column_selector(dtype_include="number")), remainder=OneHotEncoder(sparse_output=False)
    )
    estimator = make_pipeline(steps, MAKERS[kind]()).fit(x, y)
    return estimator, fx.from_sklearn(estimator, x), x


def reach():
    header("Model", "P", "One prime", "Over P", "In a table, over P", "A smallest, within 5 s", "Over P")
    kinds = {
        "breast-cancer": ["XGB4", "RF6", "forest of 500", "extra trees", "hist"],
        "credit-g": ["XGBoost", "LightGBM", "forest"],
        "digits": ["LightGBM", "forest"],
        "100 features": ["XGBoost", "forest"],
        "40,000 rows": ["XGBoost", "forest"],
        "Adult": ["XGBoost", "forest"],
    }
    for name, kind in ((key, own) for key, listed in kinds.items() for own in listed):
        estimator, model, table = adult(kind) if name == "Adult" else trained(name, kind)
        many = table.take(np.arange(10_000) % len(table), axis=0)
        rows = table[:10].to_dict("records") if name == "Adult" else table[:10]
        some = pd.DataFrame(table[:100]).set_axis([*model.features], axis=1)
        works = partial(estimator.predict, many), partial(fx.explain_rows, model, some, smallest=False)
        with threadpool_limits(1):
            predict, in_table, *singly = in_turns([*works, *(partial(one, model, x) for x in rows)], 5)
        # The first search for a smallest also loads its code.
        each, least = geometric_mean(singly), min(median(times(smallest, model, rows[:5], 11)) for _ in range(2))
        ratios = (f"{seconds / predict:.2g}" if seconds < math.inf else "" for seconds in (each, least))
        times_of_one = shown(each), next(ratios), f"{in_table / len(some) / predict:.2g}"
        row(f"{name} {kind}", shown(predict), *times_of_one, shown(least), next(ratios))


def threads():
    _, model, table = trained("40,000 rows", "forest")
    rows = pd.DataFrame(table[:256], columns=model.features)
    alone, both = (timed(partial(fx.explain_rows, model, rows, smallest=False, n_jobs=n), 2)[0] for n in (1, 2))
    print(f"Two threads explain 256 rows of the 40,000-row forest {alone / both:.1f} times as fast as one.")


def certificates():
    header("Model", "The first row, with reading the model", "Each further row: median", "Worst")
    for name, kind in ("Adult", "forest"), ("breast-cancer", "forest of 500"), ("digits", "forest"):
        _, model, table = adult(kind) if name == "Adult" else trained(name, kind)
        rows = table[:20].to_dict("records") if name == "Adult" else table[:6]
        first, *others = (timed(partial(fx.certify, model.why(x), "one", timeout=60))[0] for x in rows)
        row(f"{name} {kind}", shown(first), shown(median(others)), shown(max(others)))


def run():
    for part in against_baselines, reach, threads, certificates:
        part()
        print()
