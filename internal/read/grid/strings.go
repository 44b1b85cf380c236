package grid

import "github.com/decant-db/decant/internal/read/scan"

// Limits on a workbook's shared strings.
const (
	// MaxStringBytes limits the memory that they take.
	MaxStringBytes = 1 << 30
	// MaxEmptyStrings limits those that are empty. A workbook has use for one.
	MaxEmptyStrings = 1 << 20
)

// Strings holds a workbook's shared strings. It keeps them in blocks that are
// never copied, and that hold no pointers for the collector to follow, so it
// takes the memory that it counts. The zero value is empty.
type Strings struct {
	slabs [][]byte
	pages [][]span // each of pageSpans, but for the last
	count int
	empty int
	size  int
}

type span struct{ slab, start, end uint32 }

const (
	spanSize    = 12
	pageSpans   = 1 << 12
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
	if len(text) == 0 {
		s.empty++
	}
	s.size += spanSize
	switch {
	case s.size > MaxStringBytes:
		return scan.CodeOverLimit.Errorf("the workbook's shared strings are over the limit of %d MiB; split it, or save it as CSV", MaxStringBytes>>20)
	case s.empty > MaxEmptyStrings:
		return scan.CodeOverLimit.Errorf("the workbook has more than the limit of %d empty shared strings; save it again, or as CSV", MaxEmptyStrings)
	}
	if s.count%pageSpans == 0 {
		s.pages = append(s.pages, make([]span, pageSpans))
	}
	start := len(s.slabs[last])
	s.slabs[last] = append(s.slabs[last], text...)
	s.pages[s.count/pageSpans][s.count%pageSpans] = span{uint32(last), uint32(start), uint32(start + len(text))}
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
