"""Readers of GROMACS's output files, which share no code with Sundog's writers."""

import struct
from dataclasses import dataclass

import numpy as np


class Bytes:
    def __init__(self, path):
        self.data, self.at = path.read_bytes(), 0

    def more(self):
        return self.at < len(self.data)

    def take(self, layout):
        values = struct.unpack_from(f">{layout}", self.data, self.at)
        self.at += struct.calcsize(f">{layout}")
        return values

    def string(self):
        (size,) = self.take("i")
        return self.take(f"{size}s{-size % 4}x")[0].decode()

    def reals(self, count, size):
        self.at += count * size
        return np.frombuffer(self.data, f">f{size}", count, self.at - count * size).astype(float)


@dataclass
class Frame:
    step: int
    time: float
    box: np.ndarray
    x: np.ndarray | None
    v: np.ndarray | None
    f: np.ndarray | None


def read_trr(path):
    data, frames = Bytes(path), []
    while data.more():
        assert data.take("ii") == (1993, 13) and data.string() == "GMX_trn_file"
        *sizes, atoms, step, _ = data.take("13i")
        real = sizes[2] // 9
        time = data.reals(2, real)[0]
        box = data.reals(9, real).reshape(3, 3)
        blocks = [
            data.reals(3 * atoms, real).reshape(-1, 3) if size else None for size in sizes[7:]
        ]
        frames.append(Frame(step, time, box, *blocks))
    return frames


@dataclass
class Energies:
    step: int
    steps: int
    samples: int
    values: dict
    sums: dict
    squared_deviations: dict
    blocks: list  # each is its number and its lists


def read_edr(path):
    """Returns the names with their units, and the frames."""
    data, frames = Bytes(path), []
    magic, _, count = data.take("3i")
    assert magic == -55555
    units = dict((data.string(), data.string()) for _ in range(count))
    while data.more():
        real = 4 if data.data[data.at + 4 : data.at + 8] == struct.pack(">i", -7777777) else 8
        data.reals(1, real)
        _, _, _, step, samples, steps, _, terms, _, blocks = data.take("iidqiqd3i")
        shapes = []
        for _ in range(blocks):
            number, lists = data.take("2i")
            shapes.append((number, [data.take("2i") for _ in range(lists)]))
        data.take("3i")
        assert terms == count
        columns = data.reals(count * (3 if samples else 1), real).reshape(count, -1).T
        blocks = [
            (number, [np.array(data.take(f"{length}{'ifdq'[kind]}")) for kind, length in lists])
            for number, lists in shapes
        ]
        named = [dict(zip(units, column, strict=True)) for column in columns] + [{}, {}]
        frames.append(Energies(step, steps, samples, named[0], named[2], named[1], blocks))
    return units, frames


def read_xvg(path):
    """Returns the subtitle and the legends, and the rows."""
    lines = path.read_text().splitlines()
    names = [line for line in lines if line.startswith("@ s")]
    rows = [line.split() for line in lines if not line.startswith(("#", "@"))]
    return names, np.array(rows, float)


def checkpoint_step(path):
    data = Bytes(path)
    assert data.take("i") == (171817,)
    for _ in range(6):
        data.string()
    data.take("ii")
    data.string()
    return data.take("7iq")[-1]


def series(path, name):
    return np.array([frame.values[name] for frame in read_edr(path)[1]])


def nearest_image(d, box):
    for axis in (2, 1, 0):
        d = d - np.outer(np.round(d[:, axis] / box[axis, axis]), box[axis])
    return d


def rms(vectors):
    return np.sqrt(np.mean(np.sum(np.square(vectors), axis=1)))
