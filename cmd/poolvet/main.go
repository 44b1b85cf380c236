// Poolvet reports misuse of sync.Pool and of decant's pools.
//
// Usage:
//
//	poolvet ./...
//	go vet -vettool="$(which poolvet)" ./...
package main

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/decant-db/decant/internal/sys/version"
	"github.com/decant-db/decant/poolvet"
)

const examples = `

Examples:
  poolvet ./...
  poolvet -test=false ./internal/...
  go vet -vettool="$(which poolvet)" ./...
  poolvet --version`

func main() {
	// Not a registered flag, because go vet would offer it as one of its own.
	// -V=full, with which go vet keys its cache, is left to the driver.
	if len(os.Args) == 2 && slices.Contains([]string{"--version", "-version", "-V"}, os.Args[1]) {
		fmt.Println("poolvet version", version.String())
		return
	}
	analyzer := *poolvet.Analyzer
	analyzer.Doc += examples
	singlechecker.Main(&analyzer)
}
