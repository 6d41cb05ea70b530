"""Runs with PLUMED, against values worked out from the trajectory and finite differences.

tests/run.sh sets PLUMED_KERNEL to the library that `make test` has fetched.
"""

import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from agreement import assert_forces_agree, assert_runs_are_identical
from conftest import contents, wait_for
from files import checkpoint_step, nearest_image, read_edr, read_trr, series
from fluids import BEADS, ONE_ATOM
from library import Simulation, follow
from systems import PROBE_ATOMS, SHAPES, STOCHASTIC, barostat, thermostat
from test_cuda import with_one_search
from test_derivatives import (
    CLOUD,
    FIELD,
    MESH,
    MOVE,
    STRAIN,
    STRAINS,
    System,
    assert_agree,
    assert_seen,
    cloud,
    molecule,
    moved,
    strained,
    topology,
    write_trr,
)

KERNEL = os.environ.get("PLUMED_KERNEL")
needs_plumed = pytest.mark.skipif(not KERNEL, reason="needs PLUMED_KERNEL, which make test sets")

BOLTZMANN = 0.0083144626
EVERY_STEP = {"nstxout": 1, "nstfout": 1, "nstenergy": 1, "nstcalcenergy": 1}
# Two oxygens of water, counted from 0.
PAIR = (PROBE_ATOMS + 30, PROBE_ATOMS + 30 + 3 * 260)
DISTANCE = f"d: DISTANCE ATOMS={PAIR[0] + 1},{PAIR[1] + 1}\n"
SPRING, REST = 400, 0.3
RESTRAINT = f"{DISTANCE}RESTRAINT ARG=d AT={REST} KAPPA={SPRING}\n"
HEIGHT, WIDTH, PACE = 2, 0.02, 5
METADYNAMICS = f"""{DISTANCE}m: METAD ARG=d PACE={PACE} HEIGHT={HEIGHT} SIGMA={WIDTH}
PRINT ARG=d,m.bias FILE=COLVAR FMT=%.8f
"""


def folder_with(sundog, text):
    folder = sundog.new_folder()
    (folder / "out.dat").write_text(text)
    return folder


def run_with(sundog, tpr, text, *words, **how):
    return sundog.mdrun(tpr, "-plumed", *words, folder=folder_with(sundog, text), **how)


def table(path):
    return np.loadtxt(path, ndmin=2)


def rows_as_text(path):
    return [line for line in path.read_text().splitlines() if line[0] != "#"]


def links_in(frames, pair=PAIR):
    """Far apart in a skewed box, the nearest image may be a neighbour of the first guess."""
    shifts, links = np.array(list(np.ndindex(3, 3, 3))) - 1, []
    for f in frames:
        images = nearest_image(f.x[[pair[1]]] - f.x[[pair[0]]], f.box) + shifts @ f.box
        links.append(images[np.linalg.norm(images, axis=1).argmin()])
    return np.array(links)


def distances_in(folder, pair=PAIR):
    return np.linalg.norm(links_in(read_trr(folder / "out.trr"), pair), axis=1)


def assert_each_step_is_taken_once(folder, last, tolerance=2e-6):
    """For METADYNAMICS, with a frame at every step. The tolerance is the rounding of positions."""
    rows, hills, distances = table(folder / "COLVAR"), table(folder / "HILLS"), distances_in(folder)
    assert rows[:, 0] == pytest.approx(0.002 * np.arange(last + 1))
    assert rows[:, 1] == pytest.approx(distances, abs=tolerance)
    assert hills[:, :2] == pytest.approx(rows[PACE::PACE, :2], abs=1e-7)
    # PLUMED lowers a hill so that it ends at zero, by 0.2% of its height.
    is_there = hills[:, 0] < rows[:, [0]] - 1e-6
    heights = HEIGHT * np.exp(-(((rows[:, [1]] - hills[:, 1]) / WIDTH) ** 2) / 2) * is_there
    assert rows[:, 2] == pytest.approx(heights.sum(axis=1), abs=0.002 * HEIGHT * len(hills))
    assert rows[:, 2].max() > HEIGHT


@pytest.mark.parametrize(
    ("kernel", "text"),
    [("", "is not set"), ("/nowhere/kernel.so", "cannot load"), ("libm.so.6", "not the kernel")],
)
def test_a_missing_library_is_told_before_any_file_is_written(sundog, inputs, kernel, text):
    env = {"PLUMED_KERNEL": kernel}
    run = run_with(sundog, inputs.mixture(), RESTRAINT, env=env, status=2, ranks=1 + (not kernel))
    assert text in run.message and "set PLUMED_KERNEL to" in run.message
    assert set(contents(run.folder)) == {"out.dat"}


def test_a_minimisation_is_refused(sundog, inputs):
    run = run_with(sundog, inputs.mixture(integrator="steep"), RESTRAINT, status=3)
    assert "-plumed in an energy minimisation" in run.message
    assert set(contents(run.folder)) == {"out.dat"}


