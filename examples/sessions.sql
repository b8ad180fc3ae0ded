-- Visits: a visitor's views with no more than 5 minutes between them.
-- Run it from the top of the repository: build/bin/weir sql -f examples/sessions.sql

CREATE TABLE page_views (
  visitor   STRING,
  country   STRING,
  page      STRING,
  view_time TIMESTAMP(3),
  WATERMARK FOR view_time AS view_time - INTERVAL '30' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'examples/page_views.csv', 'format' = 'csv');

SELECT
  visitor,
  window_start AS arrived,
  TIMESTAMPDIFF(SECOND, window_start, MAX(view_time)) AS seconds_stayed,
  COUNT(*) AS views
FROM TABLE(SESSION(TABLE page_views PARTITION BY visitor, DESCRIPTOR(view_time), INTERVAL '5' MINUTE))
GROUP BY visitor, window_start, window_end;
