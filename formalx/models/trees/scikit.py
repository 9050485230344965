"""scikit-learn's trees, forests, bagging, gradient boosting and AdaBoost."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_regressor
from sklearn.utils import get_tags

from formalx.classifiers.deciding import EXP, LOGISTIC, Link, Outputs
from formalx.classifiers.tracing.inputs import Inputs
from formalx.classifiers.tracing.operations import Admit, Arithmetic, Trace
from formalx.classifiers.tracing.steps import Matrix, flattened, kind_of, through
from formalx.errors import InputError
from formalx.games.masks import members
from formalx.models.trees.model import Ensemble
from formalx.models.trees.splitting import Grown, ensemble
from formalx.models.trees.sums import Scoring

_SINGLE = float(np.nextafter(2.0**128 - 2.0**103, 0))
"""The greatest double that is finite as a float32."""


_NUMERIC, _BITSET, _HASHED = 0, 1, 2
"""The kinds of split, from scikit-learn 1.10."""


def _mixed(numbers: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Chris Wellons' hash lowbias32, whose last bit sends each category left or right in an extra tree."""
    for shift, factor in (16, 0x7FEB352D), (15, 0x846CA68B), (16, 1):
        numbers = (numbers ^ numbers >> shift) * np.uint32(factor)
    return numbers


def _bits(words: NDArray[np.uint32]) -> list[int]:
    return members(int.from_bytes(words.astype("<u4").tobytes(), "little"))


def _category_splits(tree: Any) -> dict[int, tuple[Collection[int], bool]]:
    """For each split on categories, the codes that go left."""
    if not hasattr(tree, "split_kind"):
        return {}
    kinds, words, listed = tree.split_kind, tree._left_cat_bitset, dict[int, tuple[Collection[int], bool]]()
    for node in np.flatnonzero(kinds > _NUMERIC).tolist():
        if kinds[node] == _BITSET:
            listed[node] = _bits(words[node]), True
        elif kinds[node] == _HASHED:
            codes = np.arange(tree._n_categories[tree.feature[node]], dtype=np.uint32)
            listed[node] = np.flatnonzero(_mixed(codes ^ words[node, 0]) & 1).tolist(), True
        else:
            raise InputError(f"this scikit-learn has a kind of split that formalx does not know: {kinds[node]}")
    return listed


def _grown(estimator: Any, leaves: NDArray[Any], first: int = 0) -> Grown:
    tree = estimator.tree_
    parts = tree.children_left, tree.children_right, tree.feature, tree.threshold, tree.missing_go_to_left
    return Grown(first, *parts, leaves, _category_splits(tree))


def _recoded(estimator: Any, columns: Sequence[Trace], encoder: str) -> dict[int, Trace]:
    """By their places, the columns of categories as the estimator's own encoder leaves them."""
    if getattr(estimator, "is_categorical_", None) is None:
        return {}
    places = np.flatnonzero(estimator.is_categorical_).tolist()
    step = estimator._preprocessor.named_transformers_[encoder]
    return dict(zip(places, through(step, Matrix([columns[j] for j in places])).columns, strict=True))


def _member(ensemble: Any, member: Any) -> Any:
    """A tree of AdaBoost or of bagging. imbalanced-learn puts a sampler before it."""
    *steps, tree = flattened(member)
    if steps or not kind_of(tree).startswith(("DecisionTree", "ExtraTreeC", "ExtraTreeR")):
        over = "a pipeline" if steps else f"a {type(tree).__name__}"
        raise InputError(f"from_sklearn takes a {type(ensemble).__name__} over single trees only, not over {over}")
    if getattr(tree, "is_categorical_", None) is not None:
        raise InputError(f"from_sklearn cannot import a {type(ensemble).__name__} over trees with categorical_features")
    return tree


def _adaboost(boosting: Any) -> tuple[list[Grown], Scoring, Outputs]:
    trees, count = [], len(boosting.classes_)
    for member, weight in zip(boosting.estimators_, boosting.estimator_weights_, strict=False):
        tree = _member(boosting, member)
        votes = tree.classes_[tree.tree_.value[:, 0].argmax(axis=1), None] == boosting.classes_
        trees.append(_grown(tree, np.where(votes, weight, -1 / (count - 1) * weight)))
    link = Link([["times", 2.0], *LOGISTIC], own=lambda scores: boosting._compute_proba_from_decision(2 * scores, 2))
    scoring = Scoring([0.0] * count, divisor=float(boosting.estimator_weights_.sum()))
    return trees, scoring, Outputs([*boosting.classes_], link, margin=2.0)


