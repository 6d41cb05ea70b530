"""Runs under -multidir that share their AWH biases."""

import re
import signal

import numpy as np
import pytest
from biases import (
    LANGEVIN,
    awh_settings,
    bias,
    distance,
    lambda_states,
    read_events,
    read_results,
    spring_pmf,
    springs,
)
from conftest import wait_for
from files import checkpoint_step, read_xvg
from test_multidir import lay_out, multidir, started, summary
from test_replanning import heated

SHARED = {"awh_share_multisim": "yes", "awh_nstout": 100}


def walkers(sundog, inputs, *biases, seeds=(1, 2), **settings):
    settings = SHARED | LANGEVIN | settings
    tprs = [springs(inputs, *biases, **settings, ld_seed=seed) for seed in seeds]
    return lay_out(sundog, **dict(zip("abc", tprs, strict=False)))


def assert_same_bias(*folders, index=0):
    first, *others = map(read_results, folders)
    for other in others:
        assert list(other) == list(first)
        for step in first:
            for name, values in vars(first[step][index]).items():
                assert np.array_equal(getattr(other[step][index], name), values), (step, name)


def test_two_equal_walkers_are_one_run_with_half_the_histogram(sundog, inputs):
    """Twice the samples change a histogram as much as half of them change one of half the size."""
    own = {"share_group": 1, "target": "cutoff", "target_cutoff": 3, "growth": "linear"}
    tpr = springs(inputs, bias(distance(1), **own), **SHARED)
    folder = lay_out(sundog, a=tpr, b=tpr)
    multidir(sundog, folder, "a", "b", "-ntmpi", 4)
    assert_same_bias(folder / "a", folder / "b")
    alone = sundog.mdrun(springs(inputs, bias(distance(1, diffusion=0.04), **own), **SHARED)).folder
    got, want = (read_results(f)[600][0] for f in (folder / "a", alone))
    # Other domains round the positions in another way.
    for name in ("bias", "weights", "target", "error", "volume"):
        assert getattr(got, name) == pytest.approx(getattr(want, name), abs=2e-3), name
    assert got.friction == pytest.approx(want.friction, rel=2e-3)
    assert np.median(np.abs(got.pmf - want.pmf)) < 2e-3
    assert "shared between 2 simulations" in (folder / "b" / "out.log").read_text()


@pytest.mark.unsanitized
def test_walkers_find_the_analytic_pmf_together(sundog, inputs):
    """All share the first bias, two the second, and none lambda. The error is 0.05 to 0.15 kT."""
    settings = SHARED | LANGEVIN | {"nsteps": 25000, "awh_nstout": 25000, "nstenergy": 1000}
    settings |= {"awh_nstsample": 10, "nstcalcenergy": 10, "nstdhdl": 1000}
    tprs = {
        name: springs(
            inputs,
            bias(distance(1, diffusion=0.01), share_group=1),
            bias(distance(2), share_group=group),
            bias(lambda_states()),
            **settings,
            ld_seed=seed,
            awh_seed=seed,
        )
        for seed, (name, group) in enumerate({"a": 2, "b": 3, "c": 2}.items(), 1)
    }
    folder = lay_out(sundog, **tprs)
    multidir(sundog, folder, *tprs)
    assert_same_bias(*(folder / name for name in tprs))
    assert_same_bias(folder / "a", folder / "c", index=1)
    a, b = (read_results(folder / name)[25000] for name in "ab")
    assert all(np.abs(a[k].pmf - b[k].pmf).max() > 1e-3 for k in (1, 2))
    assert np.std(a[0].pmf - spring_pmf(a[0].coordinates[0])) < 0.25
    assert any("awh1: out of the initial stage" in line for line in read_events(folder / "c"))


@pytest.mark.parametrize(("diameter", "is_covered"), [(0, True), (0.4, False)])
def test_the_cover_diameter_asks_for_walkers_that_move(sundog, inputs, diameter, is_covered):
    """A stiff spring holds each walker near one end of the interval."""
    axis = distance(1, start=0.52, end=0.64, diffusion=0.001, cover_diameter=diameter)
    held = {"pull_ncoords": 2, "pull_coord2_groups": "5 6", "pull_coord2_k": 30000}
    shared = bias(axis, share_group=1)
    tprs = {
        name: springs(inputs, shared, **SHARED | LANGEVIN | held, pull_coord2_init=at, nsteps=100)
        for name, at in {"a": 0.52, "b": 0.66}.items()
    }
    folder = lay_out(sundog, **tprs)
    multidir(sundog, folder, "a", "b")
    assert bool(read_events(folder / "a")) == is_covered


def test_resumed_walkers_have_the_same_bits(sundog, inputs):
    whole, folder = (walkers(sundog, inputs, bias(distance(1), share_group=1)) for _ in range(2))
    multidir(sundog, whole, "a", "b", "-reprod")
    multidir(sundog, folder, "a", "b", "-reprod", "-nsteps", 250)
    alone = sundog.call("mdrun", "-deffnm", "out", "-cpi", folder=folder / "a")
    assert alone.status == 2 and "had 10 samples in each update" in alone.message
    multidir(sundog, folder, "a", "b", "-reprod", "-cpi", "-nsteps", 107)
    multidir(sundog, folder, "a", "b", "-reprod", "-cpi")
    assert_same_bias(folder / "a", folder / "b", whole / "a")


