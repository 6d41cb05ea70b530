"""Pulling in runs: against GROMACS, over restarts, and against statistical mechanics."""

import shutil

import numpy as np
import pytest
from agreement import assert_runs_agree, assert_runs_are_identical
from conftest import contents
from files import nearest_image, read_trr, read_xvg, series
from library import Simulation, follow, replies_to
from pulling import FIRST_WATER, corner_molecules, pulling
from systems import GMX, OFFBEAT, SHAPES, STOCHASTIC, barostat, gmx, gmx_mdrun, thermostat, topology
from validation.estimates import BOLTZMANN

FILES = ("out_pullx.xvg", "out_pullf.xvg")
PRINT_ALL = {"print_com": "yes", "print_ref_value": "yes", "print_components": "yes"}
AVERAGES = {"xout_average": "yes", "fout_average": "yes", "nstxout": 6, "nstfout": 11}
HERE = {"start": "yes", "k": 800}
POTENTIALS = [
    {"groups": "1 2", **HERE, "init": 0.1, "rate": -0.5},
    {
        "geometry": "direction",
        "groups": "3 1",
        "vec": "1 0 -2",
        "dim": "Y N Y",
        **HERE,
        "init": 0.1,
    },
    {"geometry": "direction-periodic", "groups": "0 4", "vec": "0 1 0", "dim": "N Y N"}
    | {"origin": "0.1 0.2 0.3", **HERE, "rate": 1},
    {"geometry": "angle", "groups": "1 3 2 4", **HERE, "init": 9, "k": 100},
    {"geometry": "angle-axis", "groups": "5 6", "vec": "1 1 0", **HERE, "rate": 30},
    {"geometry": "dihedral", "groups": "1 2 3 4 5 6", "k": 20, "init": 170, "rate": 400},
    {"type": "flat-bottom-high", "groups": "2 6", **HERE, "init": 0.05},
    {"type": "flat-bottom", "groups": "2 5", **HERE, "init": 0.3},
    {"geometry": "transformation", "expression": "x1*x4", **HERE, "init": 0.1},
]
HELD = {"type": "constraint", "start": "yes"}
CONSTRAINTS = [
    {"groups": "1 2", **HELD},
    {"geometry": "direction", "groups": "2 3", "vec": "0 1 0", **HELD, "rate": 0.3},
    {"groups": "4 5", **HERE, "init": 0.1},
    {"groups": "1 6", **HERE, "k": 0},
]


def following(molecules):
    return [{"atoms": atoms, "pbcatom": atoms[1] + 1} for atoms in molecules]


def assert_files_agree(folder, reference, force_noise=0.1):
    """Centres may be at other images, since the engines wrap atoms in other steps."""
    box = np.diag(read_trr(reference / "out.trr")[-1].box)
    for name, noise in zip(FILES, (2e-4, force_noise), strict=True):
        (legends, got), (want_legends, want) = (read_xvg(f / name) for f in (folder, reference))
        assert legends == want_legends and got.shape == want.shape
        for column, legend in enumerate(legends, 1):
            if " g " in legend and " d" not in legend:
                edge = box["XYZ".index(legend[-2])]
                got[:, column] -= edge * np.round((got - want)[:, column] / edge)
        assert got == pytest.approx(want, rel=1e-3, abs=noise)
        headers = (
            [n for n in (f / name).open() if "title" in n or "label" in n]
            for f in (folder, reference)
        )
        assert next(headers) == next(headers)


