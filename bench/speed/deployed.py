"""Models in the form in which people deploy them. The rival runs the same file."""

import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import timm
import torch
import transformers
from huggingface_hub import hf_hub_download
from onnxruntime import quantization
from PIL import Image
from torch import Tensor, nn


def pixels(folder: Path, photos: list[Path], recipe: dict[str, Any], most: int = 16) -> Tensor:
    transform = timm.data.create_transform(**recipe)
    tensors = torch.stack([transform(Image.open(path).convert("RGB")) for path in photos[:most]])
    np.save(folder / "tensors.npy", tensors.numpy())
    return tensors


def export(
    net: nn.Module, example: Tensor, folder: Path, output: str | None = "logits", fold: bool = True
) -> Path:
    path = folder / "model.onnx"
    torch.onnx.export(
        net.eval(),
        (example[:1],),
        path,
        dynamo=False,
        input_names=["x"],
        do_constant_folding=fold,
        output_names=[output] if output else None,
        opset_version=17,
    )
    return path


def write_yolo(kind: str, folder: Path, photos: list[Path]) -> None:
    """Random weights with calibrated BatchNorm, folded as Ultralytics exports them."""
    from ultralytics.nn.tasks import DetectionModel

    recipe = {"input_size": (3, 640, 640), "mean": (0, 0, 0), "std": (1, 1, 1), "crop_pct": 1}
    net, tensors = DetectionModel(f"{kind}.yaml", verbose=False), pixels(folder, photos, recipe)
    with torch.no_grad():
        torch.optim.swa_utils.update_bn([tensors[:4]], net)
    net.eval().fuse(verbose=False)
    net.model[-1].export, net.model[-1].format = True, "onnx"
    saved = onnx.load(path := export(net, tensors, folder, "output0"))
    onnx.helper.set_model_props(saved, {"task": "detect", "imgsz": "[640, 640]"})
    onnx.save(saved, path)


def write_dinov2(folder: Path, photos: list[Path]) -> None:
    name = "facebook/dinov2-small"
    shutil.copyfile(
        hf_hub_download(name, "preprocessor_config.json"), folder / "preprocessor_config.json"
    )
    tensors = pixels(folder, photos, {"input_size": (3, 224, 224)})
    export(transformers.AutoModel.from_pretrained(name), tensors, folder, "last_hidden_state")


def write_timm(kind: str, folder: Path, photos: list[Path], quantised: bool = False) -> None:
    net = timm.create_model(kind, pretrained=quantised)
    recipe = timm.data.resolve_data_config(model=net)
    (folder / "config.json").write_text(json.dumps({"pretrained_cfg": recipe}))
    path = export(net, tensors := pixels(folder, photos, recipe), folder)
    if quantised:
        feeds = ({"x": tensor[None].numpy()} for tensor in tensors)

        class Reader(quantization.CalibrationDataReader):
            def get_next(self) -> dict[str, np.ndarray] | None:
                return next(feeds, None)

        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            onnx.load(path), path, Reader(), per_channel=True, activation_type=unsigned
        )


def write_texts(folder: Path, tokenizer: Any, count: int) -> Tensor:
    """Texts of 128 tokens, and their ids."""
    words = sorted(word for word in tokenizer.get_vocab() if word.isalpha() and word.isascii())
    texts = [" ".join(np.random.default_rng(seed).choice(words, 126)) for seed in range(count)]
    (folder / "texts.txt").write_text("\n".join(texts))
    ids = tokenizer(texts, return_tensors="pt")["input_ids"]
    np.save(folder / "tensors.npy", ids.numpy())
    return ids


def write_minilm(file: str, folder: Path, photos: list[Path]) -> None:
    name = "Xenova/all-MiniLM-L6-v2"
    shutil.copyfile(hf_hub_download(name, f"onnx/{file}"), folder / "model.onnx")
    for companion in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(hf_hub_download(name, companion), folder / companion)
    write_texts(folder, transformers.AutoTokenizer.from_pretrained(folder), len(photos))


WRITERS: dict[str, Callable[[Path, list[Path]], None]] = {
    "yolov8n": partial(write_yolo, "yolov8n"),
    "dinov2": write_dinov2,
    "minilm": partial(write_minilm, "model.onnx"),
    "minilm-int8": partial(write_minilm, "model_quantized.onnx"),
    "resnet18-int8": partial(write_timm, "resnet18.a1_in1k", quantised=True),
    "yolo11n": partial(write_yolo, "yolo11n"),
    "deit_tiny": partial(write_timm, "deit_tiny_patch16_224"),
    "convnext_atto": partial(write_timm, "convnext_atto"),
    "resnet50-int8": partial(write_timm, "resnet50.a1_in1k", quantised=True),
}
