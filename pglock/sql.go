package pglock

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An op is something that a session asks of the server. It is a small letter.
type op byte

const (
	opUnlock       op = 'u'
	opUnlockShared op = 'v'
	opTry          op = 'x'
	opTryShared    op = 's'
	// opJoin stands for opTryShared when the session already shares the key. The
	// server would grant that at once, even past a queued writer.
	opJoin op = 'j'
	// opProbe, whose key is a pid, asks whether that backend should go on waiting.
	opProbe op = 'p'

	// These never share a statement with an op of another kind.
	opWait       op = 'w'
	opWaitShared op = 'r'
	opToken      op = 't'
	opPing       op = 'h'
)

func (o op) unlocks() bool { return o == opUnlock || o == opUnlockShared }
func (o op) waits() bool   { return o == opWait || o == opWaitShared }
func (o op) surveys() bool { return o == opJoin || o == opProbe }
func (o op) locks() bool   { return o == opTry || o == opTryShared || o == opJoin || o.waits() }

// factsSQL runs before search_path is set, so it names its schema.
const factsSQL = `SELECT pg_catalog.unnest(ARRAY[
	pg_catalog.pg_backend_pid(),
	pg_catalog.pg_is_in_recovery()::int,
	pg_catalog.current_setting('server_version_num')::int])`

// checkClientSQL makes a backend leave the queue when its client has gone.
const checkClientSQL = `SET client_connection_check_interval = 1000`

// settingsSQL takes the lease in milliseconds, and a number of seconds that is
// longer. Nothing but the lease may end a wait or a quiet connection, whatever the
// role, database or system sets; TCP least of all, which would free the locks
// before the holder knows.
const settingsSQL = `
SET search_path = pg_catalog;
SET idle_session_timeout = %[1]d;
SET tcp_keepalives_idle = %[2]d;
SET tcp_keepalives_interval = %[2]d;
SET tcp_user_timeout = '%[2]ds';
SET statement_timeout = 0;
SET lock_timeout = 0;
SELECT WHERE CASE WHEN current_setting('transaction_timeout', true) IS NOT NULL
	THEN set_config('transaction_timeout', '0', false) IS NULL END;
SET default_transaction_isolation = 'read committed';
SET synchronous_commit = on;
SET plan_cache_mode = force_generic_plan;
SET jit = off;
`

// advisoryLocksSQL is the advisory part of pg_locks, with each key in one piece.
const advisoryLocksSQL = `(
	SELECT classid::bigint << 32 | objid::bigint AS key, objsubid = 2 AS pair, database, pid, mode, granted, waitstart
	FROM pg_catalog.pg_locks WHERE locktype = 'advisory') AS l`

const inThisDatabaseSQL = `database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())`

// conditionSQL returns an expression that carries out an op on the key n, and is
// true if that succeeded.
func conditionSQL(o op, n string, pair bool) string {
	switch o {
	case opJoin:
		return fmt.Sprintf(`%s NOT IN (SELECT l.key FROM %s WHERE pair = %t AND NOT granted AND mode = 'ExclusiveLock' AND %s)`,
			n, advisoryLocksSQL, pair, inThisDatabaseSQL)
	case opProbe: // the backend waits, and nobody waits for its transaction to end
		return n + ` IN (SELECT pid FROM pg_locks WHERE NOT granted AND pid IS NOT NULL AND virtualtransaction NOT IN (
			SELECT virtualxid FROM pg_locks WHERE NOT granted AND locktype = 'virtualxid'))`
	case opWait:
		return "pg_advisory_lock(" + arguments(n, pair) + ") IS NOT NULL"
	case opWaitShared:
		return "pg_advisory_lock_shared(" + arguments(n, pair) + ") IS NOT NULL"
	}
	i := slices.IndexFunc(functions, func(f function) bool { return f.op == o })
	return functions[i].name + "(" + arguments(n, pair) + ")"
}

// letter returns the name by which the SQL knows an op on a key: a capital if
// the key is a pair.
func letter(o op, pair bool) byte {
	if pair {
		return byte(o) - 'a' + 'A'
	}
	return byte(o)
}

