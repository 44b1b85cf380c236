package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/decant-db/decant/internal/sys/atomicfile"
)

// An output is where a command's data goes. Its errors are local ones.
type output struct {
	w       io.Writer
	commit  func() error // makes what was written final
	discard func()       // does nothing after commit
}

func isStandardOutput(name string) bool { return name == "" || name == "-" || name == "/dev/stdout" }

// goesToTerminal reports whether output of that name would be shown on one.
func goesToTerminal(name string, stdout io.Writer) bool {
	if isStandardOutput(name) {
		return isTerminal(stdout)
	}
	if info, err := os.Stat(name); err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return false
	}
	device, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return false
	}
	defer func() { _ = device.Close() }()
	return isTerminal(device)
}

// openOutput opens the named file, which appears on commit, or else stdout.
func openOutput(ctx context.Context, name string, stdout io.Writer) (*output, error) {
	if isStandardOutput(name) {
		return streamOutput(ctx, func(data io.Reader) error { return copyStream(stdout, data) }), nil
	}
	if atomicfile.IsStream(name) {
		return streamOutput(ctx, func(data io.Reader) error { return copyToNamedStream(name, data) }), nil
	}
	file, err := atomicfile.Create(name)
	if err != nil {
		return nil, err
	}
	return &output{w: file, commit: file.Commit, discard: file.Discard}, nil
}

func copyStream(w io.Writer, data io.Reader) error {
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, data, make([]byte, 128<<10))
	return err
}

func copyToNamedStream(name string, data io.Reader) error {
	stream, err := atomicfile.Create(name)
	if err != nil {
		return err
	}
	defer stream.Discard()
	if err := copyStream(stream, data); err != nil {
		return err
	}
	return stream.Commit()
}

// streamOutput hands the data to deliver, on another goroutine. Opening or
// writing a pipe that nobody reads cannot be interrupted, and must not keep the
// command from stopping when ctx ends.
func streamOutput(ctx context.Context, deliver func(data io.Reader) error) *output {
	reader, writer := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		err := deliver(reader)
		reader.CloseWithError(err)
		copied <- err
	}()
	stop := context.AfterFunc(ctx, func() { reader.CloseWithError(context.Cause(ctx)) })
	return &output{
		w: writer,
		commit: func() error {
			_ = writer.Close()
			select {
			case err := <-copied:
				return err
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		},
		discard: func() {
			stop()
			_ = writer.Close()
		},
	}
}

func (o *output) Write(p []byte) (int, error) {
	n, err := o.w.Write(p)
	return n, explainOutputError(err)
}

func (o *output) close() error { return explainOutputError(o.commit()) }

func explainOutputError(err error) error {
	switch {
	case err == nil, errors.Is(err, errTimeout):
		return err
	case errors.Is(err, syscall.EPIPE):
		err = fmt.Errorf("the program that reads the output stopped before its end: %w", err)
	case errors.Is(err, syscall.ENOSPC):
		err = withHint(err, "Free some space, or write to another disk.")
	}
	return withStatus(exitLocal, err)
}
