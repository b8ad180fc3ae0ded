SELECT MIN(total), MAX(total), SUM(total) FROM (SELECT item, SUM(price) AS total FROM sales GROUP BY item)
