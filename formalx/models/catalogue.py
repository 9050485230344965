"""The kinds of model. A new one is a package beside this file, with a line in each list below that applies to it.

Each is named by its address, as "module:name", so that nothing is loaded before it is used.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from formalx.domains.library_input import Stated


class Reader(NamedTuple):
    """A model's file that has a reader of its own. Most are other programs'."""

    recognises: Callable[[str, bytes], bool]
    """Takes the file's name in lower case, and its bytes."""
    read: str
    """Where the function is, as "module:name". It takes the bytes, and the `Loading`."""
    takes_data: bool = False
    """Whether it has a use for what is `Stated`."""


class Loading(NamedTuple):
    """Those of `load`, for a `Reader`."""

    target: object
    encoding: str | None
    stated: Stated


class Importer(NamedTuple):
    """Estimators that `from_sklearn` takes."""

    estimators: Sequence[str]
    """The names of their classes. Each library's Booster has the library's name before it."""
    module: str
    """It has `read_estimator`, which takes the estimator, the steps before it, the `Inputs` and the `Matrix` that it
    reads, and may return None to leave them to a later importer. It also has `library_scores`, which asks the
    estimator for the scores that the imported model must have at some rows."""


class Cases(NamedTuple):
    """A kind of classifier in random campaigns."""

    format: str
    module: str
    """It has `random_model(random, width)`, which gives a stored model and an observation, and `smaller(model, x)`,
    which yields simpler pairs."""
    share: int
    """How often it is drawn, against the other kinds."""


def _is_xgboost(name: str, data: bytes) -> bool:
    """Its JSON, or the binary form that it writes by default."""
    return b"learner" in data[:40] and data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")


def _is_lightgbm(name: str, data: bytes) -> bool:
    return data[:40].removeprefix(b"\xef\xbb\xbf").split()[:1] == [b"tree"] and b"version=v" in data[:40]


_HOME = "formalx.models"
_TREES = "DecisionTree ExtraTree RandomForest ExtraTrees Bagging GradientBoosting HistGradientBoosting"
_OF_CLASSES = "AdaBoost BalancedRandomForest BalancedBagging RUSBoost"
_BAYES = "GaussianNB MultinomialNB ComplementNB BernoulliNB CategoricalNB"
_REGRESSORS = (
    "LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV Lars LarsCV LassoLars LassoLarsCV "
    "LassoLarsIC OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV BayesianRidge ARDRegression SGDRegressor "
    "HuberRegressor PassiveAggressiveRegressor QuantileRegressor TheilSenRegressor LinearSVR SVR NuSVR "
    "PoissonRegressor GammaRegressor TweedieRegressor"
)
_CLASSIFIERS = (
    "LogisticRegression LogisticRegressionCV LinearSVC SVC NuSVC SGDClassifier RidgeClassifier RidgeClassifierCV "
    "Perceptron PassiveAggressiveClassifier LinearDiscriminantAnalysis"
)
LINEAR = _CLASSIFIERS.split()


def _both(names: str) -> list[str]:
    return [name + kind for name in names.split() for kind in ("Classifier", "Regressor")]


FORMATS = {
    "formalx/additive": f"{_HOME}.additive.model:FORMAT",
    "formalx/voting": f"{_HOME}.boolean.voting:FORMAT",
    "formalx/ncc": f"{_HOME}.credal.model:FORMAT",
    "formalx/network": f"{_HOME}.networks.model:FORMAT",
    "formalx/trees": f"{_HOME}.trees.model:FORMAT",
}

READERS = [
    Reader(lambda name, data: name.endswith((".bif", ".bif.gz")), f"{_HOME}.networks.bif:read_file"),
    Reader(lambda name, data: data.startswith(b'{"format": "formalx/trees"'), f"{_HOME}.trees.model:read_file"),
    Reader(_is_xgboost, f"{_HOME}.trees.xgboost:read_file", takes_data=True),
    Reader(_is_lightgbm, f"{_HOME}.trees.lightgbm:read_file", takes_data=True),
]

IMPORTERS = [
    Importer(["CategoricalNB", "BernoulliNB"], f"{_HOME}.credal.importing"),
    Importer(f"{_CLASSIFIERS} {_BAYES} {_REGRESSORS} OneVsRestClassifier".split(), f"{_HOME}.additive.scikit"),
    Importer([*_both(_TREES), *(f"{name}Classifier" for name in _OF_CLASSES.split())], f"{_HOME}.trees.scikit"),
    Importer([*_both("XGB XGBRF"), "xgboost.Booster"], f"{_HOME}.trees.xgboost"),
    Importer([*_both("LGBM"), "lightgbm.Booster"], f"{_HOME}.trees.lightgbm"),
]

STRUCTURES = {"tan": f"{_HOME}.networks.tan:fitted"}
"""What `fit` makes, besides a naive model."""

CASES = [
    Cases("formalx/additive", f"{_HOME}.additive.cases", 2),
    Cases("formalx/ncc", f"{_HOME}.credal.cases", 4),
    Cases("formalx/network", f"{_HOME}.networks.cases", 2),
    Cases("formalx/trees", f"{_HOME}.trees.cases", 2),
]
