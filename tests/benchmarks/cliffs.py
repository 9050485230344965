"""Work that is easy to make slow: whole tables, several rivals, wide counts, and the choice of engine."""

import math
import tempfile
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import formalx as fx
from formalx.engines.catalogue import NAMES
from tests.benchmarks.timing import header, in_fresh_process, row, timed
from tests.support import SHARED, TALK, data_row, wide_model

PATIENCE = 8


def uci(name):
    return SHARED / "uci" / f"{name}.csv"


def claim(name, number, rivals=False):
    model, x = fx.fit(uci(name), "class", **TALK), data_row(uci(name), number)
    if not rivals:
        return model.why(x)
    beaten = {a: [b for b in model.classes if b != a and model.dominates(x, a, b)] for a in model.classes}
    best = max(beaten, key=lambda a: len(beaten[a]))
    return model.why(x, best, beaten[best])


def wide(width):
    model, x = wide_model(width)
    return model.why(x, "a", "b")


def tables():
    header("Data", "scikit-learn's `predict`", "`explain_rows`, default fit", "Ratio", "The talk's fit", "Ratio")
    fx.smallest(claim("splice", 6))
    for name in ("car", "nursery", "splice", "soybean"):
        table = pd.read_csv(uci(name), dtype=str, keep_default_na=False)
        x, y = table.drop(columns="class"), table["class"]
        theirs, _ = timed(partial(make_pipeline(OrdinalEncoder(), CategoricalNB()).fit(x, y).predict, x), 5)
        ours = (timed(partial(fx.explain_rows, fx.fit(table, "class", **fit), x), 3)[0] for fit in ({}, TALK))
        row(name, f"{theirs:.3f} s", *(cell for own in ours for cell in (f"{own:.3f} s", f"{own / theirs:,.1f}x")))
    random = np.random.default_rng(0)
    x, y = pd.DataFrame(random.integers(0, 4, (5000, 10))), random.integers(0, 100, 5000)
    estimator = fx.NaiveCredalClassifier().fit(x, y)
    ratio = timed(partial(estimator.predict, x), 3)[0] / timed(partial(estimator.predict_set, x), 3)[0]
    print(f"\nThe estimator's predict with 100 classes takes {ratio:.1f}x the time of predict_set.")


def rate(game, engine, seconds):
    found, blocks = 0, fx.prime_blocks(game, engine=engine, timeout=seconds)

    def listing():
        nonlocal found
        with suppress(fx.Timeout):
            for block in blocks:
                found += len(block)

    return 1 / timed(listing)[0] * found


def rivals():
    header("Against several rivals", "Primes a second", "With `milp`", "First by size", "`smallest`")
    for name, number in ("splice", 6), ("soybean", 56):
        game = claim(name, number, rivals=True)
        first = timed(lambda game=game: next(fx.primes(game, "size")), 3)[0]
        rates = (f"{rate(game, engine, 2):,.0f}" for engine in ("auto", "milp"))
        row(
            f"{name}, row {number}",
            *rates,
            *(f"{1000 * t:.1f} ms" for t in (first, timed(partial(fx.smallest, game), 3)[0])),
        )


def several_classes():
    """Both rates are of `fx.primes`, which gives frozensets."""
    header("Several classes", "Classes", "Primes", "Primes a second", "Over the rate of one pair")
    folder = SHARED / "naive-bayes"
    pair = fx.load(folder / "backache.json").why(data_row(folder / "backache.csv"))
    usual = 1e6 / timed(lambda: sum(1 for _ in islice(fx.primes(pair), 10**6)), 3)[0]
    for number in 23, 44, 49, 56, 82, 182:
        game = claim("soybean", number)
        seconds, count = timed(lambda game=game: sum(1 for _ in fx.primes(game)), 3)
        rates = f"{count / seconds:,.0f}", f"{count / seconds / usual:.2f}"
        row(f"soybean, row {number}", len(game.assertion.classes), f"{count:,}", *rates)


