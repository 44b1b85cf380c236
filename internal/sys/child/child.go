// Package child runs a command that must be stopped on time, together with all
// that it has started.
//
// On Unix the command leads a process group. Signals sent to this process are
// passed on to the group, and the group gets the terminal if it asks for it. On
// Linux the group is killed if this process dies. On Windows the command and its
// descendants form a job, which ends if this process dies.
package child

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"time"
)

// Run starts cmd and returns its exit status, which as in a shell is 128 plus the
// number of a signal that ended it. The command's standard streams must be files
// or nil.
//
// If ctx ends first, the command's group is asked to stop, and whatever is left
// of it after grace is killed. Otherwise, processes that the command leaves
// behind are left alone.
//
// Run takes over the signals of this process, so only one may run at a time.
func Run(ctx context.Context, cmd *exec.Cmd, grace time.Duration) (status int, err error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	signals := make(chan os.Signal, 16)
	defer signal.Stop(signals)
	for _, sig := range caught {
		if !signal.Ignored(sig) { // as under nohup, which the command should inherit
			signal.Notify(signals, sig)
		}
	}

	g, err := start(cmd)
	if err != nil {
		return 0, err
	}
	defer g.release()
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		status, err = g.wait()
	}()

	for {
		select {
		case sig := <-signals:
			g.forward(sig)
		case <-ctx.Done():
			g.stop(grace)
			<-exited
			return status, err
		case <-exited:
			if ctx.Err() != nil {
				g.stop(grace)
			}
			return status, err
		}
	}
}
