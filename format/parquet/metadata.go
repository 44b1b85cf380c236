package parquet

import "encoding/json"

// metadataKey is where a file's footer holds its [metadata], as JSON.
const metadataKey = "decant.columns"

const metadataVersion = 1

// metadata is what a file says of its columns beyond Parquet's own schema.
type metadata struct {
	Version int              `json:"version"`
	Columns []columnMetadata `json:"columns"`
}

type columnMetadata struct {
	Name string `json:"name"`
	// Type is the type in the database that the column came from.
	Type string `json:"type,omitempty"`
}

func (m metadata) String() string {
	text, _ := json.Marshal(m) // strings and an integer always encode
	return string(text)
}
