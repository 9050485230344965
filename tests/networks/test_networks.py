"""Networks against their definitions, and against published values."""

import json
from fractions import Fraction
from itertools import combinations, product
from random import Random

import pandas as pd
import pytest

import formalx as fx
from formalx.models.networks.cases import random_model
from formalx.models.networks.model import FORMAT, read_model
from tests import definitions
from tests.agreement import assert_agrees, assert_lists
from tests.support import INSTANCES, ROOT, SHARED, X, sets

FLU = json.loads((INSTANCES / "flu.json").read_text())


def network(target, **variables):
    """Each variable is its parents and its rows. Values are 0, 1, ..., and rows follow the parents' settings."""
    stored = {}
    for name, (parents, *rows) in variables.items():
        settings = product(*(stored[parent]["values"] for parent in parents.split()))
        table = [{"given": [*given], "p": row} for given, row in zip(settings, rows, strict=True)]
        stored[name] = {"values": [*map(str, range(len(rows[0])))], "parents": parents.split(), "table": table}
    return FORMAT.document({"target": target, "variables": stored})


@pytest.mark.parametrize("seed", range(60))
def test_predictions_and_primes_follow_the_definitions(seed):
    random = Random(seed)
    document, x = random_model(random, random.randint(2, 5))
    model, truth = read_model(document), definitions.Network(document)
    rows = [{name: random.choice([*values * 2, None]) for name, values in truth.domains.items()} for _ in range(30)]
    expected = [truth.predict({name: value for name, value in row.items() if value}) for row in rows]
    assert [model.predict(row) for row in rows] == expected
    assert [set(row["prediction"]) for row in fx.predict_table(model, pd.DataFrame(rows)).rows] == expected
    primes = definitions.forcing_primes(truth.domains, x, lambda z: truth.predict(z) == truth.predict(x))
    for engine in ("auto", "sat", "milp", "exhaustive"):
        (assert_agrees if seed % 5 == 0 else assert_lists)(model.why(x), primes, engine)
        assert_lists(model.why(x).dual(), definitions.blockers(x, primes), engine)
    assert read_model(model.stored()) == model


def test_dominance_is_that_of_every_extreme_network():
    random = Random(0)

    def row():
        low = Fraction(random.randint(1, 7), 10)
        return [[low, low + Fraction(1, 10)], [Fraction(9, 10) - low, 1 - low]]

    for _ in range(10):
        document = network("y", a=("", row()), y=("a", row(), row()), b=("y a", *(row() for _ in range(4))))
        model, tables = read_model(document), [v["table"] for v in document["variables"].values()]
        for (a, b), y in product(product((0, 1), repeat=2), (0, 1)):
            margins = []
            for ends in product((0, 1), repeat=7):
                chances = iter(r["p"][0][end] for r, end in zip((r for t in tables for r in t), ends, strict=True))
                pa, py, pb = ([(p := next(chances), 1 - p) for _ in table] for table in tables)
                margins.append(pa[0][a] * (py[a][y] * pb[2 * y + a][b] - py[a][1 - y] * pb[2 * (1 - y) + a][b]))
            assert model.dominates({"a": a, "b": b}, y, 1 - y) == (min(margins) >= 0)


def test_the_worked_values(cli):
    model = fx.load(ROOT / "tests" / "formats" / "version-1" / "network.json")
    both = {"fever": "yes", "chills": "yes"}
    assert (model.predict(both), set(fx.primes(model.why(both)))) == ({"yes"}, sets("fever"))
    assert (model.predict({"chills": "yes"}), set(fx.primes(model.why({"chills": "yes"})))) == ({"yes", "no"}, sets(""))
    run = cli("explain", INSTANCES / "flu.json", "--at", "chills=yes", "--json", "--verify", "-o", "page.html")
    assert (run.json["open"], run.json["open_rule"], run.json["verification"]["ok"]) == (
        ["fever"],
        "every filling",
        True,
    )
    assert 'alt="The network"' in open("page.html").read()  # noqa: SIM115
    tests = {"W": (0.96, 0.1), "F": (0.7, 0.2), "E": (0.4, 0.15), "G": (0.97, 0.11)}
    laws = {name: ("admit", *([p, round(1 - p, 2)] for p in pair)) for name, pair in tests.items()}
    game = read_model(network("admit", admit=("", [0.3, 0.7]), **laws)).why(dict.fromkeys(tests, 0))
    assert set(fx.primes(game, engine="closed")) == sets("W G", "F E W", "F E G")


def test_a_naive_structure_gives_the_naive_answers(animals):
    laws = {
        name: ("animal", *([[*animals.likelihood(name, v, y)] for v in animals.values(name)] for y in animals.classes))
        for name in X
    }
    model = read_model(network("animal", animal=("", [[*animals.prior(y)] for y in animals.classes]), **laws))
    for z in product([0, 1, 2, None], repeat=3):
        named = {name: animals.values(name)[k] for name, k in zip(X, z, strict=True) if k is not None}
        coded = dict(zip(X, z, strict=True))
        for one, other in (model, animals), (model.contaminated(0.1), animals.contaminated(0.1)):
            assert {animals.classes[int(y)] for y in one.predict(coded)} == other.predict(named)
            assert [*one.posterior(coded).values()] == [*other.posterior(named).values()]
        assert set(fx.primes(model.why(coded))) == set(fx.primes(animals.why(named)))


def test_contamination_widens_zeros_too():
    model = read_model(network("y", y=("", [0.5, 0.5]), a=("y", [1, 0], [0.5, 0.5]))).contaminated("1/5")
    assert model.stored()["variables"]["a"]["table"][0]["p"] == [["4/5", 1], [0, "1/5"]]
    with pytest.raises(fx.InputError, match="between 0 and 1"):
        model.contaminated(2)


