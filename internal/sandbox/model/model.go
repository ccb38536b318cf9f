// Package model stands in for everything in a cluster that is a container:
// kubelets, a storage provisioner, webhook and API backends, a CA injector,
// cert-manager and operators. Each model is a small controller in a file of
// its own, and all of them share the caches of one cluster value.
package model

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"kdag.dev/kdag/internal/sandbox/pki"
)

// Options configures the models. Every field but Strict is required.
type Options struct {
	// Config gives admin access to the API server.
	Config *rest.Config
	// Authority signs for every backend.
	Authority *pki.Authority
	// EgressSocket is where the API server sends its outgoing connections.
	EgressSocket string
	// AuditLog is the path of the API server's audit log.
	AuditLog string
	// PodStart is the time from scheduling to ready, for a pod with no hint.
	PodStart time.Duration
	// Strict turns off the assuming of missing Secrets and ConfigMaps.
	Strict bool
	// Notify gets messages for the user, possibly the same one many times.
	Notify func(string)
}

// Models is the running set of models.
type Models struct {
	cancel  context.CancelFunc
	running *sync.WaitGroup
	egress  *egress
}

// Start registers the nodes and the default StorageClass, and runs the models
// until Stop. ctx bounds start-up only.
func Start(ctx context.Context, o Options) (*Models, error) {
	c, err := newCluster(o)
	if err != nil {
		return nil, err
	}
	if err := registerNodes(ctx, c); err != nil {
		return nil, fmt.Errorf("register the nodes: %w", err)
	}
	if err := createDefaultClass(ctx, c); err != nil {
		return nil, fmt.Errorf("create the default StorageClass: %w", err)
	}

	crds := newDefinitions(c)
	backends := newBackends(c)
	supply := &supply{cluster: c, crds: crds}
	addKubelet(c, supply)
	addProvisioner(c)
	addInjector(c, crds, backends)
	addOperators(c, crds)
	addScripts(c, addRealOperators(c))
	addCertManager(c, crds, supply)
	egress, err := listenForEgress(c, backends)
	if err != nil {
		return nil, err
	}

	// A zero logger keeps client-go's retry chatter off the user's terminal.
	lifetime, cancel := context.WithCancel(klog.NewContext(context.Background(), klog.Logger{}))
	m := &Models{cancel: cancel, running: &c.running, egress: egress}
	if err := c.run(ctx, lifetime); err != nil {
		_ = m.Stop() // The first error is the one that explains.
		return nil, err
	}
	return m, nil
}

// Stop ends the models and waits for them.
func (m *Models) Stop() error {
	m.cancel()
	err := m.egress.close()
	m.running.Wait()
	return err
}
