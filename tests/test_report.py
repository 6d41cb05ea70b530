"""sundog report: its figures against independent readers, and its page in Chromium."""

import json
import os
import re
import shutil
import struct
import subprocess
import time
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import ledgers
import numpy as np
import pytest
from browser import chromium
from conftest import Sundog, wait_for
from files import read_edr, series
from fuzz.seeds import EACH_KIND, ENERGY_BLOCKS, HEAT, WARM
from systems import GMX, REFERENCE, SHAPES, gmx, gmx_mdrun, topology

pytestmark = pytest.mark.host

HOSTILE = "<img src=x.png onerror=alert(1)>\"'&lt"
ATOMS = sum(len(SHAPES[name]) * count for name, count in EACH_KIND.items())
PLAIN = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")


class Page(HTMLParser):
    """The page as a tree, without a browser."""

    def __init__(self, path):
        super().__init__()
        self.path, self.open = path, [Element("page")]
        self.feed(path.read_text(encoding="utf-8"))
        (self.root,) = self.open

    def handle_starttag(self, tag, attrs):
        if tag != "meta":
            self.open.append(SubElement(self.open[-1], tag, dict(attrs)))

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        SubElement(self.open[-1], "data").text = data

    def all(self, path):
        return self.root.findall(f".//{path}")

    def texts(self, path):
        return ["".join(found.itertext()) for found in self.all(path)]

    def __getitem__(self, name):
        (text,) = self.texts(f"*[@id='{name}']")
        return text

    def figure(self, name):
        return self.texts(f"*[@id='{name}']/b")[0]

    def messages(self, kind):
        return self.texts(f"p[@class='message {kind}']")

    def column(self, name):
        at = self.texts("th").index(name)
        return ["".join(row[at].itertext()) for row in self.all("tr")[1:] if len(row) > 1]

    def stages(self):
        """The share of each, in per cent."""
        rows = self.all("div[@class='stages']/div")
        return {"".join(row[0].itertext()): "".join(row[3].itertext())[:-1] for row in rows}

    def plotted(self, name, kind="curve"):
        """A path's points as a reader would take them from the axes, and 0.1% of the y axis."""
        (path,) = self.all(f"figure[@id='{name}']//path[@class='{kind}']")
        points = np.array(re.findall(r"[ML]([\d.]+) ([\d.]+)", path.get("d")), float)
        caption = self.texts(f"figure[@id='{name}']//span[@class='unit']")[0]
        offset, power = re.search(r"relative to (.*)\)", caption), re.search(r"\(10(\S+)", caption)
        lines = []
        for axis in "xy":
            ticks = self.all(f"figure[@id='{name}']//text[@class='{axis}']")
            places = [float(tick.get(axis)[:-1]) for tick in ticks]
            lines.append(np.polyfit(places, [number("".join(t.itertext())) for t in ticks], 1))
        scale = 10 ** number(power[1]) if power else 1
        y = scale * np.polyval(lines[1], points[:, 1]) + (number(offset[1]) if offset else 0)
        return np.polyval(lines[0], points[:, 0]), y, scale * abs(lines[1][0]) / 10


def number(text):
    return float(text.split()[0].translate(PLAIN).replace("×10", "e"))


def assert_shows(text, value):
    """To the digits that it has, with a little room for a reference that is rounded too."""
    digits, _, exponent = text.split()[0].translate(PLAIN).partition("×10")
    last_place = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    assert abs(number(text) - value) <= 0.6 * last_place, (text, value)


def report(sundog, folder, name="out", page=None):
    run = sundog.call("report", name, folder=folder)
    assert run.status == 0, run.stderr
    return Page(folder / f"{page or name}.html")


