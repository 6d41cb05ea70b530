"""Several ranks, which must change nothing but the speed."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from agreement import assert_forces_agree, assert_runs_agree
from conftest import two_hosts
from files import read_trr
from systems import STOCHASTIC, barostat, gmx_mdrun, thermostat

COUPLED = {**thermostat("berendsen"), **barostat("berendsen")}


@pytest.mark.parametrize(
    ("box", "grid", "transport", "route"),
    [
        ("brick", (3, 1, 1), "direct", "neighbours"),
        ("brick", (1, 1, 2), "mpi", "neighbours"),
        ("brick", (2, 1, 2), "mpi-stream", "pulses"),
        ("brick", (2, 2, 1), "nvshmem", "neighbours"),
        ("triclinic", (2, 1, 1), "mpi-stream", "neighbours"),
        ("triclinic", (1, 2, 2), "mpi-kernel", "pulses"),
        ("triclinic", (2, 2, 1), "mpi", "pulses"),
        ("triclinic", (2, 1, 2), "nvshmem,put", "pulses"),
        ("triclinic", (2, 2, 2), "direct", "neighbours"),
        ("triclinic", (2, 2, 2), "direct", "pulses"),
        ("brick", (1, 1, 5), "direct", "pulses"),
        ("triclinic", (7, 1, 1), "direct", "neighbours"),
        ("triclinic", (1, 4, 2), "direct", "pulses"),
    ],
    ids=str,
)
def test_any_grid_agrees_with_gromacs(sundog, inputs, box, grid, transport, route):
    sundog.needs(transport)
    tpr = inputs.mixture(box=box, **COUPLED)
    words = ["-dd", *grid, "-halo", transport, "-halo-route", route, "-nstlist", 10]
    run = sundog.mdrun(tpr, *words, ranks=np.prod(grid))
    used = [run.summary[key] for key in ("domain_grid", "transport", "route")]
    assert used == [list(grid), transport, route]
    assert_runs_agree(run.folder, inputs.reference(tpr))


@pytest.mark.parametrize(
    ("grid", "fft_ranks", "transport"),
    [
        ((2, 2, 1), 1, "direct"),
        ((1, 3, 1), 2, "mpi"),
        ((3, 1, 1), 3, "mpi-kernel"),
        ((2, 2, 1), 4, "nvshmem,put"),
        ((3, 1, 2), 4, "direct"),
        ((1, 1, 1), "each", "direct"),
        ((3, 1, 2), "each", "direct"),
        ((1, 3, 1), "each", "mpi"),
    ],
    ids=str,
)
def test_any_number_of_ranks_can_share_the_fft(sundog, inputs, grid, fft_ranks, transport):
    """The grid's sizes are odd, and none is a multiple of another."""
    sundog.needs(transport)
    odd = {"fourier_nx": 35, "fourier_ny": 25, "fourier_nz": 27, "pme_order": 5}
    tpr = inputs.mixture(box="triclinic", **COUPLED, **odd)
    words = ["-dd", *grid, "-fft-ranks", fft_ranks, "-halo", transport]
    run = sundog.mdrun(tpr, *words, ranks=np.prod(grid))
    assert run.summary["fft_ranks"] == (0 if fft_ranks == "each" else fft_ranks)
    assert_runs_agree(run.folder, inputs.reference(tpr))


@pytest.mark.parametrize("fft_ranks", [2, "each"])
@pytest.mark.parametrize("size", [(24, 26, 64), (21, 32, 50)], ids=str)
def test_bricks_may_cover_a_part_of_every_axis(sundog, inputs, size, fft_ranks):
    """Along z they move in entries of four points, or of two."""
    grid = dict(zip(["fourier_nx", "fourier_ny", "fourier_nz"], size, strict=True))
    tpr = inputs.mixture(**COUPLED, **grid)
    run = sundog.mdrun(tpr, "-dd", 1, 1, 5, "-nstlist", 10, "-fft-ranks", fft_ranks, ranks=5)
    assert_runs_agree(run.folder, inputs.reference(tpr))