@needs_plumed
def test_the_input_has_the_name_that_gromacs_gives_it(sundog, inputs):
    words = ["mdrun", "-s", inputs.mixture(), "-nb", sundog.device, "-plumed"]
    for given, name in [([], "plumed.dat"), (["p"], "p.dat"), (["-deffnm", "md"], "md.dat")]:
        run = sundog.call(*words, *given)
        assert run.status == 2 and f"cannot read {name}" in run.message and not contents(run.folder)
    (run.folder / "plumed.dat").mkdir()
    run = sundog.call(*words, folder=run.folder)
    assert run.status == 2 and "Is a directory" in run.message


@needs_plumed
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("d: DISTANCE ATOMS=1,2 COLOUR=red", 2, ["PLUMED rejects out.dat", "COLOUR=red"]),
        ("d: DISTANCE ATOMS=1,99999", 2, ["PLUMED rejects out.dat", "out of range"]),
        (
            "t: TIME\nMETAD ARG=t PACE=2 HEIGHT=1 SIGMA=0.002 GRID_MIN=0 GRID_MAX=0.025",
            4,
            ["step 13: PLUMED", "outside the grid"],
        ),
        (
            f"{DISTANCE}c: CUSTOM ARG=d FUNC=sqrt(-x) PERIODIC=NO\nBIASVALUE ARG=c",
            4,
            ["step 0", "not finite"],
        ),
    ],
    ids=["keyword", "atom", "grid", "nan"],
)
def test_an_error_of_plumed_is_one_message(sundog, inputs, text, status, words, ranks):
    run = run_with(sundog, inputs.mixture(), text + "\n", "-quiet", ranks=ranks, status=status)
    assert run.stderr.strip() == run.message and ".cpp" not in run.message
    assert all(word in run.message for word in words), run.message
    assert run.message in (run.folder / "out.log").read_text()
    assert not (run.folder / "out.gro").exists()


@needs_plumed
def test_it_is_told_the_masses_the_charges_the_temperature_and_the_time(sundog, inputs):
    """A well-tempered hill shrinks by exp(-V / ((factor - 1) kT)), and is written enlarged."""
    text = f"""DUMPMASSCHARGE FILE=atoms
{DISTANCE}m: METAD ARG=d PACE=5 HEIGHT=3 SIGMA=1 BIASFACTOR=3
PRINT ARG=m.bias STRIDE=5 FILE=COLVAR
"""
    tpr = inputs.mixture(**thermostat("v-rescale", ref_t="350 350"), dt=0.001)
    folder = run_with(sundog, tpr, text, ranks=2).folder
    water = table(folder / "atoms")[PAIR[1] :][:3, 1:]
    assert water == pytest.approx(np.array([[15.999, -0.834], *[[1.008, 0.417]] * 2]), abs=1e-5)
    bias, hills = table(folder / "COLVAR")[1:, 1], table(folder / "HILLS")
    assert hills[:, 0] == pytest.approx(0.005 * np.arange(1, 7))
    assert hills[:, 3] == pytest.approx(1.5 * 3 * np.exp(-bias / (2 * BOLTZMANN * 350)), rel=1e-5)
    assert "Molecular dynamics engine: sundog" in (folder / "PLUMED.OUT").read_text()


@needs_plumed
@pytest.mark.parametrize("ranks", [1, 4])
def test_it_sees_the_present_positions_of_whichever_atoms_it_asks_for(sundog, inputs, ranks):
    """Its actions have different strides, and the neighbour list changes the atoms of one."""
    oxygens = np.arange(PAIR[0], PAIR[0] + 3 * 520, 3)
    switch = "SWITCH={RATIONAL R_0=0.3 NN=6 MM=12 D_MAX=0.45 NOSTRETCH}"
    text = f"""{DISTANCE}e: ENERGY
v: VOLUME
c: COORDINATION GROUPA={PAIR[0] + 1} GROUPB={PAIR[0] + 4}-{oxygens[-1] + 1}:3 {switch} \
NLIST NL_CUTOFF=0.7 NL_STRIDE=6
PRINT ARG=d STRIDE=5 FILE=d FMT=%.8f
PRINT ARG=c STRIDE=2 FILE=c FMT=%.8f
PRINT ARG=e STRIDE=7 FILE=e FMT=%.8f
PRINT ARG=v STRIDE=11 FILE=v FMT=%.8f
"""
    tpr = inputs.mixture("triclinic", **STOCHASTIC, **EVERY_STEP, DispCorr="EnerPres", nsteps=60)
    env = {"SUNDOG_TINY_BUFFERS": "1"}
    folder = run_with(sundog, tpr, text, "-nstlist", 20, ranks=ranks, env=env).folder
    frames = read_trr(folder / "out.trr")
    assert table(folder / "d")[:, 1] == pytest.approx(distances_in(folder)[::5], abs=2e-6)
    spans = [nearest_image(f.x[oxygens[1:]] - f.x[oxygens[0]], f.box) for f in frames[::2]]
    r = np.linalg.norm(spans, axis=2)
    neighbours = np.sum((r < 0.45) / (1 + (r / 0.3) ** 6), axis=1)
    assert table(folder / "c")[:, 1] == pytest.approx(neighbours, abs=1e-4)
    # The energy file has single precision.
    for name, term, stride in [("e", "Potential", 7), ("v", "Volume", 11)]:
        want = series(folder / "out.edr", term)[::stride]
        assert table(folder / name)[:, 1] == pytest.approx(want, rel=2e-7)


