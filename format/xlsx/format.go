package xlsx

import (
	"github.com/decant-db/decant/format"
	"github.com/decant-db/decant/internal/codec"
)

// Format describes an Excel workbook.
func Format() format.Descriptor {
	spec := &codec.Spec{
		Name: "xlsx", Label: "Excel", MediaType: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
		Binary: true, ManySets: true, EndMark: true,
		Recognize: recognize, Open: openFile,
		NewWriter: newExportWriter, Heeds: heededOptions(),
	}
	return format.Descriptor(spec.Handle())
}
