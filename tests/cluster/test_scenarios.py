"""Scenarios that have lost or doubled rows in other engines."""

import json
import select
import signal
import subprocess
import time
from collections import defaultdict

import pytest
from harness import committed_lines, eventually
from jobs import events, numbers, sink, windowed, windowed_lines

MANY = 100_000
TUMBLING = """SELECT MIN(s), COUNT(*) FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND))
              GROUP BY window_start, window_end"""


@pytest.mark.parametrize("recovery", ["crash", "resume=3", "rescale=2"])
def test_late_row_right_after_a_restore_for_a_hop_window_that_fired_before_it(machine, recovery):
    # At 25 the windows that end at 10 and 20 fire. Then 3 is in no open window, and 12 only in one.
    query = """SELECT SUM(s) FROM TABLE(HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND))
               GROUP BY window_start, window_end"""
    result = machine.disturb(events(machine, a=[1, 11, 25, 3, 12, 26]) + query, f"read=3 checkpoint {recovery}")
    assert sorted(result.rows()) == [(1,), (1 + 11,), (25 + 26,), (11 + 25 + 12 + 26,)]
    assert json.loads(result.err.splitlines()[-1])["mid_input"] == 1


@pytest.mark.parametrize("parallelism", [1, 3])
def test_one_late_row_inside_a_batch_of_good_ones(machine, parallelism):
    result = machine.sql(events(machine, a=[*range(25), 5, *range(25, 40)]) + TUMBLING, "-p", parallelism)
    assert sorted(result.rows()) == [(0, 10), (10, 10), (20, 10), (30, 10)]
    assert "1 row was dropped as late" in result.err


def test_sink_stalled_for_longer_than_the_idle_timeout(machine):
    # Each subtask reads every other id. Were one taken for idle, the other would make its rows late.
    script = f"""
        SET 'table.exec.source.idle-timeout' = '100 ms';
        {numbers(400_000)}
        CREATE TABLE screen (n BIGINT) WITH ('connector' = 'print', 'sink.parallelism' = '1');
        INSERT INTO screen SELECT COUNT(*) FROM TABLE(TUMBLE(TABLE numbers, DESCRIPTOR(ts), INTERVAL '1' SECOND))
        GROUP BY window_start, window_end, MOD(id, 25)
    """
    client = machine.start("weir", "sql", "-p", 2, "-e", script, stdout=subprocess.PIPE)
    eventually(lambda: select.select([client.popen.stdout], [], [], 0)[0])
    time.sleep(1)
    assert client.popen.poll() is None
    assert client.popen.communicate()[0].splitlines() == [b"+I[4]"] * 100_000
    assert client.wait() == 0


