"""Trains the small models that the papers' figures need. docs/papers.md says where they go.

python scripts/train.py experts cifar100-train.npz DATA/experts
python scripts/train.py encoders mnist-train.npz DATA/mnist

An .npz file holds `x` (uint8 images, NHWC), `y` and perhaps `classes`. Needs torch, onnx and numpy.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

BATCH = 256
KNOWN_CLASSES = 25
LATENT = 32
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def normalised(before: int, after: int, size: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after))


class Residual(nn.Module):
    """Halves the resolution where it widens."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.body = nn.Sequential(
            normalised(before, after, 3, stride), nn.ReLU(), normalised(after, after, 3)
        )
        self.shortcut = normalised(before, after, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.body(x) + self.shortcut(x))


def resnet8(classes: int) -> nn.Sequential:
    blocks = [Residual(16, 16), Residual(16, 32), Residual(32, 64)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, classes)]
    return nn.Sequential(normalised(3, 16, 3), nn.ReLU(), *blocks, *head)


def fit(
    optimiser: torch.optim.Optimizer,
    peak_rate: float,
    loss: Callable[[Tensor], Tensor],
    count: int,
    epochs: int,
) -> None:
    """`loss` takes the row numbers of a batch."""
    orders = [torch.randperm(count) for _ in range(epochs)]
    batches = torch.cat(orders).split(BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, peak_rate, total_steps=len(batches))
    for rows in batches:
        optimiser.zero_grad()
        torch.autograd.backward(loss(rows))
        optimiser.step()
        schedule.step()


def save(model: nn.Module, example: Tensor, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Folding would remove the BatchNorm statistics.
    torch.onnx.export(model.cpu().eval(), (example,), path, dynamo=False, do_constant_folding=False)


def jitter(images: Tensor) -> Tensor:
    """Moves a batch by up to 3 pixels, and mirrors half of it."""
    padded = functional.pad(images, [3] * 4, "reflect")
    moved = padded.roll(torch.randint(-3, 4, (2,)).tolist(), (2, 3))[..., 3:-3, 3:-3]
    return torch.cat([moved[::2].flip(3), moved[1::2]])


def train_expert(images: Tensor, labels: Tensor, classes: int, epochs: int) -> nn.Module:
    model = resnet8(classes).to(DEVICE)

    def loss(rows: Tensor) -> Tensor:
        truth = torch.cat([labels[rows[::2]], labels[rows[1::2]]])
        return functional.cross_entropy(model(jitter(images[rows]).to(DEVICE)), truth.to(DEVICE))

    optimiser = torch.optim.SGD(model.parameters(), momentum=0.9, weight_decay=5e-4, nesterov=True)
    fit(optimiser, 0.3, loss, len(images), epochs)
    return model


def write_experts(
    images: Tensor, labels: Tensor, names: list[str], arguments: argparse.Namespace
) -> None:
    """Each has an output for every class, and sees the images of only some."""
    recipe = {"input_size": images.shape[1:], "crop_pct": 1.0, "mean": [0] * 3, "std": [1] * 3}
    for number in range(arguments.count):
        known = sorted(
            np.random.default_rng(number).permutation(len(names))[:KNOWN_CLASSES].tolist()
        )
        seen = torch.isin(labels, torch.tensor(known))
        torch.manual_seed(0)
        model = train_expert(images[seen], labels[seen], len(names), arguments.epochs)
        folder = arguments.out / f"{number:02}"
        save(model, images[:1], folder / "model.onnx")
        config = {"label_names": names, "pretrained_cfg": recipe, "trained_classes": known}
        (folder / "config.json").write_text(json.dumps(config) + "\n")
        print(f"wrote {folder}")


def write_encoders(images: Tensor, arguments: argparse.Namespace) -> None:
    """One autoencoder's first half, before and after its training."""
    torch.manual_seed(0)
    size = images[0].numel()
    encoder = nn.Sequential(nn.Flatten(), nn.Linear(size, 256), nn.ReLU(), nn.Linear(256, LATENT))
    decoder = nn.Sequential(nn.Linear(LATENT, 256), nn.ReLU(), nn.Linear(256, size))
    save(encoder, images[:1], arguments.out / "untrained.onnx")
    whole = nn.Sequential(encoder, decoder)

    def loss(rows: Tensor) -> Tensor:
        batch = images[rows]
        return functional.binary_cross_entropy_with_logits(whole(batch), batch.flatten(1))

    fit(torch.optim.Adam(whole.parameters()), 0.005, loss, len(images), arguments.epochs)
    save(encoder, images[:1], arguments.out / "trained.onnx")
    print(f"wrote {arguments.out}: loss {loss(torch.arange(len(images))[:BATCH]).item():.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["experts", "encoders"])
    parser.add_argument("data", type=Path, help="the training images")
    parser.add_argument("out", type=Path, help="the folder to write to")
    parser.add_argument("--epochs", type=int, default=7)
    parser.add_argument("--count", type=int, default=20, help="how many experts")
    arguments = parser.parse_args()
    data = np.load(arguments.data)
    images = torch.from_numpy(data["x"]).permute(0, 3, 1, 2) / 255
    if arguments.what == "encoders":
        write_encoders(images, arguments)
        return
    labels = torch.from_numpy(data["y"]).long()
    names = [str(name) for name in data.get("classes", range(int(labels.max()) + 1))]
    write_experts(images, labels, names, arguments)


if __name__ == "__main__":
    main()
