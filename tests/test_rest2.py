"""Solute tempering, against topologies that have been scaled in their text."""

import numpy as np
import pytest
from agreement import assert_energies_agree, assert_forces_agree
from conftest import contents
from files import read_edr, read_trr
from hybrids import CHAIN, CHAIN_POSITIONS, states
from replicas import BOLTZMANN, assert_same_outputs, exchanged, lay_out, read_attempts, run_set
from systems import (
    FORCE_FIELD,
    MIXTURE,
    PROBE_ATOMS,
    gmx,
    gmx_mdrun,
    thermostat,
    topology,
    write_index,
)
from test_peptide import DYNAMICS, FRESH, grompp, solvate

HELD = thermostat("v-rescale", ref_t="300 300") | {"dispcorr": "enerpres"}
ONCE = {"nsteps": 0}
FACTORS = [1, 0.5, 0.25]  # for -rest2-max 1200
FIRST_ION = PROBE_ATOMS + 5 * MIXTURE["AMM"] + 3 * MIXTURE["SOL"]

# Whole copies of a molecule, the end of another copy, and an ion, which leaves a net charge.
WHOLE, PART = range(9), [4, 5, 6, 7, 8]
SOLUTE = [*range(9, 27), *(45 + k for k in PART), FIRST_ION]


def molecule_text(name):
    return next(part for part in FORCE_FIELD.split("[ moleculetype ]\n") if part.startswith(name))


def scaled_molecule(name, new_name, hot, s):
    """As PLUMED's partial_tempering would, for the atoms in `hot`, which count from 0."""
    lines, section = [], ""
    for line in molecule_text(name).splitlines():
        words = line.split()
        if line.startswith("["):
            section = words[1]
        elif section == "" and words:
            words[0] = new_name
        elif section == "atoms" and words and int(words[0]) - 1 in hot:
            words[1], words[6] = words[1] + "_", float(words[6]) * s**0.5
        elif section == "dihedrals" and words:
            factor = s ** (sum(int(words[end]) - 1 in hot for end in (0, 3)) / 2)
            for k in range(5, 11) if words[4] == "3" else [6]:
                words[k] = float(words[k]) * factor
        lines.append(" ".join(map(str, words)))
    return "[ moleculetype ]\n" + "\n".join(line for line in lines if line) + "\n"


def scaled_topology(s):
    types = FORCE_FIELD.split("[ atomtypes ]\n")[1].split("[")[0].splitlines()
    twins = "".join(
        f"{name}_ {' '.join(middle)} {float(depth) * s}\n"
        for name, *middle, depth in map(str.split, types)
    )
    pairs = [("X_", "OW", s**0.5), ("X", "OW_", s**0.5), ("X_", "OW_", s)]
    twins += "[ nonbond_params ]\n" + "".join(f"{a} {b} 1 0.34 {0.9 * f}\n" for a, b, f in pairs)
    new = [("PRB", "ALL", WHOLE), ("PRB", "END", PART), ("ION", "HOT", WHOLE)]
    top = topology({}, "".join(scaled_molecule(*each, s) for each in new))
    blocks = "PRB 1,ALL 2,PRB 2,END 1,PRB 34,AMM 6,SOL 520,HOT 1,ION 5,NIL 2"
    return top.replace("[ nonbond_params ]\n", twins) + blocks.replace(",", "\n") + "\n"


def tempered(sundog, tpr, solute, *words, count=3, hottest=1200):
    """`solute` is a name, or else atoms for an index file."""
    places = lay_out(sundog, [tpr] * count)
    if not isinstance(solute, str):
        write_index(places[0].parent / "hot.ndx", {"Other": [1], "Hot": [k + 1 for k in solute]})
        solute, words = "hot", ["-n", "../hot", *words]
    run_set(sundog, places, "-rest2", solute, "-rest2-max", hottest, *words)
    return places


def first_energies(folder, name="out.edr"):
    return read_edr(folder / name)[1][0].values


@pytest.mark.parametrize("ranks", [[], ["-ntmpi", 6]], ids=str)
def test_energies_and_forces_are_those_of_scaled_topologies(sundog, inputs, ranks):
    """GROMACS's virial of a net charge is wrong, so the pressure is compared with Sundog's own."""
    places = tempered(sundog, inputs.edited(**HELD, **ONCE), SOLUTE, *ranks)
    for place, s in zip(places, FACTORS, strict=True):
        explicit = inputs.edited(scaled_topology(s), **HELD, **ONCE)
        for reference, skip in (
            (inputs.reference(explicit), ("Pres", "Vir", "#Surf")),
            (sundog.mdrun(explicit).folder, ()),
        ):
            tolerance = 2e-4 if skip else 1e-5
            assert_energies_agree(first_energies(place), first_energies(reference), tolerance, skip)
            assert_forces_agree(*(read_trr(f / "out.trr")[0].f for f in (place, reference)))
        assert f"24 atoms, scaled by {s:.6f}, as if at {300 / s:.2f} K" in log_of(place)
    plain = sundog.mdrun(inputs.edited(**HELD, **ONCE)).folder
    names = [
        [line[:20] for line in (f / "out.gro").read_text().splitlines()] for f in (places[2], plain)
    ]
    assert names[0] == names[1]


