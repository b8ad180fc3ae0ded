"""Reading what Kafka's own client wrote."""

import json

import pytest
from harness import committed_lines, eventually
from kafka_broker import Record
from kafka_jobs import ALL_SO_FAR, BOUNDED, EARLIEST, JSON, OFTEN, await_ids, failure_of, ids, small_cluster, table

KEY_APART = "'value.fields-include' = 'EXCEPT_KEY'"


def read(machine, kafka, topic, *options, columns="id INT", query="SELECT * FROM t", status=0):
    return machine.sql(table("t", columns, kafka.options(topic), *options) + query, status=status)


def copying(kafka, source, target, *options):
    return f"""{OFTEN} {table("t", "id INT", source, JSON, *options)}
               {table("u", "id INT", kafka.options(target), JSON)}
               INSERT INTO u SELECT * FROM t;"""


@pytest.fixture(scope="module")
def twenty(kafka):
    """The ids 0 to 9 in partition 0, and 10 to 19 in partition 1. The group of its name is at offset 7 of the first."""
    topic = kafka.topic(2)
    kafka.produce(topic, ids(range(10)) + ids(range(10, 20), partition=1))
    kafka.ask("commit", group=topic, topic=topic, number=7)
    return topic


def mode(side, name, detail=""):
    key = {"timestamp": "timestamp-millis"}.get(name, name)
    return f"'scan.{side}.mode' = '{name}'" + (f", 'scan.{side}.{key}' = '{detail}'" if detail else "")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([ALL_SO_FAR], range(20)),
        ([mode("startup", "latest-offset"), BOUNDED], []),
        ([mode("startup", "timestamp", 12_500), BOUNDED], range(12, 20)),
        ([mode("startup", "specific-offsets", "partition:1,offset:8"), BOUNDED], [7, 8, 9, 18, 19]),
        (["'properties.auto.offset.reset' = 'earliest'", BOUNDED], range(7, 20)),
        (["'properties.auto.offset.reset' = 'latest'", BOUNDED], range(7, 10)),
        ([EARLIEST, mode("bounded", "timestamp", 13_000)], range(12)),
        ([EARLIEST, mode("bounded", "specific-offsets", "partition:0,offset:2;partition:1,offset:1")], [0, 1, 10]),
    ],
)
def test_modes_choose_where_reading_starts_and_ends(machine, kafka, twenty, options, expected):
    rows = read(machine, kafka, twenty, JSON, f"'properties.group.id' = '{twenty}'", *options).rows()
    assert sorted(rows) == [(n,) for n in expected]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "'group-offsets' by default, which needs 'properties.group.id'"),
        (["'properties.group.id' = 'new'"], "group 'new' has no offset for topic"),
        ([mode("startup", "specific-offsets", "partition:2,offset:0")], "has no partition 2"),
        ([EARLIEST, mode("bounded", "specific-offsets", "partition:0,offset:2")], "gives no end for topic"),
    ],
)
def test_a_start_or_end_that_does_not_exist_is_an_error(machine, kafka, twenty, options, message):
    assert message in read(machine, kafka, twenty, JSON, *options, status=1).err


def test_a_missing_topic_is_named_and_not_created(machine, kafka, twenty):
    for _ in range(2):
        assert f"did you mean '{twenty}'?" in read(machine, kafka, twenty + "x", JSON, ALL_SO_FAR, status=1).err


def test_a_bounded_read_ends_at_the_offsets_of_its_group(machine, kafka):
    topic = kafka.topic()
    kafka.produce(topic, ids(range(5)))
    kafka.ask("commit", group=topic, topic=topic, number=2)
    options = [EARLIEST, mode("bounded", "group-offsets"), f"'properties.group.id' = '{topic}'"]
    assert read(machine, kafka, topic, JSON, *options).rows() == [(0,), (1,)]


def test_aborted_records_are_not_read(machine, kafka):
    topic = kafka.topic()
    for number, end in enumerate(["commit", "abort", "commit", "abort"]):
        kafka.produce(topic, ids([number]), transaction=end)
    assert read(machine, kafka, topic, JSON, ALL_SO_FAR).rows() == [(0,), (2,)]


