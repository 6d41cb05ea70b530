"""What a module gets from the engine, shown by the electric field and by the example's ratchet."""

import numpy as np
import pytest
from agreement import assert_forces_agree, assert_runs_are_identical
from conftest import contents
from files import nearest_image, read_edr, read_trr, series
from systems import GMX, OFFBEAT, PROBE_ATOMS, STOCHASTIC, gmx, gmx_mdrun

FIELDS = {"electric_field_x": "0.3 0 0 0", "electric_field_y": "0.5 20 0.03 0.01"}
# Two oxygens of water, which the input counts from 1.
PAIR, SPRING = (PROBE_ATOMS + 24, PROBE_ATOMS + 24 + 3 * 260), 2e4
RATCHET = {"userint1": PAIR[0] + 1, "userint2": PAIR[1] + 1, "userreal1": SPRING, "userint3": 1}


def rows_of(path):
    return np.loadtxt(path, comments=("#", "@"))


def test_the_file_of_the_field_is_that_of_gromacs(sundog, inputs):
    tpr = inputs.mixture(**FIELDS)
    ours, theirs = sundog.mdrun(tpr, "-field", ranks=2).folder, sundog.new_folder()
    gmx_mdrun(theirs, "-s", tpr, "-deffnm", "out", "-field")
    got, want = (rows_of(folder / "out.xvg") for folder in (ours, theirs))
    assert len(got) == 31 and got == pytest.approx(want, rel=1e-4, abs=1e-7)
    commands = ([line for line in (f / "out.xvg").open() if line[0] == "@"] for f in (ours, theirs))
    assert next(commands) == next(commands)


def test_a_file_is_written_only_if_it_is_asked_for_and_has_a_use(sundog, inputs):
    assert not list(sundog.mdrun(inputs.mixture(**FIELDS)).folder.glob("*.xvg"))
    assert not list(sundog.mdrun(inputs.mixture(), "-field").folder.glob("*.xvg"))
    bare = sundog.mdrun(inputs.mixture(**FIELDS), "-field", "e", "-xvg", "none").folder / "e.xvg"
    assert bare.read_text().split()[:2] == ["0", "0.3"]


def test_a_modules_file_is_guarded_like_the_others(sundog, inputs):
    tpr = inputs.mixture(**FIELDS)
    clash = sundog.call(*sundog.options(tpr)[:5], "-field", "-json", "out.xvg")
    assert clash.status == 2 and "the electric field (-field)" in clash.message
    folder = sundog.mdrun(tpr, "-field", "-nsteps", 10).folder
    sundog.mdrun(tpr, "-field", "-nsteps", 12, folder=folder)
    assert "out.xvg" in sundog.resume(tpr, folder, status=2).message
    sundog.resume(tpr, folder, "-field", "-noappend")
    lengths = [
        len(rows_of(folder / name)) for name in ("#out.xvg.1#", "out.xvg", "out.part0002.xvg")
    ]
    assert lengths == [11, 13, 19]


@pytest.fixture
def biased(sundog):
    sundog.program = str(sundog.build / "tests" / "sundog_with_ratchet")
    return sundog


def links_in(frames):
    return np.array([nearest_image(f.x[[PAIR[1]]] - f.x[[PAIR[0]]], f.box)[0] for f in frames])


def assert_ratchet_follows(folder):
    """The file's rows, from the trajectory. Returns how far the spring is stretched."""
    frames = read_trr(folder / "out.trr")
    distances = np.linalg.norm(links_in(frames), axis=1)
    closest = np.minimum.accumulate(distances)
    want = np.transpose([[frame.time for frame in frames], distances, closest])
    assert rows_of(folder / "out.xvg") == pytest.approx(want, abs=2e-6)
    return distances - closest


