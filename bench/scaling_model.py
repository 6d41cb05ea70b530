#!/usr/bin/env python3
"""A model of the step time on several GPUs: see docs/scaling.md.

It takes the -json files of runs on one GPU. Those with one domain, of several sizes, give the
stages' times. The first with several domains gives the cost of a ghost, and the others check the
model. Then it predicts for the systems that --predict names by their numbers of atoms.
--table writes their step times and efficiencies for the simulation in bench/elastic.
"""

import argparse
import bisect
import itertools
import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

GPU_COUNTS = [1, 2, 4, 8, 16, 32, 72]
TABLE_GPUS = 16
GHOST_MARGIN = 0.35  # nm beyond the lists: a group's radius, and half a cluster
BRICK_MARGIN = 0.55  # nm
SPLINE_POINTS = 4
POINTS_PER_FFT_RANK = 2**20


@dataclass(frozen=True)
class Network:
    name: str
    latency: float  # us for an exchange
    bandwidth: float  # bytes per us, for each rank

    def exchange(self, size: float) -> float:
        return self.latency + size / self.bandwidth


# The first is measured, by halo-bench. The others take its latencies for `direct` and for
# `nvshmem,put`, add a crossing of the fabric, and assume part of a link's rated speed.
ONE_CARD = Network("one card", 8.6, 82e3)
NETWORKS = [Network("NVLink", 8.6 + 2, 0.6 * 450e3), Network("InfiniBand", 13 + 5, 0.8 * 50e3)]
INSTANT = Network("instant", 0, math.inf)


@dataclass(frozen=True)
class Run:
    atoms: int
    box: list[float]
    mesh: list[int]
    rlist: float
    grid: Sequence[int]
    fft_ranks: int
    step: float  # us, like the stages
    stages: dict[str, float]

    @property
    def domains(self) -> int:
        return math.prod(self.grid)

    def share(self, margins: Sequence[float]) -> float:
        """Of the box, for a cell that is widened along the axes that are split."""
        sides = zip(self.grid, margins, self.box, strict=True)
        return math.prod(min(1 / cells + margin / edge, 1) for cells, margin, edge in sides)

    @property
    def ghosts(self) -> float:
        return self.atoms * (self.share([self.rlist + GHOST_MARGIN] * 3) - 1 / self.domains)

    @property
    def brick_points(self) -> float:
        spacings = (edge / points for edge, points in zip(self.box, self.mesh, strict=True))
        margins = [2 * BRICK_MARGIN + SPLINE_POINTS * spacing for spacing in spacings]
        return math.prod(self.mesh) * self.share(margins)


def read_run(path: Path) -> Run:
    found = json.loads(path.read_text())
    scale = 1e6 / found["timed_steps"]
    return Run(
        atoms=found["atoms"],
        box=found["box"],
        mesh=found["pme_grid"],
        rlist=found["rlist"],
        grid=found["domain_grid"],
        fft_ranks=found["fft_ranks"],
        step=scale * found["timed_seconds"],
        stages={name: scale * seconds for name, seconds in found["stage_seconds"].items()},
    )


