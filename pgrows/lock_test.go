package pgrows_test

import (
	"context"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pgrows"
)

func TestATableIsReadWithColumnGrants(t *testing.T) {
	url := pgtest.URL(t)
	conn, owner := pgtest.ConnectTo(t, url), pgtest.ConnectTo(t, url)
	role := owner.Config().Database + "_reader"
	execSQL(t, owner, `CREATE ROLE `+role+`;
		CREATE TABLE whole AS SELECT 1 AS a, 2 AS b;
		CREATE TABLE part AS SELECT 1 AS "A a", 2 AS secret, 3 AS c;
		GRANT SELECT (a, b) ON whole TO `+role+`;
		GRANT SELECT ("A a", c) ON part TO `+role)
	execSQL(t, conn, "SET ROLE "+role)

	wantSets(t, pgrows.Snapshot(conn, []pgrows.Statement{{Table: "whole"}}, nil), "whole: 1,2")

	_, err := readSets(t.Context(), pgrows.Snapshot(conn, []pgrows.Statement{{Table: "part"}}, nil))
	const advised = `SELECT "A a", c FROM "part"`
	if err == nil || !strings.Contains(err.Error(), advised) {
		t.Errorf("got %v, want the advice %s", err, advised)
	}
	wantSets(t, pgrows.Query(conn, advised), ": 1,3")

	// A reload between the snapshot and the lock must not leave the table looking empty.
	reloaded := false
	reload := func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "SELECT 1")
		if !reloaded {
			execSQL(t, owner, "TRUNCATE whole; INSERT INTO whole VALUES (3, 4)")
			reloaded = true
		}
		return err
	}
	wantSets(t, pgrows.Snapshot(conn, []pgrows.Statement{{Table: "whole"}}, &pgrows.SnapshotOptions{Setup: reload}), "whole: 3,4")
}
