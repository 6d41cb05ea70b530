"""What Sundog cannot or must not run ends with a status and a message, and writes nothing."""

import struct

import pytest
from conftest import EXAMPLE
from systems import REFERENCE, STOCHASTIC, gmx, thermostat, topology

pytestmark = pytest.mark.host

FULL_TENSOR = {"pcoupltype": "anisotropic", "ref_p": "1 1 1 0 0 0", "compressibility": "1e-5 " * 6}
SETTINGS = {
    "integrator = md-vv": {"integrator": "md-vv"},
    "integrator = bd": {"integrator": "bd", **thermostat("no")},
    "integrator = cg": {"integrator": "cg"},
    "coulombtype = Ewald": {"coulombtype": "ewald"},
    "vdwtype = PME": {"vdwtype": "pme"},
    "pme-order = 3": {"pme_order": 3},
    "pme-order = 7": {"pme_order": 7},
    "epsilon-surface": {"epsilon_surface": 2},
    "3dc": {"ewald_geometry": "3dc"},
    "SHAKE": {"constraint_algorithm": "shake"},
    "comm-mode": {"comm_mode": "linear-acceleration-correction"},
    "acc-grps": {"acc_grps": "Probe", "accelerate": "0 0.1 0"},
    "cos-acceleration": {"cos_acceleration": 0.1},
    "mts": {"mts": "yes", "nstcalcenergy": 10},
}


def assert_refused(run, status, words):
    assert run.status == status and words in run.message, run.stderr
    assert not list(run.folder.iterdir())


@pytest.mark.parametrize("feature", SETTINGS)
def test_a_missing_feature_is_named(sundog, inputs, feature):
    assert_refused(sundog.call("mdrun", "-s", inputs.mixture(**SETTINGS[feature])), 3, feature)


def test_anisotropic_c_rescale_is_named(sundog, inputs):
    try:
        tpr = inputs.mixture(**STOCHASTIC | FULL_TENSOR)
    except AssertionError as refusal:
        if "C-rescale does not support" not in str(refusal):
            raise
        pytest.skip("only an older grompp writes such an input")
    assert_refused(sundog.call("mdrun", "-s", tpr), 3, "C-rescale with pcoupltype = Anisotropic")


@pytest.mark.parametrize(
    ("feature", "section"),
    [
        ("Morse bonds", "[ bonds ]\n1 2 3 0.1 100 10"),
        ("FENE bonds", "[ bonds ]\n1 2 7 0.3 100"),
        ("angle restraints to the z axis", "[ angle_restraints_z ]\n1 2 1 90 10 1"),
        ("flexible constraints", "[ constraints ]\n1 2 1 0"),
    ],
)
def test_a_missing_interaction_is_named(sundog, inputs, feature, section):
    molecule = f"[ moleculetype ]\nM 1\n[ atoms ]\n1 X 1 M A 1 0\n2 X 1 M B 1 0\n{section}\n"
    tpr = inputs.custom(topology({"M": 1}, molecule), [("A", (1, 1, 1)), ("B", (1.1, 1, 1))], 3)
    assert_refused(sundog.call("mdrun", "-s", tpr, "-ntmpi", 2), 3, feature)
    report = sundog.call("inspect", tpr)
    assert_refused(report, 3, feature)
    assert "cannot run" in report.stderr


def test_a_missing_intermolecular_interaction_is_named(sundog, inputs):
    top = (
        topology({"ION": 3}) + "[ intermolecular_interactions ]\n[ angles ]\n1 2 3 6 9 0 0 1 0 0\n"
    )
    tpr = inputs.custom(top, [("X", (1, 1, 1)), ("X", (1.5, 1, 1)), ("X", (1.5, 1.5, 1))], 3)
    assert_refused(sundog.call("mdrun", "-s", tpr), 3, "intermolecular quartic angles")


