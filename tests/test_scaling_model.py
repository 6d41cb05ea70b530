"""The model of the step time, on runs that are made up, and the plot of the slices."""

import json
import subprocess

import numpy as np
import pytest
from conftest import ROOT
from systems import BOXES

pytestmark = [pytest.mark.host, pytest.mark.unsanitized]

STAGES = {
    "search": 0.01,
    "update": 0.03,
    "pme_spread": 0.1,
    "pme_transform": 0.1,
    "pme_gather": 0.1,
}


def write_run(folder, slices, step, atoms=1000000, pme=False, height=20):
    """Of a box that is cut along x, where its faces are `height` apart. `step` is in us."""
    run = {"atoms": atoms, "box_heights": [height, 20, 20], "domain_grid": [slices, 1, 1]}
    run |= {"rlist": 1.15}
    run |= {"pme_grid": [160 * pme] * 3, "pme_order": 4 * pme, "fft_ranks": int(pme)}
    run |= {"pme_split": "gaussian" if pme else "none", "nstlist": 100}
    run |= {"timed_steps": 10**6, "timed_seconds": step}
    run["stage_seconds"] = {name: step * share for name, share in STAGES.items()}
    path = folder / f"{atoms}_{slices}_{pme}_{height}.json"
    path.write_text(json.dumps(run))
    return path


def model(*words):
    script = ROOT / "bench" / "scaling_model.py"
    return subprocess.run([script, *words], capture_output=True, text=True)


def rows(said, title):
    lines = said.split(title)[1].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip().replace(",", "") for cell in line.split("|")[1:-1]] for line in lines]


@pytest.fixture
def runs(tmp_path):
    """Each cut costs the same, since it makes as many ghosts."""
    return [write_run(tmp_path, n, 10000 / n + 300 * (n > 1)) for n in (1, 2, 4)]


def test_runs_that_it_checks_do_not_move_the_fit(tmp_path, runs):
    slow = write_run(tmp_path, 8, 2 * (10000 / 8 + 300))
    said = model(*runs, "--check", write_run(tmp_path, 5, 10000 / 5 + 300), slow).stdout
    assert said.startswith(model(*runs).stdout)
    # The fit cannot be exact, since the model has 23 us that do not shrink.
    modelled = [float(row[3]) for row in rows(said, "Not fitted")]
    assert modelled == pytest.approx([2300, 1550], rel=0.01)


def test_a_skewed_box_has_more_ghosts(tmp_path, runs):
    """Its faces are half as far apart, so a cut costs twice as much."""
    said = model(*runs, "--check", write_run(tmp_path, 5, 2600, height=10)).stdout
    # Of the cut's 300 us, up to 31 are launches and searches, which stay as they are.
    assert float(rows(said, "Not fitted")[0][3]) == pytest.approx(2600, abs=31)


def test_a_run_gives_the_heights_of_its_box(sundog, inputs):
    a, b, c = np.array(BOXES["triclinic"])
    faces = np.linalg.norm([np.cross(b, c), np.cross(c, a), np.cross(a, b)], axis=1)
    found = sundog.mdrun(inputs.mixture("triclinic", nsteps=0)).summary["box_heights"]
    assert found == pytest.approx(a @ np.cross(b, c) / faces, 1e-5)


def test_prediction(tmp_path, runs):
    whole = write_run(tmp_path, 1, 1400, pme=True)
    said = model(*runs, "--predict", whole, f"{whole}@60000000").stdout
    nvlink, infiniband, large, _ = (row[2:] for row in rows(said, "Predicted"))
    assert nvlink[0] == infiniband[0] == "1400"
    assert all(float(a) < float(b) for a, b in zip(nvlink[1:], infiniband[1:], strict=True))
    assert [bool(step) for step in large[:3]] == [False, False, True]  # 25 million in a domain


def test_table_has_the_layout_that_the_simulation_reads(tmp_path, runs):
    systems = [f"{runs[0]}@360000", f"{write_run(tmp_path, 1, 1400, pme=True)}@1140240"]
    model(*runs, "--predict", *systems, "--table", tmp_path / "table")
    ours, kept = (
        [line.split() for line in path.read_text().splitlines()[1:]]
        for path in (tmp_path / "table", ROOT / "bench" / "elastic" / "scaling.txt")
    )
    assert [row[:3] for row in ours] == [row[:3] for row in kept]
    assert all(0 < float(row[4]) <= 1 for row in ours)
    # Without PME, enough home atoms hide the exchanges altogether.
    for _, atoms, gpus, _, efficiency in ours:
        if atoms == "1140240" or gpus == "1":
            assert (gpus == "1") == (efficiency == "1.000")


def test_refusals(tmp_path, runs):
    (tmp_path / "other.json").write_text("{}")
    for words, message in [
        (runs[1:], "a run on one for each"),
        ([*runs, tmp_path / "other.json"], "is not the -json file"),
        ([*runs, "--predict", runs[1]], "runs on one domain"),
        ([*runs, "--table", tmp_path / "table"], "needs --predict"),
    ]:
        done = model(*words)
        assert done.returncode == 2 and message in done.stderr


def test_the_plot_shows_the_table():
    drawn = subprocess.check_output([ROOT / "bench" / "plot_slices.py"])
    assert drawn == (ROOT / "docs" / "slices.svg").read_bytes()
