//go:build unix && !race && !poolcheck

package doctest

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// checkHelpAndVersions asks the commands in bin what they are, and how to use
// them.
func checkHelpAndVersions(t *testing.T, bin string) {
	t.Helper()
	output := func(command ...string) string {
		out, _ := exec.CommandContext(t.Context(), filepath.Join(bin, command[0]), command[1:]...).CombinedOutput()
		return string(out)
	}
	var commands [][]string
	for _, name := range []string{"decant", "poolprof", "poolvet"} {
		commands = append(commands, []string{name})
		for _, flag := range []string{"--version", "-V"} {
			if got := output(name, flag); !regexp.MustCompile(`^` + name + ` version \S.* \(go.*, \w+/\w+\)\n$`).MatchString(got) {
				t.Errorf("%s %s prints %q", name, flag, got)
			}
		}
	}
	for _, m := range regexp.MustCompile(`(?m)^(\w+)\t`).FindAllStringSubmatch(output("decant", "__complete", ""), -1) {
		if m[1] != "help" {
			commands = append(commands, []string{"decant", m[1]})
		}
	}
	if len(commands) == 3 {
		t.Error("decant lists no commands")
	}
	for _, command := range commands {
		if help := output(append(command, "--help")...); !strings.Contains(help, "\nExamples:\n") {
			t.Errorf("the help of %s has no examples:\n%s", command, help)
		}
	}
}
