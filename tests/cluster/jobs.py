"""Scripts that several tests run, and their results worked out without Weir."""

from collections import defaultdict
from collections.abc import Iterable

from harness import Machine

FULL_SPEED = 10_000_000

# Sliding windows, so that a cut at any moment leaves several half full.
SLIDING_TOTALS = """
    SELECT MOD(id, 7), COUNT(*), SUM(id), COUNT(DISTINCT MOD(id, 1000) / 10)
    FROM TABLE(HOP(TABLE numbers, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '3' SECOND))
    GROUP BY window_start, window_end, MOD(id, 7)
"""


def numbers(count: int, rate: int = FULL_SPEED) -> str:
    """A table of the ids from 0, one every 10 ms of event time."""
    return f"""
        CREATE TABLE numbers (id BIGINT, ts AS TO_TIMESTAMP_LTZ(id * 10, 3),
                              WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)
        WITH ('connector' = 'datagen', 'rows-per-second' = '{rate}',
              'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '{count - 1}');
    """


def sink(name: str, columns: str) -> str:
    return f"CREATE TABLE {name} ({columns}) WITH ('connector' = 'filesystem', 'path' = '{name}', 'format' = 'csv');\n"


def events(machine: Machine, **files: Iterable[int]) -> str:
    """A table over one file per argument, with a row at each of its seconds. The watermark has no delay."""
    for name, seconds in files.items():
        machine.write(f"events/{name}.csv", "".join(f"{second}\n" for second in seconds))
    return """
        CREATE TABLE events (s INT, ts AS TO_TIMESTAMP_LTZ(s, 0), WATERMARK FOR ts AS ts)
        WITH ('connector' = 'filesystem', 'path' = 'events', 'format' = 'csv');
    """


def windowed(count: int, rate: int = FULL_SPEED, into: str = "totals") -> str:
    return f"""
        SET 'execution.checkpointing.interval' = '100 ms';
        SET 'restart-strategy.exponential-delay.initial-backoff' = '100 ms';
        {numbers(count, rate)}
        {sink(into, "k BIGINT, n BIGINT, total BIGINT, kinds BIGINT")}
        INSERT INTO {into} {SLIDING_TOTALS};
    """


def windowed_lines(count: int) -> list[str]:
    groups = defaultdict(list)
    for number in range(count):
        for start in range(number // 100 - 2, number // 100 + 1):
            groups[start, number % 7].append(number)
    return sorted(
        f"{key},{len(ids)},{sum(ids)},{len({n % 1000 // 10 for n in ids})}" for (_, key), ids in groups.items()
    )


ENDLESS = windowed(10**9, rate=1000)