@needs_plumed
@pytest.mark.parametrize("ranks", [1, 4])
def test_a_bias_adds_its_forces_but_not_its_energy(sundog, inputs, ranks):
    """They are the difference from a rerun without it. Steps 5, 15 and 25 sum for PLUMED alone."""
    text = f"{RESTRAINT}e: ENERGY\nRESTRAINT ARG=e AT=0 SLOPE=0.01 STRIDE=5\n"
    tpr = inputs.mixture(nstxout=1, nstfout=1, nstcalcenergy=10)
    folder = run_with(sundog, tpr, text, ranks=ranks).folder
    plain = sundog.mdrun(tpr, "-rerun", folder / "out.trr").folder
    frames = read_trr(folder / "out.trr")
    for step, (got, bare) in enumerate(zip(frames, read_trr(plain / "out.trr"), strict=True)):
        link = links_in([got])[0]
        pull = SPRING * (1 - REST / np.linalg.norm(link)) * link
        assert np.linalg.norm(pull) > 100
        want = bare.f * (1 if step % 5 else 1 + 5 * 0.01)
        want[list(PAIR)] += [pull, -pull]
        assert_forces_agree(got.f, want)
        assert got.f[list(PAIR)] == pytest.approx(want[list(PAIR)], abs=0.1)
    got, want = (series(f / "out.edr", "Potential") for f in (folder, plain))
    assert got == pytest.approx(want[::10], abs=0.05)


class Biased:
    """A system of tests/test_derivatives.py, with a bias that is named b."""

    def __init__(self, system, text):
        self.sundog, self.tpr = system.sundog, system.tpr
        self.text = f"{text}\nBIASVALUE ARG=b\nPRINT ARG=b FILE=COLVAR FMT=%.10f\n"

    def run(self, ranks=1):
        """The forces, and the virial's elements by the axis of the force and that of the arm."""
        folder = run_with(self.sundog, self.tpr, self.text, ranks=ranks).folder
        values = read_edr(folder / "out.edr")[1][0].values
        virial = np.array([values[f"Vir-{'XYZ'[by]}{'XYZ'[to]}"] for to, by in STRAINS])
        return read_trr(folder / "out.trr")[0].f, virial

    def differences(self, states):
        """Of the potential energy with the bias, between each two states."""
        folder = folder_with(self.sundog, self.text)
        write_trr(folder / "in.trr", states)
        self.sundog.mdrun(self.tpr, "-plumed", "-rerun", "in.trr", folder=folder)
        total = series(folder / "out.edr", "Potential") + table(folder / "COLVAR")[:, 1]
        return total[::2] - total[1::2]


GEOMETRY = """t: TORSION ATOMS=1,4,7,9
c: COM ATOMS=2,3
d: DISTANCE ATOMS=c,11 COMPONENTS
v: VOLUME
b: CUSTOM ARG=t,d.x,d.z,v VAR=t,x,z,v FUNC=40*sin(t)+300*x^2+200*z+10*v PERIODIC=NO"""
ENERGY = """e: ENERGY
d: DISTANCE ATOMS=1,2
b: CUSTOM ARG=e,d FUNC=x*(y-1.2)+100*y PERIODIC=NO"""


@needs_plumed
@pytest.mark.parametrize("text", [GEOMETRY, ENERGY], ids=["geometry", "energy"])
def test_forces_and_virial_are_the_slopes_of_the_energy_with_the_bias(sundog, inputs, text):
    """The cloud lies around a corner of the box. It has a net charge and a dispersion correction,
    whose energies follow from the volume."""
    settings = {**MESH, "DispCorr": "AllEnerPres", "vdw_modifier": "potential-shift"}
    system = cloud(sundog, inputs, "BIG", (1, -0.3), **settings)
    biased, plain = Biased(system, text), system.run()
    directions = np.eye(CLOUD.size).reshape(CLOUD.size, -1, 3)
    forces = -biased.differences(moved(CLOUD, directions)).reshape(-1, 3) / (2 * MOVE)
    virial = biased.differences(strained(CLOUD)) / (4 * STRAIN)
    for ranks in (1, 4):
        got = biased.run(ranks)
        assert_agree(got[0], forces)
        assert_agree(got[1], virial)
    assert_seen(forces - plain.f, forces)
    assert_seen((virial - plain.virial)[3:], virial)


