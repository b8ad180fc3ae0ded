"""Why is there no output? Each finding, from a real job in the state that it describes."""

import csv
import gzip
import re
import signal
import socket
import subprocess
from contextlib import closing

import pytest
from harness import Cluster, Machine, eventually

BLACKHOLE = "'connector' = 'blackhole'"
TIMED = "id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '10' SECOND"
TICKING = "id INT, ts AS LOCALTIMESTAMP, WATERMARK FOR ts AS ts"


def table(name, columns, options):
    return f"CREATE TABLE {name} ({columns}) WITH ({options});\n"


def generated(name, columns="id INT", rate=100, more=""):
    return table(name, columns, f"'connector' = 'datagen', 'rows-per-second' = '{rate}' {more}")


def watched(name, folder, columns=TIMED, more=""):
    options = f"'connector' = 'filesystem', 'path' = '{folder}', 'format' = 'csv', 'source.monitor-interval' = '1 s'"
    return table(name, columns, options + more)


def files(folder, more=""):
    return f"'connector' = 'filesystem', 'path' = '{folder}', 'format' = 'csv' {more}"


def into(query, options=BLACKHOLE):
    return table("result_table", "n BIGINT", options) + f"INSERT INTO result_table {query};"


def counts(source, size):
    windows = f"TABLE(TUMBLE(TABLE {source}, DESCRIPTOR(ts), INTERVAL {size}))"
    return f"SELECT COUNT(*) FROM {windows} GROUP BY window_start, window_end"


def skewed(query):
    user = "`user` AS IF(dice < 9, 'ann', CAST(id AS STRING))"
    dice = ", 'fields.dice.min' = '0', 'fields.dice.max' = '9'"
    return generated("t", f"id INT, dice INT, {user}, at_time AS PROCTIME()", 5000, dice) + into(query)


def scripts(port):
    silent = f"'connector' = 'socket', 'hostname' = '127.0.0.1', 'port' = '{port}', 'format' = 'csv'"
    return {
        "healthy": generated("t", TICKING) + into(counts("t", "'1' SECOND"), files("healthy")),
        "silent split": generated("ticks", TICKING)
        + table("mute", TIMED.replace("10", "0"), silent)
        + "CREATE VIEW t AS SELECT id, ts FROM ticks UNION ALL SELECT id, ts FROM mute;"
        + into(counts("t", "'1' SECOND")),
        "last window": watched("t", "last") + into(counts("t", "'1' MINUTE")),
        "long window": generated("t", TICKING) + into(counts("t", "'9999' DAY(4)")),
        "ended side": generated("t")
        + generated("few", more=", 'number-of-rows' = '1'")
        + into("SELECT id FROM t UNION ALL SELECT id FROM few"),
        "clock window": generated("t", "id INT, ts AS PROCTIME()") + into(counts("t", "'9999' DAY(4)")),
        "pattern": generated("t", TICKING)
        + into("SELECT n FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES A.id AS n PATTERN (A) DEFINE A AS id <> id)"),
        # Another subtask would hold the watermark back until it had listed the folder.
        "late": "SET 'parallelism.default' = '1';" + watched("t", "late") + into(counts("t", "'1' MINUTE")),
        "bad": watched("t", "bad", "id INT", ", 'csv.ignore-parse-errors' = 'true'") + into("SELECT id FROM t"),
        "empty": watched("t", "empty") + into("SELECT id FROM t"),
        "filter": generated("t") + into("SELECT id FROM t WHERE CAST(id AS STRING) = 'x'"),
        "join": generated("a", "id STRING") + generated("b", "id STRING") + into("SELECT 1 FROM a JOIN b USING (id)"),
        "rare checkpoints": "SET 'execution.checkpointing.interval' = '1 h';"
        + generated("t")
        + into("SELECT id FROM t", files("uncommitted")),
        "rolling": generated("t")
        + into("SELECT id FROM t", files("rolling", ", 'sink.rolling-policy.rollover-interval' = '1 h'")),
        "hot key": skewed("SELECT COUNT(*) OVER (PARTITION BY `user` ORDER BY at_time ROWS 1 PRECEDING) FROM t"),
        "folded key": skewed("SELECT COUNT(*) FROM t GROUP BY `user`"),
        "stalled sink": "SET 'execution.checkpointing.timeout' = '1 s';"
        + "SET 'execution.checkpointing.tolerable-failed-checkpoints' = '1000';"
        + generated("t", rate=1_000_000)
        + into("SELECT id FROM t", "'connector' = 'print', 'sink.parallelism' = '1'"),
        "bounded": generated("t", more=", 'number-of-rows' = '100000'") + into("SELECT id FROM t"),
    }


