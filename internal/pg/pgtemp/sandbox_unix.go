//go:build unix

package pgtemp

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

const exeSuffix = ""

// guardScript leads the process group of the sandbox's programs. When its input
// ends it signals the group; SIGQUIT is PostgreSQL's immediate shutdown, which
// unlike SIGKILL frees shared memory. Every program and its children inherit
// the pipe that descriptor 3 reads, so that one ends when the last has exited.
const guardScript = `
trap '' HUP INT QUIT TERM
read -r _
kill -s QUIT 0
kill -s CONT 0
read -r _ <&3
command -p rm -rf -- "$1"
`

type sandboxSys struct {
	user  *syscall.Credential // nil unless this process is root
	alive *os.File            // the pipe that programs hold open while they live
}

func (b *Sandbox) startGuard() error {
	if os.Geteuid() == 0 {
		var err error
		if b.sys.user, err = nobody(); err != nil {
			return err
		}
	}
	watch, alive, err := os.Pipe()
	if err != nil {
		return err
	}
	defer watch.Close()
	b.sys.alive = alive

	b.guard = exec.Command("/bin/sh", "-c", guardScript, "decant-guard", b.dir)
	b.guard.Dir = "/"
	b.guard.ExtraFiles = []*os.File{watch}
	b.guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if b.leash, err = b.guard.StdinPipe(); err == nil {
		err = b.guard.Start()
	}
	if err != nil {
		_ = alive.Close()
	}
	return err
}

func (b *Sandbox) releaseGuard() {
	_ = b.sys.alive.Close()
	_ = b.leash.Close()
}

func (b *Sandbox) confine(cmd *exec.Cmd) {
	cmd.ExtraFiles = []*os.File{b.sys.alive}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: b.guard.Process.Pid, Credential: b.sys.user}
}

// own gives a file to the user that the sandbox's programs run as.
func (b *Sandbox) own(path string) error {
	if b.sys.user == nil {
		return nil
	}
	return os.Lchown(path, int(b.sys.user.Uid), int(b.sys.user.Gid))
}

func nobody() (*syscall.Credential, error) {
	account, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("PostgreSQL refuses to run as root, and there is no other user for it: %w", err)
	}
	// macOS writes these as -2.
	uid, uidErr := strconv.ParseInt(account.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(account.Gid, 10, 64)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// reachable reports whether the user of a sandbox's programs can enter dir.
func reachable(dir string) bool {
	if os.Geteuid() != 0 {
		return true
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
			return false
		}
	}
	return true
}
