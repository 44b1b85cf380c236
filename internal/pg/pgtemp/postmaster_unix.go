//go:build unix

package pgtemp

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A postmaster is a running server's main process. It is reaped by polling, so
// that a server costs no goroutine for a leak check to find.
type postmaster struct{ pid int }

// launch starts the server and waits until it accepts connections.
func (s *Server) launch(ctx context.Context, log *os.File) (*postmaster, error) {
	cmd := s.box.Command(context.WithoutCancel(ctx), s.bin.program("postgres"), "-D", s.box.Path(dataDir))
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &postmaster{pid: cmd.Process.Pid}
	_ = cmd.Process.Release()

	for !p.ready(s.box.Path(dataDir, "postmaster.pid")) {
		if p.reap(syscall.WNOHANG) {
			return nil, errors.New("the server exited")
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			return nil, errors.Join(context.Cause(ctx), p.halt(immediate))
		}
	}
	return p, nil
}

// ready reads the server's state where pg_ctl does: on the eighth line of its
// process ID file.
func (p *postmaster) ready(pidFile string) bool {
	data, _ := os.ReadFile(pidFile)
	lines := strings.Split(string(data), "\n")
	return len(lines) >= 8 && lines[0] == strconv.Itoa(p.pid) && strings.TrimSpace(lines[7]) == "ready"
}

// halt shuts the server down and waits until it has gone.
func (p *postmaster) halt(mode shutdownMode) error {
	signal := syscall.SIGINT
	if mode == immediate {
		signal = syscall.SIGQUIT
	}
	err := syscall.Kill(p.pid, signal)
	p.reap(0)
	return err
}

// reap reports whether the process has exited.
func (p *postmaster) reap(options int) bool {
	for {
		pid, err := syscall.Wait4(p.pid, nil, options, nil)
		if !errors.Is(err, syscall.EINTR) {
			return pid != 0
		}
	}
}
