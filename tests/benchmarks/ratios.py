"""Each tuned path against a baseline measured in the same run."""

import compileall
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import formalx as fx
from tests.benchmarks import baselines
from tests.benchmarks.timing import header, row, timed
from tests.support import ANIMALS, FORMALX, SHARED, TALK, data_row

BACKACHE = 11_746_353
MUSHROOM = SHARED / "uci" / "mushroom.csv"


def faster(work, seconds, baseline):
    row(work, f"{seconds:.3f} s", f"{baseline:.3f} s", f"{baseline / seconds:.2f}x the rate")


def within(work, seconds, baseline):
    row(work, f"{seconds:.3f} s", f"{baseline:.3f} s", f"{seconds / baseline:.2f}x the time")


def command(*words):
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def listing(folder):
    files = [SHARED / "naive-bayes" / f"backache.{suffix}" for suffix in ("json", "csv")]
    game = fx.load(files[0]).why(data_row(files[1]), "c0", "c1")
    gains, need = [*fx.terms(game).G.values()], -fx.terms(game).C
    baseline, found = timed(lambda: sum(1 for _ in baselines.depth_first(gains, need)), 2)
    expected = np.sort(np.fromiter(baselines.depth_first(gains, need), np.uint64))
    assert found == BACKACHE
    assert np.array_equal(np.sort(np.concatenate([*fx.prime_blocks(game)]).ravel()), expected)
    for work, call, repeats in (
        ("`prime_blocks`, backache", lambda: sum(map(len, fx.prime_blocks(game))), 3),
        ("`primes`, as frozensets", lambda: sum(1 for _ in fx.primes(game)), 2),
        ("`count`", lambda: fx.count(game), 3),
    ):
        seconds, found = timed(call, repeats)
        assert found == BACKACHE
        faster(work, seconds, baseline)
    for name in ("all.csv", "all.jsonl", "all.txt"):
        words = [
            *FORMALX,
            "explain",
            files[0],
            "--data",
            files[1],
            "--row",
            "1",
            "--prefer",
            "c0",
            "--over",
            "c1",
            "--all",
            "-o",
            folder / name,
        ]
        seconds, _ = timed(lambda words=words: command(*words))
        with open(folder / name, "rb") as file:
            assert (
                sum(line.startswith((b"  {", b'{"', b"1", b"2")) and b"engine)" not in line for line in file)
                == BACKACHE
            )
        (folder / name).unlink()
        faster(f"`formalx explain --all -o {name}`", seconds, baseline)


def edible_rows(count):
    """Rows with a one-class prediction, each column drawn from mushroom's edible rows."""
    table, generator = pd.read_csv(MUSHROOM), np.random.default_rng(0)
    features = table.drop(columns="class")
    edible = features[table["class"] == "edible"]
    drawn = pd.DataFrame({name: generator.choice(edible[name].to_numpy(), count + count // 10) for name in edible})
    decided = [len(p) == 1 for p in fx.NaiveCredalClassifier(**TALK).fit(features, table["class"]).predict_set(drawn)]
    return drawn[decided][:count], features, table["class"]


def table():
    rows, features, classes = edible_rows(300_000)
    bayes, model = (
        make_pipeline(OrdinalEncoder(), CategoricalNB()).fit(features, classes),
        fx.fit(MUSHROOM, "class", **TALK),
    )
    baseline, _ = timed(lambda: bayes.predict(rows), 3)
    seconds, result = timed(lambda: fx.explain_rows(model, rows, progress=False), 3)
    assert len(result) == 300_000
    assert result["size"][::3000].equals(fx.explain_rows(model, rows[::3000], engine="milp", progress=False)["size"])
    assert all(model.why(rows.iloc[i]).wins(result["explanation"].iloc[i]) for i in range(0, len(rows), 3000))
    within("`explain_rows`, 300,000 rows", seconds, baseline)


def values():
    worths, names = np.random.default_rng(0).random(2**20), [f"p{i}" for i in range(20)]
    baseline, expected = timed(lambda: baselines.shapley(worths), 5)
    seconds, sigma = timed(lambda: fx.sufficient_value(fx.Game.from_table(names, worths), "shapley"), 5)
    game = fx.Game.from_table(names, worths)
    assert np.allclose([*fx.shapley(game).values()], expected)
    for name, coalition in sigma.coalitions.items():
        subgame = game.subgame(coalition)
        assert np.isclose(sigma[name], baselines.shapley(subgame.worths().table)[subgame.players.index(name)])
    within("sigma over Shapley, 20 players", seconds, baseline)


def solvers():
    game = fx.fit(MUSHROOM, "class", **TALK).why(data_row(MUSHROOM, 4000), "poisonous", "edible")
    expected, sample = set(fx.primes(game)), 300
    baseline, _ = timed(lambda: [*baselines.solve_and_block([*fx.terms(game).G.values()], -fx.terms(game).C, sample)])
    for engine in ("sat", "milp"):
        seconds, found = timed(lambda engine=engine: list(fx.primes(game, engine=engine)))
        assert (len(found), set(found)) == (15_615, expected)
        faster(f"`{engine}`, mushroom row 4000", seconds, baseline * len(found) / sample)
    with tempfile.TemporaryDirectory() as folder:
        exporting, _ = timed(lambda: fx.export(game, Path(folder, "model.lp")), 2)
        assert Path(folder, "model.lp").read_text().startswith("\\ exact")
    within("An exact export of that row", exporting, seconds)


def startup(folder):
    compileall.compile_dir(Path(fx.__file__).parent, quiet=1)  # as an install does
    fx.fit(ANIMALS, "animal", **TALK).save(folder / "m.json")
    baseline, _ = timed(lambda: command(sys.executable, "-c", "import numpy"), 7)
    explain = ["explain", folder / "m.json", "--at", "ears=long,tail=short,hair=long"]
    for work, words, expected in (
        ("`formalx --help`", ["--help"], "explain"),
        ("`formalx explain`, one pair", [*explain, "--prefer", "dog", "--over", "horse"], "{ears = long, hair = long}"),
        ("`formalx explain`, the prediction", explain, "{ears = long, tail = short, hair = long}"),
    ):
        seconds, printed = timed(lambda words=words: command(*FORMALX, *words), 7)
        assert expected in printed
        within(work, seconds, baseline)


def run():
    header("Work", "formalx", "Baseline", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        listing(Path(folder))
        table()
        values()
        solvers()
        startup(Path(folder))
