"""The final structure in each format, against the one that GROMACS writes for the same input."""

import itertools
import re

import numpy as np
import pytest
from files import Frame, nearest_image, read_trr
from systems import BOXES, GMX, gmx, gmx_mdrun

# Names of every length, elements of one and two letters and of none, and residue numbers that are
# negative, repeated with an insertion code, and too long for a .pdb.
TOPOLOGY = """
[ defaults ]
1 2 no 1 1
[ atomtypes ]
C   6 12 0 A 0 0
H   1  1 0 A 0 0
CA 20 40 0 A 0 0
CL 17 35 0 A 0 0
U  92 238 0 A 0 0
B   0 72 0 A 0 0
[ moleculetype ]
CHAIN 1
[ atoms ]
1 C     -2 ALA    CA     1 0
2 H     -2 ALA    HD21   1 0
3 C     52 G      C      1 0
4 CL    52A DA    CL1    1 0
5 CL    52B POPC  X      1 0
6 U  12345 LONGS  LONGS  1 0
[ moleculetype ]
ION 1
[ atoms ]
1 CA 1 CA CA 1 0
[ moleculetype ]
BEAD 1
[ atoms ]
1 B 7 W W 1 0
[ system ]
Names of all kinds
[ molecules ]
ION 2
CHAIN 2
BEAD {beads}
ION 1
"""
OTHER_ATOMS = 15
STILL = {"nsteps": 0, "coulombtype": "cut-off", "comm_mode": "none"}


def named_input(inputs, box=BOXES["brick"], beads=3):
    """The beads fill the box, and the rest lie in a row, so that each molecule is whole."""
    side = int(np.ceil(beads ** (1 / 3)))
    cells = np.array(list(itertools.islice(itertools.product(range(side), repeat=3), beads)))
    row = [(0.1, 0.2, 0.3 + 0.071 * n) for n in range(OTHER_ATOMS)]
    lattice = map(tuple, (cells + 0.5) / side * np.diag(box))
    atoms = [("A", x) for x in (*row[:-1], *lattice, row[-1])]
    motion = {"gen_vel": "yes", "gen_seed": 1, "continuation": "no"}
    return inputs.custom(TOPOLOGY.format(beads=beads), atoms, box, **STILL, **motion)


def read_by_grompp(sundog, path, top):
    """The frame that a run would start with."""
    folder = sundog.new_folder()
    (folder / "grompp.mdp").write_text("rvdw = 0.8\nrcoulomb = 0.8\ncontinuation = yes\n")
    gmx(folder, "grompp", "-c", path, "-p", top, "-maxwarn", 2)
    gmx(folder, "editconf", "-f", "topol.tpr", "-o", "start.g96")
    blocks = dict(
        re.findall(r"^([A-Z]+)\n(.*?)^END$", (folder / "start.g96").read_text(), re.M | re.S)
    )
    x, v = (
        np.array([[line[at : at + 15] for at in (24, 39, 54)] for line in lines], float)
        for lines in (blocks.get(name, "").splitlines() for name in ("POSITION", "VELOCITY"))
    )
    box = np.zeros(9)
    numbers = re.findall(".{15}", blocks["BOX"])
    box[[0, 4, 8, 1, 2, 3, 5, 6, 7][: len(numbers)]] = np.array(numbers, float)
    return Frame(0, 0, box.reshape(3, 3), x, v, None)


def assert_written_as_by_gromacs(sundog, tpr, name):
    folder = sundog.new_folder()
    gmx_mdrun(folder, "-s", tpr, "-c", name, program=GMX)
    written = sundog.mdrun(tpr, "-c", name).folder
    assert (written / name).read_text().split("\n") == (folder / name).read_text().split("\n")
    assert not (written / "out.gro").exists()


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize("name", ["a.gro", "a.pdb", "a.g96"])
def test_the_text_is_that_of_gromacs(sundog, inputs, name, box):
    assert_written_as_by_gromacs(sundog, named_input(inputs, BOXES[box]), name)


@pytest.mark.host
@pytest.mark.parametrize("name", ["a.brk", "a.ent", "A.PDB", "a.G96", "a.Gro", "a.gro.pdb"])
def test_the_extension_chooses_the_format(sundog, inputs, name):
    assert_written_as_by_gromacs(sundog, named_input(inputs), name)


@pytest.mark.host
@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["a.gro", "a.pdb", "a.g96"])
def test_long_atom_and_residue_numbers_wrap_as_in_gromacs(sundog, inputs, name):
    assert_written_as_by_gromacs(sundog, named_input(inputs, 20 * np.eye(3), 100_100), name)


@pytest.mark.host
@pytest.mark.parametrize("name", ["a.gro", "a.pdb", "a.g96"])
def test_numbers_too_wide_for_their_columns_still_read_back(sundog, inputs, name):
    """GROMACS would shift the columns. One or two decimals go instead."""
    tpr = named_input(inputs, np.diag([3, 3, 15000]))
    folder = sundog.mdrun(tpr, "-c", name).folder
    (want,) = read_trr(folder / "out.trr")
    got = read_by_grompp(sundog, folder / name, tpr.parent / "topol.top")
    assert want.x.max() > 10000
    assert np.allclose(got.x, want.x, rtol=1e-6, atol=1e-3) and np.allclose(got.box, want.box)


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("integrator", ["md", "steep"])
@pytest.mark.parametrize(("name", "rounding"), [("end.pdb", 1e-4), ("end.g96", 1e-6)])
def test_grompp_starts_from_the_last_frame(sundog, inputs, name, rounding, integrator, ranks):
    tpr = inputs.mixture(box="triclinic", integrator=integrator, nsteps=10, nstxout=10, nstvout=10)
    folder = sundog.mdrun(tpr, "-c", name, ranks=ranks).folder
    want = read_trr(folder / "out.trr")[-1]
    got = read_by_grompp(sundog, folder / name, inputs.relaxed("triclinic") / "topol.top")
    # A .pdb has angles to 0.005 degrees, which is 3e-4 nm at the end of an edge.
    assert np.abs(got.box - want.box).max() < 4 * rounding
    assert np.abs(nearest_image(got.x - want.x, want.box)).max() < rounding
    if name == "end.g96" and integrator == "md":
        assert np.abs(got.v - want.v).max() < rounding


@pytest.mark.host
def test_mdanalysis_reads_the_pdb(sundog, inputs):
    import MDAnalysis  # here, because a GPU host need not have it

    folder = sundog.mdrun(named_input(inputs), "-c", "a.pdb").folder
    atoms = MDAnalysis.Universe(str(folder / "a.pdb")).atoms
    assert list(atoms.names[:8]) == ["CA", "CA", "CA", "HD21", "C", "CL1", "X", "LONG"]
    assert list(atoms.resnames[:8]) == ["CA", "CA", "ALA", "ALA", "G", "DA", "POPC", "LONG"]
    assert list(atoms.elements[:6]) == ["Ca", "Ca", "C", "H", "C", "Cl"]
    assert list(atoms.icodes[4:7]) == ["", "A", "B"]
    assert np.allclose(atoms.positions, 10 * read_trr(folder / "out.trr")[0].x, atol=1e-3)
    assert np.allclose(atoms.dimensions, [39, 27, 27, 90, 90, 90])
