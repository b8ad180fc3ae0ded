SET 'table.exec.state.ttl' = '36500 d';
SELECT seller, COUNT(*), SUM(price), AVG(item), MIN(ts), MAX(seller), STDDEV_POP(price), COUNT(DISTINCT item),
       FIRST_VALUE(item), LAST_VALUE(price), LISTAGG(CAST(item AS STRING)), ARRAY_AGG(item), CARDINALITY(COLLECT(item))
FROM sales GROUP BY seller
