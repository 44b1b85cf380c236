//go:build !windows

package spool

import (
	"errors"
	"os"
	"syscall"
)

// createNameless returns a private file that lasts as long as it is open.
func createNameless(dir string) (file, error) {
	f, err := os.CreateTemp(dir, "decant-spool-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
