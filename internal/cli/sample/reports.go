package sample

import (
	"embed"
	"io/fs"
)

//go:embed reports
var reports embed.FS

// Reports returns report files over the tables orders and products, for decant serve.
func Reports() fs.FS {
	folder, _ := fs.Sub(reports, "reports") // fails only for an invalid name
	return folder
}
