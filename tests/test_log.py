"""The log says what was run, in the layout that parsers of GROMACS's logs read."""

import os
import re
import socket

import pytest
from conftest import ROOT
from systems import GMX, OFFBEAT, STOCHASTIC, barostat, gmx_mdrun, thermostat
from test_protocols import NOSE_HOOVER, RESTRAINED, full_tensor

# No two settings of a type are equal, so none can stand in for another.
UNUSED_NUMBERS = """
    bd_fric emtol emstep fcstep rtpi rcoulomb_switch table_extension ewald_rtol_lj shake_tol
    wall_r_linpot wall_ewald_zfac disre_fc disre_tau orire_fc orire_tau userreal1 userreal2
    userreal3 userreal4"""
UNUSED_COUNTS = """
    simulation_part niter nstcgsteep nbfgscorr nstdisreout nstorireout userint1 userint2 userint3
    userint4"""
CASES = {
    "odd values": {
        **{name: (k + 1) / 64 for k, name in enumerate(UNUSED_NUMBERS.split())},
        **{name: k + 11 for k, name in enumerate(UNUSED_COUNTS.split())},
        **OFFBEAT,
        **STOCHASTIC,
        "tinit": 1.5,
        "init_step": 2**33,
        "ld_seed": 2**40 + 1,
        "compressed_x_precision": 500,
        "lincs_order": 5,
        "lincs_iter": 2,
        "lincs_warnangle": 45,
        "shake_sor": "yes",
        "disre_weighting": "equal",
        "wall_type": "12-6",
        "lj_pme_comb_rule": "lorentz-berthelot",
        "fourier_nx": 36,
        "fourier_ny": 25,
        "fourier_nz": 28,
    },
    "restraints and a full tensor": {
        **RESTRAINED,
        **NOSE_HOOVER,
        **full_tensor("parrinello-rahman", tau_p=1),
        "refcoord_scaling": "com",
        "print_nose_hoover_chain_variables": "yes",
        "vdw_modifier": "force-switch",
        "rvdw_switch": 0.6,
        "dispcorr": "enerpres",
    },
    "groups and a field": {
        **thermostat("berendsen"),
        "freezegrps": "PRB ION",
        "freezedim": "N N Y Y Y Y",
        "energygrps": "PRB SOL",
        "annealing": "no periodic",
        "annealing_npoints": "0 3",
        "annealing_time": "0 1 2.5",
        "annealing_temp": "300 350 310",
        "electric_field_y": "0.5 20 0.03 0.01",
    },
    "minimisation": {
        "integrator": "steep",
        "coulombtype": "reaction-field",
        "epsilon_r": 2,
        "epsilon_rf": 60,
    },
}
# The block of GROMACS 2022 lacks the first kind of line, and always has the second.
NEWER = ("mass-repartition", "verlet-buffer-pressure", "ensemble-temperature")
CONDITIONAL = ("pcoupltype", "nstpcouple", "tau-p", "compressibility", "ref-p", "posres-com")


def parameters(log):
    return re.search(r"^Input Parameters:\n(.*?)\n\n", log, re.M | re.S)[1].splitlines()


def assert_same_parameters(ours, theirs):
    got, want = parameters(ours), parameters(theirs)
    if int(re.search(r"GROMACS version: +(\d+)", theirs)[1]) < 2026:
        coupled = not re.search(r"pcoupl += No", theirs)
        apart = NEWER + (CONDITIONAL[-1:] if coupled else CONDITIONAL)
        got, want = ([n for n in lines if not n.strip().startswith(apart)] for lines in (got, want))
    assert got == want and len(got) > 130


def logs_of(sundog, tpr, *words, ranks=1):
    """Sundog's, and GROMACS's for the same precision."""
    folder = sundog.new_folder()
    gmx_mdrun(folder, "-s", tpr, "-deffnm", "out", *words, program=GMX)
    run = sundog.mdrun(tpr, *words, ranks=ranks)
    return [(where / "out.log").read_text() for where in (run.folder, folder)]


@pytest.mark.parametrize(
    ("case", "ranks"), [*((case, 1) for case in CASES), ("groups and a field", 2)]
)
def test_the_parameters_are_those_that_gromacs_logs(sundog, inputs, case, ranks):
    tpr = inputs.edited(**CASES[case])
    assert_same_parameters(*logs_of(sundog, tpr, "-nsteps", 1, ranks=ranks))


