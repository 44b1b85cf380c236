// Package stock holds idle objects. It is the one mechanism behind the typed,
// bounded, reference-counted and byte pools.
//
// A Store is a sync.Pool with a small cache for each processor in front of it.
// The cache is so much cheaper that it pays for the counting and the call to
// Reset. A bounded store has a rack in place of both, and in checked mode every
// store has only a quarantine.
package stock

import (
	"unsafe"

	"github.com/decant-db/decant/pool/internal/ledger"
)

// Config describes a Store. Only Name and New are required.
type Config[T any] struct {
	Name  string
	New   func() *T
	Reset func(*T)
	Keep  func(*T) bool

	// Bound, if positive, is how many objects to keep, whatever the garbage
	// collector does.
	Bound int

	// Substitutes says that an object may be put back in place of another.
	Substitutes bool

	// Large says that objects are too large for processors to keep caches of.
	Large bool

	// Check is required in checked mode, and unused otherwise.
	Check Check[T]
}

// Check says how checked mode treats the objects of a store.
type Check[T any] struct {
	// Dirt names the part of an object that is not as Reset should leave it,
	// or returns "".
	Dirt func(*T) string
	// Delay is how many later releases an object waits for before it is
	// reused, and Limit is how many objects may be idle. A bounded store
	// ignores both: it keeps its bound, and reuses the oldest object first.
	Delay, Limit int
}

// A Store is a set of idle objects, safe for concurrent use.
//
// It only adds a type to a shelf. Generic code is compiled in the package that
// instantiates it, where calls into packages which that one does not import
// are not inlined; the shelf depends on that inlining.
type Store[T any] struct{ shelf *shelf }

// New returns an empty store.
func New[T any](cfg Config[T]) Store[T] {
	// The two Configs differ only in what the pointers that their functions
	// take and return point to, which changes neither their layout nor how the
	// functions are called. Wrapping each function would cost a second call.
	return Store[T]{newShelf(*(*Config[byte])(unsafe.Pointer(&cfg)))}
}

// Get returns an idle object, or else a new one.
func (s Store[T]) Get() *T { return (*T)(unsafe.Pointer(s.shelf.get())) }

// Put resets x and keeps it, unless Keep refuses it or the store is full.
// It ignores nil.
func (s Store[T]) Put(x *T) { s.shelf.put(object(unsafe.Pointer(x))) }

// Fill makes new objects until a bounded store is full.
func (s Store[T]) Fill() { s.shelf.fill() }

// Account returns the account in which the store is counted.
func (s Store[T]) Account() *ledger.Account { return s.shelf.account }
