// Package codec is the inside of a format.Descriptor: what a format's folder
// tells the rest of decant about itself.
package codec

import (
	"io"

	"github.com/decant-db/decant/internal/read"
	"github.com/decant-db/decant/table"
)

// A Spec describes one format.
type Spec struct {
	// Name is the ending of a file's name, without the dot.
	Name string
	// Label is what people call the format, such as "Excel".
	Label     string
	MediaType string
	// Binary says that the bytes are not text, and are compressed already.
	Binary bool
	// ManySets says that one file holds several result sets.
	ManySets bool
	// EndMark says that a file which was cut short can be told from a whole one.
	EndMark bool

	// Recognize and Open are as in [read.Decoder]. Open is nil if the format
	// cannot be read.
	Recognize func(*read.File) read.Match
	Open      func(*read.File) (read.Content, error)

	// NewWriter is nil if the format cannot be written.
	NewWriter func(io.Writer, *WriteOptions) (table.Writer, error)
	// Fork, if set, returns a Writer by which another goroutine adds rows to the
	// file of first, one of NewWriter's that has flushed a row. The fork is given
	// the same set, and is finished before first is. What it writes to w comes in
	// calls that each hold whole rows, as what first writes must.
	Fork func(first table.Writer, w io.Writer) table.Writer
	// Heeds names the fields of WriteOptions that the writer uses, and those of
	// table.Hints as "Hints.Title". "Nested" says that it embeds JSON, so that a
	// source may send any type as that.
	Heeds []string
}

// A Handle is the underlying type of format.Descriptor. It lets a Spec pass
// through a user's code with nothing of it exported.
type Handle struct{ spec *Spec }

// Handle returns a handle on s.
func (s *Spec) Handle() Handle { return Handle{s} }

// Of returns the Spec behind a format.Descriptor. That of the zero Descriptor
// has no name, and neither reads nor writes.
func Of[D ~struct{ spec *Spec }](descriptor D) *Spec {
	if spec := Handle(descriptor).spec; spec != nil {
		return spec
	}
	return &Spec{}
}

// Decoders returns the reading side of those formats that have one.
func Decoders[D ~struct{ spec *Spec }](descriptors ...D) []read.Decoder {
	var decoders []read.Decoder
	for _, descriptor := range descriptors {
		if s := Of(descriptor); s.Open != nil {
			decoders = append(decoders, read.Decoder{Name: s.Name, Binary: s.Binary, EndMark: s.EndMark, Recognize: s.Recognize, Open: s.Open})
		}
	}
	return decoders
}