def log_of(place):
    return (place / "out.log").read_text()


def test_the_changes_follow_from_reruns_of_scaled_topologies(sundog, inputs):
    tpr = inputs.edited(**HELD, nstxout=5)
    places = tempered(sundog, tpr, SOLUTE, "-replex", 5, count=2, hottest=320)
    energy = np.empty((2, 2, 7))
    for i, k in np.ndindex(2, 2):
        folder = sundog.new_folder()
        explicit = inputs.edited(scaled_topology([1, 300 / 320][i]), **HELD, nstxout=5)
        gmx_mdrun(folder, "-s", explicit, "-rerun", places[k] / "out.trr")
        energy[i, k] = [frame.values["Potential"] for frame in read_edr(folder / "ener.edr")[1]]
    want = (energy[0, 1] + energy[1, 0] - energy[0, 0] - energy[1, 1]) / (BOLTZMANN * 300)
    changes = [a.change for a in read_attempts(places[0] / "out.log") if a.pair]
    # Each of the four energies is good to 1e-6 of the mixture's 2e4 kJ/mol.
    assert changes == pytest.approx(want[1:6:2], abs=0.02)


def test_a_protein_is_found_by_its_residues_and_its_cmap_is_scaled(sundog):
    """These energies belong to the peptide alone. The last two keep its geometry."""
    folder = sundog.new_folder()
    solvate(folder)
    grompp(folder, "md", DYNAMICS | FRESH | ONCE, "-c", "start.gro")
    places = tempered(sundog, folder / "md.tpr", "protein")
    cold = first_energies(places[0])
    for place, s in zip(places, FACTORS, strict=True):
        own = first_energies(place)
        for name in ("CMAP Dih.", "Proper Dih.", "Improper Dih.", "LJ-14", "Coulomb-14"):
            assert own[name] == pytest.approx(s * cold[name], rel=1e-5)
        for name in ("Bond", "U-B"):
            assert own[name] == pytest.approx(cold[name], rel=1e-5)
    gmx(folder, "make_ndx", "-f", "md.tpr", answer="q\n")
    indexed = tempered(sundog, folder / "md.tpr", "Protein", "-n", folder / "index.ndx")
    assert_energies_agree(first_energies(indexed[2]), first_energies(places[2]), 1e-6)


@pytest.mark.parametrize("decouples", [False, True])
def test_both_states_of_a_free_energy_run_are_scaled(sundog, inputs, decouples):
    """Without soft cores every pair's energy is in proportion to s. Decoupling makes listed pairs
    that have charges of their own."""
    mdp = {"tcoupl": "v-rescale", "tc_grps": "System", "tau_t": 1, "ref_t": 300, **ONCE}
    mdp |= states([[0.3] * 5, [0.6] * 5])
    if decouples:
        tpr = inputs.edited(**mdp, couple_moltype="PRB", couple_lambda1="none", rlist=1.1)
    else:
        atoms = [("A", tuple(x)) for x in CHAIN_POSITIONS]
        tpr = inputs.custom(CHAIN, atoms, 3, **mdp)
    cold, _, hot = map(first_energies, tempered(sundog, tpr, "System"))
    scaled = ("LJ", "Coul", "Proper", "Ryckaert", "Improper", "Per. Imp", "dVcoul", "dVvdw")
    kept = ("Bond", "Angle", "U-B", "Position", "Dih. Rest", "dVrestraint")
    assert sum(name.startswith(scaled) for name in cold) >= 9
    for name, value in cold.items():
        if name.startswith(scaled + kept):
            want = value * (0.25 if name.startswith(scaled) else 1)
            assert hot[name] == pytest.approx(want, rel=2e-5, abs=1e-4), name


def test_a_rerun_has_the_energies_of_each_scaling(sundog, inputs):
    tpr = inputs.edited(**HELD, **ONCE)
    places = tempered(sundog, tpr, "PRB")
    again = tempered(sundog, tpr, "PRB", "-rerun", places[0] / "out.trr")
    for place, rerun in zip(places, again, strict=True):
        want = first_energies(place)["Potential"]
        assert first_energies(rerun)["Potential"] == pytest.approx(want, rel=2e-6)


