-- Call records reach us out of order. Sum them per base station, in windows of 5 seconds.
-- Run it from the top of the repository: build/bin/weir sql -f examples/station_calls.sql

CREATE TABLE calls (
  station   STRING,
  caller    STRING,
  seconds   INT,
  call_time TIMESTAMP(3),
  -- A window closes once a record has come that is 3 seconds past its end. The record of 09:00:03
  -- near the end of the file misses its window, and is counted as late.
  WATERMARK FOR call_time AS call_time - INTERVAL '3' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'examples/station_calls.csv',
  'format' = 'csv'
);

SELECT window_start, window_end, station, COUNT(*) AS calls, SUM(seconds) AS seconds
FROM TABLE(TUMBLE(TABLE calls, DESCRIPTOR(call_time), INTERVAL '5' SECOND))
GROUP BY window_start, window_end, station;
