"""Runs libhalo's body of tests, which is in halo/tests, and its benchmark."""

import os
import re
import subprocess

import pytest
from conftest import LAUNCHER, two_hosts

EXCHANGES = os.environ.get("EXCHANGES", "100")  # of the soak, for each route
# Switches that send a transport down another path, and the back ends on which they do.
SWITCHED = {"direct,bulk": "cpu gpu", "mpi-stream,wait-value": "gpu", "nvshmem,put": "gpu"}


def call(*command):
    env = {**os.environ, **LAUNCHER}
    words = [*map(str, command)]
    return subprocess.run(words, env=env, capture_output=True, text=True, timeout=600)


def transports_with(sundog, trait, value="yes"):
    """The rows of libhalo's table of transports, by a column of `halo-info -list`."""
    lines = call(sundog.build / "halo-info", "-list").stdout.splitlines()
    heading, *rows = (re.split(r"  +", line) for line in lines)
    names = [row[0] for row in rows if row[heading.index(trait)] == value]
    assert names
    return names


def run_body(sundog, launcher, ranks, transports):
    """Returns what each transport turned out to be."""
    program = sundog.build / "halo" / "tests" / "test_halo"
    done = call(*launcher, program, sundog.device, ranks, EXCHANGES, *transports)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stderr.count("PASSED") == ranks * len(transports)
    return re.findall(r"^\S+ is (\S+)$", done.stdout, re.MULTILINE)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4, 8])
@pytest.mark.parametrize("needs_gpu", ["no", "yes"], ids=["for any memory", "for GPUs only"])
def test_every_transport_and_route(sundog, ranks, needs_gpu):
    names = transports_with(sundog, "needs GPU", needs_gpu)
    names = [name for name in names if name in transports_with(sundog, "built")]
    if not names or (needs_gpu == "yes" and sundog.device != "gpu"):
        pytest.skip("needs a GPU, and a build with such a transport")
    switched = [text for text, devices in SWITCHED.items() if sundog.device in devices]
    transports = names + [text for text in switched if text.split(",")[0] in names]
    used = run_body(sundog, ["mpiexec", "-n", ranks], ranks, transports)
    assert used == [text if text.endswith(",put") else text.split(",")[0] for text in transports]


@pytest.mark.usefixtures("needs_gpu")
def test_an_exchange_ends_on_a_crowded_gpu(sundog, monkeypatch):
    """The body of tests leaves this one out under MPS."""
    monkeypatch.delenv("CUDA_MPS_PIPE_DIRECTORY", raising=False)
    monkeypatch.setenv("HALO_TEST", "a_fill_ends_although_*")
    done = call(sundog.build / "halo" / "tests" / "test_halo", "gpu", 1, 0, "direct")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[  PASSED  ] 1 test" in done.stderr


@pytest.mark.parametrize(("layout", "ranks"), [("2 1", 3), ("-interleave 2 2", 4)])
def test_stores_within_a_host_and_mpi_between(sundog, monkeypatch, layout, ranks):
    monkeypatch.setenv("OMPI_MCA_btl_tcp_sndbuf", "8192")  # as on a congested network
    mixed = [f"direct+{name}" for name in transports_with(sundog, "fallback")]
    chosen = "direct+mpi" if sundog.device == "cpu" else "direct+mpi-kernel"
    mixed.remove(chosen)
    assert run_body(sundog, two_hosts(layout), ranks, ["auto", *mixed]) == [chosen, *mixed]


def test_the_benchmark_prints_every_transport_and_route(sundog):
    sizes = ["--entries", 1, "--entries", 500, "--seconds", 0]
    done = call("mpiexec", "-n", 2, sundog.build / "halo-bench", sundog.device, *sizes)
    assert done.returncode == 0, done.stderr
    rows = [line.split() for line in done.stdout.splitlines()[1:] if "not available" not in line]
    assert {tuple(row[:4]) for row in rows} >= {
        (transport, route, str(entries), str(16 * entries))
        for transport in transports_with(sundog, "needs GPU", "no")
        for route in ["neighbours", "pulses"]
        for entries in [1, 500]
    }
    assert all(float(row[4]) > 0 and 0 <= int(row[6].rstrip("%")) <= 100 for row in rows)


@pytest.mark.host
@pytest.mark.parametrize("words", ["", "tpu", "cpu warp", "cpu --entries 1e12", "cpu --route x"])
def test_the_benchmark_refuses_wrong_usage(sundog, words):
    done = call(sundog.build / "halo-bench", *words.split())
    assert done.returncode == 2 and done.stderr.startswith("halo-bench: ") and not done.stdout
