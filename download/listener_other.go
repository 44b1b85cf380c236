//go:build !linux && !darwin

package download

import "net"

func limitUnsent(*net.TCPConn) {}