@pytest.mark.parametrize(
    ("options", "ranks"),
    [(PRINT_ALL, 1), (PRINT_ALL | AVERAGES | {"pbc_ref_prev_step_com": "yes"}, 4)],
    ids=["at once", "averages"],
)
def test_potentials_as_in_gromacs(sundog, inputs, options, ranks):
    groups = following(corner_molecules(inputs))
    groups[0]["weights"] = "1 2 3 0 1 1 0.5 1 1"
    tpr = inputs.mixture(**pulling(groups, *POTENTIALS, **options))
    folder = sundog.mdrun(tpr, ranks=ranks, env={"SUNDOG_TINY_BUFFERS": "1"}).folder
    assert_runs_agree(folder, inputs.reference(tpr))
    assert_files_agree(folder, inputs.reference(tpr))
    assert series(folder / "out.edr", "COM Pull En.").min() > 10


# A constraint's force is a distance times m / dt^2. Rounding the box and the atoms makes 2e-6 nm.
CONSTRAINT_NOISE = 11


@pytest.mark.parametrize(
    ("settings", "ranks"),
    [
        ({**thermostat("nose-hoover"), **barostat("parrinello-rahman")}, 1),
        ({"constraints": "all-bonds", "continuation": "no"}, 3),
    ],
    ids=["coupled", "all bonds"],
)
def test_constraints_as_in_gromacs(sundog, inputs, settings, ranks):
    """A start that is no continuation moves the groups to their references."""
    first = CONSTRAINTS[0] | {"init": 0.01 * ("continuation" in settings)}
    for sense in ("0 1 0", "0 -1 0"):
        others = [CONSTRAINTS[1] | {"vec": sense}, *CONSTRAINTS[2:]]
        pulled = pulling(corner_molecules(inputs), first, *others, print_ref_value="yes")
        tpr = inputs.mixture(**pulled, **settings)
        # Along a direction, GROMACS's virial has the wrong sign if the value is negative.
        if read_xvg(inputs.reference(tpr) / FILES[0])[1][0, 3] > 0:
            break
    folder = sundog.mdrun(tpr, ranks=ranks).folder
    assert_runs_agree(folder, inputs.reference(tpr), first_forces=3e-4)
    assert_files_agree(folder, inputs.reference(tpr), CONSTRAINT_NOISE)
    assert np.abs(read_xvg(folder / FILES[1])[1][:, 1:3]).max() > 10 * CONSTRAINT_NOISE


@pytest.mark.parametrize(
    "settings",
    [{}, {"constraints": "all-bonds"}, {"integrator": "sd", **thermostat("no")}],
    ids=["hydrogens", "all bonds", "sd"],
)
@pytest.mark.parametrize("count", [1, 2])
def test_a_constraint_on_parts_of_molecules_keeps_all_constraints(sundog, inputs, settings, count):
    """GROMACS moves the groups after the other constraints, and so breaks those."""
    probe, other, water, *_ = corner_molecules(inputs)
    groups = [water[1:2], probe[:2], other[7:8]][: count + 1]
    held = [{"groups": "1 2", **HELD, "init": 0.02}, {"groups": "3 2", **HELD}][:count]
    start = {"continuation": "no", "nstxout": 1, "lincs_order": 8, "lincs_iter": 2}
    tpr = inputs.mixture(
        **pulling(groups, *held, nstxout=1, print_ref_value="yes"), **start, **settings
    )
    folder = sundog.mdrun(tpr, ranks=count).folder
    rows = read_xvg(folder / FILES[0])[1]
    assert rows[:, 1::2] == pytest.approx(rows[:, 2::2], abs=1.1e-5)  # they have six digits
    for frame in read_trr(folder / "out.trr"):
        bonds = frame.x[[water[1], probe[0]]] - frame.x[[water[0], probe[1]]]
        lengths = np.linalg.norm(nearest_image(bonds, frame.box), axis=1)
        assert lengths == pytest.approx([0.09572, 0.109], abs=3e-6)


