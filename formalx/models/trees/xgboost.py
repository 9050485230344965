"""XGBoost's models, from the JSON that it saves, as text or in binary. It computes in float32 throughout."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from formalx.classifiers.deciding import EXP, LOGISTIC, Link, Outputs
from formalx.classifiers.tracing.inputs import Inputs
from formalx.classifiers.tracing.operations import Admit, Arithmetic, Encode, Floats, Replace, Trace
from formalx.core import ubjson
from formalx.core.documents import Document, damaged, require_counts, require_known
from formalx.core.exact import shown
from formalx.core.files import decode
from formalx.errors import InputError
from formalx.models.catalogue import Loading
from formalx.models.trees.model import Ensemble
from formalx.models.trees.splitting import Grown, coded, ensemble
from formalx.models.trees.sums import Scoring

if TYPE_CHECKING:
    from formalx.classifiers.tracing.steps import Matrix


# The layout of XGBoost's JSON. A file has no library to be compared with, so its keys and counts are checked.


_KEYS = {
    "the file": "learner version",
    "learner": "attributes feature_names feature_types gradient_booster learner_model_param objective",
    "learner_model_param": "base_score boost_from_average num_class num_feature num_target",
    "gradient_booster": "name model gbtree weight_drop",
    "model": "cats gbtree_model_param iteration_indptr tree_info trees weight_drop",
    "gbtree_model_param": "num_parallel_tree num_trees size_leaf_vector",
    "cats": "enc feature_segments sorted_idx",
    "enc": "offsets type values",
    "a tree": "base_weights categories categories_nodes categories_segments categories_sizes default_left id "
    "leaf_child_counts left_children loss_changes parents right_children split_conditions split_indices split_type "
    "sum_hessian tree_param",
    "tree_param": "num_deleted num_feature num_nodes size_leaf_vector",
}
"""Those of XGBoost 1.0 to 3.4. The attributes and the objective's settings are free, as they serve only training."""

_BY_NODE = ("default_left", "left_children", "right_children", "split_conditions", "split_indices")


def trees_of(learner: Document) -> Document:
    """The part that holds the trees. Before XGBoost 3.3, dart has it one level deeper."""
    booster = learner["gradient_booster"]
    if booster["name"] not in ("gbtree", "dart"):
        raise InputError(f"formalx takes XGBoost's trees, not {shown(booster['name'])}")
    model: Document = booster.get("gbtree", booster)["model"]
    if any(int(tree["tree_param"].get("size_leaf_vector", 1)) > 1 for tree in model["trees"][:1]):
        raise InputError("formalx does not take XGBoost's multi_output_tree")
    return model


def dart_weights(learner: Document) -> list[float] | None:
    """The weight of each tree, if it has one. XGBoost 3.3 moved these in among the trees."""
    booster = learner["gradient_booster"]
    weights: list[float] | None = (
        booster["weight_drop"] if booster["name"] == "dart" else trees_of(learner).get("weight_drop")
    )
    return weights


def _groups(learner: Document) -> int:
    """The number of scores: one for each class or target, but only one for two classes."""
    return max(int(learner["learner_model_param"].get(key, 1)) for key in ("num_class", "num_target"))


def kept_trees(learner: Document, early_stopping: bool) -> int:
    """How many trees predict. XGBoost 1 counts them in best_ntree_limit, and later versions by their iterations."""
    model, attributes = trees_of(learner), learner["attributes"]
    if not early_stopping or "best_iteration" not in attributes:
        return len(model["trees"])
    rounds, counts = int(attributes["best_iteration"]) + 1, set[int]()
    if "best_ntree_limit" in attributes:
        counts.add(int(attributes["best_ntree_limit"]) * _groups(learner))
    if "iteration_indptr" in model:
        counts.add(model["iteration_indptr"][rounds] if 0 < rounds < len(model["iteration_indptr"]) else 0)
    if len(counts) > 1:
        raise InputError(
            f"by its best_iteration and its best_ntree_limit, this model has {min(counts)} or {max(counts)} trees, as "
            "happens when a later XGBoost saves one from XGBoost 1; load the first file, or use from_sklearn"
        )
    kept = max(counts, default=rounds * _groups(learner) * int(model["gbtree_model_param"].get("num_parallel_tree", 1)))
    if rounds < 1 or not 0 < kept <= len(model["trees"]):
        raise ValueError(f"its best_iteration is {rounds - 1}, and it has {len(model['trees'])} trees")
    return kept


