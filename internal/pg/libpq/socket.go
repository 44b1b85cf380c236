package libpq

import (
	"context"
	"errors"
	"net"
	"time"
)

// setSocket applies the keepalives keywords, tcp_user_timeout and requirepeer.
// A keepalive value that is not given keeps Go's default, which finds a dead
// server in minutes where the system's takes hours.
func (c *Config) setSocket(given settings) error {
	var errs []error
	number := func(keyword string, otherwise int) int {
		n, err := given[keyword].number(otherwise)
		errs = append(errs, err)
		return n
	}
	// The system's default is 0 to libpq and negative to Go, whose own is 0.
	keepalive := func(keyword string) int {
		n := number(keyword, 0)
		if n <= 0 && given[keyword].value != "" {
			return -1
		}
		return n
	}
	dialer := &net.Dialer{
		Timeout:   c.Base.ConnectTimeout,
		KeepAlive: -1, // off, unless KeepAliveConfig enables it
		KeepAliveConfig: net.KeepAliveConfig{
			Enable:   number("keepalives", 1) != 0,
			Idle:     time.Duration(keepalive("keepalives_idle")) * time.Second,
			Interval: time.Duration(keepalive("keepalives_interval")) * time.Second,
			Count:    keepalive("keepalives_count"),
		},
	}
	userTimeout := number("tcp_user_timeout", 0)
	if userTimeout > 0 && !hasUserTimeout {
		c.warn(given["tcp_user_timeout"], "it is supported only on Linux")
	}

	peer := given["requirepeer"]
	c.Base.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		switch conn := conn.(type) {
		case *net.TCPConn:
			if userTimeout > 0 {
				err = setUserTimeout(conn, userTimeout)
			}
		case *net.UnixConn:
			err = checkPeer(conn, peer)
		}
		if err != nil {
			_ = conn.Close()
			return nil, err
		}
		return conn, nil
	}
	return errors.Join(errs...)
}

// checkPeer returns an error if the server does not run as the user that is required.
func checkPeer(conn *net.UnixConn, required setting) error {
	if required.value == "" {
		return nil
	}
	name, err := peerUser(conn)
	if err != nil {
		return required.errorf("%w", err)
	}
	if name != required.value {
		return required.errorf("the server runs as %q, not as %q", name, required.value)
	}
	return nil
}
