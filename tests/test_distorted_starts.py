"""Minimisation and dynamics from structures that are far from sound."""

import itertools
import re

import numpy as np
import pytest
from bad_starts import FLAWS, BadStart, Network
from files import nearest_image, read_edr, read_trr, series
from systems import GMX, SHAPES, SPRING, gmx, gmx_mdrun, thermostat, topology

TRIANGLE = """
[ moleculetype ]
TRI 2
[ atoms ]
1 C 1 TRI A 1  0.3
2 O 1 TRI B 1 -0.7
3 H 1 TRI C 1  0.4
[ constraints ]
1 2 1 0.14
2 3 1 0.10
1 3 1 0.20
"""


def descent_of_triangles(inputs, second, third, top=TRIANGLE, **more):
    corners = np.array([[0, 0, 0], [*second, 0], [*third, 0]])
    atoms = [("T", tuple(x + at)) for at in ([1, 1, 1], [1.1, 1.1, 1.35]) for x in corners]
    descent = {"integrator": "steep", "nsteps": 50, "continuation": "no", "coulombtype": "Cut-off"}
    return inputs.custom(topology({"TRI": 2}, top), atoms, 3.0, **{**descent, **more})


def sides_of_triangles(folder):
    x = read_trr(folder / "out.trr")[-1].x.reshape(2, 3, 3)
    return np.linalg.norm(x - np.roll(x, -1, axis=1), axis=2)


def test_descent_of_triangles_ends_where_that_of_gromacs_does(sundog, inputs):
    tpr = descent_of_triangles(inputs, (0.142, 0), (0.187, 0.088))
    folders = (sundog.mdrun(tpr).folder, sundog.new_folder())
    gmx_mdrun(folders[1], "-s", tpr, "-deffnm", "out", program=GMX)  # gmx_d 2022 gets NaN here
    # The limits allow for LINCS of order 4, and for rounding over some 20 steps.
    assert np.abs(sides_of_triangles(folders[0]) - [0.14, 0.10, 0.20]).max() < 1e-4
    got, want = (series(f / "out.edr", "Potential") for f in folders)
    assert got[-1] == pytest.approx(want[-1], rel=1e-3)


@pytest.mark.parametrize("continuation", ["no", "yes"])
@pytest.mark.parametrize(
    "corners",
    [
        [(0, -0.15), (-0.05, 0.09)],
        [(-0.01, -0.04), (0.13, 0.19)],
        [(0.1, 0), (0.2, 0)],
        [(0, 0), (0, 0)],
    ],
    ids=["twisted", "folded", "on a line", "on a spot"],
)
def test_a_start_that_lincs_cannot_constrain_is_repaired(sundog, inputs, corners, continuation):
    """GROMACS leaves a side of the first 70% short."""
    run = sundog.mdrun(descent_of_triangles(inputs, *corners, continuation=continuation))
    assert np.abs(sides_of_triangles(run.folder) - [0.14, 0.10, 0.20]).max() < 1e-3
    assert "WARNING" not in run.stderr


def test_constraints_that_no_shape_meets_are_an_error(sundog, inputs):
    impossible = TRIANGLE.replace("1 3 1 0.20", "1 3 1 0.30")
    run = sundog.mdrun(descent_of_triangles(inputs, (0.14, 0), (0.2, 0.08), impossible), status=4)
    assert re.search(r"constraint between atoms \d and \d \(. of TRI 1, . of TRI 1\)", run.message)
    assert not (run.folder / "out.gro").exists()


def final_positions(run):
    return read_trr(run.folder / "out.trr")[-1].x


