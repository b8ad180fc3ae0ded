"""Frozen and killed processes, damaged savepoints and edited jobs."""

import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest
from harness import Cluster, committed_lines, eventually, free_port
from jobs import numbers, sink, windowed, windowed_lines

MANY = 100_000
DAEMON = ["-Dexecution.checkpointing.dir=checkpoints", "-Dheartbeat.timeout=2s"]


class ImpatientCluster(Cluster):
    """Gives a silent process up after two seconds."""

    def start_job_manager(self):
        self.job_manager = self.machine.start("weir-jobmanager", f"-Djobmanager.rpc.port={self.port}", *DAEMON)
        eventually(lambda: self.weir("list", status=None).status == 0)


@pytest.fixture
def impatient(machine):
    cluster = ImpatientCluster(machine)
    cluster.add_task_managers(2, slots=4)
    return cluster


def stopped(cluster, script, output, *arguments):
    """The savepoint of a job that has committed some rows."""
    job = cluster.submit(script, *arguments)
    eventually(lambda: committed_lines(cluster.machine.folder / output))
    return Path(cluster.weir("stop", "-p", "savepoints", job).out.strip())


def stop_and_finish(cluster, job):
    """Runs the rest of the job at full speed, and checks all its output."""

    def stop():
        assert cluster.state(job) != "FAILED", cluster.weir("status", job).out
        return cluster.weir("stop", job, status=None).out.strip()  # Fails while the job restarts.

    savepoint = eventually(stop)
    cluster.machine.sql(windowed(MANY), "-s", savepoint)
    assert committed_lines(cluster.machine.folder / "totals") == windowed_lines(MANY)


def test_thawed_task_manager_publishes_nothing(machine, impatient):
    job = impatient.submit(windowed(MANY, rate=1000), "-p", 4)
    eventually(lambda: committed_lines(machine.folder / "totals"))
    frozen = impatient.task_managers[0]
    frozen.popen.send_signal(signal.SIGSTOP)
    impatient.job_manager.await_output("silent")
    before = len(committed_lines(machine.folder / "totals"))
    eventually(lambda: len(committed_lines(machine.folder / "totals")) > before)
    frozen.popen.send_signal(signal.SIGCONT)
    impatient.add_task_managers(0, slots=4)  # Waits until both are registered.
    stop_and_finish(impatient, job)


def test_second_job_manager_is_refused_even_while_the_first_is_frozen(machine, cluster):
    cluster.job_manager.popen.send_signal(signal.SIGSTOP)
    second = machine.run("weir-jobmanager", f"-Djobmanager.rpc.port={free_port()}", *DAEMON, status=1)
    assert "another job manager" in second.err


def test_task_manager_that_sees_another_folder_is_refused(machine):
    cluster = Cluster(machine)
    (machine.folder / "checkpoints").rename(machine.folder / "elsewhere")
    refused = machine.run("weir-taskmanager", f"-Djobmanager.rpc.port={cluster.port}", status=1)
    assert "cannot read the job manager's checkpoint folder" in refused.err


def test_damaged_savepoint_is_an_error_that_names_the_file(machine, cluster):
    whole = stopped(cluster, windowed(MANY, rate=1000), "totals", "-p", 2)
    damages = [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(file.read_bytes()[:-1]),
        lambda file: file.write_bytes(file.read_bytes()[:40] + b"?!" + file.read_bytes()[42:]),
    ]
    for name in ("_metadata", next(whole.rglob("*.sst")).relative_to(whole)):
        for damage in damages:
            copy = shutil.copytree(whole, machine.folder / "copy")
            damage(copy / name)
            assert str(copy / name) in machine.sql(windowed(MANY), "-s", copy, status=1).err
            shutil.rmtree(copy)


def test_older_savepoint_writes_again_and_overwrites_nothing(machine, cluster):
    totals = machine.folder / "totals"
    savepoint = stopped(cluster, windowed(MANY, rate=1000), "totals")
    rest = set(windowed_lines(MANY)) - set(committed_lines(totals))
    for _ in range(2):
        machine.sql(windowed(MANY), "-s", savepoint)
    assert committed_lines(totals) == sorted([*windowed_lines(MANY), *rest])


def totals(rate, *inserts):
    """One job that writes each (sink, call) per key and ten-second window."""
    tables = "".join(sink(name, "k BIGINT, v BIGINT") for name, _ in inserts)
    statements = "".join(
        f"""INSERT INTO {name} SELECT MOD(id, 3), {call}
            FROM TABLE(TUMBLE(TABLE numbers, DESCRIPTOR(ts), INTERVAL '10' SECOND))
            GROUP BY window_start, window_end, MOD(id, 3);"""
        for name, call in inserts
    )
    return f"""SET 'execution.checkpointing.interval' = '100 ms'; {numbers(MANY, rate)} {tables}
               EXECUTE STATEMENT SET BEGIN {statements} END;"""


def test_added_insert_over_the_same_windows_leaves_the_first_its_state(machine, cluster):
    savepoint = stopped(cluster, totals(1000, ("sums", "SUM(id)")), "sums")
    changed = machine.sql(totals(10**7, ("sums", "MAX(id)")), "-s", savepoint, status=1)
    assert "wrong results" in changed.err

    added = machine.sql(totals(10**7, ("counts", "COUNT(*)"), ("sums", "SUM(id)")), "-s", savepoint, "-p", 2)
    assert "is new" in added.err
    windows = [range(start, start + 1000) for start in range(0, MANY, 1000)]
    expected = [f"{key},{sum(n for n in ids if n % 3 == key)}" for ids in windows for key in range(3)]
    assert committed_lines(machine.folder / "sums") == sorted(expected)


def test_random_faults_lose_and_double_nothing(machine, impatient):
    """WEIR_FAULT_SEED and WEIR_FAULTS choose another run, or a longer one."""
    cluster = impatient
    chance = random.Random(int(os.environ.get("WEIR_FAULT_SEED", 1)))
    job = cluster.submit(windowed(MANY, rate=300), "-p", 3)

    def kill_task_manager():
        cluster.task_managers.pop(chance.randrange(2)).kill()
        cluster.add_task_managers(1, slots=4)

    def kill_job_manager():
        cluster.job_manager.kill()
        cluster.start_job_manager()

    def freeze():
        frozen = chance.choice([cluster.job_manager, *cluster.task_managers]).popen
        frozen.send_signal(signal.SIGSTOP)
        time.sleep(chance.uniform(0, 3))
        frozen.send_signal(signal.SIGCONT)

    # Neither is waited for, so that the next fault may strike in the middle of it.
    def rescale():
        requests.append(machine.start("weir", "rescale", "-m", cluster.address, job, "-p", chance.randint(1, 4)))

    def savepoint():
        requests.append(machine.start("weir", "savepoint", "-m", cluster.address, job))

    requests = []
    for _ in range(int(os.environ.get("WEIR_FAULTS", 8))):
        time.sleep(chance.uniform(0, 0.8))
        if chance.random() < 0.5:
            chance.choice([rescale, savepoint])()
            time.sleep(chance.uniform(0, 0.1))
        chance.choice([kill_task_manager, kill_job_manager, freeze])()
    for request in requests:
        request.wait()
    stop_and_finish(cluster, job)
