-- title: Top customers
-- description: The customers who spent the most.
-- param: how_many integer = 50
-- param: least_order numeric = 0
-- format: spent = #,##0.00
SELECT customer, count(*) AS orders, sum(total) AS spent, max(placed_at)::date AS last_order
FROM orders
WHERE total >= @least_order
GROUP BY customer
ORDER BY spent DESC
LIMIT greatest(@how_many, 0)
