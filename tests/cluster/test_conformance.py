"""The supported conformance cases, on a job manager and two task manager processes."""

import sys

from harness import ROOT

SUITE = ROOT / "tests" / "conformance"
SUPPORTED = [line for line in (SUITE / "supported.txt").read_text().splitlines() if line and line[0] != "#"]


def test_cases(machine, cluster):
    check = [sys.executable, "-B", SUITE / "conformance.py", "check", "--parallelism", 4]
    cases = [SUITE / "cases" / name for name in SUPPORTED]
    runner = machine.start(*check, "--client", f"weir sql --jobmanager {cluster.address}", *cases)
    assert runner.popen.wait() == 0, runner.output()  # Each case has a time limit of its own.