def test_the_force_constant_follows_lambda(sundog, inputs):
    states = {"restraint_lambdas": "0 0.3 1", "init_lambda_state": 1, "calc_lambda_neighbors": -1}
    pulled = pulling(
        corner_molecules(inputs)[:3],
        {"groups": "1 2", **HERE, "init": 0.2, "kB": 100},
        {"type": "constant-force", "groups": "1 3", "k": 0, "kB": 50},
    )
    tpr = inputs.mixture(**pulled, **states, free_energy="yes", nstdhdl=5)
    folder = sundog.mdrun(tpr, ranks=2).folder
    assert_files_agree(folder, inputs.reference(tpr))
    got, want = (read_xvg(f / "out.xvg")[1] for f in (folder, inputs.reference(tpr)))
    assert got == pytest.approx(want, abs=0.01) and np.abs(got[:, 1]).min() > 1


def resumable(inputs, **more):
    options = PRINT_ALL | AVERAGES | {"pbc_ref_prev_step_com": "yes"}
    groups = following(corner_molecules(inputs))
    return inputs.mixture(**pulling(groups, *CONSTRAINTS, POTENTIALS[5], **options), **more)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_run_resumes_to_the_bit(sundog, inputs, ranks):
    tpr, words = resumable(inputs, **STOCHASTIC, **OFFBEAT, nsteps=70), ["-reprod", "-nstlist", 20]
    whole, folder = sundog.mdrun(tpr, *words, ranks=ranks).folder, sundog.new_folder()
    for steps in (7, 33, 26):
        run = sundog.resume(tpr, folder, *words, "-nsteps", steps, ranks=ranks)
        assert "not to the bit" not in run.stderr
    sundog.resume(tpr, folder, *words, ranks=ranks)
    assert_runs_are_identical(folder, whole)
    assert all((folder / name).read_text() == (whole / name).read_text() for name in FILES)


@pytest.mark.parametrize("first", ["gromacs", "sundog", "other domains"])
def test_either_engine_resumes_from_the_other(sundog, inputs, first):
    """Both averages are half-way at the checkpoint. GROMACS appends only to files of other names
    than -deffnm gives."""
    tpr, folder = resumable(inputs), sundog.new_folder()
    words = ["-px", FILES[0], "-pf", FILES[1]]
    theirs = ["-s", tpr, "-deffnm", "out", *words]
    if first == "gromacs":
        gmx_mdrun(folder, *theirs, "-nsteps", 20, program=GMX)
    else:
        sundog.mdrun(tpr, "-nsteps", 20, folder=folder, ranks=2)
    if first == "sundog":
        gmx_mdrun(folder, *theirs, "-cpi", "out.cpt", program=GMX)
    else:
        sundog.resume(tpr, folder, ranks=3)
    assert_files_agree(folder, inputs.reference(tpr), CONSTRAINT_NOISE)


def test_other_columns_are_not_appended(sundog, inputs):
    groups = corner_molecules(inputs)[:2]
    first, second = (inputs.mixture(**pulling(groups, POTENTIALS[0], **o)) for o in ({}, PRINT_ALL))
    folder = sundog.mdrun(first, "-nsteps", 10).folder
    before = contents(folder)
    assert "other pull columns" in sundog.resume(second, folder, status=2).message
    assert contents(folder) == before
    sundog.resume(second, folder, "-noappend")
    assert read_xvg(folder / "out_pullx.part0002.xvg")[1].shape == (5, 12)


def test_the_names_of_the_files(sundog, inputs):
    def names(*words, **options):
        tpr = inputs.mixture(**pulling(corner_molecules(inputs)[:2], POTENTIALS[0], **options))
        run = sundog.call("mdrun", "-s", tpr, "-nb", sundog.device, "-nt", 1, "-nsteps", 0, *words)
        return sorted(path.name for path in run.folder.glob("*.xvg"))

    assert names() == ["pullf.xvg", "pullx.xvg"]
    assert names("-deffnm", "a", "-px", "x") == ["a.xvg", "x.xvg"]
    assert names("-deffnm", "a", nstfout=0) == ["a.xvg"]
    assert names("-px", "b", "-pf", "b") == []


