package dump

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/decant-db/decant/internal/sys/atomicfile"
	"github.com/decant-db/decant/internal/sys/bucket"
)

// A Folder is a [Place] on disk. It ends in a separator, and is made when the
// first file is.
type Folder string

// Create implements [Place].
func (f Folder) Create(_ context.Context, name, _ string) (Pending, error) {
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return nil, err
	}
	file, err := atomicfile.Create(string(f) + name)
	if err != nil {
		return nil, err
	}
	return pendingFile{file}, nil
}

// Remove implements [Place].
func (f Folder) Remove(_ context.Context, name string) error {
	if err := atomicfile.Remove(string(f) + name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

type pendingFile struct{ *atomicfile.File }

func (f pendingFile) Discard() error {
	f.File.Discard()
	return nil
}

// A Prefix is a [Place] in a bucket: the keys that start with its path.
type Prefix struct{ *bucket.Bucket }

// Create implements [Place].
func (p Prefix) Create(ctx context.Context, name, mediaType string) (Pending, error) {
	upload, err := p.Bucket.Create(ctx, p.Path+name, mediaType)
	if err != nil {
		return nil, err
	}
	return upload, nil
}

// Remove implements [Place].
func (p Prefix) Remove(ctx context.Context, name string) error {
	return p.Bucket.Remove(ctx, p.Path+name)
}
