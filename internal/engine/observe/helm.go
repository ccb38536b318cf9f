package observe

import (
	"context"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/object"
)

// HelmRelease reads the last revision of a release that Helm has installed. It returns nils if there is none.
func HelmRelease(ctx context.Context, api client.API, release *object.Release) (*helmrelease.Summary, *helmrelease.Content, error) {
	q := client.Query{Resource: client.Secrets, Namespace: release.Namespace, Labels: helmrelease.Selector(release.Name)}
	secrets, _, err := api.ListWanted(ctx, q, everything)
	summary := helmrelease.Summarise(secrets)
	if err != nil || summary == nil {
		return nil, nil, err
	}
	secret, err := api.Get(ctx, client.Secrets.At(release.Namespace, summary.Secret), client.Whole)
	if err != nil || secret == nil {
		return nil, nil, err
	}
	content, err := helmrelease.Decode(secret)
	return summary, content, err
}
