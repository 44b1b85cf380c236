package sqlrows_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/sqlrows"
	"github.com/decant-db/decant/table"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func ExampleQuery() {
	db, err := sql.Open("pgx", pgtest.ExampleURL())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	prices := sqlrows.Query(db, "SELECT g AS id, (g * 1.5)::numeric(6,2) AS price FROM generate_series(1, $1::int) g", 2)
	t, err := table.Load(context.Background(), prices)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer t.Release()
	fmt.Println(t.Columns()[1].Kind, t.Strings())
	// Output: decimal [[1 1.50] [2 3.00]]
}
