"""halo-info, and through it libhalo's choice of transport on hardware that is only described."""

import itertools
import os
import re
import subprocess

import pytest
from conftest import LAUNCHER, ROOT, two_hosts

TOPOLOGIES = ROOT / "halo" / "tools" / "topologies"

# A path is its mechanism, its medium, and what is said of GPUDirect RDMA.
DIRECT_HOST = ("direct stores", "shared memory", None)
DIRECT_GPU = ("direct stores", "the same GPU", None)
DIRECT_NVLINK = ("direct stores", "NVLink in the node", None)
DIRECT_PCIE = ("direct stores", "PCIe peer access", None)
STORES_NODE = ("NVSHMEM stores", "NVLink in the node", None)
STORES_RACK = ("NVSHMEM stores", "NVLink across nodes", None)
KERNEL_HOST = ("mpi-kernel", "shared memory", None)
PUT, PINNED = "NVSHMEM put-with-signal", "mpi with pinned buffers"
DEVICE = "mpi with device buffers"
PUT_IB = (PUT, "InfiniBand", "used")
UNUSED, MISSING = "available but not used", "not available"
RDMA_NODE = "gpus=2 nvlink=2 network=infiniband gpudirect-rdma"
REMEDY = "with Slurm, use --gpu-bind=none or --gres-flags=allow-task-sharing"


def call(sundog, *words, launcher=(), **how):
    return subprocess.run(
        [*launcher, sundog.build / "halo-info", *words],
        # After a failure, mpiexec would pause between the signals to ranks that are gone.
        env={**os.environ, **LAUNCHER, "OMPI_MCA_odls_base_sigkill_timeout": "0"},
        **{"capture_output": True, "text": True, "errors": "replace", "timeout": 120, **how},
    )


def describe(sundog, topology, options=""):
    """The topology is an example's name, or the text of a description."""
    path = TOPOLOGIES / f"{topology}.txt"
    if not re.fullmatch(r"[\w-]+", topology):
        path = sundog.folder / "a machine é.txt"
        path.write_bytes(topology.encode(errors="surrogateescape"))
    return call(sundog, "-describe", path, *options.split())


def unfold(ranges):
    ends = [[int(end) for end in part.split("-")] for part in ranges.split(",")]
    return [rank for part in ends for rank in range(part[0], part[-1] + 1)]


class Output:
    def __init__(self, done):
        assert done.returncode == 0, done.stderr
        table, choice, *paths = done.stdout.split("\n\n")
        heading, *rows = (re.split(r"  +", line) for line in table.splitlines())
        self.ranks = [dict(zip(heading, row, strict=True)) for row in rows for _ in unfold(row[0])]
        self.memory = re.match(r"memory: (.*)", choice)[1]
        self.transport, self.reason = re.search(r"transport: (.*)\n  why: (.*)", choice).groups()
        self.paths, self.whys = {}, {}
        for text in paths:
            said = dict(re.findall(r"^ *(.*?): (.*)", text, re.M))
            for ranks, peers in re.findall(r"^    (\S+) with (\S+)$", text, re.M):
                for a, b in itertools.product(unfold(ranks), unfold(peers)):
                    assert (a, b) not in self.paths
                    if a != b:
                        self.paths[a, b] = said["path"], said["medium"], said.get("GPUDirect RDMA")
                        self.whys[a, b] = said["why"]

    def column(self, name):
        return [rank[name] for rank in self.ranks]


