"""The package's types, its manual and its build."""

import json
import re
import runpy
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
from conftest import FIXTURES, MODEL, ROOT

import driftloupe


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_types_are_those_of_the_rust_code():
    script = runpy.run_path(ROOT / "scripts/python_types.py")
    current = script["OUTPUT"].read_text("utf-8")
    assert script["generated"]() == current, "Run scripts/python_types.py"


@pytest.mark.parametrize(
    "given",
    [
        {"model": MODEL, "target": "weeks.zip", "reference": "reference.zip", "svd": 0.5},
        {
            "model": "shelves.onnx",
            "target": "shelves-at-dusk.zip",
            "reference": "shelves-by-day.zip",
        },
        {"target": FIXTURES / "formats/rows.csv", "reference": FIXTURES / "formats/rows.csv"},
    ],
)
def test_the_attributes_hold_all_of_a_report(given):
    def filled(value):
        if isinstance(value, dict):
            return {key: filled(it) for key, it in value.items() if it not in (None, [])}
        return [filled(it) for it in value] if isinstance(value, list) else value

    report = driftloupe.check(**given)
    assert filled(asdict(report)) == filled(report.to_dict())


def test_a_type_checker_sees_the_results_and_the_options():
    Path("use.py").write_text(
        "import driftloupe, numpy, pandas, PIL.Image\n"
        "report = driftloupe.check(target=numpy.zeros(3), reference=[PIL.Image.open('a')])\n"
        "reveal_type(report.verdict.drift)\n"
        "driftloupe.check(target=pandas.DataFrame(), alpha='low')\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--ignore-missing-imports", "-O", "json", "use.py"]
    said = subprocess.run(mypy, capture_output=True, encoding="utf-8").stdout.splitlines()
    revealed, fault = (json.loads(line)["message"] for line in said)
    assert "bool | None" in revealed
    assert '"alpha"' in fault


def test_the_stub_fits_the_extension():
    assert "Success" in output(sys.executable, "-m", "mypy.stubtest", "driftloupe._core")


def test_paths_and_strings_need_no_other_package():
    script = f"""
import sys
sys.modules.update(numpy=None, pandas=None, PIL=None)
import driftloupe
print(driftloupe.check(model="{MODEL}", target="dusty-lens.zip").target.used)
print(driftloupe.profile(data=["a text"] * 30).used)
"""
    assert output(sys.executable, "-c", script).split() == ["100", "30"]


def test_the_examples_in_the_manual_run():
    manual = (ROOT / "docs/python.md").read_text("utf-8")
    script = "\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL))
    assert output(sys.executable, "-X", "utf8", "-c", script).startswith("True ")


def test_the_wheel_and_the_rust_tests_share_their_compiled_crates():
    """One feature apart, and each would compile tract or the library for itself."""

    def crates(*flags):
        tree = ["cargo", "tree", "--locked", "--prefix=none", "--no-dedupe", "--format={p} {f}"]
        return set(output(*tree, *flags, cwd=ROOT).splitlines())

    wheel = crates("--package=driftloupe-python", "--edges=normal,build")
    assert wheel - crates("--workspace") == set()
