"""A run judges its prolate split again as its atoms and its box change."""

import itertools
import re

import numpy as np
import pytest
from agreement import assert_runs_are_identical
from files import read_edr, read_trr, rms
from library import Simulation, follow
from replicas import exchanged
from systems import barostat, thermostat
from test_derivatives import molecule, topology
from test_prolate import CONVERGED, coulomb

pytestmark = pytest.mark.unsanitized

CHECK = 200000  # the step, on up to eight domains
FLIGHT, DT = 20, 0.002  # steps, ps
EDGE = 2.82
CHANGE = r"Changed from the prolate split to the input's PME at step (\d+), as (.*):"
OUTPUT = {name: 10 for name in ("nstxout", "nstvout", "nstfout", "nstxout_compressed")}


@pytest.fixture(autouse=True)
def _force_the_split(monkeypatch):
    monkeypatch.setenv("SUNDOG_PROLATE", "1")


def positions(shaking):
    """Of 1,000 ions about the sites of rock salt, with the cations first."""
    sites = sorted(itertools.product(range(10), repeat=3), key=lambda at: sum(at) % 2)
    return np.random.RandomState(1).normal(np.array(sites) * EDGE / 10, shaking)


CRYSTAL = positions(0.012)
GAS = positions(0.15)


def ions(inputs, goal=CRYSTAL, perturbed=False, arrival=CHECK, **settings):
    """They fly from a gas through `goal`, which they reach at the step `arrival`. Their charges
    are too weak to deflect them. If `perturbed`, the system gains a net charge."""
    v = (goal - GAS) / (FLIGHT * DT)
    kinds = {"NA": 0.01, "CL": -0.01, "NEW": "-0.01 16" + " OW 0.03 16" * perturbed}
    molecules = "".join(molecule(name, [("OW", values)]) for name, values in kinds.items())
    top = topology(molecules, NA=500, CL=490, NEW=10)
    mdp = {"init_step": arrival - FLIGHT, "nsteps": 2 * FLIGHT, "comm_mode": "none", **OUTPUT}
    mdp |= {"free_energy": "yes", "init_lambda": 0.25} if perturbed else {}
    atoms = [("A", tuple(numbers)) for numbers in np.hstack([GAS, v]).round(3)]
    return inputs.custom(top, atoms, EDGE, **mdp | settings)


def changes(folder):
    found = re.findall(CHANGE, (folder / "out.log").read_text())
    return [(int(step), why) for step, why in found]


def at_check(folder, step=CHECK):
    frame = next(frame for frame in read_trr(folder / "out.trr") if frame.step == step)
    return frame.f, next(e.values for e in read_edr(folder / "out.edr")[1] if e.step == step)


def virial(energies):
    return np.array([energies[f"Vir-{a}{b}"] for a in "XYZ" for b in "XYZ"])


def errors(found, want):
    """Of the forces, the energy and the virial."""
    (f, energies), (want_f, wanted) = found, want
    of_virial = np.abs(virial(energies) - virial(wanted)).max()
    return np.array([rms(f - want_f), abs(coulomb(energies) - coulomb(wanted)), of_virial])


@pytest.mark.parametrize(("ranks", "perturbed"), [(1, False), (1, True), (2, True)])
def test_charges_that_become_ordered_get_the_inputs_pme(sundog, inputs, ranks, perturbed):
    tpr, tight = (ions(inputs, perturbed=perturbed, **more) for more in ({}, CONVERGED))
    run = sundog.mdrun(tpr, ranks=ranks)
    assert "prolate split" in run.stderr and run.summary["pme_split"] == "gaussian"
    assert changes(run.folder) == [(CHECK, "the charges have become ordered")]
    got, own, want = map(
        at_check, [run.folder, *(sundog.mdrun(t, "-notunepme").folder for t in (tpr, tight))]
    )
    # They are the same sum, but for rounding, and for a GPU's finer grid.
    assert np.all(errors(got, want) < 1.1 * errors(own, want))
    if perturbed:
        assert got[1]["dVremain/dl"] == pytest.approx(own[1]["dVremain/dl"], 1e-4)


def test_that_crystal_is_too_much_for_the_split(sundog, inputs):
    """So the change is needed. Here the ions meet on their lattice long before a check."""
    tpr, tight = (ions(inputs, arrival=FLIGHT, **more) for more in ({}, CONVERGED))
    runs = [sundog.mdrun(tpr), *(sundog.mdrun(t, "-notunepme") for t in (tpr, tight))]
    assert runs[0].summary["pme_split"] == "prolate"
    got, own, want = (at_check(run.folder, FLIGHT) for run in runs)
    assert errors(got, want)[2] > 2 * errors(own, want)[2]


def test_a_gas_and_a_liquid_keep_the_split(sundog, inputs):
    coupled = thermostat("berendsen") | barostat("berendsen")
    liquid = inputs.mixture("triclinic", init_step=CHECK - 10, nsteps=10, **coupled)
    for tpr in (ions(inputs, positions(0.2)), liquid):
        run = sundog.mdrun(tpr)
        assert run.summary["pme_split"] == "prolate" and changes(run.folder) == []


