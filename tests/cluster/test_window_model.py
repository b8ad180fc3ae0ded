"""Random windows over random rows, through `weir sql`, against a model that tries every window.

WEIR_WINDOW_SEEDS=1000 runs more seeds than the usual few.
"""

from __future__ import annotations

import json
import os
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import pytest
from harness import Machine, committed_lines

EPOCH = datetime(1970, 1, 1)
MILLISECOND = timedelta(milliseconds=1)
MINUTE = timedelta(minutes=1)
DAY = timedelta(days=1)

# Each zone, and a moment in UTC that the rows lie around. Most are changes of the clock.
PLACES = [
    ("UTC", datetime(1970, 1, 1)),
    ("Asia/Kolkata", datetime(2024, 2, 29, 18, 30)),
    ("Europe/Berlin", datetime(2024, 3, 31, 1)),
    ("Europe/Berlin", datetime(2024, 10, 27, 1)),
    ("America/Los_Angeles", datetime(1968, 10, 27, 9)),
    ("America/Sao_Paulo", datetime(2018, 2, 18, 2)),
    ("Australia/Lord_Howe", datetime(2024, 4, 6, 15)),
    ("Pacific/Apia", datetime(2011, 12, 30, 10)),
]

# More keys, which leave the groups as they are.
KEYS_OF_K = ["", ", ARRAY[ROW(k, 1)]", ", MAP[1, ARRAY[k]]"]

Bounds = tuple[datetime, datetime]


@dataclass(frozen=True)
class Row:
    id: int
    key: int | None
    value: int | None
    time: datetime  # In UTC.


def values(rows: list[Row]) -> list[int]:
    return [row.value for row in rows if row.value is not None]


CALLS: dict[str, Callable[[list[Row]], Any]] = {
    "COUNT(*)": len,
    "SUM(v)": lambda rows: sum(values(rows)) if values(rows) else None,
    "MAX(v) FILTER (WHERE id > 20)": lambda rows: max(values([row for row in rows if row.id > 20]), default=None),
    "COUNT(DISTINCT v)": lambda rows: len(set(values(rows))),
    "COUNT(DISTINCT v) FILTER (WHERE v > 0)": lambda rows: len({value for value in values(rows) if value > 0}),
    "COUNT(DISTINCT v, MOD(id, 2))": lambda rows: len({(r.value, r.id % 2) for r in rows if r.value is not None}),
    "SUM(DISTINCT v)": lambda rows: sum(set(values(rows))) if values(rows) else None,
    "FIRST_VALUE(id)": lambda rows: rows[0].id,
    "LAST_VALUE(id)": lambda rows: rows[-1].id,
    "LISTAGG(CAST(id AS STRING))": lambda rows: ",".join(str(row.id) for row in rows),
    "ARRAY_AGG(id)": lambda rows: [row.id for row in rows],
    "COLLECT(v)": lambda rows: dict(Counter(map(str, values(rows)))),
}


