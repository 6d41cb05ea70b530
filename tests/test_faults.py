"""A run that cannot go on says why, and leaves nothing wrong behind."""

import signal
import subprocess
import time

import numpy as np
import pytest
from files import read_edr, read_trr
from systems import thermostat, topology


def assert_only_good_frames(folder):
    assert all(np.isfinite(frame.x).all() for frame in read_trr(folder / "out.trr"))
    assert all(np.isfinite([*e.values.values()]).all() for e in read_edr(folder / "out.edr")[1])
    assert not (folder / "out.gro").exists()
    assert "Finished mdrun" not in (folder / "out.log").read_text()


@pytest.mark.parametrize("ranks", [1, 2])
def test_overlapping_atoms_are_named(sundog, inputs, ranks):
    atoms = [("X", (1, 1, 1)), ("X", (4, 4, 4)), ("X", (4, 4, 4))]
    run = sundog.mdrun(inputs.custom(topology({"ION": 3}), atoms, 5), ranks=ranks, status=4)
    assert "step 0" in run.message and ("atom 2 " in run.message or "atom 3 " in run.message)
    assert_only_good_frames(run.folder)


def test_a_time_step_that_is_too_long_blows_up_cleanly(sundog, inputs):
    fixed = {"verlet_buffer_tolerance": -1, "rlist": 0.9}
    run = sundog.mdrun(inputs.mixture(dt=0.012, nsteps=2000, nstxout=1, **fixed), status=4)
    assert "blown up" in run.message
    assert_only_good_frames(run.folder)


@pytest.mark.host
@pytest.mark.parametrize("name", ["out.trr", "out.edr", "out.log", "out.gro"])
def test_a_full_disk_is_reported(sundog, inputs, name):
    folder = sundog.new_folder()
    (folder / name).symlink_to("/dev/full")
    run = sundog.mdrun(
        inputs.mixture(), folder=folder, ranks=2 if name == "out.edr" else 1, status=4
    )
    assert name in run.message and "No space left" in run.message


@pytest.mark.parametrize(("ranks", "number"), [(1, signal.SIGTERM), (2, signal.SIGINT)])
def test_a_signal_stops_the_run_with_whole_files(sundog, inputs, ranks, number):
    tpr = inputs.mixture(**thermostat("v-rescale"), nstxout=100, nstvout=0, nstfout=0)
    folder = sundog.new_folder()
    command = [sundog.program, *sundog.options(tpr, ranks), "-nsteps", "-1"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 60
            while not ((folder / "out.trr").exists() and (folder / "out.trr").stat().st_size):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            process.send_signal(number)
            stderr = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    last = read_edr(folder / "out.edr")[1][-1].step
    assert process.returncode == 1 and f"signal after step {last};" in stderr
    assert_only_good_frames(folder)