class Ward:
    """One cluster with all the jobs, since a finding takes five seconds to appear."""

    def __init__(self, machine, port):
        machine.write("last/a.csv", "1,2024-03-01 08:00:20\n2,2024-03-01 08:00:50\n")
        machine.write("late/a.csv", "1,2999-01-01 00:00:00\n2,2024-03-01 08:00:00\n3,2024-03-01 08:00:01\n")
        machine.write("bad/a.csv", "one\ntwo\n3\n")
        (machine.folder / "empty").mkdir()
        self.cluster = Cluster(machine, "-Dexecution.checkpointing.interval=1s")
        self.cluster.start_task_manager(64, stdout=subprocess.PIPE)  # No one reads it, which stalls `print`.
        self.cluster.await_task_managers()
        self.jobs = {name: self.cluster.submit(script, "-p", 2) for name, script in scripts(port).items()}

    def finding(self, name, kind):
        return self.cluster.await_finding(self.jobs[name], kind)

    def status(self, name):
        """Of a job that has run for long enough to be judged."""

        def when_under_way():
            status = self.cluster.status(self.jobs[name])
            running_ms = int(status["time_ms"]) - int(status["state_time_ms"])
            return status["state"] == "RUNNING" and running_ms > 6000 and status

        return eventually(when_under_way)


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as mute, closing(Machine(tmp_path_factory.mktemp("ward"))) as machine:
        yield Ward(machine, mute.getsockname()[1])


def operator(status, kind):
    return next(op for op in status["operators"] if op["kind"] == kind)


# It comes first, so that the jobs of the ward do not take its cores.
def test_a_job_tells_when_its_task_manager_is_silent_then_lost_and_that_it_waits_for_slots(machine):
    cluster = Cluster(machine, "-Dexecution.checkpointing.interval=100ms")
    cluster.add_task_managers(1, slots=1)
    job = cluster.submit(generated("t") + into("SELECT id FROM t"))
    eventually(lambda: cluster.checkpoints(job)[0])
    address = cluster.status(job)["vertices"][0]["tasks"][0]["address"]
    cluster.task_managers[0].popen.send_signal(signal.SIGSTOP)
    eventually(lambda: f"at {address} has not reported for" in cluster.findings(job).get("BOTTLENECK", ""))
    cluster.task_managers[0].kill()
    assert "needs 1, and 0 of 0 are free" in cluster.await_finding(job, "WAITING_FOR_SLOTS")
    assert f"lost the task manager at {address}" in cluster.findings(job)["ATTEMPT_FAILED"]
    cluster.add_task_managers(1, slots=1)
    cluster.await_state(job, "RUNNING")
    status = cluster.status(job)
    assert [(failure["address"], failure["restarted"]) for failure in status["failures"]] == [(address, True)]
    assert status["restores"] == 1 and not status["restored"]["is_savepoint"]


def test_the_bottleneck_is_found_inside_a_chain(ward):
    costly = "SELECT CHAR_LENGTH(SHA512(REPEAT(CAST(id AS STRING), 500))) FROM t"
    job = ward.cluster.submit(generated("t", rate=10_000_000) + into(costly), "-p", 1)
    assert ward.cluster.await_finding(job, "BOTTLENECK").startswith("Calc #1 is the bottleneck")
    assert len(ward.cluster.status(job)["vertices"]) == 1
    ward.cluster.weir("cancel", job)


