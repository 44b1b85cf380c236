package interpret_test

import (
	"testing"
	"time"

	"github.com/decant-db/decant/internal/value/interpret"
	"github.com/decant-db/decant/table"
)

func BenchmarkPlainValues(b *testing.B) {
	for _, c := range []struct {
		kind table.Kind
		text string
	}{
		{table.KindText, "Baker Street"},
		{table.KindInt, "1234567"},
		{table.KindDecimal, "1250.50"},
		{table.KindBool, "t"},
		{table.KindDate, "2025-03-14"},
		{table.KindTimestampTZ, "2025-03-14 15:04:05.123+00"},
	} {
		b.Run(c.kind.String(), func(b *testing.B) {
			column, v := interpret.NewColumn(c.kind, interpret.Options{Zone: time.UTC}), table.Text(c.text)
			for b.Loop() {
				if _, err := column.Read(v); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
