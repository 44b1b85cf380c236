package store

import (
	"context"
	"fmt"
	"io"
	"strings"
)

// A backend is a flat set of named objects.
type backend interface {
	// list returns the objects of a key, or all if it is empty, in any order.
	list(ctx context.Context, key string) ([]entry, error)
	// open fails with fs.ErrNotExist if there is no such object.
	open(ctx context.Context, name string) (content io.ReadCloser, size int64, err error)
	// put makes the object appear whole or not at all.
	put(ctx context.Context, name string, content io.Reader, size int64) error
	remove(ctx context.Context, name string) error
	close()
}

// An entry is what a listing says of an object.
type entry struct {
	name string
	size int64
}

// keyOf returns the key in an object's name.
func keyOf(name string) string {
	key, _, _ := strings.Cut(name, "-")
	return key
}

func openBackend(c *Config) (d *detached, err error) {
	d = new(detached)
	switch scheme, _, isURL := strings.Cut(c.Location, "://"); {
	case !isURL:
		d.backend, err = openFolder(c.Location)
	case scheme == "s3":
		d.backend, err = openBucket(c.Location, c.InstanceCredentials)
	default:
		err = fmt.Errorf("a store is a folder or s3://bucket/prefix, not a %s:// URL; give an S3 server's address in AWS_ENDPOINT_URL", scheme)
	}
	return d, err
}