def test_steps_that_are_repeated_leave_each_row_once(sundog, inputs):
    """A fast-shrinking box outruns the first pair lists."""
    crush = {"pcoupl": "berendsen", "nstpcouple": 1, "tau_p": 0.2, "compressibility": 1e-4}
    groups = following(corner_molecules(inputs)[:2])
    means = {"nstxout": 1, "nstfout": 7, "fout_average": "yes", "pbc_ref_prev_step_com": "yes"}
    pulled = pulling(groups, {"groups": "1 2", "k": 100}, **means)
    run = sundog.mdrun(inputs.mixture(**pulled, **crush, ref_p=8000), ranks=2)
    values, forces = (read_xvg(run.folder / name)[1] for name in FILES)
    assert run.summary["repeated_steps"] > 0
    assert values[:, 0] == pytest.approx(0.002 * np.arange(31))
    assert forces[1:, 1] == pytest.approx(-100 * values[1:29, 1].reshape(-1, 7).mean(1), rel=1e-5)


def atoms_at(inputs, x, groups, *coordinates, options=None, kind="NIL", **settings):
    """A few atoms at rest in a cube of 3 nm. NIL has a mass of 20, and no interactions."""
    pulled = pulling(groups, *coordinates, **options or {})
    plain = {"coulombtype": "reaction-field", "comm_mode": "none"}
    atoms = [("Z", at) for at in x]
    return inputs.custom(topology({kind: len(x)}), atoms, 3, **plain | pulled | settings)


PAIR = [(2.9, 1, 1), (3.4, 1, 1)], [[0], [1]]


def test_more_rows_than_wait_on_the_device(sundog, inputs):
    """Two atoms oscillate, with a period of 2 pi (10 / 250)^(1/2) ps and no pair search."""
    spring = {"groups": "1 2", "k": 250, "init": 0.49}
    tpr = atoms_at(
        inputs,
        *PAIR,
        spring,
        options={"nstxout": 1},
        nsteps=1500,
        nstlist=2000,
        nstxout=0,
        nstvout=0,
        nstfout=0,
        nstcalcenergy=0,
        nstenergy=0,
    )
    run = sundog.mdrun(tpr)
    time, distance = read_xvg(run.folder / FILES[0])[1].T
    assert run.summary["searches"] == 1 and time == pytest.approx(0.002 * np.arange(1501))
    assert distance == pytest.approx(0.49 + 0.01 * np.cos(5 * (time + 0.001)), abs=2e-5)


def test_an_expression_can_depend_on_time(sundog, inputs, tmp_path):
    """Only a newer grompp takes that, so it is put into the file."""
    moving = {"geometry": "transformation", "expression": "x1-2*7", "k": 0}
    data = atoms_at(inputs, *PAIR, {"groups": "1 2", "k": 0}, moving, tinit=3).read_bytes()
    (tmp_path / "in.tpr").write_bytes(data.replace(b"x1-2*7", b"x1-2*t"))
    time, _, value = read_xvg(sundog.mdrun(tmp_path / "in.tpr").folder / FILES[0])[1].T
    assert time[-1] == 3.06 and value == pytest.approx(0.5 - 2 * time)


def test_a_constraint_along_a_direction_has_the_virial_of_its_force(sundog, inputs):
    """It balances a constant force, so the two virials cancel, also at a negative value."""
    along = {"geometry": "direction", "groups": "1 2", "vec": "-1 0 0", "dim": "Y N N"}
    tpr = atoms_at(inputs, *PAIR, along | HELD, along | {"type": "constant-force", "k": 300})
    folder = sundog.mdrun(tpr).folder
    assert read_xvg(folder / FILES[1])[1][1:, 1:] == pytest.approx(
        np.tile([300, -300], (6, 1)), abs=1
    )
    assert series(folder / "out.edr", "Vir-XX")[1:] == pytest.approx(0, abs=0.25)