def small_input(inputs, title="Test system", **settings):
    sites = 1 + 0.6 * np.indices((2, 2, 2)).reshape(3, -1).T
    names = [name for name, count in EACH_KIND.items() for _ in range(count)]
    atoms = [(a, x + at) for n, x in zip(names, sites, strict=True) for a, at in SHAPES[n].items()]
    top = topology(EACH_KIND).replace("Test system", title)
    usual = {**WARM, "nsteps": 40, "nstenergy": 4, "nstcalcenergy": 2, "nstxout": 10}
    return inputs.custom(top, atoms, 3, **{**usual, **settings})


@pytest.fixture(scope="module")
def tpr(inputs):
    return small_input(inputs, HOSTILE, **HEAT)


@pytest.fixture(scope="module")
def original(request, tmp_path_factory, tpr):
    build = request.config.getoption("build").resolve()
    return Sundog(build, "cpu", tmp_path_factory.mktemp("report")).mdrun(tpr, ranks=2).folder


@pytest.fixture
def folder(original, tmp_path):
    """The outputs of a finished run on two ranks."""
    return shutil.copytree(original, tmp_path / "run")


def edit_log(folder, pattern, replacement):
    text, count = re.subn(pattern, replacement, (folder / "out.log").read_bytes())
    assert count > 0
    (folder / "out.log").write_bytes(text)


def write_edr(path, times, **terms):
    def string(text):
        return struct.pack(f">i{len(text)}s{-len(text) % 4}x", len(text), text.encode())

    frames = np.zeros(len(times), f">f4,(2,)>i4,>f8,>i8,(5,)>i4,(6,)>i4,({len(terms)},)>f4")
    frames["f0"], frames["f1"], frames["f2"] = -2e10, (-7777777, 5), times
    frames["f3"], frames["f5"][:, 0] = np.arange(len(times)), len(terms)
    frames["f6"] = np.column_stack(list(terms.values()))
    with path.open("wb") as file:
        file.write(struct.pack(">3i", -55555, 5, len(terms)))
        file.write(b"".join(string(name) + string("") for name in terms))
        frames.tofile(file)


def assert_energies_match(page, edr, conserved="Conserved En.", program=GMX):
    table = gmx(edr.parent, "energy", "-f", edr, answer="Temperature\nPressure\n", program=program)
    for name in ("Temperature", "Pressure"):
        mean, _, deviation = re.search(rf"^{name} +(\S+) +(\S+) +(\S+)", table, re.M).groups()
        assert_shows(page.figure(f"mean-{name.lower()}"), float(mean))
        assert_shows(page[f"mean-{name.lower()}"].split("fluctuates by")[1], float(deviation))
    times = ledgers.DT * np.array([frame.step for frame in read_edr(edr)[1]])
    assert_shows(page.figure("length"), times[-1])
    assert_shows(page.figure("drift"), np.polyfit(times, series(edr, conserved), 1)[0] / ATOMS)
    for name in ("Potential", "Total Energy", "Temperature", "Pressure"):
        x, y, precision = page.plotted(name.split()[0].lower())
        assert x == pytest.approx(times, abs=1e-3 * times[-1])
        assert y == pytest.approx(series(edr, name), abs=precision)


def test_the_figures_are_those_of_the_run(sundog, folder):
    summary = json.loads((folder / "out.json").read_text())
    page = report(sundog, folder)
    assert page["status"] == "Finished" and page["sources"] == "out.log, out.edr, out.json"
    assert_energies_match(page, folder / "out.edr")
    assert_shows(page.figure("speed"), summary["ns_per_day"])
    assert_shows(page.figure("wall"), summary["timed_seconds"])
    assert_shows(page.column("Effi\xadciency")[0], summary["communication_efficiency"])
    for name, shown in {"home_pairs": "home pairs", "pme_spread": "PME spread"}.items():
        share = summary["stage_seconds"][name] / summary["timed_seconds"]
        assert_shows(page.stages()[shown], 100 * share)


