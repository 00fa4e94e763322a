"""Trains the sample models on Fashion-MNIST and writes them, with their data, for the page.

Needs torch, onnx, numpy and Pillow, and takes about two minutes on one core.
"""

import argparse
import gzip
import io
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

CLASSES = [
    "t-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle-boot",
]
# Each of these models sees part of the classes, so that ranking them has a right answer.
SPECIALISTS = {
    "summer": ["t-shirt", "dress", "sandal", "bag"],
    "winter": ["pullover", "coat", "trouser", "ankle-boot"],
    "office": ["shirt", "trouser", "dress", "coat"],
    "shoes": ["sandal", "sneaker", "ankle-boot"],
}
BATCH = 64


class Stage(nn.Module):
    """Halves the resolution, then adds a residual convolution."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(before, after, 3, 2, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(after)
        self.conv2 = nn.Conv2d(after, after, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(after)

    def forward(self, x: Tensor) -> Tensor:
        x = functional.relu(self.bn1(self.conv1(x)))
        return functional.relu(x + self.bn2(self.conv2(x)))


class Classifier(nn.Module):
    """Takes grey pixels from 0 to 1."""

    def __init__(self, first: int, second: int, third: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(1, first, 3, 1, 1, bias=False)
        self.bn = nn.BatchNorm2d(first)
        self.stage1 = Stage(first, second)
        self.stage2 = Stage(second, third)
        self.head = nn.Linear(third, len(CLASSES))

    def forward(self, x: Tensor) -> Tensor:
        x = self.stage2(self.stage1(functional.relu(self.bn(self.conv(x)))))
        logits: Tensor = self.head(x.mean((2, 3)))
        return logits


def read_split(folder: Path, split: str) -> tuple[Tensor, Tensor]:
    def read(name: str, header: int) -> Tensor:
        content = gzip.decompress((folder / f"{split}-{name}-ubyte.gz").read_bytes())
        return torch.tensor(np.frombuffer(content, np.uint8, offset=header))

    return read("images-idx3", 16).view(-1, 1, 28, 28) / 255, read("labels-idx1", 8).long()


def among(labels: Tensor, names: Sequence[str]) -> Tensor:
    return torch.isin(labels, torch.tensor([CLASSES.index(name) for name in names]))


def train(model: Classifier, images: Tensor, labels: Tensor, steps: int) -> Classifier:
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.015, total_steps=steps)
    for batch in torch.randint(len(images), (steps, BATCH)):
        optimiser.zero_grad()
        torch.autograd.backward(functional.cross_entropy(model(images[batch]), labels[batch]))
        optimiser.step()
        schedule.step()
    return model.eval()


def export(model: Classifier, path: Path) -> None:
    torch.onnx.export(
        model,
        (torch.zeros(1, 1, 28, 28),),
        path,
        dynamo=False,
        do_constant_folding=False,  # Folding would remove the BatchNorm statistics.
        opset_version=17,
        input_names=["image"],
        output_names=["logits"],
        dynamic_axes={"image": {0: "batch"}, "logits": {0: "batch"}},
    )


def accuracy(model: Classifier, images: Tensor, labels: Tensor) -> float:
    with torch.no_grad():
        return float((model(images).argmax(1) == labels).float().mean())


def dim_and_blur(images: Tensor, amount: float) -> Tensor:
    """Imitates a lens that gathers dust."""
    taps = torch.tensor([0.25, 0.5, 0.25])
    blurred = functional.conv2d(images, torch.outer(taps, taps).view(1, 1, 3, 3), padding=1)
    return torch.lerp(images, blurred, amount) * (1 - 0.3 * amount)


def attack(model: Classifier, images: Tensor, labels: Tensor) -> Tensor:
    """The fast gradient sign method, at a strength that the eye misses."""
    images = images.clone().requires_grad_()
    (gradient,) = torch.autograd.grad(functional.cross_entropy(model(images), labels), images)
    return (images + 6 / 255 * gradient.sign()).clamp(0, 1).detach()


def write_zip(path: Path, images: Tensor, folders: Sequence[str] | None = None) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for i, image in enumerate(images):
            png = io.BytesIO()
            Image.fromarray((image[0] * 255).round().byte().numpy()).save(png, "PNG", optimize=True)
            name = f"{folders[i]}/{i:03}.png" if folders else f"{i:03}.png"
            # A bare ZipInfo has a fixed date, so that a rerun writes the same bytes.
            archive.writestr(zipfile.ZipInfo(name), png.getvalue())


def write_sets(model: Classifier, images: Tensor, labels: Tensor, out: Path) -> None:
    """Writes sets that share no image."""
    reference, clean, dusty, attacked = torch.arange(500).split([200, 100, 100, 100])
    # Some draws give a false alarm in a clean week, which would muddle the demonstration.
    weeks = torch.arange(1500, 1740)
    for name, part in [("reference", reference), ("clean", clean)]:
        write_zip(out / f"{name}.zip", images[part], [CLASSES[label] for label in labels[part]])
    for name, part, changed in [
        ("dusty-lens", dusty, dim_and_blur(images[dusty], 0.8)),
        ("adversarial", attacked, attack(model, images[attacked], labels[attacked])),
    ]:
        write_zip(out / f"{name}.zip", changed)
        print(f"{name}: accuracy {accuracy(model, changed, labels[part]):.1%}")
    # The lens is clean for seven weeks.
    amounts = [0.0] * 7 + [0.2, 0.4, 0.6, 0.8, 1.0]
    stream = torch.cat(list(map(dim_and_blur, images[weeks].split(20), amounts)))
    write_zip(out / "weeks.zip", stream, [f"week-{i // 20 + 1:02}" for i in range(len(stream))])
    write_zip(out / "winter-stock.zip", images[among(labels, SPECIALISTS["winter"])][-100:])


def parse_arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data",
        type=Path,
        default=Path("/usr/share/datasets/fashion-mnist"),
        help="the folder of the four idx files (default: where Debian's package puts them)",
    )
    parser.add_argument(
        "--out", type=Path, default=Path(__file__).parents[1] / "www/public/samples"
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments(__doc__)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    images, labels = read_split(arguments.data, "train")
    test_images, test_labels = read_split(arguments.data, "t10k")

    model = train(Classifier(16, 24, 48), images, labels, 1500)
    print(f"fashion: accuracy {accuracy(model, test_images, test_labels):.1%}")
    export(model, arguments.out / "fashion.onnx")
    for name, classes in SPECIALISTS.items():
        seen = among(labels, classes)
        specialist = train(Classifier(8, 16, 24), images[seen], labels[seen], 250)
        export(specialist, arguments.out / f"{name}.onnx")

    recipe = {
        "input_size": [1, 28, 28],
        "interpolation": "bilinear",
        "crop_pct": 1.0,
        "mean": [0.0],
        "std": [1.0],
    }
    config = {"label_names": CLASSES, "pretrained_cfg": recipe}
    (arguments.out / "config.json").write_text(json.dumps(config) + "\n")
    write_sets(model, test_images, test_labels, arguments.out)


if __name__ == "__main__":
    main()
