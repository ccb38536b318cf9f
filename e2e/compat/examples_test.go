package compat_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

// releasedExamples lists the packages in testdata/released, which hold the godoc examples of the release unchanged.
func releasedExamples(t *testing.T) (packages []string) {
	files, err := filepath.Glob("testdata/released/*/example_test.go")
	must(t, err)
	if len(files) != 5 {
		t.Fatalf("want the examples of five packages, and found %v", files)
	}
	for _, file := range files {
		packages = append(packages, "./"+filepath.Dir(file))
	}
	return packages
}

func runGo(t *testing.T, args ...string) {
	if out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput(); err != nil {
		t.Errorf("go %v: %v\n%s", args, err, out)
	}
}

func TestTheReleasedExamplesCompile(t *testing.T) {
	// With -export, go list compiles the packages and does not link them.
	runGo(t, append([]string{"list", "-export", "-test"}, releasedExamples(t)...)...)
}

func TestLongTheReleasedExamplesPrintTheSame(t *testing.T) {
	long.Test(t)
	runGo(t, append([]string{"test", "-vet=off"}, releasedExamples(t)...)...)
}
