package poolprof_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decant-db/decant/internal/poolprof"
	"github.com/decant-db/decant/internal/poolprof/proftest"
	"github.com/decant-db/decant/pool/bytepool"
	"github.com/decant-db/decant/pool/gzippool"
	"github.com/decant-db/decant/pool/objpool"
	"github.com/decant-db/decant/pool/pooltest"
)

// A request does the nth piece of work. Successive ones differ, and leave parts
// of their memory unwritten, so that whatever one leaves behind shows in the
// output of the next.
type request func(w io.Writer, n int)

// A remedyCase is a program, the advice that it must get, and the program once
// that advice has been followed to the letter.
type remedyCase struct {
	name, source  string
	remedy        poolprof.Remedy
	advice        string
	before, after request
	// unpack, if set, is applied to each request's output before comparing.
	unpack func(io.Reader) (io.ReadCloser, error)
}

const requests = 100

func allocated(r request) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for n := range requests {
		r(io.Discard, n)
	}
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestFollowingARemedyKeepsTheOutputAndCutsTheGarbage(t *testing.T) {
	for _, c := range slices.Concat(objectCases(), byteCases(), mapCases(), callCases(), compressorCases()) {
		t.Run(c.name, func(t *testing.T) {
			output := func(r request) string {
				sum := sha256.New()
				for n := range 40 {
					var out bytes.Buffer
					r(&out, n)
					if c.unpack != nil {
						_, _ = io.Copy(sum, must(c.unpack(&out)))
					} else {
						sum.Write(out.Bytes())
					}
				}
				return string(sum.Sum(nil))
			}
			if want := output(c.before); output(c.after) != want || want == output(func(w io.Writer, _ int) { c.before(w, 0) }) {
				t.Error("the output has changed, or does not depend on the request")
			}
			if !pooltest.CountsAllocs {
				return // pools drop or withhold objects on purpose, which changes the profile
			}

			n := 0
			before := proftest.Report(t, requests, func() error { n++; c.before(io.Discard, n); return nil })
			site := proftest.HotSpot{Source: c.source, Remedy: c.remedy}.First(t, before)
			if advice := site.Causes[0].Advice; !strings.Contains(advice, c.advice) {
				t.Errorf("the advice lacks %q: %s", c.advice, advice)
			}
			if was, is := allocated(c.before), allocated(c.after); is > was*2/3 {
				t.Errorf("%d of %d bytes are left", is, was)
			}
		})
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(err error) { must(0, err) }

// scratch is for writing output without allocating.
var scratch = make([]byte, 0, 64<<10)

func writeNumbers[T int | int64](w io.Writer, numbers ...T) {
	scratch = scratch[:0]
	for _, n := range numbers {
		scratch = append(scratch, byte(n), byte(n>>8))
	}
	must(w.Write(scratch))
}

type (
	event struct{ User, Card, Amount int }
	batch struct{ Events []event }
)

// batches name a different field of their events each.
var batches = func() (all [3][]byte) {
	for i, field := range []string{"User", "Card", "Amount"} {
		all[i] = []byte(`{"Events":[` + strings.Repeat(`{"`+field+`":7},`, 300-100*i) + `{}]}`)
	}
	return all
}()

func (b *batch) write(w io.Writer) {
	for _, e := range b.Events {
		writeNumbers(w, e.User, e.Card, e.Amount)
	}
}

func decodeInto(pool *objpool.Pool[batch]) request {
	return func(w io.Writer, n int) {
		b := pool.Get()
		defer pool.Put(b)
		check(json.Unmarshal(batches[n%3], b))
		b.write(w)
	}
}

func TestTheJSONCaseWouldShowALeak(t *testing.T) {
	careless := decodeInto(&objpool.NewBounded(1, objpool.Config[batch]{Reset: func(b *batch) { b.Events = b.Events[:0] }}).Pool)
	var first, again bytes.Buffer
	careless(&first, 0)
	careless(io.Discard, 1)
	if careless(&again, 0); bytes.Equal(first.Bytes(), again.Bytes()) {
		t.Error("cutting the slice without clearing it changed nothing")
	}
}

func objectCases() []remedyCase {
	type numbers struct{ s []int64 }
	frames := objpool.New(objpool.Config[frame]{})
	lists := objpool.New(objpool.Config[numbers]{Reset: func(n *numbers) { clear(n.s[:cap(n.s)]); n.s = n.s[:0] }})
	writers := objpool.New(objpool.Config[bufio.Writer]{
		New:   func() *bufio.Writer { return bufio.NewWriter(nil) },
		Reset: func(w *bufio.Writer) { w.Reset(nil) },
	})
	useFrame := func(w io.Writer, n int, f *frame) { f[n] = 1; must(w.Write(f[:])) }
	useList := func(w io.Writer, n int, s []int64) { s[n] = 1; writeNumbers(w, s...) }
	return []remedyCase{{
		name: "object", source: "new(frame)", remedy: poolprof.TypedPool, advice: "the pool zeroes them",
		before: func(w io.Writer, n int) { useFrame(w, n, new(frame)) },
		after: func(w io.Writer, n int) {
			f := frames.Get()
			useFrame(w, n, f)
			frames.Put(f)
		},
	}, {
		name: "missing Put", source: "frames.Get()", remedy: poolprof.PoolMiss, advice: "every Get has its Put",
		before: func(w io.Writer, n int) { useFrame(w, n, frames.Get()) },
		after: func(w io.Writer, n int) {
			f := frames.Get()
			defer frames.Put(f)
			useFrame(w, n, f)
		},
	}, {
		name: "slice", source: "make([]int64", remedy: poolprof.TypedPool, advice: "slices.Grow(s, n)[:n]",
		before: func(w io.Writer, n int) { useList(w, n, make([]int64, 200+n*97%2000)) },
		after: func(w io.Writer, n int) {
			l, size := lists.Get(), 200+n*97%2000
			l.s = slices.Grow(l.s, size)[:size]
			useList(w, n, l.s)
			lists.Put(l)
		},
	}, {
		name: "constructor", source: "bufio.NewWriter(", remedy: poolprof.TypedPool, advice: "Flush a writer before Put",
		before: func(w io.Writer, n int) {
			buffered := bufio.NewWriter(w)
			writeNumbers(buffered, n)
			check(buffered.Flush())
		},
		after: func(w io.Writer, n int) {
			buffered := writers.Get()
			buffered.Reset(w)
			writeNumbers(buffered, n)
			check(buffered.Flush())
			writers.Put(buffered)
		},
	}, {
		name: "JSON", source: "json.Unmarshal(", remedy: poolprof.TypedPool, advice: "clear(s[:cap(s)]) and then s = s[:0]",
		before: func(w io.Writer, n int) {
			var b batch
			check(json.Unmarshal(batches[n%3], &b))
			b.write(w)
		},
		after: decodeInto(objpool.New(objpool.Config[batch]{CheckElements: true, Reset: func(b *batch) {
			clear(b.Events[:cap(b.Events)])
			b.Events = b.Events[:0]
		}})),
	}, {
		name: "tiny", source: "&event{", remedy: poolprof.Avoid, advice: "by value",
		before: func(w io.Writer, n int) {
			for i := range 100 {
				lastObject = &event{User: n + i}
				writeNumbers(w, lastObject.(*event).User)
			}
		},
		after: func(w io.Writer, n int) {
			for i := range 100 {
				e := event{User: n + i}
				writeNumbers(w, e.User)
			}
		},
	}}
}

func byteCases() []remedyCase {
	size := func(n int) int { return 200 + n*997%30_000 }
	use := func(w io.Writer, n int, b []byte) { b[n] = 1; must(w.Write(b)) }
	input := func(n int) io.Reader { return struct{ io.Reader }{bytes.NewReader(batches[n%3])} }
	lines := func(w io.Writer, n int) {
		for range 300 + n {
			_, _ = io.WriteString(w, "a line of the page\n")
		}
	}
	type summary struct{ Events [1]event }
	return []remedyCase{{
		name: "sizes", source: "make([]byte", remedy: poolprof.BytePool, advice: "Use bytepool.GetZeroed and Put",
		before: func(w io.Writer, n int) { use(w, n, make([]byte, size(n))) },
		after: func(w io.Writer, n int) {
			b := bytepool.GetZeroed(size(n))
			use(w, n, b)
			bytepool.Put(b)
		},
	}, {
		name: "io.Copy", source: "io.Copy(", remedy: poolprof.BytePool, advice: "io.CopyBuffer",
		before: func(w io.Writer, n int) { must(io.Copy(struct{ io.Writer }{w}, input(n))) },
		after: func(w io.Writer, n int) {
			b := bytepool.Get(32 << 10)
			must(io.CopyBuffer(struct{ io.Writer }{w}, input(n), b))
			bytepool.Put(b)
		},
	}, {
		name: "json.Decoder", source: "json.NewDecoder(", remedy: poolprof.BytePool, advice: "io.LimitReader",
		before: func(w io.Writer, n int) {
			var s summary
			check(json.NewDecoder(input(n)).Decode(&s))
			writeNumbers(w, s.Events[0].User, s.Events[0].Card)
		},
		after: func(w io.Writer, n int) {
			var s summary
			var buf bytepool.Buffer
			must(buf.ReadFrom(io.LimitReader(input(n), 1<<20)))
			check(json.Unmarshal(buf.Bytes(), &s))
			buf.Release()
			writeNumbers(w, s.Events[0].User, s.Events[0].Card)
		},
	}, {
		name: "growing buffer", source: "io.WriteString(", remedy: poolprof.Preallocate, advice: "valid only until Release",
		before: func(w io.Writer, n int) {
			var buf bytes.Buffer
			lines(&buf, n)
			must(w.Write(buf.Bytes()))
		},
		after: func(w io.Writer, n int) {
			var buf bytepool.Buffer
			lines(&buf, n)
			must(w.Write(buf.Bytes()))
			buf.Release()
		},
	}, {
		name: "buffer filled at once", source: "buf.Write(", remedy: poolprof.BytePool, advice: "valid only until Release",
		before: func(w io.Writer, n int) {
			var buf bytes.Buffer
			buf.Write(batches[0][n%7:][:3000])
			must(w.Write(buf.Bytes()))
		},
		after: func(w io.Writer, n int) {
			var buf bytepool.Buffer
			buf.Write(batches[0][n%7:][:3000])
			must(w.Write(buf.Bytes()))
			buf.Release()
		},
	}, {
		name: "append", source: "append(", remedy: poolprof.Preallocate, advice: "make([]T, 0, n)",
		before: func(w io.Writer, n int) { writeNumbers(w, count(nil, 2000+n)...) },
		after:  func(w io.Writer, n int) { writeNumbers(w, count(make([]int, 0, 2000+n), 2000+n)...) },
	}, {
		name: "+=", source: "+=", remedy: poolprof.Preallocate, advice: "strings.Builder",
		before: func(w io.Writer, n int) {
			text := ""
			for range 20 + n {
				text += "a line of the page\n" // the fault to find
			}
			must(io.WriteString(w, text))
		},
		after: func(w io.Writer, n int) {
			var text strings.Builder
			text.Grow((20 + n) * 19)
			for range 20 + n {
				text.WriteString("a line of the page\n")
			}
			must(io.WriteString(w, text.String()))
		},
	}, {
		name: "string", source: "string(", remedy: poolprof.Avoid, advice: "work on the bytes",
		before: func(w io.Writer, n int) { writeNumbers(w, strings.Count(string(batches[n%3]), "7")) },
		after:  func(w io.Writer, n int) { writeNumbers(w, bytes.Count(batches[n%3], []byte("7"))) },
	}}
}

func count(s []int, n int) []int {
	for i := range n {
		s = append(s, i)
	}
	return s
}

// Fields is a map by another name, as in logging libraries.
type Fields map[int]int64

func fill(w io.Writer, m Fields, from, entries int) {
	lastObject = m
	for i := range entries {
		m[from+i] = 1
	}
	writeNumbers(w, int64(len(m)), m[0], m[20])
}

func mapCases() []remedyCase {
	type holder struct {
		fields Fields
		header http.Header
	}
	holders := objpool.New(objpool.Config[holder]{
		New:   func() *holder { return &holder{Fields{}, http.Header{}} },
		Reset: func(h *holder) { clear(h.fields); clear(h.header) },
	})
	pooled := func(entries int) request {
		return func(w io.Writer, n int) {
			h := holders.Get()
			fill(w, h.fields, n, entries)
			holders.Put(h)
		}
	}
	names := strings.Fields("A B C")
	setHeader := func(w io.Writer, n int, h http.Header) {
		lastObject = h //poolvet:ignore it only moves the map to the heap, and nothing reads it
		h[names[n%3]] = names
		writeNumbers(w, len(h), len(h["A"]))
	}
	return []remedyCase{{
		name: "make of a named map", source: "make(Fields", remedy: poolprof.ReuseMap, advice: "clear(m)",
		before: func(w io.Writer, n int) { fill(w, make(Fields, 30+n*7%200), n, 30) },
		after:  pooled(30),
	}, {
		name: "insert into a small map", source: "m[from+i] = 1", remedy: poolprof.ReuseMap, advice: "clear(m)",
		before: func(w io.Writer, n int) {
			for range 20 {
				fill(w, Fields{}, n, 3)
			}
		},
		after: func(w io.Writer, n int) {
			for range 20 {
				pooled(3)(w, n)
			}
		},
	}, {
		name: "growing map", source: "m[from+i] = 1", remedy: poolprof.Preallocate, advice: "make(map[K]V, n)",
		before: func(w io.Writer, n int) { fill(w, Fields{}, n, 800) },
		after:  func(w io.Writer, n int) { fill(w, make(Fields, 800), n, 800) },
	}, {
		name: "another package's map", source: "make(http.Header", remedy: poolprof.TypedPool, advice: "clear(m) for a map",
		before: func(w io.Writer, n int) { setHeader(w, n, make(http.Header, 30+n*7%200)) },
		after: func(w io.Writer, n int) {
			h := holders.Get()
			setHeader(w, n, h.header)
			holders.Put(h)
		},
	}}
}

var cardPattern = regexp.MustCompile(`"(Card|User)":\d+`)

func callCases() []remedyCase {
	var buf []byte
	word, start := strings.Repeat("w", 100), time.Unix(1e9, 0).UTC()
	often := func(r request) request {
		return func(w io.Writer, n int) {
			for range 50 {
				r(w, n)
			}
		}
	}
	return []remedyCase{{
		name: "regexp", source: "regexp.MustCompile(", remedy: poolprof.MoveOut, advice: "package-level variable",
		before: func(w io.Writer, n int) {
			must(w.Write(regexp.MustCompile(`"(Card|User)":\d+`).Find(batches[n%2][:99])))
		},
		after: func(w io.Writer, n int) { must(w.Write(cardPattern.Find(batches[n%2][:99]))) },
	}, {
		name: "Sprintf", source: "fmt.Sprintf(", remedy: poolprof.Append, advice: "buf = fmt.Appendf(buf[:0], ...)",
		before: often(func(w io.Writer, n int) { must(io.WriteString(w, fmt.Sprintf("%100d;", n))) }),
		after: often(func(w io.Writer, n int) {
			buf = fmt.Appendf(buf[:0], "%100d;", n)
			must(w.Write(buf))
		}),
	}, {
		name: "Format", source: ".Format(", remedy: poolprof.Append, advice: "buf = t.AppendFormat(buf[:0], layout)",
		before: often(func(w io.Writer, n int) { must(io.WriteString(w, start.AddDate(0, 0, n).Format(time.RFC1123))) }),
		after: often(func(w io.Writer, n int) {
			buf = start.AddDate(0, 0, n).AppendFormat(buf[:0], time.RFC1123)
			must(w.Write(buf))
		}),
	}, {
		name: "library", source: "strings.Split(", remedy: poolprof.InLibrary, advice: "look for a form of it",
		before: func(w io.Writer, n int) {
			for _, part := range strings.Split(word[n:], "") { //nolint:modernize // the fault to find
				must(io.WriteString(w, part))
			}
		},
		after: func(w io.Writer, n int) {
			for part := range strings.SplitSeq(word[n:], "") {
				must(io.WriteString(w, part))
			}
		},
	}}
}

func compressorCases() []remedyCase {
	type deflater struct{ *zlib.Writer }
	deflaters := objpool.New(objpool.Config[deflater]{
		New:   func() *deflater { return &deflater{must(zlib.NewWriterLevel(nil, zlib.HuffmanOnly))} },
		Reset: func(*deflater) {},
	})
	send := func(zw io.WriteCloser, n int) {
		_, err := zw.Write(batches[n%3][:50])
		check(errors.Join(err, zw.Close()))
	}
	return []remedyCase{{
		name: "gzip", source: "gzip.NewWriterLevel(", remedy: poolprof.GzipPool, advice: "SetHeader",
		before: func(w io.Writer, n int) {
			zw := must(gzip.NewWriterLevel(w, gzip.HuffmanOnly))
			zw.Name = "events.json"
			send(zw, n)
		},
		after: func(w io.Writer, n int) {
			zw := must(gzippool.NewWriter(w, gzippool.HuffmanOnly))
			check(zw.SetHeader(gzip.Header{Name: "events.json"}))
			send(zw, n)
		},
		unpack: func(r io.Reader) (io.ReadCloser, error) {
			zr := must(gzip.NewReader(r))
			return io.NopCloser(io.MultiReader(strings.NewReader(zr.Name), zr)), nil
		},
	}, {
		name: "zlib", source: "zlib.NewWriterLevel(w", remedy: poolprof.GzipPool, advice: "Reset it to the new stream",
		before: func(w io.Writer, n int) {
			zw := must(zlib.NewWriterLevel(w, zlib.HuffmanOnly))
			send(zw, n)
		},
		after: func(w io.Writer, n int) {
			zw := deflaters.Get()
			zw.Reset(w)
			send(zw, n)
			deflaters.Put(zw)
		},
		unpack: zlib.NewReader,
	}}
}
