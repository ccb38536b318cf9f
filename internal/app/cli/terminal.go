package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/planner"
)

func isTerminal(f file) bool { return term.IsTerminal(int(f.Fd())) }

func interactive(f file) bool { return isTerminal(f) && os.Getenv("TERM") != "dumb" }

func colorful(f file) bool { return interactive(f) && os.Getenv("NO_COLOR") == "" }

// confirm shows what a plan removes, and asks.
func (a *app) confirm(ctx context.Context, plan *planner.Plan) error {
	report.Removals(a.stderr, plan)
	return a.ask(ctx)
}

var errNoTerminal = &executor.RefusedError{Reason: "this would remove objects, and there is no terminal to ask on: pass --yes"}

// ask returns nil if the user says yes.
func (a *app) ask(ctx context.Context) error {
	keyboard := a.stdin
	// The manifests may have come through standard input.
	if !isTerminal(keyboard) && isTerminal(a.stderr) {
		if tty, err := os.Open("/dev/tty"); err == nil {
			defer tty.Close() //nolint:errcheck // only read
			keyboard = tty
		}
	}
	if !isTerminal(keyboard) || !isTerminal(a.stderr) {
		return errNoTerminal
	}
	fmt.Fprint(a.stderr, "Go ahead? [y/N] ")
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(keyboard).ReadString('\n') // no answer is a no
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answered:
		if answer != "y" && answer != "yes" {
			return errors.New("not confirmed, so nothing was changed")
		}
		return nil
	}
}
