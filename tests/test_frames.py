"""The readers of trajectories, against GROMACS's reading of the same files."""

import re
import struct
import subprocess

import numpy as np
import pytest
from files import read_trr
from systems import GMX, REFERENCE, gmx, gmx_mdrun, write_index

pytestmark = pytest.mark.host

ATOMS = 1958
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
        ("out.trr", {8: 2**31 - 1}, "out of range"),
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
    assert (lines["Atoms"], lines["Frames"]) == (str(ATOMS), str(frames))
    assert (lines["Steps"], lines["Time"]) == ("6 to 12", "1.512 to 1.524 ps")
    assert lines["Last box"] == "(3.3, 0, 0) (-1.2, 3.1, 0) (1.3, 1.4, 2.8) nm"
    for lost in (1, 4, 999):
        cut = saved(sundog, name, data[:-lost])
        run = assert_refused(sundog, cut, f"frame {frames}, the last, is incomplete")
        assert re.search(rf"^Frames: +{frames - 1}$", run.stderr, re.M)


def converted(sundog, written, name, source="out.xtc", atoms=None):
    """GROMACS's frames in another format, or their first few atoms."""
    folder = sundog.new_folder()
    write_index(folder / "index.ndx", {"Chosen": range(1, (atoms or ATOMS) + 1)})
    words = ["-s", written / "topol.tpr", "-f", written / source, "-n", "-o", name]
    gmx(folder, "trjconv", *words)
    return folder / name


@pytest.mark.parametrize("name", ["a.pdb", "a.g96"])
def test_pdb_and_g96_of_several_frames_read_as_in_gromacs(sundog, written, name):
    path = converted(sundog, written, name)
    got, want = read(sundog, path), read_by_gromacs(sundog, path)
    assert [frame.step for frame in got] == [6, 9, 12]
    assert_same(got, want, ["time", "x"])
    assert np.allclose([f.box for f in got], [f.box for f in want], rtol=0, atol=1e-6)


def test_g96_with_blocks_that_come_and_go(sundog, written):
    got = read(sundog, converted(sundog, written, "a.g96", "out.trr"))
    want = [frame for frame in read_trr(written / "out.trr") if frame.x is not None]
    got = [frame for frame in got if frame.x is not None]
    assert [(f.step, f.v is None) for f in got] == [(f.step, f.v is None) for f in want]
    for ours, theirs in zip(got, want, strict=True):
        assert np.allclose(ours.x, theirs.x, rtol=0, atol=1e-6)
        assert theirs.v is None or np.allclose(ours.v, theirs.v, rtol=0, atol=1e-6)


def test_g96_with_names_and_numbers_that_touch(sundog):
    position = "    1 SOL   OW         1-1000.125000000-2000.250000000    0.500000000"
    velocity = "    1 LONGER LONGER      1    1.000000000    2.000000000    3.000000000"
    text = f"TITLE\nEND of a run\nEND\nPOSITION\n{position}\nEND\nVELOCITY\n{velocity}\nEND\n"
    (frame,) = read(sundog, saved(sundog, "a.G96", text + "BOX\n1 2 3\nEND\n"))
    assert (frame.x.tolist(), frame.v.tolist()) == ([[-1000.125, -2000.25, 0.5]], [[1, 2, 3]])
    assert np.array_equal(frame.box, np.diag([1, 2, 3]))


def edited(text, *changes):
    for pattern, new in changes:
        text, count = re.subn(pattern, new, text, flags=re.M)
        assert count > 0, pattern
    return text


def with_one_cell(text, *changes):
    cell = re.search(r"CRYST1.*\n", text)[0]
    return cell + edited(text, (r"^(REMARK|TITLE|CRYST1).*\n", ""), *changes)


