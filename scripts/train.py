"""Trains the models that the benchmarks need. docs/papers.md says where they go.

python scripts/train.py experts cifar100-train.npz DATA/experts
python scripts/train.py source sketches/ DATA/zoo/sketch
python scripts/train.py encoders mnist-train.npz DATA/mnist

Data is a folder of class folders, or an .npz file with `x` (uint8 images, NHWC), `y` and perhaps
`classes`. Needs torch, timm, onnx, numpy and Pillow.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from training import Images, Net, fit, save

KNOWN_CLASSES = 25
LATENT = 32
# Of each half of a source's images.
MOST = 2_000


def write_experts(images: Images, out: Path, size: int, epochs: int, count: int) -> None:
    """As in Lee et al., each has an output for every class, and sees the images of only some."""
    for number in range(count):
        known = np.random.default_rng(number).permutation(len(images.classes))[:KNOWN_CLASSES]
        torch.manual_seed(number)
        net = Net(len(images.classes), size)
        net.fine_tune(images.at(np.isin(images.y, known)), epochs, batch=128, rates=(1e-3, 1e-3))
        net.write(out / f"{number:02}", images.classes, trained_classes=sorted(known.tolist()))


def write_source(images: Images, out: Path, size: int, epochs: int, seed: int) -> None:
    """A model with the images that it saw and as many that it did not."""
    order = np.random.default_rng(seed).permutation(len(images.y))
    train, test = (images.at(half[:MOST]) for half in np.array_split(order, 2))
    torch.manual_seed(seed)
    classes = images.classes if epochs else [str(number) for number in range(1_000)]
    net = Net(len(classes), size)
    if epochs:
        net.fine_tune(train, epochs)
    net.write(out, classes)
    torch.save(net.state_dict(), out / "weights.pt")
    train.write(out / "train.npz")
    test.write(out / "test.npz")


def write_encoders(images: Tensor, out: Path, epochs: int) -> None:
    """One autoencoder's first half, before and after its training."""
    torch.manual_seed(0)
    size = images[0].numel()
    encoder = nn.Sequential(nn.Flatten(), nn.Linear(size, 256), nn.ReLU(), nn.Linear(256, LATENT))
    decoder = nn.Sequential(nn.Linear(LATENT, 256), nn.ReLU(), nn.Linear(256, size))
    save(encoder, images[:1], out / "untrained.onnx")
    whole = nn.Sequential(encoder, decoder)

    def loss(rows: Tensor) -> Tensor:
        batch = images[rows]
        return functional.binary_cross_entropy_with_logits(whole(batch), batch.flatten(1))

    fit(torch.optim.Adam(whole.parameters(), 0.005), loss, len(images), epochs, batch=256)
    save(encoder, images[:1], out / "trained.onnx")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["experts", "source", "encoders"])
    parser.add_argument("data", type=Path, help="the training images")
    parser.add_argument("out", type=Path, help="the folder to write to")
    parser.add_argument("--epochs", type=int, default=3, help="0 keeps a source as ImageNet's")
    parser.add_argument("--size", type=int, default=96, help="the side of a ResNet's input")
    parser.add_argument("--count", type=int, default=20, help="how many experts")
    parser.add_argument("--skip", type=int, default=0, help="first images to leave unseen")
    parser.add_argument("--seed", type=int, default=0, help="of a source's halves and training")
    arguments = parser.parse_args()
    images = Images.read(arguments.data, arguments.size).at(slice(arguments.skip, None))
    match arguments.what:
        case "experts":
            write_experts(images, arguments.out, arguments.size, arguments.epochs, arguments.count)
        case "source":
            write_source(images, arguments.out, arguments.size, arguments.epochs, arguments.seed)
        case "encoders":
            pixels = torch.from_numpy(images.x).permute(0, 3, 1, 2) / 255
            write_encoders(pixels, arguments.out, arguments.epochs)


if __name__ == "__main__":
    main()
