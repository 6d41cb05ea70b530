"""Settings for pulling, and groups of the mixture to pull."""

import numpy as np
from files import nearest_image
from methods import numbered
from systems import BOXES, MIXTURE, PROBE_ATOMS

FIRST_WATER = PROBE_ATOMS + 5 * MIXTURE["AMM"]


def pulling(groups, *coordinates, **options):
    """A group is its atoms, from 0, or a dictionary with `atoms` and its other settings."""
    groups = [dict(g) if isinstance(g, dict) else {"atoms": g} for g in groups]
    index = {f"G{n}": [int(a) + 1 for a in g.pop("atoms")] for n, g in enumerate(groups, 1)}
    return {
        "index": index,
        "pull": "yes",
        "pull_ngroups": len(groups),
        "pull_ncoords": len(coordinates),
        **numbered("pull_group", *({"name": n} | g for n, g in zip(index, groups, strict=True))),
        **numbered("pull_coord", *coordinates),
        **{
            f"pull_{name}": value
            for name, value in ({"nstxout": 5, "nstfout": 5} | options).items()
        },
    }


def corner_molecules(inputs, box="brick"):
    """The two probes and the four waters that are nearest to a corner of the box, and so lie
    across its faces and in different domains."""
    lines = (inputs.relaxed(box) / "conf.gro").read_text().splitlines()[2:-1]
    x = np.array([line[20:44].split() for line in lines], float)
    distance = np.linalg.norm(nearest_image(x, np.array(BOXES[box])), axis=1)
    probes = np.arange(PROBE_ATOMS).reshape(-1, 9)
    waters = FIRST_WATER + np.arange(3 * MIXTURE["SOL"]).reshape(-1, 3)
    nearest = [kind[distance[kind].mean(axis=1).argsort()] for kind in (probes, waters)]
    return [list(map(int, atoms)) for atoms in (*nearest[0][:2], *nearest[1][:4])]
