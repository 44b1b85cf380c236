package upload_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/upload"
)

func Example() {
	ctx := context.Background()
	db, err := pgxpool.New(ctx, pgtest.ExampleURL())
	if err != nil {
		panic(err)
	}
	defer db.Close()
	if _, err := db.Exec(ctx, "CREATE TABLE prices (shop text, sku text, price numeric, PRIMARY KEY (shop, sku))"); err != nil {
		panic(err)
	}
	dir, _ := os.MkdirTemp("", "uploads")
	defer os.RemoveAll(dir)

	uploads, err := upload.New(upload.Dir(dir), nil)
	if err != nil {
		panic(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/shops/{shop}/prices", uploads.Handler(func(r *http.Request) (upload.Target, error) {
		shop := r.PathValue("shop") // and here the service checks that the caller owns it
		opts := &decant.ImportOptions{Scope: map[string]string{"shop": shop}, Upsert: []string{"sku"}, Only: []string{"price"}}
		return upload.Target{DB: db, Table: "prices", User: shop, Options: opts}, nil
	}))

	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/shops/north/prices", strings.NewReader("SKU,Price\nA-1,9.50\nA-2,12\n")))
	body, _ := io.ReadAll(answer.Body)
	fmt.Printf("%d %s", answer.Code, body)
	// Output:
	// 200 {"applied":true,"rows":2,"inserted":2,"updated":0,"deleted":0,"unchanged":0,"skipped":0,"rejected":0,"warnings":[],"problems":[],"problem_count":0}
}
