package pgtemp

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

const oldestVersion = 14

// binaries is one PostgreSQL installation.
type binaries struct {
	dir     string // holds postgres and initdb
	version int
}

func (b binaries) program(name string) string {
	return filepath.Join(b.dir, name+exeSuffix)
}

// findBinaries returns the installation that opts and the environment ask for,
// in a place where the sandbox's user can run it.
func findBinaries(ctx context.Context, box *Sandbox, opts *Options) (binaries, error) {
	version, err := wantedVersion(opts)
	if err != nil {
		return binaries{}, err
	}
	ignoreInstalled, err := strconv.ParseBool(cmp.Or(os.Getenv("DECANT_PG_DOWNLOAD"), "0"))
	if err != nil {
		return binaries{}, fmt.Errorf("DECANT_PG_DOWNLOAD is %q: set it to 1 or 0", os.Getenv("DECANT_PG_DOWNLOAD"))
	}
	if !ignoreInstalled && !opts.Download {
		for _, b := range installed(ctx) {
			if version == 0 || b.version == version {
				return b, nil
			}
		}
	}
	if ctx.Err() != nil { // the search was cut short, so it proves nothing
		return binaries{}, context.Cause(ctx)
	}

	version = cmp.Or(version, newestRelease)
	root, err := download(ctx, version, opts.Notify)
	if err != nil {
		return binaries{}, err
	}
	if !reachable(root) {
		// The cache is in root's home, which the server's user cannot enter.
		inside := box.Path("postgresql")
		if err := linkTree(root, inside); err != nil {
			return binaries{}, err
		}
		root = inside
	}
	return binaries{dir: filepath.Join(root, "bin"), version: version}, nil
}

// wantedVersion returns the major version that was asked for, or 0 for any.
func wantedVersion(opts *Options) (int, error) {
	text := os.Getenv("DECANT_PG_VERSION")
	if opts.Version != 0 || text == "" {
		return opts.Version, nil
	}
	version, err := strconv.Atoi(text)
	if err != nil || version < oldestVersion {
		return 0, fmt.Errorf("DECANT_PG_VERSION is %q: set it to a major version, %d or later", text, oldestVersion)
	}
	return version, nil
}

// installDirs are where packages put the server, which is seldom on PATH.
var installDirs = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
	`C:\Program Files\PostgreSQL\*\bin`,
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// installed lists the usable installations, newest first.
func installed(ctx context.Context) []binaries {
	var dirs []string
	if path, err := exec.LookPath("initdb"); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	for _, pattern := range installDirs {
		matches, _ := filepath.Glob(pattern) // fails only for a malformed pattern
		dirs = append(dirs, matches...)
	}

	var found []binaries
	for _, dir := range dirs {
		b := binaries{dir: dir}
		// Client packages install the same folder without the server.
		out, _ := exec.CommandContext(ctx, b.program("postgres"), "--version").Output()
		if match := versionPattern.FindSubmatch(out); match != nil {
			b.version, _ = strconv.Atoi(string(match[1]))
		}
		if b.version >= oldestVersion && reachable(dir) {
			found = append(found, b)
		}
	}
	slices.SortStableFunc(found, func(a, b binaries) int { return b.version - a.version })
	return found
}
