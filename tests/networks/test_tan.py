"""Fitting a tree-augmented classifier."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import formalx as fx
from tests.support import SHARED


def table(seed, rows=400):
    random = np.random.default_rng(seed)
    columns = {"y": random.integers(0, 2, rows)}
    for name in "abcdef":
        source = columns[random.choice([*columns])]
        columns[name] = np.where(random.random(rows) < 0.6, source + columns["y"], random.integers(0, 3, rows)) % 3
    frame = pd.DataFrame(columns).astype(object)
    return frame.mask(random.random(frame.shape) < [0, *[0.08] * 6])


def forest(frame):
    """The arcs by the definition."""
    names, weights = [*frame.columns[1:]], {}
    for i, j in combinations(names, 2):
        rows = [*frame[["y", i, j]].dropna().itertuples(index=False)]
        n, ny, na, nb = (Counter(tuple(row[k] for k in ks) for row in rows) for ks in ((0, 1, 2), (0,), (0, 1), (0, 2)))
        information = sum(c * math.log(c * ny[y,] / (na[y, a] * nb[y, b])) for (y, a, b), c in n.items())
        weights[i, j] = round(information - 2 * (frame[i].nunique() - 1) * (frame[j].nunique() - 1), 6)
    trees, edges = {name: {name} for name in names}, []
    for i, j in sorted(
        (pair for pair in weights if weights[pair] > 0), key=lambda pair: (-weights[pair], sorted(pair))
    ):
        if j not in trees[i]:
            trees |= dict.fromkeys(joined := trees[i] | trees[j], joined)
            edges += [(i, j), (j, i)]

    def relevance(name):
        rows = [*frame[["y", name]].dropna().itertuples(index=False)]
        n, ny, na = Counter(rows), Counter(y for y, _ in rows), Counter(a for _, a in rows)
        return round(sum(c * math.log(c * len(rows) / (ny[y] * na[a])) for (y, a), c in n.items()), 6), name

    parents, reached = {}, sorted({min(tree, key=relevance) for tree in trees.values()})
    for name in reached:
        for child in [b for a, b in edges if a == name and b not in reached]:
            parents[child] = name
            reached.append(child)
    return parents


@pytest.mark.parametrize("seed", range(5))
def test_the_forest_and_the_tables_follow_the_definitions(seed, tmp_path):
    model = fx.fit(frame := table(seed), "y", structure="tan")
    parents = forest(frame)
    assert {f: model.parents(f)[1] for f in model.features if model.parents(f)[1:]} == parents
    child, parent = next(iter(parents.items()))
    stored = model.stored()["variables"][child]
    for row in stored["table"]:
        cells = frame[(frame["y"] == int(row["given"][0])) & (frame[parent] == int(row["given"][1]))][child].dropna()
        lows = [(int((cells == int(value)).sum()) + Fraction(1, 3)) / (len(cells) + 2) for value in stored["values"]]
        assert row["p"] == [[str(low), str(low + Fraction(1, len(cells) + 2))] for low in lows]
    model.save(tmp_path / "tan.json")
    assert (loaded := fx.load(tmp_path / "tan.json")) == model
    assert loaded.stored() == model.stored()


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_columns_plays_no_part(seed):
    frame = table(seed).assign(g=lambda frame: frame["a"], h=lambda frame: frame["a"])  # copies make ties
    for columns in (frame.columns[::-1], np.random.default_rng(seed).permutation(frame.columns)):
        model = fx.fit(frame[columns], "y", structure="tan")
        assert {f: model.parents(f)[1] for f in model.features if model.parents(f)[1:]} == forest(frame)


@pytest.mark.shared
def test_soybean_is_predicted_alike_with_its_columns_reversed():
    frame = fx.read_table(SHARED / "uci" / "soybean.csv")
    one, other = (fx.fit(table, "class", structure="tan") for table in (frame, frame.iloc[:, ::-1]))
    assert fx.predict_table(one, frame).rows == fx.predict_table(other, frame).rows


def test_a_weight_counts_as_that_many_rows():
    frame = table(0, 120).assign(w=np.arange(120) % 3 + 1)
    repeated = frame.loc[frame.index.repeat(frame["w"])].drop(columns="w")
    assert fx.fit(frame, "y", weights="w", structure="tan") == fx.fit(repeated, "y", structure="tan")


def test_it_learns_what_independence_cannot(cli):
    random = np.random.default_rng(0)
    x = pd.DataFrame({"size": random.random(400), "open": random.choice(["yes", "no"], 400), "idle": "same"})
    x.assign(y=(y := (x["size"] > 0.5) ^ (x["open"] == "yes"))).to_csv("xor.csv", index=False)
    estimator = fx.NaiveCredalClassifier(structure="tan", bins={"size": [0.5]}).fit(x, y)
    assert estimator.score(x, y) == 1
    assert {*fx.explain_rows(estimator.model_, x)["explanation"]} == {frozenset({"size", "open"})}
    assert len(estimator.predict(x.assign(size=None))) == len(estimator.predict_intervals(x.assign(size=None))) == 400
    cli("fit", "xor.csv", "--target", "y", "--structure", "tan", "--bins", "size=0.5", "-o", "tan.json")
    run = cli("explain", "tan.json", "--data", "xor.csv", "--limit", 3, "--contaminate", 0.01, "--verify", "--json")
    assert [(row["size"], row["level"]) for row in run.json["rows"]] == [(2, "certified")] * 3
    run = cli("experiment", "xor.csv", "--target", "y", "--structure", "naive,tan", "--folds", 2, "--json")
    scores = {row["dataset"]: row["u65"] for row in run.json["results"]}
    assert scores["xor (naive)"] < 0.7 < 0.85 < scores["xor (tan)"]
    assert "naive or tan" in cli("fit", "xor.csv", "--target", "y", "--structure", "star", "-o", "no.json").err


@pytest.mark.shared
def test_it_scores_as_published_on_car():
    means = fx.experiment(SHARED / "uci" / "car.csv", "class", structure="tan", explain=0).means
    assert means["car", "1"]["u65"] == pytest.approx(0.94, abs=0.01)