def test_rescale_2_4_2_while_inputs_stand_at_different_event_times(machine):
    files = {"a": range(0, 200), "b": range(1, 200, 2), "c": range(2, 400, 7), "d": range(150, 300, 3)}
    result = machine.disturb(
        events(machine, **files) + TUMBLING,
        "-Dparallelism.default=2",
        "read=15,90 checkpoint rescale=4",
        "read=3,60,0,25 checkpoint rescale=2",
        "read=40,5 checkpoint read=9 crash",
    )
    windows = defaultdict(list)
    for seconds in files.values():
        for second in seconds:
            windows[second // 10].append(second)
    assert sorted(result.rows()) == sorted((min(seconds), len(seconds)) for seconds in windows.values())
    assert json.loads(result.err.splitlines()[-1])["mid_input"] == 3


def test_input_that_ends_between_two_checkpoints(machine):
    script = events(machine, a=range(35)) + sink("totals", "s INT, n BIGINT") + f"INSERT INTO totals {TUMBLING}"
    machine.disturb(script, "read=15 checkpoint")
    assert committed_lines(machine.folder / "totals") == ["0,10", "10,10", "20,10", "30,5"]
    assert not list((machine.folder / "totals").glob(".*"))


def by_hand(cluster, *settings):
    """A running job that checkpoints only when it is told to, and has closed windows."""
    script = windowed(MANY, rate=1000).replace("interval' = '100 ms'", "interval' = '1 d'")
    job = cluster.submit(script, "-p", 4, *settings)
    eventually(lambda: cluster.rows_read(job) > 1000)
    return job


def test_aborted_checkpoint_followed_by_a_completed_one(machine, cluster):
    totals = machine.folder / "totals"
    job = by_hand(cluster, "-Dexecution.checkpointing.timeout=3s")
    frozen = cluster.task_managers[0].popen
    frozen.send_signal(signal.SIGSTOP)
    assert "execution.checkpointing.timeout" in cluster.weir("checkpoint", job, status=1).err
    frozen.send_signal(signal.SIGCONT)
    assert committed_lines(totals) == []

    eventually(lambda: cluster.weir("checkpoint", job, status=None).status == 0)
    eventually(lambda: committed_lines(totals))
    assert cluster.detail(job, "Restarts") == "0"
    machine.sql(windowed(MANY), "-s", cluster.stop(job))
    assert committed_lines(totals) == windowed_lines(MANY)


def test_lost_completion_notice_is_covered_by_the_next(machine, cluster):
    # To a sink, a savepoint is a checkpoint whose notice never comes.
    totals = machine.folder / "totals"
    job = by_hand(cluster)
    cluster.weir("savepoint", job)
    prepared = [file.name[1:] for file in totals.glob(".*")]
    assert prepared
    assert committed_lines(totals) == []
    cluster.weir("checkpoint", job)
    eventually(lambda: all((totals / name).exists() for name in prepared))
    machine.sql(windowed(MANY), "-s", cluster.stop(job))
    assert committed_lines(totals) == windowed_lines(MANY)


def test_lost_completion_notice_is_covered_by_a_restart(machine, cluster):
    totals = machine.folder / "totals"
    job = by_hand(cluster)
    cluster.weir("checkpoint", job)
    for task_manager in cluster.task_managers:
        task_manager.kill()
    for file in list(totals.glob("part-*")):  # As if no task had heard.
        file.rename(totals / f".{file.name}")
    cluster.add_task_managers(1, slots=4)
    eventually(lambda: committed_lines(totals))
    machine.sql(windowed(MANY), "-s", cluster.stop(job))
    assert committed_lines(totals) == windowed_lines(MANY)


@pytest.mark.parametrize("parallelism", [1, 3])
@pytest.mark.parametrize(
    "rows",
    [
        "SELECT a.ts FROM inbox a JOIN inbox b ON a.k = b.k AND a.ts BETWEEN b.ts AND b.ts + INTERVAL '1' SECOND",
        "SELECT window_time AS ts FROM tens GROUP BY window_start, window_end, window_time, k",
        "SELECT ts FROM inbox WHERE k < 10 UNION ALL "
        "SELECT window_time FROM tens WHERE k >= 10 GROUP BY window_start, window_end, window_time, k",
    ],
    ids=["self_join", "two_windows", "short_and_long_path"],
)
def test_source_that_wakes_loses_no_row_on_its_slower_path(machine, rows, parallelism):
    machine.write("inbox/.draft", "")
    script = f"""
        CREATE TABLE inbox (k INT, s INT, ts AS TO_TIMESTAMP_LTZ(s, 0), WATERMARK FOR ts AS ts)
        WITH ('connector' = 'filesystem', 'path' = 'inbox', 'format' = 'csv', 'source.monitor-interval' = '5 ms');
        CREATE VIEW tens AS SELECT * FROM TUMBLE(TABLE inbox, DESCRIPTOR(ts), INTERVAL '10' SECOND);
        CREATE VIEW counted AS {rows};
        SELECT MINUTE(window_start) AS m, COUNT(*) AS n FROM TUMBLE(TABLE counted, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
        GROUP BY window_start, window_end"""
    client = machine.start("weir", "sql", "--output", "json", "-p", parallelism, "-e", script)
    for minute in range(0, 40, 2):  # The source goes idle after each file.
        lines = [f"{k},{60 * minute + s}\n" for s in range(0, 60, 10) for k in range(20)] + [f"0,{60 * minute + 70}\n"]
        draft = machine.write("inbox/.draft", "".join(lines))
        draft.rename(draft.with_name(f"{minute}.csv"))
        assert client.await_output(f'(?<="m":{minute},"n":)\\d+(?=}})') == "120"
