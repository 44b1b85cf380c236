package upload_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/goleak"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pool/pooltest"
	"github.com/decant-db/decant/upload"
)

func TestMain(m *testing.M) {
	if url := os.Getenv(childDatabase); url != "" {
		serveAsChild(url, os.Getenv(childStore))
	}
	goleak.VerifyTestMain(pgtest.Wrap(m))
}

const schema = `CREATE TABLE secret_prices (
	id serial, shop text, sku varchar(8), price numeric(8, 2) CONSTRAINT secret_check CHECK (price > 0), since date, cost numeric,
	CONSTRAINT secret_key PRIMARY KEY (shop, sku))`

// shopTarget lets the shop in the URL add to its own prices.
func shopTarget(db upload.DB, r *http.Request) (upload.Target, error) {
	shop := r.URL.Query().Get("shop")
	if shop == "" {
		return upload.Target{}, &upload.Error{Status: http.StatusUnauthorized}
	}
	opts := &decant.ImportOptions{Scope: map[string]string{"shop": shop}, Only: []string{"sku", "price", "since"}}
	return upload.Target{DB: db, Table: "secret_prices", User: shop, Options: opts}, nil
}

// A client sends files to a service, and looks at its database.
type client struct {
	t    *testing.T
	url  string
	db   *pgxpool.Pool
	http *http.Client
}

func newClient(t *testing.T, database string) *client {
	c := &client{t: t, db: pgtest.PoolTo(t, database), http: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	c.exec(schema)
	return c
}

// A service is a Manager behind a real server. When its test ends it checks that
// nothing is left.
type service struct {
	*client
	*upload.Manager
	adjust   func(*upload.Target)
	outcomes chan upload.Outcome
}

func newService(t *testing.T, opts upload.Options) *service {
	pooltest.CheckLeaks(t)
	s := &service{client: newClient(t, pgtest.URL(t)), adjust: func(*upload.Target) {}, outcomes: make(chan upload.Outcome, 100)}
	opts.TempDir, opts.Observe = t.TempDir(), func(_ *http.Request, o upload.Outcome) { s.outcomes <- o }
	var err error
	s.Manager, err = upload.New(upload.Dir(t.TempDir()), &opts)
	must(t, err)
	server := httptest.NewServer(s.Handler(func(r *http.Request) (upload.Target, error) {
		target, err := shopTarget(s.db, r)
		if err == nil {
			s.adjust(&target)
		}
		return target, err
	}))
	s.url = server.URL
	t.Cleanup(func() {
		server.Close()
		if n, held := s.Stats(), s.db.Stat().AcquiredConns(); n != (upload.Stats{}) || held != 0 {
			t.Errorf("at the end there are %+v, and %d connections in use", n, held)
		}
	})
	return s
}

func (c *client) exec(sql string) {
	c.t.Helper()
	_, err := c.db.Exec(c.t.Context(), sql)
	must(c.t, err)
}

func (c *client) value(sql string) (value string) {
	c.t.Helper()
	must(c.t, c.db.QueryRow(c.t.Context(), "SELECT coalesce(("+sql+")::text, '')").Scan(&value))
	return value
}

func (c *client) hasRows(want string) {
	c.t.Helper()
	if got := c.value("SELECT string_agg(concat_ws(' ', shop, sku, price), ', ' ORDER BY shop, sku) FROM secret_prices"); got != want {
		c.t.Errorf("the table has %q, want %q", got, want)
	}
}

type reply struct {
	upload.Result
	t      *testing.T
	status int
	header http.Header
	body   []byte
	err    error
}

// do takes headers as names and values.
func (c *client) do(method, query string, body io.Reader, headers ...string) *reply {
	request, err := http.NewRequestWithContext(context.Background(), method, c.url+"/"+query, body)
	must(c.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return c.read(c.http.Do(request))
}

func (c *client) read(response *http.Response, err error) *reply {
	r := &reply{t: c.t, err: err}
	if err != nil {
		return r
	}
	defer response.Body.Close()
	r.status, r.header = response.StatusCode, response.Header
	if r.body, r.err = io.ReadAll(response.Body); r.err == nil && r.header.Get("Content-Type") == "application/json" {
		r.err = json.Unmarshal(r.body, &r.Result)
	}
	return r
}

// send posts a file as a browser's form would.
func (c *client) send(query, file string, headers ...string) *reply {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.WriteField("note", "before the file")
	part, _ := form.CreateFormFile("file", "prices.csv")
	_, _ = io.WriteString(part, file)
	_ = form.Close()
	return c.do(http.MethodPost, query, &body, append(headers, "Content-Type", form.FormDataContentType())...)
}

// begin sends the start of a request of some length, and returns its connection.
func (c *client) begin(query string, length int, start string) (net.Conn, func() *reply) {
	conn, err := net.Dial("tcp", c.url[len("http://"):])
	must(c.t, err)
	c.t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST /%s HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n%s", query, length, start)
	return conn, func() *reply { return c.read(http.ReadResponse(bufio.NewReader(conn), nil)) }
}

// is checks the status and the error's code, and that nothing of the server shows.
func (r *reply) is(status int, code string) *reply {
	r.t.Helper()
	if r.err != nil || r.status != status || (r.Error == nil) != (code == "") || r.Error != nil && (r.Error.Code != code || r.Applied) {
		r.t.Fatalf("got %d %.2000s (%v), want %d %s", r.status, r.body, r.err, status, code)
	}
	for _, detail := range []string{"secret", "SQLSTATE", "numeric", "varying", "setval", "`"} {
		if r.header.Get("Content-Type") == "application/json" && bytes.Contains(r.body, []byte(detail)) {
			r.t.Errorf("the answer shows %q: %s", detail, r.body)
		}
	}
	return r
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
