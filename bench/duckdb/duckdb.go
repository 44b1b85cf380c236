// Package duckdb runs DuckDB, through Python, as a peer in comparisons.
package duckdb

import (
	_ "embed" // for the script
	"strings"

	"github.com/decant-db/decant/bench/harness"
)

// Name is that of DuckDB's side.
const Name = "DuckDB"

//go:embed job.py
var script harness.Script

// Probe returns the [harness.Side.Skip] for DuckDB.
func Probe(b *harness.Bench) (skip string) { return script.Probe(b) }

// Run runs a statement with the database at url attached as pg. Only the
// statement is timed.
func Run(t *harness.Trial, url, sql string) error { return script.Run(t, url, sql) }

// Literal returns text as a string in SQL.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
