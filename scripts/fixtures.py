"""Write the small test models, each with PyTorch's answers in float64.

Usage: python scripts/fixtures.py tests/fixtures/models
Needs torch, onnx, onnxruntime, safetensors and tokenizers.
"""

import copy
import json
import math
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import safetensors.torch
import tokenizers
import torch
from onnxruntime import quantization
from torch import Tensor, nn
from torch.nn import functional


def unit(inputs: int, outputs: int, size: int, **options: Any) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, **options)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem, self.first = unit(3, 9, 5), unit(9, 9, 3, bias=False)
        self.second, self.skip = unit(9, 11, 3, stride=2), unit(9, 11, 1, stride=2, bias=False)
        self.head = nn.Linear(11, 4)

    def forward(self, x: Tensor) -> Tensor:
        x = functional.max_pool2d(self.stem(x).relu(), 3, 2, 1)
        x = (self.second(self.first(x).relu()) + self.skip(x)).relu()
        return self.head(x.mean((2, 3)))


class Mobile(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.grow = nn.Sequential(
            *(unit(3, 6, 3, stride=2), nn.Hardswish(), unit(6, 13, 1), nn.ReLU6()),
            *(unit(13, 13, 5, stride=2, groups=13), nn.SiLU()),
        )
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(13, 13, 1), nn.Hardsigmoid())
        self.head = nn.Sequential(unit(13, 5, 1), nn.Flatten(), nn.Linear(125, 3))

    def forward(self, x: Tensor) -> Tensor:
        x = self.grow(x)
        return self.head(x * self.gate(x))


def dense() -> nn.Module:
    """A class for each pixel, with BatchNorm before the activation and every kind of resizing."""
    return nn.Sequential(
        *(nn.BatchNorm2d(3), nn.Conv2d(3, 6, 3), nn.AvgPool2d(3, 2, 1, ceil_mode=True)),
        *(nn.Upsample(scale_factor=1.5, mode="bilinear"), nn.BatchNorm2d(6), nn.ELU()),
        *(nn.Upsample((7, 9), mode="bicubic", align_corners=True), nn.ConvTranspose2d(6, 4, 2, 2)),
        *(nn.Upsample(scale_factor=2), nn.Conv2d(4, 3, 1)),
    )


