// Package dump writes several files that belong together, with a manifest, to a
// folder or a bucket.
//
// A dump is whole if, and only if, it has a manifest. Every file is first written
// where no reader sees it. Then the old manifest is removed, the files take their
// names, and the new manifest comes last. So a failure while rows are read leaves
// the old dump as it was, and a later one leaves no manifest.
package dump

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash"
	"io"
	"sync"
)

// A Place is where a dump's files go.
type Place interface {
	// Create starts a file, which no reader sees until it is committed.
	Create(ctx context.Context, name, mediaType string) (Pending, error)
	// Remove removes a file, if there is one.
	Remove(ctx context.Context, name string) error
}

// A Pending is a file that does not have its name yet.
type Pending interface {
	io.Writer
	// Seal ends the writing, and frees what that held.
	Seal() error
	// Commit seals the file and gives it its name.
	Commit() error
	// Discard removes what was written, unless it was committed.
	Discard() error
}

// A Dump is the files of one run. Several goroutines may each write some.
type Dump struct {
	place Place

	mu    sync.Mutex
	files []*Writer
}

// New starts a dump. The caller must call Discard.
func New(place Place) *Dump { return &Dump{place: place} }

// A Writer writes one file of a dump.
type Writer struct {
	file  Pending
	entry File
	sum   hash.Hash
}

// Create starts a file.
func (d *Dump) Create(ctx context.Context, name, mediaType string) (*Writer, error) {
	file, err := d.place.Create(ctx, name, mediaType)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	w := &Writer{file: file, entry: File{Name: name}, sum: sha256.New()}
	d.files = append(d.files, w)
	return w, nil
}

func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	w.sum.Write(p[:n])
	w.entry.Bytes += int64(n)
	return n, err
}

// Seal ends the file, and returns its name, size and checksum.
func (w *Writer) Seal() (File, error) {
	w.entry.SHA256 = hex.EncodeToString(w.sum.Sum(nil))
	return w.entry, w.file.Seal()
}

// Commit puts the files, which are all sealed, in place of the old ones. If it
// fails part of the way, it removes those that it has put there. Once it has
// touched the old dump, it goes on though the context ends.
func (d *Dump) Commit(ctx context.Context, manifest Manifest) error {
	manifest.Version = Version
	w, err := d.Create(ctx, ManifestName, "application/json")
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(manifest); err != nil {
		return err
	}
	if _, err := w.Seal(); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	ctx = context.WithoutCancel(ctx)
	if err := d.place.Remove(ctx, ManifestName); err != nil {
		return err
	}
	for i, w := range d.files { // the manifest is the last
		if err := w.file.Commit(); err != nil {
			for _, done := range d.files[:i] {
				err = errors.Join(err, d.place.Remove(ctx, done.entry.Name))
			}
			return err
		}
	}
	return nil
}

// Discard removes every file that was not committed. It returns the first error.
func (d *Dump) Discard() error {
	var first error
	for _, w := range d.files {
		if err := w.file.Discard(); first == nil {
			first = err
		}
	}
	return first
}
