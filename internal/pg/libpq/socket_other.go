//go:build !linux

package libpq

import (
	"errors"
	"net"
)

const hasUserTimeout = false

func setUserTimeout(*net.TCPConn, int) error { return nil }

func peerUser(*net.UnixConn) (string, error) {
	return "", errors.New("it is supported only on Linux")
}