KINDS = [*itertools.product(FLAWS, ["SOL", "FOUR"], ["h-bonds", "all-bonds"])]
LATER = pytest.mark.unsanitized


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=LATER) for n in (1, 2, 3))])
@pytest.mark.parametrize(("flaw", "water", "constraints"), KINDS)
def test_a_bad_start_converges_and_then_runs(sundog, inputs, flaw, water, constraints, seed):
    """GROMACS stalls on some of those with displaced atoms."""
    start, ranks = BadStart(flaw, water, constraints, seed), 1 + (seed == 1)
    run = sundog.mdrun(start.descent(inputs), ranks=ranks)
    assert "converged to Fmax < 1000" in run.stderr
    assert start.worst_constraint(final_positions(run)) < 0.005
    warm = thermostat(
        "v-rescale", tc_grps="System", ref_t=300, tau_t=0.1, gen_vel="yes", gen_seed=1
    )
    dynamics = sundog.mdrun(
        start.input(inputs, final_positions(run), nsteps=100, **warm), ranks=ranks
    )
    assert series(dynamics.folder / "out.edr", "Temperature").max() < 2000


@pytest.mark.parametrize("steps", [1, 2, 5, 9])
@pytest.mark.parametrize("constraints", ["h-bonds", "all-bonds"])
def test_a_minimisation_cut_short_meets_its_constraints(sundog, inputs, constraints, steps):
    start = BadStart("displaced atoms", "SOL", constraints, 0)
    run = sundog.mdrun(start.descent(inputs, nsteps=steps, emstep=0.04))
    assert start.worst_constraint(final_positions(run)) < 0.005
    assert run.summary["steps"] == steps + 1


def test_forces_whose_squares_are_beyond_a_float_are_minimised(sundog, inputs):
    atoms = [("X", (1, 1, 1)), ("X", (1, 1, 1.003))]
    run = sundog.mdrun(inputs.custom(topology({"ION": 2}), atoms, 3, integrator="steep", nsteps=99))
    assert np.linalg.norm(np.diff(final_positions(run), axis=0)) > 0.4


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("axes", ["N N Y", "Y Y N"])
def test_molecules_frozen_along_some_axes_are_minimised(sundog, inputs, axes, ranks):
    frozen = {"freezegrps": "System", "freezedim": axes}
    start = BadStart("overlapping faces", "SOL", "all-bonds", 0)
    x = final_positions(sundog.mdrun(start.descent(inputs)))
    descent = {"integrator": "steep", "nsteps": 60, "emtol": 1, **frozen}
    before, after = (
        sundog.mdrun(start.input(inputs, x, **{**descent, "nsteps": steps}), ranks=ranks)
        for steps in (0, 60)
    )
    moves = final_positions(after) - final_positions(before)
    moves -= start.edge * np.round(moves / start.edge)
    assert np.abs(moves[:, [axis == "Y" for axis in axes.split()]]).max() < 1e-4
    assert start.worst_constraint(final_positions(after)) < 0.005
    potential = series(after.folder / "out.edr", "Potential")
    assert len(potential) > 20 and potential[-1] < potential[0] - 10


def frozen_drift(run, box, atoms, axes):
    """The farthest that those atoms have moved along their frozen axes since the first frame."""
    frames = read_trr(run.folder / "out.trr")
    moves = nearest_image(frames[-1].x[atoms] - frames[0].x[atoms], box)
    return np.abs(moves[:, [axis == "Y" for axis in axes.split()]]).max()


@pytest.mark.parametrize(("seed", "ranks"), [(0, 1), (1, 1), (2, 2)])
@pytest.mark.parametrize("axes", ["Y Y N", "Y N Y", "N N Y"])
def test_a_partly_frozen_chain_does_not_hold_back_its_waters(sundog, inputs, axes, seed, ranks):
    chain = Network.helix(seed)
    tpr = chain.descent(inputs, freezegrps="NET", freezedim=axes, nstxout=1)
    run = sundog.mdrun(tpr, ranks=ranks)
    assert "converged to Fmax < 500" in run.stderr
    assert np.abs(chain.errors(final_positions(run))).max() < 0.005
    assert frozen_drift(run, chain.box, slice(chain.size), axes) < 1e-6


def rounding_error(water, edge):
    """The most that a fit by least squares can leave in one bond."""
    sides = nearest_image(water.round(3) - water.round(3)[[1, 2, 0]], edge * np.eye(3))
    return np.linalg.norm(np.linalg.norm(sides, axis=1) - [0.09572, 0.15139, 0.09572]) / 0.09572


