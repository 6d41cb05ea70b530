"""Any name works, by GROMACS's rules, unless an output would replace an input or another output."""

import os
import shutil

import pytest
from conftest import contents
from files import checkpoint_step
from systems import OFFBEAT, gmx_mdrun
from test_options import ELASTIC, ONE_THREAD

pytestmark = pytest.mark.host


@pytest.fixture
def folder(sundog, inputs):
    """With md.tpr, which writes every kind of output."""
    folder = sundog.new_folder()
    shutil.copy(inputs.mixture(**OFFBEAT), folder / "md.tpr")
    return folder


def succeed(sundog, folder, *words, command=("mdrun",)):
    run = sundog.call(*command, *words, *ONE_THREAD, folder=folder)
    assert run.status == 0, run.stderr


@pytest.mark.parametrize(
    "line",
    [
        "-s MD.TPR -g A.LOG -e A.Edr -o A.TRR -x A.XTC -c A.GRO -cpo A.CPT",
        "-s MD.TPR -deffnm a.b -c out.PDB -g -e e.1 -noappend",
        "-deffnm md -c out.g96 -o o -x x.v2",
    ],
)
def test_outputs_get_the_names_that_gromacs_gives(sundog, folder, line):
    shutil.copy(folder / "md.tpr", folder / "MD.TPR")
    twin = shutil.copytree(folder, folder.with_name("twin"))
    succeed(sundog, folder, *line.split())
    gmx_mdrun(twin, *line.split())
    assert set(contents(folder)) == set(contents(twin))


def test_inputs_may_have_extensions_in_capitals(sundog, folder):
    names = ["-deffnm", "md", "-cpo", "A.CPT", "-x", "A.XTC", "-c", "A.GRO"]
    succeed(sundog, folder, *names)
    succeed(sundog, folder, *names, "-cpi", "A.CPT", "-append", "-nsteps", 10)
    assert [checkpoint_step(folder / name) for name in ("A.CPT", "A_prev.CPT")] == [40, 30]
    for frames in ("A.XTC", "A.GRO"):
        succeed(sundog, folder, "-s", "md", "-rerun", frames, "-deffnm", "again")


def test_a_rerun_finds_the_extension_of_its_frames(sundog, folder):
    succeed(sundog, folder, "-deffnm", "md", "-c", "last")
    succeed(sundog, folder, "-s", "md", "-rerun", "last", "-deffnm", "again")
    (folder / "other.tng").write_text("frames")
    run = sundog.call("mdrun", "-s", "md", "-rerun", "other", folder=folder)
    assert run.status == 3 and ".tng format" in run.message


AWKWARD = [":", "%3A", "%", "a b", "é;$HOME`x`'\"\\*", "a\nb", "-", "--", "-1", "a=b,c"]


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("command", [["mdrun", "-ntmpi", 2], ELASTIC], ids=["ntmpi", "elastic"])
def test_a_launcher_changes_no_name(sundog, folder, command, name):
    (folder / "md.tpr").rename(folder / f"{name}.tpr")
    succeed(sundog, folder, "-deffnm", name, "-gpu_id", "", "-json", name, command=command)
    expected = {name + end for end in ("", ".log", ".edr", ".trr", ".xtc", ".gro", ".cpt")}
    assert expected < set(contents(folder))


def test_a_launcher_changes_no_directory(sundog, folder):
    names = [":", "a: b", "%41"]
    for name in names:
        (folder / name).mkdir()
    succeed(sundog, folder, "-s", "../md.tpr", "-multidir", *names)
    assert all((folder / name / "confout.gro").exists() for name in names)


def assert_clash(sundog, folder, words, *roles, command=("mdrun",)):
    def state():
        return {p: p.is_file() and p.read_bytes() for p in folder.rglob("*")}

    before = state()
    run = sundog.call(*command, "-deffnm", "md", "-nobackup", *words.split(), folder=folder)
    assert run.status == 2 and all(role in run.message for role in roles), run.stderr
    assert state() == before


@pytest.mark.parametrize(
    "command", [["mdrun"], ["mdrun", "-ntmpi", 2], ELASTIC], ids=["alone", "ntmpi", "elastic"]
)
def test_the_summary_replaces_nothing(sundog, folder, command):
    succeed(sundog, folder, "-deffnm", "md", "-nsteps", 10, command=command)
    (folder / "sub").mkdir()
    (folder / "here").symlink_to(".")
    for name in ("md.tpr", "./md.tpr", "sub/../md.tpr", "here/md.tpr"):
        assert_clash(sundog, folder, f"-json {name}", "write over md.tpr", command=command)
    assert_clash(sundog, folder, "-cpi -cpo new -json md.cpt", "-cpi", "-json", command=command)


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    "name", ["md.log", "md.edr", "md.trr", "md.xtc", "md.gro", "md.cpt", "md_prev.cpt"]
)
def test_no_output_is_a_link_to_the_input(sundog, folder, name, link):
    link(folder / "md.tpr", folder / name)
    assert_clash(sundog, folder, "", "write over md.tpr", name)


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("-json md.log", "md.log"),
        ("-json ./md.gro", "md.gro"),
        ("-json md_prev.cpt", "md_prev.cpt"),
        ("-json md.part0001.edr -noappend", "md.part0001.edr"),
        ("-json md_step30.cpt -cpnum", "md_step30.cpt"),
        ("-json md.ledger.jsonl", "md.ledger.jsonl"),
        ("-e link", "link.edr"),
    ],
)
def test_two_outputs_are_not_one_file(sundog, folder, words, name):
    (folder / "link.edr").symlink_to("md.trr")
    assert_clash(sundog, folder, words, "would be one file", name)


def test_a_rerun_keeps_its_frames(sundog, folder):
    succeed(sundog, folder, "-deffnm", "md")
    assert_clash(sundog, folder, "-rerun md.trr", "write over md.trr")
    assert_clash(sundog, folder, "-rerun md.xtc -json md.xtc", "write over md.xtc")
    (folder / "md.trr").rename(folder / "md.part0001.trr")
    assert_clash(sundog, folder, "-rerun md.part0001.trr -noappend", "write over md.part0001.trr")
    before = contents(folder)
    for frames in ("md.xtc", "md.gro"):
        succeed(sundog, folder, "-deffnm", "md", "-rerun", frames)
        assert (folder / frames).read_bytes() == before[frames]


def test_no_run_replaces_the_input_of_another(sundog, folder):
    for name in "ab":
        (folder / name).mkdir()
        shutil.copy(folder / "md.tpr", folder / name)
    assert_clash(sundog, folder, "-multidir a b -json md.tpr", "write over a/md.tpr")
    (folder / "b" / "md.edr").symlink_to("../a/md.tpr")
    assert_clash(sundog, folder, "-multidir a b", "the run in 'b' would write over", "a/md.tpr")


def test_names_that_only_seem_to_clash_are_taken(sundog, folder):
    for name in ("md.trr", "md.xtc"):
        (folder / name).symlink_to(os.devnull)
    succeed(sundog, folder, "-deffnm", "md", "-json", os.devnull, "-cpi")
    # A run that is killed between two renames leaves its checkpoints like this.
    os.link(folder / "md.cpt", folder / "md_prev.cpt")
    succeed(sundog, folder, "-deffnm", "md", "-cpi", "md_prev.cpt", "-nsteps", 10)
    succeed(sundog, folder, "-deffnm", "md", "-noconfout", "-json", "md.gro")
