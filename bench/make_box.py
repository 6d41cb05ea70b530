#!/usr/bin/env python3
"""Builds a box of water and ethanol of any size, and writes a run input for it.

There is one ethanol for seven waters, with OPLS-AA and TIP3P. GROMACS relaxes the starting lattice.
FOLDER gets topol.tpr, and the conf.gro, topol.top and md.mdp that it was made from.
"""

import argparse
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

Atom = tuple[str, float, float, float]

WATERS_PER_ETHANOL = 7
ATOMS_PER_UNIT = 9 + 3 * WATERS_PER_ETHANOL
VOLUME_PER_UNIT = 0.307  # nm^3, for a density of 0.93 g/ml

# In the order of oplsaa.ff/ethanol.itp, lying along x; in nm.
ETHANOL: list[Atom] = [
    ("C", -0.122, -0.022, 0.0),
    ("H", -0.207, 0.047, 0.0),
    ("H", -0.129, -0.086, 0.088),
    ("H", -0.129, -0.086, -0.088),
    ("C", 0.009, 0.055, 0.0),
    ("H", 0.014, 0.120, 0.089),
    ("H", 0.014, 0.120, -0.089),
    ("OA", 0.117, -0.038, 0.0),
    ("HO", 0.200, 0.008, 0.0),
]
WATER: list[Atom] = [("OW", 0, 0, 0), ("HW1", 0.076, 0.059, 0), ("HW2", -0.076, 0.059, 0)]

TOPOLOGY = """\
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/ethanol.itp"
#include "oplsaa.ff/tip3p.itp"

[ system ]
Ethanol in water

[ molecules ]
ETH {ethanols}
SOL {waters}
"""

COMMON = """\
constraints        = h-bonds
coulombtype        = {coulomb}
epsilon-rf         = 0
rcoulomb           = 1.0
rvdw               = 1.0
"""

MINIMISE = "integrator = steep\nnsteps = 100\n"

DYNAMICS = """\
integrator         = md
dt                 = 0.002
nsteps             = {steps}
tcoupl             = v-rescale
tc-grps            = System
tau-t              = {tau}
ref-t              = 300
ld-seed            = 2026
"""

WARM_UP = "gen-vel = yes\ngen-seed = 2026\n"

OUTPUT = """\
continuation       = yes
nstcalcenergy      = 100
nstenergy          = {every}
nstlog             = {every}
nstxout-compressed = {every}
"""


def turned(molecule: list[Atom], centre: list[float], angle: float) -> list[Atom]:
    """The molecule at a site, turned about x."""
    c, s = math.cos(angle), math.sin(angle)
    return [
        (name, centre[0] + x, centre[1] + c * y - s * z, centre[2] + s * y + c * z)
        for name, x, y, z in molecule
    ]


def lattice(ethanols: int, edge: float) -> list[tuple[str, list[Atom]]]:
    """Each cell is three sites long, and holds an ethanol or up to three waters."""
    rng = random.Random(2026)
    waters = ethanols * WATERS_PER_ETHANOL
    needed = ethanols + math.ceil(waters / 3)
    along = max(round((3 * needed) ** (1 / 3) / 3), 1)
    across = math.ceil(math.sqrt(needed / along))
    cells = [(i, j, k) for i in range(along) for j in range(across) for k in range(across)]
    rng.shuffle(cells)

    def site(cell: tuple[int, int, int], place: int) -> list[float]:
        return [edge * (3 * cell[0] + place) / (3 * along), *(edge * n / across for n in cell[1:])]

    free = [site(cell, place) for cell in cells[ethanols:] for place in range(3)]
    molecules = [("ETH", turned(ETHANOL, site(cell, 1), 0)) for cell in cells[:ethanols]]
    for at in rng.sample(free, waters):
        molecules.append(("SOL", turned(WATER, at, rng.uniform(0, 2 * math.pi))))
    return molecules


def write_gro(path: Path, molecules: list[tuple[str, list[Atom]]], edge: float) -> None:
    lines: list[str] = []
    for number, (residue, atoms) in enumerate(molecules, 1):
        for name, x, y, z in atoms:
            label = f"{number % 100000:5}{residue:5}{name:>5}{(len(lines) + 1) % 100000:5}"
            lines.append(f"{label}{x:8.3f}{y:8.3f}{z:8.3f}\n")
    path.write_text(f"Ethanol in water\n{len(lines)}\n{''.join(lines)}{edge} {edge} {edge}\n")


def gromacs(gmx: str, folder: Path, *arguments: str) -> None:
    environment = {**os.environ, "GMX_MAXBACKUP": "-1"}
    done = subprocess.run(
        [gmx, *arguments], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"{done.stderr}\ngmx {arguments[0]} failed")


def prepare(gmx: str, folder: Path, settings: str) -> None:
    (folder / "md.mdp").write_text(settings)
    gromacs(gmx, folder, "grompp", "-f", "md.mdp")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--atoms", type=int, default=45000, help="rounded to a multiple of 30")
    parser.add_argument("--coulomb", choices=["reaction-field", "PME"], default="reaction-field")
    parser.add_argument("--steps", type=int, default=50000, help="of the run input")
    parser.add_argument("--relax", type=int, default=1000, help="steps that melt the lattice")
    parser.add_argument("--slab", action="store_true", help="add twice as much vacuum, along z")
    parser.add_argument("--gmx", default=os.environ.get("GMX", "gmx"))
    args = parser.parse_args()
    if args.atoms < 1200:
        parser.error("--atoms must be at least 1200, for the box to hold the cut-off")
    if not (gmx := shutil.which(args.gmx)):
        parser.error(f"cannot find {args.gmx}; --gmx names GROMACS's program")
    gmx = os.path.abspath(gmx)

    ethanols = round(args.atoms / ATOMS_PER_UNIT)
    edge = round((ethanols * VOLUME_PER_UNIT) ** (1 / 3), 5)
    common = COMMON.format(coulomb=args.coulomb)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        write_gro(work / "conf.gro", lattice(ethanols, edge), edge)
        topology = TOPOLOGY.format(ethanols=ethanols, waters=ethanols * WATERS_PER_ETHANOL)
        (work / "topol.top").write_text(topology)
        for stage in (MINIMISE, DYNAMICS.format(steps=args.relax, tau=0.1) + WARM_UP):
            prepare(gmx, work, stage + common)
            gromacs(gmx, work, "mdrun", "-ntmpi", "1", "-c", "conf.gro")
        if args.slab:
            box = ["-box", str(edge), str(edge), str(3 * edge), "-translate", "0", "0", "1"]
            gromacs(gmx, work, "editconf", "-f", "conf.gro", "-o", "conf.gro", "-noc", *box)
        output = OUTPUT.format(every=max(args.steps // 1000 * 100, 100))
        prepare(gmx, work, DYNAMICS.format(steps=args.steps, tau=1.0) + output + common)
        args.folder.mkdir(parents=True, exist_ok=True)
        for kept in ("conf.gro", "topol.top", "md.mdp", "topol.tpr"):
            shutil.copy(work / kept, args.folder)
    print(f"{args.folder / 'topol.tpr'}: {ethanols * ATOMS_PER_UNIT} atoms, box {edge} nm")


if __name__ == "__main__":
    main()
