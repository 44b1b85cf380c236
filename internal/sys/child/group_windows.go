package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var caught = []os.Signal{os.Interrupt}

// A group is a running command and its job.
type group struct {
	cmd *exec.Cmd
	job windows.Handle
}

func start(cmd *exec.Cmd) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("making a job for the command: %w", err)
	}
	g := &group{cmd: cmd, job: job}
	if err := cmd.Start(); err != nil {
		g.release()
		return nil, err
	}
	var assignErr error
	err = cmd.Process.WithHandle(func(process uintptr) {
		assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	// This fails for a command that has exited already. Any other is still killed by stop.
	if err == nil && assignErr == nil {
		g.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	}
	return g, nil
}

func (g *group) limit(flags uint32) {
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = flags
	// The call takes its structure as an address and a size.
	_, _ = windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
}

func (g *group) wait() (int, error) {
	err := g.cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}

// forward does nothing: the console sends Ctrl-C to the command too.
func (*group) forward(os.Signal) {}

// stop kills at once, because Windows has no way to ask.
func (g *group) stop(time.Duration) {
	_ = windows.TerminateJobObject(g.job, 1)
	_ = g.cmd.Process.Kill()
}

func (g *group) release() {
	g.limit(0)
	_ = windows.CloseHandle(g.job)
}
