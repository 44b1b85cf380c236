package load

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/decant-db/decant/internal/sys/spool"
	"github.com/decant-db/decant/table"
)

// A recording is kept in memory up to the first size, and on disk up to the second.
const (
	recordingMemory = 4 << 20
	recordingDisk   = 64 << 30
)

// A recording keeps a source's rows so that they can be read again. A row is
// its length in 32 bits, and then its values. A value is its kind, a number of
// 64 bits, and either that many bytes or, for an instant, a 32-bit offset.
type recording struct {
	spool  *spool.Spool
	writer *bufio.Writer
	reader *bufio.Reader
	buf    []byte
	row    table.Row
}

func newRecording(dir string) *recording {
	s := spool.New(recordingMemory, recordingDisk, dir)
	return &recording{spool: s, writer: bufio.NewWriterSize(s, chunkSize)}
}

func (r *recording) add(row table.Row) error {
	r.buf = append(r.buf[:0], 0, 0, 0, 0)
	for _, v := range row {
		r.buf = appendValue(r.buf, v)
	}
	binary.BigEndian.PutUint32(r.buf, uint32(len(r.buf)-4))
	_, err := r.writer.Write(r.buf)
	return recordingError(err)
}

func appendValue(dst []byte, v table.Value) []byte {
	dst = append(dst, byte(v.Kind()))
	put := binary.BigEndian.AppendUint64
	switch v.Kind() {
	case table.KindNull:
		return put(dst, 0)
	case table.KindBool:
		if v.Bool() {
			return put(dst, 1)
		}
		return put(dst, 0)
	case table.KindInt:
		return put(dst, uint64(v.Int()))
	case table.KindFloat32, table.KindFloat64:
		return put(dst, math.Float64bits(v.Float()))
	case table.KindDate:
		return put(dst, uint64(v.Days()))
	case table.KindTimeOfDay, table.KindTimestamp:
		return put(dst, uint64(v.Micros()))
	case table.KindTimestampTZ:
		return binary.BigEndian.AppendUint32(put(dst, uint64(v.Micros())), uint32(v.Offset()))
	default:
		return append(put(dst, uint64(len(v.Bytes()))), v.Bytes()...)
	}
}

func cutValue(data []byte) (v table.Value, rest []byte) {
	kind, n, rest := table.Kind(data[0]), int64(binary.BigEndian.Uint64(data[1:])), data[9:]
	switch kind {
	case table.KindNull:
		return table.Null(), rest
	case table.KindBool:
		return table.Bool(n != 0), rest
	case table.KindInt:
		return table.Int(n), rest
	case table.KindFloat32:
		return table.Float32(float32(math.Float64frombits(uint64(n)))), rest
	case table.KindFloat64:
		return table.Float64(math.Float64frombits(uint64(n))), rest
	case table.KindDate:
		return table.DateFromDays(int32(n)), rest
	case table.KindTimeOfDay:
		return table.TimeOfDay(time.Duration(n) * time.Microsecond), rest
	case table.KindTimestamp:
		return table.TimestampFromMicros(n), rest
	case table.KindTimestampTZ:
		return table.TimestampTZFromMicros(n, int(int32(binary.BigEndian.Uint32(rest)))), rest[4:]
	default:
		return table.Borrow(kind, rest[:n]), rest[n:]
	}
}

// rewind ends the recording, and goes to its start.
func (r *recording) rewind() error {
	err := r.writer.Flush()
	r.reader = bufio.NewReaderSize(io.NewSectionReader(r.spool, 0, r.spool.Size()), chunkSize)
	return recordingError(err)
}

// next lends the next row, or returns io.EOF.
func (r *recording) next(width int) (table.Row, error) {
	length, err := r.reader.Peek(4)
	if err != nil {
		return nil, err
	}
	size := 4 + int(binary.BigEndian.Uint32(length))
	r.buf = slices.Grow(r.buf[:0], size)[:size]
	if _, err := io.ReadFull(r.reader, r.buf); err != nil {
		return nil, recordingError(err)
	}
	r.row = slices.Grow(r.row[:0], width)[:width]
	rest := r.buf[4:]
	for i := range r.row {
		r.row[i], rest = cutValue(rest)
	}
	return r.row, nil
}

func (r *recording) free() { r.spool.Free() }

func recordingError(err error) error {
	if err != nil {
		return fmt.Errorf("keeping the source's rows in a temporary file: %w", err)
	}
	return nil
}
