// Package version says which build of a command is running.
package version

import (
	"runtime"
	"runtime/debug"
)

// release is set by the linker in a release's binaries: see .goreleaser.yaml.
var release string

// String returns the version, the Go release and the platform, such as
// "v1.2.0 (go1.26.1, linux/amd64)".
func String() string {
	var module debug.Module
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main
	}
	return choose(release, module) + " (" + runtime.Version() + ", " + runtime.GOOS + "/" + runtime.GOARCH + ")"
}

// choose prefers the linker's word to the go command's, which is a tag or a
// pseudo-version that names the commit.
func choose(release string, module debug.Module) string {
	if module.Replace != nil {
		module = *module.Replace // the replaced version is only a placeholder
	}
	switch {
	case release != "":
		return release
	case module.Version != "" && module.Version != "(devel)":
		return module.Version
	default:
		return "devel, commit not recorded"
	}
}
