package e2e

import (
	"regexp"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
)

func TestLongKfctlsKubeflowInstallsAndDeletesOnTheOldestServer(t *testing.T) {
	long.Test(t)
	for _, version := range []string{"1.2", "1.0"} {
		t.Run(version, func(t *testing.T) {
			kfdef := corpus.Path(t, "kubeflow-"+version, "kfdef.yaml")
			t.Parallel()
			b := aloneWith(t, sandbox.Options{Kubernetes: sandbox.Versions()[0], PodStart: podStart})
			timed := func(args ...string) {
				t.Log(regexp.MustCompile(`(?m)^\w+ finished in .*`).FindString(b.kdag(append(args, "--name", "kubeflow", "--timeout", "8m")...).stdout))
			}
			timed("apply", kfdef)
			claims := b.get("pvc -n kubeflow", "{.items[*].spec.volumeName}")
			timed("delete", "--yes")
			b.wantNothingRunningOrTerminating()
			if b.wantField("pvc -n kubeflow", "{.items[*].spec.volumeName}", claims); len(strings.Fields(claims)) != 4 {
				t.Errorf("the volumes are %s", claims)
			}
		})
	}
}
