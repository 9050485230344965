"""Every public call on every kind of model, at a usual size and at ten times that. It prints what is slow, or grows
faster than its input."""

import io
import math
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import formalx as fx
from formalx.cli import main
from tests.benchmarks.timing import header, row, timed

PATIENCE, NOTICED = 6, 0.5


def table(rows, width, classes, numeric):
    random = np.random.default_rng(width)
    y = random.integers(0, classes, rows)
    x = random.normal(size=(rows, width)) + 0.5 * random.normal(size=(classes, width))[y]
    x[:, 1:] += 0.7 * x[:, :-1]
    return pd.DataFrame(x.round(3) if numeric else np.digitize(x, [-0.6, 0.6])).add_prefix("f"), y


def fitted(x, y, **options):
    return fx.fit(x.assign(y=y), "y", **options)


KINDS = {
    "naive": (2, False, fitted),
    "naive, 5 classes": (5, False, fitted),
    "TAN": (2, False, partial(fitted, structure="tan")),
    "linear": (
        2,
        True,
        lambda x, y: fx.from_sklearn(make_pipeline(StandardScaler(), LogisticRegression()).fit(x, y), x),
    ),
    "linear, 5 classes": (5, True, lambda x, y: fx.from_sklearn(LogisticRegression().fit(x, y), x)),
    "boosting": (2, True, lambda x, y: fx.from_sklearn(HistGradientBoostingClassifier(max_iter=30).fit(x, y), x)),
}


def command(*words):
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(errors := io.StringIO()):
            main([*map(str, words), *["--timeout", str(PATIENCE)] * (words[0] not in ("check", "fit"))])
    except SystemExit as end:
        if end.code == 3:
            raise fx.Timeout("unfinished") from None
        assert not end.code, errors.getvalue()


def drawn(plot, *arguments, **options):
    (figure := plot(*arguments, **options).figure).savefig(io.BytesIO(), format="svg")
    plt.close(figure)


def of_a_game(game):
    soon = {"timeout": PATIENCE}
    return {
        "smallest": partial(fx.smallest, game, **soon),
        "cheapest": partial(fx.smallest, game, {name: 1 + k % 3 for k, name in enumerate(game.players)}, **soon),
        "100 primes": lambda: [*islice(fx.primes(game, **soon), 100)],
        "smallest of the dual": lambda: fx.smallest(game.dual(), **soon),
        "100 of the dual": lambda: [*islice(fx.primes(game.dual(), **soon), 100)],
        "veto_players": partial(fx.veto_players, game, **soon),
        "sufficient_value": partial(fx.sufficient_value, game, **soon),
        "find_optimal_coalition": partial(fx.find_optimal_coalition, game, game.players[0], **soon),
        "certify one": partial(fx.certify, game, "one", **soon),
        "null_players": partial(fx.null_players, game, **soon),
        "page": partial(fx.explain, game, "one", output="page.html", **soon),
        "export": partial(fx.export, game, "model.lp", **soon),
    }


