"""-multidir runs each directory as if it were alone."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from agreement import assert_runs_agree, assert_runs_are_identical
from conftest import wait_for
from files import checkpoint_step
from systems import OFFBEAT, STOCHASTIC, topology
from test_faults import assert_ended, descendants

EXACT = ["-reprod", "-nstlist", 20]
PROMPT_KILL = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}


@pytest.fixture
def short(inputs):
    return inputs.mixture()


@pytest.fixture
def other(inputs):
    return inputs.mixture(**STOCHASTIC, **OFFBEAT)


@pytest.fixture
def endless(inputs):
    return inputs.mixture(**STOCHASTIC, **OFFBEAT, nsteps=-1)


def lay_out(sundog, **tprs):
    folder = sundog.new_folder()
    for name, tpr in tprs.items():
        (folder / name).mkdir()
        shutil.copy(tpr, folder / name / "out.tpr")
    return folder


def command(sundog, *words):
    usual = ["-deffnm", "out", "-json", "out.json", "-nb", sundog.device, "-ntomp", 1]
    return ["mdrun", *map(str, [*usual, "-pin", "off", "-multidir", *words])]


def multidir(sundog, folder, *words, status=0, **how):
    run = sundog.call(*command(sundog, *words), folder=folder, **how)
    assert run.status == status, run.stderr
    return run


def started(sundog, folder, *words, env=None):
    return sundog.in_background(*command(sundog, *words), folder=folder, env=env)


def alone(sundog, tpr, *words, ranks=1, env=None):
    layout = ["-nb", sundog.device, "-ntomp", 1, "-ntmpi", ranks]
    run = sundog.call("mdrun", "-s", tpr, "-deffnm", "out", *layout, *EXACT, *words, env=env)
    assert run.status == 0, run.stderr
    return run.folder


def summary(folder):
    return json.loads((folder / "out.json").read_text())


def test_runs_with_two_domains_each_agree_with_gromacs(sundog, inputs, short):
    folder = lay_out(sundog, a=short, b=short)
    multidir(sundog, folder, "a", "b", "-ntmpi", 4)
    for name in "ab":
        assert summary(folder / name)["domains"] == 2
        assert summary(folder / name)["backend"] == sundog.device
        assert_runs_agree(folder / name, inputs.reference(short))


@pytest.mark.host
@pytest.mark.parametrize(
    ("ranks", "launcher", "words"),
    [(1, [], []), (1, [], ["-ntmpi", 2]), (2, ["mpiexec", "-n", "4"], [])],
)
def test_each_run_has_the_bits_that_it_has_alone(sundog, short, other, ranks, launcher, words):
    folder = lay_out(sundog, a=short, b=other)
    (folder / "scratch").mkdir()
    env = {} if launcher else {"TMPDIR": "scratch"}
    run = multidir(sundog, folder, "a", "b", *EXACT, *words, "-v", launcher=launcher, env=env)
    assert_runs_are_identical(folder / "b", alone(sundog, other, ranks=ranks))
    reference = alone(sundog, short, ranks=ranks)
    for name in ("out.trr", "out.edr", "out.gro"):
        assert (folder / "a" / name).read_bytes() == (reference / name).read_bytes()
    assert all(line.startswith(("a: ", "b: ")) for line in run.stderr.splitlines()[:-1]), run.stderr
    assert run.message.startswith("The set: 2 of 2 runs finished")
    assert "a: Performance:" in run.stderr and "b: Performance:" in run.stderr
    assert not [*(folder / "scratch").glob("sundog.*")]


@pytest.mark.host
@pytest.mark.parametrize("words", [["a"], ["a", "b"], ["a", "b", "-nt", 2]])
def test_one_process_needs_no_launcher(sundog, short, words):
    folder = lay_out(sundog, a=short, b=short)
    multidir(sundog, folder, *words, env={"SUNDOG_MPIEXEC": "false"})
    assert [(folder / name / "out.gro").exists() for name in "ab"] == [True, "b" in words]


@pytest.mark.host
def test_a_run_outlasts_a_short_and_a_failed_one(sundog, inputs, short, endless):
    """A rank's deadline is up to 4 s more than SUNDOG_DEADLINE, but rank 0's is not."""
    overlapping = [("X", (1, 1, 1)), ("X", (4, 4, 4)), ("X", (4, 4, 4))]
    doomed = inputs.custom(topology({"ION": 3}), overlapping, 5)
    folder = lay_out(sundog, a=short, b=doomed, c=endless)
    env = {"SUNDOG_DEADLINE": "1"}
    words = ["a", "b", "c", "-ntmpi", 3, "-maxh", 3 / 3600]
    run = multidir(sundog, folder, *words, status=4, env=env)
    assert run.message.startswith("sundog: b: step 0:") and "b: ended with status 4" in run.stderr
    assert (folder / "a" / "out.gro").exists()
    assert summary(folder / "c")["stopped_by"] == "maxh"


@pytest.mark.host
@pytest.mark.parametrize("target", ["only process", "supervisor", "finished rank"])
def test_a_signal_stops_all_and_cpi_resumes_all(sundog, short, endless, target):
    folder = lay_out(sundog, a=short, b=endless, c=endless)
    ranks = [] if target == "only process" else ["-ntmpi", 3]
    with started(sundog, folder, "a", "b", "c", *EXACT, *ranks) as process:
        for path in ("a/out.json", "b/out.edr", "c/out.edr"):
            wait_for(folder / path, process)
        os.kill(
            descendants(process)[1] if target == "finished rank" else process.pid, signal.SIGTERM
        )
        stderr = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and "sundog: b: stopped by a signal" in stderr
    steps = {name: checkpoint_step(folder / name / "out.cpt") for name in "abc"}
    multidir(sundog, folder, "a", "b", "c", *EXACT, "-cpi", "-nsteps", 10)
    assert {name: summary(folder / name)["first_step"] for name in "abc"} == steps
    assert_runs_are_identical(folder / "c", alone(sundog, endless, "-nsteps", steps["c"] + 10))


@pytest.mark.host
def test_a_stalled_rank_is_blamed_on_its_directory(sundog, short, endless):
    folder, env = lay_out(sundog, a=endless, b=short), {"SUNDOG_DEADLINE": "1", **PROMPT_KILL}
    with started(sundog, folder, "a", "b", "-ntmpi", 4, "-halo", "mpi", env=env) as process:
        wait_for(folder / "b" / "out.json", process)
        wait_for(folder / "a" / "out.edr", process)
        family = descendants(process)
        os.kill(family[2], signal.SIGSTOP)
        stderr = process.communicate(timeout=60)[1]
    assert process.returncode == 4 and stderr.splitlines()[-1].startswith("sundog: a: ")
    assert_ended(family)


@pytest.mark.host
@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        ([], 2, "-multidir needs a value"),
        (["a", "nowhere"], 2, "cannot enter 'nowhere': No such file"),
        (["a", "a/out.tpr"], 2, "Not a directory"),
        (["a", "b", "b/../a/"], 2, "'a' and 'b/../a/' are the same directory"),
        (["a", "link"], 2, "'a' and 'link' are the same directory"),
        (["a", "b", "-g", "{}/one.log"], 2, "would both write {}/one.log"),
        (["a", "b", "-cpo", "../one"], 2, "would both write {}/one.cpt"),
        (["a", "b", "-ntmpi", "3"], 2, "3, is not a multiple of the 2 directories"),
        (["a", "b", "-nt", "3"], 2, "3, is not a multiple of the 2 directories"),
        (["a", "b", "-ntmpi", "1", "-plumed"], 2, "2 directories, as it must be with -plumed"),
        (["a", "empty"], 2, "empty: cannot open empty/out.tpr"),
        (["a", "b", "-e", "sub/out"], 2, "b: cannot create b/sub/out.edr"),
        (["a", "b", "-cpi"], 2, "b: b/out.cpt"),
        (["a", "b", "-membed"], 3, "membrane embedding"),
    ],
)
def test_bad_usage_writes_nothing(sundog, short, words, status, reason):
    folder = lay_out(sundog, a=short, b=short)
    (folder / "link").symlink_to("a")
    (folder / "empty").mkdir()
    (folder / "a" / "sub").mkdir()
    (folder / "b" / "out.cpt").write_text("damaged")
    before = sorted(folder.rglob("*"))
    run = multidir(sundog, folder, *(word.format(folder) for word in words), status=status)
    assert reason.format(folder) in run.message and len(run.stderr.splitlines()) == 1
    assert sorted(folder.rglob("*")) == before


@pytest.mark.host
def test_an_unsupported_input_keeps_all_from_starting(sundog, inputs, short):
    folder = lay_out(
        sundog, a=short, b=inputs.mixture(integrator="md-vv-avek", nsttcouple=1, nstpcouple=1)
    )
    run = multidir(sundog, folder, "a", "b", status=3)
    assert run.message.startswith("sundog: b: ") and "md-vv-avek" in run.message
    assert os.listdir(folder / "a") == ["out.tpr"]


@pytest.mark.host
def test_a_launchers_ranks_must_divide(sundog, short):
    folder = lay_out(sundog, a=short, b=short)
    run = multidir(
        sundog, folder, "a", "b", status=2, launcher=["mpiexec", "-n", "3"], env=PROMPT_KILL
    )
    assert run.stderr.count("sundog:") == 1 and "not a multiple" in run.stderr


@pytest.mark.host
@pytest.mark.parametrize(("ranks", "binds"), [("1", "false"), ("1", "true"), ("2", "false")])
def test_the_runs_share_out_the_cores(sundog, endless, monkeypatch, ranks, binds):
    """In one process each run has a writer's thread too, and the main thread stays free."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        pytest.skip("needs two cores")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_PROC_BIND", binds)
    folder = lay_out(sundog, a=endless, b=endless)
    words = ["mdrun", "-deffnm", "out", "-nb", "cpu", "-cpt", "0", "-multidir", "a", "b"]
    limited = ["taskset", "-c", ",".join(map(str, cores)), sundog.program, *words, "-ntmpi", ranks]
    with subprocess.Popen(limited, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            for name in "ab":
                wait_for(folder / name / "out.cpt", process)
            threads = sorted(map(int, os.listdir(f"/proc/{process.pid}/task")))
            workers = descendants(process)[1:] or {*threads} - {process.pid}
            pinned = [os.sched_getaffinity(pid) for pid in workers]
            assert os.sched_getaffinity(process.pid) == {*cores} or binds == "true"
        finally:
            process.terminate()
            process.communicate(timeout=60)
    assert sorted(map(sorted, pinned)) == sorted([[core] for core in cores] * (3 - int(ranks)))
