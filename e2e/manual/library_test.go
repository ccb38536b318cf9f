package manual_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

var goBlock = regexp.MustCompile("(?s)```go\n(.*?)```")

func TestLongTheLibrarysProgramRunsOutsideTheCheckout(t *testing.T) {
	long.Test(t)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	clone, err := filepath.Abs(root)
	must(err)
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(clone, name))
		must(err)
		return string(text)
	}
	// The clone's own requirements stand in for go mod tidy, which would need the network.
	folder := t.TempDir()
	for name, text := range map[string]string{
		"main.go": goBlock.FindStringSubmatch(read("docs/library.md"))[1],
		"go.sum":  read("go.sum"),
		"go.mod": strings.Replace(read("go.mod"), "module kdag.dev/kdag", "module example.com/deploy", 1) +
			"require kdag.dev/kdag v0.0.0\nreplace kdag.dev/kdag => " + clone + "\n",
	} {
		must(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	box, err := sandbox.Start(t.Context(), sandbox.Options{})
	must(err)
	defer func() { must(box.Stop()) }()
	command := exec.CommandContext(t.Context(), "go", "run", ".", "shop", filepath.Join(clone, "examples", "shop"))
	command.Dir, command.Env = folder, append(os.Environ(), "KUBECONFIG="+box.Kubeconfig())
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "ready shop/deployment/web") {
		t.Errorf("%v\n%s", err, output)
	}
}
