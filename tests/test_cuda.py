"""What only the CUDA back end has."""

import math
import os
import re
import shutil
from collections import Counter

import biases
import pytest
from agreement import assert_runs_agree
from pulling import corner_molecules, pulling
from systems import STOCHASTIC, barostat, thermostat
from test_protocols import (
    CHAINS,
    EXTENDED,
    RESTRAINED,
    RESUMED,
    SITE_CHARGES,
    after,
    molecules,
    two_axes,
)

pytestmark = pytest.mark.usefixtures("needs_gpu")


def count_calls(sundog, tpr, steps, ranks):
    """The driver calls of each rank, in a run with one pair search."""
    env = sundog.injecting("cuda_calls")
    run = sundog.mdrun(tpr, "-nsteps", steps, "-cpt", -1, "-halo", "direct", ranks=ranks, env=env)
    assert (run.summary["searches"], run.summary["domains"]) == (1, ranks)
    return read_calls(run.folder, ranks)


def read_calls(folder, ranks):
    reports = list(folder.glob("cuda_calls.sundog.*"))  # the launcher asks about GPUs too
    assert len(reports) == ranks
    calls = Counter()
    for report in reports:
        for name, count in map(str.split, report.read_text().splitlines()):
            calls[name] += int(count)
    return calls


def charmm_terms():
    """The mixture with a Urey-Bradley angle and a CMAP term in each probe."""
    top = molecules("[ angles ]\n2 5 8 5 110 50 0.24 5000\n[ cmap ]\n1 2 5 8 9 1\n")["top"]
    wave = [math.cos(math.pi * k / 6) for k in range(12)]
    grid = " ".join(f"{a * b:.3f}" for a in wave for b in wave)
    return after(top, "X OW 1 0.34 0.9\n", f"[ cmaptypes ]\nH C C O HW 1 12 12 {grid}\n")


PROTOCOLS = {
    "plain": STOCHASTIC,
    "force switch, CMAP, semi-isotropic": {
        **STOCHASTIC,
        **two_axes("c-rescale", "semiisotropic", "1 1"),
        "top": charmm_terms(),
        "vdw_modifier": "force-switch",
        "rvdw_switch": 0.6,
    },
    "four-site water": {**STOCHASTIC, **molecules(water_site=True)},
    "every site": {**STOCHASTIC, **molecules(site_charges=SITE_CHARGES, water_site=True)},
    "extended ensemble, restraints, chains": {
        **EXTENDED,
        **RESTRAINED,
        **CHAINS,
        "refcoord_scaling": "com",
    },
    "sd": RESUMED["sd"],
    "pulling": STOCHASTIC,
}
PULLED = [
    {"geometry": "cylinder", "groups": "1 2", "vec": "0 0 1", "k": 10},
    {"type": "constraint", "groups": "3 4", "start": "yes"},
    {"geometry": "dihedral", "groups": "1 2 3 4 5 6", "k": 10},
    {"geometry": "transformation", "expression": "x1*cos(x3)", "k": 10},
]


def with_pulling(inputs):
    return pulling(corner_molecules(inputs), *PULLED, fout_average="yes")


def with_one_search(inputs, protocol):
    """An input that writes nothing, and whose pair list lasts for 1,000 steps."""
    quiet = {"nstxout": 0, "nstvout": 0, "nstfout": 0, "nstenergy": 0, "nstcalcenergy": 1000}
    lists = {"verlet_buffer_tolerance": -1, "rlist": 0.9, "nstlist": 1000, "dt": 0.00005}
    make = inputs.mixture if protocol == "plain" else inputs.edited
    pulled = with_pulling(inputs) if protocol == "pulling" else {}
    return make(**PROTOCOLS[protocol], **pulled, **quiet, **lists)


def with_awh(inputs, potential):
    """Likewise. Its grid is so coarse that every kind of step comes twice in the first hundred."""
    dimensions = [biases.dihedral(force_constant=2)]
    dimensions += [biases.lambda_states()] * (potential == "umbrella")
    quiet = {
        "nstenergy": 1000,
        "awh_nstout": 1000,
        "nstdhdl": 0,
        "pull_nstxout": 0,
        "pull_nstfout": 0,
    }
    often = {"nstcalcenergy": 5, "nsttcouple": 10, "awh_nstsample": 5, "awh_nsamples_update": 4}
    return biases.springs(inputs, biases.bias(*dimensions), **quiet, **often, nstlist=1000, dt=1e-4)


