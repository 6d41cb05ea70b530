"""A run that cannot go on says why, and leaves nothing wrong behind."""

import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import contents, wait_for
from files import checkpoint_step, read_edr, read_trr
from systems import GMX, OFFBEAT, SHAPES, SPRING, STOCHASTIC, barostat, gmx_mdrun, topology

OFTEN = ["-cpt", 0, "-nstlist", 20]


@pytest.fixture
def tpr(inputs):
    return inputs.mixture(**STOCHASTIC, **OFFBEAT)


def assert_only_good_frames(folder):
    assert all(np.isfinite(frame.x).all() for frame in read_trr(folder / "out.trr"))
    assert all(np.isfinite([*e.values.values()]).all() for e in read_edr(folder / "out.edr")[1])
    assert not (folder / "out.gro").exists()
    assert "Finished mdrun" not in (folder / "out.log").read_text()


@pytest.mark.parametrize("ranks", [1, 2])
def test_overlapping_atoms_are_named(sundog, inputs, ranks):
    atoms = [("X", (1, 1, 1)), ("X", (4, 4, 4)), ("X", (4, 4, 4))]
    run = sundog.mdrun(inputs.custom(topology({"ION": 3}), atoms, 5), ranks=ranks, status=4)
    assert "step 0:" in run.message and "atoms 2 and 3 " in run.message
    assert_only_good_frames(run.folder)


CHARGED_SITE = """
[ moleculetype ]
TWO 0
[ atoms ]
1 Z 1 TWO A 1  1
2 Z 1 TWO B 1  0
3 V 1 TWO M 1 -1
[ bonds ]
1 2 1 0.2 1000
[ virtual_sites2 ]
3 1 2 1 0
"""


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("integrator", ["md", "steep"])
def test_two_charges_on_one_spot_are_named(sundog, inputs, integrator, ranks):
    """With no repulsion between them, their force is zero and nothing would blow up."""
    atoms = [("A", (1, 1, 1)), ("B", (1.2, 1, 1)), ("M", (1.3, 1.3, 1.3))]
    tpr = inputs.custom(topology({"TWO": 1}, CHARGED_SITE), atoms, 4, integrator=integrator)
    run = sundog.mdrun(tpr, ranks=ranks, status=4)
    assert "atoms 1 and 3 (A of TWO 1, M of TWO 1) lie on one spot" in run.message
    excluded = topology({"TWO": 1}, f"{CHARGED_SITE}[ exclusions ]\n1 3\n")
    sundog.mdrun(inputs.custom(excluded, atoms, 4, integrator=integrator), ranks=ranks)


@pytest.mark.parametrize("ranks", [1, 4])
def test_a_blow_up_names_its_cause_and_saves_its_surroundings(sundog, inputs, ranks):
    """Two ions overlap across a face of the box. One water is near them, and one is not."""
    waters = [
        (name, tuple(np.add(x, at)))
        for at in [(0.4, 2, 2), (3, 3, 3)]
        for name, x in SHAPES["SOL"].items()
    ]
    atoms = [*waters, ("X", (0.03, 2, 2)), ("X", (4.95, 2, 2))]
    run = sundog.mdrun(
        inputs.custom(topology({"SOL": 2, "ION": 2}), atoms, 5), ranks=ranks, status=4
    )
    assert "step 0: the system has blown up: atoms 7 and 8 (X of ION 3, X of ION 4)" in run.message
    force = re.search(
        r"force there, (\S+) kJ/mol/nm, is from the non-bonded pair of atoms 7 and 8 "
        r".* 0.08 nm apart",
        run.message,
    )
    assert float(force[1]) == pytest.approx(48 * 0.45 * 0.42**12 / 0.08**13, rel=0.01)
    assert "out_blowup.pdb" in run.message
    lines = [
        line
        for line in (run.folder / "out_blowup.pdb").read_text().splitlines()
        if line.startswith("ATOM")
    ]
    assert [(int(line[6:11]), line[17:20]) for line in lines] == [
        (1, "SOL"),
        (2, "SOL"),
        (3, "SOL"),
        (7, "ION"),
        (8, "ION"),
    ]
    assert_only_good_frames(run.folder)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_time_step_that_is_too_long_blows_up_cleanly(sundog, inputs, ranks):
    fixed = {"verlet_buffer_tolerance": -1, "rlist": 0.9}
    run = sundog.mdrun(
        inputs.mixture(dt=0.012, nsteps=2000, nstxout=1, **fixed), ranks=ranks, status=4
    )
    assert "blown up" in run.message and "The largest force there" in run.message
    assert_only_good_frames(run.folder)


