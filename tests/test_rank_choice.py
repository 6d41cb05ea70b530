"""A run without -ntmpi on a node that pretends to have several GPUs. Its ranks use the CPU.
tests/unit/test_gpu_count.c has the rule."""

import json
import os

import pytest
from conftest import EXAMPLE, wait_for
from systems import topology
from test_decomposition import lattice

pytestmark = pytest.mark.host

FOUR_GPUS = {"SUNDOG_PRETEND_GPUS": "4"}
USUAL = ["-deffnm", "out", "-json", "out.json", "-nb", "cpu", "-ntomp", 1, "-pin", "off"]


@pytest.fixture
def tpr(inputs):
    """Enough atoms for two GPUs. They do not interact."""
    atoms = [("Z", tuple(at)) for at in (52 * lattice(52, 52, 52)).tolist()]
    return inputs.custom(topology({"NIL": len(atoms)}), atoms, 52, coulombtype="reaction-field")


def start_of_endless_run(sundog, tpr, *words, env=None):
    """Returns its ranks and what it has said."""
    folder, env = sundog.new_folder(), FOUR_GPUS | (env or {})
    command = ["mdrun", "-s", tpr, *USUAL, "-nsteps", -1, "-cpt", 0, *words]
    with sundog.in_background(*command, folder=folder, env=env) as process:
        wait_for(folder / "out.cpt", process)
        process.terminate()
        said = process.communicate(timeout=100)[1]
        assert process.returncode == 1, said
    return json.loads((folder / "out.json").read_text())["ranks"], said


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize(
    ("words", "env", "ranks", "reason"),
    [
        ([], {}, 2, "2 of 4 GPUs, as each needs about 70000 atoms to pay with NVLink"),
        (["-gpu_id", "3,1,1,2"], {}, 2, "2 of 2 GPUs"),
        ([], {"SUNDOG_MPIEXEC": "./absent"}, 1, "1 of 4 GPUs, as mpiexec cannot start more"),
        ([], {"OMPI_COMM_WORLD_SIZE": "1"}, 1, "1 of 4 GPUs, as the launcher has started one"),
        (["-dd", 1, 1, 1], {}, 1, "1 of 4 GPUs, as -dd is given"),
    ],
    ids=["all is well", "-gpu_id", "no mpiexec", "a launcher", "-dd"],
)
def test_it_starts_as_many_ranks_as_pay_and_can_be(sundog, tpr, words, env, ranks, reason):
    found, said = start_of_endless_run(sundog, tpr, *words, env=env)
    assert found == ranks and reason in said


def test_a_small_system_stays_on_one_and_ntmpi_has_the_last_word(sundog):
    words = ["mdrun", "-s", EXAMPLE, *USUAL, "-nsteps", 0]
    run = sundog.call(*words, env=FOUR_GPUS)
    assert run.summary["ranks"] == 1 and "1 of 4 GPUs, as each needs about" in run.stderr
    assert "1 of 4 GPUs" in (run.folder / "out.log").read_text()
    for ranks in (1, 2):
        run = sundog.call(*words, "-ntmpi", ranks, env=FOUR_GPUS)
        assert run.summary["ranks"] == ranks and "of 4 GPUs" not in run.stderr
