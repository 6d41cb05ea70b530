#!/usr/bin/env python3
"""Times a set of runs on one GPU, with Sundog and with GROMACS, and prints the ratio of the speeds.

Sundog runs them under -multidir, on its default options. GROMACS has a process for each, under a
private MPS daemon, and counts with the best of several settings. A speed is the sum over the runs,
for the second half of their steps. GROMACS's processes start up to seconds apart, so with too few
steps they have the GPU partly to themselves, and their sum is too high. MPS must not be running.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from side_by_side import program

TIMED = ["-resethway", "-noconfout"]
GROMACS_SETTINGS = [
    [],
    ["-nstlist", "100", "-bonded", "gpu"],
    ["-nstlist", "200", "-bonded", "gpu"],
]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("tprs", type=Path, nargs="+", help="one for each run; it may be named several times")
    add("--steps", type=int, default=40000)
    add("--replex", help="times Sundog once more, with exchanges every so many steps")
    add("--gmx", type=program, default=os.environ.get("GMX", "gmx"))
    add("--sundog", type=program, default=str(Path(__file__).parent.parent / "build" / "sundog"))
    args = parser.parse_args()
    if missing := [tpr for tpr in args.tprs if not tpr.is_file()]:
        parser.error(f"there is no file {missing[0]}")
    return args


def lay_out(tprs: list[Path], scratch: Path) -> list[Path]:
    folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in tprs]
    for tpr, folder in zip(tprs, folders, strict=True):
        shutil.copy(tpr, folder / "topol.tpr")
    return folders


def summed_speed(folders: list[Path]) -> float:
    """In ns/day; 0 unless every run has finished."""
    logs = [log.read_text(errors="replace") for f in folders for log in f.glob("md.log")]
    speeds = re.findall(r"^Performance:\s+(\S+)", "\n".join(logs), re.MULTILINE)
    return sum(map(float, speeds)) if len(speeds) == len(folders) else 0


def time_sundog(args: argparse.Namespace, scratch: Path, *more: str) -> float:
    folders = lay_out(args.tprs, scratch)
    words = [args.sundog, "mdrun", "-nb", "gpu", "-nsteps", str(args.steps), *TIMED, *more]
    done = subprocess.run([*words, "-multidir", *folders], capture_output=True, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode(errors="replace").splitlines()[-1])
    return summed_speed(folders)


def time_gromacs(args: argparse.Namespace, scratch: Path, more: list[str]) -> float:
    folders, cores = lay_out(args.tprs, scratch), sorted(os.sched_getaffinity(0))
    threads = max(len(cores) // len(folders), 1)
    words = [args.gmx, "mdrun", "-nsteps", str(args.steps), *TIMED, "-notunepme", *more]
    words += ["-nb", "gpu", "-ntmpi", "1", "-ntomp", str(threads), "-pin", "off"]
    shares = [
        ",".join(str(cores[(run * threads + k) % len(cores)]) for k in range(threads))
        for run in range(len(folders))
    ]
    processes = [
        subprocess.Popen(["taskset", "-c", share, *words], cwd=folder, stderr=subprocess.DEVNULL)
        for share, folder in zip(shares, folders, strict=True)
    ]
    for process in processes:
        process.wait()
    speed = summed_speed(folders)
    print(f"GROMACS {speed:9.0f} ns/day  {' '.join(more)}", flush=True)
    return speed


def best_of_gromacs(args: argparse.Namespace, scratch: Path) -> float:
    listing = subprocess.run(
        [args.gmx, "dump", "-s", args.tprs[0]], capture_output=True, check=True
    )
    perturbed = ["-nbfe", "gpu"] if re.search(rb"free-energy += yes", listing.stdout) else []
    os.environ["CUDA_MPS_PIPE_DIRECTORY"] = os.environ["CUDA_MPS_LOG_DIRECTORY"] = str(scratch)
    os.environ["GMX_CUDA_GRAPH"] = "1"
    subprocess.run(["nvidia-cuda-mps-control", "-d"], check=True)
    try:
        return max(time_gromacs(args, scratch, more + perturbed) for more in GROMACS_SETTINGS)
    finally:
        subprocess.run(["nvidia-cuda-mps-control"], input=b"quit\n", check=True)


def main() -> None:
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        ours = time_sundog(args, Path(scratch))
        print(f"Sundog  {ours:9.0f} ns/day", flush=True)
        if args.replex:
            exchanging = time_sundog(args, Path(scratch), "-replex", args.replex)
            print(f"Sundog  {exchanging:9.0f} ns/day  -replex: {1 - exchanging / ours:.1%} less")
        if not (theirs := best_of_gromacs(args, Path(scratch))):
            sys.exit("GROMACS could not run the set")
    print(f"{len(args.tprs)} runs: Sundog is {ours / theirs:.2f} times GROMACS")


if __name__ == "__main__":
    main()
