"""Data in memory gives the result of the same data in files."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import FIXTURES, MODEL, images, pixels
from PIL import Image

import driftloupe


def outcome(model=None, **sides):
    """All of a report but the extensions of files."""
    report = driftloupe.check(model=model, **sides).to_dict()
    return json.loads(re.sub(r"\.(parquet|csv|jsonl|txt)\b", "", json.dumps(report)))


@pytest.fixture
def frames():
    random = np.random.default_rng(1)

    def frame(age):
        return pd.DataFrame(
            {
                "age": random.normal(age, 5, 200).round(2),
                "visits": random.integers(0, 9, 200),
                "town": random.choice(["Ulm", "Bern", "a, b"], 200),
            }
        ).mask(random.random((200, 3)) < 0.03)

    return {"target": frame(45), "reference": frame(40)}


@pytest.mark.parametrize(
    "form",
    [
        lambda it: it,
        np.asfortranarray,
        list,
        lambda it: np.repeat(it, 2, axis=2)[:, :, ::2],
        lambda it: np.load("target.npy", mmap_mode="r"),
    ],
)
def test_arrays(form):
    array = pixels("dusty-lens.zip")
    np.save("target.npy", array)
    expected = outcome(MODEL, target="target.npy", reference="reference.zip")
    assert outcome(MODEL, target=form(array), reference="reference.zip") == expected


def test_ready_tensors_with_labels():
    named = images("reference.zip")
    x, y = pixels("reference.zip")[:, None] / 255, [name.split("/")[0] for name in named]
    np.savez("reference.npz", x=x, y=y)
    got = outcome(MODEL, target="clean.zip", reference={"x": x, "y": pd.Series(y)})
    assert got == outcome(MODEL, target="clean.zip", reference="reference.npz")
    assert got["accuracy"]


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P", "1", "I;16", "F"])
def test_pil_images(mode):
    pictures = [it.convert(mode) for it in images("dusty-lens.zip").values()][:30]
    Path("target").mkdir()
    for at, picture in enumerate(pictures):
        picture.save(f"target/{at}.{'tiff' if mode == 'F' else 'png'}")
    got = outcome(MODEL, target=iter(pictures))
    assert got == outcome(MODEL, target="target")
    assert got["target"]["used"] == 30


def test_a_pil_image_is_turned_upright_as_its_file_is():
    exif = Image.Exif()
    exif[0x0112] = 6
    next(iter(images("clean.zip").values())).save("turned.png", exif=exif)
    file, held, unturned = (
        driftloupe.attribute(model=MODEL, data=data).samples[0].values
        for data in ("turned.png", Image.open("turned.png"), np.asarray(Image.open("turned.png")))
    )
    assert np.array_equal(file, held)
    assert not np.array_equal(file, unturned)


def test_a_dict_is_a_folder_of_classes():
    classes = {}
    for name, picture in images("reference.zip").items():
        folder = Path("reference", name).parent
        folder.mkdir(parents=True, exist_ok=True)
        picture.save(folder / f"{len(classes.setdefault(folder.name, []))}.png")
        classes[folder.name].append(picture)
    got = outcome(MODEL, target="clean.zip", reference=classes)
    assert got == outcome(MODEL, target="clean.zip", reference="reference")
    assert got["accuracy"]


def test_a_dict_is_a_folder_of_groups(frames):
    days = {"monday": frames["reference"][:100], "tuesday": frames["target"]}
    report = driftloupe.check(target=days, reference=frames["reference"][100:])
    assert [(it.name, it.drift) for it in report.groups] == [("tuesday", True), ("monday", False)]


@pytest.mark.parametrize("model", [None, FIXTURES / "models/text"])
@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_strings(model, form):
    sides = {
        "target": [f'the film, “{n}”, was "bad" and dull' for n in range(30)],
        "reference": [f"a good story of {n} people" for n in range(30)],
    }
    for name, texts in sides.items():
        Path(f"{name}.txt").write_text("\n".join(texts), "utf-8")
    got = outcome(model, **{name: form(texts) for name, texts in sides.items()})
    assert got == outcome(model, target="target.txt", reference="reference.txt")
    assert got["verdict"]["drift"]


def test_a_text_keeps_its_position_among_gaps_and_line_breaks():
    texts = ["one\ntwo", None, "", float("nan"), "three", "four"]
    report = driftloupe.check(target=texts * 5, reference=[f"text {n}" for n in range(30)])
    assert {texts[row["position"] % 6] for row in report.rows()} == {"one\ntwo", "three", "four"}
    assert report.target.skipped_count == 15


def test_strings_that_name_files_are_paths_unless_they_are_in_an_array():
    names = ["clean.zip", "dusty-lens.zip"]
    assert outcome(MODEL, target=names) == outcome(MODEL, target=[Path(it) for it in names])
    with pytest.raises(driftloupe.DriftloupeError, match="^gone.zip: does not exist"):
        driftloupe.check(model=MODEL, target=[*names, "gone.zip"])
    texts = driftloupe.profile(data=np.array(names * 10))
    assert (texts.recipe.steps.kind, texts.used) == ("text", 20)


@pytest.mark.parametrize(
    "form",
    [
        lambda it: it,
        lambda it: it.set_axis(range(1000, 1400, 2)),
        lambda it: it.astype({"town": "category"}),
        lambda it: it.to_dict("records"),
        lambda it: [dict(row) for _, row in it.convert_dtypes().iterrows()],
        pl.from_pandas,
        pa.Table.from_pandas,
    ],
)
def test_tables(frames, form):
    for name, frame in frames.items():
        frame.to_csv(f"{name}.csv", index=False)
    got = outcome(**{name: form(frame) for name, frame in frames.items()})
    assert got == outcome(target="target.csv", reference="reference.csv")
    assert "age" in got["causes"][0]["summary"]


def test_masked_values_are_gaps():
    rows = np.ma.masked_greater(np.random.default_rng(0).normal(size=(100, 3)), 1)
    reference = rows.data
    got = outcome(target=rows, reference=reference)
    assert got == outcome(target=rows.filled(np.nan), reference=reference)
    assert got["verdict"]["drift"]


def test_pandas_needs_no_pyarrow(frames, monkeypatch):
    expected = outcome(**frames)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    report = driftloupe.check(**frames)
    assert report.target.name == "target.csv"
    assert outcome(**frames) == expected


def test_an_index_of_times_orders_a_timeline(frames):
    frame = frames["target"].set_axis(pd.date_range("2026-03-01", periods=200, freq="36min"))
    result = driftloupe.timeline(data=frame[::-1], reference=frames["reference"], period="day")
    assert [it.name for it in result.windows] == [f"2026-03-0{day}" for day in range(1, 6)]


def test_a_model_in_memory_reads_only_the_companions_that_are_named():
    content = Path(MODEL).read_bytes()
    shutil.copy(MODEL, "model.onnx")
    expected = outcome("model.onnx", target="clean.zip")
    assert outcome(content, target="clean.zip", companions=["config.json"]) == expected
    assert outcome(content, target="clean.zip")["recipe"] != expected["recipe"]
    with pytest.warns(UserWarning, match="README.txt was not read"):
        driftloupe.check(model=content, target="clean.zip", companions="README.txt")
