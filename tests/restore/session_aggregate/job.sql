SELECT seller, window_start, window_end, SUM(price), COUNT(DISTINCT item)
FROM TABLE(SESSION(TABLE sales PARTITION BY seller, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY seller, window_start, window_end
