"""The readers of .xtc, .trr and .gro files, against GROMACS's reading of the same files."""

import re
import struct
import subprocess

import numpy as np
import pytest
from files import read_trr
from systems import GMX, REFERENCE, gmx, gmx_mdrun

pytestmark = pytest.mark.host

OUTPUT = {"nsteps": 6, "nstxout": 2, "nstvout": 3, "nstfout": 6, "nstxout_compressed": 3}


@pytest.fixture(scope="module")
def written(inputs):
    """A folder with GROMACS's out.xtc, out.trr and out.gro."""
    return inputs.reference(inputs.mixture(box="triclinic", **OUTPUT, init_step=6, tinit=1.5))


def read(sundog, path):
    copy = sundog.new_folder() / "copy.trr"
    subprocess.run([sundog.build / "tests" / "frames_to_trr", path, copy], check=True, timeout=60)
    return read_trr(copy)


def read_by_gromacs(sundog, path):
    folder = sundog.new_folder()
    gmx(folder, "trjconv", "-f", path, "-o", "copy.trr")
    return read_trr(folder / "copy.trr")


def saved(sundog, name, content):
    path = sundog.new_folder() / f"früh am Tag {name}"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_same(got, want, members=("step", "time", "box", "x", "v", "f")):
    """To the bit, in single precision."""
    assert len(got) == len(want) > 0
    for pair in zip(got, want, strict=True):
        for member in members:
            a, b = (getattr(frame, member) for frame in pair)
            assert a is b is None or np.array_equal(np.float32(a), np.float32(b)), member


def assert_refused(sundog, path, words, status=2):
    run = sundog.call("inspect", path)
    assert run.status == status and words in run.message and path.name in run.message, run.stderr
    return run


@pytest.mark.parametrize("writer", ["GROMACS", "Sundog"])
@pytest.mark.parametrize("precision", [10, 1000, 100000, 10000000])
def test_xtc_reads_as_in_gromacs(sundog, inputs, writer, precision):
    tpr = inputs.mixture(**OUTPUT, compressed_x_precision=precision)
    path = (inputs.reference(tpr) if writer == "GROMACS" else sundog.mdrun(tpr).folder) / "out.xtc"
    assert_same(read(sundog, path), read_by_gromacs(sundog, path))


@pytest.mark.parametrize("atoms", [1, 9, 10])
def test_xtc_on_either_side_of_the_size_where_compression_starts(sundog, written, atoms):
    folder = sundog.new_folder()
    (folder / "index.ndx").write_text(f"[ few ]\n{' '.join(map(str, range(1, atoms + 1)))}\n")
    gmx(folder, "trjconv", "-f", written / "out.xtc", "-n", "-o", "few.xtc")
    frames = read(sundog, folder / "few.xtc")
    assert frames[0].x.shape == (atoms, 3)
    assert_same(frames, read_by_gromacs(sundog, folder / "few.xtc"))


