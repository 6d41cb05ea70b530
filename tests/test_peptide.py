"""A peptide in water, from its structure to its analysis, as in the usual tutorials.

GROMACS prepares each stage from what Sundog left of the one before, and may give no warning. The
runs are chaotic, so each bound on an average is at least five standard deviations wide.
"""

import re
from itertools import pairwise

import numpy as np
import pytest
from conftest import Sundog
from files import nearest_image, read_trr, rms
from systems import gmx

pytestmark = pytest.mark.unsanitized

RESIDUES, WATERS, EDGE = 4, 340, 2.6  # so few waters that the barostat has work to do
TEMPERATURE, DT, STRIDE = 300, 0.002, 50
STIFFNESS = 5000  # enough to hold the peptide well within what it would stray in a picosecond
RT = 0.0083145 * TEMPERATURE

FORCES = {"coulombtype": "PME", "rcoulomb": 0.8, "rvdw": 0.8, "DispCorr": "EnerPres"}
DYNAMICS = {
    **FORCES,
    "dt": DT,
    "constraints": "h-bonds",
    "continuation": "yes",
    "ld_seed": 3,
    "tcoupl": "v-rescale",
    "tc_grps": "Protein Non-Protein",
    "ref_t": f"{TEMPERATURE} {TEMPERATURE}",
    "tau_t": "0.05 0.05",
    "nsttcouple": 5,
    "nstcalcenergy": 10,
    "nstenergy": 10,
    **dict.fromkeys(["nstxout", "nstvout", "nstxout_compressed"], STRIDE),
}
BAROSTAT = {
    "pcoupl": "c-rescale",
    "ref_p": 1,
    "tau_p": 0.3,
    "nstpcouple": 5,
    "compressibility": 4.5e-5,
}
RESTRAINED = {"define": "-DPOSRES", "refcoord_scaling": "com"}
FRESH = {"continuation": "no", "gen_vel": "yes", "gen_temp": TEMPERATURE, "gen_seed": 3}
STAGES = {
    "em": {**FORCES, "integrator": "steep", "emtol": 1000, "nsteps": 500, "nstenergy": 1},
    "nvt": {**DYNAMICS, **RESTRAINED, **FRESH, "nsteps": 600},
    "npt": {**DYNAMICS, **RESTRAINED, **BAROSTAT, "nsteps": 800},
    "md": {**DYNAMICS, **BAROSTAT, "nsteps": 1200},
}


def attach(a, b, c, length, angle, torsion):
    """The position of an atom that is bonded to c. Angles are in degrees."""
    along = (c - b) / np.linalg.norm(c - b)
    normal = np.cross(b - a, along)
    normal /= np.linalg.norm(normal)
    angle, torsion = np.radians([angle, torsion])
    across = np.cos(torsion) * np.cross(normal, along) + np.sin(torsion) * normal
    return c + length * (np.sin(angle) * across - np.cos(angle) * along)


def write_helix(path, phi=-57, psi=-47):
    """The heavy atoms of oligo-L-alanine, in ångströms."""
    n, ca, c = np.array([[0, 0, 0], [1.458, 0, 0], [2.005, 1.424, 0]])
    lines = []
    for residue in range(1, RESIDUES + 1):
        cb, o = attach(c, n, ca, 1.53, 110.5, -122), attach(n, ca, c, 1.231, 120.8, psi + 180)
        for name, x in {"N": n, "CA": ca, "CB": cb, "C": c, "O": o}.items():
            position = "".join(f"{value:8.3f}" for value in x)
            lines.append(f"ATOM  {len(lines) + 1:5}  {name:4}ALA A{residue:4}    {position}\n")
        n = attach(n, ca, c, 1.329, 116.2, psi)
        ca = attach(ca, c, n, 1.458, 121.7, 180)
        c = attach(c, n, ca, 1.525, 111, phi)
    path.write_text("".join(lines))


def grompp(folder, name, settings, *words):
    (folder / f"{name}.mdp").write_text("".join(f"{k} = {v}\n" for k, v in settings.items()))
    gmx(folder, "grompp", "-f", f"{name}.mdp", "-o", f"{name}.tpr", *words)


def solvate(folder):
    """Writes start.gro, with the peptide on a corner of the box, where its faces cut it."""
    write_helix(folder / "helix.pdb")
    force_field = ["-ff", "charmm27", "-water", "tip3p", "-posrefc", STIFFNESS]
    gmx(folder, "pdb2gmx", "-f", "helix.pdb", *force_field)
    box = ["-bt", "dodecahedron", "-box", EDGE, "-center", 0, 0, 0]
    gmx(folder, "editconf", "-f", "conf.gro", *box, "-o", "box.gro")
    gmx(folder, "solvate", "-cp", "box.gro", "-cs", "-maxsol", WATERS, "-p", "-o", "wet.gro")
    grompp(folder, "ions", STAGES["em"], "-c", "wet.gro")
    salt = ["-np", 1, "-nn", 1, "-seed", 1]
    gmx(folder, "genion", "-s", "ions.tpr", *salt, "-p", "-o", "start.gro", answer="SOL\n")


