"""Generates run inputs with gmx grompp, and GROMACS's answers for them.

The force field is made up. It has the common kinds of term, every size of constraint group, a
Lennard-Jones pair outside the combination rule, and an atom that interacts with nothing.
"""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

GMX = os.environ.get("GMX", "gmx")
# In double precision where there is such a build.
REFERENCE = shutil.which(f"{GMX}_d") or GMX

FORCE_FIELD = """
[ defaults ]
1 2 yes 0.5 0.8
[ atomtypes ]
C  12.011 0 A 0.33 0.35
N  14.007 0 A 0.32 0.70
O  15.999 0 A 0.30 0.70
H   1.008 0 A 0.20 0.06
OW 15.999 0 A 0.315 0.64
HW  1.008 0 A 0 0
X  35.450 0 A 0.42 0.45
Z  20.000 0 A 0 0
V   0     0 V 0 0
[ nonbond_params ]
X OW 1 0.34 0.9

[ moleculetype ]
PRB 3
[ atoms ]
1 H  1 ONE H1 1  0.06
2 C  1 ONE C1 1 -0.18
3 H  1 ONE H2 1  0.06
4 H  1 ONE H3 1  0.06
5 C  2 TWO C2 1  0.05
6 H  2 TWO H4 1  0.07
7 H  2 TWO H5 1  0.07
8 O  2 TWO O1 1 -0.59
9 HW 2 TWO HO 1  0.40
[ bonds ]
1 2 1 0.109 280000
2 3 1 0.109 280000
2 4 1 0.109 280000
2 5 1 0.153 220000
5 6 1 0.109 280000
5 7 1 0.109 280000
5 8 1 0.141 260000
8 9 1 0.095 460000
[ pairs ]
1 8 1
3 8 1
4 6 1
2 9 1
[ angles ]
1 2 3 1 108 280
1 2 4 1 108 280
3 2 4 1 108 280
1 2 5 1 111 310
3 2 5 1 111 310
4 2 5 1 111 310
2 5 6 1 111 310
2 5 7 1 111 310
6 5 7 1 108 280
2 5 8 1 110 420
6 5 8 1 110 290
7 5 8 1 110 290
5 8 9 1 108 460
[ dihedrals ]
1 2 5 8 9 0 0.7 3
1 2 5 8 9 40 0.4 1
3 2 5 6 1 -70 0.5 2
2 5 8 9 3 -0.4 3.8 0.7 -4.1 0.5 -0.3
5 2 8 6 2 30 20
2 1 3 5 4 180 2 2

[ moleculetype ]
AMM 2
[ atoms ]
1 N  1 AMM N  1 -0.4
2 HW 1 AMM H1 1 0.35
3 HW 1 AMM H2 1 0.35
4 HW 1 AMM H3 1 0.35
5 HW 1 AMM H4 1 0.35
[ bonds ]
1 2 1 0.104 360000
1 3 1 0.104 360000
1 4 1 0.104 360000
1 5 1 0.104 360000
[ angles ]
2 1 3 1 109.5 290
2 1 4 1 109.5 290
2 1 5 1 109.5 290
3 1 4 1 109.5 290
3 1 5 1 109.5 290
4 1 5 1 109.5 290

[ moleculetype ]
SOL 2
[ atoms ]
1 OW 1 SOL OW  1 -0.834
2 HW 1 SOL HW1 1 0.417
3 HW 1 SOL HW2 1 0.417
[ settles ]
1 1 0.09572 0.15139
[ exclusions ]
1 2 3
2 1 3
3 1 2

[ moleculetype ]
ION 0
[ atoms ]
1 X 1 ION X 1 -1

[ moleculetype ]
NIL 0
[ atoms ]
1 Z 1 NIL Z 1 0
"""

SPRING = """
[ moleculetype ]
SPR 1
[ atoms ]
1 X 1 SPR A 1 0.5
2 X 1 SPR B 1 -0.5
[ bonds ]
1 2 1 {length} 100
"""

SHAPES = {
    "PRB": {
        "H1": (-0.207, 0.047, 0),
        "C1": (-0.122, -0.022, 0),
        "H2": (-0.129, -0.086, 0.088),
        "H3": (-0.129, -0.086, -0.088),
        "C2": (0.009, 0.055, 0),
        "H4": (0.014, 0.12, 0.089),
        "H5": (0.014, 0.12, -0.089),
        "O1": (0.117, -0.038, 0),
        "HO": (0.2, 0.008, 0),
    },
    "AMM": {
        "N": (0, 0, 0),
        "H1": (0.06, 0.06, 0.06),
        "H2": (0.06, -0.06, -0.06),
        "H3": (-0.06, 0.06, -0.06),
        "H4": (-0.06, -0.06, 0.06),
    },
    "SOL": {"OW": (0, 0, 0), "HW1": (0.0757, 0.0586, 0), "HW2": (-0.0757, 0.0586, 0)},
    "ION": {"X": (0, 0, 0)},
    "NIL": {"Z": (0, 0, 0)},
}
MIXTURE = {"PRB": 40, "AMM": 6, "SOL": 520, "ION": 6, "NIL": 2}
PROBE_ATOMS = 9 * MIXTURE["PRB"]

