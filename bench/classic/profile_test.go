package classic

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/decant-db/decant/internal/cli/sample"
	"github.com/decant-db/decant/internal/poolprof"
	"github.com/decant-db/decant/internal/poolprof/proftest"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pool/pooltest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestPoolprofRanksEachHotSpotFirstAndSeesItGoneOncePooled(t *testing.T) {
	text, packed := GunzipInput()
	gunzip := func(f func(dst, packed []byte) error) func() error {
		return func() error { return f(text, packed) }
	}
	discard := func(f func(io.Writer) error) func() error {
		return func() error { return f(io.Discard) }
	}
	for _, experiment := range []struct {
		hot    proftest.HotSpot
		n      int
		plain  func() error
		pooled []func() error
	}{
		{
			proftest.HotSpot{Function: "GunzipFresh", Source: "gzip.NewReader(", Remedy: poolprof.GzipPool},
			2000, gunzip(GunzipFresh), []func() error{gunzip(GunzipSyncPool), gunzip(GunzipDecant)},
		},
		{
			proftest.HotSpot{Function: "HoldHeap", Source: "make([]byte", Remedy: poolprof.BytePool},
			200, HoldHeap, []func() error{HoldFreeLists, HoldDecant},
		},
		{
			proftest.HotSpot{Function: "RenderFresh", Source: "buf.WriteString(", Remedy: poolprof.Preallocate},
			2000, discard(RenderFresh), []func() error{discard(RenderSyncPool), discard(RenderDecant)},
		},
		{
			proftest.HotSpot{Function: "writeLinesBuffered", Source: "bufio.NewWriter(", Remedy: poolprof.TypedPool},
			2000, discard(writeLinesBuffered), []func() error{discard(RenderDecant)},
		},
		{
			proftest.HotSpot{Function: "EncodeBinaryWrite", Source: "binary.Write(", Remedy: poolprof.Preallocate},
			5000, discard(EncodeBinaryWrite), []func() error{discard(EncodeDecant)},
		},
	} {
		t.Run(experiment.hot.Function, func(t *testing.T) {
			before := proftest.Report(t, experiment.n, experiment.plain)
			hot := experiment.hot.First(t, before)
			if !pooltest.CountsAllocs {
				return // the pools drop or withhold objects on purpose
			}
			for _, pooled := range experiment.pooled {
				after := proftest.Report(t, experiment.n, pooled)
				proftest.Gone(t, hot.Causes[0], after)
				if after.Bytes > before.Bytes/10 {
					t.Errorf("the garbage has only moved:\n%s", after.Text(5))
				}
			}
		})
	}
}

// The site has two causes: the decoder's buffer, and the event's items, which
// encoding/json appends one by one.
func TestPoolprofRanksDecodingAnEventFirstAndSeesItGoneOncePooled(t *testing.T) {
	body := EventBody()
	profile := func(f *FanOut) *poolprof.Report {
		defer f.Close()
		var r bytes.Reader
		return proftest.Report(t, 10_000, func() error { r.Reset(body); return f.accept(&r) })
	}
	decoding := proftest.HotSpot{Function: "FanOut", Source: "Decode(", Remedy: poolprof.BytePool}
	plain := decoding.First(t, profile(NewPlainFanOut()))
	items := slices.IndexFunc(plain.Causes, func(c poolprof.Cause) bool { return c.Remedy == poolprof.TypedPool })
	if items < 0 || plain.Causes[items].Bytes < plain.Bytes/4 {
		t.Fatalf("want a typed pool for the event, in %+v", plain.Causes)
	}
	if !pooltest.CountsAllocs {
		return // the pools drop or withhold objects on purpose
	}
	for _, start := range []func() *FanOut{NewCountedFanOut, NewDecantFanOut} {
		pooled := profile(start())
		proftest.Gone(t, plain.Causes[0], pooled)
		proftest.Gone(t, plain.Causes[items], pooled)
	}
}

func TestPoolprofRanksJSONAsOneStringFirstAndSeesItGoneOnceStreamed(t *testing.T) {
	const rows = 2000
	db := pgtest.Pool(t)
	if err := sample.LoadAuthor(t.Context(), db, rows); err != nil {
		t.Fatal(err)
	}
	profile := func(send jsonSender) *poolprof.Report {
		return proftest.Report(t, 30, func() error { return send(t.Context(), io.Discard, db, rows) })
	}
	hot := proftest.HotSpot{Function: "sendOneString", Source: ".Scan(&array)", Remedy: poolprof.LoadTable}.First(t, profile(sendOneString))
	proftest.Gone(t, hot.Causes[0], profile(sendStreamed))
	proftest.Gone(t, hot.Causes[0], profile(sendDecant))
}
