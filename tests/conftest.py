import json
from typing import NamedTuple

import matplotlib
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import formalx as fx
from formalx.cli import CRASHED, main
from tests.support import ANIMALS, SHARED, TALK

matplotlib.use("Agg")
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not SHARED.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")


@pytest.fixture(scope="session")
def animals():
    return fx.fit(ANIMALS, target="animal", **TALK)


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in an empty folder. A crash fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("formalx.core.progress._PAUSE", 600)  # or a slow machine would add lines of progress

    def run(*arguments):
        result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code != CRASHED, result.stderr
        return Run(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        if isinstance(content, dict | list):
            content = json.dumps(content, default=str)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write_file
