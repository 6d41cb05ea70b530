"""With -reprod every run of an input writes the same bytes, even if it is stopped and resumed.

REPROD_STEPS sets the length of the runs; 100000 makes this a long test.
"""

import os

import pytest
from agreement import (
    assert_energies_agree,
    assert_forces_agree,
    assert_runs_are_identical,
    first_difference,
)
from biases import LANGEVIN, springs
from files import read_edr, read_trr
from hybrids import perturbed_mixture
from pulling import corner_molecules, pulling
from systems import STOCHASTIC, barostat
from test_awh import RESUMED as BIASES
from test_derivatives import molecule, topology
from test_free_energy import BEUTLER, WINDOW
from test_multidir import EXACT, alone, lay_out, multidir
from test_protocols import CHAINS, SITE_CHARGES, molecules

STEPS = int(os.environ.get("REPROD_STEPS", 200))
# It is between two searches.
STOP = STEPS // 40 * 20 + 7
FRAMES = {
    "nsteps": STEPS,
    **dict.fromkeys(["nstcalcenergy", "nstenergy", "nstcomm"], 10 if STEPS < 10000 else 100),
    **dict.fromkeys(["nstxout", "nstvout", "nstfout", "nstxout_compressed"], STEPS // 20),
}
# The prolate split is taken only where a case asks for it.
USUAL = {"SUNDOG_PROLATE": "0"}
TINY = {"SUNDOG_TINY_BUFFERS": "1"}


def squeezed(inputs):
    """Its box shrinks, so that a run which resumes starts with other bricks and capacities."""
    return inputs.mixture("triclinic", **STOCHASTIC | barostat("c-rescale", ref_p=3000), **FRAMES)


def window(inputs):
    settings = WINDOW | BEUTLER | barostat("c-rescale") | {"integrator": "sd", "tcoupl": "no"}
    return inputs.edited(perturbed_mixture(), **settings | FRAMES | {"nstdhdl": 100})


def sites(inputs):
    """It also has coupled constraints and energy groups."""
    top = molecules(site_charges=SITE_CHARGES, water_site=True)
    return inputs.edited(**top, **CHAINS, **STOCHASTIC, **FRAMES, energygrps="PRB SOL", dt=0.001)


def pulled(inputs):
    """A spring and a constraint, which keep their groups together for any length of run."""
    spring = {"groups": "1 2", "k": 2000, "start": "yes"}
    rod = {"groups": "3 4", "type": "constraint", "start": "yes"}
    settings = pulling(corner_molecules(inputs)[:4], spring, rod, fout_average="yes")
    return inputs.edited(**STOCHASTIC, **settings, **FRAMES)


def awh(inputs):
    settings = {"nsteps": STEPS, "nstxout": 20, "verlet_buffer_tolerance": 0.005}
    return springs(inputs, *BIASES, **LANGEVIN, **settings)


# The input, the ranks, the options and the environment.
CASES = {
    "FFT": (squeezed, 1, "-fft-ranks 1", USUAL),
    "slabs": (squeezed, 4, "-fft-ranks 2", USUAL),
    "replicated": (squeezed, 4, "-fft-ranks each -dd 2 2 1", USUAL),
    "prolate": (squeezed, 1, "", {"SUNDOG_PROLATE": "1"}),
    "prolate domains": (squeezed, 4, "", {"SUNDOG_PROLATE": "1"}),
    "window": (window, 1, "", USUAL),
    "window domains": (window, 4, "-fft-ranks 1", USUAL),
    "sites": (sites, 1, "", USUAL),
    "sites domains": (sites, 4, "", USUAL),
    "pulling": (pulled, 1, "", USUAL),
    "pulling domains": (pulled, 4, "", USUAL),
    "AWH": (awh, 1, "", USUAL),
}


@pytest.mark.parametrize("case", CASES)
def test_a_run_that_is_stopped_and_resumed_is_the_run_that_was_not(sundog, inputs, case):
    """Its first part is also a second run from the start, which the failing step tells apart."""
    make, ranks, words, env = CASES[case]
    tpr, words = make(inputs), [*EXACT, *words.split()]
    whole = sundog.mdrun(tpr, *words, ranks=ranks, env=env).folder
    folder = sundog.mdrun(tpr, *words, "-nsteps", STOP, ranks=ranks, env=env).folder
    run = sundog.resume(tpr, folder, *words, ranks=ranks, env=env | TINY)
    print(f"It resumed at step {STOP}, from a search at step {STOP // 20 * 20}")
    assert (run.summary["backend"], run.summary["domains"]) == (sundog.device, ranks)
    assert_runs_are_identical(folder, whole)
    assert "not to the bit" not in run.stderr


@pytest.mark.parametrize("ranks", [1, 4])
def test_a_minimisation_repeats(sundog, inputs, ranks):
    every_step = {"nstxout": 1, "nstfout": 1, "nstenergy": 1, "nstcalcenergy": 1}
    tpr = inputs.edited(**CHAINS, **every_step, integrator="steep", nsteps=20)
    assert_runs_are_identical(*(sundog.mdrun(tpr, "-reprod", ranks=ranks).folder for _ in "ab"))


def test_the_runs_of_a_set_have_the_bits_that_they_have_alone(sundog, inputs):
    """They are alike, so without -reprod they would share their launches on a GPU."""
    tprs = {"a": window(inputs), "b": pulled(inputs)}
    folder = lay_out(sundog, **tprs)
    for words in (["-nsteps", STOP], ["-cpi"]):
        multidir(sundog, folder, *tprs, *EXACT, *words, env=USUAL)
    for name, tpr in tprs.items():
        assert_runs_are_identical(folder / name, alone(sundog, tpr, env=USUAL))


def test_a_weak_force_that_is_the_same_on_many_atoms_is_not_rounded_away(sundog, inputs):
    """It is a tenth of the quantum of the pairs' forces. The two ions are beyond the cut-off."""
    top = topology(molecule("A", [("BIG", 1)]) + molecule("B", [("BIG", -1)]), A=1, B=1)
    field = {"coulombtype": "reaction-field", "electric_field_x": "1e-6 0 0 0", "nstfout": 1}
    tpr = inputs.custom(top, [("A", (1, 1, 1)), ("B", (3, 3, 3))], 5, nsteps=2, **field)
    frames = read_trr(sundog.mdrun(tpr, "-reprod").folder / "out.trr")
    assert frames[-1].f[:, 0] == pytest.approx([9.6485e-5, -9.6485e-5], rel=1e-3)


@pytest.mark.usefixtures("needs_gpu")
@pytest.mark.parametrize("case", ["prolate", "window", "sites domains", "pulling"])
def test_exact_sums_differ_from_the_usual_ones_only_by_rounding(sundog, inputs, case):
    """That they do differ shows that the option has an effect on these inputs."""
    make, ranks, words, env = CASES[case]
    words = [*words.split(), "-nstlist", 20, "-nsteps", 10]
    exact, usual = (
        sundog.mdrun(make(inputs), *words, *more, ranks=ranks, env=env).folder
        for more in (["-reprod"], ["-dlb", "no"])
    )
    assert first_difference(exact, usual)
    assert_forces_agree(*(read_trr(folder / "out.trr")[0].f for folder in (exact, usual)))
    for got, want in zip(*(read_edr(f / "out.edr")[1] for f in (exact, usual)), strict=True):
        assert_energies_agree(got.values, want.values, 2e-4)
