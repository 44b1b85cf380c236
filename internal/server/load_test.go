package server_test

import (
	"io"
	"net/http"
	runtimemetrics "runtime/metrics"
	"testing"
	"time"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

func TestTheMemoryOfHugeCellsIsGivenBack(t *testing.T) {
	held := func() uint64 {
		memory := []runtimemetrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		runtimemetrics.Read(memory)
		return memory[0].Value.Uint64() - memory[1].Value.Uint64()
	}
	f := (&fixture{config: oneReport("SELECT 1, repeat('x', 100000000)")}).start(t)
	before := held()
	response, err := f.client.Get(f.url + "/reports/r.csv")
	must(t, err)
	defer response.Body.Close()
	if n, err := io.Copy(io.Discard, response.Body); n < 100_000_000 {
		t.Fatal(n, err)
	}
	eventually(t, "the memory is given back", func() bool { return held() < before+50<<20 })
}

func TestAFrozenDatabaseGives503WithinSecondsAndShowsOnTheStatusPage(t *testing.T) {
	const unreachable = "The database cannot be reached"
	proxy := pgtest.NewProxy(t, pgtest.URL(t))
	f := (&fixture{database: proxy.URL()}).start(t)
	f.get("/reports/numbers.csv").want(t, http.StatusOK)

	proxy.Silence(pgtest.Both)
	start := time.Now()
	f.get("/reports/numbers.csv").want(t, http.StatusServiceUnavailable, unreachable)
	if waited := time.Since(start); waited > 30*time.Second {
		t.Errorf("the answer took %v", waited)
	}
	f.get("/status").want(t, http.StatusOK, unreachable)

	proxy.Resume()
	eventually(t, "a download works", func() bool { return f.get("/reports/numbers.csv").status == http.StatusOK })
}
