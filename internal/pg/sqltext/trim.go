package sqltext

// TrimEnd returns a statement without the semicolons, comments and white space
// at its end, so that it can stand in parentheses.
func TrimEnd(sql string) string {
	end := 0
	for at := 0; at < len(sql); {
		kind, text := nextToken(sql[at:])
		at += len(text)
		if kind != blank && text != ";" {
			end = at
		}
	}
	return sql[:end]
}
