package download_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/download"
)

func TestAPreparedFileIsSentWholeUntilItIsClosed(t *testing.T) {
	s := newService(t, download.Options{})
	want := exported(t, decant.CSV, noise(400))
	for i, file := range []download.File{{Source: noise(400), Format: decant.CSV}, shared("k", noise(400))} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Accept-Encoding", "gzip")
		prepared, err := s.Prepare(r, file)
		if err != nil {
			t.Fatal(err)
		}
		path := fmt.Sprint("/", i)
		s.mux.Handle(path, prepared)
		s.get(path).is(http.StatusOK, want).has("Content-Length", fmt.Sprint(len(want)))
		if o := s.outcome(); o.Rows != 400 || o.Name != "download.csv" {
			t.Errorf("the outcome is %+v", o)
		}
		s.get(path, "Accept-Encoding", "gzip").gunzipped().is(http.StatusOK, want)
		prepared.Close()
		prepared.Close()
		s.get(path).isRefusal(http.StatusGone)
		s.outcome()
		s.outcome()
	}
	s.ranQueries(2)
}

func TestPrepareReturnsAFailureThatComesAfterTheFirstByte(t *testing.T) {
	s, gate, late := newService(t, download.Options{}), make(chan error, 1), errors.New("division by zero")
	gate <- late
	_, err := s.Prepare(httptest.NewRequest(http.MethodGet, "/", nil), download.File{Source: gated(someRows, gate, 0), Format: decant.CSV})
	if !errors.Is(err, late) || download.Answer(err).Status != http.StatusInternalServerError {
		t.Errorf("got %v", err)
	}
	if o := s.outcome(); o.Status != http.StatusInternalServerError || !errors.Is(o.Err, late) {
		t.Errorf("the outcome is %+v", o)
	}
}
