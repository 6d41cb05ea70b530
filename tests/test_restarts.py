"""A run that is stopped and resumed is the run that was never stopped."""

import re
import signal

import numpy as np
import pytest
from agreement import assert_runs_agree, assert_runs_are_identical
from conftest import wait_for
from files import checkpoint_step, nearest_image, read_edr, read_trr, series
from systems import GMX, OFFBEAT, STOCHASTIC, barostat, gmx, gmx_mdrun, thermostat

EXACT = ["-reprod", "-nstlist", 20]
COUPLED = {**thermostat("berendsen"), **barostat("berendsen")}


def averages(folder):
    return re.search(r"Statistics over.*?T-Rest.*?\n.*?\n", last_part_of_log(folder), re.S)[0]


def last_part_of_log(folder):
    return (folder / "out.log").read_text().split("Started mdrun")[-1]


@pytest.mark.parametrize("ranks", [1, 4])
def test_with_reprod_the_bits_are_the_same(sundog, inputs, ranks):
    """It stops before the second search, twice between two, at one, and just after one."""
    tpr = inputs.mixture("triclinic", **STOCHASTIC, **OFFBEAT, nsteps=70, continuation="no")
    whole, folder = sundog.mdrun(tpr, *EXACT, ranks=ranks).folder, sundog.new_folder()
    for steps in (3, 23, 8, 6, 1):
        run = sundog.resume(tpr, folder, *EXACT, "-nsteps", steps, ranks=ranks)
        assert "not to the bit" not in run.stderr
    assert checkpoint_step(folder / "out.cpt") == 41
    run = sundog.resume(tpr, folder, *EXACT, ranks=ranks, env={"SUNDOG_TINY_BUFFERS": "1"})
    assert run.summary["first_step"] == 41 and run.summary["domains"] == ranks
    assert_runs_are_identical(folder, whole)
    assert averages(folder) == averages(whole)


@pytest.mark.host
def test_reprod_on_another_layout_says_that_it_is_not_exact(sundog, inputs):
    tpr = inputs.mixture(**COUPLED, **OFFBEAT, nsteps=36)
    folder = sundog.mdrun(tpr, *EXACT, "-nsteps", 27).folder
    assert "not to the bit" in sundog.resume(tpr, folder, *EXACT, ranks=2).stderr
    assert_runs_agree(folder, inputs.reference(tpr))


@pytest.mark.parametrize("stop", [20, 11])
def test_the_coupling_carries_over(sundog, inputs, stop):
    """The thermostat acts in step 11, on what step 10 summed."""
    tpr = inputs.mixture(**STOCHASTIC, **OFFBEAT, nsteps=36)
    whole, folder = (sundog.mdrun(tpr, "-nstlist", 10, "-nsteps", n).folder for n in (36, stop))
    sundog.resume(tpr, folder, "-nstlist", 10)
    assert_runs_agree(folder, whole)
    work = [
        series(f / "out.edr", "Conserved En.") - series(f / "out.edr", "Total Energy")
        for f in (folder, whole)
    ]
    assert abs(work[1][-1]) > 10 and np.allclose(*work, atol=0.1)


def test_one_run_goes_through_layouts_devices_and_programs(sundog, inputs):
    tpr = inputs.mixture("triclinic", **COUPLED, **OFFBEAT, nsteps=48)
    folder, device = sundog.new_folder(), sundog.device
    for where, ranks, steps in [("cpu", 1, 7), (device, 4, 10), (device, 3, 3), (device, 1, 8)]:
        sundog.device = where
        run = sundog.resume(tpr, folder, "-nsteps", steps, ranks=ranks)
        assert (run.summary["backend"], run.summary["ranks"]) == (where, ranks)
    words = ["-s", tpr, "-deffnm", "out", "-cpi", "-append"]
    gmx_mdrun(folder, *words, "-nsteps", 8, program=GMX)
    assert sundog.resume(tpr, folder, "-append", ranks=2).summary["first_step"] == 36
    reference = inputs.reference(tpr)
    assert_runs_agree(folder, reference)
    got, want = (read_edr(f / "out.edr")[1] for f in (folder, reference))
    for ours, theirs in zip(got, want, strict=True):
        assert ours.values["Conserved En."] == pytest.approx(theirs.values["Conserved En."], abs=1)
        assert ours.sums.get("Potential") == pytest.approx(theirs.sums.get("Potential"), rel=2e-4)
    for option, name in [
        ("-f", "out.trr"),
        ("-f", "out.xtc"),
        ("-f", "out.cpt"),
        ("-e", "out.edr"),
    ]:
        gmx(folder, "check", option, name)
    assert re.findall(r"step= *(\d+)", gmx(folder, "dump", "-f", "out.xtc")) == [
        str(step) for step in range(0, 49, 7)
    ]


@pytest.mark.host
def test_a_finished_run_can_be_extended(sundog, inputs):
    tpr = inputs.mixture(**STOCHASTIC, **OFFBEAT, nsteps=33)
    folder = sundog.mdrun(tpr, *EXACT).folder
    gmx(folder, "convert-tpr", "-s", tpr, "-extend", 0.04, "-o", "longer.tpr")
    assert sundog.resume(folder / "longer.tpr", folder, *EXACT).summary["steps"] == 21
    assert_runs_are_identical(folder, sundog.mdrun(folder / "longer.tpr", *EXACT).folder)
    assert "convert-tpr -extend" in sundog.resume(tpr, folder, status=2).message


