#!/usr/bin/env python3
"""Summarises a trace from kernel_trace.c: each kernel's time, and a stretch of the timeline."""

import argparse
import re
import statistics
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple


class Launch(NamedTuple):
    start: int
    end: int
    name: str


def short_name(mangled: str) -> str:
    """The innermost name, with its boolean template arguments."""
    match = re.search(r"\d+([a-z][a-z0-9_]*_kernel)(I(?:Lb[01]E)+)?", mangled)
    if not match:
        return re.sub(r"^_ZN?\d+", "", mangled)[:28]
    return match[1] + "".join(re.findall(r"Lb([01])", match[2] or ""))


def read_trace(path: Path) -> list[Launch]:
    rows = (line.split() for line in path.read_text().splitlines())
    return sorted(Launch(int(start), int(end), short_name(name)) for start, end, name in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--timeline", type=int, default=0, metavar="N", help="show N launches")
    parser.add_argument("--after", default="update_kernel0", help="the kernel that they follow")
    args = parser.parse_args()

    launches = read_trace(args.trace)
    launches = launches[len(launches) // 2 :]
    times = defaultdict(list)
    for launch in launches:
        times[launch.name].append((launch.end - launch.start) / 1000)
    steps = sum(len(t) for name, t in times.items() if name.startswith("update_kernel"))
    span = (launches[-1].end - launches[0].start) / 1000
    print(f"{steps} steps of {span / steps:.1f} us")
    print(f"{'kernel':30}{'launches':>9}{'median us':>11}{'us/step':>9}")
    for name, t in sorted(times.items(), key=lambda item: -sum(item[1])):
        print(f"{name:30}{len(t):9}{statistics.median(t):11.1f}{sum(t) / steps:9.2f}")

    first = next(i for i, launch in enumerate(launches) if launch.name == args.after)
    origin = launches[first].end
    for launch in launches[first + 1 : first + 1 + args.timeline]:
        start, end = ((time - origin) / 1000 for time in (launch.start, launch.end))
        print(f"{start:8.1f}{end:8.1f}  {launch.name}")


if __name__ == "__main__":
    main()
