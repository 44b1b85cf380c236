// Package poolvet finds misuse of [sync.Pool] and of decant's pools without
// running the program.
//
// # Running it
//
// The poolvet command runs [Analyzer] alone or under go vet:
//
//	poolvet ./...
//	go vet -vettool="$(which poolvet)" ./...
//
// To run it beside other checks, give [Analyzer] to any go/analysis driver.
//
// # Reading a finding
//
// A finding names the two places that conflict, and the fix. Its category is
// one of:
//
//   - use-after-put: an object, or an alias of its memory, is used after Put or Release.
//   - double-put: an object is put back twice on some path.
//   - field-left-set: a method that can run twice puts a field back and leaves it set.
//   - alias: an alias is returned, stored or sent, and the object is put back.
//   - handoff: an object goes to a goroutine or channel and is put back with no wait.
//   - no-reset: a buffer, or a struct that is decoded into, is reset neither before Put nor after Get.
//   - leak: a counted reference is not released on some path.
//   - directive: a poolvet comment is wrong, or would silence a finding with no reason.
//
// # Silencing a finding
//
// Put a comment with the reason on the finding's line, or on the line above:
//
//	//poolvet:ignore the pool is private to this goroutine
//
// # How it works
//
// The pass follows one object at a time through the SSA form of one function.
// Along each path it keeps the registers and memory cells that hold the object,
// whether it has been put back, and the calls deferred so far. Paths that agree
// on these are merged, and keep only the branch conditions they share, so a flag
// that guards a Put is understood while unrelated branches cost nothing.
// Function literals are followed inline. Named functions are followed through
// summaries, which cross packages as facts.
package poolvet