@pytest.mark.host
@pytest.mark.parametrize(
    ("name", "atoms"), [("two", 5 * 40), ("prb", PROBE_ATOMS), ("AMM", 30), ("System", 1958)]
)
def test_groups_that_need_no_index_file(sundog, inputs, name, atoms):
    places = tempered(sundog, inputs.edited(**HELD, **ONCE), name, count=2)
    assert f"(REST2): {atoms} atoms" in log_of(places[1])


@pytest.mark.host
@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf[ Hot one ]\r\n1\t2 3\r\n\r\n 4 \r\n[ Rest ]\r\n5",
        b"; notes\r[Empty]\r\t[Hot  one]  ; the first four\r4 3 2 1 1\r",
        b"[ HOT ONE ] 1 2\n3 4\n[ hot one ]\n4 3 2 1\n[ Beyond ]\n99999\n",
    ],
)
def test_index_files_as_people_save_them(sundog, inputs, tmp_path, text):
    (tmp_path / "index.ndx").write_bytes(text)
    tpr = inputs.edited(**HELD, **ONCE)
    got = tempered(sundog, tpr, "Hot one", "-n", tmp_path / "index.ndx", "-reprod", count=2)
    assert_same_outputs(got, tempered(sundog, tpr, range(4), "-reprod", count=2))


@pytest.mark.host
@pytest.mark.parametrize(
    ("index", "words", "text"),
    [
        (None, "Hot 400", "no residues or molecules 'Hot'; its molecules are PRB, AMM, SOL"),
        (None, "Protein 400", "no residues or molecules 'Protein'"),
        (None, "PRB 200", "-rest2-max 200 is below the ref-t"),
        (None, "PRB 400 -n index", "cannot open r0/index.ndx"),
        ("[ A ]\n1\n[ B ]\n2", "Hot 400", "no atoms in a group 'Hot'; it has A, B"),
        ("[ Hot ]\n", "Hot 400", "no atoms in a group 'Hot'"),
        ("[ Hot ]\n1\n[ Hot ]\n2", "Hot 400", "different groups named 'Hot'"),
        ("[ Hot ]\n1 1959", "Hot 400", "has atom 1959 in Hot, but the system has only 1958"),
        ("[ Hot ]\n0 1", "Hot 400", "line 2: '0' is not the number of an atom"),
        ("[ Hot ]\n1-9", "Hot 400", "line 2: '1-9' is not the number of an atom"),
        ("1\n[ Hot ]", "Hot 400", "line 1: '1' comes before the first name"),
        ("[ Hot\n1", "Hot 400", "lacks its closing bracket"),
    ],
)
def test_solutes_that_are_refused(sundog, inputs, index, words, text):
    places = lay_out(sundog, [inputs.edited(**HELD, **ONCE)] * 2)
    name, hottest, *more = words.split()
    if index is not None:
        (places[0].parent / "index.ndx").write_text(index)
        more = ["-n", "../index.ndx"]
    run = run_set(sundog, places, "-rest2", name, "-rest2-max", hottest, *more, status=2)
    assert text in run.message
    assert [list(contents(place)) for place in places] == [["out.tpr"]] * 2


@pytest.mark.host
def test_the_replicas_need_one_input_and_one_solute(sundog, inputs):
    words = ["-rest2", "Hot", "-rest2-max", 400, "-n", "index"]
    warmer = inputs.edited(**HELD | {"ref_t": "310 310"})
    places = lay_out(sundog, [inputs.edited(**HELD), warmer])
    for atom, text in ((2, "their atoms of the group of -rest2"), (1, "their ref-t")):
        write_index(places[0] / "index.ndx", {"Hot": [1]})
        write_index(places[1] / "index.ndx", {"Hot": [atom]})
        assert text in run_set(sundog, places, *words, status=2).message


@pytest.mark.host
def test_a_checkpoint_resumes_only_under_its_own_scaling(sundog, inputs):
    tpr, exact = inputs.edited(**HELD), ["-replex", 5, "-reprod"]
    parts = tempered(sundog, tpr, "AMM", *exact, "-nsteps", 15, hottest=310)
    before = [contents(place) for place in parts]
    for places, words, text in (
        (parts, "", "was made with -rest2"),
        (parts, "-rest2 ION -rest2-max 310", "with other atoms"),
        (parts, "-rest2 AMM -rest2-max 320", "another -rest2-max"),
        (parts[::-1], "-rest2 AMM -rest2-max 310", "another place"),
    ):
        assert text in run_set(sundog, places, *words.split(), "-cpi", status=2).message
    assert [contents(place) for place in parts] == before
    words = ["-rest2", "AMM", "-rest2-max", 310, "-cpi"]
    run_set(sundog, parts, *words, *exact)
    assert_same_outputs(parts, tempered(sundog, tpr, "AMM", *exact, hottest=310))
    plain = exchanged(sundog, [tpr] * 2, "-nsteps", 5)
    assert "without -rest2" in run_set(sundog, plain, *words, status=2).message
