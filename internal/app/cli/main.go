// Package cli is kdag's command line: flags in, one library call, a report out.
package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the providers that kubectl has
	"k8s.io/klog/v2"
)

// softMemoryLimit makes the collector work harder on the largest inputs, where the heap would otherwise double.
const softMemoryLimit = 600 << 20

// An app is one invocation.
type app struct {
	stdin          *os.File
	stdout, stderr *stream
	// name is how the user called kdag, and args what followed.
	name string
	args []string
	connection
	// temporary lists the files to remove at the end.
	temporary []string
}

// Main runs kdag with the process's own streams and signals, and returns its exit code.
func Main(args []string) int {
	klog.SetLogger(logr.Discard())                 // every error that matters is returned too
	slog.SetDefault(slog.New(slog.DiscardHandler)) // Helm logs through this, and through package log, which follows it
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	// A reader that goes away must not end an apply halfway.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restore()
	context.AfterFunc(ctx, restore) // a second Ctrl-C ends kdag at once

	a := &app{stdin: os.Stdin, name: "kdag", args: args[1:]}
	a.stdout, a.stderr = &stream{file: os.Stdout, interrupted: ctx.Done()}, &stream{file: os.Stderr, interrupted: ctx.Done()}
	rest := joinParallel(a.args)
	switch strings.TrimSuffix(filepath.Base(args[0]), ".exe") {
	case "kubectl-kdag":
		a.name = "kubectl kdag"
	case "kubectl_complete-kdag":
		rest = append([]string{cobra.ShellCompRequestCmd}, rest...)
	}
	root := a.root()
	root.SetArgs(rest)
	command, err := root.ExecuteContextC(ctx)
	for _, file := range a.temporary {
		_ = os.Remove(file) // it holds nothing private
	}
	return a.exit(ctx, command, err)
}

// joinParallel lets "--parallel 8" work beside a bare "--parallel", which pflag cannot do.
func joinParallel(args []string) []string {
	joined := make([]string, 0, len(args))
	for i := 0; i < len(args); i++ {
		switch {
		case args[i] == "--":
			return append(joined, args[i:]...)
		case args[i] == "--parallel" && i+1 < len(args) && args[i+1] != "" && strings.Trim(args[i+1], "0123456789") == "":
			joined = append(joined, "--parallel="+args[i+1])
			i++
		default:
			joined = append(joined, args[i])
		}
	}
	return joined
}
