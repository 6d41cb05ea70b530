"""What the tests of `sundog elastic` share."""

import json
import time
from itertools import pairwise

from files import read_edr, read_trr
from systems import OFFBEAT


def read_ledger(folder, name="out"):
    path = folder / f"{name}.ledger.jsonl"
    text = path.read_text() if path.exists() else ""
    return [json.loads(line) for line in text.splitlines(keepends=True) if line.endswith("\n")]


def under_way(folder, name="out"):
    """The segment that is running, once it has done a step; else an empty dictionary."""
    try:
        segment = json.loads((folder / f".{name}.ledger.jsonl.unfinished").read_text())
    except FileNotFoundError:
        return {}
    # That file is removed only after the segment has reached the ledger.
    return {} if segment["started"] in column(read_ledger(folder, name), "started") else segment


def column(ledger, *keys):
    return [tuple(line[key] for key in keys) if keys[1:] else line[keys[0]] for line in ledger]


def until(condition, seconds=120, explain=str):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)
    return found


def assert_segments_join(ledger):
    """Only steps that were lost are done again."""
    for before, after in pairwise(ledger):
        end = before["first_step"] + before["steps"]
        if before["ended_by"] in ("loss", "kill"):
            assert after["first_step"] >= before["first_step"]
        else:
            assert after["first_step"] == end
        assert after["started"] > before["started"] + before["seconds"] - 0.01


def assert_no_frame_is_lost_or_repeated(folder, last, name="out"):
    """For an input with OFFBEAT's intervals."""
    frames = [frame.step for frame in read_trr(folder / f"{name}.trr")]
    assert frames == [*range(0, last + 1, OFFBEAT["nstxout"])]
    energies = [frame.step for frame in read_edr(folder / f"{name}.edr")[1]]
    assert energies == [*range(0, last, OFFBEAT["nstenergy"]), last]
