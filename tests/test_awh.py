"""AWH: against GROMACS, against potentials of mean force in closed form, and over restarts."""

import shutil

import biases as b
import numpy as np
import pytest
from agreement import assert_energies_agree
from biases import (
    LANGEVIN,
    angle,
    bias,
    dihedral,
    distance,
    lambda_states,
    read_events,
    read_results,
    spring_pmf,
    springs,
)
from files import read_edr, read_xvg, series
from methods import HEAT
from systems import FORCE_FIELD, GMX, MIXTURE, gmx, gmx_mdrun, topology
from test_refusals import assert_refused

UMBRELLA = {"awh_potential": "umbrella"}


def needs_recent_gromacs(inputs):
    if "target-metric-scaling" not in gmx(".", "dump", "-s", springs(inputs, bias(distance(1)))):
        pytest.skip("needs GROMACS 2024 or later")


def assert_results_agree(folder, reference, skip=()):
    """The springs are not chaotic, so rounding grows only to about 1e-4 in these runs. That can
    still put a value into the next bin, which changes the PMF and the visits at two points."""
    got, want = read_results(folder), read_results(reference)
    assert list(got) == list(want)
    for step in want:
        for ours, theirs, last in zip(got[step], want[step], want[max(want)], strict=True):
            for name, values in vars(theirs).items():
                errors = np.ravel(getattr(ours, name) - values)
                if name in ("pmf", "visits"):
                    errors = np.sort(np.abs(errors - np.median(errors)))[: -len(errors) // 4]
                limit = 2e-3 * max(np.abs(values).max(), np.abs(getattr(last, name)).max())
                assert name in skip or np.abs(errors).max() <= limit, (step, name)
    assert sorted(read_events(folder)) == sorted(read_events(reference))


def assert_energies_follow(folder, reference):
    """The error is that of the positions, 1e-5 nm, times forces of hundreds of kJ/mol/nm."""
    got, want = (series(f / "out.edr", "COM Pull En.") for f in (folder, reference))
    assert np.ptp(want) > 1 and got == pytest.approx(want, abs=0.03)


CUT_OFF = {"target": "cutoff", "target_cutoff": 3, "equilibrate_histogram": "yes"}
BOLTZMANN = {"target": "boltzmann", "target_beta_scaling": 0.4}
LOCAL = {"target": "local-boltzmann", "target_beta_scaling": 0.6, "growth": "linear"}
# The biases, more settings, the ranks, and the last event that must occur.
RUNS = {
    "targets": (
        [bias(distance(1), **CUT_OFF), bias(distance(2), **BOLTZMANN), bias(distance(3), **LOCAL)],
        {"nsteps": 900},
        1,
        "awh1: out of",
    ),
    "umbrellas": (
        [bias(distance(1)), bias(dihedral())],
        {"nsteps": 850, **UMBRELLA},
        4,
        "awh1: out of",
    ),
    "part of a period": ([bias(dihedral(start=60, end=-100), angle())], {"nsteps": 150}, 1, ""),
    "three dimensions": (
        [bias(distance(1), distance(2), angle()), bias(distance(3))],
        {"nsteps": 60, "awh_nstout": 60},
        1,
        "",
    ),
    "umbrella in three dimensions": (
        [bias(distance(1), distance(2), angle())],
        {"nsteps": 60, "awh_nstout": 60, **UMBRELLA},
        1,
        "",
    ),
}


@pytest.mark.parametrize("case", RUNS)
def test_a_run_follows_gromacs(sundog, inputs, case):
    """Sundog draws the umbrellas with the same random numbers."""
    biases, settings, ranks, event = RUNS[case]
    tpr = springs(inputs, *biases, **settings)
    folder, reference = sundog.mdrun(tpr, ranks=ranks).folder, inputs.reference(tpr)
    # From a few samples on a straight line, a determinant is what cancellation leaves.
    is_flat = any(len(dimensions) > 1 for dimensions, _ in biases)
    assert_results_agree(folder, reference, skip=["volume"] * is_flat)
    assert_energies_follow(folder, reference)
    assert event in "".join(read_events(folder))


@pytest.mark.parametrize("with_distance", [False, True])
def test_lambda_moves_as_in_gromacs(sundog, inputs, with_distance):
    """GROMACS 2022 takes another derivative for the friction."""
    dimensions = [distance(3, start=0.2, end=0.8)] * with_distance + [lambda_states()]
    tpr = springs(inputs, bias(*dimensions), nsteps=300, nstxout=14)
    folder = sundog.mdrun(tpr, "-dhdl", "dhdl.xvg", ranks=1 + with_distance).folder
    reference = sundog.new_folder()
    gmx_mdrun(reference, "-s", tpr, "-deffnm", "out", "-dhdl", "dhdl.xvg")
    is_recent = "target-metric-scaling" in gmx(folder, "dump", "-s", tpr)
    assert_results_agree(
        folder,
        reference,
        ["volume"] * (with_distance or not is_recent) + ["friction"] * (not is_recent),
    )
    (names, got), (want_names, want) = (read_xvg(f / "dhdl.xvg") for f in (folder, reference))
    assert names == want_names and got == pytest.approx(want, rel=2e-3, abs=0.01)
    assert len(set(got[:, 1])) > 3
    lambdas = [
        [
            line.split("=")[-1]
            for line in gmx(f, "dump", "-f", "out.trr").splitlines()
            if "lambda" in line
        ]
        for f in (folder, reference)
    ]
    assert np.array(lambdas[0], float) == pytest.approx(np.array(lambdas[1], float))


@pytest.mark.parametrize("ranks", [1, 4])
def test_the_states_of_a_solute_have_the_weights_of_gromacs(sundog, inputs, ranks):
    """With soft cores, a mesh, and the samples of free energy in the same frames. GROMACS has the
    wrong virial for perturbed pairs that cross the box."""
    old = "1 N  1 AMM N  1 -0.4"
    top = topology(MIXTURE).replace(old, f"{old} 14.007 C -0.43 14.007")
    assert old in FORCE_FIELD
    settings = b.awh_settings(bias(lambda_states(diffusion=0.1))) | HEAT
    settings |= {
        "tcoupl": "berendsen",
        "coul_lambdas": "0 0.001 0.003 0.003 0.002",
        "sc_alpha": 0.5,
    }
    settings |= {"vdw_lambdas": "0 0 0.02 0.05 0.03", "sc_coul": "yes", "DispCorr": "EnerPres"}
    settings |= {"awh_nstsample": 5, "awh_nsamples_update": 2, "awh_nstout": 10, "nstdhdl": 5}
    tpr = inputs.edited(top, **settings, separate_dhdl_file="no", nsteps=30)
    folder, reference = sundog.mdrun(tpr, ranks=ranks).folder, inputs.reference(tpr)
    ours, theirs = (read_results(f)[30][0] for f in (folder, reference))
    # GROMACS rounds the states' energies by 0.002 kJ/mol, which is a thousandth of a weight.
    assert np.ptp(theirs.weights) > 0.5 and ours.weights == pytest.approx(theirs.weights, rel=3e-3)
    assert ours.pmf == pytest.approx(theirs.pmf, abs=3e-3 * np.ptp(theirs.pmf))
    if "target-metric-scaling" in gmx(folder, "dump", "-s", tpr):
        assert ours.friction == pytest.approx(theirs.friction, rel=0.01)
    got, want = (read_edr(f / "out.edr")[1][-1] for f in (folder, reference))
    assert [number for number, _ in got.blocks] == [number for number, _ in want.blocks]
    assert_energies_agree(got.values, want.values, 1e-3, skip=("Vir", "Pres", "#Surf", "dV"))
    gmx(folder, "energy", "-f", "out.edr", "-s", tpr, "-odh")
    gmx(folder, "awh", "-f", "out.edr", "-s", tpr, "-more", "-kt", "-fric")
    table = read_xvg(folder / "awh_t0.06.xvg")[1].T
    assert table[1] == pytest.approx(ours.pmf, abs=1e-4)
    assert table[5] == pytest.approx(ours.target, abs=1e-4)
    assert read_xvg(folder / "friction_t0.06.xvg")[1].T[1] == pytest.approx(ours.friction[0], 1e-4)


def test_the_metric_scales_the_target(sundog, inputs):
    needs_recent_gromacs(inputs)
    scaled = {"target_metric_scaling": "yes", "target_metric_scaling_limit": 3}
    tpr = springs(inputs, bias(distance(1), **scaled, growth_factor=3), nsteps=780)
    folder = sundog.mdrun(tpr).folder
    assert_results_agree(folder, inputs.reference(tpr))
    assert np.ptp(read_results(folder)[780][0].target) > 0.5

    dimensions = distance(1), distance(2), angle()
    tpr = springs(inputs, bias(*dimensions, **scaled, growth="linear"), nsteps=300, awh_nstout=300)
    found = read_results(sundog.mdrun(tpr).folder)[300][0]
    tensors = found.friction[[[0, 1, 3], [1, 2, 4], [3, 4, 5]]].transpose(2, 0, 1)
    volumes = np.sqrt(np.abs(np.linalg.det(tensors)))
    is_known, is_large = found.volume > 0, volumes > 0.3 * volumes.max()
    assert (
        np.ptp(np.log(found.volume[is_large] / volumes[is_large])) < 1e-2
    )  # of floats that cancel
    samples = 150 * found.weights / len(volumes)
    factors = np.clip(found.volume / found.volume[is_known].mean(), 1 / np.clip(samples, 1, 3), 3)
    factors[~is_known] = 1
    assert found.target == pytest.approx(factors / factors.mean(), rel=1e-4)


def assert_same_but_for_a_constant(got, want, tolerance):
    assert np.ptp(want) > 3 * tolerance
    assert np.std(got - want) < tolerance


LONG = {**LANGEVIN, "nsteps": 100000, "awh_nstout": 100000, "nstenergy": 1000, "nstdhdl": 1000}
LONG |= {"awh_nstsample": 10, "nstcalcenergy": 10, "pull_nstxout": 0, "pull_nstfout": 0}


@pytest.mark.unsanitized
def test_the_pmfs_are_the_analytic_ones(sundog, inputs):
    """400 ps hold some hundred crossings, which leaves a standard deviation of about 0.1 kT."""
    plane = distance(2, diffusion=0.01), dihedral()
    tpr = springs(inputs, bias(distance(1, diffusion=0.01)), bias(*plane), **LONG)
    line, found = read_results(sundog.mdrun(tpr).folder)[100000]
    assert_same_but_for_a_constant(line.pmf, spring_pmf(line.coordinates[0]), 0.2)
    r, phi = found.coordinates
    along_phi = -np.log([np.exp(-found.pmf[phi == value]).sum() for value in np.unique(phi)])
    torsion = b.TORSION * np.cos(np.radians(2 * np.unique(phi) - 40)) / b.KT
    assert_same_but_for_a_constant(along_phi, torsion, 0.3)


@pytest.mark.unsanitized
def test_the_free_energies_of_the_states_are_the_analytic_ones(sundog, inputs):
    """Their standard deviation is about 0.01 kT. The second run keeps to an interval of the
    states, and starts outside it."""
    r = np.linspace(0.01, 1.5, 1000)
    exact = np.array([-np.log(np.exp(-spring_pmf(r, state)).sum()) for state in b.STATES])
    run = sundog.mdrun(
        springs(inputs, bias(lambda_states()), **LONG | {"nsteps": 30000, "awh_nstout": 30000})
    )
    assert_same_but_for_a_constant(read_results(run.folder)[30000][0].pmf, exact, 0.05)
    run = sundog.mdrun(springs(inputs, bias(lambda_states(start=2, end=3)), **LANGEVIN))
    assert set(read_xvg(run.folder / "out.xvg")[1][1:, 1]) == {2, 3}
    assert list(read_results(run.folder)[600][0].target > 0) == [0, 0, 1, 1, 0]


@pytest.mark.parametrize("potential", ["convolved", "umbrella"])
def test_the_energy_is_conserved_over_moves_and_updates(sundog, inputs, potential):
    """Its jumps are taken out, so only the error of the integration is left."""
    settings = {"dt": 0.0005, "nsteps": 2000, "awh_nstsample": 20, "awh_potential": potential}
    tpr = springs(inputs, bias(distance(1), dihedral()), **settings, awh_nstout=2000)
    folder = sundog.mdrun(tpr).folder
    exchanged = np.ptp(series(folder / "out.edr", "COM Pull En."))
    assert exchanged > 2 and np.ptp(series(folder / "out.edr", "Conserved En.")) < 0.02 * exchanged


RESUMED = [bias(distance(3, start=0.2, end=0.8), lambda_states()), bias(distance(1), **BOLTZMANN)]


@pytest.mark.parametrize("biases", [RESUMED, [bias(distance(1), **CUT_OFF), bias(dihedral())]])
def test_a_resumed_run_has_the_same_bits(sundog, inputs, biases):
    """It stops between samples, at one, at an update and at a search."""
    tpr = springs(inputs, *biases, **LANGEVIN)
    whole, folder = sundog.mdrun(tpr, "-reprod").folder, sundog.new_folder()
    for steps in (33, 41, 116, 110):
        assert (
            "not to the bit" not in sundog.resume(tpr, folder, "-reprod", "-nsteps", steps).stderr
        )
    sundog.resume(tpr, folder, "-reprod")
    for path in [whole / "out.edr", whole / "out.gro", *whole.glob("*.xvg")]:
        assert (folder / path.name).read_bytes() == path.read_bytes(), path.name
    assert read_events(folder) == read_events(whole)


@pytest.mark.parametrize(
    "biases", [RESUMED, [bias(distance(1, end=1.2)), bias(distance(2, end=1.2), growth="linear")]]
)
def test_one_run_goes_through_layouts_and_programs(sundog, inputs, biases):
    """GROMACS's checkpoints have points whose updates it has put off, in either stage. It takes
    the initial lambda state for the present one as it resumes, so it does that between samples."""
    tpr = springs(inputs, *biases, nsteps=300, awh_nstout=300)
    folder, words = sundog.new_folder(), ["-s", tpr, "-deffnm", "out", "-cpi", "-noappend"]
    gmx_mdrun(folder, *words, "-nsteps", 94, program=GMX)
    sundog.resume(tpr, folder, "-noappend", "-nsteps", 40, ranks=3)
    sundog.resume(tpr, folder, "-noappend", "-nsteps", 33)
    gmx_mdrun(folder, *words, "-nsteps", 60, program=GMX)
    sundog.resume(tpr, folder, "-noappend")
    whole = sundog.mdrun(tpr).folder
    shutil.copy(folder / "out.part0005.edr", folder / "out.edr")
    for ours, theirs in zip(*(read_results(f)[300] for f in (folder, whole)), strict=True):
        for name in ("bias", "weights", "target", "log_weight"):
            assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=0.01), name
        assert np.median(np.abs(ours.pmf - theirs.pmf)) < 0.01
    got, want = (series(f / "out.edr", "COM Pull En.")[-1] for f in (folder, whole))
    assert got == pytest.approx(want, abs=0.03)


