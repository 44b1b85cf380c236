package pglock

import "hash/fnv"

// Key returns the advisory lock key for a name: its 64-bit FNV-1a hash, read as
// a signed integer. Names with the same key are the same lock.
func Key(name string) int64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(name)) // a hash never fails
	return int64(h.Sum64())
}

// A Request says which lock to take and how, for [Manager.Acquire],
// [Manager.Run] and [AcquireInTx].
type Request struct {
	// Key is the argument that pg_advisory_lock takes. [Key] makes one of a name.
	Key int64
	// Shared asks for a lock that others may hold too, if they also share it.
	Shared bool
	// NoWait makes the call fail with [ErrHeld] or [ErrUnavailable] where it
	// would otherwise wait.
	NoWait bool
	// IsPair says that Key stands for the two integers int32(Key>>32) and
	// int32(Key). [Pair] sets both fields.
	IsPair bool
}

// Pair returns a request for the lock that pg_advisory_lock(first, second)
// takes. PostgreSQL keeps such keys apart from all keys of one integer.
func Pair(first, second int32) Request {
	return Request{Key: int64(first)<<32 | int64(uint32(second)), IsPair: true}
}

// A key identifies a lock, as a Request's Key and IsPair do.
type key struct {
	n    int64
	pair bool
}

func (r Request) key() key { return key{r.Key, r.IsPair} }

// arguments returns what an advisory lock function takes for a key, given SQL
// for its n.
func arguments(n string, pair bool) string {
	if pair {
		return "(" + n + " >> 32)::int4, (" + n + " << 32 >> 32)::int4"
	}
	return n
}
