"""Inputs are kept, verdicts survive a closed pipe, and a full disk or a limit on memory gets a message."""

import json
import os
import subprocess
import sys
from inspect import getfullargspec, isfunction, unwrap

import pytest

import formalx as fx
from tests.support import ANIMALS, AT, FORMALX, INSTANCES, TABLE, X

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and Linux's limits")


@pytest.mark.parametrize(
    "arguments",
    [
        ["verify", "--formula", "a", "--claims", "in.txt", "-o", "in.txt"],
        ["verify", "--formula", "a", "--claims", "in.txt", "-o", "link.txt"],
        ["primes", "in.txt", "-o", "./in.txt"],
        ["primes", "in.txt", "--certificate", "in.txt"],
        ["primes", "in.cnf", "--export", "in.cnf"],
        ["explain", "m.json", "--data", "in.csv", "-o", "in.csv"],
        ["explain", "m.json", "--data", "in.csv", "-o", "m.json"],
        ["explain", "m.json", "--data", "in.csv", "--certificate", "m.json"],
        ["predict", "m.json", "in.csv", "-o", "in.csv"],
        ["attribute", "in.txt", "-o", "in.txt"],
        ["primes", "in.txt", "-o", "out.json", "--certificate", "out.json"],
    ],
)
def test_no_output_replaces_an_input(cli, write, animals, tmp_path, arguments):
    animals.save("m.json")
    write("in.csv", ANIMALS.read_bytes()), write("in.cnf", "p cnf 1 1\n1 0\n")
    os.link(write("in.txt", "a\n"), "link.txt")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cli(*arguments).code == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_nor_does_it_from_python(animals, write):
    path = write("in.csv", ANIMALS.read_bytes())
    for task in fx.explain_table, fx.predict_table:
        with pytest.raises(fx.InputError, match="also an input"):
            task(animals, path, output=path)
    assert path.read_bytes() == ANIMALS.read_bytes()


def test_a_closed_pipe_keeps_the_verdict_and_the_file(write, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*FORMALX, "verify", "--formula", "a | b", "--claims", write("c.txt", "a\n"), "-o", tmp_path / "r.json"]
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == 1
    os.close(writer)
    assert json.loads((tmp_path / "r.json").read_text())["missing"] == ["b"]