# Each has room for two domains along every axis, and the first for three along x.
BOXES = {
    "brick": [[3.9, 0, 0], [0, 2.7, 0], [0, 0, 2.7]],
    "triclinic": [[3.3, 0, 0], [-1.2, 3.1, 0], [1.3, 1.4, 2.8]],
}

DEFAULTS = {
    "dt": 0.002,
    "nsteps": 30,
    "nstcalcenergy": 5,
    "nstcomm": 10,
    "nstenergy": 10,
    "nstxout": 30,
    "nstvout": 30,
    "nstfout": 30,
    "nstlist": 10,
    "continuation": "yes",
    "constraints": "h-bonds",
    "coulombtype": "PME",
    "rcoulomb": 0.8,
    "rvdw": 0.8,
    "ld_seed": 5,
}


def thermostat(method, **more):
    groups = {"tc_grps": "Probe Rest", "ref_t": "290 320", "tau_t": "0.1 0.2", "nsttcouple": 5}
    return {"tcoupl": method, **groups, **more}


def barostat(method, **more):
    settings = {"tau_p": 0.5, "nstpcouple": 5, "ref_p": 1, "compressibility": 4.5e-5}
    return {"pcoupl": method, **settings, **more}


# C-rescale needs one temperature for the whole system.
STOCHASTIC = {**thermostat("v-rescale", ref_t="300 300"), **barostat("c-rescale")}

# No two kinds of frame keep the same beat, and none that of the pair search.
OFFBEAT = {"nstxout": 6, "nstvout": 12, "nstxout_compressed": 7, "nstenergy": 15, "nstlog": 25}


