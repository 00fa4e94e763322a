"""The tests run on the installed wheel, in a copy of the samples."""

import io
import json
import shutil
import subprocess
import sysconfig
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
COMMAND = str(Path(sysconfig.get_path("scripts"), "driftloupe"))
MODEL = "fashion.onnx"


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "www/public/samples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def command(*arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, encoding="utf-8")


def printed(*arguments):
    return json.loads(command(*arguments, "--json").stdout)


def images(name):
    """The images of one of the sample zips, by their paths."""
    with zipfile.ZipFile(name) as archive:
        return {path: Image.open(io.BytesIO(archive.read(path))) for path in archive.namelist()}


def pixels(name):
    return np.stack(list(images(name).values()))
