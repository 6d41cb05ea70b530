"""libsundog, as a program that holds simulations uses it."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from agreement import (
    assert_energies_agree,
    assert_forces_agree,
    assert_runs_are_identical,
)
from conftest import ROOT
from files import checkpoint_step, nearest_image, read_edr, read_trr, rms
from library import Simulation, follow, replies_to
from systems import OFFBEAT, STOCHASTIC, thermostat
from test_boxes import DODECAHEDRAL, gas

FRAMES = {**OFFBEAT, "nstxout": 6, "nstvout": 6, "nstfout": 6, "nstenergy": 6, "nsteps": 36}
FRAMES |= {"nstcalcenergy": 6, "nstcomm": 12}
EXACT = ["-nstlist", 10, "-reprod"]


def assert_same_run(sundog, folder, tpr, ranks=1):
    """As the program's run of the input alone, to the bit."""
    alone = sundog.mdrun(tpr, *EXACT, ranks=ranks).folder
    assert_runs_are_identical(folder, alone)


@pytest.fixture
def coupled(inputs):
    return inputs.mixture("triclinic", **STOCHASTIC, **FRAMES)


@pytest.fixture
def two(sundog, inputs, coupled):
    """They differ in their box, their grid, their constraints and their integrator."""
    langevin = thermostat("no", integrator="sd", constraints="all-bonds", pme_order=5)
    tprs = {"a": coupled, "b": inputs.mixture(**langevin, **FRAMES)}
    return [Simulation(sundog, name, tpr, *EXACT) for name, tpr in tprs.items()]


def test_two_simulations_take_turns_in_one_process(sundog, two):
    a, b = two
    script = [a.create(), b.create()]
    for steps in (1, 8, 1, 13, 0, 7):
        script += [a.do("enqueue", steps), b.do("enqueue", steps + 1), a.do("wait")]
    follow(sundog, [*script, b.do("run"), b.do("destroy"), a.do("run"), a.do("destroy")])
    for each in two:
        assert_same_run(sundog, each.folder, each.tpr)


def test_two_simulations_run_on_two_threads(sundog, two):
    """Each starts several times, so that one plans and captures while the other steps."""
    for each in two:
        each.options.append("-nobackup")
    follow(sundog, *(each.whole() * 4 for each in two))
    for each in two:
        assert_same_run(sundog, each.folder, each.tpr)


@pytest.mark.host
def test_a_tuned_simulation_leaves_the_bits_of_the_next_alone(sundog, coupled):
    a = Simulation(sundog, "a", coupled, *EXACT)
    tuned = Simulation(sundog, "b", coupled, "-nsteps", -1)
    follow(sundog, [tuned.create(), tuned.do("enqueue", 2), *a.whole(), tuned.do("destroy")])
    assert_same_run(sundog, a.folder, coupled)


@pytest.mark.parametrize("ranks", [1, 3])
def test_looking_at_a_run_shows_its_frames_and_changes_nothing(sundog, coupled, ranks):
    """Steps 0 and 30 have a pair search."""
    a = Simulation(sundog, "a", coupled, *EXACT, ranks=ranks)
    script = [a.create()]
    for step in range(0, 36, 6):
        script += [a.at("get", f"x{step}"), *[a.at("evaluate", f"f{step}")] * 2, a.do("enqueue", 6)]
    replies = follow(
        sundog, [*script, a.do("run"), a.at("evaluate", "f"), a.do("destroy")], ranks=ranks
    )
    assert_same_run(sundog, a.folder, coupled, ranks)

    states, evaluations = replies_to(replies, "get"), replies_to(replies, "evaluate")[1::2]
    written = zip(read_trr(a.folder / "out.trr"), read_edr(a.folder / "out.edr")[1], strict=True)
    for state, found, (frame, energies) in zip(states, evaluations, written, strict=False):
        assert state.result == {"step": frame.step, "time": pytest.approx(frame.time)}
        box, x, v = a.state(f"x{frame.step}")
        assert np.allclose(box, frame.box) and np.array_equal(v, frame.v)
        assert np.abs(nearest_image(x - frame.x, box)).max() < 1e-6
        assert_forces_agree(a.forces(f"f{frame.step}"), frame.f)
        assert_energies_agree(energies.values, found.result, 1e-5)
        assert sum(found.result.values()) == pytest.approx(2 * found.result["Potential"])
    assert len(states) == len(evaluations) == 6


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_state_that_is_set_goes_on_as_its_own_run_did(sundog, inputs, ranks):
    """The state comes from a run in another box, some steps in."""
    tpr = inputs.mixture(**FRAMES)
    squeezed = {"pcoupl": "berendsen", "tau_p": 0.5, "compressibility": 1e-4, "ref_p": 2000}
    state = read_trr(sundog.mdrun(inputs.mixture(**squeezed, nstpcouple=1)).folder / "out.trr")[-1]
    a, b = (Simulation(sundog, name, tpr, ranks=ranks) for name in "ab")
    for each in (a, b):
        each.write_state("given", state.box, state.x, state.v)
    script = [a.create(), b.create(), a.do("enqueue", 13), a.at("get", "before")]
    for each in (a, b):
        script += [each.at("set", "given"), each.at("evaluate", "f"), each.do("enqueue", 20)]
        script += [each.at("get", "after"), each.do("destroy")]
    replies = follow(sundog, script, ranks=ranks)

    assert abs(a.state("before")[0][0, 0] / state.box[0, 0] - 1) > 0.005
    assert_forces_agree(a.forces("f"), state.f)
    (box, x, v), (_, want_x, want_v) = a.state("after"), b.state("after")
    assert np.array_equal(box, state.box) and replies_to(replies, "get")[-1].result["step"] == 33
    assert rms(nearest_image(x - want_x, box)) < 2e-5 and rms(v - want_v) < 5e-3 * rms(v)


