package cli

import (
	"context"

	"k8s.io/client-go/tools/clientcmd/api"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/render"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/object"
)

// A lazySandbox starts when it is first needed: after bad input has been reported, unless a chart must be rendered against it.
type lazySandbox struct {
	start   func() error
	options executor.Options
	box     *sandbox.Sandbox
	target  target
	cluster *executor.Cluster
	charts  object.Cluster
}

func (s *lazySandbox) connect(ctx context.Context, options sandbox.Options, as api.AuthInfo) (err error) {
	if s.box, err = sandbox.Start(ctx, options); err != nil {
		return err
	}
	s.target = target{config: s.box.Config(), context: "kdag-sandbox"}
	s.target.config.Impersonate.UserName, s.target.config.Impersonate.Groups = as.Impersonate, as.ImpersonateGroups
	s.cluster, err = executor.Connect(ctx, s.target.config)
	if err == nil {
		s.charts = s.cluster.ForCharts(s.options)
	}
	return err
}

func (s *lazySandbox) stop() error {
	if s.cluster != nil {
		s.cluster.Close()
	}
	if s.box == nil {
		return nil
	}
	return s.box.Stop()
}

func (s *lazySandbox) Capabilities(ctx context.Context) (kubeVersion string, apiVersions []string, err error) {
	if err := s.start(); err != nil {
		return "", nil, err
	}
	return s.charts.Capabilities(ctx)
}

func (s *lazySandbox) Lookup(ctx context.Context, lookup object.Lookup) (map[string]any, error) {
	if err := s.start(); err != nil {
		return nil, err
	}
	return s.charts.Lookup(ctx, lookup)
}

// Installed knows of no release, since the sandbox is new.
func (*lazySandbox) Installed(context.Context, *object.Release) (*object.Installed, error) {
	return nil, nil
}

// Basis spares the run a second render.
func (s *lazySandbox) Basis(ctx context.Context) string { return render.BasisOf(ctx, s.charts) }
