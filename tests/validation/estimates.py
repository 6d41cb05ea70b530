"""Quantities with standard errors, from correlated series."""

from typing import NamedTuple

import numpy as np

BOLTZMANN = 0.0083144626  # kJ/mol/K
BAR_NM3 = 0.0602214076  # kJ/mol
BLOCKS = 20


class Estimate(NamedTuple):
    value: float
    error: float


def jackknife(statistic, *series):
    """The error comes from leaving out one block of each series at a time."""
    blocks = [np.array_split(s, BLOCKS) for s in series]
    partial = [
        statistic(*(np.concatenate(b[:n] + b[n + 1 :]) for b in blocks)) for n in range(BLOCKS)
    ]
    return Estimate(float(statistic(*series)), float(np.std(partial) * np.sqrt(BLOCKS - 1)))


def mean_of(samples):
    """Of independent samples."""
    return Estimate(float(np.mean(samples)), float(np.std(samples) / np.sqrt(len(samples) - 1)))


def temperature_of_mean(kinetic, freedom):
    """The canonical kinetic energy has a gamma distribution, with the mean N k T / 2."""
    return jackknife(lambda k: 2 * k.mean() / (freedom * BOLTZMANN), kinetic)


def temperature_of_width(kinetic, freedom):
    """Its variance is N (k T)^2 / 2."""
    return jackknife(lambda k: k.std() * np.sqrt(2 / freedom) / BOLTZMANN, kinetic)


def log_ratio_slope(low, high):
    """The most likely b in ln(P_high(x) / P_low(x)) = a + b x, by logistic regression."""
    x, is_high = np.concatenate([low, high]), np.repeat([0, 1], [len(low), len(high)])
    design, fit = np.column_stack([np.ones(len(x)), (x - x.mean()) / x.std()]), np.zeros(2)
    for _ in range(20):
        p = (1 + np.tanh(design @ fit / 2)) / 2
        fit += np.linalg.solve(design.T * (p * (1 - p)) @ design, design.T @ (is_high - p))
    return fit[1] / x.std()


def pressure_difference(low, high, temperature):
    """At constant pressure, ln(P_high(V) / P_low(V)) has the slope -(p_high - p_low) / k T."""
    scale = -BOLTZMANN * temperature / BAR_NM3
    return jackknife(lambda a, b: scale * log_ratio_slope(a, b), low, high)


def drift(energy, interval):
    """The slope of a straight line. Its error treats what is left as a random walk."""
    slope = np.polyfit(np.arange(len(energy)) * interval, energy, 1)[0]
    means = [block.mean() for block in np.array_split(energy, BLOCKS)]
    steps = np.diff(means) / (len(energy) / BLOCKS * interval)
    return Estimate(float(slope), mean_of(steps).error)


def bennett(forward, backward):
    """The free energy of a step, from as many works in each direction, all in units of k T."""
    low, high = -1e4, 1e4
    for _ in range(60):
        middle = (low + high) / 2
        excess = np.tanh((forward - middle) / 2).sum() - np.tanh((backward + middle) / 2).sum()
        low, high = (middle, high) if excess > 0 else (low, middle)
    return low
