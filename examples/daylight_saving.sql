-- Daily totals by the clock of Berlin, from payments stamped in UTC. Summer time ends on 27 October
-- 2024, so that day has 25 hours: from 22:00 UTC on the 26th to 23:00 UTC on the 27th.
-- Run it from the top of the repository: build/bin/weir sql -f examples/daylight_saving.sql

SET 'table.local-time-zone' = 'Europe/Berlin';

-- Windows over TIMESTAMP_LTZ follow the session's zone. Those over TIMESTAMP know no zone.
CREATE TABLE payments (
  amount  DECIMAL(10, 2),
  paid_at TIMESTAMP_LTZ(3),
  WATERMARK FOR paid_at AS paid_at - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'examples/payments.csv', 'format' = 'csv');

SELECT CAST(window_start AS DATE) AS paid_on, COUNT(*) AS payments, SUM(amount) AS total
FROM TABLE(TUMBLE(TABLE payments, DESCRIPTOR(paid_at), INTERVAL '1' DAY))
GROUP BY window_start, window_end;
