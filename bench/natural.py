"""Repair, the estimate of accuracy and the ranking under natural shifts, judged by onnxruntime.

python bench/natural.py DATA/zoo/photo DATA/zoo/art_painting DATA/zoo/cartoon DATA/zoo/sketch

Each folder comes from `scripts/train.py source`, and all have the same classes. The product sees a
domain's train.npz without labels, or a model's own test.npz as its reference. Needs onnxruntime,
numpy, scipy and Pillow.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter

Pixels: TypeAlias = NDArray[np.uint8]
DAMAGE: dict[str, Callable[[Pixels], Any]] = {
    "Noise": lambda x: x + np.random.default_rng(0).normal(0, 30, x.shape),
    "Blur": lambda x: gaussian_filter(x.astype(float), (0, 2, 2, 0)),
    "Fog": lambda x: 0.35 * x + 0.65 * 200,
}


@dataclass
class Target:
    """The images that the product gets, and others like them that judge what it made."""

    seen: tuple[Pixels, NDArray[np.int64]]
    unseen: tuple[Pixels, NDArray[np.int64]]

    @staticmethod
    def of(domain: Path, damage: str | None = None, classes: int | None = None) -> "Target":
        def half(name: str) -> tuple[Pixels, NDArray[np.int64]]:
            data = np.load(domain / name)
            x, y = data["x"], data["y"]
            kept = np.random.default_rng(list(domain.name.encode())).permutation(y.max() + 1)
            rows = np.isin(y, kept[:classes])
            return (DAMAGE[damage](x).clip(0, 255).astype(np.uint8) if damage else x)[rows], y[rows]

        return Target(half("train.npz"), half("test.npz"))


def accuracy(model: Path, source: Path, x: Pixels, y: NDArray[np.int64]) -> float:
    recipe = json.loads((source / "config.json").read_text())["pretrained_cfg"]
    size = recipe["input_size"][:0:-1]
    images = [Image.fromarray(it.squeeze()).convert("RGB").resize(size, Image.BILINEAR) for it in x]
    batch = ((np.stack(images) / 255 - recipe["mean"]) / recipe["std"]).transpose(0, 3, 1, 2)
    session = onnxruntime.InferenceSession(model)
    parts = np.array_split(batch.astype(np.float32), len(x) // 50 + 1)
    logits = np.concatenate([session.run(None, {"input": it})[0] for it in parts])
    return 100 * float(np.mean(logits.argmax(1) == y))


@dataclass
class Bench:
    command: str
    domains: list[Path]
    folder: Path

    def run(self, job: str, x: Pixels, before: list[Any], after: list[Any]) -> Any:
        images = self.folder / "target.npz"
        np.savez(images, x=x)
        line = [str(it) for it in (self.command, job, *before, images, *after, "--json")]
        return json.loads(subprocess.run(line, capture_output=True, check=False).stdout)

    def cases(self) -> Iterator[tuple[str, Path, Target]]:
        for source, domain in permutations(self.domains, 2):
            yield "Another domain", source, Target.of(domain)
        for damage in DAMAGE:
            for source in self.domains:
                yield damage, source, Target.of(source, damage)
        for classes in (1, 2, 4):
            for source, domain in zip(self.domains, np.roll(self.domains, 1), strict=True):
                yield "Few classes", source, Target.of(domain, classes=classes)
                yield "Few classes", source, Target.of(source, "Fog", classes)

    def repair(self) -> None:
        gains: dict[str, list[float | None]] = {}
        repaired = self.folder / "repaired.onnx"
        for group, source, target in self.cases():
            repaired.unlink(missing_ok=True)
            model, flags = source / "model.onnx", ["--reference", source / "test.npz"]
            result = self.run("repair", target.seen[0], [model], [*flags, "-o", repaired])
            gain = None
            if result["offered"]:
                before, after = (accuracy(it, source, *target.unseen) for it in (model, repaired))
                gain = after - before
            gains.setdefault(group, []).append(gain)
            print(group, source.name, len(set(target.seen[1])), "classes:", gain, flush=True)
        print("| Target | Offered | Mean gain | Worst |")
        for group, found in gains.items():
            offered = [it for it in found if it is not None]
            share, mean = f"{len(offered)} of {len(found)}", sum(offered) / len(found)
            print(f"| {group} | {share} | {mean:.1f} | {min(offered, default=0):.1f} |")

    def estimate(self) -> None:
        figures = []
        for source, domain in permutations(self.domains, 2):
            model, (x, y) = source / "model.onnx", Target.of(domain).seen
            flags = ["--reference", source / "test.npz", "--no-attributions"]
            found = self.run("check", x, [model], flags)["accuracy"]
            estimate, low, high = (100 * found[it] for it in ("estimate", "low", "high"))
            truth = accuracy(model, source, x, y)
            figures.append([abs(estimate - truth), high - low, low <= truth <= high])
            print(source.name, domain.name, np.round([truth, estimate, low, high]), flush=True)
        error, width, held = np.transpose(figures)
        print(f"Error {error.mean():.1f}, at worst {error.max():.1f}; width {width.mean():.1f}")
        print(f"{held.sum():.0f} of {len(held)} intervals hold the truth")

    def rank(self) -> None:
        models = {it.name: it / "model.onnx" for it in self.domains}
        for domain in self.domains:
            x, y = Target.of(domain).unseen
            rows = self.run("rank", x, [], list(models.values()))["models"]
            order = [models[Path(it["name"]).parent.name] for it in rows]
            print(domain.name, [f"{accuracy(it, it.parent, x, y):.1f}" for it in order])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    jobs = {"repair": Bench.repair, "estimate": Bench.estimate, "rank": Bench.rank}
    parser.add_argument("domains", type=Path, nargs="+")
    parser.add_argument("--command", default="target/release/driftloupe")
    parser.add_argument("--job", choices=jobs, action="append", help="all, if none is given")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for job in arguments.job or jobs:
            jobs[job](Bench(arguments.command, arguments.domains, Path(folder)))


if __name__ == "__main__":
    main()
