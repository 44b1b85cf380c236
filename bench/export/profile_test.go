package export

import (
	"io"
	"testing"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/cli/sample"
	"github.com/decant-db/decant/internal/poolprof"
	"github.com/decant-db/decant/internal/poolprof/proftest"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pool/pooltest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestPoolprofRanksExcelizesRowsFirstAndSeesThemGoneWithDecant(t *testing.T) {
	conn := pgtest.Connect(t)
	if err := sample.LoadOrders(t.Context(), conn, 20_000); err != nil {
		t.Fatal(err)
	}
	profile := func(write writer) *poolprof.Report {
		return proftest.Report(t, 1, func() error {
			_, err := write(t.Context(), conn, job{SQL: allOrders, Format: decant.XLSX}, io.Discard)
			return err
		})
	}
	hot := proftest.HotSpot{Function: "withExcelize", Source: "sheet.SetRow(", Remedy: poolprof.Export}.First(t, profile(withExcelize))
	after := profile(withDecant)
	proftest.Gone(t, hot.Causes[0], after)
	if pooltest.CountsAllocs && (after.Objects > hot.Objects/100 || after.Bytes > hot.Bytes/4) {
		t.Errorf("the garbage has only moved:\n%s", after.Text(5))
	}
}
