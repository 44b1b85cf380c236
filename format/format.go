// Package format describes the kinds of file that decant reads and writes.
// Each folder beneath it holds all of one format, and gives its [Descriptor].
package format

import "github.com/decant-db/decant/internal/codec"

// A Descriptor stands for one format, with its reader and its writer. Those of
// the usual formats are listed by decant.Formats. A program that wants another
// passes that format's Descriptor in its options.
type Descriptor codec.Handle

// Name returns the ending of such a file's name, without the dot. It is the
// format's decant.Format.
func (d Descriptor) Name() string { return codec.Of(d).Name }

// MediaType returns the value for a Content-Type header.
func (d Descriptor) MediaType() string { return codec.Of(d).MediaType }

// IsBinary reports whether the bytes are not text. They are then compressed already.
func (d Descriptor) IsBinary() bool { return codec.Of(d).Binary }

// HoldsManySets reports whether one file can hold several result sets, as a
// workbook holds sheets.
func (d Descriptor) HoldsManySets() bool { return codec.Of(d).ManySets }

// CanRead reports whether files of the format can be imported.
func (d Descriptor) CanRead() bool { return codec.Of(d).Open != nil }

// CanWrite reports whether rows can be exported in the format.
func (d Descriptor) CanWrite() bool { return codec.Of(d).NewWriter != nil }