def test_a_healthy_job_has_figures_and_no_findings(ward):
    status = ward.status("healthy")
    assert status["findings"] == []
    scan, windows = operator(status, "scan"), operator(status, "final_aggregate")
    assert scan["table"] == "t" and scan["rows_out_per_second"] > 0
    assert int(status["rows_read"]) == sum(int(subtask["rows_out"]) for subtask in scan["subtasks"]) > 0
    assert windows["inputs"][0]["distribution"] == "HASH" and int(windows["state_bytes"]) > 0
    assert int(windows["watermark_ms"]) > 0
    for vertex in status["vertices"]:
        load = vertex["load"]
        assert load["idle"] > load["busy"] > 0
        assert load["idle"] + load["busy"] + load["backpressured"] == pytest.approx(1, abs=0.2)
    assert len(status["throughput"]) > 1 and "progress" not in status
    checkpoint = status["latest_completed"]
    assert checkpoint in status["checkpoints"] and checkpoint["path"].endswith(f"chk-{checkpoint['id']}")
    assert int(checkpoint["bytes"]) > 0 and checkpoint["acknowledged_tasks"] == status["tasks"]


def test_a_silent_split_holds_the_watermark(ward):
    text = ward.finding("silent split", "WATERMARK_HELD")
    assert re.search(r"held back by the socket 127.0.0.1:\d+ \(table 'mute'\), .* no rows for \d+ .*, since 2", text)
    assert "'table.exec.source.idle-timeout'" in text


def test_the_last_window_waits_for_a_later_row(ward):
    text = ward.finding("last window", "WATERMARK_HELD")
    assert "stood at 2024-03-01 08:00:40.000" in text and "where the file 'a.csv' (table 't') left it" in text
    assert "reaches 2024-03-01 08:00:59.999" in text and "a row of 2024-03-01 08:01:09.999 or later" in text


def test_the_first_window_is_still_open(ward):
    assert re.search(
        "no result yet: .* to reach .* 23:59:59.999, and it is at", ward.finding("long window", "WINDOW_OPEN")
    )


def test_a_window_in_processing_time_waits_for_the_clock(ward):
    assert re.match(r"FinalAggregate\(TUMBLE\) .* until the clock", ward.finding("clock window", "WINDOW_OPEN"))


def test_a_pattern_that_never_matches_is_not_said_to_wait_for_the_watermark(ward):
    assert "matched its pattern" in ward.finding("pattern", "NOTHING_PASSES")
    assert "WINDOW_OPEN" not in ward.cluster.findings(ward.jobs["pattern"])


def test_late_rows_after_a_row_from_the_future(ward):
    text = ward.finding("late", "LATE_ROWS")
    assert "dropped 2 rows" in text and "in the future, at 2998-12-31 23:59:50.000" in text


def test_records_that_cannot_be_parsed(ward):
    assert "2 records" in ward.finding("bad", "BAD_ROWS")


def test_a_source_without_input(ward):
    assert re.match("Table 't' has given no rows .* found no file", ward.finding("empty", "NO_INPUT"))


@pytest.mark.parametrize(("name", "reason"), [("filter", "Calc #1 .* WHERE"), ("join", "Join.* #2 .* keys")])
def test_nothing_passes(ward, name, reason):
    assert re.match(reason, ward.finding(name, "NOTHING_PASSES"))
    assert len(ward.status(name)["findings"]) == 1


def test_output_waits_for_a_checkpoint_until_one_is_taken(ward):
    text = ward.finding("rare checkpoints", "AWAITING_COMMIT")
    assert "every 1 h ('execution.checkpointing.interval')" in text
    ward.cluster.weir("checkpoint", ward.jobs["rare checkpoints"])
    sink = lambda: operator(ward.status("rare checkpoints"), "sink")  # noqa: E731
    eventually(lambda: (now := sink()) and int(now["uncommitted_rows"]) < int(now["rows_in"]) - 400)


