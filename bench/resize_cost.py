#!/usr/bin/env python3
"""Measures the cost of a resize on one .tpr, from the last step before it to the first after.

The figures are the ledger's. Other options go to sundog mdrun.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("tpr", type=Path)
    parser.add_argument("--plan", default="1,4,2,3,1")
    parser.add_argument("--every", type=int, default=500, help="steps on each size")
    parser.add_argument(
        "--sundog", type=Path, default=Path(__file__).parent.parent / "build/sundog"
    )
    args, more = parser.parse_known_args()
    steps = args.every * len(args.plan.split(","))
    command = [args.sundog.resolve(), "elastic", "-launcher", "local", "-plan", args.plan]
    command += ["-every", str(args.every), "--", "-s", args.tpr.resolve(), "-nsteps", str(steps)]
    with tempfile.TemporaryDirectory(dir=".") as folder:
        done = subprocess.run(
            [*command, *more], cwd=folder, capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(done.stderr)
        ledger = [*map(json.loads, (Path(folder) / "md.ledger.jsonl").read_text().splitlines())]
    for before, after in pairwise(ledger):
        print(
            f"{before['nodes']} to {after['nodes']} ranks: {after['resize_seconds']:.2f} s, "
            f"after {before['seconds']:.1f} s at {before['ns_per_day']:.0f} ns/day"
        )


if __name__ == "__main__":
    main()
