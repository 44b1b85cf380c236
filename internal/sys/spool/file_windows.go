package spool

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createNameless returns a private file that lasts as long as it is open.
// Windows keeps its name until then, but refuses an ordinary open of it.
func createNameless(dir string) (file, error) {
	const flags = os.O_RDWR | os.O_CREATE | os.O_EXCL | windows.O_FILE_FLAG_DELETE_ON_CLOSE
	f, err := os.OpenFile(filepath.Join(dir, "decant-spool-"+rand.Text()), flags, 0o600)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func isDiskFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}