def by_features(kind, width):
    classes, numeric, make = KINDS[kind]
    x, y = table(2000, width, classes, numeric)
    (model := make(x, y)).save("model.json")
    game = model.why(at := x.iloc[0])
    other = next(name for name in model.classes if name not in model.predict(at))
    prime, contrast = next(fx.primes(game)), next(fx.primes(game.dual()))
    held = model.why(at, fixed=["f1"])
    given = f"f3 > {at.f3 - 0.5} | f4 > 0" if numeric else f"f3 = {at.f3} | f4 = 1"
    posterior = {"plot_posterior": partial(drawn, fx.plot_posterior, model, at)}
    particular = {
        "naive": {"terms": partial(fx.terms, game), "plot_gains": partial(drawn, fx.plot_gains, game)} | posterior,
        "naive, 5 classes": posterior,
        "TAN": {"plot_network": partial(drawn, fx.plot_network, game)} | posterior,
    }
    return (
        of_a_game(game)
        | particular.get(kind, {})
        | {
            "fit or import": partial(make, x, y),
            "save": partial(model.save, "again.json"),
            "load": partial(fx.load, "model.json"),
            "why": lambda: [model.why(x.iloc[k]) for k in range(100)],
            "widen": partial(fx.widen, game, prime, timeout=PATIENCE),
            "contrast": partial(fx.contrast, game, contrast),
            "check_claims": partial(fx.check_claims, game, [prime], timeout=PATIENCE),
            "smallest, with some fixed": lambda: fx.smallest(model.why(at, fixed=x.columns[:5]), timeout=PATIENCE),
            "widen, with one fixed": lambda: fx.widen(held, next(fx.primes(held)), timeout=PATIENCE),
            "certify a smallest": partial(fx.certify, game, "smallest", timeout=PATIENCE),
            "certify a smallest, with one fixed": partial(fx.certify, held, "smallest", timeout=PATIENCE),
            "why_not, a smallest contrast": lambda: fx.smallest(model.why_not(at, other).dual(), timeout=PATIENCE),
            "smallest, given a formula": lambda: fx.smallest(model.why(at, given=given), timeout=PATIENCE),
            "dominance": partial(model.dominance, at),
            "critical_s": partial(fx.critical_s, model, at, min(model.predict(at)), other, timeout=PATIENCE),
            "plot_dominance": partial(drawn, fx.plot_dominance, model, at),
            "plot_primes": partial(drawn, fx.plot_primes, game, limit=20),
            "check": partial(fx.check, fx.certify(game, "one")),
            "formalx explain --any --verify": partial(
                command,
                "explain",
                "model.json",
                "--at",
                ",".join(f"{k}={v}" for k, v in at.items()),
                "--any",
                "--verify",
            ),
        }
    )


