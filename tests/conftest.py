"""Fixtures for running Sundog as a user would. tests/run.sh sets the two options."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import systems

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "ethanol-water" / "topol.tpr"
LAUNCHER = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_plm": "isolated",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=ROOT / "build")
    parser.addoption("--device", choices=["cpu", "gpu"], default="cpu")


def pytest_collection_modifyitems(config, items):
    if config.getoption("device") == "gpu":
        items[:] = [item for item in items if not item.get_closest_marker("host")]


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, broken = (
            len(reporter.stats.get(k, [])) for k in ("passed", "failed", "error")
        )
        print(f"{passed} passed, {failed + broken} failed")


@dataclass
class Run:
    folder: Path
    status: int
    stderr: str

    @property
    def message(self):
        return self.stderr.strip().splitlines()[-1]

    @property
    def summary(self):
        return json.loads((self.folder / "out.json").read_text())


class Sundog:
    def __init__(self, build, device, folder):
        self.build, self.device, self.folder, self.runs = build, device, folder, 0
        self.program = str(build / "sundog")

    def new_folder(self):
        self.runs += 1
        folder = self.folder / f"run {self.runs} é"
        folder.mkdir()
        return folder

    def call(self, *words, folder=None, env=None, launcher=()):
        folder = folder or self.new_folder()
        done = subprocess.run(
            [*launcher, self.program, *map(str, words)],
            cwd=folder,
            env={**os.environ, **(LAUNCHER if launcher else {}), **(env or {})},
            capture_output=True,
            text=True,
            timeout=300,
        )
        return Run(folder, done.returncode, done.stdout + done.stderr)

    def options(self, tpr, ranks=1):
        threads = 2 if ranks == 1 else 1
        layout = ["-nb", self.device, "-ntmpi", str(ranks), "-ntomp", str(threads), "-pin", "off"]
        return ["mdrun", "-s", str(tpr), "-deffnm", "out", "-json", "out.json", *layout]

    def mdrun(self, tpr, *words, ranks=1, status=0, **how):
        run = self.call(*self.options(tpr, ranks), *words, **how)
        assert run.status == status, run.stderr
        return run


@pytest.fixture
def sundog(request, tmp_path):
    option = request.config.getoption
    return Sundog(option("build").resolve(), option("device"), tmp_path)


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    return systems.Inputs(tmp_path_factory.mktemp("inputs"))
