package load

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/decant-db/decant/internal/pg/pgencode"
)

// A copySink sends a part's rows to a table by COPY. pgconn wants to pull the
// data, so it runs on a goroutine of its own and pulls from a pipe, while the
// caller's goroutine makes the rows.
type copySink struct {
	part *part
	into *Table
	// taken is increased by the rows that the server takes.
	taken *int64

	pipe    *io.PipeWriter // nil between statements
	done    chan copyOutcome
	traced  func(copyOutcome)
	started bool
	// before counts the rows of earlier statements.
	before int64
}

type copyOutcome struct {
	tag      pgconn.CommandTag
	err      error
	panicked any
}

// errAbandoned is all that the server's log gets of an error, which may quote data.
var errAbandoned = errors.New("abandoned by the client")

func (c *copySink) start() error {
	l, e := c.part.load, &c.part.encoder
	if err := l.Err(); err != nil {
		return err
	}
	ctx := l.Context()
	c.traced = func(copyOutcome) {}
	if tracer, ok := l.Conn.Config().Tracer.(pgx.CopyFromTracer); ok {
		ctx = tracer.TraceCopyFromStart(ctx, l.Conn, pgx.TraceCopyFromStartData{TableName: c.into.Name, ColumnNames: e.columns})
		c.traced = func(o copyOutcome) {
			tracer.TraceCopyFromEnd(ctx, l.Conn, pgx.TraceCopyFromEndData{CommandTag: o.tag, Err: o.err})
		}
	}
	sql := fmt.Sprintf("COPY %s (%s) FROM STDIN", c.into.sql(), join(e.columns, ", ", quote))
	if !e.isText {
		sql += " (FORMAT binary)"
	}

	data, pipe := io.Pipe()
	done := make(chan copyOutcome, 1)
	c.pipe, c.done, c.started = pipe, done, true
	go func() {
		var o copyOutcome
		defer func() {
			o.panicked = recover() // from the caller's handler of notices
			_ = data.Close()
			done <- o
		}()
		if o.tag, o.err = l.Conn.PgConn().CopyFrom(ctx, data, sql); l.Conn.IsClosed() {
			l.interrupt()
		}
	}()
	if e.isText {
		return nil
	}
	return c.write([]byte(pgencode.BinaryHeader))
}

func (c *copySink) write(rows []byte) error {
	if len(rows) == 0 {
		return nil
	}
	if c.pipe == nil {
		if err := c.start(); err != nil {
			return err
		}
	}
	if _, err := c.pipe.Write(rows); err != nil { // the statement has failed
		return c.explain(c.wait(errAbandoned).err)
	}
	return nil
}

// pause ends the statement, unless the table needs its rows in one.
func (c *copySink) pause() error {
	if c.pipe == nil || c.into.needsOneCopy {
		return nil
	}
	return c.close()
}

func (c *copySink) close() error {
	if !c.started { // with no rows, the server still checks the role's rights
		if err := c.start(); err != nil {
			return err
		}
	}
	if c.pipe == nil {
		return nil
	}
	if !c.part.encoder.isText {
		if err := c.write([]byte(pgencode.BinaryTrailer)); err != nil {
			return err
		}
	}
	outcome := c.wait(nil)
	if outcome.err != nil {
		return c.explain(outcome.err)
	}
	*c.taken += outcome.tag.RowsAffected()
	c.before = c.part.sent
	return nil
}

func (c *copySink) abort() {
	if c.pipe != nil {
		c.wait(errAbandoned)
	}
}

// wait ends the data with an error, or with none, and waits for the statement.
func (c *copySink) wait(reason error) copyOutcome {
	_ = c.pipe.CloseWithError(reason)
	c.pipe = nil
	outcome := <-c.done
	if outcome.panicked != nil {
		panic(outcome.panicked)
	}
	c.traced(outcome)
	return outcome
}

// explainInterruption returns err, which ended a pass, unless the loss of the
// connection is what caused it.
func explainInterruption(out sink, err error) error {
	if c, ok := out.(*copySink); ok && c.pipe != nil {
		l := c.part.load
		if outcome := c.wait(errAbandoned); outcome.err != nil && l.Conn.IsClosed() {
			return l.Explain(outcome.err)
		}
	}
	return err
}

// explain names the row that the server refused.
func (c *copySink) explain(err error) error {
	l := c.part.load
	rowErr, ok := rowError(err)
	if !ok || l.Err() != nil || l.Conn.IsClosed() {
		return l.Explain(err)
	}
	// The context reads "COPY orders, line 7", in the server's language.
	if match := regexp.MustCompile(`(?m)^COPY ` + regexp.QuoteMeta(c.into.relname) + `, \D*(\d+)`).FindStringSubmatch(rowErr.Err.Where); match != nil {
		nth, _ := strconv.ParseInt(match[1], 10, 64)
		if id, err := c.part.nthGoodRow(c.before + nth); err == nil {
			rowErr.Position = l.position(id)
		}
	}
	return rowErr
}
