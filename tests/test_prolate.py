"""PME with the prolate split, which these short runs are made to take."""

import itertools
import re

import numpy as np
import pytest
from files import read_edr, read_trr, rms, series
from hybrids import CHAIN_POSITIONS, perturbed_mixture, states
from systems import MIXTURE, barostat, thermostat
from systems import topology as mixture_topology
from test_derivatives import (
    BOX,
    MESH,
    assert_seen,
    check_cloud,
    cloud,
    molecule,
    strained,
    topology,
    virial_from,
)
from test_derivatives import assert_agree as assert_derivatives_agree
from test_free_energy import BEUTLER, HERE, STEP, chain, foreign_columns

pytestmark = pytest.mark.unsanitized

# Its forces have a fiftieth of the error of the default settings.
CONVERGED = {"pme_order": 6, "fourierspacing": 0.05, "ewald_rtol": 1e-7}
COULOMB_CONSTANT = 138.935458


@pytest.fixture(autouse=True)
def _force_the_split(monkeypatch):
    monkeypatch.setenv("SUNDOG_PROLATE", "1")


def prolate_run(sundog, tpr, *words, **how):
    run = sundog.mdrun(tpr, *words, **how)
    assert run.summary["pme_split"] == "prolate"
    return run


def first(folder):
    return read_trr(folder / "out.trr")[0].f, read_edr(folder / "out.edr")[1][0].values


def pressure(energies):
    return np.array([energies[f"Pres-{a}{b}"] for a in "XYZ" for b in "XYZ"])


def coulomb(energies):
    return energies["Coulomb (SR)"] + energies["Coul. recip."]


@pytest.mark.parametrize(
    ("charges", "order"), [((1, -1), 4), ((1, -0.3), 6)], ids=["neutral", "charged, order 6"]
)
def test_forces_and_virial_are_derivatives_of_the_energy(sundog, inputs, charges, order):
    """In a triclinic box, with windows of five and of six points."""
    settings = MESH | barostat("berendsen") | {"pme_order": order}
    system = cloud(sundog, inputs, "OW", charges, **settings | {"fourier_nz": 42, "fourier_ny": 24})
    assert prolate_run(sundog, system.tpr).summary["pme_order"] == max(order, 5)
    result, energies = check_cloud(system)
    for term in ("Coulomb (SR)", "Coul. recip."):
        assert_seen(virial_from(energies, term), result.virial)


def test_derivatives_with_free_energy(sundog, inputs):
    vectors = [HERE, HERE + STEP * np.eye(5)[0], HERE - STEP * np.eye(5)[0]]
    settings = BEUTLER | MESH | barostat("berendsen", refcoord_scaling="all")
    system, above, below = (chain(sundog, inputs, vectors, k, **settings) for k in range(3))
    prolate_run(sundog, system.tpr)
    x = CHAIN_POSITIONS
    result = system.run(x)
    system.check_forces(x, result.f)
    assert_derivatives_agree(result.virial, virial_from(system.rerun(strained(x))))
    ends = [end.rerun([(x, BOX)])[0]["Potential"] for end in (above, below)]
    assert result.energies["dVcoul/dl"] == pytest.approx((ends[0] - ends[1]) / (2 * STEP), 2e-3)


def test_one_ion_has_the_madelung_energy_and_pressure(sundog, inputs):
    """With its background, in a cube. The pressure is a third of the energy density."""
    edge, top = 2.5, topology(molecule("ION", [("OW", 1)]), ION=1)
    tpr = inputs.custom(top, [("A", (0.31, 1.17, 2.05))], edge, nsteps=0)
    _, energies = first(prolate_run(sundog, tpr).folder)
    exact = -COULOMB_CONSTANT * 2.837297 / (2 * edge)
    # The input's own PME is off by 1e-3 and 5e-3.
    assert coulomb(energies) == pytest.approx(exact, 2e-4)
    assert energies["Pressure"] == pytest.approx(16.605391 * exact / (3 * edge**3), 1e-3)


CASES = {
    "brick": ("brick", {}, 1),
    "triclinic, 4 domains": ("triclinic", {}, 4),
    "two cut-offs, 2 domains": ("brick", {"rcoulomb": 1.1}, 2),
}


