// Command bench races kdag against kubectl, kapp and helmfile on fresh sandboxes, and
// prints the medians as Markdown. Run it from the module root. The method is in
// docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const buildTimeout = 20 * time.Minute

// A race is run once for each of -runs, and records what it measures.
type race struct {
	name string
	run  func(*bench, context.Context)
}

var races = []race{
	{"platform", (*bench).racePlatform},
	{"kubeflow", (*bench).raceLifecycle},
	{"plain", (*bench).racePlain},
	{"render", (*bench).raceRender},
	{"index", (*bench).raceIndex},
	{"hook", (*bench).raceHook},
	{"plan", (*bench).racePlan},
	{"waves", (*bench).raceWaves},
	{"growth", (*bench).raceGrowth},
	{"chains", (*bench).raceChains},
}

// A bench is one invocation: its settings, and what it has measured so far.
type bench struct {
	races, toolNames        []string
	runs                    int
	input, chains, platform string
	elastisys, baseline     string
	timeout                 time.Duration
	installOnly             bool

	dir   string // for the binary, generated input and output
	kdag  string
	tools []tool
	results
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if len(os.Args) > 1 && os.Args[1] == launchCommand {
		err = launch(ctx, os.Args[2], os.Args[3:])
	} else {
		err = run(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	b, err := parseFlags()
	if err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "kdag-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if err := b.build(ctx); err != nil {
		return err
	}
	b.findTools()
	// Runs are the outer loop, so that a slow spell of the machine hits every tool alike.
	for range b.runs {
		for _, r := range races {
			if slices.Contains(b.races, r.name) && ctx.Err() == nil {
				r.run(b, ctx)
			}
		}
	}
	b.print(ctx, os.Stdout)
	if len(b.failures) > 0 {
		return errors.New("not every run finished")
	}
	return ctx.Err()
}

func parseFlags() (*bench, error) {
	var raceNames []string
	for _, r := range races {
		raceNames = append(raceNames, r.name)
	}
	b := &bench{races: raceNames, toolNames: []string{kdag, kubectl, kapp, helmfile, bare}}
	listFlag(&b.races, "race", "races to run")
	listFlag(&b.toolNames, "tools", "tools in the kubeflow, platform and render races")
	flag.IntVar(&b.runs, "runs", 3, "runs of each race")
	flag.BoolVar(&b.installOnly, "install-only", false, "leave the second apply and the delete out of the kubeflow race")
	flag.StringVar(&b.input, "input", "../shared/corpus/kubeflow/install.yaml", "manifest file of the kubeflow race")
	flag.StringVar(&b.platform, "platform", "../shared/corpus/platform/helmfile.yaml", "helmfile of the platform race")
	flag.StringVar(&b.elastisys, "elastisys", "../shared/corpus/elastisys", "folder of the render race")
	flag.StringVar(&b.chains, "chains", "../shared/cases/uneven-chains.yaml", "manifest file of the chains race")
	flag.StringVar(&b.baseline, "baseline", "", "another kdag binary, to run in every race beside the one that is built")
	flag.DurationVar(&b.timeout, "timeout", 10*time.Minute, "limit for each step")
	flag.Parse()
	if flag.NArg() > 0 || b.runs < 1 || b.timeout <= 0 {
		return nil, errors.New("give only flags, with -runs and -timeout above zero")
	}
	if _, err := exec.LookPath(b.baseline); err != nil && b.baseline != "" {
		return nil, fmt.Errorf("-baseline: %w", err)
	}
	for name, path := range map[string]string{"kubeflow": b.input, "chains": b.chains, "platform": b.platform, "render": b.elastisys} {
		if _, err := os.Stat(path); err != nil && slices.Contains(b.races, name) {
			return nil, fmt.Errorf("the %s race has no input: %w", name, err)
		}
	}
	return b, nil
}

// listFlag narrows values, which starts as all the choices.
func listFlag(values *[]string, name, usage string) {
	choices := *values
	all := strings.Join(choices, ",")
	flag.Func(name, usage+" (default "+all+")", func(text string) error {
		*values = strings.Split(text, ",")
		for _, value := range *values {
			if !slices.Contains(choices, value) {
				return fmt.Errorf("%q is not among %s", value, all)
			}
		}
		return nil
	})
}

func (b *bench) build(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()
	fmt.Fprintln(os.Stderr, "building kdag")
	b.kdag = filepath.Join(b.dir, kdag)
	command := exec.CommandContext(ctx, "go", "build", "-o", b.kdag, "kdag.dev/kdag/cmd/kdag")
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("build kdag: %w", err)
	}
	return nil
}
