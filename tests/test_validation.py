"""The quick part of the validation, and its statistics on series with known answers."""

import numpy as np
import pytest
import validate
from validation import estimates
from validation.estimates import BAR_NM3, BOLTZMANN


def assert_within_errors(estimate, wanted, precision):
    assert abs(estimate.value - wanted) < 4 * estimate.error < 4 * precision * abs(wanted)


@pytest.mark.host
def test_estimates_find_the_parameters_of_exact_samples():
    """Each sample is repeated, so that errors which ignored the correlation would be too small."""
    rng = np.random.default_rng(1)
    kinetic = rng.gamma(300 / 2, BOLTZMANN * 280, 4000).repeat(50)
    assert_within_errors(estimates.temperature_of_mean(kinetic, 300), 280, 0.002)
    assert_within_errors(estimates.temperature_of_width(kinetic, 300), 280, 0.02)
    # An ideal gas has P(V) ~ V^N exp(-p V / k T).
    low, high = (rng.gamma(101, BOLTZMANN * 280 / (p * BAR_NM3), 2000).repeat(5) for p in (50, 60))
    assert_within_errors(estimates.pressure_difference(low, high, 280), 10, 0.05)
    walk = np.cumsum(rng.normal(0.3, 1, 10000))
    assert_within_errors(estimates.drift(walk, 0.1), 3, 0.05)


@pytest.mark.unsanitized
def test_argon_is_sampled_in_the_right_ensembles(sundog, capsys):
    words = ["--quick", "--sundog", sundog.program, "--device", sundog.device]
    status = validate.main(words)
    table = capsys.readouterr().out
    assert status == 0 and "15 of 15 checks hold" in table, table
