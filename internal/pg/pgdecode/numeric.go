package pgdecode

import (
	"encoding/binary"

	"github.com/decant-db/decant/internal/pg/pgnumeric"
)

// AppendNumeric appends a binary numeric as PostgreSQL prints it, and reports
// whether it was well formed.
func AppendNumeric(dst, src []byte) (out []byte, ok bool) {
	if len(src) < 8 || len(src) != 8+2*int(binary.BigEndian.Uint16(src)) {
		return dst, false
	}
	weight, scale, groups := int(int16At(src[2:])), int(binary.BigEndian.Uint16(src[6:])), src[8:]
	switch binary.BigEndian.Uint16(src[4:]) {
	case pgnumeric.Positive:
	case pgnumeric.Negative:
		dst = append(dst, '-')
	case pgnumeric.NaN:
		return append(dst, "NaN"...), true
	case pgnumeric.Infinity:
		return append(dst, "Infinity"...), true
	case pgnumeric.NegInfinity:
		return append(dst, "-Infinity"...), true
	default:
		return dst, false
	}

	if weight < 0 {
		dst = append(dst, '0')
	} else {
		first := groupAt(groups, 0)
		zeros := 0
		for zeros < 3 && first[zeros] == '0' {
			zeros++
		}
		dst = append(dst, first[zeros:]...)
		for i := 1; i <= weight; i++ {
			dst = appendGroup(dst, groups, i)
		}
	}
	if scale == 0 {
		return dst, true
	}
	dst = append(dst, '.')
	end := len(dst) + scale
	for i := weight + 1; len(dst) < end; i++ {
		dst = appendGroup(dst, groups, i)
	}
	return dst[:end], true
}

func appendGroup(dst, groups []byte, i int) []byte {
	g := groupAt(groups, i)
	return append(dst, g[0], g[1], g[2], g[3])
}

// groupAt returns the digits of group i, which are zeros outside the groups
// that were sent.
func groupAt(groups []byte, i int) [4]byte {
	var n uint16
	if i >= 0 && 2*i+1 < len(groups) {
		n = binary.BigEndian.Uint16(groups[2*i:])
	}
	return [4]byte{'0' + byte(n/1000%10), '0' + byte(n/100%10), '0' + byte(n/10%10), '0' + byte(n%10)}
}
