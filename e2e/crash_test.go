package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

// chain gives ConfigMaps that are written one after another, so that a run has many points to stop at.
func chain(prefix string, length int) []string {
	documents := []string{configMap(prefix + "0")}
	for i := 1; i < length; i++ {
		documents = append(documents, configMap(fmt.Sprint(prefix, i), fmt.Sprintf("kdag.dev/after: configmap/%s%d", prefix, i-1)))
	}
	return documents
}

// killAfter runs kdag until the server has had that many writes from it, and kills it. It reports whether kdag was still running.
func (b *bed) killAfter(writes int, args ...string) bool {
	start := time.Now()
	p := b.start(args...)
	ended := make(chan error, 1)
	go func() { ended <- p.Wait() }()
	for len(b.audit().since(start).in(b.namespace).writes()) < writes && len(ended) == 0 {
		time.Sleep(2 * time.Millisecond)
	}
	_ = p.Process.Kill() // it may have ended by itself
	killed := <-ended != nil
	// This stands for the time in which the lock would expire.
	b.kubectl("patch", "lease/kdag-set", "--type=merge", "-p", `{"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}}`)
	return killed
}

func (b *bed) wantAllTracked() {
	b.Helper()
	live := strings.Fields(b.get("configmaps,deployments -l applyset.kubernetes.io/part-of", "{.items[*].metadata.name}"))
	if len(live) == 0 {
		return
	}
	status := b.kdag("status", "--name", "set", "-o", "json")
	for _, name := range live {
		status.has("/" + name + `"`)
	}
}

func TestLongARunKilledAtAnyPointIsFinishedByTheNext(t *testing.T) {
	long.Test(t)
	t.Parallel()
	b := aloneWith(t, sandbox.Options{PodStart: podStart, Latency: 20 * time.Millisecond})
	const length = 8
	for seed := range uint64(3) {
		b.in(fmt.Sprint("killed-", seed))
		random := rand.New(rand.NewPCG(seed, 1))
		first, second := b.file(append(chain("a", length), deployment("web"))...), b.file(append(chain("b", length), deployment("web"))...)
		for _, round := range []struct {
			least int // the writes before the part that this round is about
			args  []string
			want  string
		}{
			{1, []string{"apply", first}, "a"},
			{length + 2, []string{"apply", second}, "b"},
			{1, []string{"delete"}, ""},
		} {
			args := append(round.args, "--name", "set", "--yes") //nolint:gocritic // a new list
			point := round.least + random.IntN(length)
			if !b.killAfter(point, args...) {
				t.Errorf("seed %d: %v ended before write %d", seed, args, point)
			}
			b.wantAllTracked()
			b.kdag(args...)
			names := strings.Fields(b.get("configmaps -l applyset.kubernetes.io/part-of", "{.items[*].metadata.name}"))
			if len(names) != length*len(round.want) || slices.ContainsFunc(names, func(name string) bool { return name[:1] != round.want }) {
				t.Errorf("seed %d: after %v, killed at write %d, there are %v", seed, args, point, names)
			}
		}
		b.wantGone("secret/set", "lease/kdag-set", "deployment/web")
	}
}

func TestTwoRunsNeverInterleave(t *testing.T) {
	long.Test(t)
	b := shared(t).in("two-runs")
	slow := func(name string) string {
		return b.file(append(chain(name, 3), hinted(deployment(name), "start: 3s"))...)
	}
	runs := []*process{
		b.start("apply", "--name", "set", "--yes", "--max-prune", "4", "--lock-timeout", "2m", slow("p")),
		b.start("apply", "--name", "set", "--yes", "--max-prune", "4", "--lock-timeout", "2m", slow("q")),
	}
	b.eventually("one has the lock", func() bool { return b.exists("lease/kdag-set") })
	runs[0].exits(0)
	runs[1].exits(0)
	var turns []string
	for _, r := range b.audit().in("two-runs").writes() {
		if r.Verb == "patch" {
			turns = append(turns, r.Name[:1])
		}
	}
	if turns = slices.Compact(turns); len(turns) != 2 {
		t.Fatalf("the runs took turns: %v", turns)
	}
	// The second saw what the first had made, and pruned it.
	b.wantGone("deployment/" + turns[0])
	b.wantPresent("deployment/" + turns[1])
}

func TestARunThatLosesItsLockStops(t *testing.T) {
	b := shared(t).in("lost-lock")
	file := b.file(configMap("first"), configMap("never", "kdag.dev/after: secret/absent"))
	holder := b.start("apply", "--name", "set", file)
	b.eventually("it is under way", func() bool { return b.exists("configmap/first") })
	b.exits(1, "apply", "--name", "set", file).hasLine("locked by sandbox-client (", ") since 2", fmt.Sprint("pid ", holder.Process.Pid))
	b.kubectl("patch", "lease/kdag-set", "--type=merge", "-p", `{"spec": {"holderIdentity": "another"}}`)
	holder.exits(1).has("lock was lost")
	b.wantField("lease/kdag-set", "{.spec.holderIdentity}", "another")
}

func TestAnInterruptSaysWhatWasAndWasNotDone(t *testing.T) {
	b := shared(t).in("interrupted")
	p := b.start("apply", "--name", "set", b.file(configMap("done"), hinted(deployment("slow", "kdag.dev/after: configmap/done"), "start: 1h"),
		configMap("later", "kdag.dev/after: deployment/slow")))
	b.eventually("it is waiting", func() bool { return b.exists("deployment/slow") })
	must(t, p.Process.Signal(os.Interrupt))
	out := p.exits(130)
	output{t: t, stdout: out.stdout}.has("interrupted", "deployment/slow", "configmap/later")
	b.wantGone("configmap/later", "lease/kdag-set")
	b.kdag("list").hasLine("interrupted/set", "apply interrupted")
}

func TestAClosedPipeDoesNotAbandonAnApply(t *testing.T) {
	b := shared(t).in("closed-pipe")
	reader, writer, err := os.Pipe()
	must(t, err)
	must(t, reader.Close())
	command := b.command("apply", "-o", "json", b.file(deployment("web"), configMap("last", "kdag.dev/after: deployment/web")))
	command.Stdout, command.Stderr = writer, writer
	must(t, command.Run())
	must(t, writer.Close())
	b.wantPresent("configmap/last")
}

func TestASetsOwnWebhookDoesNotCostItTheLock(t *testing.T) {
	long.Test(t)
	b := shared(t).in("own-webhook")
	hook := strings.Replace(guard("own-webhook", "own-webhook/guard", "leases, secrets"), "'*'], apiVersions", "'', coordination.k8s.io], apiVersions", 1)
	outlastsTheLease := startsAfter(deployment("guard"), b.waits.LeaseSpan+time.Second)
	b.kdag("apply", "--name", "set", b.file(hook, service("guard"), outlastsTheLease))
}