@pytest.mark.host
def test_a_checkpoint_of_another_bias_is_refused(sundog, inputs):
    folder = sundog.mdrun(springs(inputs, bias(distance(1))), "-nsteps", 40).folder
    others = {
        "another grid": springs(inputs, bias(distance(1, end=0.9))),
        "other AWH grids": springs(inputs, bias(distance(1, start=0.36, end=0.71))),
        "another awh-nstsample, target": springs(
            inputs, bias(distance(1)), awh1_target="cutoff", awh1_target_cutoff=9
        ),
        "had 5 samples in each update": springs(inputs, bias(distance(1)), awh_nsamples_update=2),
    }
    for words, tpr in others.items():
        assert words in sundog.resume(tpr, folder, status=2).message


def user_rows(*axes):
    """The second dimension is cut off by a target of 0."""
    points = np.array(np.meshgrid(*axes, indexing="ij")).reshape(len(axes), -1)
    pmf = 30 * ((points - 0.5) ** 2).sum(axis=0) + points[0]
    return np.array([*points, pmf, (1 + points[0]) * (points[-1] < 0.67)]).T.round(4)


def table_text(rows, separator=" ", end="\n"):
    return "".join(separator.join(f"{value:g}" for value in row) + end for row in rows)


LINE = np.linspace(0.3, 0.8, 38)


