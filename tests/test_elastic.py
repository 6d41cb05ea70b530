"""`sundog elastic` on one machine. test_slurm.py has the same under a scheduler."""

import json
import os
import shutil
import signal
import time
from contextlib import contextmanager

import numpy as np
import pytest
from agreement import assert_runs_agree
from conftest import EXAMPLE, LAUNCHER, contents
from files import checkpoint_step, read_edr, series
from systems import OFFBEAT, SPRING, STOCHASTIC, gmx, topology
from test_faults import assert_ended, descendants

from elastic import (
    assert_no_frame_is_lost_or_repeated,
    assert_segments_join,
    column,
    read_ledger,
    under_way,
    until,
)

PLAN = ["-plan", "1,4,2,3", "-every"]
DATE_ROUNDING = 0.001  # s, in the ledger


@pytest.fixture
def tpr(inputs):
    return inputs.mixture(
        "triclinic", **{**STOCHASTIC, **OFFBEAT, "nstvout": OFFBEAT["nstxout"]}, nsteps=44
    )


def words_for(sundog, own, tpr, *mdrun):
    files = ["-s", tpr, "-deffnm", "out", "-nb", sundog.device, "-ntomp", 1, "-pin", "off"]
    return [*map(str, ["elastic", "-launcher", "local", *own, "--", *files, *mdrun])]


def elastic(sundog, own, tpr, *mdrun, status=0, **how):
    run = sundog.call(*words_for(sundog, own, tpr, *mdrun), **how)
    assert run.status == status, run.stderr
    return run


def started(sundog, folder, own, tpr, *mdrun, env=None):
    words = words_for(sundog, [*own, "-sample", 0.1], tpr, "-nsteps", -1, "-nstlist", 10, *mdrun)
    return sundog.in_background(*words, folder=folder, env=env)


def stop(process):
    process.terminate()
    stderr = process.communicate(timeout=60)[1]
    assert process.returncode == 1, stderr
    return stderr


def kill_a_rank(process):
    os.kill(descendants(process)[-1], signal.SIGKILL)


