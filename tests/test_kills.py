"""Whenever a run is killed or its disk fills, resuming ends in the files of an untouched run."""

import os
import random
import re
import shutil
import signal
import subprocess
import time

import pytest
from agreement import assert_runs_are_identical
from files import checkpoint_step, read_edr, read_trr
from hybrids import perturbed_mixture, states
from pulling import corner_molecules, pulling
from systems import OFFBEAT, STOCHASTIC

KILLS = int(os.environ.get("KILLS", 12))
OFTEN = ["-reprod", "-nstlist", 10, "-cpt", 0]


@pytest.fixture
def tpr(inputs):
    return inputs.mixture(**STOCHASTIC, **OFFBEAT, nsteps=25)


def step_on_disk(folder):
    return checkpoint_step(folder / "out.cpt") if (folder / "out.cpt").exists() else 0


def was_writing_a_checkpoint(folder):
    log = (folder / "out.log").read_text() if (folder / "out.log").exists() else ""
    begun = re.findall(r"Writing checkpoint, step (\d+)", log.split("Started mdrun")[-1])
    return bool(begun) and int(begun[-1]) > step_on_disk(folder)


@pytest.mark.kills
@pytest.mark.parametrize("ranks", [1, 2])
def test_kills_at_random_moments(sundog, tpr, ranks):
    """KILLS sets their number. With two ranks it is the supervisor that is killed."""
    start = time.monotonic()
    sundog.mdrun(tpr, *OFTEN, "-nsteps", 40, ranks=ranks)
    span, moments, folder = time.monotonic() - start, random.Random(ranks), sundog.new_folder()
    steps, interrupted = [0], 0
    for _ in range(KILLS):
        with sundog.started(tpr, folder, *OFTEN, "-cpi", ranks=ranks) as process:
            time.sleep(moments.uniform(0, 1.5 * span))
            process.kill()
            assert process.wait() == -signal.SIGKILL, process.stderr.read()
        steps.append(step_on_disk(folder))
        interrupted += was_writing_a_checkpoint(folder)
    print(f"{KILLS} kills over {steps[-1]} steps; a checkpoint was under way after {interrupted}")
    assert steps == sorted(steps) and steps[-1] > 0
    last = sundog.resume(tpr, folder, *OFTEN, "-nsteps", 5, ranks=ranks).summary["first_step"] + 5
    assert_runs_are_identical(
        folder, sundog.mdrun(tpr, *OFTEN, "-nsteps", last, ranks=ranks).folder
    )
    assert not list(folder.glob(".*"))


@pytest.mark.host
@pytest.mark.parametrize(("fault", "status"), [("kill_at", -signal.SIGKILL), ("full_at", 4)])
def test_a_fault_at_each_call_of_a_checkpoint(sundog, tpr, fault, status):
    """The first checkpoint takes six calls and the second nine. The last of each is optional."""
    whole, steps = sundog.mdrun(tpr, *OFTEN).folder, set()
    for call in range(1, 19):
        run = sundog.mdrun(tpr, *OFTEN, env=sundog.file_faults(**{fault: call}), status=status)
        assert status < 0 or ("No space left" in run.message and not list(run.folder.glob(".*")))
        steps.add(sundog.resume(tpr, run.folder, *OFTEN).summary["first_step"])
        assert_runs_are_identical(run.folder, whole)
    assert steps == {0, 10, 20}


@pytest.mark.kills
def test_the_files_of_modules_get_each_row_once(sundog, inputs):
    """Each kill comes while a checkpoint is written, when the files are ahead of the one before."""
    spring = {"groups": "1 2", "k": 500, "start": "yes"}
    settings = pulling(
        corner_molecules(inputs)[:2], spring, nstxout=1, nstfout=7, fout_average="yes"
    )
    settings |= states([[0.2] * 5, [0.3] * 5]) | STOCHASTIC | OFFBEAT
    tpr = inputs.edited(top=perturbed_mixture(), **settings, nstdhdl=5, nsteps=45)
    whole, folder, steps = sundog.mdrun(tpr, *OFTEN).folder, sundog.new_folder(), []
    for _ in range(3):
        sundog.resume(
            tpr, folder, *OFTEN, env=sundog.file_faults(kill_at=14), status=-signal.SIGKILL
        )
        steps.append(step_on_disk(folder))
    sundog.resume(tpr, folder, *OFTEN)
    assert steps == [10, 20, 30]
    for name in ("out.xvg", "out_pullx.xvg", "out_pullf.xvg"):
        assert (folder / name).read_text() == (whole / name).read_text()


def assert_recovers(sundog, tpr, run):
    assert run.stderr.count("sundog:") == 1 and not (run.folder / "out.gro").exists()
    assert read_trr(run.folder / "out.trr") and read_edr(run.folder / "out.edr")[1]  # none is torn
    assert sundog.resume(tpr, run.folder, *OFTEN).summary["first_step"] > 0
    assert_runs_are_identical(run.folder, sundog.mdrun(tpr, *OFTEN).folder)


@pytest.mark.host
def test_a_write_that_stops_within_a_frame(sundog, tpr):
    run = sundog.mdrun(tpr, *OFTEN, launcher=["prlimit", "--fsize=190000"], status=4)
    assert "cannot write out.trr" in run.message
    assert_recovers(sundog, tpr, run)


@pytest.mark.host
@pytest.mark.parametrize("kilobytes", [260, 320, 380])
def test_a_disk_that_really_fills(sundog, tpr, tmp_path, kilobytes):
    private = ["unshare", "--map-root-user", "--mount"]
    mount = ["mount", "-t", "tmpfs", "none", tmp_path]
    if (
        not shutil.which("unshare")
        or subprocess.run([*private, *mount], capture_output=True).returncode
    ):
        pytest.skip("this machine allows no private mounts")
    (tmp_path / "disk").mkdir()
    script = f"""mount -t tmpfs -o size={kilobytes}k none ../disk && cd ../disk || exit
                 "$@"; status=$?; cp -r . "$OLDPWD"; exit $status"""
    run = sundog.mdrun(tpr, *OFTEN, launcher=[*private, "sh", "-c", script, "sh"], status=4)
    assert "No space left" in run.message
    assert_recovers(sundog, tpr, run)


@pytest.mark.host
def test_a_file_system_without_locks_or_links(sundog, tpr):
    env = sundog.file_faults(primitive=1)
    folder = sundog.mdrun(tpr, *OFTEN, "-nsteps", 15, env=env).folder
    sundog.resume(tpr, folder, *OFTEN, env=env)
    assert checkpoint_step(folder / "out_prev.cpt") == 20
    assert_runs_are_identical(folder, sundog.mdrun(tpr, *OFTEN).folder)
