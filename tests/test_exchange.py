"""Replica exchange: its decisions, what moves, the ensembles, restarts and refusals."""

import random
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import contents, wait_for
from files import checkpoint_step, nearest_image, read_edr, read_trr, read_xvg, rms, series
from hybrids import perturbed_mixture, states
from pulling import corner_molecules, pulling
from replicas import (
    BAR_NM3,
    BOLTZMANN,
    GAS,
    QUIET,
    assert_same_outputs,
    command,
    exchanged,
    gas,
    lay_out,
    read_attempts,
    repl_lines,
    run_set,
)
from systems import (
    FORCE_FIELD,
    GMX,
    MIXTURE,
    REFERENCE,
    barostat,
    gmx,
    gmx_mdrun,
    thermostat,
    topology,
)
from test_campaigns import KILLS
from test_protocols import RESTRAINTS, SITE_CHARGES, full_tensor, molecules
from validation.estimates import jackknife

FIXTURES = Path(__file__).parent / "fixtures"
# The log has four digits of a change. Rounding leaves about 1e-6 of the mixture's 2e4 kJ/mol.
PRINTED, MIXTURE_NOISE = 6e-4, 0.02


def held_at(temperature, method="v-rescale", **more):
    return thermostat(method, ref_t=f"{temperature} {temperature}", **more)


def motionless(inputs):
    """Five replicas whose energies and volumes never change, so that only the seed decides."""
    top = GAS.format(mass=1e12, mass_b=1e12, restraint="", count=2)
    top += "[ intermolecular_interactions ]\n[ bonds ]\n1 2 6 0 100\n"
    mdp = {"nsteps": 120, "coulombtype": "cut-off", "comm_mode": "none", **QUIET}
    mdp |= {"tcoupl": "v-rescale", "tc_grps": "System", "tau_t": 1, "nsttcouple": 5}
    return [
        inputs.custom(
            top,
            [("Z", (1, 1, 1)), ("Z", (1 + apart, 1, 1))],
            edge,
            **mdp,
            **barostat("berendsen", compressibility=1e-20, ref_p=1 + k),
            ref_t=100 + 50 * k,
        )
        for k, (apart, edge) in enumerate(
            [(0.25, 4), (0.5, 5), (0.125, 3), (0.375, 4.5), (0.625, 3.5)]
        )
    ]


@pytest.mark.parametrize("trials", [0, 7])
def test_the_decisions_and_the_log_are_those_of_gromacs(sundog, inputs, trials):
    """The fixtures have the lines of the third replica, from gmx_mpi 2026.3 with these options."""
    places = exchanged(sundog, motionless(inputs), "-replex", 5, "-reseed", 1993, "-nex", trials)
    want = (FIXTURES / f"gromacs-nex{trials}.repl").read_text().splitlines()
    assert repl_lines(places[2] / "out.log") == want


@pytest.mark.parametrize(
    ("trials", "words"),
    [(0, []), (9, []), (9, ["-hrex"]), (9, ["-ntmpi", 8])]
    + [(trials, ["-ntmpi", ranks]) for trials in (0, 9) for ranks in (2, 3, 4)],
    ids=str,
)
def test_each_state_goes_where_the_log_says_after_its_frame(sundog, inputs, trials, words):
    """Free atoms fly straight on, at speeds that suit each new temperature."""
    temperatures, dt = [100, 150, 220, 300], 0.01
    mdp = {"dt": dt, "nsteps": 40, "nstxout": 1, "nstvout": 1, "gen_vel": "yes"}
    mdp |= {"continuation": "no", "tcoupl": "v-rescale", "tau_t": 1e15}
    mdp |= barostat("berendsen", compressibility=1e-20, ref_p=2)
    tprs = [
        gas(inputs, 300, 4 + k / 4, **mdp, ref_t=t, gen_temp=t, gen_seed=k + 1)
        for k, t in enumerate(temperatures)
    ]
    places = exchanged(sundog, tprs, "-replex", 3, "-nex", trials, *words)
    sources = {a.step: a.sources for a in read_attempts(places[0] / "out.log")}
    assert list(sources) == list(range(3, 40, 3))
    assert 8 < sum(k != i for each in sources.values() for i, k in enumerate(each)) < 48
    assert_flights_go_on(places, temperatures, dt)


