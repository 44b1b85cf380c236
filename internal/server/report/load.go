package report

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/pg/pgsession"
	"github.com/decant-db/decant/internal/pg/sqlstate"
	"github.com/decant-db/decant/internal/pg/sqltext"
	"github.com/decant-db/decant/table"
)

var reportName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_-]*$`)

// A Database is where reports run.
type Database struct {
	Pool *pgxpool.Pool
	// TimeZone is as in pgrows.SnapshotOptions.
	TimeZone string
}

// Load reads the .sql files at the top of files, and has the server prepare
// each. It returns them in order of title, or else an error for every file that
// has a mistake. Dir names files in those errors.
func Load(ctx context.Context, db *Database, files fs.FS, dir string) ([]*Report, error) {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", dir, cmp.Or(errors.Unwrap(err), err))
	}
	identity, err := db.identify(ctx)
	if err != nil {
		return nil, err
	}

	var reports []*Report
	var mistakes []error
	for _, entry := range entries {
		name, isSQL := strings.CutSuffix(entry.Name(), ".sql")
		if !isSQL || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		r, err := read(files, name, filepath.Join(dir, entry.Name()))
		if err == nil {
			r.database, r.identity = db, identity
			err = r.prepare(ctx)
		}
		reports, mistakes = append(reports, r), append(mistakes, err)
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	if len(reports) == 0 {
		return nil, fmt.Errorf("%s holds no report: put a query in a file whose name ends in .sql", dir)
	}
	slices.SortStableFunc(reports, func(a, b *Report) int { return cmp.Compare(strings.ToLower(a.Title), strings.ToLower(b.Title)) })
	return reports, nil
}

func read(files fs.FS, name, path string) (*Report, error) {
	if !reportName.MatchString(name) {
		return nil, fmt.Errorf("%s: the name is part of a URL, so use only letters, digits, - and _", path)
	}
	file, err := files.Open(name + ".sql")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, sqltext.MaxScriptSize+1))
	if err != nil {
		return nil, err
	}
	return parse(name, path, string(text))
}

// identify returns what decides a query's rows besides its text and values. It
// names the cluster, so it is the same through a pooler and on a standby.
func (db *Database) identify(ctx context.Context) (string, error) {
	const settings = `SELECT ROW(%s, current_database(), current_user, current_setting('search_path'),
		current_setting('TimeZone'), current_setting('DateStyle'))::text`
	var identity string
	ask := func(cluster string) error {
		return db.Pool.QueryRow(ctx, fmt.Sprintf(settings, cluster), pgx.QueryExecModeExec).Scan(&identity)
	}
	err := ask("(SELECT system_identifier FROM pg_control_system())")
	if sqlstate.Of(err) != "" { // refused, as some hosted servers do
		server := db.Pool.Config().ConnConfig
		err = ask("(SELECT oid FROM pg_database WHERE datname = current_database())")
		identity += fmt.Sprintf(" at %s:%d", server.Host, server.Port)
	}
	// Options such as -c app.tenant=1 decide what row-level security shows.
	options := db.Pool.Config().ConnConfig.RuntimeParams // a copy
	delete(options, "application_name")
	return fmt.Sprintf("%q %q %q", identity, db.TimeZone, options), err
}

// prepare has the server describe and plan the query, without running it.
func (r *Report) prepare(ctx context.Context) error {
	session, err := pgsession.Begin(ctx, r.database.Pool, pgsession.ReadOnly)
	if err != nil {
		return err
	}
	defer session.Close()
	if err := session.Pin(r.database.TimeZone); err != nil {
		return err
	}
	if setup := r.script.Setup(); setup != nil {
		if err := setup(session.Context(), session.Conn); err != nil {
			return session.Explain(err)
		}
	}
	described, err := session.Conn.Prepare(session.Context(), "", r.script.SQL)
	if err != nil {
		return r.script.Locate(session.Explain(err))
	}
	if len(described.Fields) == 0 {
		return r.errorAt(r.script.Line(), errors.New("the statement returns no columns: a report is a query"))
	}
	return errors.Join(r.checkPlan(session), r.checkFormats(ctx, described.Fields))
}

// checkPlan finds what preparing does not: a missing privilege, and a write.
// Any other failure is let pass, as it may be due to the NULLs that stand in
// for the parameters, or to a statement that has no plan, such as SHOW.
func (r *Report) checkPlan(session *pgsession.Session) error {
	nulls := make([][]byte, len(r.script.Params))
	plan := session.Conn.PgConn().ExecParams(session.Context(), "EXPLAIN (FORMAT JSON) "+r.script.SQL, nulls, nil, nil, nil).Read()
	if sqlstate.Of(plan.Err) == pgerrcode.InsufficientPrivilege {
		return r.errorAt(r.script.Line(), plan.Err)
	}
	if len(plan.Rows) > 0 && bytes.Contains(plan.Rows[0][0], []byte(`"Node Type": "ModifyTable"`)) {
		return r.errorAt(r.script.Line(), errors.New("the statement changes data, and reports run read-only"))
	}
	return session.Err()
}

// checkFormats lets the writer judge each format, by exporting no rows.
func (r *Report) checkFormats(ctx context.Context, fields []pgconn.FieldDescription) error {
	columns := make([]table.Column, len(fields))
	for i, field := range fields {
		columns[i].Name = field.Name
	}
	noRows := table.FromSeq(columns, func(func(table.Row, error) bool) {})
	for _, name := range slices.Sorted(maps.Keys(r.Columns)) {
		opts := &decant.ExportOptions{Columns: map[string]table.Hints{name: r.Columns[name]}}
		if _, err := decant.Export(ctx, io.Discard, decant.XLSX, noRows, opts); err != nil {
			return r.errorAt(r.formatLines[name], err)
		}
	}
	return nil
}
