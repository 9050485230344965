from itertools import product

import pandas as pd
import pytest
from hypothesis import given, settings

import formalx as fx
from formalx.models.credal.model import read_model
from tests.definitions import Credal, forcing_primes
from tests.strategies import observed_models
from tests.support import ANIMALS, SHARED, ratio_document, wide_model


@settings(max_examples=40)
@given(observed_models(3))
def test_every_row_gets_a_smallest_explanation(case):
    document, _ = case
    truth = Credal(document)
    points = list(product(*([*values, None] for values in truth.domains.values())))
    frame = pd.DataFrame(points[:: 1 + len(points) // 24], columns=[*truth.domains], dtype=object)
    result = fx.explain_rows(read_model(document), frame)
    for cells, row in zip(frame.to_dict("records"), result.to_dict("records"), strict=True):
        x = {name: value for name, value in cells.items() if value is not None}
        expected = forcing_primes(truth.domains, x, lambda z, x=x: truth.predict(z) == truth.predict(x))
        assert row["prediction"] == truth.predict(x)
        assert row["explanation"] in expected
        assert row["size"] == min(map(len, expected))


@pytest.mark.parametrize(("need", "size"), [(9, 3), ("8.999999999999999", 2), ("9.000000000000001", 3)])
def test_the_fast_path_leaves_close_calls_to_exact_arithmetic(need, size):
    model = read_model(ratio_document([3, 3, 2, 2], need))
    assert fx.explain_rows(model, pd.DataFrame([dict.fromkeys(model.features, "on")]))["size"].tolist() == [size]


def test_the_fast_path_on_a_wide_model_matches_a_solver():
    model, x = wide_model(70)
    frame = pd.DataFrame([x, x | {"f3": "off", "f69": None}, dict.fromkeys(x, "off")])
    result = fx.explain_rows(model, frame)
    assert result["size"].tolist() == fx.explain_rows(model, frame, engine="milp")["size"].tolist()
    assert all(
        model.why(row).wins(names) for row, names in zip(frame.to_dict("records"), result["explanation"], strict=True)
    )


def test_an_unseen_value_is_missing_and_named(animals):
    frame = pd.DataFrame({"ears": ["long", "huge"], "tail": "short", "hair": "long", "note": "x"}, index=[7, 9])
    result = fx.explain_rows(animals, frame)
    assert result["unknown"].to_dict() == {7: set(), 9: {"ears=huge"}}
    assert result["prediction"][9] == animals.predict({"tail": "short", "hair": "long"})
    with pytest.raises(fx.InputError, match="no value in column ears is known"):
        fx.explain_rows(animals, frame.assign(ears="L"))
    with pytest.warns(fx.DataWarning, match="no column for hair"):
        fx.explain_rows(animals, frame.drop(columns="hair"))


def test_an_empty_frame_gives_an_empty_result(animals):
    assert fx.explain_rows(animals, fx.read_table(ANIMALS)[:0]).empty


def test_parallel_rows_equal_serial_ones(animals):
    assert fx.explain_rows(animals, ANIMALS, n_jobs=2).equals(fx.explain_rows(animals, ANIMALS))


def test_a_named_engine_refuses_rather_than_hand_over(animals):
    with pytest.raises(fx.Unsupported, match="closed engine"):
        fx.explain_rows(animals, ANIMALS, engine="closed")


@pytest.mark.shared
def test_sat_and_milp_agree_on_every_row_of_zoo():
    path = SHARED / "uci" / "zoo.csv"
    model = fx.fit(path, "class")
    sat, milp = (fx.explain_rows(model, path, engine=engine)["size"].tolist() for engine in ("sat", "milp"))
    assert sat == milp
    assert len(sat) == 101


def test_a_row_of_empty_cells_is_not_skipped_silently(animals, write):
    with pytest.warns(fx.DataWarning, match="line 3: a row of empty cells"):
        result = fx.explain_rows(animals, write("t.csv", "ears,tail,hair\nlong,long,long\n,,\n?,,\n"))
    assert len(result) == 2
