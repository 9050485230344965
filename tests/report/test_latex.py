"""Every .tex file compiles with pdflatex, alone and inside an article, and fits the page."""

import re
import shutil
import subprocess
from fractions import Fraction

import pytest

import formalx as fx
from formalx.core.text import numbers
from formalx.report.latex import tabular
from tests.support import ANIMALS, X, wide_model

LETTERS = "".join(map(chr, [*range(0x21, 0x7F), *range(0xA1, 0x250), *range(0x391, 0x3CA), *range(0x2190, 0x2290)]))
NAMES = ["x ≥ 3", "α-β", "年齢", "W" * 150, "a_b_" * 30, *re.findall(".{1,25}", LETTERS)]  # noqa: RUF001


def wide_claim():
    model, x = wide_model(300)
    return model.why(x, "a", "b")


RESULTS = {
    "odd names": lambda model: fx.attribute(fx.weighted_game(dict.fromkeys(NAMES, 1), 2), ["shapley", "sufficient"]),
    "many values": lambda model: fx.attribute(
        fx.load("instances/eec-1958.json"),
        "sufficient sufficient-shapley sufficient-banzhaf shapley banzhaf holler deegan-packel share".split(),  # noqa: SIM905
        axioms=True,
    ),
    "a list": lambda model: fx.explain(model.why(X, "dog", "horse").dual(), "all", verify=True),
    "long primes": lambda model: fx.explain(wide_claim(), "all", limit=3),
    "a table": lambda model: fx.explain_table(model, ANIMALS),
    "predictions": lambda model: fx.predict_table(model, ANIMALS, intervals=True),
    "a summary": lambda model: fx.explain_summary(model, ANIMALS),
    "an experiment": lambda model: fx.experiment(
        {"animals, \N{GREEK SMALL LETTER ALPHA} ≥ 1": ANIMALS},
        "animal",
        [1, 2],
        folds=2,
        explain=2,
        count=True,
    ),
}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("kind", RESULTS)
def test_it_compiles_and_fits(kind, animals, tmp_path):
    RESULTS[kind](animals).save(tmp_path / "table.tex")
    article = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(article)
    for name in "table", "paper":
        words = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        run = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        log = (tmp_path / f"{name}.log").read_text(errors="replace")
        assert (run.returncode, re.findall("(?m)^(?:Overfull|Missing character|!).*", log)) == (0, [])


@pytest.mark.parametrize(
    ("column", "shown"),
    [
        ([Fraction(1, 2), Fraction(0)], ["1/2", "0"]),
        ([Fraction(1, 2), Fraction(1, 10_007), Fraction(0)], ["0.500000", "0.000100", "0.000000"]),
        ([Fraction(1, 2), Fraction(1, 10**400)], ["5.00000e-01", "1.00000e-400"]),
        ([12.5, -3.0, float("inf")], ["12.5000", "-3.0000", "inf"]),
    ],
)
def test_one_column_has_one_style_of_number(column, shown):
    assert numbers(column) == shown


def test_each_part_of_a_wide_table_names_its_rows_and_keeps_the_words_of_headings():
    times = ["100.5 [100.1, 1000.9]"] * 4
    table = [["data", "s", "Bayes, decided", *"abcd"], ["vote", "1", "90.1", *times], ["vote", "2", "90.2", *times]]
    text = "\n".join(tabular(table, ""))
    assert text.count(r"\toprule") == text.count("vote, 1 &") == text.count("vote, 2 &") > 1
    assert "decided" in text
