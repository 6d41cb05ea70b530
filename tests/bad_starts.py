"""Seeded structures of the kinds that people bring to a minimisation."""

import itertools

import numpy as np
from files import nearest_image
from systems import SHAPES, topology

FOUR_SITE_WATER = """
[ moleculetype ]
FOUR 2
[ atoms ]
1 OW 1 SOL OW  1  0
2 HW 1 SOL HW1 1  0.52
3 HW 1 SOL HW2 1  0.52
4 V  1 SOL MW  1 -1.04
[ settles ]
1 1 0.09572 0.15139
[ virtual_sites3 ]
4 1 2 3 1 0.128 0.128
[ exclusions ]
1 2 3 4
2 1 3 4
3 1 2 4
4 1 2 3
"""
GEOMETRY = {**SHAPES, "FOUR": {**SHAPES["SOL"], "MW": (0, 0.015, 0)}}
FLAWS = ("random placement", "overlapping faces", "displaced atoms")

# The atoms of each constraint within its molecule, and its length.
WATER = [(0, 1, 0.09572), (0, 2, 0.09572), (1, 2, 0.15139)]
TO_HYDROGEN = {
    "PRB": [*((1, h, 0.109) for h in (0, 2, 3)), (4, 5, 0.109), (4, 6, 0.109), (7, 8, 0.095)],
    "AMM": [(0, h, 0.104) for h in range(1, 5)],
    "SOL": WATER,
    "FOUR": WATER,
}
HEAVY = {"PRB": [(1, 4, 0.153), (4, 7, 0.141)]}


class BadStart:
    """About 700 atoms. All but the randomly placed start from a lattice at a liquid's density."""

    def __init__(self, flaw, water, constraints, seed):
        random = np.random.RandomState([seed, FLAWS.index(flaw), len(water), len(constraints)])
        self.constraints, self.edge = constraints, 2.1
        self.molecules = {"PRB": 10, "AMM": 2, water: 202, "ION": 2}
        lattice = np.array(list(itertools.product(range(6), repeat=3))) * self.edge / 6
        is_random = flaw == "random placement"
        sites = iter(
            random.uniform(0, self.edge, (216, 3))
            if is_random
            else lattice[random.permutation(216)]
        )
        x = []
        for name, count in self.molecules.items():
            for site in itertools.islice(sites, count):
                turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
                x += [*(site + np.array([*GEOMETRY[name].values()]) @ (turn * np.linalg.det(turn)))]
        self.x = np.array(x)
        if flaw == "overlapping faces":
            self.x += random.normal(0, 0.002, self.x.shape)
            self.edge -= round(random.uniform(0.2, 0.33), 3)
        if flaw == "displaced atoms":
            chosen = [*random.choice(100, 4, replace=False), *random.choice(len(x), 4)]
            self.x[chosen] += random.normal(0, 0.15, (8, 3))

    def input(self, inputs, x=None, **settings):
        atoms = [("A", tuple(at)) for at in (self.x if x is None else x)]
        common = {"rcoulomb": 0.75, "rvdw": 0.75, "rlist": 0.8, "continuation": "no"}
        quiet = {"nstxout": 0, "nstvout": 0, "nstfout": 0, "fourierspacing": 0.15}
        settings = {**common, **quiet, "constraints": self.constraints, **settings}
        return inputs.custom(
            topology(self.molecules, FOUR_SITE_WATER), atoms, self.edge, **settings
        )

    def descent(self, inputs, **settings):
        limits = {"emtol": 1000, "nsteps": 3000, "nstlist": 1}
        return self.input(inputs, integrator="steep", **{**limits, **settings})

    def worst_constraint(self, x):
        """The largest relative error."""
        rows, first = [], 0
        for name, count in self.molecules.items():
            heavy = HEAVY.get(name, []) if self.constraints == "all-bonds" else []
            for _ in range(count):
                rows += [(first + i, first + j, d) for i, j, d in TO_HYDROGEN.get(name, []) + heavy]
                first += len(GEOMETRY[name])
        i, j, lengths = map(np.array, zip(*rows, strict=True))
        bonds = nearest_image(x[i] - x[j], self.edge * np.eye(3))
        return np.abs(np.linalg.norm(bonds, axis=1) / lengths - 1).max()


