"""A user's own algorithm, and sets that are said to be smallest."""

import subprocess
import sys

import pytest

import formalx as fx
from formalx.verifier.cases import KINDS


def by_floats(game):
    """The talk's algorithm on float logarithms, which goes wrong at ties and zeros."""
    terms, chosen = fx.terms(game), []
    for name in sorted(terms.G, key=terms.G.get, reverse=True):
        if terms.C + sum(terms.G[own] for own in chosen) >= 0:
            break
        chosen.append(name)
    return chosen


def test_a_failure_is_shrunk_and_saved(tmp_path):
    result = fx.campaign(40, algorithm=by_floats, kinds=["pair"], folder=tmp_path)
    games = [*map(fx.load, tmp_path.iterdir())]
    assert result.disagreed and 0 < len(games) == len(result.disagreements) < 40
    for game in games:
        assert game.assertion.kind == "dominates" and len(game.classes) == 2
        assert not fx.check_claims(game, [by_floats(game)], what="smallest").ok
    assert min(len(game.players) for game in games) <= 1


@pytest.mark.parametrize(
    ("what", "right", "wrong"),
    [
        ("smallest", fx.smallest, lambda game: max(fx.primes(game), key=len, default=None)),
        ("one", lambda game: max(fx.primes(game), key=len, default=None), lambda game: game.players),
        ("all", fx.primes, lambda game: [*fx.primes(game)][:1]),
    ],
)
def test_every_kind_of_case_passes_a_right_algorithm(what, right, wrong, tmp_path):
    kinds = [kind for kind in KINDS if kind != "polynomial"]
    assert fx.campaign(len(kinds), algorithm=right, what=what, kinds=kinds, folder=tmp_path).level == "certified"
    assert fx.campaign(30, algorithm=wrong, what=what, kinds=["vote", "formula"], folder=tmp_path).disagreed


def test_an_algorithm_that_crashes_or_answers_nonsense_is_a_finding(tmp_path):
    for algorithm, words in (lambda game: 1 / 0, "raised ZeroDivisionError"), (lambda game: ["?"], "no set of players"):
        assert words in fx.campaign(1, algorithm=algorithm, kinds="vote", folder=tmp_path).disagreements[0]


def test_an_algorithm_is_given_no_polynomial(tmp_path):
    assert fx.campaign(25, algorithm=fx.smallest, folder=tmp_path).ok
    with pytest.raises(fx.InputError, match="no primes"):
        fx.campaign(1, algorithm=fx.smallest, kinds="polynomial")


def test_what_is_said_of_the_sets_decides_the_verdict():
    game, sets = fx.formula("a | b & c"), ([["a"]], [["b", "c"]], [["a", "b"]], [])
    verdicts = {what: [fx.check_claims(game, own, what).ok for own in sets] for what in ("all", "one", "smallest")}
    assert verdicts == {"all": [False] * 4, "one": [True, True, False, False], "smallest": [True, False, False, False]}
    assert "{b, c}: not a smallest; {a} is smaller" in repr(fx.check_claims(game, [["b", "c"]], "smallest"))


def test_the_commands(cli, write):
    write("own.py", "import formalx as fx\ndef any_prime(game):\n    return next(fx.primes(game), None)\n")
    assert cli("verify", "--random", 5, "--algorithm", "own:any_prime", "--any", "--kind", "pair,vote").code == 0
    asked = "verify", "--formula", "a | b & c", "--claims", write("sets.txt", "b, c\n")
    assert [cli(*asked, *flag).code for flag in ([], ["--any"], ["--smallest"])] == [1, 0, 1]
    assert cli("primes", "--formula", "a | b", "--certificate", "why.json").code == cli("checker").code == 0
    assert subprocess.check_output([sys.executable, "-I", "-S", "checker.py", "why.json"]).startswith(b"Proved.")
