"""The features of the everyday protocols in combination, against GROMACS."""

import numpy as np
import pytest
from agreement import (
    assert_energies_agree,
    assert_forces_agree,
    assert_runs_agree,
    assert_runs_are_identical,
)
from files import nearest_image, read_edr, read_trr, rms, series
from systems import MIXTURE, OFFBEAT, PROBE_ATOMS, barostat, gmx, gmx_mdrun, thermostat, topology

# Every shape of flat bottom, and one that repels.
RESTRAINTS = """
[ position_restraints ]
2 1 1000 1000 1000
8 1 300 0 700
2 2 1 0.05 500
5 2 1 -0.2 300
5 2 2 0.04 400
5 2 3 0.03 500
5 2 4 0.02 600
5 2 5 0.03 700
8 2 6 0.04 300
8 2 7 0.05 400
8 2 8 0.06 500
[ dihedral_restraints ]
1 2 5 8 1 60 20 10
"""

# Every construction. Sites 22 and 23 are made of others, in two layers.
SITES = """
[ virtual_sites1 ]
10 5 1
[ virtual_sites2 ]
11 2 5 1 0.4
12 8 5 2 0.03
[ virtual_sites3 ]
13 2 5 8 1 0.3 0.4
14 5 2 8 2 0.4 0.04
15 8 5 2 3 110 0.03
16 5 2 8 4 0.2 0.1 2
22 11 14 6 4 0.3 0.2 -3
[ virtual_sites4 ]
17 5 2 8 6 1 0.3 0.4 0.03
18 5 2 8 7 2 0.9 1.1 -0.04
23 22 17 8 1 2 0.9 1.1 0.02
[ virtual_sitesn ]
19 1 1 2 5
20 2 5 8 9
21 3 2 1 5 2 8 4
"""
SITE_NUMBERS = range(10, 24)
# Two faults of GROMACS 2022 are kept out: it loses the force on a site that lies on an atom, as
# site 10 does, and the virial of a net charge is too small.
SITE_CHARGES = {n: 0.1 * (-1) ** n for n in SITE_NUMBERS} | {10: 0, 12: 0.2}
SITE_EXCLUSIONS = "".join(f"{n} {' '.join(map(str, range(1, n)))}\n" for n in SITE_NUMBERS)

FOUR_SITE_WATER = """
1 OW 1 SOL OW  1 0
2 HW 1 SOL HW1 1 0.52
3 HW 1 SOL HW2 1 0.52
4 V  1 SOL V   1 -1.04
[ virtual_sites3 ]
4 1 2 3 1 0.128 0.128
[ exclusions ]
4 1 2 3
"""


def after(text, anchor, more):
    assert text.count(anchor) == 1
    return text.replace(anchor, anchor + more)


def molecules(probe="", site_charges=None, water_site=False):
    """The mixture's topology with more in it, as arguments of Inputs.edited."""
    top, sites = topology(MIXTURE), {}
    if site_charges:
        atoms = "".join(f"{n} V 2 TWO V 1 {charge}\n" for n, charge in site_charges.items())
        top = after(top, "9 HW 2 TWO HO 1  0.40\n", atoms)
        probe += f"{SITES}[ exclusions ]\n{SITE_EXCLUSIONS}"
        sites["PRB"] = len(SITE_NUMBERS)
    if water_site:
        top = top[: top.index("1 OW 1 SOL")] + FOUR_SITE_WATER + top[top.index("[ settles ]") :]
        sites["SOL"] = 1
    return {"top": after(top, "2 1 3 5 4 180 2 2\n", probe), "sites": sites}


def two_axes(method, shape, ref_p, **more):
    return barostat(method, pcoupltype=shape, ref_p=ref_p, compressibility="4e-5 2e-5", **more)


def full_tensor(method, **more):
    tensors = {"ref_p": "3000 -4000 5000 2000 -3000 4000", "compressibility": "2e-5 " * 6}
    return {"box": "triclinic", **barostat(method, pcoupltype="anisotropic", **tensors, **more)}


