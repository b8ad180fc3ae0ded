#!/usr/bin/env python3
"""Measures checkpoints, recovery and memory with large state, on real processes. See docs/recovery.md."""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cluster"))

import harness  # noqa: E402
from harness import Cluster, Machine, Process, eventually  # noqa: E402

MB = 10**6
ENTRY_BYTES = 500
BUDGET = 256 << 20
FULL_SPEED = 10**9

# Each prints the number of keys and of rows, and the sum of the ids. Lost state would change one of them.
QUERIES = {
    "groups": """SELECT COUNT(text), SUM(n), SUM(ids)
                 FROM (SELECT COUNT(*) AS n, SUM(id) AS ids, MAX(text) AS text FROM events GROUP BY k)""",
    "window": """SELECT COUNT(text), SUM(n), SUM(ids)
                 FROM (SELECT COUNT(*) AS n, SUM(id) AS ids, MAX(text) AS text
                       FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' DAY))
                       GROUP BY window_start, window_end, k)""",
    "hot-key": f"SELECT COUNT(DISTINCT CAST(k AS STRING) || '{'x' * ENTRY_BYTES}'), COUNT(*), SUM(id) FROM events",
}


def script(query: str, keys: int, updates: int, updates_per_second: int) -> str:
    """One table makes every key at full speed. Another updates scattered keys, and keeps the job running."""

    def table(name: str, rows: int, rate: int) -> str:
        return f"""
            CREATE TABLE {name} (id BIGINT, text STRING, ts AS TO_TIMESTAMP_LTZ(id, 3), WATERMARK FOR ts AS ts)
            WITH ('connector' = 'datagen', 'rows-per-second' = '{rate}', 'fields.text.length' = '{ENTRY_BYTES}',
                  'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '{rows - 1}');"""

    return f"""
        SET 'restart-strategy.exponential-delay.initial-backoff' = '1 ms';
        {table("bulk", keys, FULL_SPEED)} {table("updates", updates, updates_per_second)}
        CREATE VIEW events AS SELECT id AS k, * FROM bulk UNION ALL SELECT MOD(id * 7919, {keys}), * FROM updates;
        CREATE TABLE screen (a BIGINT, b BIGINT, c BIGINT) WITH ('connector' = 'print');
        INSERT INTO screen {QUERIES[query]};
    """


class Output:
    """When a task manager has printed, and its last line."""

    def __init__(self, task_manager: Process) -> None:
        self.process = task_manager
        self.times: list[float] = []
        self.last = b""
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        assert self.process.popen.stdout
        for line in self.process.popen.stdout:
            self.last = line
            self.times.append(time.monotonic())

    def longest_gap(self, during: Callable[[], object]) -> float:
        first = len(self.times) - 1
        during()
        time.sleep(0.1)  # What a snapshot leaves to be freed counts too.
        return max(later - earlier for earlier, later in pairwise([*self.times[first:], time.monotonic()]))

    def next_after(self, start: float) -> float:
        seen = len(self.times)
        eventually(lambda: len(self.times) > seen)
        return self.times[seen] - start


def start_task_manager(cluster: Cluster, budget: int) -> Output:
    output = Output(cluster.start_task_manager(4, f"-Dtaskmanager.memory.state.size={budget}b", stdout=subprocess.PIPE))
    cluster.await_task_managers()
    return output


def await_bulk(cluster: Cluster, job: str, keys: int) -> None:
    while cluster.rows_read(job) < keys:
        assert cluster.state(job) != "FAILED", cluster.weir("status", job).out
        time.sleep(1)


def sizes_in(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_size for path in folder.rglob("*") if path.is_file()}


