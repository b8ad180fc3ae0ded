-- Views per minute, and from those per 5 minutes, into the folders ./views_1min and ./views_5min.
-- It is one job, which reads the file once and counts each minute once.
-- Run it from the top of the repository: build/bin/weir sql -f examples/chained_windows.sql

CREATE TABLE page_views (
  visitor   STRING,
  country   STRING,
  page      STRING,
  view_time TIMESTAMP(3),
  WATERMARK FOR view_time AS view_time - INTERVAL '30' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'examples/page_views.csv', 'format' = 'csv');

CREATE TABLE views_1min (starts TIMESTAMP(3), views BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'views_1min', 'format' = 'csv');

CREATE TABLE views_5min (starts TIMESTAMP(3), views BIGINT, busiest_minute BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'views_5min', 'format' = 'csv');

-- window_time is a time attribute, so the next window can use it. window_end is not.
CREATE VIEW per_minute AS
SELECT window_start AS starts, window_time AS minute_time, COUNT(*) AS views
FROM TABLE(TUMBLE(TABLE page_views, DESCRIPTOR(view_time), INTERVAL '1' MINUTE))
GROUP BY window_start, window_end, window_time;

EXECUTE STATEMENT SET BEGIN
  INSERT INTO views_1min SELECT starts, views FROM per_minute;

  INSERT INTO views_5min
  SELECT window_start, SUM(views), MAX(views)
  FROM TABLE(TUMBLE(TABLE per_minute, DESCRIPTOR(minute_time), INTERVAL '5' MINUTE))
  GROUP BY window_start, window_end;
END;
