package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/decant-db/decant/pglock"
)

// listLocks shows every lock, or the one in names.
func listLocks(cmd *cobra.Command, connection *connectionFlags, names []string) error {
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	conn, err := connection.connect(ctx)
	if err != nil {
		return err
	}
	defer disconnect(ctx, conn)

	entries, err := pglock.List(ctx, conn)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return err
	}
	if len(names) > 0 {
		entries = slices.DeleteFunc(entries, func(e pglock.Entry) bool { return e.IsPair || e.Key != pglock.Key(names[0]) })
	}
	return printLocks(cmd.OutOrStdout(), entries, names)
}

// printLocks writes a table. The server knows only keys, so a lock has a name
// only if the user or a waiting or holding decant has given one that fits.
func printLocks(w io.Writer, entries []pglock.Entry, names []string) error {
	for _, e := range entries {
		if name, ok := strings.CutPrefix(e.Application, lockApplication); ok {
			names = append(names, name)
		}
	}
	nameOf := make(map[int64]string)
	for _, name := range names {
		nameOf[pglock.Key(name)] = name
	}

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NAME\tKEY\tSTATE\tMODE\tPID\tUSER\tCLIENT\tWAITED\tAPPLICATION")
	for _, e := range entries {
		name, key, state, mode, pid, waited := nameOf[e.Key], strconv.FormatInt(e.Key, 10), "held", "exclusive", "", ""
		if e.IsPair {
			name, key = "", fmt.Sprintf("%d,%d", int32(e.Key>>32), int32(e.Key))
		}
		if e.Waiting {
			seconds := int(e.Waited.Seconds())
			state, waited = "waiting", fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
		}
		if e.Shared {
			mode = "shared"
		}
		if e.PID != 0 {
			pid = strconv.Itoa(e.PID)
		}
		cells := []string{name, key, state, mode, pid, e.User, e.Client, waited, e.Application}
		for i, cell := range cells {
			cells[i] = printable(cmp.Or(cell, "-"))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printable quotes text that would break the table or steer the terminal.
func printable(s string) string {
	if strings.ContainsFunc(s, unicode.IsControl) {
		return strconv.Quote(s)
	}
	return s
}
