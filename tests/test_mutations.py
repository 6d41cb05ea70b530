"""Every reader survives seeded damage, in little time and memory. tests/fuzz has the programs."""

import json
import os
import subprocess

import pytest
from fuzz.seeds import FORMATS, write_seeds

pytestmark = pytest.mark.host

SEED = 1
MUTANTS = 30000
# Most of this is for AddressSanitizer. A count that went unchecked asks for gigabytes.
MOST_MEGABYTES = 300


@pytest.fixture(scope="module")
def seeds(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    write_seeds(folder, request.config.getoption("build").resolve() / "sundog")
    return folder


@pytest.mark.parametrize("kind", FORMATS)
def test_mutants_are_read_or_refused(sundog, seeds, kind):
    files = sorted((seeds / kind).iterdir())
    each = MUTANTS // len(files)
    folder = sundog.new_folder()
    done = subprocess.run(
        [sundog.build / "tests" / "fuzz" / f"mutate_{kind}", str(SEED), str(each), *files],
        cwd=folder,
        env={**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=16"},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
    )
    assert done.returncode == 0, f"{done.stderr}\nThe input is {folder / 'mutant'}"
    ended = json.loads(done.stdout)
    assert ended.pop("peak_megabytes") < MOST_MEGABYTES
    assert sum(ended.values()) == each * len(files)
    # Damage to a coordinate cannot be seen. Without both kinds, the mutants would test little.
    # Only damage to its opening makes a log unreadable.
    least = 0.005 if kind == "log" else 0.02
    assert min(ended["accepted"], ended["damaged"]) > least * each * len(files), ended
