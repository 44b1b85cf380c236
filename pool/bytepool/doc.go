// Package bytepool reuses byte slices.
//
// # A slice of known size
//
//	buf := bytepool.Get(n) // a plain []byte of length n
//	defer bytepool.Put(buf)
//
// The slice holds whatever its last user left in it. [GetZeroed] clears it.
//
// Slices are kept in size classes from 64 bytes to [MaxSize], two for each
// doubling, so a request above 64 bytes wastes less than a third of its slice,
// and a small request never ties up a huge one. The garbage collector frees
// slices that stay unused. Larger requests go to the heap and are not kept.
//
// # Output of unknown size
//
// A [Buffer] grows through the classes, and gives back each slice that it
// outgrows, which append cannot do. It is an io.Writer and an io.Reader.
//
//	var buf bytepool.Buffer
//	defer buf.Release()
//	err := json.NewEncoder(&buf).Encode(v)
//
// # Checked mode
//
// With -tags poolcheck, a second Put panics. A slice that is put back is filled
// with the byte 0xDB and held back from reuse for a while, so a read after
// release sees nonsense, and a write after release causes a panic when the
// slice is next handed out, or fails the test if it uses pooltest.CheckLeaks.
//
// In statistics, all the classes together are the pool "bytepool".
package bytepool
