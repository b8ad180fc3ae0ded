"""Frozen processes, full disks, stalled sinks and damaged savepoints."""

import os
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

from harness import Cluster, committed_lines, eventually, free_port
from jobs import numbers, windowed, windowed_lines
from namespaces import SmallDisk, needs_namespaces

MANY = 100_000


def stopped(cluster, script, output, *arguments):
    """The savepoint of a job that has committed some rows."""
    job = cluster.submit(script, *arguments)
    eventually(lambda: committed_lines(cluster.machine.folder / output))
    return Path(cluster.weir("stop", "-p", "savepoints", job).out.strip())


def finish(cluster, job):
    """Runs the rest of the job at full speed, and checks all its output."""
    cluster.machine.sql(windowed(MANY), "-s", cluster.stop(job))
    assert committed_lines(cluster.machine.folder / "totals") == windowed_lines(MANY)


def test_thawed_task_manager_publishes_nothing(machine):
    cluster = Cluster(machine, "-Dheartbeat.timeout=2s")
    cluster.add_task_managers(2, slots=4)
    job = cluster.submit(windowed(MANY, rate=1000), "-p", 4)
    eventually(lambda: committed_lines(machine.folder / "totals"))
    frozen = cluster.task_managers[0]
    frozen.popen.send_signal(signal.SIGSTOP)
    cluster.job_manager.await_output("silent")
    before = len(committed_lines(machine.folder / "totals"))
    eventually(lambda: len(committed_lines(machine.folder / "totals")) > before)
    frozen.popen.send_signal(signal.SIGCONT)
    cluster.await_task_managers()
    finish(cluster, job)


def test_second_job_manager_is_refused_even_while_the_first_is_frozen(machine, cluster):
    cluster.job_manager.popen.send_signal(signal.SIGSTOP)
    second = machine.run(
        "weir-jobmanager", f"-Djobmanager.rpc.port={free_port()}", "-Dexecution.checkpointing.dir=checkpoints", status=1
    )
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


@needs_namespaces
def test_full_disk_fails_the_checkpoint_and_not_the_data(machine):
    totals = machine.folder / "totals"
    disk = SmallDisk(machine, machine.folder / "checkpoints")
    cluster = Cluster(machine, f"-Dexecution.checkpointing.savepoint-dir={machine.folder}", host=disk.host)
    cluster.add_task_managers(1, slots=2)
    job = cluster.submit(windowed(MANY, rate=1000), "-p", 2)
    eventually(lambda: committed_lines(totals))

    def has_failed():
        disk.fill()  # Again, since a checkpoint frees the room of the one before.
        return "No space left" in cluster.detail(job, "Detail")

    eventually(has_failed)
    before = committed_lines(totals)
    assert set(before) <= set(windowed_lines(MANY))
    disk.free()
    eventually(lambda: len(committed_lines(totals)) > len(before))
    finish(cluster, job)


def test_stalled_sink_bounds_memory_and_checkpoints_resume_and_cancel_answers(machine):
    cluster = Cluster(machine)
    task_manager = cluster.start_task_manager(2, stdout=subprocess.PIPE)
    cluster.await_task_managers()
    idle_memory = task_manager.memory()
    assert task_manager.popen.stdout
    pipe = task_manager.popen.stdout.fileno()
    job = cluster.submit(
        f"""SET 'execution.checkpointing.interval' = '100 ms';
            SET 'execution.checkpointing.tolerable-failed-checkpoints' = '1000';
            SET 'execution.checkpointing.timeout' = '2 s';
            {numbers(10**12)}
            CREATE TABLE screen (id BIGINT) WITH ('connector' = 'print', 'sink.parallelism' = '1');
            INSERT INTO screen SELECT id FROM numbers""",
        "-p",
        2,
    )
    eventually(lambda: cluster.checkpoints(job)[1])
    completed = cluster.checkpoints(job)[0]
    assert 0 < cluster.rows_read(job) < 1_000_000
    assert task_manager.memory("VmHWM") < idle_memory + (128 << 20)

    def read_output():
        deadline = time.monotonic() + 0.3
        while time.monotonic() < deadline and select.select([pipe], [], [], 0.1)[0]:
            os.read(pipe, 1 << 20)
        return cluster.checkpoints(job)[0] > completed

    eventually(read_output)
    failed = cluster.checkpoints(job)[1]
    eventually(lambda: cluster.checkpoints(job)[1] > failed)  # Stalled again.
    assert cluster.detail(job, "Restarts") == "0"
    assert cluster.weir("cancel", job).out.startswith("CANCELED")
