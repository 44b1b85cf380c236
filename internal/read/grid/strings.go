package grid

import "github.com/decant-db/decant/internal/read/scan"

// MaxStringBytes limits the memory that a workbook's shared strings take.
const MaxStringBytes = 1 << 30

// Strings holds a workbook's shared strings. It keeps them in blocks that are
// never copied, and that hold no pointers for the collector to follow, so it
// takes the memory that it counts. The zero value is empty.
type Strings struct {
	slabs [][]byte
	pages [][]span // each of pageSpans, but for the last
	count int
	size  int
}

type span struct{ slab, start, end uint32 }

const (
	spanSize    = 12
	pageSpans   = 1 << 16
	minSlabSize = 4 << 10
	maxSlabSize = 1 << 20
)

// Add appends a copy of text.
func (s *Strings) Add(text []byte) error {
	last := len(s.slabs) - 1
	if last < 0 || len(text) > cap(s.slabs[last])-len(s.slabs[last]) {
		size := max(len(text), min(max(s.size, minSlabSize), maxSlabSize))
		s.slabs = append(s.slabs, make([]byte, 0, size))
		s.size += size
		last++
	}
	s.size += spanSize
	if s.size > MaxStringBytes {
		return scan.CodeOverLimit.Errorf("the workbook's shared strings are over the limit of %d MiB; split it, or save it as CSV", MaxStringBytes>>20)
	}
	if s.count%pageSpans == 0 { // the first grows, so that a small workbook takes little
		s.pages = append(s.pages, make([]span, 0, min(s.count, pageSpans)))
	}
	start := len(s.slabs[last])
	s.slabs[last] = append(s.slabs[last], text...)
	page := &s.pages[len(s.pages)-1]
	*page = append(*page, span{uint32(last), uint32(start), uint32(start + len(text))})
	s.count++
	return nil
}

// Len returns the number of strings.
func (s *Strings) Len() int { return s.count }

// At lends the string at an index, which must be less than Len.
func (s *Strings) At(index int) []byte {
	span := s.pages[index/pageSpans][index%pageSpans]
	return s.slabs[span.slab][span.start:span.end]
}
