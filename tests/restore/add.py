#!/usr/bin/env python3
"""Stores a restore test: `add.py NAME 'STATEMENT'`, over the tables of tables.sql. See docs/testing.md."""

from __future__ import annotations

import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "cluster"))

from harness import Machine, committed_lines  # noqa: E402

ROWS_BEFORE = 12  # Half of input.csv.


def add(name: str, statement: str, machine: Machine) -> None:
    script = (HERE / "tables.sql").read_text() + statement
    shutil.copy(HERE / "input.csv", machine.folder)
    written, stored = machine.folder / "written", machine.folder / name
    stored.mkdir()
    (stored / "job.sql").write_text(statement + "\n")
    machine.run("weir", "compile", "-e", script, "-o", stored / "plan.json")

    unbroken = machine.sql(script)
    rows = [*map(repr, unbroken.final_rows()), *committed_lines(written)]
    (stored / "expected.txt").write_text("".join(row + "\n" for row in rows))
    shutil.rmtree(written, ignore_errors=True)

    stopped = machine.disturb(script, "-Dparallelism.default=2", f"read={ROWS_BEFORE} stop={machine.temporary}")
    (stored / "shown.jsonl").write_text(stopped.out)
    next(machine.temporary.glob("savepoint-*")).rename(stored / "savepoint")
    for file in written.glob("*"):  # Hidden again, so that the resumed job has to commit it.
        (stored / "written").mkdir(exist_ok=True)
        file.rename(stored / "written" / f".{file.name}")

    files = [file for file in stored.rglob("*") if file.is_file()]
    if not written.exists() and not any(file.suffix == ".sst" for file in files):
        sys.exit(f"the job has no state after {ROWS_BEFORE} rows")
    assert not any(bytes(machine.folder) in file.read_bytes() for file in files)
    shutil.copytree(stored, HERE / name)  # Fails if it exists: a stored test is never made again.


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        add(sys.argv[1], sys.argv[2], Machine(Path(folder)))