def _averaged(forest: Any, of_first: bool) -> tuple[list[Grown], Scoring, Outputs]:
    """A forest averages probabilities, and does not count votes. Each class's is a sum of its own."""
    classes, trees = None if is_regressor(forest) else [*forest.classes_], []
    subsets = getattr(forest, "estimators_features_", None)
    for place, tree in enumerate(getattr(forest, "estimators_", [forest])):
        tree = tree if subsets is None else _member(forest, tree)
        grown = _grown(tree, tree.tree_.value[:, 0], first=int(classes is None))
        if subsets is not None:  # a bagged tree sees some of the columns, and perhaps only some of the classes
            grown = grown._replace(column=subsets[place].take(grown.column, mode="clip"))
            grown = grown._replace(leaves=grown.leaves @ np.eye(len(classes))[tree.classes_]) if classes else grown
        trees.append(grown)
    scoring = Scoring([0.0] * (len(classes) if classes else 2), divisor=float(len(trees)))
    if of_first:  # the score is minus the first class's probability
        link = Link([["plus", 1.0]], own=lambda scores: np.stack([-scores, 1 + scores], axis=1), span=(-1, 0))
        return trees, scoring, Outputs(classes, link, weights=(-1, 0))
    return trees, scoring, Outputs(classes, Link(span=(0, 1)) if classes else Link())


def _boosted(boosting: Any, base: list[float]) -> tuple[Scoring, Outputs]:
    """With two classes there is one score, which is the second's."""
    loss = boosting._loss
    if is_regressor(boosting):
        steps = EXP if type(loss.link).__name__ == "LogLink" else []
        return Scoring([0.0, *base]), Outputs(None, Link(steps, own=loss.link.inverse))
    link = Link([*[["times", 2.0]] * (boosting.loss == "exponential"), *LOGISTIC], own=loss.predict_proba)
    return Scoring([0.0] * (len(boosting.classes_) - len(base)) + base), Outputs([*boosting.classes_], link)


def _gradient(boosting: Any) -> tuple[list[Grown], Scoring, Outputs]:
    if boosting.init not in (None, "zero"):
        raise InputError(f"from_sklearn cannot import boosting from an init model, {type(boosting.init).__name__}")
    base = boosting._raw_predict_init(np.zeros((1, boosting.n_features_in_), dtype=np.float32))[0].tolist()
    scoring, outputs = _boosted(boosting, base)
    skipped = len(scoring.base) - len(base)
    trees = [
        _grown(tree, boosting.learning_rate * tree.tree_.value[:, 0], skipped + k)
        for stage in boosting.estimators_
        for k, tree in enumerate(stage)
    ]
    return trees, scoring, outputs


def _histogram(boosting: Any, inputs: Inputs, matrix: Matrix) -> Ensemble:
    """Its categorical columns are recoded, and moved to the front."""
    recoded = _recoded(boosting, matrix.columns, "encoder")
    columns = [*recoded.values(), *(column for j, column in enumerate(matrix.columns) if j not in recoded)]
    base = boosting._baseline_prediction[0].tolist()
    scoring, outputs = _boosted(boosting, base)
    skipped, trees = len(scoring.base) - len(base), []
    for k, predictor in (pair for stage in boosting._predictors for pair in enumerate(stage)):
        nodes, sets = predictor.nodes, predictor.raw_left_cat_bitsets
        listed = {
            node: (_bits(sets[nodes["bitset_idx"][node]]), True)
            for node in np.flatnonzero(nodes["is_categorical"] > nodes["is_leaf"]).tolist()
        }
        left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)).tolist()
        right, column, threshold, gaps = (
            nodes[key].tolist() for key in ("right", "feature_idx", "num_threshold", "missing_go_to_left")
        )
        trees.append(Grown(skipped + k, left, right, column, threshold, gaps, nodes["value"][:, None], listed))
    admitted = [column.then(Admit(math.inf)) for column in columns]
    return ensemble(outputs, inputs, admitted, trees, scoring)


def read_estimator(estimator: Any, steps: Sequence[Any], inputs: Inputs, matrix: Matrix) -> Ensemble:
    kind, decision = kind_of(estimator).removesuffix("Classifier").removesuffix("Regressor"), inputs.decision
    if kind == "HistGradientBoosting":
        return _histogram(estimator, inputs, matrix)
    if kind in ("AdaBoost", "RUSBoost", "GradientBoosting"):
        trees, scoring, outputs = (_gradient if kind == "GradientBoosting" else _adaboost)(estimator)
    else:
        trees, scoring, outputs = _averaged(estimator, decision.of_first and not decision.calibrate)
    gaps = get_tags(estimator).input_tags.allow_nan and not matrix.sparse
    read = dict(enumerate(matrix.columns)) | _recoded(estimator, matrix.columns, "categorical")
    columns = [column.then(Admit(_SINGLE, gaps), Arithmetic([], np.float32)) for column in read.values()]
    ties = kind == "GradientBoosting" and len(scoring.base) == 2
    return ensemble(outputs, inputs, columns, trees, scoring, "last" if ties else "first")


def library_scores(estimator: Any, rows: Any) -> Any:
    """The library's own scores: one for each class, or of two classes only the second's."""
    kind = kind_of(estimator)
    if is_regressor(estimator):
        return estimator._raw_predict(rows) if kind.startswith("Hist") else estimator.predict(rows)
    if not hasattr(estimator, "decision_function"):
        return estimator.predict_proba(rows)
    scores = estimator.decision_function(rows)
    is_difference = kind in ("AdaBoostClassifier", "RUSBoostClassifier") and scores.ndim == 1
    return scores / 2 if is_difference else scores
