package classic

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/bench/harness"
	"github.com/decant-db/decant/internal/cli/sample"
	"github.com/decant-db/decant/pgrows"
)

const firstAuthors = "SELECT * FROM author WHERE id <= $1 ORDER BY id"

// A jsonSender writes the first rows of author as a JSON array.
type jsonSender func(ctx context.Context, w io.Writer, db *pgxpool.Pool, rows int) error

func sendOneString(ctx context.Context, w io.Writer, db *pgxpool.Pool, rows int) error {
	var array []byte
	if err := db.QueryRow(ctx, "SELECT json_agg(a) FROM ("+firstAuthors+") a", rows).Scan(&array); err != nil {
		return err
	}
	_, err := w.Write(array)
	return err
}

func sendStreamed(ctx context.Context, w io.Writer, db *pgxpool.Pool, rows int) error {
	result, err := db.Query(ctx, "SELECT row_to_json(a) FROM ("+firstAuthors+") a", rows)
	if err != nil {
		return err
	}
	defer result.Close()
	out := bufio.NewWriterSize(w, 32<<10) // keeps its first error for Flush
	for separator := byte('['); result.Next(); separator = ',' {
		_ = out.WriteByte(separator)
		_, _ = out.Write(result.RawValues()[0])
	}
	_ = out.WriteByte(']')
	return errors.Join(result.Err(), out.Flush())
}

func sendDecant(ctx context.Context, w io.Writer, db *pgxpool.Pool, rows int) error {
	_, err := decant.Export(ctx, w, decant.JSON, pgrows.Query(db, firstAuthors, rows), nil)
	return err
}

func compareJSON(b *harness.Bench) error {
	sizes := harness.Pick(b, []float64{10, 1000, 8000}, []float64{10})
	url, err := b.Postgres(nil)
	if err != nil {
		return err
	}
	db, err := pgxpool.New(b.Context(), url)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := sample.LoadAuthor(b.Context(), db, int(sizes[len(sizes)-1])); err != nil {
		return err
	}

	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	routes := 0
	side := func(name string, send jsonSender, rows int) harness.Side {
		routes++
		path := fmt.Sprint("/", routes)
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			if err := send(r.Context(), w, db, rows); err != nil {
				log.Print(err)
				panic(http.ErrAbortHandler)
			}
		})
		var body bytes.Buffer
		return repeat(name,
			func() error { return fetch(server, path, &body) },
			func() error { return checkAuthors(body.Bytes(), rows) })
	}
	return b.Sweep(harness.Sweep{
		Title: "JSON over HTTP, as one string or streamed",
		Note: "Rows of `author` go from PostgreSQL to an HTTP client in the same process. Published: streaming was " +
			"mostly slower. decant reads in a read-only transaction, which costs it a fixed time for each request.",
		Axis: "Rows",
		At:   sizes,
		Compare: func(rows float64) (harness.Comparison, error) {
			return harness.Comparison{
				Sides: []harness.Side{
					side("`json_agg`, as one string", sendOneString, int(rows)),
					side("`row_to_json`, streamed", sendStreamed, int(rows)),
					side("`decant.Export`", sendDecant, int(rows)),
				},
				Show:  timeAndGarbage,
				PerOp: true,
			}, nil
		},
	})
}

func fetch(server *httptest.Server, path string, body *bytes.Buffer) error {
	response, err := server.Client().Get(server.URL + path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body.Reset()
	_, err = body.ReadFrom(response.Body)
	return err
}

func checkAuthors(body []byte, rows int) error {
	var authors []map[string]any
	if err := json.Unmarshal(body, &authors); err != nil {
		return err
	}
	if len(authors) != rows {
		return fmt.Errorf("got %d authors, want %d", len(authors), rows)
	}
	for i, author := range authors {
		if name := []string{"Ada", "Bo", "Chen"}[(i+1)%3]; len(author) != 11 || author["id"] != float64(i+1) || author["col8"] != name {
			return fmt.Errorf("author %d is %v", i+1, author)
		}
	}
	return nil
}