def test_a_box_that_shrinks_far_gets_the_inputs_pme(sundog, inputs):
    """There the input's coarse grid has become a fine one, which the split's band cannot match."""
    squeezed = barostat("berendsen", ref_p=1e5, nstpcouple=1) | {"nstfout": 10, "nstxout": 10}
    top = topology(molecule("A", [("OW", 1)]) + molecule("B", [("OW", -1)]), A=4, B=4)
    atoms = [("A", tuple(at)) for at in np.random.RandomState(1).uniform(0, 6, (8, 3))]
    settings = squeezed | {"init_step": CHECK - 140, "nsteps": 140, "fourierspacing": 0.2}
    tpr, tight = (inputs.custom(top, atoms, 6, **settings | more) for more in ({}, CONVERGED))
    run = sundog.mdrun(tpr)
    assert changes(run.folder) == [(CHECK, "the box has changed too much")]
    again = ["-rerun", run.folder / "out.trr", "-notunepme"]
    own, want = (read_trr(sundog.mdrun(t, *again).folder / "out.trr")[-1].f for t in (tpr, tight))
    assert rms(read_trr(run.folder / "out.trr")[-1].f - want) < 1.1 * rms(own - want)


@pytest.mark.parametrize("ranks", [1, 2])
def test_restarts_around_the_change_are_exact(sundog, inputs, ranks):
    """They come before it, at it, before the next search, and when the order has gone again."""
    coupled = barostat("berendsen", compressibility=1e-7)
    tpr = ions(inputs, perturbed=True, **coupled)
    whole, folder = sundog.mdrun(tpr, "-reprod", ranks=ranks).folder, sundog.new_folder()
    for steps in (FLIGHT - 3, 3, 2, FLIGHT - 5):
        run = sundog.resume(tpr, folder, "-reprod", "-nsteps", steps, ranks=ranks)
        assert "not to the bit" not in run.stderr
    sundog.resume(tpr, folder, "-reprod", ranks=ranks)
    assert_runs_are_identical(folder, whole)
    assert len(changes(whole)) == 1 and changes(folder) == changes(whole)


def test_a_restart_on_other_ranks_keeps_the_inputs_pme(sundog, inputs):
    tpr = ions(inputs)
    folder = sundog.mdrun(tpr).folder
    assert sundog.resume(tpr, folder, "-nsteps", 1, ranks=2).summary["pme_split"] == "gaussian"
    assert "as an earlier part of the run did" in (folder / "out.log").read_text()


@pytest.mark.parametrize("first", [[], ["-notunepme"]], ids=["prolate", "the input's"])
def test_a_restart_judges_the_checkpoint(sundog, inputs, first):
    """No check falls in these steps. A part without the split opens the checkpoints too."""
    tpr = ions(inputs, arrival=FLIGHT)
    folder = sundog.mdrun(tpr, "-nsteps", 2).folder
    sundog.resume(tpr, folder, "-nsteps", FLIGHT - 2, *first)
    assert sundog.resume(tpr, folder, ranks=2).summary["pme_split"] == "gaussian"
    assert "as the charges have become ordered" in (folder / "out.log").read_text()


def test_an_exact_restart_keeps_a_grid_that_has_grown(sundog, inputs):
    """The box swings out along z and back, so the checkpoint's own would need a smaller one."""
    swing = {"pcoupltype": "semiisotropic", "ref_p": "0 50000", "compressibility": "0 2e-4"}
    hot = np.random.RandomState(2).normal(GAS, 0.1)
    tpr = ions(inputs, hot, arrival=FLIGHT, nsteps=100, **barostat("parrinello-rahman", **swing))
    whole, folder = (sundog.mdrun(tpr, "-reprod", "-nsteps", n).folder for n in (100, 90))
    assert "Enlarged the PME grid" in (folder / "out.log").read_text()
    assert read_trr(folder / "out.trr")[-1].box[2, 2] < EDGE
    sundog.resume(tpr, folder, "-reprod")
    assert_runs_are_identical(folder, whole)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_state_that_is_set_is_judged_at_once(sundog, inputs, ranks):
    tpr, tight = (ions(inputs, arrival=FLIGHT, **more) for more in ({}, CONVERGED))
    cases = {"a": (tpr,), "b": (tpr, "-notunepme"), "c": (tight, "-notunepme")}
    sims = [Simulation(sundog, name, *words, ranks=ranks) for name, words in cases.items()]
    script = []
    for each in sims:
        script += [each.create(), each.do("enqueue", 3)]
        for name, x in (("gas", GAS), ("crystal", CRYSTAL)):
            each.write_state(name, EDGE * np.eye(3), x, 0 * x)
            script += [each.at("set", name), each.at("evaluate", "f"), each.do("enqueue", 2)]
        script += [each.do("destroy")]
    follow(sundog, script, ranks=ranks)
    assert changes(sims[0].folder) == [(5, "the charges have become ordered")]
    got, own, want = (each.forces("f") for each in sims)
    assert rms(got - want) < 1.1 * rms(own - want)


def test_replicas_that_exchange_never_take_the_split(sundog, inputs):
    """One of them might leave it, and their energies would no longer compare."""
    held = {"tcoupl": "v-rescale", "tc_grps": "System", "tau_t": 1}
    tprs = [ions(inputs, GAS, **held, ref_t=temperature) for temperature in (300, 310)]
    for place in exchanged(sundog, tprs, "-replex", 10):
        log = (place / "out.log").read_text()
        assert "Repl ex" in log and "prolate" not in log.split("Input Parameters")[1]
