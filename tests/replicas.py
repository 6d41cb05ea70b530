"""Sets of replicas that exchange, and what their logs say."""

import re
import shutil
from dataclasses import dataclass, field

import numpy as np

BOLTZMANN = 0.0083144626  # kJ/mol/K
BAR_NM3 = 0.0602214076  # kJ/mol

# Atoms that do not interact. With a stiffness they are held, each at its own place.
GAS = """
[ defaults ]
1 2
[ atomtypes ]
Z 20 0 A 0 0
[ moleculetype ]
GAS 0
[ atoms ]
1 Z 1 GAS Z 1 0 {mass} Z 0 {mass_b}
{restraint}
[ system ]
Gas
[ molecules ]
GAS {count}
"""
QUIET = {"nstxout": 0, "nstvout": 0, "nstfout": 0, "nstlog": 0}


def gas(inputs, count=4, edge=4, stiffness=(), masses=(20, 20), **settings):
    """`stiffness` and `masses` are for the states A and B."""
    held = "[ position_restraints ]\n1 1" + "".join(f" {k} {k} {k}" for k in stiffness)
    top = GAS.format(
        mass=masses[0], mass_b=masses[1], restraint=held if stiffness else "", count=count
    )
    atoms = [("Z", x) for x in np.random.RandomState(1).uniform(0, 3, (count, 3)).tolist()]
    mdp = {"coulombtype": "cut-off", "comm_mode": "none", "tc_grps": "System", **QUIET}
    return inputs.custom(top, atoms, edge, **mdp | settings)


def lay_out(sundog, tprs):
    """Returns the directories, which are r0, r1 and so on in a new folder."""
    folder = sundog.new_folder()
    for index, tpr in enumerate(tprs):
        (folder / f"r{index}").mkdir()
        shutil.copy(tpr, folder / f"r{index}" / "out.tpr")
    return [folder / f"r{index}" for index in range(len(tprs))]


def command(sundog, places, *words):
    usual = ["-deffnm", "out", "-nb", sundog.device, "-ntomp", 1, "-pin", "off"]
    return ["mdrun", *usual, "-multidir", *(place.name for place in places), *words]


def run_set(sundog, places, *words, status=0, env=None):
    run = sundog.call(*command(sundog, places, *words), folder=places[0].parent, env=env)
    assert run.status == status, run.stderr
    return run


def exchanged(sundog, tprs, *words):
    places = lay_out(sundog, tprs)
    run_set(sundog, places, *words)
    return places


@dataclass
class Attempt:
    step: int
    sources: list = field(default_factory=list)  # for each directory: whose state it gets
    change: float | None = None  # of this directory's pair, in kT
    pair: tuple = ()


def read_attempts(log):
    found = []
    for line in log.read_text().splitlines():
        words = line.split()
        if line.startswith("Replica exchange at step"):
            found.append(Attempt(int(words[4])))
        elif "dE_term" in words:
            found[-1].pair, found[-1].change = (int(words[1]), int(words[3])), float(words[6])
        elif "dpV" in words:
            found[-1].change = float(words[-1])
        elif line.startswith("Accepted Exchanges:"):
            found[-1].sources = [int(word) for word in words[2:]]
        elif line.startswith("Repl ex"):
            order = re.sub(r"(\d+) x +(\d+)", r"\2 \1", line)
            found[-1].sources = [int(word) for word in order.split()[2:]]
    return found


def repl_lines(log):
    """All that scripts parse."""
    starts = ("Repl ", "Replica ", "  dpV", "Accepted Exchanges", "Order After")
    return [line for line in log.read_text().splitlines() if line.startswith(starts)]


def assert_same_outputs(places, references):
    for place, reference in zip(places, references, strict=True):
        for name in ("out.trr", "out.edr", "out.gro"):
            assert (place / name).read_bytes() == (reference / name).read_bytes(), place / name