def _require_sound_tree(tree: Document, kinds: list[str], width: int) -> None:
    size, listed = int(tree["tree_param"]["num_nodes"]), tree.get("categories_nodes", [])
    require_counts("the nodes of a tree", {"num_nodes": size} | {key: len(tree[key]) for key in _BY_NODE})
    types = tree.get("split_type", [0] * size)
    splits = [node for node in range(size) if tree["left_children"][node] >= 0]
    if unknown := {types[node] for node in splits} - {0, 1}:
        raise InputError(f"XGBoost's model has the split_type {shown(min(unknown))}, which formalx does not know")
    if {node for node in splits if types[node]} != {*listed} & {*splits}:
        raise ValueError("the splits on categories are not those of its categories_nodes")
    if any(not 0 <= tree["split_indices"][node] < width for node in splits):
        raise ValueError(f"a split is on none of its {width} features")
    if any(kinds[tree["split_indices"][node] :][:1] != ["c"] for node in splits if types[node]):
        raise InputError("XGBoost's model splits on categories, but its feature_types do not say of which columns")
    require_counts(
        "the categories of a tree",
        {"categories": len(tree.get("categories", ())), "categories_sizes": sum(tree.get("categories_sizes", ()))},
    )


def require_sound(document: Document, size: int) -> None:
    """Refuse a file of so many bytes that has a key which is not known, or a count which is not that of its parts."""
    learner = document["learner"]
    booster, model, settings = learner["gradient_booster"], trees_of(learner), learner["learner_model_param"]
    trees, cats = model["trees"], model.get("cats", {})
    parts = [("the file", document), ("learner", learner), ("learner_model_param", settings), ("model", model)]
    parts += [("gradient_booster", booster), ("gradient_booster", booster.get("gbtree", {})), ("cats", cats)]
    parts += [("gbtree_model_param", model["gbtree_model_param"]), *(("enc", each) for each in cats.get("enc", ()))]
    parts += [part for tree in trees for part in (("a tree", tree), ("tree_param", tree["tree_param"]))]
    for name, part in parts:
        require_known(part, _KEYS[name], f"{name} of XGBoost's model")
    if not 0 < (width := int(settings["num_feature"])) <= size + 100_000:
        raise ValueError(f"its num_feature is {width}")
    lists = {key: learner.get(key) for key in ("feature_names", "feature_types")} | {"enc": cats.get("enc")}
    require_counts("its features", {"num_feature": width} | {key: len(own) for key, own in lists.items() if own})
    counts = {
        "num_trees": int(model["gbtree_model_param"]["num_trees"]),
        "trees": len(trees),
        "tree_info": len(model["tree_info"]),
    }
    counts |= {"iteration_indptr": int(model["iteration_indptr"][-1])} if "iteration_indptr" in model else {}
    counts |= {"weight_drop": len(weights)} if (weights := dart_weights(learner)) is not None else {}
    require_counts("its trees", counts)
    require_counts("its classes", {"num_class": _groups(learner), "tree_info": len({*model["tree_info"]}) or 1})
    for tree in trees:
        _require_sound_tree(tree, learner.get("feature_types") or [], width)


_LOGISTIC = ("binary:logistic", "reg:logistic")

_CUTS = dict.fromkeys(_LOGISTIC, 1.5 * 2.0**-24) | {"binary:logitraw": 0.5, "binary:hinge": 0.0}
"""The greatest margin that gives the first class. Up to 8.9e-8, the probability rounds to one half."""

_PLAIN = "linear squarederror squaredlogerror absoluteerror pseudohubererror quantileerror"
_LINKS = {
    **{f"reg:{name}": [] for name in _PLAIN.split()},
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], EXP),
    **dict.fromkeys(_LOGISTIC, LOGISTIC),
}
"""From the margin to what XGBoost predicts."""

_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], 9))
"""XGBoost's numbers for the types of categories that are integers."""


class _Use(NamedTuple):
    """How the trees are used, which the model's JSON does not say."""

    role: object
    """"classifier" or "regressor". Where that is not known, the objective says which."""
    classes: Any
    trees: int
    """Those after so many are left out."""
    missing: object
    """The value that is taken for missing, beside NaN."""
    sparse: bool
    """Whether the input is a sparse matrix, whose zeros are missing too."""
    codes: bool
    """Whether a column of categories is known to hold their codes, and not to be a pandas Categorical."""
    installed: bool = False
    """Whether XGBoost itself can be asked."""