class Text(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.places = nn.Embedding(30, 8), nn.Embedding(16, 8)
        self.before, self.after = nn.LayerNorm(8), nn.LayerNorm(8)
        self.project, self.mix, self.head = nn.Linear(8, 24), nn.Linear(8, 8), nn.Linear(8, 2)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        x = self.before(self.words(ids) + self.places(torch.arange(ids.shape[1])))
        query, key, value = self.project(x).split(8, 2)
        scores = (query @ key.transpose(1, 2) / 3).masked_fill(mask[:, None] == 0, -1e9)
        x = self.after(x + functional.gelu(self.mix(scores.softmax(2) @ value)))
        return self.head(x[:, 0])


def layer_scores(norm: nn.BatchNorm2d, x: Tensor) -> dict[str, dict[str, float]]:
    """The papers' formulas, with the low-rank matrices built in full."""
    assert norm.running_mean is not None and norm.running_var is not None
    mean, deviation = norm.running_mean[:, None], (norm.running_var[:, None] + norm.eps).sqrt()
    x = x.flatten(2)
    u, values, vh = torch.linalg.svd(x, full_matrices=False)
    scores = {}
    for name, keep in (("plain", 1), ("keep_0.75", 0.75), ("keep_0.5", 0.5)):
        rank = math.ceil(keep * values.shape[1])
        cut = u[..., :rank] * values[:, None, :rank] @ vh[:, :rank]
        z, refined = (((t - mean) / deviation).transpose(0, 1).flatten(1) for t in (x, cut))
        m, s = refined.mean(1), refined.std(1, correction=0)
        cosine = (1 - functional.cosine_similarity(refined - m[:, None], z)) / 2
        distance = m**2 + (s - 1) ** 2
        scores[name] = {"cosine": cosine.mean().item(), "wasserstein": distance.mean().item()}
    return scores


def answers(net: nn.Module, inputs: tuple[Tensor, ...], folder: Path) -> dict[str, Any]:
    net, layers, points = copy.deepcopy(net).double(), [], []

    def record(name: str, norm: nn.BatchNorm2d, args: tuple[Tensor]) -> None:
        layers.append({"name": name, "scores": layer_scores(norm, args[0].detach())})

    for name, module in net.named_modules():
        if isinstance(module, nn.BatchNorm2d):
            module.register_forward_pre_hook(partial(record, name))
    if isinstance(net, Text):
        net.words.register_forward_hook(lambda _module, _args, out: points.append(out))
        logits = net(*inputs)
    else:
        points.append(inputs[0].double().requires_grad_())
        logits = net(points[0])
    (gradient,) = torch.autograd.grad(logits.flatten(1).max(1).values.sum(), points[0])
    np.save(folder / "input.npy", inputs[0].numpy())
    np.save(folder / "logits.npy", logits.detach().float().numpy())
    np.save(folder / "gradient_x_input.npy", (gradient * points[0]).detach().float().numpy())
    return {"layers": layers, "scores": {view: {} for layer in layers for view in layer["scores"]}}


def write(folder: Path, net: nn.Module, inputs: tuple[Tensor, ...], **options: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "expected.json").write_text(json.dumps(answers(net, inputs, folder)) + "\n")
    names = ["input", "attention_mask"][: len(inputs)]
    options = {"do_constant_folding": False, "input_names": names, **options}
    torch.onnx.export(
        net, tuple(x[:1] for x in inputs), folder / "model.onnx", dynamo=False, **options
    )


def settled(net: nn.Module) -> nn.Module:
    """No BatchNorm parameter stays at 0 or 1, where it could hide a mistake."""
    for module in net.modules():
        if isinstance(module, nn.BatchNorm2d):
            nn.init.normal_(module.weight, 0.5, 1)
            nn.init.normal_(module.bias, 0, 0.5)
    torch.optim.swa_utils.update_bn([torch.randn(8, 3, 20, 18)], net)
    return net.eval()


def quantised(folder: Path, source: Path, x: Tensor) -> None:
    """Per-channel int8, with the logits that onnxruntime gives for the quantised file."""
    feeds = iter({"input": sample[None].numpy()} for sample in x)

    class Reader(quantization.CalibrationDataReader):
        def get_next(self) -> Any:
            return next(feeds, None)

    folder.mkdir(exist_ok=True)
    path = folder / "model.onnx"
    # driftloupe leaves out the rounding of the output, so the file must too.
    unrounded = {"OpTypesToExcludeOutputQuantization": ["Gemm"]}
    quantization.quantize_static(source, path, Reader(), per_channel=True, extra_options=unrounded)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    logits = [session.run(None, {"input": sample[None].numpy()})[0][0] for sample in x]
    np.save(folder / "input.npy", x.numpy())
    np.save(folder / "logits.npy", np.stack(logits))


def write_words(folder: Path, ids: Tensor) -> None:
    """A tokenizer, and the texts that it turns into these ids."""
    vocabulary = {f"w{index}": index for index in range(30)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "w0"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    texts = [{"text": " ".join(f"w{index}" for index in row if index)} for row in ids.tolist()]
    (folder / "texts.json").write_text(json.dumps(texts) + "\n")


def main() -> None:
    out = Path(sys.argv[1])
    torch.manual_seed(0)
    images = (0.3 + 1.2 * torch.randn(2, 3, 20, 18),)
    residual = settled(Residual())
    write(out / "residual", residual, images)
    write(out / "folded", residual, images, do_constant_folding=True)
    safetensors.torch.save_file(residual.state_dict(), out / "folded/model.safetensors")
    safetensors.torch.save_file(settled(Residual()).state_dict(), out / "folded/other.safetensors")
    quantised(out / "int8", out / "folded/model.onnx", images[0])
    write(out / "mobile", settled(Mobile()), images)
    segmenter = settled(dense())
    for name, opset in (("dense", 18), ("dense-opset13", 13), ("dense-opset11", 11)):
        write(out / name, segmenter, images, opset_version=opset)

    write(out / "half", residual.half().float(), images)
    half = {"do_constant_folding": False, "input_names": ["input"]}
    path = out / "half/model.onnx"
    torch.onnx.export(residual.half(), (images[0][:1].half(),), path, dynamo=False, **half)
    (out / "half/weights.bin").unlink(missing_ok=True)
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="weights.bin")

    ids = torch.tensor([[1, 7, 22, 9, 14, 5, 29, 2], [1, 12, 3, 2, 0, 0, 0, 0]])
    texts, text = (ids, (ids > 0).long()), Text().eval()
    any_length = {name: {0: "batch", 1: "tokens"} for name in ("input", "attention_mask")}
    write(out / "text", text, texts, opset_version=14, dynamic_axes=any_length)
    write(out / "text-fixed", text, texts)
    for name in ("text", "text-fixed"):
        write_words(out / name, ids)


if __name__ == "__main__":
    main()
