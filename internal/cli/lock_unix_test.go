//go:build unix

package cli_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pglock"
)

const lockPatience = 30 * time.Second

// A lockedScript is a shell script that runs under 'decant lock job'.
type lockedScript struct {
	t      *testing.T
	cmd    *exec.Cmd
	pipe   *os.File
	output *bufio.Reader
}

func startLocked(t *testing.T, url, script string, flags ...string) *lockedScript {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	t.Cleanup(func() { _ = r.Close() })
	args := append(append([]string{"lock", "-d", url}, flags...), "job", "--", "sh", "-c", script)
	cmd := exec.CommandContext(t.Context(), "decant", args...)
	cmd.Stdout, cmd.Stderr = w, w
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // as a shell's job, which can be suspended
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return &lockedScript{t, cmd, r, bufio.NewReader(r)}
}

func (s *lockedScript) expect(want string) {
	s.t.Helper()
	_ = s.pipe.SetReadDeadline(time.Now().Add(lockPatience))
	if line, err := s.output.ReadString('\n'); line != want+"\n" {
		s.t.Fatalf("read %q, %v; want %q", line, err, want)
	}
}

func (s *lockedScript) signal(sig os.Signal) {
	s.t.Helper()
	if err := s.cmd.Process.Signal(sig); err != nil {
		s.t.Fatal(err)
	}
}

// finish waits until every process that has the output open is gone, and returns
// the rest of that output.
func (s *lockedScript) finish(status int) string {
	s.t.Helper()
	_ = s.pipe.SetReadDeadline(time.Now().Add(lockPatience))
	rest, err := io.ReadAll(s.output)
	if err != nil {
		s.t.Fatalf("a process is still running: %v\n%s", err, rest)
	}
	_ = s.cmd.Wait()
	if got := s.cmd.ProcessState.ExitCode(); got != status {
		s.t.Fatalf("exit status %d, want %d\n%s", got, status, rest)
	}
	return string(rest)
}

func openLocks(t *testing.T, url string) *pglock.Manager {
	t.Helper()
	locks, err := pglock.Open(t.Context(), url, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(locks.Close)
	return locks
}

func awaitListed(t *testing.T, url, pattern string) {
	t.Helper()
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(20 * time.Millisecond) {
		out, err := exec.Command("decant", "lock", "--list", "-d", url).CombinedOutput()
		if regexp.MustCompile(pattern).Match(out) {
			return
		}
		if err != nil || time.Now().After(deadline) {
			t.Fatalf("the list does not match %s: %v\n%s", pattern, err, out)
		}
	}
}

func TestEachWaiterNeedsOneConnectionAndWaitsForThatToo(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)
	admin := pgtest.ConnectTo(t, database)
	run := func(sql string, args ...any) {
		if _, err := admin.Exec(t.Context(), sql, args...); err != nil {
			t.Fatal(err)
		}
	}
	config := admin.Config()
	role := config.Database + "_cron"
	run("CREATE ROLE " + role + " LOGIN PASSWORD 'secret' CONNECTION LIMIT 3")
	run("SELECT pg_advisory_lock($1::int8), pg_advisory_lock_shared(-1, 2)", pglock.Key("job"))
	limited := strings.Replace(database, config.User+":"+config.Password, role+":secret", 1)

	var waiters []*lockedScript
	for range 3 {
		waiters = append(waiters, startLocked(t, limited, "echo ran", "-q"))
	}
	awaitListed(t, database, `(job .* waiting +exclusive .* \d\d:\d\d:\d\d .*\n){3}- +-1,2 +held +shared `)
	late := startLocked(t, limited, "echo ran")
	late.expect("Warning: the server has no connection to spare; waiting for one")

	if out := startLocked(t, limited, "echo ran", "--no-wait").finish(2); !strings.Contains(out, "too many connections") {
		t.Errorf("with --no-wait: %s", out)
	}
	if out := startLocked(t, limited, "echo ran", "--timeout", "2s").finish(75); !strings.Contains(out, "still full after 2s") {
		t.Errorf("with --timeout: %s", out)
	}
	run("SELECT pg_advisory_unlock_all()")
	for _, waiter := range append(waiters, late) {
		waiter.expect("ran")
		waiter.finish(0)
	}
}

func TestLockPassesSignalsOnAndHoldsUntilTheCommandEnds(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s := startLocked(t, url, `exec 2>&-; for s in INT TERM HUP USR1; do trap "echo $s" $s; done; trap 'exit 7' USR2
		echo ready; while :; do sleep 0.05; done`)
	s.expect("ready")
	for name, sig := range map[string]os.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "USR1": syscall.SIGUSR1} {
		if signal.Ignored(sig) {
			continue // as under nohup, and then the command ignores it too
		}
		s.signal(sig)
		s.expect(name)
	}
	awaitListed(t, url, `job .* held`)
	s.signal(syscall.SIGUSR2)
	s.finish(7)
}

