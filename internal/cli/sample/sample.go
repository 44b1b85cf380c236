// Package sample holds the tables that the demo, the tests and the benchmarks
// use. Their values depend only on the row number, so every load is the same.
package sample

import (
	"context"
	_ "embed" // for the tables' SQL
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

var (
	//go:embed orders.sql
	ordersSQL string
	//go:embed author.sql
	authorSQL string
	//go:embed products.sql
	productsSQL string
)

// DB is a pgx connection or pool. It cannot be a transaction, because loading
// ends with VACUUM.
type DB interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

// LoadOrders creates or replaces the table orders, whose columns are id, ref,
// customer, email, status, quantity, total, express, placed_at and note.
func LoadOrders(ctx context.Context, db DB, rows int) error {
	return load(ctx, db, "orders", ordersSQL, rows)
}

// LoadAuthor creates or replaces the table author, whose columns are id, name
// and col0 to col8.
func LoadAuthor(ctx context.Context, db DB, rows int) error {
	return load(ctx, db, "author", authorSQL, rows)
}

// LoadProducts creates or replaces the table products, a price list of twelve
// rows whose columns are sku, name, category, price, stock and valid_from.
func LoadProducts(ctx context.Context, db DB) error {
	return load(ctx, db, "products", productsSQL, 0)
}

func load(ctx context.Context, db DB, table, script string, rows int) error {
	// A script of several statements takes no parameters.
	script = strings.ReplaceAll(script, ":rows", strconv.Itoa(rows))
	// Freezing spares the first reader the cost of setting hint bits.
	for _, sql := range []string{script, "VACUUM (FREEZE, ANALYZE) " + table} {
		if _, err := db.Exec(ctx, sql); err != nil {
			return fmt.Errorf("load the sample table %s: %w", table, err)
		}
	}
	return nil
}
