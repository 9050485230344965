"""BIF files, in each dialect."""

import gzip

import pytest

import formalx as fx

PLAIN = """network garden {
}
variable rain {
  type discrete [ 2 ] { <5, 5+ };
}
variable hose {
  type discrete [ 3 ] { on, off, Odd/Even };
}
variable wet {
  type discrete [ 2 ] { yes, no };
}
probability ( rain ) {
  table 0.8, 0.2;
}
probability ( hose ) {
  table 0.25, 0.5, 0.25;
}
probability ( wet | rain, hose ) {
  (<5, on) 0.9, 0.1;
  (<5, off) 0.0, 1.0;
  (<5, Odd/Even) 0.5, 0.5;
  (5+, on) 0.9, 0.1;
  (5+, off) 0.9, 0.1;
  (5+, Odd/Even) 0.9, 0.1;
}
"""
HEAD = PLAIN[: PLAIN.index("probability ( wet")]
DIALECTS = {
    "table": HEAD + "probability (wet rain hose) { table .9 0 5e-1 .9 .9 .9  .1 1 .5 .1 .1 .1; }",
    "default": HEAD + 'probability ("wet" | "rain" "hose") { default .9 .1; ("<5" off) 0 1; (<5 Odd/Even) .5 .5; }',
    "comments": PLAIN.replace("{\n", '{ // one }\n property "a; b" = (1, 2);/* two\n} */\n'),
    "tight": PLAIN.replace(" [ ", "[").replace(" ] ", "]").replace("\n", "\r\n"),
}


def test_what_is_read(write):
    model = fx.load(write("garden.bif", PLAIN), target="rain")
    assert (model.classes, model.values("hose"), model.parents("wet")) == (
        ("<5", "5+"),
        ("on", "off", "Odd/Even"),
        ("rain", "hose"),
    )
    # Summing the hose out: P(wet | <5) = 0.35, so the odds are 0.8 * 0.35 to 0.2 * 0.9.
    assert str(model.posterior({"wet": "yes"})["<5"].lower) == "14/23"
    assert fx.load(write("garden.bif.gz", gzip.compress(PLAIN.encode())), target="rain") == model


@pytest.mark.parametrize("name", DIALECTS)
def test_dialects(name, write):
    assert fx.load(write("a.bif", DIALECTS[name]), target="rain") == fx.load(write("b.bif", PLAIN), target="rain")


@pytest.mark.parametrize(
    "values", [("very low", "high"), ("(0_ 20]", "(20_ 30]"), ("(0, 20]", "[21, 30)"), ("a|b", "c")]
)
def test_names_as_pgmpy_writes_them(values, write):
    low, high = values
    text = f"""network unknown {{ }}
    variable net income {{ type discrete [ 2 ] {{ {low}, {high} }}; }}
    variable debt {{ type discrete [ 1 ] {{ none at all }}; }}
    variable loan {{ type discrete [ 2 ] {{ no way, yes }}; }}
    probability ( net income ) {{ table 0.5, 0.5 ; }}
    probability ( debt | net income ) {{ ( {low} ) 1; ( {high} ) 1; }}
    probability ( loan | debt, net income ) {{ ( none at all, {low} ) 0.8, 0.2; ( none at all, {high} ) 0.1, 0.9; }}"""
    model = fx.load(write("loans.bif", text), target="loan")
    assert model.values("net income") == values
    assert [model.predict({"net income": value}) for value in values] == [{"no way"}, {"yes"}]


WIDE = "".join(f"variable v{k} {{ type discrete [2] {{a b}}; }}" for k in range(40))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN[:-3], "ends too soon"),
        (PLAIN.replace("discrete [ 3 ]", "continuous"), "line 7: 'continuous"),
        (PLAIN.replace("[ 3 ]", "[ 2 ]"), "line 7: hose is said to have 2"),
        (PLAIN.replace("table 0.8, 0.2", "table 0,8 0,2"), "needs 2 numbers, and has 4"),
        (PLAIN.replace("(5+, on)", "(5+, of)"), "unknown value of hose"),
        (PLAIN.replace("  (5+, on) 0.9, 0.1;\n", ""), "no row for"),
        (PLAIN.replace("| rain,", "| snow,"), "snow is not declared"),
        (HEAD, "no probability is given for wet"),
        (
            WIDE + f"probability ({' '.join(f'v{k}' for k in range(40))}) {{ default .5 .5; }}",
            "more than 1,048,576 cells",
        ),
    ],
)
def test_a_bad_file_names_its_cause(text, cause, write):
    with pytest.raises(fx.InputError, match=cause):
        fx.load(write("bad.bif", text), target="rain")


def test_on_the_command_line(cli, write):
    write("garden.bif", PLAIN)
    assert "--target" in cli("explain", "garden.bif", "--at", "wet=yes").err
    run = cli("explain", "garden.bif", "--target", "rain", "--at", "wet=yes", "--verify")
    assert (run.code, "Prediction: {<5}" in run.out, "Missing, and summed out: hose." in run.out) == (0, True, True)