def _own_link(objective: str, margins: Floats) -> Any:
    """What XGBoost predicts from these margins, and no trees. Its exp in float32 is not always correctly rounded."""
    import xgboost

    rows = xgboost.DMatrix(np.zeros((len(margins), 1)), np.ones(len(margins)), base_margin=margins, nthread=1)
    return xgboost.train({"objective": objective, "nthread": 1}, rows, 0).predict(rows)


def _scoring(learner: Document, use: _Use) -> tuple[Scoring, Outputs]:
    settings, objective = learner["learner_model_param"], learner["objective"]["name"]
    base = np.array(settings["base_score"].strip("[]").split(","), dtype=np.float32)
    if objective in ("multi:softprob", "multi:softmax") and use.role != "regressor":
        every = np.broadcast_to(base, int(settings["num_class"])).tolist()
        outputs = Outputs(use.classes or range(len(every)), margin=None)
        return Scoring(every, "single", softmax=objective == "multi:softprob"), outputs
    known = _CUTS if use.role == "classifier" else _LINKS if use.role == "regressor" else _CUTS | _LINKS
    if objective not in known or int(settings.get("num_target", 1)) > 1:
        raise InputError(
            f"formalx takes XGBoost's objectives for classes and for regression, with one target; this is a "
            f"{use.role or 'model'} with {shown(objective)}" + " and several targets" * (objective in known)
        )
    (margin,), steps = base, _LINKS.get(objective)
    if steps:  # the base is stored as a prediction
        margin = np.float32(math.log(margin) if steps == EXP else -math.log(np.float32(1) / margin - np.float32(1)))
    classes = (use.classes or range(2)) if objective in _CUTS and use.role != "regressor" else None
    own = partial(_own_link, objective) if steps and use.installed else None
    outputs = Outputs(classes, None if steps is None else Link(steps, np.float32, own))
    return Scoring([_CUTS.get(objective, 0.0), float(margin)], "single"), outputs


def _grown(tree: Document, first: int) -> Grown:
    numbers = np.array(tree["split_conditions"], dtype=np.float32)
    spans = zip(*(tree.get(f"categories_{key}", ()) for key in ("nodes", "segments", "sizes")), strict=True)
    listed = {node: (tree["categories"][start : start + size], False) for node, start, size in spans}
    left, right, column, gaps = (tree[k] for k in ("left_children", "right_children", "split_indices", "default_left"))
    below = np.nextafter(numbers, np.float32(-math.inf)).tolist()  # its test is "less than"
    return Grown(first, left, right, column, below, gaps, numbers[:, None], listed)


def _trees(learner: Document, scoring: Scoring, kept: int) -> list[Grown]:
    model, single = trees_of(learner), not learner["objective"]["name"].startswith("multi:")
    firsts = [range(1 if single else len(scoring.base))[group] + single for group in model["tree_info"]]
    trees = [_grown(tree, first) for tree, first in zip(model["trees"], firsts, strict=True)][:kept]
    for place, weight in enumerate((dart_weights(learner) or [])[:kept]):
        base = np.float32(scoring.base[trees[place].first])
        trees[place] = trees[place]._replace(leaves=((trees[place].leaves + base) - base) * np.float32(weight))
    return trees


def _stored_categories(stored: Document, version: list[int], given: Any, name: str) -> Any:
    """Before 3.4, XGBoost counts characters but stores bytes, so it cuts short any names that are not ASCII."""
    if "offsets" not in stored:
        return np.array(stored["values"], dtype=_TYPES[stored["type"]])
    data = bytes(byte % 256 for byte in stored["values"])
    if not data.isascii():
        names = [] if given is None else [*map(str, given)]
        if [*accumulate(map(len, names), initial=0)] == stored["offsets"] and "".join(names).encode().startswith(data):
            return names
        if version < [3, 4]:
            raise InputError(
                f"XGBoost did not store the categories of {name} whole, as some are not ASCII; in Python, give "
                "data=, a DataFrame in which that column has the categories that it had in training"
            )
    return [data[start:stop].decode() for start, stop in pairwise(stored["offsets"])]


