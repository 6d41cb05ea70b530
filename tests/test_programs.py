"""Runs the engine's C tests, which CTest can run too."""

import subprocess

import pytest
from conftest import EXAMPLE, ROOT

ON_BOTH_BACK_ENDS = {"test_pair_lists"}
UNITS = [
    pytest.param(path.stem, marks=[] if path.stem in ON_BOTH_BACK_ENDS else pytest.mark.host)
    for path in sorted((ROOT / "tests" / "unit").glob("test_*.c"))
]


@pytest.mark.parametrize("name", UNITS)
def test_unit(sundog, name):
    command = [sundog.build / "tests" / name, EXAMPLE, sundog.device]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "PASSED" in done.stderr, done.stdout + done.stderr
