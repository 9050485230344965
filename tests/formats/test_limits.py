"""Hostile and damaged files end in a clear refusal, under a cap on memory and processor time."""

import json
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import formalx as fx
from formalx.formats.claims import read_claims
from tests.support import INSTANCES, ROOT
from tests.tables.test_saved import ARFF, text

NCC = '{"format": "formalx/ncc", "version": 1, "features": {}, "prior": {"a": %s}}'
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
GATE = "<define-gate name='{}'><or><gate name='{}'/></or></define-gate>"
COMPONENT = "<define-component name='c'>"
GROUP = "<opsa-mef><define-CCF-group name='g' model='MGL'><members>{}</members>{}</define-CCF-group></opsa-mef>"
MEMBERS = "".join(f"<basic-event name='e{n}'/>" for n in range(60))
HOSTILE = {
    "deep.txt": ("(" * 100_000 + "a" + ")" * 100_000, "limit of 1,000 levels"),
    "negated.txt": ("~" * 100_000 + "a", "limit of 1,000 levels"),
    "long.txt": ("a|" * 600_000 + "a", "limit of 1,000,000 characters"),
    "deep.json": ("[" * 1_000_000, "nested too deeply"),
    "exponent.json": (NCC % "1e999999999", "limit of 1000"),
    "text-exponent.json": (NCC % '"1e-999999999"', "limit of 1000"),
    "digits.json": (NCC % ("9" * 1_000_000), "limit of 1000"),
    "exponent.txt": ("1e999999999*a", "limit of 1000"),
    "expanding.txt": ("*".join([f"({'+'.join(f'x{i}' for i in range(24))})"] * 12), "limit of 1,000,000 terms"),
    "newer.json": ('{"format": "formalx/ncc", "version": 99}', "newer than this formalx"),
    "wide.json": (
        json.dumps({"format": "formalx/game", "version": 1, "players": [*range(60)], "worth": []}),
        "limit is 25",
    ),
    "entities.xml": (
        f'<!DOCTYPE x [<!ENTITY e0 "ha">{ENTITIES}]><opsa-mef>&e9;</opsa-mef>',
        "entities are not allowed",
    ),
    "cycle.xml": (f"<opsa-mef>{GATE.format('g', 'h')}{GATE.format('h', 'g')}</opsa-mef>", "form a cycle"),
    "components.xml": (
        f"<opsa-mef>{COMPONENT * 100_000}{'</define-component>' * 100_000}</opsa-mef>",
        "limit of 1,000 ",
    ),
    "group.xml": (GROUP.format(MEMBERS, "<factor/>" * 59), "limit of 100,000 common-cause events"),
    "exclaimed.txt": ("!" * 100_000 + "a", "limit of 1,000 levels"),
    "called.txt": ("Nor(" * 100_000 + "a" + ")" * 100_000, "limit of 1,000 levels"),
    "inputs.pla": (".i 4000000000\n.o 1\n", "limit of 1,000,000"),
    "outputs.pla": (".i 1\n.o 4000000000\n", "limit of 1,000,000"),
    "billions.cnf": ("p cnf 4000000000 1\n1 0\n", "limit of 1,000,000"),
    "literal.cnf": ("p cnf 1 1\n4000000000 0\n", "limit of 1,000,000"),
    "clauses.cnf": ("p cnf 1 4000000000\n1 0\n", "promises 4000000000"),
}

CAPPED = """
import os, resource, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from formalx.cli import main
main(sys.argv[1:])
"""


def refusal(*arguments):
    run = subprocess.run([sys.executable, "-c", CAPPED, *map(str, arguments)], capture_output=True, text=True)
    assert (run.returncode, run.stdout, "Traceback" in run.stderr, len(run.stderr) < 600) == (2, "", False, True)
    return run.stderr


needs_caps = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux resource limits")


@needs_caps
@pytest.mark.parametrize("name", HOSTILE)
def test_input_past_a_limit_is_refused(name, write):
    content, message = HOSTILE[name]
    assert message in refusal("primes", write(name, content))


