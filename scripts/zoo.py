"""Lee et al.'s Table 2: which measure foretells the accuracy after a short fine-tuning?

python scripts/zoo.py DATA/zoo

Each folder in the zoo comes from `train.py source`. Those with two images or more of each class are
also targets. Needs scipy, and what train.py does.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr, wasserstein_distance_nd
from training import Images, Net

# Of a target: to fine-tune and rank on, and as many others to measure the accuracy.
SAMPLES = 600
MEASURES = {"Index": "index", "FSA": "sparsity", "LEEP": "leep", "LogME": "logme"}

Table = dict[str, dict[str, dict[str, float]]]


class Source:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        config = json.loads((folder / "config.json").read_text())
        self.classes = len(config["label_names"])
        self.size = config["pretrained_cfg"]["input_size"][-1]
        self.train, self.test = (
            Images.read(folder / name, self.size).at(slice(SAMPLES))
            for name in ("train.npz", "test.npz")
        )

    def net(self, classes: int) -> Net:
        """With a new head."""
        net, weights = Net(classes, self.size), torch.load(self.folder / "weights.pt")
        net.load_state_dict({k: v for k, v in weights.items() if ".fc." not in k}, strict=False)
        return net

    def features(self, images: Images) -> NDArray[np.float32]:
        return self.net(self.classes).embed(images).cpu().numpy()


def centres(source: Source) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Of its classes as ImageNet's model sees them, with their sizes."""
    features = Net(source.classes, source.size).embed(source.train).cpu().numpy()
    labels, counts = np.unique(source.train.y, return_counts=True)
    return np.stack([features[source.train.y == it].mean(0) for it in labels]), counts


def ranked(command: str, sources: list[Source], target: Source) -> list[Any]:
    """What the product says of each source."""
    with tempfile.TemporaryDirectory() as folder:
        images = Path(folder, "target.npz")
        target.train.write(images)
        models = [it.folder / "model.onnx" for it in sources]
        line = [command, "rank", images, *models, "--for", "fine-tuning", "--json"]
        rows = json.loads(subprocess.check_output([str(it) for it in line]))["models"]
    return [next(it for it in rows if s.folder.name in Path(it["name"]).parts) for s in sources]


def fine_tuned(source: Source, target: Source, seed: int) -> float:
    torch.manual_seed(seed)
    net = source.net(target.classes)
    net.fine_tune(target.train, epochs=1)
    return net.accuracy(target.test)


def measure(sources: list[Source], command: str, repeats: int) -> Table:
    """By target, measure and source. More is better in each."""
    domains = {it: centres(it) for it in sources}
    table: Table = {}
    for target in (it for it in sources if len(it.train.y) >= 2 * it.classes):
        own = pdist(target.features(target.test), "correlation")
        columns = table[target.folder.name] = {}
        for source, row in zip(sources, ranked(command, sources, target), strict=True):
            (ours, our_sizes), (theirs, their_sizes) = domains[source], domains[target]
            values = {name: row[key] for name, key in MEASURES.items()}
            values["Index"] *= -1
            values["DSA"] = -wasserstein_distance_nd(ours, theirs, our_sizes, their_sizes)
            values["RSA"] = spearmanr(own, pdist(source.features(target.test), "correlation"))[0]
            values["Accuracy"] = np.mean([fine_tuned(source, target, it) for it in range(repeats)])
            for name, value in values.items():
                columns.setdefault(name, {})[source.folder.name] = float(value)
        print(json.dumps({target.folder.name: columns}), flush=True)
    return table


def report(table: Table) -> None:
    """A target's own model is an easy first choice, so the last two columns leave it out."""
    print("| Measure | Spearman | Among the other sources | Points lost there |")
    for name in [*MEASURES, "DSA", "RSA"]:
        figures = []
        for target, columns in table.items():
            pairs = {it: (value, columns["Accuracy"][it]) for it, value in columns[name].items()}
            whole = np.array(list(pairs.values()))
            others = np.array([pair for it, pair in pairs.items() if it != target])
            lost = others[:, 1].max() - others[others[:, 0].argmax(), 1]
            figures.append([spearmanr(whole)[0], spearmanr(others)[0], 100 * lost])
        print("| {} | {:.2f} | {:.2f} | {:.1f} |".format(name, *np.mean(figures, 0)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("zoo", type=Path)
    parser.add_argument("--command", default="target/release/driftloupe")
    parser.add_argument("--repeats", type=int, default=1, help="fine-tunings of each pair")
    arguments = parser.parse_args()
    sources = [Source(folder) for folder in sorted(arguments.zoo.iterdir())]
    report(measure(sources, arguments.command, arguments.repeats))


if __name__ == "__main__":
    main()