// statementsSQL prepares what is not made from conditionSQL. It takes a pair's arguments.
//
// A token is a transaction ID. The empty logical message makes that transaction
// write WAL, and so flush it at commit: otherwise a crash could issue the ID again.
//
// pglock_drop takes single keys and pairs. It must work when the server's lock table is full,
// so it reads no shared catalog such as pg_database, which would need an entry there.
const statementsSQL = `
PREPARE pglock_token AS SELECT pg_current_xact_id() FROM pg_logical_emit_message(true, 'pglock', ''::text);
PREPARE pglock_drop(bigint[], bigint[]) AS
	SELECT count(CASE
		WHEN pair AND mode = 'ShareLock' THEN pg_advisory_unlock_shared(%[1]s)
		WHEN pair THEN pg_advisory_unlock(%[1]s)
		WHEN mode = 'ShareLock' THEN pg_advisory_unlock_shared(key)
		ELSE pg_advisory_unlock(key) END)
	FROM ` + advisoryLocksSQL + ` WHERE pid = pg_backend_pid() AND key = ANY (CASE WHEN pair THEN $2 ELSE $1 END);
`

// batchSQL prepares a statement that runs many ops in order.
const batchSQL = `PREPARE %s(bigint[], "char"[]) AS
	SELECT n FROM unnest($1, $2) WITH ORDINALITY AS r(key, op, n) WHERE NOT CASE op %s END;
`

// setUpSQL returns the settings and prepared statements of a session. Each op has
// a statement for one key, and there are two for batches: pglock_batch lacks pairs
// and the ops that survey pg_locks, whose plans take time to start even when not used.
// All return a row for each op that failed, so success has no row to decode.
func setUpSQL(lease time.Duration) string {
	var sql, plainCases, allCases strings.Builder
	fmt.Fprintf(&sql, settingsSQL, lease.Milliseconds(), 2*(lease/time.Second+1))
	fmt.Fprintf(&sql, statementsSQL, arguments("key", true))
	for _, o := range []op{opUnlock, opUnlockShared, opTry, opTryShared, opJoin, opProbe, opWait, opWaitShared} {
		for _, pair := range []bool{false, true} {
			if pair && o == opProbe {
				continue
			}
			fmt.Fprintf(&sql, `PREPARE "pglock_%c"(bigint) AS SELECT WHERE NOT (%s);`, letter(o, pair), conditionSQL(o, "$1", pair))
			if o.waits() {
				continue
			}
			when := fmt.Sprintf("\n\tWHEN '%c' THEN %s", letter(o, pair), conditionSQL(o, "r.key", pair))
			allCases.WriteString(when)
			if !o.surveys() && !pair {
				plainCases.WriteString(when)
			}
		}
	}
	fmt.Fprintf(&sql, batchSQL, "pglock_batch", &plainCases)
	fmt.Fprintf(&sql, batchSQL, "pglock_survey", &allCases)
	return sql.String()
}

// appendStatement appends the statement that carries out a batch. For a
// heartbeat that is nothing: the server answers an empty query too.
func appendStatement(sql []byte, batch []*request) []byte {
	switch {
	case len(batch) == 0 || batch[0].op == opPing:
		return sql
	case batch[0].op == opToken:
		return append(sql, "EXECUTE pglock_token"...)
	case len(batch) == 1:
		sql = append(sql, `EXECUTE "pglock_`...)
		sql = append(sql, letter(batch[0].op, batch[0].key.pair), '"', '(', '\'')
		sql = strconv.AppendInt(sql, batch[0].key.n, 10)
		return append(sql, "')"...)
	case slices.ContainsFunc(batch, func(r *request) bool { return r.op.surveys() || r.key.pair }):
		sql = append(sql, "EXECUTE pglock_survey('{"...)
	default:
		sql = append(sql, "EXECUTE pglock_batch('{"...)
	}
	for i, r := range batch {
		sql = strconv.AppendInt(appendComma(sql, i), r.key.n, 10)
	}
	sql = append(sql, "}','{"...)
	for i, r := range batch {
		sql = append(appendComma(sql, i), letter(r.op, r.key.pair))
	}
	return append(sql, "}')"...)
}

// appendDrop appends the statement that frees whichever of the keys pg_locks
// shows the session to hold.
func appendDrop(sql []byte, keys []key) []byte {
	appendKeys := func(pair bool) {
		count := 0
		for _, k := range keys {
			if k.pair == pair {
				sql = strconv.AppendInt(appendComma(sql, count), k.n, 10)
				count++
			}
		}
	}
	sql = append(sql, "EXECUTE pglock_drop('{"...)
	appendKeys(false)
	sql = append(sql, "}','{"...)
	appendKeys(true)
	return append(sql, "}')"...)
}

func appendComma(list []byte, index int) []byte {
	if index == 0 {
		return list
	}
	return append(list, ',')
}
