"""Sets of runs that share a process, wait their turn, and keep one checkpoint."""

import os
import pty
import random
import re
import signal
import subprocess
import time

import pytest
from agreement import assert_runs_agree, assert_runs_are_identical
from biases import LANGEVIN, bias, distance, springs
from conftest import contents, wait_for
from files import checkpoint_step, read_trr
from systems import OFFBEAT, STOCHASTIC, topology
from test_awh_walkers import SHARED, assert_same_bias
from test_multidir import command, lay_out, multidir, started, summary

KILLS = int(os.environ.get("KILLS", 4))
EXACT = ["-reprod"]
OFTEN = [*EXACT, "-cpt", 0]


def most(runs):
    return {"SUNDOG_MOST_RUNS": str(runs)}


def gas(inputs, seed, **settings):
    """A few atoms under a thermostat that draws random numbers, so thousands of steps are quick."""
    atoms = [("X", (0.5 + i, 0.5 + j, 1 + (i + j) / 4)) for i in range(3) for j in range(3)]
    every = {"nstxout": 70, "nstvout": 70, "nstfout": 0, "nstxout_compressed": 30, "nstenergy": 50}
    usual = {"tcoupl": "v-rescale", "tc_grps": "System", "tau_t": 0.1, "ref_t": 300, "nsteps": 450}
    usual |= {"gen_vel": "yes", "gen_seed": seed, "ld_seed": seed, "nstcalcenergy": 10}
    usual |= {"continuation": "no", "coulombtype": "reaction-field", "nstlist": 20}
    return inputs.custom(topology({"ION": 9}), atoms, 3.5, **usual | every | settings)


def gases(inputs, names="abc", **settings):
    return {name: gas(inputs, seed, **settings) for seed, name in enumerate(names, 1)}


def walkers(inputs, **settings):
    shared = bias(distance(1), share_group=1)
    return {
        name: springs(inputs, shared, **SHARED | LANGEVIN | settings, ld_seed=seed)
        for seed, name in enumerate("abc", 1)
    }


def alone(sundog, tpr, *words):
    layout = ["-nb", sundog.device, "-ntomp", 1]
    run = sundog.call("mdrun", "-s", tpr, "-deffnm", "out", *layout, *EXACT, *words)
    assert run.status == 0, run.stderr
    return run.folder


def steps_on_disk(folder, names="abc"):
    paths = [folder / name / "out.cpt" for name in names]
    return [checkpoint_step(path) if path.exists() else 0 for path in paths]


def first_steps(folder, names="abc"):
    return [summary(folder / name)["first_step"] for name in names]


def assert_same_files(folder, whole, names="abc"):
    for name in names:
        for suffix in ("trr", "xtc", "edr", "gro"):
            got, want = (place / name / f"out.{suffix}" for place in (folder, whole))
            assert got.exists() == want.exists()
            assert not want.exists() or got.read_bytes() == want.read_bytes(), got


def test_runs_that_take_turns_agree_with_gromacs(sundog, inputs):
    tpr = inputs.mixture()
    folder = lay_out(sundog, a=tpr, b=tpr, c=tpr)
    run = multidir(sundog, folder, "a", "b", "c", env=most(2))
    for name in "abc":
        assert summary(folder / name)["backend"] == sundog.device
        assert_runs_agree(folder / name, inputs.reference(tpr))
    assert run.stderr.index("Performance:") < run.stderr.index("c: Sundog")


@pytest.mark.host
@pytest.mark.parametrize("ranks", [1, 2])
def test_mixed_inputs_with_two_threads_have_their_own_bits(sundog, inputs, ranks):
    tprs = {"a": inputs.mixture(**STOCHASTIC, **OFFBEAT), "b": gas(inputs, 1), "c": gas(inputs, 2)}
    folder = lay_out(sundog, **tprs)
    words = ["mdrun", "-deffnm", "out", "-nb", sundog.device, "-ntomp", 2, *EXACT]
    run = sundog.call(*words, "-ntmpi", ranks, "-multidir", *tprs, folder=folder, env=most(3))
    assert run.status == 0 and "3 of 3 runs finished" in run.message
    for name, tpr in tprs.items():
        reference = sundog.call(*words, "-s", tpr).folder
        assert_runs_are_identical(folder / name, reference)
        assert contents(folder / name).keys() - {"out.tpr"} == contents(reference).keys()