def test_keys_and_metadata(machine, kafka):
    topic = kafka.topic(2)
    records = [Record('{"id": 1}', '{"id": 7}', 1, 1500, {"a": "x", "b": None}), Record(None, '{"id": 8}', 1)]
    kafka.produce(topic, [*records, Record('[{"id": 2}, {"id": 3}]', None, 1, 2007)])
    columns = """k_id INT, id INT, topic STRING METADATA, `partition` INT METADATA, `offset` BIGINT METADATA,
                 ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', kind STRING METADATA FROM 'timestamp-type',
                 headers MAP<STRING, BYTES> METADATA"""
    key = "'key.format' = 'json', 'key.fields' = 'k_id', 'key.fields-prefix' = 'k_'"
    query = """SELECT k_id, id, topic, `partition`, `offset`, EXTRACT(MILLISECOND FROM ts), kind,
                      CARDINALITY(headers), CAST(headers['a'] AS STRING) FROM t"""
    assert read(machine, kafka, topic, JSON, key, KEY_APART, ALL_SO_FAR, columns=columns, query=query).rows() == [
        (7, 1, topic, 1, 0, 500, "CreateTime", 2, "x"),
        (None, 2, topic, 1, 2, 7, "CreateTime", 0, None),
        (None, 3, topic, 1, 2, 7, "CreateTime", 0, None),
    ]


def test_a_change_feed_with_its_metadata(machine, kafka):
    topic = kafka.topic()
    events = [(None, {"id": 1}, "c"), (None, {"id": 2}, "c"), ({"id": 1}, {"id": 3}, "u"), ({"id": 2}, None, "d")]
    lines = [json.dumps({"before": old, "after": new, "op": op, "source": {"table": "a"}}) for old, new, op in events]
    kafka.produce(topic, [*lines, Record(None, "tombstone")])
    columns = "id INT, origin STRING METADATA FROM 'value.source.table'"
    outcome = read(machine, kafka, topic, "'value.format' = 'debezium-json'", ALL_SO_FAR, columns=columns)
    assert outcome.final_rows() == [(3, "a")]


def test_an_upsert_table_keeps_the_last_value_of_each_key(machine, kafka):
    topic = kafka.topic(3)
    changes = [("a", 1), ("b", 2), ("a", 3), ("c", 4), ("b", None), ("d", None)]
    kafka.produce(topic, [Record(json.dumps({"n": n}) if n else None, key) for key, n in changes])
    formats = "'key.format' = 'raw', 'value.format' = 'json'"
    columns = "k STRING PRIMARY KEY NOT ENFORCED, n INT NOT NULL"
    script = table("t", columns, kafka.options(topic, "upsert-kafka"), formats, KEY_APART, BOUNDED)
    assert machine.sql(script + "SELECT * FROM t").final_rows() == [("a", 3), ("c", 4)]
    assert machine.sql(script + "SELECT SUM(n) FROM t", "-p", 2).final_rows() == [(7,)]


def test_a_bad_record_is_named_or_else_counted_and_kept(machine, kafka):
    topic = kafka.topic()
    kafka.produce(topic, ['{"id": 1}', '{"id": "one"}', "{\xff", '{"id": 4}'])
    error = read(machine, kafka, topic, JSON, ALL_SO_FAR, status=1).err
    assert f"topic '{topic}', partition 0, offset 1, value: column 'id'" in error and "one" in error

    query = "SET 'table.exec.bad-rows.path' = 'bad'; SELECT * FROM t"
    outcome = read(machine, kafka, topic, JSON, ALL_SO_FAR, "'json.ignore-parse-errors' = 'true'", query=query)
    assert outcome.rows() == [(1,), (None,), (4,)]
    assert "2 bad records" in outcome.err
    first, second = map(json.loads, committed_lines(machine.folder / "bad"))
    assert first["place"].endswith("offset 1") and first["record"] == '{"id": "one"}'
    assert second["place"].endswith("offset 2") and second["record_base64"] == "e/8="


TIMED = "id INT, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts"
COUNTS = """SELECT CAST(COUNT(*) AS INT) FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND))
            GROUP BY window_start, window_end"""


def test_each_partition_has_a_watermark_of_its_own(machine, kafka):
    topic = kafka.topic(2)
    kafka.produce(topic, ids(range(5000, 10_000)) + ids(range(5000), partition=1))
    rows = read(machine, kafka, topic, JSON, ALL_SO_FAR, columns=TIMED, query=COUNTS).rows()
    assert sum(count for (count,) in rows) == 10_000


def test_an_empty_partition_holds_windows_only_until_it_is_idle(machine, kafka):
    topic, counts = kafka.topic(2), kafka.topic()
    kafka.produce(topic, ids(range(25)))
    small_cluster(machine).submit(f"""
        {OFTEN} SET 'table.exec.source.idle-timeout' = '500 ms';
        {table("t", TIMED, kafka.options(topic), JSON, EARLIEST)} {table("u", "id INT", kafka.options(counts), JSON)}
        INSERT INTO u {COUNTS};""")
    await_ids(kafka, counts, [9, 10])


