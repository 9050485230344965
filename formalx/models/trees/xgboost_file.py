"""The layout of XGBoost's JSON. A file has no library to be compared with, so its keys and counts are checked."""

from __future__ import annotations

from formalx.core.documents import Document, require_counts, require_known
from formalx.core.exact import shown
from formalx.errors import InputError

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
