//go:build unix

package cli_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

const endlessQuery = "SELECT generate_series(1, 1e12::int8)"

// A runningExport is a decant export whose query has reached the server.
type runningExport struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdout io.ReadCloser
	stderr strings.Builder
	conn   *pgx.Conn
	query  string
}

func startExport(t *testing.T, url, query string, args ...string) *runningExport {
	t.Helper()
	e := &runningExport{t: t, conn: pgtest.ConnectTo(t, url), query: query}
	e.cmd = decantIn(t, t.TempDir(), append([]string{"export", "-d", url, "-c", query}, args...)...)
	e.cmd.Stderr = &e.stderr
	var err error
	if e.stdout, err = e.cmd.StdoutPipe(); err != nil {
		t.Fatal(err)
	}
	if err := e.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); !e.queryIsRunning(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the query did not start")
		}
	}
	return e
}

func (e *runningExport) queryIsRunning() (running bool) {
	const sql = "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND query = $1 AND state = 'active')"
	if err := e.conn.QueryRow(e.t.Context(), sql, e.query).Scan(&running); err != nil {
		e.t.Fatal(err)
	}
	return running
}

func (e *runningExport) wantExit(status int, message string) {
	e.t.Helper()
	_ = e.cmd.Wait()
	left, _ := os.ReadDir(e.cmd.Dir)
	if got := e.cmd.ProcessState.ExitCode(); got != status || !strings.Contains(e.stderr.String(), message) || len(left) > 0 {
		e.t.Errorf("exit status %d, with %q, leaving %v; want %d and %q", got, &e.stderr, left, status, message)
	}
}

func TestASignalCancelsTheQueryBeforeTheProcessExits(t *testing.T) {
	for query, args := range map[string][]string{
		"SELECT pg_sleep(120)": {"-o", "out.xlsx"},
		endlessQuery:           nil, // to a pipe that nobody reads
	} {
		for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
			e := startExport(t, pgtest.URL(t), query, args...)
			if err := e.cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if e.wantExit(130, "decant: interrupted"); e.queryIsRunning() {
				t.Errorf("%s is still running", query)
			}
		}
	}
}

func TestAClosedPipeCancelsTheQuery(t *testing.T) {
	e := startExport(t, pgtest.URL(t), endlessQuery)
	e.stdout.Close()
	if e.wantExit(1, "stopped before its end"); e.queryIsRunning() {
		t.Error("the query is still running")
	}
}

func TestANamedPipeGetsTheRowsAndCannotOutlastTheTimeout(t *testing.T) {
	url, pipe := pgtest.URL(t), filepath.Join(t.TempDir(), "pipe.csv")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	export := func(args ...string) string {
		out, _ := decantIn(t, "", append([]string{"export", "-d", url, "-o", pipe}, args...)...).CombinedOutput()
		return string(out)
	}
	wantTimeout := func(when string) {
		if out := export("-c", endlessQuery, "--timeout", "1s"); !strings.Contains(out, "stopped after 1s") {
			t.Errorf("%s: got %q", when, out)
		}
	}
	wantTimeout("with no reader")

	reader, err := os.OpenFile(pipe, os.O_RDWR, 0) // which does not wait for a writer
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if out := export("-c", "SELECT 7 AS n", "-q"); out != "" {
		t.Fatal(out)
	}
	got := make([]byte, 100)
	if n, err := reader.Read(got); string(got[:n]) != "n\n7\n" {
		t.Errorf("got %q, %v", got[:n], err)
	}
	wantTimeout("with a reader that has stalled")
}

func TestAKilledServerIsAConnectionError(t *testing.T) {
	server := pgtest.NewServer(t, nil)
	e := startExport(t, server.URL(), endlessQuery, "-o", "out.csv.gz")
	server.Crash()
	e.wantExit(2, "the connection to the server was lost")
}

// onTerminal runs decant on a terminal, types answer after the prompt if there
// is one, and returns all that was shown.
func onTerminal(t *testing.T, prompt, answer string, args ...string) string {
	t.Helper()
	cmd := decantIn(t, t.TempDir(), args...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 100})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var shown strings.Builder
	for screen := bufio.NewReader(terminal); ; {
		c, err := screen.ReadByte()
		if err != nil {
			_ = cmd.Wait()
			return shown.String()
		}
		if shown.WriteByte(c); prompt != "" && strings.HasSuffix(shown.String(), prompt) {
			_, _ = terminal.WriteString(answer + "\n")
		}
	}
}

func TestATerminalGetsProgressAndPromptsButNoBinary(t *testing.T) {
	url := pgtest.URL(t)
	for output, format := range map[string]string{"": "xlsx", "-": "csv.gz", "/dev/tty": "xlsx", "/dev/stderr": "xlsx"} {
		shown := onTerminal(t, "", "", "export", "-d", url, "-c", "SELECT 1", "--format", format, "-o", output)
		if !strings.HasPrefix(shown, "decant: the output is binary") {
			t.Errorf("%s to %q: got %q", format, output, shown)
		}
	}

	config, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	shown := onTerminal(t, "Password for user "+config.User+": ", config.Password,
		"export", "-d", strings.Replace(url, ":"+config.Password, "", 1), "-c", "SELECT generate_series(1, 100000)", "-o", "out.csv")
	if !strings.Contains(shown, "Exporting 1") || !strings.Contains(shown, "\rWrote 100,000 rows") {
		t.Errorf("got %q", shown)
	}
}

func TestAPasswordIsAskedForThroughPgBouncer(t *testing.T) {
	for _, auth := range []string{"scram-sha-256", "md5", "plain"} {
		url := pgtest.PgBouncer(t, pgtest.URL(t), pgtest.TransactionMode, "auth_type = "+auth)
		config, err := pgx.ParseConfig(url)
		if err != nil {
			t.Fatal(err)
		}
		shown := onTerminal(t, "Password for user "+config.User+": ", config.Password,
			"export", "-d", strings.Replace(url, ":"+config.Password, "", 1), "-c", "SELECT 6 * 7")
		if !strings.Contains(shown, "\n42") {
			t.Errorf("%s: got %q", auth, shown)
		}
	}
}
