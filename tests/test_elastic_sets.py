"""`sundog elastic` with -multidir, on one machine. A set of fixed size has the right answers."""

import os
import signal

import pytest
from files import checkpoint_step
from systems import topology
from test_campaigns import EXACT, assert_same_files, gas, gases, most, walkers
from test_elastic import stop
from test_faults import descendants
from test_multidir import command, lay_out, multidir

from elastic import assert_segments_join, column, read_ledger, under_way, until

pytestmark = pytest.mark.host
SET = "out.set"
SPARSE = {"nstxout": 7000, "nstvout": 7000, "nstxout_compressed": 3000, "nstenergy": 5000}
LONG = 60000  # steps of a gas, which outlast the start of other ranks several times


def words_for(sundog, own, *mdrun):
    own = ["elastic", "-launcher", "local", "-sample", "0.05", *own.split()]
    return [*own, "--", *command(sundog, *mdrun)[1:]]


def elastic(sundog, folder, own, *mdrun, status=0, env=None):
    run = sundog.call(*words_for(sundog, own, *mdrun), folder=folder, env=env)
    assert run.status == status, run.stderr
    return run


def started(sundog, folder, own, *mdrun, env=None):
    return sundog.in_background(*words_for(sundog, own, *mdrun), folder=folder, env=env)


def fixed(sundog, tprs, *words, status=0):
    folder = lay_out(sundog, **tprs)
    multidir(sundog, folder, *tprs, *words, status=status)
    return folder


def report(sundog, folder):
    assert sundog.call("report", "out", folder=folder).status == 0
    return (folder / "out.set.html").read_text()


def doomed(inputs):
    overlapping = [("X", (1, 1, 1)), ("X", (4, 4, 4)), ("X", (4, 4, 4))]
    return inputs.custom(topology({"ION": 3}), overlapping, 5, nsteps=450)


def starts_of(folder):
    """A run that starts afresh backs up its log, and one that resumes appends to it."""
    return sum(log.read_text().count("Started mdrun") for log in folder.glob("*out.log*"))


