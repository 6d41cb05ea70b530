#!/usr/bin/env python3
"""Measures Sundog's time and peak memory per atom on the GPU, for some inputs and numbers of cores.

Device memory is the rise in what nvidia-smi reports, so the card must be otherwise idle. Only the
second half of each run is timed. Other options go to sundog mdrun.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def device_bytes() -> int:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(query).split())) << 20


def measure(words: list[str], cores: int) -> str:
    chosen = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    idle = most = device_bytes()
    with tempfile.TemporaryDirectory() as folder:
        command = ["taskset", "-c", chosen, *words, "-json", "run.json"]
        process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            most = max(most, device_bytes())
            time.sleep(0.3)
        if ended[1]:
            sys.exit(f"{' '.join(words)} has failed")
        run = json.loads((Path(folder) / "run.json").read_text())
    atoms = run["atoms"]
    return (
        f"{atoms:9} atoms, {cores:2} cores: {run['ns_per_day']:8.2f} ns/day; per atom "
        f"{1e9 * run['timed_seconds'] / run['timed_steps'] / atoms:.3f} ns a step, "
        f"{(most - idle) / atoms:.0f} B on the device and "
        f"{1024 * ended[2].ru_maxrss / atoms:.0f} B on the host"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("tpr", type=Path, nargs="+")
    parser.add_argument("--steps", type=int, default=20000)
    parser.add_argument("--cores", type=int, nargs="+", default=[len(os.sched_getaffinity(0))])
    parser.add_argument(
        "--sundog", type=Path, default=Path(__file__).parent.parent / "build/sundog"
    )
    args, more = parser.parse_known_args()
    for tpr in args.tpr:
        words = [str(args.sundog.resolve()), "mdrun", "-s", str(tpr.resolve()), "-nb", "gpu"]
        words += ["-nsteps", str(args.steps), "-resethway", *more]
        for cores in args.cores:
            print(f"{tpr.stem:12}{measure(words, cores)}", flush=True)


if __name__ == "__main__":
    main()