def test_a_water_cannot_be_frozen_in_part(sundog, inputs):
    tpr = inputs.edited(freezegrps="Oxygens", freezedim="Y Y Y")
    assert_refused(sundog.call("mdrun", "-s", tpr), 3, "only some atoms of a SETTLE water")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("-membed m.dat", 3, "-membed"),
        ("-multi 100", 3, "-multi"),
        ("-nex many", 2, "whole number"),
        ("-pme tpu", 2, "auto|cpu|gpu"),
        ("-noappend yes", 2, "'yes'"),
        ("-halo rdma", 2, "is not auto, direct"),
        ("-halo mpi+direct", 2, "only direct has a fallback"),
        ("-halo-route ring", 2, "auto|neighbours|pulses"),
        ("-dlb yes -reprod", 2, "-dlb yes"),
        ("-fft-ranks every", 2, "-fft-ranks"),
        ("-fft-ranks 2", 2, "-fft-ranks can be at most 1"),
        ("-c out.esp", 3, ".esp"),
        ("-frobnicate", 2, "-frobnicate"),
        ("-nstesp 5", 2, "did you mean -nsteps?"),
        ("-noapend", 2, "did you mean -noappend?"),
        ("maxh 1", 2, "did you mean -maxh?"),
        ("-maxh soon", 2, "needs a number"),
        ("-cpt nan", 2, "needs a number"),
        ("-cpi -append", 2, "state.cpt, which is missing"),
        ("-cpo nowhere/out", 2, "nowhere/out.cpt"),
        ("-x nowhere/out -e nowhere/out", 2, "nowhere/out.edr"),
        ("stray", 2, "stray"),
        ("-nsteps", 2, "needs a value"),
        ("-nsteps 1e3", 2, "whole number"),
        ("-nsteps 1 -nsteps 2", 2, "twice"),
        ("-nb tpu", 2, "auto|cpu|gpu"),
        ("-nt 3 -ntmpi 2", 2, "-nt 3"),
        ("-dd 2 1", 2, "three values"),
        ("-dd 2 1 1", 2, "2 domains"),
        ("-gpu_id 99,", 2, "GPU"),
        ("-c nowhere/out", 2, "nowhere/out.gro"),
    ],
)
def test_options(sundog, words, status, message):
    assert_refused(sundog.call("mdrun", "-s", EXAMPLE, *words.split()), status, message)


def test_a_misspelt_command_gets_a_suggestion(sundog):
    assert_refused(sundog.call("mdurn"), 2, "did you mean mdrun?")


def with_version(data, version):
    at = 8 + -(-struct.unpack_from(">i", data, 4)[0] // 4) * 4 + 4
    return data[:at] + struct.pack(">i", version) + data[at + 4 :]


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        (None, 2, "No such file"),
        (lambda data: b"", 2, "empty"),
        (lambda data: data[: len(data) // 2], 2, "truncated"),
        (lambda data: b"integrator = md\n" * 9, 2, "not a GROMACS run input"),
        (lambda data: with_version(data, 140), 3, "version 140"),
        (lambda data: with_version(data, 73), 3, "version 73"),
    ],
)
@pytest.mark.parametrize("command", [["mdrun", "-s"], ["inspect"]], ids=lambda words: words[0])
def test_damaged_inputs(sundog, tmp_path, command, change, status, message):
    if change:
        (tmp_path / "in.tpr").write_bytes(change(EXAMPLE.read_bytes()))
    assert_refused(sundog.call(*command, tmp_path / "in.tpr"), status, message)


def test_under_a_launcher_a_refusal_is_printed_once(sundog, inputs):
    tpr = inputs.mixture(integrator="md-vv")
    run = sundog.call("mdrun", "-s", tpr, launcher=["mpiexec", "-n", "2"])
    assert run.status == 3 and run.stderr.count("md-vv") == 1


def test_tasks_that_mpi_does_not_join_do_not_share_files(sundog):
    run = sundog.call("mdrun", "-s", EXAMPLE, env={"SLURM_STEP_NUM_TASKS": "4"})
    assert_refused(run, 2, "does not join")


def test_inspect_describes_either_precision(sundog, inputs, tmp_path):
    tpr = inputs.mixture()
    gmx(tmp_path, "convert-tpr", "-s", tpr, "-o", "other.tpr", "-nsteps", 30, program=REFERENCE)
    for path in (tpr, tmp_path / "other.tpr"):
        run = sundog.call("inspect", path)
        assert run.status == 0 and "520 x SOL" in run.stderr and "can run" in run.stderr
    assert ("double precision" in run.stderr) == REFERENCE.endswith("_d")