@pytest.mark.host
def test_resuming_a_finished_run_repeats_no_frame(sundog, inputs):
    tpr = inputs.mixture(**STOCHASTIC, **OFFBEAT, nsteps=33)
    whole, folder = (sundog.mdrun(tpr, *EXACT).folder for _ in range(2))
    assert sundog.resume(tpr, folder, *EXACT).summary["steps"] == 1
    assert_runs_are_identical(folder, whole)


@pytest.mark.host
def test_grompp_takes_the_state(sundog, inputs):
    tpr = inputs.mixture("triclinic", **COUPLED, **OFFBEAT, nsteps=36)
    folder, source = sundog.mdrun(tpr).folder, inputs.relaxed("triclinic")
    words = ["-f", tpr.parent / "grompp.mdp", "-c", "out.gro", "-t", "out.cpt", "-maxwarn", 9]
    gmx(folder, "grompp", *words, "-p", source / "topol.top", "-n", source / "index.ndx")
    before = read_trr(folder / "out.trr")[-1]
    after = read_trr(sundog.mdrun(folder / "topol.tpr", "-nsteps", 0).folder / "out.trr")[0]
    assert np.array_equal(after.v, before.v) and np.allclose(after.box, before.box, atol=1e-6)
    assert np.abs(nearest_image(after.x - before.x, before.box)).max() < 2e-6


@pytest.mark.host
@pytest.mark.parametrize("edge", [2**31, 2**32])
def test_a_checkpoint_beyond_32_bits(sundog, inputs, edge):
    tpr = inputs.mixture(**STOCHASTIC, **OFFBEAT, init_step=edge - 15, nsteps=40)
    folder = sundog.mdrun(tpr, *EXACT, "-nsteps", 22).folder
    assert checkpoint_step(folder / "out.cpt") == edge + 7
    sundog.resume(tpr, folder, *EXACT)
    assert_runs_are_identical(folder, sundog.mdrun(tpr, *EXACT).folder)


def assert_resumes_without_a_gap(sundog, tpr, folder):
    stop = checkpoint_step(folder / "out.cpt")
    assert stop == read_edr(folder / "out.edr")[1][-1].step and not (folder / "out.gro").exists()
    assert "Finished mdrun" in last_part_of_log(folder)
    sundog.resume(tpr, folder, "-nsteps", 20)
    assert [f.step for f in read_trr(folder / "out.trr")] == [*range(0, stop + 21, 6)]
    assert [e.step for e in read_edr(folder / "out.edr")[1]] == [
        *range(0, stop + 20, 15),
        stop + 20,
    ]
    return stop


@pytest.mark.parametrize(("ranks", "number"), [(1, signal.SIGTERM), (2, signal.SIGINT)])
def test_a_signal_stops_the_run_with_a_checkpoint(sundog, inputs, ranks, number):
    tpr, folder = inputs.mixture(**STOCHASTIC, **OFFBEAT), sundog.new_folder()
    with sundog.started(tpr, folder, ranks=ranks) as process:
        wait_for(folder / "out.trr", process)
        process.send_signal(number)
        stderr = process.communicate(timeout=100)[1]
    stop = assert_resumes_without_a_gap(sundog, tpr, folder)
    assert process.returncode == 1 and f"signal at step {stop}," in stderr


@pytest.mark.host
@pytest.mark.parametrize("ranks", [1, 2])
def test_maxh_stops_the_run_with_a_checkpoint(sundog, inputs, ranks):
    tpr = inputs.mixture(**STOCHASTIC, **OFFBEAT)
    run = sundog.mdrun(tpr, "-nsteps", -1, "-maxh", 1 / 3600, "-cpt", -1, ranks=ranks)
    assert (run.summary["stopped_by"], run.summary["checkpoints"]) == ("maxh", 1)
    assert run.summary["timed_seconds"] + run.summary["seconds_to_first_step"] >= 0.99
    assert_resumes_without_a_gap(sundog, tpr, run.folder)


@pytest.mark.host
def test_maxh_keeps_an_earlier_structure_but_not_under_its_name(sundog, inputs):
    """The run had finished once, and has been extended. Nothing replaces the file."""
    folder = sundog.mdrun(inputs.mixture()).folder
    earlier = (folder / "out.gro").read_bytes()
    run = sundog.resume(inputs.mixture(), folder, "-nsteps", -1, "-maxh", 1e-7, "-nobackup")
    assert not (folder / "out.gro").exists() and "has been backed up" in run.stderr
    assert (folder / "#out.gro.1#").read_bytes() == earlier


def test_resethway_counts_half_of_maxh(sundog, inputs):
    tpr = inputs.mixture(**STOCHASTIC, **OFFBEAT)
    summary = sundog.mdrun(tpr, "-nsteps", -1, "-maxh", 2 / 3600, "-resethway").summary
    assert 0 < summary["timed_steps"] <= summary["steps"]
    assert summary["timed_steps"] < summary["steps"] or summary["seconds_to_first_step"] > 0.9