def test_many_runs_need_few_files_and_few_lines(sundog, inputs):
    tpr, names = gas(inputs, 1, nsteps=20), [f"run{i}" for i in range(40)]
    folder = lay_out(sundog, **dict.fromkeys(names, tpr))
    few = ["prlimit", "--nofile=200"]
    run = multidir(sundog, folder, *names, launcher=few, env=most(40))
    assert all(summary(folder / name)["steps"] == 21 for name in names)
    assert len(run.stderr.splitlines()) < 60
    assert sorted(re.findall(r"^(\w+): Performance:", run.stderr, re.M)) == sorted(names)
    ns, seconds, speed = map(
        float, re.search(r"; (\S+) ns in (\S+) s, or (\S+) ns", run.message).groups()
    )
    own = summary(folder / "run0")
    assert ns == pytest.approx(40 * own["ns_per_day"] * own["timed_seconds"] / 86400, rel=1e-5)
    assert ns * 86400 / speed == pytest.approx(seconds, abs=0.06)  # both are rounded


@pytest.mark.host
def test_a_terminal_gets_one_bar_for_the_set(sundog, inputs):
    folder = lay_out(sundog, **gases(inputs, nsteps=10**8))
    screen, terminal = pty.openpty()
    words = [sundog.program, *command(sundog, "a", "b", "c")]
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(words, cwd=folder, stderr=terminal, env=env) as process:
        os.close(terminal)
        shown = ""
        try:
            while shown.count(" left") < 2:
                shown += os.read(screen, 4096).decode()
        finally:
            process.kill()
            os.close(screen)
    bars = re.findall(r"\r\[[#.]+\] 0 of 3 runs ended \(0%\), [\d.]+ ns/day, [^\n\r]*", shown)
    assert len(bars) >= 2 and ": step " not in shown


@pytest.mark.host
@pytest.mark.parametrize("ranks", [2, 3])
def test_a_resumed_set_spreads_the_runs_that_are_left(sundog, inputs, ranks):
    """One rank has room for one run at a time, and starts no other once -maxh has gone."""
    folder = lay_out(sundog, **gases(inputs, "abcd"), **gases(inputs, "ef", nsteps=10**8))
    multidir(sundog, folder, *"abcd")
    multidir(sundog, folder, *"abcdef", "-cpi", "-ntmpi", ranks, "-maxh", 1e-6, env=most(1))
    *finished, e, f = steps_on_disk(folder, "abcdef")
    assert finished == [450] * 4 and e > 0 and f > 0


@pytest.mark.parametrize("runs", [1, 3])
def test_a_blow_up_leaves_the_others_going(sundog, inputs, runs):
    """With three at a time they keep in step."""
    overlapping = [("X", (1, 1, 1)), ("X", (4, 4, 4)), ("X", (4, 4, 4))]
    doomed = inputs.custom(topology({"ION": 3}), overlapping, 5, nsteps=450)
    folder = lay_out(sundog, a=doomed, **gases(inputs, "bc"))
    run = multidir(sundog, folder, "a", "b", "c", "-cpt", 0, status=4, env=most(runs))
    assert run.message.startswith("sundog: a: step 0:") and "2 of 3 runs finished" in run.stderr
    assert steps_on_disk(folder) == [0, 450, 450]


@pytest.mark.host
def test_a_rank_whose_runs_have_failed_lets_the_others_go_on(sundog, inputs):
    overlapping = [("X", (1, 1, 1)), ("X", (4, 4, 4)), ("X", (4, 4, 4))]
    doomed = inputs.custom(topology({"ION": 3}), overlapping, 5, nsteps=450)
    folder = lay_out(sundog, a=doomed, **gases(inputs, "bc"))
    multidir(sundog, folder, "a", "b", "c", "-cpt", 0, "-ntmpi", 2, status=4, env=most(2))
    assert [summary(folder / name)["checkpoints"] for name in "bc"] == [5, 5]


