// Package sandbox starts a throwaway Kubernetes cluster with no containers.
//
// The control plane is real. What containers would do (run pods, serve
// webhooks, issue certificates) is modelled in this process, by package model.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"kdag.dev/kdag/internal/sandbox/audit"
	"kdag.dev/kdag/internal/sandbox/binaries"
	"kdag.dev/kdag/internal/sandbox/controlplane"
	"kdag.dev/kdag/internal/sandbox/delay"
	"kdag.dev/kdag/internal/sandbox/model"
	"kdag.dev/kdag/internal/sandbox/pki"
)

// The users that appear in the audit log, beside those of the control plane.
const (
	// ClientUser is the user of Config and Kubeconfig.
	ClientUser = "sandbox-client"
	// DirectUser is the user of DirectConfig.
	DirectUser = "sandbox-observer"
	// ModelUser makes the writes of nodes, operators and the other models.
	ModelUser = "sandbox-model"
)

// MutatedAnnotation is set on a pod, dry runs included, to the comma-separated
// names of the MutatingWebhookConfigurations whose backends saw it created.
const MutatedAnnotation = model.MutatedAnnotation

// defaultPodStart is the time that a pod takes to start unless Options says otherwise.
const defaultPodStart = time.Second

// startTimeout limits start-up, not counting the install.
// A start needs some seconds of CPU, which can take minutes on a busy CI runner.
const startTimeout = 6 * time.Minute

// Request is one entry of the audit log.
type Request = audit.Request

// Options configures a sandbox. The zero value works.
type Options struct {
	// Kubernetes is the version to run, as 1.29 or as a cluster reports it. One that cannot be
	// installed gives way to the nearest, with a notice. Empty means that on PATH, or the newest.
	Kubernetes string
	// Latency is a round trip that is added for Config and Kubeconfig only.
	Latency time.Duration
	// PodStart is the time from scheduling to ready. Zero means defaultPodStart.
	PodStart time.Duration
	// Strict keeps a pod waiting for a missing Secret or ConfigMap that would
	// otherwise be assumed.
	Strict bool
	// Progress gets a line when the control plane has to be installed. It may be nil.
	Progress io.Writer
	// Notify gets what the user should know, such as an assumed Secret: each
	// message once, one call at a time, from any goroutine. It may be nil.
	Notify func(string)
}

// Sandbox is a running cluster. Its methods are safe for concurrent use.
type Sandbox struct {
	programs      binaries.Set
	plane         *controlplane.ControlPlane
	log           *audit.Log
	clientAddress string
	kubeconfig    string

	cleanups []func() error
	stop     func() error
}

// Start installs the control plane if need be, and returns a cluster that is
// ready for use. ctx bounds start-up only; the cluster runs until Stop.
func Start(ctx context.Context, o Options) (*Sandbox, error) {
	if o.Latency < 0 || o.PodStart < 0 {
		return nil, errors.New("start the sandbox: latency and pod start must not be negative")
	}
	s := new(Sandbox)
	s.stop = sync.OnceValue(s.cleanUp)
	if err := s.start(ctx, o); err != nil {
		return nil, errors.Join(fmt.Errorf("start the sandbox: %w", err), s.Stop())
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context, o Options) error {
	notify := onceEach(o.Notify)
	wanted, err := s.findPrograms(ctx, o, notify)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	authority, err := pki.NewAuthority()
	if err != nil {
		return err
	}
	dir, err := newWorkDir(tempDir())
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, dir.remove)

	s.plane, err = controlplane.Start(ctx, controlplane.Options{
		Dir:         dir.path,
		Programs:    s.programs,
		Authority:   authority,
		StandsFor:   wanted,
		Admins:      []string{ClientUser, DirectUser, ModelUser},
		AuditedUser: ClientUser,
		Crashed:     func(err error) { notify(err.Error()) },
	})
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() error { s.plane.Stop(); return nil })
	s.log = audit.NewLog(s.plane.AuditLog())

	models, err := model.Start(ctx, model.Options{
		Config:       s.plane.Config(ModelUser),
		Authority:    authority,
		EgressSocket: s.plane.EgressSocket(),
		AuditLog:     s.plane.AuditLog(),
		PodStart:     cmp.Or(o.PodStart, defaultPodStart),
		Strict:       o.Strict,
		Notify:       notify,
	})
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, models.Stop)
	return s.admitClient(dir.path, o.Latency)
}

func (s *Sandbox) admitClient(dir string, latency time.Duration) error {
	s.clientAddress = s.plane.Address()
	if latency > 0 {
		proxy, err := delay.Listen(s.plane.Address(), latency)
		if err != nil {
			return err
		}
		s.cleanups = append(s.cleanups, proxy.Close)
		s.clientAddress = proxy.Address()
	}
	s.kubeconfig = filepath.Join(dir, "kubeconfig")
	return controlplane.WriteKubeconfig(s.kubeconfig, s.Config())
}

// Stop ends every process and removes every file. Later calls do nothing.
func (s *Sandbox) Stop() error { return s.stop() }

func (s *Sandbox) cleanUp() (err error) {
	for _, cleanup := range slices.Backward(s.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

// Config returns a new configuration for ClientUser, an admin, through the latency.
func (s *Sandbox) Config() *rest.Config {
	config := s.plane.Config(ClientUser)
	config.Host = "https://" + s.clientAddress
	return config
}

// Kubeconfig returns the path of a file that matches Config. Its context is
// "kdag-sandbox".
func (s *Sandbox) Kubeconfig() string { return s.kubeconfig }

// DirectConfig returns a new configuration for DirectUser, an admin, with no latency.
func (s *Sandbox) DirectConfig() *rest.Config { return s.plane.Config(DirectUser) }

// Kubectl returns the path of a kubectl, or "" if there is none.
func (s *Sandbox) Kubectl() string { return s.programs.Kubectl }

// Audit returns, in order of arrival, every request so far by ClientUser and
// every write by anyone else, Events and the control plane's leases aside.
func (s *Sandbox) Audit() ([]Request, error) { return s.log.Requests() }

// RestartAPIServer kills the API server, and returns once a new one is ready
// at the same address with the same data.
func (s *Sandbox) RestartAPIServer(ctx context.Context) error {
	return s.plane.RestartAPIServer(ctx)
}

// onceEach wraps notify, which may be nil, to serialise calls and drop repeats.
func onceEach(notify func(string)) func(string) {
	var mu sync.Mutex
	said := map[string]bool{}
	return func(message string) {
		mu.Lock()
		defer mu.Unlock()
		if notify != nil && !said[message] {
			said[message] = true
			notify(message)
		}
	}
}
