"""Input at a stated limit works, and input past it is refused by name."""

from jobs import events

MIB = 1 << 20


def test_script_size(machine):
    def run(size, status):
        script = machine.write("long.sql", "SELECT 1 AS n".ljust(size))
        return machine.run("weir", "sql", "--output", "json", "-f", script, status=status)

    assert run(2 * MIB, status=0).rows() == [(1,)]
    assert "2 MiB" in run(2 * MIB + 1, status=1).err


def test_nesting_depth(machine):
    def run(script, status):
        return machine.run("weir", "sql", "--output", "json", stdin=script, status=status)

    assert run(f"SELECT {'(' * 200}1{')' * 200}", status=0).rows() == [(1,)]
    deep = 50_000
    for script in (
        f"SELECT {'(' * deep}1{')' * deep}",
        f"SELECT {'NOT ' * deep}TRUE",
        f"SELECT 1{' + 1' * deep}",
        f"{'SELECT * FROM (' * deep}SELECT 1{')' * deep}",
    ):
        assert "256" in run(script, status=1).err


def test_record_size(machine):
    def run(form, record, status):
        machine.write("long", record + "\n")
        table = f"CREATE TABLE t (s STRING) WITH ('connector' = 'filesystem', 'path' = 'long', 'format' = '{form}');"
        return machine.sql(table + "SELECT s > 'x' FROM t", status=status)

    for form, template in (("csv", '"%s"'), ("json", '{"s":"%s"}')):
        assert run(form, template % ("x" * (16 * MIB - 20)), status=0).rows() == [(True,)]
        assert "16 MiB" in run(form, template % ("x" * 17 * MIB), status=1).err


def test_windows_per_row(machine):
    def run(size, status):
        hop = f"HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '0.001' SECOND, INTERVAL {size})"
        return machine.sql(events(machine, a=[0]) + f"SELECT COUNT(*) FROM TABLE({hop})", status=status)

    assert run("'1000' SECOND(4)", status=0).final_rows() == [(1_000_000,)]
    assert "the limit is 1000000" in run("'1' DAY", status=1).err
