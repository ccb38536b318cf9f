// Package long is the switch for the tests that take minutes. They run only with go test -tags long.
package long

import (
	"strings"
	"testing"
)

// enabled is set by the build tag. The tests themselves have no tag, so they are always compiled, vetted and linted.
var enabled bool

// Test marks a long test, and skips it without the tag. Its name must start with TestLong, which is how CI selects it.
func Test(t testing.TB) {
	t.Helper()
	if !strings.HasPrefix(t.Name(), "TestLong") {
		t.Fatal("the name of a long test must start with TestLong")
	}
	if !enabled {
		t.Skip("skipped, as it is a long test: pass -tags long")
	}
}
