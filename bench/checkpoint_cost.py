#!/usr/bin/env python3
"""Measures what a checkpoint costs on one .tpr, and how long resuming from it takes.

The pause is timed by Sundog itself. As that misses any slowing of the steps while the file is
written, the same steps are also run without checkpoints. Other options go to sundog mdrun.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def run(command: list[str], folder: str, *words: str) -> dict[str, float]:
    """The -json fields, and the seconds from the start of the process to its end."""
    start = time.monotonic()
    done = subprocess.run(
        [*command, *words], cwd=folder, capture_output=True, text=True, check=False
    )
    seconds = time.monotonic() - start
    if done.returncode:
        sys.exit(done.stderr)
    return {**json.loads((Path(folder) / "run.json").read_text()), "process_seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("tpr", type=Path)
    parser.add_argument("--steps", default="3000")
    parser.add_argument("--period", type=float, default=1, help="seconds between checkpoints")
    parser.add_argument("--resumes", type=int, default=3)
    parser.add_argument(
        "--sundog", type=Path, default=Path(__file__).parent.parent / "build/sundog"
    )
    args, more = parser.parse_known_args()
    command = [str(args.sundog.resolve()), "mdrun", "-s", str(args.tpr.resolve()), *more]
    command += ["-noconfout", "-json", "run.json"]
    with tempfile.TemporaryDirectory(dir=".") as folder:
        plain = run(command, folder, "-nsteps", args.steps, "-cpt", "-1")
        saved = run(command, folder, "-nsteps", args.steps, "-cpt", str(args.period / 60))
        if not saved["checkpoints"]:
            sys.exit("the run ended before its first checkpoint; raise --steps")
        added = (saved["timed_seconds"] - plain["timed_seconds"]) / saved["checkpoints"]
        print(
            f"{saved['atoms']} atoms on {saved['device']}: {saved['checkpoints']} checkpoints of "
            f"{(Path(folder) / 'state.cpt').stat().st_size / 1e6:.0f} MB\n"
            f"longest pause {saved['longest_checkpoint_pause']:.4f} s; each added {added:.4f} s "
            f"to a run of {plain['timed_seconds']:.2f} s",
            flush=True,
        )
        for _ in range(args.resumes):
            resumed = run(command, folder, "-cpi", "-nsteps", "0")
            print(
                f"resumed: first step after {resumed['seconds_to_first_step']:.2f} s; a process "
                f"that does one step takes {resumed['process_seconds']:.2f} s in all",
                flush=True,
            )


if __name__ == "__main__":
    main()
