package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/load"
	"github.com/decant-db/decant/pgrows"
)

func newImportCommand() *cobra.Command {
	var job importJob
	cmd := &cobra.Command{
		Use:   "import FILE --table NAME [--create] [--replace | --upsert KEY] [--rejects FILE] [--dry-run]",
		Short: "Load an xlsx, CSV or JSON file into a table",
		Long: `Load an xlsx, CSV, TSV, JSON or JSON Lines file into a table.

FILE may be gzipped, and - is standard input. The format, the delimiter and the
header are found from the content, and columns are matched by their headings.
All the rows go in or none. A value that reads two ways, such as 03/04/2025, is
never guessed: the error names the flag that settles it.`,
		Example: `  decant import stock.xlsx --table stock --create --dry-run
  decant import stock.xlsx -d shop --table stock --create --type sku=text
  decant import prices.csv --table prices --upsert sku --rejects bad.csv
  gunzip -c dump.jsonl.gz | decant import - --table events --replace`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return withHint(errors.New("import takes one file, or - for standard input"), "See 'decant import --help'.")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := job.parse(); err != nil {
				return err
			}
			return job.run(cmd, args[0])
		},
	}
	job.register(cmd.Flags())
	return cmd
}

func (j *importJob) run(cmd *cobra.Command, name string) error {
	in := cmd.InOrStdin()
	if j.opts.Name = "standard input"; name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		in, j.opts.Name = file, name
	}
	if err := j.checkInput(in); err != nil {
		return err
	}

	ctx, stop := interruptible(cmd.Context())
	defer stop()
	ctx, cancel := withTimeout(ctx, j.timeout)
	defer cancel()
	var db pgrows.DB
	if optional := j.opts.DryRun && j.opts.Create; !optional || j.namesDatabase() {
		switch conn, err := j.connection.connect(ctx); {
		case err == nil:
			defer disconnect(ctx, conn)
			db = conn
		case !optional || ctx.Err() != nil:
			return err
		default:
			cmd.PrintErrf("Warning: going on without the database: %v\n", err)
		}
	}
	return j.load(ctx, cmd, db, in)
}

// checkInput refuses a folder, and the file that the rejects would replace.
func (j *importJob) checkInput(in io.Reader) error {
	file, ok := in.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return fmt.Errorf("%s is a folder, not a file", j.opts.Name)
	}
	if rejects, err := os.Stat(j.rejectsName); err == nil && info.Mode().IsRegular() && os.SameFile(info, rejects) {
		return fmt.Errorf("--rejects would overwrite %s, which is being imported: give it another name", j.rejectsName)
	}
	return nil
}

// namesDatabase reports whether the user has said which database they mean.
func (j *importJob) namesDatabase() bool {
	return j.connection.connString() != "" ||
		slices.ContainsFunc([]string{"PGDATABASE", "PGHOST", "PGHOSTADDR", "PGSERVICE"}, func(name string) bool { return os.Getenv(name) != "" })
}

func (j *importJob) load(ctx context.Context, cmd *cobra.Command, db pgrows.DB, in io.Reader) error {
	start := time.Now()
	var rejects *output
	if j.rejectsName != "" {
		var err error
		if rejects, err = openOutput(ctx, j.rejectsName, cmd.OutOrStdout()); err != nil {
			return err
		}
		defer rejects.discard()
		j.opts.Rejects = rejectsFile{rejects}
		j.opts.RejectsFormat, _ = decant.ParseFormat(strings.TrimPrefix(filepath.Ext(j.rejectsName), ".")) // or else the default
	}

	var bar *progress
	j.opts.Progress = func(at decant.Progress) {
		if bar == nil && at.Rows > 0 && !j.quiet {
			total := int64(-1)
			if at.Size > 0 {
				total = at.Size + 1 // so that the bar does not finish between passes
			}
			bar = startProgress(cmd.ErrOrStderr(), true, "Reading", total)
		}
		bar.update(at)
	}
	summary, err := decant.Import(ctx, db, j.table, in, &j.opts)
	bar.clear()

	if j.opts.DryRun {
		if err := printDryRun(cmd.OutOrStdout(), &summary); err != nil {
			return err
		}
	}
	for _, warning := range summary.Warnings {
		cmd.PrintErrln("Warning: " + warning)
	}
	if err != nil {
		return j.explain(err, &summary)
	}
	j.summarise(cmd, &summary, elapsed(start))
	return j.reportRejects(rejects, summary.Rejected)
}

// A rejectsFile takes its name when Import flushes it, which is before the
// commit and only if there are rejects. So no row is ever in neither place.
type rejectsFile struct{ *output }

func (f rejectsFile) Flush() error { return f.close() }

// reportRejects tells of the rejects. With none, it empties a file from an
// earlier run, which would pass for them.
func (j *importJob) reportRejects(file *output, count int64) error {
	if count > 0 {
		var caution string
		if j.opts.Replace {
			caution = ", without --replace"
		}
		return withStatus(exitRejected, fmt.Errorf("%s rejected; the reasons are in the last column of %s, which can be corrected and imported%s",
			counted(count, "row"), j.rejectsName, caution))
	}
	if _, err := os.Stat(j.rejectsName); err == nil {
		if err := file.close(); err != nil {
			return fmt.Errorf("the import is done and rejected nothing, but the rejects of an earlier run remain: %w", err)
		}
	}
	return nil
}

// explain gives an error of Import its exit status and its hint.
func (j *importJob) explain(err error, summary *decant.ImportSummary) error {
	if errors.Is(err, decant.ErrOption) {
		return withStatus(exitLocal, err)
	}
	if _, ok := errors.AsType[*decant.ImportError](err); ok {
		hint := "Correct the file, use --null for text that means NULL, or set such rows aside with --rejects FILE."
		if !j.opts.DryRun {
			hint = "Nothing was imported. " + hint
		}
		return withStatus(exitData, withHint(errors.New(strings.ReplaceAll(err.Error(), "\n", "\ndecant: ")), hint))
	}
	if rowErr, ok := errors.AsType[*load.RowError](err); ok { // its text has the server's detail already
		return withStatus(exitData, withHint(errors.New(err.Error()), strings.TrimSpace(rowErr.Err.Hint+" Nothing was imported.")))
	}
	_, refused := errors.AsType[*load.RefusalError](err)
	unreadable := errors.Is(err, decant.ErrBadFile)
	if !refused && !unreadable && !errors.Is(err, errTimeout) {
		return err
	}
	if refused && len(summary.Detected) > 0 && !j.opts.DryRun {
		err = withHint(err, "Nothing was imported. The file was read as "+strings.Join(summary.Detected, "; ")+".")
	}
	return withStatus(exitStatus(err, exitData), err)
}