def nested(levels):
    """A pair takes the path of the smallest size of block that holds both. The last holds all."""
    return {
        (a, b): next(path for size, path in levels.items() if a // size == b // size)
        for a, b in itertools.permutations(range(max(levels)), 2)
    }


def refusal(done, status):
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    assert re.fullmatch(r"halo-info: .*\n", done.stderr)
    return done.stderr


# For each example: the transport, a part of the reason, and the paths.
AUTO = {
    "dgx-h100": ("direct", "can store", {8: DIRECT_NVLINK}),
    "dgx-h100-infiniband": ("nvshmem", "has GPUDirect RDMA", {8: STORES_NODE, 16: PUT_IB}),
    "dgx-h100-roce": ("nvshmem", "has GPUDirect RDMA", {8: STORES_NODE, 16: (PUT, "RoCE", "used")}),
    "dgx-h100-no-gpudirect": (
        "direct+mpi-kernel",
        "GPUDirect RDMA is missing",
        {8: DIRECT_NVLINK, 16: ("mpi-kernel", "InfiniBand", MISSING)},
    ),
    "dgx-h100-uneven": (
        "direct+mpi-kernel",
        "unequal numbers",
        {8: DIRECT_NVLINK, 12: ("mpi-kernel", "InfiniBand", UNUSED)},
    ),
    "gb200-nvl72": ("nvshmem", "NVLink joins", {4: STORES_NODE, 72: STORES_RACK}),
    "gb200-nvl72-two-racks": ("nvshmem", "RDMA", {4: STORES_NODE, 72: STORES_RACK, 144: PUT_IB}),
    "pcie": ("direct", "can store", {4: DIRECT_PCIE}),
    "pcie-no-peer-access": ("mpi-kernel", "cannot map", {4: KERNEL_HOST}),
    "pcie-two-sockets": (
        "direct+mpi-kernel",
        "cannot map",
        {2: DIRECT_NVLINK, 4: DIRECT_PCIE, 8: KERNEL_HOST},
    ),
    "shared-gpu-mps": ("direct", "can store", {4: DIRECT_GPU}),
    "shared-gpu-no-mps": ("mpi", "without MPS", {4: (PINNED, "shared memory", None)}),
    "slurm-gpus-per-task": ("mpi-kernel", REMEDY, {4: KERNEL_HOST}),
    "cpu-cluster": ("direct+mpi", "nodes", {32: DIRECT_HOST, 128: ("mpi", "InfiniBand", None)}),
}  # fmt: skip

# Descriptions that differ from a good case for NVSHMEM in one thing.
NEAR_MISSES = [
    (f"nodes=2 {RDMA_NODE}", "direct+mpi-kernel", "NVSHMEM is not available"),
    (f"{RDMA_NODE} nvshmem\n{RDMA_NODE}", "direct+mpi-kernel", "NVSHMEM is not available"),
    (f"nodes=2 {RDMA_NODE} no-mpi-threads", "direct+mpi", "NVSHMEM is not available"),
    (f"nodes=2 {RDMA_NODE} nvshmem no-mpi-threads", "nvshmem", "has GPUDirect RDMA"),
    (f"nodes=2 {RDMA_NODE} nvshmem ranks=3", "mpi", "without MPS"),
    (f"nodes=2 {RDMA_NODE} nvshmem ranks=3 mps", "nvshmem", "has GPUDirect RDMA"),
    (f"{RDMA_NODE} nvshmem\ngpus=2 network=roce gpudirect-rdma nvshmem", "direct+mpi-kernel",
     "different networks"),
    (f"{RDMA_NODE} nvshmem\nranks=2 network=infiniband", "direct+mpi", "several nodes"),
    ("nodes=2 gpus=1 fabric=a nvshmem", "nvshmem", "NVLink joins"),
    ("gpus=1 fabric=a nvshmem\ngpus=1 fabric=b nvshmem", "mpi-kernel", "RDMA is missing"),
    ("gpus=2 fabric=a nvshmem\ngpus=1 fabric=a nvshmem", "mpi-kernel", "unequal numbers"),
    (f"nodes=2 {RDMA_NODE} nvshmem hidden-gpus", "mpi-kernel", REMEDY),
    (f"{RDMA_NODE} nvshmem\n{RDMA_NODE} nvshmem hidden-gpus", "direct+mpi-kernel", REMEDY),
    (f"nodes=2 {RDMA_NODE} nvshmem hidden-gpus ranks=1", "nvshmem", "has GPUDirect RDMA"),
    ("gpus=1", "direct", "can store"),
]  # fmt: skip

REQUESTS = [
    ("dgx-h100", "-transport nvshmem", "nvshmem", {8: STORES_NODE}),
    ("dgx-h100", "-transport direct+mpi", "direct", {8: DIRECT_NVLINK}),
    ("dgx-h100", "-transport mpi-stream", "mpi-stream", {8: ("mpi-stream", "shared memory", None)}),
    ("dgx-h100", "-memory cpu", "direct", {8: DIRECT_HOST}),
    ("gb200-nvl72", "-transport nvshmem,put", "nvshmem,put",
     {4: (PUT, "NVLink in the node", None), 72: (PUT, "NVLink across nodes", None)}),
    ("dgx-h100-roce", "-transport mpi", "mpi",
     {8: (DEVICE, "NVLink in the node", None), 16: (DEVICE, "RoCE", "used")}),
    ("dgx-h100-roce", "-transport direct+mpi,pinned", "direct+mpi",
     {8: DIRECT_NVLINK, 16: (PINNED, "RoCE", UNUSED)}),
    ("nodes=2 gpus=1", "-memory gpu", "mpi-kernel",
     {2: ("mpi-kernel", "another network", MISSING)}),
    ("nodes=2 gpus=2 network=infiniband gpudirect-rdma nvshmem", "", "nvshmem", {4: PUT_IB}),
]  # fmt: skip


@pytest.mark.host
@pytest.mark.parametrize("name", sorted(path.stem for path in TOPOLOGIES.iterdir()))
def test_auto_on_each_example(sundog, name):
    transport, reason, levels = AUTO[name]
    output = Output(describe(sundog, name))
    assert output.transport == transport and reason in output.reason
    assert output.paths == nested(levels)


@pytest.mark.host
@pytest.mark.parametrize("text, transport, reason", NEAR_MISSES)
def test_auto_weighs_each_condition(sundog, text, transport, reason):
    output = Output(describe(sundog, text))
    assert output.transport == transport and reason in output.reason


@pytest.mark.host
@pytest.mark.parametrize("topology, options, transport, levels", REQUESTS)
def test_requests(sundog, topology, options, transport, levels):
    output = Output(describe(sundog, topology, options))
    assert (output.transport, output.paths) == (transport, nested(levels))


@pytest.mark.host
def test_a_requested_fallback_tells_of_hidden_gpus(sundog):
    output = Output(describe(sundog, "slurm-gpus-per-task", "-transport direct+mpi-stream"))
    assert output.transport == "mpi-stream" and REMEDY in output.reason
    assert Output(describe(sundog, "slurm-gpus-per-task", "-memory cpu")).transport == "direct"


@pytest.mark.host
def test_table_and_reasons_of_two_racks(sundog):
    done = describe(sundog, "gb200-nvl72-two-racks")
    output = Output(done)
    assert output.ranks[77] == {
        "ranks": "77",
        "host": "node19",
        "network": "InfiniBand",
        "MPI threads": "yes",
        "GPU": "1",
        "MPS": "unshared",
        "NVLink domain": "rack2",
        "GPUDirect RDMA": "yes",
        "CUDA-aware MPI": "yes",
        "NVSHMEM": "yes",
    }
    assert "on one node" in output.whys[4, 7]
    assert "one NVLink domain" in output.whys[4, 8]
    assert "NVLink does not join" in output.whys[4, 72]
    assert "    4-7 with 0-3,8-71\n" in done.stdout


@pytest.mark.host
def test_ranks_take_the_gpus_in_turn(sundog):
    output = Output(describe(sundog, "gpus=2 nvlink=2 ranks=3 mps"))
    assert output.column("GPU") == ["0", "1", "0"]
    assert output.column("MPS") == ["yes", "unshared", "yes"]
    assert (output.paths[0, 2], output.paths[1, 2]) == (DIRECT_GPU, DIRECT_NVLINK)


@pytest.mark.host
@pytest.mark.parametrize(
    "topology, options, words",
    [
        ("gb200-nvl72", "-transport direct", "one node"),
        ("slurm-gpus-per-task", "-transport direct", REMEDY),
        (f"nodes=2 {RDMA_NODE} nvshmem hidden-gpus", "-transport nvshmem", REMEDY),
        ("pcie-no-peer-access", "-transport direct", "map each other"),
        ("pcie-no-peer-access", "-transport nvshmem", "map each other"),
        ("dgx-h100-no-gpudirect", "-transport nvshmem", "GPUDirect RDMA"),
        ("dgx-h100-uneven", "-transport nvshmem", "same number of ranks"),
        ("shared-gpu-no-mps", "-transport nvshmem", "MPS"),
        ("cpu-cluster", "-transport nvshmem", "needs a GPU"),
        ("cpu-cluster", "-memory gpu", "without a GPU"),
        ("gpus=2 nvlink=2", "-transport nvshmem", "not available"),
        ("nodes=2 no-mpi-threads", "-transport direct+mpi-stream", "MPI_THREAD_MULTIPLE"),
    ],
)
def test_what_cannot_be_used_there(sundog, topology, options, words):
    assert words in refusal(describe(sundog, topology, options), 3)


@pytest.mark.host
def test_text_from_other_editors(sundog):
    plain = describe(sundog, "gpus=2 nvlink=2\ngpus=1\n")
    other = describe(sundog, "\ufeffgpus=2\tnvlink=2 \r\n\r\n # é\r\n\tgpus=1# the end")
    assert (other.returncode, other.stdout) == (0, plain.stdout)


@pytest.mark.host
@pytest.mark.parametrize(
    "line, words",
    [
        ("gpu=4", "'gpu' is not a setting"),
        ("\udcff=", "is not a setting"),
        ("gpus = 4", "needs a value"),
        ("gpus=4 gpus=4", "twice"),
        ("gpus=1 mps=no", "takes no value"),
        *((f"nodes={n}", "from 1 to 4096") for n in ("0", "-1", "2x", "4294967297", "9" * 30)),
        ("nodes=4096 ranks=4096", "at most 4096"),
        ("nodes=4096", "4097 ranks"),
        ("nvshmem", "needs gpus"),
        ("gpus=4 nvlink=8", "from 1 to 4"),
        ("gpus=4 nvlink=2 peer-access=1", "would split"),
        ("network=myrinet", "not infiniband, roce or other"),
        ("gpus=1 gpudirect-rdma", "needs network"),
        pytest.param("gpus=1 fabric=" + "x" * 64, "longer than 63", id="long name"),
        pytest.param("x" * 5000, "longer than 1023", id="long line"),
        pytest.param("gpus=1\0", "not text", id="NUL"),
    ],
)
def test_damaged_lines(sundog, line, words):
    message = refusal(describe(sundog, f"# a machine\nnodes=1\n{line}\n"), 2)
    assert "a machine é.txt:3: " in message and words in message


@pytest.mark.host
@pytest.mark.parametrize(
    "words, message",
    [
        (["-describe", "/dev/null"], "/dev/null: no nodes"),
        (["-describe", "/dev/zero"], "/dev/zero:1: "),
        (["-describe", "/"], "/: Is a directory"),
        (["-describe", "no\nfile"], "no?file: No such file"),
        (["-describe"], "needs a value"),
        (["-memory", "tpu"], "not auto, cpu or gpu"),
        (["-transport", "pigeon"], "'pigeon' is not"),
        (["-transport", "mpi+mpi"], "only direct has a fallback"),
        (["-verbose"], "not an option"),
    ],
)
def test_bad_arguments(sundog, words, message):
    assert message in refusal(call(sundog, *words), 2)


@pytest.mark.host
def test_help_and_a_full_disk(sundog):
    done = call(sundog, "-help")
    assert done.returncode == 0 and "-describe FILE" in done.stdout and "fabric=" in done.stdout
    with open("/dev/full", "w") as full:
        done = call(sundog, "-help", capture_output=False, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and "No space" in done.stderr


@pytest.mark.host
def test_list_of_transports(sundog):
    done = call(sundog, "-list")
    heading, *rows = (re.split(r"  +", line) for line in done.stdout.splitlines())
    assert heading == ["transport", "built", "needs GPU", "progress thread", "fallback"]
    has_module = "yes" if (sundog.build / "libhalo_nvshmem.so").exists() else "no"
    released = [
        ["direct", "yes", "no", "no", "no"],
        ["nvshmem", has_module, "yes", "no", "no"],
        ["mpi", "yes", "no", "no", "yes"],
        ["mpi-stream", "yes", "no", "yes", "yes"],
        ["mpi-kernel", "yes", "no", "yes", "yes"],
    ]
    assert rows[: len(released)] == released
    words = set(re.findall(r"[\w-]+", call(sundog, "-help").stdout))
    assert {row[0] for row in rows} <= words


def test_this_machine(sundog):
    output = Output(call(sundog, "-memory", sundog.device, launcher=["mpiexec", "-n", "2"]))
    assert output.memory == sundog.device
    assert output.column("host") == [os.uname().nodename[:63]] * 2
    if sundog.device == "cpu":
        assert (output.transport, output.paths) == ("direct", nested({2: DIRECT_HOST}))
    elif output.column("MPS") == ["yes", "yes"]:
        assert (output.transport, output.paths) == ("direct", nested({2: DIRECT_GPU}))
    elif output.column("MPS") == ["no", "no"]:
        assert output.transport == "mpi" and "CUDA_MPS_PIPE_DIRECTORY" not in os.environ
    else:
        assert len(set(output.column("GPU"))) == len(output.paths) == 2


def on_two_hosts(sundog, layout, *words):
    return call(sundog, *words, launcher=two_hosts(layout))


@pytest.mark.host
@pytest.mark.parametrize("layout, hosts", [("2 1", "112"), ("-interleave 2 2", "1212")])
def test_two_hosts(sundog, layout, hosts):
    output = Output(on_two_hosts(sundog, layout, "-memory", "cpu"))
    assert output.column("host") == [f"host{number}" for number in hosts]
    assert output.transport == "direct+mpi"
    assert output.paths == {
        (a, b): DIRECT_HOST if hosts[a] == hosts[b] else ("mpi", "another network", None)
        for a, b in itertools.permutations(range(len(hosts)), 2)
    }


@pytest.mark.host
def test_one_rank_refuses_for_all(sundog):
    done = on_two_hosts(sundog, "1 1", "-memory", "cpu", "-transport", "direct")
    assert done.returncode == 3 and done.stderr.count("halo-info: direct needs all ranks") == 1
