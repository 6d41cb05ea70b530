"""An input beyond a limit of docs/inputs.md, or with an absurd number, is refused at once."""

import os
import re
import struct

import numpy as np
import pytest
from conftest import EXAMPLE
from systems import GMX, REFERENCE, gmx_mdrun, topology
from test_refusals import assert_refused

pytestmark = pytest.mark.host

ATOMS = 3000  # in the example
MOST_ATOMS = 10**9


def changed(data, old, new, layout):
    """Replaces the first run of these numbers."""
    at = data.index(struct.pack(layout, *old))
    return data[:at] + struct.pack(layout, *new) + data[at + struct.calcsize(layout) :]


def saved(folder, name, data, size=0):
    """What follows the data, up to `size`, is a hole that takes no room on the disk."""
    (folder / name).write_bytes(data)
    os.truncate(folder / name, max(size, len(data)))
    return folder / name


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lincs_order": 65}, "more than 64 as lincs-order"),
        ({"lincs_iter": 33}, "more than 32 as lincs-iter"),
        ({"fourier_nx": 16385, "fourier_ny": 8, "fourier_nz": 8}, "16384 PME grid points along"),
        ({"fourier_nx": 513, "fourier_ny": 512, "fourier_nz": 512}, "134217728 PME grid points"),
        ({"dt": 1001}, "more than 1000 ps as dt"),
        ({"dt": 1e-10}, "less than 1e-09 ps as dt"),
        (
            {"tcoupl": "v-rescale", "tc_grps": "System", "tau_t": 1, "ref_t": 2e9},
            "more than 1000000000 K as ref-t",
        ),
    ],
)
def test_settings_beyond_a_limit(sundog, inputs, settings, message):
    tpr = inputs.custom(topology({"NIL": 1}), [("Z", (1, 1, 1))], 3, **settings)
    assert_refused(sundog.call("mdrun", "-s", tpr), 3, message)


def test_settings_at_a_limit_run(sundog, inputs):
    assert (
        sundog.mdrun(inputs.mixture(lincs_order=64, lincs_iter=32, nsteps=1)).summary["steps"] == 2
    )


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("[ dihedrals ]\n1 2 3 4 1 0 1 101\n", "more than 100 as a dihedral's multiplicity"),
        ("[ bonds ]\n" + "1 2 1 0.1 10\n" * 801, "more than 200 interactions for each atom"),
    ],
    ids=["multiplicity", "interactions"],
)
def test_a_topology_beyond_a_limit(sundog, inputs, section, message):
    atoms = "".join(f"{n} Z 1 M Z 1 0\n" for n in range(1, 5))
    top = topology({"M": 1}, f"[ moleculetype ]\nM 1\n[ atoms ]\n{atoms}{section}")
    tpr = inputs.custom(top, [("Z", (1, 1 + n / 10, 1 + n * n / 20)) for n in range(4)], 3)
    assert_refused(sundog.call("mdrun", "-s", tpr), 3, message)


@pytest.mark.parametrize(
    ("atoms", "size", "status", "message"),
    [
        (-1, 0, 2, "negative"),
        (ATOMS - 1, 0, 2, "inconsistent"),
        (MOST_ATOMS, 0, 2, "ends early"),
        (MOST_ATOMS, 13 * MOST_ATOMS, 2, "inconsistent"),
        (MOST_ATOMS + 1, 13 * MOST_ATOMS, 3, "more than 1000000000 atoms"),
    ],
)
def test_the_atoms_of_a_run_input(sundog, tmp_path, atoms, size, status, message):
    data = changed(EXAMPLE.read_bytes(), [ATOMS], [atoms], ">i")
    assert_refused(
        sundog.call("mdrun", "-s", saved(tmp_path, "in.tpr", data, size)), status, message
    )


def test_frames_beyond_a_limit(sundog, tmp_path):
    gro = saved(tmp_path, "many.gro", f"title\n{MOST_ATOMS + 1}\n".encode(), 45 * MOST_ATOMS)
    assert_refused(sundog.call("inspect", gro), 3, "more than 1000000000 atoms")
    gro = saved(tmp_path, "long.gro", b"x" * 65537 + b"\n0\n1 1 1\n")
    assert_refused(sundog.call("inspect", gro), 3, "more than 65536 bytes in a line")


