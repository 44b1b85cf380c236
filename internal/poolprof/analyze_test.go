package poolprof_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"html/template"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/google/pprof/profile"

	"github.com/decant-db/decant/internal/poolprof"
	"github.com/decant-db/decant/internal/poolprof/proftest"
	"github.com/decant-db/decant/pool/bytepool"
	"github.com/decant-db/decant/pool/gzippool"
	"github.com/decant-db/decant/pool/objpool"
)

type frame [4096]byte

// What is stored in these escapes to the heap.
var (
	lastFrame  *frame
	lastBytes  []byte
	lastInts   []int64
	lastObject any
)

var (
	turn     int
	document = []byte("[" + strings.Repeat(`"a string",`, 200) + "null]")
	syncPool = sync.Pool{New: func() any { return new(frame) }}
	frames   = objpool.New(objpool.Config[frame]{Name: "poolprof.frames", Reset: func(*frame) {}})
)

func oneSize() error {
	lastFrame = new(frame)
	return nil
}

func manySizes() error {
	turn++
	lastBytes = make([]byte, 100+turn*997%30_000)
	return nil
}

func appending() error {
	lastInts = nil
	for i := range int64(5000) {
		lastInts = append(lastInts, i)
	}
	return nil
}

func growingBuffer() error {
	var buf bytes.Buffer
	for range 500 {
		buf.WriteString("a line of the page\n")
	}
	return nil
}

func encodingIntoABuffer() error {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	for range 20 {
		if err := encoder.Encode(&document); err != nil {
			return err
		}
	}
	return nil
}

var page = template.Must(template.New("").Parse("{{range .}}" + string(document) + "{{end}}"))

func renderingIntoABuffer() error {
	return page.Execute(new(bytes.Buffer), 20)
}

func fillingABufferAtOnce() error {
	_, err := new(bytes.Buffer).Write(document)
	return err
}

func copying() error {
	_, err := io.Copy(crc32.NewIEEE(), iotest.HalfReader(bytes.NewReader(document)))
	return err
}

func concatenating() error {
	text := ""
	for range 100 {
		text += "a line of the page\n" // the fault to find
	}
	lastObject = text
	return nil
}

func growingMap() error {
	seen := map[int]int{}
	for i := range 800 {
		seen[i] = i
	}
	return nil
}

func compressing() error {
	zw := gzip.NewWriter(io.Discard)
	if _, err := zw.Write(document); err != nil {
		return err
	}
	return zw.Close()
}

func constructing() error {
	lastObject = bufio.NewReader(nil)
	return nil
}

func tiny() error {
	for range 100 {
		lastObject = new([2]*int)
	}
	return nil
}

func decoding() error {
	var values []string
	return json.Unmarshal(document, &values)
}

func streaming() error {
	var none [0]string
	return json.NewDecoder(bytes.NewReader(document)).Decode(&none)
}

func splitting() error {
	lastObject = bytes.Split(document, []byte(","))
	return nil
}

func missingSyncPool() error {
	lastObject = syncPool.Get()
	return nil
}

func missingObjpool() error {
	lastFrame = frames.Get()
	return nil
}

func missingBytepool() error {
	lastBytes = bytepool.Get(8000)
	return nil
}

func oversize() error {
	bytepool.Put(bytepool.Get(bytepool.MaxSize + 1))
	return nil
}

func unclosedGzippool() error {
	zw, err := gzippool.NewWriter(io.Discard, gzippool.DefaultCompression)
	if err == nil {
		_, err = zw.Write(document)
	}
	return err
}

func labelled() (err error) {
	pprof.Do(context.Background(), pprof.Labels(), func(context.Context) { err = oneSize() })
	return err
}