@pytest.mark.parametrize("ranks", [1, 2])
def test_waters_that_their_frozen_axes_keep_distorted_are_minimised(sundog, inputs, ranks):
    """A continuation keeps the rounding of a .gro, which one free axis cannot undo."""
    start = BadStart("overlapping faces", "SOL", "h-bonds", 0)
    x = final_positions(sundog.mdrun(start.descent(inputs)))
    # Rounding can distort a water by 1.5%, and from 1% on that is rightly an error.
    for water in x[100:-2].reshape(-1, 3, 3):
        shifts = np.outer(range(100), [1.3e-4, 2.9e-4, 4.7e-4]) % 1e-3
        water += next(s for s in shifts if rounding_error(water + s, start.edge) < 0.009)
    frozen = {"freezegrps": "SOL", "freezedim": "Y Y N", "continuation": "yes", "nstxout": 1}
    tpr = start.input(inputs, x, integrator="steep", nsteps=60, emtol=1, **frozen)
    run = sundog.mdrun(tpr, ranks=ranks)
    assert start.worst_constraint(final_positions(run)) <= start.worst_constraint(x.round(3))
    assert frozen_drift(run, start.edge * np.eye(3), slice(100, -2), "Y Y N") < 1e-6
    potential = series(run.folder / "out.edr", "Potential")
    assert len(potential) > 20 and potential[-1] < potential[0] - 10


@pytest.mark.parametrize(
    ("strain", "ranks"),
    [(-0.03, 1), (-0.007, 1), (0.009, 1), (0.015, 1), (0.06, 1), (-0.007, 2), (0.015, 4)],
)
def test_a_periodic_sheet_that_its_box_strains_is_minimised(sundog, inputs, strain, ranks):
    """A compressed sheet can buckle. The bonds of a stretched one share the strain."""
    sheet = Network.sheet(strain)
    run = sundog.mdrun(sheet.descent(inputs), ranks=ranks)
    assert "converged to Fmax < 500" in run.stderr
    errors = sheet.errors(final_positions(run))
    assert np.abs(errors - max(strain, 0)).max() < 0.005
    if strain > 0:
        told = re.search(r"worst constraint ends (\S+)%", (run.folder / "out.log").read_text())
        assert float(told[1]) == pytest.approx(100 * errors.max(), abs=0.002)  # as it is printed


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("strain", [-0.02, 0.015, 0.04])
def test_a_strained_periodic_sheet_has_the_dynamics_of_gromacs(sundog, inputs, strain, ranks):
    tpr = Network.sheet(strain).input(inputs, dt=0.001)
    folders = (sundog.mdrun(tpr, ranks=ranks).folder, inputs.reference(tpr))
    # The limits allow for rounding over 30 steps.
    got, want = (series(f / "out.edr", "Constr. rmsd") for f in folders)
    assert got == pytest.approx(want, rel=1e-3)
    got, want = (read_trr(f / "out.trr")[-1].x for f in folders)
    assert np.abs(nearest_image(got - want, Network.sheet(strain).box)).max() < 1e-4


@pytest.mark.parametrize("axes", ["N N Y", "Y Y Y"])
def test_a_compressed_sheet_does_not_buckle_along_a_frozen_axis(sundog, inputs, axes):
    sheet = Network.sheet(-0.03)
    run = sundog.mdrun(sheet.descent(inputs, freezegrps="NET", freezedim=axes))
    assert "converged to Fmax < 500" in run.stderr
    # The one constraining at the start moves it by less than its own roughness.
    assert np.abs(final_positions(run) - sheet.x)[: sheet.size, 2].max() < 0.002


