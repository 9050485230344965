"""formalx in containers, under schedulers and in workers."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import formalx as fx
from formalx.cli import main
from formalx.games.masks import Spool
from tests.imported.models import fitted
from tests.support import ANIMALS, FORMALX, ROOT

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def python(script, **options):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300, **options)


def test_compiled_code_runs_where_no_folder_can_be_written(tmp_path):
    """Files stand where the folders would go, since permissions do not bind root."""
    shutil.copytree(ROOT / "formalx", tmp_path / "formalx", ignore=shutil.ignore_patterns("__pycache__"))
    for path in [tmp_path / "home", *(init.with_name("__pycache__") for init in tmp_path.rglob("__init__.py"))]:
        path.touch()
    env = {key: value for key, value in os.environ.items() if key not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    script = f"""
import formalx as fx
from formalx.models.trees.walking import add_leaves
print(*fx.load({str(ROOT / "tests/formats/version-1/trees.json")!r}).predict([40, "own"]), add_leaves.stats.cache_path)
"""
    run = python(script, cwd=tmp_path, env=env | {"HOME": str(tmp_path / "home")})
    assert (run.stdout, run.stderr) == ("yes None\n", "")


@posix
def test_a_child_that_is_forked_while_numba_compiles_can_compile():
    script = """
import os, signal, threading, time
from numba import njit
from numba.core.compiler_lock import global_compiler_lock
import formalx.core.native

started = threading.Event()
def compile_slowly():
    with global_compiler_lock:
        started.set()
        time.sleep(0.5)
threading.Thread(target=compile_slowly).start()
started.wait()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(njit(lambda: 7)())
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert python(script).stdout == "7\n"


def alive(group):
    """The processes of a group that have not ended."""
    listing = subprocess.check_output(["ps", "-eo", "pgid=,stat=,args="], text=True).splitlines()
    return [line for line in listing if line.split()[0] == str(group) and not line.split()[1].startswith("Z")]


def eventually(test):
    end = time.monotonic() + 120
    while not test():
        assert time.monotonic() < end
        time.sleep(0.1)


IN_PYTHON = (
    "import formalx as fx; fx.explain_table(fx.load('m.json'), 'rows.csv', engine='milp', n_jobs=2, output='o.jsonl')"
)
COMMAND = ["explain", "m.json", "--data", "rows.csv", "--engine", "milp", "--jobs", "2", "-o", "o.jsonl"]


@posix
@pytest.mark.skipif(not shutil.which("ps"), reason="needs ps")
@pytest.mark.parametrize(
    ("command", "whole_group", "code"),
    [
        ([*FORMALX, *COMMAND], False, 130),
        ([*FORMALX, *COMMAND], True, 130),
        ([sys.executable, "-c", IN_PYTHON], False, 143),
    ],
    ids=["command", "as timeout sends it", "python"],
)
def test_sigterm_keeps_the_finished_rows_and_stops_the_workers(command, whole_group, code, tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (20_000, 16))).add_prefix("f")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    fx.fit(rows.assign(y=rows.sum(axis=1) // 6), "y").save(tmp_path / "m.json")
    process = subprocess.Popen(command, cwd=tmp_path, start_new_session=True, stderr=subprocess.PIPE, text=True)
    try:
        eventually(lambda: any(draft.stat().st_size for draft in tmp_path.glob(".o.jsonl.*")))
        process.terminate()
        if whole_group:
            os.killpg(process.pid, signal.SIGTERM)
        errors = process.communicate(timeout=120)[1]
        assert (process.returncode, "Traceback" in errors) == (code, False)
        eventually(lambda: not alive(process.pid))
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    lines = [*map(json.loads, (tmp_path / "o.jsonl").read_text().splitlines())]
    done = [line["row"] for line in lines if "row" in line]
    assert (done, lines[-1]["stopped"]) == ([*range(1, max(done) + 1)], "interrupt")


def test_a_crash_has_an_exit_code_of_its_own(monkeypatch):
    monkeypatch.setattr("formalx.cli.sources.expression", lambda text: 1 / 0)
    run = CliRunner().invoke(main, ["verify", "--formula", "a"])
    assert (run.exit_code, "ZeroDivisionError" in run.stderr, "crashed" in run.stderr) == (70, True, True)


@posix
def test_a_closed_standard_output_gets_a_message_and_the_file_is_written(tmp_path):
    command = ["bash", "-c", 'exec "$@" >&-', "-", *FORMALX, "primes", "--formula", "a & b", "-o", "primes.json"]
    run = subprocess.run(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr.splitlines()[-1]) == (
        2,
        "Error: cannot write to standard output: Bad file descriptor",
    )
    assert json.loads((tmp_path / "primes.json").read_text())["primes"] == [["a", "b"]]


def sent(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("name", ["forest", "mixed", "naive", "tan"])
def test_games_rules_and_results_can_be_sent_by_a_worker(name, tmp_path):
    if name in ("naive", "tan"):
        model, data = fx.fit(ANIMALS, "animal", structure=name), pd.read_csv(ANIMALS).drop(columns="animal")
    else:
        model, data = fx.from_sklearn(*fitted(name, 3)), fitted(name, 3)[1]
    x, rows = data.iloc[0], data.head(2)
    other = min({*model.classes} - model.predict(x))
    for game in model.why(x), model.why(x, fixed=model.features[0]), model.why_not(x, other):
        primes, rule = set(fx.primes(game)), fx.widen(game, game.players)
        assert set(fx.primes(sent(game))) == set(fx.primes(sent(game.dual()).dual())) == primes
        assert (repr(sent(rule)), all(x[feature] in sent(rule)[feature] for feature in rule)) == (repr(rule), True)
        for result in fx.explain(game, verify=True), fx.attribute(game):
            assert (repr(sent(result)), sent(result).rows) == (repr(result), result.rows)
    table = fx.explain_table(model, rows, rule=True, certificate=tmp_path / "proofs.jsonl")
    for result in table, fx.verify_table(model, rows), fx.predict_table(model, rows), fx.explain_summary(model, rows):
        assert (repr(sent(result)), sent(result).ok) == (repr(result), result.ok)


def test_so_can_campaigns_experiments_and_lists_that_are_kept_on_disk():
    for result in fx.campaign(2), fx.experiment(ANIMALS, "animal", folds=2, explain=0):
        assert repr(sent(result)) == repr(result)
    block = np.arange(3_000_000, dtype=np.uint64)[:, None]
    assert (np.concatenate([*sent(Spool(5, [block])).blocks()]) == block).all()


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.net", 'net { }\nnode rain { states = ("yes" "no"); }', "Hugin's NET format; convert it to BIF"),
        ("a.xdsl", '<?xml version="1.0"?>\n<smile version="1.0"><nodes/></smile>', "XDSL format; convert it to BIF"),
        ("a.uai", "BAYES\n1\n2\n1\n1 0\n2\n0.5 0.5\n", "UAI format; convert it to BIF"),
        ("a.xml", '<BIF VERSION="0.3"><NETWORK/></BIF>', "XMLBIF; rename"),
        (
            "a.model",
            bytes(136) + b"\x0f" + bytes(7) + b"binary:logistic\x06" + bytes(7) + b"gbtree",
            "old binary format",
        ),
    ],
)
def test_a_format_that_is_not_read_is_named(name, content, named, cli, write):
    for options in [], ["--target", "rain"]:
        run = cli("explain", write(name, content), *options, "--at", "a=1")
        assert (run.code, named in run.err) == (2, True)


def test_a_formula_is_read_under_any_name(write):
    assert fx.smallest(fx.load(write("gates.net", "a & b"))) == {"a", "b"}
