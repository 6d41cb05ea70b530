"""Runs the C tests, which CTest can run too."""

import os
import subprocess

import pytest
from conftest import EXAMPLE, LAUNCHER, ROOT

ON_BOTH_BACK_ENDS = {"test_pair_lists"}
UNITS = [
    pytest.param(path.stem, marks=[] if path.stem in ON_BOTH_BACK_ENDS else pytest.mark.host)
    for path in sorted((ROOT / "tests" / "unit").glob("test_*.c"))
]


def check(*command):
    env = {**os.environ, **LAUNCHER}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "PASSED" in done.stderr, done.stdout + done.stderr


@pytest.mark.parametrize("name", UNITS)
def test_unit(sundog, name):
    check(sundog.build / "tests" / name, EXAMPLE, sundog.device)


@pytest.mark.parametrize("ranks", ["1", "2", "3", "4"])
def test_libhalo(sundog, ranks):
    check("mpiexec", "-n", ranks, sundog.build / "halo/tests/test_halo", sundog.device, ranks)
