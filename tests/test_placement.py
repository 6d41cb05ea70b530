"""Where the threads of a running program are. tests/unit/test_placement.c has larger machines."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import EXAMPLE, wait_for
from test_faults import descendants

pytestmark = pytest.mark.host


@pytest.fixture
def cores(monkeypatch):
    """Two CPUs, which hwloc is told are two cores."""
    found = sorted(os.sched_getaffinity(0))[:2]
    if len(found) < 2:
        pytest.skip("needs two cores")
    for name in ("OMP_NUM_THREADS", "OMP_PROC_BIND", "OMP_PLACES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HWLOC_SYNTHETIC", f"pack:1 core:{found[1] + 1} pu:1")
    return found


@contextmanager
def running(sundog, cores, options):
    """Gives the process, and the end of the log's Device line."""
    folder = sundog.new_folder()
    words = ["mdrun", "-s", EXAMPLE, *f"-deffnm out -nb cpu -nsteps -1 -cpt 0 {options}".split()]
    command = ["taskset", "-c", ",".join(map(str, cores)), sundog.program, *words]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(folder / "out.cpt", process)
            yield (
                process,
                re.search(r"Device: .*threads?, (.*)", (folder / "out.log").read_text())[1],
            )
        finally:
            process.terminate()
            process.communicate(timeout=60)


def threads_of(pid):
    tasks = [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()]
    return {task: sorted(os.sched_getaffinity(task)) for task in tasks}


@pytest.mark.parametrize("openmp_binds", [False, True])
def test_the_writer_is_not_on_a_compute_threads_core(sundog, cores, monkeypatch, openmp_binds):
    if openmp_binds:
        monkeypatch.setenv("OMP_PROC_BIND", "true")
    with running(sundog, cores, "") as (process, said):
        assert sorted(threads_of(process.pid).values()) == [cores[:1], cores, cores[1:]]
    assert said.startswith("on cores" if openmp_binds else "pinned to cores")


def test_the_writer_gets_the_idle_core(sundog, cores):
    with running(sundog, cores, "-ntomp 1 -pin on") as (process, said):
        threads = threads_of(process.pid)
    assert threads.pop(process.pid) == cores[:1] and list(threads.values()) == [cores[1:]]
    assert said == f"pinned to core {cores[0]}, with core {cores[1]} for its other threads"


@pytest.mark.parametrize(
    "options", ["-pin off", "-ntomp 1", "-ntomp 3 -pin on", "-ntomp 1 -pin on -pinoffset 1"]
)
def test_what_is_not_pinned(sundog, cores, options):
    with running(sundog, cores, options) as (process, said):
        assert all(allowed == cores for allowed in threads_of(process.pid).values())
    assert said.startswith("on cores")


def test_the_fft_keeps_the_pinned_threads(sundog, cores, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "6")
    with running(sundog, cores, "-ntomp 2") as (process, _):
        assert all(len(threads_of(process.pid)) == 3 for _ in range(2000))


def test_the_progress_thread_is_not_on_a_compute_threads_core(sundog, cores):
    with running(sundog, cores, "-ntmpi 2 -halo mpi-stream") as (process, _):
        ranks = {pid: threads_of(pid) for pid in descendants(process)[1:]}
    assert sorted(threads.pop(pid) for pid, threads in ranks.items()) == [cores[:1], cores[1:]]
    assert all(allowed == cores for threads in ranks.values() for allowed in threads.values())
