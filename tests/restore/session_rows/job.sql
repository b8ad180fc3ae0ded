SELECT seller, price, window_start, window_end
FROM TABLE(SESSION(TABLE sales PARTITION BY seller, DESCRIPTOR(ts), INTERVAL '10' SECOND))
