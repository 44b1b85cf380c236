package version

import (
	"runtime/debug"
	"testing"
)

func TestEachKindOfBuildHasAVersion(t *testing.T) {
	const commit, unknown = "v0.0.0-20260102030405-0123456789ab+dirty", "devel, commit not recorded"
	for _, c := range []struct {
		build, release string
		module         debug.Module
		want           string
	}{
		{"a release", "v1.2.0", debug.Module{Version: commit}, "v1.2.0"},
		{"go install at a tag", "", debug.Module{Version: "v1.1.0"}, "v1.1.0"},
		{"go install in a clone", "", debug.Module{Version: commit}, commit},
		{"go run", "", debug.Module{Version: "(devel)"}, unknown},
		{"no build information", "", debug.Module{}, unknown},
		{"replaced by a folder", "", debug.Module{Version: "v0.0.0", Replace: &debug.Module{Version: "(devel)"}}, unknown},
		{"replaced by a fork", "", debug.Module{Version: "v0.0.0", Replace: &debug.Module{Version: "v1.0.1"}}, "v1.0.1"},
	} {
		if got := choose(c.release, c.module); got != c.want {
			t.Errorf("%s: got %q, want %q", c.build, got, c.want)
		}
	}
}
