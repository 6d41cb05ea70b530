"""The error of a run's last forces, beside the error that the input's own settings give.

Both are taken against GROMACS's forces for the same positions with a converged Ewald sum.
"""

import math
import re
import struct
import subprocess
from array import array
from dataclasses import dataclass
from pathlib import Path

OUTPUT = ["nstlog", "nstxout", "nstvout", "nstfout", "nstenergy", "nstxout-compressed"]
EWALD = ["fourier-nx", "fourier-ny", "fourier-nz", "pme-order", "ewald-rtol"]
SAMPLE = 300_000  # components, which are evenly spread over the atoms


@dataclass
class Input:
    gmx: str
    path: Path
    settings: dict[str, str]
    atoms: int

    @property
    def uses_pme(self) -> bool:
        return "PME" in self.settings["coulombtype"]

    def edited(self, path: Path, *edits: tuple[str, list[str], dict[str, float]]) -> Path:
        """Each edit has the layout of some fields that follow each other, and their new values."""
        data = self.path.read_bytes()
        for layout, names, changes in edits:
            kinds = [int if code == "i" else float for code in layout]
            old = {n: kind(self.settings[n]) for n, kind in zip(names, kinds, strict=True)}
            before, after = (struct.pack(f">{layout}", *v.values()) for v in (old, old | changes))
            if data.count(before) != 1:
                raise ValueError(f"cannot find {names[0]} in {self.path}")
            data = data.replace(before, after)
        path.write_bytes(data)
        return path

    def with_last_forces(self, path: Path, steps: int) -> Path:
        """The same input, which also writes the first and last positions and forces."""
        return self.edited(path, ("iiiiii", OUTPUT, every(steps)))


def every(steps: int) -> dict[str, float]:
    return {"nstxout": steps, "nstvout": 0, "nstfout": steps}


def read_input(gmx: str, tpr: Path) -> Input:
    settings: dict[str, str] = {}
    with subprocess.Popen(
        [gmx, "dump", "-s", str(tpr)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as dump:
        assert dump.stdout
        for line in dump.stdout:
            if match := re.match(r"\s*([\w-]+)\s*= (.*)", line.decode(errors="replace")):
                settings.setdefault(match[1], match[2].strip())
            if "natoms" in settings:
                break
        dump.kill()
    return Input(gmx, tpr, settings, int(settings["natoms"]))


def last_forces(trr: Path, atoms: int) -> list[float]:
    values = array("f", trr.read_bytes()[-12 * atoms :])
    if struct.pack("=i", 1) != struct.pack(">i", 1):
        values.byteswap()
    return list(values[:: 3 * (len(values) // SAMPLE // 3) + 1])


def rms_difference(a: list[float], b: list[float]) -> float:
    """Per atom, in kJ/mol/nm."""
    return math.dist(a, b) * math.sqrt(3 / len(a))


def rerun(source: Input, frame: Path, ewald: dict[str, float]) -> list[float]:
    folder = frame.parent
    edits = [("iiiiii", OUTPUT, {**every(1), "nstxout": 0}), ("iiiif", EWALD, ewald)]
    tpr = source.edited(folder / "again.tpr", *edits[: 2 if ewald else 1])
    words = ["mdrun", "-s", str(tpr), "-rerun", str(frame), "-deffnm", "again", "-nobackup"]
    words += ["-nb", "cpu", "-ntmpi", "1", "-notunepme"]
    words += ["-reprod"]  # or else timing FFTW's plans takes far longer than the one frame
    subprocess.run([source.gmx, *words], cwd=folder, capture_output=True, check=True)
    return last_forces(folder / "again.trr", source.atoms)


def force_errors(source: Input, trr: Path) -> tuple[float, float]:
    """For the two frames of `with_last_forces`: the run's error, and the input's own."""
    frames = trr.read_bytes()
    frame = trr.with_name("last.trr")
    frame.write_bytes(frames[len(frames) // 2 :])
    own = converged = rerun(source, frame, {})
    if source.uses_pme:
        finer: dict[str, float] = {name: 2 * int(source.settings[name]) for name in EWALD[:3]}
        converged = rerun(source, frame, {**finer, "pme-order": 8, "ewald-rtol": 1e-7})
    ours = last_forces(frame, source.atoms)
    return rms_difference(ours, converged), rms_difference(own, converged)
