"""Each geometry of pulling against finite differences, and expressions against Python's.

The atoms interact with nothing else. They lie around a corner of a triclinic box, so the groups
reach across its faces, and across four domains.
"""

import math

import numpy as np
import pytest
from files import read_edr, read_trr, read_xvg
from pulling import pulling
from systems import barostat
from test_derivatives import (
    DIAGONAL,
    FIELD,
    Result,
    System,
    assert_agree,
    assert_seen,
    scattered,
    strained,
    topology,
    virial_from,
)

pytestmark = pytest.mark.unsanitized

ATOMS = scattered(18, 0.15, 0.45)
MASSES = 10 + np.arange(len(ATOMS))
GAS = "[ moleculetype ]\nGAS 0\n[ atoms ]\n" + "".join(
    f"{n} OW 1 GAS A 1 0 {mass}\n" for n, mass in enumerate(MASSES, 1)
)
# Neighbours along a slanted line, so that their centres are well apart.
ORDER = np.argsort(ATOMS @ [1, 0.3, -0.5])
GROUPS = [
    {"atoms": ORDER[:3], "weights": "1 2.5 0.4", "pbcatom": ORDER[1] + 1},
    ORDER[2:6],  # it shares an atom with the first
    ORDER[6:7],
    ORDER[7:10],
    ORDER[10:13:2],
    {"atoms": ORDER[13:], "pbcatom": ORDER[15] + 1},
    {"atoms": ORDER[:12], "pbcatom": ORDER[6] + 1},
    {"atoms": ORDER[:12], "pbcatom": -1},
]
SHEARING = barostat(
    "berendsen", pcoupltype="anisotropic", ref_p="1 1 1 0 0 0", compressibility="1e-5 " * 6
)
ALONG = {"groups": "1 6", "vec": "1 -2 1.5", "init": 0.4}
UPWARDS = {"dim": "N N Y", "vec": "0 0 1", "init": 0.3}
GEOMETRIES = {
    "distance": [{"groups": "1 6", "init": 0.3}, {"groups": "2 1", "init": 0.6}],
    "distance in a plane": [{"groups": "1 6", "dim": "Y N Y", "init": 0.3}],
    "from the origin": [{"groups": "0 6", "init": 0.7}],
    "direction": [{"geometry": "direction", **ALONG}],
    "direction-periodic": [{"geometry": "direction-periodic", **ALONG, "init": 7}],
    "direction-relative": [{"geometry": "direction-relative", "groups": "1 6 3 4", "init": 1}],
    "cylinder": [{"geometry": "cylinder", **ALONG, "groups": "7 6"}],
    "cosine weights": [{"geometry": "direction", **UPWARDS, "groups": "8 6"}],
    "angle": [{"geometry": "angle", "groups": "1 3 4 6", "init": 20}],
    "angle-axis": [{"geometry": "angle-axis", **ALONG, "init": 20}],
    "dihedral": [{"geometry": "dihedral", "groups": "1 3 2 4 5 6", "init": 175}],
    "transformation": [
        {"groups": "1 6", "k": 0},
        {"geometry": "angle", "groups": "1 3 4 6", "k": 30, "init": 20},
        {"geometry": "transformation", "expression": "x1*cos(x2)", "k": 0},
        {"geometry": "transformation", "expression": "x3^2-1/x1", "init": 1},
    ],
    "constant force and flat bottoms": [
        {"type": "constant-force", "groups": "1 6", "k": 40},
        {"type": "flat-bottom", "groups": "2 5", "init": 0.05},
        {"type": "flat-bottom-high", "groups": "3 6", "init": 1},
    ],
}


def gas(sundog, inputs, coordinates, coupling=None, **options):
    used = sorted({int(g) for c in coordinates for g in c.get("groups", "").split()} - {0})
    renumbered = [
        c | {"groups": " ".join(str([0, *used].index(int(g))) for g in c["groups"].split())}
        if "groups" in c
        else c
        for c in coordinates
    ]
    settings = pulling(
        [GROUPS[g - 1] for g in used],
        *({"k": 500} | c for c in renumbered),
        pbc_ref_prev_step_com="yes",
        **options,
    )
    return System(
        sundog, inputs, topology(GAS, GAS=1), ATOMS, **FIELD, **coupling or {}, **settings
    )


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_forces_and_virial(sundog, inputs, geometry):
    """A coordinate that ignores an axis has the whole virial only if a barostat needs it."""
    coupling = SHEARING if geometry == "distance in a plane" else None
    system = gas(sundog, inputs, GEOMETRIES[geometry], coupling, cylinder_r=0.7)
    folder = sundog.mdrun(system.tpr, ranks=4).folder
    frame = read_trr(folder / "out.trr")[0]
    result = Result(frame.x, frame.f, read_edr(folder / "out.edr")[1][0].values)
    assert np.abs(result.f).max() > 5
    assert_agree(system.run().f, result.f, 1e-6)
    system.check_forces(ATOMS, result.f)
    if geometry == "direction-periodic":
        assert not result.virial.any()
        return
    assert_agree(result.virial, virial_from(system.rerun(strained(ATOMS))))
    if geometry != "cosine weights":
        assert_seen(result.virial[~DIAGONAL], result.virial)
        # Its antisymmetric part is the torque.
        torque = np.cross(ATOMS, result.f).sum(axis=0)
        skew = [
            result.energies[f"Vir-{a}{b}"] - result.energies[f"Vir-{b}{a}"]
            for a, b in ("YZ", "ZX", "XY")
        ]
        assert skew == pytest.approx(torque / 2, abs=1e-5 * np.abs(result.virial).max())


