"""Alchemical free energies: against finite differences, against GROMACS, and over restarts."""

import shutil

import numpy as np
import pytest
from agreement import assert_energies_agree, assert_forces_agree, assert_runs_are_identical
from files import nearest_image, read_edr, read_trr, read_xvg, rms
from hybrids import CHAIN, CHAIN_POSITIONS, SLOPES, perturbed_mixture, states
from systems import GMX, OFFBEAT, barostat, gmx, gmx_mdrun, thermostat
from test_derivatives import (
    BOX,
    DIAGONAL,
    FIELD,
    MESH,
    MODIFIERS,
    System,
    assert_agree,
    strained,
    virial_from,
)
from test_refusals import assert_refused

BEUTLER = {"sc_alpha": 0.5, "sc_sigma": 0.28, "sc_coul": "yes", "sc_power": 1}
GAPSYS = {"sc_function": "gapsys", "sc_gapsys_scale_linpoint_lj": 1.3}
PAIRS = {
    "Beutler, PME": BEUTLER | MESH | {"DispCorr": "AllEnerPres"},
    "Beutler squared, field": BEUTLER | FIELD | {"sc_power": 2} | MODIFIERS["force switch"],
    "Gapsys, PME": GAPSYS | MESH | MODIFIERS["potential switch"] | {"pme_order": 5},
    "Gapsys, field": GAPSYS | FIELD,
    "linear": MESH,
}
HERE = np.array([0.3, 0.55, 0.4, 0.7, 0.2])
STEP = 0.01
EVERY_STEP = {"nstdhdl": 1, "nstcalcenergy": 1}


def chain(sundog, inputs, vectors, state, **settings):
    return System(sundog, inputs, CHAIN, CHAIN_POSITIONS, **states(vectors, state), **settings)


def foreign_columns(folder):
    names, rows = read_xvg(folder / "out.xvg")
    return rows[:, [k for k, name in enumerate(names) if " to " in name]]


@pytest.mark.unsanitized
@pytest.mark.parametrize("pairs", PAIRS)
def test_finite_differences_give_the_forces_the_virial_and_the_slopes(sundog, inputs, pairs):
    """The reference of the restraint is where its atom starts, so the atoms are moved first."""
    around = [HERE + sign * STEP * axis for axis in np.eye(5)[:4] for sign in (1, -1)]
    vectors = [HERE, *around, np.ones(5)]
    scaled = barostat("berendsen", refcoord_scaling="all")
    system = chain(sundog, inputs, vectors, 0, **PAIRS[pairs], **scaled)
    x = CHAIN_POSITIONS + [0.05, -0.04, 0]
    result = system.run(x)
    system.check_forces(x, result.f)
    strains = system.rerun(strained(x))
    # A position restraint adds only to the diagonal.
    restrained = virial_from(strains, "Position Rest.") * ~DIAGONAL
    assert_agree(result.virial, virial_from(strains) - restrained)

    state = [(x, BOX)]
    energies = [
        chain(sundog, inputs, vectors, k, **PAIRS[pairs], **scaled).rerun(state)[0]["Potential"]
        for k in range(1, 9)
    ]
    slopes = (np.array(energies[::2]) - energies[1::2]) / (2 * STEP)
    assert [result.energies[name] for name in SLOPES[:4]] == pytest.approx(slopes, 2e-3, 0.02)
    assert np.abs(slopes).min() > 0.2


@pytest.mark.unsanitized
def test_each_of_a_hundred_foreign_energies_is_that_of_its_state(sundog, inputs):
    vectors = np.random.RandomState(1).uniform(size=(100, 5)).round(3)
    vectors[[1, 99]] = [[0] * 5, [1] * 5]
    settings = PAIRS["Beutler, PME"] | {"nstdhdl": 5}
    run = sundog.mdrun(chain(sundog, inputs, vectors, 40, **settings).tpr)
    found = foreign_columns(run.folder)[0]
    assert len(found) == 100 and found[40] == pytest.approx(0, abs=1e-5)
    own = read_edr(run.folder / "out.edr")[1][0].values["Potential"]
    for state in (0, 1, 63, 64, 65, 98, 99):
        folder = sundog.new_folder()
        shutil.copy(run.folder / "out.trr", folder / "in.trr")
        tpr = chain(sundog, inputs, vectors, state, **settings).tpr
        sundog.mdrun(tpr, "-rerun", "in.trr", folder=folder)
        there = read_edr(folder / "out.edr")[1][0].values
        # The atoms start at rest, so their masses add only what the first half step gives them.
        kinetic = read_edr(run.folder / "out.edr")[1][0].values["dEkin/dl"]
        potential = found[state] - kinetic * (vectors[state, 4] - vectors[40, 4])
        assert potential == pytest.approx(there["Potential"] - own, rel=1e-5, abs=2e-3)
        assert foreign_columns(folder)[0, 40] == pytest.approx(-potential, rel=1e-5, abs=2e-3)


