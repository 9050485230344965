"""Values of wide games. Shapley values of trees are set against shap's, where that is installed."""

import random
from functools import partial
from importlib.util import find_spec

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

import formalx as fx
from tests.benchmarks.timing import header, in_turns, row, timed

PATIENCE, ROWS = 10, 20


def milliseconds(seconds):
    return f"{1000 * seconds:,.2f} ms"


def random_game(players, terms, degree):
    draw, names = random.Random(0), [f"p{number}" for number in range(players)]
    sets = (frozenset(draw.sample(names, draw.randint(1, degree))) for _ in range(terms))
    return fx.Game.from_mobius(names, {members: draw.randint(-50, 100) for members in sets})


def sigma(game):
    """The time; or, when time ran out, how many players' values were settled, and the widest gap between bounds."""
    try:
        return milliseconds(timed(lambda: fx.sufficient_value(game, "shapley", timeout=PATIENCE))[0])
    except fx.Timeout as late:
        gaps = [float(late.bound[player] - late.best[player]) for player in game.players]
        return f"{gaps.count(0)} of {len(gaps)} features in {PATIENCE} s, the others within {max(gaps):.2g}"


def shapley_of(model, rows, baseline):
    return [fx.shapley(model.score_game(x, baseline)) for x in rows]


def round_thresholds_down(estimator):
    """shap rounds a scikit-learn threshold to the nearest float32, which can send a row to the other side. Rounding it
    down first changes no prediction."""
    for tree in getattr(estimator, "estimators_", ()):
        exact, single = tree.tree_.threshold, tree.tree_.threshold.astype("float32")
        exact[:] = np.where(single > exact, np.nextafter(single, np.float32(-np.inf)), single)


def against_shap(estimator, model, rows, baseline):
    """Our time for a row, shap's, their ratio, shap's set-up and the largest gap. Both take one row at a time."""
    ours = partial(shapley_of, model, rows, baseline)
    if not find_spec("shap"):
        return milliseconds(timed(ours, 15)[0] / len(rows)), "", "", "", ""
    import shap

    round_thresholds_down(estimator)
    set_up, explainer = timed(
        partial(shap.TreeExplainer, estimator, baseline, feature_perturbation="interventional"), 3
    )

    def theirs():
        return [explainer.shap_values(x[None], check_additivity=False)[0] for x in rows]

    expected = np.array([own[:, 1] if own.ndim > 1 else own for own in theirs()])
    gap = np.abs(np.array([[*map(float, own.values())] for own in ours()]) - expected).max()
    assert gap < 1e-6
    own, peer = (seconds / len(rows) for seconds in in_turns([ours, theirs], 15))
    return milliseconds(own), milliseconds(peer), f"{own / peer:.2f}", milliseconds(set_up), f"{gap:.0e}"


def run():
    for engine in "branch", "milp":  # Loading these is not timed.
        fx.sufficient_value(random_game(20, 50, 3), "shapley", engine=engine)
    header("Players", "Terms drawn", "Players in a term, at most", "Sigma over Shapley")
    for players, terms in (200, 3_000), (2_000, 30_000):
        for degree in 2, 4:
            row(f"{players:,}", f"{terms:,}", degree, sigma(random_game(players, terms, degree)))

    print()
    cancer, wide = load_breast_cancer(return_X_y=True), make_classification(1000, 100, n_informative=12, random_state=1)
    compared = "Shapley values", "shap", "Ratio", "shap's set-up", "Largest gap"
    header("Model", "Features", "Baseline rows", *compared, "Sigma over Shapley")
    for (X, y), sizes in (cancer, [20, 100]), (wide, [20]):
        X = X.astype("float32")
        for name, estimator in {
            "XGBoost": XGBClassifier(n_jobs=1),
            "LightGBM": LGBMClassifier(verbose=-1, n_jobs=1),
            "forest": RandomForestClassifier(random_state=0),
        }.items():
            model = fx.from_sklearn(estimator.fit(X, y), X)
            for size in sizes:
                baseline = X[100 : 100 + size]
                figures = against_shap(estimator, model, X[:ROWS], baseline)
                row(name, X.shape[1], size, *figures, sigma(model.score_game(X[0], baseline)))
