"""How often a few images of one domain are told from as many of another, without a model.

Usage: python bench/domains.py FOLDER [--images 20] [--trials 25]
FOLDER has a subfolder of images for each domain, as PACS does. Needs driftloupe and Pillow.
"""

import argparse
import random
from itertools import product
from pathlib import Path

from PIL import Image

import driftloupe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=20, help="on each side")
    parser.add_argument("--trials", type=int, default=25, help="for each ordered pair of domains")
    args = parser.parse_args()
    domains = {
        domain.name: sorted(path for path in domain.rglob("*") if path.is_file())
        for domain in sorted(args.folder.iterdir())
    }
    draw, totals = random.Random(0), {True: [0, 0], False: [0, 0]}
    for old, new in product(domains, repeat=2):
        alarms = 0
        for _ in range(args.trials):
            first = draw.sample(domains[old], args.images)
            second = draw.sample([it for it in domains[new] if it not in first], args.images)
            # As images in memory, so that their folders are neither classes nor groups.
            reference, target = ([Image.open(it) for it in side] for side in (first, second))
            report = driftloupe.check(target=target, reference=reference, progress=False)
            alarms += bool(report.verdict.drift)
        print(f"{new} against {old}: {alarms} of {args.trials}")
        totals[old == new][0] += alarms
        totals[old == new][1] += args.trials
    print("Between domains: {} of {}".format(*totals[False]))
    print("Within a domain: {} of {}".format(*totals[True]))


if __name__ == "__main__":
    main()