def test_a_minimisation_has_the_slopes_of_dynamics(sundog, inputs):
    """That of GROMACS 2026 leaves out the pairs with a soft core."""
    settings = {**PAIRS["Beutler, PME"], "vectors": [np.zeros(5), HERE], "state": 1}
    tprs = (chain(sundog, inputs, **settings, integrator=name).tpr for name in ("steep", "md"))
    got, want = (read_edr(sundog.mdrun(tpr).folder / "out.edr")[1][0].values for tpr in tprs)
    assert [got[name] for name in SLOPES[:4]] == pytest.approx([want[n] for n in SLOPES[:4]], 1e-5)


def test_energy_groups_are_those_of_gromacs(sundog, inputs):
    whole, split = (
        chain(sundog, inputs, [HERE, np.ones(5)], 0, **PAIRS["Beutler, PME"], energygrps=groups).tpr
        for groups in ("", "HYB ION")
    )
    folders = sundog.mdrun(split).folder, inputs.reference(split), inputs.reference(whole)
    got, want, total = (read_edr(folder / "out.edr")[1][0].values for folder in folders)
    for prefix, name in (("Coul-SR:", "Coulomb (SR)"), ("LJ-SR:", "LJ (SR)"), ("LJ-14:", "LJ-14")):
        parts = [value for term, value in got.items() if term.startswith(prefix)]
        assert sum(parts) == pytest.approx(total[name], 1e-4, 1e-3)
    if want["Potential"] != pytest.approx(total["Potential"], 1e-4):
        pytest.skip("with energy groups, this GROMACS changes the energy of perturbed atoms")
    of_groups = {name: value for name, value in want.items() if ":" in name}
    assert len(of_groups) == 12 and abs(want["LJ-SR:HYB-ION"]) > 0.1
    assert {name: got[name] for name in of_groups} == pytest.approx(of_groups, 1e-4, 1e-3)


# The states share their masses, which GROMACS 2022 leaves out of foreign energies.
VECTORS = [[0, 0, 0, 0, 0.2], HERE, [0.6, 0.8, 0.5, 1, 0.2], [1, 1, 1, 1, 0.2]]
HELD = thermostat("berendsen", ref_t="300 300")
WINDOW = states(VECTORS, 1) | HELD | {"nstdhdl": 5}
TRANSITION = {"free_energy": "yes", "init_lambda": 0.2, "delta_lambda": 0.01, **HELD, **EVERY_STEP}
METHODS = {
    "window": WINDOW | BEUTLER | {"DispCorr": "EnerPres", "dhdl_print_energy": "potential"},
    "all bonds": WINDOW | {"constraints": "all-bonds"},
    "transition": TRANSITION | BEUTLER,
    "transition with all bonds": TRANSITION | {"constraints": "all-bonds"},
}


def assert_tables_agree(got, want):
    assert got[0] == want[0] and got[1].shape == want[1].shape
    scale = np.abs(want[1]).max(axis=0) + 100
    assert (np.abs(got[1] - want[1]) / scale).max() < 3e-3


@pytest.mark.parametrize("fft_ranks", [1, "each"])
def test_the_second_mesh_is_solved_in_either_way(sundog, inputs, fft_ranks):
    tpr = inputs.edited(perturbed_mixture(), box="triclinic", **METHODS["window"])
    for ranks in 1, 3:
        folders = (
            sundog.mdrun(tpr, "-fft-ranks", fft_ranks, ranks=ranks).folder,
            inputs.reference(tpr),
        )
        assert_tables_agree(*(read_xvg(folder / "out.xvg") for folder in folders))


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("method", METHODS)
def test_a_run_follows_that_of_gromacs(sundog, inputs, method, ranks):
    """Its virial is wrong for perturbed pairs across the box, and for a net charge."""
    tpr = inputs.edited(perturbed_mixture(), box="triclinic", **METHODS[method])
    tiny = {"SUNDOG_TINY_BUFFERS": "1"} if method == "window" else {}
    folders = sundog.mdrun(tpr, ranks=ranks, env=tiny).folder, inputs.reference(tpr)
    assert_tables_agree(*(read_xvg(folder / "out.xvg") for folder in folders))
    (units, got), (want_units, want) = (read_edr(folder / "out.edr") for folder in folders)
    assert list(units) == list(want_units)
    for ours, theirs in zip(got, want, strict=True):
        assert_energies_agree(ours.values, theirs.values, 1e-3, ("Pres", "Vir", "#Surf", "dV"))
    got, want = (read_trr(folder / "out.trr") for folder in folders)
    assert_forces_agree(got[0].f, want[0].f, 3e-4)
    assert rms(nearest_image(got[-1].x - want[-1].x, want[-1].box)) < 2e-4


IN_EDR = WINDOW | {"separate_dhdl_file": "no"}