@dataclass(frozen=True)
class Model:
    alone: list[Run]  # by size
    ghost_cost: float = 0

    def at(self, like: Run, atoms: float, time: Callable[[Run], float]) -> float:
        """Interpolated among the runs on one domain that have the same electrostatics."""
        runs = [run for run in self.alone if bool(run.fft_ranks) == bool(like.fft_ranks)]
        above = bisect.bisect([run.atoms for run in runs], atoms, 1, len(runs) - 1)
        low, high = runs[above - 1 : above + 1]
        return time(low) + (time(high) - time(low)) * (atoms - low.atoms) / (high.atoms - low.atoms)

    def mesh_chain(self, run: Run, network: Network, sharers: int) -> float:
        """The stages and exchanges of PME, which follow each other, and the update."""
        serial = ("search", "pme_spread", "pme_gather", "update")
        atoms = run.atoms / run.domains * sharers
        time = self.at(run, atoms, lambda r: sum(r.stages[name] for name in serial))
        transformed = run.atoms / run.fft_ranks * min(sharers, run.fft_ranks)
        time += self.at(run, transformed, lambda r: r.stages["pme_transform"])
        bricks = run.domains - 1 if run.fft_ranks == 1 else run.domains / run.fft_ranks
        time += 2 * network.exchange(4 * run.brick_points * bricks)
        transposition = network.exchange(4 * math.prod(run.mesh) / run.fft_ranks)
        return time + 2 * transposition * (run.fft_ranks > 1)

    def step(self, run: Run, network: Network, sharers: int) -> float:
        """A GPU does the work of all the ranks that share it."""
        atoms = run.atoms / run.domains * sharers
        time = self.at(run, atoms, lambda r: r.step)
        if run.domains == 1:
            return time
        exchange = network.exchange(16 * run.ghosts)
        # The positions travel behind that part of the home pairs which is more than a launch.
        hidden = self.at(run, atoms, lambda r: r.stages["home_pairs"])
        hidden -= self.at(run, 0, lambda r: r.stages["home_pairs"])
        time += self.ghost_cost * run.ghosts * sharers + exchange + max(exchange - hidden, 0)
        return max(time, self.mesh_chain(run, network, sharers) if run.fft_ranks else 0)

    def efficiency(self, run: Run, network: Network, sharers: int) -> float:
        """Of communication: the share of a step that would remain if exchanges took no time."""
        return self.step(run, INSTANT, sharers) / self.step(run, network, sharers)


def fitted(alone: list[Run], run: Run) -> Model:
    rest = run.step - Model(alone).step(run, ONE_CARD, run.domains)
    return Model(alone, rest / (run.ghosts * run.domains))


def splits(run: Run, gpus: int) -> Iterator[Run]:
    """Every grid, with as many FFT ranks as the engine takes."""
    useful = min(math.prod(run.mesh) // POINTS_PER_FFT_RANK, gpus)
    for x in range(1, gpus + 1):
        for y in range(1, gpus // x + 1):
            if gpus % (x * y) == 0:
                grid = [x, y, gpus // (x * y)]
                yield replace(run, grid=grid, fft_ranks=max(useful, 1) * bool(run.fft_ranks))


def best_split(run: Run, gpus: int) -> Run:
    return min(splits(run, gpus), key=lambda split: split.ghosts)


def table_lines(model: Model, systems: list[Run]) -> Iterator[str]:
    yield "# From bench/scaling_model.py --table: network, atoms, GPUs, us a step, efficiency\n"
    for network, run in itertools.product(NETWORKS, systems):
        for gpus in range(1, TABLE_GPUS + 1):
            split = best_split(run, gpus)
            step, efficiency = model.step(split, network, 1), model.efficiency(split, network, 1)
            yield f"{network.name} {run.atoms} {gpus} {step:.1f} {efficiency:.3f}\n"


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN.json")
    parser.add_argument("--predict", type=int, nargs="*", default=[], metavar="ATOMS")
    parser.add_argument("--table", type=Path, metavar="FILE")
    args = parser.parse_args()
    runs = [read_run(path) for path in args.runs]
    alone = sorted((run for run in runs if run.domains == 1), key=lambda run: run.atoms)
    shared = [run for run in runs if run.domains > 1]
    kinds = [bool(run.fft_ranks) for run in alone]
    if not shared or any(kinds.count(bool(run.fft_ranks)) < 2 for run in runs):
        parser.error("it needs a run on several domains, and two sizes on one of each kind")
    model = fitted(alone, shared[0])
    print(f"A ghost costs {1000 * model.ghost_cost:.2f} ns.\n")
    print_row("Atoms", "Domains", "FFT ranks", "Measured", "Model")
    for run in shared:
        modelled = model.step(run, ONE_CARD, run.domains)
        grid = "×".join(map(str, run.grid))
        print_row(f"{run.atoms:,}", grid, run.fft_ranks, f"{run.step:.0f}", f"{modelled:.0f}")
    print()
    print_row("Atoms", "Network", *GPU_COUNTS)
    systems = [run for run in alone if run.atoms in args.predict]
    for run in systems:
        for network in NETWORKS:
            best = (best_split(run, gpus) for gpus in GPU_COUNTS)
            times = (f"{model.step(split, network, 1):,.0f}" for split in best)
            print_row(f"{run.atoms:,}", network.name, *times)
    if args.table:
        args.table.write_text("".join(table_lines(model, systems)))


if __name__ == "__main__":
    main()
