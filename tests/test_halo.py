"""Runs libhalo's body of tests, which is in halo/tests, and its benchmark."""

import os
import re
import subprocess

import pytest
from conftest import LAUNCHER, two_hosts

EXCHANGES = os.environ.get("EXCHANGES", "100")  # of the soak, for each route
ANYWHERE = ["direct", "direct,bulk", "mpi", "mpi-stream", "mpi-kernel"]
ON_A_GPU = ["mpi-stream,wait-value"]
NVSHMEM = ["nvshmem", "nvshmem,put"]


def call(*command):
    env = {**os.environ, **LAUNCHER}
    words = [*map(str, command)]
    return subprocess.run(words, env=env, capture_output=True, text=True, timeout=600)


def run_body(sundog, launcher, ranks, transports):
    """Returns what each transport turned out to be."""
    program = sundog.build / "halo" / "tests" / "test_halo"
    done = call(*launcher, program, sundog.device, ranks, EXCHANGES, *transports)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stderr.count("PASSED") == ranks * len(transports)
    return re.findall(r"^\S+ is (\S+)$", done.stdout, re.MULTILINE)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4, 8])
@pytest.mark.parametrize("nvshmem", [False, True], ids=["without NVSHMEM", "with NVSHMEM"])
def test_every_transport_and_route(sundog, ranks, nvshmem):
    transports = NVSHMEM if nvshmem else ANYWHERE + ON_A_GPU * (sundog.device == "gpu")
    sundog.needs(transports[0])
    used = run_body(sundog, ["mpiexec", "-n", ranks], ranks, transports)
    assert used == [name if nvshmem else name.split(",")[0] for name in transports]


@pytest.mark.parametrize(("layout", "ranks"), [("2 1", 3), ("-interleave 2 2", 4)])
def test_stores_within_a_host_and_mpi_between(sundog, monkeypatch, layout, ranks):
    monkeypatch.setenv("OMPI_MCA_btl_tcp_sndbuf", "8192")  # as on a congested network
    mixed = ["direct+mpi", "direct+mpi-stream", "direct+mpi-kernel"]
    chosen = mixed.pop(0 if sundog.device == "cpu" else 2)
    assert run_body(sundog, two_hosts(layout), ranks, ["auto", *mixed]) == [chosen, *mixed]


def test_the_benchmark_prints_every_transport_and_route(sundog):
    sizes = ["--entries", 1, "--entries", 500, "--seconds", 0]
    done = call("mpiexec", "-n", 2, sundog.build / "halo-bench", sundog.device, *sizes)
    assert done.returncode == 0, done.stderr
    rows = [line.split() for line in done.stdout.splitlines()[1:] if "not available" not in line]
    assert {tuple(row[:4]) for row in rows} >= {
        (transport, route, str(entries), str(16 * entries))
        for transport in ["direct", "mpi", "mpi-stream", "mpi-kernel"]
        for route in ["neighbours", "pulses"]
        for entries in [1, 500]
    }
    assert all(float(row[4]) > 0 and 0 <= int(row[6].rstrip("%")) <= 100 for row in rows)


@pytest.mark.host
@pytest.mark.parametrize("words", ["", "tpu", "cpu warp", "cpu --entries 1e12", "cpu --route x"])
def test_the_benchmark_refuses_wrong_usage(sundog, words):
    done = call(sundog.build / "halo-bench", *words.split())
    assert done.returncode == 2 and done.stderr.startswith("halo-bench: ") and not done.stdout
