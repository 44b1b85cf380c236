package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/pgrows"
)

func cpu() time.Duration {
	var r syscall.Rusage
	syscall.Getrusage(0, &r)
	return time.Duration(r.Utime.Nano() + r.Stime.Nano())
}

type sink struct{}

func (sink) Write(p []byte) (int, error) { return len(p), nil }

func main() {
	runtime.GOMAXPROCS(1)
	ctx := context.Background()
	conn, _ := pgx.Connect(ctx, "host=/tmp port=55471 user=postgres")
	if p := os.Getenv("PROF"); p != "" {
		f, _ := os.Create(p)
		pprof.StartCPUProfile(f)
		defer pprof.StopCPUProfile()
	}
	for _, t := range os.Args[1:] {
		name, compact := strings.CutSuffix(t, "+")
		best, size := time.Hour, int64(0)
		for range 3 {
			s := cpu()
			sum, err := decant.Export(ctx, sink{}, decant.XLSX, pgrows.Query(conn, "table "+name), &decant.ExportOptions{Compact: compact})
			if err != nil {
				panic(err)
			}
			best, size = min(best, cpu()-s), sum.Bytes
		}
		fmt.Printf("%s %dms %.2fMB | ", t, best.Milliseconds(), float64(size)/1e6)
	}
	fmt.Println()
}
