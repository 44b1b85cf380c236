// Package objpool reuses objects, and says so when they are misused.
//
// # One owner at a time
//
// [New] makes a typed pool. Get takes an object; Put resets it and gives it back.
//
//	var events = objpool.New(objpool.Config[Event]{Name: "events", Reset: (*Event).Reset})
//
//	e := events.Get()
//	defer events.Put(e)
//
// An object is always reset: by [Config].Reset, by its own Reset method, or by
// zeroing. Set Config.Keep so that one huge object is not held for ever.
//
// # Objects that should outlive garbage collections
//
// [NewBounded] makes a pool that keeps up to N idle objects for good, and can be
// filled ahead. It suits objects that are costly to make, such as a request
// that carries its own reply channel.
//
// # Several owners
//
// [NewShared] makes a pool of reference-counted objects, for handing one object
// to goroutines that may outlive the one that took it.
//
//	ref := jobs.Get()
//	go publish(ref.Retain()) // calls Release when it is done
//	ref.Release()
//
// The last Release resets the object and returns it. [Ref] says which mistakes
// are caught in which builds.
//
// # Checked mode
//
// With -tags poolcheck, the pools panic on a second Put or Release, on a Reset
// that leaves a field dirty, and on a field that was written after release.
//
// A field is clean if it is zero, if it is a slice, map or channel of length
// zero, or if it is as New leaves it. Nested structs and arrays are entered.
// Pointers are not followed, except to call a Len method such as that of
// *bytes.Buffer. What lies beyond a slice's length is examined only with
// Config.CheckElements. Mark a field that keeps its contents on purpose:
//
//	type Encoder struct {
//		out     []byte
//		scratch [64]byte `pool:"keep"`
//	}
package objpool
