-- title: Monthly sales
-- description: A finished workbook from a template, with totals and a chart.
-- param: month date = 2024-01-01
-- template: monthly-sales.xlsx
-- sheet: Month
SELECT date_trunc('month', @month)::date AS month;

-- sheet: Days
SELECT placed_at::date AS day, count(*) AS orders, sum(total) AS revenue
FROM orders
WHERE date_trunc('month', placed_at) = date_trunc('month', @month)
GROUP BY day
ORDER BY day;

-- sheet: Statuses
SELECT initcap(status) AS status, count(*) AS orders, sum(total) AS revenue
FROM orders
WHERE date_trunc('month', placed_at) = date_trunc('month', @month)
GROUP BY 1
ORDER BY revenue DESC
