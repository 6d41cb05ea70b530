"""The forces and the virial that a run writes, against finite differences of its energy.

An element of the virial is half the energy's slope in a strain of the positions and the box. Each
test also shows that the parts it is about are many times its tolerance.
"""

import struct
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pytest
from files import nearest_image, read_edr, read_trr
from systems import SHAPES, barostat, gmx
from test_protocols import RESTRAINTS, SITE_NUMBERS, SITES

pytestmark = pytest.mark.unsanitized

BOX = np.array([[2.6, 0, 0], [0.5, 2.5, 0], [-0.6, 0.4, 2.4]])
CUTOFF = 1  # that of Inputs.custom

# Each adds to one coordinate in proportion to another, and leaves the box triangular.
STRAINS = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]
DIAGONAL = np.array([to == by for to, by in STRAINS])
STRAIN, MOVE = 2e-3, 1e-3  # the move is in nm
# The systems with virtual sites have no r^-12, and larger energies to round.
SITE_STRAIN = 1e-2

# Of the largest element. A central difference of r^-12 is off by 30 (h / r)^2, which is up to 2e-4
# here. Rounding costs up to 5e-4: 1e-7 of energies up to 100 times their slope, over h.
TOLERANCE = 2e-3
# For moves of all atoms, which turn the arms of sites by 0.02. The third order makes 1e-3.
WORK_TOLERANCE = 5e-3
# A part is seen if it is this many times the tolerance.
MARGIN = 5

TYPES = """
[ defaults ]
1 2
[ atomtypes ]
BIG 40 0 A 0.5 2
OW  16 0 A 0 0
HW   1 0 A 0 0
V    0 0 V 0 0
"""
FIELD = {"coulombtype": "reaction-field", "epsilon_rf": 0}
MESH = {"coulombtype": "PME", "fourier_nx": 20, "fourier_ny": 18, "fourier_nz": 21}


def molecule(name, atoms, terms=""):
    """`atoms` holds a type and a charge for each."""
    lines = "".join(f"{n} {kind} 1 {name} A 1 {q}\n" for n, (kind, q) in enumerate(atoms, 1))
    return f"[ moleculetype ]\n{name} 0\n[ atoms ]\n{lines}{terms}"


def topology(molecules, **counts):
    lines = "".join(f"{name} {count}\n" for name, count in counts.items())
    return f"{TYPES}{molecules}[ system ]\nTest system\n[ molecules ]\n{lines}"


def scattered(count, apart, reach):
    """Points around a corner of the box, so that pairs reach across its faces. No pair is near the
    cut-off, where the force may jump."""
    random, points = np.random.RandomState(1), np.zeros((1, 3))
    while len(points) < count:
        point = random.uniform(-reach, reach, 3).round(3)
        r = np.linalg.norm(nearest_image(points - point, BOX), axis=1)
        if r.min() > apart and np.abs(r - CUTOFF).min() > 0.01:
            points = np.vstack([points, point])
    return points


def write_trr(path, states):
    """`states` holds positions and a box for each frame. The atoms are at rest."""
    with path.open("wb") as file:
        for step, (x, box) in enumerate(states):
            sizes = [0, 0, 36, 0, 0, 0, 0, 4 * x.size, 4 * x.size, 0]
            file.write(struct.pack(">3i12s", 1993, 13, 12, b"GMX_trn_file"))
            file.write(struct.pack(">13i2f", *sizes, len(x), step, 0, step, 0))
            file.write(np.vstack([box, x, 0 * x]).astype(">f4").tobytes())


def strained(x, strain=STRAIN):
    """The states above and below, for each strain."""
    states = []
    for to, by in STRAINS:
        for h in (strain, -strain):
            matrix = np.eye(3)
            matrix[by, to] += h
            states.append((x @ matrix, BOX @ matrix))
    return states


def moved(x, directions):
    return [(x + h * direction, BOX) for direction in directions for h in (MOVE, -MOVE)]


def differences(energies, term="Potential"):
    values = np.array([frame[term] for frame in energies])
    return values[::2] - values[1::2]


def virial_from(energies, term="Potential", strain=STRAIN):
    return differences(energies, term) / (4 * strain)


def size(values):
    return np.abs(values).max()


def assert_agree(got, want, tolerance=TOLERANCE):
    assert got == pytest.approx(want, abs=tolerance * size(want))


def assert_seen(part, whole, tolerance=TOLERANCE):
    assert size(part) > MARGIN * tolerance * size(whole)


