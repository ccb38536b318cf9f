package e2e

import (
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

func TestLongAnUnreachableClusterIsOneLine(t *testing.T) {
	long.Test(t)
	b := fresh(t)
	kubeconfig := b.observer()
	must(t, b.box.Stop())
	out := b.exits(1, "apply", "--quiet", "--kubeconfig", kubeconfig, "../examples/shop").has("cannot reach the cluster")
	if strings.Count(out.String(), "\n") != 1 {
		t.Errorf("got:\n%s", out)
	}
}
