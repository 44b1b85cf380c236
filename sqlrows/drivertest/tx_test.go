package drivertest

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"reflect"
	"testing"

	"gorm.io/gorm"
	"xorm.io/xorm"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/sqlrows"
	"github.com/decant-db/decant/table"
)

func gormForTenant(db *gorm.DB, pool *sql.DB, tenant string) table.Source {
	invoices := sqlrows.FromTx(pool, func(ctx context.Context, tx *sql.Tx) (*sql.Rows, error) {
		if _, err := tx.ExecContext(ctx, "SELECT set_config('app.tenant', $1, true)", tenant); err != nil {
			return nil, err
		}
		session := db.Session(&gorm.Session{Context: ctx, QueryFields: true})
		session.Statement.ConnPool = tx
		return session.Model(&Invoice{}).Order("id").Rows()
	}, nil)
	return invoices
}

func TestEachTenantSeesItsOwnRows(t *testing.T) {
	for _, driver := range []string{"pgx", "postgres"} {
		d := open(t, driver, pgtest.URL(t))
		d.SetMaxOpenConns(1) // so that a setting that outlived its transaction would show
		d.run(t, "CREATE TABLE invoice (id integer, payer text, total decimal, note text, tenant_id text)",
			"INSERT INTO invoice VALUES (1, 'Ada', 5, '', 'a'), (2, 'Bo', 6, '', 'b')",
			"ALTER TABLE invoice ENABLE ROW LEVEL SECURITY",
			"CREATE POLICY own ON invoice USING (tenant_id = current_setting('app.tenant', true))",
			"SET ROLE pg_read_all_data")
		orm, err := gorm.Open(d.dialector())
		check(t, err)
		engine, err := xorm.NewEngine(d.driver, d.dsn)
		check(t, err)
		defer engine.Close()
		query, args, err := xormQuery(engine.Where("id > ?", 0), new(Invoice))
		check(t, err)

		for tenant, want := range map[string][][]string{"a": {{"1", "Ada", "5", ""}}, "b": {{"2", "Bo", "6", ""}}} {
			viaXorm := sqlrows.FromTx(d.DB, func(ctx context.Context, tx *sql.Tx) (*sql.Rows, error) {
				if _, err := tx.ExecContext(ctx, "SELECT set_config('app.tenant', $1, true)", tenant); err != nil {
					return nil, err
				}
				return tx.QueryContext(ctx, query, args...)
			}, &sqlrows.Options{Tx: sql.TxOptions{ReadOnly: true}})
			for _, src := range []table.Source{gormForTenant(orm, d.DB, tenant), viaXorm} {
				if got := load(t, src).Strings(); !reflect.DeepEqual(got, want) {
					t.Errorf("%s: tenant %s sees %q", driver, tenant, got)
				}
			}
		}
		var seen int64
		if err := orm.Model(&Invoice{}).Count(&seen).Error; err != nil || seen != 0 {
			t.Errorf("%s: with no tenant GORM sees %d rows, %v", driver, seen, err)
		}
	}
}

func TestTheTransactionEndsHoweverTheReadDoes(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		d.run(t, "CREATE TABLE n (n integer)", "INSERT INTO n VALUES (1), (2)")
		var last *sql.Tx
		source := func(then func() error) table.Source {
			return sqlrows.FromTx(d.DB, func(ctx context.Context, tx *sql.Tx) (*sql.Rows, error) {
				last = tx
				_, err := tx.ExecContext(ctx, "INSERT INTO n VALUES (3)")
				if err := errors.Join(err, then()); err != nil {
					return nil, err
				}
				return tx.QueryContext(ctx, "SELECT n FROM n")
			}, nil)
		}
		succeed := func() error { return nil }
		for name, read := range map[string]func(){
			"every row": func() {
				if n := load(t, source(succeed)).Len(); n != 3 {
					t.Errorf("the transaction sees %d rows", n)
				}
			},
			"one row": func() {
				for _, err := range table.Rows(t.Context(), source(succeed)) {
					check(t, err)
					break
				}
			},
			"an error": func() {
				if _, err := source(func() error { return io.ErrClosedPipe }).Open(t.Context()); !errors.Is(err, io.ErrClosedPipe) {
					t.Errorf("the error is %v", err)
				}
			},
			"a panic": func() {
				defer func() { _ = recover() }()
				_, _ = source(func() error { panic("in the query") }).Open(t.Context())
			},
		} {
			read()
			if err := last.Commit(); !errors.Is(err, sql.ErrTxDone) || d.Stats().InUse != 0 {
				t.Errorf("after %s the transaction is open: %v, %d connections in use", name, err, d.Stats().InUse)
			}
			if n := load(t, sqlrows.Query(d.DB, "SELECT n FROM n")).Len(); n != 2 {
				t.Errorf("after %s the table has %d rows", name, n)
			}
		}
	})
}