AWH = ["convolved", "umbrella"]


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("protocol", [*PROTOCOLS, *AWH])
def test_steps_between_searches_only_launch_graphs(sundog, inputs, protocol, ranks):
    """They include coupling steps. Captured calls are counted too, so graphs hold no copies."""
    tpr = (with_awh if protocol in AWH else with_one_search)(inputs, protocol)
    few, many = (count_calls(sundog, tpr, steps, ranks) for steps in (100, 600))
    added = many - few
    print(f"500 more steps on {ranks} rank(s) added: {dict(added)}")
    assert any("Synchronize" in name for name in few) and any("Memcpy" in name for name in few)
    assert set(added) == {"cuGraphLaunch"}
    least = count_calls(sundog, tpr, 1, ranks)  # AWH writes in the first step and in the last
    assert not [name for name in few - least if "Memcpy" in name or "Synchronize" in name]


def sanitizer(tool):
    """A launcher that fails if it finds anything."""
    program = shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")
    if not program:
        pytest.skip("needs compute-sanitizer, from the CUDA toolkit")
    # Libraries probe the driver with calls that may fail. The engine checks its own.
    return [program, "--tool", tool, "--report-api-errors", "no", "--error-exitcode", "9"]


def sanitized(sundog, tpr, tool, *words, ranks=1, env=None):
    launcher = ["mpiexec", "-n", str(ranks)] * (ranks > 1) + sanitizer(tool)
    run = sundog.mdrun(tpr, *words, ranks=ranks, launcher=launcher, env=env)
    assert len(re.findall(r"SUMMARY: 0 (errors|hazards)", run.stderr)) == ranks, run.stderr
    return run


@pytest.mark.parametrize(
    ("tool", "ranks"),
    [("memcheck", 1), ("memcheck", 2), ("initcheck", 1), ("racecheck", 1), ("synccheck", 1)],
)
def test_compute_sanitizer_finds_nothing(sundog, inputs, tool, ranks):
    """The run searches, grows its buffers, couples, pulls, and writes frames and checkpoints."""
    words = ["-nsteps", 13, "-nstlist", 10, "-cpt", 0, "-halo", "direct"]
    tpr, env = inputs.mixture(**STOCHASTIC, **with_pulling(inputs)), {"SUNDOG_TINY_BUFFERS": "1"}
    assert sanitized(sundog, tpr, tool, *words, ranks=ranks, env=env).summary["checkpoints"] == 2


@pytest.mark.parametrize("tool", ["memcheck", "synccheck"])
def test_compute_sanitizer_finds_nothing_in_awh(sundog, inputs, tool):
    """One bias has several teams and chunks, and the other has one of each."""
    large = biases.bias(biases.distance(1), biases.distance(2), biases.lambda_states())
    tpr = biases.springs(inputs, large, biases.bias(biases.dihedral()), nsteps=30)
    assert len(biases.read_results(sanitized(sundog, tpr, tool).folder)) == 4


def test_exhausted_gpu_memory_is_reported(sundog, inputs):
    if "CUDA_MPS_PIPE_DIRECTORY" not in os.environ:
        pytest.skip("needs MPS to limit one process's share of the memory")
    tpr = inputs.mixture(fourier_nx=512, fourier_ny=512, fourier_nz=512)
    run = sundog.mdrun(tpr, env={"CUDA_MPS_PINNED_DEVICE_MEM_LIMIT": "0=1G"}, status=4)
    assert "out of memory" in run.message and not list(run.folder.iterdir())


@pytest.mark.parametrize("switch", ["SUNDOG_NO_GRAPHS", "SUNDOG_ONE_STREAM"])
def test_the_step_needs_neither_graphs_nor_concurrency(sundog, inputs, switch):
    tpr = inputs.mixture(**thermostat("berendsen"), **barostat("berendsen"))
    run = sundog.mdrun(tpr, "-halo", "direct", "-nstlist", 10, ranks=2, env={switch: "1"})
    assert_runs_agree(run.folder, inputs.reference(tpr))


def test_ranks_that_share_a_gpu_without_mps_use_mpi(sundog, inputs, tmp_path):
    tpr = inputs.mixture(**thermostat("berendsen"), **barostat("berendsen"))
    run = sundog.mdrun(tpr, "-gpu_id", 0, ranks=2, env={"CUDA_MPS_PIPE_DIRECTORY": str(tmp_path)})
    assert run.summary["transport"] == "mpi" and "without MPS" in run.stderr
    assert_runs_agree(run.folder, inputs.reference(tpr))