def test_a_minimisation_follows_the_potential(sundog, inputs):
    spring = {"groups": "1 2", "k": 5000, "init": 0.8}
    tpr = atoms_at(inputs, *PAIR, spring, integrator="steep", nsteps=200, emtol=1)
    folder = sundog.mdrun(tpr).folder
    energies = series(folder / "out.edr", "COM Pull En.")
    assert energies[0] == pytest.approx(225, rel=1e-5) and energies[-1] < 1e-3
    assert not list(folder.glob("*.xvg"))


def test_a_rerun_writes_the_rows_of_its_frames(sundog, inputs):
    groups = following(corner_molecules(inputs))
    tpr = inputs.mixture(**pulling(groups, *POTENTIALS, pbc_ref_prev_step_com="yes"), nstxout=10)
    folder = sundog.mdrun(tpr).folder
    again = sundog.mdrun(tpr, "-rerun", folder / "out.trr", ranks=2).folder
    for name in FILES:
        got, want = (read_xvg(f / name)[1] for f in (again, folder))
        assert got == pytest.approx(want[::2], rel=1e-4, abs=1e-3)


def test_set_positions_do_not_follow_from_the_previous_centre(sundog, inputs):
    x = [(1, 1, 1), (1.4, 1, 1), (1.2, 1.5, 1)]
    groups, spring = following([[0, 1]]) + [[2]], {"groups": "1 2", "k": 8}
    tpr = atoms_at(inputs, x, groups, spring, options={"pbc_ref_prev_step_com": "yes"})
    a = Simulation(sundog, "a", tpr)
    a.write_state("far", 3 * np.eye(3), np.array(x) + [1.5, 0, 0], np.zeros((3, 3)))
    script = [a.create(), a.do("enqueue", 2), a.at("set", "far"), a.at("evaluate", "f")]
    assert replies_to(follow(sundog, [*script, a.do("destroy")]), "evaluate")
    assert a.forces("f") == pytest.approx(np.outer([2, 2, -4], [0, 1, 0]), abs=1e-5)