NO_MODEL = (r"^MODEL.*\n", "")
ANISOU = r"\g<0>\nANISOU\1     2406   1892   1614    198    519   -328       N"
TEXT_FORMS = {
    **{name: GRO_FORMS[name] for name in list(GRO_FORMS)[:6]},
    "joined files with byte order marks": lambda text: edited(text, ("^TITLE", "\ufeffTITLE")),
    "empty lines": lambda text: text.replace("\n", "\n\n"),
}
PDB_FORMS = {
    **TEXT_FORMS,
    "accents in UTF-8": lambda text: text.replace("ONE", "ÖNE"),
    "accents in Latin-1": lambda text: text.replace("ONE", "ÖNE").encode("latin-1"),
    "HETATM": lambda text: edited(text, (r"^ATOM  (.*TWO)", r"HETATM\1")),
    "ANISOU": lambda text: edited(text, (r"^ATOM  (.{21}).*", ANISOU)),
    "TER between molecules": lambda text: edited(text, (r"^.* HO .*\n", r"\g<0>TER      10\n")),
    "nothing after z": lambda text: edited(text, (r"^(ATOM.{50}).*", r"\1")),
    "lines of 80 columns": lambda text: edited(text, (r"^.+", lambda line: line[0].ljust(80))),
    "serial numbers that are not": lambda text: edited(text, (r"^ATOM.{7}", "ATOM  *****")),
    "no space group": lambda text: edited(text, (" P 1 .*", "")),
    "VMD": lambda text: with_one_cell(text, NO_MODEL, ("^TER\nENDMDL", "END")),
    "OpenMM and PyMOL": lambda text: with_one_cell(text) + "CONECT    1    2\nMASTER\nEND\n",
    "MDAnalysis": lambda text: edited(text, (r"(CRYST1.*\n)(MODEL.*\n)", r"\2\1")) + "END\n",
    "END after each model": lambda text: edited(text, ("^ENDMDL", "ENDMDL\nEND")),
    "no ENDMDL": lambda text: edited(text, ("^ENDMDL\n", "")),
    "no MODEL": lambda text: edited(text, NO_MODEL),
    "only titles between frames": lambda text: edited(text, NO_MODEL, ("^ENDMDL\n", "")),
    "cell after the atoms": lambda text: edited(text, (r"(CRYST1.*\n)((.*\n)*?TER\n)", r"\2\1")),
    "parts that were joined": lambda text: edited(text, (r"^ATOM +5 ", r"END\nTITLE\n\g<0>")),
    "remarks after the end": lambda text: text + "END\nREMARK   1 all done\n",
}
G96_FORMS = {
    **TEXT_FORMS,
    "comments": lambda text: text.replace("\n", "\n# a comment\n"),
    "other blocks": lambda text: edited(text, ("^END\n", "END\nLATTICESHIFTS\n 0 0 0\nEND\n")),
    "one title": lambda text: edited(text, (r"\nTITLE\n.*\nEND", "")),
    "single blanks": lambda text: edited(text, (" +", " ")),
    "box first": lambda text: edited(text, (r"(POSITIONRED[^E]*END\n)(BOX\n.*\nEND\n)", r"\2\1")),
}
FORMS = {"a.pdb": PDB_FORMS, "a.g96": G96_FORMS}


@pytest.mark.parametrize(("name", "form"), [(name, form) for name in FORMS for form in FORMS[name]])
def test_pdb_and_g96_read_the_same_however_they_were_saved(sundog, written, name, form):
    path = converted(sundog, written, name, atoms=20)
    changed = FORMS[name][form](path.read_text())
    members = ["box", "x"] if form in ("VMD", "OpenMM and PyMOL") else ["step", "time", "box", "x"]
    assert_same(read(sundog, saved(sundog, name, changed)), read(sundog, path), members)


@pytest.mark.parametrize("name", ["A.PDB", "a.brk", "a.Ent"])
def test_other_names_of_a_pdb(sundog, written, name):
    path = converted(sundog, written, "a.pdb", atoms=20)
    assert_same(read(sundog, saved(sundog, name, path.read_text())), read(sundog, path))


def test_pdb_that_mdanalysis_wrote(sundog, written):
    import MDAnalysis  # here, because a GPU host need not have it

    path = sundog.new_folder() / "a.pdb"
    source = converted(sundog, written, "a.pdb", atoms=20)
    MDAnalysis.Universe(str(source)).atoms.write(str(path), frames="all")
    assert_same(read(sundog, path), read(sundog, source), ["box", "x"])


@pytest.mark.parametrize("edge", ["0.000", "1.000"])
def test_a_cell_that_stands_for_none_is_no_box(sundog, written, edge):
    text = converted(sundog, written, "a.pdb", atoms=20).read_text()
    cell = "CRYST1" + 3 * f"{edge:>9}" + 3 * "  90.00"
    run = sundog.call("inspect", saved(sundog, "a.pdb", edited(text, ("^CRYST1.*", cell))))
    assert run.status == 0 and re.search(r"^Holds: +positions$", run.stderr, re.M)


