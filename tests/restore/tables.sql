-- These paths are the same on every machine, so a savepoint and a plan may hold them.
SET 'table.local-time-zone' = 'UTC';
CREATE TABLE sales (ts TIMESTAMP(3), seller STRING, item INT, price DECIMAL(6, 2),
                    WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
WITH ('connector' = 'filesystem', 'path' = '/proc/self/cwd/input.csv', 'format' = 'csv');
CREATE TABLE written (seller STRING, item INT)
WITH ('connector' = 'filesystem', 'path' = '/proc/self/cwd/written', 'format' = 'csv');
CREATE VIEW minutes AS SELECT * FROM TABLE(TUMBLE(TABLE sales, DESCRIPTOR(ts), INTERVAL '1' MINUTE));
