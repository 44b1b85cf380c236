//go:build unix && !linux

package child

import "os/exec"

// startTethered only starts the command: this system cannot tie a process group
// to the life of its parent.
func startTethered(cmd *exec.Cmd) (untether func(), err error) {
	return func() {}, cmd.Start()
}
