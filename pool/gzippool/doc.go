// Package gzippool reuses gzip and flate compressors and decompressors, which
// cost from tens of kilobytes to a megabyte each to make. The codecs are those of
// github.com/klauspost/compress, and their errors are passed on as they are.
//
// # Data in memory
//
// The Append functions leave nothing to release, and allocate nothing if the
// result fits the slice that they are given.
//
//	packed, err := gzippool.AppendGzip(nil, data, gzippool.BestSpeed)
//	data, err = gzippool.AppendGunzip(data[:0], packed, 1<<20) // at most 1 MiB
//
// # Writing a stream
//
// A [Writer] ends in one of two ways. Close finishes the stream. Abandon leaves
// it unfinished, so that output cut short by an error never looks complete.
//
//	zw, err := gzippool.NewWriter(w, gzippool.DefaultCompression)
//	if err != nil {
//		return err
//	}
//	defer zw.Abandon()
//	if _, err := io.Copy(zw, src); err != nil {
//		return err
//	}
//	return zw.Close()
//
// # Reading a stream
//
// [NewReader] and [NewFlateReader] return a [Reader], which must be closed.
// [Reader.Header] and [Writer.SetHeader] give and set the file's name and time.
//
// # What is safe
//
// Each stream allocates a small handle, which is not pooled. So a second Close
// is harmless and use after Close is [ErrClosed], even when the codec has gone
// on to another stream. A stream that fails leaves nothing behind for the next,
// and an idle codec does not keep its last source or destination alive.
package gzippool