@needs_plumed
@pytest.mark.parametrize("rigid", [False, True], ids=["flexible", "rigid"])
def test_the_force_on_a_virtual_site_is_spread(sundog, inputs, rigid):
    """The site of a rigid water takes another path. The atoms have no forces of their own."""
    terms = "[ settles ]\n1 1 0.09572 0.15139\n" if rigid else ""
    terms += "[ virtual_sites3 ]\n4 1 2 3 1 0.1 0.2\n"
    water = molecule("SOL", [("OW", 0), ("HW", 0), ("HW", 0), ("V", 0)], terms)
    shape = np.array([*SHAPES["SOL"].values(), (0, 0, 0)])
    x = np.vstack([shape, shape + [-0.3, 0.4, 0.2]])
    system = System(sundog, inputs, topology(water, SOL=2), x, **FIELD)
    text = "d: DISTANCE ATOMS=4,8 COMPONENTS\nb: COMBINE ARG=d.y COEFFICIENTS=100 PERIODIC=NO"
    forces, _ = Biased(system, text).run(ranks=2)
    want = np.outer([0.7, 0.1, 0.2, 0, -0.7, -0.1, -0.2, 0], [0, 100, 0])
    assert forces == pytest.approx(want, abs=1e-3)


@needs_plumed
def test_a_shearing_barostat_goes_down_the_slope_of_the_bias(sundog, inputs):
    """V = F x for two atoms that lie apart along y. The box shears by moving atoms along x in
    proportion to y, so Berendsen's rule gives it the strain
    -2 (compressibility / 3) (dt / tau) F y / volume. The 2 is for both off-diagonal elements."""
    top = topology(molecule("GAS", [("OW", 0)]), GAS=2)
    shearing = {"pcoupltype": "anisotropic", "ref_p": "0 0 0 0 0 0", "nstpcouple": 1, "tau_p": 1}
    settings = barostat("berendsen", **shearing, compressibility="0 0 0 1e-3 1e-3 1e-3")
    atoms = [("A", (1, 1, 1)), ("A", (1, 2, 1))]
    tpr = inputs.custom(top, atoms, 3, **FIELD, **settings, nsteps=1, nstxout=1)
    text = "d: DISTANCE ATOMS=1,2 COMPONENTS\nRESTRAINT ARG=d.x AT=0 SLOPE=500\n"
    box = read_trr(run_with(sundog, tpr, text).folder / "out.trr")[1].box
    strain = -2 * 1e-3 / 3 * 0.002 * 500 / 27 * 16.6054
    assert box[1, 0] == pytest.approx(3 * strain, rel=1e-3)


@needs_plumed
@pytest.mark.parametrize("feature", ["an electric field", "free energy"])
def test_the_energy_is_told_but_not_biased_where_that_would_be_wrong(sundog, inputs, feature):
    alchemy = {"free_energy": "yes", "init_lambda": 0.4, "couple_moltype": "AMM", "sc_alpha": 0.5}
    alchemy |= {"couple_lambda1": "none", "couple_intramol": "yes", "DispCorr": "EnerPres"}
    settings = alchemy if feature == "free energy" else {"electric_field_x": "0.3 0 0 0"}
    tpr = inputs.mixture(**settings, **EVERY_STEP, nsteps=2)
    folder = run_with(sundog, tpr, "e: ENERGY\nPRINT ARG=e FILE=COLVAR\n", ranks=2).folder
    want = series(folder / "out.edr", "Potential")
    assert table(folder / "COLVAR")[:, 1] == pytest.approx(want, rel=2e-7)
    run = run_with(sundog, tpr, "e: ENERGY\nRESTRAINT ARG=e AT=0 SLOPE=0.1\n", status=3)
    assert f"ENERGY together with {feature}" in run.message


@needs_plumed
@pytest.mark.parametrize("ranks", [1, 3])
def test_a_request_to_stop_ends_the_run_with_a_checkpoint(sundog, inputs, ranks):
    stop = "t: TIME\nCOMMITTOR ARG=t STRIDE=1 BASIN_LL1=0.025 BASIN_UL1=0.027\n"
    tpr = inputs.mixture(nstxout=1)
    run = run_with(sundog, tpr, METADYNAMICS + stop, "-cpt", -1, ranks=ranks)
    assert "Stopped by PLUMED at step 14" in run.stderr and run.summary["stopped_by"] == "plumed"
    assert checkpoint_step(run.folder / "out.cpt") == 14 and (run.folder / "out.gro").exists()
    assert read_edr(run.folder / "out.edr")[1][-1].step == 14
    (run.folder / "out.dat").write_text(f"{RESTRAINT}PRINT ARG=d FILE=rest\n")
    sundog.resume(tpr, run.folder, "-plumed")
    assert table(run.folder / "rest")[:, 1] == pytest.approx(
        distances_in(run.folder)[15:], abs=2e-6
    )


@needs_plumed
def test_a_run_resumes_to_the_bit_from_a_search(sundog, inputs):
    """The last part goes back to an older checkpoint, as after a kill."""
    tpr = inputs.mixture(**STOCHASTIC, nstxout=6, nstxout_compressed=7, nsteps=90)
    words = ["-plumed", "-reprod", "-nstlist", 20]
    whole = run_with(sundog, tpr, METADYNAMICS, *words[1:]).folder
    folder = folder_with(sundog, METADYNAMICS)
    for steps in (20, 20, 33):
        sundog.resume(tpr, folder, *words, "-nsteps", steps)
    sundog.mdrun(tpr, *words, "-cpi", "out_prev.cpt", folder=folder)
    assert_runs_are_identical(folder, whole)
    for name in ("COLVAR", "HILLS"):
        assert rows_as_text(folder / name) == rows_as_text(whole / name)