def measure_checkpoints(machine: Machine, options: argparse.Namespace) -> None:
    keys, budget = options.megabytes * MB // ENTRY_BYTES, options.budget or 4 << 30
    rate = 10_000
    cluster = Cluster(machine, "-Dexecution.checkpointing.interval=1d")
    output = start_task_manager(cluster, budget)
    job = cluster.submit(script("groups", keys, 10**9, rate), "-p", options.parallelism)
    await_bulk(cluster, job, keys)

    def checkpoint() -> None:
        cluster.weir("checkpoint", job)

    first_gap = output.longest_gap(checkpoint)
    known = sizes_in(machine.folder / "checkpoints")
    print(f"first checkpoint: {sum(known.values()) / MB:.0f} MB, longest gap in the output {first_gap * 1000:.0f} ms")
    checkpoint()
    period = keys / 100 / rate
    gaps, calm_gaps, written = [], [], []
    known = sizes_in(machine.folder / "checkpoints")
    due = time.monotonic()
    for _ in range(20):
        due += period
        calm_gaps.append(output.longest_gap(lambda due=due: time.sleep(max(0, due - time.monotonic() - 0.1))))  # type: ignore[misc]
        gaps.append(output.longest_gap(checkpoint))
        sizes = sizes_in(machine.folder / "checkpoints")
        written.append(sum(size for path, size in sizes.items() if path not in known))
        known = sizes

    def summary(values: list[float]) -> str:
        return f"median {statistics.median(values):.1f}, mean {statistics.mean(values):.1f}, most {max(values):.1f}"

    print(f"20 checkpoints, with 1% of {keys} keys changed before each")
    print(f"  MB written: {summary([size / MB for size in written])}")
    print(f"  longest gap in the output, ms: {summary([gap * 1000 for gap in gaps])}")
    print(f"  the same between checkpoints, ms: {summary([gap * 1000 for gap in calm_gaps])}")
    measure_recovery(cluster, output, budget)


def measure_recovery(cluster: Cluster, output: Output, budget: int) -> None:
    spare = start_task_manager(cluster, budget)
    start = time.monotonic()
    output.process.kill()
    print(f"from the kill of a task manager to the next row: {spare.next_after(start):.2f} s")
    cluster.job_manager.kill()
    time.sleep(2)
    start = time.monotonic()
    with ThreadPoolExecutor() as pool:
        pool.submit(cluster.start_job_manager)
        print(f"from the start of a new job manager to the next row: {spare.next_after(start):.2f} s")


def measure_memory(machine: Machine, options: argparse.Namespace) -> None:
    keys, budget = options.megabytes * MB // ENTRY_BYTES, options.budget or BUDGET
    updates = keys // 10
    cluster = Cluster(machine)

    def report(phase: str, output: Output) -> None:
        print(f"{options.query}: peak memory {phase}: {output.process.memory('VmHWM') >> 20} MiB", flush=True)

    output = start_task_manager(cluster, budget)
    job = cluster.submit(script(options.query, keys, updates, max(1, updates // 3600)), "-p", options.parallelism)
    await_bulk(cluster, job, keys)
    report(f"up to {keys} keys", output)
    savepoint = cluster.stop(job)
    report(f"up to a savepoint of {sum(sizes_in(savepoint).values()) / MB:.0f} MB", output)
    output.process.kill()

    output = start_task_manager(cluster, budget)
    rest = script(options.query, keys, updates, FULL_SPEED)
    cluster.weir("sql", "-e", rest, "-s", savepoint, "-p", options.parallelism + 1)
    report("from the restore to the end", output)
    expected = f"[{keys}, {keys + updates}, {sum(range(keys)) + sum(range(updates))}]\n"
    eventually(lambda: output.last)
    time.sleep(1)
    assert output.last.decode().endswith(expected), (output.last, expected)
    print(f"{options.query}: the result is right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["checkpoints", "memory"])
    parser.add_argument("--query", choices=QUERIES, default="groups", help="for memory")
    parser.add_argument("--megabytes", type=int, help="of keys and values; default: 1000, and 2700 for memory")
    parser.add_argument("--budget", type=int, help="in bytes; default: 4 GiB, and 256 MiB for memory")
    parser.add_argument("--parallelism", type=int, default=1)
    options = parser.parse_args()
    options.megabytes = options.megabytes or (2700 if options.what == "memory" else 1000)
    harness.PATIENCE_S = 3600
    with tempfile.TemporaryDirectory(prefix="weir-state-") as folder:
        machine = Machine(Path(folder))
        try:
            (measure_memory if options.what == "memory" else measure_checkpoints)(machine, options)
        finally:
            machine.close()


if __name__ == "__main__":
    main()
