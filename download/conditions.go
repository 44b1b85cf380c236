package download

import (
	"net/http"
	"strings"
)

// unmetCondition returns the status that a request's If-Match or If-None-Match
// calls for, or 0 if the file is to be sent. A file that is not shared has an
// empty etag, which only "*" matches.
func unmetCondition(h http.Header, etag string) int {
	if tags := h.Values("If-Match"); len(tags) > 0 && !listsTag(tags, etag) {
		return http.StatusPreconditionFailed
	}
	if tags := h.Values("If-None-Match"); etag != "" && (listsTag(tags, etag) || listsTag(tags, "W/"+etag)) {
		return http.StatusNotModified
	}
	return 0
}

// listsTag may split at every comma, because no ETag of ours has one.
func listsTag(lists []string, etag string) bool {
	for tag := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		if tag = strings.TrimSpace(tag); tag == "*" || tag == etag && etag != "" {
			return true
		}
	}
	return false
}

// byteRange returns the request's Range if it asks for one range of bytes, and
// otherwise "". Another unit must be ignored, and several ranges may be.
func byteRange(h http.Header) string {
	unit, ranges, _ := strings.Cut(h.Get("Range"), "=")
	if !strings.EqualFold(unit, "bytes") || strings.Contains(ranges, ",") {
		return ""
	}
	return "bytes=" + ranges
}
