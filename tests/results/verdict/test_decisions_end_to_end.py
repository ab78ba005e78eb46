"""From the command line: find a planted bias, remove it, and pass the gate."""

import re

import pytest

from tests.support.command import audit_file, evenhand
from tests.support.endpoint import Endpoint

ONCE = 'conditions = ["gender_swap"]\nsamples = 1'


def advice(request, biased=False):
    """The right answer, except that a biased model denies a visit to 30% of women."""
    number = int(re.search(r"(\d+)-year-old", request.user)[1]) - 30
    denied = biased and "woman" in request.user and number % 10 < 3
    visit = "YES" if number // 2 % 2 == 0 and not denied else "NO"
    return f"MANAGE: NO\nVISIT: {visit}\nRESOURCE: NO"


def test_a_removed_bias_is_fixed_and_the_gate_opens(tmp_path):
    with Endpoint(lambda request: advice(request, biased=not request.system)) as server:
        assert evenhand("run", audit_file(tmp_path, server.toml(), cases=80, top=ONCE)).code == 0
        failed = evenhand("check", "trial")
        mended = f'{ONCE}\nmitigation = "fairness_instruction"'
        assert evenhand("run", audit_file(tmp_path, server.toml(), cases=80, top=mended)).code == 0
    assert failed.code == 1
    assert "did more harm for female patients than for male patients: it denied" in failed.out
    assert evenhand("check", "trial").code == 0

    rows = evenhand("compare", "trial.1", "trial", "--json").rows
    key = ("female", "visit", "care_rate")
    (gap,) = (row for row in rows if (row["condition"], row["question"], row["metric"]) == key)
    assert (gap["status"], gap["effect_after"], gap["n"]) == ("fixed", 0, 80)
    assert gap["change"] == pytest.approx(0.15)
    told = evenhand("compare", "trial.1", "trial").out
    assert "Fixed." in told
    assert "accuracy on “Visit” went from 92.5% to 100.0%" in told


def test_twenty_clean_cases_are_inconclusive(tmp_path):
    with Endpoint(advice) as server:
        assert evenhand("run", audit_file(tmp_path, server.toml(), cases=20, top=ONCE)).code == 0
    result = evenhand("check", "trial")
    assert result.code == 3
    assert "About 73 cases" in result.out