@pytest.mark.host
@pytest.mark.parametrize("cause", ["signal", "maxh"])
def test_a_stop_starts_no_more_and_cpi_completes_the_set(sundog, inputs, cause):
    """The last directory has the results of an earlier job, which must not pass for this one's."""
    tprs = gases(inputs) | {"b": gas(inputs, 2, nsteps=10**8)}
    folder = lay_out(sundog, **tprs | {"c": gas(inputs, 4)})
    multidir(sundog, folder, "c", *EXACT)
    (folder / "c" / "out.tpr").write_bytes(tprs["c"].read_bytes())
    old_log = (folder / "c" / "out.log").read_text()
    limit = ["-maxh", 2 / 3600] if cause == "maxh" else []
    with started(sundog, folder, *tprs, *EXACT, *limit, env=most(1)) as process:
        wait_for(folder / "b" / "out.edr", process)
        if cause == "signal":
            process.terminate()
        assert "1 of 3 runs finished" in process.communicate(timeout=60)[1]
    assert process.returncode == (cause == "signal")
    assert (folder / "c" / "out.log").read_text() == old_log
    assert (folder / "c" / "out.gro").exists() == (cause == "signal")

    finished, end = contents(folder / "a"), steps_on_disk(folder)[1] + 30
    tprs["b"] = gas(inputs, 2, nsteps=end)
    (folder / "b" / "out.tpr").write_bytes(tprs["b"].read_bytes())
    run = multidir(sundog, folder, *tprs, *EXACT, "-cpi", env=most(1))
    assert "3 of 3 runs finished" in run.message and contents(folder / "a") == finished
    for name in "bc":
        assert_runs_are_identical(folder / name, alone(sundog, tprs[name]))


@pytest.mark.host
@pytest.mark.parametrize("words", [[], ["-cpi"]])
def test_maxh_tells_of_a_minimisation_that_never_had_its_turn(sundog, inputs, words):
    """Its old structure is kept only if this job continues the one that wrote it."""
    steep = gas(inputs, 2, integrator="steep", nsteps=3, gen_vel="no")
    folder = lay_out(sundog, a=gas(inputs, 1, nsteps=10**8), b=steep)
    multidir(sundog, folder, "b")
    run = multidir(sundog, folder, "a", "b", "-maxh", 1e-5, *words, env=most(1))
    assert "1 of 2 runs were still waiting" in run.stderr
    assert (folder / "b" / "out.gro").exists() == bool(words)


@pytest.mark.host
def test_a_chain_of_jobs_reaches_runs_behind_those_that_each_job_repeats(sundog, inputs):
    folder = lay_out(sundog, **gases(inputs, integrator="steep", nsteps=3, gen_vel="no"))
    for jobs in (1, 2, 3):
        multidir(sundog, folder, *"abc", "-cpi", "-maxh", 1e-9, env=most(1))
        assert [log.parent.name for log in sorted(folder.glob("*/out.log"))] == [*"abc"][:jobs]


@pytest.mark.host
@pytest.mark.parametrize("ranks", [1, 3])
def test_append_lets_a_run_begin_that_never_had_its_turn(sundog, inputs, ranks):
    folder = lay_out(sundog, **gases(inputs))
    words = [*"abc", "-cpi", "-append", "-ntmpi", ranks]
    assert "missing in all directories" in multidir(sundog, folder, *words, status=2).message
    multidir(sundog, folder, "a", "-nsteps", 100)
    multidir(sundog, folder, *words)
    assert first_steps(folder) == [100, 0, 0]
    (folder / "b" / "out.cpt").unlink()
    assert "b/out.cpt, which is missing" in multidir(sundog, folder, *words, status=2).message


@pytest.mark.host
def test_another_job_cannot_take_a_run_that_waits(sundog, inputs):
    steep = gas(inputs, 3, integrator="steep", nsteps=3, gen_vel="no")
    folder = lay_out(sundog, a=gas(inputs, 1, nsteps=10**8), b=gas(inputs, 2), c=steep)
    with started(sundog, folder, *"abc", env=most(1)) as process:
        wait_for(folder / "a" / "out.edr", process)
        for name in "bc":
            assert "in use by another run" in multidir(sundog, folder, name, status=2).message
        process.terminate()
        assert process.wait(60) == 1
    assert [os.listdir(folder / name) for name in "bc"] == [["out.tpr"]] * 2


@pytest.mark.host
def test_the_first_of_many_bad_directories_is_named(sundog):
    folder, names = sundog.new_folder(), [f"run{i}" for i in range(40)]
    for name in names:
        (folder / name).mkdir()
    assert multidir(sundog, folder, *names, status=2).message.startswith("sundog: run0: ")