def test_the_log_alone_gives_speed_stages_and_node_hours(sundog, folder):
    summary = json.loads((folder / "out.json").read_text())
    edit_log(folder, rb"(Ranks:.*\n)?Domains:", b"Ranks:          6 on 3 nodes\nDomains:")
    edit_log(folder, rb" Time: .*", b" Time:    14400.000     7200.000      200.0")
    edit_log(folder, rb" update .*", b" update     1800.000 1.0")
    page = report(sundog, folder)
    assert "not from out.json" in page["sources"]
    assert (page.figure("wall"), number(page.figure("cost"))) == ("2.00 h", 6)
    assert (page.column("Ranks"), page.stages()["update"]) == (["6"], "25.0")
    assert_shows(page.figure("speed"), summary["ns_per_day"])
    assert page.plotted("size")[1] == pytest.approx([3], abs=0.01)
    edit_log(folder, rb"(Ranks:|Running on).*\n", b"")
    assert report(sundog, folder).figure("cost").strip() == "–"


@pytest.mark.parametrize("program", [GMX, REFERENCE], ids=["single", "double"])
def test_gromacs_files_under_their_default_names(sundog, inputs, program):
    folder = sundog.new_folder()
    gmx_mdrun(folder, "-s", small_input(inputs), program=program)
    page, log = report(sundog, folder, "topol.tpr", "md"), (folder / "md.log").read_text()
    assert page["status"] == "Finished" and page["sources"] == "md.log, ener.edr"
    assert_energies_match(page, folder / "ener.edr", "Total Energy", program)
    assert_shows(page.figure("speed"), float(re.search(r"Performance: +(\S+)", log)[1]))
    assert (page.column("Nodes"), page.column("Steps")) == (["1"], ["40"])
    assert "PME mesh" in page.stages() and not {"Total", "PME spread"} & set(page.stages())


def test_blocks_of_free_energies_are_passed_over(sundog, inputs):
    folder = sundog.new_folder()
    gmx_mdrun(folder, "-s", small_input(inputs, **ENERGY_BLOCKS), "-deffnm", "out", program=GMX)
    gmx(folder, "energy", "-f", "out.edr", "-xvg", "none", answer="Potential\n")
    _, y, precision = report(sundog, folder).plotted("potential")
    assert y == pytest.approx(np.loadtxt(folder / "energy.xvg")[:, 1], abs=precision)


def test_a_minimisation_and_a_rerun_have_no_speed_or_drift(sundog, inputs, tpr, original):
    descent = sundog.mdrun(small_input(inputs, integrator="steep", nsteps=8)).folder
    page = report(sundog, descent)
    assert page["status"] == "Not converged" and "did not converge" in page.messages("note")[0]
    assert_shows(page.figure("last-potential"), series(descent / "out.edr", "Potential")[-1])
    force = re.search(r"Maximum force += (.*) on", (descent / "out.log").read_text())[1]
    assert_shows(page.figure("force"), float(force))
    assert page.plotted("potential")[0] == pytest.approx(
        [frame.step for frame in read_edr(descent / "out.edr")[1]], abs=0.01
    )
    again = sundog.mdrun(tpr, "-rerun", original / "out.trr").folder
    rerun = report(sundog, again)
    assert (rerun["status"], number(rerun.figure("length"))) == ("Finished", 5)
    assert_shows(rerun.figure("mean-potential"), series(again / "out.edr", "Potential").mean())
    for name in ("speed", "drift", "temperature"):
        assert not page.all(f"*[@id='{name}']") and not rerun.all(f"*[@id='{name}']")


