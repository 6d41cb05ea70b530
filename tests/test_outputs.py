"""The files, as GROMACS's tools and people's scripts read them."""

import re

import numpy as np
import pytest
from agreement import scale_of
from files import nearest_image, read_edr, read_trr
from systems import PROBE_ATOMS, barostat, gmx, thermostat, topology


def read_xtc(folder):
    """Through gmx dump: the step, and the positions, of each frame."""
    frames = gmx(folder, "dump", "-f", "out.xtc").split("natoms=")[1:]
    rows = [re.findall(r"\bx\[ *\d+\]=\{(.*)\}", frame) for frame in frames]
    return [
        (int(re.search(r"step= *(-?\d+)", frame)[1]), np.loadtxt(x, delimiter=",", ndmin=2))
        for frame, x in zip(frames, rows, strict=True)
    ]


def test_each_output_keeps_its_own_interval(sundog, inputs):
    every = {"nstxout": 8, "nstvout": 17, "nstfout": 11, "nstxout_compressed": 9, "nstlog": 14}
    tpr = inputs.mixture(**every, nsteps=33, init_step=3, tinit=5)
    folder, reference = sundog.mdrun(tpr).folder, inputs.reference(tpr)

    def shape(where):
        frames = read_trr(where / "out.trr")
        return (
            [(f.step, round(f.time, 5), f.x is None, f.v is None, f.f is None) for f in frames],
            [step for step, _ in read_xtc(where)],
            [(e.step, e.steps, e.samples) for e in read_edr(where / "out.edr")[1]],
            re.findall(r"Step +Time\n +(\d+) +(\S+)", (where / "out.log").read_text()),
        )

    assert shape(folder) == shape(reference)
    assert read_trr(folder / "out.trr") and gmx(folder, "check", "-f", "out.trr", "-e", "out.edr")


@pytest.mark.host
@pytest.mark.parametrize("precision", [10, 1000, 100000, 10000000])
def test_xtc_holds_its_group_at_its_precision(sundog, inputs, precision):
    group = "Probe" if precision == 10 else "System"
    tpr = inputs.mixture(
        nstxout_compressed=30, compressed_x_grps=group, compressed_x_precision=precision
    )
    folder = sundog.mdrun(tpr).folder
    for (_, x), exact in zip(read_xtc(folder), read_trr(folder / "out.trr"), strict=True):
        want = exact.x[:PROBE_ATOMS] if group == "Probe" else exact.x
        # gmx dump prints six digits.
        assert x.shape == want.shape and np.abs(x - want).max() <= 0.5 / precision + 6e-6
    sizes = [(f / "out.xtc").stat().st_size for f in (folder, inputs.reference(tpr))]
    assert sizes[0] < 1.05 * sizes[1]


@pytest.mark.host
def test_xtc_of_a_few_atoms(sundog, inputs):
    atoms = [("X", (1, 1, 1)), ("X", (2, 2, 2.5))]
    tpr = inputs.custom(topology({"ION": 2}), atoms, 3, nsteps=0, nstxout_compressed=1)
    assert np.allclose(read_xtc(sundog.mdrun(tpr).folder)[0][1], [at for _, at in atoms])


def test_energy_sums_match_gromacs(sundog, inputs):
    """With more records between two searches than the device keeps."""
    lists = {"verlet_buffer_tolerance": -1, "rlist": 0.9, "nstlist": 400, "dt": 0.0002}
    tpr = inputs.mixture(
        **thermostat("berendsen"), **lists, nsteps=300, nstcalcenergy=1, nstenergy=100
    )
    folder = sundog.mdrun(tpr).folder
    got, want = (read_edr(f / "out.edr")[1] for f in (folder, inputs.reference(tpr)))
    assert [frame.samples for frame in got] == [0, 100, 100, 100]
    for name in ("Angle", "Potential", "Temperature", "Pressure"):
        scale = scale_of(name, want[-1].values)
        assert abs(got[-1].sums[name] - want[-1].sums[name]) < 1e-3 * 100 * scale
        spreads = [frames[-1].squared_deviations[name] for frames in (got, want)]
        assert spreads[0] == pytest.approx(spreads[1], rel=0.05)
    table = gmx(folder, "energy", "-f", "out.edr", answer="Temperature\n")
    mean = (got[0].values["Temperature"] + sum(f.sums["Temperature"] for f in got[1:])) / 301
    assert float(re.search(r"^Temperature +(\S+)", table, re.M)[1]) == pytest.approx(mean, abs=0.01)


@pytest.mark.host
def test_gro_has_the_same_layout_and_whole_molecules(sundog, inputs):
    tpr = inputs.mixture(box="triclinic", **thermostat("berendsen"), **barostat("berendsen"))
    folder = sundog.mdrun(tpr).folder
    got, want = ((f / "out.gro").read_text().splitlines() for f in (folder, inputs.reference(tpr)))
    assert got[:2] == want[:2] and [len(line) for line in got] == [len(line) for line in want]
    assert [line[:20] for line in got[:-1]] == [line[:20] for line in want[:-1]]
    table = np.array([[float(line[at : at + 8]) for at in range(20, 68, 8)] for line in got[2:-1]])
    last = read_trr(folder / "out.trr")[-1]
    assert np.abs(nearest_image(table[:, :3] - last.x, last.box)).max() < 6e-4
    assert np.abs(table[:, 3:] - last.v).max() < 6e-5
    assert np.ptp(table[:PROBE_ATOMS, :3].reshape(-1, 9, 3), axis=1).max() < 0.5


@pytest.mark.host
def test_log_has_the_lines_that_scripts_read(sundog, inputs):
    run = sundog.mdrun(inputs.mixture(), "-resethway", "-v", "-pme", "gpu", "-npme", 0)
    log = (run.folder / "out.log").read_text()
    speeds = [float(re.search(r"^Performance: +(\S+)", t, re.M)[1]) for t in (log, run.stderr)]
    assert speeds == pytest.approx([run.summary["ns_per_day"]] * 2, abs=1e-3)
    assert "Finished mdrun" in log and "-pme gpu -npme 0" in log and "(100%)" in run.stderr
    assert (run.summary["steps"], run.summary["timed_steps"]) == (31, 16)


@pytest.mark.host
def test_names_and_backups_follow_gromacs(sundog, inputs):
    tpr, folder = inputs.mixture(nsteps=0), sundog.new_folder()
    (folder / "md.log").write_text("earlier")
    (folder / "#md.log.1#").write_text("earliest")
    assert sundog.call("mdrun", "-s", tpr, "-e", "a b.1", "-noconfout", folder=folder).status == 0
    kept = {"md.log", "#md.log.1#", "#md.log.2#", "a b.1.edr", "traj.trr"}
    assert {path.name for path in folder.iterdir()} == kept
    assert (folder / "#md.log.2#").read_text() == "earlier"
    full = sundog.call("mdrun", "-s", tpr, folder=folder, env={"GMX_MAXBACKUP": "2"})
    assert full.status == 2 and "GMX_MAXBACKUP" in full.message
    assert "Finished mdrun" in (folder / "md.log").read_text()
    for words in (["-nobackup"], ["-backup", "no", "-ntmpi", 2]):
        (folder / "md.log").write_text("earlier")
        again = sundog.call("mdrun", "-s", tpr, "-e", "a b.1", "-noconfout", *words, folder=folder)
        assert again.status == 0 and {path.name for path in folder.iterdir()} == kept
        assert "Finished mdrun" in (folder / "md.log").read_text()
