-- A price list that is short enough to edit by hand.
DROP TABLE IF EXISTS products;
DROP TYPE IF EXISTS product_category;
CREATE TYPE product_category AS ENUM ('Coffee', 'Tea', 'Equipment');
CREATE TABLE products (
  sku        text PRIMARY KEY,
  name       text NOT NULL,
  category   product_category NOT NULL,
  price      numeric(8, 2) NOT NULL CONSTRAINT price_above_zero CHECK (price > 0),
  stock      integer NOT NULL DEFAULT 0,
  valid_from date NOT NULL DEFAULT current_date
);
INSERT INTO products VALUES
  ('C-101', 'House blend, 250 g',      'Coffee',     7.90, 240, '2024-01-01'),
  ('C-102', 'Espresso roast, 1 kg',    'Coffee',    24.50,  85, '2024-01-01'),
  ('C-103', 'Ethiopia Sidamo, 250 g',  'Coffee',    11.20,  60, '2024-03-01'),
  ('C-104', 'Colombia decaf, 250 g',   'Coffee',     9.40,  32, '2024-03-01'),
  ('E-301', 'Hand grinder',            'Equipment', 49.00,  18, '2024-01-01'),
  ('E-302', 'Glass decanter, 600 ml',  'Equipment', 21.00,  44, '2024-01-01'),
  ('E-303', 'Paper filters, 100',      'Equipment',  4.20, 310, '2024-06-01'),
  ('E-304', 'Milk jug, 350 ml',        'Equipment', 12.80,   0, '2024-01-01'),
  ('T-201', 'Earl Grey, 100 g',        'Tea',        5.60, 150, '2024-01-01'),
  ('T-202', 'Sencha, 100 g',           'Tea',        8.30,  72, '2024-01-01'),
  ('T-203', 'Rooibos, 100 g',          'Tea',        4.90,  96, '2024-06-01'),
  ('T-204', 'Jasmine pearls, 50 g',    'Tea',       10.50,  25, '2024-06-01');
