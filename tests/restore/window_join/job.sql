SELECT l.window_end, l.price, r.price
FROM (SELECT * FROM minutes WHERE seller = 'ann') l FULL JOIN (SELECT * FROM minutes WHERE seller = 'bo') r
ON l.item = r.item AND l.window_start = r.window_start AND l.window_end = r.window_end
