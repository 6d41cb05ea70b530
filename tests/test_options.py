"""An option of gmx mdrun ends a run only if it asks for something that Sundog lacks."""

import os
import re
import shutil
from pathlib import Path

import pytest
from conftest import EXAMPLE, contents, wait_for
from systems import OFFBEAT, gmx
from test_faults import descendants
from test_protocols import molecules
from test_refusals import assert_refused

pytestmark = pytest.mark.host

ELASTIC = ["elastic", "-launcher", "local", "-plan", "1,2", "-every", "10", "--"]
ONE_THREAD = ["-nb", "cpu", "-ntomp", "1"]


def described_by_gromacs(folder, *command):
    """The words that give each option of GROMACS's help its default, by the option's name."""
    text = gmx(folder, *command, "-h", "-hidden").split("\nOPTIONS\n")[1]
    options = {}
    for name, kind, default in re.findall(
        r"^ -(?:\[no\])?(\w+) +(\[?<[^>]*>)?[^(\n]*(?:\n +)?\(([^)\n]*)\)", text, re.M
    ):
        is_file = kind.lstrip("[").startswith("<.")
        value = [] if is_file else default.split() if kind == "<vector>" else [default]
        options[name] = [f"-{name}", *value]
    return options


def test_every_option_of_gromacs_is_taken_at_its_default(sundog, inputs, tmp_path):
    options = described_by_gromacs(tmp_path) | described_by_gromacs(tmp_path, "mdrun")
    assert len(options) > 80 and options["nb"] == ["-nb", "auto"] and options["px"] == ["-px"]
    without_a_neutral_value = {"rerun", "multidir", "ei", "membed", "plumed"}
    for name in without_a_neutral_value | {"s", "h", "nice", "append"}:
        options.pop(name, None)
    words = [word for option in options.values() for word in option]
    run = sundog.call("mdrun", "-s", inputs.mixture(), "-noh", "-nice", 0, *words)
    assert run.status == 0, run.stderr
    assert set(contents(run.folder)) == {
        "md.log",
        "ener.edr",
        "traj.trr",
        "confout.gro",
        "state.cpt",
    }


HARMLESS = """-nice 0 -stepout 10 -nocopyright -xvg n -replex 0 -nex 3 -reseed 7 -pforce -1 -px
    x.xvg -pf -dhdl dhdl -field -mp topol.top -mn -table -tableb a.xvg b.xvg -awh -swap
    -imdwait -rerunvsite -nbfe gpu -noddcheck -ddcsx 1 -ddorder cart -debug 0 -fpexcept -hidden
    -version no -x frames.tng --tunepme FALSE -dlb n -dd 0 -resetstep -2 -imdport 8889"""


@pytest.mark.parametrize(
    ("command", "launcher"),
    [
        (["mdrun"], ()),
        (["mdrun", "-ntmpi", "2"], ()),
        (["mdrun"], ("mpiexec", "-n", "2")),
        (ELASTIC, ()),
    ],
    ids=["alone", "ntmpi", "mpiexec", "elastic"],
)
def test_harmless_options_change_no_result(sundog, inputs, command, launcher):
    usual = ["-s", inputs.mixture(), "-reprod", *ONE_THREAD]
    plain = sundog.call(*command, *usual, launcher=launcher)
    run = sundog.call("-quiet", "-backup", *command, *usual, *HARMLESS.split(), launcher=launcher)
    assert run.status == 0 and "Device:" not in run.stderr, run.stderr
    files, expected = contents(run.folder), contents(plain.folder)
    assert set(files) == set(expected) and files["traj.trr"] == expected["traj.trr"]


@pytest.mark.parametrize(
    "line",
    [
        "mdrun -v -stepout 10 -deffnm md -c em.gro",
        "mdrun -deffnm md -nov -stepout 10000 -nice 19 -nt 1 -cpi",
        "mdrun -s md.tpr -deffnm md -nt 0 -ntmpi 0 -nsteps -2 -nocopyright",
        "mdrun -s md.tpr -c a.gro -e a.edr -g a.log -o a.trr -x a.xtc -cpo a.cpt -dhdl a.xvg",
        "mdrun -s md.tpr -v true -ddcheck true -tunepme true -cpnum false -pin inherit -nb c",
        "-nobackup -nocopyright mdrun -nobackup -deffnm md -pin o -append no",
    ],
)
def test_the_lines_of_wrappers_run(sundog, inputs, line):
    folder = sundog.new_folder()
    shutil.copy(inputs.mixture(), folder / "md.tpr")
    run = sundog.call(*line.split(), folder=folder)
    assert run.status == 0 and len(list(folder.glob("*.gro"))) == 1, run.stderr


