import json
import os
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings

import formalx as fx
from formalx.models.credal.model import read_model
from tests import definitions
from tests.strategies import observed_models
from tests.support import SHARED, sets


@settings(max_examples=50)
@given(observed_models())
def test_a_model_is_saved_with_no_loss(tmp_path_factory, case):
    read_model(case[0]).save(path := tmp_path_factory.mktemp("saved") / "m.json")
    loaded, truth = fx.load(path), definitions.Credal(case[0])
    assert {y: loaded.prior(y) for y in loaded.classes} == truth.prior
    assert {(f, y): {v: loaded.likelihood(f, v, y) for v in loaded.values(f)} for f, y in truth.tables} == truth.tables


@pytest.mark.parametrize("name", ["case", "game", "ncc", "voting"])
def test_files_of_version_1_keep_opening(name):
    """Each of these holds the same game, a & (b | c). They are never rewritten."""
    loaded = fx.load(Path(__file__).parent / "version-1" / f"{name}.json")
    game = loaded.why({"a": 7, "b": 1, "c": "on"}) if isinstance(loaded, fx.CredalModel) else loaded
    assert set(fx.primes(game)) == sets("a b", "a c")


def test_a_case_of_version_2_keeps_opening():
    assert set(fx.primes(fx.load(Path(__file__).parent / "version-2" / "case.json"))) == sets("a")


def test_a_classifier_of_version_2_keeps_opening_whole():
    path = Path(__file__).parent / "version-2" / "ncc.json"
    model = fx.load(path)
    assert model.stored() == json.loads(path.read_text())
    assert model.likelihood("c", "ON", "no") == (Fraction(9 * 3 + 1, 12 * 3), Fraction(10 * 3 + 1, 12 * 3))
    assert [model.predict(x) for x in ({"c": "on"}, {"c": "ON"}, {"a": "never seen"})] == [{"yes"}, {"no"}, {"no"}]


def test_the_order_of_keys_does_not_matter(write):
    stored = Path(__file__).parent / "version-1" / "ncc.json"
    backwards = json.loads(stored.read_text(), object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    x = {"a": 1, "b": 1, "c": "on"}
    assert fx.load(write("m.json", backwards)).posterior(x) == fx.load(stored).posterior(x)


def test_a_failed_save_leaves_the_old_file_whole(animals, write, monkeypatch):
    path = write("m.json", "old")

    def full(*_):
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr(Path, "replace", full)
    with pytest.raises(fx.InputError, match="cannot write"):
        animals.save(path)
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [("m.json", "old")]


@pytest.mark.parametrize(
    ("text", "python"),
    [
        ("a | b & ~c ^ d", "a | b & (not c) ^ d"),
        ("a -> b -> c | d", "not a or (not b or c | d)"),
        ("NOT a And b or c xor d", "(not a) & b | c ^ d"),
        ('atleast(2, a, ~b, c & d, 0)  # a remark\n ^ "a"', "(a + (not b) + (c & d) >= 2) ^ a"),
        ("atleast(1, a, b) & atleast(0, c) & (d | true)", "a | b"),
    ],
)
def test_formulas_bind_as_in_python(text, python):
    function = fx.formula(text)
    for names in definitions.powerset("abcd"):
        point = {name: name in names for name in "abcd"}
        assert function(point) == bool(eval(python, {}, point))


def test_names_that_start_like_keywords():
    assert fx.formula("android | notes | order | größe").players == ("android", "notes", "order", "größe")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a & & b", "column 5"),
        ("a $ b", "column 3"),
        ("(a | b", "not closed"),
        ("a &", "ends too soon"),
        ("a\n& b c", "line 2, column 5"),
        ("__import__('os')", "column 11"),
        (" ", "expected an expression"),
    ],
)
def test_formula_errors_point_at_the_column(text, message):
    with pytest.raises(fx.InputError, match=message):
        fx.formula(text)


def test_polynomials():
    game = fx.polynomial("3*a + b - 0.1*b*c*b + (a + 1)*~c/4 - -2")
    for names in definitions.powerset("abc"):
        a, b, c = (int(name in names) for name in "abc")
        assert game.worth(names) * 20 == 60 * a + 20 * b - 2 * b * c + 5 * (a + 1) * (1 - c) + 40


def tree(gates):
    return f"<opsa-mef><define-fault-tree name='t'>{gates}</define-fault-tree></opsa-mef>"


