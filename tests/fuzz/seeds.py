"""Has GROMACS and Sundog write small, sound files of each format, for fuzzing to start from.

Usage, in tests/: python3 -m fuzz.seeds FOLDER SUNDOG. The files go to FOLDER/tpr, FOLDER/xtc, ...
"""

import itertools
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import biases
import ledgers
import numpy as np
from methods import AWH, EXPANDED, HEAT, PULL, TEMPERING
from systems import GMX, REFERENCE, SHAPES, Inputs, barostat, gmx, gmx_mdrun, topology

FORMATS = ["tpr", "xtc", "trr", "gro", "pdb", "g96", "cpt", "edr", "xvg", "ndx", "log", "ledger"]
FIXTURES = Path(__file__).parent.parent / "fixtures"
BOX = [[5.3, 0, 0], [-1.2, 5.1, 0], [1.3, 1.4, 4.8]]
FILES = {"nsteps": 4, "nstxout": 2, "nstvout": 4, "nstfout": 3, "nstxout_compressed": 2}
WARM = {"constraints": "h-bonds", "continuation": "no", "gen_vel": "yes", "gen_seed": 1}
EACH_KIND = {"PRB": 1, "AMM": 1, "SOL": 4, "ION": 1, "NIL": 1}
RUNNABLE = {
    "mixture": (EACH_KIND, {**WARM, **HEAT, **barostat("c-rescale"), "DispCorr": "AllEnerPres"}),
    "water": (
        {"SOL": 8},
        {**WARM, **HEAT, "verlet_buffer_tolerance": 0.005, "compressed_x_precision": 1e7},
    ),
    "ions": ({"ION": 2}, {"coulombtype": "reaction-field", "nstcalcenergy": 1}),
}
UNSUPPORTED = {
    "fields": {"electric_field_z": "0.5 0 0 0", "freezegrps": "System", "freezedim": "N N Y"},
    "lambdas": {"free_energy": "yes", "init_lambda_state": 0, "fep_lambdas": "0 1"},
}
METHODS = {"pull": PULL, "awh": AWH, "expanded": EXPANDED, "tempering": TEMPERING}
ENERGY_BLOCKS = {
    **UNSUPPORTED["lambdas"],
    "separate_dhdl_file": "no",
    "nstdhdl": 1,
    "nstcalcenergy": 1,
}


def small_input(inputs, molecules, **settings):
    sites = 1 + 0.6 * np.array(list(itertools.product(range(2), repeat=3)))
    names = [name for name, count in molecules.items() for _ in range(count)]
    atoms = [
        (atom, site + at)
        for name, site in zip(names, sites, strict=False)
        for atom, at in SHAPES[name].items()
    ]
    return inputs.custom(topology(molecules), atoms, BOX, **FILES, **settings)


def write_outputs(folder, name, tpr, sundog):
    shutil.copy(tpr, folder / f"{name}.tpr")
    gmx_mdrun(folder, "-s", tpr, "-deffnm", f"{name}-gmx", program=GMX)
    options = ["-s", tpr, "-deffnm", f"{name}-sundog", "-nb", "cpu", "-nt", "1", "-pin", "off"]
    done = subprocess.run([sundog, "mdrun", *options], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def write_text_frames(folder):
    source = ["-s", "mixture.tpr", "-f", "mixture-gmx.trr"]
    for kind in ("gro", "pdb", "g96"):
        gmx(folder, "trjconv", *source, "-o", f"frames.{kind}", answer="System\n")
    gmx(folder, "editconf", "-f", "mixture.tpr", "-o", "named.g96")
    models = (folder / "frames.pdb").read_text()
    (folder / "ends.pdb").write_text(re.sub(r"MODEL.*\n", "", models).replace("ENDMDL", "END"))


def write_seeds(folder, sundog):
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch)
        inputs = Inputs(scratch)
        for name, (molecules, settings) in RUNNABLE.items():
            write_outputs(scratch, name, small_input(inputs, molecules, **settings), sundog)
        for name, settings in UNSUPPORTED.items():
            shutil.copy(small_input(inputs, {"ION": 2}, **settings), scratch / f"{name}.tpr")
        for name, settings in METHODS.items():
            shutil.copy(small_input(inputs, EACH_KIND, **settings), scratch / f"{name}.tpr")
        biased = biases.springs(
            inputs, biases.bias(biases.distance(1, start=0.55, end=0.6)), nsteps=12
        )
        write_outputs(scratch, "biased", biased, sundog)
        gmx_mdrun(scratch, "-s", "mixture.tpr", "-deffnm", "double")
        words = ["-s", "mixture.tpr", "-o", "double.tpr"]
        gmx(scratch, "convert-tpr", *words, "-nsteps", 5, program=REFERENCE)
        write_text_frames(scratch)
        gmx(scratch, "make_ndx", "-f", "mixture.tpr", answer="q\n")
        with_blocks = small_input(inputs, {"ION": 2}, **ENERGY_BLOCKS)
        gmx_mdrun(scratch, "-s", with_blocks, "-e", "blocks.edr", "-g", "blocks.log", program=GMX)
        for launcher in ("local", "slurm"):
            ledgers.write(scratch / f"{launcher}.ledger", ledgers.story(launcher)[3:6])
        for kind in FORMATS:
            (folder / kind).mkdir(parents=True, exist_ok=True)
            for path in [*scratch.glob(f"*.{kind}"), *FIXTURES.glob(f"*.{kind}")]:
                shutil.copy(path, folder / kind)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