@linux
def test_a_full_disk_gets_a_message(tmp_path, cli):
    with open("/dev/full", "w") as full:
        run = subprocess.run([*FORMALX, "primes", "--formula", "a"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (2, "Error: cannot write to standard output: No space left on device\n")
    (tmp_path / "out.csv").symlink_to("/dev/full")
    run = cli("primes", "--formula", "a", "-o", "out.csv")
    assert (run.code, "No space left" in run.err) == (2, True)


def limited(*arguments):
    command = ["bash", "-c", 'ulimit -v 1500000 && exec "$@"', "-", *FORMALX, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@linux
@pytest.mark.parametrize(
    "arguments",
    [["primes", "--formula", "a & b"], ["verify", INSTANCES / "cooling.xml"], ["explain", *AT, "--all", "--verify"]],
    ids=lambda arguments: arguments[0],
)
def test_a_small_job_runs_under_a_limit_on_memory(arguments):
    assert limited(*arguments).returncode == 0


@linux
def test_the_deepest_diagram_fits_its_stack(write):
    chain = write("deep.txt", " & ".join(f"(a{i} | b{i})" for i in range(2_500)))
    assert json.loads(limited("primes", chain, "--count", "--engine", "diagram", "--json").stdout)["count"] == 2**2_500


@linux
def test_a_job_past_a_limit_on_memory_gets_a_message(write):
    """The terms are the edges of an expander, so the diagram is exponential in every order."""
    terms = [f"a{i} & a{(factor * i + 1) % 211}" for i in range(211) for factor in (2, 17, 59)]
    run = limited("primes", write("wide.txt", " | ".join(terms)), "--count", "--engine", "diagram")
    assert (run.returncode, "ulimit" in run.stderr, "Traceback" in run.stderr) == (2, True, False)


def test_a_limit_on_one_observation_cuts_the_list(cli):
    found = cli("explain", *AT, "--prefer", "dog", "--over", "horse", "--limit", 1, "--json").json
    assert (len(found["explanations"]), found["complete"]) == (1, False)


def test_a_table_of_which_no_row_was_checked_is_not_verified(animals, cli):
    rabbits = fx.read_table(ANIMALS).tail(2)
    for options in {"prefer": "horse", "over": "rabbit"}, {"rows": 0}:
        result = fx.explain_table(animals, rabbits, verify=True, **options)
        assert (result.ok, "Not verified" in repr(result)) == (False, True)
    rabbits.to_csv("rows.csv", index=False)
    assert cli("explain", *TABLE, "--data", "rows.csv", "--prefer", "horse", "--over", "rabbit", "--verify").code == 3


def test_an_unknown_keyword_is_never_swallowed(animals):
    frame, intervals = fx.read_table(ANIMALS), ({"a": 1}, {})
    on_tables = fx.explain_rows, fx.explain_table, fx.explain_summary, fx.summarize, fx.predict_table, fx.verify_table
    calls = [
        *((call, animals, frame) for call in on_tables),
        *((call, data, "animal") for call in (fx.fit, fx.experiment) for data in (frame, ANIMALS)),
        *((fx.load, INSTANCES / name) for name in ("cooling.xml", "flu.json")),
        (fx.predict_table, animals, X),
        (fx.credal_model, *intervals),
        (fx.read_table, ANIMALS),
        (animals.why, X, "horse"),
        (animals.why_not, X, "horse"),
        (animals.why_undecided, X, "dog", "rabbit"),
    ]
    for call, *arguments in calls:
        with pytest.raises(TypeError, match="flods"):
            call(*arguments, flods=3)
    open_ended = {name for name in fx.__all__ if isfunction(f := getattr(fx, name)) and getfullargspec(unwrap(f)).varkw}
    assert open_ended <= {call.__name__ for call, *_ in calls}


def test_each_of_several_outputs_is_written(cli, tmp_path):
    run = cli("primes", "--formula", "a | b & c", "-o", "one.json", "-o", "two.txt")
    assert run.code == 0 and "Written to one.json and two.txt." in run.err
    assert sorted(json.loads((tmp_path / "one.json").read_text())["primes"]) == [["a"], ["b", "c"]]
    assert "{b, c}" in (tmp_path / "two.txt").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fit", *TABLE, "-o", "a.json", "-o", "b.json"], "-o can be given only once"),
        (["experiment", *TABLE, "-o", "a.csv", "-o", "b.csv"], "-o can be given only once"),
        (["checker", "-o", "a.py", "-o", "b.py"], "-o can be given only once"),
        (["primes", "--formula", "a", "-o", "a.png", "--plot", "primes", "--plot", "gains"], "only once"),
        (["primes", "--formula", "a", "-o", "a.json", "-o", "./a.json"], "named for two outputs"),
    ],
)
def test_an_output_that_would_be_dropped_is_refused(cli, tmp_path, words, message):
    run = cli(*words)
    assert (run.code, [*tmp_path.iterdir()]) == (2, []) and message in run.err


def test_a_named_plot_goes_into_the_pictures_alone(cli, tmp_path):
    assert cli("explain", *TABLE, "--row", 1, "--plot", "posterior", "-o", "a.svg", "-o", "a.json").code == 0
    assert "<svg" in (tmp_path / "a.svg").read_text() and json.loads((tmp_path / "a.json").read_text())["complete"]


def test_a_picture_that_cannot_be_drawn_loses_no_other_file(cli, tmp_path):
    run = cli("primes", "--formula", "a | b", "--count", "-o", "a.png", "-o", "a.json")
    assert (run.code, [path.name for path in tmp_path.iterdir()]) == (2, ["a.json"]) and "no plot" in run.err
    assert "written all the same: a.json" in run.err
    assert json.loads((tmp_path / "a.json").read_text())["count"] == 2