def first_of_month(months: int) -> datetime:
    return datetime(1970 + months // 12, months % 12 + 1, 1)


def shown(time: datetime) -> str:
    return time.isoformat(" ", "milliseconds")


class Scenario:
    """A query and its input. Lengths are in minutes, or else in months."""

    def __init__(self, seed: int) -> None:
        self.random = draw = random.Random(seed)
        self.kind = ("TUMBLE", "HOP", "CUMULATE", "SESSION")[seed % 4]
        session = self.kind == "SESSION"
        self.zone, middle = draw.choice(PLACES)
        self.instants = draw.random() < 0.8
        self.in_months = not session and draw.random() < 0.2
        self.step = draw.randint(1, 3) if self.in_months else draw.choice([7, 15, 30, 45, 60, 90])
        self.size = self.step
        if self.kind == "HOP":
            self.size = draw.randint(1, 4 * self.step)
        if self.kind == "CUMULATE":
            self.size *= draw.randint(1, 6)
        self.offset = 0 if session else draw.choice([0, draw.randint(-2 * self.size, 2 * self.size)])

        tick = 2 * DAY if self.in_months else 5 * MINUTE
        self.delay = draw.choice([0, 1, 6]) * tick
        self.aggregates = session or draw.random() < 0.85
        self.updates = not session and self.aggregates and draw.random() < 0.3
        self.fires = not session and self.aggregates and draw.random() < 0.3
        self.lateness = draw.randint(1, 12) * tick if self.fires else timedelta(0)
        self.calls = draw.sample(sorted(CALLS), 3)
        self.changes = list(self.draw_changes(middle - 60 * tick, tick, disorder=draw.choice([0, 4, 30])))

    def draw_changes(self, now: datetime, tick: timedelta, disorder: int) -> Iterator[tuple[Row, bool]]:
        """Rows, with whether they are retracted. Many lie on a bound, or a millisecond before one."""
        draw = self.random
        live: list[Row] = []
        for number in range(120):
            now += draw.choice([0, 0, 1, 1, 3]) * tick
            if self.updates and live and draw.random() < 0.3:
                yield live.pop(-draw.randint(1, min(len(live), 6))), True
                continue
            time = now - draw.randint(0, disorder) * tick - draw.choice([0, 0, 1, 70_001]) * MILLISECOND
            live.append(Row(number, draw.choice([None, 1, 2]), draw.choice([None, *range(-3, 9)]), time))
            yield live[-1], False

    def interval(self, length: int) -> str:
        return f"INTERVAL '{length}' {'MONTH' if self.in_months else 'MINUTE(4)'}"

    def input(self) -> str:
        lines = []
        for row, retracted in self.changes:
            record: Any = {"id": row.id, "k": row.key, "v": row.value, "millis": (row.time - EPOCH) // MILLISECOND}
            record["wall"] = shown(row.time)
            if self.updates:
                record = {"before": record, "op": "d"} if retracted else {"after": record, "op": "c"}
            lines.append(json.dumps(record) + "\n")
        return "".join(lines)

    def script(self, keeps_late_rows: bool) -> str:
        draw = self.random
        settings = {
            "table.local-time-zone": self.zone,
            "parallelism.default": draw.randint(1, 4),
            "pipeline.batch-rows": draw.choice([1, 7, 2048]),
            "table.optimizer.agg-phase-strategy": draw.choice(["AUTO", "AUTO", "ONE_PHASE"]),
        }
        if keeps_late_rows:
            settings["table.exec.late-rows.path"] = "late"
        if self.fires:
            settings["table.exec.emit.allow-lateness"] = f"{self.lateness // MINUTE} min"
            for when in draw.choice([["late"], ["early", "late"]]):
                settings[f"table.exec.emit.{when}-fire.enabled"] = "true"
                settings[f"table.exec.emit.{when}-fire.delay"] = draw.choice(["0 s", "1 ms", "1 h"])

        lengths = [self.step] if self.kind in ("HOP", "CUMULATE") else []
        lengths += [self.size, self.offset] if self.offset else [self.size]
        table = "t PARTITION BY k" if self.kind == "SESSION" else "t"
        windows = f"{self.kind}(TABLE {table}, DESCRIPTOR(ts), {', '.join(map(self.interval, lengths))})"
        query = f"SELECT window_start, window_end, id FROM {windows}"
        if self.aggregates:
            query = f"""SELECT window_start, window_end, k, {", ".join(self.calls)}
                        FROM {windows} GROUP BY window_start, window_end, k{draw.choice(KEYS_OF_K)}"""
        return f"""
            {"".join(f"SET '{key}' = '{value}';" for key, value in settings.items())}
            CREATE TABLE t (
              id INT, k INT, v INT, millis BIGINT, wall TIMESTAMP(3),
              ts AS {"TO_TIMESTAMP_LTZ(millis, 3)" if self.instants else "wall"},
              WATERMARK FOR ts AS ts - INTERVAL '{self.delay // MINUTE}' MINUTE(5)
            ) WITH ('connector' = 'filesystem', 'path' = 'rows.json',
                    'format' = '{"debezium-json" if self.updates else "json"}');
            {query};"""


class Model:
    """Applies a scenario's changes one at a time, by the definitions."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.watermark: datetime | None = None
        self.groups: dict[tuple[Bounds, int | None], list[Row]] = defaultdict(list)
        self.ended_sessions: list[tuple[tuple[Bounds, int | None], list[Row]]] = []
        self.late: list[int] = []
        for row, retracted in scenario.changes:
            self.join_session(row) if scenario.kind == "SESSION" else self.apply(row, retracted)
            self.watermark = max(self.watermark or datetime.min, row.time - scenario.delay)

    def local(self, time: datetime) -> datetime:
        if not self.scenario.instants:
            return time
        return time.replace(tzinfo=UTC).astimezone(ZoneInfo(self.scenario.zone)).replace(tzinfo=None)

    def is_over(self, end: datetime) -> bool:
        """Whether the clock will never again show a time before `end`. It changes only on half hours."""
        if self.watermark is None or not self.scenario.aggregates:
            return False
        now = self.watermark - self.scenario.lateness + MILLISECOND
        hour = now.replace(minute=0, second=0, microsecond=0)
        moments = [now, *(hour + half * 30 * MINUTE for half in range(6))]
        return all(self.local(moment) >= end for moment in moments if moment >= now)

    def windows_over(self, time: datetime) -> Iterator[Bounds]:
        scenario = self.scenario
        cumulates = scenario.kind == "CUMULATE"
        at: Callable[[int], datetime] = first_of_month if scenario.in_months else lambda n: EPOCH + n * MINUTE
        now = (time.year - 1970) * 12 + time.month - 1 if scenario.in_months else (time - EPOCH) // MINUTE
        for start in range(now - scenario.size, now + 1):
            if (start - scenario.offset) % (scenario.size if cumulates else scenario.step) == 0:
                for length in range(scenario.step if cumulates else scenario.size, scenario.size + 1, scenario.step):
                    if time < at(start + length):
                        yield at(start), at(start + length)

    def apply(self, row: Row, retracted: bool) -> None:
        windows = list(self.windows_over(self.local(row.time)))
        taking = [bounds for bounds in windows if not self.is_over(bounds[1])]
        for bounds in taking:
            rows = self.groups[bounds, row.key]
            rows.remove(row) if retracted else rows.append(row)
        if windows and not taking:
            self.late.append(row.id)

    def join_session(self, row: Row) -> None:
        for group in [group for group in self.groups if self.is_over(group[0][1])]:
            self.ended_sessions.append((group, self.groups.pop(group)))
        start = self.local(row.time)
        end = start + self.scenario.size * MINUTE
        touched = [bounds for bounds, key in self.groups if key == row.key and bounds[0] <= end and start <= bounds[1]]
        if not touched and self.is_over(end):
            self.late.append(row.id)
            return
        rows = [other for bounds in touched for other in self.groups.pop((bounds, row.key))]
        starts, ends = zip((start, end), *touched, strict=True)
        self.groups[(min(starts), max(ends)), row.key] = sorted([*rows, row], key=lambda other: other.id)

    def results(self) -> Iterator[list[Any]]:
        for ((start, end), key), rows in [*self.groups.items(), *self.ended_sessions]:
            if not self.scenario.aggregates:
                yield from ([shown(start), shown(end), row.id] for row in rows)
            elif rows:
                yield [shown(start), shown(end), key, *(CALLS[call](rows) for call in self.scenario.calls)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEIR_WINDOW_SEEDS", "80"))))
def test_windows_match_the_model(machine: Machine, seed: int) -> None:
    scenario = Scenario(seed)
    model = Model(scenario)
    keeps_late_rows = seed % 3 == 0
    script = scenario.script(keeps_late_rows)
    print(script)
    machine.write("rows.json", scenario.input())
    output = machine.run("weir", "sql", "--output", "json", "-f", machine.write("query.sql", script)).out

    table: Counter[str] = Counter()
    for change in map(json.loads, output.splitlines()):
        assert change["op"] == "+I" or scenario.fires
        row = json.dumps(list(change["row"].values()), sort_keys=True)
        table[row] += 1 if change["op"].startswith("+") else -1
        assert table[row] in (0, 1), change
    assert sorted(table.elements()) == sorted(json.dumps(row, sort_keys=True) for row in model.results())
    if keeps_late_rows:
        assert len(committed_lines(machine.folder / "late")) == len(model.late)


BY_THE_CLOCK = """
    SET 'parallelism.default' = '3';
    SET 'table.local-time-zone' = 'Asia/Kolkata';
    CREATE TABLE t (id INT, k AS MOD(id, 5), seen AS PROCTIME()) WITH (
      'connector' = 'datagen', 'rows-per-second' = '2000',
      'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '1000');"""


@pytest.mark.parametrize(
    "windows",
    [
        "TUMBLE(TABLE t, DESCRIPTOR(seen), INTERVAL '0.05' SECOND)",
        "SESSION(TABLE t PARTITION BY k, DESCRIPTOR(seen), INTERVAL '0.005' SECOND)",
    ],
)
def test_processing_time_puts_each_row_in_one_window(machine: Machine, windows: str) -> None:
    script = f"""{BY_THE_CLOCK}
        SELECT window_end, k, COUNT(DISTINCT id), SUM(id) FROM {windows} GROUP BY window_start, window_end, k;"""
    rows = machine.run("weir", "sql", "--output", "json", "-f", machine.write("query.sql", script)).rows()
    assert len({row[:2] for row in rows}) == len(rows)
    assert (sum(row[2] for row in rows), sum(row[3] for row in rows)) == (1000, 500_500)


@pytest.mark.parametrize(
    "rows",
    [
        "(SELECT window_start, window_end, window_time, SUM(id) AS id FROM w GROUP BY window_start, window_end, "
        "window_time, k)",
        "w WHERE window_start < window_end",
        "(SELECT * FROM w WHERE k = 0 UNION ALL SELECT * FROM w WHERE k > 0)",
    ],
)
def test_rows_that_carry_a_window_of_processing_time_update_its_one_result(machine: Machine, rows: str) -> None:
    script = f"""{BY_THE_CLOCK}
        CREATE VIEW w AS SELECT * FROM TUMBLE(TABLE t, DESCRIPTOR(seen), INTERVAL '0.05' SECOND);
        CREATE VIEW totals AS SELECT window_time, SUM(id) FROM {rows} GROUP BY window_start, window_end, window_time;
        CREATE TABLE appended (t TIMESTAMP_LTZ(3), total INT)
        WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json');"""
    refusal = machine.sql(script + "INSERT INTO appended SELECT * FROM totals;", status=1).err
    assert "directly after its function" in refusal
    totals: dict[str, int] = {}
    for change in map(json.loads, machine.sql(script + "SELECT * FROM totals;").out.splitlines()):
        window, total = change["row"].values()
        if change["op"] in ("+I", "+U"):
            assert window not in totals
            totals[window] = total
        else:
            assert totals.pop(window) == total
    assert sum(totals.values()) == 500_500