@pytest.mark.parametrize("bins", [0, 50])
def test_gromacs_reads_the_samples_in_the_energy_file(sundog, inputs, bins):
    histograms = {"dh_hist_size": bins, "dh_hist_spacing": 20, "dhdl_print_energy": "total"}
    tpr = inputs.edited(perturbed_mixture(), **IN_EDR, **histograms)
    folders = sundog.mdrun(tpr).folder, sundog.new_folder()
    gmx_mdrun(folders[1], "-s", tpr, "-deffnm", "out", program=GMX)
    assert not (folders[0] / "out.xvg").exists()
    tables = []
    for folder in folders:
        gmx(folder, "energy", "-f", "out.edr", "-s", tpr, "-odh", "dh.xvg")
        lines = (folder / "dh.xvg").read_text().splitlines()
        tables.append([line.split() for line in lines if line[:1] not in "#@&"])
    if bins == 0:
        assert_tables_agree(*(read_xvg(folder / "dh.xvg") for folder in folders))
    else:
        # A sample near the edge of a bin may fall on either side.
        got, want = (sum(float(row[1]) for row in table) for table in tables)
        assert got == want > 0


@pytest.mark.parametrize(
    "method", [WINDOW, IN_EDR, TRANSITION], ids=["window", "in the .edr", "transition"]
)
def test_a_restart_has_every_sample_once(sundog, inputs, method):
    """Step 23 is between two frames of the energy file."""
    tpr = inputs.edited(perturbed_mixture(), **method, **OFFBEAT, nsteps=45)
    whole = sundog.mdrun(tpr, "-reprod").folder
    folder = sundog.mdrun(tpr, "-reprod", "-nsteps", 23).folder
    sundog.resume(tpr, folder, "-reprod")
    assert_runs_are_identical(folder, whole)
    if method is not IN_EDR:
        assert (folder / "out.xvg").read_bytes() == (whole / "out.xvg").read_bytes()


@pytest.mark.host
@pytest.mark.parametrize("method", [WINDOW, IN_EDR], ids=["window", "in the .edr"])
def test_checkpoints_pass_to_and_from_gromacs(sundog, inputs, method):
    tpr = inputs.edited(perturbed_mixture(), **method, nstenergy=30)
    words = ["-s", tpr, "-deffnm", "out"]
    theirs = sundog.new_folder()
    gmx_mdrun(theirs, *words, "-nsteps", 20, program=GMX)
    sundog.resume(tpr, theirs)
    ours = sundog.mdrun(tpr, "-nsteps", 20).folder
    gmx_mdrun(ours, *words, "-cpi", "out.cpt", program=GMX)
    folders = (ours, theirs, sundog.mdrun(tpr).folder)
    for folder in folders if method is IN_EDR else ():
        gmx(folder, "energy", "-f", "out.edr", "-s", tpr, "-odh", "out.xvg")
    from_ours, from_theirs, (names, rows) = (read_xvg(folder / "out.xvg") for folder in folders)
    assert_tables_agree(from_theirs, (names, rows))
    # GROMACS 2022 loses the samples that wait in a checkpoint.
    assert_tables_agree((from_ours[0], from_ours[1][-3:, 1:]), (names, rows[-3:, 1:]))


@pytest.mark.host
def test_the_checkpoint_of_another_window_is_refused(sundog, inputs):
    first, second = (
        inputs.edited(perturbed_mixture(), **WINDOW | {"init_lambda_state": k}) for k in (1, 2)
    )
    run = sundog.resume(second, sundog.mdrun(first, "-nsteps", 10).folder, status=2)
    assert "differ in their lambda" in run.message


@pytest.mark.host
def test_a_field_on_perturbed_charges_is_refused(sundog, inputs):
    tpr = chain(sundog, inputs, [HERE, np.ones(5)], 0, electric_field_x="1 0 0 0").tpr
    assert_refused(sundog.call("mdrun", "-s", tpr), 3, "electric fields together with perturbed")


@pytest.mark.host
@pytest.mark.parametrize("method", [WINDOW, IN_EDR], ids=["window", "in the .edr"])
def test_other_foreign_states_are_not_appended(sundog, inputs, method):
    other = states([[0.1, 0, 0, 0, 0.2], *VECTORS[1:]], 1)
    first, second = (inputs.edited(perturbed_mixture(), **method | more) for more in ({}, other))
    folder = sundog.mdrun(first, "-nsteps", 12).folder
    assert "other columns of free energy" in sundog.resume(second, folder, status=2).message
    sundog.resume(second, folder, "-noappend")


@pytest.mark.host
def test_a_rerun_refuses_constraints_that_change(sundog, inputs):
    tpr = inputs.edited(perturbed_mixture(), **WINDOW)
    frames = sundog.mdrun(tpr, "-nsteps", 0).folder / "out.trr"
    assert_refused(sundog.call("mdrun", "-s", tpr, "-rerun", frames), 3, "lengths that change")


def test_a_hard_core_that_overlaps_is_named(sundog, inputs):
    x = CHAIN_POSITIONS.copy()
    x[7] = x[2] + [0.02, 0, 0]
    tpr = System(sundog, inputs, CHAIN, x, **states([HERE, np.ones(5)]), **FIELD).tpr
    message = sundog.mdrun(tpr, "-nsteps", 5, status=4).message
    assert "blown up" in message and "non-bonded pair of atoms 3 and 8" in message
