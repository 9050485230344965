"""Probabilities, importance and power, against sums over every point."""

import math
import random
from fractions import Fraction

import pytest
from scipy import linalg, stats

import formalx as fx
from tests import definitions
from tests.support import SHARED


def random_function(rng, monotone):
    names = list("abcde")
    terms = [
        [(name, monotone or rng.random() < 0.7) for name in rng.sample(names, rng.randint(1, 3))] for _ in range(3)
    ]
    text = " | ".join(" & ".join("~" * (not sign) + name for name, sign in term) for term in terms)
    return fx.formula(text, names), names, lambda s: any(all((n in s) == sign for n, sign in t) for t in terms)


@pytest.mark.parametrize("seed", range(30))
def test_probability_importance_and_the_likeliest_primes(seed):
    rng = random.Random(seed)
    f, names, true = random_function(rng, seed % 2)
    p = {name: Fraction(rng.randint(0, 7), 7) for name in names}

    def chance(p):
        return sum(
            math.prod(p[n] if n in s else 1 - p[n] for n in names) for s in definitions.powerset(names) if true(s)
        )

    def over(a, b):
        return float(a / b) if b else math.copysign(math.inf, a) if a else math.nan

    top = chance(p)
    assert fx.probability(f, p) == top
    for name, row in fx.importance(f, p).iterrows():
        one, none = chance(p | {name: 1}), chance(p | {name: 0})
        wanted = [float(one - none), over(p[name] * (one - none), top), over(one, top), over(top, none)]
        assert row.tolist() == pytest.approx(wanted, nan_ok=True, rel=1e-15)
    for engine in "diagram", "sat":
        primes = list(fx.primes(f.with_probabilities(p), "probability", engine=engine))
        chances = [math.prod(1 - p[n[1:]] if "~" in n else p[n] for n in prime) for prime in primes]
        assert (sorted(chances, reverse=True), len(primes)) == (chances, len({*primes}))
        assert {*primes} == definitions.literal_primes(names, true)


@pytest.mark.shared
@pytest.mark.parametrize(("name", "top"), [("chinese", "1.17058e-03"), ("baobab1", "1.01708e-04")])
def test_published_top_events(name, top):
    assert f"{float(fx.probability(fx.load(SHARED / 'aralia' / f'{name}.xml'))):.5e}" == top


def tree(a, more=""):
    return f"""<opsa-mef><define-fault-tree name="t"><define-gate name="top"><and><basic-event name="a"/>
    <basic-event name="b"/></and></define-gate>{more}</define-fault-tree><model-data>{
        a
        and f'''
    <define-basic-event name="a">{a}</define-basic-event><define-basic-event name="b"><float value="0.5"/>
    </define-basic-event>'''
    }<define-parameter name="rate" unit="hours-1"><mul><int value="2"/><float value="1e-9"/></mul>
    </define-parameter><define-parameter name="loop"><parameter name="loop"/></define-parameter>
    </model-data></opsa-mef>"""


EXPONENTIAL = '<exponential><parameter name="rate"/><system-mission-time/></exponential>'


def test_the_exponential_law(write, cli):
    path = write("tree.xml", tree(EXPONENTIAL))
    assert float(fx.probability(fx.load(path, mission_time=100))) == pytest.approx(-math.expm1(-2e-7) / 2, rel=1e-15)
    assert fx.probability(fx.load(path), {"a": "1/3"}) == Fraction(1, 6)
    found = cli("primes", path, "--probability", "--mission-time", 100, "--json").json
    assert found["probabilities"] == [found["probability"]] == pytest.approx([1e-7], rel=1e-6)


def law_of(tag, *numbers):
    return f"<{tag}>" + "".join(f'<float value="{number}"/>' for number in numbers) + f"</{tag}>"


@pytest.mark.parametrize(
    ("law", "distribution"),
    [
        (law_of("uniform-deviate", 0.1, 0.4), stats.uniform(0.1, 0.3)),
        (law_of("normal-deviate", 0.2, 0.01), stats.norm(0.2, 0.01)),
        (law_of("gamma-deviate", 3, 0.02), stats.gamma(3, scale=0.02)),
        (law_of("beta-deviate", 2, 7), stats.beta(2, 7)),
        (law_of("lognormal-deviate", 0.01 * math.exp(0.5), math.exp(1.645), 0.95), stats.lognorm(1, scale=0.01)),
    ],
)
def test_a_deviate_is_taken_at_its_mean_and_the_output_says_so(write, cli, law, distribution):
    path = write("tree.xml", tree(law))
    assert float(fx.probability(fx.load(path))) == pytest.approx(distribution.mean() / 2, rel=1e-12)
    for command in ["primes", path, "--probability"], ["attribute", path, "--value", "birnbaum"]:
        assert "at its mean" in cli(*command).out
    assert "at its mean" not in cli("primes", write("plain.xml", tree('<float value="0.1"/>')), "--probability").out


@pytest.mark.parametrize("numbers", [(0.1, 1e-3, 2e-2, 70), (0, 1e-3, 0, 500), (0.9, 0, 0.5, 3), (0.3, 0, 0, 9)])
def test_a_repairable_component_is_a_markov_chain_of_two_states(write, numbers):
    on_demand, failure, repair, time = numbers
    moves = linalg.expm([[-failure * time, failure * time], [repair * time, -repair * time]])
    found = fx.probability(fx.load(write("tree.xml", tree(law_of("GLM", *numbers)))))
    assert float(found) == pytest.approx(([1 - on_demand, on_demand] @ moves)[1] / 2, rel=1e-12)


