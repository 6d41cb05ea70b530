#!/usr/bin/env python3
"""Checks that Sundog samples the right ensembles, and prints its results beside GROMACS's.

The exit status is 0 if every check holds. GMX names GROMACS, whose tools prepare the runs.
"""

import argparse
import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from systems import GMX
from validation.estimates import Estimate
from validation.experiments import experiments
from validation.runs import LIQUIDS, Runner

HERE = Path(__file__).resolve().parent
QUICK_LENGTH = 0.1


def parse_arguments(words):
    parser = argparse.ArgumentParser(description=__doc__)
    add, path = parser.add_argument, lambda name: Path(name).resolve()
    add("--sundog", type=path, default=HERE.parent / "build" / "sundog")
    add("--device", choices=["auto", "cpu", "gpu"], default="auto")
    add("--systems", type=path, help="holds dhfr and popc, each with conf.gro, topol.top, md.mdp")
    add("--quick", action="store_true", help="only argon, for a tenth of the time")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="experiments at a time")
    add("--threads", type=int, default=4, help="for each of dhfr and popc")
    add("--keep", type=path, help="a folder for the runs; those that it holds are not repeated")
    add("--gromacs", type=path, default=HERE / "validation" / "gromacs.json", help="its results")
    add("--measure-gromacs", action="store_true", help="run GROMACS, and rewrite its results")
    args = parser.parse_args(words)
    for needed in [args.systems / name / "md.mdp" for name in ("dhfr", "popc") if args.systems]:
        if not needed.exists():
            parser.error(f"there is no file {needed}")
    if not args.measure_gromacs and not args.sundog.exists():
        parser.error(f"there is no program {args.sundog}")
    if min(args.jobs, args.threads) < 1 or args.quick and (args.systems or args.measure_gromacs):
        parser.error("counts must be positive, and --quick goes with neither systems nor GROMACS")
    return args


def command_of(args):
    def command(large, mdp):
        layout = ["-nb", args.device, "-ntmpi", "1", "-ntomp", str(args.threads if large else 1)]
        if not args.measure_gromacs:
            return [args.sundog, "mdrun", *layout, "-pin", "off"]
        # A longer life of the lists only saves time, and NVE cannot have it.
        lists = ["-nstlist", "200"] * (mdp["tcoupl"] != "no") if large else []
        lists += ["-bonded", "gpu"] * (large and args.device == "gpu" and mdp["tcoupl"] != "no")
        return [GMX, "mdrun", *layout, "-pin", "off", "-notunepme", *lists]

    return command


def side_by_side(function, items, jobs=2):
    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(function, items))


def measure(args, folder):
    folder /= "gromacs" if args.measure_gromacs else "quick" if args.quick else "sundog"
    runner = Runner(folder, command_of(args), QUICK_LENGTH if args.quick else 1)
    liquids = [liquid for liquid in LIQUIDS if liquid.name == "argon" or not args.quick]
    chosen = experiments(liquids, args.systems, side_by_side)
    found = side_by_side(lambda experiment: list(experiment(runner)), chosen, args.jobs)
    return [finding for findings in found for finding in findings]


def shown(estimate):
    """To the second digit of the error, if there is one."""
    if estimate.error == 0:
        return f"{estimate.value:.2f}"
    decimals = max(1 - int(f"{estimate.error:e}".split("e")[1]), 0)
    return f"{estimate.value:.{decimals}f} ± {estimate.error:.{decimals}f}"


def report(findings, gromacs):
    print("| Quantity | Must be | Sundog | GROMACS | |\n|---|---|---|---|---|")
    failures = 0
    for finding in findings:
        theirs = Estimate(*gromacs[finding.name])
        holds = finding.holds(finding.estimate, theirs)
        failures += not holds
        cells = [finding.name, finding.rule, shown(finding.estimate), shown(theirs)]
        print(f"| {' | '.join(cells)} | {'holds' if holds else 'FAILS'} |")
    print(f"{len(findings) - failures} of {len(findings)} checks hold")
    return failures


def main(words=None):
    args = parse_arguments(words)
    with tempfile.TemporaryDirectory() as scratch:
        findings = measure(args, args.keep or Path(scratch))
    gromacs = json.loads(args.gromacs.read_text()) if args.gromacs.exists() else {}
    if args.measure_gromacs:
        gromacs |= {f.name: [float(f"{x:.6g}") for x in f.estimate] for f in findings}
        rows = (f"  {json.dumps(k, ensure_ascii=False)}: {v}" for k, v in gromacs.items())
        args.gromacs.write_text("{\n" + ",\n".join(rows) + "\n}\n")
        return 0
    if not args.systems and not args.quick:
        print("Without --systems, the NVE drift and the membrane are not checked.")
    return int(report(findings, gromacs) > 0)


if __name__ == "__main__":
    sys.exit(main())
