"""Time the Python package beside alibi-detect's MMDDrift, from uint8 arrays to a verdict.

Usage: python bench/speed/alibi.py MODEL TARGET REFERENCE [--timm NAME]
MODEL is a classifier's model.onnx that prepare.py wrote, and the others are folders of 200 or more
photos. Needs driftloupe, alibi-detect, torch, onnx and onnxruntime, and timm for --timm.

Both sides get the same crops at the model's size, use all cores, and are timed from the model's
file. The rival has its default of 100 permutations, where driftloupe has 999. Imports and one round
to warm up are not counted.
"""

import argparse
import json
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import onnx
import onnxruntime
import torch
from PIL import Image, ImageOps

import driftloupe

# alibi-detect 0.13 compiles one function of distances with this, which PyTorch 2.16 lacks.
vars(torch.jit).setdefault("script", lambda function: function)
from alibi_detect.cd import MMDDrift  # noqa: E402
from alibi_detect.cd.pytorch import preprocess_drift  # noqa: E402

CORES = os.cpu_count() or 1
PHOTOS, ROUNDS = 200, 5
Embed = Callable[[np.ndarray], np.ndarray]


def crops(folder: Path, size: int) -> np.ndarray:
    photos = (Image.open(path).convert("RGB") for path in sorted(folder.iterdir())[:PHOTOS])
    return np.stack([ImageOps.fit(photo, (size, size)) for photo in photos])


def headless(path: Path) -> bytes:
    """The model up to the input of its last layer, for batches of any size."""
    model = onnx.shape_inference.infer_shapes(onnx.load(path))
    ends = [model.graph.input[0].name], [model.graph.node[-1].input[0]]
    model = onnx.utils.Extractor(model).extract_model(*ends)
    del model.graph.value_info[:]
    for end in (*model.graph.input, *model.graph.output):
        end.type.tensor_type.shape.dim[0].dim_param = "batch"
    return model.SerializeToString()


def by_onnxruntime(graph: bytes, scale: Embed, threads: int, batch: int) -> Embed:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(graph, options)
    name = session.get_inputs()[0].name

    def embed(images: np.ndarray) -> np.ndarray:
        def one(at: int) -> np.ndarray:
            return session.run(None, {name: scale(images[at : at + batch])})[0]

        with ThreadPoolExecutor(CORES // threads) as pool:
            return np.concatenate(list(pool.map(one, range(0, len(images), batch))))

    return embed


def by_torch(net: torch.nn.Module, scale: Embed) -> Embed:
    """As alibi-detect's manual does it, but with a network that is already loaded."""

    def tensor(images: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(scale(images.numpy()))

    return partial(preprocess_drift, model=net, batch_size=32, preprocess_batch_fn=tensor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "target", "reference"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--timm", help="the same model's name there, to time PyTorch too")
    args = parser.parse_args()
    recipe = json.loads(args.model.with_name("config.json").read_text())["pretrained_cfg"]
    target, reference = (crops(it, recipe["input_size"][1]) for it in (args.target, args.reference))
    mean, std = (255 * np.array(recipe[key], np.float32)[:, None, None] for key in ("mean", "std"))

    def scale(images: np.ndarray) -> np.ndarray:
        scaled = images.transpose(0, 3, 1, 2).astype(np.float32, order="C")
        scaled -= mean
        scaled /= std
        return scaled

    def ours(attributions: bool) -> float | None:
        return driftloupe.check(
            model=args.model,
            target=target,
            reference=reference,
            recipe={"crop": 1},
            attributions=attributions,
            progress=False,
        ).verdict.p_value

    def theirs(load: Callable[[], Embed]) -> float | None:
        detector = MMDDrift(reference, backend="pytorch", preprocess_fn=load())
        return detector.predict(target)["data"]["p_val"]

    graph = headless(args.model)
    rivals = {
        f"onnxruntime, {threads} threads a batch of {batch}": partial(
            theirs, partial(by_onnxruntime, graph, scale, threads, batch)
        )
        for threads in sorted({1, CORES})
        for batch in (1, 16)
    }
    if args.timm:
        import timm

        net = timm.create_model(args.timm, pretrained=True, num_classes=0).eval()
        rivals["PyTorch"] = partial(theirs, partial(by_torch, net, scale))
    own = {"driftloupe": partial(ours, True), "driftloupe, no attributions": partial(ours, False)}

    times: dict[str, list[float]] = {name: [] for name in own | rivals}
    p_values = {}
    for _ in range(1 + ROUNDS):
        for name, job in (own | rivals).items():
            start = time.perf_counter()
            p_values[name] = job()
            times[name].append(time.perf_counter() - start)
    seconds = {name: median(all[1:]) for name, all in times.items()}
    best = min(seconds[name] for name in rivals)
    for name, (_, *all) in times.items():
        lead = f", a lead of {best / seconds[name]:.2f}" if name in own else ""
        spread = f"{min(all):.2f} to {max(all):.2f}"
        print(f"{name}: {seconds[name]:.2f} s ({spread}), p = {p_values[name]:.3f}{lead}")


if __name__ == "__main__":
    main()
