"""An import is compared with its library, with or without data. So a fault in reading it is refused."""

import math
from copy import deepcopy
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, naive_bayes, tree
from sklearn import preprocessing as pre
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import formalx as fx
from formalx.classifiers.tracing import operations, steps
from formalx.models.additive import scikit as additive
from formalx.models.credal import importing
from formalx.models.trees import lightgbm, scikit, splitting, xgboost
from tests.imported.models import ADDITIVE, NUMBERS, TREES, fitted, lgbm, loans, xgb

BOUNDS = dict.fromkeys(NUMBERS, (0, 70))


def without_data(name, classes=2):
    estimator, data = fitted(name, classes)
    if "xgboost categories" in name:  # XGBoost 2 does not store them
        return fx.from_sklearn(estimator, data.head(1))
    bounds = {f"x{place}": (0, 70) for place in range(3)} if isinstance(data, np.ndarray) else BOUNDS
    return fx.from_sklearn(
        estimator,
        bounds=dict([*bounds.items()][: 2 + (name != "dropped")]) if name in ADDITIVE and name != "ridge" else None,
    )


@pytest.mark.parametrize("name", [name for name in [*TREES, *ADDITIVE] if name != "ridge"])
def test_a_right_reading_passes_without_data(name):
    estimator, data = fitted(name, 3)
    rows = (pd.DataFrame(data).set_axis((model := without_data(name, 3)).features, axis=1)).to_dict("records")
    if "float32" not in name:
        assert [min(model.predict(x)) for x in rows[:30]] == [*map(str, estimator.predict(data[:30]))]


def plant(monkeypatch, module, name, change):
    """The function's result is changed, as if it had misread the library."""
    right = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given, **named: change(right(*given, **named)))


def misread_trees(monkeypatch, change):
    """`change` takes the list of trees as they were read, and gives the list that is used."""
    for module in scikit, xgboost, lightgbm:
        monkeypatch.setattr(
            module, "ensemble", lambda *given: splitting.ensemble(*given[:3], change(given[3]), *given[4:])
        )


def with_one_leaf_off(trees, which):
    leaves = [(k, node) for k, one in enumerate(trees) for node, left in enumerate(one.left) if left < 0]
    k, node = leaves[which * 7919 % len(leaves)]
    values = np.array(trees[k].leaves)
    values[node, -1] += 0.001
    return [*trees[:k], trees[k]._replace(leaves=values), *trees[k + 1 :]]


@pytest.mark.parametrize("name", [name for name in TREES if "dart" not in name])
def test_any_one_leaf_that_differs_is_refused(name, monkeypatch):
    for which in range(3):
        misread_trees(monkeypatch, lambda trees, which=which: with_one_leaf_off(trees, which))
        with pytest.raises(fx.InputError, match=r"the import is refused: at .* the library's score"):
            without_data(name)


def test_so_is_the_deepest_leaf_of_a_large_forest():
    """Random points would not meet it, and the rows of the data are classified as before."""
    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 12))
    forest = ensemble.RandomForestClassifier(20, random_state=0).fit(x, random.random(3000) < 0.5)
    other = deepcopy(forest)
    nodes = other.estimators_[7].tree_
    nodes.value[nodes.compute_node_depths().argmax()] = [0.4, 0.6]
    forest.predict_proba = other.predict_proba
    with pytest.raises(fx.InputError, match="the library's score"):
        fx.from_sklearn(forest)


def each(change):
    return lambda trees: [one._replace(**change(one)) for one in trees]


TREE_FAULTS = {
    "thresholds a hair low": each(
        lambda t: {
            "threshold": [
                math.nextafter(np.float32(v).item() if abs(v) < 1e38 else v, -math.inf) - abs(v) * 2e-7
                for v in t.threshold
            ]
        }
    ),
    "gaps go the other way": each(lambda t: {"gaps_left": [not side for side in t.gaps_left]}),
    "children swapped": each(
        lambda t: {
            "left": [r if k >= 0 else k for k, r in zip(t.left, [*t.right, *t.left], strict=False)],
            "right": t.left,
        }
    ),
    "the last tree is lost": lambda trees: trees[:-1],
    "categories go the other way": each(
        lambda t: {"listed": {n: (own, not left) for n, (own, left) in t.listed.items()}}
    ),
    "categories are read as thresholds": each(lambda t: {"listed": {}}),
}


