// Package long is the switch for the tests that together take minutes. They run only with go test -tags long.
package long

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// enabled is set by the build tag. The tests themselves have no tag, so they are always compiled, vetted and linted.
var enabled bool

// Test marks a long test, and skips it without the tag.
// Its name must start with TestLong, which is how CI selects it. Under e2e any name will do, since CI runs those packages whole.
func Test(t testing.TB) {
	t.Helper()
	folder, _ := os.Getwd() // that of the test's package
	if !strings.HasPrefix(t.Name(), "TestLong") && filepath.Base(folder) != "e2e" && filepath.Base(filepath.Dir(folder)) != "e2e" {
		t.Fatal("the name of a long test must start with TestLong")
	}
	if !enabled {
		t.Skip("skipped, as it is a long test: pass -tags long")
	}
}
