"""What it means for a short run to agree with GROMACS's.

Both engines round to single precision in their own order. That leaves about 1e-5 of the RMS force
and of each energy's scale at first, and a few tens of steps multiply it by less than twenty.
"""

import numpy as np
from files import nearest_image, read_edr, read_trr, read_xvg, rms

# These take a share of the Coulomb energy. Most include the sum over charged pairs, in which far
# larger terms cancel. The dispersion correction of GROMACS 2022 is up to 0.2% from that of 2026.
TOTALS = ("Potential", "Total Energy", "Conserved En.", "Enthalpy")
COARSE = (*TOTALS, "Coulomb (SR)", "Coul-SR", "Vir", "Disper. corr.")
# In kJ/mol. An energy can pass through zero, but its error stays that of terms of a few kT.
LEAST_ENERGY_SCALE = 10


def scale_of(name, values):
    """The size that this quantity's rounding error is proportional to. For most energies, and all
    bonded ones, that is their own."""
    if name.startswith(("Pres", "#Surf")):
        return 3e4
    if name.startswith(("Box", "Volume", "Density", "Lamb", "T-", "Temperature", "pV")):
        return abs(values[name])
    own = abs(values[name]) + LEAST_ENERGY_SCALE
    if name == "Ryckaert-Bell.":
        # Its terms have both signs and cancel. Proper dihedrals are as stiff, and never negative.
        return own + values.get("Proper Dih.", 0)
    return own + 0.2 * abs(values["Coulomb (SR)"]) if name.startswith(COARSE) else own


def assert_energies_agree(got, want, tolerance, skip=()):
    for name, value in want.items():
        if name == "Constr. rmsd":
            assert got[name] < 2 * value + 2e-6
        elif not name.startswith(skip):
            assert abs(got[name] - value) <= tolerance * scale_of(name, want), (
                name,
                got[name],
                value,
            )


def assert_forces_agree(got, want, tolerance=3e-5):
    assert rms(got - want) <= tolerance * rms(want)
    assert np.abs(got - want).max() <= 30 * tolerance * rms(want)


def assert_runs_agree(folder, reference, first_forces=3e-5):
    (units, got), (want_units, want) = (read_edr(f / "out.edr") for f in (folder, reference))
    assert list(units.items()) == list(want_units.items())
    assert [(e.step, e.steps, e.samples) for e in got] == [
        (e.step, e.steps, e.samples) for e in want
    ]
    for index, (ours, theirs) in enumerate(zip(got, want, strict=True)):
        # Without PME the force jumps at the cut-off, so one pair in or out moves the virial.
        jumpy = index > 0 and "Coul. recip." not in units
        skip = ("Pres", "Vir", "#Surf") if jumpy else ()
        # In single precision GROMACS's own virial is several kJ/mol from its double-precision one,
        # and so not even symmetric. Then the pressure tensor stands for all that follows from it.
        if abs(theirs.values["Vir-XY"] - theirs.values["Vir-YX"]) > 1e-4:
            skip += ("Vir", "#Surf")
        assert_energies_agree(ours.values, theirs.values, 1e-3 if index else 2e-4, skip)

    got, want = (read_trr(f / "out.trr") for f in (folder, reference))
    assert [frame.step for frame in got] == [frame.step for frame in want]
    assert_forces_agree(got[0].f, want[0].f, first_forces)
    assert np.allclose(got[-1].box, want[-1].box, rtol=2e-5, atol=0)
    assert rms(nearest_image(got[-1].x - want[-1].x, want[-1].box)) < 2e-4
    assert np.median(np.abs(got[-1].v - want[-1].v)) < 0.005 * rms(want[-1].v)


def quantities_in(folder):
    """The numbers of the energy file and the trajectory, by step and name."""
    found = {}
    for frame in read_trr(folder / "out.trr"):
        found |= {(frame.step, name): getattr(frame, name) for name in ("box", "x", "v", "f")}
    for frame in read_edr(folder / "out.edr")[1]:
        found |= {(frame.step, name): value for name, value in frame.values.items()}
    return found


def first_difference(folder, reference):
    """Says which quantities differ in the first step where any does, or returns None."""
    got, want = quantities_in(folder), quantities_in(reference)
    keys = [k for k in got.keys() | want.keys() if not np.array_equal(got.get(k), want.get(k))]
    if not keys:
        return None
    first = min(step for step, _ in keys)
    return f"step {first}: {', '.join(sorted(name for step, name in keys if step == first))}"


def assert_runs_are_identical(folder, reference):
    compressed = [path.name for f in (folder, reference) for path in f.glob("out.xtc")]
    for name in {"out.trr", "out.edr", "out.gro", *compressed}:
        is_same = (folder / name).read_bytes() == (reference / name).read_bytes()
        assert is_same, f"{name} differs; {first_difference(folder, reference)}"
    for table in reference.glob("out*.xvg"):
        assert np.array_equal(read_xvg(folder / table.name)[1], read_xvg(table)[1]), table.name
