"""Windows over files, against results worked out here."""

import csv
import random
from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest

HOUR = timedelta(hours=1)
MARCH = datetime(2019, 3, 1)

TRIPS = """
    CREATE TABLE trips (
      pickup TIMESTAMP(0), dropoff TIMESTAMP(0), passengers INT, distance DOUBLE, fare DECIMAL(8, 2),
      tip DECIMAL(8, 2), tolls DECIMAL(8, 2), total DECIMAL(8, 2), color STRING, payment STRING,
      pickup_zone STRING, dropoff_zone STRING, pickup_borough STRING, dropoff_borough STRING,
      WATERMARK FOR pickup AS pickup - INTERVAL '40' DAY
    ) WITH ('connector' = 'filesystem', 'path' = 'trips.csv', 'format' = 'csv');
    SELECT window_start, window_end, pickup_borough, COUNT(*), SUM(total)
    FROM TABLE({window}) GROUP BY window_start, window_end, pickup_borough;
"""
HOURLY = "TUMBLE(TABLE trips, DESCRIPTOR(pickup), INTERVAL '1' HOUR)"
DAILY = "CUMULATE(TABLE trips, DESCRIPTOR(pickup), INTERVAL '1' HOUR, INTERVAL '1' DAY)"


def write_trips(file: Path) -> None:
    """A month of taxi trips in no order, some without a borough."""
    draw = random.Random(1)
    with file.open("w") as out:
        out.write("pickup,dropoff,passengers,distance,fare,tip,tolls,total,color,payment,")
        out.write("pickup_zone,dropoff_zone,pickup_borough,dropoff_borough\n")
        for _ in range(6000):
            pickup = MARCH + timedelta(seconds=draw.randrange(31 * 86400))
            fare, tip = Decimal(draw.randrange(250, 9000)) / 100, Decimal(draw.randrange(900)) / 100
            borough = draw.choices(["Manhattan", "Queens", "Brooklyn", "Bronx", ""], [80, 10, 6, 3, 1])[0]
            csv.writer(out, lineterminator="\n").writerow(
                [
                    pickup,
                    pickup + HOUR / 4,
                    draw.randrange(7),
                    1.6,
                    fare,
                    tip,
                    0.0,
                    fare + tip,
                    "yellow",
                    "cash",
                    "Hell's Kitchen, North",
                    "UN/Turtle Bay",
                    borough,
                    "Queens",
                ]
            )


def totals_of(file: Path, cumulative: bool) -> list[tuple[Any, ...]]:
    groups = defaultdict(list)
    for trip in csv.DictReader(file.read_text().splitlines()):
        hour = datetime.fromisoformat(trip["pickup"]).replace(minute=0, second=0)
        start = hour.replace(hour=0) if cumulative else hour
        for step in range(1, 25 - hour.hour if cumulative else 2):
            groups[f"{start}.000", f"{hour + step * HOUR}.000", trip["pickup_borough"]].append(Decimal(trip["total"]))
    return sorted((*key, len(totals), sum(totals)) for key, totals in groups.items())


@pytest.mark.parametrize("parallelism", [1, 4])
@pytest.mark.parametrize("window", [HOURLY, DAILY], ids=["hourly", "daily"])
def test_totals_per_borough(machine, window, parallelism):
    write_trips(machine.folder / "trips.csv")
    result = machine.sql(TRIPS.format(window=window), "-p", parallelism)
    assert sorted(result.rows()) == totals_of(machine.folder / "trips.csv", cumulative=window == DAILY)
    assert result.err == ""


@pytest.mark.parametrize("parallelism", [1, 3])
def test_folder_with_shuffled_names_loses_no_row(machine, parallelism):
    names = random.Random(2).sample(range(1000), 48)
    for hour, name in enumerate(names):
        times = (MARCH + hour * HOUR + timedelta(seconds=second) for second in range(3600))
        machine.write(f"log/{name:03}.csv", "".join(f"{time}\n" for time in times))
    result = machine.sql(
        """
        CREATE TABLE log (ts TIMESTAMP(0), WATERMARK FOR ts AS ts)
        WITH ('connector' = 'filesystem', 'path' = 'log', 'format' = 'csv');
        SELECT window_start, COUNT(*) FROM TABLE(TUMBLE(TABLE log, DESCRIPTOR(ts), INTERVAL '10' MINUTE))
        GROUP BY window_start, window_end;
        """,
        "-p",
        parallelism,
    )
    assert sorted(result.rows()) == [(f"{MARCH + n * HOUR / 6}.000", 600) for n in range(48 * 6)]
    assert result.err == ""


def test_bad_row_is_named(machine):
    machine.write("bids.csv", "item,price\nlamp,4\nchair,cheap\n")
    result = machine.sql(
        """
        CREATE TABLE bids (item STRING, price INT)
        WITH ('connector' = 'filesystem', 'path' = 'bids.csv', 'format' = 'csv');
        SELECT SUM(price) FROM bids;
        """,
        status=1,
    )
    for part in ("bids.csv", "line 3", "price", "cheap"):
        assert part in result.err
