-- The day's unique visitors so far, every 6 hours. Each row is final, so any sink can take it.
-- Run it from the top of the repository: build/bin/weir sql -f examples/unique_visitors.sql

CREATE TABLE page_views (
  visitor   STRING,
  country   STRING,
  page      STRING,
  view_time TIMESTAMP(3),
  WATERMARK FOR view_time AS view_time - INTERVAL '30' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'examples/page_views.csv', 'format' = 'csv');

SELECT window_start AS midnight, window_end AS up_to, COUNT(DISTINCT visitor) AS visitors
FROM TABLE(CUMULATE(TABLE page_views, DESCRIPTOR(view_time), INTERVAL '6' HOUR, INTERVAL '1' DAY))
GROUP BY window_start, window_end;
