"""Runs that share their launches on a GPU compute what they do alone."""

import pytest
from agreement import assert_energies_agree, assert_runs_agree
from files import nearest_image, read_edr, read_trr, read_xvg, rms
from hybrids import perturbed_mixture, states
from systems import MIXTURE, STOCHASTIC, topology
from test_cuda import PROTOCOLS, read_calls, sanitizer, with_pulling
from test_free_energy import BEUTLER, HELD, TRANSITION, VECTORS, assert_tables_agree
from test_multidir import lay_out, multidir, summary
from test_protocols import CASES, assert_protocols_agree

pytestmark = pytest.mark.usefixtures("needs_gpu")

ONE_BATCH = {"SUNDOG_ONE_BATCH": "1"}


def run_set(sundog, tprs, *words, **how):
    """Returns the folder of each."""
    names = {f"r{k}": tpr for k, tpr in enumerate(tprs)}
    folder = lay_out(sundog, **names)
    run = multidir(sundog, folder, *names, *words, **how)
    assert "in launches shared with alike runs" in run.stderr
    return [folder / name for name in names]


def assert_same_course(folder, alone):
    """Random numbers depend on the seed and the step, so only the order of sums differs."""
    got, want = (read_edr(f / "out.edr")[1] for f in (folder, alone))
    for ours, theirs in zip(got, want, strict=True):
        assert_energies_agree(ours.values, theirs.values, 1e-3, ())
    got, want = (read_trr(f / "out.trr")[-1] for f in (folder, alone))
    assert got.step == want.step and rms(nearest_image(got.x - want.x, want.box)) < 2e-4
    for table in alone.glob("*.xvg"):
        assert_tables_agree(read_xvg(folder / table.name), read_xvg(table))


def test_every_protocol_at_once_agrees_with_gromacs(sundog, inputs):
    """They have one box and one cut-off, so most share a batch, with stages that others lack."""
    tprs = [inputs.edited(**settings) for settings in CASES.values()]
    for folder, tpr in zip(run_set(sundog, tprs, env=ONE_BATCH), tprs, strict=True):
        assert_protocols_agree(folder, inputs.reference(tpr))


@pytest.mark.parametrize("env", [ONE_BATCH, {"SUNDOG_TINY_BUFFERS": "1", "SUNDOG_MOST_RUNS": "6"}])
def test_windows_transitions_and_biases_take_their_own_courses(sundog, inputs, env):
    """The end states have no second mesh, and the transition has a graph for each step."""
    windows = [states(VECTORS, k) | HELD | {"nstdhdl": 5} for k in range(len(VECTORS))]
    tprs = [inputs.edited(perturbed_mixture(), **m | BEUTLER) for m in (*windows, TRANSITION)]
    tprs += [inputs.edited(**STOCHASTIC, **with_pulling(inputs)), inputs.edited(**PROTOCOLS["sd"])]
    alone = [sundog.mdrun(tpr).folder for tpr in tprs]
    for folder, reference in zip(run_set(sundog, 2 * tprs, env=env), 2 * alone, strict=True):
        assert_same_course(folder, reference)


def test_a_blow_up_leaves_the_rest_of_its_batch_going(sundog, inputs):
    sound = inputs.mixture()
    doomed = inputs.edited(topology_that_bursts())
    folders = run_set(sundog, [sound, doomed, sound], env=ONE_BATCH, status=4)
    assert not (folders[1] / "out.gro").exists()
    for folder in folders[::2]:
        assert_runs_agree(folder, inputs.reference(sound))


def topology_that_bursts():
    """A bond far too stiff for the time step."""
    top = topology(MIXTURE)
    assert top.count("0.153 220000") == 1
    return top.replace("0.153 220000", "0.153 5e7")


def test_runs_together_need_far_fewer_launches_than_in_turn(sundog, inputs):
    """Eight times fewer, but for those that start late or that the host keeps waiting."""
    tprs, launches = 8 * [inputs.mixture(**STOCHASTIC, nstenergy=600, nsteps=600)], []
    for at_once in (1, 8):
        env = ONE_BATCH | sundog.injecting("cuda_calls") | {"SUNDOG_MOST_RUNS": str(at_once)}
        folders = run_set(sundog, tprs, "-cpt", -1, env=env)
        assert all(summary(folder)["steps"] == 601 for folder in folders)
        launches.append(read_calls(folders[0].parent, 1)["cuGraphLaunch"])
    assert launches[1] < launches[0] / 3


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_compute_sanitizer_finds_nothing_in_a_batch(sundog, inputs, tool):
    tprs = [inputs.mixture(**STOCHASTIC), inputs.edited(perturbed_mixture(), **TRANSITION)]
    words = ["-nsteps", 6, "-nstlist", 5]
    folders = run_set(sundog, 2 * tprs, *words, env=ONE_BATCH, launcher=sanitizer(tool))
    assert all(summary(folder)["steps"] == 7 for folder in folders)