@pytest.mark.parametrize("case", CASES)
def test_a_liquid_is_as_accurate_as_with_the_inputs_pme(sundog, inputs, case):
    """Both are measured against GROMACS's converged sum. The mixture has a net charge, for which
    GROMACS has another pressure, so that is compared with Sundog's own converged PME."""
    box, settings, ranks = CASES[case]
    tpr, tight = (inputs.mixture(box, nsteps=0, **settings, **more) for more in ({}, CONVERGED))
    run, kept = prolate_run(sundog, tpr, ranks=ranks), sundog.mdrun(tpr, "-notunepme")
    assert kept.summary["pme_split"] == "gaussian"
    assert np.prod(run.summary["pme_grid"]) < np.prod(kept.summary["pme_grid"]) / 4
    asked = " x ".join(map(str, kept.summary["pme_grid"]))
    assert f"a prolate split, which is as accurate; -notunepme keeps {asked}" in run.stderr
    (got, energies), (own, own_energies) = first(run.folder), first(kept.folder)
    want, reference = first(inputs.reference(tight))
    assert rms(got - want) < rms(own - want)
    # The input's own PME is off by up to 5e-4.
    assert coulomb(energies) == pytest.approx(coulomb(reference), 1e-4)
    _, converged = first(sundog.mdrun(tight, "-notunepme").folder)
    got, own, want = map(pressure, (energies, own_energies, converged))
    # An error of the pressure has either sign, and the input's may be small by chance.
    assert np.abs(got - want).max() < max(np.abs(own - want).max(), 2)


