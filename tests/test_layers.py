"""The check that keeps includes pointing one way."""

import os
import subprocess

import pytest
from conftest import ROOT

pytestmark = [pytest.mark.host, pytest.mark.unsanitized]


@pytest.mark.parametrize(
    ("path", "include", "allowed"),
    [
        ("src/run/a.c", "cpu/b.h", True),
        ("src/cpu/a.c", "run/b.h", False),
        ("src/cuda/a.cu", "cpu/b.h", False),
        ("src/stages/a.h", "formats/b.h", False),
        ("src/base/a.h", "../run/b.h", False),
        ("halo/src/a.c", "base/b.h", False),
    ],
)
def test_the_check_of_includes(tmp_path, path, include, allowed):
    for folder in ("src", "halo", os.path.dirname(path)):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text(f'#include "{include}"\n')
    done = subprocess.run(
        [ROOT / "scripts" / "layers.sh", tmp_path], capture_output=True, text=True
    )
    assert (done.returncode == 0, path in done.stdout) == (allowed, not allowed)
