// Package poolprof is the poolprof command, which finds what to pool.
//
// [Analyze] does the work, in three steps:
//
//  1. Each sample of a heap profile is charged to the innermost line of the
//     user's own code on its stack. Those lines are the sites. A compressor's
//     memory is charged to the line that made it.
//  2. A site whose memory stays alive is set aside. The rest are ranked by the
//     bytes that were allocated and have been freed.
//  3. Within a site, each line that really allocates is an origin. An origin's
//     stack, sizes and source suggest a remedy, and the origins that get the
//     same advice are one of the site's causes.
//
// The runtime leaves its own frames out of heap profiles, and records no types.
// So append cannot be told from make by the stack, and the rules in remedy.go
// turn to the line's syntax and types, and to the sizes.
package poolprof
