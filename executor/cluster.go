package executor

import (
	"context"
	"sync/atomic"
	"time"

	"kdag.dev/kdag/internal/engine/runner"
	"kdag.dev/kdag/object"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"kdag.dev/kdag/internal/kube/client"
)

// A Cluster is a connection to one cluster. It runs one thing at a time.
type Cluster struct {
	api *client.Client
	// reached closes when the first discovery has ended, with that error.
	reached chan struct{}
	err     error
	stop    context.CancelFunc
	used    atomic.Bool
}

// Connect starts to discover what a cluster serves, and returns at once, so
// that manifests can be read meanwhile. A cluster that cannot be reached is
// reported by the first call that needs it. Close must follow.
func Connect(ctx context.Context, config *rest.Config) (*Cluster, error) {
	api, err := client.New(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{api: api, reached: make(chan struct{})}
	ctx, c.stop = context.WithCancel(ctx)
	go func() {
		defer close(c.reached)
		c.err = api.Discover(ctx, time.Time{})
	}()
	return c, nil
}

// Close ends the connection.
func (c *Cluster) Close() {
	c.stop()
	<-c.reached
	c.api.Close()
}

// Scope tells whether a kind is namespaced. It suits [manifest.Options].
func (c *Cluster) Scope(kind schema.GroupKind) (namespaced, known bool) {
	<-c.reached
	return client.ScopeIn(c.api)(kind)
}

// ForCharts returns the cluster as charts see it in a run with those options. It suits [manifest.HelmOptions].
// With a Name, a release that has not changed keeps its stored objects. With Adopt, Helm's own releases count as installed.
func (c *Cluster) ForCharts(o Options) object.Cluster {
	return runner.NewChartCluster(c.api, func() error { <-c.reached; return c.err }, o)
}

// discover makes sure that a run starts from what the cluster serves now.
func (c *Cluster) discover(ctx context.Context) error {
	select {
	case <-c.reached:
	case <-ctx.Done():
		return ctx.Err()
	}
	if !c.used.Swap(true) {
		return c.err
	}
	c.api.Forget()
	return c.api.Discover(ctx, time.Now())
}
