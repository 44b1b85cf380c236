package pgtemp

import (
	"os/exec"
	"path/filepath"
	"syscall"
)

const exeSuffix = ".exe"

// guardScript waits for its input to end, stops the processes whose command
// line names the sandbox, and removes the folder once they have let go of it.
const guardScript = `
[void][Console]::In.ReadToEnd()
$dir = $env:DECANT_SANDBOX
$name = Split-Path -Leaf $dir
Get-CimInstance Win32_Process |
	Where-Object { $_.CommandLine -like ('*' + $name + '*') } |
	ForEach-Object { Stop-Process -Id $_.ProcessId -Force -ErrorAction SilentlyContinue }
foreach ($try in 1..100) {
	Remove-Item -LiteralPath $dir -Recurse -Force -ErrorAction SilentlyContinue
	if (-not (Test-Path -LiteralPath $dir)) { exit 0 }
	Start-Sleep -Milliseconds 100
}
exit 1
`

type sandboxSys struct{}

func (b *Sandbox) startGuard() (err error) {
	b.guard = exec.Command("powershell", "-NoProfile", "-NonInteractive", "-Command", guardScript)
	b.guard.Dir = filepath.Dir(b.dir)
	b.guard.Env = append(b.guard.Environ(), "DECANT_SANDBOX="+b.dir)
	b.confine(b.guard)
	if b.leash, err = b.guard.StdinPipe(); err != nil {
		return err
	}
	return b.guard.Start()
}

func (b *Sandbox) releaseGuard() { _ = b.leash.Close() }

// confine keeps the console's Ctrl-C from reaching cmd.
func (*Sandbox) confine(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func (*Sandbox) own(string) error { return nil }

func reachable(string) bool { return true }
