"""LightGBM's models, from the text that it saves."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from formalx.classifiers.bands import Steps, followed
from formalx.classifiers.deciding import EXP, LOGISTIC, Link, Outputs
from formalx.classifiers.tracing.inputs import Inputs, real_names
from formalx.classifiers.tracing.operations import Admit, Encode, Fill, Operation, Replace, Trace, stranger
from formalx.core import doubles
from formalx.core.documents import damaged, require_counts, require_known
from formalx.core.exact import shown
from formalx.core.files import decode
from formalx.errors import InputError
from formalx.games.masks import members
from formalx.models.catalogue import Loading
from formalx.models.trees.model import Ensemble
from formalx.models.trees.splitting import Grown, coded, ensemble
from formalx.models.trees.sums import Scoring

if TYPE_CHECKING:
    from formalx.classifiers.tracing.steps import Matrix

_ZERO = doubles.single(1e-35)
"""A number within this of 0 is 0."""

_GAPS: list[list[Operation]] = [[Fill(math.nan, 0.0)], [Replace(0.0, 0.0, math.nan)], []]
"""What a split may take for missing: nothing, so that NaN is 0; both 0 and NaN; or only NaN."""


_HEAD_KEYS = (
    "tree version num_class num_tree_per_iteration label_index max_feature_idx objective average_output feature_names "
    "monotone_constraints feature_infos tree_sizes"
)
_TREE_KEYS = (
    "Tree num_leaves num_cat split_feature split_gain threshold decision_type left_child right_child leaf_value "
    "leaf_weight leaf_count internal_value internal_weight internal_count cat_boundaries cat_threshold is_linear "
    "shrinkage leaf_const num_features leaf_features leaf_coeff"
)


def _sections(text: str) -> list[dict[str, str]]:
    """The keys of the head, and of each tree."""
    body, end, rest = text.partition("\nend of trees")
    if not end or ("\nparameters:" in rest and "\nend of parameters" not in rest):  # the categories come after these
        raise InputError(f'LightGBM\'s model is cut short: it has no line "end of {"parameters" if end else "trees"}"')
    sections = []
    for part in re.split("\n(?=Tree=)", body):
        pairs = [line.strip().partition("=")[::2] for line in part.split("\n") if line.strip()]
        if len(section := dict(pairs)) < len(pairs):
            raise ValueError("a tree has a key twice, as if a line Tree= were lost")
        sections.append(section)
    return sections


def _require_sound(head: dict[str, str], trees: Sequence[dict[str, str]]) -> None:
    """A file has no library to be compared with, so its keys and counts are checked."""
    if "tree_sizes" in head:
        require_counts("its trees", {"tree_sizes": len(head["tree_sizes"].split()), "the lines Tree=": len(trees)})
    require_known(head, _HEAD_KEYS, "LightGBM's model")
    if head["version"] not in ("v2", "v3", "v4"):
        raise InputError(f"formalx knows LightGBM's files up to v4, not {shown(head['version'])}; use from_sklearn")
    settings = dict(option.partition(":")[::2] for option in head.get("objective", "").split()[1:])
    require_known(settings, "sigmoid num_class sqrt", "the objective of LightGBM's model")
    classes = {key: int(head[key]) for key in ("num_class", "num_tree_per_iteration")}
    require_counts("its classes", classes | {"objective": int(settings.get("num_class", 1))})
    if classes["num_class"] < 1 or not trees or len(trees) % classes["num_class"]:
        raise ValueError(f"it has {len(trees):,} trees for {classes['num_class']:,} classes")
    lists = {key: len(head[key].split(" ")) for key in ("feature_names", "feature_infos")}
    require_counts("its features", {"max_feature_idx": int(head["max_feature_idx"]) + 1} | lists)
    for tree in trees:
        require_known(tree, _TREE_KEYS, "a tree of LightGBM's model")
        leaves = {"num_leaves": int(tree["num_leaves"]), "leaf_value": len(tree["leaf_value"].split())}
        require_counts(f"the leaves of tree {tree['Tree']}", leaves)
        words = {"cat_boundaries": int(tree.get("cat_boundaries", "0").split()[-1])}
        require_counts(
            f"the categories of tree {tree['Tree']}",
            words | {"cat_threshold": len(tree.get("cat_threshold", "").split())},
        )
        if unknown := [kind for kind in tree.get("decision_type", "").split() if not 0 <= int(kind) < 12]:
            raise InputError(f"LightGBM's model has the decision_type {unknown[0]}, which formalx does not know")


_LINKS = {
    **{name: [] for name in ("regression", "regression_l1", "huber", "fair", "quantile", "mape")},
    **dict.fromkeys(["poisson", "gamma", "tweedie"], EXP),
}
"""For regression: from the score to the prediction."""


def _scoring(head: dict[str, str], trees: int, classes: Any, is_regressor: bool) -> tuple[Scoring, Outputs]:
    """`classes` is None for a file or a Booster, whose objective then says whether it has any."""
    objective, *options = head.get("objective", "custom").split()
    count = int(head["num_tree_per_iteration"])
    divisor = float(max(1, trees // count) if "average_output" in head else 1)
    if objective == "multiclass" and not is_regressor:
        return Scoring([0.0] * count, divisor=divisor, softmax=True), Outputs(classes or range(count), margin=None)
    if objective in _LINKS and classes is None and "sqrt" not in options:
        return Scoring([0.0, 0.0], divisor=divisor), Outputs(None, Link(_LINKS[objective]))
    if objective not in ("binary", "cross_entropy"):
        raise InputError(
            "formalx takes LightGBM's binary, cross_entropy and multiclass, and a regressor's objectives without "
            f"reg_sqrt; not {shown(' '.join([objective, *options]))}"
        )
    slope = float(dict(option.partition(":")[::2] for option in options).get("sigmoid", 1))
    steps: Steps = [*[["times", slope]] * (slope != 1), *LOGISTIC]
    link = Link([*[["times", 1 / divisor]] * (divisor > 1), *steps], own=lambda sums: followed(steps, sums / divisor))

    def first_class(rank: int) -> bool:
        chance = 1 / (1 + math.exp(-slope * (doubles.from_rank(rank) / divisor)))
        return chance <= 1 - chance

    cut = doubles.from_rank(doubles.last(first_class, 0, doubles.rank(divisor / slope)))
    return Scoring([cut, 0.0]), Outputs(None if is_regressor else classes or range(2), link)


def _grown(tree: dict[str, str], first: int, width: int) -> Grown:
    """Its leaves are numbered after its splits. Each column has three forms, by what a split takes for missing."""
    if tree.get("is_linear", "0") != "0":
        raise InputError("formalx does not take LightGBM's linear leaves (linear_tree)")
    left, right, column, kind, starts, words = (
        [*map(int, tree.get(key, "").split())]
        for key in ("left_child", "right_child", "split_feature", "decision_type", "cat_boundaries", "cat_threshold")
    )
    threshold, values = ([*map(float, tree.get(key, "").split())] for key in ("threshold", "leaf_value"))
    if {*map(len, [left, right, column, kind]), len(threshold)} != {len(values) - 1}:
        raise InputError(f"the lines of LightGBM's tree {tree['Tree']} differ in length")
    listed = {}
    for node in (node for node, flags in enumerate(kind) if flags & 1):
        own = words[starts[int(threshold[node])] : starts[int(threshold[node]) + 1]]
        listed[node] = members(sum(word << 32 * place for place, word in enumerate(own))), True
    left, right = ([child if child >= 0 else len(kind) + ~child for child in side] for side in (left, right))
    forms = [
        3 * range(width)[j] + (2 if flags & 1 else min(2, flags >> 2 & 3))
        for j, flags in zip(column, kind, strict=True)
    ]
    gaps, leaves = [flags & 3 == 2 for flags in kind], np.array([0.0] * len(kind) + values)[:, None]
    ends = [-1] * len(values)
    return Grown(first, left + ends, right + ends, forms + ends, threshold + ends, gaps + ends, leaves, listed)


def _codes(info: str) -> list[int] | None:
    """The codes that a column's feature_infos list, which leave out the rare ones. None for a column of numbers."""
    return None if info.startswith(("[", "none")) else sorted(code for code in map(int, info.split(":")) if code >= 0)


