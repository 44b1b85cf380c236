package words

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A language has lists of words, with spaces between the words.
type language struct {
	name     string
	months   string // twelve lists, with commas between them
	weekdays string // seven lists, from Sunday
	fillers  string
}

// The words that the CLDR lacks.
const (
	otherFillers  = "st nd rd th of the at er à le um uhr den om kl klo del a las às alle ore feira º r в о года року ค.ศ พ.ศ"
	otherWeekdays = ",,tues,weds,thur thurs,,"

	// TRUE and FALSE, also as Excel and LibreOffice translate them.
	spreadsheetTrue = "true wahr vrai verdadero verdadeiro vero waar prawda pravda sant sann tosi igaz doğru adevărat " +
		"tõene tiesa patiess točno benar истина істина вярно αληθές"
	spreadsheetFalse = "false falsch faux falso onwaar fałsz falsz nepravda falskt falsk usann epätosi hamis yanlış fals " +
		"väär netiesa aplams netočno ложь хибність невярно ψευδές"

	otherTrue  = "sand cert ja oui sí sì sim tak ano igen kyllä evet да так ναι 是 真 はい"
	otherFalse = "salah nein nee non não nie nej nei ne nem ei hayır нет не ні όχι 否 假 いいえ"
)

// otherMonths are spellings from Windows and from keyboards without umlauts.
var otherMonths = map[string]int{"mrz": 3, "maerz": 3}

// minPrefix is the fewest letters to which a month's name can be shortened.
const minPrefix = 3

// index returns every word by its folded spelling.
var index = sync.OnceValue(func() map[string]Word {
	d := dictionary{}
	for i, l := range languages {
		for m, names := range strings.Split(l.months, ",") {
			d.update(names, func(w *Word) { w.addMonth(m+1, 1<<i) })
		}
		d.addWeekdays(l.weekdays)
		d.update(l.fillers, func(w *Word) { w.Filler = true })
	}
	for name, number := range otherMonths {
		d.update(name, func(w *Word) { w.addMonth(number, AnyLanguage) })
	}
	d.addMonthPrefixes()

	d.update(otherFillers, func(w *Word) { w.Filler = true })
	d.addWeekdays(otherWeekdays)
	d.update(spreadsheetTrue+" "+otherTrue, func(w *Word) { w.True = true })
	d.update(spreadsheetFalse+" "+otherFalse, func(w *Word) { w.False = true })
	d.update(spreadsheetTrue+" "+spreadsheetFalse, func(w *Word) { w.Spreadsheet = true })
	return d
})

type dictionary map[string]Word

// update changes each word in the list, both with its accents and without.
func (d dictionary) update(list string, change func(*Word)) {
	for name := range strings.FieldsSeq(list) {
		for _, form := range []norm.Form{norm.NFC, norm.NFD} {
			key, _ := fold(make([]byte, 0, maxWord), form.Bytes([]byte(name)))
			w := d[string(key)]
			change(&w)
			d[string(key)] = w
		}
	}
}

func (d dictionary) addWeekdays(lists string) {
	for day, names := range strings.Split(lists, ",") {
		d.update(names, func(w *Word) { w.Weekdays |= 1 << day })
	}
}

func (w *Word) addMonth(number int, in Languages) {
	if i := slices.IndexFunc(w.Months, func(m Month) bool { return m.Number == number }); i >= 0 {
		w.Months[i].Languages |= in
	} else {
		w.Months = append(w.Months, Month{number, in})
	}
}

// addMonthPrefixes adds the abbreviations that programs and people make by
// cutting a name short, such as Mär and Sept. One that could be two months, as
// jui could in French, is left out.
func (d dictionary) addMonthPrefixes() {
	prefixes := dictionary{}
	for name, w := range d {
		for end := range name {
			prefix := name[:end]
			if utf8.RuneCountInString(prefix) < minPrefix || d[prefix].Months != nil {
				continue
			}
			p := prefixes[prefix]
			for _, m := range w.Months {
				p.addMonth(m.Number, m.Languages)
			}
			prefixes[prefix] = p
		}
	}
	for prefix, p := range prefixes {
		if len(p.Months) == 1 {
			w := d[prefix]
			w.Months = p.Months
			d[prefix] = w
		}
	}
}
