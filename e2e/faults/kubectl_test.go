package faults_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"kdag.dev/kdag/e2e/faults/generate"
)

var kubectlSample = flag.Int("kubectl", 1, "how many generated sets to install with a kubectl loop")

// The seeds demand that kdag install every set, which is fair only if a retry loop can.
func TestKubectlLoopInstallsTheSets(t *testing.T) {
	t.Parallel()
	if shared.Kubectl() == "" {
		if os.Getenv("CI") != "" {
			t.Fatal("CI needs a sandbox with kubectl")
		}
		t.Skip("the sandbox has no kubectl")
	}
	for seed, left := *firstSeed, *kubectlSample; left > 0; seed++ {
		if s := generate.New("loop", seed); !s.SelfLocking && s.FailingJob == nil {
			left--
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				installByLoop(t, s)
			})
		}
	}
}

func installByLoop(t *testing.T, s *generate.Set) {
	cache := t.TempDir()
	eventually(t, "apply with kubectl", func(ctx context.Context) error {
		apply := exec.CommandContext(ctx, shared.Kubectl(), "--kubeconfig", shared.Kubeconfig(), "--cache-dir", cache,
			"apply", "--server-side", "--force-conflicts", "--validate=false", "-f", "-")
		apply.Stdin = strings.NewReader(s.YAML(generate.First))
		if output, err := apply.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	})
	for _, item := range s.Of(generate.First) {
		object := load(t, item.YAML(generate.First))[0]
		eventually(t, "see "+item.ID.Short()+" ready", func(context.Context) error { return notReady(t, object, item.Operated) })
	}
}
