package pgtemp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// User is the name of every server's superuser, and of its first database.
const User = "postgres"

const (
	dataDir      = "data"
	logFile      = "server.log"
	startTimeout = 2 * time.Minute
)

type shutdownMode string

const (
	fast      shutdownMode = "fast"
	immediate shutdownMode = "immediate"
)

// Options change a server. The zero value gives a UTF8 server with the C locale
// in the UTC zone, which never waits for the disk.
type Options struct {
	// Version is the major version. Zero leaves it to DECANT_PG_VERSION.
	Version int
	// Download ignores installed binaries.
	Download bool
	// Settings are configuration parameters. They override the defaults.
	Settings map[string]string
	// InitdbArgs follow the default arguments and so override them, as
	// "--encoding=LATIN1" does.
	InitdbArgs []string
	// Files are written into the data folder before the first start: a
	// certificate, say, or another pg_hba.conf.
	Files map[string][]byte
	// Notify, if set, is told of a download before it begins.
	Notify func(message string)
}

var defaultSettings = map[string]string{
	"listen_addresses":        "127.0.0.1",
	"unix_socket_directories": "",
	"max_connections":         "300",
	"fsync":                   "off",
	"full_page_writes":        "off",
	"timezone":                "UTC",
	"log_timezone":            "UTC",
}

// A Server is a throwaway PostgreSQL. Its methods may be called concurrently.
type Server struct {
	box      *Sandbox
	bin      binaries
	port     int
	password string

	mu      sync.Mutex
	process *postmaster // nil while stopped
}

// Start creates a server and returns when it accepts connections. The context
// bounds only the start. The caller must close the server.
func Start(ctx context.Context, opts *Options) (*Server, error) {
	opts = cmp.Or(opts, &Options{})
	return create(ctx, opts.Settings, func(s *Server) (err error) {
		if s.bin, err = findBinaries(ctx, s.box, opts); err != nil {
			return err
		}
		return s.initdb(ctx, opts)
	})
}

// create starts a server in a new sandbox, once fill has given it binaries, a
// password and a data folder.
func create(ctx context.Context, settings map[string]string, fill func(*Server) error) (*Server, error) {
	box, err := NewSandbox()
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	s := &Server{box: box}
	if err = fill(s); err == nil {
		err = s.startOnFreePort(ctx, settings)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start PostgreSQL: %w", err), box.Close())
	}
	return s, nil
}

func (s *Server) initdb(ctx context.Context, opts *Options) error {
	s.password = rand.Text()
	if err := s.box.WriteFile("password", []byte(s.password)); err != nil {
		return err
	}
	args := append([]string{
		"--pgdata", s.box.Path(dataDir), "--username", User, "--pwfile", s.box.Path("password"),
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync",
	}, opts.InitdbArgs...)
	if err := s.run(ctx, "initdb", args...); err != nil {
		return err
	}
	for name, data := range opts.Files {
		if err := s.box.WriteFile(filepath.Join(dataDir, name), data); err != nil {
			return err
		}
	}
	return s.configure(defaultSettings)
}

// run runs one of PostgreSQL's programs to its end.
func (s *Server) run(ctx context.Context, program string, args ...string) error {
	out, err := s.box.Command(ctx, s.bin.program(program), args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", program, cmp.Or(context.Cause(ctx), err), out)
	}
	return nil
}

var settingEscaper = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\n", `\n`)

// configure appends settings to postgresql.conf, where the last mention wins.
func (s *Server) configure(settings map[string]string) error {
	name := filepath.Join(dataDir, "postgresql.conf")
	conf, err := os.ReadFile(s.box.Path(name))
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		conf = fmt.Appendf(conf, "%s = '%s'\n", key, settingEscaper.Replace(settings[key]))
	}
	return s.box.WriteFile(name, conf)
}

func (s *Server) startOnFreePort(ctx context.Context, settings map[string]string) (err error) {
	if err := s.configure(settings); err != nil {
		return err
	}
	// Another process can take the port before the server binds it.
	for range 5 {
		if s.port, err = FreePort(); err != nil {
			return err
		}
		if err := s.configure(map[string]string{"port": strconv.Itoa(s.port)}); err != nil {
			return err
		}
		if err = s.start(ctx); err == nil || !strings.Contains(err.Error(), "could not bind") {
			break
		}
	}
	return err
}

func (s *Server) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	earlier := s.Log()
	log, err := os.OpenFile(s.box.Path(logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	if s.process, err = s.launch(ctx, log); err != nil {
		return fmt.Errorf("%w\n%s", err, strings.TrimPrefix(s.Log(), earlier))
	}
	return nil
}

func (s *Server) stop(mode shutdownMode) error {
	process := s.process
	if process == nil {
		return nil
	}
	s.process = nil
	return process.halt(mode)
}

// URL returns the superuser's connection string for the first database.
func (s *Server) URL() string { return s.DatabaseURL(User) }

// DatabaseURL returns the superuser's connection string for a database.
func (s *Server) DatabaseURL(database string) string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(User, s.password),
		Host:     s.Addr(),
		Path:     "/" + database,
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

// Addr returns the host and port on which the server listens.
func (s *Server) Addr() string { return loopback(s.port) }

// Version returns the server's major version.
func (s *Server) Version() int { return s.bin.version }

// Log returns all that the server has logged.
func (s *Server) Log() string {
	data, _ := os.ReadFile(s.box.Path(logFile)) // absent before the first start
	return string(data)
}

// Stop shuts the server down in fast mode: clients are told, and a checkpoint
// is written. The data stays for [Server.Restart].
func (s *Server) Stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stop(fast)
}

// Crash shuts the server down in immediate mode, so that its next start goes
// through crash recovery.
func (s *Server) Crash() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stop(immediate)
}

// Restart stops the server if it is running, and starts it on the same port.
func (s *Server) Restart(ctx context.Context) error {
	return s.whileStopped(ctx, func() error { return nil })
}

func (s *Server) whileStopped(ctx context.Context, work func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.stop(fast); err != nil {
		return err
	}
	return errors.Join(work(), s.start(ctx))
}

// StartStandby starts a hot standby that streams from s. It restarts s in order
// to copy its files, because downloaded binaries have no pg_basebackup. Close
// the standby before s.
func (s *Server) StartStandby(ctx context.Context) (*Server, error) {
	return create(ctx, map[string]string{"primary_conninfo": s.URL()}, func(standby *Server) error {
		standby.bin, standby.password = s.bin, s.password
		if err := s.whileStopped(ctx, func() error { return standby.box.copyDir(s.box, dataDir) }); err != nil {
			return err
		}
		return standby.box.WriteFile(filepath.Join(dataDir, "standby.signal"), nil)
	})
}

// Close ends the server and removes its files. A second call does nothing.
func (s *Server) Close() error {
	return errors.Join(s.Crash(), s.box.Close())
}
