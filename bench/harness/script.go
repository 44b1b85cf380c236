package harness

import (
	"bytes"
	"fmt"
	"os/exec"
)

// A Script is the source of a Python program that runs a peer. With the argument
// --version it prints the peer's name and version. With any others it does a job,
// and prints the wall and CPU seconds of the part that is to be timed.
type Script string

// Probe returns the [Side.Skip] for the script's peer.
func (s Script) Probe(b *Bench) (skip string) {
	return b.Probe("python3", "-c", string(s), "--version")
}

// Run runs the script, and takes its times and its [Memory] as the trial's.
func (s Script) Run(t *Trial, args ...string) error {
	var out bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "python3", append([]string{"-c", string(s)}, args...)...)
	cmd.Stdout = &out
	if err := t.Exec(cmd); err != nil {
		return err
	}
	var wall, cpu float64
	if _, err := fmt.Fscan(&out, &wall, &cpu); err != nil {
		return err
	}
	t.Set(Time, wall)
	t.Set(CPU, cpu)
	return nil
}