A, B = "<basic-event name='a'/>", "<basic-event name='b'/>"
VOTE = {"format": "formalx/voting", "version": 1, "players": ["a", "b"], "rules": [{"weights": [1, 1], "quota": 2}]}
GAME = {"format": "formalx/game", "version": 1, "players": ["a", "b"], "worth": [{"coalition": ["a"], "value": 1}]}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("t.csv", "a;b;out\nTRUE;0;1\n0;0;0\n1;1;no\n0;1;1\n", sets("a ~b", "~a b")),
        ("t.cnf", "c x\np cnf 1  1 \n1 2 0 -1\n 3 0\n%\n0\n", sets("1 3", "~1 2", "2 3")),
        ("t.cnf", "p cnf 2 2\r\n1 0\r\n2", sets("1 2")),
        ("t.cnf", "p cnf 2 0\n", sets("")),
        ("t.cnf", "p cnf 2 1\n0\n", set()),
        (
            "t.xml",
            tree(f"<define-gate name='g'><label>x</label><xor>{A}<not>{B}</not></xor></define-gate>"),
            sets("a b", "~a ~b"),
        ),
        (
            "t.json",
            VOTE
            | {
                "rules": [{"weights": [1, 0], "quota": 1}, {"weights": ["1/3", 0.5], "quota": "0.5"}],
                "any_of": [[0], [1]],
            },
            sets("a", "b"),
        ),
        ("t.txt", "a and b".encode("utf-16"), sets("a b")),
    ],
)
def test_boolean_files(write, name, content, expected):
    assert set(fx.primes(fx.load(write(name, content)))) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "a,b,out\n0,0,0\n1,1,1\n0,1,1\n", "no row for a=1, b=0"),
        ("t.csv", "a,out\n0,0\n1,1\n0,1\n", "line 4: the same inputs have another output on line 2"),
        ("t.csv", "a,out\n0,0\n2,1\n", "line 3: .*true or false"),
        ("t.cnf", "p cnf 2 3\n1 0 2 0\n", "promises 3 clauses and 2 are there"),
        ("t.cnf", "p cnf 2 1\n1 x 0\n", "line 2: 'x' is not a literal"),
        ("t.xml", tree("<define-gate name='g'><gate name='h'/></define-gate>"), "gate h is used but not defined"),
        (
            "t.xml",
            tree(f"<define-gate name='g'>{A}</define-gate><define-gate name='h'>{B}</define-gate>"),
            "several top gates: g, h",
        ),
        ("t.json", VOTE | {"any_of": [[1]]}, "names rule 1"),
        ("t.json", VOTE | {"rules": [{"weights": [1, -1], "quota": 1}]}, "weight of b is negative"),
        ("t.json", VOTE | {"rules": [{"weights": [1], "quota": 1}]}, "1 weights for 2 players"),
        ("t.json", VOTE | {"players": ["a", "a"]}, "given twice"),
        ("t.json", GAME, r"the coalition \{b\} has no worth"),
        ("t.json", '{"format": "formalx/ncc", "format": 1}', "given twice"),
        ("t.json", '{"format": "formalx/ncc",}', "line 1, column"),
        ("t.json", "", "empty"),
    ],
)
def test_bad_files(write, name, content, message):
    with pytest.raises(fx.InputError, match=message):
        fx.load(write(name, content))


@pytest.mark.shared
def test_published_dimacs_files():
    function = fx.load(SHARED / "dimacs" / "uf20-0341.cnf")
    for engine in ("diagram", "sat", "milp"):
        found = list(fx.primes(function, engine=engine))
        assert (len(found), {*map(len, found)}) == (24, {16, 17, 18})
    free = [[name for name in function.players if name not in p and f"~{name}" not in p] for p in found]
    models = {
        frozenset(n for n in p if n[0] != "~") | s
        for p, names in zip(found, free, strict=True)
        for s in definitions.powerset(names)
    }
    assert len(models) == 72
    assert len(fx.smallest(fx.load(SHARED / "dimacs" / "aim-50-1_6-yes1-3.cnf"))) == 50
    assert len(fx.load(SHARED / "dimacs" / "both_bdd_dnnf_1.cnf").players) == 250
    with pytest.raises(fx.InputError, match="promises 800 clauses and 598 are there"):
        fx.load(SHARED / "dimacs" / "dubois100.cnf")


def test_a_stored_game_of_terms_opens():
    game = fx.load(Path(__file__).parent / "version-2" / "game.json")
    assert [game.worth(names) for names in (["a"], ["b"], ["a", "b"])] == [0.5, 0, 3]
