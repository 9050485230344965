"""A fitted scikit-learn naive Bayes as a precise model.

The probabilities are rebuilt as fractions from the estimator's counts. Taken from its float logs, equal
ratios would differ in the last digit, and an irrelevant feature would no longer be exactly irrelevant.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from sklearn.naive_bayes import BernoulliNB, CategoricalNB
from sklearn.preprocessing import OrdinalEncoder

from formalx.classifiers.tracing.inputs import Inputs
from formalx.classifiers.tracing.operations import is_nan
from formalx.classifiers.tracing.steps import Matrix
from formalx.core.exact import rational
from formalx.domains.bins import Cutoff
from formalx.domains.boxes import GAP
from formalx.domains.domain import OTHER, Domain, Values, library_values
from formalx.domains.library_input import is_na
from formalx.errors import InputError
from formalx.models.credal.intervals import Interval
from formalx.models.credal.model import CredalModel


def _law(counts: Iterable[object], alpha: object, logs: Any) -> list[Fraction]:
    """Smoothed counts as probabilities, which must be those that the estimator uses."""
    weights = [rational(count, "a count") + rational(alpha, "alpha") for count in counts]
    total = sum(weights)
    if not total or not np.allclose([float(weight / total) for weight in weights], np.exp(logs), rtol=1e-5, atol=1e-12):
        raise InputError("the estimator's probabilities do not follow from its counts and alpha; fit it again")
    return [weight / total for weight in weights]


def _laws(bayes: Any, feature: int) -> list[list[Fraction]]:
    """P(code | class), by class."""
    alpha = bayes.alpha if bayes.force_alpha else np.maximum(bayes.alpha, 1e-10)
    alpha = np.broadcast_to(alpha, bayes.n_features_in_)[feature]
    if isinstance(bayes, CategoricalNB):
        return [
            _law(c, alpha, logs)
            for c, logs in zip(bayes.category_count_[feature], bayes.feature_log_prob_[feature], strict=True)
        ]
    rows = zip(
        bayes.class_count_, bayes.feature_count_[:, feature], np.exp(bayes.feature_log_prob_[:, feature]), strict=True
    )
    with np.errstate(divide="ignore"):
        return [_law([max(0, total - ones), ones], alpha, np.log([max(0, 1 - p), p])) for total, ones, p in rows]


def _encoded(encoder: Any) -> list[list[float]]:
    """For each feature, the code of each of its categories."""
    categories = encoder.categories_
    columns = [pd.Series(np.resize(values, max(map(len, categories))), dtype=values.dtype) for values in categories]
    frame = pd.DataFrame(dict(zip(getattr(encoder, "feature_names_in_", range(len(columns))), columns, strict=True)))
    codes = np.asarray(encoder.transform(frame))
    return [codes[: len(values), feature].tolist() for feature, values in enumerate(categories)]


def _categories(
    name: str, categories: Any, encoded: list[float], encoder: Any, bayes: Any, size: int
) -> dict[object, int]:
    """Each category that the pipeline accepts, with the code under which the naive Bayes sees it."""
    coded = dict(zip(categories, encoded, strict=True))
    if encoder.handle_unknown == "use_encoded_value" and not np.isnan(encoder.unknown_value):
        if OTHER in coded:
            raise InputError(f"{name} has a category {OTHER}, which formalx needs for the encoder's unknown_value")
        coded[OTHER] = encoder.unknown_value
    if isinstance(bayes, CategoricalNB):  # it refuses a code that is negative, or past those that it was fitted on
        return {value: int(code) for value, code in coded.items() if 0 <= code < size}
    if bayes.binarize is None and not {*coded.values()} <= {0, 1}:
        raise InputError(f"with binarize=None a BernoulliNB needs the codes 0 and 1 alone, but {name} has others")
    return {value: int(code > (bayes.binarize or 0)) for value, code in coded.items()}


def _feature(
    inputs: Inputs, place: int, encoder: Any, encoded: list[float], bayes: Any
) -> tuple[Domain, list[list[Interval]]]:
    name, laws = inputs.names[place], _laws(bayes, place)
    size = len(laws[0])
    if encoder is None:
        cutoff = Cutoff.at([bayes.binarize or 0], name) if isinstance(bayes, BernoulliNB) else None
        codes: dict[object, int] = dict(zip(cutoff.labels if cutoff else range(size), range(size), strict=True))
        feature = Domain(name, Values(codes, f"value of {name}", "keep"), cutoff)
        on_each_side = [0, 1] if getattr(bayes, "binarize", None) is None else [bayes.binarize, bayes.binarize + 0.25]
        inputs.categories[place] = on_each_side if cutoff else [*range(size)]
    else:
        codes = _categories(name, encoder.categories_[place], encoded, encoder, bayes, size)
        other = [*codes].index(OTHER) if encoder.handle_unknown == "use_encoded_value" and OTHER in codes else None
        inputs.categories[place] = [value for k, value in enumerate(codes) if k != other]
        codes |= {f"(unseen {code})": code for code in range(size) if code not in codes.values()}
        values, none = library_values(name, [*codes])
        feature = Domain(name, values, None, other, none, GAP if other is None else other)
    # Categories that share a code share its probability evenly. That scales every class alike.
    shared = Counter(codes.values())
    return feature, [[Interval(p := law[code] / shared[code], p) for code in codes.values()] for law in laws]


def read_estimator(bayes: Any, steps: Sequence[Any], inputs: Inputs, matrix: Matrix) -> CredalModel | None:
    """A CategoricalNB or BernoulliNB, alone or after one OrdinalEncoder. On an exact tie it gives all the tied classes.

    Where the encoder has an `unknown_value` that the pipeline accepts, every unseen category is the value "(other)",
    and so is NaN. A credal model has no value for NaN alone, so one trained on NaN is left to the additive importer.
    So is one that has a threshold, or groups.
    """
    if [*map(type, steps)] not in ([], [OrdinalEncoder]) or not inputs.decision.is_own or inputs.groups:
        return None
    encoder = steps[0] if steps else None
    if encoder and any(is_nan(value) or is_na(value) for values in encoder.categories_ for value in values):
        return None
    if inputs.bounds or inputs.whole:
        raise InputError(
            f"the features of a {type(bayes).__name__} are categories, so they take no bounds, and are not whole"
        )
    if bayes.class_prior is not None:
        weights = bayes.class_prior
    else:
        weights = bayes.class_count_ if bayes.fit_prior else [1] * len(bayes.classes_)
    prior = _law(weights, 0, bayes.class_log_prior_ - np.logaddexp.reduce(bayes.class_log_prior_))
    encoded = [[]] * len(inputs.names) if encoder is None else _encoded(encoder)
    columns, tables = zip(*(_feature(inputs, j, encoder, own, bayes) for j, own in enumerate(encoded)), strict=True)
    return CredalModel(inputs.schema(bayes.classes_, columns), [Interval(p, p) for p in prior], tables)


def library_scores(bayes: Any, rows: Any) -> Any:
    """The library's own scores, one for each class."""
    return bayes.predict_log_proba(rows)
