"""Load balancing, and what a run reports of its own time. docs/scaling.md measures how well it
balances; these tests assert nothing that depends on the speed of the machine."""

import numpy as np
import pytest
from test_decomposition import assert_forces_are_those_of_gromacs, fluid, lattice


def slab(inputs, **settings):
    """It fills the second to the fourth nanometre of twelve, along z."""
    sites = lattice(7, 7, 8) * [1, 1, 1 / 4] + [0, 0, 1 / 12]
    frames = {"nsteps": 600, "nstxout": 200, "nstfout": 200, "nstenergy": 200}
    return fluid(inputs, np.diag([2.7, 2.7, 12]), sites, **frames | settings)


def test_the_planes_start_where_they_share_out_the_atoms(sundog, inputs):
    tpr, words = slab(inputs), ["-dd", 1, 1, 4, "-nsteps", 0]
    planes = sundog.mdrun(tpr, *words, ranks=4).summary["domain_planes"]
    assert planes[:2] == [[0, 1], [0, 1]]
    assert np.allclose(np.multiply(planes[2], 12), [0, 1.75, 2.5, 3.25, 12], atol=0.25)
    for fixed in (["-dlb", "no"], ["-reprod"]):
        planes = sundog.mdrun(tpr, *words, *fixed, ranks=4).summary["domain_planes"]
        assert planes[2] == [0, 0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize(("grid", "route"), [((1, 1, 4), "pulses"), ((2, 1, 2), "neighbours")])
def test_forces_stay_right_while_the_planes_move(sundog, inputs, grid, route):
    tpr, words = slab(inputs), ["-dd", *grid, "-dlb", "yes", "-halo-route", route]
    how = {"ranks": 4, "env": {"SUNDOG_TIME_EVERY": "1"}}
    start, run = sundog.mdrun(tpr, *words, "-nsteps", 0, **how), sundog.mdrun(tpr, *words, **how)
    assert run.summary["domain_planes"] != start.summary["domain_planes"]
    assert_forces_are_those_of_gromacs(run.folder, tpr)


def test_a_run_reports_where_its_time_went(sundog, inputs):
    run = sundog.mdrun(slab(inputs), "-dd", 1, 1, 2, "-dlb", "no", ranks=2)
    found, log = run.summary, (run.folder / "out.log").read_text()
    idle = [name for name, seconds in found["stage_seconds"].items() if seconds <= 0]
    assert len(found["stage_seconds"]) == 9 and idle == ["listed"]  # it has no such terms
    assert all(name in log for name in {*found["stage_seconds"], "only waiting"} - {*idle})
    parallel = found["parallel_efficiency"]
    assert 0 < parallel <= min(found["load_balance"], found["communication_efficiency"]) <= 1
    assert parallel == pytest.approx(found["load_balance"] * found["communication_efficiency"])
    assert found["waiting_seconds"] == pytest.approx((1 - parallel) * found["timed_seconds"])
    assert f"Parallel efficiency {parallel:.2f}" in log and "Parallel efficiency" in run.stderr
    if sundog.device == "cpu":
        assert sum(found["stage_seconds"].values()) < 1.01 * found["timed_seconds"] + 0.1


def test_one_domain_never_waits(sundog, inputs):
    found = sundog.mdrun(slab(inputs), "-nsteps", 50).summary
    assert found["waiting_seconds"] == found["stage_seconds"]["exchanges"] == 0
    assert found["parallel_efficiency"] == 1 and found["stage_seconds"]["home_pairs"] > 0