@needs_plumed
def test_a_run_resumes_on_other_domains_and_in_another_folder(sundog, inputs):
    """The second part ends with a hill."""
    tpr = inputs.mixture(nstxout=1, nsteps=60)
    folder = run_with(sundog, tpr, METADYNAMICS, "-nsteps", 13, ranks=2).folder
    sundog.resume(tpr, folder, "-plumed", "-nsteps", 22, ranks=3)
    sundog.resume(tpr, folder, "-plumed", "-nsteps", 9)
    folder = shutil.copytree(folder, folder.with_name("moved"))
    sundog.mdrun(tpr, "-plumed", "-cpi", "out_prev.cpt", folder=folder)
    # The step that is done twice already has its hill the second time, but no row shows that.
    assert_each_step_is_taken_once(folder, 60)
    assert (folder / "PLUMED.OUT").read_text().count("PLUMED is starting") == 4


@needs_plumed
def test_a_checkpoint_has_its_rows_before_its_step_is_taken(sundog, inputs):
    """A kill just after a checkpoint leaves the same. This one is at the step of a hill."""
    tpr = inputs.mixture(nstxout=1)
    a = Simulation(sundog, "a", tpr, "-plumed")
    (a.folder / "out.dat").write_text(METADYNAMICS)
    script = [a.create(), a.do("enqueue", 10), a.do("checkpoint"), a.do("destroy")]
    follow(sundog, script, env=library_environment())
    lines = [line.split() for line in (a.folder / "out.cpt.plumed").read_text().splitlines()]
    sizes = {line[3]: int(line[1]) for line in lines[:-1]}
    assert sizes == {name: (a.folder / name).stat().st_size for name in ("COLVAR", "HILLS")}
    sundog.resume(tpr, a.folder, "-plumed")
    assert table(a.folder / "COLVAR")[:, 0] == pytest.approx(0.002 * np.arange(31))


@needs_plumed
def test_a_run_does_not_cut_off_the_hills_of_the_next(sundog, inputs):
    """A job script of two stages is submitted again."""
    tpr = inputs.mixture()
    folder = run_with(sundog, tpr, METADYNAMICS, "-nsteps", 12).folder
    words = ["-s", tpr, "-nb", sundog.device, "-plumed", "out.dat", "-cpi", "out.cpt", "-noappend"]
    assert sundog.call("mdrun", *words, "-deffnm", "next", folder=folder).status == 0
    hills = table(folder / "HILLS")
    run = sundog.resume(tpr, folder, "-plumed", "-nsteps", 0)
    assert len(hills) == 6 and np.array_equal(table(folder / "HILLS"), hills)
    assert "the run of next.cpt.plumed has gone on in it" in run.stderr


@needs_plumed
def test_a_run_does_not_resume_under_another_bias(sundog, inputs):
    tpr = inputs.mixture(nstxout=1)
    folder = run_with(sundog, tpr, METADYNAMICS, "-nsteps", 20).folder
    assert "'-plumed'" in sundog.resume(tpr, folder, status=2).message
    (folder / "HILLS").write_text("".join((folder / "HILLS").read_text().splitlines(True)[:-1]))
    assert "HILLS has been changed" in sundog.resume(tpr, folder, "-plumed", status=2).message
    sundog.resume(tpr, folder, "-plumed", "-noappend")


@needs_plumed
def test_hills_that_a_later_grid_has_are_kept(sundog, inputs):
    tpr = inputs.mixture()
    grid = "METAD GRID_MIN=0 GRID_MAX=3 GRID_WFILE=GRID GRID_WSTRIDE=5"
    folder = run_with(sundog, tpr, METADYNAMICS.replace("METAD", grid), "-nsteps", 12).folder
    (folder / "out.dat").write_text(METADYNAMICS.replace("METAD", f"{grid} GRID_RFILE=GRID"))
    sundog.resume(tpr, folder, "-plumed")
    with (folder / "HILLS").open("a") as hills:
        hills.write("0.07 0.3")
    run = sundog.mdrun(tpr, "-plumed", "-cpi", "out_prev.cpt", "-nsteps", 0, folder=folder)
    assert len(table(folder / "HILLS")) == 6 and "HILLS keeps its rows" in run.stderr


@needs_plumed
def test_a_table_that_cannot_be_written_ends_the_run(sundog, inputs):
    wide = f"{DISTANCE}PRINT ARG=d FILE=COLVAR FMT=%900.8f\n"
    tpr = inputs.mixture(nstxout=0, nstvout=0, nstfout=0, nsteps=300)
    run = run_with(sundog, tpr, wide, launcher=["prlimit", "--fsize=200000"], status=4)
    assert "COLVAR: its last row is incomplete" in run.message


