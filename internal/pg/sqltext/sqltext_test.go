package sqltext

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var testParams = map[string]string{"a": "", "b": "", "day": "date"}

func TestParseNumbersParametersAndLeavesTheRestAlone(t *testing.T) {
	const untouched = `SELECT '@a;\', E'\'@a', "@a;", $$@a;$$, $x$ $$ :'a' $x$, a$1, x::a, v[1:2], t <@other, d @@q, j @> k, @ -1 /* @a /* ; */ \ */ -- @a; \x`
	for text, want := range map[string]string{
		untouched:                                 untouched + " | ",
		"-- note\r\n;SELECT 1;;\r\n-- end":        "SELECT 1 | ",
		"SELECT @b,:'a',x<@b":                     "SELECT $1 , $2 ,x< $1 | b a",
		"SELECT @day - interval :'a'":             "SELECT ( $1 ::date) - ( $2 ::interval) | day a",
		"set x = ';'; SET y TO 2; SELECT settled": "SELECT settled | ",
	} {
		script, err := Parse("q.sql", text, testParams)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := strings.Join(strings.Fields(script.SQL), " ") + " | " + strings.Join(script.Params, " "); got != want {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestParseNamesTheLineOfAMistake(t *testing.T) {
	for text, want := range map[string]string{
		"SET a = 1;\n\\set x 1\nSELECT 1": `q.sql:2: \set is a psql command`,
		"SELECT 1\n\\gset":                `q.sql:2: \gset is a psql command`,
		"SELECT 1;\n\nDELETE FROM t":      "q.sql:3: a second statement",
		"SELECT 1; SET a = 1":             "q.sql:1: a second statement",
		"SELECT '\n',\n'open\n":           "q.sql:3: a quote or a comment",
		"SELECT 1 /* /* */":               "q.sql:1: a quote or a comment",
		"SELECT\n@missing":                "q.sql:2: @missing is not a known parameter",
		"SELECT :'missing'":               "q.sql:1: :'missing' is not a known parameter",
		"SELECT * FROM :a":                "q.sql:1: a can be bound as a value",
		`SELECT :"a"`:                     "q.sql:1: a can be bound as a value",
		"SELECT $1":                       "q.sql:1: parameters go by name",
		"SET x = @a; SELECT 1":            "q.sql:1: SET cannot take a parameter",
		"SET x = 1; -- nothing":           "q.sql:1: there is no query",
		"\xff\xfeS\x00E\x00":              "q.sql:1: the SQL is not UTF-8",
	} {
		if _, err := Parse("q.sql", text, testParams); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestLocateCountsCharactersAsTheServerDoes(t *testing.T) {
	script, err := Parse("q.sql", "-- note\nSET a = 1;\nSELECT 'éééééééé', @a,\nx\nFROM t", testParams)
	if err != nil {
		t.Fatal(err)
	}
	before, _, _ := strings.Cut(script.SQL, "x")
	located := script.Locate(&pgconn.PgError{Position: int32(len([]rune(before)) + 1)})
	if e, ok := errors.AsType[*Error](located); !ok || e.Line != 4 {
		t.Errorf("got %v, want line 4", located)
	}
}

func TestParseNameFollowsSQL(t *testing.T) {
	for text, want := range map[string]pgx.Identifier{
		"Orders": {"orders"}, "ÉTÉ$1": {"ÉtÉ$1"}, ` Sales."Order ""Lines"".v2" `: {"sales", `Order "Lines".v2`},
		"": nil, "a.": nil, ".a": nil, "a b": nil, "t; DROP TABLE t": nil, `"open`: nil, `""`: nil, "a.b.c.d": nil, "1a": nil,
	} {
		if got, err := ParseName(text); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzParseKeepsLinesAndNamesRoundTrip(f *testing.F) {
	f.Add("SET a = 1;\nSELECT date\n:'a', $$\n$$ /* */ @b")
	f.Add(`s."a""b"`)
	f.Fuzz(func(t *testing.T, text string) {
		if script, err := Parse("f", text, testParams); err == nil {
			if last := script.line + strings.Count(script.SQL, "\n"); last > strings.Count(text, "\n")+1 {
				t.Errorf("the query ends on line %d", last)
			}
		}
		if name, err := ParseName(text); err == nil {
			if again, err := ParseName(name.Sanitize()); err != nil || !slices.Equal(name, again) {
				t.Errorf("%q became %q, %v", name, again, err)
			}
		}
	})
}
