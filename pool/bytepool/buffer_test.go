package bytepool_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/decant-db/decant/pool/bytepool"
	"github.com/decant-db/decant/pool/internal/expect"
	"github.com/decant-db/decant/pool/pooltest"
)

var errBroken = errors.New("broken")

func TestABufferBehavesLikeABytesBufferAndLeaksNothing(t *testing.T) {
	pooltest.CheckLeaks(t)
	rapid.Check(t, func(t *rapid.T) {
		var got bytepool.Buffer
		defer got.Release()
		var want bytes.Buffer
		text := func(t *rapid.T) string {
			return strings.Repeat(rapid.StringN(0, 5, -1).Draw(t, "text"), rapid.IntRange(0, 500).Draw(t, "times"))
		}
		t.Repeat(map[string]func(*rapid.T){
			"Write":       func(t *rapid.T) { s := text(t); got.Write([]byte(s)); want.WriteString(s) },
			"WriteString": func(t *rapid.T) { s := text(t); got.WriteString(s); want.WriteString(s) },
			"WriteByte":   func(*rapid.T) { got.WriteByte('x'); want.WriteByte('x') },
			"Write of itself": func(*rapid.T) {
				n := min(want.Len(), 5000)
				got.Write(got.Bytes()[:n])
				want.WriteString(want.String()[:n])
			},
			"AvailableBuffer": func(*rapid.T) {
				got.Write(strconv.AppendInt(got.AvailableBuffer(), 12345, 10))
				want.WriteString("12345")
			},
			"ReadFrom": func(t *rapid.T) {
				s := text(t)
				want.WriteString(s)
				if n, err := got.ReadFrom(iotest.DataErrReader(strings.NewReader(s))); n != int64(len(s)) || err != nil {
					t.Fatalf("read %d of %d bytes: %v", n, len(s), err)
				}
			},
			"WriteTo": func(t *rapid.T) {
				var out strings.Builder
				if n, err := got.WriteTo(&out); n != int64(want.Len()) || err != nil || out.String() != want.String() {
					t.Fatalf("wrote %d of %d bytes, or the wrong ones: %v", n, want.Len(), err)
				}
				want.Reset()
			},
			"Read": func(t *rapid.T) {
				n := rapid.IntRange(0, 3000).Draw(t, "n")
				ours, theirs := make([]byte, n), make([]byte, n)
				read, err := got.Read(ours)
				if wantRead, wantErr := want.Read(theirs); read != wantRead || !errors.Is(err, wantErr) || !bytes.Equal(ours, theirs) {
					t.Fatalf("read %d bytes, or the wrong ones, and %v; want %d and %v", read, err, wantRead, wantErr)
				}
			},
			"Grow": func(t *rapid.T) {
				n := rapid.IntRange(0, 10_000).Draw(t, "n")
				if got.Grow(n); got.Cap()-got.Len() < n {
					t.Fatalf("room for %d bytes", got.Cap()-got.Len())
				}
			},
			"Reset":   func(*rapid.T) { got.Reset(); want.Reset() },
			"Release": func(*rapid.T) { got.Release(); want.Reset() },
			"": func(t *rapid.T) {
				if got.Len() != want.Len() || got.String() != want.String() {
					t.Fatalf("got %q, want %q", got.Bytes(), want.Bytes())
				}
			},
		})
	})
}

func TestABufferUsedAsAQueueStaysSmall(t *testing.T) {
	var b bytepool.Buffer
	defer b.Release()
	chunk := make([]byte, 100)
	b.Write(chunk)
	for range 10_000 {
		b.Write(chunk)
		if _, err := io.ReadFull(&b, chunk); err != nil || b.Cap() > 1000 {
			t.Fatalf("%v, with a capacity of %d", err, b.Cap())
		}
	}
}

func TestABufferGrowsPastTheLargestClass(t *testing.T) {
	pooltest.CheckLeaks(t)
	var buf bytepool.Buffer
	defer buf.Release()
	buf.Write(make([]byte, bytepool.MaxSize*3/4))
	if buf.Write(make([]byte, bytepool.MaxSize/4)); buf.Cap() != bytepool.MaxSize {
		t.Errorf("capacity %d: left the classes early", buf.Cap())
	}
	if buf.WriteByte(1); buf.Len() != bytepool.MaxSize+1 || !all(buf.Bytes()[:bytepool.MaxSize], 0) {
		t.Errorf("length %d, or the contents changed", buf.Len())
	}
}

func TestGrowRefusesAnImpossibleSize(t *testing.T) {
	var buf bytepool.Buffer
	defer buf.Release()
	buf.WriteByte(1)
	expect.Panic(t, func() { buf.Grow(-1) }, "cannot grow")
	expect.Panic(t, func() { buf.Grow(math.MaxInt) }, "cannot grow")
}

// stub is a reader and writer that gives one answer.
type stub struct {
	n   int
	err error
}

func (s stub) Read([]byte) (int, error)  { return s.n, s.err }
func (s stub) Write([]byte) (int, error) { return s.n, s.err }

func TestReadFromKeepsWhatItReadBeforeAnError(t *testing.T) {
	var buf bytepool.Buffer
	defer buf.Release()
	n, err := buf.ReadFrom(io.MultiReader(strings.NewReader("abc"), stub{0, errBroken}))
	if n != 3 || !errors.Is(err, errBroken) || buf.String() != "abc" {
		t.Errorf("got %d, %v and %q", n, err, buf.String())
	}
	if _, err := buf.ReadFrom(stub{-1, nil}); err == nil || buf.String() != "abc" {
		t.Errorf("a negative count gave %v and %q", err, buf.String())
	}
}

func TestWriteToKeepsWhatTheWriterDidNotTake(t *testing.T) {
	for w, want := range map[stub]error{{2, errBroken}: errBroken, {2, nil}: io.ErrShortWrite} {
		var buf bytepool.Buffer
		buf.WriteString("abcde")
		if n, err := buf.WriteTo(w); n != 2 || !errors.Is(err, want) || buf.String() != "cde" {
			t.Errorf("got %d, %v and %q, want 2, %v and cde", n, err, buf.String(), want)
		}
		buf.Release()
	}
}

func TestAGrowingBufferDoesNotAllocate(t *testing.T) {
	pooltest.MaxAllocs(t, 0, func() {
		var buf bytepool.Buffer
		for range 10_000 {
			buf.WriteString("one more line\n")
		}
		buf.Release()
	})
}
