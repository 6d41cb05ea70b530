"""What a person sees, and what the options of ordinary GROMACS job scripts do."""

import os
import pty
import re
import shutil
import subprocess
import termios
from contextlib import suppress

import pytest
from conftest import EXAMPLE, LAUNCHER
from systems import thermostat

pytestmark = pytest.mark.host


def on_a_terminal(sundog, columns, *words, ranks=1, status=0):
    """All that a run of one second or so writes there."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    command = [sundog.program, *sundog.options(EXAMPLE, ranks), "-nsteps", "10000000", *words]
    with subprocess.Popen(
        command, cwd=sundog.new_folder(), stderr=terminal, env={**os.environ, "TERM": "xterm"}
    ) as process:
        os.close(terminal)
        text = b""
        with suppress(OSError):
            while part := os.read(screen, 4096):
                text += part
                if text.count(b"ns/day") >= 2:
                    process.terminate()
                    break
        with suppress(OSError):
            while part := os.read(screen, 4096):
                text += part
    os.close(screen)
    assert process.returncode == status, text
    return text.decode()


@pytest.mark.parametrize(("columns", "ranks"), [(80, 1), (80, 2), (30, 1)])
def test_a_terminal_gets_a_bar_that_fits(sundog, columns, ranks):
    text = on_a_terminal(sundog, columns, ranks=ranks, status=1)
    drawn = re.findall(r"\r([^\r\n]*step \d+ [^\r\n]*?)\033\[K", text)
    assert len(drawn) >= 3 and max(map(len, drawn)) < columns
    if columns == 80:
        assert re.fullmatch(r"\[\.{20}\] step \d+ \(0%\), [\d.]+ ns/day, \d.* left", drawn[0])
    assert "(0%)" in drawn[-1], "a run that is stopped has not reached its end"


def test_quiet_shows_no_bar(sundog):
    assert "step " not in on_a_terminal(sundog, 80, "-quiet", "-maxh", "0.0003").split("Time:")[0]


def test_a_batch_log_gets_plain_lines(sundog):
    said = sundog.mdrun(EXAMPLE, "-nsteps", 200, "-v").stderr
    assert re.search(r"^step 200 \(100%\), [\d.]+ ns/day$", said, re.M) and "\033" not in said


def test_the_start_gives_reasons(sundog):
    said = sundog.mdrun(EXAMPLE, "-nsteps", 0, ranks=2).stderr
    assert "no GPU: -nb cpu is given" in said and "the grid with the least halo" in said
    assert re.search(r"Halo transport: direct \(\w", said)


def test_the_version_lists_what_is_built_in(sundog):
    said = sundog.call("--version", env={"SUNDOG_SIMD": "portable"}).stderr
    cache = (sundog.build / "CMakeCache.txt").read_text()
    assert ("gpu (CUDA" in said) == ("CMAKE_CUDA_COMPILER:" in cache)
    assert ("nvshmem" in said) == (sundog.build / "libhalo_nvshmem.so").exists()
    assert "portable (in use here)" in said and "mpi-kernel" in said
    assert sundog.call("mdrun", "-version", env={"SUNDOG_SIMD": "portable"}).stderr == said


def test_a_gromacs_tool_is_named_as_such(sundog):
    run = sundog.call("grompp", "-f", "md.mdp")
    assert run.status == 2 and "gmx grompp" in run.message


def test_switches_may_precede_the_command(sundog):
    run = sundog.call("-quiet", "mdrun", "-s", EXAMPLE, "-nsteps", 0, "-nb", "cpu")
    assert run.status == 0 and "Device:" not in run.stderr


def test_a_grid_that_leaves_ranks_for_pme_is_a_hint(sundog):
    run = sundog.mdrun(EXAMPLE, "-nsteps", 0, "-npme", 1, "-dd", 2, 1, 1, ranks=3)
    assert run.summary["domains"] == 3


@pytest.mark.parametrize(
    ("words", "env"), [(["-gputasks", "99,99"], {}), ([], {"GMX_GPU_ID": "99,"})]
)
def test_every_way_to_name_a_gpu_counts(sundog, words, env):
    run = sundog.call("mdrun", "-s", EXAMPLE, "-nsteps", 0, *words, env=env)
    assert run.status == 2 and "GPU" in run.message


def test_ranks_with_different_inputs_are_refused(sundog, inputs):
    folder = sundog.new_folder()
    for rank in (0, 1):
        (folder / str(rank)).mkdir()
        shutil.copy(inputs.mixture(nsteps=rank), folder / str(rank) / "topol.tpr")
    one = ["-n", "1", sundog.program, "mdrun", "-nb", "cpu"]
    command = ["mpiexec", "-wdir", folder / "0", *one, ":", "-wdir", folder / "1", *one]
    done = subprocess.run(
        command, env={**os.environ, **LAUNCHER}, capture_output=True, text=True, timeout=100
    )
    assert done.returncode == 2 and "-multidir" in done.stderr
    assert not list(folder.rglob("*.log"))


def test_no_drift_is_reported_where_nothing_is_conserved(sundog, inputs):
    logs = [
        (sundog.mdrun(tpr).folder / "out.log").read_text()
        for tpr in (inputs.mixture(), inputs.mixture(integrator="sd", **thermostat("no")))
    ]
    assert ["Conserved energy drift" in log for log in logs] == [True, False]
