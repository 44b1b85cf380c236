package decant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/load"
	"github.com/decant-db/decant/internal/pg/pgsession"
	"github.com/decant-db/decant/internal/pg/sqltext"
	"github.com/decant-db/decant/internal/read"
	"github.com/decant-db/decant/internal/value/interpret"
	"github.com/decant-db/decant/pgrows"
)

// An ImportSummary says what [Import] did, or in a dry run would do.
type ImportSummary struct {
	// Rows counts the file's rows, without its header and those rejected.
	Rows int64
	// Inserted, Updated and Deleted count the table's rows. They are 0 in a
	// dry run.
	Inserted, Updated, Deleted int64
	// Rejected counts the rows written to ImportOptions.Rejects.
	Rejected int64

	// Detected says how the file was read, as "name: value" lines for people.
	Detected []string
	// Columns has an entry for each of the file's columns.
	Columns []ImportColumn
	// Definition is the CREATE TABLE statement, if the table did not exist.
	Definition string
	// Preview has the first rows of a dry run, as PostgreSQL would print the
	// values that are sent, for the columns that are not skipped. NULL is nil.
	Preview [][]*string
	// Warnings are things that the user should know, such as sheets that were
	// not read.
	Warnings []string
}

// An ImportColumn says where one of a file's columns goes.
type ImportColumn struct {
	// Heading is as it stands in the file.
	Heading string
	// Name and Type are those of the table's column, or empty if it is skipped.
	Name, Type string
}

// Import loads an xlsx, CSV, TSV, JSON or JSON Lines file, gzipped or not,
// into a table, whose name is spelled as in SQL. The options may be nil. The
// format is told from the content, and columns are matched by their headings.
// A reader that cannot seek is copied to a temporary file as it is read.
//
// All the rows go in or none: Import runs in a transaction, or in a savepoint
// if db is in one already. Bad values are reported together as an
// [*ImportError]. A row that the server refuses gives an error that names the
// row and wraps a *pgconn.PgError. With an error the summary counts nothing,
// but still says how the file was read.
//
// db may be nil for a dry run that would create the table.
func Import(ctx context.Context, db pgrows.DB, tableName string, r io.Reader, opts *ImportOptions) (ImportSummary, error) {
	im := &importer{opts: cmp.Or(opts, &ImportOptions{})}
	err := im.run(ctx, db, tableName, r)
	if err == nil {
		return im.summary, nil
	}
	if _, named := errors.AsType[*ImportError](err); !named && im.opts.Name != "" && im.opened {
		err = fmt.Errorf("%s: %w", im.opts.Name, err)
	}
	s := &im.summary
	s.Rows, s.Inserted, s.Updated, s.Deleted, s.Rejected = 0, 0, 0, 0, 0
	return im.summary, err
}

// An importer is one call of Import.
type importer struct {
	opts    *ImportOptions
	name    pgx.Identifier
	values  interpret.Options
	session *pgsession.Session // nil with no database
	table   *load.Table        // nil until it exists
	input   *read.Input
	opened  bool // from here on, errors concern the file
	// hasReasons says that the file is one of rejects, whose last column is skipped.
	hasReasons bool
	summary    ImportSummary
}

func (im *importer) run(ctx context.Context, db pgrows.DB, tableName string, r io.Reader) (err error) {
	if im.values, err = im.opts.check(); err != nil {
		return err
	}
	if im.name, err = sqltext.ParseName(tableName); err != nil {
		return fmt.Errorf("%w: %w", ErrOption, err)
	}
	if db == nil && (!im.opts.Create || !im.opts.DryRun) {
		return optionError("only a dry run that would create the table can do without a database")
	}
	if db != nil {
		mode := pgsession.ReadWrite
		if im.opts.DryRun && len(im.opts.Upsert)+len(im.opts.Types) == 0 { // which are checked in temporary tables
			mode = pgsession.ReadOnly
		}
		if im.session, err = pgsession.Begin(ctx, db, mode); err != nil {
			return err
		}
		defer im.session.Close()
		if err := im.findTable(); err != nil {
			return err
		}
	}
	if im.values.Zone, err = im.zone(); err != nil {
		return err
	}

	reading, interrupt := context.WithCancel(ctx)
	defer interrupt()
	im.opened = true
	if im.input, err = read.Open(reading, r, im.inputOptions()); err != nil {
		return err
	}
	defer im.input.Close()
	detected := im.input.Detected()
	im.summary.Detected = detected.Lines()
	im.values.JSONStrings = detected.JSONStrings

	err = im.importRows(reading, interrupt)
	for i, warning := range im.input.Warnings() {
		im.summary.Warnings = slices.Insert(im.summary.Warnings, i, warning.Message)
	}
	return err
}

// findTable leaves im.table nil if it is to be created.
func (im *importer) findTable() (err error) {
	if im.opts.TimeZone != "" {
		if err := im.session.Pin(im.opts.TimeZone); err != nil {
			return err
		}
	}
	lock := load.ToAppend
	if im.opts.DryRun {
		lock = load.NoLock
	} else if im.opts.Replace || len(im.opts.Upsert) > 0 {
		lock = load.ToRewrite
	}
	im.table, err = load.Open(im.session, im.name, lock)
	switch {
	case errors.Is(err, load.ErrNoTable) && im.opts.Create:
		return nil
	case errors.Is(err, load.ErrNoTable):
		return load.Refuse("%w; use --create to make it", err)
	case err == nil && im.opts.Replace:
		return im.table.CheckReplace(im.session)
	}
	return err
}

// zone returns where times with no offset are, or nil if only the server knows.
func (im *importer) zone() (*time.Location, error) {
	name := im.opts.TimeZone
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(name, offset), nil
		}
	}
	if im.session != nil {
		return im.session.Location()
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		return nil, optionError("%v", err)
	}
	return location, nil
}

func (im *importer) importRows(ctx context.Context, interrupt func()) error {
	plan, err := im.plan(ctx)
	if err != nil {
		return err
	}
	// The server reads the dates in arrays and ranges.
	if im.opts.DateOrder != "" && plan.NeedsServer() {
		if err := im.session.Exec("SET LOCAL DateStyle = 'ISO, " + im.values.Order.String() + "'"); err != nil {
			return err
		}
	}
	rows := &fileRows{importer: im, ctx: ctx, interrupt: interrupt, plan: plan}
	if im.opts.Rejects != nil {
		if rows.rejects, err = im.newRejects(plan); err != nil {
			return err
		}
		defer rows.rejects.abandon()
	}

	if im.opts.DryRun {
		err = rows.check()
	} else {
		err = rows.load()
	}
	if err != nil {
		return err
	}
	if im.opts.Replace && im.summary.Rows == 0 && im.summary.Rejected > 0 {
		return load.Refuse("every row has a bad value, so replacing would only empty the table; leave out --rejects to see what is wrong")
	}
	for _, f := range plan.Fields {
		for _, warning := range f.Reader.Warnings() {
			im.warn("column %q: %s", f.Column.Name, warning.Message)
		}
	}
	// The rejects are written out first: rows must not go missing unrecorded.
	if rows.rejects != nil {
		if err := rows.rejects.finish(); err != nil {
			return err
		}
	}
	if im.opts.DryRun {
		return nil
	}
	return load.Commit(im.session)
}

func (im *importer) warn(format string, args ...any) {
	im.summary.Warnings = append(im.summary.Warnings, fmt.Sprintf(format, args...))
}