class Network:
    """One molecule of carbons with all its bonds constrained, and waters that clash with it."""

    LENGTH = 0.14

    def __init__(self, x, bonds, angle, box, waters, seed, **settings):
        random = np.random.RandomState(seed)
        self.size, self.bonds, self.box, self.settings = len(x), np.array(bonds), box, settings
        turns = [np.linalg.qr(random.normal(size=(3, 3)))[0] for _ in waters]
        shape = np.array([*SHAPES["SOL"].values()])
        self.x = np.vstack([x, *(at + shape @ t for at, t in zip(waters, turns, strict=True))])
        partners = [[i + j - k for i, j in bonds if k in (i, j)] for k in range(len(x))]
        lines = [
            "[ moleculetype ]\nNET 3\n[ atoms ]",
            *(f"{n} C 1 NET C {n} 0" for n in range(1, len(x) + 1)),
            "[ bonds ]",
            *(f"{i + 1} {j + 1} 1 {self.LENGTH} 400000" for i, j in bonds),
            "[ angles ]",
            *(
                f"{i + 1} {k + 1} {j + 1} 1 {angle} 500"
                for k, near in enumerate(partners)
                for i, j in itertools.combinations(near, 2)
            ),
        ]
        self.top = topology({"NET": 1, "SOL": len(waters)}, "\n".join(lines))

    @classmethod
    def sheet(cls, strain):
        """Periodic graphene in a box that is larger by `strain` than its bonds want."""
        nx, ny, bond = 10, 6, cls.LENGTH * (1 + strain)
        box = np.diag([nx * bond * 3**0.5, ny * bond * 3, 2.4]).round(5)
        cell = np.array([[0, 0, 0], [1 / 2, 1 / 6, 0], [1 / 2, 1 / 2, 0], [0, 2 / 3, 0]])
        corners = itertools.product(range(nx), range(ny), [0.5])
        x = np.vstack([cell + corner for corner in corners]) / [nx, ny, 1] @ box
        i, j = np.triu_indices(len(x), 1)
        near = np.linalg.norm(nearest_image(x[i] - x[j], box), axis=1) < 1.1 * bond
        x += np.random.RandomState(0).normal(0, 0.001, x.shape)
        waters = np.array([*itertools.product(range(6), range(6), [0.41, 0.61])]) / [6, 6, 1] @ box
        bonds = [*zip(i[near], j[near], strict=True)]
        return cls(x, bonds, 120, box, waters, 0, periodic_molecules="yes")

    @classmethod
    def helix(cls, seed):
        """A chain of 60 that winds about x, so that some bonds lie almost across y or z."""
        random = np.random.RandomState(seed)
        turn = np.cumsum(random.uniform(0.35, 0.5, 60))
        links = np.array([np.full(60, 0.28), np.cos(turn), np.sin(turn)]).T
        links[:, 0] += 0.4 * (-1) ** np.arange(60)
        x = np.cumsum(cls.LENGTH * links / np.linalg.norm(links, axis=1)[:, None], axis=0)
        x += 1.5 - x.mean(axis=0)
        outward = (x[3::6] - 1.5) * [0, 1, 1]
        waters = x[3::6] + 0.12 * outward / np.linalg.norm(outward, axis=1)[:, None]
        return cls(x, [(n, n + 1) for n in range(59)], 130, 3 * np.eye(3), waters, seed)

    def input(self, inputs, **settings):
        common = {"constraints": "all-bonds", "continuation": "no", "coulombtype": "reaction-field"}
        radii = {"rcoulomb": 0.7, "rvdw": 0.7, "rlist": 0.8}
        atoms = [("A", tuple(at)) for at in self.x]
        settings = {**common, **radii, **self.settings, **settings}
        return inputs.custom(self.top, atoms, self.box, **settings)

    def descent(self, inputs, **settings):
        limits = {"emtol": 500, "nsteps": 300, "nstlist": 1}
        return self.input(inputs, integrator="steep", **{**limits, **settings})

    def errors(self, x):
        """The relative error of each bond."""
        i, j = self.bonds.T
        return np.linalg.norm(nearest_image(x[i] - x[j], self.box), axis=1) / self.LENGTH - 1
