"""The pair lists lose no pair that matters, at any density and whatever the run does."""

import re

import numpy as np
import pytest
from agreement import assert_runs_are_identical
from files import read_edr, read_trr, series
from fluids import BEADS, FLUIDS
from systems import barostat

TOLERANCE = 0.005  # kJ/mol/ps for each atom
EVERY_STEP = {"nstxout": 1, "nstcalcenergy": 1, "nstenergy": 1}


def replans(run):
    log = (run.folder / "out.log").read_text()
    return re.findall(r"Replanned from step \d+ for (.*):", log)


def assert_few_pairs_are_missed(run, fluid, most_frames=150):
    """An inner list misses the most in its last step, and that much is lost once in its life."""
    life = run.summary["prune_interval"]
    frames, records = read_trr(run.folder / "out.trr"), read_edr(run.folder / "out.edr")[1]
    assert [f.step for f in frames] == [e.step for e in records] == [*range(len(frames))]
    oldest = range(len(frames) - 2, 0, -life * -(-len(frames) // (life * most_frames)))
    missed = np.array(
        [
            np.subtract(
                fluid.energies(frames[step]),
                [records[step].values[name] for name in ("LJ (SR)", "Coulomb (SR)")],
            )
            for step in oldest
        ]
    )
    assert missed[:, 0].max() < 0.5, "a pair has come into its repulsive core unseen"
    drift = np.abs(missed).sum(axis=1).mean() / (life * fluid.dt * len(frames[0].x))
    assert drift < TOLERANCE
    assert "WARNING" not in run.stderr


@pytest.mark.unsanitized
@pytest.mark.parametrize(("share", "ranks"), [(0.001, 1), (0.01, 2), (0.1, 1), (0.4, 1), (1, 2)])
@pytest.mark.parametrize("name", FLUIDS)
def test_missed_pairs_stay_within_the_tolerance(sundog, inputs, name, share, ranks):
    fluid = FLUIDS[name]
    steps = 6000 if share < 0.1 else 1000
    tpr = fluid.input(inputs, 7 if fluid.mass else 6, share, seed=3, nsteps=steps, **EVERY_STEP)
    assert_few_pairs_are_missed(sundog.mdrun(tpr, ranks=ranks), fluid, 150 if fluid.mass else 40)


@pytest.mark.unsanitized
@pytest.mark.parametrize("seed", range(1, 21))
def test_a_vapour_holds_its_drift(sundog, inputs, seed):
    """A collision that the lists miss shows as a jump of the conserved energy."""
    rarely = {"nstcalcenergy": 100, "nstenergy": 100, "nstcomm": 100}
    run = sundog.mdrun(BEADS.input(inputs, 10, 0.001, seed, nsteps=40000, **rarely))
    conserved = series(run.folder / "out.edr", "Conserved En.")
    assert np.ptp(conserved) / (40000 * BEADS.dt * 1000) < TOLERANCE / 20
    assert (
        np.abs(np.diff(conserved)).max() < 5
    )  # kJ/mol, twice kT; a seen collision leaves 1 at most


def heated(inputs, **more):
    """It starts at 1 K, far from its minimum, and its thermostat is too slow to matter."""
    cold = {"ref_t": 10, "gen_temp": 1, "tau_t": 1000, "nsteps": 400}
    return FLUIDS["helium, hot"].input(inputs, 8, 2.5, seed=1, **{**cold, **more})


@pytest.mark.parametrize("ranks", [1, 4])
def test_a_system_that_heats_itself_is_replanned(sundog, inputs, ranks):
    run = sundog.mdrun(heated(inputs, **EVERY_STEP), ranks=ranks)
    assert series(run.folder / "out.edr", "Temperature")[-1] > 100
    assert any("a temperature of" in reason for reason in replans(run))
    assert run.summary["repeated_steps"] > 0 and run.summary["steps"] == 401
    assert_few_pairs_are_missed(run, FLUIDS["helium, hot"])


@pytest.mark.parametrize("ranks", [1, 4])
def test_a_box_that_shrinks_fast_is_replanned(sundog, inputs, ranks):
    squeeze = barostat("berendsen", ref_p=300, nstpcouple=1, tau_p=5, compressibility=1e-2)
    tpr = BEADS.input(inputs, 7, 0.01, seed=2, nsteps=200, **squeeze, **EVERY_STEP)
    run = sundog.mdrun(tpr, ranks=ranks)
    edges = series(run.folder / "out.edr", "Box-X")
    assert edges[-1] < 0.5 * edges[0]
    assert any("a box that shrinks" in reason for reason in replans(run))
    assert_few_pairs_are_missed(run, BEADS)


@pytest.mark.parametrize("ranks", [1, 2])
def test_an_nstlist_that_the_box_has_no_room_for_is_shortened(sundog, inputs, ranks):
    tpr = BEADS.input(inputs, 7, 1, seed=1, nsteps=200, **EVERY_STEP)
    run = sundog.mdrun(tpr, "-nstlist", 1000, ranks=ranks)
    assert run.summary["nstlist"] < 1000
    assert_few_pairs_are_missed(run, BEADS)


@pytest.mark.parametrize("stop", [3, 7])
def test_a_stop_within_steps_that_are_replanned_is_said_to_be_inexact(sundog, inputs, stop):
    """The lists that the first steps get depend on when those steps are judged."""
    tpr = heated(inputs, nstxout=10, nsteps=40)
    whole = sundog.mdrun(tpr, "-reprod", ranks=2).folder
    folder = sundog.mdrun(tpr, "-reprod", "-nsteps", stop, ranks=2).folder
    assert "may differ in its last bits" in sundog.resume(tpr, folder, "-reprod", ranks=2).stderr
    got, want = (read_trr(f / "out.trr")[-1].x for f in (folder, whole))
    assert np.abs(got - want).max() < 1e-5  # nm, some twenty roundings


@pytest.mark.parametrize("stop", [100, 233])
def test_a_replanned_run_resumes_to_the_bit(sundog, inputs, stop):
    tpr = heated(inputs, nstxout=10, nstxout_compressed=10)
    whole = sundog.mdrun(tpr, "-reprod", ranks=2)
    assert replans(whole)
    folder = sundog.mdrun(tpr, "-reprod", "-nsteps", stop, ranks=2).folder
    sundog.resume(tpr, folder, "-reprod", ranks=2)
    assert_runs_are_identical(folder, whole.folder)
