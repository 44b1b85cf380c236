//go:build unix

package cli_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

func TestRejectsToANamedPipeCannotOutlastTheTimeout(t *testing.T) {
	url, pipe := pgtest.URL(t), filepath.Join(t.TempDir(), "pipe.csv")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := decantIn(t, "", "import", "-", "-d", url, "--table", "t", "--create", "--type", "n=int", "--rejects", pipe, "--timeout", "1s")
	cmd.Stdin = strings.NewReader("n\n1\nx\n")
	if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), "stopped after 1s") {
		t.Errorf("got %q", out)
	}
}
