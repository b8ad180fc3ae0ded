SELECT window_end, seller, price, place
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY price DESC) AS place FROM minutes)
WHERE place <= 3