@pytest.mark.parametrize(
    ("name", "index", "change", "message"),
    [
        ("a.pdb", 7, lambda line: line[:20] + line[21:], "line 8: "),
        ("a.pdb", 7, lambda line: line[:20] + " " + line[20:], "in columns 31 to 54"),
        ("a.pdb", 7, lambda line: line[:50], "in columns 31 to 54"),
        ("a.pdb", 7, lambda line: line[:30] + "-1000.1231234.5671234.567", "in columns 31 to 54"),
        ("a.pdb", 7, lambda line: line[:30] + "     nan" + line[38:], "'     nan' is not"),
        ("a.pdb", 3, lambda line: line[:33] + "  10.00  10.00  90.00", "three angles of a box"),
        ("a.pdb", 3, lambda line: line[:33], "three angles of a box"),
        ("a.pdb", 35, lambda line: "", "it has 19 atoms, but frame 1 has 20"),
        ("a.pdb", 60, lambda line: "", "frame 3, at line"),
        ("a.g96", 9, lambda line: line[:30], "line 10: "),
        ("a.g96", 9, lambda line: line + line[-15:], "is not three finite numbers"),
        ("a.g96", 4, lambda line: "six", "is not a step and a time"),
        ("a.g96", 6, lambda line: "", "is not the name of a block"),
        ("a.g96", 29, lambda line: line[:60], "is not a box"),
        ("a.g96", 45, lambda line: "", "it has 19 atoms, but frame 1 has 20"),
    ],
)
def test_damage_to_a_pdb_or_g96_is_located(sundog, written, name, index, change, message):
    text = with_line(converted(sundog, written, name, atoms=20).read_text(), index, change)
    assert "incomplete" not in assert_refused(sundog, saved(sundog, name, text), message).message


KINDS = ["xtc", "trr", "gro", "pdb", "g96"]


def frames_and_first_two(sundog, written, kind):
    """The bytes of three small frames, and the length of the first two."""
    path = converted(sundog, written, f"a.{kind}", atoms=10)
    shorter = ["-s", written / "topol.tpr", "-f", written / "out.xtc", "-n", "-e", 1.52]
    gmx(path.parent, "trjconv", *shorter, "-o", f"two.{kind}")
    return path, (path.parent / f"two.{kind}").stat().st_size


@pytest.mark.unsanitized
@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_at_any_byte_is_seen_and_loses_only_that_frame(sundog, written, kind):
    path, start = frames_and_first_two(sundog, written, kind)
    data, want = path.read_bytes(), read(sundog, path)
    cut, copy = path.with_stem("cut"), path.with_name("copy.trr")
    # The last frame has all its numbers from here on.
    whole = len(data) - {"gro": 1, "g96": 1, "pdb": len("TER\nENDMDL\n") + 25}.get(kind, 0)
    for size in range(start + 1, len(data)):
        cut.write_bytes(data[:size])
        program = sundog.build / "tests" / "frames_to_trr"
        done = subprocess.run([program, cut, copy], capture_output=True, text=True, timeout=60)
        assert_same(read_trr(copy), want if size >= whole else want[:2])
        assert size >= whole or "frame 3, the last, is incomplete" in done.stderr, size


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_that_more_frames_follow_is_damage(sundog, written, kind):
    path, start = frames_and_first_two(sundog, written, kind)
    data = path.read_bytes()
    joined = data[: (start + len(data)) // 2] + data
    run = assert_refused(sundog, saved(sundog, path.name, joined), "frame ")
    assert "incomplete" not in run.message


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("a.xtc", {88: 10**6}),
        ("a.xtc", {4: 10**6, 52: 10**6, 88: 10**6}),
        ("a.trr", {8: 10**6}),
        ("a.trr", {52: 12 * 10**6, 64: 10**6}),
    ],
)
def test_a_count_that_points_past_the_end_is_not_taken_for_a_cut(sundog, written, name, words):
    path, start = frames_and_first_two(sundog, written, name[2:])
    data = bytearray(path.read_bytes() * 2)
    for at, value in words.items():
        struct.pack_into(">i", data, start + at, value)
    assert_refused(sundog, saved(sundog, name, data), "frame 3, at byte")


def test_what_is_not_a_file_is_refused(sundog):
    folder = sundog.new_folder()
    (folder / "folder.xtc").mkdir()
    assert_refused(sundog, folder / "folder.xtc", "not a regular file")
    assert_refused(sundog, folder / "absent.trr", "No such file")
