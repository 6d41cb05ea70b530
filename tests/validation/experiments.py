"""What is measured, and what each measurement must equal."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from systems import gmx

from . import estimates
from .estimates import BOLTZMANN, Estimate
from .runs import COUPLING_INTERVAL, CRYSTAL, SETTLING, read_mdp

STEPS = 500_000  # of a small box: 1 ns of water, 5 ns of argon
# With twenty blocks, one sound measurement in 1,300 is further out than this.
ERRORS_ALLOWED = 4
BUFFER_TOLERANCE = 0.005  # kJ/mol/ps an atom, which is GROMACS's default
# Rounding moves the membrane's mean pressures by 0.1 bar and its area by 0.4 ppm, between engines,
# precisions and domains. Starting the force switch 0.05 nm late moves them by 9 bar and 60 ppm.
MEMBRANE_BAR, MEMBRANE_PPM = 2, 10


@dataclass
class Finding:
    name: str
    estimate: Estimate
    rule: str
    holds: Callable[[Estimate, Estimate], bool]  # of this estimate and GROMACS's


def exact(name, estimate, wanted, precision, control):
    """It needs an error below `precision`, as a share, since a short run agrees with anything.
    A control must be further off than even that error would excuse."""
    off, largest_error = abs(estimate.value - wanted), precision * wanted
    if control:
        sound = off > ERRORS_ALLOWED * largest_error
    else:
        sound = estimate.error < largest_error and off <= ERRORS_ALLOWED * estimate.error
    return Finding(name, estimate, f"{'not ' * control}{wanted}", lambda *_: sound)


def as_gromacs(name, estimate):
    def holds(ours, theirs):
        return abs(ours.value - theirs.value) <= ERRORS_ALLOWED * np.hypot(ours.error, theirs.error)

    return Finding(name, estimate, "GROMACS's", holds)


def near_gromacs(name, value, limit):
    """For a value without statistical error."""

    def holds(ours, theirs):
        return abs(ours.value - theirs.value) <= limit

    return Finding(name, Estimate(float(value), 0), f"GROMACS's within {limit}", holds)


def diffusion(run, duration):
    """From the slope of the mean square displacement between 2 and 10 ps, in five stretches."""
    edges, slopes = np.linspace(SETTLING * duration, duration, 6), []
    for begin, end in zip(edges, edges[1:], strict=False):
        window = [
            "-b",
            begin,
            "-e",
            end,
            "-trestart",
            1,
            "-maxtau",
            10,
            "-xvg",
            "none",
            "-o",
            "msd.xvg",
        ]
        gmx(run.folder, "msd", "-f", "traj_comp.xtc", "-s", "topol.tpr", "-sel", "name OW", *window)
        lag, square = np.loadtxt(run.folder / "msd.xvg").T
        slopes.append(np.polyfit(lag[lag >= 2], square[lag >= 2], 1)[0])
    return estimates.mean_of(np.array(slopes) * 1000 / 6)


def expected_width(liquid, freedom, runner):
    """Leap-frog reports the mean of two half steps' kinetic energies. That has less variance than
    either, by a quarter of that of their difference, which a short isolated run gives."""
    every_step = {**liquid.mdp("no"), "nstcalcenergy": 1, "nstenergy": 1}
    change = np.diff(runner.run(liquid, "every-step", every_step, 5000).series("Kinetic En."))
    variance = freedom / 2 * (BOLTZMANN * liquid.temperature) ** 2
    return round(liquid.temperature * np.sqrt(1 - change.var() / 4 / variance), 1)


def kinetic_energy(liquid, thermostat, runner, interval=COUPLING_INTERVAL):
    diffuses = (liquid.name, thermostat) == ("water", "v-rescale")
    mdp = {**liquid.mdp(thermostat), "nsttcouple": interval, "nstxout-compressed": 250 * diffuses}
    label = thermostat + " every step" * (interval == 1)
    run = runner.run(liquid, label, mdp, STEPS)
    kinetic, name = run.series("Kinetic En."), f"{liquid.name}, {label}"
    freedom = np.rint(2 * kinetic[0] / (BOLTZMANN * run.series("Temperature")[0]))
    assert freedom == (run.atoms * 2 if liquid.name == "water" else run.atoms * 3) - 3
    mean = estimates.temperature_of_mean(kinetic, freedom)
    yield exact(f"{name}: T of the mean (K)", mean, liquid.temperature, 0.006, control=False)
    name, width = f"{name}: T of the width (K)", estimates.temperature_of_width(kinetic, freedom)
    if thermostat == "nose-hoover" and interval > 1:
        yield as_gromacs(name, width)  # a friction that lags drives its own oscillation
    else:
        wanted = expected_width(liquid, freedom, runner)
        yield exact(name, width, wanted, 0.07, control=thermostat == "berendsen")
    if diffuses:
        duration = (len(run.frames) - 1) * run.interval
        yield as_gromacs("water: diffusion (1e-9 m²/s)", diffusion(run, duration))


def volumes(liquid, barostat, runner, pool):
    def run_at(pressure):
        mdp = liquid.mdp("v-rescale", barostat, pressure)
        return runner.run(liquid, f"{barostat}-{pressure}", mdp, STEPS)

    low, high = pool(run_at, liquid.pressures)
    found = estimates.pressure_difference(
        low.series("Volume"), high.series("Volume"), liquid.temperature
    )
    name, wanted = f"{liquid.name}, {barostat}", liquid.pressures[1] - liquid.pressures[0]
    yield exact(f"{name}: Δp of the volumes (bar)", found, wanted, 0.18, barostat == "berendsen")
    if liquid.name == "water":
        density = estimates.jackknife(np.mean, low.series("Density"))
        yield as_gromacs(f"{name}: density (kg/m³)", density)


def crystal_area(runner):
    """Semi-isotropic coupling. A solid's area relaxes in picoseconds, and a membrane's does not."""
    lateral, normal = CRYSTAL.pressures
    mdp = {**CRYSTAL.mdp("v-rescale", "c-rescale"), "pcoupltype": "semiisotropic"}
    mdp |= {"ref-p": f"{lateral} {normal}", "compressibility": f"{mdp['compressibility']} " * 2}
    area = runner.run(CRYSTAL, "c-rescale", mdp, STEPS).areas()
    name = f"{CRYSTAL.name}, c-rescale"
    yield as_gromacs(f"{name}: area (nm²)", estimates.jackknife(np.mean, area))
    yield as_gromacs(f"{name}: width of the area (nm²)", estimates.jackknife(np.std, area))


def nve_drift(system, runner):
    isolated = {"tcoupl": "no", "pcoupl": "no", "nstenergy": 100, "nstxout-compressed": 0}
    run = runner.run(system, "nve", {**read_mdp(system / "md.mdp"), **isolated}, 250_000)
    found = estimates.drift(run.series("Total Energy") * 1e6 / run.atoms, run.interval)

    def holds(ours, theirs):
        return abs(ours.value) <= min(1e6 * BUFFER_TOLERANCE, 1.5 * abs(theirs.value))

    name = f"{system.name}: NVE drift (1e-6 kJ/mol/ps/atom)"
    yield Finding(name, found, "the tolerance, and 1.5 times GROMACS's, at most", holds)


def membrane_response(system, runner):
    """The pressures that set a membrane's area, and how the barostat answers them. The area itself
    takes far longer to settle than a check can run. This run draws no random numbers, is too short
    for chaos to show, and has lists wide enough to miss no pair, so only rounding can vary."""
    coupling = {"tcoupl": "no", "pcoupl": "berendsen", "tau-p": 1, "nstpcouple": 10}
    lists = {"verlet-buffer-tolerance": -1, "nstlist": 10, "rlist": 1.35}
    output = {"nstcalcenergy": 10, "nstenergy": 10, "nstxout-compressed": 0}
    mdp = {**read_mdp(system / "md.mdp"), **coupling, **lists, **output}
    frames = [frame.values for frame in runner.run(system, "response", mdp, 100).frames]
    lateral = np.mean([frame["Pres-XX"] + frame["Pres-YY"] for frame in frames]) / 2
    normal = np.mean([frame["Pres-ZZ"] for frame in frames])
    first, *_, last = (frame["Box-X"] * frame["Box-Y"] for frame in frames)
    yield near_gromacs(f"{system.name}: lateral pressure (bar)", lateral, MEMBRANE_BAR)
    yield near_gromacs(f"{system.name}: normal pressure (bar)", normal, MEMBRANE_BAR)
    growth = 1e6 * (last / first - 1)
    yield near_gromacs(f"{system.name}: growth of the area (ppm)", growth, MEMBRANE_PPM)


def experiments(liquids, systems, pool):
    """Each takes a Runner and yields findings. Berendsen's methods are controls, known to fail."""
    chosen = []
    if systems:
        chosen.append(partial(nve_drift, systems / "dhfr"))
        chosen.append(partial(membrane_response, systems / "popc"))
    for liquid in liquids:
        control = ["berendsen"] * (liquid.name == "argon")
        for thermostat in ["v-rescale", "nose-hoover", "sd", *control]:
            chosen.append(partial(kinetic_energy, liquid, thermostat))
        if liquid.name == "argon":
            chosen.append(partial(kinetic_energy, liquid, "nose-hoover", interval=1))
        for barostat in ["c-rescale", "parrinello-rahman", *control]:
            chosen.append(partial(volumes, liquid, barostat, pool=pool))
    return [*chosen, crystal_area]