@needs_plumed
@pytest.mark.host
def test_an_elastic_run_takes_each_step_once_and_ends_when_plumed_asks(sundog, inputs):
    stop = "t: TIME\nCOMMITTOR ARG=t STRIDE=1 BASIN_LL1=0.093 BASIN_UL1=0.095\n"
    folder = folder_with(sundog, METADYNAMICS + stop)
    words = ["-s", inputs.mixture(nstxout=1, nsteps=100), "-deffnm", "out", "-plumed", "-nb", "cpu"]
    run = sundog.call("elastic", "-plan", "1,2,1", "-every", 20, "--", *words, folder=folder)
    assert run.status == 0 and "Stopped by PLUMED at step 48" in run.stderr, run.stderr
    assert (folder / "PLUMED.OUT").read_text().count("PLUMED is starting") == 3
    assert_each_step_is_taken_once(folder, 48)


@needs_plumed
@pytest.mark.kills
def test_what_a_killed_run_wrote_after_its_checkpoint_is_dropped(sundog, inputs):
    tpr = inputs.mixture(nstxout=1, nstvout=0, nstfout=0, nsteps=60)
    folder = run_with(sundog, tpr, METADYNAMICS, "-nsteps", 20).folder
    (folder / "out.dat").write_text(
        f"{METADYNAMICS}{DISTANCE.replace('d:', 'e:')}PRINT ARG=e FILE=new\n"
    )
    with sundog.started(tpr, folder, "-plumed", "-cpi") as process:
        wait_for(folder / "new", process)  # once a buffer is full, so in the middle of a row
        process.send_signal(signal.SIGKILL)
        process.wait()
    assert len(rows_as_text(folder / "COLVAR")) > 61
    (folder / "out.dat").write_text(METADYNAMICS)
    sundog.resume(tpr, folder, "-plumed")
    assert_each_step_is_taken_once(folder, 60)


@needs_plumed
def test_only_tables_that_are_the_runs_own_are_cut_back(sundog, inputs):
    """With -noappend the rows that are cut off are kept. Walkers read each other's hills."""
    text = f"""{METADYNAMICS}PRINT ARG=d FILE=replaced
PRINT ARG=d FILE=packed.gz
METAD ARG=d PACE=9 HEIGHT=1 SIGMA=0.1 FILE=H GRID_MIN=0 GRID_MAX=3 GRID_WFILE=grid GRID_WSTRIDE=999
"""
    walkers = METADYNAMICS.replace("METAD", "METAD WALKERS_N=2 WALKERS_ID=0 WALKERS_RSTRIDE=5")
    tpr, words = inputs.mixture(), ["-cpt", 0, "-cpnum", "-nstlist", 10]
    again = ["-plumed", "-cpi", "out_step10.cpt", "-noappend", "-nsteps", 0]
    folder = run_with(sundog, tpr, text, *words).folder
    assert (folder / "grid").stat().st_size > 0  # a checkpoint has had it written
    (folder / "replaced").write_text("#! FIELDS time d\n" + "0 0\n" * 999)
    before = contents(folder)
    sundog.mdrun(tpr, *again, folder=folder)
    after = contents(folder)
    assert after["COLVAR"] + after["COLVAR.after10"] == before["COLVAR"]
    assert len(table(folder / "COLVAR")) == 11 and len(table(folder / "HILLS")) == 2
    assert all(after[name].startswith(before[name]) for name in ("replaced", "packed.gz"))
    folder = run_with(sundog, tpr, walkers, *words).folder
    (folder / "HILLS.1").touch()
    sundog.mdrun(tpr, *again, folder=folder)
    assert len(table(folder / "HILLS.0")) == 6


@needs_plumed
@pytest.mark.parametrize("ranks", [1, 2])
def test_steps_that_are_repeated_are_not_taken_again(sundog, inputs, ranks):
    """The bias speeds up two atoms of a thin gas until they outrun the lists. They meet nothing, so
    the repeated steps go as before, under the hills that there were then. The force is taken from
    the virial, because a frame in every step would have each passed on before it is repeated."""
    energies = {"nstenergy": 1, "nstcalcenergy": 1, "tcoupl": "no"}
    tpr = BEADS.input(inputs, 4, 0.001, 1, dt=0.002, nsteps=200, nstxout=200, **energies)
    text = """d: DISTANCE ATOMS=1,2
RESTRAINT ARG=d AT=0 SLOPE=-3000
m: METAD ARG=d PACE=5 HEIGHT=20 SIGMA=0.1
PRINT ARG=d FILE=COLVAR FMT=%.8f
"""
    run = run_with(sundog, tpr, text, "-nstlist", 100, ranks=ranks)
    assert run.summary["repeated_steps"] >= 50 and "WARNING" not in run.stderr
    rows, hills = table(run.folder / "COLVAR"), table(run.folder / "HILLS")
    assert rows[:, 0] == pytest.approx(0.002 * np.arange(201))
    assert rows[::200, 1] == pytest.approx(distances_in(run.folder, (0, 1)), abs=1e-5)
    assert hills[:, :2] == pytest.approx(rows[5::5, :2], abs=1e-7)
    apart = (rows[:, [1]] - hills[:, 1]) / 0.1
    is_felt = (hills[:, 0] < rows[:, [0]] - 1e-6) & (apart**2 < 12.5)  # PLUMED's range of a hill
    push = np.sum(20 / 0.1 * apart * np.exp(-(apart**2) / 2) * is_felt, axis=1)
    trace = sum(series(run.folder / "out.edr", f"Vir-{2 * axis}") for axis in "XYZ")
    assert -2 * trace / rows[:, 1] - 3000 == pytest.approx(push, rel=0.005, abs=0.05)
    assert push.max() > 100


