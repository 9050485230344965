"""Each search here would run for hours, so a test that ends at all has seen it stop."""

import pickle
import random
import subprocess
import sys
import threading
import time

import pandas as pd
import pytest

import formalx as fx
from formalx.core.clock import Clock
from formalx.solvers.scip import Scip
from tests.support import ROOT, X, wide_model


def endless(engine):
    if engine == "exhaustive":
        return fx.Game([f"p{i}" for i in range(25)], lambda names: int(len(names) > 12))
    if engine == "diagram":
        generator = random.Random(0)
        return fx.weighted_game({f"p{i}": generator.getrandbits(80) for i in range(120)}, 30 << 80)
    model, x = wide_model(60)
    return model.why(x, "a", "b")


def still_works(animals, engine):
    game = fx.formula("a & (b | c)") if engine == "diagram" else animals.why(X, "dog", "horse")
    return fx.count(game, engine=engine) == 2


ENGINES = ["closed", "sat", "milp", "scip", "diagram", "exhaustive"]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_timeout_stops_the_engine_and_the_next_call_works(animals, engine):
    game = endless(engine)
    with pytest.raises(fx.Timeout):
        sum(map(len, fx.prime_blocks(game, engine=engine, timeout=0.5)))
    assert still_works(animals, engine)


@pytest.mark.parametrize("engine", ENGINES)
def test_ctrl_c_stops_the_engine_and_the_next_call_works(engine):
    script = f"""
import os, signal, threading, formalx as fx
from tests.engines.test_stopping import endless, still_works
from tests.support import ANIMALS, TALK
signal.signal(signal.SIGINT, signal.default_int_handler)
animals, game = fx.fit(ANIMALS, "animal", **TALK), endless({engine!r})
assert still_works(animals, {engine!r})
for _ in range(2):
    threading.Timer(0.4, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        sum(map(len, fx.prime_blocks(game, engine={engine!r})))
    except KeyboardInterrupt:
        print(still_works(animals, {engine!r}))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT, timeout=300).split()
        == ["True"] * 2
    )


def test_scip_itself_ends_at_a_timeout():
    """Six equations over 50 bits are a market split problem, which takes branch and bound hours."""
    generator, scip, before = random.Random(0), Scip(), set(threading.enumerate())
    bits = [scip.variable() for _ in range(50)]
    for _ in range(6):
        weights = [generator.randint(1, 99) for _ in bits]
        scip.mixed([], [*zip(bits, weights, strict=True)], half := sum(weights) // 2)
        scip.mixed([], [(-bit, weight) for bit, weight in zip(bits, weights, strict=True)], sum(weights) - half)
    with pytest.raises(fx.Timeout):
        scip.solve([], [], Clock(0.3))
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def test_a_deadline_survives_the_trip_to_another_machine(monkeypatch):
    sent, here = pickle.dumps((Clock(1000), Clock(0))), time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: here() + 10**6)
    open_, passed = pickle.loads(sent)
    assert (open_.remaining > 500, passed.remaining < 1) == (True, True)


def test_the_primes_found_come_before_the_timeout():
    found = []
    with pytest.raises(fx.Timeout):
        found.extend(fx.primes(endless("closed"), timeout=1))
    assert found


def test_an_abandoned_listing_lets_the_process_end():
    script = """
import formalx as fx
from tests.support import wide_model
model, x = wide_model(40)
primes = fx.primes(model.why(x), engine="milp")
print(len(next(primes)) > 0)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT, timeout=300).strip() == "True"


def test_with_300_classes_the_clock_is_read_often(monkeypatch):
    """The claim has 89,700 inequalities. Work is counted in calls, of which a million take about a second."""
    model = fx.fit(pd.DataFrame({"a": [*"uv"] * 150, "b": [*"uvw"] * 100, "y": [f"c{k}" for k in range(300)]}), "y")
    calls, gaps, check = [0], [], Clock.check

    def read(clock):
        gaps.append(calls[0])
        calls[0] = 0
        if len(gaps) > 2000:
            clock.expire()
        check(clock)

    def count(*_):
        calls[0] += 1

    fx.smallest(fx.formula("a | b"), engine="sat")  # so that no import is counted
    game = model.why({"a": "u", "b": "v"})
    monkeypatch.setattr(Clock, "check", read)
    sys.setprofile(count)
    try:
        with pytest.raises(fx.Timeout):
            next(fx.primes(game, engine="sat"))
    finally:
        sys.setprofile(None)
    assert max(gaps) < 1_000_000
