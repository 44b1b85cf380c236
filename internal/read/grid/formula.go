package grid

import "bytes"

// sumsAbove reports whether a formula does nothing but add up cells above its own,
// as SUM(B2:B8), SUBTOTAL(109,Orders[total]) and of:=SUM([.B2:.B8]) do in B9.
func sumsAbove(formula []byte, row int64, column int) bool {
	formula = bytes.TrimPrefix(bytes.TrimPrefix(formula, []byte("of:")), []byte("="))
	args, ok := bytes.CutPrefix(formula, []byte("SUM("))
	if subtotal, is := bytes.CutPrefix(formula, []byte("SUBTOTAL(")); is {
		args, ok = bytes.TrimLeft(subtotal, "0123456789"), true // the function's number
	}
	args, closed := bytes.CutSuffix(args, []byte(")"))
	switch {
	case !ok || !closed:
		return false
	case bytes.HasSuffix(args, []byte("]")) && !bytes.Contains(args, []byte("[.")): // a table's column
		return !bytes.Contains(args, []byte("@")) && !bytes.Contains(args, []byte("#This Row"))
	}
	for references := 0; ; references++ {
		if args = bytes.TrimLeft(args, ",;: $.[]"); len(args) == 0 {
			return references > 0
		}
		c, letters := LeadingColumn(args)
		args = bytes.TrimPrefix(args[letters:], []byte("$"))
		r, digits := LeadingInt(args)
		if c != column || digits == 0 || int64(r) >= row {
			return false
		}
		args = args[digits:]
	}
}
