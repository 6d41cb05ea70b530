#!/usr/bin/env python3
"""Times Sundog and GROMACS on one .tpr, and prints the ratio of their speeds.

GROMACS first runs with each of several settings. Its best then alternates with Sundog on its
default options, and the result is the median of the ratios. Only the second half of each run is
timed, so choose --steps for two seconds or more. Ranks that share a GPU need MPS to be running.
On a CPU, Sundog keeps to the instruction set that GROMACS was built for, unless SUNDOG_SIMD is set.

Sundog's runs also write their last forces. The benchmark fails if those of the last run are further
from a converged Ewald sum than the input's own settings put them.
"""

import argparse
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from force_error import Input, force_errors, read_input

ROUNDING = 0.03  # kJ/mol/nm: single precision, at about 3e-5 of a liquid's RMS force


@dataclass
class Command:
    words: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    length: int = 1  # times --steps

    def __str__(self) -> str:
        return " ".join([*(f"{k}={v}" for k, v in self.environment.items()), *self.words[2:]])


def speed(command: Command, tpr: Path, steps: int, folder: Path) -> float | None:
    """In ns/day. None if the engine refuses these settings."""
    words = [*command.words, "-s", str(tpr), "-nsteps", str(steps * command.length)]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    done = subprocess.run(
        [*words, "-resethway", "-noconfout"],
        cwd=folder,
        env={**os.environ, **command.environment},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if match := re.search(r"^Performance:\s+(\S+)", done.stderr, re.MULTILINE):
        return float(match[1])
    print(*done.stderr.strip().splitlines()[-8:], sep="\n", file=sys.stderr)
    return None


def list_lives(args: argparse.Namespace, source: Input, usual: list[str]) -> list[list[str]]:
    """GROMACS refuses -nstlist for an input with a fixed rlist."""
    is_fixed = float(source.settings["verlet-buffer-tolerance"]) < 0
    return [] if is_fixed else [["-nstlist", n] for n in args.nstlist or usual]


def gromacs_settings(args: argparse.Namespace, layout: list[str], source: Input) -> list[Command]:
    base, pme = [args.gmx, "mdrun", *layout, "-pin", "on"], source.uses_pme
    if args.device == "cpu":
        lists = [[], *list_lives(args, source, ["25", "100"])]
        ranks = [args.gmx, "mdrun", "-nb", "cpu", "-pin", "on", "-notunepme", "-ntmpi"]
        split = [[str(args.cores // t), "-ntomp", str(t)] for t in (1, 2, 4) if t < args.cores]
        return [Command([*base, *choice]) for choice in lists] + [
            Command([*ranks, *choice]) for choice in split
        ]
    if args.domains > 1 and pme:
        base += ["-npme", "1", "-pme", "gpu"]
    direct = {"GMX_ENABLE_DIRECT_GPU_COMM": "1"}
    graphs = {**direct, "GMX_CUDA_GRAPH": "1"}
    commands = [
        Command([*base, "-notunepme", *life, "-bonded", bonded], environment)
        for life in list_lives(args, source, ["100", "200", "300"]) or [[]]
        for environment, bonded in ((graphs, "gpu"), (direct, "gpu"), (direct, "cpu"))
    ]
    if pme:  # the tuning has to end before the timed half starts
        commands.append(
            Command([*base, "-tunepme", "-nstlist", "100", "-bonded", "gpu"], graphs, 8)
        )
    return commands


def same_instructions(gmx: str) -> dict[str, str]:
    """The environment that gives Sundog no wider instruction set than this GROMACS has."""
    version = subprocess.run([gmx, "--version"], capture_output=True, text=True, check=True).stdout
    theirs = re.findall(r"^SIMD instructions:\s+(AVX_512|AVX2|)", version, re.MULTILINE)[0]
    ours = {"AVX_512": "avx512", "AVX2": "avx2", "": "portable"}[theirs]
    return {"SUNDOG_SIMD": os.environ.get("SUNDOG_SIMD", ours)}


def program(name: str) -> str:
    if found := shutil.which(name):
        return os.path.abspath(found)
    raise argparse.ArgumentTypeError(f"cannot find the program {name}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tpr", type=lambda name: Path(name).resolve())
    parser.add_argument("--steps", type=int, default=20000)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--domains", type=int, default=1)
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--nstlist", nargs="+", help="the values to try for GROMACS")
    parser.add_argument(
        "--only", type=int, nargs="+", help="try only the settings of these numbers"
    )
    parser.add_argument("--gmx", type=program, default=os.environ.get("GMX", "gmx"))
    parser.add_argument(
        "--sundog", type=program, default=str(Path(__file__).parent.parent / "build" / "sundog")
    )
    args = parser.parse_args()
    if not args.tpr.is_file():
        parser.error(f"there is no file {args.tpr}")
    if min(args.steps, args.domains, args.cores, args.rounds) < 1:
        parser.error("--steps, --domains, --cores and --rounds must be positive")
    return args


def best_settings(args: argparse.Namespace, commands: list[Command], folder: Path) -> Command:
    numbered = [(n, c) for n, c in enumerate(commands, 1) if not args.only or n in args.only]
    if len(numbered) == 1:
        return numbered[0][1]
    trials = []
    for number, command in numbered:
        rate = speed(command, args.tpr, args.steps, folder)
        print(f"GROMACS {rate or 0:9.1f} ns/day  {number}: {command}", flush=True)
        trials.append((rate or 0, command))
    return max(trials, key=lambda trial: trial[0])[1]


def compare(args: argparse.Namespace, source: Input, scratch: Path) -> None:
    threads = max(args.cores // args.domains, 1)
    layout = ["-nb", args.device, "-ntmpi", str(args.domains), "-ntomp", str(threads)]
    folder = scratch / "run"
    best = best_settings(args, gromacs_settings(args, layout, source), folder)
    sundog = Command([args.sundog, "mdrun", *layout])
    if args.device == "cpu":
        sundog.environment = same_instructions(args.gmx)
        print(f"Sundog runs with {sundog}", flush=True)
    with_forces = source.with_last_forces(scratch / "forces.tpr", args.steps)

    rounds = []
    for _ in range(args.rounds):
        theirs = speed(best, args.tpr, args.steps, folder)
        ours = speed(sundog, with_forces, args.steps, folder)
        if not theirs or not ours:
            sys.exit(f"{'Sundog' if theirs else 'GROMACS'} could not run {args.tpr}")
        print(f"GROMACS {theirs:9.1f}, Sundog {ours:9.1f} ns/day: {ours / theirs:.2f}", flush=True)
        rounds.append((ours / theirs, ours, theirs))
    ratio, ours, theirs = statistics.median_low(rounds)
    print(
        f"{args.tpr.stem}, {args.device}, {args.domains} domain(s): Sundog is {ratio:.2f} times "
        f"GROMACS ({ours:.1f} and {theirs:.1f} ns/day)"
    )
    error, allowed = force_errors(source, folder / "traj.trr")
    print(f"RMS force error: Sundog {error:.3f}, the input's settings {allowed:.3f} kJ/mol/nm")
    if error > math.hypot(allowed, ROUNDING):
        sys.exit("Sundog's run was less accurate, so the ratio does not count")


def main() -> None:
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        compare(args, read_input(args.gmx, args.tpr), Path(scratch))


if __name__ == "__main__":
    main()