// A terminal sends these to every process of a job, such as a pipeline that ends in
// a pager. The command would go on, with nobody to renew its lease or to stop it.
func TestLockIsNotSuspendedByTheTerminal(t *testing.T) {
	t.Parallel()
	s := startLocked(t, pgtest.URL(t), `exec 2>&-; trap 'echo passed' USR1; trap 'exit 7' USR2
		echo ready; while :; do sleep 0.05; done`)
	s.expect("ready")
	for _, sig := range []os.Signal{syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU} {
		s.signal(sig)
		s.signal(syscall.SIGUSR1)
		s.expect("passed")
	}
	s.signal(syscall.SIGUSR2)
	s.finish(7)
}

func TestLockWaitsItsTurnAndCanBeInterrupted(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	lock, err := openLocks(t, url).Lock(t.Context(), "job")
	if err != nil {
		t.Fatal(err)
	}
	patient, impatient := startLocked(t, url, "echo ran"), startLocked(t, url, "echo ran")
	awaitListed(t, url, `job .* held .* pglock\n(job .* waiting .* 00:00:\d\d +decant lock job\n){2}`)
	impatient.signal(os.Interrupt)
	if out := impatient.finish(130); strings.Contains(out, "ran") {
		t.Errorf("the command ran: %s", out)
	}
	if err := lock.Unlock(); err != nil {
		t.Fatal(err)
	}
	patient.expect("ran")
	patient.finish(0)
}

func TestLockKillsAStubbornGroupBeforeTheLeaseEnds(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	proxy := pgtest.NewProxy(t, url)
	// The script obeys SIGTERM. What it has started does not, and has a FIFO open.
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	s := startLocked(t, proxy.URL(), `trap 'echo stopping; exit' TERM
		(trap '' TERM; exec 3<>'`+fifo+`'; echo ready; exec sleep 60) & wait`, "--lease", "8s")
	stubbornLives := func() bool {
		f, err := os.OpenFile(fifo, os.O_WRONLY|syscall.O_NONBLOCK, 0) // fails with no reader
		return err == nil && f.Close() == nil
	}
	s.expect("ready")
	if !stubbornLives() {
		t.Fatal("the script has not opened the FIFO")
	}
	proxy.Silence(pgtest.Both)

	ctx, cancel := context.WithTimeout(t.Context(), lockPatience)
	defer cancel()
	if _, err := openLocks(t, url).Lock(ctx, "job"); err != nil {
		t.Fatal(err)
	}
	if stubbornLives() {
		t.Error("the group was still running when the lock passed on")
	}
	s.expect("stopping")
	if out := s.finish(75); !strings.Contains(out, "the lock was lost") {
		t.Errorf("output: %s", out)
	}
}

func TestLockStopsTheCommandWhenItsBackendIsTerminated(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s := startLocked(t, url, `echo ready; exec sleep 60`)
	s.expect("ready")
	const terminate = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name = 'decant lock job' AND datname = current_database()`
	if _, err := pgtest.ConnectTo(t, url).Exec(t.Context(), terminate); err != nil {
		t.Fatal(err)
	}
	if out := s.finish(75); !strings.Contains(out, "administrator command") || !strings.Contains(out, "status 143") {
		t.Errorf("output: %s", out)
	}
}

func TestNothingOutlivesAKilledLock(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can tie a process group to its parent")
	}
	t.Parallel()
	s := startLocked(t, pgtest.URL(t), `trap 'echo tied' USR1; (trap '' USR1; echo ready; exec sleep 60) & wait; wait`)
	s.expect("ready")
	s.signal(syscall.SIGUSR1)
	s.expect("tied")
	s.signal(os.Kill)
	s.finish(-1)
}

func TestLockLeavesAloneWhatAFinishedCommandStarted(t *testing.T) {
	t.Parallel()
	s := startLocked(t, pgtest.URL(t), `(sleep 1; echo alive) &`)
	s.expect("alive")
	s.finish(0)
}

func TestLockLendsTheTerminalToACommandThatReadsIt(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "sh", "-c",
		`decant lock -d "$0" job -- sh -c 'read a; echo "inner $a"'; read b; echo "outer $b"`, pgtest.URL(t))
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	defer time.AfterFunc(lockPatience, func() { _ = cmd.Process.Kill() }).Stop()
	if _, err := terminal.WriteString("one\ntwo\n"); err != nil {
		t.Fatal(err)
	}
	out, _ := io.ReadAll(terminal) // a terminal ends with an error
	if err := cmd.Wait(); err != nil || !strings.Contains(string(out), "inner one\r\nouter two") {
		t.Errorf("%v: %q", err, out)
	}
}

func TestLockRefusesAPoolerUnlessItIsDeclared(t *testing.T) {
	t.Parallel()
	url := pgtest.PgBouncer(t, pgtest.URL(t), pgtest.SessionMode)
	if out := startLocked(t, url, "true").finish(2); !strings.Contains(out, "add --session-pooler") {
		t.Errorf("output: %s", out)
	}
	startLocked(t, url, "true", "--session-pooler").finish(0)
}
