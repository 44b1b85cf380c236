//go:build unix

package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// pollInterval spaces the looks at what sends no notice of a change.
const pollInterval = 20 * time.Millisecond

var (
	forwarded = []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2}
	// The terminal's signals to suspend are caught and dropped, since a suspended
	// parent could not stop the command on time.
	caught = append([]os.Signal{unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU}, forwarded...)
)

// A group is a running command and its process group.
type group struct {
	leader   *os.Process
	id       int
	untether func()
	terminal *os.File // nil if this process has none
}

func start(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	untether, err := startTethered(cmd)
	if err != nil {
		return nil, err
	}
	g := &group{leader: cmd.Process, id: cmd.Process.Pid, untether: untether}
	g.terminal, _ = os.Open("/dev/tty") // a cron job has none
	return g, nil
}

// wait returns the leader's exit status. Unlike exec's, it sees stops too.
func (g *group) wait() (int, error) {
	for {
		var status unix.WaitStatus
		_, err := unix.Wait4(g.id, &status, unix.WUNTRACED, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, fmt.Errorf("waiting for the command: %w", err)
		case status.Exited():
			return status.ExitStatus(), nil
		case status.Signaled():
			return 128 + int(status.Signal()), nil
		case status.StopSignal() == unix.SIGTTIN, status.StopSignal() == unix.SIGTTOU:
			// If this process is in the background itself, the command will ask again.
			if !g.moveTerminal(unix.Getpgrp(), g.id) {
				time.Sleep(10 * pollInterval)
			}
			g.signal(unix.SIGCONT)
		case status.StopSignal() == unix.SIGTSTP:
			g.signal(unix.SIGCONT) // no shell knows this group, so none would resume it
		}
	}
}

// moveTerminal gives the terminal to one process group if another has it.
func (g *group) moveTerminal(from, to int) bool {
	if g.terminal == nil {
		return false
	}
	fd := int(g.terminal.Fd())
	if foreground, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err != nil || foreground != from {
		return false
	}
	signal.Ignore(unix.SIGTTOU) // which would stop this process when it takes the terminal back
	return unix.IoctlSetPointerInt(fd, unix.TIOCSPGRP, to) == nil
}

// forward passes a caught signal on, or drops it.
func (g *group) forward(sig os.Signal) {
	if slices.Contains(forwarded, sig) {
		g.signal(sig.(syscall.Signal))
	}
}

// signal reports whether the group still has a member.
func (g *group) signal(sig syscall.Signal) bool {
	return !errors.Is(unix.Kill(-g.id, sig), unix.ESRCH)
}

func (g *group) stop(grace time.Duration) {
	deadline := time.Now().Add(grace)
	g.signal(unix.SIGTERM)
	g.signal(unix.SIGCONT)
	for g.signal(0) {
		left := time.Until(deadline)
		if left <= 0 {
			g.signal(unix.SIGKILL)
			return
		}
		time.Sleep(min(left, pollInterval))
	}
}

func (g *group) release() {
	g.untether()
	if g.terminal != nil {
		g.moveTerminal(g.id, unix.Getpgrp())
		_ = g.terminal.Close()
	}
	_ = g.leader.Release()
}
