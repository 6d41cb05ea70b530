"""Simple fluids at any density, and their energies from all pairs in double precision."""

import itertools
from dataclasses import dataclass

import numpy as np
from files import nearest_image
from systems import SHAPES, topology

COULOMB_CONSTANT = 138.935457644

ONE_ATOM = """
[ defaults ]
1 2 no 1 1
[ atomtypes ]
A {mass} 0 A {sigma} {epsilon}
[ moleculetype ]
A 1
[ atoms ]
1 A 1 A A 1 0
[ system ]
Fluid
[ molecules ]
A {count}
"""


@dataclass(frozen=True)
class Fluid:
    """Of single atoms, or of the tests' rigid water if it has no mass. Its density as a liquid is
    in molecules/nm^3."""

    mass: float | None
    sigma: float
    epsilon: float
    dt: float
    cutoff: float
    liquid: float
    temperature: float = 300

    def input(self, inputs, side, share, seed, **settings):
        """`side` cubed molecules, at a share of the liquid's density, with default pair lists."""
        random = np.random.RandomState(seed)
        spacing = (share * self.liquid) ** (-1 / 3)
        sites = spacing * np.array(list(itertools.product(range(side), repeat=3)))
        sites += max(spacing - 1.1 * self.sigma, 0.01) * random.uniform(size=sites.shape)
        shape = SHAPES["ION" if self.mass else "SOL"].values()
        atoms = [("A", tuple(site + at)) for site in sites for at in shape]
        count = side**3
        top = ONE_ATOM.format(count=count, **vars(self)) if self.mass else topology({"SOL": count})
        mdp = {
            **{"dt": self.dt, "rcoulomb": self.cutoff, "rvdw": self.cutoff, "nstlist": 10},
            **{"coulombtype": "reaction-field", "verlet_buffer_tolerance": 0.005},
            **{"tcoupl": "v-rescale", "tc_grps": "System", "tau_t": 50 * self.dt},
            **{"ref_t": self.temperature, "gen_temp": self.temperature, "ld_seed": seed},
            **{"continuation": "no", "gen_vel": "yes", "gen_seed": seed},
            **{"nstxout": 0, "nstvout": 0, "nstfout": 0},
        }
        return inputs.custom(top, atoms, round(side * spacing, 3), **{**mdp, **settings})

    def energies(self, frame):
        """Lennard-Jones and Coulomb, as GROMACS defines them for a conducting reaction field."""
        size = 1 if self.mass else 3
        i, j = np.triu_indices(len(frame.x), 1)
        r = np.linalg.norm(nearest_image(frame.x[i] - frame.x[j], frame.box), axis=1)
        i, j, r = (values[r < self.cutoff] for values in (i, j, r))

        def lennard_jones(r):
            return 4 * self.epsilon * ((self.sigma / r) ** 12 - (self.sigma / r) ** 6)

        centres = r[(i % size == 0) & (j % size == 0)]
        q = np.resize([0] if self.mass else [-0.834, 0.417, 0.417], len(frame.x))
        field = (i // size != j // size) / r + (r**2 / self.cutoff**2 - 3) / (2 * self.cutoff)
        coulomb = np.sum(q[i] * q[j] * field) - 0.75 / self.cutoff * np.sum(q**2)
        return np.sum(
            lennard_jones(centres) - lennard_jones(self.cutoff)
        ), COULOMB_CONSTANT * coulomb


BEADS = Fluid(72, 0.47, 4.65, dt=0.02, cutoff=1.1, liquid=8.3)
FLUIDS = {
    "water": Fluid(None, 0.315, 0.64, dt=0.002, cutoff=0.8, liquid=30),
    "helium, hot": Fluid(4, 0.26, 0.085, dt=0.002, cutoff=0.7, liquid=40, temperature=1000),
    "argon": Fluid(39.948, 0.3405, 0.996, dt=0.005, cutoff=0.9, liquid=21, temperature=150),
    "beads": BEADS,
    "small beads, 30 fs": Fluid(54, 0.41, 3.9, dt=0.03, cutoff=1.1, liquid=11),
}
