-- The day's unique visitors so far, the older way: a plain GROUP BY on the date. The result is a
-- changelog that follows every view, and no row is ever late. A day's state stays until
-- table.exec.state.ttl ends it, where CUMULATE in unique_visitors.sql frees it at midnight.
-- Run it from the top of the repository: build/bin/weir sql -f examples/unique_visitors_by_group.sql

CREATE TABLE page_views (
  visitor   STRING,
  country   STRING,
  page      STRING,
  view_time TIMESTAMP(3),
  WATERMARK FOR view_time AS view_time - INTERVAL '30' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'examples/page_views.csv', 'format' = 'csv');

SET 'table.exec.state.ttl' = '2 d';

SELECT
  DATE_FORMAT(view_time, 'yyyy-MM-dd') AS view_date,
  MAX(DATE_FORMAT(view_time, 'HH:mm')) AS up_to,
  COUNT(DISTINCT visitor) AS visitors
FROM page_views
GROUP BY DATE_FORMAT(view_time, 'yyyy-MM-dd');