@pytest.mark.parametrize("seed", range(8))
def test_a_smallest_explanation_on_a_star_is_a_hitting_set(seed):
    """The reduction of docs/networks.md: each value of the hub asks for so many leaves of one set."""
    random, half, rare = Random(seed), Fraction(1, 2), Fraction(1, 1000)
    family = [set(random.sample("abcde", random.randint(1, 3))) for _ in range(4)]
    helps, idle = [Fraction(2, 3), Fraction(1, 3)], [half, half]
    for k in range(1, 5):
        demands = [({*"abcde"}, k), *((s, 1) for s in family)]
        leaves = {e: ("y hub", *(helps if e in s else idle for s, _ in demands), *[idle] * 7) for e in "abcde"}
        weights = [rare * Fraction(3, 2) ** len(s) / 2 ** (need + 1) for s, need in demands]
        hub = ("y", [*weights, 1 - sum(weights)], [*[rare] * 5, 1 - 5 * rare])
        game = read_model(network("y", y=("", helps), hub=hub, **leaves)).why(dict.fromkeys(["hub", *leaves], 0), 0, 1)
        assert (len(fx.smallest(game)) <= k) == any(all(s & {*c} for s in family) for c in combinations("abcde", k))


def edited(name, **changes):
    return FLU | {"variables": FLU["variables"] | {name: FLU["variables"][name] | changes}}


ROWS = FLU["variables"]["fever"]["table"]
LOOP = [{"given": [value], "p": [0.5, 0.5]} for value in ("yes", "no")]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (edited("flu", parents=["chills"], table=LOOP), "cycle: "),
        (edited("fever", parents=["fever"]), "cycle: fever -> fever"),
        (edited("fever", parents=["cold"]), "'cold' is a parent of fever, but is no variable"),
        (edited("fever", table=ROWS[:1]), r"no row for P\(fever \| flu = no\)"),
        (edited("fever", table=[*ROWS, ROWS[0]]), "given twice"),
        (edited("fever", table=[ROWS[0], {"given": ["no"], "p": [1]}]), "needs 2 probabilities"),
        (edited("fever", table=[ROWS[0], {"given": ["no"], "p": [0.5, 0.6]}]), "flu = no.* is impossible"),
        (FLU | {"target": "cold"}, "unknown variable"),
    ],
)
def test_a_bad_network_names_its_cause(document, cause, write):
    with pytest.raises(fx.InputError, match=cause):
        fx.load(write("bad.json", document))


def test_a_network_too_wide_to_eliminate_goes_to_a_solver_or_is_refused():
    roots = {f"r{k}": ("", [0.5, 0.5]) for k in range(24)}
    rows = [[0.6, 0.4]] * 4 + [[0.4, 0.6]] * 4
    pairs = {f"{a}{b}": (f"y {a} {b}", *rows) for a, b in combinations(roots, 2)}
    model = read_model(network("y", y=("", [0.5, 0.5]), **roots, **pairs))
    game = model.why(dict.fromkeys(model.features, 0))
    assert (game.wins(pairs), game.wins(roots)) == (True, False)
    with pytest.raises(fx.Unsupported, match="too wide"):
        fx.smallest(game, engine="elimination")
    with pytest.raises(fx.Unsupported, match="too wide"):
        model.predict(dict.fromkeys(pairs, 0))


def pairs(text):
    return dict(item.split("=", 1) for item in text.split())


REPORTS = "LVHreport=yes LowerBodyO2=<5 CO2Report=>=7.5 XrayReport=Oligaemic"
ASIA = "smoke=yes dysp=yes asia=no tub=no lung=no either=no xray=no"
ALARM = "HISTORY=TRUE HYPOVOLEMIA=FALSE LVEDVOLUME=LOW STROKEVOLUME=LOW"


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "target", "x", "e", "prediction", "primes"),
    [
        ("asia", "bronc", ASIA, 0, "yes", sets("dysp either", "dysp smoke")),
        ("asia", "bronc", ASIA, 0.2, "yes", sets("dysp either smoke")),
        ("asia", "bronc", "smoke=no dysp=yes", 0, "yes", sets("dysp")),
        ("asia", "bronc", "smoke=no dysp=yes", 0.05, "yes no", sets("dysp smoke")),
        ("child", "Disease", REPORTS, 0, "PAIVS", sets("LVHreport XrayReport")),
        ("child", "Disease", REPORTS, 0.05, "PFC TGA Fallot PAIVS TAPVD Lung", sets("")),
        ("alarm", "LVFAILURE", ALARM, 0, "TRUE", sets("HISTORY LVEDVOLUME", "HYPOVOLEMIA LVEDVOLUME STROKEVOLUME")),
        ("alarm", "LVFAILURE", ALARM, 0.05, "TRUE", sets("HISTORY LVEDVOLUME STROKEVOLUME")),
        ("win95pts", "PrtOn", "PrtData=No PrtStatOff=OFFLINE__OFF", 0, "No", sets("PrtData PrtStatOff")),
    ],
)
def test_published_networks(name, target, x, e, prediction, primes):
    model, x = fx.load(SHARED / "networks" / f"{name}.bif", target=target).contaminated(e), pairs(x)
    if name == "win95pts":
        x |= {parent: model.values(parent)[0] for parent in model.parents("PrtData") if parent != target}
    assert (model.predict(x), set(fx.primes(model.why(x)))) == ({*prediction.split()}, primes)
    assert fx.verify(model.why(x)).level == "certified"
