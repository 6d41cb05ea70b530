"""The reader keeps the input of free energy, pulling and AWH, as gmx dump shows it."""

import re
import struct
import subprocess
from collections import defaultdict

import pytest
from fuzz.seeds import BOX, EACH_KIND, small_input
from methods import AWH, EXPANDED, EXPRESSION, FREE_ENERGY, PULL, SLOW_GROWTH, TEMPERING, pull
from systems import REFERENCE, barostat, gmx, topology, write_gro
from test_log import CONDITIONAL, NEWER, parameters
from test_refusals import assert_refused
from test_run_inputs import joined, split, subset

pytestmark = pytest.mark.host

PULLING = "pulling"
METHODS = {
    "lambda states": (FREE_ENERGY, ["free-energy"]),
    "slow growth": (SLOW_GROWTH, ["free-energy"]),
    "tempering": (TEMPERING, ["simulated tempering", "expanded ensemble"]),
    **{
        f"expanded until {rule}": (
            EXPANDED | {"lmc_weights_equil": rule, f"weight_equil_{rule}": threshold},
            ["free-energy", "expanded ensemble"],
        )
        for rule, threshold in [
            ("wl-delta", 0.01),
            ("number-all-lambda", 11),
            ("number-steps", 12),
            ("number-samples", 13),
            ("count-ratio", 0.9),
        ]
    },
    "pull": (PULL, [PULLING]),
    "awh": (AWH, ["free-energy", PULLING, "AWH"]),
}
# An older gmx dump lacks these lines, or has the last where a newer one does not.
RECENT = re.compile(
    r"\s*(awh\d-(growth-factor|target-metric-scaling|histogram-tolerance)"
    r"|init-lambda-counts|init-wl-histogram-counts|init-weights)"
)
RECENT_VERSION = 138


def contents(sundog, tpr):
    """The values under each key of tests/unit/tpr_dump.h."""
    command = [sundog.build / "tests" / "test_tpr", tpr, "dump"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    found = defaultdict(list, listing=parameters(done.stdout))
    for line in done.stdout.split("Input Parameters:")[0].splitlines():
        key, value = line.split(": ", 1)
        found[key].append(value)
    return found


def gmx_dump(tpr):
    return gmx(tpr.parent, "dump", "-s", tpr)


def assert_listed_as_by_gromacs(found, tpr):
    got = found["listing"]
    dump = gmx_dump(tpr).replace("beta-scalng ", "beta-scaling")  # as GROMACS 2022 misspells it
    want = re.search(r"^inputrec:\n(.*?)^header:", dump, re.M | re.S)[1].splitlines()
    if int(found["version"][0]) < RECENT_VERSION:
        got, want = (
            [n for n in lines if not n.strip().startswith(NEWER + CONDITIONAL)]
            for lines in (got, want)
        )
        got, want = ([n for n in lines if not RECENT.match(n)] for lines in (got, want))
    assert got == want and len(got) > 150


@pytest.mark.parametrize("method", METHODS)
def test_a_method_is_read_whole_and_any_lack_is_named(sundog, inputs, method):
    settings, names = METHODS[method]
    tpr = small_input(inputs, EACH_KIND, **settings)
    found = contents(sundog, tpr)
    assert found["complete"] == ["yes"] and found["extra"] == names
    assert_listed_as_by_gromacs(found, tpr)
    if refused := [name for name in names if name not in ("free-energy", PULLING, "AWH")]:
        assert_refused(sundog.call("mdrun", "-s", tpr), 3, "; ".join(refused))


@pytest.mark.parametrize("method", ["tempering", "pull", "awh"])
def test_a_method_is_read_in_either_precision(sundog, inputs, tmp_path, method):
    tpr = small_input(inputs, EACH_KIND, **METHODS[method][0])
    other = tmp_path / "other.tpr"
    gmx(tmp_path, "convert-tpr", "-s", tpr, "-o", other, "-nsteps", 5, program=REFERENCE)
    assert_listed_as_by_gromacs(contents(sundog, other), other)


def test_the_newest_settings_are_read(sundog, inputs):
    if int(contents(sundog, small_input(inputs, EACH_KIND, **AWH))["version"][0]) < RECENT_VERSION:
        pytest.skip("only a newer grompp writes them")
    biases = {
        "awh1_growth_factor": 2.5,
        "awh1_histogram_tolerance": 0.15,
        "awh1_target_metric_scaling": "yes",
        "awh1_target_metric_scaling_limit": 8,
    }
    counts = {"init_lambda_counts": "5 6 7 8", "init_wl_histogram_counts": "1 2.5 3 4"}
    for settings in (AWH | biases, EXPANDED | counts):
        tpr = small_input(inputs, EACH_KIND, **settings)
        assert_listed_as_by_gromacs(contents(sundog, tpr), tpr)


def test_what_gmx_dump_leaves_out_is_read(sundog, inputs):
    pulled = contents(sundog, small_input(inputs, EACH_KIND, **PULL))
    assert pulled["expression"] == [""] * 8 + [EXPRESSION]
    biased = contents(sundog, small_input(inputs, EACH_KIND, **AWH))
    # The two single atoms are neighbours on the lattice of small_input, and state 1 has 0.11.
    assert biased["initial value"][1:] == ["0.6", "0.11"]
    assert biased["lambda"] == ["1 0.11"]


def test_refusals_after_a_method_are_named(sundog, inputs, tmp_path):
    later = {"acc_grps": "ION", "accelerate": "0 0.1 0", "lincs_iter": -1}
    data = small_input(inputs, EACH_KIND, **AWH | later).read_bytes()
    (tmp_path / "in.tpr").write_bytes(data.replace(b"density-guided", b"destiny-guided"))
    run = sundog.call("mdrun", "-s", tmp_path / "in.tpr")
    for name in ("acc-grps", "lincs-iter = -1", "applied-forces/destiny-guided"):
        assert_refused(run, 3, name)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (FREE_ENERGY | {"sc_sigma": "nan"}, "sc-sigma = nan"),
        (TEMPERING | {"sc_sigma": "inf"}, "sc-sigma = inf"),
        (PULL | {"pull_coord1_kB": "inf"}, "pull-coord-kB = inf"),
        (AWH | {"awh2_error_init": "nan"}, "awh-error-init = nan"),
    ],
    ids=["free energy", "tempering", "pull", "awh"],
)
def test_a_value_that_is_not_finite_is_named(sundog, inputs, settings, name):
    assert name in contents(sundog, small_input(inputs, EACH_KIND, **settings))["extra"]