def test_a_resumed_run_says_what_its_figures_cover(sundog, tpr, folder):
    sundog.resume(tpr, folder, "-nsteps", 20)
    page = report(sundog, folder)
    assert_energies_match(page, folder / "out.edr")
    assert (page.column("First step"), page.column("Steps")) == (["0", "40"], ["40", "20"])
    assert "segment 2 of 2" in page["speed"] and "segment 2 of 2 only" in page["stage-coverage"]
    assert page.column("ns/day")[0] == "–"
    edit_log(folder, rb"(?s)\A(.*?Started mdrun on rank 0 )[^\n]*", rb"\1Wed Jan  1 23:00:00 2025")
    edit_log(folder, rb"(checkpoint, step 40 at ).*", rb"\1Thu Jan  2 02:00:00 2025")
    page = report(sundog, folder)
    assert page.figure("wall") == "3.00 h" and "dates" in page["wall"]
    assert_shows(page.column("ns/day")[0], 40 * ledgers.DT / 1000 * 8)


def test_parts_are_joined_and_repeated_steps_count_once(sundog, tpr):
    folder = sundog.mdrun(tpr, "-nsteps", 20).folder
    shutil.copy(folder / "out.cpt", folder / "early.cpt")
    sundog.resume(tpr, folder, "-nsteps", 12)
    sundog.mdrun(tpr, "-cpi", "early.cpt", "-noappend", folder=folder)
    page = report(sundog, folder)
    x, y, precision = page.plotted("potential")
    first, second = (series(folder / f"out{part}.edr", "Potential") for part in ("", ".part0002"))
    assert x == pytest.approx(np.arange(0, 41, 4) * ledgers.DT, abs=1e-4)
    assert y == pytest.approx([*first[:5], *second], abs=precision)
    assert len(report(sundog, folder, "out.part0002.log", "out.part0002").column("#")) == 1


def test_a_run_that_is_still_going(sundog, tpr):
    folder = sundog.new_folder()
    with sundog.started(tpr, folder) as process:
        wait_for(folder / "out.log", process)
        page = report(sundog, folder)
    assert page["status"] == "Still running, or killed" and not page.stages()
    assert page.figure("speed").strip() == page.figure("wall").strip() == "–"


@pytest.mark.parametrize("lost, zeros", [(1, 0), (300, 0), (300, 4096), (0, 4096)])
def test_a_last_frame_that_was_cut_is_left_out(sundog, folder, lost, zeros):
    edr = folder / "out.edr"
    whole, data = series(edr, "Potential"), edr.read_bytes()
    edr.write_bytes(data[:-1] + b"\1" + bytes(zeros) if lost == 0 else data[:-lost] + bytes(zeros))
    page = report(sundog, folder)
    _, y, precision = page.plotted("potential")
    assert y == pytest.approx(whole[: -1 if lost else None], abs=precision)
    assert "incomplete" in page.messages("note")[0]


def test_a_stop_warnings_and_a_failure_are_shown(sundog, inputs, tpr):
    stopped = sundog.mdrun(tpr, "-nsteps", -1, "-maxh", 1e-6)
    step = int(re.search(r"-maxh at step (\d+)", stopped.stderr)[1])
    assert report(sundog, stopped.folder)["status"] == f"Stopped at step {step:,}"
    run = sundog.mdrun(small_input(inputs, dt=0.02, nsteps=5000, lincs_warnangle=1), status=4)
    page = report(sundog, run.folder)
    assert page["status"] == "Failed"
    assert page.messages("failure") == [run.message.removeprefix("sundog: ")]
    assert page.messages("warning") == re.findall(r".*WARNING.*", run.stderr) != []