@contextmanager
def suspended(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def read_until(process, words):
    while words not in (line := process.stderr.readline()):
        assert line


def xtc_steps(folder):
    lines = gmx(folder, "dump", "-f", "out.xtc").splitlines()
    return [line.split("step=")[1].split("prec")[0] for line in lines if "step=" in line]


def test_a_plan_gives_the_files_of_a_fixed_run(sundog, tpr):
    """The thermostat acts in step 11, on what step 10 summed. No resize is at a search."""
    fixed = sundog.mdrun(tpr, "-nstlist", 10).folder
    run = elastic(sundog, [*PLAN, 11], tpr, "-nstlist", 10, "-json", "out.json")
    ended = time.time()
    assert_runs_agree(run.folder, fixed)
    assert xtc_steps(run.folder) == xtc_steps(fixed) and len(xtc_steps(fixed)) == 7
    assert set(contents(run.folder)) - set(contents(fixed)) == {
        "out.ledger.jsonl",
        "out_prev.cpt",
    }
    assert run.summary["ranks"] == 3 and run.stderr.count("Performance:") == 1

    ledger = read_ledger(run.folder)
    assert column(ledger, "nodes", "first_step", "steps", "reason", "ended_by") == [
        (1, 0, 11, "start", "resize"),
        (4, 11, 11, "plan", "resize"),
        (2, 22, 11, "plan", "resize"),
        (3, 33, 11, "plan", "end"),
    ]
    assert_segments_join(ledger)
    assert ledger[0]["communication_efficiency"] == 1
    next_starts = [*column(ledger[2:], "started"), ended]
    for before, line, next_start in zip(ledger[:-1], ledger[1:], next_starts, strict=True):
        assert 0 < line["communication_efficiency"] <= 1 and line["resize_seconds"] > 0
        assert line["ns_per_day"] == pytest.approx(11 * 2e-6 * 86400 / line["seconds"], rel=1e-4)
        busy = line["nodes"] * line["seconds"]
        # However slow the machine, it is billed between the steps of its two neighbours.
        resizing = max(before["nodes"], line["nodes"]) * line["resize_seconds"]
        most = resizing + line["nodes"] * (next_start - line["started"] + DATE_ROUNDING)
        assert busy <= 3600 * line["node_hours"] <= most


def test_nve_energy_is_continuous_across_each_resize(sundog, inputs):
    tpr = inputs.mixture(nsteps=240, nstcalcenergy=1, nstenergy=1, lincs_iter=2)
    folders = [sundog.mdrun(tpr).folder, elastic(sundog, [*PLAN, 60], tpr).folder]
    assert column(read_ledger(folders[1]), "nodes") == [1, 4, 2, 3]
    assert [frame.step for frame in read_edr(folders[1] / "out.edr")[1]] == [*range(241)]
    fixed, resized = (series(folder / "out.edr", "Total Energy") for folder in folders)
    # The runs stay so close that their energies change alike in each step.
    swing = np.diff(fixed).std()
    for step in (60, 120, 180):
        around = slice(step - 2, step + 3)
        assert np.abs(np.diff(resized[around]) - np.diff(fixed[around])).max() < 0.25 * swing
    assert np.abs(resized - fixed).max() < swing


def test_a_small_system_shrinks_by_its_own_measurements(sundog):
    """No exchange is so fast that the ranks come near this target. So whatever they measure, the
    policy must take its largest step down, to a quarter of the size."""
    folder, size = sundog.new_folder(), 8 if sundog.device == "gpu" else 4
    own = ["-min", 1, "-max", size, "-start", size, "-target", 0.99999]
    with started(sundog, folder, own, EXAMPLE) as process:
        pause = 10 * until(lambda: under_way(folder))["resize_seconds"]  # the policy's
        until(lambda: under_way(folder).get("nodes", size) < size, seconds=120 + pause)
        stop(process)
    first, second, *_ = column(read_ledger(folder), "nodes", "reason")
    assert (first, second) == ((size, "start"), (size // 4, "inefficient"))


@pytest.mark.host
def test_a_stopped_run_goes_on_with_its_plan_and_its_ledger(sundog, tpr):
    folder, plan = sundog.new_folder(), ["-plan", "1,2", "-every", 25]
    with started(sundog, folder, plan, tpr, "-cpi") as process:
        until(lambda: under_way(folder).get("nodes") == 2)
        message = stop(process).splitlines()[-1]
    step = checkpoint_step(folder / "out.cpt")
    assert f"at step {step}, with a checkpoint" in message and not (folder / "out.gro").exists()
    run = elastic(sundog, plan, tpr, "-cpi", "-nsteps", -1, "-maxh", 1e-4, folder=folder)
    assert "Stopped by -maxh" in run.stderr
    step = checkpoint_step(folder / "out.cpt")
    elastic(sundog, plan, tpr, "-cpi", "-nsteps", 17, folder=folder)
    assert_no_frame_is_lost_or_repeated(folder, step + 17)
    ledger = read_ledger(folder)
    assert column(ledger, "nodes", "ended_by") == [
        (1, "resize"),
        (2, "signal"),
        (2, "maxh"),
        (2, "end"),
    ]
    assert_segments_join(ledger)


@pytest.mark.host
def test_nsteps_counts_once_and_a_fresh_run_keeps_the_old_ledger(sundog, tpr):
    plan = ["-plan", "1,2,1", "-every", 4]
    folder = elastic(sundog, plan, tpr, "-nsteps", 13).folder
    assert_no_frame_is_lost_or_repeated(folder, 13)
    old = (folder / "out.ledger.jsonl").read_bytes()
    elastic(sundog, plan, tpr, "-nsteps", 4, folder=folder)
    assert column(read_ledger(folder), "steps") == [4]
    assert (folder / "#out.ledger.jsonl.1#").read_bytes() == old
    backups = set(folder.glob("#*"))
    elastic(sundog, plan, tpr, "-nsteps", 6, "-nobackup", folder=folder)
    assert sum(column(read_ledger(folder), "steps")) == 6 and set(folder.glob("#*")) == backups
    sundog.mdrun(tpr, "-nsteps", 4, folder=folder)
    assert not read_ledger(folder) and (folder / "#out.ledger.jsonl.2#").exists()


@pytest.mark.kills
def test_a_lost_rank_costs_the_steps_since_the_last_checkpoint(sundog, tpr):
    folder = sundog.new_folder()
    with started(sundog, folder, ["-min", 2, "-max", 2], tpr, "-cpt", 0) as process:
        until(lambda: (folder / "out_prev.cpt").exists())
        kill_a_rank(process)
        until(lambda: under_way(folder).get("reason") == "node_lost" or process.poll())
        stop(process)
    ledger = read_ledger(folder)
    assert column(ledger, "ended_by") == ["loss", "signal"] and ledger[1]["first_step"] > 0
    assert_no_frame_is_lost_or_repeated(folder, checkpoint_step(folder / "out.cpt"))


@pytest.mark.host
def test_a_plan_outlives_a_waiting_rank_and_its_own_program(sundog, tpr, tmp_path):
    original, sundog.program = sundog.program, str(tmp_path / "sundog")
    shutil.copy(original, sundog.program)
    folder = sundog.new_folder()
    # If a rank dies as it starts, Open MPI 4's mpiexec can hang until Sundog's deadline ends it.
    prompt = {"SUNDOG_DEADLINE": "30"}
    with started(sundog, folder, ["-plan", "1,2", "-every", 3000], tpr, env=prompt) as process:
        until(lambda: under_way(folder))
        with suspended(descendants(process)[0]):  # or it might finish before the next ranks start
            until(lambda: len(descendants(process)) >= 4)
            os.unlink(sundog.program)
            shutil.copy(original, sundog.program)
            os.kill(max(descendants(process)), signal.SIGKILL)
            read_until(process, "the next ranks will be started again")
            assert under_way(folder)["nodes"] == 1
        until(lambda: under_way(folder).get("nodes") == 2 or process.poll())
        stop(process)
    assert column(read_ledger(folder), "nodes", "ended_by") == [(1, "resize"), (2, "signal")]


@pytest.mark.host
def test_retries_are_bounded_and_take_no_other_runs_checkpoint(sundog, tpr):
    folder = sundog.mdrun(tpr).folder
    with started(sundog, folder, ["-min", 2, "-max", 2], tpr) as process:
        for lost in range(4):
            until(lambda: len(read_ledger(folder)) == lost and under_way(folder))  # noqa: B023
            kill_a_rank(process)
        stderr = process.communicate(timeout=60)[1]
    assert process.returncode == 4 and "too often" in stderr.splitlines()[-1]
    assert column(read_ledger(folder), "first_step", "ended_by") == [(0, "loss")] * 4


@pytest.mark.parametrize("size", [1, 2])
def test_a_blow_up_is_not_retried(sundog, inputs, size):
    atoms = [("A", (5, 5, 5)), ("B", (9.01, 5, 5))]
    top = topology({"SPR": 1}, SPRING.format(length=4))
    tpr = inputs.custom(top, atoms, 20, coulombtype="cut-off", dt=0.87, nstlist=1, nsteps=999)
    run = elastic(sundog, ["-min", size, "-max", size], tpr, status=4)
    assert "blown up" in run.message
    assert column(read_ledger(run.folder), "ended_by") == ["failure"]


@pytest.mark.host
@pytest.mark.parametrize("size", [1, 2])
def test_a_killed_supervisor_leaves_no_rank_and_loses_no_segment(sundog, tpr, size):
    folder, own = sundog.new_folder(), ["-min", size, "-max", size]
    with started(sundog, folder, own, tpr, "-cpt", 0) as process:
        until(lambda: (folder / "out.cpt").exists() and under_way(folder).get("steps"))
        with (folder / ".out.ledger.jsonl.unfinished").open() as record:
            text = record.read()
            until(lambda: under_way(folder)["steps"] > json.loads(text)["steps"])
            record.seek(0)
            assert record.read() == text, "it is rewritten in place, so a kill can tear it"
        second = elastic(sundog, own, tpr, "-cpi", folder=folder, status=2)
        assert "in use by another run" in second.message
        family = descendants(process)
        process.kill()
        assert_ended(family)
    (folder / "out.ledger.jsonl").write_text('{"version": 1, "nod')
    elastic(sundog, own, tpr, "-cpi", "-nsteps", 5, folder=folder)
    ledger = read_ledger(folder)
    assert column(ledger, "ended_by") == ["kill", "end"] and ledger[0]["node_hours"] > 0
    assert_no_frame_is_lost_or_repeated(folder, ledger[1]["first_step"] + 5)


@pytest.mark.host
@pytest.mark.parametrize(
    ("env", "words", "reasons"),
    [
        ({"SUNDOG_MPIEXEC": "false"}, [], ["start"]),
        ({}, ["-halo", "nvshmem"], ["start", "size_failed"]),
    ],
    ids=["launch", "run"],
)
def test_a_size_that_fails_is_left_alone(sundog, tpr, env, words, reasons):
    folder = sundog.new_folder()
    with started(sundog, folder, ["-min", 1, "-max", 2], tpr, *words, env=env) as process:
        read_until(process, "cannot run on 2, and keeps to 1")
        until(lambda: under_way(folder).get("reason") == reasons[-1])
        stop(process)
    assert column(read_ledger(folder), "reason") == reasons
    assert_no_frame_is_lost_or_repeated(folder, checkpoint_step(folder / "out.cpt"))


@pytest.mark.host
def test_a_plan_that_cannot_be_followed_ends_with_a_checkpoint(sundog, tpr):
    plan, env = ["-plan", "1,2", "-every", 20], {"SUNDOG_MPIEXEC": "no such program"}
    run = elastic(sundog, plan, tpr, env=env, status=4)
    assert "cannot start no such program" in run.message
    assert 0 < checkpoint_step(run.folder / "out.cpt") <= 20


@pytest.mark.host
def test_a_ledger_of_version_1_stays_whole(sundog, tpr, request):
    folder = sundog.mdrun(tpr, "-nsteps", 5).folder
    stored = (request.path.parent / "fixtures" / "version-1.ledger.jsonl").read_text()
    (folder / "out.ledger.jsonl").write_text(stored)
    elastic(sundog, ["-min", 1, "-max", 1], tpr, "-cpi", folder=folder)
    assert (folder / "out.ledger.jsonl").read_text().startswith(stored)
    assert len(read_ledger(folder)) == stored.count("\n") + 1

    for text, status in [(stored.replace("nodes", "n", 1), 2), ('{"version": 2}\n', 3)]:
        (folder / "out.ledger.jsonl").write_text(text)
        before = contents(folder)
        run = elastic(sundog, ["-min", 1, "-max", 1], tpr, "-cpi", folder=folder, status=status)
        assert "out.ledger.jsonl, line 1" in run.message and contents(folder) == before


@pytest.mark.host
@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("", 2, "needs -min and -max"),
        ("-min 3 -max 2", 2, "-min 3 is more than -max 2"),
        ("-min 0 -max 2", 2, "-min needs a whole number"),
        ("-min 1 -max 99999999", 2, "-max needs a whole number"),
        ("-min 1 -max", 2, "-max needs a value"),
        ("-min 1 -min 1", 2, "given twice"),
        ("-min 1 -max 2 -target 80", 2, "between 0 and 1"),
        ("-min 1 -max 2 -start 3", 2, "-start must lie"),
        ("-min 1 -max 2 -sample 0", 2, "-sample must lie"),
        ("-min 1 -max 2 -taget 0.7", 2, "did you mean -target?"),
        ("-min 1 -max 2 -deffnm md", 2, "put it after --"),
        ("-min 1 -max 2 -launcher pbs", 2, "auto|local|slurm"),
        ("-min 1 -max 2 -launcher slurm -- -s TPR", 2, "use sbatch"),
        ("-plan 1,2", 2, "need each other"),
        ("-plan 1,,2 -every 5", 2, "between commas"),
        ("-plan 1,4 -every 5 -max 3", 2, "between -min and -max"),
        ("-min 1 -max 2 -- -ntmpi 2", 2, "cannot take -ntmpi"),
        ("-min 1 -max 2 -- -dd 2 1 1", 2, "cannot take -dd"),
        ("-min 1 -max 2 -- -noappend", 2, "cannot take -noappend"),
        ("-min 1 -max 2 -- -ei", 3, "essential dynamics"),
        ("-min 1 -max 2 -- -s missing", 2, "missing.tpr"),
        ("-min 1 -max 2 -- -s TPR -append -cpi", 2, "-append needs the checkpoint"),
    ],
)
def test_wrong_usage_writes_nothing(sundog, line, status, words):
    run = sundog.call("elastic", *[EXAMPLE if word == "TPR" else word for word in line.split()])
    assert (run.status, contents(run.folder)) == (status, {}) and words in run.message


@pytest.mark.host
def test_it_refuses_a_minimisation_and_a_launcher(sundog, inputs):
    own = ["-min", 1, "-max", 2]
    run = elastic(sundog, own, inputs.mixture(integrator="steep"), status=2)
    assert "use sundog mdrun" in run.message
    run = elastic(sundog, own, EXAMPLE, env={**LAUNCHER, "PMI_SIZE": "2"}, status=2)
    assert "without srun or mpirun" in run.message
