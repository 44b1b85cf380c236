package gzippool_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/decant-db/decant/pool/gzippool"
)

func TestAHeaderReachesItsOwnStreamOnly(t *testing.T) {
	full := gzip.Header{Name: "thé.csv", Comment: "c", Extra: []byte{1, 2}, ModTime: time.Unix(1_700_000_000, 0), OS: 3}
	var kept []gzip.Header
	for range 20 { // enough for checked mode to reuse a codec
		for _, want := range []gzip.Header{full, {OS: 255}} {
			var packed bytes.Buffer
			w, err := gzippool.NewWriter(&packed, gzippool.BestSpeed)
			if err == nil && want.Name != "" {
				err = w.SetHeader(want)
			}
			if err := errors.Join(err, w.Close()); err != nil {
				t.Fatal(err)
			}
			std, err1 := gzip.NewReader(bytes.NewReader(packed.Bytes()))
			r, err2 := gzippool.NewReader(&packed)
			if err := errors.Join(err1, err2); err != nil {
				t.Fatal(err)
			}
			if !reflect.DeepEqual(std.Header, want) || !reflect.DeepEqual(r.Header(), want) {
				t.Fatalf("compress/gzip read %+v and gzippool %+v, want %+v", std.Header, r.Header(), want)
			}
			kept = append(kept, r.Header())
			if r.Close(); !reflect.ValueOf(r.Header()).IsZero() {
				t.Fatal("a closed Reader has a header")
			}
		}
	}
	if !reflect.DeepEqual(kept[0], full) {
		t.Errorf("the first header became %+v", kept[0])
	}
}

func TestAHeaderThatWouldBeLostIsRefused(t *testing.T) {
	flate, err1 := gzippool.NewFlateWriter(new(bytes.Buffer), gzippool.BestSpeed)
	started, err2 := gzippool.NewWriter(new(bytes.Buffer), gzippool.BestSpeed)
	if err := errors.Join(err1, err2, started.Flush()); err != nil {
		t.Fatal(err)
	}
	for name, w := range map[string]*gzippool.Writer{"flate": flate, "started": started} {
		if w.SetHeader(gzip.Header{Name: "a"}) == nil {
			t.Errorf("%s: no error", name)
		}
		if w.Abandon(); !errors.Is(w.SetHeader(gzip.Header{}), gzippool.ErrClosed) {
			t.Errorf("%s: no ErrClosed after Abandon", name)
		}
	}
}