def test_xtc_with_the_long_byte_count_of_huge_systems(sundog, written):
    data = (written / "out.xtc").read_bytes()
    end = 92 + -(-struct.unpack_from(">i", data, 88)[0] // 4) * 4
    long = struct.pack(">i", 2023) + data[4:88] + bytes(4) + data[88:end]
    assert_same(read(sundog, saved(sundog, "a.xtc", long)), read(sundog, written / "out.xtc")[:1])


@pytest.mark.parametrize("program", dict.fromkeys([GMX, REFERENCE, None]))
def test_trr_in_either_precision_with_blocks_that_come_and_go(sundog, written, program):
    if program:
        folder = sundog.new_folder()
        gmx_mdrun(folder, "-s", written / "topol.tpr", "-deffnm", "out", program=program)
    else:
        folder = sundog.mdrun(written / "topol.tpr").folder
    assert_same(read(sundog, folder / "out.trr"), read_trr(folder / "out.trr"))


def test_gro_of_several_frames_reads_as_in_gromacs(sundog, written):
    folder = sundog.new_folder()
    words = ["-s", written / "topol.tpr", "-f", written / "out.xtc", "-o", "frames.gro"]
    gmx(folder, "trjconv", *words, answer="System\n")
    frames = read(sundog, folder / "frames.gro")
    assert [frame.step for frame in frames] == [6, 9, 12]
    assert_same(frames, read_by_gromacs(sundog, folder / "frames.gro"), ["time", "box", "x", "v"])


def test_gro_from_sundog_reads_as_in_gromacs(sundog, written):
    path = sundog.mdrun(written / "topol.tpr").folder / "out.gro"
    assert_same(read(sundog, path), read_by_gromacs(sundog, path), ["box", "x", "v"])


def with_atoms(text, change):
    lines = text.splitlines()
    return "\n".join([*lines[:2], *map(change, lines[2:-1]), lines[-1], ""])


def widened(text, more):
    def change(line):
        return line[:20] + "".join(line[at : at + 8] + "0" * more for at in range(20, 68, 8))

    return with_atoms(text, change)


GRO_FORMS = {
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "no final newline": lambda text: text.rstrip(),
    "blank lines at the end": lambda text: text + "\n \n",
    "blanks at line ends": lambda text: text.replace("\n", " \t\n"),
    "byte order mark": lambda text: "\ufeff" + text,
    "empty title": lambda text: text[text.index("\n") :],
    "accents in UTF-8": lambda text: text.replace("SOL", "SÖL"),
    "accents in Latin-1": lambda text: text.replace("SOL", "SÖL").encode("latin-1"),
    "wider columns": lambda text: widened(text, 2),
    "much wider columns": lambda text: widened(text, 9),
    "all at once": lambda text: widened(text, 3).replace("\n", "\r\n").rstrip(),
}


@pytest.mark.parametrize("form", GRO_FORMS)
def test_gro_reads_the_same_however_it_was_saved(sundog, written, form):
    text = (written / "out.gro").read_text()
    changed = GRO_FORMS[form](text)
    assert changed != text
    assert_same(read(sundog, saved(sundog, "a.gro", changed)), read(sundog, written / "out.gro"))


def test_gro_with_numbers_that_touch(sundog):
    text = "t= 2.5 step= 7\n1\n99999ABCDEFGHIJ99999-100.1251000.250-999.500\n1 2 3\n"
    (frame,) = read(sundog, saved(sundog, "a.GRO", text))
    assert (frame.step, frame.time, frame.v) == (7, 2.5, None)
    assert frame.x.tolist() == [[-100.125, 1000.25, -999.5]]
    assert np.array_equal(frame.box, np.diag([1, 2, 3]))


def with_line(text, index, change):
    lines = text.split("\n")
    lines[index] = change(lines[index])
    return "\n".join(lines)


GRO_DAMAGE = {
    "it is empty": lambda text: "",
    "line 2: 'many' is not the number of atoms": lambda text: with_line(text, 1, lambda _: "many"),
    "line 2: it ends early": lambda text: with_line(text, 1, lambda _: "2000000000"),
    "is the number of atoms right?": lambda text: with_line(text, 1, lambda n: str(int(n) - 1)),
    "line 10: atom 8 of": lambda text: with_line(text, 9, lambda line: line[1:]),
    "line 10: '     nan'": lambda text: with_line(text, 9, lambda line: line[:-8] + "     nan"),
    "a .gro has fixed columns": lambda text: text.replace(".", ","),
    "the last, is incomplete": lambda text: text[:-3],
    "is not ASCII or UTF-8": lambda text: text.encode("utf-16"),
    "frame 2, at line": lambda text: text + "\n1\n" + text.split("\n")[2] + "\n1 1 1\n",
}


@pytest.mark.parametrize("message", GRO_DAMAGE)
def test_damage_to_a_gro_is_located(sundog, written, message):
    changed = GRO_DAMAGE[message]((written / "out.gro").read_text())
    assert_refused(sundog, saved(sundog, "a.gro", changed), message)


@pytest.mark.parametrize(
    ("name", "words", "message"),
    [
        ("out.xtc", {0: 1993}, "does not start as an .xtc"),
        ("out.xtc", {4: 2**31 - 1, 52: 2**31 - 1}, "more atoms than its bytes can hold"),
        ("out.xtc", {4: -1, 52: -1}, "negative"),
        ("out.xtc", {4: 100, 52: 100}, "damaged"),
        ("out.xtc", {16: 0x7FC00000}, "NaN"),
        ("out.xtc", {56: 0}, "precision is impossible"),
        ("out.xtc", {60: -(2**31)}, "bounds of its positions"),
        ("out.xtc", {84: 200}, "out of range"),
        ("out.xtc", {88: 2**31 - 1}, "ends early"),
        ("out.trr", {0: 1995}, "does not start as a .trr"),
        ("out.trr", {8: 2**31 - 1}, "ends early"),
        ("out.trr", {64: 2**31 - 1}, "do not suit its number of atoms"),
        ("out.trr", {32: 0, 52: 12 * 10**8, 56: 0, 60: 0, 64: 10**8}, "ends early"),
    ],
)
def test_counts_in_a_trajectory_are_checked(sundog, written, name, words, message):
    data = bytearray((written / name).read_bytes())
    for at, value in words.items():
        struct.pack_into(">i", data, at, value)
    assert_refused(sundog, saved(sundog, name, data), message)


@pytest.mark.parametrize(("name", "frames"), [("out.xtc", 3), ("out.trr", 5)])
def test_inspect_describes_the_frames_before_a_cut(sundog, written, name, frames):
    data = (written / name).read_bytes()
    run = sundog.call("inspect", saved(sundog, name, data))
    assert run.status == 0
    lines = dict(re.findall(r"^(.+?): +(.*)", run.stderr, re.M))
    assert (lines["Atoms"], lines["Frames"]) == ("1958", str(frames))
    assert (lines["Steps"], lines["Time"]) == ("6 to 12", "1.512 to 1.524 ps")
    assert lines["Last box"] == "(3.3, 0, 0) (-1.2, 3.1, 0) (1.3, 1.4, 2.8) nm"
    for lost in (1, 4, 999):
        cut = saved(sundog, name, data[:-lost])
        run = assert_refused(sundog, cut, f"frame {frames}, the last, is incomplete")
        assert re.search(rf"^Frames: +{frames - 1}$", run.stderr, re.M)


def test_what_is_not_a_file_is_refused(sundog):
    folder = sundog.new_folder()
    (folder / "folder.xtc").mkdir()
    assert_refused(sundog, folder / "folder.xtc", "not a regular file")
    assert_refused(sundog, folder / "absent.trr", "No such file")
