"""The trimmed outer list, which otherwise only millions of atoms on a GPU get."""

import pytest
from agreement import assert_runs_agree, assert_runs_are_identical
from fluids import BEADS, FLUIDS
from test_domains import COUPLED
from test_multidir import EXACT
from test_replanning import EVERY_STEP, assert_few_pairs_are_missed, heated, replans
from test_reprod import STOP, TINY, window

TRIMMED = {"SUNDOG_TRIM_LISTS": "1"}


@pytest.mark.parametrize("ranks", [1, 4])
def test_a_run_follows_that_of_gromacs(sundog, inputs, ranks):
    tpr = inputs.mixture(box="triclinic", **COUPLED)
    run = sundog.mdrun(tpr, "-nstlist", 10, ranks=ranks, env=TRIMMED | TINY)
    assert run.summary["rlist"] > sundog.mdrun(tpr, "-nstlist", 10, "-nsteps", 0).summary["rlist"]
    assert_runs_agree(run.folder, inputs.reference(tpr))


@pytest.mark.unsanitized
@pytest.mark.parametrize(("share", "ranks"), [(0.1, 1), (1, 2)])
def test_a_wider_list_makes_up_for_the_missing_atoms(sundog, inputs, share, ranks):
    tpr = BEADS.input(inputs, 7, share, seed=3, nsteps=1000, **EVERY_STEP)
    run = sundog.mdrun(tpr, "-nstlist", 20, ranks=ranks, env=TRIMMED)
    whole = sundog.mdrun(tpr, "-nstlist", 20, ranks=ranks)
    assert run.summary["rlist"] > whole.summary["rlist"]
    assert_few_pairs_are_missed(run, BEADS)


def test_a_system_that_heats_itself_is_replanned(sundog, inputs):
    run = sundog.mdrun(heated(inputs, **EVERY_STEP), env=TRIMMED)
    assert replans(run) and run.summary["repeated_steps"] > 0
    assert_few_pairs_are_missed(run, FLUIDS["helium, hot"])


def test_a_given_list_is_not_trimmed(sundog, inputs):
    tpr = inputs.mixture(verlet_buffer_tolerance=-1, rlist=1.0, nstlist=10)
    runs = [sundog.mdrun(tpr, "-reprod", env=env).folder for env in (TRIMMED, {})]
    assert_runs_are_identical(*runs)


def test_a_window_resumes_to_the_bit_with_other_capacities(sundog, inputs):
    tpr = window(inputs)
    whole = sundog.mdrun(tpr, *EXACT, env=TRIMMED)
    folder = sundog.mdrun(tpr, *EXACT, "-nsteps", STOP, env=TRIMMED | TINY).folder
    sundog.resume(tpr, folder, *EXACT, env=TRIMMED)
    assert_runs_are_identical(folder, whole.folder)
    untrimmed = sundog.mdrun(tpr, *EXACT, "-nsteps", 0)
    assert whole.summary["rlist"] > untrimmed.summary["rlist"]