def test_a_blow_up_leaves_the_last_good_checkpoint(sundog, inputs):
    """The step is just too long for this spring, so its swing grows for a while."""
    top, atoms = (
        topology({"SPR": 1}, SPRING.format(length=4)),
        [("A", (5, 5, 5)), ("B", (9.01, 5, 5))],
    )
    tpr = inputs.custom(
        top, atoms, 20, coulombtype="cut-off", dt=0.87, nstlist=1, nstxout=1, nsteps=999
    )
    run = sundog.mdrun(tpr, "-cpt", 0, status=4)
    assert "blown up: atom" in run.message and "the Bond term of atoms 1 and 2" in run.message
    assert_only_good_frames(run.folder)
    assert f"step {checkpoint_step(run.folder / 'out.cpt')}:" in run.message
    assert sundog.call("inspect", run.folder / "out.cpt").status == 0


@pytest.mark.host
@pytest.mark.parametrize("name", ["out.trr", "out.edr", "out.log", "out.gro", "out.cpt"])
def test_a_full_disk_is_reported(sundog, inputs, name):
    folder = sundog.new_folder()
    (folder / name).symlink_to("/dev/full")
    run = sundog.mdrun(
        inputs.mixture(), folder=folder, ranks=2 if name == "out.edr" else 1, status=4
    )
    assert name in run.message and "No space left" in run.message


@pytest.mark.host
@pytest.mark.parametrize("ranks", [1, 2])
def test_exhausted_memory_is_reported(sundog, inputs, ranks):
    if b"__asan_init" in Path(sundog.program).read_bytes():
        pytest.skip("AddressSanitizer cannot start with its address space limited")
    tpr = inputs.mixture(fourier_nx=512, fourier_ny=512, fourier_nz=512)
    run = sundog.mdrun(tpr, ranks=ranks, launcher=["prlimit", f"--as={3 << 29}"], status=4)
    assert "out of memory" in run.message and run.stderr.count("sundog:") == 1
    assert not (run.folder / "out.log").exists()


def test_a_box_that_gets_too_small_leaves_a_usable_checkpoint(sundog, inputs):
    squeeze = barostat("berendsen", ref_p=100, nstpcouple=1, compressibility=1e-2)
    tpr = inputs.custom(topology({"ION": 1}), [("X", (1, 1, 1))], 2.2, **squeeze, nsteps=999)
    run = sundog.mdrun(tpr, "-cpt", 0, status=4)
    step = int(re.search(r"step (\d+): the box has shrunk to less than twice", run.message)[1])
    assert step % 10 > 0 and checkpoint_step(run.folder / "out.cpt") == step - step % 10
    assert sundog.resume(tpr, run.folder, "-nsteps", step % 10, status=4).message == run.message
    sundog.resume(tpr, run.folder, "-nsteps", step % 10 - 1)
    assert 2 < read_edr(run.folder / "out.edr")[1][-1].values["Box-X"] < 2.005


@pytest.mark.host
def test_a_warning_outlasts_a_restart(sundog, inputs):
    tpr = inputs.mixture(lincs_warnangle=5)
    folder = sundog.mdrun(tpr, ranks=2).folder
    sundog.resume(tpr, folder)
    assert "LINCS WARNING" in (folder / "out.log").read_text().split("Restarting")[0]


