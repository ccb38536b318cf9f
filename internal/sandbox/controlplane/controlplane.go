// Package controlplane runs etcd, kube-apiserver, kube-controller-manager and
// kube-scheduler as child processes that keep everything in one directory.
package controlplane

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"kdag.dev/kdag/internal/sandbox/binaries"
	"kdag.dev/kdag/internal/sandbox/pki"
)

const (
	loopback     = "127.0.0.1"
	probeTimeout = 10 * time.Second
)

// Options describes a control plane. Every field is required.
type Options struct {
	// Dir is a private, empty directory.
	Dir       string
	Programs  binaries.Set
	Authority *pki.Authority
	// StandsFor is the version that was asked for, which may be newer than that of Programs.
	StandsFor binaries.Minor
	// Admins are the users that Config accepts.
	Admins []string
	// AuditedUser is the one user whose reads are logged too.
	AuditedUser string
	// Crashed is told when a server ends by itself after start-up.
	Crashed func(error)
}

// ControlPlane is a running set of servers.
type ControlPlane struct {
	options Options
	tokens  map[string]string // by user
	port    int
	serving atomic.Bool

	mu                                            sync.Mutex
	stopped                                       bool
	etcd, apiServer, controllerManager, scheduler *process
}

// Start returns once pods can be created in the default namespace.
func Start(ctx context.Context, o Options) (*ControlPlane, error) {
	c := &ControlPlane{options: o, tokens: map[string]string{}}
	for _, step := range []func(context.Context) error{c.startEtcd, c.startOnFreePort, c.startControllers} {
		if err := step(ctx); err != nil {
			c.Stop()
			return nil, err
		}
	}
	c.serving.Store(true)
	return c, nil
}

// Stop kills the servers and waits for them.
func (c *ControlPlane) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
	for _, p := range []*process{c.scheduler, c.controllerManager, c.apiServer, c.etcd} {
		p.kill()
	}
}

// RestartAPIServer kills the API server, and returns once a new one is ready
// on the same port.
func (c *ControlPlane) RestartAPIServer(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return errors.New("the control plane is stopped")
	}
	c.apiServer.kill()
	return c.startAPIServer(ctx)
}

// Address returns the API server's host and port.
func (c *ControlPlane) Address() string {
	return net.JoinHostPort(loopback, strconv.Itoa(c.port))
}

// Config returns a new client configuration, with no rate limit, for an admin.
func (c *ControlPlane) Config(user string) *rest.Config {
	return &rest.Config{
		Host:            "https://" + c.Address(),
		BearerToken:     c.tokens[user],
		TLSClientConfig: rest.TLSClientConfig{CAData: c.options.Authority.Bundle()},
		QPS:             -1,
	}
}

// EgressSocket returns the Unix socket on which the API server sends an HTTP
// CONNECT in place of every outgoing connection. The caller listens there.
func (c *ControlPlane) EgressSocket() string { return c.path(egressSocket) }

// AuditLog returns the path of the audit log.
func (c *ControlPlane) AuditLog() string { return c.path(auditLogFile) }

func (c *ControlPlane) spawn(program string, flags []string) (*process, error) {
	return spawn(c.options.Dir, program, flags, func(err error) {
		if c.serving.Load() {
			c.options.Crashed(err)
		}
	})
}

func (c *ControlPlane) startEtcd(ctx context.Context) (err error) {
	if c.etcd, err = c.spawn(c.options.Programs.Etcd, etcdFlags()); err != nil {
		return err
	}
	return c.etcd.await(ctx, func() bool {
		_, err := os.Stat(c.path(etcdSocket))
		return err == nil
	})
}

// startOnFreePort tries again if another program takes the port first.
func (c *ControlPlane) startOnFreePort(ctx context.Context) (err error) {
	if err := c.writeFiles(); err != nil {
		return err
	}
	for range portAttempts {
		if c.port, err = freePort(); err != nil {
			return err
		}
		err = c.startAPIServer(ctx)
		if !lostPort(err) {
			break
		}
	}
	return err
}

func (c *ControlPlane) startAPIServer(ctx context.Context) (err error) {
	if c.apiServer, err = c.spawn(c.options.Programs.APIServer, c.apiServerFlags()); err != nil {
		return err
	}
	return c.awaitPath(ctx, c.apiServer, "/readyz")
}

func (c *ControlPlane) startControllers(ctx context.Context) (err error) {
	for _, user := range []string{controllerManagerUser, schedulerUser} {
		if err := WriteKubeconfig(c.path(kubeconfigFile(user)), c.Config(user)); err != nil {
			return err
		}
	}
	if c.controllerManager, err = c.spawn(c.options.Programs.ControllerManager, c.controllerManagerFlags()); err != nil {
		return err
	}
	if c.scheduler, err = c.spawn(c.options.Programs.Scheduler, c.controllerFlags(schedulerUser)); err != nil {
		return err
	}
	if err := c.awaitPath(ctx, c.controllerManager, "/api/v1/namespaces/default/serviceaccounts/default"); err != nil {
		return err
	}
	select {
	case <-c.scheduler.ended:
		return c.scheduler.failure()
	default:
		return nil
	}
}

// awaitPath waits until the API server answers a path that p is to provide.
func (c *ControlPlane) awaitPath(ctx context.Context, p *process, path string) error {
	config := c.Config(controllerManagerUser)
	config.Timeout = probeTimeout
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+path, http.NoBody)
	if err != nil {
		return err
	}
	return p.await(ctx, func() bool {
		response, err := client.Do(request)
		if err != nil {
			return false
		}
		_ = response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
}