def test_constraints_that_disagree_a_little_are_an_error(sundog, inputs):
    """The long side is 0.009 nm too long for the others. They share that by their inverse reduced
    masses, so the bond of O and H gets 46%."""
    top = TRIANGLE.replace("1 3 1 0.20", "1 3 1 0.249")
    run = sundog.mdrun(descent_of_triangles(inputs, (0.14, 0), (0.2, 0.08), top), status=4)
    found = re.search(r"they are (\S+) nm apart, and should be 0\.1 nm", run.message)
    assert float(found[1]) == pytest.approx(0.1 + 0.46 * 0.009, abs=3e-4)


@pytest.mark.parametrize("integrator", ["md", "steep"])
def test_a_sheet_that_is_far_too_small_for_its_box_is_an_error(sundog, inputs, integrator):
    run = sundog.mdrun(Network.sheet(0.25).input(inputs, integrator=integrator), status=4)
    assert re.search(r"they are 0\.17\d* nm apart, and should be 0\.14 nm", run.message)


def probe_with_atoms_on_one_spot(inputs, moved, onto, **settings):
    x = np.array([*SHAPES["PRB"].values()]) + 1.5
    x[moved] = x[onto]
    return inputs.custom(topology({"PRB": 1}), [("A", tuple(at)) for at in x], 3, **settings)


ON_ONE_SPOT = pytest.mark.parametrize(
    ("moved", "onto"), [(0, 1), (8, 7), (2, 3)], ids=["bond", "last bond", "ends of an angle"]
)


@ON_ONE_SPOT
@pytest.mark.parametrize(("constraints", "ranks"), [("none", 1), ("none", 2), ("h-bonds", 1)])
def test_minimisation_parts_bonded_atoms_on_one_spot(
    sundog, inputs, moved, onto, constraints, ranks
):
    descent = {"integrator": "steep", "nsteps": 2000, "emtol": 100, "constraints": constraints}
    run = sundog.mdrun(probe_with_atoms_on_one_spot(inputs, moved, onto, **descent), ranks=ranks)
    assert "converged to Fmax < 100" in run.stderr
    x = final_positions(run)
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(x, 2)) > 0.09


@ON_ONE_SPOT
@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(
    "settings",
    [{}, {"integrator": "steep", "freezegrps": "System", "freezedim": "Y Y Y"}],
    ids=["dynamics", "frozen"],
)
def test_bonded_atoms_that_stay_on_one_spot_are_named(sundog, inputs, moved, onto, settings, ranks):
    tpr = probe_with_atoms_on_one_spot(inputs, moved, onto, **settings)
    first, second = sorted([moved + 1, onto + 1])
    message = sundog.mdrun(tpr, ranks=ranks, status=4).message
    assert re.search(rf"atoms {first} and {second} \([^)]*\) lie on one spot", message)


def test_a_spring_of_no_length_may_start_at_rest(sundog, inputs):
    top = topology({"SPR": 1}, SPRING.format(length=0))
    sundog.mdrun(inputs.custom(top, [("A", (1, 1, 1)), ("B", (1, 1, 1))], 3))


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("constraints", ["h-bonds", "all-bonds"])
def test_frozen_molecules_are_constrained_once_as_in_gromacs(sundog, inputs, constraints, ranks):
    """They start 10% too large."""
    atoms = [
        (name, tuple(1.1 * np.array(x) + place))
        for place, kind in [(0.5, "PRB"), (1.2, "SOL"), (2, "ION")]
        for name, x in SHAPES[kind].items()
    ]
    top = topology({"PRB": 1, "SOL": 1, "ION": 1})
    frozen = {"freezegrps": "ONE TWO SOL", "freezedim": "Y " * 9, "comm_mode": "none"}
    exact = {"constraints": constraints, "continuation": "no", "lincs_order": 12, "lincs_iter": 3}
    tpr = inputs.custom(top, atoms, 3, **frozen, **exact)
    first, last = read_trr(sundog.mdrun(tpr, ranks=ranks).folder / "out.trr")
    folder = sundog.new_folder()
    gmx_mdrun(folder, "-s", tpr, "-deffnm", "out", program=GMX)
    assert first.x == pytest.approx(read_trr(folder / "out.trr")[0].x, abs=1e-5)
    assert np.linalg.norm(first.x[0] - first.x[1]) == pytest.approx(0.109, abs=1e-5)
    assert last.x[:-1] == pytest.approx(first.x[:-1], abs=1e-6)


