#!/usr/bin/env python3
"""A model of the step time on several GPUs: see docs/scaling.md.

It is fitted to the -json files of runs on slices of one GPU, as bench/slices.py writes them.
Each system needs a run on one slice, and one of the systems should be large and have PME.
"""

import argparse
import itertools
import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

GPU_COUNTS = [1, 2, 4, 8, 16, 32, 72]
TABLE_GPUS = 16
MOST_ATOMS = 25e6  # in a domain
GHOST_MARGIN = 0.35  # nm beyond the lists: a group's radius, and half a cluster
GHOST_PAIRS = 0.25  # the pairs across a face, for each ghost, over those of a home atom
BRICK_MARGIN = 0.55  # nm
PROLATE_EDGE, PROLATE_ORDER = 0.47, 5  # the edge is relative to that of the input's grid
MOST_REPLICATED_EDGE = 64
SUMS_LIKE_FFT = 48  # plain sums cost as much as an FFT if the grid's edges add up to this
LAUNCHES = 23  # us of a step that do not shrink with the atoms, from DHFR and 8 DHFRs on one slice
SEARCH = 800  # us that a search of a small system takes on several slices


@dataclass(frozen=True)
class Network:
    name: str
    latency: float  # us for an exchange
    bandwidth: float  # bytes per us, for each rank

    def exchange(self, size: float) -> float:
        return self.latency + size / self.bandwidth


# The first is measured: the latency on busy slices, and the bandwidth by halo-bench. The others
# assume a time to cross the fabric, and part of a link's rated speed.
ONE_CARD = Network("one card", 12, 82e3)
NETWORKS = [Network("NVLink", 12 + 2, 0.6 * 450e3), Network("InfiniBand", 12 + 10, 0.8 * 50e3)]
INSTANT = Network("instant", 0, math.inf)


@dataclass(frozen=True)
class Run:
    atoms: int
    heights: Sequence[float]  # between opposite faces; in a skewed box, less than its diagonal
    mesh: Sequence[int]
    order: int
    is_prolate: bool
    rlist: float
    nstlist: int
    grid: Sequence[int]
    fft_ranks: int  # 0 if each rank solves the whole mesh
    step: float  # us, like the stages
    stages: dict[str, float]

    @property
    def domains(self) -> int:
        return math.prod(self.grid)

    @property
    def points(self) -> int:
        return math.prod(self.mesh)

    def shares(self, margins: Sequence[float]) -> list[float]:
        """Of the box's edges, for a cell whose faces move out along the axes that are split."""
        sides = zip(self.grid, margins, self.heights, strict=True)
        return [min(1 / cells + margin / height, 1) for cells, margin, height in sides]

    @property
    def ghosts(self) -> float:
        zones = math.prod(self.shares([self.rlist + GHOST_MARGIN] * 3))
        return self.atoms * (zones - 1 / self.domains)

    def mesh_exchanges(self) -> list[float]:
        """The bytes that the busiest rank sends or receives in each."""
        spacings = (height / points for height, points in zip(self.heights, self.mesh, strict=True))
        brick = self.shares([2 * BRICK_MARGIN + self.order * spacing for spacing in spacings])
        size, others = 4 * self.points, self.domains - 1
        if self.fft_ranks == 0:
            return [size * brick[0] * others]
        if self.fft_ranks == 1:
            return [size * math.prod(brick) * others] * 2
        bricks = size * math.prod(brick) * self.domains / self.fft_ranks
        return [bricks, size * (self.fft_ranks - 1) / self.fft_ranks**2] * 2


def read_run(name: str) -> Run:
    try:
        found = json.loads(Path(name).read_text())
        scale = 1e6 / found["timed_steps"]
        return Run(
            atoms=found["atoms"],
            heights=found["box_heights"],
            mesh=found["pme_grid"],
            order=found["pme_order"],
            is_prolate=found["pme_split"] == "prolate",
            rlist=found["rlist"],
            nstlist=found["nstlist"],
            grid=found["domain_grid"],
            fft_ranks=found["fft_ranks"],
            step=scale * found["timed_seconds"],
            stages={stage: scale * seconds for stage, seconds in found["stage_seconds"].items()},
        )
    except (OSError, ValueError, KeyError, TypeError, ZeroDivisionError) as problem:
        message = f"{name} is not the -json file of a timed run: {problem!r}"
        raise argparse.ArgumentTypeError(message) from problem


