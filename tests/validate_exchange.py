#!/usr/bin/env python3
"""Checks replica exchange against runs without it and against GROMACS, and REST2 on a dipeptide.

The exit status is 0 if every check holds. GMX names GROMACS, whose grompp prepares the runs.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from files import nearest_image, read_edr, read_trr, read_xvg
from replicas import read_attempts
from systems import GMX, gmx, gmx_mdrun
from test_peptide import attach
from validation.estimates import BAR_NM3, BOLTZMANN, Estimate, jackknife
from validation.runs import grompp

HERE = Path(__file__).resolve().parent
STORED = HERE / "validation" / "gromacs-exchange.json"
SETTLING = 0.05  # the share of a run that is left out
INTERVAL = 100  # steps between attempts, and between samples

FORCES = {"coulombtype": "PME", "rcoulomb": 0.8, "rvdw": 0.8, "DispCorr": "EnerPres"}
DYNAMICS = {
    **FORCES,
    **{"dt": 0.002, "constraints": "h-bonds", "gen-vel": "yes", "gen-temp": 300},
    **{"tcoupl": "v-rescale", "tc-grps": "System", "ref-t": 300, "tau-t": 0.2, "nsttcouple": 20},
    **{"pcoupl": "c-rescale", "ref-p": 1, "tau-p": 1, "compressibility": 4.5e-5, "nstpcouple": 20},
    **{"nstcalcenergy": INTERVAL, "nstenergy": INTERVAL, "nstcomm": INTERVAL, "nstlog": 0},
}

# The first water is a molecule of its own, so that it can be decoupled.
WATER = """\
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ moleculetype ]
ONE 2
[ atoms ]
1 opls_116 1 SOL OW  1 -0.8476
2 opls_117 1 SOL HW1 1  0.4238
3 opls_117 1 SOL HW2 1  0.4238
[ constraints ]
1 2 1 0.1
1 3 1 0.1
[ angles ]
2 1 3 1 109.47 383
[ system ]
Water
[ molecules ]
ONE 1
SOL 215
"""
DECOUPLING = {
    **{"integrator": "sd", "tcoupl": "no", "tau-t": 0.2, "free-energy": "yes", "nstdhdl": INTERVAL},
    **{"couple-moltype": "ONE", "couple-lambda1": "none", "couple-intramol": "yes"},
    **{"coul-lambdas": "0.6 0.8 1 1", "vdw-lambdas": "0 0 0 0.3", "sc-alpha": 0.5},
    "calc-lambda-neighbors": -1,
}
LADDERS = {
    "temperature": [{"ref-t": t} for t in (300, 310, 321, 333)],
    "lambda": [DECOUPLING | {"init-lambda-state": state} for state in range(4)],
}
LADDER_STEPS = 200_000

PEPTIDE_STEPS, PLAIN_RUNS, TEMPERED_RUNS, HOTTEST = 600_000, 16, 5, 700
MOST_SHARE_ERROR = 0.05  # since a noisy result would agree with anything


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add, path = parser.add_argument, lambda name: Path(name).resolve()
    add("--sundog", type=path, default=HERE.parent / "build" / "sundog")
    add("--only", choices=[*LADDERS, "rest2"])
    add("--length", type=float, default=1, help="a factor for the steps of every run")
    add("--folder", type=path, help="keeps the runs")
    add("--store", metavar="COMMAND", help="measures GROMACS instead: 'mpirun -np 4 gmx_mpi'")
    return parser.parse_args()


def relax(folder, mdp):
    """Leaves conf.gro at the temperature and the pressure of `mdp`."""
    for stage in ({**FORCES, "integrator": "steep", "nsteps": 100}, {**mdp, "nsteps": 1500}):
        grompp(folder, {"gen-seed": 1, "ld-seed": 1, **stage})
        gmx_mdrun(folder, "-c", "conf.gro", program=GMX)


def run_set(program, folder, name, settings, *words):
    """A run for each of the settings, from the state in `folder`. Returns their directories."""
    places = [folder / f"{name}{index}" for index in range(len(settings))]
    for index, (place, mdp) in enumerate(zip(places, settings, strict=True)):
        place.mkdir()
        if index > 0 and mdp is settings[0]:
            (place / "topol.tpr").symlink_to(places[0] / "topol.tpr")
        else:
            seeds = dict.fromkeys(["gen-seed", "ld-seed"], 1 + index + 100 * bool(words))
            grompp(place, mdp | seeds, "-c", "../conf.gro", "-p", "../topol.top")
    started = time.monotonic()
    command = [*program, "mdrun", "-ntomp", 1, "-pin", "off", *words, "-multidir", *places]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    print(f"{'':7}{folder.name}, {name}: {time.monotonic() - started:.1f} s", flush=True)
    return places


def settled(samples):
    return np.asarray(samples)[int(SETTLING * len(samples)) :]


def compare(name, found, wanted, source, most_error=np.inf):
    error = np.hypot(found.error, wanted.error)
    holds = abs(found.value - wanted.value) < 4 * error and found.error > 0 and error < most_error
    first, second = (f"{each.value:.5g} +- {each.error:.2g}" for each in (found, wanted))
    print(f"{'ok' if holds else 'FAILED':7}{name}: {first}; {source} {second}", flush=True)
    return holds


def accepted_shares(places):
    """For each pair of neighbours, the mean probability and the share that was accepted."""
    found = []
    for low, place in enumerate(places[:-1]):
        tried = settled([a for a in read_attempts(place / "md.log") if a.pair[:1] == (low,)])
        chances = np.exp(-np.maximum([a.change for a in tried], 0))
        swaps = np.array([a.sources[low] != low for a in tried], float)
        found.append((jackknife(np.mean, chances), jackknife(np.mean, swaps)))
    return found


def samples_of(place, ladder):
    """Its energies and volumes, and the reduced potentials of its frames in all the ensembles."""
    frames = settled(read_edr(place / "ener.edr")[1])
    found = {n: np.array([f.values[n] for f in frames]) for n in ("Potential", "Volume")}
    enthalpy = (found["Potential"] + BAR_NM3 * found["Volume"])[:, None]
    if "init-lambda-state" in ladder[0]:
        foreign = settled(read_xvg(place / "dhdl.xvg")[1])[:, -1 - len(ladder) : -1]
        found["energy of state 2 less state 0"] = foreign[:, 2] - foreign[:, 0]
        enthalpy = enthalpy + foreign
    return found, enthalpy / (BOLTZMANN * np.array([mdp["ref-t"] for mdp in ladder]))


def predicted_share(low, high, pair):
    """From all combinations of the frames of two independent runs."""

    def mean_chance(up, down):
        down = np.sort(down)
        certain = np.searchsorted(down, -up)
        tails = np.append(np.logaddexp.accumulate(-down[::-1])[::-1], -np.inf)
        return np.mean(certain + np.exp(tails[certain] - up)) / len(down)

    return jackknife(
        mean_chance, *(u[:, b] - u[:, a] for u, (a, b) in ((low, pair), (high, pair[::-1])))
    )


def run_ladder(args, program, folder, kind, *words):
    steps = {"nsteps": round(args.length * LADDER_STEPS / INTERVAL) * INTERVAL}
    ladder = [DYNAMICS | steps | own for own in LADDERS[kind]]
    if not folder.exists():
        folder.mkdir()
        (folder / "topol.top").write_text(WATER)
        gmx(folder, "solvate", "-cs", "-box", 1.86206, "-o", "conf.gro")
        relax(folder, DYNAMICS)
    return ladder, run_set(program, folder, "exchanged" if words else "plain", ladder, *words)


def check_ladder(args, folder, kind):
    ladder, plain = run_ladder(args, [args.sundog], folder, kind)
    _, places = run_ladder(args, [args.sundog], folder, kind, "-replex", INTERVAL)
    alone, together = ([samples_of(p, ladder) for p in each] for each in (plain, places))
    holds = []
    for low, (chance, share) in enumerate(accepted_shares(places)):
        name = f"{kind}, acceptance of {low} and {low + 1}"
        predicted = predicted_share(alone[low][1], alone[low + 1][1], (low, low + 1))
        theirs = Estimate(*json.loads(STORED.read_text())[kind][low])
        holds.append(compare(name, share, predicted, "predicted"))
        holds.append(compare(f"{name}, as a mean probability", chance, theirs, "GROMACS"))
    for index in range(len(ladder)):
        for name in alone[index][0]:
            means = (jackknife(np.mean, each[index][0][name]) for each in (together, alone))
            holds.append(compare(f"{kind}, replica {index}, {name}", *means, "alone"))
    return holds


def store_gromacs(args, folder):
    figures = json.loads(STORED.read_text())
    for kind in [args.only] if args.only else LADDERS:
        words = ["-replex", INTERVAL, "-nb", "cpu"]
        _, places = run_ladder(args, shlex.split(args.store), folder / kind, kind, *words)
        figures[kind] = [np.round(chance, 4).tolist() for chance, _ in accepted_shares(places)]
    STORED.write_text(json.dumps(figures) + "\n")


def write_dipeptide(path, phi=-70, psi=140):
    """The heavy atoms of N-acetyl-L-alanine-N-methylamide, in ångströms."""
    n, ca, c = np.array([[0, 0, 0], [1.458, 0, 0], [2.005, 1.424, 0]])
    before, after = attach(c, ca, n, 1.335, 121.7, phi), attach(n, ca, c, 1.335, 116.2, psi)
    residues = {
        "ACE": {
            "CH3": attach(ca, n, before, 1.52, 116.2, 180),
            "C": before,
            "O": attach(ca, n, before, 1.23, 123, 0),
        },
        "ALA": {
            **{"N": n, "CA": ca, "CB": attach(c, n, ca, 1.53, 110.5, -122), "C": c},
            "O": attach(n, ca, c, 1.23, 120.8, psi + 180),
        },
        "NME": {"N": after, "CH3": attach(ca, c, after, 1.45, 121.7, 180)},
    }
    lines = []
    for number, (residue, atoms) in enumerate(residues.items(), 1):
        for name, x in atoms.items():
            position = "".join(f"{value:8.3f}" for value in x)
            lines.append(f"ATOM  {len(lines) + 1:5}  {name:4}{residue} A{number:4}    {position}\n")
    path.write_text("".join(lines))


def solvate_dipeptide(folder):
    """Its hydrogens are made heavy, for steps of 4 fs. Returns the atoms of phi and psi."""
    folder.mkdir()
    write_dipeptide(folder / "peptide.pdb")
    force_field = ["-ff", "amber99sb-ildn", "-water", "tip3p"]
    gmx(folder, "pdb2gmx", "-f", "peptide.pdb", *force_field, "-o", "dry.gro")
    top = folder / "topol.top"
    top.write_text(top.read_text().replace(" 1.008", " 3.024"))
    gmx(folder, "editconf", "-f", "dry.gro", "-bt", "dodecahedron", "-box", 2.3, "-o", "box.gro")
    gmx(folder, "solvate", "-cp", "box.gro", "-cs", "-p", "-o", "conf.gro")
    relax(folder, DYNAMICS)
    names = [line[5:15].split() for line in (folder / "conf.gro").read_text().splitlines()[2:]]
    backbone = ["ACE C", "ALA N", "ALA CA", "ALA C", "NME N"]
    return [names.index(atom.split()) for atom in backbone]


def basins_of(place, backbone):
    """For each frame: 0 for beta, 1 for polyproline II, 2 for alpha-R, and 3 for positive phi."""
    frames = settled(read_trr(place / "traj.trr"))
    bonds = np.array([nearest_image(np.diff(f.x[backbone], axis=0), f.box) for f in frames])
    normals = np.cross(bonds[:, :-1], bonds[:, 1:])
    sines = np.sum(bonds[:, :2] * normals[:, 1:], axis=2) * np.linalg.norm(bonds[:, 1:3], axis=2)
    phi, psi = np.degrees(np.arctan2(sines, np.sum(normals[:, :2] * normals[:, 1:], axis=2))).T
    return np.select(
        [(phi > 0) & (phi < 130), (psi > -120) & (psi < 50), abs(phi) < 110], [3, 2, 1]
    )


def check_rest2(args, folder):
    """A plain run seldom reaches positive phi, so the shares are of the other frames."""
    backbone = solvate_dipeptide(folder)
    mdp = DYNAMICS | {"dt": 0.004, "nstxout": 500, "nstenergy": 0, "tau-t": 1, "tau-p": 2}
    mdp |= {"nsteps": round(args.length * PEPTIDE_STEPS)}
    plain = run_set([args.sundog], folder, "plain", [dict(mdp) for _ in range(PLAIN_RUNS)])
    words = ["-rest2", "Protein", "-rest2-max", HOTTEST, "-replex", 200]
    places = run_set([args.sundog], folder, "tempered", [mdp] * TEMPERED_RUNS, *words)
    long = np.concatenate([basins_of(place, backbone) for place in plain])
    cold, hot = (basins_of(places[k], backbone) for k in (0, -1))
    shares = " ".join(f"{share.value:.2f}" for _, share in accepted_shares(places))
    print(f"{'':7}rest2: accepted {shares}")
    for name, found in {"plain": long, "coldest": cold, "hottest": hot}.items():
        print(f"{'':7}rest2, {name}: {np.round(np.bincount(found, minlength=4) / len(found), 3)}")
    return [
        compare(
            f"rest2, share of {name}",
            *(jackknife(np.mean, each[each < 3] == basin) for each in (cold, long)),
            "plain",
            MOST_SHARE_ERROR,
        )
        for basin, name in enumerate(["beta", "polyproline II", "alpha-R"])
    ]


def main():
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        folder, holds = args.folder or Path(scratch), []
        folder.mkdir(exist_ok=True)
        if args.store:
            store_gromacs(args, folder)
            return 0
        for kind in [args.only] if args.only else [*LADDERS, "rest2"]:
            own = folder / kind
            holds += check_rest2(args, own) if kind == "rest2" else check_ladder(args, own, kind)
    print(f"{sum(holds)} of {len(holds)} checks hold")
    return int(not all(holds))


if __name__ == "__main__":
    sys.exit(main())
