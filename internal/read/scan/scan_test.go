package scan

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestAWindowDoublesOnASlowStreamUpToItsLimit(t *testing.T) {
	const limit = 1 << 18
	w := NewWindow(iotest.OneByteReader(strings.NewReader(strings.Repeat("x", 2*limit))), limit)
	fills := 0
	for ; w.Fill() == nil; fills++ {
		if cap(w.Data) > limit {
			t.Fatalf("the window has grown to %d", cap(w.Data))
		}
	}
	if err := w.Fill(); !errors.Is(err, ErrTooLong) || len(w.Data) != limit || fills > 20 {
		t.Fatalf("%d fills gave %d bytes and %v", fills, len(w.Data), err)
	}
}

func TestAFailedReadIsNotTheEnd(t *testing.T) {
	w := NewWindow(iotest.DataErrReader(io.MultiReader(strings.NewReader("ab"), iotest.ErrReader(io.ErrClosedPipe))), 100)
	if err := w.Fill(); err != nil || string(w.Data) != "ab" || w.AtEnd {
		t.Fatalf("got %q, AtEnd %v and %v", w.Data, w.AtEnd, err)
	}
	if err := w.Fill(); !errors.Is(err, io.ErrClosedPipe) {
		t.Fatalf("got %v", err)
	}
}
