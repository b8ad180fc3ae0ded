CREATE TABLE bids (
  item STRING, bidder BIGINT, price DECIMAL(8, 2), quantity INT, ts TIMESTAMP(3),
  amount AS price * quantity,
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'bids.csv', 'format' = 'csv');

CREATE TABLE events (
  kind INT, millis BIGINT,
  buyer ROW<id BIGINT, name STRING, address ROW<city STRING, street STRING>>,
  happened AS TO_TIMESTAMP_LTZ(millis, 3),
  WATERMARK FOR happened AS happened - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'events.json', 'format' = 'json');

CREATE TABLE files (item STRING, total BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv');

CREATE TABLE console (item STRING, total BIGINT) WITH ('connector' = 'print');

CREATE TABLE changes (
  item STRING, total BIGINT, tags ARRAY<ROW<name STRING, weight INT>>, notes MAP<STRING, STRING>,
  ts TIMESTAMP(3), WATERMARK FOR ts AS ts
) WITH ('connector' = 'filesystem', 'path' = 'changes.json', 'format' = 'debezium-json');

CREATE VIEW hourly_bids AS SELECT * FROM TUMBLE(TABLE bids, DESCRIPTOR(ts), INTERVAL '1' HOUR);
CREATE VIEW hourly_totals AS
SELECT item, SUM(quantity) AS total, window_start, window_end, window_time
FROM hourly_bids GROUP BY item, window_start, window_end, window_time;