def counts():
    header("Work", "Time", "Peak memory", "Result")
    promoters = (
        "game = fx.load(SHARED / 'naive-bayes/promoters.json').why(data_row(SHARED / 'naive-bayes/promoters.csv'))"
    )
    width = "model, x = wide_model({})\ngame = model.why(x, 'a', 'b')".format
    for work, setup, expression in [
        ("count, promoters", promoters, "fx.count(game)"),
        *((f"count, {n} gains", width(n), "fx.count(game)") for n in (50, 54, 58)),
        ("count by size, 50 gains", width(50), "sum(fx.count_by_size(game).values())"),
        ("bounds, 300 gains (high / low)", width(300), "round((b := fx.count_bounds(game))[1] / b[0], 3)"),
        ("samples, 60 gains", width(60), "len(fx.sample(game, 100_000))"),
        ("Shapley power, 44 gains (its sum)", width(44), "int(sum(fx.shapley(game).values()))"),
    ]:
        seconds, peak, value = in_fresh_process(setup, expression)
        row(work, f"{seconds:.2f} s", f"{peak} MB", f"{value:,}" if isinstance(value, int) else value)
    with tempfile.TemporaryDirectory() as folder:
        for name, game in (
            ("eu28", fx.load(SHARED / "voting" / "eu28-lisbon-2019.json")),
            ("splice row 6", claim("splice", 6)),
        ):
            for path in Path(folder, "model.cnf"), Path(folder, "model.lp"):
                seconds = timed(partial(fx.export, game, path))[0]
                row(f"export, {name}, {path.suffix}", f"{seconds:.2f} s", "", path.read_text()[2:].partition(":")[0])


def listed(game, **how):
    return sum(map(len, islice(fx.primes(game, **how), 1000)))


def choices():
    header("Case", "`auto`", "Best named", "Within 3x and half a second")
    random = Random(0)
    weights = {f"p{k}": random.randrange(10**8, 10**9) for k in range(40)}
    vote, grid = (
        fx.weighted_game(weights, sum(weights.values()) // 2),
        fx.connectivity_game(nx.grid_2d_graph(6, 6), (0, 0), (5, 5)),
    )
    cover = fx.formula(" & ".join(f"(v{a} | v{b})" for a, b in nx.gnm_random_graph(70, 140, seed=0).edges))
    eu, tree = fx.load(SHARED / "voting" / "eu28-lisbon-2019.json"), fx.load(SHARED / "aralia" / "edf9201.xml")
    large = fx.connectivity_game(nx.grid_2d_graph(10, 10), (0, 0), (9, 9))
    games = {
        "6 x 6 grid": grid,
        "10 x 10 grid": large,
        "its cuts": large.dual(),
        "vertex cover": cover,
        "nine-digit vote": vote,
        "two rules": fx.voting_game(range(100), [([random.randint(1, 99) for _ in range(100)], 3300), ([1] * 100, 50)]),
        "eu28": eu,
        "edf9201": tree,
    }
    games |= {"40 gains": wide(40), "splice row 6": claim("splice", 6), "soybean row 56": claim("soybean", 56)}
    cases = [(name, query) for name in games for query in (fx.smallest, listed)]
    for name, query in [*cases, *((name, fx.count) for name in ("nine-digit vote", "eu28", "edf9201", "40 gains"))]:
        times = {}
        for engine in ("auto", *(engine for engine in NAMES if engine != "scip")):
            with suppress(fx.Unsupported, fx.Timeout):
                times[engine] = timed(
                    partial(query, games[name], engine=engine, timeout=min(PATIENCE, *times.values(), PATIENCE))
                )[0]
        auto, best = times.pop("auto", math.inf), min(times, key=times.get, default=None)
        named = "none is quicker" if best is None else f"{best}, {times[best]:.2f} s"
        row(
            f"{query.__name__}, {name}",
            f"{auto:.2f} s",
            named,
            "yes" if auto <= 3 * times.get(best, math.inf) + 0.5 else "NO",
        )


def run():
    for part in tables, rivals, several_classes, counts, choices:
        part()
        print()