@pytest.mark.parametrize("steps", [0, 7, 20, 23])
def test_a_checkpoint_of_any_step_resumes(sundog, coupled, steps):
    """The run goes on past it, and the program takes over from inside the folder."""
    a = Simulation(sundog, "a", coupled, *EXACT)
    saving = [a.do("enqueue", steps), a.do("checkpoint"), a.do("enqueue", 9), a.do("wait")]
    follow(sundog, [a.create(), *saving, a.do("destroy")])
    assert checkpoint_step(a.folder / "out.cpt") == steps
    assert b"/out.log" not in (a.folder / "out.cpt").read_bytes()
    sundog.resume(coupled, a.folder, *EXACT)
    assert_same_run(sundog, a.folder, coupled)


def test_a_request_to_stop_leaves_a_checkpoint_and_a_state(sundog, coupled):
    a = Simulation(sundog, "a", coupled, *EXACT)
    script = [a.create(), a.do("enqueue", 5), a.do("stop"), a.do("enqueue", 25), a.at("get", "x")]
    replies = follow(sundog, [*script, a.do("enqueue", 1), a.do("destroy")], may_fail="a")
    assert [r.status for r in replies_to(replies, "enqueue")] == [0, 1, 2]
    assert replies_to(replies, "get")[0].result["step"] == 11
    assert checkpoint_step(a.folder / "out.cpt") == 10 and not (a.folder / "out.gro").exists()


@pytest.mark.parametrize("between", [["evaluate"], ["get", "set"], ["get", "set", "evaluate"]])
def test_calls_at_the_searches_keep_stops_and_checkpoints(sundog, coupled, between):
    """Step 10 has a search, and 36 is the last."""
    a, b = (Simulation(sundog, name, coupled, *EXACT) for name in "ab")
    script = [a.create(), a.do("enqueue", 10), a.do("stop"), *(a.at(c, c[1:]) for c in between)]
    script += [a.do("enqueue", 10), a.do("destroy"), b.create(), b.do("enqueue", 36)]
    script += [*(b.at(c, c[1:]) for c in between), b.do("run"), b.do("destroy")]
    replies = follow(sundog, script, may_fail="a")
    assert [(r.call, r.status) for r in replies if r.status and r.call != "message"] == [
        ("enqueue", 1)
    ]
    assert [checkpoint_step(each.folder / "out.cpt") for each in (a, b)] == [10, 36]


@pytest.mark.host
def test_a_checkpoint_after_a_set_state_resumes_to_the_bit(sundog, coupled):
    a, b = (Simulation(sundog, name, coupled, *EXACT) for name in "ab")
    script = []
    for each, last in ((a, "run"), (b, "checkpoint")):
        script += [each.create(), each.do("enqueue", 10), each.at("get", "x"), each.at("set", "x")]
        script += [each.do("enqueue", 4), each.do(last), each.do("destroy")]
    follow(sundog, script)
    sundog.resume(coupled, b.folder, *EXACT)
    assert_runs_are_identical(a.folder, b.folder)