def _categorical(
    document: Document, place: int, column: Trace, trees: Sequence[Grown], inputs: Inputs, use: _Use
) -> Trace:
    """A column of categories, as their codes. Before 3.1, XGBoost stores only the codes that pandas gave them."""
    stored, name = trees_of(document["learner"]).get("cats", {}).get("enc", ()), inputs.names[column.source]
    known = inputs.data_categories(column)
    if place < len(stored) and stored[place]["values"]:
        known = _stored_categories(stored[place], document["version"], known, name)
    tested = [code for t in trees for node, (codes, _) in t.listed.items() if t.column[node] == place for code in codes]
    if known is not None:
        if len(known) <= max(tested, default=0):
            raise InputError(f"XGBoost was trained on more categories of {name} than the {len(known)} that are given")
        inputs.pandas_categories[column.source] = known
        return column.then(Encode([*known], range(len(known)), None, math.nan))
    cells = inputs.cells(column.source)
    if not (use.codes or column.stepped or (cells is not None and cells.dtype.kind in "iuf")):
        raise InputError(
            f"XGBoost stored only the codes of the categories of {name}; in Python, give data=, a DataFrame in "
            "which that column is as it was in training: of the category dtype with the same categories, "
            "or else the codes themselves"
        )
    return coded(column, range(min(max(tested, default=0), 2**20) + 2), name)


def _read(document: Document, inputs: Inputs, columns: Sequence[Trace], use: _Use) -> Ensemble:
    learner = document["learner"]
    (scoring, outputs), read = _scoring(learner, use), []
    trees, kinds = _trees(learner, scoring, use.trees), learner.get("feature_types") or [""] * len(columns)
    mark = math.nan if use.missing is None else float(np.float32(use.missing))  # type: ignore[arg-type]
    zeros, marked = [Replace(0.0, 0.0, math.nan)] * use.sparse, [Replace(mark, mark, math.nan)] * (not math.isnan(mark))
    for place, (column, kind) in enumerate(zip(columns, kinds, strict=True)):
        column = _categorical(document, place, column, trees, inputs, use) if kind == "c" else column
        read.append(column.then(Admit(math.inf), *zeros, Arithmetic([], np.float32), *marked))
    return ensemble(outputs, inputs, read, trees, scoring)


def read_file(content: bytes, options: Loading) -> Ensemble:
    """An estimator's file has the attribute "scikit_learn". It stops at its best iteration; a Booster does not."""
    with damaged("XGBoost's model"):
        is_text = b'"learner"' in content[:40]
        document = json.loads(decode(content, options.encoding or "utf-8-sig")) if is_text else ubjson.loads(content)
        require_sound(document, len(content))
        learner = document["learner"]
        names, saved = learner.get("feature_names") or None, learner["attributes"].get("scikit_learn")
        inputs = Inputs(names, int(learner["learner_model_param"]["num_feature"]), options.stated)
        role, missing = map(json.loads(saved or "{}").get, ("_estimator_type", "missing"))  # only XGBoost 1 has that
        use = _Use(role, None, kept_trees(learner, bool(saved)), missing, inputs.sparse, codes=names is None)
        model = _read(document, inputs, inputs.columns, use)
    model.schema.restrict(sparse=inputs.sparse)
    return model


def read_estimator(estimator: Any, steps: Sequence[Any], inputs: Inputs, matrix: Matrix) -> Ensemble:
    is_booster = not hasattr(estimator, "get_booster")
    if callable(getattr(estimator, "objective", None)):
        raise InputError("formalx does not take XGBoost with an objective of your own")
    document = json.loads((estimator if is_booster else estimator.get_booster()).save_raw("json"))
    learner = document["learner"]
    learner["attributes"].pop("best_ntree_limit", None)  # left from XGBoost 1, and no longer heeded
    kept, codes = kept_trees(learner, not is_booster), not learner.get("feature_names")
    if is_booster:
        use = _Use(None, None, kept, None, matrix.sparse, codes)
    else:
        role, classes = ("classifier", [*estimator.classes_]) if hasattr(estimator, "classes_") else ("regressor", None)
        use = _Use(role, classes, kept, estimator.missing, matrix.sparse, codes or estimator.feature_types is not None)
    return _read(document, inputs, matrix.columns, use._replace(installed=True))


def library_scores(estimator: Any, rows: Any) -> Any:
    """The library's own scores: one for each class, or of two classes only the second's."""
    if hasattr(estimator, "inplace_predict"):
        return estimator.inplace_predict(rows, predict_type="margin")
    return estimator.predict(rows, output_margin=True)
