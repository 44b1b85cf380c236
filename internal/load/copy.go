package load

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/pgencode"
	"github.com/decant-db/decant/internal/pg/pgsession"
	"github.com/decant-db/decant/pool/bytepool"
)

// Rows are what [Plan.Load] sends. Their methods are called one at a time, but
// not all from one goroutine.
type Rows interface {
	// Append appends the next row with [Plan.AppendRow], or returns io.EOF.
	Append(dst []byte) ([]byte, error)
	// Interrupt makes a call of Append that is waiting for input return. It
	// alone may be called at any time, and no row is asked for after it.
	Interrupt()
	// Number returns the number of the nth row that was appended, from 1.
	Number(nth int64) (int64, error)
	// Position names a row by its number, as in "line 7".
	Position(number int64) string
}

// copyRows runs COPY into the columns of a table, and returns how many rows
// the server took.
func (p *Plan) copyRows(s *pgsession.Session, into pgx.Identifier, relname string, columns []string, rows Rows) (int64, error) {
	if err := s.Err(); err != nil {
		return 0, err
	}
	ctx := s.Context()
	tracer, traced := s.Conn.Config().Tracer.(pgx.CopyFromTracer)
	if traced {
		ctx = tracer.TraceCopyFromStart(ctx, s.Conn, pgx.TraceCopyFromStartData{TableName: into, ColumnNames: columns})
	}

	sql := fmt.Sprintf("COPY %s (%s) FROM STDIN", into.Sanitize(), quoteAll("", columns))
	stream := &stream{rows: rows, stopped: s.Err, pooled: bytepool.Get(2 * chunkSize)}
	stream.buf = stream.pooled[:0]
	if !p.text {
		sql += " (FORMAT binary)"
		stream.buf, stream.trailer = append(stream.buf, pgencode.BinaryHeader...), pgencode.BinaryTrailer
	}
	tag, err := s.Conn.PgConn().CopyFrom(ctx, stream, sql)
	if s.Conn.IsClosed() {
		rows.Interrupt()
	}
	streamErr := stream.close()
	if traced {
		tracer.TraceCopyFromEnd(ctx, s.Conn, pgx.TraceCopyFromEndData{CommandTag: tag, Err: err})
	}

	switch {
	case err == nil:
		return tag.RowsAffected(), nil
	case s.Err() != nil || s.Conn.IsClosed():
		return 0, s.Explain(err)
	case streamErr != nil:
		return 0, streamErr
	}
	rowErr, ok := rowError(err)
	if !ok {
		return 0, err
	}
	// The context reads "COPY orders, line 7", in the server's language.
	if match := regexp.MustCompile(`(?m)^COPY ` + regexp.QuoteMeta(relname) + `, \D*(\d+)`).FindStringSubmatch(rowErr.Err.Where); match != nil {
		nth, _ := strconv.ParseInt(match[1], 10, 64)
		if number, err := rows.Number(nth); err == nil {
			rowErr.Position = rows.Position(number)
		}
	}
	return 0, rowErr
}

// chunkSize is about what pgconn asks for at a time.
const chunkSize = 64 << 10

// A stream is the data of a COPY. pgconn reads it on a goroutine of its own,
// which outlives CopyFrom if the connection breaks; hence the lock.
type stream struct {
	mu      sync.Mutex
	rows    Rows
	stopped func() error
	trailer string
	pooled  []byte
	buf     []byte
	sent    int // how much of buf
	err     error
}

// errAbandoned is all that the server's log gets of an error, which may quote data.
var errAbandoned = errors.New("abandoned by the client")

func (s *stream) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil && len(s.buf)-s.sent < len(p) {
		s.buf, s.sent = append(s.buf[:0], s.buf[s.sent:]...), 0
		for s.err = s.stopped(); s.err == nil && len(s.buf) < len(p); {
			s.buf, s.err = s.rows.Append(s.buf)
		}
		if s.ended() {
			s.buf = append(s.buf, s.trailer...)
		}
	}
	switch {
	case s.err != nil && !s.ended():
		return 0, errAbandoned
	case s.sent == len(s.buf):
		return 0, io.EOF
	}
	n := copy(p, s.buf[s.sent:])
	s.sent += n
	return n, nil
}

// ended reports whether the rows ended well. An error that wraps io.EOF is not that.
func (s *stream) ended() bool { return s.err == io.EOF }

// close returns the error of the rows, which are not touched again.
func (s *stream) close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended() {
		err = s.err
	}
	bytepool.Put(s.pooled)
	s.pooled, s.buf, s.err = nil, nil, errAbandoned
	return err
}
