#!/usr/bin/env python3
"""Checks free energies against published values, and transitions against equilibrium windows.

The exit status is 0 if every check holds. GMX names GROMACS, whose grompp prepares the runs.
"""

import argparse
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from files import read_xvg
from validation.estimates import BOLTZMANN, Estimate, bennett, jackknife, mean_of
from validation.runs import copy_system, grompp, read_mdp

KJ_PER_KCAL = 4.184
# Hydration in kcal/mol, as FreeSolv 0.52 calculated it (doi 10.1021/acs.jced.7b00104).
FREESOLV = {"benzene": -0.81, "acetamide": -8.82}
MOST_DIFFERENCE, MOST_ERROR = 0.2, 0.1
HYBRID = "tyk2-water"
SETTLING = 0.1  # of a window


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add, path = parser.add_argument, lambda name: Path(name).resolve()
    add("--sundog", type=path, default=Path(__file__).resolve().parents[1] / "build" / "sundog")
    add("--systems", type=path, required=True, help=f"holds {', '.join([*FREESOLV, HYBRID])}")
    add("--only", choices=["hydration", "transitions"])
    add("--window", type=float, default=500, help="ps; twice that for the hybrid")
    add("--transition", type=float, default=40, help="ps")
    add("--transitions", type=int, default=40, help="in each direction; at least 20")
    add("--repeats", type=int, default=1, help="of the hybrid; with more, errors are their spread")
    add("--jobs", type=int, default=8, help="runs at a time; on a GPU, start MPS first")
    return parser.parse_args()


class Campaign:
    def __init__(self, args, name, folder, repeat=0):
        self.args, self.folder, self.seed = args, folder / str(repeat) / name, 100_000 * repeat
        self.length = args.window * (2 if name == HYBRID else 1)
        self.folder.mkdir(parents=True)
        copy_system(self.folder, args.systems / name)
        self.mdp = read_mdp(args.systems / name / "md.mdp") | {"nstxout-compressed": 0}
        self.states = max(len(v.split()) for k, v in self.mdp.items() if k.endswith("-lambdas"))
        self.kt = BOLTZMANN * float(self.mdp["ref-t"])

    def steps(self, time):
        return round(time / float(self.mdp["dt"]))

    def run(self, name, mdp, *words):
        """Returns the rows of dhdl.xvg, and the legends of their columns after the time."""
        folder = self.folder / name
        folder.mkdir()
        grompp(folder, mdp, "-c", "../conf.gro", "-p", "../topol.top", *words)
        command = [self.args.sundog, "mdrun", "-ntmpi", "1", "-ntomp", "1", "-pin", "off"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, f"{folder}\n{done.stderr}"
        names, rows = read_xvg(folder / "dhdl.xvg")
        return rows, names[1:]

    def frame_steps(self):
        return int((1 - SETTLING) * self.steps(self.length) / self.args.transitions)

    def window(self, state):
        """The settled differences of energy to all states, in units of k T."""
        frames = self.frame_steps() if state in (0, self.states - 1) else 0
        own = {"init-lambda-state": state, "ld-seed": self.seed + state + 1, "nstxout": frames}
        own |= {"nstvout": frames, "nsteps": self.steps(self.length)}
        rows, legends = self.run(f"window{state}", self.mdp | own)
        columns = [1 + k for k, legend in enumerate(legends) if " to " in legend]
        return rows[int(SETTLING * len(rows)) :, columns] / self.kt

    def work(self, start, index):
        """Of a transition from a frame of the window at lambda 0 or 1, in units of k T."""
        steps, every = self.steps(self.args.transition), self.frame_steps()
        frame = (self.steps(self.length) // every - index) * every * float(self.mdp["dt"])
        mdp = {k: v for k, v in self.mdp.items() if "lambda" not in k}
        mdp |= {"init-lambda": start, "delta-lambda": (1 - 2 * start) / steps, "nsteps": steps}
        mdp |= {"nstdhdl": 1, "nstcalcenergy": 1, "ld-seed": self.seed + 1000 + 2 * index + start}
        source = f"../window{start * (self.states - 1)}/traj.trr"
        rows, _ = self.run(f"from{start}-{index}", mdp, "-t", source, "-time", frame - 1e-3)
        return (1 - 2 * start) * (rows[1:, 1] + rows[:-1, 1]).mean() / 2 / self.kt

    def by_windows(self, pool):
        """In kJ/mol, as is the next."""
        found = list(pool.map(self.window, range(self.states)))

        def total(*windows):
            pairs = enumerate(zip(windows, windows[1:], strict=False))
            return self.kt * sum(bennett(a[:, k + 1], b[:, k]) for k, (a, b) in pairs)

        return jackknife(total, *found)

    def by_transitions(self, pool):
        """Also the mean works, between which the free energy must lie."""
        count = self.args.transitions
        works = [np.array(list(pool.map(self.work, [s] * count, range(count)))) for s in (0, 1)]
        bounds = (-self.kt * works[1].mean(), self.kt * works[0].mean())
        return jackknife(lambda a, b: self.kt * bennett(a, b), *works), bounds


def report(holds, text):
    print(f"{'ok' if holds else 'FAILED':7}{text}", flush=True)
    return holds


def shown(found):
    return f"{found.value:.2f} +- {found.error:.2f}"


def check_hydration(campaign, pool, published):
    """The windows take the solute out of the water."""
    found = campaign.by_windows(pool)
    found = Estimate(-found.value / KJ_PER_KCAL, found.error / KJ_PER_KCAL)
    holds = abs(found.value - published) < MOST_DIFFERENCE and found.error < MOST_ERROR
    return report(holds, f"{campaign.folder.name}: {shown(found)} kcal/mol; FreeSolv {published}")


def joined(repeats):
    """The blocks of one run miss motions that are slower than it is long."""
    return mean_of([found.value for found in repeats]) if len(repeats) > 1 else repeats[0]


def check_transitions(campaigns, pool):
    windows = joined([campaign.by_windows(pool) for campaign in campaigns])
    found, bounds = zip(*(campaign.by_transitions(pool) for campaign in campaigns), strict=True)
    moved, (low, high) = joined(found), np.mean(bounds, axis=0)
    holds = abs(windows.value - moved.value) < 3 * np.hypot(windows.error, moved.error)
    text = f"{HYBRID}: windows {shown(windows)} kJ/mol; transitions {shown(moved)}"
    return report(holds, f"{text}, with mean works of {low:.2f} backward and {high:.2f} forward")


def main():
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(args.jobs) as pool:
        holds = [
            check_hydration(Campaign(args, name, Path(folder)), pool, published)
            for name, published in FREESOLV.items()
            if args.only != "transitions"
        ]
        if args.only != "hydration":
            repeats = [Campaign(args, HYBRID, Path(folder), k) for k in range(args.repeats)]
            holds.append(check_transitions(repeats, pool))
    return int(not all(holds))


if __name__ == "__main__":
    sys.exit(main())