def read_system(word: str) -> tuple[Run, int]:
    name, _, atoms = word.partition("@")
    run = read_run(name)
    return run, int(atoms or run.atoms)


@dataclass(frozen=True)
class Device:
    """A slice or a whole GPU, known by its runs on one domain."""

    alone: Sequence[Run]

    def base(self, run: Run) -> Run | None:
        same = (r for r in self.alone if (r.atoms, bool(r.points)) == (run.atoms, bool(run.points)))
        return next(same, None)

    @property
    def largest(self) -> Run:
        """Its stages are the least lengthened by launches and by each other."""
        return max(self.alone, key=lambda run: (bool(run.points), run.atoms))

    def per_domain(self, stage: str, run: Run) -> float:
        return self.largest.stages[stage] * run.atoms / self.largest.atoms / run.domains

    def spline(self, stage: str, run: Run) -> float:
        """It grows as an atom's rows of points, each of which lies together in memory."""
        if not run.points:
            return 0
        return self.per_domain(stage, run) * (run.order / self.largest.order) ** 2

    def transform(self, run: Run) -> float:
        if not run.points:
            return 0
        whole = self.largest.stages["pme_transform"] * run.points / self.largest.points
        return whole / run.fft_ranks if run.fft_ranks else whole * sum(run.mesh) / SUMS_LIKE_FFT

    def mesh_work(self, run: Run) -> float:
        return self.spline("pme_spread", run) + self.transform(run) + self.spline("pme_gather", run)


@dataclass(frozen=True)
class Model:
    """The fitted constants. The defaults are where the fit starts."""

    ghost: float = 0.2  # what a ghost adds, over the short-range work of a home atom
    transform: float = 20  # us: the launches of the transforms
    exposed: float = 0.3  # the share of the mesh's exchanges that work does not hide

    def step(self, device: Device, base: Run, run: Run, network: Network) -> float:
        """`base` is the run on one domain of this system, or of a smaller piece of it."""
        per_atom = max(base.step - LAUNCHES - device.mesh_work(base), 0) / base.atoms
        work = per_atom * (run.atoms / run.domains + self.ghost * run.ghosts)
        work += device.mesh_work(run)
        if run.domains == 1:
            return LAUNCHES + work
        halo = network.exchange(16 * run.ghosts)
        mesh = sum(map(network.exchange, run.mesh_exchanges())) if run.points else 0
        work += self.exposed * mesh
        chain = halo + per_atom * GHOST_PAIRS * run.ghosts
        if run.points:
            start = max(halo - device.spline("pme_spread", run), 0)
            chain = max(chain, start + device.mesh_work(run) + self.transform + mesh)
        chain += halo + device.per_domain("update", run) + device.per_domain("search", run)
        return LAUNCHES + SEARCH / run.nstlist + max(work, chain)

    def on_slices(self, device: Device, run: Run) -> float:
        base = device.base(run)
        assert base
        return self.step(device, base, run, ONE_CARD)


def minimised(cost: Callable[[Model], float]) -> Model:
    """By a pattern search, since the slower of two paths has no smooth gradient."""
    best, factor = Model(), 1.5
    while factor > 1.005:
        near = itertools.product(*((x, x * factor, x / factor) for x in astuple(best)))
        found = min((Model(*values) for values in near), key=cost)
        if cost(found) < cost(best) - 1e-5:
            best = found
        else:
            factor = math.sqrt(factor)
    return best


def fitted(device: Device, runs: Sequence[Run]) -> Model:
    """Least squares of the relative errors."""
    return minimised(lambda m: sum(math.log(m.on_slices(device, r) / r.step) ** 2 for r in runs))


def resized(run: Run, atoms: int) -> Run:
    scale = (atoms / run.atoms) ** (1 / 3)
    mesh = [round(points * scale) for points in run.mesh]
    return replace(run, atoms=atoms, heights=[height * scale for height in run.heights], mesh=mesh)


