package audit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestEachEntryIsALineOfItsOwn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	// As a full disk or a crash may leave it.
	if err := os.WriteFile(path, []byte(`{"time":"20`), 0o600); err != nil {
		t.Fatal(err)
	}
	const user = "ann\n{\"event\":\"forged\"}"
	for range 2 {
		log, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := log.Write(Entry{Event: Preview, User: user}); err != nil {
			t.Fatal(err)
		}
		if log.Close(); log.Write(Entry{}) == nil {
			t.Error("a closed log took an entry")
		}
	}
	text, _ := os.ReadFile(path)
	lines := strings.Split(string(text), "\n")
	if len(lines) != 4 {
		t.Fatalf("the log is:\n%s", text)
	}
	for _, line := range lines[1:3] {
		var entry Entry
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.User != user {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestANewLogIsPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	log, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}
