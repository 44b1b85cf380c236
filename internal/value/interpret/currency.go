package interpret

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
)

// isCurrency reports whether text is a sign, an ISO code or a local name of a currency.
func isCurrency(text []byte) bool {
	if isCurrencySign(text) || isCurrencyName(bytes.TrimSuffix(text, []byte("."))) {
		return true
	}
	if len(text) != 3 || !isUpper(text) {
		return false
	}
	_, err := currency.ParseISO(string(text))
	return err == nil
}

// isCurrencyName knows what spreadsheets and banks write in place of a sign.
// Letters that are more often units, such as K and L, are left out.
func isCurrencyName(text []byte) bool {
	switch string(text) {
	case "kr", "Kr", "zł", "Kč", "Ft", "Fr", "SFr", "lei", "Lei", "kn", "Lek", "Lekë", "TL", "din", "Euro", "euro",
		"руб", "р", "грн", "лв", "дин", "ден", "сом", "тг", "Br",
		"Rs", "Rp", "RM", "Php", "Tk", "đ", "VNĐ", "บาท", "円", "元", "원",
		"R", "Ksh", "KSh", "TSh", "USh", "DH", "Dhs", "FCFA", "CFA", "ر.س", "د.إ", "ج.م",
		"S/", "Bs", "Gs":
		return true
	default:
		return false
	}
}

// isCurrencySign reports whether text is a sign such as € or US$. Cents are
// left out, as they are not the unit that a column of money counts.
func isCurrencySign(text []byte) bool {
	r, size := utf8.DecodeLastRune(text)
	country := text[:len(text)-size]
	return unicode.Is(unicode.Sc, r) && r != '¢' && !isFullWidth(r) && len(country) <= 3 && isUpper(country)
}

// hasNoThousandths reports whether a currency's unit is worth so little that no
// price or rate in it has three decimals.
func hasNoThousandths(name []byte) bool {
	switch string(bytes.TrimSuffix(name, []byte("."))) {
	case "Rp", "IDR", "₫", "đ", "VND", "VNĐ", "₩", "￦", "원", "KRW", "₲", "Gs", "PYG":
		return true
	default:
		return false
	}
}

func isUpper(text []byte) bool {
	for _, b := range text {
		if b < 'A' || b > 'Z' {
			return false
		}
	}
	return true
}