CHAINS = {"constraints": "all-bonds"}
WEAK = thermostat("berendsen")
NOSE_HOOVER = thermostat("nose-hoover", tau_t="0.3 0.5", nh_chain_length=1)
# The box's velocity is compared by ratio, so the pressures are far from the liquid's own.
EXTENDED = {**NOSE_HOOVER, **two_axes("parrinello-rahman", "semiisotropic", "4000 -5000", tau_p=1)}
FIXED_LIST = {"verlet_buffer_tolerance": -1, "rlist": 0.95}
RESTRAINED = molecules(RESTRAINTS)

CASES = {
    "chains, extended ensemble, groups": {
        **CHAINS,
        **EXTENDED,
        "energygrps": "PRB SOL",
        "comm_grps": "Probe Rest",
    },
    "fixed references, surface tension": {
        **RESTRAINED,
        **WEAK,
        **two_axes("berendsen", "surface-tension", "2000 500"),
        "refcoord_scaling": "no",
    },
    "scaled references, anisotropic": {
        **RESTRAINED,
        **WEAK,
        **full_tensor("berendsen"),
        "refcoord_scaling": "all",
    },
    "centred references, anisotropic Parrinello-Rahman": {
        **RESTRAINED,
        **NOSE_HOOVER,
        **full_tensor("parrinello-rahman", tau_p=1),
        "refcoord_scaling": "com",
    },
    # Only ions are wholly frozen: a constraint between such atoms gives GROMACS 1e28 bar.
    "frozen, annealed, in a field": {
        **WEAK,
        "freezegrps": "PRB AMM ION",
        "freezedim": "N N Y Y N N Y Y Y",
        "annealing": "single periodic",
        "annealing_npoints": "2 3",
        "annealing_time": "0 0.04 0 0.01 0.025",
        "annealing_temp": "290 500 320 100 320",
        "electric_field_x": "0.8 0 0 0",
        "electric_field_y": "1 100 0 0",
        "electric_field_z": "2 150 0.02 0.015",
    },
    "every site, chains, barostat": {
        **molecules(site_charges=SITE_CHARGES),
        **CHAINS,
        **WEAK,
        **barostat("berendsen"),
        "box": "triclinic",
    },
    "four-site water, groups": {
        **molecules(water_site=True),
        **EXTENDED,
        "energygrps": "Probe Rest",
        "DispCorr": "EnerPres",
    },
    "pairs with their own charges, groups": {
        **molecules("[ pairs ]\n4 7 2 0.7 0.3 -0.4 0.2 0.3\n1 7 2 1 0.2 0.1 0.22 0.1\n"),
        "energygrps": "Probe Rest",
    },
    # At 0 K only the friction is left, so the two engines' random numbers do not matter.
    "cold sd, chains": {
        **CHAINS,
        **FIXED_LIST,
        **thermostat("no", ref_t="0 0", tau_t="0.1 0.5"),
        **barostat("berendsen"),
        "integrator": "sd",
    },
}

# As in test_physics.py: a fresh start rounds the positions again when it constrains them.
FRESH_FORCES = 1e-4


def assert_small_terms_agree(got, want):
    """Restraints and pairs of groups, which are lost in the scale of the whole energy."""
    for name in want:
        if ":" in name or name.endswith(("Rest.", "posres", "Pot.")):
            assert got[name] == pytest.approx(want[name], rel=2e-4, abs=0.02), name


def assert_protocols_agree(folder, reference):
    assert_runs_agree(folder, reference, first_forces=FRESH_FORCES)
    got, want = (read_edr(f / "out.edr")[1][0].values for f in (folder, reference))
    assert_small_terms_agree(got, want)


def check(sundog, inputs, tpr, ranks):
    run = sundog.mdrun(tpr, ranks=ranks)
    assert run.summary["domains"] == ranks
    assert_protocols_agree(run.folder, inputs.reference(tpr))


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("case", CASES)
def test_combination_agrees_with_gromacs(sundog, inputs, case, ranks):
    check(sundog, inputs, inputs.edited(**CASES[case]), ranks)