@needs_caps
def test_huge_tables_are_refused_unread(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(2**31)
    assert "limit of 1,024 MiB" in refusal("explain", tmp_path / "huge.csv", "--target", "y")
    with (
        zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sheet.xml", "w") as entry,
    ):
        for _ in range(65):
            entry.write(bytes(2**24))
    assert "unpacked, the workbook is past" in refusal("explain", tmp_path / "bomb.xlsx", "--target", "y")


@needs_caps
@pytest.mark.parametrize(("padding", "message"), [(0, "limit of 10,000 includes"), (20_000, "limit of 4 MiB")])
def test_includes_that_multiply_are_refused(write, padding, message):
    write("9.xml", f"<label>{'<a/>' * padding}</label>")
    for level in range(9):
        include = f"<include file='{level + 1}.xml'/>"
        path = write(f"{level}.xml", f"<opsa-mef>{include * 10}</opsa-mef>")
    assert message in refusal("primes", path.with_name("0.xml"))


@needs_caps
def test_dashes_that_multiply_are_refused(write):
    header, row = ",".join(f"x{n}" for n in range(25)), "-," * 24 + "1\n"
    assert "limit of 2^25 rows" in refusal("primes", write("t.csv", f"{header}\n{row * 1000}"))


def test_depth_within_the_limits_is_read(write):
    assert fx.smallest(fx.formula("(a & " * 1000 + "b" + ")" * 1000)) == {"a", "b"}
    chain = "".join(GATE.format(n, n + 1) for n in range(5000))
    last = f"<define-gate name='5000'>{'<not>' * 5000}<basic-event name='e'/>{'</not>' * 5000}</define-gate>"
    assert fx.smallest(fx.load(write("t.xml", f"<opsa-mef>{chain}{last}</opsa-mef>"))) == {"e"}


STORED = ROOT / "tests" / "formats" / "version-1"
SAMPLES = {
    **{path.name: (path.read_bytes(), fx.load) for path in [*STORED.glob("*.json"), INSTANCES / "cooling.xml"]},
    "table.csv": (text().encode(), lambda path: fx.fit(path, "kind")),
    "table.arff": (ARFF.encode(), lambda path: fx.fit(path, "y")),
    "truth.csv": (b"a,b,f\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n", fx.load),
    "outputs.csv": (b"a,b,f,g\n0,-,0,1\n1,0,-,0\n1,1,1,0\n", lambda path: fx.load(path, top="f")),
    "cover.pla": (b".i 2\n.o 1\n.ilb a b\n.type fdr\n.p 3\n11 1\n0- 0\n10 -\n.e\n", fx.load),
    "rules.bnet": (b"targets, factors\na, !b & sumgt(a, b, c, 1), 1\nb, a\n", lambda path: fx.load(path, top="a")),
    "sympy.txt": (b"Or(ITE(a, Symbol('b'), c), Not(d)) <-> !a && b", fx.load),
    "group.xml": (
        b"<?xml version='1.0' encoding='latin-1'?><opsa-mef><define-component name='c' role='private'>"
        b"<define-gate name='g'><cardinality min='1' max='1'><event name='c.a'/><event name='b'/></cardinality>"
        b"</define-gate><define-CCF-group name='p' model='MGL'><members><event name='a'/><event name='b'/></members>"
        b"<factor level='2'/></define-CCF-group></define-component></opsa-mef>",
        fx.load,
    ),
    "clauses.cnf": (b"c x\np cnf 3 2\n1 -2 0\n2 3 0\n", fx.load),
    "formula.txt": (b'atleast(2, a, ~b, "c") -> (d ^ 1)', fx.load),
    "polynomial.txt": (b"3*a + b/2 - 2.5e1*(b + ~c)", fx.load),
    "claims.txt": (b'{a = 1, "b"}\nc;d\n', read_claims),
}
PIECES = [
    *(bytes([byte]) for byte in b"\"',;\t\r\n{}[]()<>/\\%@=~-.0 9e\x00\xff\xe9"),
    b"null",
    b"[]",
    b"{}",
    b"true",
    b"NaN",
    b"\\ud800",
    b"\xc2\xb2",
]
EDITS = st.lists(
    st.tuples(st.integers(0, 2000), st.sampled_from([0, 0, 1, 3, 20]), st.sampled_from([b"", *PIECES])),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(name, tmp_path):
    original, reader = SAMPLES[name]
    outcomes = set()

    @settings(max_examples=300)
    @given(EDITS)
    def check(edits):
        content = original
        for place, removed, inserted in edits:
            place %= len(content) + 1
            content = content[:place] + inserted + content[place + removed :]
        (tmp_path / name).write_bytes(content)
        try:
            outcomes.add(reader(tmp_path / name) is not None)
        except fx.InputError as error:
            outcomes.add(False)
            assert str(error)

    check()
    assert outcomes == {True, False}


def places(value, path=()):
    yield path
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from places(value[key], (*path, key))


@pytest.mark.parametrize("path", sorted(STORED.glob("*.json")), ids=lambda path: path.name)
def test_any_json_value_in_any_place_is_read_or_refused(path, write):
    refused = 0
    for *parents, key in [*places(json.loads(path.read_text()))][1:]:
        for wrong in (None, True, -1, 0.5, "", "x", "1/0", "\ud800", [], [[]], [None, {}], {}, {"x": []}):
            node = document = json.loads(path.read_text())
            for step in parents:
                node = node[step]
            node[key] = wrong
            try:
                repr(fx.load(write("t.json", document))).encode()
            except fx.InputError:
                refused += 1
    assert refused > 50