def assert_flights_go_on(places, temperatures, dt):
    sources = {a.step: a.sources for a in read_attempts(places[0] / "out.log")}
    frames = [read_trr(place / "out.trr") for place in places]
    for step in range(40):
        for own, source in enumerate(sources.get(step, range(len(places)))):
            before, after = frames[source][step], frames[own][step + 1]
            v = before.v * np.sqrt(temperatures[own] / temperatures[source])
            assert np.array_equal(after.box, before.box)
            assert np.allclose(after.v, v, rtol=1e-6, atol=0)
            assert np.abs(nearest_image(after.x - before.x - dt * v, after.box)).max() < 2e-6


@pytest.mark.parametrize("words", [[], ["-hrex", "-ntmpi", 6]], ids=str)
def test_steps_are_repeated_only_as_far_back_as_the_last_exchange(sundog, inputs, words):
    """One state has atoms that outrun the lists of each replica that it comes to. They have pairs,
    but too little charge for a force. The capacities overflow as well."""
    top = GAS.format(mass=20, mass_b=20, restraint="", count=100).replace("Z 1 0 20", "Z 1 1e-9 20")
    atoms = [("Z", x) for x in np.random.RandomState(1).uniform(0, 4, (100, 3)).tolist()]
    mdp = {"dt": 0.01, "nsteps": 40, "nstxout": 1, "nstvout": 1, "gen_vel": "yes", "gen_seed": 1}
    mdp |= {"continuation": "no", "tcoupl": "v-rescale", "tc_grps": "System", "tau_t": 1e15}
    mdp |= {"coulombtype": "cut-off", "comm_mode": "none"}
    ladder = {300: 1e5, 310: 10, 320: 10}
    tprs = [inputs.custom(top, atoms, 4, **mdp, ref_t=t, gen_temp=g) for t, g in ladder.items()]
    places = lay_out(sundog, tprs)
    run_set(sundog, places, "-replex", 7, *words, env={"SUNDOG_TINY_BUFFERS": "1"})
    assert [a.step for a in read_attempts(places[2] / "out.log")] == [7, 14, 21, 28, 35]
    assert "Replanned from step 14 for atoms that move" in (places[2] / "out.log").read_text()
    assert_flights_go_on(places, list(ladder), 0.01)


@pytest.mark.parametrize("ranks", [[], ["-ntmpi", 4]], ids=str)
def test_a_state_goes_on_in_another_replica_as_it_would_have_in_its_own(sundog, inputs, ranks):
    """With virtual sites, coupled constraints, scaled restraints and a box that shears."""
    mdp = molecules(RESTRAINTS, SITE_CHARGES, water_site=True) | full_tensor("parrinello-rahman")
    mdp |= held_at(300, tau_t="1e9 1e9") | {"constraints": "all-bonds", "refcoord_scaling": "all"}
    mdp |= {"tau_p": 2, "gen_vel": "yes", "nsteps": 20, "nstxout": 20, "nstvout": 20, "dt": 0.001}
    tprs = [inputs.edited(**mdp, gen_seed=seed) for seed in (1, 2)]
    places = exchanged(sundog, tprs, "-replex", 10, "-hrex", *ranks)
    (attempt,) = read_attempts(places[0] / "out.log")
    assert abs(attempt.change) < MIXTURE_NOISE and attempt.sources == [1, 0]
    for place, tpr in zip(places, tprs[::-1], strict=True):
        got, want = (read_trr(f / "out.trr")[-1] for f in (place, sundog.mdrun(tpr).folder))
        assert np.allclose(got.box, want.box, rtol=0, atol=2e-6)
        assert rms(nearest_image(got.x - want.x, want.box)) < 1e-5


def test_a_replica_that_blows_up_ends_the_set(sundog, inputs):
    """Its spring is too stiff for the time step."""
    tprs = [gas(inputs, 2, 4, (k, k), **SAMPLED, ref_t=300) for k in (100, 100, 1e6)]
    places = lay_out(sundog, tprs)
    assert run_set(sundog, places, "-replex", 5, "-hrex", status=4).message.startswith("sundog: r2")
    assert not any((place / "out.gro").exists() for place in places)


def changes_of(places):
    """The step, the pair and the change of each attempt."""
    found = [
        (attempt.step, attempt.pair, attempt.change)
        for index, place in enumerate(places)
        for attempt in read_attempts(place / "out.log")
        if attempt.pair[:1] == (index,)
    ]
    assert len(found) >= 4
    return found


def energies_by_step(path):
    return {frame.step: frame.values for frame in read_edr(path)[1]}