def by_rows(kind, rows):
    classes, numeric, make = KINDS[kind]
    x, y = table(rows, 15, classes, numeric)
    (model := make(x[:1000], y[:1000])).save("model.json")
    x.to_csv("rows.csv", index=False)
    return {
        "fit or import": partial(make, x, y),
        "predict_table": partial(fx.predict_table, model, x),
        "formalx predict": partial(command, "predict", "model.json", "rows.csv"),
        "explain_rows, a tenth": partial(fx.explain_rows, model, x[: rows // 10], timeout=PATIENCE),
        "explain_rows, any prime, a tenth": partial(
            fx.explain_rows, model, x[: rows // 10], smallest=False, timeout=PATIENCE
        ),
        "summarize, a hundredth": partial(fx.summarize, model, x[: rows // 100], timeout=PATIENCE),
        "explain_table, verified, a hundredth": partial(
            fx.explain_table, model, x[: rows // 100], "one", verify=True, timeout=PATIENCE
        ),
        "read_table": partial(fx.read_table, "rows.csv"),
        "verify_table, 1 in 5,000": partial(fx.verify_table, model, x[: rows // 5000], timeout=PATIENCE),
        "formalx explain --any, a tenth": partial(
            command, "explain", "model.json", "--data", "rows.csv", "--any", "--limit", rows // 10
        ),
    }


def by_players(kind, width):
    random, names = np.random.default_rng(0), [f"p{k}" for k in range(width)]
    make = {
        "vote": lambda: fx.weighted_game(
            dict(zip(names, random.integers(1, 20, width).tolist(), strict=True)), 5 * width
        ),
        "formula": lambda: fx.formula(
            " | ".join(f"{a} & {b}" for a, b in zip(names, names[1:] + names[:1], strict=True))
        ),
        "two weighted rules": lambda: fx.voting_game(
            names, [(random.integers(1, 100, width).tolist(), 33 * width), ([1] * width, width // 2)]
        ),
        "random clauses": lambda: fx.formula(
            " & ".join(f"({' | '.join(random.choice(names, 3, replace=False))})" for _ in range(width // 2))
        ),
        "ladder": lambda: fx.connectivity_game(nx.ladder_graph(width // 3), 0, width // 3 - 1),
    }[kind]
    game = make()
    counts = {
        f.__name__: partial(f, game, timeout=PATIENCE)
        for f in (fx.count, fx.count_by_size, fx.prime_shares, fx.banzhaf, fx.shapley, fx.holler, fx.deegan_packel)
    }
    p = dict.fromkeys(game.players, 0.1)
    chances = {f.__name__: partial(f, game, p, timeout=PATIENCE) for f in (fx.probability, fx.importance)}
    others = {
        "build": make,
        "sample": partial(fx.sample, game, 100, timeout=PATIENCE),
        "attribute": partial(fx.attribute, game, timeout=PATIENCE),
        "count_bounds": partial(fx.count_bounds, game, PATIENCE),
        "a block of primes": lambda: next(fx.prime_blocks(game, timeout=PATIENCE)),
        "plot_values": partial(drawn, fx.plot_values, {"chance": p}),
    }
    return of_a_game(game) | counts | chances | others


def by_nodes(kind, count):
    side = math.isqrt(count)
    graph = {
        "path": partial(nx.path_graph, count),
        "grid": partial(nx.grid_2d_graph, side, side),
        "random graph": partial(nx.gnm_random_graph, count, 3 * count, seed=0),
    }[kind]()
    make = partial(fx.connectivity_game, graph, min(graph), max(graph))
    calls = of_a_game(make()) | {"build": make}
    return {name: call for name, call in calls.items() if name not in ("certify one", "export")}


def by_coalitions(kind, count):
    """Whatever takes a table of all coalitions, or of all points."""
    names, soon = [f"p{k}" for k in range(round(math.log2(count)))], {"timeout": PATIENCE}
    text = " + ".join(f"{1 + k % 5} * {a} * {b}" for k, (a, b) in enumerate(pairwise(names)))
    make = {
        "polynomial": partial(fx.polynomial, f"{text} + p0"),
        "callable": partial(fx.boolean_function, names, lambda true: len(true) % 8 > 5 or len(true) > 7),
        "black box": lambda: fx.classifier(lambda rows: rows.sum(axis=1) > 3, dict.fromkeys(names, (0, 1))).why(
            dict.fromkeys(names, 1)
        ),
        "two rules": lambda: fx.voting_game(names, [(range(1, len(names) + 1), 40), ([1] * len(names), 6)]),
    }[kind]
    game = make()
    calls = {f.__name__: partial(f, game, **soon) for f in (fx.shapley, fx.banzhaf, fx.attribute)} | {
        "build": make,
        "sigma over Shapley": partial(fx.sufficient_value, game, "shapley", **soon),
        "optimal_coalitions": partial(fx.optimal_coalitions, game, "p0", "banzhaf", **soon),
        "restricted_game": partial(fx.restricted_game, game, names[::2]),
        "check_axioms": partial(fx.check_axioms, game, "sufficient-shapley", **soon),
    }
    if kind == "polynomial":
        Path("game.polynomial").write_text(text)
        return calls | {
            "proportional": partial(fx.proportional, game, **soon),
            "formalx attribute": partial(command, "attribute", "game.polynomial"),
        }
    return calls | of_a_game(game) | {"count": partial(fx.count, game, **soon)}


def by_primes(kind, count):
    """Whole lists, with their proofs."""
    size = round(count ** (1 / 3))
    text = " & ".join(f"({' | '.join(f'{letter}{k}' for k in range(size))})" for letter in "abc")
    game = fx.formula(text)
    fx.explain(game, "all", certificate="proof.json", output="list.json")
    primes = [*fx.primes(game)]
    return {
        "verify": partial(fx.verify, game, timeout=PATIENCE * 4, limit=count * 2, engines=["diagram", "sat"]),
        "certify": partial(fx.certify, game, timeout=PATIENCE),
        "check_claims": partial(fx.check_claims, game, primes, timeout=PATIENCE),
        "formalx verify": partial(command, "verify", "--formula", text, "--engine", "diagram", "--engine", "sat"),
        "formalx check": partial(command, "check", "proof.json"),
        "formalx primes": partial(command, "primes", "--formula", text, "-o", "list.csv"),
        "formalx primes, a page": partial(command, "primes", "--formula", text, "-o", "list.html"),
    }


def by_training(kind, rows):
    x, y = table(rows, 15, 3, False)
    x.assign(y=y).to_csv("train.csv", index=False)
    estimator, soon = fx.NaiveCredalClassifier().fit(x, y), {"timeout": PATIENCE}
    named = x.set_axis(estimator.model_.features, axis=1)
    prior = {"a": "1/2", "b": "1/2"}
    laws = {f"f{k}": {"u": {"a": "1/3", "b": "1/4"}, "v": {"a": "2/3", "b": "3/4"}} for k in range(rows // 25)}
    scorers = fx.determinacy, fx.single_accuracy, fx.set_accuracy, fx.u65, fx.u80
    return {
        "the estimator's fit": partial(fx.NaiveCredalClassifier().fit, x, y),
        "the estimator's predict": partial(estimator.predict, x),
        "the five scorers": lambda: [score(estimator, x, y) for score in scorers],
        "formalx fit": partial(command, "fit", "train.csv", "--target", "y", "-o", "fitted.json"),
        "experiment": partial(fx.experiment, "train.csv", "y", folds=3, explain=10, **soon),
        "formalx experiment": partial(
            command, "experiment", "train.csv", "--target", "y", "--folds", 3, "-o", f"experiment-{rows}.csv"
        ),
        "plot_summary": partial(drawn, fx.plot_summary, fx.summarize(estimator.model_, named[: rows // 500])),
        "explain_summary, a hundredth": partial(fx.explain_summary, estimator.model_, named[: rows // 100], **soon),
        "credal_model, a feature for 25": partial(fx.credal_model, prior, laws),
        "campaign, a case for 2,500": partial(fx.campaign, rows // 2500, 0, **soon),
    }


def measured(calls):
    times = {}
    for name, call in calls.items():
        try:
            times[name] = timed(call)[0]
            times[name] = math.inf if times[name] > PATIENCE else times[name]
        except fx.Timeout:
            times[name] = math.inf
        except fx.Unsupported:
            times[name] = math.nan
    return times


def at_both_sizes(calls, kind, size):
    """In a process of its own, as a diagram that ran out of time goes on in the background."""
    warnings.simplefilter("ignore", fx.DataWarning)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        measured(calls(kind, size // 2))  # so that no import is timed
        return [measured(calls(kind, n)) for n in (size, 10 * size)]


def run(only=""):
    header("Model", "Call", "Size", "Time", "At ten times that")
    parts = [
        (by_features, KINDS, 20, "features"),
        (by_rows, KINDS, 5000, "rows"),
        (by_players, ("vote", "two weighted rules", "formula", "random clauses", "ladder"), 30, "players"),
        (by_nodes, ("path", "grid", "random graph"), 1000, "nodes"),
        (by_coalitions, ("polynomial", "callable", "black box", "two rules"), 2**14, "coalitions"),
        (by_primes, ("formula",), 1000, "primes"),
        (by_training, ("naive",), 5000, "training rows"),
    ]
    quick = 0
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for calls, kinds, size, unit in parts:
            for kind in kinds if only in unit else ():
                usual, large = pool.submit(at_both_sizes, calls, kind, size).result()
                for name in usual:
                    if math.isnan(usual[name]):  # the call is not for this kind of model
                        continue
                    if large[name] <= NOTICED or (large[name] <= 15 * usual[name] and large[name] < PATIENCE / 2):
                        quick += 1
                        continue
                    words = (
                        "refused" if t != t else f"over {PATIENCE} s" if t == math.inf else f"{t:.2f} s"
                        for t in (usual[name], large[name])
                    )
                    row(kind, name, f"{size:,} {unit}", *words)
    print(f"\nThe other {quick} take under {NOTICED} s at the larger size, or grow at most 15-fold.")
