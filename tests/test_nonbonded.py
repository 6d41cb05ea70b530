"""Switches, two cut-offs and the orders of PME, against GROMACS and against worked answers."""

import pytest
from agreement import assert_forces_agree, assert_runs_agree
from files import read_edr, read_trr
from systems import REFERENCE, barostat, thermostat, topology

FORCE = {"vdw_modifier": "force-switch", "rvdw_switch": 0.6}
POTENTIAL = {"vdw_modifier": "potential-switch", "rvdw_switch": 0.65}
TWIN = {"rcoulomb": 0.9, "rvdw": 0.75}
FIELD = {"coulombtype": "reaction-field", "epsilon_rf": 0}
TAIL = {"DispCorr": "AllEnerPres"}
COUPLED = {**thermostat("berendsen"), **barostat("berendsen")}


def grid(x, y, z):
    return {"fourier_nx": x, "fourier_ny": y, "fourier_nz": z}


# Every pair kernel and every order. On the coarse, even grid the Nyquist modes matter.
CASES = {
    "force": {**FORCE, **TAIL, **COUPLED},
    "potential, order 6": {**POTENTIAL, **TAIL, "pme_order": 6},
    "force, field": {**FORCE, **FIELD, "DispCorr": "EnerPres"},
    "potential, field": {**POTENTIAL, **FIELD, "DispCorr": "Ener"},
    "twin, order 5": {**TWIN, **TAIL, "pme_order": 5, **grid(16, 12, 10)},
    "twin, force, order 5": {**TWIN, **FORCE, **COUPLED, "pme_order": 5, "box": "triclinic"},
    "twin, potential, order 6": {**TWIN, **POTENTIAL, **TAIL, "pme_order": 6, **grid(35, 10, 27)},
}


def check(run, inputs, tpr):
    reference = inputs.reference(tpr)
    assert_runs_agree(run.folder, reference)
    # Too small a part of the energy for the check above to see.
    got, want = (read_edr(f / "out.edr")[1][0].values for f in (run.folder, reference))
    for name in ("LJ (SR)", "Disper. corr.", "Pres. DC", "Coul. recip."):
        # Under a potential switch, GROMACS's own correction to the pressure differs by 1.3e-4
        # between its two precisions.
        if name in want and (name != "Pres. DC" or REFERENCE.endswith("_d")):
            assert got[name] == pytest.approx(want[name], rel=5e-5), name


@pytest.mark.parametrize("case", CASES)
def test_variant_agrees_with_gromacs(sundog, inputs, case):
    tpr = inputs.mixture(**CASES[case])
    check(sundog.mdrun(tpr), inputs, tpr)


@pytest.mark.parametrize("case", ["force", "potential, order 6", "twin, force, order 5"])
def test_variant_agrees_on_four_domains(sundog, inputs, case):
    tpr = inputs.mixture(**CASES[case])
    run = sundog.mdrun(tpr, ranks=4)
    assert run.summary["domains"] == 4
    check(run, inputs, tpr)


@pytest.mark.host
@pytest.mark.parametrize("simd", ["portable", "avx2", "avx512"])
@pytest.mark.parametrize("case", ["force", "potential, field", "twin, force, order 5"])
def test_variant_agrees_on_every_instruction_set(sundog, inputs, simd, case):
    tpr = inputs.mixture(**CASES[case])
    run = sundog.call(*sundog.options(tpr), env={"SUNDOG_SIMD": simd})
    if simd != "portable" and "processor runs" in run.stderr:
        pytest.skip(f"this processor has no {simd}")
    assert simd in run.summary["device"]
    check(run, inputs, tpr)


@pytest.mark.parametrize("case", ["force", "potential, field", "twin, potential, order 6"])
def test_steps_without_energies_have_the_same_forces(sundog, inputs, case):
    """They run other kernels, and the switch is too weak for a trajectory to give them away."""
    sparse, dense = (
        inputs.mixture(**CASES[case], nsteps=3, nstfout=1, nstcalcenergy=every) for every in (5, 1)
    )
    got, want = (read_trr(sundog.mdrun(tpr).folder / "out.trr")[2].f for tpr in (sparse, dense))
    assert_forces_agree(got, want)


def test_lennard_jones_ends_at_its_own_cutoff(sundog, inputs):
    atoms = [("X", (1, 1, 1)), ("X", (1.9, 1, 1))]
    tpr = inputs.custom(topology({"ION": 2}), atoms, 3, rvdw=0.85, nsteps=0)
    values = read_edr(sundog.mdrun(tpr).folder / "out.edr")[1][0].values
    assert values["LJ (SR)"] == 0
