"""Labelled images, and a pretrained ResNet-18 that is fine-tuned on them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor, nn
from torch.nn import functional

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
PRETRAINED = "resnet18.tv_in1k"
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass
class Images:
    x: NDArray[np.uint8]
    y: NDArray[np.int64]
    classes: list[str]

    @staticmethod
    def read(path: Path, size: int) -> "Images":
        """Files are cropped to squares of this size. An array keeps its own."""
        if path.is_file():
            data = np.load(path)
            names = data.get("classes", range(data["y"].max() + 1))
            return Images(data["x"], data["y"].astype(np.int64), [str(name) for name in names])
        files = sorted(path.glob("*/*"))
        x = [ImageOps.fit(Image.open(file).convert("RGB"), (size, size)) for file in files]
        names, y = np.unique([file.parent.name for file in files], return_inverse=True)
        return Images(np.stack(x), y, names.tolist())

    def at(self, rows: Any) -> "Images":
        return Images(self.x[rows], self.y[rows], self.classes)

    def write(self, path: Path) -> None:
        np.savez(path, x=self.x, y=self.y)


def fit(
    optimiser: torch.optim.Optimizer,
    loss: Callable[[Tensor], Tensor],
    count: int,
    epochs: int,
    batch: int,
) -> None:
    """The optimiser's rates are the peaks of one cycle. `loss` takes the row numbers of a batch."""
    rows = torch.cat([torch.randperm(count) for _ in range(epochs)])
    batches = rows[: len(rows) // batch * batch].split(batch)
    peaks = [group["lr"] for group in optimiser.param_groups]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, peaks, total_steps=len(batches))
    for rows in batches:
        optimiser.zero_grad()
        torch.autograd.backward(loss(rows))
        optimiser.step()
        schedule.step()


def save(model: nn.Module, example: Tensor, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        model.cpu().eval(),
        (example,),
        path,
        input_names=["input"],
        dynamic_axes={"input": {0: "batch"}},
        dynamo=False,
        # Folding would remove the BatchNorm statistics.
        do_constant_folding=False,
    )
    print(f"wrote {path}")


class Net(nn.Module):
    """Its head is new, unless it has ImageNet's 1,000 classes."""

    def __init__(self, classes: int, size: int) -> None:
        super().__init__()
        self.resnet = timm.create_model(PRETRAINED, pretrained=True, num_classes=classes)
        self.size = size
        self.to(DEVICE, memory_format=torch.channels_last)

    def prepare(self, x: NDArray[np.uint8]) -> Tensor:
        pixels = torch.from_numpy(x).to(DEVICE).permute(0, 3, 1, 2) / 255
        pixels = functional.interpolate(pixels, self.size, mode="bilinear", antialias=True)
        mean, std = (torch.tensor(it, device=DEVICE)[:, None, None] for it in (MEAN, STD))
        return (pixels - mean) / std

    def fine_tune(
        self,
        images: Images,
        epochs: int,
        batch: int = 32,
        rates: tuple[float, float] = (3e-4, 5e-3),
    ) -> None:
        """`rates` are those of the body and of the head."""
        body = [it for name, it in self.resnet.named_parameters() if not name.startswith("fc.")]
        parts = zip([body, self.resnet.fc.parameters()], rates, strict=True)
        optimiser = torch.optim.AdamW(
            [{"params": it, "lr": rate} for it, rate in parts], fused=True
        )

        def loss(rows: Tensor) -> Tensor:
            some = images.at(rows.numpy())
            logits = self.resnet(self.prepare(some.x))
            return functional.cross_entropy(logits, torch.from_numpy(some.y).to(DEVICE))

        self.train()
        fit(optimiser, loss, len(images.y), epochs, batch)

    @torch.no_grad()
    def embed(self, images: Images) -> Tensor:
        self.eval()
        parts = (self.prepare(images.x[at : at + 100]) for at in range(0, len(images.x), 100))
        return torch.cat([self.resnet.forward_features(it).mean((2, 3)) for it in parts])

    def accuracy(self, images: Images) -> float:
        answers = self.resnet.fc(self.embed(images)).argmax(1).cpu().numpy()
        return float(np.mean(answers == images.y))

    def write(self, folder: Path, classes: list[str], **more: Any) -> None:
        shape = (3, self.size, self.size)
        save(self.resnet, torch.zeros(1, *shape), folder / "model.onnx")
        recipe = {"input_size": shape, "interpolation": "bilinear", "crop_pct": 1.0}
        config = {"label_names": classes, "pretrained_cfg": {**recipe, "mean": MEAN, "std": STD}}
        (folder / "config.json").write_text(json.dumps(config | more) + "\n")
