package cli

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/internal/model/record"
)

// completionPatience keeps a slow cluster from freezing the shell.
const completionPatience = 3 * time.Second

// completeFrom offers the names that list finds. It drops list's error, which a shell has nowhere to show.
func completeFrom(list func(ctx context.Context, command *cobra.Command) ([]string, error)) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), completionPatience)
		defer cancel()
		names, _ := list(ctx, command)
		return startingWith(names, typed), cobra.ShellCompDirectiveNoFileComp
	}
}

func (c *connection) contextNames(context.Context, *cobra.Command) ([]string, error) {
	kubeconfig, err := c.loadKubeconfig(c.loadingRules())
	if err != nil {
		return nil, err
	}
	return slices.Collect(maps.Keys(kubeconfig.Contexts)), nil
}

func (c *connection) namespaceNames(ctx context.Context, _ *cobra.Command) (names []string, err error) {
	t, err := c.target()
	if err != nil {
		return nil, err
	}
	client, err := metadata.NewForConfig(t.config)
	if err != nil {
		return nil, err
	}
	list, err := client.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, namespace := range list.Items {
		names = append(names, namespace.Name)
	}
	return names, nil
}

func (a *app) setNames(ctx context.Context, _ *cobra.Command) (names []string, err error) {
	sets, err := a.sets(ctx, false)
	here := a.defaultNamespace() + "/"
	for _, set := range sets {
		names = append(names, strings.TrimPrefix(set.Name, here))
	}
	return names, err
}

// releaseNames lists the releases of the set that --name names, each with and without its namespace.
func (a *app) releaseNames(ctx context.Context, command *cobra.Command) (names []string, err error) {
	given := flagText(command, "name")
	if given == "" {
		return nil, nil
	}
	wanted, err := record.ParseName(given, a.defaultNamespace())
	if err != nil {
		return nil, err
	}
	sets, err := a.sets(ctx, true)
	for _, set := range slices.DeleteFunc(sets, func(set executor.Set) bool { return set.Name != wanted.String() }) {
		for _, release := range set.Releases {
			names = append(names, release.Name, path.Join(release.Namespace, release.Name))
		}
	}
	return names, err
}

// completeRevisions offers the stored revisions of the set that --name names, or of its --release, newest first.
func (a *app) completeRevisions(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(command.Context(), completionPatience)
	defer cancel()
	o := executor.Options{Name: flagText(command, "name"), Release: flagText(command, "release")}
	var offers []cobra.Completion
	_ = a.onSet(ctx, &o, func(cluster *executor.Cluster, _ target) error { // with no cluster there is nothing to offer
		revisions, err := cluster.History(ctx, o)
		for _, r := range slices.Backward(revisions) {
			if number := strconv.Itoa(r.Number); r.Stored && strings.HasPrefix(number, typed) {
				about := strings.Join([]string{string(r.Outcome), r.Time.UTC().Format(time.RFC3339), r.Message}, " ")
				offers = append(offers, cobra.CompletionWithDesc(number, plain.Line(strings.TrimSpace(about))))
			}
		}
		return err
	})
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// flagText returns the value of a flag, or "" if the command does not have it.
func flagText(command *cobra.Command, name string) string {
	if flag := command.Flags().Lookup(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}
