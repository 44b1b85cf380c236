package upload

import (
	"context"
	"io"
	"time"

	"github.com/decant-db/decant/internal/sys/keep"
)

// A Store keeps idempotency keys and workbooks of bad rows, as records. All the
// replicas of a service need the same one, and it must outlast their restarts.
// Names are made of letters and digits. It must be safe for concurrent use.
type Store interface {
	// Put saves the size bytes of content as a record, in place of any with that
	// name, whole or not at all. Once it has returned nil, Get must find the
	// record from any process, until it expires. After that it may be deleted.
	Put(ctx context.Context, name string, content io.Reader, size int64, expires time.Time) error
	// Get opens a record. If there is none, its error matches [io/fs.ErrNotExist].
	Get(ctx context.Context, name string) (io.ReadCloser, error)
}

const maxDirSize = 4 << 30

// Dir returns a Store in a folder, which is made if need be and which replicas
// may share. Only their owner can read its files. It deletes what has expired,
// and refuses more than 4 GiB.
func Dir(path string) Store { return keep.NewFolder(path, maxDirSize) }
