-- Ten columns of the kinds that business reports hold.
-- Every value is a hash of the row number, so each load gives the same rows.
DROP TABLE IF EXISTS orders;
CREATE TABLE orders AS
WITH draw AS (
  SELECT i,
         hashint8extended(i, 1) & 2147483647 AS a,
         hashint8extended(i, 2) & 2147483647 AS b,
         hashint8extended(i, 3) & 2147483647 AS c
  FROM generate_series(1::bigint, :rows) AS i
), lists AS (
  SELECT '{Ada,Björn,Chen,Dara,Élodie,Farid,Greta,Hiro,Inés,Jamal,Kira,Lars,Mei,Noor,Olek,Priya}'::text[] AS given,
         '{Abara,Berg,Costa,Dubois,Eze,Fischer,García,Haddad,Ito,Jensen,Kowalski,Lindqvist,Moreau,Nguyen,O''Neil,Patel}'::text[] AS family,
         '{new,paid,packed,shipped,returned}'::text[] AS states,
         '{leave,at,front,desk,call,before,delivery,gift,wrap,fragile,"R&D","a, b",urgent,<5kg,invoice,attached}'::text[] AS words
)
SELECT i                                                          AS id,
       md5(i::text)::uuid                                         AS ref,
       given[1 + a % 16] || ' ' || family[1 + a / 16 % 16]        AS customer,
       'user' || b % 50000 || '@example.com'                      AS email,
       states[1 + c % 5]                                          AS status,
       (1 + a / 256 % 20)::int                                    AS quantity,
       (b % 1000000 / 100.0)::numeric(12, 2)                      AS total,
       c % 7 = 0                                                  AS express,
       timestamptz '2024-01-01 00:00:00+00' + (i * 30 + a % 30) * interval '1 second' AS placed_at,
       CASE WHEN c % 4 > 0 THEN concat_ws(' ', words[1 + c / 8 % 16], words[1 + c / 128 % 16],
            words[1 + c / 2048 % 16], words[1 + c / 32768 % 16], words[1 + c / 524288 % 16]) END AS note
FROM draw, lists;
ALTER TABLE orders ADD PRIMARY KEY (id);
