package e2e

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// onTerminal runs kdag on a pseudo-terminal, with an answer typed ahead.
func (b *bed) onTerminal(answer string, code int, args ...string) output {
	return b.onTerminalAfter(nil, answer, code, args...)
}

// onTerminalAfter answers once kdag has asked and meanwhile, if there is one, has returned.
func (b *bed) onTerminalAfter(meanwhile func(), answer string, code int, args ...string) output {
	command := b.command(args...)
	command.Env = append(command.Env, "TERM=xterm", "NO_COLOR=1")
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 80})
	must(b.T, err)
	var shown bytes.Buffer
	if meanwhile != nil {
		for !strings.Contains(shown.String(), "[y/N]") {
			if _, err := io.CopyN(&shown, terminal, 1); err != nil {
				b.Fatalf("%v asked nothing:\n%s", args, &shown)
			}
		}
		meanwhile()
	}
	_, err = terminal.WriteString(answer)
	must(b.T, err)
	_, _ = io.Copy(&shown, terminal) // a terminal ends with an error
	if err := command.Wait(); command.ProcessState.ExitCode() != code {
		b.Fatalf("%v: got %v, want exit code %d:\n%s", args, err, code, &shown)
	}
	must(b.T, terminal.Close())
	return output{t: b.T, stdout: strings.ReplaceAll(shown.String(), "\r", "")}
}

func TestOnATerminalARemovalAsksFirst(t *testing.T) {
	b := shared(t).in("terminal")
	file := b.file(deployment("web"))
	b.onTerminal("", 0, "apply", file).has("deployment/web", "Apply finished").lacks("[y/N]", "\x1b[32m")
	b.onTerminal("n\n", 1, "delete", file)
	b.wantPresent("deployment/web")
	b.onTerminal("y\n", 0, "delete", file).has("deployment/web", "[y/N]", "Delete finished")
	b.wantGone("deployment/web")
}
