package pgtemp

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/testing/testenv"
)

func start(t *testing.T, opts *Options) *Server {
	t.Helper()
	server, err := Start(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return server
}

func expectSettings(t *testing.T, server *Server, settings map[string]string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), server.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	for name, want := range settings {
		var got string
		if err := conn.QueryRow(t.Context(), "SELECT current_setting($1)", name).Scan(&got); err != nil || got != want {
			t.Errorf("%s = %q with error %v, want %q", name, got, err, want)
		}
	}
}

// ownTempDir gives the test an empty TMPDIR that any user can write in.
func ownTempDir(t *testing.T) string {
	t.Helper()
	box, err := NewSandbox()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { box.Close() })
	if err := os.Chmod(box.dir, 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", box.dir)
	return box.dir
}

func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}

func TestAServerIsPrivateAndLeavesNothingWhenClosed(t *testing.T) {
	temp := ownTempDir(t)
	t.Setenv("PGDATA", "/no/such/folder")
	server := start(t, nil)
	expectSettings(t, server, map[string]string{
		"listen_addresses": "127.0.0.1", "unix_socket_directories": "",
		"server_encoding": "UTF8", "fsync": "off", "TimeZone": "UTC",
	})

	guess, _ := url.Parse(server.URL())
	guess.User = url.UserPassword(User, "postgres")
	if _, err := pgx.Connect(t.Context(), guess.String()); err == nil || !strings.Contains(err.Error(), "28P01") {
		t.Errorf("a wrong password gave error %v", err)
	}

	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	if conn, err := net.Dial("tcp", server.Addr()); err == nil {
		conn.Close()
		t.Error("the port is still open")
	}
	if !isEmpty(temp) {
		t.Error("files are left")
	}
}

func TestOptionsOverrideTheDefaults(t *testing.T) {
	const awkward = `it's a \ # name`
	server := start(t, &Options{
		InitdbArgs: []string{"--encoding=LATIN1"},
		Settings:   map[string]string{"timezone": "Asia/Tokyo", "cluster_name": awkward},
	})
	expectSettings(t, server, map[string]string{"server_encoding": "LATIN1", "TimeZone": "Asia/Tokyo", "cluster_name": awkward})
}

func TestAFailedStartSaysWhyAndLeavesNothing(t *testing.T) {
	for _, c := range []struct {
		opts            Options
		variable, value string
		want            string
	}{
		{opts: Options{Settings: map[string]string{"no_such_setting": "1"}}, want: `parameter "no_such_setting"`},
		{opts: Options{InitdbArgs: []string{"--encoding=none"}}, want: "not a valid server encoding"},
		{opts: Options{Version: 99}, want: "PostgreSQL 99 is not installed"},
		{variable: "DECANT_PG_VERSION", value: "99", want: "PostgreSQL 99 is not installed"},
		{variable: "DECANT_PG_VERSION", value: "15.2", want: "set it to a major version"},
		{variable: "DECANT_PG_DOWNLOAD", value: "please", want: "set it to 1 or 0"},
	} {
		t.Run(c.want, func(t *testing.T) {
			temp := ownTempDir(t)
			if c.variable != "" {
				t.Setenv(c.variable, c.value)
			}
			if _, err := Start(t.Context(), &c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("error = %v", err)
			}
			if !isEmpty(temp) {
				t.Error("files are left")
			}
		})
	}
}

func TestACancelledStartLeavesNothing(t *testing.T) {
	temp := ownTempDir(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(ctx, nil); !errors.Is(err, context.Canceled) || !isEmpty(temp) {
		t.Errorf("error = %v, and the folder is empty: %v", err, isEmpty(temp))
	}
}

func TestTheOldestAndNewestDownloadsStart(t *testing.T) {
	for _, version := range []int{oldestVersion, newestRelease} {
		t.Run(strconv.Itoa(version), func(t *testing.T) {
			if _, err := download(t.Context(), version, nil); err != nil {
				testenv.Missing(t, "%v", err)
			}
			t.Setenv("DECANT_PG_VERSION", strconv.Itoa(version))
			t.Setenv("DECANT_PG_DOWNLOAD", "1")
			server := start(t, &Options{Notify: func(message string) { t.Errorf("the cache was not used: %s", message) }})
			expectSettings(t, server, map[string]string{"server_version": strings.TrimSuffix(string(releases[version]), ".0")})
		})
	}
}
