-- An endless job: 2,000 readings a second from four meters, summed per meter and minute of event
-- time into files under ./totals. savepoint_walkthrough.sh stops and resumes it.

SET 'pipeline.name' = 'meter totals';
SET 'execution.checkpointing.interval' = '500 ms';

CREATE TABLE readings (
  id      BIGINT,
  meter   AS MOD(id, 4),
  read_at AS TO_TIMESTAMP_LTZ(id * 100, 3),
  WATERMARK FOR read_at AS read_at - INTERVAL '1' SECOND
) WITH (
  'connector' = 'datagen',
  'rows-per-second' = '2000',
  'fields.id.kind' = 'sequence',
  'fields.id.start' = '0',
  'fields.id.end' = '999999999'
);

CREATE TABLE totals (minute_start TIMESTAMP(3), meter BIGINT, readings BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'totals', 'format' = 'csv');

INSERT INTO totals
SELECT window_start, meter, COUNT(*)
FROM TABLE(TUMBLE(TABLE readings, DESCRIPTOR(read_at), INTERVAL '1' MINUTE))
GROUP BY window_start, window_end, meter;
