"""The check that keeps includes pointing one way."""

import os
import subprocess

import pytest
from conftest import ROOT

pytestmark = [pytest.mark.host, pytest.mark.unsanitized]


def check(root, includes):
    for folder in ("src", "halo", *map(os.path.dirname, includes)):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for path, include in includes.items():
        (root / path).write_text(f'#include "{include}"\n')
    return subprocess.run([ROOT / "scripts" / "layers.sh", root], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("path", "include", "allowed"),
    [
        ("src/loop/a.c", "forces/pair/b.h", True),
        ("src/core/a.c", "loop/b.h", False),
        ("src/coupling/a.c", "search/b.h", False),
        ("src/forces/field/a.c", "forces/pair/b.h", False),
        ("src/forces/pull/a.c", "forces/alchemy/b.h", True),
        ("src/forces/alchemy/a.c", "forces/pull/b.h", False),
        ("src/device/cuda/a.cu", "device/cpu/b.h", False),
        ("src/sim/a.c", "process/b.h", False),
        ("src/base/a.h", "../loop/b.h", False),
        ("halo/src/a.c", "base/b.h", False),
    ],
)
def test_the_check_of_includes(tmp_path, path, include, allowed):
    done = check(tmp_path, {path: include})
    assert (done.returncode == 0, path in done.stdout) == (allowed, not allowed)


@pytest.mark.parametrize(("folder", "prefix"), [("src/core", "core/"), ("halo/src", "")])
@pytest.mark.parametrize(("last", "allowed"), [("a", False), ("d", True)])
def test_the_check_of_circles(tmp_path, folder, prefix, last, allowed):
    edges = {"a.c": "b", "b.h": "c", "c.c": last}
    done = check(tmp_path, {f"{folder}/{file}": f"{prefix}{to}.h" for file, to in edges.items()})
    assert (done.returncode == 0, f"{folder}/b" in done.stdout) == (allowed, not allowed)
