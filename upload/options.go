package upload

import (
	"cmp"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"runtime"
	"time"
)

// Options set the limits of a [Manager]. A zero field takes its default.
type Options struct {
	// MaxSize is the most bytes in a file as it is sent; beyond it the answer is
	// 413. The default is 32 MiB.
	MaxSize int64
	// ReceiveTimeout is the longest that a file may take to arrive, and
	// StallTimeout the longest that its sender may be silent; then the answer is
	// 408. The defaults are ten minutes and 30 seconds. They stand in for the
	// http.Server's ReadTimeout and WriteTimeout, and need any wrapper of the
	// ResponseWriter to have an Unwrap method.
	ReceiveTimeout, StallTimeout time.Duration

	// MaxRunning is how many imports run at once. The default is that of a pgx
	// pool's size: the number of CPUs, and at least 4.
	MaxRunning int
	// MaxQueued is how many more files may be arriving or waiting for a turn;
	// beyond it the user with the most gets 503. The default is 200, and a
	// negative value means no queue.
	MaxQueued int
	// QueueTimeout is the longest wait for a turn, after which the answer is
	// 503. The default is a minute.
	QueueTimeout time.Duration
	// ImportTimeout is the longest that an import may run, after which the
	// answer is 504. The default is ten minutes.
	ImportTimeout time.Duration

	// MaxMemory is the bytes of all files that are held in memory. The default is
	// 16 MiB, and a negative value means none.
	MaxMemory int64
	// TempDir is the folder for the rest. The default is [os.TempDir].
	TempDir string
	// Keep is how long an idempotency key counts, and a workbook of bad rows can
	// be fetched. The default is a day.
	Keep time.Duration

	// CrossOrigin decides which other sites' pages may send files. By default
	// none may. Programs other than browsers are not affected.
	CrossOrigin *http.CrossOriginProtection

	// Observe is called once for each request that sends a file, when it has
	// ended, on the request's goroutine. The default logs failures of the
	// server's own making to [slog.Default].
	Observe func(*http.Request, Outcome)
}

func (o *Options) withDefaults() (Options, error) {
	opts := *cmp.Or(o, &Options{})
	if opts.MaxSize < 0 || opts.MaxRunning < 0 || min(opts.ReceiveTimeout, opts.StallTimeout, opts.QueueTimeout, opts.ImportTimeout, opts.Keep) < 0 {
		return opts, errors.New("upload: MaxSize, MaxRunning and the times cannot be negative")
	}
	opts.MaxSize = min(cmp.Or(opts.MaxSize, 32<<20), math.MaxInt64/4)
	opts.ReceiveTimeout = cmp.Or(opts.ReceiveTimeout, 10*time.Minute)
	opts.StallTimeout = cmp.Or(opts.StallTimeout, 30*time.Second)
	opts.MaxRunning = cmp.Or(opts.MaxRunning, max(4, runtime.NumCPU()))
	opts.MaxQueued = max(0, cmp.Or(opts.MaxQueued, 200))
	opts.QueueTimeout = cmp.Or(opts.QueueTimeout, time.Minute)
	opts.ImportTimeout = cmp.Or(opts.ImportTimeout, 10*time.Minute)
	opts.MaxMemory = max(0, cmp.Or(opts.MaxMemory, 16<<20))
	opts.Keep = cmp.Or(opts.Keep, 24*time.Hour)
	opts.CrossOrigin = cmp.Or(opts.CrossOrigin, http.NewCrossOriginProtection())
	if opts.Observe == nil {
		opts.Observe = logFailure
	}
	return opts, nil
}

func logFailure(r *http.Request, o Outcome) {
	if o.Status >= http.StatusInternalServerError {
		slog.ErrorContext(r.Context(), "upload failed", "path", r.URL.Path, "status", o.Status, "error", o.Err)
	}
}
