import pandas as pd
import pytest
from distributed import LocalCluster
from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeClassifier

import formalx as fx
from formalx.experiments import runner
from formalx.report.experiment_plots import quartiles
from tests.support import ANIMALS

SMALL = [ANIMALS, "--target", "animal", "-s", "1,4", "--folds", 3, "--explain", 2]


def untimed(path):
    frame = pd.read_csv(path)
    return frame[~frame["metric"].str.startswith("seconds")].reset_index(drop=True)


def test_scores_of_a_table_whose_answer_is_known(cli, write, tmp_path):
    """f gives the class away, except in the rows where it is missing, which the equal priors leave undecided."""
    data = write("t.csv", "f,y\n" + "u,a\nv,b\n" * 45 + "?,a\n?,b\n" * 5)
    (found,) = cli("experiment", data, "--target", "y", "--folds", 5, "-o", "r.html", "--json").json["results"]
    expected = {"determinacy": 0.9, "single_accuracy": 1, "set_accuracy": 1, "u65": 0.965, "u80": 0.98}
    expected |= {"bayes_where_decided": 1, "size_contrastive": 1, "size_undecided": 0, "verified": 1, "disagreed": 0}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert {"results.csv", "scores.png", "sizes.png"} <= {path.name for path in (tmp_path / "r-files").iterdir()}
    assert "data:image/png" in (tmp_path / "r.html").read_text()
    assert {"formalx", "ortools", "seed", "smoothing", "n"} <= set(pd.read_csv(tmp_path / "r-files" / "results.csv"))


def test_an_interrupted_run_resumes_without_redoing_work(cli, tmp_path, monkeypatch):
    calls, real = [], runner.run_fold

    def counted(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(runner, "run_fold", counted)
    assert cli("experiment", *SMALL, "-o", "r.csv").code == 130
    assert "INCOMPLETE: interrupted after 2 of 6" in (tmp_path / "r.csv").read_text()
    assert cli("experiment", *SMALL, "-o", "r.csv").code == 0
    assert len(calls) == 3 + 4
    next((tmp_path / "r-files" / "folds").iterdir()).write_text("")
    assert cli("experiment", *SMALL, "-o", "r.csv").code == 0
    assert len(calls) == 7 + 1
    cli("experiment", *SMALL, "-o", "fresh.csv")
    assert untimed("r.csv").equals(untimed("fresh.csv"))
    cli("experiment", *SMALL, "--seed", 1, "-o", "r.csv")
    assert len(calls) == 8 + 6 + 6
    assert not untimed("r.csv")["value"].equals(untimed("fresh.csv")["value"])


def test_processes_and_a_dask_cluster_give_the_serial_results(cli, tmp_path):
    cli("experiment", *SMALL, "-o", "serial.csv")
    cli("experiment", *SMALL, "--jobs", 2, "-o", "jobs.csv")
    rows = ["explain", ANIMALS, "--target", "animal"]
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        assert cli("experiment", *SMALL, "--scheduler", cluster.scheduler_address, "-o", "dask.csv").code == 0
        assert cluster.scheduler.n_tasks >= 6
        assert cli(*rows, "--scheduler", cluster.scheduler_address).out == cli(*rows).out
    assert untimed("serial.csv").equals(untimed("jobs.csv"))
    assert untimed("serial.csv").equals(untimed("dask.csv"))


def test_each_explained_row_has_its_own_sizes_counts_and_times(tmp_path):
    """y is true where a or b is, so a tree's explanations are known: a alone, b alone, or both at 0."""
    data = pd.DataFrame({"a": [0, 0, 1, 1] * 10, "b": ["no", "yes"] * 20, "c": [0] * 20 + [1] * 20})
    data["y"] = (data.a > 0) | (data.b == "yes")
    data["y"] = data.y.astype(object).mask(
        data.index == 0
    )  # so that the numbers of the rows are not their places among those that count
    asked = {"models": {"tree": DecisionTreeClassifier()}, "claims": ["prediction", "pair"], "count": True}
    result = fx.experiment(data, "y", [1, 30], folds=2, explain=4, folder=tmp_path, **asked)
    frame = result.to_frame()
    trees = frame[frame.model == "tree"].join(data.set_axis(data.index + 1), on="row")
    assert len(trees) == 2 * 4 * 2 and trees.right.all() and trees.decided.all() and trees.s.isna().all()
    assert (trees["size"] == 2 - trees.y).all() and (trees["count"] == 1 + ((trees.a > 0) & (trees.b == "yes"))).all()
    pairs = frame[(frame.model == "naive") & (frame.claim == "pair")]
    assert len(pairs) and pairs.filter(regex="seconds|listing").gt(0).all(axis=None) and not result.disagreed
    lines = [line[:5] for line in result.explanations() if line[1:3] == ["30", "prediction"]]
    undecided = (frame.s.eq(30) & frame.claim.eq("prediction") & ~frame.decided).sum()
    assert undecided and ["data", "30", "prediction", "no", str(undecided)] in lines
    assert {"cactus", "cactus-listing", "sizes", "counts"} <= {path.stem for path in tmp_path.glob("*.png")}
    assert len(pd.read_csv(tmp_path / "explanations.csv")) == len(frame)
    again = fx.experiment(data, "y", [1, 30], folds=2, explain=4, folder=tmp_path, **asked)
    assert again.to_frame().equals(frame)


def test_values_of_s_stand_where_they_lie_on_the_axis():
    result, ax = fx.experiment(ANIMALS, "animal", [1, 2, 8], folds=2, explain=3, check=0), Figure().subplots()
    result.figure("determinacy").draw(ax)
    assert [*ax.lines[0].get_xdata()] == [1, 2, 8]


def test_the_command_takes_an_estimator_and_names_one_that_fails(cli):
    asked = "experiment", ANIMALS, "--target", "animal", "--folds", 2, "--explain", 1, "--claims", "pair", "--model"
    assert "animals (tree)" in cli(*asked, "tree=sklearn.tree:DecisionTreeClassifier").out
    assert (
        "the model near cannot be fitted and imported" in cli(*asked, "near=sklearn.neighbors:KNeighborsClassifier").err
    )


def test_the_printed_quartiles_are_those_that_pandas_computes():
    result = fx.experiment(ANIMALS, "animal", claims=["pair"], folds=2, explain=9, check=0, timed=0)
    frame = result.to_frame()
    first, middle, third = frame["size"][frame["decided"]].astype(float).quantile([0.25, 0.5, 0.75])
    assert f"{middle:g} [{first:g}, {third:g}]" in repr(result)
    assert quartiles([9, 9, 42, 59, 292, 874, 1453, 1611]) == (33.75, 175.5, 1018.75)
    assert quartiles([1.0, 3.0, float("inf")]) == (2, 3, float("inf"))
