from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import formalx as fx
from tests.definitions import powerset

X = {"colour": "red", "size": 3, "wet": True}
BASELINES = pd.DataFrame(
    {
        "colour": pd.Categorical(["blue", "red", "blue", "blue"]),
        "size": [1, 1, 2, 1],
        "wet": [False, False, True, False],
    }
)


def score(frame):
    return (frame["colour"] == "red") * frame["size"] * 10 + frame["wet"] * (frame["size"] + 1)


def test_worths_are_means_and_each_point_is_asked_once_in_one_batch():
    calls = []
    game = fx.Game.from_model(lambda frame: calls.append(frame) or score(frame), X, BASELINES)
    for names in powerset(X):
        mixed = BASELINES.assign(**{name: X[name] for name in names})
        assert game.worth(names) == Fraction(int(score(mixed).sum()), 4)
    (asked,) = calls
    assert not asked.duplicated().any()
    assert asked.dtypes.to_dict() == BASELINES.dtypes.to_dict()


def test_one_baseline_and_float_outputs():
    game = fx.Game.from_model(lambda frame: frame.to_numpy() @ [0.5, 0.25], np.array([2.0, 8.0]), np.zeros(2))
    assert fx.shapley(game) == {"0": 1.0, "1": 2.0}
    assert isinstance(fx.shapley(game)["0"], np.floating)


@pytest.mark.parametrize(
    ("predict", "baseline", "message"),
    [
        (score, {"colour": "blue", "size": 1}, "only one has wet"),
        (lambda frame: np.zeros((len(frame), 2)), BASELINES, "one number per row"),
        (lambda frame: frame["colour"], BASELINES, "not a finite number"),
        (lambda frame: np.full(len(frame), np.nan), BASELINES, "finite"),
    ],
)
def test_bad_models(predict, baseline, message):
    with pytest.raises(fx.InputError, match=message):
        fx.Game.from_model(predict, X, baseline)


def test_a_wide_game_is_refused_before_any_call():
    with pytest.raises(fx.InputError, match=r"limit is 25 players.*8 TiB"):
        fx.shapley(fx.Game(range(40), pytest.fail))
    with pytest.raises(fx.InputError, match=r"limit is 25 players.*512 MiB"):
        fx.Game.from_model(pytest.fail, np.ones(26), np.zeros(26))


@pytest.mark.parametrize(("own", "other"), [(None, "x"), (True, 0), ([1, 2], []), (2.5, 1), ("a", 3)])
def test_the_model_sees_the_values_that_were_given(own, other):
    seen = []
    fx.Game.from_model(lambda frame: seen.extend(frame["f"].tolist()) or [0] * len(frame), {"f": own}, {"f": other})
    assert seen == [own, other]
    assert type(seen[0]) is type(own)


def test_a_row_of_a_mixed_frame_keeps_the_frames_types():
    frame, kinds = pd.DataFrame({"n": [1, 2], "w": np.float32([0.1, 0.2])}), []
    fx.Game.from_model(lambda rows: kinds.append(rows.dtypes) or rows["n"], frame.iloc[0], frame[1:])
    assert kinds[0].equals(frame.dtypes)
