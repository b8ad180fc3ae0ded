-- Each day's two most viewed pages, in each country and, by ROLLUP, in all of them together.
-- Run it from the top of the repository: build/bin/weir sql -f examples/top_pages.sql

CREATE TABLE page_views (
  visitor   STRING,
  country   STRING,
  page      STRING,
  view_time TIMESTAMP(3),
  WATERMARK FOR view_time AS view_time - INTERVAL '30' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'examples/page_views.csv', 'format' = 'csv');

CREATE VIEW daily_views AS
SELECT
  window_start,
  window_end,
  CASE WHEN GROUPING(country) = 1 THEN 'all' ELSE country END AS region,
  page,
  COUNT(*) AS views
FROM TABLE(TUMBLE(TABLE page_views, DESCRIPTOR(view_time), INTERVAL '1' DAY))
GROUP BY window_start, window_end, page, ROLLUP (country);

SELECT CAST(window_start AS DATE) AS view_date, region, place, page, views
FROM (
  SELECT *, ROW_NUMBER() OVER (
    PARTITION BY window_start, window_end, region ORDER BY views DESC, page) AS place
  FROM daily_views)
WHERE place <= 2;
