"""Several ranks, which must change nothing but the speed."""

import numpy as np
import pytest
from agreement import assert_energies_agree, assert_forces_agree, assert_runs_agree
from conftest import two_hosts
from files import read_edr, read_trr
from systems import SPRING, STOCHASTIC, barostat, gmx_mdrun, thermostat, topology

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


def test_a_small_system_runs_on_fewer_domains(sundog, inputs):
    tpr = inputs.mixture(**COUPLED)
    run = sundog.mdrun(tpr, ranks=5)
    assert (run.summary["ranks"], run.summary["domains"]) == (5, 4)
    assert_runs_agree(run.folder, inputs.reference(tpr))


def test_a_bond_beyond_the_cutoff_with_empty_domains(sundog, inputs):
    top = topology({"SPR": 1}, SPRING.format(length=1.5))
    atoms = [("A", (7.3, 0.4, 1)), ("B", (0.6, 7.4, 1))]
    tpr = inputs.custom(top, atoms, 8, coulombtype="reaction-field")
    run = sundog.mdrun(tpr, "-dd", 2, 2, 1, ranks=4)
    got, want = (read_edr(f / "out.edr")[1][-1] for f in (run.folder, inputs.reference(tpr)))
    assert got.values["Bond"] > 0.1
    assert_energies_agree(got.values, want.values, 1e-5)


def test_a_bond_that_outgrows_the_halo_is_not_lost_silently(sundog, inputs):
    top = topology({"SPR": 1}, SPRING.format(length=2.5))
    atoms = [("A", (5.9, 1, 1)), ("B", (6.1, 1, 1))]
    tpr = inputs.custom(top, atoms, 12, coulombtype="reaction-field", nsteps=1000)
    run = sundog.mdrun(tpr, "-dd", 2, 1, 1, ranks=2, status=4)
    assert "1 of 1 bonded terms" in run.message


def test_ranks_from_a_launcher_share_one_run(sundog, inputs):
    tpr = inputs.mixture(**COUPLED)
    run = sundog.mdrun(tpr, ranks=2, launcher=["mpiexec", "-n", "2"])
    assert run.summary["domains"] == 2 and run.stderr.count("Performance:") == 1
    assert_runs_agree(run.folder, inputs.reference(tpr))
