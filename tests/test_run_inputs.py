"""A .tpr that GROMACS wrote is run, or refused by name. Only damage gets status 2."""

import struct

import pytest
from agreement import assert_runs_agree
from conftest import EXAMPLE
from files import read_edr, read_trr
from systems import MIXTURE, PROBE_ATOMS, gmx, thermostat, topology, write_index
from test_log import parameters
from test_protocols import SITE_CHARGES, molecules
from test_refusals import assert_refused

FIRST_WATER = PROBE_ATOMS + 5 * MIXTURE["AMM"] + 1
WATERS = range(FIRST_WATER, FIRST_WATER + 3 * MIXTURE["SOL"])
RESTRAINED = molecules("[ position_restraints ]\n2 1 1000 1000 1000\n")
FLAT_BOTTOMED = molecules("[ position_restraints ]\n2 2 1 0.05 500\n")
TIED = {"top": topology(MIXTURE) + "[ intermolecular_interactions ]\n[ bonds ]\n5 14 6 1 1\n"}
WITH_SITES = molecules(site_charges=SITE_CHARGES)


def subset(sundog, tpr, atoms):
    folder = sundog.new_folder()
    write_index(folder / "index.ndx", {"Part": atoms})
    gmx(folder, "convert-tpr", "-s", tpr, "-n", "index.ndx", "-o", "part.tpr", answer="0\n")
    return folder / "part.tpr"


@pytest.mark.host
@pytest.mark.parametrize(
    ("system", "atoms", "flaw"),
    [
        ({}, [*range(1, 10), 9], "an atom is listed twice"),
        ({}, [9, *range(1, 9)], "atoms out of order"),
        ({}, [1958, 1957], "atoms out of order"),
        (RESTRAINED, range(1, PROBE_ATOMS + 1), "position restraints without parameters"),
        (FLAT_BOTTOMED, range(1, 19), "position restraints without parameters"),
        (TIED, range(1, 10), "intermolecular interactions of atoms that"),
        (WITH_SITES, [1, 2, 19], "a virtual site of which"),
    ],
    ids=[
        "twice",
        "out of order",
        "swapped",
        "restraints",
        "flat bottoms",
        "intermolecular",
        "sites",
    ],
)
def test_a_subset_that_cannot_be_right_is_refused_by_name(sundog, inputs, system, atoms, flaw):
    tpr = subset(sundog, inputs.edited(**system), atoms)
    assert_refused(sundog.call("mdrun", "-s", tpr, "-ntmpi", 2), 3, flaw)
    report = sundog.call("inspect", tpr)
    assert_refused(report, 3, flaw)
    assert f"Atoms:          {len(atoms)}," in report.stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_subset_without_its_restrained_atoms_runs(sundog, inputs, ranks):
    tpr = subset(sundog, inputs.edited(**RESTRAINED), WATERS)
    assert_runs_agree(sundog.mdrun(tpr, ranks=ranks).folder, inputs.reference(tpr))


@pytest.mark.host
@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("init-step = -5", {}),
        ("rvdw = 0", {"verlet_buffer_tolerance": -1, "rlist": 0.9}),
        ("rvdw-switch = -0.1", {"vdw_modifier": "force-switch"}),
        ("ewald-rtol = 1", {}),
        ("nsttcouple = 0", thermostat("v-rescale")),
        ("emstep = 0", {"integrator": "steep"}),
        ("lincs-iter = -1", {}),
        ("compressed-x-precision = 0", {"nstxout_compressed": 5}),
    ],
)
def test_a_value_without_a_meaning_is_refused_by_name(sundog, inputs, name, more):
    option, value = name.replace("-", "_", name.split()[0].count("-")).split(" = ")
    assert_refused(sundog.call("mdrun", "-s", inputs.mixture(**more | {option: value})), 3, name)


@pytest.mark.host
@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"integrator": "steep", "emstep": "inf"}, "emstep = inf"),
        ({"tinit": "nan"}, "tinit = nan"),
        (thermostat("v-rescale", tau_t="1 nan"), "tau-t = nan"),
        ({"electric_field_x": "0 nan 0 0"}, "applied-forces/electric-field/x/omega = nan"),
    ],
)
def test_a_setting_that_is_not_finite_is_refused_by_name(sundog, inputs, settings, name):
    run = sundog.call("mdrun", "-s", inputs.mixture(**settings))
    assert_refused(run, 3, name)
    assert run.stderr.endswith(f": {name}\n")  # and nothing else


@pytest.mark.parametrize(
    ("plain", "odd"),
    [
        ({}, {"epsilon_rf": -1, "userreal1": "nan", "rtpi": "inf"}),
        ({}, {"epsilon_rf": "inf", "emtol": "inf", "emstep": "nan", "rvdw_switch": "nan"}),
        ({}, {"density_guided_simulation_force_constant": "nan"}),
        ({"integrator": "steep", "continuation": "no"}, {"dt": 0}),
    ],
    ids=["never used", "used by other runs", "of a module", "dt"],
)
def test_a_setting_without_an_effect_may_have_any_value(sundog, inputs, plain, odd):
    got, want = (
        read_edr(sundog.mdrun(inputs.mixture(nsteps=2, **settings)).folder / "out.edr")[1]
        for settings in (plain | odd, plain)
    )
    # Only the order of a GPU's sums differs.
    assert got[-1].values["Potential"] == pytest.approx(want[-1].values["Potential"], rel=1e-5)


