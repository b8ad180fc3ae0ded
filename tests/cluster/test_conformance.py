"""The supported conformance cases, on a job manager and two task manager processes."""

import sys

import pytest
from harness import ROOT

SUITE = ROOT / "tests" / "conformance"
SUPPORTED = [line for line in (SUITE / "supported.txt").read_text().splitlines() if line and line[0] != "#"]


@pytest.mark.parametrize("cases", SUPPORTED)
def test_cases(machine, cluster, cases):
    client = f"weir sql --jobmanager {cluster.address}"
    machine.run(
        sys.executable,
        SUITE / "conformance.py",
        "check",
        "--client",
        client,
        "--parallelism",
        4,
        SUITE / "cases" / cases,
    )