def rock_salt(inputs, cells, spacing, shaking, charge=1, box=None, neutral=0, **settings):
    """Ions without Lennard-Jones. The uncharged atoms come first, and lie all over the box."""
    random = np.random.RandomState(1)
    box = np.array(box or np.multiply(cells, spacing))
    sites = np.array(sorted(itertools.product(*map(range, cells)), key=lambda at: sum(at) % 2))
    x = np.vstack([random.uniform(0, box, (neutral, 3)), random.normal(sites * spacing, shaking)])
    kinds = {"GAS": 0, "NA": charge, "CL": -charge}
    molecules = "".join(molecule(name, [("OW", q)]) for name, q in kinds.items())
    counts = {"GAS": neutral, "NA": len(sites) // 2, "CL": len(sites) // 2}
    top = topology(molecules, **{name: n for name, n in counts.items() if n})
    return inputs.custom(top, [("A", at) for at in x], np.diag(box), **settings)


# With the band that suits water, their pressures would be off by 20 to 200 bar.
ORDERED = {
    "crystal": ({"cells": (10, 10, 10), "spacing": 0.282, "shaking": 0.012}, "gaussian"),
    "slab in a long box": (
        {"cells": (8, 8, 8), "spacing": 0.282, "shaking": 0.012}
        | {"box": (2.256, 2.256, 16), "neutral": 1000},
        "gaussian",
    ),
    "nearly molten": ({"cells": (10, 10, 10), "spacing": 0.33, "shaking": 0.085}, "prolate"),
}


@pytest.mark.parametrize("case", ORDERED)
def test_ordered_charges_get_a_wider_band_or_keep_the_inputs_pme(sundog, inputs, case):
    lattice, split = ORDERED[case]
    tpr, tight = (rock_salt(inputs, **lattice, nsteps=0, **more) for more in ({}, CONVERGED))
    runs = [sundog.mdrun(tpr)] + [sundog.mdrun(each, "-notunepme") for each in (tpr, tight)]
    assert runs[0].summary["pme_split"] == split
    forces, energies = zip(*(first(run.folder) for run in runs), strict=True)
    # Where the input's PME is kept, the two errors differ by rounding.
    for got, own, want in (forces, map(coulomb, energies), map(pressure, energies)):
        assert np.abs(got - want).max() < 1.1 * np.abs(own - want).max()


def test_a_restart_keeps_the_choice_though_the_order_has_gone(sundog, inputs):
    """Weak charges fly off their lattice. The second part has another number of ranks."""
    flight = {"gen_vel": "yes", "gen_temp": 3000, "gen_seed": 1, "continuation": "no", "dt": 0.004}
    tpr = rock_salt(inputs, (10, 10, 10), 0.33, 0.085, 0.01, nsteps=50, **flight)
    gas = rock_salt(inputs, (10, 10, 10), 0.33, 0.25, 0.01, nsteps=0)
    run = prolate_run(sundog, tpr)
    assert run.summary["pme_grid"][0] > prolate_run(sundog, gas).summary["pme_grid"][0]
    resumed = sundog.resume(tpr, run.folder, "-nsteps", 1, ranks=2)
    assert resumed.summary["pme_grid"] == run.summary["pme_grid"]
    log = (resumed.folder / "out.log").read_text()
    before, after = re.findall(r"split of bandwidth (\S+)", log)
    assert before == after


@pytest.mark.parametrize("ranks", [1, 4])
def test_free_energy_is_as_accurate_as_with_the_inputs_pme(sundog, inputs, ranks):
    """A sum of errors can vanish by chance, so the energies may be off by twice the input's."""
    settings = {**states([np.zeros(5), HERE, np.ones(5)], 1), **BEUTLER, "nsteps": 0, "nstdhdl": 5}
    tpr, tight = (inputs.edited(perturbed_mixture(), **settings, **s) for s in ({}, CONVERGED))
    runs = [prolate_run(sundog, tpr, ranks=ranks)]
    runs += [sundog.mdrun(each, "-notunepme") for each in (tpr, tight)]
    got, own, want = (first(run.folder)[0] for run in runs)
    assert rms(got - want) < rms(own - want)
    got, own, want = (
        np.append(foreign_columns(run.folder)[0], first(run.folder)[1]["dVcoul/dl"]) for run in runs
    )
    assert np.abs(got - want).max() < 2 * np.abs(own - want).max()


def test_perturbed_exclusions_beyond_the_cut_off_leave_only_the_images(sundog, inputs):
    """The pair's own energy, which the mesh has and the exclusion must cancel, is 80 kJ/mol."""
    pair = molecule(
        "ION",
        [("OW", "1 16 OW 0 16"), ("OW", "-1 16 OW 0 16")],
        "[ bonds ]\n1 2 5\n[ exclusions ]\n1 2\n",
    )
    atoms = [("A", (1, 1, 1)), ("B", (2.2, 1.5, 1))]
    settings = {"free_energy": "yes", "init_lambda": 0.25, "nsteps": 0, "rlist": 1.4}
    tpr, tight = (
        inputs.custom(topology(pair, ION=1), atoms, 4, **settings, **s) for s in ({}, CONVERGED)
    )
    _, got = first(prolate_run(sundog, tpr).folder)
    _, want = first(sundog.mdrun(tight, "-notunepme").folder)
    assert got["Potential"] == pytest.approx(want["Potential"], abs=0.05)
    assert got["dVremain/dl"] == pytest.approx(want["dVremain/dl"], abs=0.05)


def test_energy_is_conserved_as_well_as_with_the_inputs_pme(sundog, inputs):
    """Over so few steps the fluctuations outweigh the drift. A wrong force would add to both."""
    tpr = inputs.mixture(nsteps=300, dt=0.0005, lincs_iter=2, verlet_buffer_tolerance=1e-5)
    runs = prolate_run(sundog, tpr), sundog.mdrun(tpr, "-notunepme")
    got, own = (np.std(series(run.folder / "out.edr", "Total Energy")) for run in runs)
    assert got < 1.5 * own


@pytest.mark.parametrize(("ranks", "perturbed"), [(1, True), (2, False)])
def test_the_grid_follows_a_box_that_grows(sundog, inputs, ranks, perturbed):
    """The box is pulled out along z. A run that resumes there starts with the grid it had."""
    pulled = {"pcoupltype": "semiisotropic", "ref_p": "1 -20000", "compressibility": "0 1.2e-4"}
    settings = barostat("berendsen", **pulled) | thermostat("berendsen") | {"nsteps": 100}
    settings |= states([np.zeros(5), HERE], 1) | BEUTLER if perturbed else {}
    ammonium = "1 N  1 AMM N  1 -0.4\n"
    top = mixture_topology(MIXTURE).replace(ammonium, f"{ammonium[:-1]} 14.007 N -1.4 14.007\n")
    tpr, tight = (
        inputs.edited(top if perturbed else None, **settings, nstxout=100, nstfout=100, **s)
        for s in ({}, CONVERGED)
    )
    run = prolate_run(sundog, tpr, "-nstlist", 10, ranks=ranks)
    frames, grid = read_trr(run.folder / "out.trr"), run.summary["pme_grid"]
    assert frames[-1].box[2, 2] > 1.25 * frames[0].box[2, 2]
    log = (run.folder / "out.log").read_text()
    sizes = [int(n) for n in re.findall(r"the PME grid .*to \d+ x \d+ x (\d+)", log)]
    assert len(sizes) > 1 and sizes == sorted(set(sizes)) and sizes[-1] == grid[2]
    again = ["-rerun", run.folder / "out.trr", "-notunepme"]
    own, want = (read_trr(sundog.mdrun(t, *again).folder / "out.trr")[-1].f for t in (tpr, tight))
    assert rms(frames[-1].f - want) < rms(own - want)
    resumed = sundog.resume(tpr, run.folder, "-nsteps", 1, ranks=ranks)
    assert resumed.summary["pme_grid"] == grid


def test_a_grid_that_outgrows_the_ranks_own_transforms_goes_to_slabs(sundog, inputs):
    """Two ions in a long box, which is pulled out along z."""
    pulled = {"pcoupltype": "semiisotropic", "ref_p": "0 -30000", "compressibility": "0 1.2e-4"}
    ions = "[ moleculetype ]\nTWO 0\n[ atoms ]\n1 C 1 TWO C 1 1\n2 C 1 TWO C 2 -1\n"
    atoms = [("C", (1, 1, 1)), ("C", (1.5, 2, 5))]
    settings = barostat("berendsen", **pulled) | {"nsteps": 100, "nstxout": 100, "nstfout": 100}
    tpr = inputs.custom(mixture_topology({"TWO": 1}, ions), atoms, np.diag([3, 3, 12]), **settings)
    each, one = (prolate_run(sundog, tpr, "-fft-ranks", n, ranks=2) for n in ("each", 1))
    assert "each solves the mesh" in each.stderr
    assert each.summary["pme_grid"][2] > 64 and each.summary["fft_ranks"] == 1
    got, want = (read_trr(run.folder / "out.trr")[-1].f for run in (each, one))
    assert rms(got - want) < 1e-3 * rms(want)
    refused = sundog.call(*sundog.options(tpr), "-notunepme", "-fft-ranks", "each")
    assert refused.status == 2 and "at most 64 points" in refused.stderr


def test_fft_ranks_that_suit_the_inputs_grid_are_cut_to_the_planes_there_are(sundog, inputs):
    """The box is so narrow along y that the grid has fewer planes than there are ranks."""
    atoms = [("X", (0.3 * n, 0.2 * n, 0.5 * n)) for n in range(8)]
    box = np.diag([6, 2.15, 6]).tolist()
    tpr = inputs.custom(mixture_topology({"ION": 8}), atoms, box, fourierspacing=0.25, nsteps=0)
    run = prolate_run(sundog, tpr, "-fft-ranks", 8, ranks=8)
    assert run.summary["fft_ranks"] == run.summary["pme_grid"][1] < 8
    got, want = (first(one.folder)[0] for one in (run, prolate_run(sundog, tpr)))
    assert rms(got - want) < 1e-4 * rms(want)


LONG = ["-nsteps", 1000]
RULES = {
    "long": (2, LONG, {}, True),
    "one rank": (1, LONG, {}, True),
    "short": (2, [], {}, False),
    "energy groups": (2, LONG, {"energygrps": "GAS"}, False),
}


@pytest.mark.parametrize("rule", RULES)
def test_only_long_runs_take_it_unasked(sundog, inputs, monkeypatch, rule):
    ranks, words, settings, is_taken = RULES[rule]
    monkeypatch.delenv("SUNDOG_PROLATE")
    top = topology(molecule("GAS", [("BIG", 0.1)]) + molecule("ION", [("BIG", -0.1)]), GAS=1, ION=1)
    tpr = inputs.custom(top, [("A", (1, 1, 1)), ("B", (1.7, 1, 1))], 3, **settings)
    split = sundog.mdrun(tpr, *words, ranks=ranks).summary["pme_split"]
    assert split == ("prolate" if is_taken else "gaussian")
