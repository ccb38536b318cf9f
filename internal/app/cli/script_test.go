package cli_test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"kdag.dev/kdag/internal/app/cli"
	"kdag.dev/kdag/internal/testing/corpus"
)

var update = flag.Bool("update", false, "rewrite the expected output")

func TestMain(m *testing.M) {
	kdag := func() { os.Exit(cli.Main(os.Args)) }
	testscript.Main(m, map[string]func(){"kdag": kdag, "kubectl-kdag": kdag, "kubectl_complete-kdag": kdag})
}

// The scripts have no home folder, and so no kubeconfig and no cluster.
func TestScripts(t *testing.T) {
	shop, err := filepath.Abs("../../../examples/shop")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Values["t"] = env.T()
			return os.CopyFS(filepath.Join(env.WorkDir, "shop"), os.DirFS(shop))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "needs": needs},
	})
}

// needs skips the rest of a script if a program is absent. In CI, it fails.
func needs(ts *testscript.TestScript, _ bool, args []string) {
	corpus.Program(ts.Value("t").(testing.TB), args[0])
}

// exits runs a command, and wants the exit code that is its first argument.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
