package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/plain"
)

var errNoKubeconfig = errors.New("no cluster is configured: set KUBECONFIG or --kubeconfig, use --in-cluster in a pod, or try apply --sandbox")

// A connection is the flags that pick a cluster, as in kubectl.
type connection struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	inCluster  bool
}

func (c *connection) register(root *cobra.Command) {
	flags := root.PersistentFlags()
	defer startGroup(flags, clusterFlags)()
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "use the kubeconfig in `FILE` (default: $KUBECONFIG, or else ~/.kube/config)")
	flags.StringVar(&c.overrides.CurrentContext, "context", "", "use the kubeconfig's context `NAME`")
	flags.BoolVar(&c.inCluster, "in-cluster", false, "use the ServiceAccount of the pod that kdag runs in")
	flags.StringVarP(&c.overrides.Context.Namespace, "namespace", "n", "", "the `NAMESPACE` for the set's record, and for objects with no namespace")
	flags.StringVar(&c.overrides.AuthInfo.Impersonate, "as", "", "impersonate `USER`")
	flags.StringArrayVar(&c.overrides.AuthInfo.ImpersonateGroups, "as-group", nil, "impersonate `GROUP`; can be repeated")
	complete(root, "context", completeFrom(c.contextNames))
	complete(root, "namespace", completeFrom(c.namespaceNames))
	root.MarkFlagsMutuallyExclusive("in-cluster", "kubeconfig")
	root.MarkFlagsMutuallyExclusive("in-cluster", "context")
}

// A target is the cluster that a command is aimed at.
type target struct {
	config             *rest.Config
	context, namespace string
	// user is the kubeconfig's name for the caller.
	user string
	// isCurrent is set if the context is the kubeconfig's current one.
	isCurrent bool
}

func (c *connection) loadKubeconfig(rules *clientcmd.ClientConfigLoadingRules) (*api.Config, error) {
	if c.inCluster {
		return podKubeconfig(serviceAccountFolder)
	}
	raw, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	return raw, nil
}

func (c *connection) loadingRules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = c.kubeconfig, nil, false
	return rules
}

// target never falls back on localhost, or on the cluster that kdag happens to run in.
func (c *connection) target() (target, error) {
	t := target{namespace: cmp.Or(c.overrides.Context.Namespace, "default")}
	rules := c.loadingRules()
	raw, err := c.loadKubeconfig(rules)
	if err != nil {
		return t, err
	}
	given, err := c.givenContext()
	if err != nil {
		return t, err
	}
	t.context, t.isCurrent = cmp.Or(given, raw.CurrentContext), given == "" || given == raw.CurrentContext
	if t.context == "" {
		return t, errNoKubeconfig
	}
	client := clientcmd.NewNonInteractiveClientConfig(*raw, t.context, &c.overrides, rules)
	if t.config, err = client.ClientConfig(); err != nil {
		return t, fmt.Errorf("read the kubeconfig: %w", err)
	}
	t.user = cmp.Or(c.overrides.AuthInfo.Impersonate, raw.Contexts[t.context].AuthInfo)
	t.config.UserAgent = "kdag/" + version()
	t.namespace, _, err = client.Namespace()
	return t, err
}

// defaultNamespace is the one that apply would use, so that offline commands give the same IDs.
func (c *connection) defaultNamespace() string {
	t, _ := c.target() // without a kubeconfig it is -n, or "default"
	return t.namespace
}

func (c *connection) connect(ctx context.Context) (*executor.Cluster, target, error) {
	t, err := c.target()
	if err != nil {
		return nil, t, err
	}
	cluster, err := executor.Connect(ctx, t.config)
	return cluster, t, err
}

// kubectl gives the start of a kubectl command that reaches the same cluster.
func (c *connection) kubectl() string {
	words := []string{"kubectl"}
	if c.kubeconfig != "" {
		words = append(words, "--kubeconfig", c.kubeconfig)
	}
	if name, _ := c.givenContext(); name != "" { // target has reported the error
		words = append(words, "--context", name)
	}
	return plain.ShellLine(words...)
}
