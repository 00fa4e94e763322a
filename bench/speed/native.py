"""Time the command line beside Python with onnxruntime and Pillow, from 200 JPEG files to scores.

Usage: python bench/speed/native.py FOLDER DRIFTLOUPE [MODEL ...]
FOLDER is the one that prepare.py wrote. Python's start and imports are not counted.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import onnxruntime
from PIL import Image

CORES = os.cpu_count() or 1


def rival(graph: Path, photos: Path, threads: int) -> None:
    recipe = json.loads((graph.parent / "config.json").read_text())["pretrained_cfg"]
    size = recipe["input_size"][1]
    mean, std = (np.array(recipe[key], np.float32) for key in ("mean", "std"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(graph.read_bytes(), options)

    def moments(path: Path) -> np.ndarray:
        image = Image.open(path).convert("RGB")
        half = min(image.size) * recipe["crop_pct"] / 2
        x, y = image.width / 2, image.height / 2
        image = image.resize(
            (size, size), Image.Resampling.BICUBIC, (x - half, y - half, x + half, y + half)
        )
        pixels = ((np.asarray(image, np.float32) / 255 - mean) / std).transpose(2, 0, 1)
        return np.concatenate(session.run(None, {"x": pixels[None]})[1:], axis=None)

    with ThreadPoolExecutor(CORES // threads) as pool:
        sum(pool.map(moments, photos.iterdir()))


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main() -> None:
    folder, program = Path(sys.argv[1]), sys.argv[2]
    photos = folder / "photos"
    for name in sys.argv[3:] or ["resnet18", "resnet50", "mobilenetv2"]:
        command = [
            program,
            "check",
            str(folder / name / "model.onnx"),
            str(photos),
            "--fail-on",
            "high",
        ]
        jobs: list[Callable[[], object]] = [
            partial(subprocess.run, command, capture_output=True, check=True)
        ]
        for graph in (folder / name).glob("scores-*.rival"):
            jobs += [partial(rival, graph, photos, threads) for threads in {1, CORES}]
        rounds = [[seconds(job) for job in jobs] for _ in range(3)]
        ours, *theirs = (median(times) for times in zip(*rounds, strict=True))
        print(
            f"{name}: {ours:.2f} s against {min(theirs):.2f} s, a lead of {min(theirs) / ours:.2f}"
        )


if __name__ == "__main__":
    main()
