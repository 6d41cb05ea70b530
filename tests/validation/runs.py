"""The systems, and the runs of either engine on them."""

import itertools
import lzma
import shutil
import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from files import read_edr
from systems import GMX, gmx, gmx_mdrun, write_gro

COUPLING_INTERVAL = 5  # steps
SETTLING = 0.05  # the share of a run that is left out

ARGON = """\
[ defaults ]
1 2
[ atomtypes ]
AR 39.948 0 A 0.3405 0.996
[ moleculetype ]
AR 0
[ atoms ]
1 AR 1 AR AR 1 0
[ system ]
Argon
[ molecules ]
"""

WATER = """\
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
Water
[ molecules ]
"""


def place_argon(basis, cells, edge, folder):
    """On a cubic lattice, with the atoms of `basis` in each cell."""
    corners = np.array(list(itertools.product(range(cells), repeat=3)))
    sites = [("AR", edge * (corner + at)) for corner in corners for at in basis]
    write_gro(folder / "conf.gro", sites, cells * edge * np.eye(3))
    (folder / "topol.top").write_text(f"{ARGON}AR {len(sites)}\n")


def place_water(folder):
    (folder / "topol.top").write_text(WATER)
    gmx(folder, "solvate", "-cs", "-box", 2.2, "-p", "topol.top", "-o", "conf.gro")


@dataclass
class Substance:
    name: str
    place: Callable[[Path], None]  # writes conf.gro and topol.top into a folder
    temperature: int
    pressures: tuple[int, int]  # a liquid's volumes at them are about two standard deviations apart
    slowness: int  # the unit of its time step and coupling times, relative to water's
    settings: dict

    def mdp(self, thermostat, barostat="no", pressure=1):
        method = {"integrator": "sd"} if thermostat == "sd" else {"tcoupl": thermostat}
        return {
            **self.settings,
            **method,
            "dt": 0.002 * self.slowness,
            "DispCorr": "EnerPres",
            "tc-grps": "System",
            "ref-t": self.temperature,
            "tau-t": (0.5 if thermostat in ("sd", "nose-hoover") else 0.1) * self.slowness,
            "nh-chain-length": 1,
            "pcoupl": barostat,
            "ref-p": pressure,
            "tau-p": (2 if barostat == "parrinello-rahman" else 0.25) * self.slowness,
            **{"nsttcouple": COUPLING_INTERVAL, "nstpcouple": COUPLING_INTERVAL},
            **{"nstcalcenergy": 25, "nstenergy": 25},
            **{"nstlog": 0, "gen-seed": 1, "ld-seed": pressure},
        }


LIQUIDS = [
    Substance(
        "argon",
        partial(place_argon, [(0, 0, 0)], 6, 0.37),
        100,
        (100, 250),
        5,
        {"rvdw": 0.85, "rcoulomb": 0.85, "compressibility": 2e-4},
    ),
    Substance(
        "water",
        place_water,
        300,
        (1, 601),
        1,
        {"rvdw": 0.9, "rcoulomb": 0.9, "coulombtype": "PME", "compressibility": 4.5e-5},
    ),
]

FACE_CENTRED = [(0, 0, 0), (0, 0.5, 0.5), (0.5, 0, 0.5), (0.5, 0.5, 0)]
CRYSTAL = Substance(
    "argon crystal",
    partial(place_argon, FACE_CENTRED, 4, 0.535),
    40,
    (1, 101),
    5,
    {"rvdw": 0.8, "rcoulomb": 0.8, "compressibility": 1e-4},
)


def grompp(folder, mdp, *words):
    (folder / "grompp.mdp").write_text("".join(f"{k} = {v}\n" for k, v in mdp.items()))
    gmx(folder, "grompp", "-maxwarn", 2, *words)  # it warns of Berendsen's methods


def run_together(sundog, folders, *words):
    """Those that are not yet complete."""
    if left := [folder for folder in folders if not (folder / "confout.gro").exists()]:
        command = [sundog, "mdrun", "-cpi", "-pin", "off", *words, "-multidir", *left]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        print(done.stderr.splitlines()[-1], flush=True)


def relax(folder, substance):
    """Leaves conf.gro at its temperature and lower pressure. GROMACS does the relaxing."""
    substance.place(folder)
    mdp = substance.mdp("v-rescale", "c-rescale", substance.pressures[0])
    descent = {**substance.settings, "integrator": "steep", "nsteps": 50}
    for stage in (descent, {**mdp, "nsteps": 3000, "gen-vel": "yes", "gen-temp": mdp["ref-t"]}):
        grompp(folder, stage)
        gmx_mdrun(folder, "-c", "conf.gro", program=GMX)


def copy_system(folder, source):
    shutil.copy(source / "topol.top", folder)
    packed = source / "conf.gro.xz"
    with lzma.open(packed) if packed.exists() else open(source / "conf.gro", "rb") as file:
        (folder / "conf.gro").write_bytes(file.read())


def read_mdp(path):
    lines = (line.split(";")[0].split("=") for line in path.read_text().splitlines())
    return {line[0].strip().replace("_", "-"): line[1].strip() for line in lines if len(line) == 2}


@dataclass
class Run:
    folder: Path
    atoms: int
    interval: float  # ps between frames of energy
    frames: list

    def series(self, name):
        settled = self.frames[int(SETTLING * len(self.frames)) :]
        return np.array([frame.values[name] for frame in settled])

    def areas(self):
        return self.series("Box-X") * self.series("Box-Y")


class Runner:
    """A run that has already finished in `folder` is not repeated."""

    def __init__(self, folder, command, length):
        """`command` gives the words that start an engine, for a large or a small system."""
        self.folder, self.command, self.length = folder, command, length
        self.locks = {}

    def lock(self, folder):
        return self.locks.setdefault(folder, threading.Lock())

    def start_of(self, system):
        """For a Substance, or the folder of a system."""
        folder = self.folder / system.name
        with self.lock(folder):
            if not (folder / "ready").exists():
                folder.mkdir(parents=True, exist_ok=True)
                (relax if isinstance(system, Substance) else copy_system)(folder, system)
                (folder / "ready").touch()
        return folder

    def run(self, system, name, mdp, steps):
        start = self.start_of(system)
        folder = start / name
        with self.lock(folder):
            if not (folder / "confout.gro").exists():
                folder.mkdir(exist_ok=True)
                mdp = {**mdp, "nsteps": round(steps * self.length)}
                grompp(folder, mdp, "-c", "../conf.gro", "-p", "../topol.top")
                words = self.command(large=not isinstance(system, Substance), mdp=mdp)
                done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
                assert done.returncode == 0, f"{folder}\n{done.stderr}"
        atoms = int((start / "conf.gro").read_text().splitlines()[1])
        interval = float(mdp["dt"]) * int(mdp["nstenergy"])
        return Run(folder, atoms, interval, read_edr(folder / "ener.edr")[1])