def test_scaled_restraints_follow_boxes_that_are_set(sundog, inputs):
    """The atoms are sheared with the box, so they stay on their references."""
    restraints = "[ position_restraints ]\n1 1 100 100 100\n"
    scaled = {"pcoupl": "berendsen", "compressibility": 1e-5, "ref_p": 1, "refcoord_scaling": "all"}
    a = Simulation(sundog, "a", gas(inputs, DODECAHEDRAL, restraints, **scaled))
    follow(sundog, [a.create(), a.at("get", "x"), a.do("destroy")])
    box, x, v = a.state("x")
    script = [a.create()]
    for k, (shear, flips) in enumerate(
        [(0.55, 0), (0.6, 0), (0.62, 1), (0, 0), (0.1, 1), (-0.1, 0)]
    ):
        strain = np.array([[1, 0, 0], [shear, 1, 0], [0, 0, 1]])
        vectors = box @ strain
        vectors[1 if shear > 0.5 else 2 :] -= flips * vectors[0]
        a.write_state(str(k), vectors, x @ strain, v)
        script += [a.at("set", str(k)), a.at("evaluate", "f")]
    found = replies_to(follow(sundog, [*script, a.do("destroy")]), "evaluate")
    assert len(found) == 6 and max(r.result["Position Rest."] for r in found) < 1e-3


@pytest.mark.host
def test_the_callers_locale_and_folder_may_change(sundog, coupled):
    """A finished simulation lets another resume it, too."""
    elsewhere = sundog.new_folder()
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", elsewhere / "de"], check=True)
    a = Simulation(sundog, "a", coupled, *EXACT, "-maxh", 0.5)
    script = [a.do("chdir", a.folder), a.do("create", "", coupled, *a.options)]
    script += [a.do("chdir", elsewhere), a.do("run")]
    again = Simulation(sundog, "b", coupled, "-cpi", "out.cpt", "-nsteps", 1)
    again.folder = a.folder
    script += [again.create("-noappend"), again.do("destroy"), a.do("destroy")]
    follow(sundog, script, env={"LOCPATH": str(elsewhere), "LC_ALL": "de"})
    assert_same_run(sundog, a.folder, coupled)
    assert [path.name for path in elsewhere.iterdir()] == ["de"]


def test_a_minimisation_runs_as_a_whole(sundog, inputs):
    a = Simulation(sundog, "a", inputs.mixture(integrator="steep", nsteps=10))
    script = [a.create(), a.at("evaluate", "f"), a.do("enqueue", 1), a.do("run")]
    replies = follow(sundog, [*script, a.at("evaluate", "f"), a.do("destroy")], may_fail="a")
    assert [r.status for r in replies if r.call != "message"] == [0, 0, 2, 0, 0, 0]
    energies = [frame.values["Potential"] for frame in read_edr(a.folder / "out.edr")[1]]
    found = [r.result["Potential"] for r in replies_to(replies, "evaluate")]
    assert found == pytest.approx([energies[0], energies[-1]], rel=1e-5)
    assert any("Steepest Descents" in r.text for r in replies_to(replies, "message"))


def test_wrong_calls_change_nothing(sundog, coupled):
    a = Simulation(sundog, "a", coupled, *EXACT)
    start = read_trr(sundog.mdrun(coupled).folder / "out.trr")[0]
    wrong = {
        "absurd position": (start.box, np.full_like(start.x, np.nan), start.v),
        "diagonal": (np.zeros((3, 3)), start.x, start.v),
        "zeros above": (start.box.T, start.x, start.v),
        "cut-off": (start.box / 3, start.x, start.v),
        "PME grid": (start.box * 1.3, start.x, start.v),
        "constraints": (start.box, np.roll(start.x, 1, axis=0), start.v),
    }
    for words, state in wrong.items():
        a.write_state(words, *state)
    script = [
        a.create(),
        a.do("enqueue", 3),
        a.do("null"),
        a.do("enqueue", -1),
        a.do("enqueue", 34),
    ]
    script += [a.at("set", words) for words in wrong]
    replies = follow(sundog, [*script, a.do("run"), a.do("run"), a.do("destroy")], may_fail="a")
    refused = [r for r in replies if r.status and r.call != "message"]
    for reply, words in zip(
        refused, ["NULL", "-1 steps", "33 left", *wrong, "has ended"], strict=True
    ):
        assert reply.status == 2 and words in reply.text
    assert_same_run(sundog, a.folder, coupled)


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["-rerun", "none.trr"], 2, "none.trr"),
        (["-ntmpi", 2], 2, "number of ranks"),
        (["-multidir", "a", "b"], 2, "-multidir"),
        (["-h"], 2, "does not take -h"),
        (["-pin", "on"], 2, "binds no threads"),
        (["-nsteep", 1], 2, "did you mean"),
        (["-replex", 10], 2, "needs -multidir"),
    ],
)
def test_what_cannot_be_created_writes_nothing(sundog, coupled, words, status, text):
    a = Simulation(sundog, "a", coupled)
    replies = follow(sundog, [a.create(*words), a.do("run"), a.do("destroy")], may_fail="a")
    assert [(r.status, text in r.text) for r in replies] == [(status, True)] * 2 + [(0, False)]
    assert not list(a.folder.iterdir())