@pytest.mark.parametrize("launcher, unit", [("slurm", "Node"), ("local", "Rank")])
def test_an_elastic_run(sundog, folder, launcher, unit):
    story = ledgers.story(launcher)
    ledgers.write(folder / "out.ledger.jsonl", story)
    page = report(sundog, folder)
    seconds, sizes = np.array([[s["seconds"], s["nodes"]] for s in story]).T
    wall = np.cumsum(seconds + 2)
    assert_shows(page.figure("wall"), wall[-1] / 60)
    assert_shows(page.figure("speed"), 40 * ledgers.DT * 86.4 / wall[-1])
    assert_shows(page.figure("cost"), sum(s["node_hours"] for s in story))
    assert page["cost"].startswith(f"{unit}-hours") and f"1 to 8 {unit.lower()}s" in page["cost"]
    assert [*map(number, page.column(f"{unit}s"))] == [*sizes]
    assert page.column("Reason")[-2:] == ["a node was lost", "a_new_reason"]
    assert page["repeated"].startswith("4 steps") and not page.messages("note")
    assert page.stages()["home pairs"] == "60.0"
    x, y, precision = page.plotted("size")
    assert x == pytest.approx([0, *wall[:-1] / 60], abs=0.01)
    assert y == pytest.approx(sizes, abs=precision)
    for name, column in {"efficiency": 1, "ns-per-day": 2}.items():
        _, y, precision = page.plotted(name)
        assert y == pytest.approx([p[column] for s in story for p in s["trace"]], abs=precision)
    ledgers.write(folder / "out.ledger.jsonl", story[:2])
    assert "steps 0 to 11, which the ledger covers" in report(sundog, folder).messages("note")[0]
    for whole in (story[:-1], story):
        ledgers.write(folder / "out.ledger.jsonl", whole)
        ledgers.write(folder / ".out.ledger.jsonl.unfinished", story[-1:])
        assert [*map(number, report(sundog, folder).column(f"{unit}s"))] == [*sizes]


