// Package downloads is the load test of package download.
package downloads

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/bench/harness"
	"github.com/decant-db/decant/internal/cli/sample"
)

// connections is the size of each side's database pool.
const connections = 4

const memoryLimit = 128e6

const (
	ours     = "decant"
	oursOnce = "decant, sharing one query"
	baseline = "xorm and excelize"
)

var perSecond = harness.Metric{Name: "Downloads per second", Unit: harness.Count}

// Suite has a crowd of clients fetch one workbook at the same moment.
var Suite = harness.Suite{
	Name:     "downloads",
	Title:    "Downloads",
	Modules:  []string{"xorm.io/xorm", "github.com/xuri/excelize/v2"},
	Children: map[string]harness.Child{serverChild: serve},
	Run:      run,
}

func run(b *harness.Bench) error {
	rows, clients := harness.Pick(b, 8000, 50), harness.Pick(b, 200, 8)
	url, err := b.Postgres(nil)
	if err != nil {
		return err
	}
	conn, err := pgx.Connect(b.Context(), url)
	if err != nil {
		return err
	}
	defer conn.Close(b.Context())
	if err := sample.LoadAuthor(b.Context(), conn, rows); err != nil {
		return err
	}
	want, err := readAuthors(b.Context(), conn)
	if err != nil {
		return err
	}

	var sides []harness.Side
	for _, name := range []string{ours, baseline, oursOnce} {
		load := &load{side: name, databaseURL: url, clients: clients}
		sides = append(sides, harness.Side{Name: name, Run: load.run, Check: func() error { return load.check(want) }})
	}
	err = b.Compare(harness.Comparison{
		Title: fmt.Sprintf("%d clients each fetch %s rows as xlsx", clients, harness.Count.Format(float64(rows))),
		Note: fmt.Sprintf("All clients start at once, over loopback. Each server is a new process with %d database connections, "+
			"and has served one download before the clock starts. Latency runs to a file's last byte, and memory is the server's. "+
			"The baseline reads structs with xorm and writes them with excelize's StreamWriter. "+
			"Only the last side shares anything between requests.", connections),
		Sides: sides,
		Slow:  true, Headline: true,
		Show:  []harness.Metric{perSecond, harness.P50, harness.P95, harness.P99, harness.Memory, harness.Output},
		Chart: perSecond,
		Targets: []harness.Target{
			harness.AtLeast(ours, perSecond, 6, baseline).Quoted(),
			harness.AtMost(ours, harness.P99, 0.2, baseline),
			harness.Limit(ours, harness.Memory, memoryLimit),
		},
	})
	if err != nil {
		return err
	}
	return compareSignedIn(b, url, want)
}