@pytest.mark.parametrize(
    ("vector", "value", "message"),
    [
        (1, 1e6, "atom 2 starts with an absurd position"),
        (1, float("nan"), "NaN"),
        (ATOMS + 2, 1e19, "absurd"),
        (ATOMS + 1000, 1e7, "the starting velocities are absurd"),
    ],
)
def test_an_absurd_start(sundog, tmp_path, vector, value, message):
    first_atom = (EXAMPLE.parent / "conf.gro").read_text().splitlines()[2]
    data = bytearray(EXAMPLE.read_bytes())
    positions = data.index(struct.pack(">3f", *map(float, first_atom[20:44].split())))
    struct.pack_into(">f", data, positions + 12 * vector, value)
    assert_refused(sundog.call("mdrun", "-s", saved(tmp_path, "in.tpr", data)), 2, message)


@pytest.mark.parametrize("writer", ["GROMACS", "Sundog"])
def test_inspect_describes_a_checkpoint(sundog, inputs, writer):
    tpr = inputs.mixture(box="triclinic")
    folder = inputs.reference(tpr) if writer == "GROMACS" else sundog.mdrun(tpr).folder
    run = sundog.call("inspect", folder / "out.cpt")
    lines = dict(re.findall(r"^(\w.*?): +(.*)", run.stderr, re.M))
    assert run.status == 0 and lines["Written by"].startswith(writer)
    assert [lines[name] for name in ("Step", "Time", "Part")] == ["30", "0.06 ps", "1"]
    assert lines["Atoms"] == "1958"
    assert lines["Box"] == "(3.3, 0, 0) (-1.2, 3.1, 0) (1.3, 1.4, 2.8) nm"
    assert ("double" in lines["Format"]) == (writer == "GROMACS" and REFERENCE.endswith("_d"))
    sizes = dict(re.findall(r"out\.(\w+), (\d+) bytes", run.stderr))
    assert sizes.keys() == {"log", "trr", "edr"}
    assert 0 < int(sizes["trr"]) <= (folder / "out.trr").stat().st_size


@pytest.mark.parametrize(
    ("old", "new", "layout", "size", "status", "message"),
    [
        ([1958], [2**31 - 1], ">i", 0, 2, "ends early"),
        ([1958], [MOST_ATOMS + 1], ">i", 13 * MOST_ATOMS, 3, "more than 1000000000 atoms"),
        ([1958, 1], [1958, 65], ">2i", 0, 3, "more than 64 tc-grps"),
        ([3 * 1958], [3 * 1957], ">i", 0, 2, "do not fit together"),
        ([3.9], [-3.9], ">f", 0, 2, "its box is impossible"),
        ([3.9], [1e30], ">f", 0, 2, "its box is impossible"),
    ],
)
def test_a_checkpoint_without_a_checksum(sundog, inputs, old, new, layout, size, status, message):
    folder = sundog.new_folder()
    gmx_mdrun(folder, "-s", inputs.mixture(), "-nsteps", 1, program=GMX)
    data = changed((folder / "state.cpt").read_bytes(), old, new, layout)
    assert_refused(sundog.call("inspect", saved(folder, "bad.cpt", data, size)), status, message)


def test_many_kinds_of_atom_get_no_smaller_a_list_buffer(sundog, inputs):
    """The estimate joins the rarest kinds beyond 128. Here all are alike but for a last digit."""
    sites = [("A", 0.4 * np.array(at)) for at in np.ndindex(8, 8, 8)]
    heat = {"tcoupl": "v-rescale", "tc_grps": "System", "tau_t": 1, "ref_t": 3000}

    def radius(kinds):
        types = "".join(f"T{k} 4 0 A 0.35 {5 + k * 1e-5}\n" for k in range(kinds))
        atoms = "".join(f"{n + 1} T{n % kinds} 1 M A {n + 1} 0\n" for n in range(len(sites)))
        top = (
            f"[ defaults ]\n1 2\n[ atomtypes ]\n{types}[ moleculetype ]\nM 0\n[ atoms ]\n{atoms}"
            "[ system ]\nGas\n[ molecules ]\nM 1\n"
        )
        tpr = inputs.custom(top, sites, 3.2, **heat, verlet_buffer_tolerance=0.005, nsteps=0)
        return sundog.mdrun(tpr, "-nstlist", 20).summary["rlist"]

    exact, joined = radius(1), radius(512)
    # The search for a radius has a resolution of 0.002 nm.
    assert 1.05 < exact <= joined <= exact + 0.004


def test_inputs_with_spaces_and_accents_in_their_names(sundog, inputs):
    folder = sundog.new_folder()
    tpr = saved(folder, "éthanol à 300 K.tpr", inputs.mixture().read_bytes())
    sundog.mdrun(tpr, "-nsteps", 2, "-cpo", "état 1.cpt", folder=folder)
    assert "Atoms:          1958" in sundog.call("inspect", folder / "état 1.cpt").stderr
    assert sundog.mdrun(tpr, "-cpi", "état 1.cpt", folder=folder).summary["first_step"] == 2