def many_segments(count):
    sizes = 2 + np.random.RandomState(1).randint(0, 3, count)
    sizes[count // 2] = 64
    return [ledgers.segment(int(n), "trial", 5 * i, 5, 100.0) for i, n in enumerate(sizes)]


@pytest.mark.unsanitized  # the sanitizers' own memory would count
def test_a_long_run_keeps_its_extremes_in_little_space(sundog, folder):
    count = 2_000_000
    values = np.random.RandomState(1).normal(300, 1, count)
    values[1_234_567] = 400
    write_edr(folder / "out.edr", 0.5 * np.arange(count), Temperature=values)
    ledgers.write(folder / "out.ledger.jsonl", many_segments(3000))
    with subprocess.Popen([sundog.program, "report", "out"], cwd=folder) as process:
        peak = 0
        while process.poll() is None:
            status = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = max(peak, 1024 * int(status[1]) if status else 0)
            time.sleep(0.005)
    assert process.returncode == 0 and 0 < peak < (folder / "out.edr").stat().st_size / 3
    (folder / "out.edr").unlink()
    page = Page(folder / "out.html")
    assert page.path.stat().st_size < 250_000
    x, y, precision = page.plotted("temperature", "range")
    assert y.max() == pytest.approx(400, abs=precision)
    assert x[y.argmax()] == pytest.approx(617.3, abs=2.1)  # a bin has 4,096 frames
    assert_shows(page.figure("mean-temperature"), values.mean())
    assert page.plotted("size", "range")[1].max() == pytest.approx(64, abs=0.1)
    assert len(page.column("#")) == 200 and "3,000 × trying" in page["tally"]


def write_odd_series(folder):
    ramp = np.arange(6.0)
    terms = {
        "Potential": -123456789 + 16 * ramp,
        "Kinetic En.": 3e37 * ramp,
        "Total Energy": 1e-12 * ramp,
        "Conserved En.": np.full(6, np.nan),
        "Temperature": np.full(6, 300),
        "Pressure": np.array([1, 2, np.inf, np.nan, -5, 6]),
    }
    write_edr(folder / "out.edr", 5e6 + ramp / 8, **terms)
    return terms


def test_constant_extreme_and_non_finite_series(sundog, folder):
    terms = write_odd_series(folder)
    page = report(sundog, folder)
    for name, values in terms.items():
        if np.isfinite(values).any():
            _, y, precision = page.plotted(name.split()[0].lower())
            assert y == pytest.approx(values[np.isfinite(values)].astype("f4"), abs=precision)
    assert "2 of 6 values are not finite" in page["pressure"] and "6 of 6" in page["conserved"]
    assert (page.figure("mean-pressure"), page.figure("drift").strip()) == ("1.0 bar", "–")
    write_edr(folder / "out.edr", [0, 1, 0, 1], Potential=[1, 2, 3, 4])
    assert report(sundog, folder).plotted("potential")[0] == pytest.approx(range(4), abs=0.01)
    (folder / "out.edr").write_bytes(b"")
    assert "no frames" in report(sundog, folder).messages("note")[0]


@pytest.mark.parametrize("ending", ["log", "tpr", "", "ledger.jsonl", "pdb", "g96", "XTC"])
def test_a_file_of_the_run_names_it_too(sundog, folder, ending):
    assert report(sundog, folder.parent, f"run/out.{ending}", "run/out").texts("h1") == ["out"]


def test_the_files_may_have_extensions_in_capitals(sundog, inputs, tmp_path):
    tpr = inputs.mixture()
    for more in (["-nsteps", 10], ["-cpi", "-noappend"]):
        done = sundog.call(
            "mdrun", "-s", tpr, "-g", "MD.LOG", "-e", "MD.Edr", *more, folder=tmp_path
        )
        assert done.status == 0, done.stderr
    steps = {frame.step for edr in tmp_path.glob("MD*.Edr") for frame in read_edr(edr)[1]}
    page = report(sundog, tmp_path, "MD.LOG", "MD")
    assert len(page.plotted("potential")[0]) == len(steps) and max(steps) == 30


def damage_a_frame(offset):
    def damage(data):
        at = data.index(struct.pack(">i", -7777777), len(data) // 2) + offset
        return data[:at] + b"\0\1\0\0" + data[at + 4 :]

    return damage


@pytest.mark.parametrize(
    "name, damage, words",
    [
        ("out.log", None, "there is no out.log"),
        ("out.log", lambda data: data[:10], "not a log"),
        ("out.edr", None, "cannot open out.edr"),
        ("out.edr", lambda data: data[4:], "not an energy file"),
        ("out.edr", lambda data: data[:100], "ends early"),
        ("out.edr", damage_a_frame(0), "no frame starts"),
        ("out.edr", damage_a_frame(52), "damaged"),
        ("out.json", lambda data: data[:50], "not JSON"),
        ("out.ledger.jsonl", lambda data: b"{\n", "line 1"),
    ],
)
def test_a_bad_input_leaves_the_earlier_page(sundog, folder, name, damage, words):
    (folder / "out.ledger.jsonl").touch()
    before = report(sundog, folder).path.read_bytes()
    if damage:
        (folder / name).write_bytes(damage((folder / name).read_bytes()))
    else:
        (folder / name).unlink()
    run = sundog.call("report", "out", folder=folder)
    assert run.status == 2 and run.stderr.count("\n") == 1
    assert name in run.message and words in run.message
    assert (folder / "out.html").read_bytes() == before


def test_only_a_page_that_is_no_report_is_backed_up(sundog, folder):
    (folder / "out.html").write_text("mine")
    pages = [report(sundog, folder).path.read_bytes() for _ in range(2)]
    others = [path for path in folder.iterdir() if "html" in path.name and path.name != "out.html"]
    assert pages[0] == pages[1] and [path.read_text() for path in others] == ["mine"]


@pytest.mark.parametrize("words", [[], [""], ["a", "b"]])
def test_wrong_usage(sundog, words):
    run = sundog.call("report", *words)
    assert run.status == 2 and "sundog report NAME" in run.message


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as opened:
        yield opened


def write_hostile_texts(folder):
    short = "</td><script>a()</script><b>"
    story = ledgers.story()
    for segment in story:
        segment.update(reason=short, ended_by=short, stage_seconds={short: 1})
    story[0].update(seconds=3000.0)  # which has room for its label
    ledgers.write(folder / "out.ledger.jsonl", story)
    odd = b"\xff\xc0\xbc\xed\xa0\x80\x1b \xc3\xa9 " + b"W" * 200
    edit_log(folder, rb"Finished.*", b"WARNING: <!-- " + odd + b"\n\nsundog: " + HOSTILE.encode())
    return short


@pytest.mark.unsanitized
def test_names_stay_text_in_chromium(sundog, folder, browser):
    short = write_hostile_texts(folder)
    name = os.fsdecode(HOSTILE.encode() + b"\xfe")
    for path in folder.glob("out.*"):
        path.rename(folder / path.name.replace("out", name))
    done = subprocess.run([sundog.program, "report", name], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    page = (folder / f"{name}.html").rename(folder / "page.html")
    browser.open(page)

    def texts(selector):
        return browser.evaluate(
            f"[...document.querySelectorAll(`{selector}`)].map(e=>e.textContent)"
        )

    assert texts("h1") == [f"{HOSTILE}\ufffd"] and texts("head title")[0].startswith(HOSTILE)
    assert texts("#facts li")[0] == HOSTILE and texts(".failure") == [HOSTILE]
    assert texts(".warning") == ["WARNING: <!-- " + "\ufffd" * 7 + " é " + "W" * 200]
    assert set(texts("td.words")) == {short} == {texts(".stage span")[0], texts(".why")[0]}
    assert texts("script, img, link, a, iframe, td *, [onerror], [src], [href]") == []
    requests = [sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")]
    assert len(requests) == 1 and requests[0].endswith("/page.html")
    assert browser.seen("Log.entryAdded") == []  # of a blocked request, or a malformed path


# Every line of text must lie within the screen and its own box, clear of all others.
FAULTS_OF_LAYOUT = """(() => {
  const faults = [], lines = [], walk = document.createTreeWalker(document.body, 4);
  for (let node; node = walk.nextNode();) {
    const range = document.createRange(), parent = node.parentElement;
    range.selectNodeContents(node);
    const box = parent.closest('.tile, figure, td, th, .scroll, body').getBoundingClientRect();
    for (const r of node.data.trim() ? range.getClientRects() : []) {
      if (r.left < box.left - 1 || r.right > Math.min(box.right + 1, innerWidth))
        faults.push(`outside: ${node.data}`);
      if (parseFloat(getComputedStyle(parent).fontSize) < 11) faults.push(`small: ${node.data}`);
      for (const [o, other] of lines)
        if (Math.min(r.right, o.right) - Math.max(r.left, o.left) > 1 &&
            Math.min(r.bottom, o.bottom) - Math.max(r.top, o.top) > 1)
          faults.push(`${node.data} overlaps ${other}`);
      lines.push([r, node.data]);
    }
  }
  for (const e of [document.documentElement, ...document.querySelectorAll('.scroll')])
    if (e.scrollWidth > e.clientWidth) faults.push(`${e.tagName} scrolls sideways`);
  for (const e of document.querySelectorAll('.curve[d^=M]'))
    if (e.getBoundingClientRect().width < 150) faults.push(`no curve in ${e.closest('figure').id}`);
  return {faults, lines: lines.length};
})()"""

CASES = {
    "plain": lambda folder: None,
    "elastic": lambda folder: ledgers.write(folder / "out.ledger.jsonl", ledgers.story()),
    "crowded": lambda folder: ledgers.write(folder / "out.ledger.jsonl", many_segments(40)),
    "odd": write_odd_series,
    "hostile": write_hostile_texts,
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("case", CASES)
def test_nothing_overflows_or_overlaps_in_chromium(sundog, folder, browser, case):
    CASES[case](folder)
    browser.open(report(sundog, folder).path)
    for width in (1400, 1001, 760, 641, 360, 320):
        browser.resize(width)
        found = browser.evaluate(FAULTS_OF_LAYOUT)
        assert found["faults"] == [] and found["lines"] > 100, width
