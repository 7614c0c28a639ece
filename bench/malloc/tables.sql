-- Work for sqlite3: fill a table, index it, and group it.
CREATE TABLE rows AS
  WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 150000)
  SELECT n, printf('%x-%s', n * 2654435761 % 1000003, hex(n)) AS name FROM numbers;
CREATE INDEX by_name ON rows(name);
SELECT substr(name, 1, 2), count(*), length(group_concat(upper(name))) FROM rows GROUP BY 1;
