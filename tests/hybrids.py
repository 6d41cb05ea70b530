"""Small systems in which everything that can depend on lambda does."""

import numpy as np
from systems import FORCE_FIELD, MIXTURE, topology

# Its types make pairs that vanish, appear, stay hard, and never have Lennard-Jones.
CHAIN = """
[ defaults ]
1 2 yes 0.5 0.8
[ atomtypes ]
C 12 0 A 0.26 0.4
N 14 0 A 0.23 0.7
D  1 0 A 0    0
[ moleculetype ]
HYB 3
[ atoms ]
1 C 1 HYB A 1  0.4 12 N -0.3 14
2 C 1 HYB B 1 -0.3 12 D  0.1  5
3 D 1 HYB C 1  0.0  4 N  0.5 14
4 N 1 HYB D 1 -0.2 14
5 D 1 HYB E 1  0.3  2 D -0.1  2
[ bonds ]
1 2 1 0.15 900 0.17 1500
2 3 2 0.16 9000 0.14 20000
3 4 6 0.13 700 0.18 300
1 2 5
3 4 5
4 5 1 0.15 800
1 3 10 0.05 0.10 0.15 200 0.08 0.14 0.21 90
2 4 10 0.35 0.40 0.50 300 0.30 0.45 0.60 500
3 5 10 0.05 0.10 0.60 100 0.02 0.15 0.70 250
[ pairs ]
1 4 1
2 5 1
[ angles ]
1 2 3 1 100 30 120 50
2 3 4 2 110 40 95 20
3 4 5 5 105 25 0.22 300 125 45 0.28 500
[ dihedrals ]
1 2 3 4 9 20 3 2 70 1 2
2 3 4 5 3 1 2 -3 1 0.5 -1 3 -1 2 0 1 2
1 3 2 5 2 10 4 40 9
[ dihedral_restraints ]
1 2 4 5 1 -60 10 5 -30 25 8
[ position_restraints ]
1 1 100 50 0 20 200 70
[ moleculetype ]
ION 0
[ atoms ]
1 N 1 ION I 1 -0.6
[ system ]
Chain
[ molecules ]
HYB 1
ION 3
[ intermolecular_interactions ]
[ bonds ]
4 6 6 0.3 0 0.4 60
"""
# They lie across the box's faces. Some of the ions are inside the soft cores.
CHAIN_POSITIONS = np.array(
    [
        [-0.12, -0.03, 0.02],
        [0.03, 0.01, -0.02],
        [0.08, 0.16, 0.01],
        [0.23, 0.17, 0.07],
        [0.27, 0.29, -0.03],
        [0.02, -0.17, -0.18],
        [0.36, 0.47, -0.05],
        [-0.05, 0.26, 0.11],
    ]
)

COMPONENTS = ["coul", "vdw", "bonded", "restraint", "mass"]
SLOPES = ["dVcoul/dl", "dVvdw/dl", "dVbonded/dl", "dVrestraint/dl", "dEkin/dl"]


def states(vectors, state=0):
    """Settings for these lambda states, each with a value for all COMPONENTS."""
    columns = zip(COMPONENTS, np.transpose(vectors), strict=True)
    return {
        "free_energy": "yes",
        "init_lambda_state": state,
        "calc_lambda_neighbors": -1,
        **{f"{name}_lambdas": " ".join(map(str, values)) for name, values in columns},
    }


def perturbed_mixture():
    """Each ammonium loses its charge, and the probes change atoms, a bond and constraints."""
    changes = {
        "1 N  1 AMM N  1 -0.4": "14.007 C -1.4 12.011",
        "1 H  1 ONE H1 1  0.06": "1.008 HW 0.16 2.016",
        "2 C  1 ONE C1 1 -0.18": "12.011 N -0.28 14.007",
        "1 2 1 0.109 280000": "0.112 280000",
        "2 5 1 0.153 220000": "0.151 260000",
    }
    edited = FORCE_FIELD
    for line, b_state in changes.items():
        assert edited.count(f"\n{line}\n") == 1
        edited = edited.replace(f"\n{line}\n", f"\n{line} {b_state}\n")
    return topology(MIXTURE).replace(FORCE_FIELD, edited)
