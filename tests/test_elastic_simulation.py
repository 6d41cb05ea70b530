"""Checks the books of the simulated cluster in bench/elastic, from a trace of its events."""

import subprocess
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
from conftest import ROOT

pytestmark = pytest.mark.host

TABLE = ROOT / "bench" / "elastic" / "scaling.txt"
COST = 7


def simulate(sundog, *words, table=TABLE, status=0):
    command = [sundog.build / "tests" / "elastic_simulation", table, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


class Trace:
    def __init__(self, text):
        rows = defaultdict(list)
        for line in text.splitlines():
            kind, *values = line.split()
            rows[kind].append([*map(float, values)])
        self.nodes, self.samples = np.array(rows["node"]), np.array(rows["sample"])
        self.jobs, self.means = rows["job"], rows["means"][0]
        self.runs = [job for job in self.jobs if job[2]]

    def holdings(self, job):
        return self.nodes[self.nodes[:, 1] == job, 2:].T

    def samples_of(self, job):
        return self.samples[self.samples[:, 0] == job, 1:].T


@pytest.fixture(params=["Light", "Saturated"])
def trace(sundog, request):
    return Trace(simulate(sundog, "-trace", request.param, "-cost", COST))


def test_no_node_is_used_twice(trace):
    assert set(trace.nodes[:, 0]) == set(range(64))
    for node in range(64):
        spans = sorted(trace.nodes[trace.nodes[:, 0] == node, 2:].tolist())
        assert all(first[1] <= second[0] for first, second in pairwise(spans))
    for job, arrival, *_ in trace.jobs:
        assert trace.holdings(job)[0].min() >= arrival


def test_work_is_done_once_on_nodes_that_are_held(trace):
    rows = (line.split() for line in TABLE.read_text().splitlines())
    step_times = {(int(r[1]), int(r[2])): 1e-6 * float(r[3]) for r in rows if r[0] == "NVLink"}
    assert len(trace.runs) == 96
    for job, _, atoms, steps in trace.runs:
        begin, end, size, done = trace.samples_of(job)
        assert done.sum() == pytest.approx(steps, rel=1e-9)
        assert begin[1:] - end[:-1] == pytest.approx(COST * (np.diff(size) != 0), abs=1e-6)
        taken, released = trace.holdings(job)
        held = (taken <= begin[:, None]) & (end[:, None] <= released)
        assert (held.sum(axis=1) >= size).all()
        # Cold starts and disturbances take a few per cent, and the noise averages out.
        modelled = sum(n * step_times[atoms, nodes] for n, nodes in zip(done, size, strict=True))
        assert 0.85 < modelled / (end - begin).sum() < 1.02


def test_figures_follow_from_the_events(trace):
    figures = []
    for job, arrival, *_ in trace.runs:
        taken, released = trace.holdings(job) / 3600
        resizes = np.count_nonzero(np.diff(trace.samples_of(job)[2]))
        times = np.array([taken.min(), released.max()]) - arrival / 3600
        figures.append([(released - taken).sum(), *times, resizes])
    assert np.mean(figures, axis=0) == pytest.approx(trace.means, rel=1e-9)
    assert trace.means[3] > 0


def test_the_seed_decides_the_result(sundog):
    first, again, other = (simulate(sundog, "-trace", "Heavy", "-seed", n) for n in (1, 1, 2))
    assert len({first, again}) == 1 and len({first, other}) == 2


@pytest.mark.unsanitized
def test_tables_are_rectangular(sundog, tmp_path):
    table = tmp_path / "one system"
    table.write_text("".join(TABLE.read_text().splitlines(keepends=True)[:17]))
    shapes = [
        (len(text.splitlines()), {line.count("|") for line in text.splitlines()})
        for text in simulate(sundog, "-seeds", 2, table=table).split("\n\n")
    ]
    assert shapes == [(2 + 4 * 4, {9}), (2 + 4, {8})]


def test_bad_input_is_refused(sundog, tmp_path):
    for words in ["-cost -1", "-cost nan", "-cost", "-seeds 1", "-trace Calm"]:
        assert "usage" in simulate(sundog, *words.split(), status=2)
    table = tmp_path / "cut short"
    table.write_text("".join(TABLE.read_text().splitlines(keepends=True)[:-1]))
    assert "is not a table" in simulate(sundog, table=table, status=2)
