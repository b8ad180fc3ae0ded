"""How the client prints each type, and in which time zone."""

import csv
import io
import json

INSTANT = "TO_TIMESTAMP_LTZ(0, 0)"
SHOWN = "1970-01-01 05:30:00"

# An expression, and its value in a table, in CSV and in JSON.
VALUES = [
    ("TRUE", "true", "true", True),
    ("CAST(-7 AS TINYINT)", "-7", "-7", -7),
    ("CAST(0.1 AS FLOAT)", "0.1", "0.1", 0.1),
    ("CAST('NaN' AS DOUBLE)", "NaN", "NaN", "NaN"),
    ("CAST(1.5 AS DECIMAL(38, 2))", "1.50", "1.50", 1.5),
    ("x'CAFE'", "yv4=", "yv4=", "yv4="),
    ("DATE '0001-01-01'", "0001-01-01", "0001-01-01", "0001-01-01"),
    ("TIME '08:05:00.250'", "08:05:00.250", "08:05:00.250", "08:05:00.250"),
    ("TIMESTAMP '9999-12-31 23:59:59.999999999'", *["9999-12-31 23:59:59.999999999"] * 3),
    (f"CAST({INSTANT} AS TIMESTAMP_LTZ(0))", SHOWN, SHOWN, SHOWN),
    ("INTERVAL '1 02:03' DAY TO MINUTE", *["+1 02:03:00.000"] * 3),
    ("INTERVAL '14' MONTH", *["+1-02"] * 3),
    ("ARRAY[1, NULL]", "[1, NULL]", "[1,null]", [1, None]),
    ("ARRAY[x'CAFE']", r"[\xca\xfe]", '["yv4="]', ["yv4="]),
    (f"MAP[1, CAST({INSTANT} AS TIMESTAMP_LTZ(0))]", f"{{1={SHOWN}}}", f'{{"1":"{SHOWN}"}}', {"1": SHOWN}),
    ("CAST(ROW(TRUE, 'a') AS ROW<x BOOLEAN, y STRING>)", "(TRUE, a)", '{"x":true,"y":"a"}', {"x": True, "y": "a"}),
    ("CAST(NULL AS MULTISET<INT>)", "<NULL>", "", None),
]


def test_every_type_in_every_form(machine):
    expressions, in_table, in_csv, in_json = zip(*VALUES, strict=True)
    script = "SET 'table.local-time-zone' = 'Asia/Kolkata'; SELECT " + ", ".join(expressions)

    def printed(form):
        return machine.run("weir", "sql", "-e", script, "--output", form).out

    assert tuple(cell.strip() for cell in printed("table").splitlines()[3].split("|")[1:-1]) == in_table
    assert tuple(list(csv.reader(io.StringIO(printed("csv"))))[1]) == in_csv
    assert tuple(json.loads(printed("json"))["row"].values()) == in_json


def test_a_plan_keeps_the_zone_of_the_client_that_compiled_it(machine):
    query = f"SELECT CAST({INSTANT} AS TIMESTAMP_LTZ(0))"
    machine.run("weir", "compile", "-e", query, "-o", "plan.json", env={"TZ": "Asia/Kolkata"})
    assert machine.run("weir", "run", "plan.json", "--output", "json", env={"TZ": "UTC"}).rows() == [(SHOWN,)]
    refused = machine.run("weir", "run", "plan.json", "-Dtable.local-time-zone=UTC", status=1)
    assert "compiled for the time zone Asia/Kolkata" in refused.err


def test_an_unknown_zone_is_refused(machine):
    refused = machine.run("weir", "sql", "-e", "SELECT 1", "-Dtable.local-time-zone=Mars/Olympus", status=1)
    assert "Mars/Olympus" in refused.err