def fling(sundog, inputs, ranks, epsilon, cutoff):
    """A spring flings two atoms of a thin lattice at each other, across the face of the box, before
    the first list has their pair. They outrun that list near step 170, so the frame of step 150 is
    from the second attempt. A bystander gets their distance as its force.

    Returns the run, PLUMED's distances, and those of the frames."""
    top = ONE_ATOM.format(count=64, **vars(BEADS) | {"epsilon": epsilon})
    atoms = [("A", tuple(0.9 + 1.8 * np.array(at))) for at in np.ndindex(4, 4, 4)]
    lists = {"nstlist": 300, "rcoulomb": cutoff, "rvdw": cutoff, "rlist": 1.7}
    frames = {"nstxout": 150, "nstvout": 0, "nstfout": 150, "nsteps": 300}
    tpr = inputs.custom(top, atoms, 7.2, **FIELD, **lists, **frames)
    text = """d: DISTANCE ATOMS=1,49
p: POSITION ATOM=22
b: CUSTOM ARG=d,p.y FUNC=250*x^2+x*y PERIODIC=NO
BIASVALUE ARG=b
PRINT ARG=d FILE=COLVAR
"""
    run = run_with(sundog, tpr, text, ranks=ranks)
    rows, distances = table(run.folder / "COLVAR"), distances_in(run.folder, (0, 48))
    assert 150 < run.summary["repeated_steps"] < 200
    assert rows[:, 0] == pytest.approx(0.002 * np.arange(301)) and 0.3 < rows[:, 1].min() < 0.5
    felt = [-frame.f[21, 1] for frame in read_trr(run.folder / "out.trr")]
    assert felt == pytest.approx(distances, abs=1e-5)
    return run, rows[::150, 1], distances


@needs_plumed
@pytest.mark.parametrize("ranks", [1, 2])
def test_it_never_sees_atoms_pass_through_each_other(sundog, inputs, ranks):
    """The atoms feel nothing before their cores touch."""
    run, seen, distances = fling(sundog, inputs, ranks, epsilon=4, cutoff=0.52)
    assert seen == pytest.approx(distances, abs=1e-5) and "WARNING" not in run.stderr


@needs_plumed
def test_repeated_steps_that_go_otherwise_get_true_forces_and_a_warning(sundog, inputs):
    """The atoms attract each other from afar, which the first list has missed."""
    run, seen, distances = fling(sundog, inputs, 2, epsilon=300, cutoff=1.7)
    warning = "went otherwise than PLUMED had seen"
    assert run.stderr.count(warning) == (run.folder / "out.log").read_text().count(warning) == 1
    assert seen[1] - distances[1] > 2e-3 and seen[2] == pytest.approx(distances[2], abs=1e-5)


@needs_plumed
def test_it_sees_no_step_after_a_blow_up(sundog, inputs):
    text = f"{DISTANCE}t: TIME\nPRINT ARG=d FILE=COLVAR\n"
    text += "b: CUSTOM ARG=d,t FUNC=1e9*x*step(y-0.013) PERIODIC=NO\nBIASVALUE ARG=b\n"
    run = run_with(sundog, inputs.mixture(), text, ranks=2, status=4)
    assert "step 7: the system has blown up" in run.message and "otherwise" not in run.stderr
    assert table(run.folder / "COLVAR")[:, 0] == pytest.approx(0.002 * np.arange(8))


def library_environment():
    """Only the program can start itself again with PLUMED's C++ runtime."""
    runtime = Path(KERNEL).with_name("libstdc++.so.6")
    return {"LD_PRELOAD": str(runtime)} if runtime.exists() else {}


@needs_plumed
def test_simulations_of_the_library_keep_to_their_folders(sundog, inputs):
    """They run on two threads. One is evaluated on its way, and saved, and both leave no trace."""
    tpr = inputs.mixture(nstxout=1, nstfout=1)
    a, b = (Simulation(sundog, name, tpr, "-plumed") for name in "ab")
    for one in (a, b):
        (one.folder / "out.dat").write_text(METADYNAMICS)
    looks = [a.do("enqueue", 15), a.at("evaluate", "f"), a.do("checkpoint"), a.do("enqueue", 3)]
    script = [a.create(), *looks, a.at("evaluate", "g"), a.do("run"), a.do("destroy")]
    follow(sundog, script, b.whole(), env=library_environment())
    for one in (a, b):
        assert_each_step_is_taken_once(one.folder, 30)
    frames = read_trr(a.folder / "out.trr")
    for name, step in [("f", 15), ("g", 18)]:
        assert a.forces(name) == pytest.approx(frames[step].f, abs=0.05)
    sundog.mdrun(tpr, "-plumed", "-cpi", "out_prev.cpt", folder=a.folder)
    assert_each_step_is_taken_once(a.folder, 30)


