"""What a rerun reads and what it leaves alone. test_protocols.py compares its physics."""

import shutil

import ledgers
import numpy as np
import pytest
from agreement import assert_energies_agree
from conftest import contents
from files import read_edr, read_trr, series
from systems import barostat, gmx, gmx_mdrun, thermostat

KINDS = ["xtc", "trr", "gro", "pdb", "g96"]
STEPS = [0, 10, 20]
NO_BACKUPS = {"GMX_MAXBACKUP": "-1"}


@pytest.fixture(scope="module")
def tpr(inputs):
    """Its box changes from frame to frame."""
    frames = {"nstxout": 10, "nstvout": 10, "nstfout": 10, "nstxout_compressed": 10, "nsteps": 20}
    coupling = {**thermostat("berendsen"), **barostat("berendsen")}
    return inputs.mixture(box="triclinic", **frames, **coupling)


def trajectory(sundog, inputs, tpr, kind):
    folder = sundog.new_folder()
    words = ["-s", tpr, "-f", inputs.reference(tpr) / "out.trr", "-o", f"frames.{kind}"]
    gmx(folder, "trjconv", *words, answer="System\n")
    return folder / f"frames.{kind}"


def steps_of(run):
    return [frame.step for frame in read_edr(run.folder / "out.edr")[1]]


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("kind", ["pdb", "g96"])
def test_energies_of_a_pdb_or_g96_agree_with_gromacs(sundog, inputs, tpr, kind, ranks):
    path = trajectory(sundog, inputs, tpr, kind)
    gmx_mdrun(path.parent, "-s", tpr, "-rerun", path, "-deffnm", "out")
    run = sundog.mdrun(tpr, "-rerun", path, ranks=ranks)
    assert run.summary["domains"] == ranks and "WARNING" not in run.stderr
    got, want = (read_edr(folder / "out.edr")[1] for folder in (run.folder, path.parent))
    assert [frame.step for frame in got] == STEPS
    for ours, theirs in zip(got, want, strict=True):
        assert_energies_agree(ours.values, theirs.values, 2e-4)
    times = [frame.time for frame in read_trr(run.folder / "out.trr")]
    assert np.allclose(times, 0.002 * np.array(STEPS))


@pytest.mark.parametrize("kind", KINDS)
def test_an_extension_may_be_in_capitals(sundog, inputs, tpr, kind):
    path = trajectory(sundog, inputs, tpr, kind)
    assert (
        steps_of(sundog.mdrun(tpr, "-rerun", path.rename(path.with_name(path.name.upper()))))
        == STEPS
    )


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_frames_before_a_cut_are_evaluated_with_one_warning(sundog, inputs, tpr, kind, ranks):
    path = trajectory(sundog, inputs, tpr, kind)
    whole = series(sundog.mdrun(tpr, "-rerun", path).folder / "out.edr", "Potential")
    path.write_bytes(path.read_bytes()[:-500])
    run = sundog.mdrun(tpr, "-rerun", path, "-quiet", ranks=ranks)
    assert steps_of(run) == STEPS[:2]
    # Only the order of the sums differs.
    assert np.allclose(series(run.folder / "out.edr", "Potential"), whole[:2], rtol=1e-5)
    log, warning = (run.folder / "out.log").read_text(), f"WARNING: the last frame of {path} is"
    assert run.stderr.count(warning) == log.count(warning) == 1 and "Finished mdrun" in log


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_without_a_whole_frame_is_refused(sundog, inputs, tpr, kind):
    path = trajectory(sundog, inputs, tpr, kind)
    path.write_bytes(path.read_bytes()[:3000])
    run = sundog.mdrun(tpr, "-rerun", path, status=2)
    assert path.name in run.message and not contents(run.folder)


@pytest.mark.parametrize(("kind", "ranks"), [*((kind, 1) for kind in KINDS), ("xtc", 4)])
def test_damage_in_the_middle_is_an_error(sundog, inputs, tpr, kind, ranks):
    path = trajectory(sundog, inputs, tpr, kind)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2] + data[len(data) // 2 + 500 :])
    run = sundog.mdrun(tpr, "-rerun", path, ranks=ranks, status=2)
    assert f"cannot read {path}: frame" in run.stderr and "WARNING" not in run.stderr


@pytest.mark.parametrize("ranks", [1, 4])
def test_a_rerun_replaces_only_the_files_that_gromacs_does(sundog, inputs, tpr, ranks):
    """The log and the .edr, and the .trr of an input that has one."""
    path, folder = trajectory(sundog, inputs, tpr, "g96"), sundog.mdrun(tpr).folder
    ledgers.write(folder / "out.ledger.jsonl", ledgers.story("local"))
    (folder / "out.json").unlink()
    before, theirs = contents(folder), shutil.copytree(folder, path.parent / "copy")
    gmx_mdrun(theirs, "-s", tpr, "-rerun", path, "-deffnm", "out")
    sundog.mdrun(tpr, "-rerun", path, "-cpi", folder=folder, ranks=ranks, env=NO_BACKUPS)
    kept, kept_by_gromacs = (
        {name for name in before if after.get(name) == before[name]}
        for after in map(contents, (folder, theirs))
    )
    assert kept == kept_by_gromacs == {"out.xtc", "out.gro", "out.cpt", "out.ledger.jsonl"}
    assert sundog.call("report", "out", folder=folder).status == 0
    assert "ledger" not in (folder / "out.html").read_text()


def test_a_rerun_writes_no_trajectory_that_the_input_has_only_as_an_xtc(sundog, inputs):
    tpr = inputs.mixture(nstxout=0, nstvout=0, nstfout=0, nstxout_compressed=10)
    run = sundog.mdrun(tpr, "-rerun", inputs.reference(tpr) / "out.xtc")
    assert set(contents(run.folder)) == {"out.log", "out.edr", "out.json"}
