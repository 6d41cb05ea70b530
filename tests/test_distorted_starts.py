"""Minimisation from structures that are far from their constraints."""

import re

import numpy as np
import pytest
from files import read_trr, series
from systems import GMX, gmx_mdrun, topology

TRIANGLE = """
[ moleculetype ]
TRI 2
[ atoms ]
1 C 1 TRI A 1  0.3
2 O 1 TRI B 1 -0.7
3 H 1 TRI C 1  0.4
[ constraints ]
1 2 1 0.14
2 3 1 0.10
1 3 1 0.20
"""


def descent_of_triangles(inputs, second, third):
    corners = np.array([[0, 0, 0], [*second, 0], [*third, 0]])
    atoms = [("T", tuple(x + at)) for at in ([1, 1, 1], [1.1, 1.1, 1.35]) for x in corners]
    descent = {"integrator": "steep", "nsteps": 50, "continuation": "no", "coulombtype": "Cut-off"}
    return inputs.custom(topology({"TRI": 2}, TRIANGLE), atoms, 3.0, **descent)


def sides_of_triangles(folder):
    x = read_trr(folder / "out.trr")[-1].x.reshape(2, 3, 3)
    return np.linalg.norm(x - np.roll(x, -1, axis=1), axis=2)


def test_descent_mends_triangles_that_would_end_dynamics(sundog, inputs):
    tpr = descent_of_triangles(inputs, (-0.01, -0.04), (0.13, 0.19))
    folders = (sundog.mdrun(tpr).folder, sundog.new_folder())
    gmx_mdrun(folders[1], "-s", tpr, "-deffnm", "out", program=GMX)  # gmx_d 2022 gets NaN here
    # The limits allow for LINCS of order 4, and for rounding over some 20 steps.
    assert np.abs(sides_of_triangles(folders[0]) - [0.14, 0.10, 0.20]).max() < 1e-4
    got, want = (series(f / "out.edr", "Potential") for f in folders)
    assert got[-1] == pytest.approx(want[-1], rel=1e-3)


def test_a_start_that_cannot_be_constrained_gets_a_warning(sundog, inputs):
    """GROMACS leaves the same side 70% short, and says so."""
    run = sundog.mdrun(descent_of_triangles(inputs, (0, -0.15), (-0.05, 0.09)), "-quiet")
    assert sides_of_triangles(run.folder)[:, 1] == pytest.approx(0.0297, abs=1e-4)
    for text in (run.stderr, (run.folder / "out.log").read_text()):
        assert re.search(r"LINCS WARNING.* (2 and 3|5 and 6) are left 0.0297 nm .*not 0.1 nm", text)
    slightly_off = descent_of_triangles(inputs, (0.17, 0), (0.2, 0.08))
    assert "WARNING" not in sundog.mdrun(slightly_off).stderr
