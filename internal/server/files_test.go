package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

func TestAReportIsServedInEachFormat(t *testing.T) {
	f := new(fixture).start(t)
	for file, want := range map[string]string{
		"numbers.csv?raw=1":     "n,half 1,0.5 2,1.0",
		"numbers.json":          `[ {"n":1,"half":0.5}, {"n":2,"half":1.0} ]`,
		"numbers.jsonl?up_to=1": `{"n":1,"half":0.5}`,
		"echo.csv?say==1":       "\uFEFFsaid '=1",
		"echo.csv?say==1&raw=1": "said =1",
	} {
		got := f.get("/reports/"+file).want(t, http.StatusOK)
		if strings.Join(strings.Fields(got.body), "") != strings.ReplaceAll(want, " ", "") {
			t.Errorf("%s is %q", file, got.body)
		}
	}

	workbook, err := excelize.OpenReader(strings.NewReader(f.get("/reports/numbers.xlsx?up_to=2001").want(t, http.StatusOK).body))
	must(t, err)
	defer workbook.Close()
	if got, err := workbook.GetCellValue(workbook.GetSheetName(0), "B2002"); got != "1,000.50" {
		t.Errorf("the last cell shows %q, %v", got, err)
	}
	name := f.get("/reports/größe.csv").want(t, http.StatusOK).header.Get("Content-Disposition")
	if !strings.HasPrefix(name, "attachment") || !strings.Contains(name, "gr%C3%B6%C3%9Fe.csv") {
		t.Errorf("the file is named by %q", name)
	}
}

func TestABadRequestGetsAStatusAndNeitherAFileNorSQL(t *testing.T) {
	f := new(fixture).start(t)
	for _, c := range []struct {
		path   string
		status int
		text   string
	}{
		{"/reports/nope.csv", 404, "no such report"},
		{"/reports/nope", 404, "No such report"},
		{"/reports/numbers.sql", 404, "use one of xlsx"},
		{"/reports/..%2Fnumbers.csv", 404, "no such report"},
		{"/assets/..%2Ftemplates%2Fparts.html", 400, ""},
		{"/reports/numbers.csv?up_to=many", 400, `"up_to" must be a whole number`},
		{"/reports/numbers.csv?upto=1", 400, `"upto" is not a parameter`},
		{"/reports/numbers.csv?up_to=1;x", 400, "cannot be read"},
		{"/reports/numbers?up_to=%zz", 400, "cannot be read"},
		{"/reports/echo.csv", 400, `"say" needs a value`},
		{"/reports/broken.xlsx", 500, "log says why"},
		{"/reports/broken?_as=preview", 500, "The report failed"},
	} {
		got := f.get(c.path).want(t, c.status, c.text)
		if got.header.Get("Content-Disposition") != "" || strings.Contains(got.body, "secret_column") || strings.Contains(got.body, "division") {
			t.Errorf("%s: got %v and %q", c.path, got.header, got.body)
		}
	}
}

func TestAFailureAfterTheFirstByteAbortsTheDownload(t *testing.T) {
	f := new(fixture).start(t)
	if got := f.get("/reports/broken.csv?rows=200000", "Accept", "text/html", "Accept-Encoding", "identity"); got.err == nil && got.status == http.StatusOK {
		t.Errorf("half a file of %d bytes looks whole", len(got.body))
	}
	if cause := fmt.Sprint(f.logged("download", 1)[0]["error"]); !strings.Contains(cause, "division by zero") {
		t.Errorf("the log says %q", cause)
	}
}

func TestRequestsForTheSameValuesShareOneQuery(t *testing.T) {
	f := new(fixture).start(t)
	answers := make([]answer, 20)
	var clients sync.WaitGroup
	for i := range answers {
		clients.Go(func() { answers[i] = f.get("/reports/shared.csv?n=" + []string{"", "1", "01"}[i%3]) })
	}
	clients.Wait()
	for _, a := range answers {
		a.want(t, http.StatusOK, answers[0].body)
	}
	f.awaitMetric("decant_queries_total 1")

	whole := f.get("/reports/shared.csv", "Accept-Encoding", "identity")
	f.get("/reports/shared.csv", "Accept-Encoding", "identity", "If-None-Match", whole.header.Get("ETag")).want(t, http.StatusNotModified)
	f.get("/reports/shared.csv", "Range", "bytes=12-").want(t, http.StatusPartialContent, whole.body[12:])
	f.get("/reports/shared.csv", "Range", "bytes=999-", "Accept", "text/html").want(t, http.StatusRequestedRangeNotSatisfiable)
	f.get("/reports/shared.csv?n=2").want(t, http.StatusOK, "\n2,")
}

func TestEachDownloadIsLoggedOnceAndCounted(t *testing.T) {
	f := new(fixture).start(t)
	body := f.get("/reports/echo.json?say=personal", "Accept-Encoding", "identity").want(t, http.StatusOK).body
	line := f.logged("download", 1)[0]
	got := fmt.Sprintln(line["level"], line["report"], line["format"], line["status"], line["rows"], line["bytes"], line["shared"])
	if want := fmt.Sprintln("INFO echo json 200 1", len(body), false); got != want || line["client"] == nil || line["seconds"] == nil {
		t.Errorf("the line is %v", line)
	}

	f.get("/reports/made-up.csv")
	f.get("/reports/broken.csv")
	f.get("/reports/numbers?_as=preview")
	if n := len(f.logged("download", 3)); n != 3 || strings.Contains(f.log.String(), "personal") {
		t.Errorf("the log is:\n%s", &f.log)
	}
	metrics := f.get("/metrics").want(t, http.StatusOK,
		`decant_downloads_total{format="json",report="echo",status="200"} 1`,
		`decant_downloads_total{format="csv",report="broken",status="500"} 1`,
		`decant_downloads_total{format="",report="",status="404"} 1`,
		`decant_download_seconds_count{report="echo"} 1`,
		"decant_spool_memory_bytes", "decant_pool_gets_total{pool=", "go_goroutines")
	if strings.Contains(metrics.body, "made-up") {
		t.Error("a client made up a label")
	}
}

func TestReportsRunThroughPgBouncerAndLeaveNoSettingBehind(t *testing.T) {
	files := reports()
	files["größe.sql"].Data = []byte("SET work_mem = '77MB';\nSELECT current_setting('work_mem')")
	bouncer := pgtest.PgBouncer(t, pgtest.URL(t), pgtest.TransactionMode, "default_pool_size = 1")
	f := &fixture{database: bouncer}
	f.config.Reports = files
	f.start(t)

	answers := make([]answer, 12)
	var clients sync.WaitGroup
	for i := range answers {
		clients.Go(func() { answers[i] = f.get(fmt.Sprintf("/reports/echo.jsonl?say=%d", i)) })
	}
	clients.Wait()
	for i, a := range answers {
		a.want(t, http.StatusOK, fmt.Sprintf(`{"said":"%d"}`, i))
	}
	f.get("/reports/numbers?up_to=500000").want(t, http.StatusOK, "the first 20 rows")
	f.get("/reports/größe.csv").want(t, http.StatusOK, "77MB")
	f.get("/healthz").want(t, http.StatusOK)
	f.server.Reload(t.Context())
	f.logged("reloaded", 1)

	left := pgtest.ConnectTo(t, bouncer).PgConn().ExecParams(t.Context(), "SHOW work_mem", nil, nil, nil, nil).Read()
	if must(t, left.Err); string(left.Rows[0][0]) == "77MB" {
		t.Error("a report's setting stayed on the pooled connection")
	}
}
