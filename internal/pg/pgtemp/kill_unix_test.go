//go:build unix

package pgtemp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const parentVariable = "PGTEMP_TEST_PARENT"

func TestMain(m *testing.M) {
	if os.Getenv(parentVariable) == "" {
		m.Run()
	} else if err := beParent(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// beParent starts a server, prints the IDs of its processes, and waits to be killed.
func beParent() error {
	ctx := context.Background()
	server, err := Start(ctx, nil)
	if err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, server.URL())
	if err != nil {
		return err
	}
	var backends string
	if err := conn.QueryRow(ctx, "SELECT string_agg(pid::text, ' ') FROM pg_stat_activity").Scan(&backends); err != nil {
		return err
	}
	fmt.Println(server.box.guard.Process.Pid, server.process.pid, backends)
	_, err = conn.Exec(ctx, "SELECT pg_sleep(600)")
	return err
}

// startParent runs beParent in a process group of its own: as this user, or
// under root as an ordinary one.
func startParent(t *testing.T, ordinary bool) (pid int, output io.Reader) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	self, err := os.Executable()
	check(err)
	cmd := exec.Command(self)
	cmd.Env = append(cmd.Environ(), parentVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Stderr = os.Stderr

	if ordinary && os.Geteuid() == 0 {
		// That user can read neither this program nor root's downloads.
		box, err := newSandboxIn("/tmp")
		check(err)
		t.Cleanup(func() { box.Close() })
		bin, err := findBinaries(t.Context(), box, &Options{})
		check(err)
		cmd.Path, cmd.Dir, cmd.SysProcAttr.Credential = box.Path("parent"), box.dir, box.sys.user
		cmd.Env = append(cmd.Env, "PATH="+bin.dir, "DECANT_PG_DOWNLOAD=0")
		check(copyFile(self, cmd.Path))
		check(os.Chmod(cmd.Path, 0o755))
	}

	output, err = cmd.StdoutPipe()
	check(err)
	check(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd.Process.Pid, output
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(startTimeout); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// gone counts a zombie too, since a container may have nothing that reaps it.
func gone(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Contains(string(stat), ") Z ") || syscall.Kill(pid, 0) != nil
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	for name, ordinary := range map[string]bool{"as this user": false, "as an ordinary user": true} {
		t.Run(name, func(t *testing.T) {
			temp := ownTempDir(t)
			parent, output := startParent(t, ordinary)
			line, err := bufio.NewReader(output).ReadString('\n')
			if err != nil || isEmpty(temp) {
				t.Fatalf("the parent made no server in %s: %v", temp, err)
			}
			if err := syscall.Kill(-parent, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			await(t, "the folder to go", func() bool { return isEmpty(temp) })
			for field := range strings.FieldsSeq(line) {
				pid, err := strconv.Atoi(field)
				if err != nil {
					t.Fatal(err)
				}
				await(t, "process "+field+" to go", func() bool { return gone(pid) })
			}
		})
	}
}

func TestNothingOutlivesAParentKilledDuringInitdb(t *testing.T) {
	temp := ownTempDir(t)
	parent, _ := startParent(t, false)
	await(t, "initdb to begin", func() bool {
		found, _ := filepath.Glob(filepath.Join(temp, "*", dataDir, "global", "pg_control"))
		return len(found) > 0
	})
	if err := syscall.Kill(parent, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	await(t, "the folder to go", func() bool { return isEmpty(temp) })
}
