"""Which checkpoints a run leaves, which it accepts, and what it does to the files beside them."""

import shutil

import pytest
from agreement import assert_energies_agree
from conftest import ROOT, contents
from files import checkpoint_step, read_edr, read_trr
from systems import OFFBEAT, STOCHASTIC, thermostat

pytestmark = pytest.mark.host

FIXTURES = ROOT / "tests" / "fixtures"
OFTEN = ["-cpt", 0, "-nstlist", 10]


@pytest.fixture
def tpr(inputs):
    return inputs.mixture(**STOCHASTIC, **OFFBEAT, nsteps=45)


@pytest.fixture
def stopped(sundog, tpr):
    """The folder of a run with checkpoints of steps 20 and 25."""
    return sundog.mdrun(tpr, *OFTEN, "-nsteps", 25).folder


def checkpoints_in(folder):
    return {path.name: checkpoint_step(path) for path in folder.glob("*.cpt*")}


@pytest.mark.parametrize(
    ("words", "kept"),
    [
        ([], {"out.cpt": 45}),
        (["-noconfout"], {}),
        (["-cpt", -1], {}),
        (["-nsteps", 0], {}),
        (OFTEN, {"out.cpt": 45, "out_prev.cpt": 40}),
        ([*OFTEN, "-noconfout", "-cpo", "a b"], {"a b.cpt": 40, "a b_prev.cpt": 30}),
        ([*OFTEN, "-cpnum"], {f"out_step{n}.cpt": n for n in (10, 20, 30, 40, 45)}),
    ],
    ids=str,
)
def test_which_checkpoints_are_kept(sundog, tpr, words, kept):
    folder = sundog.mdrun(tpr, *words).folder
    assert checkpoints_in(folder) == kept and not list(folder.glob(".*"))


def test_another_run_s_checkpoints_are_backed_up(sundog, tpr, stopped):
    sundog.mdrun(tpr, *OFTEN, folder=stopped)
    backups = {"#out.cpt.1#": 25, "#out_prev.cpt.1#": 20}
    assert checkpoints_in(stopped) == {"out.cpt": 45, "out_prev.cpt": 40, **backups}


def test_the_checkpoint_resumed_from_becomes_the_previous(sundog, tpr, stopped):
    moved = stopped.rename(stopped.with_name("moved"))
    sundog.resume(tpr, moved)
    assert checkpoints_in(moved) == {"out.cpt": 45, "out_prev.cpt": 25}


def test_a_missing_checkpoint_starts_afresh(sundog, tpr):
    run = sundog.mdrun(tpr, "-cpi", "none")
    assert run.summary["first_step"] == 0 and "there is no none.cpt" in run.stderr
    assert "WARNING" not in run.stderr


def test_starting_afresh_beside_other_checkpoints_warns(sundog, tpr, stopped):
    (stopped / "out.cpt").unlink()
    assert "WARNING: there is no out.cpt" in sundog.resume(tpr, stopped, "-quiet").stderr


def flip(at):
    return lambda data: data[:at] + bytes([data[at] ^ 4]) + data[at:][1:]


def assert_refused_untouched(sundog, tpr, folder, *words, **how):
    before = contents(folder)
    run = sundog.resume(tpr, folder, *words, status=2, **how)
    assert contents(folder) == before
    return run.message


@pytest.mark.parametrize(
    "damage",
    [flip(1), flip(9), flip(30000), flip(-1), lambda data: data[:-40], lambda data: b""],
    ids=["magic", "signature", "atom", "checksum", "truncated", "empty"],
)
def test_a_damaged_checkpoint_names_the_previous(sundog, tpr, stopped, damage):
    (stopped / "out.cpt").write_bytes(damage((stopped / "out.cpt").read_bytes()))
    message = assert_refused_untouched(sundog, tpr, stopped)
    assert "damaged" in message and "step 20, is whole: use -cpi out_prev.cpt" in message
    sundog.resume(tpr, stopped, "out_prev.cpt")
    assert [frame.step for frame in read_trr(stopped / "out.trr")] == [*range(0, 46, 6)]
    assert (stopped / "#out.cpt.1#").exists() and checkpoint_step(stopped / "out_prev.cpt") == 20


