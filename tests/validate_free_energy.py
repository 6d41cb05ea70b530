#!/usr/bin/env python3
"""Checks free energies against published values, and transitions against equilibrium windows.

The exit status is 0 if every check holds. GMX names GROMACS, whose grompp prepares the runs.
"""

import argparse
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from files import read_xvg
from validation.estimates import BOLTZMANN, Estimate, bennett, jackknife, mean_of
from validation.runs import copy_system, grompp, read_mdp, run_together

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
    add("--window", type=float, default=500, help="ps")
    add("--transition", type=float, default=40, help="ps")
    add("--transitions", type=int, default=25, help="in each direction")
    add("--repeats", type=int, default=4, help="of the hybrid; at least 2")
    return parser.parse_args()


def read_samples(folder):
    """The rows of dhdl.xvg, and the legends of their columns after the time."""
    names, rows = read_xvg(folder / "dhdl.xvg")
    return rows, names[1:]


class Campaign:
    """It prepares the folders of runs, and gives their free energy in kJ/mol once they are done."""

    def __init__(self, args, name, folder, repeat=0):
        self.args, self.folder, self.seed = args, folder / str(repeat) / name, 100_000 * repeat
        self.folder.mkdir(parents=True)
        copy_system(self.folder, args.systems / name)
        self.mdp = read_mdp(args.systems / name / "md.mdp") | {"nstxout-compressed": 0}
        self.states = max(len(v.split()) for k, v in self.mdp.items() if k.endswith("-lambdas"))
        self.kt = BOLTZMANN * float(self.mdp["ref-t"])
        self.windows, self.transitions = [], [[], []]

    def steps(self, time):
        return round(time / float(self.mdp["dt"]))

    def prepare(self, name, mdp, *words):
        folder = self.folder / name
        folder.mkdir()
        grompp(folder, mdp, "-c", "../conf.gro", "-p", "../topol.top", *words)
        return folder

    def frame_steps(self):
        return int((1 - SETTLING) * self.steps(self.args.window) / self.args.transitions)

    def window(self, state):
        frames = self.frame_steps() if state in (0, self.states - 1) else 0
        own = {"init-lambda-state": state, "ld-seed": self.seed + state + 1, "nstxout": frames}
        own |= {"nstvout": frames, "nsteps": self.steps(self.args.window)}
        return self.prepare(f"window{state}", self.mdp | own)

    def transition(self, start, index):
        """From a frame of the window at lambda 0 or 1."""
        steps, every = self.steps(self.args.transition), self.frame_steps()
        frame = (self.steps(self.args.window) // every - index) * every * float(self.mdp["dt"])
        mdp = {k: v for k, v in self.mdp.items() if "lambda" not in k}
        mdp |= {"init-lambda": start, "delta-lambda": (1 - 2 * start) / steps, "nsteps": steps}
        mdp |= {"nstdhdl": 1, "nstcalcenergy": 1, "ld-seed": self.seed + 1000 + 2 * index + start}
        source = f"../window{start * (self.states - 1)}/traj.trr"
        return self.prepare(f"from{start}-{index}", mdp, "-t", source, "-time", frame - 1e-3)

    def prepare_windows(self, pool):
        self.windows = list(pool.map(self.window, range(self.states)))
        return self.windows

    def prepare_transitions(self, pool):
        count = self.args.transitions
        self.transitions = [
            list(pool.map(self.transition, [s] * count, range(count))) for s in (0, 1)
        ]
        return self.transitions[0] + self.transitions[1]

    def differences(self, window):
        """The settled differences of energy to all states, in units of k T."""
        rows, legends = read_samples(window)
        columns = [1 + k for k, legend in enumerate(legends) if " to " in legend]
        return rows[int(SETTLING * len(rows)) :, columns] / self.kt

    def works(self, start):
        """In units of k T."""
        slopes = (read_samples(folder)[0][:, 1] for folder in self.transitions[start])
        return np.array([(1 - 2 * start) * (s[1:] + s[:-1]).mean() / 2 / self.kt for s in slopes])

    def by_windows(self):
        def total(*windows):
            pairs = enumerate(zip(windows, windows[1:], strict=False))
            return self.kt * sum(bennett(a[:, k + 1], b[:, k]) for k, (a, b) in pairs)

        return jackknife(total, *map(self.differences, self.windows))

    def by_transitions(self):
        return self.kt * bennett(self.works(0), self.works(1))


def report(holds, text):
    print(f"{'ok' if holds else 'FAILED':7}{text}", flush=True)
    return holds


def shown(found):
    return f"{found.value:.2f} +- {found.error:.2f}"


def check_hydration(campaign, published):
    """The windows take the solute out of the water."""
    found = campaign.by_windows()
    found = Estimate(-found.value / KJ_PER_KCAL, found.error / KJ_PER_KCAL)
    holds = abs(found.value - published) < MOST_DIFFERENCE and found.error < MOST_ERROR
    return report(holds, f"{campaign.folder.name}: {shown(found)} kcal/mol; FreeSolv {published}")


def check_transitions(repeats):
    """The errors are from the repeats, since the blocks of one run miss slower motions."""
    each = np.array([(one.by_windows().value, one.by_transitions()) for one in repeats]).T
    print("Each repeat's windows, and below them its transitions:", each.round(2), sep="\n")
    windows, moved = map(mean_of, each)
    holds = abs(windows.value - moved.value) < 3 * np.hypot(windows.error, moved.error)
    return report(holds, f"{HYBRID}: windows {shown(windows)} kJ/mol; transitions {shown(moved)}")


def main():
    args = parse_arguments()
    names = [] if args.only == "transitions" else FREESOLV
    count = 0 if args.only == "hydration" else args.repeats
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        solutes = [Campaign(args, name, Path(folder)) for name in names]
        repeats = [Campaign(args, HYBRID, Path(folder), k) for k in range(count)]
        run_together(
            args.sundog, [f for one in solutes + repeats for f in one.prepare_windows(pool)]
        )
        run_together(args.sundog, [f for one in repeats for f in one.prepare_transitions(pool)])
        holds = [check_hydration(one, FREESOLV[one.folder.name]) for one in solutes]
        holds += [check_transitions(repeats)] if repeats else []
    return int(not all(holds))


if __name__ == "__main__":
    sys.exit(main())