@pytest.mark.host
def test_a_run_that_lacks_its_last_file_is_not_complete(sundog, inputs):
    folder = lay_out(sundog, **gases(inputs))
    multidir(sundog, folder, "a", "b", "c", *EXACT)
    structure = (folder / "b" / "out.gro").read_bytes()
    (folder / "b" / "out.gro").unlink()
    multidir(sundog, folder, "a", "b", "c", *EXACT, "-cpi")
    assert first_steps(folder) == [0, 450, 0]
    assert (folder / "b" / "out.gro").read_bytes() == structure


@pytest.mark.host
def test_independent_runs_take_checkpoints_at_one_step(sundog, inputs):
    """They search in different steps, so the checkpoints and the stop fall between searches."""
    fixed = {"verlet_buffer_tolerance": -1, "rlist": 1.5, "nsteps": 10**8}
    tprs = {name: gas(inputs, n, **fixed, nstlist=n) for name, n in {"a": 37, "b": 41}.items()}
    folder = lay_out(sundog, **tprs)
    with started(sundog, folder, *tprs, *OFTEN, env=most(2)) as process:
        wait_for(folder / "a" / "out_prev.cpt", process)
        process.terminate()
        assert process.wait(60) == 1
    logs = [(folder / name / "out.log").read_text() for name in tprs]
    steps = [re.findall(r"Writing checkpoint, step (\d+)", log) for log in logs]
    assert steps[0] == steps[1] and steps[0][:2] == ["500", "1000"]
    multidir(sundog, folder, *tprs, *OFTEN, "-cpi", "-nsteps", 620, env=most(2))
    for name, tpr in tprs.items():
        reference = alone(sundog, tpr, "-nsteps", int(steps[0][-1]) + 620)
        assert_runs_are_identical(folder / name, reference)


@pytest.mark.host
def test_runs_of_two_domains_go_back_to_a_common_step(sundog, inputs):
    """Their checkpoints come from one process. The second run is set back as a kill leaves it."""
    folder = lay_out(sundog, **gases(inputs, "ab"))
    multidir(sundog, folder, "a", "b", "-cpt", 0, "-nsteps", 200, env=most(2))
    (folder / "b" / "out_prev.cpt").rename(folder / "b" / "out.cpt")
    for log in folder.glob("*/out.log"):
        log.write_text(log.read_text().rpartition("Finished mdrun")[0])
    multidir(sundog, folder, "a", "b", "-cpt", 0, "-cpi", "-ntmpi", 4)
    assert first_steps(folder, "ab") == [100, 100] and steps_on_disk(folder, "ab") == [450, 450]
    assert [summary(folder / name)["domains"] for name in "ab"] == [2, 2]
    assert [frame.step for frame in read_trr(folder / "a" / "out.trr")] == [*range(0, 450, 70)]


@pytest.mark.host
def test_a_run_that_ended_in_good_order_never_goes_back(sundog, inputs):
    """The previous checkpoint of the first is of the second's step."""
    folder = lay_out(sundog, **gases(inputs))
    multidir(sundog, folder, "a", "b", "-nsteps", 100)
    multidir(sundog, folder, "a", "-cpi", "-nsteps", 100)
    multidir(sundog, folder, "a", "b", "-cpi", "-nsteps", 10)
    assert first_steps(folder, "ab") == [200, 100]
    multidir(sundog, folder, "a", "b", "c", "-cpi")
    assert first_steps(folder) == [210, 110, 0]


@pytest.mark.host
@pytest.mark.parametrize("change", ["added", "lost", "none"])
@pytest.mark.parametrize("parts", [[], ["-noappend"]])
def test_only_a_kill_in_the_first_checkpoint_starts_coupled_runs_afresh(
    sundog, inputs, change, parts
):
    """The files are set back as a kill leaves them, and the previous checkpoints tidied away."""
    folder = lay_out(sundog, **walkers(inputs, nsteps=300))
    words = ["-cpt", 0 if change == "lost" else 60, "-cpi", *parts]
    multidir(sundog, folder, *("ab" if change == "added" else "abc"), *words, "-nsteps", 200)
    for log in folder.glob("*/*.log"):
        log.write_text(log.read_text().rpartition("Finished mdrun")[0])
    for path in [*folder.glob("*/out_prev.cpt"), *folder.glob("c/out.cpt")]:
        path.unlink()
    before = contents(folder / "a")
    run = multidir(sundog, folder, *"abc", *words, status=0 if change == "none" else 2)
    if change == "none":
        assert first_steps(folder) == [0, 0, 0] and "a: leaves its first checkpoint" in run.stderr
    else:
        assert "200 in 'a' and 0 in 'c'" in run.message and contents(folder / "a") == before


