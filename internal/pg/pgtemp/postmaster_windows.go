package pgtemp

import (
	"context"
	"os"
)

// A postmaster is a running server's main process. On Windows it goes through
// pg_ctl, which drops an administrator's rights and stands in for signals.
type postmaster struct{ server *Server }

// launch starts the server and waits until it accepts connections.
func (s *Server) launch(ctx context.Context, log *os.File) (*postmaster, error) {
	cmd := s.box.Command(ctx, s.bin.program("pg_ctl"), "start", "--wait", "-D", s.box.Path(dataDir))
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return &postmaster{server: s}, nil
}

// halt shuts the server down and waits until it has gone.
func (p *postmaster) halt(mode shutdownMode) error {
	s := p.server
	return s.run(context.Background(), "pg_ctl", "stop", "--wait", "-m", string(mode), "-D", s.box.Path(dataDir))
}