@pytest.mark.parametrize("transport", ["direct", "mpi-stream", "nvshmem,put"])
def test_a_graph_may_hold_several_steps_that_prune(sundog, inputs, transport):
    """It does so in steps that are not timed. One inner list would not last for the run."""
    sundog.needs(transport)
    rarely = thermostat("berendsen") | {"nsttcouple": 100, "tau_t": "2 2", "nstcalcenergy": 100}
    rarely |= {"nstcomm": 100, "nstenergy": 0, "nstlog": 0, "nstvout": 0, "nstxout_compressed": 0}
    tpr = inputs.mixture(box="triclinic", nsteps=79, nstxout=79, nstfout=79, **rarely)
    words = ["-dd", 4, 1, 1, "-halo", transport, "-nstlist", 80]
    run = sundog.mdrun(tpr, *words, ranks=4, env={"SUNDOG_TIME_EVERY": "0"})
    assert run.summary["prune_interval"] <= 10 and run.summary["nstlist"] >= 40
    again = sundog.mdrun(tpr, "-rerun", run.folder / "out.trr")
    assert_forces_agree(*(read_trr(r.folder / "out.trr")[-1].f for r in (run, again)))
    short, long = (
        sundog.mdrun(tpr, *words, "-reprod", ranks=4, env={"SUNDOG_TIME_EVERY": every})
        for every in "10"
    )
    assert (short.folder / "out.trr").read_bytes() == (long.folder / "out.trr").read_bytes()


def test_jobs_can_start_nvshmem_together(sundog, inputs):
    sundog.needs("nvshmem")
    tpr = inputs.mixture(box="triclinic", **COUPLED)

    def run(folder):
        return sundog.mdrun(tpr, "-halo", "nvshmem", ranks=2, folder=folder)

    with ThreadPoolExecutor() as jobs:
        for done in jobs.map(run, [sundog.new_folder() for _ in range(4)]):
            assert_runs_agree(done.folder, inputs.reference(tpr))


def test_two_hosts_store_within_and_send_between(sundog, inputs):
    tpr = inputs.mixture(box="triclinic", **COUPLED)
    run = sundog.mdrun(tpr, "-dd", 2, 2, 1, ranks=4, launcher=two_hosts("2 2"))
    assert run.summary["transport"] == "direct+mpi" + "-kernel" * (sundog.device == "gpu")
    assert_runs_agree(run.folder, inputs.reference(tpr))


@pytest.mark.host
def test_a_transport_that_cannot_be_used_is_refused(sundog, inputs):
    run = sundog.mdrun(inputs.mixture(), "-halo", "nvshmem", ranks=2, status=2)
    assert "nvshmem needs a GPU" in run.message and not list(run.folder.iterdir())


@pytest.mark.parametrize(("ranks", "route"), [(1, "auto"), (4, "neighbours"), (4, "pulses")])
def test_every_buffer_can_grow(sundog, inputs, ranks, route):
    tpr = inputs.mixture(box="triclinic", **COUPLED)
    words = ["-nstlist", 10, "-halo-route", route]
    run = sundog.mdrun(tpr, *words, ranks=ranks, env={"SUNDOG_TINY_BUFFERS": "1"})
    assert run.summary["domains"] == ranks and run.summary["buffer_growths"] >= 5
    assert_runs_agree(run.folder, inputs.reference(tpr))


@pytest.mark.parametrize("route", ["neighbours", "pulses"])
def test_forces_stay_right_while_atoms_migrate(sundog, inputs, route):
    hot = thermostat("v-rescale", ref_t="600 600")
    tpr = inputs.mixture("triclinic", **hot, nsteps=600, nstxout=100, nstfout=100, nstenergy=100)
    folder = sundog.mdrun(tpr, "-nstlist", 20, "-halo-route", route, ranks=4).folder
    gmx_mdrun(folder, "-s", tpr, "-rerun", "out.trr", "-deffnm", "again")
    got, want = (
        [f for f in read_trr(folder / n) if f.f is not None] for n in ("out.trr", "again.trr")
    )
    halves = [np.floor(2 * f.x @ np.linalg.inv(f.box)) % 2 for f in (got[0], got[-1])]
    assert len(got) == 7 and np.any(halves[0] != halves[1], axis=1).mean() > 0.2
    for ours, theirs in zip(got, want, strict=True):
        assert_forces_agree(ours.f, theirs.f)


def test_random_numbers_do_not_depend_on_the_ranks(sundog, inputs):
    tpr = inputs.mixture(**STOCHASTIC)
    assert_runs_agree(sundog.mdrun(tpr, ranks=3).folder, sundog.mdrun(tpr).folder)


def test_ranks_from_a_launcher_share_one_run(sundog, inputs):
    tpr = inputs.mixture(**COUPLED)
    run = sundog.mdrun(tpr, ranks=2, launcher=["mpiexec", "-n", "2"])
    assert run.summary["domains"] == 2 and run.stderr.count("Performance:") == 1
    assert_runs_agree(run.folder, inputs.reference(tpr))
