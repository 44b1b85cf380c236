package download_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/download"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pgrows"
)

func Example() {
	ctx := context.Background()
	db, err := pgxpool.New(ctx, pgtest.ExampleURL())
	if err != nil {
		log.Fatal(err)
	}
	downloads, err := download.New(nil)
	if err != nil {
		log.Fatal(err)
	}

	mux := http.NewServeMux()
	mux.Handle("GET /squares/{n}", downloads.Handler(func(r *http.Request) (download.File, error) {
		n, err := strconv.Atoi(r.PathValue("n"))
		if err != nil {
			return download.File{}, &download.Error{Status: http.StatusBadRequest, Message: "n must be a whole number"}
		}
		return download.File{
			Source: pgrows.Query(db, "SELECT g * g AS square FROM generate_series(1, $1::int) g", n),
			Format: decant.JSONL,
			Name:   "squares",
			// For five minutes, requests for the same n share one query.
			MaxAge: 5 * time.Minute,
			Key:    fmt.Sprint("squares ", n),
		}, nil
	}))

	for _, path := range []string{"/squares/2", "/squares/2", "/squares/two"} {
		w := httptest.NewRecorder()
		mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
		fmt.Printf("%d %q\n", w.Code, w.Body)
	}
	if err := downloads.Shutdown(ctx); err != nil {
		log.Fatal(err)
	}
	db.Close()
	fmt.Println("queries:", downloads.Stats().Queries)
	// Output:
	// 200 "{\"square\":1}\n{\"square\":4}\n"
	// 200 "{\"square\":1}\n{\"square\":4}\n"
	// 400 "n must be a whole number\n"
	// queries: 1
}
