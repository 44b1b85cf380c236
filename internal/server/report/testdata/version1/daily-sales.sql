-- title: Daily sales
-- description: Orders, revenue and the share of returns for each day.
-- format: revenue = #,##0.00
-- format: returned = 0.0%
-- max-age: 1h
SELECT placed_at::date AS day, count(*) AS orders, sum(total) AS revenue,
       round(avg((status = 'returned')::int), 3) AS returned
FROM orders
GROUP BY day
ORDER BY day
