package pglock

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
)

type function struct {
	op   op
	name string
}

// functions lists the ops that are one call of a server function, which is true
// if the op succeeded. A lone request for one, unless for a pair, goes in a
// FunctionCall message, which the server need not parse.
var functions = []function{
	{opUnlock, "pg_advisory_unlock"},
	{opUnlockShared, "pg_advisory_unlock_shared"},
	{opTry, "pg_try_advisory_lock"},
	{opTryShared, "pg_try_advisory_lock_shared"},
}

// functionIDsSQL returns a statement that gives a row for each of functions.
func functionIDsSQL() string {
	var rows []string
	for _, f := range functions {
		rows = append(rows, fmt.Sprintf("('%s(bigint)'::regprocedure::oid)", f.name))
	}
	return "VALUES " + strings.Join(rows, ", ")
}

func functionIDs(rows []int64) (map[op]uint32, error) {
	if len(rows) != len(functions) {
		return nil, errors.New("the server did not name its lock functions")
	}
	ids := make(map[op]uint32, len(rows))
	for i, f := range functions {
		ids[f.op] = uint32(rows[i])
	}
	return ids, nil
}

// appendCall appends the message that calls a function with a key.
func appendCall(dst []byte, function uint32, key int64) []byte {
	const binaryFormat = 1
	var argument [8]byte
	binary.BigEndian.PutUint64(argument[:], uint64(key))
	call := pgproto3.FunctionCall{
		Function: function, ArgFormatCodes: []uint16{binaryFormat}, Arguments: [][]byte{argument[:]}, ResultFormatCode: binaryFormat,
	}
	dst, _ = call.Encode(dst) // it fails only for a huge message
	return dst
}