def _pandas_categories(text: str, infos: Sequence[str], inputs: Inputs, columns: Sequence[Trace]) -> dict[int, Any]:
    """The categories of each column that was a pandas Categorical. LightGBM lists them in order, without their columns.

    Usually those are the columns that it takes as categories. But it takes an ordered Categorical as numbers, and a
    user may declare another column. So without `data`, the usual reading stands only if nothing speaks against it.
    """
    written, declared = (
        re.search(r"(?m)^pandas_categorical:(.*)", text),
        re.search(r"\[categorical_feature: ([0-9,]+)\]", text),
    )
    if not (lists := (written and json.loads(written[1])) or []):
        return {}
    if len(typed := [j for j, column in enumerate(columns) if inputs.data_categories(column) is not None]) == len(
        lists
    ):
        return dict(zip(typed, lists, strict=True))
    places = {j for j, info in enumerate(infos) if _codes(info) is not None}
    places = places | {*map(int, declared[1].split(","))} if declared else places
    usual = dict(zip(sorted(places), lists, strict=False))
    too_few = any(len(own) <= max(_codes(infos[j]) or [0]) for j, own in usual.items())
    # Text in a column of numbers is an error at once, so only categories that are numbers can be misplaced unseen.
    numeric = (own for own in lists if not any(isinstance(value, str) for value in own) and own != [*range(len(own))])
    if len(places) != len(lists) or too_few or any(f"[0:{len(own) - 1}]" in infos for own in numeric):
        raise InputError(
            "LightGBM does not say which columns its categories belong to; in Python, give data=, a DataFrame in "
            "which those columns have the category dtype"
        )
    return usual