def test_ranks_report_damage_once(sundog, tpr, stopped):
    for name in ("out.cpt", "out_prev.cpt"):
        (stopped / name).write_bytes(flip(500)((stopped / name).read_bytes()))
    assert "cannot be read either" in assert_refused_untouched(sundog, tpr, stopped, ranks=2)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("out.xtc", lambda data: data[:1000], "out.xtc has 1000 bytes"),
        ("out.trr", flip(5000), "out.trr has been changed"),
        ("out.log", flip(5), "out.log has been changed"),
        ("out.edr", None, "out.edr: No such file"),
    ],
    ids=["short", "changed", "log", "missing"],
)
def test_outputs_that_do_not_match_are_not_appended_to(sundog, tpr, stopped, name, change, words):
    if change:
        (stopped / name).write_bytes(change((stopped / name).read_bytes()))
    else:
        (stopped / name).unlink()
    message = assert_refused_untouched(sundog, tpr, stopped)
    assert words in message and "-noappend" in message
    sundog.resume(tpr, stopped, "-noappend")
    assert [frame.step for frame in read_trr(stopped / "out.part0002.trr")] == [30, 36, 42]


def test_outputs_under_other_names_are_not_appended_to(sundog, tpr, stopped):
    assert "wrote out.xtc" in assert_refused_untouched(sundog, tpr, stopped, "-x", "other")


def test_other_energy_terms_are_not_appended(sundog, inputs, stopped):
    other = inputs.mixture(**STOCHASTIC, **OFFBEAT, dispcorr="ener")
    assert "other energy terms" in assert_refused_untouched(sundog, other, stopped)


def test_a_checkpoint_of_another_simulation_is_refused(sundog, inputs, stopped):
    other = inputs.mixture(**thermostat("v-rescale"))
    assert "thermostat or barostat" in assert_refused_untouched(sundog, other, stopped)
    assert "number of atoms" in assert_refused_untouched(sundog, FIXTURES / "small.tpr", stopped)


def test_parts_are_numbered_from_noappend_on(sundog, tpr):
    folder = sundog.mdrun(tpr, "-noappend", "-nsteps", 10).folder
    assert "-noappend" in assert_refused_untouched(sundog, tpr, folder, "-append")
    sundog.resume(tpr, folder)
    parts = {f"out.part000{n}.{kind}" for n in (1, 2) for kind in "log edr trr xtc gro".split()}
    assert set(contents(folder)) == parts | {"out.cpt", "out_prev.cpt", "out.json", "#out.json.1#"}
    first = read_edr(folder / "out.part0002.edr")[1][0]
    assert (first.step, first.steps, first.samples) == (15, 6, 2)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.cpt")), ids=lambda path: path.stem)
def test_every_format_version_resumes(sundog, path):
    """Beside each is the energy file of the run that wrote it, which ends at the same step."""
    folder = sundog.new_folder()
    shutil.copy(path, folder / "out.cpt")
    sundog.resume(FIXTURES / "small.tpr", folder, "-noappend", "-reprod", "-nsteps", 0)
    (got,) = read_edr(*folder.glob("out.part*.edr"))[1]
    want = read_edr(path.with_suffix(".edr"))[1][-1]
    assert got.step == want.step == checkpoint_step(path)
    assert_energies_agree(got.values, want.values, 2e-4, skip=("Vir", "#Surf"))
    work = [e.values["Conserved En."] - e.values["Total Energy"] for e in (got, want)]
    assert abs(work[1]) > 1 and work[0] == pytest.approx(work[1], abs=0.01)
