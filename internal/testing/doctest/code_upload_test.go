//go:build unix && !race && !poolcheck

package doctest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/upload"
)

func TestUploadCode(t *testing.T) {
	db, mux, dir := pgtest.Pool(t), http.NewServeMux(), t.TempDir()
	must(db.Exec(t.Context(), "CREATE TABLE prices (shop text, sku text, price numeric, cost numeric, PRIMARY KEY (shop, sku))"))
	shopOf := func(r *http.Request) (string, bool) { return "north", r.URL.Query().Has("signed-in") }

	uploads, err := upload.New(upload.Dir(dir), nil)

	mux.Handle("/prices", uploads.Handler(func(r *http.Request) (upload.Target, error) {
		shop, ok := shopOf(r)
		if !ok {
			return upload.Target{}, &upload.Error{Status: http.StatusForbidden}
		}
		return upload.Target{DB: db, Table: "prices", User: shop, Options: &decant.ImportOptions{
			Scope:  map[string]string{"shop": shop},
			Upsert: []string{"sku"},
			Only:   []string{"price"},
		}}, nil
	}))
	check(t, err)

	post := func(path, file string) int {
		w := httptest.NewRecorder()
		mux.ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, strings.NewReader(file)))
		return w.Code
	}
	equal(t, post("/prices", "sku,price\nA,1\n"), http.StatusForbidden)
	equal(t, post("/prices?signed-in", "sku,price\nA,1\n"), http.StatusOK)
	equal(t, post("/prices?signed-in", "sku,cost\nA,1\n"), http.StatusUnprocessableEntity)
	equal(t, post("/prices?signed-in", "shop,sku,price\nsouth,A,1\n"), http.StatusUnprocessableEntity)
}