def _forms(text: str, head: dict[str, str], inputs: Inputs, columns: Sequence[Trace], used: set[int]) -> list[Trace]:
    """Each column in three forms, one for each kind of `_GAPS`. A form that is not `used` makes no cut."""
    infos, forms = head["feature_infos"].split(), []
    named = _pandas_categories(text, infos, inputs, columns)
    for place, (column, info) in enumerate(zip(columns, infos, strict=True)):
        if place in named:
            inputs.pandas_categories[column.source] = named[place]
            column = column.then(Encode(named[place], range(len(named[place])), math.nan))
        elif (codes := _codes(info)) is not None:
            rare = [stranger(codes)] * (inputs.data is None)  # it stands for the codes that are not listed
            column = coded(column, sorted(codes + rare), inputs.names[column.source])
        admitted, tiny = column.then(Admit(math.inf)), Replace(-_ZERO, _ZERO, 0.0)
        for kind, more in enumerate(_GAPS):
            forms.append(admitted.then(tiny, *more) if 3 * place + kind in used else admitted)
    return forms


def _read(
    text: str, sections: list[dict[str, str]], estimator: Any, inputs: Inputs, columns: Sequence[Trace]
) -> Ensemble:
    head, *trees = sections
    classes = [*estimator.classes_] if hasattr(estimator, "classes_") else None
    scoring, outputs = _scoring(head, len(trees), classes, classes is None and hasattr(estimator, "booster_"))
    grown = [_grown(t, k % len(scoring.base) if scoring.softmax else 1, len(columns)) for k, t in enumerate(trees)]
    forms = _forms(text, head, inputs, columns, {j for tree in grown for j in tree.column})
    model = ensemble(outputs, inputs, forms, grown, scoring)
    if any(abs(cut) >= 2**24 for column in model.domains for cut in getattr(column, "cuts", ())):
        model.schema.restrict(rounds_integers=True)  # float32 holds every integer up to there
    return model


def read_file(content: bytes, options: Loading) -> Ensemble:
    with damaged("LightGBM's model"):
        text = re.sub(r"\r\n?", "\n", decode(content, options.encoding or "utf-8-sig"))
        head, *trees = sections = _sections(text)
        _require_sound(head, trees)
        names = head["feature_names"].split(" ")
        inputs = Inputs(real_names(names), len(names), options.stated)
        return _read(text, sections, None, inputs, inputs.columns)


def read_estimator(estimator: Any, steps: Sequence[Any], inputs: Inputs, matrix: Matrix) -> Ensemble:
    if hasattr(estimator, "booster_") and estimator.get_params().get("pred_early_stop"):
        raise InputError("formalx does not take LightGBM's pred_early_stop, which leaves trees out row by row")
    text = getattr(estimator, "booster_", estimator).model_to_string()
    return _read(text, _sections(text), estimator, inputs, matrix.columns)


def library_scores(estimator: Any, rows: Any) -> Any:
    """The library's own scores: one for each class, or of two classes only the second's. Those of a forest are sums,
    which the import divides too, unless they go into the logistic function."""
    scores, booster = estimator.predict(rows, raw_score=True), getattr(estimator, "booster_", estimator)
    head = _sections(booster.model_to_string(1))[0]
    averaged = "average_output" in head and not head["objective"].startswith(("binary", "cross_entropy"))
    rounds = booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()
    return scores / rounds if averaged else scores
