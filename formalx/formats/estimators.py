"""`from_sklearn`: a fitted estimator or pipeline, as a classifier that predicts the same."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from formalx.classifiers.base import Classifier
from formalx.classifiers.tracing.inputs import Inputs, real_names
from formalx.classifiers.tracing.steps import Matrix, kind_of, require_fitted, through
from formalx.domains.library_input import Stated
from formalx.errors import InputError
from formalx.formats import fidelity
from formalx.formats.library import Library
from formalx.formats.wrappers import unwrapped
from formalx.models.catalogue import IMPORTERS

_WAYS_ON = {
    "AdaBoostRegressor": "this one takes a median of its trees, so fit a GradientBoostingRegressor in its place",
    "TransformedTargetRegressor": "import its regressor_, with each threshold transformed as the target is",
    "RANSACRegressor": "import its estimator_, which predicts the same",
    "RFE": "import make_pipeline(model, model.estimator_), which predicts the same",
    "RFECV": "import make_pipeline(model, model.estimator_), which predicts the same",
}
_OTHERWISE = (
    "fit one of those, such as a HistGradientBoostingClassifier, to this model's predictions and explain that, which "
    "is exact for the copy alone; or, for a few features of few values each, see fx.classifier"
)


def _computes_in_float32(last: Any, matrix: Matrix) -> bool:
    """Whether a step does, or the estimator holds numbers of that type because it was fitted on such."""
    types = {trace.dtype for column in matrix.columns for trace in column.path()}
    return np.dtype(np.float32) in types | {
        value.dtype for value in vars(last).values() if isinstance(value, np.ndarray)
    }


def _columns(step: Any) -> tuple[list[str] | None, int] | None:
    """The names of the columns that a step takes, and their number, if it knows them."""
    if kind_of(step) == "xgboost.Booster":
        return step.feature_names, step.num_features()
    if kind_of(step) == "lightgbm.Booster":
        return real_names(step.feature_name()), step.num_feature()
    if not hasattr(step, "n_features_in_"):
        return None
    return real_names(getattr(step, "feature_names_in_", ())), step.n_features_in_


def from_sklearn(
    estimator: Any,
    data: Any = None,
    bounds: Mapping[Any, Any] | None = None,
    *,
    whole: Iterable[object] | None = None,
    threshold: float | Iterable[float] | None = None,
    groups: Mapping[Any, Iterable[object]] | None = None,
) -> Classifier:
    """A fitted tree, forest, boosted ensemble, linear model or naive Bayes, alone or at the end of a pipeline.

    The features are the columns that the pipeline takes, and the prediction is the library's. `docs/imported.md`
    lists what is covered. Anything else is an `InputError` that names it. The import is compared with the library, in
    each leaf, beside each cut and on the rows of `data`, and is refused if a score or a class differs.

    Args:
        data: a DataFrame, array or sparse matrix of inputs. It says which features may be missing, how far the
            numbers of a linear model range, and whether the library is given float32 or sparse input.
        bounds: feature -> (low, high), the numbers that it ranges over. None leaves an end open.
        whole: the numeric features that take whole numbers only. By default, those whose values in `data` are all
            whole. `[]` is none.
        threshold: for two classes, the second is predicted where the library's probability of it is at least this.
            A regressor needs one, or a rising list. Its classes are then bands such as `< 10`, `[10, 20)`, `>= 20`.
        groups: feature -> the columns that are its one-hot code, as `pandas.get_dummies` makes them. It needs `data`.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> flats = pd.DataFrame({"rooms": [1, 2, 3, 4], "floor": [5, 0, 5, 0]})
    >>> model = fx.from_sklearn(DecisionTreeClassifier().fit(flats, ["small", "small", "large", "large"]), flats)
    >>> fx.smallest(model.why({"rooms": 4, "floor": 2}))
    frozenset({'rooms'})
    """
    threshold = [*threshold] if isinstance(threshold, Iterator) else threshold
    (*steps, last), decision = unwrapped(estimator, threshold)
    importers = [importer for importer in IMPORTERS if kind_of(last) in importer.estimators]
    if not importers:
        raise InputError(
            f"from_sklearn cannot import a {type(last).__name__}: it takes trees, forests, boosting, linear models and "
            f"naive Bayes; {_WAYS_ON.get(kind_of(last), _OTHERWISE)}"
        )
    for step in [*steps, last]:
        if hasattr(step, "__sklearn_tags__"):
            require_fitted(step)
    names, width = next(filter(None, map(_columns, [*steps, last])))
    if getattr(last, "n_outputs_", 1) > 1:
        raise InputError(f"from_sklearn takes one target, and this {type(last).__name__} has several")
    inputs = Inputs(names, width, Stated(data, bounds, whole, threshold, groups))
    inputs.decision = decision
    before = Pipeline([(str(place), step) for place, step in enumerate(steps)])
    matrix = through(before, Matrix(inputs.columns, inputs.sparse))
    modules = (import_module(importer.module) for importer in importers)
    readings = ((module.read_estimator(last, steps, inputs, matrix), module) for module in modules)
    model, module = next(reading for reading in readings if reading[0] is not None)
    assert isinstance(model, Classifier)
    library = Library(
        estimator, steps, last, module.library_scores, _computes_in_float32(last, matrix), threshold, inputs.decided
    )
    fidelity.check(model, library, inputs, data)
    inputs.data = None  # the model keeps what it needs to ask the library, and that must not keep the data alive
    return model