@pytest.mark.parametrize(("answer", "is_on"), [("YES", True), ("1", True), ("False", False)])
def test_a_switch_takes_an_answer(sundog, answer, is_on):
    run = sundog.mdrun(EXAMPLE, "-nsteps", 0, "--confout", answer, "-copyright", answer)
    assert (run.folder / "out.gro").exists() == ("Copyright" in run.stderr) == is_on


def test_one_number_serves_every_axis_of_the_grid(sundog, inputs):
    run = sundog.mdrun(inputs.mixture(), "-nsteps", 0, "-dd", "2.0", ranks=8)
    assert run.summary["domain_grid"] == [2, 2, 2]


@pytest.mark.parametrize("ranks", [1, 2])
def test_stepout_sets_the_interval_of_progress(sundog, inputs, ranks):
    said = sundog.mdrun(inputs.mixture(), "-v", "-stepout", 7, ranks=ranks).stderr
    assert re.findall(r"^step (\d+) ", said, re.M) == ["0", "7", "14", "21", "28", "30"]
    assert "step 7 " not in sundog.mdrun(inputs.mixture(), "-stepout", 7, ranks=ranks).stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_nice_is_added_once_to_every_thread(sundog, ranks):
    expected = min(os.nice(0) + 3, 19)
    folder = sundog.new_folder()
    with sundog.started(EXAMPLE, folder, "-nice", 3, ranks=ranks) as process:
        wait_for(folder / "out.log", process)
        pids = descendants(process)[-ranks:] or [process.pid]
        threads = [int(t.name) for pid in pids for t in Path(f"/proc/{pid}/task").iterdir()]
        assert {os.getpriority(os.PRIO_PROCESS, thread) for thread in threads} == {expected}
        process.terminate()
        assert process.wait(60) == 1


def test_debug_says_that_it_writes_nothing(sundog):
    assert sundog.mdrun(EXAMPLE, "-nsteps", 0, "-debug", ranks=2).stderr.count("-debug writes") == 1


@pytest.mark.parametrize(
    "words", ["-quiet -version", "-quiet mdrun --version", "elastic -- -version"]
)
def test_the_version_is_asked_for_in_any_place(sundog, words):
    assert sundog.call(*words.split()).stderr == sundog.call("--version").stderr


@pytest.mark.parametrize(
    "command",
    [["mdrun"], ["mdrun", "-ntmpi", "2"], ["mdrun", "-multidir", ".", ".."], ELASTIC],
    ids=["alone", "ntmpi", "multidir", "elastic"],
)
def test_all_refusals_are_named_at_once(sundog, inputs, command):
    tpr = inputs.mixture(integrator="md-vv", **OFFBEAT)
    lacking = ["-multi 4", "-ei", "-membed", "-pforce 1e4"]
    lacking += ["-o t.TNG", "-x t.tng", "-c c.esp"]
    run = sundog.call(*command, "-s", tpr, *" ".join(lacking).split(), "-px", "-nex", 1)
    assert_refused(run, 3, "integrator = md-vv")
    assert [run.message.count(f"{option} (") for option in lacking] == [1] * len(lacking)
    assert "-px" not in run.message and "-nex" not in run.message


def test_virtual_sites_are_not_rebuilt_for_a_rerun(sundog, inputs):
    plain, with_sites = inputs.mixture(), inputs.edited(**molecules(water_site=True))
    frames = sundog.mdrun(plain).folder / "out.trr"
    sundog.mdrun(plain, "-rerun", frames, "-rerunvsite")
    run = sundog.call("mdrun", "-s", with_sites, "-rerun", frames, "-rerunvsite")
    assert_refused(run, 3, "-rerunvsite (")


def test_elastic_names_all_that_it_cannot_take(sundog):
    run = sundog.call(*ELASTIC, "-s", EXAMPLE, "-ntmpi", 2, "-cpnum", "-noappend")
    assert_refused(run, 2, "-ntmpi")
    assert "-cpnum" in run.message and "-noappend" in run.message
