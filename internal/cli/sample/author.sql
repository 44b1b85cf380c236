-- An id and ten short text columns.
DROP TABLE IF EXISTS author;
CREATE TABLE author AS
SELECT i AS id, name, name AS col0, name AS col1, name AS col2, name AS col3, name AS col4,
       name AS col5, name AS col6, name AS col7, name AS col8
FROM generate_series(1::bigint, :rows) AS i,
     LATERAL (SELECT ('{Ada,Bo,Chen}'::text[])[1 + i % 3] AS name) AS pick;
ALTER TABLE author ADD PRIMARY KEY (id);