@pytest.mark.parametrize("fault", TREE_FAULTS)
@pytest.mark.parametrize("name", ["hist categories", "xgboost categories", "lightgbm categories"])
def test_a_fault_in_reading_trees_is_refused(name, fault, monkeypatch):
    misread_trees(monkeypatch, TREE_FAULTS[fault])
    with pytest.raises(fx.InputError, match="the import is refused"):
        without_data(name, classes=4)


def shifted(read):
    scoring, outputs = read
    return scoring._replace(base=[scoring.base[0] + 0.3, *scoring.base[1:]]), outputs


def first_weight_off(scores):
    return scores._replace(weights=scores.weights + np.eye(*scores.weights.shape)[::-1] * 1e-5)


OTHER_FAULTS = [
    ("xgboost", xgboost, "_scoring", shifted),
    ("lightgbm", lightgbm, "_scoring", shifted),
    ("xgboost dart", xgboost, "dart_weights", lambda weights: None),
    ("scaled", operations, "last_below", lambda cuts: np.nextafter(cuts, math.inf)),
    ("binned", steps, "Rank", lambda rank: operations.Rank(np.nextafter(rank.below, math.inf))),
    ("imputed", steps, "Fill", lambda fill: operations.Fill(fill.mark, 0.0)),
    ("mixed", steps, "Fill", lambda fill: operations.Fill(fill.mark, fill.by + 1e-3)),
    ("mixed", steps, "Encode", lambda code: operations.Encode(code.categories, code.codes, 1.0)),
    ("complement", steps, "Encode", lambda code: operations.Encode(code.categories[::-1], code.codes, code.unknown)),
    ("logistic", additive, "_scores", first_weight_off),
    ("gaussian", additive, "_scores", lambda scores: scores._replace(variances=scores.variances * 1.001)),
    ("log linear", additive, "Curve", lambda curve: curve._replace(shift=curve.shift * Fraction(1.0001))),
    ("quantiles", operations, "last_below", lambda cuts: cuts + 1e-9),
    ("imputed zeros", steps, "Admit", lambda admit: operations.Admit(text=True)),
    ("xgboost sparse", xgboost, "_Use", lambda use: use._replace(sparse=False)),
    ("xgboost missing=0", xgboost, "_Use", lambda use: use._replace(missing=None)),
]


@pytest.mark.parametrize(("name", "module", "function", "change"), OTHER_FAULTS)
def test_a_fault_in_reading_steps_or_scores_is_refused(name, module, function, change, monkeypatch):
    plant(monkeypatch, module, function, change)
    with pytest.raises(fx.InputError, match="the import is refused"):
        without_data(name)


def test_a_wrong_rule_for_ties_is_refused(monkeypatch):
    monkeypatch.setattr(scikit, "ensemble", lambda *given: splitting.ensemble(*given[:5], "last"))
    with pytest.raises(fx.InputError, match="the library predicts"):
        without_data("forest of votes")


def test_a_fault_in_reading_naive_bayes_is_refused(monkeypatch):
    x, y = loans(2, "text")
    pipeline = make_pipeline(pre.OrdinalEncoder(), naive_bayes.CategoricalNB()).fit(x[["home"]], y)
    plant(monkeypatch, importing, "_encoded", lambda codes: [own[::-1] for own in codes])
    with pytest.raises(fx.InputError, match="the import is refused: at home = "):
        fx.from_sklearn(pipeline)