APART = {"type": "constant-force", "groups": "1 2", "k": -2000}
FAULTS = {
    "pull groups 1 and 2, of coordinate 1, are 1.4": (*PAIR, APART),
    "pull group 3 has grown to half the box, so it has no centre: atom 2 ": (
        [*PAIR[0], (0.1, 1, 1)],
        [[0], [1], {"atoms": [0, 1], "pbcatom": 1}, [2]],
        APART | {"geometry": "direction-periodic", "vec": "1 0 0", "dim": "Y N N"},
        {"groups": "3 4", "k": 0},
    ),
    "the reference of pull coordinate 1 is -0.00": (
        *PAIR,
        {"groups": "1 2", "k": 1, "init": 0.101, "rate": -1},
    ),
    "the cylinder of pull coordinate 1 holds no atom of group 1": (
        *PAIR,
        {"geometry": "cylinder", "groups": "1 2", "vec": "0 0 1", "k": 0},
        APART,
    ),
    "the expression of pull coordinate 2, or its derivative, is not finite": (
        *PAIR,
        APART,
        {"geometry": "transformation", "expression": "sqrt(0.7-x1)", "k": 0},
    ),
    "pull group 1, in the cylinder of coordinate 1, has grown to half the box": (
        [(1, 1, 0.5), (1, 1, 1.1), (1, 1, 1.3)],
        [{"atoms": [0, 1], "pbcatom": 1}, [2]],
        APART | {"geometry": "cylinder", "vec": "0 0 1"},
    ),
    "of coordinate 1, are 1.6": (*PAIR, {"groups": "1 2", "type": "constraint", "init": 1.6}),
    "the constraint of pull coordinate": (
        *PAIR,
        {"groups": "1 2", **HELD},
        {"geometry": "direction", "groups": "1 2", "vec": "1 0 0", **HELD, "rate": 0.1},
    ),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_run_that_cannot_go_on_says_why(sundog, inputs, message):
    tpr = atoms_at(inputs, *FAULTS[message], options={"cylinder_r": 0.9, "nstxout": 1}, nsteps=200)
    run = sundog.mdrun(tpr, ranks=2, status=4)
    assert message in run.message, run.stderr
    step = int(run.message.split("step ")[1].split(":")[0])
    assert len(read_xvg(run.folder / FILES[0])[1]) == step


def two_waters(inputs, groups, *coordinates, **settings):
    shape = np.array(list(SHAPES["SOL"].values()))
    atoms = [("W", at) for at in (*shape + 1, *shape[:, [1, 2, 0]] + [1.3, 1.25, 1.2])]
    start = {"continuation": "no", "gen_vel": "yes", "gen_seed": 3, "coulombtype": "reaction-field"}
    pulled = pulling(groups, *coordinates, nstxout=1, print_ref_value="yes")
    return inputs.custom(topology({"SOL": 2}), atoms, 3, **start | pulled | settings)


def test_constraints_that_are_coupled_through_rigid_molecules(sundog, inputs):
    held = [{"groups": groups, **HELD} for groups in ("1 3", "2 4")]
    tpr = two_waters(inputs, [[1], [2], [4], [5]], *held, nsteps=1000, nstcalcenergy=10)
    folder = sundog.mdrun(tpr).folder
    rows = read_xvg(folder / FILES[0])[1]
    assert rows[:, 1::2] == pytest.approx(rows[:, 2::2], abs=3e-6)
    total, kinetic = (series(folder / "out.edr", name) for name in ("Total Energy", "Kinetic En."))
    assert np.ptp(total) < 0.02 * np.ptp(kinetic)


def test_a_constraint_that_contradicts_a_bond_ends_the_run(sundog, inputs):
    tpr = two_waters(inputs, [[0], [1]], {"groups": "1 2", "type": "constraint", "init": 0.12})
    assert "pull coordinate 1 cannot be met" in sundog.mdrun(tpr, status=4).message


def test_cosine_weights_end_a_run_whose_box_slants(sundog, inputs):
    shear = barostat(
        "berendsen", pcoupltype="anisotropic", ref_p="0 0 0 900 0 0", compressibility="1e-4 " * 6
    )
    x, groups = [*PAIR[0], (1, 1, 1)], [{"atoms": [0, 1], "pbcatom": -1}, [2]]
    tpr = atoms_at(inputs, x, groups, {"groups": "1 2", "dim": "Y N N"}, **shear)
    assert "slanted along the axis of pull group 1" in sundog.mdrun(tpr, status=4).message


def test_a_force_on_a_whole_liquid_drives_a_flow(sundog, inputs):
    water = {"atoms": range(FIRST_WATER, FIRST_WATER + 1560), "pbcatom": FIRST_WATER + 1}
    push = {"geometry": "direction-periodic", "groups": "0 1", "vec": "1 0 0", "dim": "Y N N"}
    pulled = pulling([water], push | APART | {"groups": "0 1"}, pbc_ref_prev_step_com="yes")
    tpr = inputs.mixture(**pulled, comm_mode="none")
    run = sundog.mdrun(tpr, ranks=2)
    assert run.stderr.count("pull group 1 fills the box from the start") == 1
    got, want = (read_trr(f / "out.trr")[0].f for f in (run.folder, inputs.reference(tpr)))
    assert got.sum(axis=0) == pytest.approx(want.sum(axis=0), abs=1) and got[:, 0].sum() > 1990


@pytest.mark.host
@pytest.mark.parametrize(
    ("name", "coordinate", "settings"),
    [
        ("a pull constraint in a minimisation", HELD, {"integrator": "steep"}),
        ("an external pull potential", {"type": "external-potential"}, {}),
    ],
)
def test_what_is_refused(sundog, inputs, tmp_path, name, coordinate, settings):
    """grompp checks that a provider exists, so an umbrella is changed in its file."""
    if settings:
        tpr = atoms_at(inputs, *PAIR, {"groups": "1 2"} | coordinate, **settings)
    else:
        data = atoms_at(inputs, *PAIR, {"type": "flat-bottom", "groups": "1 2"}).read_bytes()
        umbrella = np.array([3, 0, 2, 1, 2], ">i4").tobytes()
        external = np.array([5, 0, 0, 0, 2, 1, 2], ">i4").tobytes()
        assert data.count(umbrella) == 1
        tpr = tmp_path / "in.tpr"
        tpr.write_bytes(data.replace(umbrella, external))
    run = sundog.mdrun(tpr, status=3)
    assert name in run.message and not list(run.folder.iterdir())


WARM = {"integrator": "sd", "tc_grps": "System", "ref_t": 300, "tau_t": 0.2, "dt": 0.005}
QUIET = {"nstxout": 0, "nstvout": 0, "nstfout": 0, "nstenergy": 0, "nstcalcenergy": 1000}
KT = BOLTZMANN * 300


@pytest.mark.unsanitized
def test_the_mean_force_of_a_constraint_is_the_entropys(sundog, inputs):
    """Two free atoms at a distance r have the free energy -2 k T ln r. The mean of 1 ns has an
    error of 1.7%, from the noise and from the kinetic energy's fluctuations."""
    x = [(2.95, 1, 1), (3.05, 1, 1)]
    means = {"nstxout": 0, "nstfout": 200000, "fout_average": "yes"}
    tpr = atoms_at(
        inputs, x, PAIR[1], {"groups": "1 2", **HELD}, options=means, **WARM, **QUIET, nsteps=200000
    )
    force = read_xvg(sundog.mdrun(tpr).folder / "out.xvg")[1][-1, 1]
    assert force == pytest.approx(-2 * KT / 0.1, rel=0.07)


@pytest.mark.unsanitized
def test_gmx_wham_finds_a_known_potential_of_mean_force(sundog, inputs, tmp_path):
    """Two atoms have a soft bond, and the free energy 50 (r - 0.5)^2 - 2 k T ln r. Each window
    has about 3,000 independent samples, which leaves errors of 0.12 kJ/mol."""
    pair = (
        "[ moleculetype ]\nTWO 1\n[ atoms ]\n1 Z 1 T A 1\n2 Z 1 T B 1\n[ bonds ]\n1 2 1 0.5 100\n"
    )
    atoms, references = [("Z", at) for at in PAIR[0]], np.linspace(0.3, 0.9, 5)
    for k, reference in enumerate(references):
        pulled = pulling(PAIR[1], {"groups": "1 2", "k": 300, "init": reference})
        settings = (
            WARM
            | QUIET
            | pulled
            | {"dt": 0.02, "nsteps": 50000, "ld_seed": k, "coulombtype": "reaction-field"}
        )
        tpr = inputs.custom(topology({"TWO": 1}, pair), atoms, 3, comm_mode="none", **settings)
        folder = sundog.mdrun(tpr).folder
        for source in (tpr, *(folder / name for name in FILES)):
            with (tmp_path / f"{source.stem}.dat").open("a") as names:
                print(shutil.copy(source, tmp_path / f"{k}{source.name}").name, file=names)
    for option, name in (("-ix", "out_pullx"), ("-if", "out_pullf")):
        limits = ["-b", 5, "-min", 0.3, "-max", 0.85, "-bins", 11, "-temp", 300]
        gmx(tmp_path, "wham", "-it", "topol.dat", option, f"{name}.dat", *limits)
        r, found = read_xvg(tmp_path / "profile.xvg")[1].T
        want = 50 * (r - 0.5) ** 2 - 2 * KT * np.log(r)
        assert np.ptp(want) > 4
        assert found - found.mean() == pytest.approx(want - want.mean(), abs=0.5)
