"""Write the speed benchmark's models, onnxruntime's graphs for the same jobs, and its inputs.

Usage: python bench/speed/prepare.py FOLDER [--photos JPEGS] [MODEL ...]
Needs torch, torchvision, timm, transformers, ultralytics, onnx, onnxruntime and scikit-image.
"""

import argparse
import json
from pathlib import Path

import deployed
import onnx
import rival_graphs
import timm
import torch
import transformers
from PIL import Image
from skimage import data
from torch import Tensor, nn
from torchvision.transforms import RandomResizedCrop

PRETRAINED = {
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "mobilenetv2": "mobilenetv2_100.ra_in1k",
    "mobilenetv3": "mobilenetv3_small_100.lamb_in1k",
    "efficientnet_b0": "efficientnet_b0.ra_in1k",
}
# Random weights with calibrated BatchNorm: about half of a ReLU's outputs are zero.
UNTRAINED = {
    "resnext50": ("resnext50_32x4d", 224),
    "regnety_008": ("regnety_008", 224),
    "densenet121": ("densenet121", 224),
    "inception_v3-299": ("inception_v3", 299),
    "unet-256": ("unet", 256),
    "resnet18-32": ("resnet18", 32),
    "mobilenetv2-384": ("mobilenetv2_100", 384),
}
TEXT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
PHOTOS, TENSORS = 200, 40


class UNet(nn.Module):
    def __init__(self, inputs: int = 3, width: int = 16, depth: int = 3) -> None:
        super().__init__()

        def twice(channels: int) -> nn.Module:
            layers = (
                (nn.Conv2d(size, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU())
                for size in (channels, width)
            )
            return nn.Sequential(*(layer for triple in layers for layer in triple))

        self.down, self.up = twice(inputs), twice(2 * width)
        inner = UNet(width, 2 * width, depth - 1) if depth else nn.Identity()
        grow = nn.ConvTranspose2d(2 * width if depth else width, width, 2, 2)
        self.below = nn.Sequential(nn.MaxPool2d(2), inner, grow)

    def forward(self, x: Tensor) -> Tensor:
        x = self.down(x)
        return self.up(torch.cat([x, self.below(x)], 1))


def write_photos(folder: Path, source: Path | None) -> None:
    """`photos`, as many `others`, and the first at 60% of their brightness as `dark`."""
    for name in ("photos", "others", "dark"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    paths = [folder / ("photos", "others")[at % 2] / f"{at:03}.jpg" for at in range(2 * PHOTOS)]
    if source:
        for path, photo in zip(paths, sorted(source.glob("*.[jJ][pP]*[gG]")), strict=False):
            path.write_bytes(photo.read_bytes())
    else:
        loaders = (data.astronaut, data.chelsea, data.coffee, data.rocket)
        scenes = [Image.fromarray(load()) for load in loaders]
        for path in paths:
            scene = scenes[int(torch.randint(len(scenes), ()))]
            RandomResizedCrop((375, 500), (0.3, 1))(scene).save(path, quality=92)
    for path in (folder / "photos").iterdir():
        dark = Image.open(path).convert("RGB").point(lambda level: round(0.6 * level))
        dark.save(folder / "dark" / path.name, quality=92)


def write_vision(name: str, folder: Path, photos: list[Path]) -> None:
    kind, size = UNTRAINED.get(name, (PRETRAINED.get(name, ""), 224))
    if kind == "unet":
        net: nn.Module = nn.Sequential(UNet(), nn.Conv2d(16, 4, 1))
    else:
        net = timm.create_model(kind, pretrained=name in PRETRAINED)
    recipe = timm.data.resolve_data_config({"input_size": (3, size, size)}, model=net)
    tensors = deployed.pixels(folder, photos, recipe, TENSORS)
    if name in UNTRAINED:
        # timm starts some scales at zero, which would leave nothing to compute.
        for norm in net.modules():
            if isinstance(norm, nn.BatchNorm2d):
                nn.init.ones_(norm.weight)
        torch.optim.swa_utils.update_bn([tensors[:4]], net)
    (folder / "config.json").write_text(json.dumps({"pretrained_cfg": recipe}))
    path = deployed.export(net, tensors, folder, output=None, fold=False)
    for squares in ("pool", "reduce"):
        onnx.save(rival_graphs.scores(onnx.load(path), squares), folder / f"scores-{squares}.rival")
    if name == "resnet18":
        onnx.save(rival_graphs.attributions(onnx.load(path)), folder / "attributions.rival")


def write_text(folder: Path) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(TEXT_MODEL)
    net = transformers.AutoModelForSequenceClassification.from_pretrained(TEXT_MODEL).eval()
    tokenizer.save_pretrained(folder)
    net.config.save_pretrained(folder)
    ids = deployed.write_texts(folder, tokenizer, TENSORS)
    names = ["x", "attention_mask"]
    axes = {name: {1: "tokens"} for name in names}
    example = (ids[:1], torch.ones_like(ids[:1]))
    torch.onnx.export(
        net, example, folder / "model.onnx", dynamo=False, input_names=names, dynamic_axes=axes
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    every = [*PRETRAINED, *UNTRAINED, "distilbert", *deployed.WRITERS]
    parser.add_argument("models", nargs="*", default=every)
    parser.add_argument("--photos", type=Path, help="JPEG files to use in place of made-up crops")
    args = parser.parse_intermixed_args()
    torch.manual_seed(0)
    if args.photos or not (args.folder / "dark").exists():
        write_photos(args.folder, args.photos)
    for name in args.models:
        (folder := args.folder / name).mkdir(exist_ok=True)
        photos = sorted((args.folder / "photos").iterdir())[:TENSORS]
        if name == "distilbert":
            write_text(folder)
        elif name in deployed.WRITERS:
            deployed.WRITERS[name](folder, photos)
        else:
            write_vision(name, folder, photos)


if __name__ == "__main__":
    main()