def test_runs_that_take_turns_get_their_own_bits_and_a_failure_is_told_once(sundog, inputs):
    lengths = dict(zip("bcdef", [100, LONG, LONG // 2, 300, LONG], strict=True))
    tprs = {"a": doomed(inputs)}
    tprs |= {name: gas(inputs, n % 7, nsteps=n, **SPARSE) for name, n in lengths.items()}
    folder = lay_out(sundog, **tprs)
    own = "-plan 1,3,2 -every 2000"
    run = elastic(sundog, folder, own, *tprs, *EXACT, status=4, env=most(1))
    assert run.message == "sundog: 1 of 6 runs failed: a"
    assert run.stderr.count("a: ended with status 4: step 0") == 1 == starts_of(folder / "a")
    assert_same_files(folder, fixed(sundog, tprs, *EXACT, status=4), lengths)

    ledger = read_ledger(folder, SET)
    assert column(ledger, "nodes")[0] == 1 and column(ledger, "nodes", "ended_by")[-1] == (2, "end")
    assert column(ledger, "runs", "runs_finished", "runs_failed")[-1] == (6, 5, 1)
    assert_segments_join(ledger)
    steps = sum(lengths.values())
    assert sum(column(ledger, "steps")) == steps
    for line in ledger:  # it has six figures
        assert line["nanoseconds"] == pytest.approx(line["steps"] * 2e-6, rel=1e-5)
        speed = line["nanoseconds"] * 86400 / line["seconds"]
        assert line["ns_per_day"] == pytest.approx(speed, rel=1e-4)

    page = report(sundog, folder)
    assert all(words in page for words in (">Failed<", "of 6; 1 failed", "as planned"))
    assert f">{steps:,} steps" in page


def test_nsteps_counts_once_and_runs_without_a_last_checkpoint_are_not_repeated(sundog, inputs):
    tprs = {"m": inputs.mixture(integrator="steep", emtol=1e9), **gases(inputs, "ab", **SPARSE)}
    folders = [fixed(sundog, tprs, *EXACT) for _ in range(2)]
    for folder in folders:
        for path in (folder / "m").glob("*"):
            if path.suffix != ".tpr":
                path.unlink()
    words = [*tprs, *EXACT, "-cpi", "-noconfout", "-nsteps", LONG]
    multidir(sundog, folders[0], *words)
    elastic(sundog, folders[1], f"-plan 1,2 -every {LONG + 1000}", *words, env=most(1))
    assert_same_files(*folders, "ab")
    ledger = read_ledger(folders[1], SET)
    assert column(ledger, "nodes", "runs_finished") == [(1, 2), (2, 3)]
    assert (ledger[0]["first_step"], sum(column(ledger, "steps"))) == (2 * 450, 2 * LONG)
    assert starts_of(folders[1] / "m") == 1 and not list(folders[1].glob("*/#*.log*"))
    assert ledger[1]["load_balance"] <= 0.5  # one run is left for two ranks


def test_it_deals_out_what_is_left_and_gives_idle_ranks_back(sundog, inputs):
    tprs = {**gases(inputs, "abc"), **gases(inputs, "de", nsteps=-1, **SPARSE)}
    folder = lay_out(sundog, **tprs)
    with started(sundog, folder, "-min 1 -max 3 -start 3", *tprs, env=most(1)) as process:
        until(lambda: under_way(folder, SET).get("nodes") == 2 or process.poll())
        until(lambda: under_way(folder, SET).get("steps"))
        stop(process)
    ledger = read_ledger(folder, SET)
    assert column(ledger, "nodes", "reason", "runs_finished") == [
        (3, "start", 3),
        (2, "runs_ended", 3),
    ]
    assert ledger[1]["load_balance"] == pytest.approx(1, abs=1e-5)
    on_disk = sum(checkpoint_step(folder / name / "out.cpt") for name in tprs)
    assert ledger[1]["first_step"] + ledger[1]["steps"] == on_disk


def test_a_rank_without_runs_takes_over_some_of_anothers(sundog, inputs):
    tprs = {**gases(inputs, "ab"), **gases(inputs, "cd", nsteps=-1, **SPARSE)}
    folder = lay_out(sundog, **tprs)
    with started(sundog, folder, "-min 2 -max 2", *tprs, env=most(1)) as process:
        until(lambda: read_ledger(folder, SET) and under_way(folder, SET).get("steps"))
        stop(process)
    before, after = read_ledger(folder, SET)
    assert before["load_balance"] < 0.75 and after["reason"] == "rebalance"
    assert after["load_balance"] == pytest.approx(1, abs=1e-5)


@pytest.mark.kills
@pytest.mark.parametrize("kind", ["independent", "walkers"])
def test_a_lost_rank_and_a_resize_change_no_bit(sundog, inputs, kind):
    coupled = kind == "walkers"
    tprs = walkers(inputs) if coupled else gases(inputs, **SPARSE)
    folder = lay_out(sundog, **tprs)
    words = [*EXACT, "-cpt", 0.001, "-nsteps", 20000 if coupled else LONG]
    with started(sundog, folder, "-plan 1,3 -every 100", *tprs, *words) as process:
        until(lambda: under_way(folder, SET).get("nodes") == 3 and under_way(folder, SET)["steps"])
        os.kill(descendants(process)[-1], signal.SIGKILL)
        stderr = process.communicate(timeout=120)[1]
    assert process.returncode == 0, stderr
    ledger = read_ledger(folder, SET)
    assert column(ledger, "nodes", "ended_by") == [(1, "resize"), (3, "loss"), (3, "end")]
    assert ledger[-1]["first_step"] + ledger[-1]["steps"] == 3 * words[-1]
    page = report(sundog, folder)
    assert ">Finished<" in page and f">{3 * words[-1]:,} steps" in page
    assert_same_files(folder, fixed(sundog, tprs, *words, "-ntmpi", 3))


def test_a_set_that_maxh_has_stopped_is_completed_by_cpi(sundog, inputs):
    tprs = gases(inputs, nsteps=LONG // 3, **SPARSE)
    folder, words = lay_out(sundog, **tprs), [*tprs, *EXACT, "-cpi"]
    elastic(sundog, folder, "-min 1 -max 1", *words, "-maxh", 1e-6, env=most(1))
    elastic(sundog, folder, "-min 4 -max 4", *words)
    assert_same_files(folder, fixed(sundog, tprs, *EXACT))
    ledger = read_ledger(folder, SET)
    assert column(ledger, "ended_by", "runs_finished") == [("maxh", 0), ("end", 3)]
    assert_segments_join(ledger)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a", "-plumed"], "cannot take -plumed with -multidir"),
        (["a", "-cpi", "other.cpt"], "cannot take -cpi of another file"),
        (["a", "a"], "are the same directory"),
        (["a", "empty"], "empty: cannot"),
    ],
)
def test_a_set_that_is_refused_writes_nothing(sundog, inputs, words, message):
    folder = lay_out(sundog, a=gas(inputs, 1))
    (folder / "empty").mkdir()
    assert message in elastic(sundog, folder, "-min 1 -max 2", *words, status=2).message
    assert [path.name for path in folder.rglob("*") if path.is_file()] == ["out.tpr"]
