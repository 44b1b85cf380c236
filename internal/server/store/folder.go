package store

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// A folder keeps each object in a file that only its owner can read.
type folder string

func openFolder(dir string) (folder, error) {
	return folder(dir), os.MkdirAll(dir, 0o700)
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) list(_ context.Context, prefix string) ([]string, error) {
	entries, err := os.ReadDir(string(f))
	var names []string
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), prefix) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (f folder) open(_ context.Context, name string) (io.ReadCloser, int64, error) {
	file, err := os.Open(f.path(name))
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// put does not use atomicfile, because what a killed writer leaves must have a
// name that says when to delete it.
func (f folder) put(_ context.Context, name string, content io.Reader, _ int64) error {
	partial := f.path(name + partialSuffix)
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(partial, f.path(name))
	}
	if err != nil {
		os.Remove(partial)
	}
	return err
}

func (f folder) remove(_ context.Context, name string) error { return os.Remove(f.path(name)) }

func (folder) close() {}
