"""Calls of libsundog, made by tests/library_script.c."""

import json
import os
import subprocess
from dataclasses import dataclass

import numpy as np
from conftest import LAUNCHER


@dataclass
class Reply:
    name: str
    call: str
    status: int
    text: str

    @property
    def result(self):
        return json.loads(self.text)


class Simulation:
    """Its methods give the lines of a script."""

    def __init__(self, sundog, name, tpr, *words, ranks=1):
        self.name, self.tpr, self.folder = name, tpr, sundog.new_folder()
        self.options = [
            "-deffnm",
            "out",
            "-nb",
            sundog.device,
            "-ntomp",
            2 // min(ranks, 2),
            *words,
        ]

    def do(self, call, *arguments):
        return "\t".join(map(str, [self.name, call, *arguments]))

    def create(self, *words):
        return self.do("create", self.folder, self.tpr, *self.options, *words)

    def whole(self):
        return [self.create(), self.do("run"), self.do("destroy")]

    def at(self, call, file):
        """get, set or evaluate."""
        return self.do(call, self.folder / file)

    def state(self, file):
        data = (self.folder / file).read_bytes()
        box = np.frombuffer(data[:72]).reshape(3, 3)
        return box, *np.frombuffer(data[72:], np.float32).reshape(2, -1, 3)

    def write_state(self, file, box, x, v):
        vectors = np.array([x, v], np.float32)
        (self.folder / file).write_bytes(np.array(box, float).tobytes() + vectors.tobytes())

    def forces(self, file):
        return np.fromfile(self.folder / file, np.float32).reshape(-1, 3)


def follow(sundog, *scripts, ranks=1, may_fail="", env=None):
    """Each script has a thread. Only the simulations named in may_fail may get a status."""
    command = [sundog.build / "tests" / "library_script", *(["mpi"] if ranks > 1 else [])]
    launcher = ["mpiexec", "-n", str(ranks)] if ranks > 1 else []
    folder = sundog.new_folder()
    done = subprocess.run(
        [*launcher, *command, *("\n".join(script) for script in scripts)],
        cwd=folder,
        env={**os.environ, **LAUNCHER, "LC_ALL": "C", **(env or {})},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    assert not list(folder.iterdir())
    fields = (line.split("\t") for line in done.stdout.splitlines())
    replies = [Reply(name, call, int(status), text) for name, call, status, text in fields]
    assert [r for r in replies if r.status and r.call != "message" and r.name not in may_fail] == []
    return replies


def replies_to(replies, call, name="a"):
    return [reply for reply in replies if (reply.name, reply.call) == (name, call)]