@dataclass
class Result:
    x: np.ndarray
    f: np.ndarray
    energies: dict

    @property
    def virial(self):
        return np.array([self.energies[f"Vir-{'XYZ'[a]}{'XYZ'[b]}"] for a, b in STRAINS])


class System:
    """`x` is also the reference of restraints."""

    def __init__(self, sundog, inputs, top, x, **settings):
        self.sundog = sundog
        self.tpr = inputs.custom(top, [("A", at) for at in x], BOX, nsteps=0, **settings)

    def run(self, x=None, box=BOX):
        """A run of no steps, which builds the virtual sites and has a virial."""
        folder, tpr = self.sundog.new_folder(), self.tpr
        if x is not None:
            write_trr(folder / "in.trr", [(x, box)])
            tpr = folder / "in.tpr"
            words = ["-t", folder / "in.trr", "-o", tpr, "-r", "conf.gro", "-maxwarn", 9]
            gmx(self.tpr.parent, "grompp", *words)
        self.sundog.mdrun(tpr, folder=folder)
        frame = read_trr(folder / "out.trr")[0]
        return Result(frame.x, frame.f, read_edr(folder / "out.edr")[1][0].values)

    def rerun(self, states):
        """The energies of the states as they are."""
        folder = self.sundog.new_folder()
        write_trr(folder / "in.trr", states)
        self.sundog.mdrun(self.tpr, "-rerun", "in.trr", folder=folder)
        return [frame.values for frame in read_edr(folder / "out.edr")[1]]

    def check_forces(self, x, forces):
        """Every component, of a system without virtual sites."""
        energies = self.rerun(moved(x, np.eye(x.size).reshape(x.size, -1, 3)))
        assert_agree(forces.ravel(), -differences(energies) / (2 * MOVE))


CLOUD = scattered(12, 0.52, 0.7)
SHIFT = {"vdw_modifier": "potential-shift"}
MODIFIERS = {
    "shift": SHIFT,
    "force switch": {"vdw_modifier": "force-switch", "rvdw_switch": 0.6},
    "potential switch": {"vdw_modifier": "potential-switch", "rvdw_switch": 0.7},
}