def test_output_waits_for_its_file_to_roll_over(ward):
    eventually(lambda: "'sink.rolling-policy.rollover-interval'" in ward.finding("rolling", "AWAITING_COMMIT"))


def test_a_hot_key_is_named_unless_it_is_folded_before_the_exchange(ward):
    found = re.match(r"The key user = 'ann' is hot: it has about (\d+)%", ward.finding("hot key", "HOT_KEY"))
    assert found and 75 < int(found[1]) < 100
    assert ward.status("folded key")["findings"] == []


def test_a_stalled_sink_is_the_bottleneck_and_fails_checkpoints(ward):
    assert ward.finding("stalled sink", "BOTTLENECK").startswith("Sink(result_table)")
    assert "execution.checkpointing.timeout" in ward.finding("stalled sink", "CHECKPOINT_FAILED")
    eventually(lambda: operator(ward.status("stalled sink"), "scan")["load"]["backpressured"] > 0.9)
    assert set(ward.cluster.findings(ward.jobs["stalled sink"])) == {"BOTTLENECK", "CHECKPOINT_FAILED"}


def test_a_bounded_job_tells_how_far_it_is(ward):
    status = ward.status("bounded")
    source = operator(status, "scan")["source"]
    assert source["unit"] == "RECORDS" and int(source["done"]) + int(source["pending"]) == 100_000
    assert status["progress"]["fraction"] == pytest.approx(int(source["done"]) / 100_000)
    assert int(status["progress"]["remaining_ms"]) > 0


def test_a_source_that_has_ended_is_no_cause_for_concern(ward):
    assert ward.status("ended side")["findings"] == []


def test_status_shows_a_table_and_sentences(ward):
    text = ward.finding("filter", "NOTHING_PASSES")
    shown = ward.cluster.weir("status", ward.jobs["filter"]).out
    assert re.search(r"\| watermark +\| state +\| busy +\| backpressured +\|", shown)
    assert f"\nNote: {text.partition(' has taken')[0]} has taken" in shown
    rows = list(csv.DictReader(ward.cluster.weir("status", ward.jobs["filter"], "--output", "csv").out.splitlines()))
    assert [(row["operator"], row["from"]) for row in rows] == [
        ("Scan(t)", ""),
        ("Calc", "0"),
        ("Sink(result_table)", "1"),
    ]
    assert (rows[0]["rows in"], rows[2]["rows in"], rows[2]["rows out"]) == ("", "0", "")


def test_unread_bytes_count_compressed_files_as_they_lie_on_disk(ward):
    folder = ward.cluster.machine.folder / "large"
    folder.mkdir()
    lines = "".join(f"{n * 7919 % 1_000_003}\n" for n in range(200_000)).encode()
    (folder / "a.csv").write_bytes(lines)
    (folder / "b.csv.gz").write_bytes(gzip.compress(lines, 1))
    job = ward.cluster.submit(table("t", "id INT", files(folder)) + into("SELECT id FROM t"))
    ward.cluster.await_state(job, "FINISHED")
    status = ward.cluster.status(job)
    source = operator(status, "scan")["source"]
    assert (source["unit"], int(source["pending"])) == ("BYTES", 0)
    assert int(source["done"]) == sum(file.stat().st_size for file in folder.iterdir())
    assert status["progress"]["fraction"] == 1 and status["findings"] == []


def test_a_failed_job_says_why_in_text_that_cannot_steer_the_terminal(ward):
    script = (
        "SET 'pipeline.name' = 'a\x1b[2Jb';"
        + generated("t")
        + into("SELECT CAST(CONCAT('x', CAST(id AS STRING)) AS INT) FROM t")
    )
    job = ward.cluster.submit(script)
    ward.cluster.await_state(job, "FAILED")
    assert re.match("The job failed: .*'x", ward.cluster.findings(job)["ATTEMPT_FAILED"])
    assert "a\\u001b[2Jb" in ward.cluster.weir("status", job).out
