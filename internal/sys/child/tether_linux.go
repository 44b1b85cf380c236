package child

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// startTethered starts a command whose process group the kernel kills if this
// process dies before the same goroutine has called untether.
//
// The parent-death signal reaches the command alone, not what a script is running.
// For those there is a pipe that only this process holds: each end is set to send
// SIGKILL to the group when the other is closed.
func startTethered(cmd *exec.Cmd) (untether func(), err error) {
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return nil, fmt.Errorf("tying the command to this process: %w", err)
	}
	setBoth := func(command, value int) error {
		_, err0 := unix.FcntlInt(uintptr(pipe[0]), command, value)
		_, err1 := unix.FcntlInt(uintptr(pipe[1]), command, value)
		return errors.Join(err0, err1)
	}
	runtime.LockOSThread() // the signal is sent when the parent thread ends
	untether = func() {
		_ = setBoth(unix.F_SETFL, 0)
		_ = unix.Close(pipe[0])
		_ = unix.Close(pipe[1])
		runtime.UnlockOSThread()
	}

	cmd.SysProcAttr.Pdeathsig = unix.SIGKILL
	if err := cmd.Start(); err != nil {
		untether()
		return nil, err
	}
	// Where an emulated kernel refuses these, the parent-death signal remains.
	if setBoth(unix.F_SETOWN, -cmd.Process.Pid) == nil && setBoth(unix.F_SETSIG, int(unix.SIGKILL)) == nil {
		_ = setBoth(unix.F_SETFL, unix.O_ASYNC)
	}
	return untether, nil
}
