-- title: Orders
-- description: Every order since a date, newest first.
-- param: since date = 2024-01-01
-- param: status text = null
-- param: express boolean = null
-- format: total = #,##0.00
-- max-age: 5m
SELECT id, customer, email, status, quantity, total, express, placed_at, note
FROM orders
WHERE placed_at >= @since
  AND (@status IS NULL OR status = @status)
  AND (@express IS NULL OR express = @express)
ORDER BY id DESC
