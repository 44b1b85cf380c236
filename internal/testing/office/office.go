// Package office runs LibreOffice for tests.
package office

import (
	"net/url"
	"os/exec"
	"path"
	"path/filepath"
	"testing"

	"github.com/decant-db/decant/internal/testing/testenv"
)

// Convert opens the files and saves them through a filter, such as "xlsx" or
// "pdf". It returns the folder of the results. Without LibreOffice it ends the
// test as testenv.Missing does.
func Convert(t testing.TB, filter string, files ...string) (dir string) {
	t.Helper()
	program, dir := testenv.Program(t, "soffice", "libreoffice"), t.TempDir()
	// With a profile of its own, it does not hand the job to a running office.
	profile := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(t.TempDir()))}
	args := append([]string{"-env:UserInstallation=" + profile.String(), "--headless", "--convert-to", filter, "--outdir", dir}, files...)
	if out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
	return dir
}
