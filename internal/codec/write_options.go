package codec

// WriteOptions are the fields of decant.ExportOptions that are a format's to
// apply. They have the same names and meanings.
type WriteOptions struct {
	NoHeader      bool
	TruncateCells bool
	Title         string
	Compact       bool
	Template      any // an *xlsx.Template, which may be nil

	Delimiter rune
	Null      string
	BOM       bool
	Excel     bool

	QuoteLargeInts bool

	Compression  string
	NumericScale *int
}
