// Package keep holds records for a time, such as an upload that waits to be
// applied, or the answer that a repeated request is to get.
package keep

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// ErrFull reports that a Store has no room for a record.
var ErrFull = errors.New("the store is full")

// A Store is upload.Store, which has the contract.
type Store interface {
	Put(ctx context.Context, name string, content io.Reader, size int64, expires time.Time) error
	Get(ctx context.Context, name string) (io.ReadCloser, error)
}

// Name returns a record's name, which differs if any of the parts does. A record
// whose parts include its owner cannot be reached by anyone else.
func Name(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:])
}

// PutJSON keeps a value as a record.
func PutJSON(ctx context.Context, store Store, name string, value any, expires time.Time) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return store.Put(ctx, name, bytes.NewReader(content), int64(len(content)), expires)
}

// GetJSON reads what [PutJSON] kept.
func GetJSON(ctx context.Context, store Store, name string, value any) error {
	record, err := store.Get(ctx, name)
	if err != nil {
		return err
	}
	defer record.Close()
	content, err := io.ReadAll(record) // to its end, where a Store may check it
	if err != nil {
		return err
	}
	return json.Unmarshal(content, value)
}