def splits(run: Run, gpus: int) -> Iterator[Run]:
    """Every grid of domains that fits, with the numbers of FFT ranks that trials take."""
    fft_ranks = {run.fft_ranks}
    if gpus > 1 and run.points:
        if not run.is_prolate:
            mesh = [round(points * PROLATE_EDGE) for points in run.mesh]
            run = replace(run, mesh=mesh, order=PROLATE_ORDER, is_prolate=True)
        most = min(gpus, *run.mesh[:2])
        fft_ranks = {most, most // 2, 1, int(max(run.mesh) > MOST_REPLICATED_EDGE)}
    divisors = [n for n in range(1, gpus + 1) if gpus % n == 0]
    for grid, count in itertools.product(itertools.product(divisors, repeat=3), sorted(fft_ranks)):
        if math.prod(grid) == gpus:
            split = replace(run, grid=grid, fft_ranks=count)
            if split.atoms / gpus + split.ghosts <= MOST_ATOMS:
                yield split


@dataclass(frozen=True)
class Prediction:
    model: Model
    device: Device
    base: Run
    atoms: int
    network: Network

    def step(self, split: Run) -> float:
        return self.model.step(self.device, self.base, split, self.network)

    def best(self, gpus: int) -> Run | None:
        found = list(splits(resized(self.base, self.atoms), gpus))
        return min(found, key=self.step) if found else None

    def efficiency(self, split: Run) -> float:
        """Of communication: the share of a step that would remain if exchanges took no time."""
        return replace(self, network=INSTANT).step(split) / self.step(split)


def table_lines(predictions: Sequence[Prediction]) -> Iterator[str]:
    yield "# From bench/scaling_model.py --table: network, atoms, GPUs, us a step, efficiency\n"
    for p in sorted(predictions, key=lambda p: NETWORKS.index(p.network)):
        for gpus in range(1, TABLE_GPUS + 1):
            split = p.best(gpus)
            assert split
            step, efficiency = p.step(split), p.efficiency(split)
            yield f"{p.network.name} {p.atoms} {gpus} {step:.1f} {efficiency:.3f}\n"


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")


def print_errors(title: str, model: Model, device: Device, runs: Sequence[Run]) -> None:
    print(f"\n{title}, in us a step:")
    print_row("Atoms", "Slices", "Measured", "Model", "Error")
    for run in runs:
        step = model.on_slices(device, run)
        error = f"{step / run.step - 1:+.0%}"
        print_row(f"{run.atoms:,}", run.domains, f"{run.step:,.0f}", f"{step:,.0f}", error)


def print_predictions(predictions: Sequence[Prediction]) -> None:
    print("\nPredicted, in us a step:")
    print_row("Atoms", "Network", *GPU_COUNTS)
    for p in predictions:
        times = (f"{p.step(split):,.0f}" if split else "" for split in map(p.best, GPU_COUNTS))
        print_row(f"{p.atoms:,}", p.network.name, *times)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("runs", type=read_run, nargs="+", metavar="RUN.json", help="on one slice, and on several")
    add("--check", type=read_run, nargs="+", default=[], metavar="RUN.json", help="not fitted to")
    add(
        "--predict",
        type=read_system,
        nargs="+",
        default=[],
        metavar="RUN.json[@ATOMS]",
        help="runs on one domain of a whole GPU, each scaled to ATOMS if that is given",
    )
    add("--table", type=Path, metavar="FILE", help="writes the prediction for bench/elastic")
    args = parser.parse_args()
    args.slice = Device([run for run in args.runs + args.check if run.domains == 1])
    args.runs, args.check = ([r for r in runs if r.domains > 1] for runs in (args.runs, args.check))
    if not args.runs or not all(map(args.slice.base, args.runs + args.check)):
        parser.error("it needs runs on several slices, and a run on one for each of their systems")
    if any(run.domains > 1 for run, _ in args.predict):
        parser.error("--predict takes runs on one domain")
    if args.table and not 0 < max((atoms for _, atoms in args.predict), default=0) <= MOST_ATOMS:
        parser.error("--table needs --predict, with systems that fit one GPU")
    return args


def main() -> None:
    args = parse_arguments()
    model = fitted(args.slice, args.runs)
    print(", ".join(f"{name} {value:.3g}" for name, value in vars(model).items()))
    print_errors("Fitted", model, args.slice, args.runs)
    if args.check:
        print_errors("Not fitted", model, args.slice, args.check)
    gpu = Device([run for run, _ in args.predict])
    predictions = [
        Prediction(model, gpu, run, atoms, network)
        for (run, atoms), network in itertools.product(args.predict, NETWORKS)
    ]
    if predictions:
        print_predictions(predictions)
    if args.table:
        args.table.write_text("".join(table_lines(predictions)))


if __name__ == "__main__":
    main()