def test_a_blow_up_leaves_the_other_running(sundog, inputs, two):
    a, b = (
        two[0],
        Simulation(sundog, "b", inputs.mixture(dt=0.05, rlist=0.9, verlet_buffer_tolerance=-1)),
    )
    script = [a.create(), b.create(), a.do("enqueue", 12), b.do("run"), b.at("get", "x")]
    replies = follow(sundog, [*script, a.do("run"), b.do("destroy"), a.do("destroy")], may_fail="b")
    for call in ("run", "get"):
        (reply,) = replies_to(replies, call, "b")
        assert reply.status == 4 and "blown up" in reply.text
    assert_same_run(sundog, a.folder, a.tpr)


def test_memory_may_run_out_anywhere_and_leaves_the_other_running(sundog, two):
    """The allocation that fails moves through the whole life of a simulation."""
    a, b = two
    life = [b.create("-nobackup"), b.do("enqueue", 7), b.at("evaluate", "f"), b.do("checkpoint")]
    life += [b.do("run"), b.do("exhaust", -1), b.do("destroy")]
    counts = [*range(0, 6000, 173), 10**9]
    script = [a.create()]
    for count in counts:
        script += [a.do("enqueue", 1), a.do("wait"), b.do("exhaust", count), *life]
    replies = follow(sundog, [*script, a.do("run"), a.do("destroy")], may_fail="b")
    failures = [r for r in replies if r.status and r.call != "message"]
    assert all(r.status == 4 and "out of memory" in r.text for r in failures)
    created, ran = (
        [r.status for r in replies_to(replies, call, "b")] for call in ("create", "run")
    )
    assert 0 < created.count(4) < ran.count(4) and ran[-2:] == [0, 0]
    for each in two:
        assert_same_run(sundog, each.folder, each.tpr)


@pytest.mark.usefixtures("needs_gpu")
def test_a_gpu_that_is_full_leaves_the_other_running(sundog, inputs, two):
    if not shutil.which("nvidia-cuda-mps-control"):
        pytest.skip("needs MPS to limit one process's share of the memory")
    a = two[0]
    b = Simulation(sundog, "b", inputs.mixture(fourier_nx=512, fourier_ny=512, fourier_nz=512))
    script = [a.create(), a.do("enqueue", 12), *b.whole(), a.do("run"), a.do("destroy")]
    limit = {"CUDA_MPS_PINNED_DEVICE_MEM_LIMIT": "0=1500M"}
    (created,) = replies_to(follow(sundog, script, may_fail="b", env=limit), "create", "b")
    assert created.status == 4 and re.search("out of memory|cuFFT", created.text)
    assert_same_run(sundog, a.folder, a.tpr)


@pytest.mark.host
@pytest.mark.unsanitized
def test_the_engine_cannot_exit_or_print_and_has_no_mutable_global(sundog):
    def listing(*command):
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    archive = sundog.build / "src" / "libengine.a"
    uses = set(re.findall(r"([^:\n]+): +U (\w+)", listing("nm", "-A", archive)))
    # PLUMED's thread takes a working directory of its own, and changes only that.
    assert ("folder_thread.c.o", "unshare") in uses
    used = {name for _, name in uses - {("folder_thread.c.o", "chdir")}}
    forbidden = "exit _exit abort chdir stdout stderr printf puts perror setenv signal sigaction"
    assert "fprintf" in used and not used & {*forbidden.split(), "sched_setaffinity"}
    # What nvcc generates has variables of its own.
    tables = re.findall(r"^\S+\.c\.o:.*?\n\n\n", listing("objdump", "-t", archive), re.M | re.S)
    writable = r"\sO (?:\.bss|\.data|\.data\.rel|\.data\.rel\.local)\s.*"
    assert len(tables) > 100 and re.findall(writable, "".join(tables)) == []

    exported = re.findall(
        r" [A-Z] (\w+)", listing("nm", "-D", "--defined-only", sundog.build / "libsundog.so")
    )
    declared = re.findall(
        r"^\S.*\b(sundog_\w+)\(", (ROOT / "include" / "sundog.h").read_text(), re.M
    )
    assert sorted(exported) == sorted(declared)
