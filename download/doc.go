// Package download serves rows as Excel, CSV or JSON files over HTTP, to many
// clients at once, in bounded memory and with a bounded load on the database.
//
// # Adding a download to a service
//
// Make one [Manager] for the process, and a handler for each route. The
// handler's function sees the request, so the service's own routing and
// authorisation apply, and returns the [File] to send:
//
//	downloads, err := download.New(nil)
//	mux.Handle("GET /orders.xlsx", downloads.Handler(func(r *http.Request) (download.File, error) {
//		orders := pgrows.Query(db, "SELECT * FROM orders WHERE shop = $1", shopOf(r))
//		return download.File{Source: orders, Format: decant.XLSX, Name: "orders"}, nil
//	}))
//
// To refuse a request, return an [Error].
//
// # What happens to a request
//
// It waits in a bounded queue for one of a limited number of turns, or gets
// 503. Turns are shared fairly between clients.
// Its Source is then opened, and read at the database's speed into a
// spool: pooled memory first, and temporary files beyond that. The client reads
// from the spool while it fills, so a slow client never holds a connection to
// the database. A query is cancelled when its last client has gone. [Options]
// has every limit.
//
// A failure before the first byte is a plain status, which says nothing of its
// cause. A later one aborts the connection, so that half a file never looks
// whole. Either way the cause goes to Options.Observe.
//
// # Sharing one query between requests
//
// Give the File a MaxAge and a Key. Identical requests within that age get the
// same bytes from one query, whether it is running or finished, and can resume
// with Range. A [Store] extends that to several processes.
//
// # Operating it
//
// [Manager.Stats] and Options.Observe feed metrics and logs. [Manager.Do] puts
// other queries under the same limit, and [Manager.Shutdown] lets running
// downloads finish.
package download
