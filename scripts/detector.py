"""Trains the sample detector on shelves of Fashion-MNIST items, and writes it with its data.

Needs torch, onnx, numpy and Pillow, and takes about three minutes on one core.
"""

import io
import zipfile
from pathlib import Path

import onnx
import torch
from PIL import Image
from samples import CLASSES, Stage, parse_arguments, read_split
from torch import Tensor, nn
from torch.nn import functional

SIDE, STRIDE = 96, 8
CELLS = SIDE // STRIDE
STEPS, BATCH = 1500, 16


class Detector(nn.Module):
    """Each cell gives a box by its centre and size, then a probability for each class."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.Sequential(Stage(1, 12), Stage(12, 24), Stage(24, 48))
        self.head = nn.Conv2d(48, 4 + len(CLASSES), 1)
        centres = (torch.arange(CELLS) + 0.5) * STRIDE
        self.centres = torch.cartesian_prod(centres, centres).flip(1).T

    def raw(self, x: Tensor) -> tuple[Tensor, Tensor]:
        offsets, sizes, logits = self.head(self.stages(x)).flatten(2).split([2, 2, len(CLASSES)], 1)
        return torch.cat([self.centres + STRIDE * offsets, 32 + STRIDE * sizes], 1), logits

    def forward(self, x: Tensor) -> Tensor:
        boxes, logits = self.raw(x)
        return torch.cat([boxes, logits.sigmoid()], 1)


def shelf(items: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Two to four items, with the box and the class that each cell should give."""
    image = torch.full((1, SIDE, SIDE), 0.05 + 0.1 * float(torch.rand(())))
    boxes, classes = torch.zeros(4, CELLS, CELLS), torch.zeros(len(CLASSES), CELLS, CELLS)
    for quarter in torch.randperm(4)[: int(torch.randint(2, 5, ()))].tolist():
        which, size = int(torch.randint(len(items), ())), int(torch.randint(26, 41, ()))
        top, left = (48 * half + int(torch.randint(49 - size, ())) for half in divmod(quarter, 2))
        item = functional.interpolate(items[which, None], size, mode="bilinear")[0]
        place = image[:, top : top + size, left : left + size]
        place.copy_(torch.maximum(place, item))
        x, y = left + size / 2, top + size / 2
        row, column = round(y / STRIDE) - 1, round(x / STRIDE) - 1
        near = slice(row, row + 2), slice(column, column + 2)
        boxes[:, *near] = torch.tensor([x, y, size, size]).view(4, 1, 1)
        classes[labels[which], *near] = 1
    return image, boxes.flatten(1), classes.flatten(1)


def shelves(count: int, items: Tensor, labels: Tensor) -> list[Tensor]:
    parts = zip(*(shelf(items, labels) for _ in range(count)), strict=True)
    return [torch.stack(part) for part in parts]


def train(items: Tensor, labels: Tensor) -> Detector:
    model = Detector()
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.015, total_steps=STEPS)
    for _ in range(STEPS):
        images, boxes, classes = shelves(BATCH, items, labels)
        found, logits = model.raw(images)
        occupied = classes.amax(1, keepdim=True)
        placing = ((found - boxes).abs() * occupied).sum() / STRIDE
        naming = functional.binary_cross_entropy_with_logits(logits, classes, reduction="sum")
        optimiser.zero_grad()
        torch.autograd.backward((placing + naming) / occupied.sum())
        optimiser.step()
        schedule.step()
    return model.eval()


def export(model: Detector, path: Path) -> None:
    torch.onnx.export(
        model,
        (torch.zeros(1, 1, SIDE, SIDE),),
        path,
        dynamo=False,
        do_constant_folding=False,  # Folding would remove the BatchNorm statistics.
        opset_version=17,
        input_names=["images"],
        output_names=["output0"],
    )
    saved = onnx.load(path)
    onnx.helper.set_model_props(saved, {"task": "detect", "imgsz": str([SIDE, SIDE])})
    onnx.save(saved, path)


def write_zip(path: Path, images: Tensor) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for i, image in enumerate(images):
            jpeg = io.BytesIO()
            levels = (image[0].clamp(0, 1) * 255).round().byte().numpy()
            Image.fromarray(levels).save(jpeg, "JPEG", quality=85, optimize=True)
            archive.writestr(zipfile.ZipInfo(f"{i:03}.jpg"), jpeg.getvalue())


def main() -> None:
    arguments = parse_arguments(__doc__)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    export(train(*read_split(arguments.data, "train")), arguments.out / "shelves.onnx")
    day, evening = shelves(120, *read_split(arguments.data, "t10k"))[0].split(60)
    write_zip(arguments.out / "shelves-by-day.zip", day)
    write_zip(arguments.out / "shelves-at-dusk.zip", 0.2 * evening)


if __name__ == "__main__":
    main()
