-- title: Price list
-- description: Download it, change a price in any spreadsheet program, and upload it again.
-- edit: products
-- allow-delete: everyone
-- heading: sku = SKU
-- heading: name = Product
-- heading: category = Category
-- heading: price = Price
-- heading: stock = In stock
-- heading: valid_from = Valid from
-- format: price = #,##0.00
SELECT sku, name, category, price, stock, valid_from
FROM products
ORDER BY sku
