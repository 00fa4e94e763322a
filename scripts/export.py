"""Export a timm or Hugging Face model to ONNX, with BatchNorm kept and its configuration beside it.

pip install torch timm transformers onnx onnxscript
python scripts/export.py resnet18.a1_in1k models/resnet18
python scripts/export.py distilbert/distilbert-base-uncased-finetuned-sst-2-english models/sst2
"""

import argparse
import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn


@dataclass
class Subject:
    """A model with example inputs by name. Two examples keep the batch axis open."""

    net: nn.Module
    inputs: dict[str, Tensor]


class FirstOutput(nn.Module):
    """Gives a Hugging Face model one tensor as its output."""

    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        output = self.net(x) if mask is None else self.net(input_ids=x, attention_mask=mask)
        return output.logits if "logits" in output else output[0]


def from_timm(name: str, folder: Path, pretrained: bool) -> Subject:
    import timm

    net = timm.create_model(name, pretrained=pretrained, exportable=True)
    config = {"pretrained_cfg": timm.data.resolve_model_data_config(net)}
    if subset := timm.data.infer_imagenet_subset(net):
        info = timm.data.ImageNetInfo(subset)
        config["label_names"] = [text.split(",")[0] for text in info.label_descriptions()]
    if names := net.pretrained_cfg.get("label_names"):
        config["label_names"] = names
    (folder / "config.json").write_text(json.dumps(config, indent=1))
    return Subject(net, {"input": torch.rand(2, *config["pretrained_cfg"]["input_size"])})


def from_transformers(name: str, folder: Path) -> Subject:
    import transformers
    from PIL import Image

    config = transformers.AutoConfig.from_pretrained(name)
    # The class that the checkpoint was saved from brings its trained head.
    saved_as = (config.architectures or [""])[0]
    kind = getattr(transformers, saved_as, transformers.AutoModel)
    net = kind.from_pretrained(name, attn_implementation="eager", dtype=torch.float32)
    net.config.use_cache = False
    config.save_pretrained(folder)
    if net.main_input_name == "pixel_values":
        processor = transformers.AutoImageProcessor.from_pretrained(name)
        processor.save_pretrained(folder)
        pixels = processor([Image.new("RGB", (512, 512))] * 2, return_tensors="pt")["pixel_values"]
        return Subject(FirstOutput(net), {"pixel_values": pixels})
    if net.main_input_name != "input_ids":
        sys.exit(f"{name} takes {net.main_input_name}. Only image and text models can be exported.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokenizer.save_pretrained(folder)
    ids = tokenizer(["An example that is a few tokens long."] * 2, return_tensors="pt")["input_ids"]
    return Subject(FirstOutput(net), {"input_ids": ids, "attention_mask": torch.ones_like(ids)})


def load(name: str, folder: Path, pretrained: bool) -> Subject:
    if name.startswith("timm/") or ("/" not in name and not Path(name).is_dir()):
        return from_timm(name.removeprefix("timm/"), folder, pretrained)
    return from_transformers(name, folder)


def export(subject: Subject, path: Path) -> None:
    def open_axes(x: Tensor) -> dict[int, Any]:
        return {0: "batch"} if x.is_floating_point() else {0: "batch", 1: "tokens"}

    net, inputs = subject.net.eval(), tuple(subject.inputs.values())
    torch.onnx.export(
        net,
        inputs,
        path,
        input_names=list(subject.inputs),
        output_names=["output"],
        dynamic_shapes=tuple(open_axes(x) for x in inputs),
        dynamo=True,
        # The optimiser would fold BatchNorm into the convolutions, and lose its statistics.
        optimize=not any(isinstance(it, nn.modules.batchnorm._BatchNorm) for it in net.modules()),
        external_data=False,
        verbose=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("name", help="a timm name, or a Hugging Face owner/name or folder")
    parser.add_argument("folder", type=Path, help="gets model.onnx and its companions")
    parser.add_argument("--untrained", action="store_true", help="timm only: download no weights")
    args = parser.parse_args()
    path = args.folder / "model.onnx"
    if args.folder.is_dir() and any(args.folder.iterdir()):
        sys.exit(f"{args.folder} is not empty. Give a new folder, so that nothing is overwritten.")
    # A failed export must leave nothing that would block the next try.
    with tempfile.TemporaryDirectory() as scratch:
        try:
            subject = load(args.name, Path(scratch), not args.untrained)
        except (OSError, RuntimeError, ValueError) as error:
            sys.exit(f"{args.name} cannot be loaded: {error}")
        export(subject, Path(scratch) / path.name)
        args.folder.mkdir(parents=True, exist_ok=True)
        for file in Path(scratch).iterdir():
            shutil.move(file, args.folder)
    graph = onnx.load(path, load_external_data=False).graph
    kept = sum(node.op_type == "BatchNormalization" for node in graph.node)
    print(f"Saved {path} with {kept} BatchNorm layers.")


if __name__ == "__main__":
    main()