def with_file(sundog, text, name="guess.xvg"):
    folder = sundog.new_folder()
    (folder / name).write_bytes(text.encode())
    return folder


def test_user_data_start_the_biases_as_in_gromacs(sundog, inputs):
    biases = bias(distance(1), user_data="yes"), bias(distance(2), distance(3), user_data="yes")
    tpr = springs(inputs, *biases, nsteps=100)
    folders = [with_file(sundog, table_text(user_rows(LINE)), "guess0.xvg") for _ in range(2)]
    for folder in folders:
        (folder / "guess.xvg").touch()  # GROMACS insists on it
        (folder / "guess1.xvg").write_text(table_text(user_rows(LINE[::2], LINE)))
    sundog.mdrun(tpr, "-awh", "guess.xvg", folder=folders[0], ranks=2)
    gmx_mdrun(folders[1], "-s", tpr, "-deffnm", "out", "-awh", "guess.xvg")
    assert_results_agree(*folders, skip=["volume"])
    assert_energies_follow(*folders)
    assert (read_results(folders[0])[100][1].target == 0).any()


@pytest.mark.host
def test_user_data_are_read_as_people_save_them(sundog, inputs):
    tpr, rows = springs(inputs, bias(distance(1), user_data="yes"), nsteps=0), user_rows(LINE)

    def first(text):
        run = sundog.mdrun(tpr, "-awh", "guess", folder=with_file(sundog, text))
        return run, read_results(run.folder)[0][0]

    run, plain = first(table_text(rows))
    texts = [
        "\ufeff" + table_text(rows, "\t", "\r\n") + "\r\n\r\n",
        "My guess\nr,PMF,target\n" + table_text(rows, ", ", ",\n") + ",,\n",
        "# reversed\n@ title 'x'\n" + table_text(rows[::-1], ";", " # row\n") + "&",
    ]
    for text in texts:
        assert list(first(text)[1].bias) == list(plain.bias)
    for unit in ([], ["-kt"]):
        gmx(run.folder, "awh", "-f", "out.edr", "-s", tpr, "-more", *unit)
        again, found = first((run.folder / "awh_t0.xvg").read_text())
        assert ("kJ/mol" in again.stderr) == (not unit)
    assert found.pmf == pytest.approx(plain.pmf, abs=1e-4)
    assert found.target == pytest.approx(plain.target, abs=1e-4)


