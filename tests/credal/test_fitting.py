import pandas as pd
import pytest

import formalx as fx
from tests.support import SHARED, TALK

FRAME = pd.DataFrame({"size": [n / 2 for n in range(20)], "few": [1, 2] * 10, "y": ["a"] * 10 + ["b"] * 10})


def test_a_numeric_column_is_binned_and_the_cuts_are_saved(tmp_path):
    model = fx.fit(FRAME, "y")
    assert model.values("size") == ("< 2", "[2, 4)", "[4, 6)", "[6, 8)", ">= 8")
    assert model.values("few") == ("1", "2")
    model.save(tmp_path / "m.json")
    loaded = fx.load(tmp_path / "m.json")
    assert loaded == model
    sizes = (-7, 1.999, 2, "7.5", 1e9)
    assert [loaded.why({"size": size}).observation["size"] for size in sizes] == [
        "< 2",
        "< 2",
        "[2, 4)",
        "[6, 8)",
        ">= 8",
    ]
    with pytest.raises(fx.InputError, match="takes a number"):
        loaded.predict({"size": "big"})


def test_ten_values_stay_and_eleven_are_binned():
    assert len(fx.fit(FRAME[:10], "y").values("size")) == 10
    assert len(fx.fit(FRAME[:11], "y").values("size")) == 5


def test_each_column_can_be_overridden():
    assert fx.fit(FRAME, "y", bins={"size": 2}).values("size") == ("< 5", ">= 5")
    assert fx.fit(FRAME, "y", bins={"few": [1.5]}).values("few") == ("< 1.5", ">= 1.5")
    assert len(fx.fit(FRAME, "y", bins={"size": None}).values("size")) == 20
    with pytest.raises(fx.InputError, match="rising order"):
        fx.fit(FRAME, "y", bins={"size": [3, 1]})


def test_a_word_among_numbers_is_refused_until_it_is_declared_missing():
    frame = FRAME.astype(object)
    frame.loc[3, "size"] = "NA"
    with pytest.raises(fx.InputError, match="numeric but for 'NA'"):
        fx.fit(frame, "y")
    assert len(fx.fit(frame, "y", missing=["NA"]).values("size")) == 5


def test_thousands_separators_are_not_guessed():
    with pytest.raises(fx.InputError, match="thousands"):
        fx.fit(FRAME.assign(size=[f"{n * 150:,}" for n in range(20)]), "y")


@pytest.mark.parametrize("ids", [[f"p{n}" for n in range(20)], range(101, 121)])
def test_an_identifier_is_pointed_out_and_can_be_dropped(ids):
    with pytest.warns(fx.DataWarning, match="id looks like an identifier"):
        fx.fit(FRAME.assign(id=ids), "y")
    assert fx.fit(FRAME.assign(id=ids), "y", drop=["id"]) == fx.fit(FRAME, "y")


def test_values_that_look_alike_are_pointed_out():
    with pytest.warns(fx.DataWarning, match="which count as two values"):
        fx.fit(FRAME.assign(y=[">50K", ">50K."] * 10), "y")


def test_rare_classes_and_unlabelled_rows_are_named():
    with pytest.warns(fx.DataWarning, match=r"hardly ever dominated.*b \(2\)"):
        fx.fit(FRAME[:12], "y", s=2)
    extra = pd.concat([FRAME, pd.DataFrame({"size": [99], "few": [3]})])
    with pytest.warns(fx.DataWarning, match="no class"):
        assert fx.fit(extra, "y") == fx.fit(FRAME, "y")


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "single", "right"), [("mushroom", 8112, 7547), ("vote", 430, 390), ("soybean", 210, 193)]
)
def test_published_counts_of_decided_rows(name, single, right):
    table = fx.read_table(SHARED / "uci" / f"{name}.csv")
    features, classes = table.drop(columns="class"), table["class"]
    predictions = fx.NaiveCredalClassifier(**TALK).fit(features, classes).predict_set(features)
    assert sum(len(p) == 1 for p in predictions) == single
    assert sum(p == {y} for p, y in zip(predictions, classes, strict=True)) == right


def test_a_float32_cell_means_the_same_on_every_path():
    frame = FRAME.assign(size=[n / 10 + 4.1 for n in range(20)], few=[0.1, 0.7] * 10).round(1)
    narrow = frame.astype({"size": "float32", "few": "float32"}).drop(columns="y")
    model = fx.fit(narrow.assign(y=frame["y"]), "y")
    assert model == fx.fit(frame, "y")
    for row, x in enumerate(frame.drop(columns="y").to_dict("records")):
        assert (
            model.schema.point(narrow.iloc[row])
            == model.schema.point(narrow.to_dict("records")[row])
            == model.schema.point(x)
        )


def test_a_model_remembers_its_missing_labels_and_dropped_columns(tmp_path):
    frame = FRAME.assign(size=[-999, *FRAME["size"][1:]], id=range(20))
    fx.fit(frame, "y", missing=[-999], drop="id").save(tmp_path / "m.json")
    model = fx.load(tmp_path / "m.json")
    assert model.why(frame.drop(columns="y").iloc[0]).players == ("few",)
    assert fx.explain_rows(model, frame).iloc[0].tolist() == [{"a", "b"}, set(), 0, set()]
    fitted = fx.NaiveCredalClassifier(missing=[-999]).fit(frame[["size"]], frame["y"])
    assert fitted.predict_set(frame[["size"]])[0] == {"a", "b"}


def test_a_mostly_numeric_column_that_is_not_binned_is_pointed_out():
    with pytest.warns(fx.DataWarning, match="mostly numbers"):
        fx.fit(FRAME.assign(size=[*range(16), "NA", "n/a", "<5", "lots"]), "y")


def test_a_leading_zero_marks_a_column_of_codes():
    assert fx.fit(FRAME.assign(size=["007", *range(100, 1900, 100), "007"]), "y").values("size")[:2] == ("007", "100")


def test_numbers_typed_as_categories_are_not_binned():
    assert len(fx.fit(FRAME.astype({"size": "category"}), "y").values("size")) == 20