@pytest.mark.kills
def test_walkers_stop_and_take_checkpoints_at_one_step(sundog, inputs):
    """They search in different steps."""
    shared = bias(distance(1), share_group=1)
    settings = SHARED | LANGEVIN | {"nsteps": -1}
    tprs = {
        name: springs(inputs, shared, **settings, nstlist=n)
        for name, n in zip("ab", (37, 41), strict=True)
    }
    folder = lay_out(sundog, **tprs)
    with started(sundog, folder, "a", "b", "-cpt", 0.001) as process:
        wait_for(folder / "a" / "out_prev.cpt", process)
        process.send_signal(signal.SIGTERM)
        assert process.wait(100) == 1
    steps = [
        re.findall(r"Writing checkpoint, step (\d+)", (folder / name / "out.log").read_text())
        for name in "ab"
    ]
    assert steps[0] == steps[1] and len(steps[0]) > 2
    multidir(sundog, folder, "a", "b", "-cpi", "-nsteps", 100)
    assert_same_bias(folder / "a", folder / "b")
    assert checkpoint_step(folder / "b" / "out.cpt") == int(steps[0][-1]) + 100
    (folder / "b" / "out_prev.cpt").rename(folder / "b" / "out.cpt")
    run = multidir(sundog, folder, "a", "b", "-cpi", "-nsteps", 100, status=2)
    assert "must have the same first step" in run.message


def test_a_walker_that_repeats_steps_keeps_the_shared_bias(sundog, inputs):
    """The first heats itself, and outruns its pair lists. The second starts hot."""
    settings = awh_settings(bias(lambda_states(diffusion=10), share_group=1)) | SHARED
    settings |= {"couple_moltype": "A", "couple_lambda0": "vdw", "couple_lambda1": "none"}
    settings |= {"vdw_lambdas": "0 1e-5 2e-5 3e-5 4e-5", "nstdhdl": 1, "nstcalcenergy": 1}
    settings |= {"awh_nstsample": 1, "awh_nsamples_update": 2, "awh_nstout": 10, "nsteps": 60}
    folder = lay_out(
        sundog, a=heated(inputs, **settings), b=heated(inputs, **settings, gen_temp=3000)
    )
    multidir(sundog, folder, "a", "b")
    assert summary(folder / "a")["repeated_steps"] > 0
    assert_same_bias(folder / "a", folder / "b")
    rows = read_xvg(folder / "a" / "out.xvg")[1]
    states = rows[:, 1].astype(int)
    assert len(rows) == 61 and len(set(states)) > 2
    assert np.abs(rows[:, -5:]).argmin(axis=1).tolist() == states.tolist()
    multidir(sundog, folder, "a", "b", "-cpi", "-nsteps", 0)  # which counts the samples


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_a_walker_that_fails_ends_the_others(sundog, inputs, ranks):
    shared = bias(distance(1), share_group=1)
    pulled = {"pull_ncoords": 2, "pull_coord2_type": "constant-force", "pull_coord2_k": -1500}
    folder = lay_out(
        sundog,
        a=springs(inputs, shared, **SHARED),
        b=springs(inputs, shared, **SHARED, **pulled, pull_coord2_groups="5 6"),
        c=springs(inputs, bias(distance(1))),
    )
    run = multidir(sundog, folder, "a", "b", "c", "-ntmpi", ranks, status=4)
    assert (
        "outside its range" in run.message and "a: ended with status 4: another run" in run.stderr
    )
    assert summary(folder / "c")["steps"] == 601


@pytest.mark.host
def test_walkers_that_differ_are_refused(sundog, inputs):
    shared = bias(distance(1), share_group=1)
    others = {
        "share-group 1 must have the same": springs(
            inputs, bias(distance(1, end=0.71), share_group=1), **SHARED
        ),
        "the same awh-nsamples-update": springs(inputs, shared, **SHARED, awh_nsamples_update=2),
        "the same last step": springs(inputs, shared, **SHARED, nsteps=500),
    }
    for words, tpr in others.items():
        folder = lay_out(sundog, a=springs(inputs, shared, **SHARED), b=tpr)
        assert words in multidir(sundog, folder, "a", "b", status=2).message
        assert [path.name for path in (folder / "a").iterdir()] == ["out.tpr"]

    folder = walkers(sundog, inputs, bias(distance(1), share_group=1, user_data="yes"))
    for name, height in {"a": 1, "b": 2}.items():
        (folder / name / "guess.xvg").write_text(f"0.3 0 1\n0.8 {height} 1\n")
    run = multidir(sundog, folder, "a", "b", "-awh", "guess.xvg", status=2)
    assert "start with different biases" in run.message