def test_pull_groups_outside_a_subset_are_named(sundog, inputs):
    tpr = subset(sundog, small_input(inputs, EACH_KIND, **PULL), range(1, 10))
    assert_refused(sundog.call("mdrun", "-s", tpr), 3, "pull groups with atoms that the system")


def ints(*values):
    return struct.pack(f">{len(values)}i", *values)


ONE_COORDINATE = pull({"type": "flat-bottom", "groups": "4 5"})
DEFINITION = (3, 0, 2, 4, 5)  # its type, its geometry, and the count and numbers of its groups
ATOMS = (5, 4, 5, 6, 7, 8, 0, 5)  # a group's count, atoms, count of weights and pbcatom


@pytest.mark.parametrize(
    ("sound", "changed", "status", "message"),
    [
        (DEFINITION, (3, 0, 2, 4, 7), 2, "an index is out of range"),
        (DEFINITION, (3, 5, 2, 4, 5), 2, "pull settings are inconsistent"),
        (DEFINITION, (3, 9, 3, 4, 5, 1), 3, "pull-coord-geometry = 9"),
        (DEFINITION, (6, 0, 2, 4, 5), 3, "pull-coord-type = 6"),
        (ATOMS, (5, -1, 5, 6, 7, 8, 0, 5), 2, "pull settings are inconsistent"),
        (ATOMS, (5, 4, 5, 6, 7, 8, 1, 0, 5), 2, "pull settings are inconsistent"),
        (ATOMS, (2**30, 4, 5, 6, 7, 8, 0, 5), 2, "ends early"),
    ],
    ids=["group", "count of groups", "geometry", "type", "atom", "weights", "count of atoms"],
)
def test_changed_pull_settings(sundog, inputs, tmp_path, sound, changed, status, message):
    header, body = split(small_input(inputs, EACH_KIND, **ONE_COORDINATE).read_bytes())
    before, found, after = body.rpartition(ints(*sound))
    assert found
    (tmp_path / "in.tpr").write_bytes(joined(header, before + ints(*changed) + after))
    assert_refused(sundog.call("mdrun", "-s", tmp_path / "in.tpr"), status, message)


def test_too_many_pull_groups_are_refused(sundog, inputs, tmp_path):
    header, body = split(small_input(inputs, EACH_KIND, **ONE_COORDINATE).read_bytes())
    before, found, after = body.rpartition(b"\1" + ints(7, 1))  # the switch and the two counts
    assert found
    body = before + b"\1" + ints(100001, 1) + after + bytes(12 * 100001)
    (tmp_path / "in.tpr").write_bytes(joined(header, body))
    assert_refused(sundog.call("inspect", tmp_path / "in.tpr"), 3, "more than 100000 pull groups")


