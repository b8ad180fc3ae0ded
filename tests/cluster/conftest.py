import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Cluster, Machine  # noqa: E402


@pytest.fixture
def machine(tmp_path: Path) -> Iterator[Machine]:
    machine = Machine(tmp_path)
    yield machine
    machine.close()
    print(machine.logs(), file=sys.stderr)  # pytest shows it on a failure.


@pytest.fixture
def cluster(machine: Machine) -> Cluster:
    """A job manager and two task managers with two slots each."""
    cluster = Cluster(machine)
    cluster.add_task_managers(2, slots=2)
    return cluster
