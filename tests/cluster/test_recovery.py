"""Whatever happens to a job, its files end up with exactly the rows of an unbroken run."""

import re
import shutil
from pathlib import Path

import pytest
from harness import committed_lines, eventually
from jobs import sink, windowed, windowed_lines

MANY = 100_000  # At 1,000 a second, the job is still running whenever a test gets to it.
FEW = 8000  # For jobs that run to their end at one pace.


def test_unbroken_run(machine):
    machine.sql(windowed(MANY), "-p", 2)
    assert committed_lines(machine.folder / "totals") == windowed_lines(MANY)


@pytest.mark.parametrize("before, after", [(2, 3), (4, 1)])
def test_stop_move_and_resume_at_another_parallelism(machine, cluster, before, after):
    totals = machine.folder / "totals"
    client, job = cluster.attach(windowed(MANY, rate=1000), "-p", before)
    eventually(lambda: committed_lines(totals))
    savepoint = Path(cluster.weir("stop", "-p", "savepoints", job).out.strip())
    assert client.wait() == 0
    assert cluster.state(job) == "FINISHED"
    assert savepoint.parent == machine.folder / "savepoints"
    assert 0 < len(committed_lines(totals)) < len(windowed_lines(MANY))

    savepoint.rename(machine.folder / "moved")
    shutil.rmtree(machine.folder / "savepoints")
    cluster.weir("sql", "-e", windowed(MANY), "-p", after, "-s", "moved")
    assert committed_lines(totals) == windowed_lines(MANY)
    assert not list(totals.glob(".*"))


def test_savepoint_of_a_cluster_resumes_embedded_from_a_setting(machine, cluster):
    job = cluster.submit(windowed(MANY, rate=1000), "-p", 3)
    eventually(lambda: committed_lines(machine.folder / "totals"))
    savepoint = cluster.weir("stop", "-p", "savepoints", job).out.strip()
    machine.sql(f"SET 'execution.savepoint.path' = 'file://{savepoint}';" + windowed(MANY), "-p", 2)
    assert committed_lines(machine.folder / "totals") == windowed_lines(MANY)


def test_kill_of_a_task_manager(machine, cluster):
    client, job = cluster.attach(windowed(FEW, rate=1500), "-p", 4)
    eventually(lambda: committed_lines(machine.folder / "totals"))
    cluster.task_managers[0].kill()
    cluster.add_task_managers(1, slots=2)
    assert client.wait() == 0
    assert int(cluster.detail(job, "Restarts")) >= 1
    assert committed_lines(machine.folder / "totals") == windowed_lines(FEW)


def test_client_keeps_waiting_across_a_kill_of_the_job_manager(machine, cluster):
    client, _ = cluster.attach("SET 'table.dml-sync' = 'true';" + windowed(FEW, rate=1500), "-p", 3)
    eventually(lambda: committed_lines(machine.folder / "totals"))
    cluster.job_manager.kill()
    client.await_output("Lost the job manager")
    cluster.start_job_manager()
    assert client.wait() == 0
    assert committed_lines(machine.folder / "totals") == windowed_lines(FEW)


def test_rescale(machine, cluster):
    client, job = cluster.attach(windowed(FEW, rate=1000), "-p", 2)
    eventually(lambda: committed_lines(machine.folder / "totals"))
    assert cluster.weir("rescale", job, "-p", 4).out == "RUNNING at parallelism 4\n"
    assert client.wait() == 0
    assert cluster.detail(job, "Parallelism") == "4"
    assert committed_lines(machine.folder / "totals") == windowed_lines(FEW)


def test_bad_row_fails_at_once_and_the_named_checkpoint_resumes(machine, cluster):
    # The row with the id 128 overflows, some checkpoints into the job.
    def script(value: str, rate: int) -> str:
        return f"""
            SET 'execution.checkpointing.interval' = '50 ms';
            CREATE TABLE ids (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '{rate}',
              'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '299');
            {sink("copies", "id INT")}
            INSERT INTO copies SELECT {value} FROM ids;
        """

    failure = cluster.weir("sql", "-e", script("CAST(id AS TINYINT)", rate=50), status=1).err
    job, checkpoint = re.findall("Job ID: (\\w+)", failure)[0], re.findall("-s (.*)", failure)[0]
    assert "TINYINT" in failure
    assert (cluster.state(job), cluster.detail(job, "Restarts")) == ("FAILED", "0")
    assert cluster.detail(job, "Last checkpoint") == checkpoint

    cluster.weir("sql", "-e", script("id", rate=100_000), "-s", checkpoint)
    assert committed_lines(machine.folder / "copies") == sorted(map(str, range(300)))


def test_embedded_run_keeps_the_checkpoint_that_it_names(machine):
    script = windowed(MANY, rate=1000)
    failure = machine.sql(script.replace("GROUP BY", "WHERE 1 / (id - 2000) < 2 GROUP BY"), status=1).err
    machine.sql(windowed(MANY), "-s", re.findall("-s (.*)", failure)[0])
    assert committed_lines(machine.folder / "totals") == windowed_lines(MANY)