def test_status_names_the_partition_that_holds_the_watermark(machine, kafka):
    topic = kafka.topic(2)
    kafka.produce(topic, ids(range(25)) + ids([3], partition=1))
    cluster = small_cluster(machine)
    sink = table("u", "id INT", "'connector' = 'blackhole'")
    job = cluster.submit(f"{table('t', TIMED, kafka.options(topic), JSON, EARLIEST)} {sink} INSERT INTO u {COUNTS};")
    text = cluster.await_finding(job, "WATERMARK_HELD")
    assert f"held at 1970-01-01 00:00:04.000 by partition 1 of topic '{topic}' (table 't')" in text
    assert "set 'table.exec.source.idle-timeout'" in text


def test_status_tells_a_source_that_starts_at_the_end_from_one_that_lags(machine, kafka):
    topic = kafka.topic()
    kafka.produce(topic, ids(range(50_000)))
    cluster = small_cluster(machine)
    slow = "INSERT INTO u SELECT SHA512(REPEAT(CAST(id AS STRING), 100000)) FROM t;"
    copy = table("u", "digest STRING", "'connector' = 'blackhole'") + slow
    at_end, lagging = (
        cluster.submit(table("t", "id INT", kafka.options(topic), JSON, start) + copy, "-p", 1)
        for start in (mode("startup", "latest-offset"), EARLIEST)
    )
    assert "'scan.startup.mode'" in cluster.await_finding(at_end, "NO_INPUT")
    eventually(lambda: "Its sources lag by" in cluster.await_finding(lagging, "BOTTLENECK"))
    scan = cluster.status(lagging)["operators"][0]
    assert 50_000 - int(scan["rows_out"]) <= int(scan["source"]["pending"]) < 50_000


def test_new_topics_and_partitions_are_read_once_across_a_rescale_and_a_stop(machine, kafka):
    prefix = kafka.topic()
    first, target = kafka.topic(prefix=prefix), kafka.topic()
    source = kafka.options(f"{prefix}-.*").replace("'topic'", "'topic-pattern'")
    options = ["'scan.topic-partition-discovery.interval' = '100 ms'", f"'properties.group.id' = '{prefix}'"]
    script = copying(kafka, source, target, EARLIEST, *options)
    kafka.produce(prefix, ids([-1]))
    kafka.produce(first, ids([0]))
    cluster = small_cluster(machine)
    job = cluster.submit(script, "-p", 2)
    await_ids(kafka, target, [0])

    kafka.ask("grow", topic=first, number=3)
    kafka.produce(first, ids([1], partition=1) + ids([2], partition=2))
    await_ids(kafka, target, range(3))
    cluster.weir("rescale", job, "-p", 3)
    kafka.produce(kafka.topic(2, prefix), ids([3]) + ids([4], partition=1))
    await_ids(kafka, target, range(5))

    savepoint = cluster.stop(job)
    assert f"topic '{first}', partition 2, from offset 1" in machine.run("weir", "savepoint", "inspect", savepoint).out
    kafka.produce(kafka.topic(1, prefix), ids([5]))
    kafka.produce(first, ids([6], partition=2))
    job = cluster.submit(script, "-s", savepoint)
    eventually(lambda: kafka.ask("committed", group=prefix) == 7)
    cluster.stop(job)
    await_ids(kafka, target, range(7))


def test_records_that_were_removed_before_they_were_read_are_an_error(machine, kafka):
    topic, target = kafka.topic(), kafka.topic()
    kafka.produce(topic, ids([0]))
    cluster = small_cluster(machine)
    job = cluster.submit(copying(kafka, kafka.options(topic), target, EARLIEST))
    await_ids(kafka, target, [0])
    savepoint = cluster.stop(job)
    kafka.produce(topic, ids(range(1, 6)))
    kafka.ask("trim", topic=topic, number=4)

    resetting = copying(kafka, kafka.options(topic), target, EARLIEST, "'properties.auto.offset.reset' = 'earliest'")
    assert "the offsets 1 to 3 were removed" in failure_of(cluster, cluster.submit(resetting, "-s", savepoint))
    skipping = copying(kafka, kafka.options(topic), target, EARLIEST, "'scan.removed-offsets' = 'skip'")
    client, _ = cluster.attach(skipping, "-s", savepoint)
    await_ids(kafka, target, [0, 4, 5])
    client.await_output("removed before they were read; going on at offset 4")
