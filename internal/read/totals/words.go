package totals

import (
	"bytes"
	"strings"
)

// words back up the arithmetic. Totals in other languages are found without them.
var words = [...]string{
	"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "gesamtergebnis",
	"totale", "totaal", "totalt", "suma", "razem", "Итого", "合計", "合计", "总计", "합계",
}

const longestWord = 20

// isWord reports whether text is a word for a total, and no more.
func isWord(text []byte) bool {
	if len(text) == 0 || len(text) > longestWord || text[0]-'0' <= 9 {
		return false
	}
	for len(text) > 0 && (text[len(text)-1] == ':' || text[len(text)-1] == ' ') {
		text = text[:len(text)-1]
	}
	for _, word := range &words {
		if len(word) == len(text) && strings.EqualFold(word, string(text)) {
			return true
		}
	}
	return false
}

// hasWord reports whether a label starts or ends with a word for a total.
func hasWord(label []byte) bool {
	label = bytes.TrimSpace(label)
	first, _, _ := bytes.Cut(label, []byte(" "))
	return isWord(first) || isWord(label[bytes.LastIndexByte(label, ' ')+1:])
}