func analyze(t *testing.T, p *profile.Profile, own ...string) *poolprof.Report {
	t.Helper()
	report, err := poolprof.Analyze(p, &poolprof.Options{Own: own})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestEachKindOfGarbageIsChargedToItsLineAndGetsItsRemedy(t *testing.T) {
	for _, c := range []struct {
		op               func() error
		n                int
		function, source string
		remedy           poolprof.Remedy
		advice           string
	}{
		{oneSize, 1000, "oneSize", "new(frame)", poolprof.TypedPool, "4.0 KiB"},
		{labelled, 1000, "oneSize", "new(frame)", poolprof.TypedPool, "4.0 KiB"},
		{manySizes, 1000, "manySizes", "make([]byte", poolprof.BytePool, "to 32 KiB"},
		{appending, 100, "appending", "append(", poolprof.Preallocate, "capacity"},
		{growingBuffer, 200, "growingBuffer", "WriteString", poolprof.Preallocate, "bytepool.Buffer"},
		{encodingIntoABuffer, 100, "encodingIntoABuffer", "Encode(", poolprof.Preallocate, "bytepool.Buffer"},
		{renderingIntoABuffer, 100, "renderingIntoABuffer", "Execute(", poolprof.Preallocate, "bytepool.Buffer"},
		{fillingABufferAtOnce, 1000, "fillingABufferAtOnce", "Write(", poolprof.BytePool, "one step"},
		{copying, 200, "copying", "io.Copy(", poolprof.BytePool, "io.CopyBuffer"},
		{growingMap, 200, "growingMap", "seen[i]", poolprof.Preallocate, "map"},
		{compressing, 20, "compressing", "gzip.NewWriter", poolprof.GzipPool, "gzippool.NewReader"},
		{constructing, 1000, "constructing", "bufio.NewReader", poolprof.TypedPool, "bufio.NewReader"},
		{tiny, 500, "tiny", "new(", poolprof.Avoid, "16 B"},
		{decoding, 200, "decoding", "json.Unmarshal", poolprof.TypedPool, "Reset"},
		{streaming, 500, "streaming", "json.NewDecoder", poolprof.BytePool, "json.Unmarshal"},
		{splitting, 500, "splitting", "bytes.Split", poolprof.InLibrary, "bytes.Split"},
		{missingSyncPool, 1000, "missingSyncPool", "syncPool.Get()", poolprof.PoolMiss, "every Get"},
		{missingObjpool, 1000, "missingObjpool", "frames.Get()", poolprof.PoolMiss, "every Get"},
		{missingBytepool, 1000, "missingBytepool", "bytepool.Get(", poolprof.PoolMiss, "every Get"},
		{oversize, 3, "oversize", "bytepool.Get(", poolprof.PoolMiss, "MaxSize"},
		{unclosedGzippool, 20, "unclosedGzippool", "", poolprof.PoolMiss, "Close"},
	} {
		t.Run(c.function, func(t *testing.T) {
			p := proftest.Record(t, c.n, c.op)
			site := proftest.HotSpot{Function: c.function, Source: c.source, Remedy: c.remedy}.First(t, analyze(t, p))
			if !strings.Contains(strings.ToLower(site.Causes[0].Advice), strings.ToLower(c.advice)) {
				t.Errorf("the advice lacks %q: %s", c.advice, site.Causes[0].Advice)
			}

			// A profile from another machine comes without its source.
			for _, f := range p.Function {
				f.Filename = "/elsewhere" + f.Filename
			}
			if site := (proftest.HotSpot{Function: c.function, Remedy: c.remedy}).First(t, analyze(t, p)); site.Source != "" {
				t.Errorf("the source is %q", site.Source)
			}
		})
	}
}

func near(got, want float64) bool { return math.Abs(got-want) <= want/10 }

func TestSitesAreRankedWithTheirBytesObjectsSharesAndSizes(t *testing.T) {
	report := proftest.Report(t, 2000, func() error {
		lastBytes = make([]byte, 3*4096)
		return oneSize()
	})
	for i, size := range []int64{3 * 4096, 4096} {
		s := report.Sites[i]
		if !near(float64(s.Objects), 2000) || !near(float64(s.Bytes), float64(2000*size)) || !near(s.Share, float64(size)/(4*4096)) ||
			!slices.Equal(s.Sizes, []poolprof.Size{{Size: size, Objects: s.Objects, Bytes: s.Bytes}}) {
			t.Errorf("site %d is %+v, want 2,000 objects of %d bytes", i, s, size)
		}
	}
	if text := report.Text(0); strings.Contains(text, "pprof.") {
		t.Errorf("the profiler's own work is counted:\n%s", text)
	}
}

func TestMemoryThatStaysAliveIsNotRecommendedForPooling(t *testing.T) {
	for name, slots := range map[string]int{"for good": 2000, "until it is evicted": 500} {
		t.Run(name, func(t *testing.T) {
			cache, next := make([]*frame, slots), 0
			report := proftest.Report(t, 2000, func() error {
				cache[next%slots] = new(frame)
				next++
				lastBytes = make([]byte, 256<<10)
				return nil
			})
			runtime.KeepAlive(cache)
			inCache := func(s poolprof.Site) bool { return strings.HasPrefix(s.Source, "cache[") }
			if len(report.Retained) == 0 || !inCache(report.Retained[0]) || report.Retained[0].Remedy() != poolprof.StaysAlive ||
				slices.ContainsFunc(report.Sites, inCache) {
				t.Errorf("the cache is not set aside:\n%s", report.Text(5))
			}
			proftest.HotSpot{Source: "lastBytes", Remedy: poolprof.TypedPool}.First(t, report)
		})
	}
}

func TestOwnMovesTheChargeToTheNamedPackages(t *testing.T) {
	p := proftest.Record(t, 20, compressing)
	if got := analyze(t, p, "compress/gzip/...").Sites[0].Function; got != "compress/gzip.(*Writer).Write" {
		t.Errorf("the first site is in %s", got)
	}
	if notes := analyze(t, p, "example.com/absent").Notes; !strings.Contains(strings.Join(notes, ""), "--own") {
		t.Errorf("the notes are %q", notes)
	}
}

// stacked returns a profile of one sample, whose calls are "function file", the innermost first.
func stacked(types []string, values []int64, calls ...string) *profile.Profile {
	p := &profile.Profile{Period: 1, PeriodType: &profile.ValueType{}, Sample: []*profile.Sample{{Value: values}}}
	for _, name := range types {
		p.SampleType = append(p.SampleType, &profile.ValueType{Type: name})
	}
	for i, call := range calls {
		name, file, _ := strings.Cut(call, " ")
		function := &profile.Function{ID: uint64(i + 1), Name: name, Filename: file}
		location := &profile.Location{ID: function.ID, Line: []profile.Line{{Function: function, Line: 1}}}
		p.Function, p.Location = append(p.Function, function), append(p.Location, location)
	}
	p.Sample[0].Location = p.Location
	return p
}

var heapTypes = []string{"alloc_objects", "alloc_space", "inuse_objects", "inuse_space"}

func TestTheUsersCodeIsFoundHoweverTheProgramWasBuilt(t *testing.T) {
	for name, c := range map[string]struct {
		want  int
		calls []string
	}{
		"a module without a dot": {1, []string{"bytes.Clone /go/src/bytes/bytes.go", "shop/cart.Add /shop/cart/add.go", "main.main /shop/main.go"}},
		"trimpath":               {2, []string{"bytes.Clone bytes/bytes.go", "x.io/lib.F x.io/lib@v1.0.0/f.go", "x.io/app.G x.io/app/g.go"}},
		"a vendor folder":        {1, []string{"x.io/lib.F /app/vendor/x.io/lib/f.go", "x.io/app.G /app/g.go"}},
		"go install":             {1, []string{"x.io/lib.F /mod/x.io/lib@v1.0.0/f.go", "x.io/app.G /mod/x.io/app@v2.0.0/g.go", "main.main /mod/x.io/app@v2.0.0/cmd/main.go"}},
		"an inlined closure":     {2, []string{"bytes.Clone /go/src/bytes/bytes.go", "main.f.Lines.func1 /go/src/bytes/iter.go", "main.f /app/main.go"}},
		"decant from a clone":    {1, []string{"github.com/decant-db/decant/table.Load /decant/table/load.go", "main.f /app/main.go"}},
		"a library's goroutine":  {1, []string{"bytes.Clone /go/src/bytes/bytes.go", "x.io/lib.F /mod/x.io/lib@v1.0.0/f.go"}},
	} {
		want, _, _ := strings.Cut(c.calls[c.want], " ")
		if got := analyze(t, stacked(heapTypes, []int64{1, 64, 0, 0}, c.calls...)).Sites[0].Function; got != want {
			t.Errorf("%s: charged to %s, want %s", name, got, want)
		}
	}
}

func TestWhatALibraryKeepsToItselfIsNotTheCallersToPool(t *testing.T) {
	for want, calls := range map[string][]string{
		"zip.(*Writer).Create allocates inside": {"compress/flate.NewWriter", "archive/zip.(*Writer).Create", "main.f"},
		"csv.NewReader allocates inside":        {"bufio.NewReader", "encoding/csv.NewReader", "main.f"},
		"None of your code":                     {"bufio.NewReader", "net/http.(*conn).serve"},
		"table.Load pools its tables":           {"github.com/decant-db/decant/table.reserve", "github.com/decant-db/decant/table.Load", "main.f"},
		"A pool inside fmt":                     {"fmt.init.func1", "sync.(*Pool).Get", "fmt.newPrinter", "main.f"},
		"lib.Map allocates inside":              {"x.io/lib/v2.Map[x.io/app.T] lib@v2.0.0/f.go", "main.f"},
	} {
		if site := analyze(t, stacked(heapTypes, []int64{1, 64, 0, 0}, calls...)).Sites[0]; !strings.HasPrefix(site.Causes[0].Advice, want) {
			t.Errorf("the advice is %q, want %q", site.Causes[0].Advice, want)
		}
	}
}

func TestTheProfilersOwnGoroutineIsLeftOut(t *testing.T) {
	p := stacked(heapTypes, []int64{1, 64, 0, 0}, "compress/flate.NewWriter", "runtime/pprof.profileWriter")
	if report := analyze(t, p); report.Bytes != 0 {
		t.Errorf("got:\n%s", report.Text(0))
	}
}

func TestAWindowAcrossARestartIsRefused(t *testing.T) {
	window, err := poolprof.Window(stacked(heapTypes, []int64{9, 9000, 0, 0}, "main.f"), stacked(heapTypes, []int64{1, 1000, 0, 0}, "main.f"))
	if err == nil {
		_, err = poolprof.Analyze(window, nil)
	}
	if err == nil || !strings.Contains(err.Error(), "restart") {
		t.Errorf("got %v", err)
	}
}

func TestWeakEvidenceIsPointedOut(t *testing.T) {
	for want, values := range map[string][]int64{
		"records no allocation":  {0, 0, 0, 0},
		"Nothing has been freed": {1, 64, 1, 64},
		"only about 3 samples":   {3, 192, 0, 0},
	} {
		if text := analyze(t, stacked(heapTypes, values, "main.f")).Text(0); !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestAProfileCannotControlTheTerminal(t *testing.T) {
	if text := analyze(t, stacked(heapTypes, []int64{1, 64, 0, 0}, "main.\x1b[2J")).Text(0); strings.Contains(text, "\x1b") {
		t.Errorf("got %q", text)
	}
}

// This is a service after pooling: its own memory all stays alive.
func TestCodeThatIsOnlyRetainedStillCountsAsYours(t *testing.T) {
	in := func(function string) []*profile.Location {
		return []*profile.Location{{Line: []profile.Line{{Function: &profile.Function{Name: function}, Line: 1}}}}
	}
	p := proftest.Record(t, 1, oneSize)
	p.Sample = []*profile.Sample{
		{Location: in("net/http.readRequest"), Value: []int64{100, 409600, 0, 0}},
		{Location: in("example.com/shop.render"), Value: []int64{1, 4096, 1, 4096}},
	}
	report := analyze(t, p, "example.com/shop")
	if len(report.Sites) != 1 || len(report.Retained) != 1 || strings.Contains(strings.Join(report.Notes, ""), "--own") {
		t.Errorf("the report is\n%s", report.Text(0))
	}
}

func TestACompressorIsChargedToTheLineThatMadeIt(t *testing.T) {
	p := proftest.Record(t, 10, func() error {
		return gzipped(io.Discard, func(w io.Writer) error { return json.NewEncoder(w).Encode(1) })
	})
	site := proftest.HotSpot{Function: "gzipped", Source: "gzip.NewWriter(", Remedy: poolprof.GzipPool}.First(t, analyze(t, p))
	if site.Share < 0.95 {
		t.Errorf("the line has only %.2f of the bytes", site.Share)
	}
	// The cause covers the whole site, and its largest origin does not.
	cause := site.Causes[0]
	want := fmt.Sprintf("100.0%% of the site, with %.1f%% in flate.", 100*float64(cause.OriginBytes)/float64(site.Bytes))
	if text := analyze(t, p).Text(1); cause.OriginBytes >= site.Bytes || !strings.Contains(text, want) {
		t.Errorf("no %q in:\n%s", want, text)
	}

	// A helper that has returned is not on the stack.
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"use.go":  {Data: []byte("package main; func use() { new(packer).open().Close() }")},
		"open.go": {Data: []byte("package main\nfunc (*packer) open() io.Closer {\nreturn zlib.NewWriter(nil)\n}")},
	}); err != nil {
		t.Fatal(err)
	}
	helped := stacked(heapTypes, []int64{1, 64, 0, 0}, "compress/flate.NewWriter", "compress/zlib.(*Writer).Close", "main.use "+filepath.ToSlash(dir)+"/use.go")
	proftest.HotSpot{Function: "main.(*packer).open", Source: "zlib.NewWriter(", Remedy: poolprof.GzipPool}.First(t, analyze(t, helped))

	elsewhere := stacked(heapTypes, []int64{1, 64, 0, 0}, "compress/flate.NewWriter", "compress/gzip.(*Writer).Write", "main.f")
	if advice := analyze(t, elsewhere).Sites[0].Causes[0].Advice; !strings.Contains(advice, "the one that calls gzip.NewWriter") {
		t.Errorf("with no source, the advice is %q", advice)
	}
}

func gzipped(w io.Writer, next func(io.Writer) error) error {
	zw := gzip.NewWriter(w)
	defer zw.Close()
	return next(zw)
}

func TestASiteWithOneSampleIsShownOnlyOnRequest(t *testing.T) {
	p := stacked(heapTypes, []int64{8192, 512 << 10, 0, 0}, "main.rare")
	p.Period = 512 << 10
	report := analyze(t, p)
	if text := report.Text(10); report.Sites[0].Samples != 1 || strings.Contains(text, "main.rare") || !strings.Contains(text, "1 with fewer than 5 samples") {
		t.Errorf("%d samples, in:\n%s", report.Sites[0].Samples, text)
	}
	if text := report.Text(0); !strings.Contains(text, "main.rare") {
		t.Errorf("got:\n%s", text)
	}
}

func TestAStringBuiltByConcatenationIsToldFromManySizesByItsSource(t *testing.T) {
	proftest.HotSpot{Function: "concatenating", Source: "+=", Remedy: poolprof.Preallocate}.First(t, proftest.Report(t, 100, concatenating))
}
