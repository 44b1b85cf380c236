package downloads

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/xuri/excelize/v2"
	"golang.org/x/sync/errgroup"

	"github.com/decant-db/decant/bench/harness"
)

// A load is a crowd of clients against one side's server.
type load struct {
	side, databaseURL string
	clients           int
	files             [][]byte // of the last run
}

func (l *load) run(t *harness.Trial) (err error) {
	server := harness.ChildCommand(t.Context(), serverChild, l.side, l.databaseURL)
	stdin, err := server.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := server.StdoutPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stdin.Close(), server.Wait()) }()
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return fmt.Errorf("the server gave no address: %w", err)
	}

	if err := l.crowd(t, "http://"+strings.TrimSpace(address)); err != nil {
		return err
	}
	t.Set(harness.Memory, harness.PeakMemory(server.Process.Pid))
	return nil
}

func (l *load) crowd(t *harness.Trial, url string) error {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	warmUp, err := fetch(t.Context(), client, url+"/warm-up", "", 0)
	if err != nil {
		return err
	}

	l.files = make([][]byte, l.clients)
	latencies := make([]time.Duration, l.clients)
	group, ctx := errgroup.WithContext(t.Context())
	t.ResetTimer()
	start := time.Now()
	for i := range l.clients {
		group.Go(func() (err error) {
			l.files[i], err = fetch(ctx, client, url+"/authors", "", len(warmUp))
			latencies[i] = time.Since(start)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	t.Set(perSecond, float64(l.clients)/time.Since(start).Seconds())
	t.Latencies(latencies)
	t.Set(harness.Output, float64(len(warmUp)))
	return nil
}

// fetch sends the bearer token unless it is "".
func fetch(ctx context.Context, client *http.Client, url, token string, sizeHint int) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	file := bytes.NewBuffer(make([]byte, 0, sizeHint+bytes.MinRead))
	if _, err := io.Copy(file, resp.Body); err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", resp.Status, file)
	}
	return file.Bytes(), nil
}

// check reads every distinct file of the last run, cell by cell.
func (l *load) check(want [][]string) error {
	slices.SortFunc(l.files, bytes.Compare)
	for _, file := range slices.CompactFunc(l.files, bytes.Equal) {
		book, err := excelize.OpenReader(bytes.NewReader(file))
		if err != nil {
			return err
		}
		got, err := book.GetRows(book.GetSheetName(0), excelize.Options{RawCellValue: true})
		if err = errors.Join(err, book.Close()); err != nil {
			return err
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			return fmt.Errorf("a workbook's %d rows differ from the table's header and %d rows", len(got), len(want)-1)
		}
	}
	return nil
}

// readAuthors returns the header and the rows, as PostgreSQL prints them.
func readAuthors(ctx context.Context, conn *pgx.Conn) ([][]string, error) {
	result := conn.PgConn().ExecParams(ctx, query, nil, nil, nil, nil).Read()
	cells := make([][]string, 1+len(result.Rows))
	for _, field := range result.FieldDescriptions {
		cells[0] = append(cells[0], field.Name)
	}
	for i, row := range result.Rows {
		for _, value := range row {
			cells[i+1] = append(cells[i+1], string(value))
		}
	}
	return cells, result.Err
}
