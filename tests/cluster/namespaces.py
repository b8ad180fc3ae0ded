"""Networks and disks that a test makes for itself. They exist only inside namespaces that end with it."""

from __future__ import annotations

import contextlib
import subprocess
from pathlib import Path

import pytest
from harness import Argument, Host, Machine, Process


def can_make_namespaces() -> bool:
    probe = "ip link add name a type veth peer name b && ip link add name c type bridge && mount -t tmpfs none /tmp"
    return subprocess.run(f"unshare --net --mount sh -c '{probe}'", shell=True, capture_output=True).returncode == 0


needs_namespaces = pytest.mark.skipif(not can_make_namespaces(), reason="needs root, unshare and ip")


class Namespace:
    """Of one kind, such as `net`, and kept alive by a process that sleeps."""

    def __init__(self, machine: Machine, kind: str) -> None:
        self.machine = machine
        self.keeper: Process = machine.start("unshare", f"--{kind}", "sh", "-c", "echo made; exec sleep infinity")
        self.keeper.await_output("made")
        self.pid = self.keeper.popen.pid
        self.enter: list[Argument] = ["nsenter", "--target", self.pid, f"--{kind}", "env", "-C", machine.folder]

    def run(self, *commands: str) -> None:
        self.machine.run(*self.enter, "sh", "-ec", ";".join(commands))


class Lan:
    """Hosts on one switch, with no way out. A cut drops packets without a word."""

    def __init__(self, machine: Machine, size: int) -> None:
        self.switch = Namespace(machine, "net")
        self.switch.run("ip link add name switch up type bridge")
        self.hosts: list[Host] = []
        for index in range(size):
            inside, address = Namespace(machine, "net"), f"192.0.2.{index + 1}"
            self.switch.run(f"ip link add name port{index} up master switch type veth peer name eth netns {inside.pid}")
            inside.run(f"ip address add {address}/24 dev eth", "ip link set dev eth up", "ip link set dev lo up")
            self.hosts.append(Host(address, inside.enter))

    def cut_off(self, index: int) -> None:
        self.switch.run(f"ip link set dev port{index} nomaster")

    def separate(self, *indexes: int) -> None:
        """These still reach all other hosts."""
        self.switch.run(*(f"ip link set dev port{index} type bridge_slave isolated on" for index in indexes))

    def heal(self) -> None:
        for index in range(len(self.hosts)):
            port = f"ip link set dev port{index}"
            self.switch.run(f"{port} master switch", f"{port} type bridge_slave isolated off")


class SmallDisk:
    """A few megabytes at `folder`, for the programs that run on `host`."""

    def __init__(self, machine: Machine, folder: Path) -> None:
        folder.mkdir()
        inside = Namespace(machine, "mount")
        inside.run(f"mount -t tmpfs -o size=8m none '{folder}'")
        self.host = Host(enter=inside.enter)
        self._filler = Path(f"/proc/{inside.pid}/root{folder}/filler")

    def fill(self) -> None:
        with contextlib.suppress(OSError), self._filler.open("ab", buffering=0) as file:
            while file.write(bytes(1 << 20)):
                pass

    def free(self) -> None:
        self._filler.unlink()
