"""The examples in the README and the docs are run, and must print what they show."""

import doctest
import re
import shlex
import shutil

import matplotlib.pyplot as plt
import pytest

import formalx as fx
from tests.support import INSTANCES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def having(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pytest.fixture(autouse=True)
def beside_the_instances(tmp_path, monkeypatch):
    shutil.copytree(INSTANCES, tmp_path / "instances")
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@having("python")
def test_python_examples(page):
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "python")), {}, page.name, str(page), 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(examples)
    assert (result.failed, result.attempted > 0) == (0, True)


@having("console")
def test_commands(page, cli):
    for example in re.split(r"^\$ formalx ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = example.partition("\n")
        run = cli(*shlex.split(command))
        assert (run.code, run.out) == (0, shown)


@having("json")
def test_files(page, write):
    for block in blocks(page, "json"):
        loaded = fx.load(write("example.json", block))
        assert getattr(loaded, "players", None) or loaded.features


def test_the_readmes_two_commands(cli):
    explain, test = (block.strip() for block in blocks(ROOT / "README.md", "sh"))
    run = cli(*shlex.split(explain.rpartition("bin/formalx ")[2]))
    assert (run.code, "Verification: verified" in run.out) == (0, True)
    (shown,) = blocks(ROOT / "README.md", "text")
    assert {*shown.splitlines()} <= {*run.out.splitlines()}
    assert test in (ROOT / ".ci" / "run").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", target.read_text(), re.M)
            ]
