SELECT seller, window_end, SUM(price), MAX(item), COUNT(DISTINCT item)
FROM TABLE(HOP(TABLE sales, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '1' MINUTE))
GROUP BY window_start, window_end, seller
