package export

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/bench/harness"
	"github.com/decant-db/decant/pgrows"
)

// A delayedWriter holds each write back for a millisecond.
type delayedWriter struct{ io.Writer }

func (w delayedWriter) Write(p []byte) (int, error) {
	time.Sleep(time.Millisecond)
	return w.Writer.Write(p)
}

// An idleTracer does nothing, but makes decant send each statement by itself.
type idleTracer struct{}

func (idleTracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (idleTracer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

// compareOneRow measures an export whose time is all round trips.
func (f *fixture) compareOneRow(b *harness.Bench) error {
	const sql, traced, bare = "SELECT $1::int8 AS id", "decant with a pgx tracer", "pgx, one unprepared query"
	ctx := b.Context()
	url, stop, err := startProxyWith(f.url, func(client io.Writer) io.Writer { return delayedWriter{client} })
	if err != nil {
		return err
	}
	defer stop()
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return err
	}

	side := func(name string, tracer pgx.QueryTracer, export func(*pgx.Conn, io.Writer) error) harness.Side {
		return harness.Side{Name: name, Run: func(t *harness.Trial) error {
			config.Tracer = tracer
			conn, err := pgx.ConnectConfig(ctx, config)
			if err != nil {
				return err
			}
			defer conn.Close(ctx)
			defer t.StopTimer()
			t.ResetTimer()
			var out bytes.Buffer
			for range t.N {
				out.Reset()
				if err := export(conn, &out); err != nil {
					return err
				}
				if out.String() != "id\n7\n" {
					return fmt.Errorf("wrote %q", &out)
				}
			}
			return nil
		}}
	}
	withDecant := func(conn *pgx.Conn, w io.Writer) error {
		_, err := decant.Export(ctx, w, decant.CSV, pgrows.Query(conn, sql, 7), nil)
		return err
	}
	byHand := func(conn *pgx.Conn, w io.Writer) error {
		var id int64
		if err := conn.QueryRow(ctx, sql, pgx.QueryExecModeExec, 7).Scan(&id); err != nil {
			return err
		}
		_, err := fmt.Fprintf(w, "id\n%d\n", id)
		return err
	}
	return b.Compare(harness.Comparison{
		Title: "One row over a network with 1 ms of delay",
		Note: "A proxy on loopback holds each answer back. The bare query takes one round trip, and has no transaction. " +
			"decant takes two, or four if the connection has a tracer, which must see each statement.",
		PerOp:   true,
		Rounds:  closeRounds,
		Sides:   []harness.Side{side(ours, nil, withDecant), side(traced, idleTracer{}, withDecant), side(bare, nil, byHand)},
		Targets: []harness.Target{harness.AtMost(ours, harness.Time, 2.3, bare)},
	})
}