def softened():
    """The perturbed mixture, with constraints that keep their lengths."""
    return perturbed_mixture().replace(" 0.112 280000", "")


@pytest.mark.parametrize("kind", ["temperature", "lambda", "both"])
def test_the_changes_follow_from_the_energies_in_the_files(sundog, inputs, kind):
    """The replicas skip a lambda state, which is then no neighbour in their own files."""
    temperatures = [300] * 3 if kind == "lambda" else [300, 304, 309]
    chosen = [1] * 3 if kind == "temperature" else [0, 1, 3]
    pressures = [1, 300, 700]
    path = [[k, k, k, 0, 0] for k in (0, 0.01, 0.015, 0.02)]

    def tprs(neighbours):
        return [
            inputs.edited(
                softened(),
                **held_at(t),
                **barostat("c-rescale", ref_p=p),
                **states(path, state) | {"calc_lambda_neighbors": neighbours},
                nstdhdl=5,
                nstenergy=5,
                dispcorr="enerpres",
            )
            for t, p, state in zip(temperatures, pressures, chosen, strict=True)
        ]

    words = ["-replex", 5, "-reseed", 3]
    places, narrow = (exchanged(sundog, tprs(neighbours), *words) for neighbours in (-1, 1))
    energies = [energies_by_step(place / "out.edr") for place in places]
    rows = [read_xvg(place / "out.xvg")[1] for place in places]

    def reduced(ensemble, state, step):
        values = energies[state][step]
        energy = values["Potential"] + rows[state][step // 5, -5 + chosen[ensemble]]
        work = pressures[ensemble] * values["Volume"] * BAR_NM3
        return (energy + work) / (BOLTZMANN * temperatures[ensemble])

    for step, (a, b), change in changes_of(places):
        want = sum(reduced(i, k, step) - reduced(i, i, step) for i, k in ((a, b), (b, a)))
        assert change == pytest.approx(want, rel=PRINTED, abs=2e-3)
    first, again = (changes_of(each)[0] for each in (places, narrow))
    assert again[2] == pytest.approx(first[2], rel=PRINTED, abs=MIXTURE_NOISE)
    near = rows[2][0, -5:-1][chosen[2] - 1 : chosen[2] + 2]
    own = read_xvg(narrow[2] / "out.xvg")[1][0, -1 - len(near) : -1]
    assert own == pytest.approx(near, abs=MIXTURE_NOISE)


def unlike_hamiltonians(inputs):
    """They differ in charges, a dihedral, an umbrella, the temperature and the pressure."""
    tprs = []
    for k in range(3):
        edited = FORCE_FIELD.replace("SOL OW  1 -0.834", f"SOL OW  1 {-0.834 + 0.0004 * k:.4f}")
        edited = edited.replace("40 0.4 1", f"40 {0.4 + 0.1 * k:.1f} 1")
        umbrella = {"groups": "1 2", "k": 50, "init": 0.5 + 0.05 * k}
        tprs.append(
            inputs.edited(
                topology(MIXTURE).replace(FORCE_FIELD, edited),
                **held_at(300 + 2 * k, "nose-hoover", tau_t="1 1"),
                **barostat("parrinello-rahman", ref_p=1 + 100 * k, tau_p=2),
                **pulling(corner_molecules(inputs)[:2], umbrella),
                **{"nsteps": 40, "nstcalcenergy": 1, "nstenergy": 1, "nstxout": 5},
            )
        )
    return tprs


@pytest.mark.parametrize("ranks", [[], ["-ntmpi", 6]], ids=str)
def test_hrex_agrees_with_reruns(sundog, inputs, ranks):
    """They are GROMACS's if it has double precision. In single, it rounds by half the tolerance."""
    tprs = unlike_hamiltonians(inputs)
    places = exchanged(sundog, tprs, "-replex", 5, "-hrex", "-reseed", 3, *ranks)
    reduced = {}
    for i, k in np.ndindex(3, 3):
        folder = sundog.new_folder()
        words = ["-rerun", places[k] / "out.trr"]
        if REFERENCE != GMX:
            gmx_mdrun(folder, "-s", tprs[i], "-deffnm", "out", *words)
        else:
            sundog.mdrun(tprs[i], *words, folder=folder)
        volumes = series(places[k] / "out.edr", "Volume")[::5]
        enthalpy = series(folder / "out.edr", "Potential") + (1 + 100 * i) * volumes * BAR_NM3
        reduced[i, k] = enthalpy / (BOLTZMANN * (300 + 2 * i))
    for step, (a, b), change in changes_of(places):
        want = reduced[a, b] + reduced[b, a] - reduced[a, a] - reduced[b, b]
        assert change == pytest.approx(want[step // 5], rel=PRINTED, abs=MIXTURE_NOISE)
    attempts = read_attempts(places[0] / "out.log")
    assert sum(a.sources != [0, 1, 2] for a in attempts) >= 3


def test_the_centres_of_wide_pull_groups_go_with_the_atoms(sundog, inputs):
    """The group is wider than half of the box, so only its previous centre gives its images."""
    top = GAS.format(mass=1e12, mass_b=1e12, restraint="", count=4)
    group = {"atoms": range(3), "pbcatom": 2}
    mdp = pulling([group, [3]], {"groups": "1 2", "k": 0}, pbc_ref_prev_step_com="yes")
    mdp |= {"tcoupl": "v-rescale", "tc_grps": "System", "tau_t": 1, "pull_print_com": "yes"}
    tprs = [
        inputs.custom(
            top,
            [("Z", (centre + offset, 1, 1)) for offset in (-1.5, 0, 1.5, 0.5)],
            4,
            **mdp | {"ref_t": t, "nsteps": 20, "coulombtype": "cut-off"},
        )
        for centre, t in ((1.6, 300), (2.4, 310))
    ]
    places = exchanged(sundog, tprs, "-replex", 4)
    centres = read_xvg(places[0] / "out_pullx.xvg")[1][:, 2]
    assert centres == pytest.approx([1.6, 2.4, 2.4, 1.6, 1.6], abs=1e-4)


SAMPLED = {"integrator": "sd", "dt": 0.01, "tau_t": 0.5, "nsteps": 16000, "nstenergy": 5}
STIFFNESS, MASSES = (100, 400), (20, 60)


def oscillators(inputs, temperature, state, **more):
    """Their stiffness and their mass both depend on lambda."""
    path = states([[0, 0, 0, k, k] for k in (0, 0.4, 1)], state)
    mdp = SAMPLED | path | more
    return gas(inputs, 2, 4, STIFFNESS, MASSES, **mdp, ref_t=temperature, nstdhdl=0)


def test_other_masses_count_at_the_temperature_that_the_velocities_come_from(sundog, inputs):
    """The stiffnesses are 100 and 220, and the masses 20 and 36. A frame has the velocities that
    move, which lack the noise of its step."""
    tprs = [oscillators(inputs, t, state, nstvout=50) for state, t in enumerate((200, 450))]
    places = exchanged(sundog, tprs, "-replex", 50, "-nsteps", 500)
    energies = [energies_by_step(place / "out.edr") for place in places]
    squares = [{f.step: np.sum(f.v**2) for f in read_trr(place / "out.trr")} for place in places]
    for step, _, change in changes_of(places):
        u0, u1 = (each[step]["Potential"] for each in energies)
        k0, k1 = 20 / 2 * squares[0][step], 36 / 2 * squares[1][step]
        want = (u1 / 2.2 - u0 + 0.8 * k0) / 200 + (2.2 * u0 - u1 - 0.8 / 1.8 * k1) / 450
        assert change == pytest.approx(want / BOLTZMANN, rel=PRINTED, abs=1e-4)


@pytest.mark.parametrize("ranks", [[], ["-ntmpi", 4]], ids=str)
def test_thermostats_weigh_a_new_state_with_its_new_masses(sundog, inputs, ranks):
    """This thermostat brings each group of free atoms to its temperature in one step."""
    mdp = {"tcoupl": "berendsen", "nsttcouple": 1, "dt": 0.01, "nsteps": 20, "nstvout": 1}
    mdp |= {"tc_grps": "A B", "tau_t": "0.01 0.01", "ref_t": "300 300", "nstdhdl": 0}
    mdp |= {"index": {"A": range(1, 4), "B": range(4, 9)}, "gen_vel": "yes", "continuation": "no"}
    path, masses = [[0] * 5, [1] * 5], (20, 24)
    tprs = [gas(inputs, 8, 4, (), masses, **mdp, **states(path, k), gen_seed=k + 1) for k in (0, 1)]
    places = exchanged(sundog, tprs, "-replex", 5, *ranks)
    assert any(attempt.sources == [1, 0] for attempt in read_attempts(places[0] / "out.log"))
    for place, mass in zip(places, masses, strict=True):
        for frame in read_trr(place / "out.trr")[5:]:
            for v in np.split(frame.v, [3]):
                assert mass * np.mean(v**2) / BOLTZMANN == pytest.approx(300, rel=1e-5)


def assert_mean(samples, want, name):
    """Within four standard errors, which must be small enough to tell."""
    found = jackknife(np.mean, samples[len(samples) // 20 :])
    assert abs(found.value - want) < 4 * found.error < 0.2 * want, (name, found, want)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("temperatures", "chosen", "words"),
    [
        ([150, 300, 600], [1, 1, 1], []),
        ([300, 300, 300], [0, 1, 2], []),
        ([200, 300, 450], [0, 1, 2], ["-nex", 10]),
    ],
    ids=["temperature", "lambda", "both"],
)
def test_oscillators_keep_their_ensembles(sundog, inputs, temperatures, chosen, words):
    """Each has 3 kT / 2 of either energy. Exchanges come ten times as fast as friction acts."""
    tprs = [oscillators(inputs, *pair) for pair in zip(temperatures, chosen, strict=True)]
    places = exchanged(sundog, tprs, "-replex", 5, *words)
    for place, temperature in zip(places, temperatures, strict=True):
        for name in ("Potential", "Kinetic En."):
            assert_mean(series(place / "out.edr", name), 3 * BOLTZMANN * temperature, name)


@pytest.mark.unsanitized
def test_oscillators_of_other_topologies_keep_their_ensembles(sundog, inputs):
    ladder = [(100, 300), (250, 400), (600, 250)]
    tprs = [gas(inputs, 2, 4, (k, k), **SAMPLED, ref_t=t) for k, t in ladder]
    places = exchanged(sundog, tprs, "-replex", 5, "-hrex")
    for place, (_, temperature) in zip(places, ladder, strict=True):
        assert_mean(series(place / "out.edr", "Potential"), 3 * BOLTZMANN * temperature, place)


@pytest.mark.unsanitized
def test_an_ideal_gas_keeps_its_volumes(sundog, inputs):
    """The mean volume of N atoms is (N + 1) kT / P."""
    ladder = [(280, 3), (300, 2.6), (330, 2.3)]
    coupling = {"tau_p": 1, "compressibility": 0.3, "nstpcouple": 1}
    tprs = [
        gas(inputs, 20, 7, **SAMPLED, **barostat("c-rescale", ref_p=p, **coupling), ref_t=t)
        for t, p in ladder
    ]
    places = exchanged(sundog, tprs, "-replex", 5)
    for place, (t, p) in zip(places, ladder, strict=True):
        assert_mean(series(place / "out.edr", "Volume"), 21 * BOLTZMANN * t / (p * BAR_NM3), place)


def test_replicas_of_one_seed_have_noise_of_their_own(sundog, inputs):
    tpr = gas(inputs, 100, **SAMPLED | {"nsteps": 10, "nstvout": 10, "ref_t": 300})
    places = exchanged(sundog, [tpr, tpr], "-replex", 100, "-hrex")
    first, second = (read_trr(place / "out.trr")[-1].v.ravel() for place in places)
    assert abs(np.corrcoef(first, second)[0, 1]) < 4 / np.sqrt(300)


SMOOTH = {"dt": 0.001, "nsteps": 300, "nstcalcenergy": 1, "nstenergy": 1, "nsttcouple": 1}
SMOOTH |= {"gen_vel": "yes", "continuation": "no", "tcoupl": "nose-hoover", "tau_t": 1}


@pytest.mark.parametrize("words", [[], ["-hrex"]], ids=str)
def test_the_conserved_energy_does_not_jump(sundog, inputs, words):
    """Without -hrex the masses depend on lambda too."""
    path = [[0, 0, 0, k, 0 if words else k] for k in (0, 0.2)]
    tprs = [
        gas(inputs, 4, 4, STIFFNESS, MASSES, **SMOOTH, **states(path, k), ref_t=t, gen_seed=k + 1)
        for k, t in enumerate((300, 400))
    ]
    for place in exchanged(sundog, tprs, "-replex", 7, *words):
        total, conserved = (series(place / "out.edr", n) for n in ("Total Energy", "Conserved En."))
        assert np.abs(np.diff(conserved)).max() < 0.01 * np.abs(np.diff(total)).max()


def test_the_velocity_of_the_box_is_scaled_like_those_of_the_atoms(sundog, inputs):
    """Parrinello-Rahman changes it only in steps 1, 6, 11 and so on."""
    coupling = barostat("parrinello-rahman", ref_p=10, compressibility=0.01, tau_p=2)
    temperatures = (300, 330)
    tprs = [
        gas(inputs, 20, 4 + k / 10, **SMOOTH, **coupling, ref_t=t, gen_seed=k + 1)
        for k, t in enumerate(temperatures)
    ]
    places = exchanged(sundog, tprs, "-replex", 1)
    speeds = [series(place / "out.edr", "Box-Vel-XX") for place in places]
    swaps = [a.step for a in read_attempts(places[0] / "out.log") if a.sources == [1, 0]]
    swaps = np.array([step for step in swaps if step % 5 > 1])
    assert len(swaps) > 20 and np.all(speeds[1][swaps] != 0)
    assert speeds[0][swaps + 1] == pytest.approx(speeds[1][swaps] * np.sqrt(300 / 330), rel=1e-6)
    total, conserved = (series(places[0] / "out.edr", n) for n in ("Total Energy", "Conserved En."))
    assert np.abs(np.diff(conserved)[swaps]).max() < 0.01 * np.abs(np.diff(total)[swaps]).max()


def test_lists_are_planned_again_for_a_box_that_is_too_small_for_them(sundog, inputs):
    mdp = {"tcoupl": "v-rescale", "tau_t": 1, "nsteps": 20}
    mdp |= barostat("berendsen", compressibility=1e-20, ref_p=0)
    tprs = [
        gas(inputs, 4, edge, **mdp, ref_t=t, rlist=rlist)
        for edge, t, rlist in ((2.5, 300, 1.05), (8, 310, 3))
    ]
    places = exchanged(sundog, tprs, "-replex", 10)
    assert "from step 10 for a box of 15.62 nm^3" in (places[1] / "out.log").read_text()


def restartable(inputs):
    mdp = {"nsteps": 60, "nstxout": 5, "nstvout": 5, "nstfout": 0}
    return [inputs.mixture(**held_at(t), **barostat("c-rescale"), **mdp) for t in (300, 302, 304)]


@pytest.mark.parametrize(
    ("stop", "words"),
    [(20, []), (30, ["-nex", 5]), (31, ["-hrex"]), (37, ["-ntmpi", 6])],
    ids=str,
)
def test_a_set_resumes_to_the_bit_and_exchanges_once(sundog, inputs, stop, words):
    """It stops at an exchange with a search, at one without, just after one, and between two."""
    words = ["-replex", 10, "-reprod", "-nstlist", 20, *words]
    whole = exchanged(sundog, restartable(inputs), *words)
    parts = exchanged(sundog, restartable(inputs), *words, "-nsteps", stop)
    run_set(sundog, parts, *words, "-cpi")
    assert_same_outputs(parts, whole)
    got, want = (each[1] / "out.log" for each in (parts, whole))
    assert read_attempts(got) == read_attempts(want)
    assert any(attempt.sources != [0, 1, 2] for attempt in read_attempts(want))
    assert repl_lines(got)[-15:] == repl_lines(want)[-15:]


@pytest.mark.host
def test_a_set_that_is_stopped_at_an_exchange_makes_up_for_it(sundog, inputs):
    tprs = [gas(inputs, 8, 4, (100, 100), **SAMPLED, ref_t=t, nstxout=50) for t in (300, 350)]
    parts, words = lay_out(sundog, tprs), ["-replex", 50, "-reprod"]
    endless = command(sundog, parts, *words, "-nsteps", -1)
    with sundog.in_background(*endless, folder=parts[0].parent) as process:
        wait_for(parts[1] / "out.trr", process)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 1
    step = checkpoint_step(parts[0] / "out.cpt")
    assert step % 50 == 0 and step == checkpoint_step(parts[1] / "out.cpt")
    run_set(sundog, parts, *words, "-cpi", "-nsteps", 200)
    whole = exchanged(sundog, tprs, *words, "-nsteps", step + 200)
    assert_same_outputs(parts, whole)
    assert read_attempts(parts[0] / "out.log") == read_attempts(whole[0] / "out.log")


@pytest.mark.host
def test_kills_and_other_ranks_change_no_exchange(sundog, inputs):
    """KILLS sets their number. The last job is elastic."""
    mdp = SAMPLED | {"nstxout": 70, "nstenergy": 50}
    tprs = [gas(inputs, 8, 4, (100, 100), **mdp, ref_t=t) for t in (300, 350, 400)]
    words, moments = ["-replex", 20, "-nex", 9, "-reprod", "-cpi"], random.Random(22)
    parts = exchanged(sundog, tprs, *words, "-nsteps", 100)
    for _ in range(KILLS):
        ranks = moments.choice([1, 2, 3])
        endless = command(sundog, parts, *words, "-cpt", 0, "-nsteps", -1, "-ntmpi", ranks)
        with sundog.in_background(*endless, folder=parts[0].parent) as process:
            time.sleep(moments.uniform(0, 0.2 if ranks == 1 else 1))
            process.kill()
            assert process.wait() == -signal.SIGKILL, process.stderr.read()
            process.stderr.read()  # until the ranks have gone too
    elastic = [
        "elastic",
        "-launcher",
        "local",
        "-sample",
        0.05,
        "-plan",
        "1,3",
        "-every",
        500,
        "--",
    ]
    mdrun = command(sundog, parts, *words, "-nsteps", 8000)[1:]
    run = sundog.call(*elastic, *mdrun, folder=parts[0].parent)
    assert run.status == 0, run.stderr
    whole = exchanged(sundog, tprs, *words, "-nsteps", checkpoint_step(parts[0] / "out.cpt"))
    assert_same_outputs(parts, whole)
    got, want = (each[0] / "out.log" for each in (parts, whole))
    assert read_attempts(got) == read_attempts(want)
    assert repl_lines(got)[-8:] == repl_lines(want)[-8:]


def test_a_replica_goes_on_alone_or_in_another_set(sundog, inputs):
    tprs = [gas(inputs, **SAMPLED, ref_t=t) for t in (300, 310, 320)]
    places = exchanged(sundog, tprs, "-replex", 5, "-nsteps", 20)
    sundog.resume("out.tpr", places[2], "-nsteps", 10)
    run_set(sundog, places[:2], "-replex", 5, "-nsteps", 10, "-cpi")
    assert "Repl  2 attempts, 1 odd, 1 even" in repl_lines(places[0] / "out.log")
    gmx(places[0], "check", "-e", "out.edr")


def mixture_with(inputs, changes=(), **settings):
    top = topology(MIXTURE)
    for old, new in changes:
        assert old in top
        top = top.replace(old, new)
    return inputs.edited(top, **held_at(310) | settings)


UMBRELLA = pulling([[0], [8]], {"groups": "1 2", "k": 50, "init": 1})
UNEVEN = barostat("c-rescale", pcoupltype="semiisotropic", ref_p="1 9", compressibility="1e-5 1e-5")


@pytest.mark.host
@pytest.mark.parametrize(
    ("changes", "settings", "words", "status", "text"),
    [
        ([], held_at(300), [], 2, "nothing to exchange"),
        ([], held_at(290), [], 2, "rising order of ref-t, but r0 has 300 and then r1 has 290"),
        ([], {"ref_t": "310 320"}, [], 2, "one constant ref-t"),
        ([], {"tcoupl": "no"}, [], 2, "one constant ref-t"),
        ([], {"tcoupl": "nose-hoover", "tau_t": "0 0"}, [], 2, "a thermostat holds"),
        ([], {"integrator": "sd", "tau_t": "0 0"}, [], 2, "a thermostat holds"),
        ([], {"integrator": "steep"}, [], 2, "one constant ref-t"),
        ([], {"tcoupl": "nose-hoover"}, ["-hrex"], 2, "their tcoupl"),
        ([], {"dt": 0.001}, ["-hrex"], 2, "dt"),
        ([], barostat("c-rescale"), ["-hrex"], 2, "their pcoupl"),
        ([], {"box": "triclinic"}, ["-hrex"], 2, "their boxes"),
        ([], {"constraints": "none"}, ["-hrex"], 2, "their constraints"),
        ([], {"freezegrps": "ION", "freezedim": "Y N N"}, ["-hrex"], 2, "their frozen atoms"),
        ([("X  35.450", "X  36")], {}, ["-hrex"], 2, "their masses"),
        ([("X 1 -1", "X 1 -0.9")], {}, [], 2, "their charges; -hrex allows"),
        ([("0.34 0.9", "0.34 0.8")], {}, [], 2, "their Lennard-Jones"),
        ([("40 0.4 1", "40 0.5 1")], {}, [], 2, "their bonded terms"),
        ([], {"rcoulomb": 0.9}, [], 2, "electrostatics"),
        ([], UMBRELLA, [], 2, "their pull coordinates"),
        ([], {"userreal1": 5}, [], 2, "their userint or userreal"),
        ([], {"electric_field_x": "1 0 0 0"}, [], 3, "exchange with an electric field"),
        ([], {"free_energy": "yes", "init_lambda": 0, "delta_lambda": 1e-3}, [], 3, "delta-lambda"),
        ([], {}, ["-plumed"], 3, "exchange with PLUMED"),
        ([], {}, ["-rerun", "out.tpr"], 2, "-rerun"),
    ],
)
def test_inputs_that_cannot_be_exchanged(sundog, inputs, changes, settings, words, status, text):
    tprs = [mixture_with(inputs, **held_at(300)), mixture_with(inputs, changes, **settings)]
    assert_refused(sundog, tprs, ["-replex", 10, *words], status, text)


def assert_refused(sundog, tprs, words, status, text):
    places = lay_out(sundog, tprs)
    before = [contents(place) for place in places]
    assert text in run_set(sundog, places, *words, status=status).message
    assert [contents(place) for place in places] == before


@pytest.mark.host
def test_exchanges_that_would_not_keep_the_ensembles(sundog, inputs):
    def refused(tprs, status, text):
        assert_refused(sundog, tprs, ["-replex", 10], status, text)

    refused([inputs.mixture(**held_at(t, "berendsen")) for t in (300, 310)], 2, "Berendsen")
    refused([inputs.mixture(**held_at(t), **UNEVEN) for t in (300, 310)], 3, "between the axes")
    path = [[0] * 5, [0.1] * 5]
    windows = [
        inputs.edited(perturbed_mixture(), **held_at(300), **states(path, k)) for k in (0, 1)
    ]
    refused(windows, 3, "constraints that depend on lambda")
    refused([gas(inputs, **awh_on_a_distance(t)) for t in (300, 310)], 3, "exchange with AWH")


@pytest.mark.host
def test_boxes_of_one_volume_but_another_tilt_are_refused(sundog, inputs):
    boxes = {300: 4, 310: [[4, 0, 0], [0, 4, 0], [2, 2, 4]]}
    tprs = [gas(inputs, 4, box, **SAMPLED, ref_t=t) for t, box in boxes.items()]
    assert_refused(sundog, tprs, ["-replex", 10], 2, "their boxes")


@pytest.mark.host
def test_lambda_may_not_move_the_centre_of_a_pull_group(sundog, inputs):
    def windows(group, mass_lambda):
        mdp = SAMPLED | pulling([group, [3]], {"groups": "1 2", "k": 1}) | {"nsteps": 20}
        path = [[0] * 5, [1, 1, 1, 1, mass_lambda]]
        return [gas(inputs, 4, 9, (), MASSES, **mdp, **states(path, k), ref_t=300) for k in (0, 1)]

    assert_refused(sundog, windows([0, 1], 1), ["-replex", 10], 3, "masses within a pull group")
    exchanged(sundog, windows([0, 1], 0), "-replex", 10)
    exchanged(sundog, windows([0], 1), "-replex", 10)


def awh_on_a_distance(temperature):
    coordinate = {"type": "external-potential", "potential_provider": "awh", "groups": "1 2"}
    axis = {"start": 0.2, "end": 1.4, "force_constant": 5000, "diffusion": 0.003}
    return (
        SAMPLED
        | pulling([[0], [1]], coordinate)
        | {"ref_t": temperature, "awh": "yes", "awh_nstout": 100, "awh1_ndim": 1, "edge": 8}
        | {f"awh1_dim1_{key}": value for key, value in axis.items()}
    )


@pytest.mark.host
@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("-replex 10", "-replex needs -multidir"),
        ("-hrex -multidir a b", "-hrex needs -replex"),
        ("-replex 10 -nex -1 -multidir a b", "-nex"),
        ("-rest2 SOL -rest2-max 400", "-rest2 needs -multidir"),
        ("-rest2 SOL -multidir a b", "-rest2 needs -rest2-max"),
        ("-rest2-max 400 -multidir a b", "-rest2-max needs -rest2"),
        ("-n index.ndx", "-n is for the group of -rest2"),
    ],
)
def test_options_that_lack_another(sundog, words, text):
    run = sundog.call("mdrun", *words.split())
    assert run.status == 2 and text in run.message
