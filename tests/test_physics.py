"""One domain, against GROMACS and against worked answers."""

import math
import re

import numpy as np
import pytest
from agreement import assert_energies_agree, assert_forces_agree, assert_runs_agree
from files import read_edr, read_trr, series
from systems import SPRING, STOCHASTIC, barostat, thermostat, topology

COULOMB = 138.935458

CASES = {
    "pme": {"DispCorr": "EnerPres"},
    "coupled": {**thermostat("berendsen"), **barostat("berendsen"), "DispCorr": "AllEnerPres"},
    "triclinic": {"box": "triclinic", **thermostat("berendsen"), **barostat("berendsen")},
    "reaction field": {"coulombtype": "reaction-field", "epsilon_rf": 60, "DispCorr": "Ener"},
    "dielectric": {"coulombtype": "reaction-field", "epsilon_r": 1.5, "epsilon_rf": 0},
    "cut-off": {"coulombtype": "cut-off", "verlet_buffer_tolerance": -1, "rlist": 1, "nsteps": 0},
    "unshifted": {
        "vdw_modifier": "none",
        "coulomb_modifier": "none",
        "ewald_rtol": 1e-3,
        "DispCorr": "EnerPres",
    },
    "odd grid": {"fourier_nx": 35, "fourier_ny": 21, "fourier_nz": 27, "ewald_rtol": 1e-7},
    "flexible": {"constraints": "none", "dt": 0.0005, "comm_mode": "none"},
    "rough LINCS": {"lincs_order": 2, "lincs_iter": 2},
    "every step": {
        **thermostat("berendsen", nsttcouple=1),
        **barostat("berendsen", nstpcouple=1),
        **{"nstlist": 1, "nstcomm": 1, "nstcalcenergy": 1},
    },
    "coprime intervals": {
        **thermostat("berendsen", nsttcouple=3),
        **barostat("berendsen", nstpcouple=4),
        **{"nstlist": 7, "nstcomm": 13, "verlet_buffer_tolerance": -1, "rlist": 0.95},
    },
}


@pytest.mark.parametrize("case", CASES)
def test_run_agrees_with_gromacs(sundog, inputs, case):
    tpr = inputs.mixture(**CASES[case])
    assert_runs_agree(sundog.mdrun(tpr).folder, inputs.reference(tpr))


@pytest.mark.parametrize(
    ("words", "tunes"),
    [
        (["-nsteps", 1000], True),
        (["-nsteps", 1000, "-notunepme"], False),
        (["-nsteps", 999], False),
    ],
    ids=["long", "-notunepme", "short"],
)
@pytest.mark.unsanitized
def test_only_a_long_run_on_a_gpu_takes_a_finer_grid(sundog, inputs, words, tunes):
    given, finer = [33, 25, 26], [36, 25, 28]
    tprs = [inputs.mixture(fourier_nx=x, fourier_ny=y, fourier_nz=z) for x, y, z in (given, finer)]
    tunes &= sundog.device == "gpu"
    run = sundog.mdrun(tprs[0], *words, env={"SUNDOG_PROLATE": "0"})
    assert run.summary["pme_grid"] == (finer if tunes else given)
    assert ("-notunepme keeps 33 x 25 x 26" in run.stderr) == tunes
    got, want = (read_trr(f / "out.trr")[0].f for f in (run.folder, inputs.reference(tprs[tunes])))
    assert_forces_agree(got, want)


def test_a_fresh_start_is_constrained_as_gromacs_does(sundog, inputs):
    tpr = inputs.mixture(continuation="no", gen_vel="yes", gen_seed=3)
    # Constraining rounds the positions again, which stiff angles turn into force.
    assert_runs_agree(sundog.mdrun(tpr).folder, inputs.reference(tpr), first_forces=1e-4)


@pytest.mark.host
@pytest.mark.parametrize("simd", ["portable", "avx2", "avx512"])
@pytest.mark.parametrize("case", ["triclinic", "reaction field"])
def test_every_instruction_set_agrees(sundog, inputs, simd, case):
    tpr = inputs.mixture(**CASES[case])
    run = sundog.call(*sundog.options(tpr), env={"SUNDOG_SIMD": simd})
    if simd != "portable" and "processor runs" in run.stderr:
        pytest.skip(f"this processor has no {simd}")
    assert simd in run.summary["device"]
    assert_runs_agree(run.folder, inputs.reference(tpr))


@pytest.mark.unsanitized
def test_v_rescale_holds_each_group_at_its_temperature(sundog, inputs):
    strong = thermostat("v-rescale", ref_t="250 350", tau_t="0.02 0.02")
    folder = sundog.mdrun(inputs.mixture(**strong, nsteps=1000)).folder
    late = {name: series(folder / "out.edr", name)[50:] for name in ("T-Probe", "T-Rest")}
    # Fifty nearly independent samples, of spreads of 12 and 8 K.
    assert abs(late["T-Probe"].mean() - 250) < 10 and abs(late["T-Rest"].mean() - 350) < 8


@pytest.mark.unsanitized
def test_c_rescale_compresses_a_thin_liquid(sundog, inputs):
    folder = sundog.mdrun(inputs.mixture(**STOCHASTIC | {"ref_p": 500}, nsteps=1000)).folder
    assert series(folder / "out.edr", "Volume")[50:].mean() < 0.95 * 3.9 * 2.7 * 2.7


