SELECT seller, window_end, SUM(price)
FROM TABLE(CUMULATE(TABLE sales, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '2' MINUTE))
GROUP BY window_start, window_end, seller