@pytest.mark.parametrize("ranks", [1, 4])
def test_a_bias_adds_its_energy_its_forces_and_its_virial(biased, inputs, ranks):
    """They are the difference from a run of the same state without it."""
    every_step = {"nstxout": 1, "nstenergy": 1, "nstcalcenergy": 1, "nstfout": 1, "nsteps": 120}
    tpr = inputs.mixture(**RATCHET, **every_step)
    folder = biased.mdrun(tpr, "-ratchet", ranks=ranks, env={"SUNDOG_TINY_BUFFERS": "1"}).folder
    stretch = assert_ratchet_follows(folder)
    assert series(folder / "out.edr", "Ratchet") == pytest.approx(SPRING * stretch**2 / 2, abs=1e-3)

    plain = biased.mdrun(inputs.mixture(**every_step), "-rerun", folder / "out.trr").folder
    step = int(stretch.argmax())
    got, want = (read_trr(f / "out.trr")[step] for f in (folder, plain))
    link = links_in([got])[0]
    pull = SPRING * stretch[step] * link / np.linalg.norm(link)
    assert np.linalg.norm(pull) > 50
    assert (got.f - want.f)[list(PAIR)] == pytest.approx(np.array([pull, -pull]), abs=0.1)
    assert_forces_agree(np.delete(got.f, PAIR, 0), np.delete(want.f, PAIR, 0))
    potentials = [series(f / "out.edr", "Potential")[step] for f in (folder, plain)]
    assert potentials[0] - potentials[1] == pytest.approx(SPRING * stretch[step] ** 2 / 2, abs=0.05)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_bias_resumes_to_the_bit(biased, inputs, ranks):
    tpr = inputs.mixture(**RATCHET | {"userint3": 4}, **STOCHASTIC, **OFFBEAT, nsteps=90)
    words = ["-reprod", "-nstlist", 20, "-ratchet"]
    whole, folder = biased.mdrun(tpr, *words, ranks=ranks).folder, biased.new_folder()
    for steps in (7, 33, 26):
        run = biased.resume(tpr, folder, *words, "-nsteps", steps, ranks=ranks)
        assert "not to the bit" not in run.stderr
    biased.resume(tpr, folder, *words, ranks=ranks)
    assert_runs_are_identical(folder, whole)
    assert (folder / "out.xvg").read_text() == (whole / "out.xvg").read_text()
    assert max(series(whole / "out.edr", "Ratchet")) > 0.01


def test_a_bias_resumes_on_other_domains(biased, inputs):
    tpr = inputs.mixture(**RATCHET, nstxout=1, nsteps=120)
    stretch = assert_ratchet_follows(biased.mdrun(tpr, "-ratchet").folder)
    step = int(stretch[:100].argmax())
    folder = biased.mdrun(tpr, "-ratchet", "-nsteps", step, ranks=2).folder
    gmx(folder, "dump", "-cp", "out.cpt", program=GMX)
    biased.resume(tpr, folder, "-ratchet", ranks=3)
    assert assert_ratchet_follows(folder)[step] > 0.002


def test_steps_that_are_repeated_take_the_state_back(biased, inputs):
    """A fast-shrinking box outruns the first pair lists, and brings the two atoms ever closer."""
    crush = {"pcoupl": "berendsen", "nstpcouple": 1, "tau_p": 0.2, "compressibility": 1e-4}
    tpr = inputs.mixture(**RATCHET, **crush, ref_p=8000, nstxout=0, nstvout=0, nstfout=0)
    run = biased.mdrun(tpr, "-ratchet", ranks=2)
    rows = rows_of(run.folder / "out.xvg")
    assert run.summary["repeated_steps"] > 0 and rows[-1, 1] < rows[0, 1] - 0.01
    assert rows[:, 0] == pytest.approx(0.002 * np.arange(31))
    assert rows[:, 2] == pytest.approx(np.minimum.accumulate(rows[:, 1]), abs=1e-6)


@pytest.mark.parametrize(("first", "text"), [(RATCHET, "does not use"), ({}, "lacks the state")])
def test_a_checkpoint_must_have_the_state_of_the_inputs_modules(biased, inputs, first, text):
    folder = biased.mdrun(inputs.mixture(**first), "-nsteps", 10).folder
    before = contents(folder)
    run = biased.resume(inputs.mixture(**({} if first else RATCHET)), folder, status=2)
    assert text in run.message and "'ratchet'" in run.message and contents(folder) == before


def test_the_program_itself_ignores_the_users_settings(sundog, inputs):
    assert "Ratchet" not in read_edr(sundog.mdrun(inputs.mixture(**RATCHET)).folder / "out.edr")[0]