@pytest.fixture(scope="module")
def runs(request, tmp_path_factory):
    """The folder with the files of all stages."""
    folder, option = tmp_path_factory.mktemp("peptide"), request.config.getoption
    sundog = Sundog(option("build").resolve(), option("device"), folder)
    solvate(folder)
    for before, name in pairwise(["start", *STAGES]):
        settings, words = STAGES[name], ["-c", f"{before}.gro"]
        if "define" in settings:
            words += ["-r", f"{before}.gro"]
        if settings.get("continuation") == "yes":
            words += ["-t", f"{before}.cpt"]
        grompp(folder, name, settings, *words)
        layout = ["-nb", sundog.device, "-ntmpi", 1, "-ntomp", 2, "-pin", "off"]
        run = sundog.call("mdrun", "-deffnm", name, *layout, folder=folder)
        assert run.status == 0, run.stderr
    return folder


def energies(folder, stage):
    """Every term that `gmx energy` finds, by name."""
    numbers = " ".join(map(str, range(1, 100)))
    gmx(folder, "energy", "-f", f"{stage}.edr", "-o", "terms.xvg", answer=f"{numbers}\n\n")
    names = re.findall(r'@ s\d+ legend "(.*)"', (folder / "terms.xvg").read_text())
    columns = np.loadtxt(folder / "terms.xvg", comments=["#", "@"], ndmin=2).T
    return dict(zip(["Time", *names], columns, strict=True))


def read_gro(path):
    """The names and the positions."""
    lines = path.read_text().splitlines()[2:-1]
    positions = [[line[at : at + 8] for at in (20, 28, 36)] for line in lines]
    return np.array([line[10:15].strip() for line in lines]), np.array(positions, float)


def bonds(folder):
    """The pairs of bonded atoms, counted from 0: the peptide's, and the waters'."""
    section = (folder / "topol.top").read_text().split("[ bonds ]")[1].split("[")[0]
    peptide = np.array(re.findall(r"^ *(\d+) +(\d+)", section, re.MULTILINE), int) - 1
    oxygens = np.flatnonzero(read_gro(folder / "start.gro")[0] == "OW")
    return peptide, np.array([(o, o + k) for o in oxygens for k in (1, 2)])


def lengths(x, pairs):
    return np.linalg.norm(x[pairs[:, 0]] - x[pairs[:, 1]], axis=1)


def test_minimisation_lowers_the_energy_and_the_force(runs):
    potential = energies(runs, "em")["Potential"]
    assert len(potential) > 5 and np.all(np.diff(potential) < 0)
    # GROMACS finds the forces of the first and the last structure.
    grompp(runs, "forces", {**FORCES, "nstfout": 1}, "-c", "start.gro")
    largest = []
    for frames in ("start.gro", "em.trr"):
        gmx(runs, "mdrun", "-nt", 1, "-nb", "cpu", "-deffnm", "forces", "-rerun", frames)
        force = read_trr(runs / "forces.trr")[-1].f[: bonds(runs)[0].max() + 1]
        largest.append(np.linalg.norm(force, axis=1).max())  # not the waters', which are rigid
    # The margin is for the engines' forces, which differ by up to 1e-4.
    assert largest[1] < 1.001 * STAGES["em"]["emtol"] < largest[0]
    assert "converged to Fmax < 1000" in (runs / "em.log").read_text()
    # The two engines agree to 2e-4 on a frame's energy, as in test_protocols.py.
    assert potential[-1] == pytest.approx(energies(runs, "forces")["Potential"][-1], rel=2e-4)


def test_only_the_restrained_stages_have_the_term(runs):
    for stage, settings in STAGES.items():
        terms = energies(runs, stage)
        assert ("Position Rest." in terms) == ("define" in settings)
        assert np.all(terms["CMAP Dih."] != 0) and np.all(terms["U-B"] > 0)