def test_a_cylinder_is_the_manuals(sundog, inputs):
    """Its axis goes through the pulled group, and weights fall as (1 - r^2 / R^2)^2."""
    system = gas(
        sundog, inputs, [{"geometry": "cylinder", **UPWARDS, "groups": "7 6"}], cylinder_r=0.6
    )
    pulled, layer = np.average(ATOMS[ORDER[13:]], 0, MASSES[ORDER[13:]]), ORDER[:12]
    inside = np.clip(1 - np.sum((ATOMS[layer] - pulled)[:, :2] ** 2, axis=1) / 0.6**2, 0, None)
    assert 0 < np.count_nonzero(inside) < len(layer)
    want = pulled[2] - np.average(ATOMS[layer, 2], 0, MASSES[layer] * inside**2)
    rows = read_xvg(sundog.mdrun(system.tpr).folder / "out_pullx.xvg")[1]
    assert rows[0, 1] == pytest.approx(want, abs=2e-6)


UNARY = "sin cos tan asin acos atan sinh cosh tanh asinh atanh log log2 log10 exp sqrt".split()
EXPRESSIONS = {
    **{f"{f}(x1*x2)": lambda a, b, f=f: getattr(math, f)(a * b) for f in UNARY},
    "acosh(1+x1)*ln(x2)": lambda a, b: math.acosh(1 + a) * math.log(b),
    "atan2(x1,-x2)": lambda a, b: math.atan2(a, -b),
    "-x1^2 - x2/x1/3 - 1": lambda a, b: -(a**2) - b / a / 3 - 1,
    "x1^x2^2 + 2^-x2*x1": lambda a, b: a ** (b**2) + 2**-b * a,
    "(-x1)^3 * -x2 + +.5e-1": lambda a, b: (-a) ** 3 * -b + 0.05,
    "abs(-x1)*sign(-x2) + rint(2.5)*x2": lambda a, b: -a + 3 * b,
    "min(x1,x2,3) + 2*max(x1,x2)": lambda a, b: min(a, b) + 2 * max(a, b),
    "sum(x1,x2,x2) * avg(x1,1)": lambda a, b: (a + 2 * b) * (a + 1) / 2,
    "x1>0 && x2<=5 ? _pi*x1 : sqrt(-x2)": lambda a, b: math.pi * a,
    "x1==x2 || x1>=9 ? 0 : x1!=x2 ? _e*x2 : 1": lambda a, b: math.e * b,
    "(1 < 2 + x1) * x2": lambda a, b: b,
}


def test_expressions_and_their_derivatives(sundog, inputs):
    """Each has a constant force of its own size, so the two variables get a sum of all slopes."""
    variables = [{"groups": "1 6", "k": 0}, {"groups": "2 5", "k": 0}]
    sizes = np.arange(len(EXPRESSIONS)) + 1
    derived = [
        {"geometry": "transformation", "expression": text, "type": "constant-force", "k": -k}
        for text, k in zip(EXPRESSIONS, sizes, strict=True)
    ]
    tpr = gas(sundog, inputs, variables + derived).tpr
    folder = sundog.mdrun(tpr).folder
    values, forces = (read_xvg(folder / f"out_pull{k}.xvg")[1][0, 1:] for k in "xf")

    def python(*at):
        return np.array([function(*at) for function in EXPRESSIONS.values()])

    # The files have six digits.
    (a, b), h = values[:2], 1e-6
    assert values[2:] == pytest.approx(python(a, b), rel=2e-5)
    slopes = [python(a + h, b) - python(a - h, b), python(a, b + h) - python(a, b - h)]
    assert forces[:2] == pytest.approx(np.array(slopes) @ sizes / (2 * h), rel=1e-4)
    theirs = read_xvg(inputs.reference(tpr) / "out_pullx.xvg")[1][0, 1:]
    assert values == pytest.approx(theirs, rel=2e-5)


@pytest.mark.host
@pytest.mark.parametrize(
    ("text", "flaw"),
    [
        ("x1+x2+10", "x2+10"),
        ("x1+x0+10", "x0+10"),
        ("(x1+1000", "its end"),
        ("x1+1000)", ")"),
        ("x1+y+100", "y+100"),
        ("x1=10000", "=10000"),
        ("atan2(1)", ")"),
        ("x1?10000", "its end"),
    ],
)
def test_an_expression_that_cannot_be_understood(sundog, inputs, tmp_path, text, flaw):
    """grompp would refuse most, so they are put into its file."""
    sound = {"geometry": "transformation", "expression": "x1+10000"}
    data = gas(sundog, inputs, [{"groups": "1 6"}, sound]).tpr.read_bytes()
    (tmp_path / "in.tpr").write_bytes(data.replace(b"x1+10000", text.encode()))
    run = sundog.mdrun(tmp_path / "in.tpr", status=2)
    assert f"pull-coord2-expression cannot be understood at '{flaw}'" in run.message
    assert not list(run.folder.iterdir())