def gmx(folder, *words, program=GMX, answer=""):
    done = subprocess.run(
        [program, *map(str, words)],
        cwd=folder,
        env={**os.environ, "GMX_MAXBACKUP": "-1"},
        input=answer,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def gmx_mdrun(folder, *words, program=REFERENCE):
    gmx(folder, "mdrun", "-nt", 1, "-nb", "cpu", "-notunepme", *words, program=program)


def write_gro(path, atoms, box):
    """`atoms` holds a name for each, and three numbers for its position, or six with a velocity."""
    lines = [
        f"{1:5}{'MOL':5}{name:>5}{n % 100000:5}" + "".join(f"{k:8.3f}"[:8] for k in x) + "\n"
        for n, (name, x) in enumerate(atoms, 1)
    ]
    (ax, _, _), (bx, by, _), (cx, cy, cz) = box
    path.write_text(f"\n{len(lines)}\n{''.join(lines)}{ax} {by} {cz} 0 0 {bx} 0 {cx} {cy}\n")


def write_index(path, groups):
    """`groups` maps names to atom numbers, which count from 1."""
    lines = [line for name, atoms in groups.items() for line in (f"[ {name} ]", *atoms)]
    path.write_text("".join(f"{line}\n" for line in lines))


def topology(molecules, more=""):
    counts = "".join(f"{name} {count}\n" for name, count in molecules.items())
    return f"{FORCE_FIELD}{more}\n[ system ]\nTest system\n[ molecules ]\n{counts}"


class Inputs:
    def __init__(self, folder):
        self.folder, self.made = folder, {}

    def _once(self, key, make):
        if key not in self.made:
            folder = Path(tempfile.mkdtemp(dir=self.folder))
            make(folder)
            self.made[key] = folder
        return self.made[key]

    @staticmethod
    def _grompp(folder, settings, *words):
        """The setting `index` has groups, as for write_index, that follow the others."""
        mdp = {**DEFAULTS, **settings}
        if groups := mdp.pop("index", None):
            others = (folder / "index.ndx").read_text()
            write_index(folder / "index.ndx", groups)
            (folder / "index.ndx").write_text(others + (folder / "index.ndx").read_text())
        (folder / "grompp.mdp").write_text("".join(f"{k} = {v}\n" for k, v in mdp.items()))
        gmx(folder, "grompp", "-maxwarn", 9, *words)
        return folder / "topol.tpr"

    def _relax(self, folder, box):
        box = np.array(BOXES[box])
        counts = np.floor(np.diag(box) / [0.38, 0.3, 0.3]).astype(int)
        cells = np.array(list(itertools.product(*map(range, counts))))
        sites = iter(np.random.RandomState(1).permutation(cells) / counts @ box)
        atoms = []
        for name, count in MIXTURE.items():
            for site in itertools.islice(sites, count):
                atoms += [(atom, site + 0.8 * np.array(at)) for atom, at in SHAPES[name].items()]
        write_gro(folder / "conf.gro", atoms, box)
        (folder / "topol.top").write_text(topology(MIXTURE))
        numbers = range(1, len(atoms) + 1)
        groups = {"System": numbers, "Probe": numbers[:PROBE_ATOMS], "Rest": numbers[PROBE_ATOMS:]}
        write_index(folder / "index.ndx", groups)
        rough = {"coulombtype": "reaction-field", "continuation": "no"}
        warm = thermostat("v-rescale", tau_t="0.02 0.02", nsttcouple=1, gen_vel="yes", gen_seed=1)
        for stage in ({"integrator": "steep", "nsteps": 60}, {**warm, "nsteps": 150}):
            self._grompp(folder, {**rough, **stage}, "-n")
            gmx_mdrun(folder, "-c", "conf.gro", program=GMX)

    def relaxed(self, box):
        """The folder with the mixture's topology and its equilibrated state."""
        return self._once(box, lambda folder: self._relax(folder, box))

    def mixture(self, box="brick", **settings):
        """A run input for about 2,000 atoms of liquid."""
        relaxed = self.relaxed(box)
        files = [("-c", "conf.gro"), ("-t", "state.cpt"), ("-p", "topol.top")]
        if settings.get("continuation") == "no":
            del files[1]  # so that the rounded positions of the .gro need constraining
        words = [word for option, name in files for word in (option, relaxed / name)]

        def make(folder):
            shutil.copy(relaxed / "index.ndx", folder)
            self._grompp(folder, settings, *words, "-n")

        return self._once(repr((box, sorted(settings.items()))), make) / "topol.tpr"

    def edited(self, top=None, sites=None, box="brick", **settings):
        """A fresh start of the mixture under another topology, and with more index groups.

        `sites` counts the virtual sites that follow the atoms of each kind of molecule. The
        references of restraints lie about 0.1 nm from the atoms.
        """

        def make(folder):
            _, _, *lines, vectors = (self.relaxed(box) / "conf.gro").read_text().splitlines()
            source, atoms = iter(lines), []
            for kind, count in MIXTURE.items():
                for _ in range(count):
                    atoms += [(kind, name, next(source)[20:]) for name in SHAPES[kind]]
                    atoms += [(kind, "V", atoms[-1][2])] * (sites or {}).get(kind, 0)
            lines = [f"{1:5}{k:5}{a:>5}{n:5}{state}\n" for n, (k, a, state) in enumerate(atoms, 1)]
            (folder / "conf.gro").write_text(f"\n{len(lines)}\n{''.join(lines)}{vectors}\n")
            x = np.array([state.split()[:3] for _, _, state in atoms], float)
            x += np.random.RandomState(2).normal(0, 0.06, x.shape)
            write_gro(folder / "restraint.gro", [("R", at) for at in x], BOXES[box])
            groups = {}
            for n, (kind, name, _) in enumerate(atoms, 1):
                for group in ["System", "Probe" if kind == "PRB" else "Rest", kind]:
                    groups.setdefault(group, []).append(n)
                if name == "OW":
                    groups.setdefault("Oxygens", []).append(n)
            write_index(folder / "index.ndx", groups)
            (folder / "topol.top").write_text(top or topology(MIXTURE))
            self._grompp(folder, {"continuation": "no", **settings}, "-n", "-r", "restraint.gro")

        return self._once(repr((top, sites, box, sorted(settings.items()))), make) / "topol.tpr"

    def custom(self, top, atoms, box, **settings):
        """A run input for atoms as for write_gro. `box` is its vectors, or the edge of a cube."""

        def make(folder):
            (folder / "topol.top").write_text(top)
            write_gro(folder / "conf.gro", atoms, box * np.eye(3) if np.isscalar(box) else box)
            fixed = {"verlet_buffer_tolerance": -1, "rlist": 1.05, "rcoulomb": 1, "rvdw": 1}
            words = ["-r", "conf.gro"]
            if "index" in settings:
                write_index(folder / "index.ndx", {"System": range(1, len(atoms) + 1)})
                words.append("-n")
            self._grompp(folder, {**fixed, "constraints": "none", **settings}, *words)

        return self._once(repr((top, atoms, box, settings)), make) / "topol.tpr"

    @staticmethod
    def reference(tpr):
        """The folder with GROMACS's out.* for this input."""
        if not (tpr.parent / "out.gro").exists():
            gmx_mdrun(tpr.parent, "-s", tpr, "-deffnm", "out")
        return tpr.parent
