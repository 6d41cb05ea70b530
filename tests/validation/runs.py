"""The systems, and the runs of either engine on them."""

import itertools
import lzma
import shutil
import subprocess
import threading
from dataclasses import dataclass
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
AR 216
"""

WATER = """\
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
Water
[ molecules ]
"""


@dataclass
class Liquid:
    name: str
    temperature: int
    pressures: tuple[int, int]  # their volumes are about two standard deviations apart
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
    Liquid("argon", 100, (100, 250), 5, {"rvdw": 0.85, "rcoulomb": 0.85, "compressibility": 2e-4}),
    Liquid(
        "water",
        300,
        (1, 601),
        1,
        {"rvdw": 0.9, "rcoulomb": 0.9, "coulombtype": "PME", "compressibility": 4.5e-5},
    ),
]


def grompp(folder, mdp, *words):
    (folder / "grompp.mdp").write_text("".join(f"{k} = {v}\n" for k, v in mdp.items()))
    gmx(folder, "grompp", "-maxwarn", 2, *words)  # it warns of Berendsen's methods


def build_liquid(folder, liquid):
    """Leaves conf.gro at the liquid's temperature and lower pressure. GROMACS does the relaxing."""
    if liquid.name == "argon":
        sites = [("AR", 0.37 * np.array(at)) for at in itertools.product(range(6), repeat=3)]
        write_gro(folder / "conf.gro", sites, 2.22 * np.eye(3))
        (folder / "topol.top").write_text(ARGON)
    else:
        (folder / "topol.top").write_text(WATER)
        gmx(folder, "solvate", "-cs", "-box", 2.2, "-p", "topol.top", "-o", "conf.gro")
    mdp = liquid.mdp("v-rescale", "c-rescale", liquid.pressures[0])
    descent = {**liquid.settings, "integrator": "steep", "nsteps": 50}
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


class Runner:
    """A run that has already finished in `folder` is not repeated."""

    def __init__(self, folder, command, length):
        """`command` gives the words that start an engine, for a large or a small system."""
        self.folder, self.command, self.length = folder, command, length
        self.locks = {}

    def lock(self, folder):
        return self.locks.setdefault(folder, threading.Lock())

    def start_of(self, system):
        """For a Liquid, or the folder of a system."""
        folder = self.folder / system.name
        with self.lock(folder):
            if not (folder / "ready").exists():
                folder.mkdir(parents=True, exist_ok=True)
                (build_liquid if isinstance(system, Liquid) else copy_system)(folder, system)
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
                words = self.command(large=not isinstance(system, Liquid), mdp=mdp)
                done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
                assert done.returncode == 0, f"{folder}\n{done.stderr}"
        atoms = int((start / "conf.gro").read_text().splitlines()[1])
        interval = float(mdp["dt"]) * int(mdp["nstenergy"])
        return Run(folder, atoms, interval, read_edr(folder / "ener.edr")[1])
