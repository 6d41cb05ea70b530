"""Checks libhalo's protocol with SPIN. halo/model/protocol.pml explains the switches."""

import re
import subprocess

import pytest
from conftest import ROOT

pytestmark = [pytest.mark.host, pytest.mark.unsanitized]

MODEL = ROOT / "halo" / "model" / "protocol.pml"
OVERWRITE = "assertion violated cell_is_free"
WRONG_DATA = "assertion violated data_is_current"
HANG = "invalid end state"

SOUND = [
    "RING REDUCES IN_PLACE PARTS=2 BLOCKS=2",
    "RING REDUCES PULSES=2 BLOCKS=2 REORDER",
    "RING PULSES=2 BLOCKS=2 SPLIT IN_PLACE",
    "REDUCES PULSES=2 IN_PLACE DEATH",
    "MPI_KERNEL PARTS=2 BLOCKS=2",
    "MPI_KERNEL REDUCES LATE",
    "MPI_KERNEL REDUCES DEATH",
    "MPI_STREAM RING REDUCES PULSES=2",
    "MPI_STREAM RING DEATH",
    "MPI_STREAM MIXED PULSES=2 DEATH",
    "MPI_STREAM LATE",
    "REDUCES IN_PLACE LATE",
]

BROKEN = {
    "NO_CREDITS IN_PLACE": OVERWRITE,
    "NO_RELEASE REORDER": WRONG_DATA,
    "EARLY_FORWARD PULSES=2 BLOCKS=2": WRONG_DATA,
    "EARLY_REDUCE REDUCES PULSES=2 BLOCKS=2": WRONG_DATA,
    "POLL_HEADER MPI_KERNEL": WRONG_DATA,
    "GATE_STAYS_OPEN MPI_STREAM": WRONG_DATA,
    "GATE_OPENS_EARLY MPI_STREAM": HANG,
    "NO_THREAD_DEADLINE MPI_STREAM DEATH": HANG,
    "SENDS_AFTER_FAULT MPI_STREAM LATE": WRONG_DATA,
}


def search(folder, switches):
    """The first error, or None if there is none in any reachable state."""

    def run(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("spin", *(f"-D{switch}" for switch in switches.split()), "-a", MODEL)
    # These searches are too short to repay optimisation.
    run("cc", "-O0", "-w", "-DSAFETY", "-DNOFAIR", "-DMEMLIM=500", "-o", "pan", "pan.c")
    report = run("./pan", "-n", "-m200000", "-w19")
    print(report)
    if error := re.search(r"^pan:1: (.*) \(at depth", report, re.MULTILINE):
        return error[1]
    assert "Full statespace search" in report and "errors: 0" in report
    assert not re.search("not completed|too small|MEMLIM|out of memory", report)
    return None


@pytest.mark.parametrize("switches", SOUND)
def test_protocol_holds(tmp_path, switches):
    assert search(tmp_path, switches) is None


@pytest.mark.parametrize("switches", BROKEN)
def test_broken_protocol_is_caught(tmp_path, switches):
    assert search(tmp_path, switches) == BROKEN[switches]