def test_a_column_that_is_dropped_is_still_read_up_to_there():
    x, y = loans(2, "text")
    x["home"] = np.resize(["own", "rent"], len(x))
    steps = make_column_transformer((pre.OneHotEncoder(), ["home"]), remainder="passthrough"), SelectKBest(k=2)
    model = fx.from_sklearn(make_pipeline(*steps, tree.DecisionTreeClassifier(max_depth=2)).fit(x, y))
    assert "home" in fx.null_players(model.why(x.iloc[0]))
    with pytest.raises(fx.InputError, match="unknown value of home"):
        model.predict({**x.iloc[0], "home": "tent"})


def test_what_only_the_library_does_is_refused():
    x = pd.DataFrame({"k": np.arange(300) % 5, "v": [0, np.nan, 1.0] * 100})
    hot = make_column_transformer((pre.OneHotEncoder(), ["k"]), remainder="passthrough", sparse_threshold=1)
    stored_zeros = make_pipeline(hot, SimpleImputer(strategy="constant", fill_value=0), xgb()).fit(x, x["v"].isna() * 1)
    with pytest.raises(fx.InputError, match=r"refused: at k = ., v = \?"):
        fx.from_sklearn(stored_zeros)
    with pytest.raises(fx.InputError, match="pred_early_stop"):
        fx.from_sklearn(lgbm(pred_early_stop=True).fit(*loans(2, "")))


@pytest.mark.skipif(
    "categorical_features" not in tree.DecisionTreeClassifier().get_params(), reason="needs scikit-learn 1.10"
)
@pytest.mark.parametrize(
    "kind",
    [
        tree.DecisionTreeClassifier,
        tree.ExtraTreeClassifier,
        ensemble.RandomForestClassifier,
        ensemble.ExtraTreesClassifier,
    ],
)
def test_scikit_learns_splits_on_categories(kind):
    random = np.random.default_rng(0)
    x = pd.DataFrame({"a": random.normal(size=900), "shop": random.integers(1, 40, 900)})
    x["town"] = random.choice(["Lund", "Kiruna", "Visby"], 900)
    y = (x["a"] + 2 * (x["shop"] % 2) - (x["town"] == "Lund") > 0.5) * 1
    estimator = kind(categorical_features=["shop", "town"], random_state=0).fit(x[:200], y[:200])
    model = fx.from_sklearn(estimator)
    assert [row["prediction"] for row in fx.predict_table(model, x).rows] == [[str(k)] for k in estimator.predict(x)]
    shops = pd.DataFrame({"shop": [1, 2, 3, 4] * 5})
    parity = kind(categorical_features=["shop"], random_state=0).fit(shops, shops["shop"] % 2)
    assert fx.smallest(fx.from_sklearn(parity).why({"shop": 1})) == {"shop"}


def test_a_near_tie_in_the_data_gets_a_note():
    """In floats, 0.1 + 0.2 - 0.30000000000000004 is 0. Exactly, the same three doubles give less."""
    rows = pd.DataFrame({"a": [0.0, -0.1], "b": [1.0, -0.2]})
    estimator = linear_model.LogisticRegression().fit(rows, ["no", "yes"])
    estimator.coef_, estimator.intercept_ = np.array([[1.0, 1.0]]), np.array([0.30000000000000004])
    with pytest.warns(fx.DataWarning, match="near tie in row 2"):
        assert fx.from_sklearn(estimator, rows).predict(rows.iloc[1]) == {"yes"}


@pytest.mark.parametrize("kind", ["float64", "float32"])
def test_a_gaussian_far_from_zero_is_checked_as_closely_as_any(kind, monkeypatch):
    """Multiplied out, its parabolas have huge parts that cancel. So has one class, in which a column is constant."""
    x, y = loans(3, "")
    x = x.assign(age=x["age"] + 20_000, debts=x["debts"] * (y > 0)).astype(kind)
    bayes = GaussianNB().fit(x, y)
    fx.from_sklearn(bayes, x)
    right, shift = additive._scores, [0, 0, 1e-6 if kind == "float64" else 0.1]
    monkeypatch.setattr(additive, "_scores", lambda *given: (own := right(*given))._replace(base=own.base + shift))
    with pytest.raises(fx.InputError, match="the import is refused"):
        fx.from_sklearn(bayes, x)
