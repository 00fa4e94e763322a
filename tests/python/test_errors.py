"""Bad input gives the one exception."""

import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import MODEL
from PIL import Image

import driftloupe


def closed():
    image = Image.new("L", (8, 8))
    image.close()
    return image


@pytest.mark.parametrize(
    ("given", "subject", "cause"),
    [
        ({"target": "gone"}, "gone", "does not exist"),
        ({"target": None}, "target", "is None"),
        ({"target": 3}, "target", "type int"),
        ({"target": []}, "target", "is empty"),
        ({"reference": {}}, "reference", "is empty"),
        ({"target": pd.DataFrame()}, "target", "no rows"),
        ({"target": np.zeros((0, 28, 28))}, "target.npy", "empty"),
        ({"target": np.zeros((5, 7))}, "target.npy", "shape 5×7"),
        ({"target": np.zeros(5, complex)}, "target", "complex128"),
        ({"target": ["a text", 3]}, "target[1]", "type int"),
        ({"target": [Image.new("L", (8, 8)), None]}, "target[1]", "is None"),
        ({"target": [closed()]}, "target/0", "closed"),
        ({"target": {"age": [1, 2]}}, "target['age']", "column"),
        ({"target": {"cat": "clean.zip"}}, "target['cat']", "path"),
        ({"target": (np.zeros((5, 28, 28)), np.zeros(5))}, "target", "labels"),
        ({"model": object()}, "model", "type object"),
        ({"model": b"no model"}, "model.onnx", "ONNX"),
        ({"alpha": 2}, "alpha", "out of range"),
        ({"alpha": float("nan")}, "alpha", "out of range"),
        ({"batch_size": "many"}, "batch_size", "invalid type"),
        ({"batch_sise": 1}, "batch_sise", "`batch_size`"),
        ({"recipe": {"max_token": 1}}, "recipe.max_token", "`max_tokens`"),
        ({"task": "Cats"}, "task", "`Cats`"),
        ({"seed": print}, "seed", "not read"),
        ({"threads": 0}, "threads", "0 is out of range"),
        ({"on_progress": 1}, "on_progress", "type int"),
    ],
)
def test_check(given, subject, cause):
    with pytest.raises(driftloupe.DriftloupeError) as raised:
        driftloupe.check(**{"model": MODEL, "target": "clean.zip", **given})
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.subject == subject
    assert cause in error.cause
    assert error.remedy
    assert str(error) == f"{subject}: {error.cause}. {error.remedy}."


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: driftloupe.profile(data="clean.zip", shard=(0, 2)), "shard: 0 of 2"),
        (lambda: driftloupe.profile(data="clean.zip").save("gone/p"), "folder does not exist"),
        (lambda: driftloupe.merge([driftloupe.profile(data="clean.zip", shard=(1, 2))]), "2/2"),
        (lambda: driftloupe.merge([]), "profiles: is empty"),
        (lambda: driftloupe.merge(["gone"], seed=1), "seed: is no option"),
        (lambda: driftloupe.rank(models=[], target="clean.zip"), "model"),
        (lambda: driftloupe.stress(model=None, data="clean.zip"), "model"),
        (lambda: driftloupe.monitor(model=MODEL).push(None), "sample 1: is None"),
        (lambda: driftloupe.monitor(window=1), "window: 1 is out of range"),
        (lambda: driftloupe.monitor(model=MODEL).push(np.zeros((2, 1, 28, 28))), "^sample 1: "),
    ],
)
def test_other_jobs(job, message):
    with pytest.raises(driftloupe.DriftloupeError, match=message):
        job()
