"""Scripts that several tests run, and their results worked out without Weir."""

from collections import defaultdict

FULL_SPEED = 10_000_000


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


def windowed(count: int, rate: int = FULL_SPEED, into: str = "totals") -> str:
    """Sliding windows, so that a cut at any moment leaves several half full."""
    return f"""
        SET 'execution.checkpointing.interval' = '100 ms';
        SET 'restart-strategy.exponential-delay.initial-backoff' = '100 ms';
        {numbers(count, rate)}
        {sink(into, "k BIGINT, n BIGINT, total BIGINT, kinds BIGINT")}
        INSERT INTO {into}
        SELECT MOD(id, 7), COUNT(*), SUM(id), COUNT(DISTINCT MOD(id, 1000) / 10)
        FROM TABLE(HOP(TABLE numbers, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '3' SECOND))
        GROUP BY window_start, window_end, MOD(id, 7);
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
