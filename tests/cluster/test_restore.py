"""Savepoints and plans that earlier versions wrote still resume. tests/restore/add.py adds one."""

import shutil

import pytest
from harness import ROOT, committed_lines

STORED = ROOT / "tests" / "restore"


@pytest.mark.parametrize("form", ["script", "plan"])
@pytest.mark.parametrize("name", sorted(job.parent.name for job in STORED.glob("*/job.sql")))
def test_resumes(machine, name, form):
    stored = shutil.copytree(STORED / name, machine.folder, dirs_exist_ok=True)
    shutil.copy(STORED / "input.csv", stored)
    job = ["sql", "-i", STORED / "tables.sql", "-f", "job.sql"] if form == "script" else ["run", "plan.json"]
    resumed = machine.run("weir", *job, "--output", "json", "-s", "savepoint", "-p", 3)
    assert "is new" not in resumed.err
    resumed.out = (stored / "shown.jsonl").read_text() + resumed.out
    rows = [*map(repr, resumed.final_rows()), *committed_lines(stored / "written")]
    assert rows == (stored / "expected.txt").read_text().splitlines()
