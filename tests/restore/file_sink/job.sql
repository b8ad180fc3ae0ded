INSERT INTO written SELECT seller, item FROM sales
