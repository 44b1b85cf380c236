package edit

import (
	"context"

	"github.com/decant-db/decant/pgrows"
)

// A Column is one of those that a [Source] has.
type Column struct {
	Heading string
	// Name is the table's for it, or "" if its values are not straight from the table.
	Name          string
	Key, ReadOnly bool
}

// Describe returns the columns of a [Source], from which a service can fill in
// the Key, Only and Columns of [Options]. It starts the query, and reads no row.
func Describe(ctx context.Context, db pgrows.DB, tableName string, opts *SourceOptions) ([]Column, error) {
	reader, err := Source(db, tableName, opts).Open(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if _, err := reader.NextSet(); err != nil {
		return nil, err
	}
	var columns []Column
	for _, c := range reader.(*sourceReader).layout {
		columns = append(columns, Column{Heading: c.Heading, Name: c.Name, Key: c.Key, ReadOnly: c.ReadOnly})
	}
	return columns, nil
}