def test_a_charged_site_on_an_atom_acts_as_a_charge_of_the_atom(sundog, inputs):
    on_site = molecules(site_charges=SITE_CHARGES | {10: 0.05})
    on_site["top"] = on_site["top"].replace("C2 1  0.05", "C2 1 0")
    folder = sundog.mdrun(inputs.edited(**on_site, nsteps=0)).folder
    reference = inputs.reference(inputs.edited(**molecules(site_charges=SITE_CHARGES), nsteps=0))
    got, want = (read_trr(f / "out.trr")[0].f for f in (folder, reference))
    assert_forces_agree(got, want, FRESH_FORCES)


def test_parrinello_rahman_leaves_frozen_atoms_where_they_are(sundog, inputs):
    """GROMACS 2022 scales them, and 2026 does not."""
    tpr = inputs.edited(**EXTENDED, freezegrps="ION", freezedim="Y Y Y")
    first, last = read_trr(sundog.mdrun(tpr).folder / "out.trr")
    ions = slice(-MIXTURE["ION"] - MIXTURE["NIL"], -MIXTURE["NIL"])
    assert abs(last.box[0, 0] - first.box[0, 0]) > 1e-3
    assert np.array_equal(first.x[ions], last.x[ions])


def test_a_part_that_convert_tpr_cut_out_can_be_rerun(sundog, inputs):
    tpr, folder = inputs.mixture(**WEAK, nstxout_compressed=30), sundog.new_folder()
    index = ["-s", tpr, "-n", inputs.relaxed("brick") / "index.ndx"]
    for words in (
        ["convert-tpr", "-o", "part.tpr"],
        ["trjconv", "-f", inputs.reference(tpr) / "out.xtc", "-o", "part.xtc"],
    ):
        gmx(folder, *words, *index, answer="Probe\n")
    gmx_mdrun(folder, "-s", "part.tpr", "-rerun", "part.xtc", "-deffnm", "out")
    run = sundog.mdrun(folder / "part.tpr", "-rerun", folder / "part.xtc")
    got, want = (read_edr(f / "out.edr")[1][-1].values for f in (run.folder, folder))
    assert_energies_agree(got, want, 2e-4)


@pytest.mark.parametrize("ranks", [1, 4])
def test_terms_between_molecules_agree_with_gromacs(sundog, inputs, ranks):
    """Each probe is tied to its nearest water."""
    frame = read_trr(inputs.relaxed("brick") / "traj.trr")[-1]
    oxygens = PROBE_ATOMS + 5 * MIXTURE["AMM"] + 3 * np.arange(MIXTURE["SOL"])
    top = topology(MIXTURE) + "[ intermolecular_interactions ]\n"
    for first in range(0, PROBE_ATOMS, 9):
        apart = nearest_image(frame.x[oxygens] - frame.x[first + 4], frame.box)
        water = oxygens[np.linalg.norm(apart, axis=1).argmin()] + 1
        top += f"[ bonds ]\n{first + 5} {water} 6 0.3 800\n"
        top += f"[ angles ]\n{first + 2} {first + 5} {water} 1 100 30\n"
        top += f"[ dihedrals ]\n{first + 2} {first + 8} {first + 5} {water} 1 20 2 2\n"
    check(sundog, inputs, inputs.edited(top, **CHAINS, **WEAK, **barostat("berendsen")), ranks)


