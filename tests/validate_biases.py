#!/usr/bin/env python3
"""Finds the potential of mean force of examples/umbrella in three ways, which must agree.

The exit status is 0 if they do. GMX names GROMACS, and PLUMED_KERNEL names PLUMED's library.
On a GPU, start MPS first.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path

import numpy as np
from files import read_xvg
from systems import GMX, gmx
from validation.estimates import BOLTZMANN
from validation.runs import grompp, read_mdp, run_together

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "examples" / "umbrella"
DISTANCES = np.arange(0.26, 0.745, 0.01)  # nm; the profiles are compared there
MOST_DIFFERENCE = 1  # kJ/mol
SETTLING = 10  # ps, of a window
AWH = {
    "pull-coord1-type": "external-potential",
    "pull-coord1-potential-provider": "awh",
    "awh": "yes",
    "awh1-error-init": 20,
    "awh1-equilibrate-histogram": "yes",
    "awh1-ndim": 1,
    "awh1-dim1-coord-index": 1,
    "awh1-dim1-start": 0.25,
    "awh1-dim1-end": 0.77,
    "awh1-dim1-force-constant": 100000,
    "awh1-dim1-diffusion": 5e-4,
}
METADYNAMICS = """\
r: DISTANCE ATOMS=1,2
UPPER_WALLS ARG=r AT=0.78 KAPPA=5000
METAD ARG=r PACE=250 HEIGHT=1 SIGMA=0.01 BIASFACTOR=6 GRID_MIN=0.1 GRID_MAX=1.2
"""


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add, path = parser.add_argument, lambda name: Path(name).resolve()
    add("--sundog", type=path, default=ROOT / "build" / "sundog")
    add("--time", type=float, default=2500, help="ps, for each method in each repeat")
    add("--repeats", type=int, default=8, help="at least 2")
    add("--folder", type=path, help="keeps the runs, and does not repeat those that are complete")
    return parser.parse_args()


class Campaign:
    """Each method gives the free energy at DISTANCES, in kJ/mol, from one repeat's folders."""

    def __init__(self, args, folder):
        self.args, self.folder, self.mdp = args, folder, read_mdp(EXAMPLE / "window.mdp")
        self.temperature = float(self.mdp["ref-t"])
        path = [args.sundog.parent, Path(shutil.which(GMX)).parent, os.environ["PATH"]]
        env = {**os.environ, "PATH": ":".join(map(str, path))}
        if not (folder / "index.ndx").exists():
            subprocess.run(
                [EXAMPLE / "prepare.sh"], cwd=folder, env=env, capture_output=True, check=True
            )
        self.references = sorted(float(window.name[2:]) for window in folder.glob("at0.*"))

    def steps(self, time):
        return round(time / float(self.mdp["dt"]))

    def prepare(self, name, seed, time, mdp, plumed=None):
        folder = self.folder / f"{name}-{seed}"
        if not (folder / "topol.tpr").exists():
            folder.mkdir(exist_ok=True)
            own = {"nsteps": self.steps(time), "ld-seed": seed, "gen-seed": seed}
            files = ["-c", "../minimised.gro", "-p", "../solvated.top", "-n", "../index.ndx"]
            common = {k: v for k, v in self.mdp.items() if not (plumed and k.startswith("pull"))}
            if plumed:
                (folder / "plumed.dat").write_text(plumed)
            grompp(folder, common | own | mdp, *files)
        return folder

    def prepare_repeat(self, seed):
        """The folders of the windows, of AWH and of metadynamics."""
        time = SETTLING + self.args.time / len(self.references)
        windows = [
            self.prepare(f"window{r}", 100 * seed + k, time, {"pull-coord1-init": r})
            for k, r in enumerate(self.references)
        ]
        once = {"awh-seed": seed, "awh-nstout": self.steps(self.args.time)}
        awh = self.prepare("awh", seed, self.args.time, AWH | once)
        return windows, awh, self.prepare("metadynamics", seed, self.args.time, {}, METADYNAMICS)

    def umbrella(self, windows):
        folder = windows[0]
        for name, file in (("inputs", "topol.tpr"), ("distances", "pullx.xvg")):
            (folder / f"{name}.dat").write_text("".join(f"{w / file}\n" for w in windows))
        bins = ["-min", 0.2525, "-max", 0.7525, "-bins", 100, "-temp", self.temperature]
        gmx(folder, "wham", "-it", "inputs.dat", "-ix", "distances.dat", "-b", SETTLING, *bins)
        return np.interp(DISTANCES, *read_xvg(folder / "profile.xvg")[1].T)

    def awh(self, folder):
        gmx(folder, "awh")
        last = max(folder.glob("awh_t*.xvg"), key=lambda path: float(path.stem[5:]))
        return np.interp(DISTANCES, *read_xvg(last)[1].T[:2])

    def metadynamics(self, folder):
        """The mean of the estimates over the last three quarters of the run. PLUMED has scaled
        the heights so that the hills add up to minus the free energy."""
        _, centre, width, height, _ = np.loadtxt(folder / "HILLS").T
        hills = height * np.exp(-(((DISTANCES[:, None] - centre) / width) ** 2) / 2)
        return -hills.cumsum(axis=1)[:, len(height) // 4 :].mean(axis=1)


def describe(name, profiles, kt):
    """The barrier and the second minimum, above the first and without the sphere's entropy."""
    flat = profiles + 2 * kt * np.log(DISTANCES)
    ranges = [(0.26, 0.31), (0.33, 0.42), (0.45, 0.58)]
    places = [np.flatnonzero((low < DISTANCES) & (high > DISTANCES)) for low, high in ranges]
    contact, barrier, parted = (
        k[(sign * flat.mean(axis=0)[k]).argmin()]
        for k, sign in zip(places, (1, -1, 1), strict=True)
    )
    heights = flat[:, [barrier, parted]] - flat[:, [contact]]
    errors = heights.std(axis=0, ddof=1) / np.sqrt(len(flat))
    shown = [f"{h:.2f} +- {e:.2f}" for h, e in zip(heights.mean(axis=0), errors, strict=True)]
    print(f"{name}: barrier {shown[0]} kJ/mol, second minimum {shown[1]}")


def main():
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        campaign, seeds = Campaign(args, args.folder or Path(scratch)), range(1, args.repeats + 1)
        windows, awh, hills = zip(*pool.map(campaign.prepare_repeat, seeds), strict=True)
        with_plumed = pool.submit(run_together, args.sundog, hills, "-plumed")
        run_together(args.sundog, [*awh, *sum(windows, [])])
        with_plumed.result()
        methods = {campaign.umbrella: windows, campaign.awh: awh, campaign.metadynamics: hills}
        started = {method.__name__: pool.map(method, runs) for method, runs in methods.items()}
        found = {name: np.array(list(profiles)) for name, profiles in started.items()}
    for name, profiles in found.items():
        describe(name, profiles, BOLTZMANN * campaign.temperature)
    holds = True
    for first, second in combinations(found, 2):
        difference = (found[first] - found[second]).mean(axis=0)
        largest = np.abs(difference - difference.mean()).max()
        holds &= largest < MOST_DIFFERENCE
        verdict = "ok" if largest < MOST_DIFFERENCE else "FAILED"
        print(f"{verdict:7}{first} and {second} differ by up to {largest:.2f} kJ/mol")
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