@pytest.mark.parametrize(
    ("law", "message"),
    [
        (EXPONENTIAL, "--mission-time"),
        ('<Weibull><float value="1"/></Weibull>', "<Weibull> is not supported"),
        ('<histogram><int value="0"/>' + law_of("bin", 1, 0.5) + "</histogram>", "<histogram> is not supported"),
        (law_of("lognormal-deviate", -7, 1), "has 2 arguments, and takes 3"),
        (law_of("lognormal-deviate", 0.1, 3, 95), "confidence level"),
        (law_of("uniform-deviate", 0.4, 0.1), "lower bound first"),
        (law_of("normal-deviate", 0.4, -1), "standard deviation"),
        (law_of("beta-deviate", 0, 0), "above 0"),
        (law_of("gamma-deviate", -1, -0.5), "above 0"),
        (law_of("GLM", 0, 0.1, -0.1, 5), "0 or more"),
        (law_of("div", 1, 0), "other than 0"),
        ('<parameter name="loop"/>', "depends on itself"),
        ('<parameter name="none"/>', "none is not defined"),
        ('<parameter name="rate" unit="fit"/>', "not converted"),
        ('<float value="1.5"/>', "between 0 and 1"),
        ("<label>no number</label>", "no probability"),
    ],
)
def test_a_law_is_refused_only_when_a_probability_is_asked_for(write, law, message):
    f = fx.load(write("tree.xml", tree(law)))
    assert fx.count(f) == 1
    with pytest.raises(fx.InputError, match=f"probability of a .*{message}"):
        fx.probability(f)


@pytest.mark.parametrize(
    ("model", "factors", "alone", "both"),
    [
        ("beta-factor", ["0.2"], "0.08", "0.02"),
        ("MGL", ["0.2"], "0.08", "0.02"),
        ("alpha-factor", ["0.8", "0.2"], "1/15", "1/30"),
        ("phi-factor", ["0.7", "0.3"], "0.07", "0.03"),
    ],
)
def test_common_causes(write, model, factors, alone, both):
    written = "".join(f'<factor><float value="{n}"/></factor>' for n in factors)
    group = f"""<define-CCF-group name="g" model="{model}"><members><basic-event name="a"/><basic-event name="b"/>
    </members><distribution><float value="0.1"/></distribution><factors>{written}</factors></define-CCF-group>"""
    wanted = 1 - (1 - Fraction(alone) ** 2) * (1 - Fraction(both))
    assert fx.probability(fx.load(write("tree.xml", tree("", group)))) == wanted


@pytest.mark.shared
def test_single_points_of_failure_come_first(cli, tmp_path):
    cli("primes", SHARED / "aralia" / "edf9201.xml", "--limit", 30, "-o", page := tmp_path / "tree.html")
    assert "Single points of failure: 25." in page.read_text()
    found = cli("primes", SHARED / "aralia" / "edf9201.xml", "--limit", 30, "--json").json
    assert [*map(len, found["primes"])] == [1] * 25 + [2] * 5


@pytest.mark.parametrize("seed", range(20))
def test_indices_that_count_primes(seed):
    rng = random.Random(seed)
    weights = {name: rng.randint(0, 9) for name in "abcdef"}
    quota = rng.choice([0, 100, *range(5, 25)])
    game, wins = fx.weighted_game(weights, quota), lambda s: sum(map(weights.get, s)) >= quota
    primes = [prime for prime in definitions.primes(weights, wins) if prime]
    for engine in "closed", "diagram", "sat":
        assert fx.deegan_packel(game, engine=engine) == {
            n: sum(Fraction(1, len(prime) * len(primes)) for prime in primes if n in prime) for n in weights
        }
        members = sum(map(len, primes))
        assert fx.holler(game, engine=engine) == {n: sum(Fraction(n in s, members) for s in primes) for n in weights}
    raw = {name: definitions.banzhaf(weights, wins, name) for name in weights}
    assert fx.banzhaf(game, normalised=True) == {name: own / (sum(raw.values()) or 1) for name, own in raw.items()}


def test_votes_as_people_write_them(cli, write):
    for source in ["[51; 49, 49, 2]"], ["--formula", "[51: 49 49 2]"], ["[51;49,49,2]"]:
        assert sorted(cli("primes", *source, "--json").json["primes"]) == [["p1", "p2"], ["p1", "p3"], ["p2", "p3"]]
    for text in "party,seats\nA,49\nB,49\nC,2\n", "seats;party\n49;A\n49;B\n2;C\n":
        found = cli("attribute", write("seats.csv", text), "--quota", 51, "--value", "holler", "--json").json
        assert found["exact"]["holler"] == dict.fromkeys("ABC", "1/3")
    assert "row of totals" in cli("primes", write("s.csv", "party,seats\nA,49\nB,2\nC,3\nTotal,54\n"), "--quota", 5).err
    assert "--no-header" in cli("primes", write("s.csv", "A,49\nB,47\nC,2\n"), "--quota", 51).err
    assert "part weights or digits" in cli("primes", "[1000; 1,200, 300]").err
