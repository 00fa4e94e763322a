"""Profile a large set on a Ray cluster: one task for each shard, then one merge.

    python examples/ray_profile.py MODEL DATA reference.profile --shards 16

Every node needs the `driftloupe` package, and MODEL and DATA at the same paths. Ray joins the
cluster in RAY_ADDRESS, or starts a local one.
"""

import argparse
import json
from pathlib import Path

import ray

import driftloupe


@ray.remote(num_cpus=1)
def profile(
    model: Path, data: Path, shard: tuple[int, int], options: driftloupe.Settings
) -> driftloupe.Profile:
    settings: driftloupe.Settings = {"threads": 1, **options}
    return driftloupe.profile(model=model, data=data, shard=shard, **settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    for name in ("model", "data", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--shards", type=int, default=8)
    parser.add_argument(
        "--options", type=json.loads, default={}, help='of driftloupe.profile, as in {"seed": 1}'
    )
    args = parser.parse_args()
    model, data = args.model.absolute(), args.data.absolute()

    ray.init()
    shards = [(number + 1, args.shards) for number in range(args.shards)]
    parts = ray.get([profile.remote(model, data, shard, args.options) for shard in shards])
    merged = driftloupe.merge(parts)
    merged.save(args.output)
    print(f"Saved {merged} to {args.output}.")


if __name__ == "__main__":
    main()
