"""Each job gives what the command gives."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import MODEL, command, images, printed

import driftloupe

SIDES = {"target": "dusty-lens.zip", "reference": "reference.zip"}
CHECK = ["check", MODEL, "dusty-lens.zip", "-r", "reference.zip"]


def test_check_with_its_exports():
    report = driftloupe.check(model=MODEL, **SIDES, thumbnails=True)
    exports = ["--csv", "all.csv", "--samples", "samples.csv", "--html", "r.html", "--thumbnails"]
    assert report.to_dict() == printed(*CHECK, *exports)
    assert report.verdict.drift is True
    assert report.recipe.steps.kind == "image"
    assert report.to_csv() == Path("all.csv").read_text("utf-8")
    assert report.samples_to_csv() == Path("samples.csv").read_text("utf-8")
    assert report.to_html() == Path("r.html").read_text("utf-8")
    assert pickle.loads(pickle.dumps(report)).rows() == report.rows()


def test_options_reach_the_core_as_flags_do():
    layer = printed(*CHECK)["layers"][0]["name"]
    report = driftloupe.check(
        model=MODEL,
        **SIDES,
        seed=np.int64(3),
        batch_size=10,
        tests=("ks:properties",),
        layer_weights={layer: 0.5},
        recipe={"mean": np.array([0.5]), "std": [0.5]},
        attributions=False,
        threads=1,
    )
    flags = "--seed 3 --batch-size 10 --test ks:properties --mean 0.5 --std 0.5 --no-attributions"
    assert report.to_dict() == printed(*CHECK, *flags.split(), "--layer-weight", f"{layer}=0.5")


def test_rows_cover_every_sample_unless_told_not_to():
    report = driftloupe.check(model=MODEL, **SIDES, top=3)
    frame = pd.DataFrame(report.rows())
    assert list(frame) == ["name", "position", "score", "group", "prediction", "confidence"]
    assert sorted(frame["position"]) == list(range(report.target.used))
    assert frame["score"].is_monotonic_decreasing
    assert [it.name for it in report.scored] == list(frame["name"])
    assert len(driftloupe.check(model=MODEL, **SIDES, top=3, samples=False).rows()) == 3


def test_shards_merge_into_the_whole_profile():
    whole = driftloupe.profile(model=MODEL, data="reference.zip")
    command("profile", MODEL, "reference.zip", "-o", "command.profile")
    assert bytes(whole) == Path("command.profile").read_bytes()
    assert (whole.used, whole.to_dict()["used"]) == (200, 200)

    parts = [driftloupe.profile(model=MODEL, data="reference.zip", shard=(n, 3)) for n in (1, 2, 3)]
    parts[2].save("third.profile")
    merged = driftloupe.merge([parts[0], bytes(parts[1]), "third.profile"])
    assert bytes(merged) == bytes(whole)
    report = driftloupe.check(model=MODEL, target="dusty-lens.zip", reference=merged)
    assert report.to_dict()["tests"] == printed(*CHECK[:-1], "command.profile")["tests"]


def test_attribute():
    result = driftloupe.attribute(model=MODEL, data="clean.zip", of="logit")
    command("attribute", MODEL, "clean.zip", "--of", "logit", "-o", "a.npy", "--names", "names.txt")
    assert np.array_equal([it.values for it in result.samples], np.load("a.npy"))
    assert [it.name for it in result.samples] == Path("names.txt").read_text().splitlines()
    assert json.loads(json.dumps(result.to_dict()))["samples"][0]["name"] == result.samples[0].name


def test_repair_saves_a_model_only_if_it_is_offered():
    result = driftloupe.repair(model=MODEL, **SIDES)
    assert result.to_dict() == printed("repair", *CHECK[1:], "-o", "command.onnx")
    result.save("new.onnx")
    assert result.model == Path("new.onnx").read_bytes() == Path("command.onnx").read_bytes()

    declined = driftloupe.repair(model=MODEL, target=list(images("clean.zip").values())[:3])
    assert (declined.offered, declined.model) == (False, None)
    with pytest.raises(driftloupe.DriftloupeError, match="declined"):
        declined.save("none.onnx")
    assert not Path("none.onnx").exists()


def test_stress():
    result = driftloupe.stress(model=MODEL, data="clean.zip", shifts=["noise", "blur"], steps=2)
    flags = ["--shift", "noise,blur", "--steps", "2"]
    assert result.to_dict() == printed("stress", MODEL, "clean.zip", *flags)
    frame = pd.DataFrame(result.rows())
    assert list(frame["shift"].value_counts()) == [2, 2]
    assert frame["accuracy"][0] == result.clean.quality.accuracy


def test_rank():
    models = ["summer.onnx", "winter.onnx"]
    result = driftloupe.rank(models=models, target="winter-stock.zip", for_="fine-tuning")
    assert result.to_dict() == printed("rank", "winter-stock.zip", *models, "--for", "fine-tuning")
    assert result.for_ == "fine-tuning"

    named = {"old": models[0], "new": models[1], "broken": b"no model"}
    result = driftloupe.rank(models=named, target="winter-stock.zip")
    assert [row["name"] for row in result.rows()] == ["new", "old"]
    assert result.skipped[0].name == "broken"


def test_timeline():
    result = driftloupe.timeline(
        model=MODEL, data="weeks.zip", reference="reference.zip", by="folder", candidates=[MODEL]
    )
    flags = ["-r", "reference.zip", "--by", "folder", "--candidate", MODEL]
    assert result.to_dict() == printed("timeline", MODEL, "weeks.zip", *flags)
    assert result.rows()[result.first_alarm]["state"] == "alarm"


def test_a_monitor_finds_the_same_in_any_form_of_sample():
    dusty = list(images("dusty-lens.zip").values())[:20]
    for at, image in enumerate(dusty):
        image.save(f"{at}.png")
    paths = [Path(f"{at}.png") for at in range(20)]
    findings = []
    for samples in (dusty, map(np.asarray, dusty), paths, map(Path.read_bytes, paths)):
        watch = driftloupe.monitor(model=MODEL, reference="reference.zip", window=20)
        with pytest.raises(driftloupe.DriftloupeError, match="^frame 7: "):
            watch.push(b"no image", "frame 7")
        *before, finding = (watch.push(sample, "frame") for sample in samples)
        assert before == [None] * 19
        findings.append(finding)
    assert findings[0].state == "alarm"
    assert findings == findings[:1] * 4


def test_a_monitor_takes_rows():
    random = np.random.default_rng(0)
    columns = {"age": random.normal(40, 5, 400), "town": random.choice(["Ulm", "Bern"], 400)}
    frame = pd.DataFrame(columns)
    older = frame[:20].assign(age=lambda it: it["age"] + 30)
    findings = []
    for rows in (older.to_dict("records"), [row for _, row in older.iterrows()]):
        watch = driftloupe.monitor(reference=frame)
        findings.append([watch.push(row) for row in rows][-1])
    assert findings[0] == findings[1]
    assert findings[0].state == "alarm"
    assert "age" in findings[0].cause


def test_the_command_has_its_name_and_exit_codes():
    assert command("--version").stdout == f"driftloupe {driftloupe.__version__}\n"
    assert command(*CHECK).returncode == 1
    assert command("check", MODEL, "clean.zip", "-r", "reference.zip").returncode == 0
    wrong = command("check", "--colour")
    assert wrong.returncode == 2
    assert "Usage: driftloupe check" in wrong.stderr