def cloud(sundog, inputs, kind, charges=(0, 0), **settings):
    atoms = [(kind, q) for q in charges] * (len(CLOUD) // len(charges))
    return System(sundog, inputs, topology(molecule("GAS", atoms), GAS=1), CLOUD, **settings)


def check_cloud(system):
    """Returns the run, and the energies under strain."""
    result, energies = system.run(), system.rerun(strained(CLOUD))
    system.check_forces(CLOUD, result.f)
    assert_agree(result.virial, virial_from(energies))
    assert_seen(result.virial[~DIAGONAL], result.virial)
    return result, energies


@pytest.mark.parametrize("modifier", MODIFIERS)
def test_lennard_jones_with_its_dispersion_correction(sundog, inputs, modifier):
    """The correction restores what the modifier takes, and so has no jump at the cut-off."""
    settings = {**FIELD, "DispCorr": "AllEnerPres"}
    result, energies = check_cloud(cloud(sundog, inputs, "BIG", **settings, **MODIFIERS[modifier]))
    assert_seen(virial_from(energies, "Disper. corr."), result.virial)
    if modifier != "shift":
        unswitched = cloud(sundog, inputs, "BIG", **settings, **SHIFT).run()
        assert_seen(result.f - unswitched.f, result.f)
        assert_seen((result.virial - unswitched.virial)[~DIAGONAL], result.virial)


@pytest.mark.parametrize(
    ("correction", "modifier", "times"),
    [("EnerPres", "potential-shift", 1), ("EnerPres", "none", 2), ("Ener", "potential-shift", 0)],
)
def test_dispersion_correction_follows_gromacs(sundog, inputs, correction, modifier, times):
    """`Ener` leaves the virial alone. Without a shift, the virial is still that of the whole tail
    of r^-6, which is twice the slope: the slope lacks the jumps of pairs across the cut-off."""
    system = cloud(sundog, inputs, "BIG", **FIELD, DispCorr=correction, vdw_modifier=modifier)
    virial, energies = system.run().virial, system.rerun(strained(CLOUD))
    tail = virial_from(energies, "Disper. corr.")
    assert_agree(virial, virial_from(energies, "LJ (SR)") + times * tail)
    assert_seen(tail, virial)


@pytest.mark.parametrize("epsilon_rf", [0, 4])
def test_reaction_field(sundog, inputs, epsilon_rf):
    result, _ = check_cloud(
        cloud(sundog, inputs, "OW", (1, -1), **FIELD | {"epsilon_rf": epsilon_rf})
    )
    bare = cloud(sundog, inputs, "OW", (1, -1), **FIELD | {"epsilon_rf": 1}).run()
    assert_seen(result.f - bare.f, result.f)
    assert_seen(result.virial - bare.virial, result.virial)


@pytest.mark.parametrize("charges", [(1, -1), (1, -0.3)], ids=["neutral", "charged"])
def test_ewald_sum(sundog, inputs, charges):
    result, energies = check_cloud(cloud(sundog, inputs, "OW", charges, **MESH))
    for term in ("Coulomb (SR)", "Coul. recip."):
        assert_seen(virial_from(energies, term), result.virial)
    if net := sum(charges) * len(CLOUD) / 2:
        # The background's energy goes as 1 / V, and erfc(beta r) is 1e-5 at the cut-off.
        background = -np.pi / 2 * 138.935 * (net / 3.1234) ** 2 / np.linalg.det(BOX)
        assert_seen(background / 2, result.virial)


def test_an_electric_field_adds_only_its_force(sundog, inputs):
    """The force is that of the energy -q E.x, which GROMACS counts neither in the potential nor in
    the virial."""
    field = np.array([0.5, -1, 2])
    settings = {f"electric_field_{k}": f"{e} 0 0 0" for k, e in zip("xyz", field, strict=True)}
    on, off = (cloud(sundog, inputs, "OW", (1, -1), **FIELD, **s).run() for s in (settings, {}))
    force = 96.485332 * np.outer([1, -1] * (len(CLOUD) // 2), field)
    # Nothing is differenced here, so only the order of the sums may differ.
    assert_agree(on.f - off.f, force, 1e-5)
    assert_agree(on.virial, off.virial, 1e-5)
    assert_agree(on.energies["Potential"], off.energies["Potential"], 1e-5)
    assert_seen(CLOUD.T @ force / 2, on.virial)


@pytest.mark.parametrize("scaling", ["no", "com", "all"])
@pytest.mark.parametrize("term", ["Position Rest.", "Flat-b. P-R."])
def test_restraints(sundog, inputs, term, scaling):
    """As in GROMACS, the virial has only a diagonal, though the energy changes with shear too."""
    function = "1" if term == "Position Rest." else "2"
    lines = RESTRAINTS.split("[ dihedral_restraints ]")[0].splitlines()[2:]
    terms = "".join(f"{line}\n" for line in lines if line.split()[1] == function)
    probe = molecule("PRB", [("OW", 0)] * 9, f"[ position_restraints ]\n{terms}")
    references = scattered(18, 0.2, 0.5) + [0.3, 0.4, 0.2]
    # Each atom is beyond every flat bottom along each axis, and within the sphere that repels.
    random = np.random.RandomState(2)
    x = references + random.uniform(0.07, 0.11, (18, 3)) * random.choice([-1, 1], (18, 3))
    settings = {**FIELD, **barostat("berendsen"), "refcoord_scaling": scaling}
    system = System(sundog, inputs, topology(probe, PRB=2), references, **settings)
    result = system.run(x)
    system.check_forces(x, result.f)
    want = virial_from(system.rerun(strained(x)), term)
    assert_agree(result.virial, want * DIAGONAL)
    assert_seen(want[~DIAGONAL], want)
    # The three ways differ in the levers of the forces, and each is far from the other two.
    centre = references.mean(axis=0)
    for name, lever in {"no": x, "com": x - centre, "all": x - references}.items():
        if name != scaling:
            assert_seen(want[DIAGONAL] + np.sum(lever * result.f, axis=0) / 2, want[DIAGONAL])


def site_virial_from(energies):
    return virial_from(energies, strain=SITE_STRAIN)


def check_rebuilt(system, sites, tolerance):
    """Has the program rebuild each state. Returns the run, and those under strain."""
    x = system.run().x
    result = system.run(x)
    runs = [system.run(*state) for state in strained(x, SITE_STRAIN)]
    assert_agree(result.virial, site_virial_from([run.energies for run in runs]), tolerance)
    # The work along random moves of all atoms at once, as far as they did move.
    directions = np.random.RandomState(3).normal(0, 1, (3, *x.shape))
    ends = [system.run(*state) for state in moved(x, directions)]
    moves = [nearest_image(a.x - b.x, BOX) for a, b in zip(ends[::2], ends[1::2], strict=True)]
    work = np.array([np.sum(result.f * move) for move in moves])
    assert_agree(work, -differences([end.energies for end in ends]), WORK_TOLERANCE)
    assert not result.f[sites].any()
    # To lose the force on a site is to hold that site still.
    is_site = np.eye(len(x), dtype=bool)[sites, :, None]
    held = [(np.where(site, result.x, end.x), BOX) for site in is_site for end in ends]
    for without in -differences(system.rerun(held)).reshape(len(sites), -1):
        assert_seen(without - work, work, WORK_TOLERANCE)
    return result, runs


def test_every_construction_of_a_virtual_site(sundog, inputs):
    """The probe lies on a corner of the box, among ions, and only its sites have charges."""
    atoms = [("OW", 0)] * 9 + [("V", 1 if n == 12 else 0.5 * (-1) ** n) for n in SITE_NUMBERS]
    exclusions = "".join(f"{a} {b}\n" for a, b in combinations(SITE_NUMBERS, 2))
    probe = molecule("PRB", atoms, f"[ bonds ]\n{SITES}[ exclusions ]\n{exclusions}")
    top = topology(probe + molecule("ION", [("OW", 1)]), PRB=1, ION=2)
    ions = [(0.1, -0.3, 0.25), (-0.15, 0.35, 0.3)]
    x = np.array([*SHAPES["PRB"].values(), *[(0, 0, 0)] * len(SITE_NUMBERS), *ions])
    system = System(sundog, inputs, top, x, **FIELD)
    tolerance = TOLERANCE / 2  # the ions make the virial large beside its rounding
    result, runs = check_rebuilt(system, np.array(SITE_NUMBERS) - 1, tolerance)
    # The virial needs a correction for a site that does not follow a strain. To leave out that of
    # one construction is to let its site follow.
    nonlinear, states = [12, 14, 15, 16, 17, 18, 22, 23], []
    for site in nonlinear:
        for run, (follows, box) in zip(runs, strained(result.x, SITE_STRAIN), strict=True):
            states.append((run.x.copy(), box))
            states[-1][0][site - 1] = follows[site - 1]
    for uncorrected in site_virial_from(system.rerun(states)).reshape(len(nonlinear), -1):
        assert_seen(uncorrected - result.virial, result.virial, tolerance)


@pytest.mark.parametrize("rigid", [False, True], ids=["flexible", "rigid"])
def test_four_site_water(sundog, inputs, rigid):
    """A rigid water and its site are handled together. At rest, its virial with that of the
    constraints is the slope under a strain after which the constraints are solved again."""
    atoms = [("OW", 0), ("HW", 0.52), ("HW", 0.52), ("V", -1.04)]
    terms = "[ settles ]\n1 1 0.09572 0.15139\n" if rigid else "[ bonds ]\n"
    terms += "[ virtual_sites3 ]\n4 1 2 3 1 0.128 0.128\n[ exclusions ]\n2 3 4\n3 4\n"
    water = molecule("SOL", atoms, terms)
    random, shape = np.random.RandomState(4), np.array([*SHAPES["SOL"].values(), (0, 0, 0)])
    turns = [np.linalg.qr(random.normal(size=(3, 3)))[0] for _ in range(4)]
    centres = scattered(4, 0.3, 0.25)
    x = np.vstack([at + shape @ turn for at, turn in zip(centres, turns, strict=True)])
    system = System(sundog, inputs, topology(water, SOL=4), x, **FIELD, continuation="no", dt=0.001)
    # Constraint forces come from moves of 3e-4 nm. They are off by 1e-3 for the rounding of the
    # positions, and by as much for the turn of the water within the step.
    tolerance = 1e-2 if rigid else TOLERANCE
    result, runs = check_rebuilt(system, np.arange(3, len(x), 4), tolerance)
    # If the site's force acted on the oxygen alone, the site would keep its offset from that.
    states = [
        (run.x.copy(), box) for run, (_, box) in zip(runs, strained(x, SITE_STRAIN), strict=True)
    ]
    for at, _ in states:
        at[3::4] = at[::4] + nearest_image(result.x[3::4] - result.x[::4], BOX)
    assert_seen(site_virial_from(system.rerun(states)) - result.virial, result.virial, tolerance)
    if rigid:
        unconstrained = site_virial_from(system.rerun(strained(result.x, SITE_STRAIN)))
        assert_seen(unconstrained - result.virial, result.virial, tolerance)
