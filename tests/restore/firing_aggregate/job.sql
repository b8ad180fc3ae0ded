SET 'table.exec.emit.early-fire.enabled' = 'true';
SET 'table.exec.emit.early-fire.delay' = '0 s';
SELECT seller, TUMBLE_END(ts, INTERVAL '1' MINUTE), SUM(price) FROM sales GROUP BY seller, TUMBLE(ts, INTERVAL '1' MINUTE)
