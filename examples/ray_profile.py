"""Profile a large set on a Ray cluster: one task for each shard, then one merge.

    python examples/ray_profile.py MODEL DATA reference.profile --shards 16

Every node needs `driftloupe` on its PATH, and MODEL and DATA at the same paths. Ray joins the
cluster in RAY_ADDRESS, or starts a local one. Other flags go on to `driftloupe profile`.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import ray


@ray.remote(num_cpus=1)
def profile(arguments: list[str], shard: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        part = Path(folder, "part")
        flags = ["--shard", shard, "--threads", "1", "-o", str(part)]
        subprocess.run(["driftloupe", "profile", *arguments, *flags], check=True)
        return part.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    for name in ("model", "data", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--shards", type=int, default=8)
    args, flags = parser.parse_known_args()
    arguments = [str(args.model.absolute()), str(args.data.absolute()), *flags]

    ray.init()
    tasks = [profile.remote(arguments, f"{i + 1}/{args.shards}") for i in range(args.shards)]
    with tempfile.TemporaryDirectory() as parts:
        for number, task in enumerate(tasks):
            Path(parts, str(number)).write_bytes(ray.get(task))
        subprocess.run(["driftloupe", "merge", parts, "-o", args.output], check=True)


if __name__ == "__main__":
    main()