@pytest.mark.host
def test_a_slow_disk_is_no_lost_rank(sundog, tpr):
    env = {**sundog.file_faults(slow=5), "SUNDOG_DEADLINE": "2"}
    run = sundog.mdrun(tpr, *OFTEN, "-nsteps", 100, ranks=2, env=env)
    assert run.summary["timed_seconds"] > 4


def descendants(process):
    """The launcher, if this process has started one, and then the ranks."""
    parents = {}
    for entry in Path("/proc").glob("[0-9]*/stat"):
        try:
            parents[int(entry.parent.name)] = int(entry.read_text().rsplit(")", 1)[1].split()[1])
        except OSError:
            continue
    found = [process.pid]
    for parent in found:
        found += sorted(pid for pid, its in parents.items() if its == parent)
    return found[1:]


def assert_ended(pids):
    def is_alive(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
        except OSError:
            return False

    deadline = time.monotonic() + 20
    while any(map(is_alive, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.host
@pytest.mark.parametrize(
    ("victim", "number", "transport", "words"),
    [
        (1, signal.SIGKILL, "direct", "a rank was lost"),
        (3, signal.SIGKILL, "mpi", "a rank was lost"),
        (0, signal.SIGKILL, "direct", "a rank was lost"),
        (1, signal.SIGSTOP, "direct", "waited in vain"),
        (3, signal.SIGSTOP, "mpi", "waited in vain"),
        (2, signal.SIGSTOP, "mpi-stream", "waited in vain"),
    ],
    ids=[
        "first killed",
        "last killed",
        "launcher killed",
        "first stalled",
        "last stalled",
        "thread",
    ],
)
def test_a_lost_rank_ends_the_others(sundog, tpr, victim, number, transport, words):
    folder, env = sundog.new_folder(), {"SUNDOG_DEADLINE": "3"}
    with sundog.started(tpr, folder, *OFTEN, "-halo", transport, ranks=3, env=env) as process:
        wait_for(folder / "out.cpt", process)
        family = descendants(process)
        os.kill(family[victim], number)
        stderr = process.communicate(timeout=60)[1]
    assert process.returncode == 4 and words in stderr.splitlines()[-1]
    assert len(family) == 4 and stderr.count("sundog:") == 1
    assert_ended(family)
    first = sundog.resume(tpr, folder, "-nsteps", 5).summary["first_step"]
    assert [frame.step for frame in read_trr(folder / "out.trr")] == [*range(0, first + 6, 6)]


@pytest.mark.host
def test_a_job_survives_suspension_and_a_signal_to_every_process(sundog, tpr):
    """Batch systems do both."""
    folder = sundog.new_folder()
    with sundog.started(tpr, folder, *OFTEN, ranks=2, env={"SUNDOG_DEADLINE": "3"}) as process:
        wait_for(folder / "out.cpt", process)
        family = [*descendants(process), process.pid]
        for number, pause in [(signal.SIGSTOP, 6), (signal.SIGCONT, 0.5), (signal.SIGTERM, 0)]:
            for pid in family:
                os.kill(pid, number)
            time.sleep(pause)
        stderr = process.communicate(timeout=60)[1]
    assert process.returncode == 1, stderr
    assert f"at step {checkpoint_step(folder / 'out.cpt')}," in stderr


@pytest.mark.host
def test_a_second_job_on_the_same_files_is_refused(sundog, tpr):
    folder = sundog.new_folder()
    with sundog.started(tpr, folder, *OFTEN) as process:
        wait_for(folder / "out_prev.cpt", process)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        before = contents(folder)
        assert "out.cpt is in use" in sundog.resume(tpr, folder, status=2).message
        for option, name in [("-x", "out.xtc"), ("-c", "out.gro")]:
            run = sundog.call("mdrun", "-s", tpr, option, name, folder=folder)
            assert run.status == 2 and f"{name} is in use" in run.message
        with pytest.raises(AssertionError, match="lock"):
            gmx_mdrun(folder, "-s", tpr, "-deffnm", "out", "-cpi", program=GMX)
        assert contents(folder) == before
