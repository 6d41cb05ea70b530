"""Small systems under AWH, and the results that their energy files hold.

The molecule is a chain of four atoms in a vacuum, and beside it are three pairs on springs. Nothing
else interacts, so each coordinate has a potential of mean force in closed form.
"""

import re
from dataclasses import dataclass

import numpy as np
from files import read_edr
from methods import BY_AWH, numbered

TEMPERATURE = 300
KT = 0.00831446261815324 * TEMPERATURE
LENGTH = 0.5  # nm, of the springs at rest
SPRING, SPRING_B, LENGTH_B = 400, 1600, 0.55  # kJ/mol/nm^2; only the last pair has a B state
TORSION = 4  # kJ/mol, of 1 + cos(2 phi - 40 degrees)

# Each atom is a residue, and so an index group, of its own.
TOPOLOGY = f"""
[ defaults ]
1 2 no 1 1
[ atomtypes ]
A 6 0 A 0 0
[ moleculetype ]
CHN 3
[ atoms ]
1 A 1 C1 C1 1 0
2 A 2 C2 C2 1 0
3 A 3 C3 C3 1 0
4 A 4 C4 C4 1 0
[ bonds ]
1 2 1 0.2 5000
2 3 1 0.2 5000
3 4 1 0.2 5000
[ angles ]
1 2 3 1 90 200
2 3 4 1 90 200
[ dihedrals ]
1 2 3 4 1 40 {TORSION} 2
[ moleculetype ]
SPR 1
[ atoms ]
1 A 1 A1 A1 1 0
2 A 2 B1 B1 1 0
3 A 3 A2 A2 1 0
4 A 4 B2 B2 1 0
5 A 5 A3 A3 1 0
6 A 6 B3 B3 1 0
[ bonds ]
1 2 6 {LENGTH} {SPRING}
3 4 6 {LENGTH} {SPRING}
5 6 6 {LENGTH} {SPRING} {LENGTH_B} {SPRING_B}
[ system ]
Springs
[ molecules ]
CHN 1
SPR 1
"""
# They start at rest, and under strain. The chain and a pair lie across faces of the box, and the
# other pairs across its middle.
ATOMS = [
    ("C1", (0.1, 0.1, 1.0)),
    ("C2", (-0.1, 0.1, 1.0)),
    ("C3", (-0.1, -0.1, 1.0)),
    ("C4", (-0.25, -0.12, 1.15)),
    ("A1", (2.2, 1.0, 3.0)),
    ("B1", (2.81, 1.0, 3.0)),
    ("A2", (1.0, 2.3, 2.4)),
    ("B2", (1.0, 2.58, 2.68)),
    ("A3", (4.8, 4.0, 4.0)),
    ("B3", (5.39, 4.1, 4.0)),
]
BOX = 5


LANGEVIN = {"integrator": "sd", "tcoupl": "no", "tau_t": 0.1}


def spring_pmf(r, state=0):
    """In kT. `state` is a lambda."""
    k = SPRING + state * (SPRING_B - SPRING)
    length = LENGTH + state * (LENGTH_B - LENGTH)
    return k * (r - length) ** 2 / 2 / KT - 2 * np.log(r)


def distance(pair, **more):
    coordinate = {"groups": f"{3 + 2 * pair} {4 + 2 * pair}"}
    return coordinate, {"start": 0.35, "end": 0.7, "force_constant": 4000, "diffusion": 0.02} | more


def dihedral(**more):
    coordinate = {"geometry": "dihedral", "groups": "1 2 2 3 3 4"}
    return coordinate, {"start": -180, "end": 180, "force_constant": 70, "diffusion": 2} | more


def angle(**more):
    coordinate = {"geometry": "angle", "groups": "2 1 2 3"}
    return coordinate, {"start": 70, "end": 115, "force_constant": 600, "diffusion": 0.1} | more


STATES = np.array([0, 0.1, 0.3, 0.6, 1])


def lambda_states(**more):
    interval = {"start": 0, "end": len(STATES) - 1}
    return None, {"coord_provider": "fep-lambda", **interval, "diffusion": 0.3} | more


def bias(*dimensions, **settings):
    return dimensions, {"error_init": 4, "equilibrate_histogram": "no"} | settings


def awh_settings(*biases):
    """For the pull code, AWH and free energy."""
    coordinates, settings = [], {"awh": "yes", "awh_nbias": len(biases), "awh_seed": 7}
    for number, (dimensions, own) in enumerate(biases, 1):
        listed = []
        for coordinate, dimension in dimensions:
            coordinates += [BY_AWH | coordinate] if coordinate else []
            listed.append(dimension | ({"coord_index": len(coordinates)} if coordinate else {}))
        named = own | {"ndim": len(listed)} | numbered("dim", *listed)
        settings |= {f"awh{number}_{key}": value for key, value in named.items()}
    if coordinates:
        settings |= {"pull": "yes", "pull_ngroups": len(ATOMS), "pull_ncoords": len(coordinates)}
        settings |= numbered("pull_group", *({"name": name} for name, _ in ATOMS))
        settings |= numbered("pull_coord", *coordinates)
    if len(coordinates) < sum(len(dimensions) for dimensions, _ in biases):
        settings |= {"free_energy": "yes", "init_lambda_state": 1, "calc_lambda_neighbors": -1}
        settings |= {"bonded_lambdas": " ".join(map(str, STATES)), "awh_potential": "umbrella"}
    return settings


def springs(inputs, *biases, **settings):
    """A thermostat too slow to matter gives AWH its temperature."""
    usual = {
        **{"dt": 0.004, "nsteps": 600, "coulombtype": "cut-off", "comm_mode": "none"},
        **{"nstlist": 50, "rlist": 1.6},
        **{"tcoupl": "berendsen", "tc_grps": "System", "ref_t": TEMPERATURE, "tau_t": 1e6},
        **{"nstxout": 0, "nstvout": 0, "nstfout": 0, "nstcalcenergy": 2, "nstenergy": 10},
        **{"nstdhdl": 10, "awh_nstsample": 2, "awh_nsamples_update": 5, "awh_nstout": 10},
    }
    settings = usual | awh_settings(*biases) | settings
    return inputs.custom(TOPOLOGY, ATOMS, BOX, **settings)


@dataclass
class Result:
    """Of one bias in one frame. Energies are in kT."""

    error: float
    log_weight: float
    coordinates: np.ndarray
    pmf: np.ndarray
    bias: np.ndarray
    visits: np.ndarray
    weights: np.ndarray
    target: np.ndarray
    volume: np.ndarray
    friction: np.ndarray


def read_results(folder):
    """For each step that has them, a Result for each bias."""
    frames = {}
    for frame in read_edr(folder / "out.edr")[1]:
        for lists in (lists for number, lists in frame.blocks if number == 7):
            while lists:
                (count, error, log_weight), dimensions = lists[0], 1
                while 7 + dimensions * (dimensions + 3) // 2 < count:
                    dimensions += 1
                own, lists = np.array(lists[1 : int(count)]), lists[int(count) :]
                coordinates, plain, friction = np.split(own, [dimensions, dimensions + 6])
                result = Result(error, log_weight, coordinates, *plain, friction)
                frames.setdefault(frame.step, []).append(result)
    return frames


def read_events(folder):
    """The lines about coverings and stages."""
    return re.findall(r"^awh\d+: (?:cover|equil|out of).*", (folder / "out.log").read_text(), re.M)