HYBRID = """
[ moleculetype ]
HYB 2
[ atoms ]
1 C 1 HYB A 1  0.3 12 N {charge} 14
2 O 1 HYB B 1 -0.1 16 X 0.4 35
3 C 1 HYB C 1 -0.2 13
[ bonds ]
1 2 1 0.15 1000 0.17 2000
2 3 1 0.15 1000 0.17 2000
[ angles ]
1 2 3 10 100 50
[ position_restraints ]
1 1 100 100 100 200 200 200
"""
HYBRID_ATOMS = [("A", (1, 1, 1)), ("B", (1.15, 1, 1)), ("C", (1.2, 1.14, 1))]


def hybrid(inputs, charge=-0.2, **settings):
    top = topology({"HYB": 1}, HYBRID.format(charge=charge))
    return inputs.custom(top, HYBRID_ATOMS, BOX, **settings)


def numbers(pattern, text):
    return [" ".join(match) for match in re.findall(pattern, text)]


def test_the_b_state_is_read(sundog, inputs, tmp_path):
    coupling = barostat("berendsen", refcoord_scaling="com")
    folder = hybrid(inputs, **FREE_ENERGY, **coupling).parent
    moved = [(name, (x + 0.2, 2 * y, z - 0.1 * x)) for name, (x, y, z) in HYBRID_ATOMS]
    write_gro(tmp_path / "b.gro", moved, BOX)
    files = {"-f": "grompp.mdp", "-p": "topol.top", "-c": "conf.gro", "-r": "conf.gro"}
    words = [word for option, name in files.items() for word in (option, folder / name)]
    gmx(tmp_path, "grompp", "-maxwarn", 9, *words, "-rb", "b.gro")
    found, dump = contents(sundog, tmp_path / "topol.tpr"), gmx_dump(tmp_path / "topol.tpr")

    value = r" *([^,}\n]+)"
    atom = rf"type={value}, typeB={value},.* m={value}, q={value}, mB={value}, qB={value}"
    vector = rf"\[ *\d+\]=\{{{value},{value},{value}"
    assert found["atom"] == numbers(atom, dump)
    assert any(line.endswith("3.50000e+01 4.00000e-01") for line in found["atom"])
    assert found["reference B"] == numbers("posres_xB" + vector, dump)
    assert found["reference B"] != numbers("posres_xA" + vector, dump)
    centre = re.search(r"posres-comB.*\n((?: +posres-comB\[.*\n)+)", dump)[1]
    assert found["centre B"] == [" ".join(re.findall(r"-?\d\.\d+e.\d+", centre))]
    assert "0.15 1000 0.17 2000" in found["harmonic bonds"]
    # Files from before version 134 have no B state for these.
    assert found["restricted angles"] == ["100 50 100 50"]


def test_equal_references_are_kept_once(sundog, inputs):
    assert contents(sundog, hybrid(inputs))["shares references"] == ["yes"]


def test_a_flawed_b_state_matters_only_with_free_energy(sundog, inputs, tmp_path):
    mark = struct.pack(">f", 0.8125)
    extras = []
    for settings in ({"sc_sigma": "nan"}, FREE_ENERGY):
        data = hybrid(inputs, charge=0.8125, **settings).read_bytes()
        assert data.count(mark) == 1
        (tmp_path / "in.tpr").write_bytes(data.replace(mark, struct.pack(">f", float("nan"))))
        extras.append(contents(sundog, tmp_path / "in.tpr")["extra"])
    assert extras[0] == [] and extras[1][1].startswith("a B state with")


def test_the_exclusion_group_is_read(sundog, inputs, tmp_path):
    """Only QM/MM and neural potentials make one. It comes last before the positions."""
    header, body = split(hybrid(inputs).read_bytes())
    positions = struct.pack(">4f", *HYBRID_ATOMS[0][1], HYBRID_ATOMS[1][1][0])
    before, found, after = body.rpartition(bytes(8) + positions)
    assert found
    tpr = tmp_path / "in.tpr"
    tpr.write_bytes(joined(header, before + struct.pack(">q2i", 2, 2, 0) + positions + after))
    # gmx dump does not show the group, but shows what follows it unchanged.
    assert gmx_dump(tpr).split("\ntopology:")[1] == gmx_dump(hybrid(inputs)).split("\ntopology:")[1]
    assert contents(sundog, tpr)["excluded"] == ["2", "0"]
    assert_refused(sundog.call("mdrun", "-s", tpr), 3, "intermolecular exclusions")