@pytest.mark.parametrize("ranks", [1, 2])
def test_bytes_after_the_end_are_ignored(sundog, inputs, ranks):
    tpr = sundog.new_folder() / "padded.tpr"
    tpr.write_bytes(inputs.mixture().read_bytes() + bytes(509) + b"\r\n")
    assert_runs_agree(sundog.mdrun(tpr, ranks=ranks).folder, inputs.reference(tpr))


def split(data):
    """A file of GROMACS 2020 or later, as the header up to the body's size, and the body."""
    end = data.index(b"release\0") + 8 + 10 * 4
    (size,) = struct.unpack_from(">q", data, end)
    return data[:end], data[end + 8 : end + 8 + size]


def joined(header, body):
    return header + struct.pack(">q", len(body)) + body + bytes(-len(body) % 4)


@pytest.mark.host
def test_unread_data_inside_the_body_is_refused(sundog, tmp_path):
    header, body = split(EXAMPLE.read_bytes())
    (tmp_path / "in.tpr").write_bytes(joined(header, body + b"\1"))
    assert_refused(sundog.call("mdrun", "-s", tmp_path / "in.tpr"), 3, "unknown data")


# In the order of both versions. No two are equal.
OUTPUT = {"nstlog": 9, "nstxout": 3, "nstvout": 4, "nstfout": 5, "nstenergy": 6}
OUTPUT |= {"nstxout-compressed": 7, "x-compression-precision": 100.0, "nstcalcenergy": 2}


def in_versions_138_and_139(left_out=None):
    """The example with OUTPUT in it. No release writes version 139, so this makes the one change
    that GROMACS's development branch has made: the settings of the output move into the tree."""
    header, body = split(EXAMPLE.read_bytes())
    assert header.count(struct.pack(">2i", 4, 138)) == 1 and body.endswith(bytes(4))
    time = body.rindex(struct.pack(">2d", 0, 0.002))  # tinit and dt
    *intervals, precision, calculation = OUTPUT.values()
    head, middle, times, tail = (
        body[: time - 64],
        body[time - 60 : time - 24],
        body[time : time + 16],
        body[time + 20 :],
    )
    inline = [struct.pack(">i", calculation), middle, struct.pack(">6i", *intervals), times]
    old = head + b"".join(inline) + struct.pack(">f", precision) + tail

    def entry(key, layout, tag, value):
        return struct.pack(f">q{len(key)}sc{layout}", len(key), key.encode(), tag.encode(), value)

    kinds = {key: "f" if isinstance(value, float) else "i" for key, value in OUTPUT.items()}
    entries = [entry(key, k, k, OUTPUT[key]) for key, k in kinds.items() if key != left_out]
    root = tail.index(b"applied-forces") - 12
    members = struct.pack(">i", struct.unpack_from(">i", tail, root)[0] + 1)
    section = entry("output-control", "i", "O", len(entries)) + b"".join(entries)
    new = head + middle + times + tail[:root] + members + tail[root + 4 : -4] + section + bytes(4)
    newer = header.replace(struct.pack(">2i", 4, 138), struct.pack(">2i", 4, 139))
    return joined(header, old), joined(newer, new)


@pytest.mark.parametrize("ranks", [1, 2])
def test_version_139_runs_like_138(sundog, tmp_path, ranks):
    folders = []
    for version, data in zip((138, 139), in_versions_138_and_139(), strict=True):
        (tmp_path / f"{version}.tpr").write_bytes(data)
        folders.append(sundog.mdrun(tmp_path / f"{version}.tpr", "-nsteps", 12, ranks=ranks).folder)
    old, new = (parameters((folder / "out.log").read_text()) for folder in folders)
    section = new.index("   output-control:")
    assert new[:section] + new[section + 1 + len(OUTPUT) :] == old
    assert f"   {'nstfout':30} = 5" in new and f"   {'compressed-x-precision':30} = 100" in new
    frames = read_trr(folders[1] / "out.trr")
    assert [frame.step for frame in frames if frame.v is not None] == [0, 4, 8, 12]
    want, got = (read_edr(folder / "out.edr")[1] for folder in folders)
    assert [(e.step, e.samples) for e in got] == [(e.step, e.samples) for e in want]
    # Only the order of a GPU's sums differs.
    assert got[-1].values["Potential"] == pytest.approx(want[-1].values["Potential"], rel=1e-4)


@pytest.mark.host
def test_version_139_without_an_interval_is_damaged(sundog, tmp_path):
    (tmp_path / "in.tpr").write_bytes(in_versions_138_and_139(left_out="nstenergy")[1])
    assert_refused(sundog.call("mdrun", "-s", tmp_path / "in.tpr"), 2, "damaged")