@pytest.mark.parametrize("continuation", ["no", "yes"])
@pytest.mark.parametrize("lengths", ["0.14 0.10 0.20", "0.02 0.02 0.20"])
def test_frozen_molecules_run_however_distorted(sundog, inputs, lengths, continuation):
    top = TRIANGLE[: TRIANGLE.index("1 2 1")] + "1 2 1 {}\n2 3 1 {}\n1 3 1 {}\n".format(
        *lengths.split()
    )
    atoms = [("A", x) for x in [(1, 1, 1), (1.3, 1, 1), (1, 1.3, 1), (2, 2, 2)]]
    atoms += [(name, tuple(1.6 * np.array(x) + 0.4)) for name, x in SHAPES["AMM"].items()]
    frozen = {"freezegrps": "TRI AMM", "freezedim": "Y Y Y Y Y Y", "comm_mode": "none"}
    settings = {**frozen, "continuation": continuation, "constraints": "h-bonds"}
    run = sundog.mdrun(
        inputs.custom(topology({"TRI": 1, "ION": 1, "AMM": 1}, top), atoms, 3, **settings)
    )
    first, last = read_trr(run.folder / "out.trr")
    assert np.delete(last.x - first.x, 3, axis=0) == pytest.approx(0, abs=1e-6)
    assert "WARNING" not in run.stderr


def test_a_minimisation_that_maxh_stops_writes_its_structure(sundog, inputs):
    start, folder = BadStart("random placement", "SOL", "h-bonds", 0), sundog.new_folder()
    (folder / "out.gro").write_text("another run's")
    run = sundog.mdrun(start.descent(inputs, emtol=1e-3), "-maxh", 1e-7, folder=folder)
    assert run.summary["stopped_by"] == "maxh"
    lines = (folder / "out.gro").read_text().splitlines()[2:-1]
    assert start.worst_constraint(np.array([line[20:44].split() for line in lines], float)) < 0.02
    assert read_edr(folder / "out.edr")[1]


@pytest.mark.host
def test_dynamics_that_maxh_stops_leaves_no_other_runs_structure(sundog, inputs):
    folder = sundog.new_folder()
    (folder / "out.gro").write_text("another run's")
    sundog.mdrun(inputs.mixture(), "-nsteps", -1, "-maxh", 1e-7, folder=folder)
    assert not (folder / "out.gro").exists()
    assert (folder / "#out.gro.1#").read_text() == "another run's"


@pytest.mark.host
def test_the_energies_of_a_minimisation_have_no_time_step(sundog, inputs):
    folder = sundog.mdrun(descent_of_triangles(inputs, (0.14, 0), (0.2, 0.08), dt=0.02)).folder
    assert set(re.findall(r"delta_t: +(\S+)", gmx(folder, "dump", "-e", "out.edr"))) == {
        "0.00000e+00"
    }


def test_a_minimisation_that_is_a_continuation_starts_as_given(sundog, inputs):
    """As in GROMACS, its first move meets the constraints."""
    shape = np.array(list(SHAPES["SOL"].values()))
    x = np.vstack([1 + 1.04 * shape, 1.3 + shape]).round(3)
    descent = {"integrator": "steep", "nsteps": 10, "nstxout": 1, "coulombtype": "Cut-off"}
    tpr = inputs.custom(topology({"SOL": 2}), [("W", tuple(at)) for at in x], 3, **descent)
    folder = sundog.mdrun(tpr).folder
    got, want = (series(f / "out.edr", "Potential")[0] for f in (folder, inputs.reference(tpr)))
    last = read_trr(folder / "out.trr")[-1].x
    assert got == pytest.approx(want, abs=1e-3)
    assert np.linalg.norm(last[1] - last[0]) == pytest.approx(0.09572, rel=1e-3)