def test_v_rescale_accounts_for_the_heat_that_it_adds(sundog, inputs):
    folder = sundog.mdrun(
        inputs.mixture(**thermostat("v-rescale", ref_t="400 400"), nsteps=300)
    ).folder
    total, conserved = (series(folder / "out.edr", n) for n in ("Total Energy", "Conserved En."))
    assert np.ptp(conserved) < 0.05 * np.ptp(total)


@pytest.mark.unsanitized
def test_nve_drift_is_within_the_buffer_tolerance(sundog, inputs):
    folder = sundog.mdrun(inputs.mixture(nsteps=1000, lincs_iter=2)).folder
    energy = series(folder / "out.edr", "Total Energy")
    slope = np.polyfit(np.arange(len(energy)) * 0.02, energy, 1)[0]
    assert abs(slope) / len(read_trr(folder / "out.trr")[0].x) < 0.005


DIMER = """
[ moleculetype ]
DIM 1
[ atoms ]
1 Z 1 DIM A 1 1
2 Z 1 DIM B 1 -0.5
[ exclusions ]
1 2
"""


def first_energies(run):
    return read_edr(run.folder / "out.edr")[1][0].values


@pytest.mark.parametrize(("method", "energy"), [("reaction-field", -29.1764), ("PME", -117.347)])
def test_an_excluded_pair_has_its_worked_energy(sundog, inputs, method, energy):
    atoms = [("A", (2.9, 1, 1)), ("B", (0.2, 1, 1))]
    tpr = inputs.custom(topology({"DIM": 1}, DIMER), atoms, 3, coulombtype=method, nsteps=0)
    assert first_energies(sundog.mdrun(tpr))["Coulomb (SR)"] == pytest.approx(energy, rel=1e-5)


@pytest.mark.parametrize(("edge", "rtol"), [(2.5, 1e-5), (4, 1e-7)])
def test_one_ion_has_the_wigner_energy(sundog, inputs, edge, rtol):
    grid = {"fourierspacing": 0.04, "ewald_rtol": rtol, "nsteps": 0, "comm_mode": "none"}
    values = first_energies(
        sundog.mdrun(inputs.custom(topology({"ION": 1}), [("X", (1, 1, 1))], edge, **grid))
    )
    energy = -2.837297 * COULOMB / (2 * edge)
    # The grid's error is relative to the self energy, which is several times larger.
    assert values["Potential"] == pytest.approx(energy, rel=1e-3)
    assert values["Vir-XX"] == pytest.approx(-energy / 6, rel=1e-2)


def test_a_long_bond_in_a_dodecahedron_takes_the_nearest_image(sundog, inputs):
    top = topology({"SPR": 1}, SPRING.format(length=1.5))
    box = [[4, 0, 0], [0, 4, 0], [2, 2, 2.82843]]
    tpr = inputs.custom(
        top, [("A", (1, 1, 0.5)), ("B", (1, 1, 2.05))], box, nsteps=0, coulombtype="reaction-field"
    )
    assert first_energies(sundog.mdrun(tpr))["Bond"] == pytest.approx(50 * 0.05**2, rel=1e-4)


@pytest.mark.host
def test_a_start_at_rest_keeps_the_inputs_lists_and_widens_them_when_it_heats(sundog, inputs):
    cold = thermostat("v-rescale", ref_t="1 1", tau_t="100 100")
    run = sundog.mdrun(inputs.mixture(**cold, continuation="no", gen_vel="yes", gen_temp=1))
    assert re.search(r"Pair lists: +0.800 nm every 10 steps", run.stderr)
    assert run.summary["nstlist"] == 10 and run.summary["rlist"] > 0.8


def test_steps_pass_two_to_the_32(sundog, inputs):
    first = 2**32 - 16
    tpr = inputs.mixture(init_step=first, **thermostat("berendsen"), nstxout_compressed=10)
    got = read_edr(sundog.mdrun(tpr).folder / "out.edr")[1]
    want = read_edr(inputs.reference(inputs.mixture(**thermostat("berendsen"))) / "out.edr")[1]
    assert [frame.step for frame in got] == [first + n for n in (0, 10, 20, 30)]
    assert_energies_agree(got[-1].values, want[-1].values, 1e-3)


def test_a_fixed_rlist_is_honoured(sundog, inputs):
    tpr = inputs.mixture(
        **thermostat("berendsen"), verlet_buffer_tolerance=-1, rlist=0.97, nstlist=15
    )
    run = sundog.mdrun(tpr)
    assert math.isclose(run.summary["rlist"], 0.97, rel_tol=1e-6)
    assert (run.summary["nstlist"], run.summary["searches"]) == (15, 3)
    assert "fixed rlist" in sundog.mdrun(tpr, "-nstlist", 200, status=2).message
    want = read_trr(inputs.reference(tpr) / "out.trr")
    assert_forces_agree(read_trr(run.folder / "out.trr")[0].f, want[0].f)


def test_the_pressure_of_one_ion_is_that_of_its_wigner_lattice(sundog, inputs):
    """Its energy is -2.837297 q^2 / 2L, so its pressure is E / 3V. GROMACS's is 5% off."""
    tpr = inputs.custom(topology({"ION": 1}), [("X", (1, 1, 1))], 2.5, nsteps=0, pme_order=6)
    got = first_energies(sundog.mdrun(tpr))
    energy = -2.837297 * 138.935458 / (2 * 2.5)
    assert got["Potential"] == pytest.approx(energy, rel=1e-3)
    assert got["Pressure"] == pytest.approx(16.6054 * energy / (3 * 2.5**3), rel=2e-3)
