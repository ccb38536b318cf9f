package e2e

import (
	"slices"
	"strings"
	"testing"
)

// wantOffers wants the shell to be offered these words for the last argument, in this order.
func (b *bed) wantOffers(args []string, want ...string) {
	b.Helper()
	offers, _, _ := strings.Cut(b.kdag(append([]string{"__completeNoDesc"}, args...)...).stdout, ":")
	if got := strings.Fields(offers); !slices.Equal(got, want) {
		b.Errorf("%q offers %q, want %q", args, got, want)
	}
}

func TestCompletionAsksTheCluster(t *testing.T) {
	b := shared(t).in("completion")
	chart := b.chart("1.0.0", greeting)
	b.kdag("apply", "--name", "completed", b.helmfile(chart, "web", "worker"))
	b.kdag("apply", "--name", "completed", b.helmfile(chart, "web, values: [{greeting: hi}]", "worker"))
	b.wantOffers([]string{"status", "-n", "comp"}, "completion")
	b.wantOffers([]string{"status", "--name", "complete"}, "completed")
	b.wantOffers([]string{"history", "--name", "completed", "--release", "w"}, "web", "worker")
	b.wantOffers([]string{"rollback", "--name", "completed", ""}, "2", "1")
	b.wantOffers([]string{"render", "--name", "completed", "--release", "worker", "--revision", ""}, "1")
}