@pytest.mark.parametrize("ranks", [1, 4])
def test_descent_with_chains_and_sites_takes_the_steps_of_gromacs(sundog, inputs, ranks):
    every_step = {"nstenergy": 1, "nstcalcenergy": 1, "nstxout": 1, "nstvout": 0, "nstfout": 0}
    system = molecules(RESTRAINTS, site_charges=SITE_CHARGES, water_site=True)
    descent = {"integrator": "steep", "emstep": 0.015, "nsteps": 10}
    tpr = inputs.edited(**system, **CHAINS, **every_step, **descent)
    run = sundog.mdrun(tpr, ranks=ranks)
    assert run.summary["domains"] == ranks
    folders = (run.folder, inputs.reference(tpr))
    (units, got), (want_units, want) = (read_edr(f / "out.edr") for f in folders)
    assert list(units.items()) == list(want_units.items())
    assert [e.step for e in got] == [e.step for e in want]
    for index, (ours, theirs) in enumerate(zip(got, want, strict=True)):
        # GROMACS leaves the surface tension at zero, and its virial is rough in single precision.
        assert_energies_agree(ours.values, theirs.values, 1e-3 if index else 2e-4, ("Vir", "#Surf"))
    potential = series(run.folder / "out.edr", "Potential")
    assert 5 < len(potential) < 11, "some steps should be rejected, and most not"
    assert np.all(np.diff(potential) < 0)
    got, want = (read_trr(f / "out.trr")[-1] for f in folders)
    assert got.step == want.step and rms(nearest_image(got.x - want.x, want.box)) < 2e-4
    assert (run.folder / "out.gro").exists() and not (run.folder / "out.cpt").exists()


@pytest.mark.parametrize(("kind", "ranks"), [("trr", 1), ("trr", 4), ("xtc", 4), ("gro", 1)])
def test_rerun_agrees_with_gromacs(sundog, inputs, kind, ranks):
    """The frames have a box that changes, and sites, which stay where the file has them."""
    frames = {"nstxout": 10, "nstvout": 10, "nstfout": 10, "nstxout_compressed": 10, "nsteps": 20}
    system = molecules(RESTRAINTS, site_charges=SITE_CHARGES)
    coupling = {**WEAK, **barostat("berendsen"), "refcoord_scaling": "com"}
    tpr = inputs.edited(**system, **frames, **coupling, energygrps="Probe Rest")
    source, reference = inputs.reference(tpr) / f"out.{kind}", sundog.new_folder()
    gmx_mdrun(reference, "-s", tpr, "-rerun", source, "-deffnm", "out")
    run = sundog.mdrun(tpr, "-rerun", source, ranks=ranks)
    assert run.summary["domains"] == ranks
    folders = (run.folder, reference)
    (units, got), (want_units, want) = (read_edr(f / "out.edr") for f in folders)
    assert list(units.items()) == list(want_units.items()) and "Kinetic En." not in units
    assert [e.step for e in got] == [e.step for e in want]
    assert len(got) == (1 if kind == "gro" else 3)
    for ours, theirs in zip(got, want, strict=True):
        assert_energies_agree(ours.values, theirs.values, 2e-4)
        assert_small_terms_agree(ours.values, theirs.values)
    got, want = (read_trr(f / "out.trr") for f in folders)
    assert [frame.step for frame in got] == [frame.step for frame in want]
    for ours, theirs in zip(got, want, strict=True):
        assert_forces_agree(ours.f, theirs.f)


RESUMED = {
    "extended ensemble": {
        **RESTRAINED,
        **NOSE_HOOVER,
        **full_tensor("parrinello-rahman", tau_p=1),
        "refcoord_scaling": "com",
        "comm_grps": "Probe Rest",
    },
    "sd": {
        **CHAINS,
        **thermostat("no", ref_t="300 300"),
        **two_axes("c-rescale", "semiisotropic", "1 1"),
        "integrator": "sd",
    },
    "sites": {
        **molecules(site_charges=SITE_CHARGES, water_site=True),
        **CHAINS,
        **CASES["frozen, annealed, in a field"],
    },
}


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("case", RESUMED)
def test_resuming_gives_the_same_bits(sundog, inputs, case, ranks):
    """It stops in a step where the coupling acts, and at a search, which is just before one."""
    tpr, exact = inputs.edited(**RESUMED[case], **OFFBEAT, nsteps=27), ["-reprod", "-nstlist", 10]
    whole, folder = sundog.mdrun(tpr, *exact, ranks=ranks).folder, sundog.new_folder()
    for steps in (11, 9):
        sundog.resume(tpr, folder, *exact, "-nsteps", steps, ranks=ranks)
    assert sundog.resume(tpr, folder, *exact, ranks=ranks).summary["first_step"] == 20
    assert_runs_are_identical(folder, whole)