BAD_DATA = {
    "has no rows": "# nothing\n",
    "line 2: '0,4'": "0.3 1 1\n0,4 1 1\n",
    "line 2: it has 2 numbers": "0.3 1 1\n0.8 1\n",
    "has 2 columns": "0.3 1\n0.8 1\n",
    "lines 1 and 3": "0.3 1 1\n0.8 1 1\n0.3 2 1\n",
    "no data near 0.35": table_text(user_rows(LINE[9:])),
    "within 700 kT": "0.3 900 1\n0.8 1 1\n",
    "is 0 in the whole interval": "0.3 1 0\n0.8 1 0\n",
}


@pytest.mark.host
def test_bad_user_data_are_named(sundog, inputs):
    tpr = springs(inputs, bias(distance(1), user_data="yes"), nsteps=0)
    assert_refused(sundog.call("mdrun", "-s", tpr), 2, "awhinit.xvg")
    for words, text in BAD_DATA.items():
        run = sundog.mdrun(tpr, "-awh", "guess.xvg", folder=with_file(sundog, text), status=2)
        assert words in run.message and "guess.xvg" in run.message


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_coordinate_that_leaves_the_range_stops_the_run(sundog, inputs, ranks):
    """A constant force pulls the second pair apart, far harder than the bias can hold it."""
    pulled = {"pull_ncoords": 3, "pull_coord3_type": "constant-force", "pull_coord3_k": -1500}
    biases = bias(distance(1)), bias(distance(2))
    tpr = springs(inputs, *biases, **pulled, pull_coord3_groups="7 8")
    run = sundog.mdrun(tpr, ranks=ranks, status=4)
    value = float(run.message.split("dimension 1 of AWH bias 2 has the value ")[1].split(",")[0])
    assert 0.7 + 10 * 0.35 / 15 < value < 1.05 and "0.35 to 0.7" in run.message
    step = int(run.message.split("step ")[1].split(":")[0])
    assert step - 10 <= max(read_results(run.folder)) < step


def test_a_start_without_a_target_stops_the_run(sundog, inputs):
    rows = user_rows(LINE)
    rows[:, -1] = rows[:, 0] < 0.38
    tpr = springs(inputs, bias(distance(1), user_data="yes"))
    run = sundog.mdrun(tpr, "-awh", "guess", folder=with_file(sundog, table_text(rows)), status=4)
    assert "step 0" in run.message and "target of 0" in run.message


@pytest.mark.host
def test_what_awh_cannot_do_is_refused(sundog, inputs):
    stiff = {"force_constant": 1e8}
    tpr = springs(inputs, bias(distance(1, **stiff), distance(2, **stiff)))
    assert_refused(sundog.call("mdrun", "-s", tpr), 3, "more than 1000000 points")
    tpr = springs(inputs, bias(lambda_states()), bias(lambda_states()))
    assert_refused(sundog.call("mdrun", "-s", tpr), 3, "lambda as more than one dimension")
    tpr = springs(inputs, bias(distance(1)))
    frames = tpr.parent / "conf.gro"
    assert_refused(sundog.call("mdrun", "-s", tpr, "-rerun", frames), 3, "-rerun with AWH")