@pytest.mark.parametrize(("before", "stage"), [("em", "nvt"), ("nvt", "npt")])
def test_restrained_atoms_stay_near_their_references(runs, before, stage):
    names, references = read_gro(runs / f"{before}.gro")
    heavy = [n for n in range(bonds(runs)[0].max() + 1) if not names[n].startswith("H")]
    centre = references[heavy].mean(axis=0)  # which scales with the box, and takes them along
    frames = read_trr(runs / f"{stage}.trr")
    distances = []
    for frame in frames:
        moved = centre * (frame.box[0, 0] / frames[0].box[0, 0] - 1)
        distances.append(rms(nearest_image(frame.x[heavy] - references[heavy] - moved, frame.box)))
    # An atom that only its spring holds strays this far, 0.039 nm, and bonds hold it closer.
    # A free peptide strays 0.07 nm.
    assert np.mean(distances) < np.sqrt(3 * RT / STIFFNESS)
    # The term's energy tells the same distance. grompp weights the centre, in a way that depends on
    # its version. That shifts it by under 0.03 nm, of which the box's scaling makes under 7%.
    energy = energies(runs, stage)["Position Rest."][:: STRIDE // DYNAMICS["nstenergy"]]
    assert np.sqrt(2 * energy / STIFFNESS / len(heavy)) == pytest.approx(distances, abs=2e-3)


def test_temperature_and_density_come_to_their_targets(runs):
    nvt, npt, md = (energies(runs, stage) for stage in ("nvt", "npt", "md"))
    # With 2,100 degrees of freedom the temperature has a spread of 9 K, and a mean over 0.6 ps
    # one of 3.5 K.
    for terms in (nvt, npt, md):
        assert terms["Temperature"][-30:].mean() == pytest.approx(TEMPERATURE, abs=20)
    # TIP3P has about 985 kg/m^3, and the solutes add 15. Between seeds, the mean over the last
    # stage has a spread of 1.1%.
    assert "Density" not in nvt and npt["Density"][0] < 900
    assert md["Density"].mean() == pytest.approx(1000, rel=0.06)


def test_each_stage_continues_from_the_one_before(runs):
    # The .gro is rounded to 1e-3 nm, and bonds to hydrogen are constrained only from here on.
    last, first = read_trr(runs / "em.trr")[-1], read_trr(runs / "nvt.trr")[0]
    assert rms(nearest_image(first.x - last.x, last.box)) < 1e-3
    for before, stage in [("nvt", "npt"), ("npt", "md")]:
        last, first = read_trr(runs / f"{before}.trr")[-1], read_trr(runs / f"{stage}.trr")[0]
        assert (last.step, first.step) == (STAGES[before]["nsteps"], 0)
        # The checkpoint is not rounded, but an atom may be moved by a box vector.
        assert np.array_equal(first.box, last.box) and np.array_equal(first.v, last.v)
        assert np.abs(nearest_image(first.x - last.x, last.box)).max() < 1e-6


def test_trjconv_makes_molecules_whole(runs):
    for treatment in ("none", "mol"):
        words = ["-s", "md.tpr", "-f", "md.xtc", "-pbc", treatment, "-o", f"{treatment}.trr"]
        gmx(runs, "trjconv", *words, answer="System\n")
    raw, whole = read_trr(runs / "none.trr"), read_trr(runs / "mol.trr")
    assert len(whole) == STAGES["md"]["nsteps"] // STRIDE + 1
    pairs = np.vstack(bonds(runs))
    assert max(lengths(frame.x, pairs).max() for frame in raw) > 1, "the box should cut the peptide"
    # The longest bonds have 0.154 nm, with a spread of 0.004.
    assert max(lengths(frame.x, pairs).max() for frame in whole) < 0.18
    assert lengths(read_gro(runs / "md.gro")[1], pairs).max() < 0.18


@pytest.mark.host
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_mdanalysis_reads_the_results(runs):
    """It measures in ångströms."""
    import MDAnalysis  # here, because a GPU host need not have it

    universe = MDAnalysis.Universe(str(runs / "md.gro"))
    final = universe.atoms.positions
    assert universe.select_atoms("protein").n_residues == RESIDUES
    assert universe.select_atoms("resname SOL").n_residues == WATERS - 2
    constrained = [
        (universe.select_atoms(f"name {a}"), universe.select_atoms(f"name {b}"), length)
        for a, b, length in [("OW", "HW1", 0.9572), ("HW1", "HW2", 1.5139), ("CA", "HA", 1.08)]
    ]
    universe.load_new(str(runs / "md.xtc"))
    exact = read_trr(runs / "md.trr")
    volumes = energies(runs, "md")["Volume"][:: STRIDE // DYNAMICS["nstenergy"]]
    assert len(universe.trajectory) == STAGES["md"]["nsteps"] // STRIDE + 1
    for frame, want, volume in zip(universe.trajectory, exact, volumes, strict=True):
        # Times and boxes are stored in single precision.
        assert frame.time == pytest.approx(frame.frame * STRIDE * DT, rel=1e-6)
        assert frame.dimensions == pytest.approx([10 * want.box[0, 0]] * 3 + [60, 60, 90], rel=1e-5)
        assert frame.volume == pytest.approx(1000 * volume, rel=1e-5)
        # A coordinate is rounded by up to 0.005, and so a distance by up to 0.0174.
        assert np.abs(frame.positions - 10 * want.x).max() < 0.0051
        for a, b, length in constrained:
            apart = nearest_image(a.positions - b.positions, frame.triclinic_dimensions)
            assert np.linalg.norm(apart, axis=1) == pytest.approx(length, abs=0.018)
    assert np.abs(nearest_image(final - 10 * exact[-1].x, 10 * exact[-1].box)).max() < 0.0051