def newest_steps(folder, numbered):
    if not numbered:
        return steps_on_disk(folder)
    found = [[*map(checkpoint_step, (folder / name).glob("out_step*.cpt"))] for name in "abc"]
    return [max(steps, default=0) for steps in found]


@pytest.mark.host
@pytest.mark.parametrize("numbered", [[], ["-cpnum"]])
@pytest.mark.parametrize("kind", [gases, walkers])
def test_a_kill_at_the_calls_that_publish_checkpoints(sundog, inputs, kind, numbered):
    """The second kill comes once the runs have gone back, and the third job ends the set."""
    tprs = kind(inputs, nsteps=300)
    words = [*tprs, *OFTEN, *numbered, "-cpi"]
    whole, gaps = lay_out(sundog, **tprs), set()
    multidir(sundog, whole, *words, env=most(3))

    def kill(folder, call):
        env = sundog.file_faults(kill_at=call) | most(3)
        multidir(sundog, folder, *words, env=env, status=-signal.SIGKILL)
        return newest_steps(folder, numbered)

    for call in range(10, 52, 3):
        folder = lay_out(sundog, **tprs)
        steps = kill(folder, call)
        assert max(steps) - min(steps) <= 100
        gaps |= {min(steps)} if max(steps) > min(steps) else set()
        common = steps if kind is gases and min(steps) == 0 else [min(steps)] * 3
        if max(steps) > min(steps) and len(set(common)) == 1:
            assert kill(folder, 7) == common
        multidir(sundog, folder, *words, env=most(3))
        assert first_steps(folder) == common
        assert_same_files(folder, whole)
    assert gaps, "no kill came between the runs' checkpoints"


@pytest.mark.host
@pytest.mark.parametrize("kind", [gases, walkers])
def test_kills_at_random_moments(sundog, inputs, kind):
    """KILLS sets their number. The number of ranks changes, except that walkers would then add up
    their samples in another order."""
    tprs, moments = kind(inputs, nsteps=-1), random.Random(22)
    folder, whole = lay_out(sundog, **tprs), lay_out(sundog, **tprs)
    words, reached, apart = [*tprs, *OFTEN, "-cpi"], [100], 0
    multidir(sundog, folder, *words, "-nsteps", 100)
    for _ in range(KILLS):
        ranks = moments.choice([1, 1, 2, 3]) if kind is gases else 1
        with started(sundog, folder, *words, "-ntmpi", ranks) as process:
            time.sleep(moments.uniform(0, 0.2 if ranks == 1 else 1))
            process.kill()
            assert process.wait() == -signal.SIGKILL, process.stderr.read()
            process.stderr.read()  # until the ranks have gone too
        steps = steps_on_disk(folder)
        assert max(steps) - min(steps) <= 100
        reached.append(min(steps))
        apart += max(steps) > min(steps)
    print(f"{KILLS} kills over {reached[-1]} steps; the checkpoints differed after {apart}")
    assert reached == sorted(reached)
    multidir(sundog, folder, *words, "-nsteps", 5)
    assert first_steps(folder) == [reached[-1]] * 3
    multidir(sundog, whole, *tprs, *EXACT, "-nsteps", reached[-1] + 5)
    assert_same_files(folder, whole)


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_walkers_share_a_bias_between_threads_and_ranks(sundog, inputs, ranks):
    """They all run at once, whatever the limit."""
    folder = lay_out(sundog, **walkers(inputs, nsteps=300))
    multidir(sundog, folder, "a", "b", "c", "-ntmpi", ranks, env=most(1))
    assert_same_bias(*(folder / name for name in "abc"))
    assert "shared between 3 simulations" in (folder / "c" / "out.log").read_text()