def test_the_parameters_of_a_file_from_an_older_release(sundog):
    tpr = ROOT / "tests" / "fixtures" / "small.tpr"
    assert_same_parameters(*logs_of(sundog, tpr, "-nsteps", 1))


def test_what_the_options_change_follows_the_parameters(sundog, inputs):
    tpr = inputs.mixture(**STOCHASTIC)
    run = sundog.mdrun(tpr, "-nsteps", 4, "-nstlist", 25)
    log = (run.folder / "out.log").read_text()
    assert re.search(r"^   nsteps += 30$", log, re.M) and re.search(
        r"^   nstlist += 10$", log, re.M
    )
    assert "\nOverriding nsteps with value passed on the command line: 4 steps, 0.008 ps\n" in log
    before, after = re.search(
        r"Changing nstlist from 10 to 25, rlist from (.*) to (.*)", log
    ).groups()
    assert re.search(r"   rlist += (.*)", log)[1] == before
    assert float(after) == pytest.approx(run.summary["rlist"], rel=1e-5)  # it has six digits


def test_nothing_is_said_to_change_if_nothing_does(sundog, inputs):
    run = sundog.mdrun(inputs.mixture(verlet_buffer_tolerance=-1, rlist=0.9))
    assert not re.search("Overriding|Changing", (run.folder / "out.log").read_text())


def test_a_finer_grid_is_recorded(sundog, inputs, needs_gpu):
    tpr = inputs.mixture(fourier_nx=34, fourier_ny=24, fourier_nz=26, nsteps=1000)
    run = sundog.mdrun(tpr)
    used = " x ".join(map(str, run.summary["pme_grid"]))
    log = (run.folder / "out.log").read_text()
    assert f"Changing the PME grid from 34 x 24 x 26 to {used}\n" in log
    assert re.search(r"fourier-nx += 34\n", log)


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_log_says_where_it_ran(sundog, inputs, ranks):
    run = sundog.mdrun(inputs.mixture(), "-nsteps", 0, ranks=ranks)
    log = (run.folder / "out.log").read_text()
    facts = dict(re.findall(r"^ *(\w[\w ]*): +(.*)", log, re.M))
    assert facts["Working dir"] == str(run.folder.resolve())
    assert os.path.samefile(facts["Executable"], sundog.program)
    assert facts["Host"] == socket.gethostname()
    assert re.search(r"^Command line:\n  sundog mdrun .* -nsteps 0$", log, re.M)
    line = r"^Running on 1 node with total (\d+) cores, (\d+) processing units$"
    cores, cpus = map(int, re.search(line, log, re.M).groups())
    assert 1 <= cores <= cpus == len(os.sched_getaffinity(0))
    with open("/proc/cpuinfo") as cpuinfo:
        model = re.search(r"^model name\s*: (.*)", cpuinfo.read(), re.M)
    assert not model or facts["Brand"].strip() == model[1].strip()
    assert facts.get("In use") == (run.summary["device"] if sundog.device == "gpu" else None)
    assert not re.search(r"^GROMACS", log, re.M)


def averages(log):
    """The layout from the first mean to the last, and the table of energy groups."""
    text = log[log.index("Statistics over") :]
    text = text[: list(re.finditer(r"\de[+-]\d\d\n\n", text))[-1].end()]
    table = re.search(r"Epot.*?\n\n", text, re.S)[0]
    number = r"[ -]\d\.\d{5}e[+-]\d\d"
    return re.sub(number, "#", text), [float(value) for value in re.findall(number, table)]


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_averages_have_the_table_of_energy_groups(sundog, inputs, ranks):
    groups = {"tc_grps": "PRB AMM SOL ION NIL", "ref_t": "300 " * 5, "tau_t": "1 " * 5}
    coupling = {**thermostat("berendsen", **groups), **barostat("berendsen")}
    tpr = inputs.edited(**coupling, energygrps="PRB SOL", nsteps=10)
    (layout, got), (want_layout, want) = map(averages, logs_of(sundog, tpr, ranks=ranks))
    assert layout == want_layout and len(want) == 6 * 4
    # As for the energies of any short run: see agreement.py.
    assert got == pytest.approx(want, abs=2e-4 * max(map(abs, want)))
