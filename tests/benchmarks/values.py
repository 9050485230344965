"""Values of wide games. Shapley values of trees are set against shap's, where that is installed."""

import random
from functools import partial
from importlib.util import find_spec

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

import formalx as fx
from tests.benchmarks.timing import header, row, timed

PATIENCE = 10


def milliseconds(seconds):
    return f"{1000 * seconds:,.1f} ms"


def random_game(players, terms, degree):
    draw, names = random.Random(0), [f"p{number}" for number in range(players)]
    sets = (frozenset(draw.sample(names, draw.randint(1, degree))) for _ in range(terms))
    return fx.Game.from_mobius(names, {members: draw.randint(-50, 100) for members in sets})


def sigma(game):
    """The time, or how many players' values were settled when time ran out."""
    try:
        return milliseconds(timed(lambda: fx.sufficient_value(game, "shapley", timeout=PATIENCE))[0])
    except fx.Timeout as late:
        settled = sum(late.best[player] == late.bound[player] for player in game.players)
        return f"{settled} of {len(game.players)} features in {PATIENCE} s"


def shapley_of(model, x, baseline):
    return fx.shapley(model.score_game(x, baseline))


def against_shap(estimator, x, baseline, values):
    import shap

    setting_up, explainer = timed(
        lambda: shap.TreeExplainer(estimator, baseline, feature_perturbation="interventional"), 2
    )
    seconds, (theirs,) = timed(lambda: explainer.shap_values(x[None], check_additivity=False), 5)
    gap = np.abs(np.array([*map(float, values.values())]) - (theirs[:, 1] if theirs.ndim > 1 else theirs)).max()
    assert gap < 1e-4
    return milliseconds(seconds), milliseconds(setting_up), f"{gap:.0e}"


def run():
    fx.sufficient_value(random_game(20, 50, 3), "shapley", engine="milp")  # Loading the solver is not timed.
    header("Players", "Terms drawn", "Players in a term, at most", "Sigma over Shapley")
    for players, terms in (200, 3_000), (2_000, 30_000):
        for degree in 2, 4:
            row(f"{players:,}", f"{terms:,}", degree, sigma(random_game(players, terms, degree)))

    print()
    X, y = load_breast_cancer(return_X_y=True)
    X = X.astype("float32")
    header("Model", "Shapley values", "shap", "shap's set-up", "Largest gap", "Sigma over Shapley")
    for name, estimator in {
        "XGBoost": XGBClassifier(n_jobs=1),
        "LightGBM": LGBMClassifier(verbose=-1, n_jobs=1),
        "forest": RandomForestClassifier(random_state=0),
    }.items():
        model, x, baseline = fx.from_sklearn(estimator.fit(X, y), X), X[0], X[100:120]
        seconds, values = timed(partial(shapley_of, model, x, baseline), 5)
        peer = against_shap(estimator, x, baseline, values) if find_spec("shap") else ["not installed"] * 3
        row(name, milliseconds(seconds), *peer, sigma(model.score_game(x, baseline)))