@needs_plumed
def test_each_folder_of_multidir_has_its_own_plumed(sundog, inputs):
    folder = sundog.new_folder()
    for name in "ab":
        (folder / name).mkdir()
        shutil.copy(inputs.mixture(nstxout=1), folder / name / "out.tpr")
    words = ["mdrun", "-multidir", "a", "b", "-deffnm", "out", "-plumed", "../plumed.dat"]
    words += ["-nb", sundog.device, "-ntomp", 1, "-pin", "off"]
    (folder / "plumed.dat").write_text(METADYNAMICS)
    for more in (["-nsteps", 12], ["-cpi"]):
        run = sundog.call(*words, *more, folder=folder)
        assert run.status == 0, run.stderr
    assert {path.name for path in folder.iterdir()} == {"a", "b", "plumed.dat"}
    for name in "ab":
        assert_each_step_is_taken_once(folder / name, 30)
    (folder / "plumed.dat").write_text(METADYNAMICS.replace("METAD", "METAD WALKERS_MPI"))
    run = sundog.call(*words, folder=folder)
    # A PLUMED that was built without MPI rejects it first.
    assert run.status in (2, 3) and "WALKERS_MPI" in run.message
    for name, line in {
        "ENSEMBLE": "ENSEMBLE ARG=r",
        "@replicas": "RESTRAINT ARG=r KAPPA=1 AT=@replicas:1",
    }.items():
        (folder / "plumed.dat").write_text("INCLUDE FILE=../more.dat\n")
        (folder / "more.dat").write_text(f"r: DISTANCE ATOMS=1,2\n{line}\n")
        run = sundog.call(*words, folder=folder)
        assert run.status == 3 and f"PLUMED's {name}" in run.message


@needs_plumed
@pytest.mark.unsanitized
def test_metadynamics_finds_an_analytic_potential_of_mean_force(sundog, inputs):
    """For a harmonic bond, F(r) = k (r - b)^2 / 2 - 2 kT ln r."""
    bond = molecule("DIM", [("OW", 0)] * 2, "[ bonds ]\n1 2 1 0.3 1000\n")
    bath = {"integrator": "sd", "tc_grps": "System", "ref_t": 300, "tau_t": 0.2, "dt": 0.01}
    quiet = dict.fromkeys(["nstxout", "nstvout", "nstfout", "nstenergy"], 0)
    atoms = [("A", (1, 1, 1)), ("A", (1.3, 1, 1))]
    settings = {**FIELD, **bath, **quiet, "comm_mode": "none", "nstcalcenergy": 1000}
    tpr = inputs.custom(topology(bond, DIM=1), atoms, 4, **settings, nsteps=150000, nstlist=20)
    text = """d: DISTANCE ATOMS=1,2
METAD ARG=d PACE=10 HEIGHT=0.3 SIGMA=0.02 BIASFACTOR=8 GRID_MIN=-0.1 GRID_MAX=1.2 GRID_BIN=500
"""
    hills = table(run_with(sundog, tpr, text).folder / "HILLS")
    r = np.linspace(0.15, 0.5, 36)
    # The mean of the estimates over the last three quarters of the run.
    weights = hills[:, 3] * np.minimum(np.linspace(4 / 3, 0, len(hills)), 1)
    found = -np.exp(-(((r[:, None] - hills[:, 1]) / 0.02) ** 2) / 2) @ weights
    entropy = -2 * BOLTZMANN * 300 * np.log(r)
    error = found - (500 * (r - 0.3) ** 2 + entropy)
    # In kJ/mol. Ten other seeds give 0.17 to 0.46.
    assert np.abs(error - error.mean()).max() < 1 and np.ptp(entropy) > 5


@needs_plumed
@pytest.mark.usefixtures("needs_gpu")
def test_a_step_on_a_gpu_is_two_graphs_and_two_small_kernels(sundog, inputs):
    def count_calls(steps):
        tpr, env = with_one_search(inputs, "plain"), sundog.injecting("cuda_calls")
        run = run_with(sundog, tpr, RESTRAINT, "-nsteps", steps, "-cpt", -1, env=env)
        (report,) = run.folder.glob("cuda_calls.sundog.*")
        return {name: int(n) for name, n in map(str.split, report.read_text().splitlines())}

    few, many = count_calls(200), count_calls(700)
    added = {name: many[name] - few.get(name, 0) for name in many}
    print(f"500 more steps added: {added}")

    def of_kind(word):
        return sum(count for name, count in added.items() if word in name)

    assert [of_kind(word) for word in ("GraphLaunch", "Synchronize", "Memcpy")] == [1000, 500, 0]
    # Timed graphs are captured late, and their launches count once.
    assert 1000 <= of_kind("LaunchKernel") < 1500
