// Package store shares finished downloads between replicas, through a folder or
// an S3 bucket. A [Store] is a download.Store.
//
// # The model
//
// Each result is one object that is never changed. Its name holds its key, the
// time of its snapshot and the time after which it may be deleted, and it gets
// that name only when it is whole. A reader lists the names for a key and takes
// the newest. Since no two builds write the same name, a slow builder cannot
// overwrite a newer result, and the bucket needs no conditional write.
//
// A PostgreSQL advisory lock for each key keeps replicas from building the same
// result at once. It saves work and nothing more: no file is wrong for want of
// it. Ages are judged by the replicas' own clocks.
//
// # Under failure
//
//   - A builder dies, or its clients leave: the lock passes to a waiter, which
//     finds no result and builds one.
//   - A builder loses its lock: it finishes for its own clients while another
//     builds too. Readers prefer the later snapshot.
//   - A builder is slow: each waiter gives up after Config.LockWait and builds.
//   - The lock's database is down: stored results are still used, and a replica
//     that finds none builds.
//   - The folder or bucket is down, or hangs: each replica builds for itself, and
//     leaves the store alone for a few seconds so that clients do not wait for it.
//   - An object is damaged, or of another version: it is a miss.
//
// Expired objects are deleted by whichever replica sees them first, and so are
// the oldest results when the store nears its limit. An object is deleted only
// if both its name and its first line are as this package writes them.
//
// # Records
//
// [Store.Put] and [Store.Get] keep what must not be lost before its time, such
// as an upload that waits to be applied. A record is an object like any other,
// but is never deleted to make room.
package store
